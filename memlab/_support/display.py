"""Builds the HTML that Jupyter shows. Every value is escaped, so stored text is never read as markup."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from html import escape
from typing import Any, TypeVar

from markupsafe import Markup

T = TypeVar("T")


class Table(list[T]):
    """A list that shows as a table. Its items are dicts, or objects with a `_row` method."""

    def _repr_html_(self) -> str:
        items: list[Any] = self
        return html_table([item if isinstance(item, Mapping) else item._row() for item in items])


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {cell(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return "" if value is None else str(value)


def html_text(value: Any) -> str:
    # Jupyter reads the text between two dollar signs as mathematics, unless an element separates them.
    return escape(cell(value)).replace("$", "<span>$</span>")


def tag(name: str, content: Any, style: str = "", **attributes: str) -> Markup:
    """An HTML element. `content` is a value or a list of values, and all but `Markup` is escaped.

    Write `class_` for the attribute `class`, which is a reserved word in Python.
    """
    pieces = content if isinstance(content, list) else [content]
    inside = "".join(piece if isinstance(piece, Markup) else html_text(piece) for piece in pieces)
    given = attributes | ({"style": style} if style else {})
    opening = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in given.items())
    return Markup(f"<{name}{opening}>{inside}</{name}>")


def html_table(rows: Sequence[Mapping[str, Any]], caption: str = "") -> str:
    """Columns that are empty in every row are left out."""
    columns = dict.fromkeys(name for row in rows for name in row)
    names = [name for name in columns if any(cell(row.get(name)) for row in rows)]

    def line(kind: str, values: Any) -> Markup:
        return tag("tr", [tag(kind, cell(value), "text-align:left;white-space:pre-line") for value in values])

    body = tag("tbody", [line("td", map(row.get, names)) for row in rows])
    table = tag("table", [tag("thead", line("th", names)), body], class_="tex2jax_ignore")
    shown = table if rows else tag("p", tag("em", "Nothing."))
    return str(shown + tag("p", tag("em", caption)) if caption else shown)
