"""What every widget shares: a static counterpart, errors shown in place, and escaped HTML."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import IPython
import ipywidgets as widgets
from markupsafe import Markup as Html

from memlab._support.display import html_text, tag
from memlab._support.language import phrase, tr
from memlab.course.wording import words
from memlab.errors import MemlabError

# Text takes the theme's colour and tints are translucent, so both light and dark themes work.
RULE = "1px solid rgba(128,128,128,0.35)"
BLUE, TINT = "rgba(0,130,210,0.35)", "rgba(128,128,128,0.15)"
following: list["Live"] = []  # the widgets that read the store again after each cell
WIDGET = "application/vnd.jupyter.widget-view+json"
WORKING, WAITING = phrase("Working…"), phrase("Waiting for the running cells to finish…")
# memlab's own names for types, sources, states, marks, events and speakers. Each line is translated by itself.
LABELS = phrase(
    "preference\ngoal\nskill\nproject\nconversation_summary\nepisode\nfact\nprocedure\n"
    "declared\nsystem\ndocument\ninferred\n"
    "active\nreplaced\ninvalidated\noverruled\nexpired\nheld\nrestricted\n"
    "derived\ndisputed\ndue for review\n"
    "saved\nconfirmed\nreinstated\nlabelled\nunrestricted\nreleased\nerased\n"
    "user\nassistant"
).splitlines()


class Live(widgets.VBox):  # type: ignore[misc]
    """Rows of controls above a `body`, which `render` fills again whenever one of them changes.

    Without a kernel, as on GitHub, the body shows alone.
    """

    # ipywidgets 7 would show the widget through this method, and so without its still picture.
    _ipython_display_ = None

    def __init__(self, title: str, render: Callable[[], str], *rows: Any, below: Sequence[Any] = ()) -> None:
        self.title, self.render = title, render
        self.body, self.status = widgets.HTML(), widgets.HTML()
        heading = widgets.HTML(tag("b", tr(title)))
        frame = widgets.Layout(border=RULE, padding="8px 12px", max_width="900px")
        super().__init__([heading, *rows, self.body, *below, self.status], layout=frame)
        for control in (control for each in rows for control in each.children):
            control.observe(self._on_change, "value")
        self.refresh()
        self.report("")

    def follow_store(self) -> Self:
        """Refresh after each cell, so that the widget does not go on showing what a later cell erases."""
        if shell := IPython.get_ipython():
            following.append(self)
            shell.events.register("post_run_cell", _refresh_following)
        return self

    def refresh(self) -> None:
        self.body.value = str(tag("div", Html(self.render()), "line-height:1.45;overflow-wrap:break-word"))

    def run(self, action: Callable[[], str | None] = lambda: None) -> None:
        """Do what a control asks, and say how it went: Jupyter would hide an error raised in a callback."""
        self.report(tr(WORKING))
        try:
            try:
                said = action() or ""
            finally:
                self.refresh()
        except Exception as error:  # a student's own function may raise anything
            said = f"{type(error).__name__}: {error}"
        self.report(said)

    def report(self, text: str) -> None:
        self.status.value = tag("div", text, "line-height:1.45;min-height:1.45em", role="status")

    def _on_change(self, change: Any) -> None:
        """The old result turns grey meanwhile, except under a slider that is being dragged, where it would flicker."""
        if not getattr(change.owner, "continuous_update", False):
            self.body.value = tag("div", Html(self.body.value), "opacity:0.4")
        self.run()

    def button(self, label: str, action: Callable[[], str | None], **options: Any) -> Any:
        button = widgets.Button(description=tr(label), layout=widgets.Layout(width="auto"), **options)
        button.on_click(lambda button: self.run(action))
        return button

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        hint = tag("em", words("(a still picture: run the cell to use the controls)"))
        parts = [tag("p", [tag("b", words(self.title)), " ", hint]), Html(self.body.value)]
        still = str(tag("div", parts, f"border:{RULE};padding:8px 12px", class_="tex2jax_ignore"))
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 0}
        return {WIDGET: view, "text/html": still, "text/plain": self.title}


def _refresh_following(result: Any) -> None:
    for widget in following:
        try:
            widget.refresh()
        except MemlabError as error:  # such as a store that the cell has closed
            widget.report(f"{type(error).__name__}: {error}")


def note(text: str) -> Html:
    return tag("p", words(text), "margin:6px 0")


def verbatim(value: Any) -> Html:
    return tag("pre", str(value), "white-space:pre-wrap;line-height:1.35")


def labels(*names: str) -> Html:
    """memlab's own names are translated. One that an application chose, such as a type of its own, is not."""
    return Html(", ").join(words(name) if name in LABELS else tag("span", name) for name in names)


def grid(header: Sequence[str], rows: Iterable[Sequence[Any]], empty: str = phrase("Nothing.")) -> Html:
    style = (
        f"text-align:left;vertical-align:top;padding:3px 8px;border-bottom:{RULE};overflow-wrap:break-word"
    )
    body = [tag("tr", [tag("td", each, style) for each in row]) for row in rows]
    head = tag("thead", tag("tr", [tag("th", words(name), style) for name in header]))
    whole = tag("table", [head, tag("tbody", body)], "border-collapse:collapse;width:100%;table-layout:auto")
    return whole if body else note(empty)


def meter(share: float, label: Any) -> Html:
    """A bar that is filled to `share`, from 0 to 1, and its value. The bar is text, since GitHub removes styles."""
    blocks = ("█" * round(10 * min(share, 1))).ljust(10, "░")
    bar = tag("small", blocks, "color:#3a8fc7;font-size:6px;vertical-align:middle")
    return tag("span", [bar, " ", label], "white-space:nowrap")


def bubble(speaker: str, text: str, on_right: bool) -> Html:
    margin, tint = ("4px 0 4px 15%", BLUE) if on_right else ("4px 15% 4px 0", TINT)
    style = f"margin:{margin};background:{tint};padding:6px 10px;border-radius:8px;white-space:pre-wrap"
    lines = Html("<br>").join(Html(html_text(line)) for line in text.split("\n"))
    return tag("div", [tag("b", [words(str(speaker)), ": "]), lines], style)


def row(*controls: Any) -> Any:
    return widgets.HBox(controls, layout=widgets.Layout(flex_flow="row wrap"))


def text_box(label: str, value: str = "", **options: Any) -> Any:
    """The browser sends the whole text, on Enter or on leaving the box. Single keystrokes would lag behind a click."""
    layout = widgets.Layout(flex="1 1 20em", width="auto")
    return widgets.Text(value, description=tr(label), layout=layout, continuous_update=False, **options)
