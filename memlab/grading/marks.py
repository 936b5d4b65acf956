"""Marks that the instructor gives by hand, in a CSV file with a row for each student.

A blank is a mark that is still awaited, never a zero. A short written answer is left out of the grade until
somebody has a mark for it, but a project always waits for its marks.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise, product, zip_longest
from pathlib import Path
from typing import Any

from memlab._support.spreadsheet import BOM, Sheet, as_text, decimal_mark, parse_number, read_sheet
from memlab.errors import InvalidInput
from memlab.grading.checks import Task
from memlab.grading.weeks import Week, load_week, week_numbers

STUDENT, ADJUSTMENT, COMMENT, FINAL, ID = "student", "adjustment", "comment", "final_percent", "id"
Cells = dict[str, Any]  # a student's marks and comment, by the name of their column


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
        for name, label in [*((label, label) for label in self.ids), *self.aliases]:
            for spelling in (name, name.encode("cp1252", "replace").decode("cp1252")):
                found.setdefault(plain(spelling), set()).add(label)
        return {name: labels for name, labels in found.items() if name}

    def resembling(self, name: str) -> list[str]:
        """The students with this name, or else with one that it may misspell, reorder, shorten or lengthen."""
        words = {each: set(each.split()) for each in self._by_name}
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
    files, unused = [MarksFile(path, week, roll) for path in paths], []
    cells: dict[str, Cells] = {label: {} for label in roll.ids}
    for file in files:
        for label, values in file.read().items():
            beaten = [name for name, value in cells[label].items() if values.get(name, value) != value]
            file.unused += [f"{name} of {label}, as {file.path.name} has another" for name in beaten]
            cells[label] |= values
        unused += file.unused
    in_use = week.is_project or any(name in own for own in cells.values() for name in week.by_hand)
    marks = {}
    for label, own in cells.items():
        given = {task: own[name] for name, task in week.by_hand.items() if name in own}
        awaited = tuple(task for task in week.by_hand.values() if in_use and task not in given)
        doubts = tuple(dict.fromkeys(text for file in files for who, text in file.doubts if who == label))
        others = own.get(ADJUSTMENT, 0), own.get(COMMENT, ""), own.get(FINAL)
        marks[label] = Marks(given, awaited, *others, doubts)
    return marks, list(dict.fromkeys(unused))


class MarksFile:
    """One file of marks. If it does not exist yet, it has no rows."""

    def __init__(self, path: Path, week: Week, roll: Roll) -> None:
        self.path, self.week, self.roll = path, week, roll
        self.sheet = read_sheet(path) if path.exists() else Sheet([[STUDENT]], prefix=BOM)  # Excel needs it
        headers = [n for n, row in enumerate(self.sheet.rows) if STUDENT in map(plain, row)]
        if not headers:
            raise InvalidInput(f"{path} has no column named {STUDENT}.")
        self.titles, self.first_row = self.sheet.rows[headers[0]], headers[0] + 1
        names = (STUDENT, *week.by_hand, ADJUSTMENT, COMMENT, FINAL, ID)
        self.columns = {plain(name): name for name in names}
        self.lacking = [name for title, name in self.columns.items() if title not in map(plain, self.titles)]
        self.decimal = decimal_mark(cell for row in self.sheet.rows for cell in row)
        self.own: dict[str, Cells] = {}  # by label
        self.shared: dict[str, Cells] = {}  # the same, from the rows of groups
        self.unused: list[str] = []
        self.doubts: list[tuple[str, str]] = []  # pairs of a label and a doubt

    def extended(self) -> bytes:
        """The file with the columns, ids and students that it lacks."""
        sheet, roll, titles, listed = self.sheet, self.roll, self.titles, set()
        titles += self.lacking
        name_at, id_at = (list(map(plain, titles)).index(name) for name in (STUDENT, ID))
        for row in filter(any, sheet.rows[self.first_row :]):
            row[:] = (row + [""] * len(titles))[: len(titles)]
            found = roll.find(row[name_at].strip(), row[id_at].strip())
            if len(found) == 1 and not roll.members(row[name_at]):
                row[id_at] = row[id_at].strip() or roll.ids[found[0]]
                listed.add(found[0])
        for label in [label for label in roll.ids if label not in listed]:
            cells = {name_at: as_text(label), id_at: roll.ids[label]}
            sheet.rows.append([cells.get(column, "") for column in range(len(titles))])
            if label.encode(sheet.encoding, "ignore").decode(sheet.encoding) != label:  # such as Łukasz
                sheet.encoding, sheet.prefix = "utf-8", BOM + sheet.prefix
        return sheet.to_bytes()

    def read(self) -> dict[str, Cells]:
        """Each student's cells. A member's own row wins over that of her group."""
        self._refuse_other_week()
        for number, line in list(enumerate(self.sheet.lines))[self.first_row :]:
            try:
                self._read_row(*self.sheet.originals[number], line)
            except InvalidInput as error:
                raise InvalidInput(f"{self.path}, line {line}: {error}") from error
        return self.shared | {label: self.shared.get(label, {}) | cells for label, cells in self.own.items()}

    def _read_row(self, row: list[str], typed: str, line: int) -> None:
        doubts = [f"{pair} in the marks may be one number" for pair in self._split_numbers(row, typed)]
        cells = self._filled(row)
        name, id = cells.pop(STUDENT, ""), cells.pop(ID, "")
        if not cells or plain(name) == STUDENT:
            return
        members = self.roll.members(name)
        if not (found := members or self.roll.find(name, id)):
            self.unused.append(name or f"line {line}")
            doubt = f"the row of marks for {f'{name} {id}'.strip()} fits nobody"
            self.doubts += [(label, doubt) for label in self.roll.resembling(name)]
            return
        if len(found) > 1 and not members:
            raise InvalidInput(f"this could be {' or '.join(found)}. Give the right name and {ID}.")
        rows = self.shared if members else self.own
        if twice := [label for label in found if label in rows]:
            raise InvalidInput(f"{twice[0]} already has marks on another line.")
        values = {title: self._value(title, text) for title, text in cells.items()}
        if 0 < values.get(FINAL, 0) <= 1 and "%" not in cells[FINAL]:  # as a spreadsheet saves 85%
            doubts.append(f"{FINAL} {cells[FINAL]} may be a share of 1")
        rows |= dict.fromkeys(found, values)
        self.doubts += product(found, doubts)

    def _refuse_other_week(self) -> None:
        unknown = set(self.titles) - {"", *self.columns.values()}
        if unknown and self.week.by_hand.keys().isdisjoint(self.titles):
            for other in map(load_week, week_numbers()):
                if other.number != self.week.number and other.by_hand and other.by_hand.keys() <= unknown:
                    raise InvalidInput(f"{self.path} has the columns of week {other.number}.")

    def _split_numbers(self, row: list[str], typed: str) -> Iterator[str]:
        """Each two cells that may be one number, which was typed with a decimal comma."""
        names = [self.columns.get(plain(title), "") for title in self.titles]
        cells = list(zip(names, map(str.strip, row), strict=False))
        # A number that was split in a rubric pushes the rubric's last mark into the next column.
        spilled = dict(cells).get(ADJUSTMENT, "")[:1].isdigit()
        for (name, whole), (following, part) in pairwise(cells if self.sheet.separator == "," else []):
            pair = f"{whole},{part}"
            if name == ID or pair not in typed or not re.fullmatch(r"[+-]?\d+,\d+%?", pair):
                continue
            if len(row) != len(names):
                raise InvalidInput(f"if {pair} is one number, use a point. If not, give every column.")
            is_a_mark = name in (*self.week.by_hand, ADJUSTMENT, FINAL) and float(whole) < self._most(name)
            may_be_decimals = following != ID and len(part.removesuffix("%")) <= 3
            if is_a_mark and may_be_decimals and (spilled or following not in self.week.by_hand):
                yield pair

    def _filled(self, row: list[str]) -> dict[str, str]:
        """The cells of a row that are filled in, by the name of their column."""
        cells: dict[str, str] = {}
        for column, (title, cell) in enumerate(zip_longest(self.titles, map(str.strip, row), fillvalue="")):
            if not cell:
                continue
            name = self.columns.get(plain(title))
            misspelt = not name and get_close_matches(plain(title), map(plain, self.lacking), cutoff=0.8)
            if column >= len(self.titles) or name in cells or misspelt:
                takes = f"Week {self.week.number} takes one each of: {', '.join(self.columns.values())}"
                advice = "Text with a comma needs quotes"
                raise InvalidInput(f"{cell!r} is in a column {title!r}. {takes}. {advice}.")
            if name:
                cells[name] = cell
            else:
                self.unused.append(f"the column {title!r}")
        return cells

    def _value(self, name: str, text: str) -> Any:
        if name == COMMENT:
            return text
        value = parse_number(text.removesuffix("%") if name == FINAL else text, self.decimal)
        if name != ADJUSTMENT and not 0 <= value <= self._most(name):
            raise InvalidInput(f"{name} is marked from 0 to {self._most(name):g}, not {value:g}.")
        return value

    def _most(self, name: str) -> float:
        return self.week.by_hand[name].by_hand if name in self.week.by_hand else 100
