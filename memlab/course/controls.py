"""Put controls on any function, and show the text or table that it returns."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.course.live import Live, row, text_box, verbatim
from memlab.course.wording import words
from memlab.errors import MemlabError


def explore(function: Callable[..., Any], title: str = phrase("Try it"), /, **given: Any) -> Live:
    """Text gives a text box, a bool a tick box, `(low, high, start)` a slider, and a list or dict a menu."""
    controls = {name: _control(name.replace("_", " "), each) for name, each in given.items()}

    def render() -> str:
        settings = Markup("; ").join(
            tag("span", [words(name.replace("_", " ")), f": {getattr(control, 'label', control.value)}"])
            for name, control in controls.items()
        )
        try:
            result = function(**{name: control.value for name, control in controls.items()})
        except MemlabError as error:
            result = f"{type(error).__name__}: {error}"
        return tag("p", settings, "margin:6px 0") + _shown(result)

    return Live(title, render, row(*controls.values()))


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
    return verbatim(result)
