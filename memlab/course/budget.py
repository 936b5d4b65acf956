"""The budget view: shrink a context's budget, and see what goes first."""

from textwrap import shorten
from typing import Any

import ipywidgets as widgets

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.context import Context, build_context
from memlab.course.live import Live, grid, meter, note, row, text_box, verbatim
from memlab.errors import InvalidInput
from memlab.store.user import UserMemory


def budget_view(user: UserMemory, request: str, budget: int = 400, **options: Any) -> Live:
    """`options` go to `build_context`. Each move builds a real context, and so adds a usage record."""
    box, text = text_box("Request", request), widgets.HTML()
    look = {"description": tr("Budget"), "layout": {"width": "95%"}, "continuous_update": False}
    limit = widgets.IntSlider(budget, min=min(budget, 50), max=max(2 * budget, 1000), step=10, **look)
    folded = widgets.Accordion([text], selected_index=None)
    folded.set_title(0, tr("What the model reads"))

    def render() -> str:
        text.value = ""
        try:
            context = build_context(user, box.value, limit.value, **options)
        except InvalidInput as error:
            return note(f"No context can be built. {error}")
        text.value = verbatim(context)
        return _make_up(context, box.value, _texts(user, options) if context.left_out else {})

    return Live(phrase("Context budget"), render, row(box), row(limit), below=[folded])


def _make_up(context: Context, request: str, texts: dict[str, str]) -> str:
    rows, own = [], context.make_up["request"]
    for part in dict.fromkeys([*context.make_up, *(item.section for item in context.left_out)]):
        tokens, items = context.make_up.get(part, 0), [i for i in context.left_out if i.section == part]
        lines = [tag("div", f"{shorten(texts.get(i.id, i.id), 70)} ({i.reason})") for i in items]
        left_out = tag("div", lines, "max-height:8em;overflow:auto")
        rows.append([part, meter(tokens / context.budget, tokens), left_out])
    said = f"The whole context takes {context.tokens} of {context.budget} tokens. The request “{request}” takes {own}."
    return note(said) + grid(["part", "tokens", "left out"], rows)


def _texts(user: UserMemory, options: dict[str, Any]) -> dict[str, str]:
    """The text of whatever may be left out, by its id. A document needs none, since its id is its citation."""
    conversation = options.get("conversation")
    messages = [*conversation.recent(), *conversation.elsewhere()] if conversation else []
    texts = {each.id: each.content for each in (*user.inspect(), *messages)}
    return texts | {f"tool-{n}": str(each) for n, each in enumerate(options.get("tool_results", ()), 1)}
