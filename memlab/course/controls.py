"""Put controls on any function, and show the text or table that it returns."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.course.live import Live, row, text_box
from memlab.course.wording import words
from memlab.errors import MemlabError


class Exploration(Live):
    def __init__(self, function: Callable[..., Any], title: str, controls: Mapping[str, Any]) -> None:
        self.function, self.title = function, title
        self.controls = {name: _control(name.replace("_", " "), each) for name, each in controls.items()}
        self.watch(*self.controls.values())
        super().__init__([row(*self.controls.values())])

    def fade(self) -> None:
        self.body.value = tag("div", Markup(self.body.value), "opacity:0.4")

    def render(self) -> str:
        values = {name: control.value for name, control in self.controls.items()}
        settings = Markup("; ").join(
            tag("span", [words(name.replace("_", " ")), f": {getattr(control, 'label', control.value)}"])
            for name, control in self.controls.items()
        )
        try:
            result = self.function(**values)
        except MemlabError as error:
            result = f"{type(error).__name__}: {error}"
        return tag("p", settings, "margin:6px 0") + _shown(result)


def _control(label: str, given: Any) -> Any:
    named = {"description": tr(label), "style": {"description_width": "initial"}}
    if isinstance(given, bool):
        return widgets.Checkbox(given, **named)
    if isinstance(given, str):
        return text_box(label, given, style=named["style"])
    if isinstance(given, tuple):
        low, high, start = given
        if all(isinstance(each, int) for each in given):
            return widgets.IntSlider(start, min=low, max=high, continuous_update=False, **named)
        step = (high - low) / 20
        return widgets.FloatSlider(start, min=low, max=high, step=step, continuous_update=False, **named)
    return widgets.Dropdown(options=list(given.items() if isinstance(given, Mapping) else given), **named)


def _shown(result: Any) -> Markup:
    if hasattr(result, "_repr_html_"):
        return tag("div", Markup(result._repr_html_()), class_="jp-RenderedHTMLCommon")
    return tag("pre", str(result), "white-space:pre-wrap;line-height:1.35")


def explore(function: Callable[..., Any], title: str = phrase("Try it"), /, **controls: Any) -> Exploration:
    """Text gives a text box, a bool a tick box, `(low, high, start)` a slider, and a list or dict a menu."""
    return Exploration(function, title, controls)
