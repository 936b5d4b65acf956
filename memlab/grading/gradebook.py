"""Reads the gradebook that the instructor exported from Moodle or Canvas, and finds each student's row."""

import re
import tomllib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memlab._support.spreadsheet import Sheet, decimal_mark, parse_number, read_sheet
from memlab.errors import InvalidInput
from memlab.grading.marks import plain
from memlab.grading.submissions import DATE, Platform, Student

TITLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LATE = {"late", "tarde", "despues", "retraso"}  # words in Moodle's status
# The pupil that Canvas invents for its Student View, as the name is spelt in an export or in a file's name.
TEST_STUDENT = re.compile(
    r"studenttest|teststudent|(de)?prueba(estudiante|alumno)(de)?|(estudiante|alumno)deprueba"
)
EXCUSED = "EX"  # what Canvas writes for a student who need not do the assignment
CANVAS_ASSIGNMENT = re.compile(r"(.*?)\s*\(\d+\)\s*", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Entry:
    """One person's row."""

    cells: list[str]
    id: str
    name: str
    aliases: list[str]  # the name, the e-mail address and the login
    maximum: float | None
    email: str = ""
    group: str = ""  # Moodle lists it only for a group assignment
    late: str = ""  # such as "2 days late"

    def may_be(self, name: str) -> bool:
        return self.name == self.id or names_agree(self.name, name, wholly=bool(self.group))

    def spells(self, name: str) -> bool:
        """Whether the name in a file from Canvas, such as `ruizana`, is made of this person's names."""
        words = {*plain(self.name).split(), *plain(self.name.encode("ascii", "ignore").decode()).split()}
        return self.name == self.id or bool(
            re.fullmatch(f"({'|'.join({*words, self.id, ' '})})*", plain(name))
        )

    def goes_by(self, name: str) -> bool:
        """Whether a file's name, such as `ruiz_ana_week03`, is one of this person's."""
        words = re.sub(rf"\b((week|semana) ?\d+|{DATE})\b", "", plain(name)).split()
        known = [plain(alias).split() for alias in self.aliases]
        return bool(words) and any(sorted(words) == sorted(k) or "".join(words) == "".join(k) for k in known)


@dataclass(frozen=True)
class Gradebook:
    platform: Platform
    sheet: Sheet
    column: int
    title: str
    entries: list[Entry]
    decimal: str
    comments: int | None = None  # the column for them

    def __post_init__(self) -> None:
        if not self.entries:
            raise InvalidInput("it lists no students.")

    def entry_of(self, student: Student) -> Entry | None:
        """By the platform's id. Only a file that has none is matched by name."""
        if student.platform != self.platform:
            found = [entry for entry in self.entries if entry.goes_by(student.name)]
        else:
            found = [entry for entry in self.entries if entry.id == student.id]
            if self.platform == "Moodle":  # the number in a group's folder is not a participant's id
                found = [entry for entry in found if entry.may_be(student.name)]
        return found[0] if len(found) == 1 else None

    def entries_of(self, student: Student) -> list[Entry]:
        """The members of the Moodle group with this name, or else the student's own row, if there is one."""
        name = plain(student.name).replace(" ", "")  # a folder's name loses some punctuation
        members = [e for e in self.entries if e.group and plain(e.group).replace(" ", "") == name]
        if len({member.group for member in members}) == 1:
            return members
        return [entry] if (entry := self.entry_of(student)) else []

    def grade_of(self, entry: Entry) -> str:
        """What the entry's cell for this assignment holds."""
        return _cell(entry.cells, self.column).removesuffix("-")

    def comment_of(self, student: Student) -> str:
        entry, column = self.entry_of(student), self.comments
        return "".join(entry.cells[column : column + 1]) if entry and column is not None else ""


def is_test_student(student: Student) -> bool:
    return student.platform == "Canvas" and bool(TEST_STUDENT.fullmatch(plain(student.name).replace(" ", "")))


def names_agree(listed: str, other: str, *, wholly: bool = False) -> bool:
    """Whether `other` has a word of the listed name, or all its words. An anonymous name agrees with any."""
    ours, theirs = set(plain(listed).split()), set(plain(other).split())
    anonymous = bool((ours | theirs) & {"participant", "participante"})
    return anonymous or ours <= theirs or (not wholly and bool(ours & theirs))


def read_gradebook(path: Path, week: int, column: str | None = None) -> Gradebook:
    """Read Moodle's grading worksheet or Canvas's gradebook export. `column` names a Canvas assignment."""
    sheet = read_sheet(path)
    try:
        for number, header in enumerate(sheet.rows):
            kinds = {kind for kind in TITLES if _columns(header, kind)}
            if {"moodle_id", "grade"} <= kinds:
                return _moodle(sheet, header, sheet.rows[number + 1 :])
            if "canvas_id" in kinds and ("student" in kinds or "last_name" in kinds):
                return _canvas(sheet, header, sheet.rows[number + 1 :], _assignment(header, week, column))
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error
    raise InvalidInput(
        f"{path} is neither a Moodle grading worksheet (columns Identifier and Grade; download it from the "
        "assignment, not from the course's grades) nor a Canvas gradebook export (columns Student and ID)."
    )


def _moodle(sheet: Sheet, header: list[str], rows: list[list[str]]) -> Gradebook:
    if any(_value(header, row, "scale") for row in rows):
        raise InvalidInput("this assignment is graded on a scale of words. Set its grade type to points.")
    numbers = [_value(header, row, kind) for row in rows for kind in ("grade", "maximum")]
    decimal = _decimal(sheet, numbers, comma="identificador" in map(plain, header))
    entries = [
        _entry(header, row, id[0], _maximum(_value(header, row, "maximum"), decimal))
        for row in rows
        if (id := re.search(r"\d+$", _value(header, row, "moodle_id")))
    ]
    column = _columns(header, "grade")[0]
    return Gradebook(
        "Moodle", sheet, column, header[column], entries, decimal, *_columns(header, "comment")[:1]
    )


def _canvas(sheet: Sheet, header: list[str], rows: list[list[str]], column: int) -> Gradebook:
    decimal = _decimal(sheet, [cell for row in rows for cell in row[column:]], comma=False)
    # The row "Points Possible" goes by other names in other languages, but it never has an id.
    tops = [_cell(row, column) for row in rows if not _value(header, row, "canvas_id")]
    maximum = _maximum(next((top for top in tops if re.search(r"\d", top)), ""), decimal)
    entries = [
        _entry(header, row, id[1], maximum)
        for row in rows
        if (id := re.fullmatch(r"(\d+)(?:[.,]0+)?", _value(header, row, "canvas_id")))
    ]
    return Gradebook("Canvas", sheet, column, header[column], entries, decimal)


def _assignment(header: list[str], week: int, wanted: str | None) -> int:
    """The column to fill. Canvas would take an unknown title for a new assignment, so none is ever added."""
    titles = {n: found[1] for n, cell in enumerate(header) if (found := CANVAS_ASSIGNMENT.fullmatch(cell))}
    titles = titles or dict(list(enumerate(header))[min(_columns(header, "section"), default=1) + 1 :])
    if wanted:
        fitting = [n for n, title in titles.items() if plain(wanted) in (plain(title), plain(header[n]))]
    else:
        this_week = rf"\b(week|semana) ?0?{week}\b"
        fitting = [n for n, title in titles.items() if re.search(this_week, plain(title))]
        if not fitting and len(titles) == 1:
            fitting = [n for n, title in titles.items() if set(map(int, re.findall(r"\d+", title))) <= {week}]
    if len(fitting) != 1:
        choices = ", ".join(repr(header[n]) for n in titles) or "none; create it in Canvas and export again"
        raise InvalidInput(f"say which assignment is week {week} with --column. It has: {choices}.")
    return fitting[0]


def _entry(header: list[str], row: list[str], id: str, maximum: float | None) -> Entry:
    cell = partial(_value, header, row)
    name = cell("name") or cell("student") or f"{cell('first_name')} {cell('last_name')}".strip()
    logins = [_cell(row, column) for kind in ("email", "login") for column in _columns(header, kind)]
    aliases = [name, *logins, *(login.split("@")[0] for login in logins)]
    late = next(
        (part for part in re.split(r"\s[-–—]\s", cell("status")) if LATE & set(plain(part).split())), ""
    )
    return Entry(row, id, name or id, aliases, maximum, cell("email").casefold(), cell("group"), late)


def _maximum(text: str, decimal: str) -> float | None:
    try:
        return parse_number(text, decimal) if text else None
    except InvalidInput as error:
        raise InvalidInput(f"the assignment's maximum grade cannot be read: {error}") from error


def _decimal(sheet: Sheet, numbers: list[str], *, comma: bool) -> str:
    """The mark that the file uses. If its numbers are all whole, the one that goes with its language."""
    return decimal_mark(numbers) or ("," if comma or sheet.separator == ";" else ".")


def _columns(header: list[str], kind: str) -> list[int]:
    return [column for column, title in enumerate(header) if plain(title) in TITLES[kind]]


def _value(header: list[str], row: list[str], kind: str) -> str:
    return next((_cell(row, column) for column in _columns(header, kind)), "")


def _cell(row: list[str], column: int) -> str:
    return row[column].strip().lstrip("'") if column < len(row) else ""
