"""Named columns out of a sheet, past titles, blank rows and totals, with errors that name the line."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from memlab._support.spreadsheet import CURRENCY, decimal_mark, parse_number, read_sheet
from memlab.adviser.understanding.cues import singular
from memlab.errors import InvalidInput

T = TypeVar("T")
BLANKS = {"", "-", "–", "—", "n/a", "na", "none", "null", "ninguno", "ninguna"}
HOURS = re.compile(r"(?<=[\d ])(?:h|hrs?|hours?|horas?)\.?$", re.IGNORECASE)
AMOUNTS = ("price", "hours", "budget")  # only these columns tell which mark is the decimal one
TOTALS = ("total", "subtotal", "grandtotal", "totalgeneral")


class Row(NamedTuple):
    cells: dict[str, str]
    titles: dict[str, str]  # of the columns, as the file has them
    decimal: str | None

    def required(self, column: str) -> str:
        if not self.cells.get(column):
            raise InvalidInput(f"the {column} is empty.")
        return self.cells[column]

    def text(self, column: str) -> str:
        cell = self.cells.get(column, "")
        return "" if cell.casefold() in BLANKS else cell

    def amount(self, column: str) -> float:
        cell, decimal = HOURS.sub("", self.required(column)), self.decimal
        if column != "hours":  # money never has three decimals, so the mark in `1.200 €` separates thousands
            other = "," if "." in cell else "."
            decimal = other if decimal == other or CURRENCY.search(cell) else None
        try:
            value = 0.0 if cell.casefold() in ("free", "gratis", "gratuito") else parse_number(cell, decimal)
        except InvalidInput as error:
            raise InvalidInput(f"the {column} {error}") from error
        if value < 0:
            raise InvalidInput(f"the {column} {cell!r} is negative.")
        return value


def read_table(path: Path, kind: str, read: Callable[[Row], tuple[str, T]]) -> dict[str, T]:
    """`kind` is a table of columns.toml. `read` turns a row into its key and its value."""
    columns = tomllib.loads(Path(__file__).with_name("columns.toml").read_text(encoding="utf-8-sig"))[kind]
    required, titles = columns["required"], columns["required"] | columns.get("optional", {})
    known = {_key(title): name for name in titles for title in [name, *titles[name]]}
    sheet, table = read_sheet(path), dict[str, T]()
    rows = [[" ".join(re.sub("[\u200b\ufeff]", "", cell).split()) for cell in row] for row in sheet.rows]
    headers = [[known.get(_key(c)) or known.get(_key(c.split("(")[0]), "") for c in row] for row in rows[:30]]
    names = max(headers, key=lambda names: sum(map(bool, names)))  # `Price (€)` counts as `Price`
    header = rows[start := headers.index(names)]
    if missing := [name for name in required if name not in names]:
        raise InvalidInput(f"{path} lacks the column {', '.join(missing)}. It needs {', '.join(required)}.")
    if twice := [name for name in titles if names.count(name) > 1]:
        raise InvalidInput(f"{path}, line {sheet.lines[start]}: two columns give the {twice[0]}. Rename one.")
    cells = [dict(zip(names, row, strict=False)) for row in rows]
    decimal = decimal_mark(each.get(name, "") for each in cells for name in AMOUNTS)
    for line, row, each in [*zip(sheet.lines, rows, cells, strict=True)][start:]:
        if row == header or _is_note(row):
            continue
        try:
            if any(row[len(header) :]):
                raise InvalidInput("more cells than columns. Quote any that hold a separator.")
            key, value = read(Row(each, cells[start], decimal))
            if table.setdefault(key, value) != value:
                raise InvalidInput(f"another {kind} is already listed for {key!r}.")
        except InvalidInput as error:
            raise InvalidInput(f"{path}, line {line}: {error}") from error
    return table


def _key(title: str) -> str:
    return singular(title).replace(" ", "")


def _is_note(row: list[str]) -> bool:
    """A blank row, a total, or a sentence on a row of its own."""
    filled = [cell for cell in row if cell]
    return not filled or _key(filled[0]) in TOTALS or (len(filled) == 1 and len(filled[0].split()) > 2)
