"""Marks that the instructor gives by hand, in a CSV file with a row for each student.

A blank is a mark that is still awaited, never a zero. A short written answer is left out of the grade until
somebody has a mark for it, but a project always waits for its marks.
"""

import functools
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any

from memlab._support.spreadsheet import BOM, Sheet, as_text, decimal_mark, parse_number, read_sheet
from memlab.errors import InvalidInput
from memlab.grading.checks import Task
from memlab.grading.weeks import Week, load_week, week_numbers

STUDENT, ADJUSTMENT, COMMENT, FINAL, ID = "student", "adjustment", "comment", "final_percent", "id"


@dataclass(frozen=True)
class Marks:
    given: dict[Task, float] = field(default_factory=dict)
    awaited: tuple[Task, ...] = ()
    adjustment: float = 0  # added to the total: a bonus, or a penalty for lateness
    comment: str = ""
    final_percent: float | None = None  # the whole grade, in place of everything else
    doubts: tuple[str, ...] = ()  # why the grade has to wait for the instructor


@dataclass(frozen=True)
class Roll:
    """The students that a row of marks may mean. Each is known here by the label that the pages show."""

    ids: dict[str, str]  # by label, and blank for a student who has none
    aliases: list[tuple[str, str]] = field(default_factory=list)  # pairs of another name and a label
    groups: list[tuple[str, str]] = field(default_factory=list)  # pairs of a group's name and a member
    shown: dict[str, str] = field(default_factory=dict)  # today's label for each label of the run before

    def members(self, name: str) -> list[str]:
        return [label for group, label in self.groups if plain(group) == plain(name)]

    @functools.cached_property
    def _by_name(self) -> dict[str, set[str]]:
        """A name may lack its accents, or have a ? where Windows-1252 has no such letter."""
        found: dict[str, set[str]] = {}
        for name, label in [*zip(self.ids, self.ids, strict=True), *self.aliases]:
            for spelling in (name, name.encode("cp1252", "replace").decode("cp1252")):
                found.setdefault(plain(spelling), set()).add(label)
        return found | {"": set()}

    def resembling(self, name: str) -> list[str]:
        """The students with this name, or else with one that it may misspell, reorder, shorten or lengthen."""
        words = {each: set(each.split()) for each in self._by_name if each}
        own = set(plain(name).split())
        like = [each for each, theirs in words.items() if own and (own <= theirs or theirs <= own)]
        like += get_close_matches(plain(name), self._by_name, n=1, cutoff=0.8)
        return self.find(name, "") or sorted({label for each in like for label in self._by_name[each]})

    def find(self, name: str, id: str) -> list[str]:
        """The students that a row may be for. If the row has an id, the id decides."""
        named = sorted(self._by_name.get(plain(name), ()))
        if id := re.sub(r"^\D+|[.,]0+$", "", id):
            owners = [label for label in self.ids if self.ids[label] == id]
            if owners and named and owners[0] not in named:  # a name and an id that disagree leave a doubt
                return [label for label in named if not self.ids[label]] or owners + named
            return owners
        exact = self.shown.get(name.removeprefix("'"), name.removeprefix("'"))
        return [exact] if exact in self.ids else named


@functools.cache
def plain(text: str) -> str:
    """Text for comparing: without case, accents or punctuation."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", letters.casefold()))


def read_marks(paths: list[Path], week: Week, roll: Roll) -> tuple[dict[str, Marks], list[str]]:
    """Each student's marks, and what the files hold that is not used. A later file's cell wins."""
    cells: dict[str, dict[str, Any]] = {label: {} for label in roll.ids}
    doubts: dict[str, list[str]] = defaultdict(list)
    unused: list[str] = []
    for path in paths:
        for label, values in _rows(path, week, roll, unused, doubts).items():
            beaten = [name for name, value in cells[label].items() if values.get(name, value) != value]
            unused += [f"{name} of {label}, as {path.name} has another" for name in beaten]
            cells[label] |= values
    in_use = week.is_project or any(name in own for own in cells.values() for name in week.by_hand)
    marks = {}
    for label, own in cells.items():
        given = {task: own[name] for name, task in week.by_hand.items() if name in own}
        awaited = tuple(task for task in week.by_hand.values() if in_use and task not in given)
        others = own.get(ADJUSTMENT, 0), own.get(COMMENT, ""), own.get(FINAL)
        marks[label] = Marks(given, awaited, *others, tuple(dict.fromkeys(doubts[label])))
    return marks, list(dict.fromkeys(unused))


def extended_marks(path: Path, week: Week, roll: Roll) -> bytes:
    """A new file of marks, or the old one with the columns, ids and students that it lacks."""
    sheet = read_sheet(path) if path.exists() else Sheet([[STUDENT]], prefix=BOM)  # so Excel shows accents
    start = _header(sheet, path)
    titles = sheet.rows[start]
    titles += [name for name in _columns(week) if plain(name) not in map(plain, titles)]
    name_at, id_at = (list(map(plain, titles)).index(name) for name in (STUDENT, ID))
    listed = set()
    for row in filter(any, sheet.rows[start + 1 :]):
        row[:] = (row + [""] * len(titles))[: len(titles)]
        found = roll.find(row[name_at].strip(), row[id_at].strip())
        if len(found) == 1 and not roll.members(row[name_at]):
            row[id_at] = row[id_at].strip() or roll.ids[found[0]]
            listed.add(found[0])
    for label in [label for label in roll.ids if label not in listed]:
        cells = {name_at: as_text(label), id_at: roll.ids[label]}
        sheet.rows.append([cells.get(column, "") for column in range(len(titles))])
        if label.encode(sheet.encoding, "ignore").decode(sheet.encoding) != label:  # Windows-1252 has no Ł
            sheet.encoding, sheet.prefix = "utf-8", BOM + sheet.prefix
    return sheet.to_bytes()


def _columns(week: Week) -> list[str]:
    return [STUDENT, *week.by_hand, ADJUSTMENT, COMMENT, FINAL, ID]


def _header(sheet: Sheet, path: Path) -> int:
    for number, row in enumerate(sheet.rows):
        if STUDENT in map(plain, row):
            return number
    raise InvalidInput(f"{path} has no column named {STUDENT}.")


def _rows(
    path: Path, week: Week, roll: Roll, unused: list[str], doubts: dict[str, list[str]]
) -> dict[str, dict[str, Any]]:
    """Each student's cells in one file. A member's own row wins over that of her group."""
    sheet = read_sheet(path)
    start = _header(sheet, path)
    _refuse_other_week(sheet.rows[start], week, path)
    decimal = decimal_mark(cell for row in sheet.rows for cell in row)
    shared: dict[str, dict[str, Any]] = {}
    own: dict[str, dict[str, Any]] = {}
    for line, (row, typed) in list(zip(sheet.lines, sheet.originals.values(), strict=True))[start + 1 :]:
        try:
            cells = _cells(row, sheet.rows[start], week, sheet.separator, unused)
            name, id = cells.pop(STUDENT, ""), cells.pop(ID, "")
            if not cells or plain(name) == STUDENT:
                continue
            found = roll.members(name) or roll.find(name, id)
            values = {title: _value(title, text, week, decimal) for title, text in cells.items() if found}
            rows = shared if roll.members(name) else own
            if not found:
                unused.append(name or f"line {line}")
                for label in roll.resembling(name):
                    doubts[label].append(f"the row of marks for {f'{name} {id}'.strip()} fits nobody")
            elif len(found) > 1 and rows is own:
                raise InvalidInput(f"this could be {' or '.join(found)}. Give the right name and {ID}.")
            for label in found:
                if label in rows:
                    raise InvalidInput(f"{label} already has marks on another line.")
                rows[label] = values
                doubts[label] += _split_numbers(row, sheet.rows[start], week, typed, sheet.separator)
                if (
                    0 < float(values.get(FINAL, 0)) <= 1 and "%" not in cells[FINAL]
                ):  # as a spreadsheet saves 85%
                    doubts[label].append(f"{FINAL} {cells[FINAL]} may be a share of 1")
        except InvalidInput as error:
            raise InvalidInput(f"{path}, line {line}: {error}") from error
    return {label: shared.get(label, {}) | own.get(label, {}) for label in shared | own}


def _refuse_other_week(titles: list[str], week: Week, path: Path) -> None:
    unknown = set(titles) - {"", *_columns(week)}
    for number in week_numbers() if unknown and not week.by_hand.keys() & set(titles) else ():
        if number != week.number and (theirs := load_week(number).by_hand.keys()) and theirs <= unknown:
            raise InvalidInput(
                f"{path} has the columns of week {number}, and not those of week {week.number}."
            )


def _split_numbers(row: list[str], titles: list[str], week: Week, typed: str, separator: str) -> list[str]:
    """A doubt for each two cells that may be one number, which was typed with a decimal comma."""
    cells = [(plain(title), cell.strip()) for title, cell in zip(titles, row, strict=False)]
    rubric = {plain(name): task.by_hand for name, task in week.by_hand.items()}
    most = rubric | {ADJUSTMENT: 100, plain(FINAL): 100}
    spilled = dict(cells).get(ADJUSTMENT, "")[:1].isdigit()  # a split in a rubric pushes its last mark here
    doubts = []
    for (title, whole), (following, part) in pairwise(cells if separator == "," else []):
        pair = f"{whole},{part}"
        fits = re.fullmatch(r"[+-]?\d+,\d{1,3}%?", pair) and title in most and int(whole) < most[title]
        if fits and pair in typed and following != ID and (spilled or following not in rubric):
            doubts.append(f"{pair} in the marks may be one number")
    return doubts


def _cells(
    row: list[str], titles: list[str], week: Week, separator: str, unused: list[str]
) -> dict[str, str]:
    """The cells of a row that are filled in, by the name of their column."""
    known = {plain(name): name for name in _columns(week)}
    lacking = [title for title in known if title not in map(plain, titles)]
    cells: dict[str, str] = {}
    for column, (title, cell) in enumerate(zip_longest(titles, row, fillvalue="")):
        name, pair = known.get(plain(title)), separator.join(row[column : column + 2]).strip()
        if not cell.strip():
            continue
        misspelt = not name and get_close_matches(plain(title), lacking, cutoff=0.8)
        if column >= len(titles) or name in cells or misspelt:
            takes = f"Week {week.number} takes one each of: {', '.join(known.values())}"
            raise InvalidInput(f"{cell!r} is in a column {title!r}. {takes}. Text with a comma needs quotes.")
        split = name != ID and row[column + 1 : len(titles)] and re.fullmatch(r"[+-]?\d+,\d+", pair)
        if split and len(row) != len(titles):
            raise InvalidInput(f"if {pair} is one number, use a point. If not, the row needs every column.")
        if name:
            cells[name] = cell.strip()
        else:
            unused.append(f"the column {title!r}")
    return cells


def _value(name: str, text: str, week: Week, decimal: str | None) -> str | float:
    if name == COMMENT:
        return text
    value = parse_number(text.removesuffix("%") if name == FINAL else text, decimal)
    most = week.by_hand[name].by_hand if name in week.by_hand else 100
    if name != ADJUSTMENT and not 0 <= value <= most:
        raise InvalidInput(f"{name} is marked from 0 to {most:g}, not {value:g}.")
    return value
