"""Fills the grades, and Moodle's comments, into the gradebook that the instructor exported."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from memlab._support.spreadsheet import Sheet, decimal_mark, parse_number, read_sheet
from memlab.errors import InvalidInput
from memlab.grading.batch import ABSENT, Grade
from memlab.grading.comments import bracketed, typed
from memlab.grading.marks import plain
from memlab.grading.submissions import DATE, Platform, Student

# Column titles as `plain` spells them, in English and Spanish.
MOODLE_ID = ("identifier", "identificador")
MOODLE_GRADE = ("grade", "calificacion")
MOODLE_MAXIMUM = ("maximum grade", "calificacion maxima")
MOODLE_COMMENT = ("feedback comments", "comentarios de retroalimentacion")
CANVAS_STUDENT = ("student", "estudiante", "alumno")
NAMES = ("full name", "nombre completo", *CANVAS_STUDENT)
FIRST_NAME = ("firstname", "first name", "nombre")
LAST_NAME = ("lastname", "last name", "apellido", "apellidos")
EMAIL = ("email address", "direccion de correo", "direccion de correo electronico", "direccion email")
ALIASES = (*EMAIL, "sis login id", "sis user id", "id number")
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
class Filled:
    count: int
    replaced: list[str]  # had another grade before
    unmatched: list[str]  # handed something in, but have no row of their own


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

    def fill(self, grades: list[Grade]) -> Filled:
        """Write each final grade, scaled to the assignment's maximum."""
        grades = [grade for grade in grades if not grade.status.startswith(ABSENT)]
        entries = [self.entry_of(grade.who) for grade in grades]
        count, replaced, unmatched = 0, [], []
        for grade, entry in zip(grades, entries, strict=True):
            if entry is None or entries.count(entry) > 1:
                unmatched.append(grade.student)
            elif grade.final and self.grade_of(entry).upper() != EXCUSED:
                value = grade.percent * entry.maximum / 100 if entry.maximum else grade.points
                text = f"{value:.2f}".replace(".", self.decimal)
                if self.grade_of(entry) and not same_grade(self.grade_of(entry), text):
                    replaced.append(f"{grade.student} (was {self.grade_of(entry)})")
                _put(entry.cells, self.column, text)
                count += 1
        return Filled(count, replaced, unmatched)

    def comment_of(self, student: Student) -> str:
        entry, column = self.entry_of(student), self.comments
        return "".join(entry.cells[column : column + 1]) if entry and column is not None else ""

    def comment(
        self, student: Student, week: int, text: str, sent: Collection[str], last: Sequence["Gradebook"] = ()
    ) -> None:
        """Put memlab's part after the instructor's words.

        `last` has the export and the gradebook of the last run. Where they differ, she typed in that gradebook.
        """
        if self.comments is None or not (entry := self.entry_of(student)):
            return
        words, *earlier = (typed(book.comment_of(student), week, sent) for book in (self, *last))
        if earlier and earlier[1] != earlier[0] and earlier[1] not in words:
            words = earlier[1] if words == earlier[0] else f"{words} {earlier[1]}"
        cell = f"{words} {bracketed(text) if text else ''}".strip()
        encoding = self.sheet.encoding
        _put(entry.cells, self.comments, cell.encode(encoding, "xmlcharrefreplace").decode(encoding))


def same_grade(one: str, other: str) -> bool:
    """A spreadsheet saves 8.50 as 8.5, or as 8,5."""
    try:
        return float(one.replace(",", ".")) == float(other.replace(",", "."))
    except ValueError:
        return one == other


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
            if _find(header, MOODLE_ID) is not None and _find(header, MOODLE_GRADE) is not None:
                return _moodle(sheet, header, sheet.rows[number + 1 :])
            if _find(header, CANVAS_STUDENT + LAST_NAME) is not None and _find(header, ("id",)) is not None:
                return _canvas(sheet, header, sheet.rows[number + 1 :], _assignment(header, week, column))
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error
    raise InvalidInput(
        f"{path} is neither a Moodle grading worksheet (columns Identifier and Grade; download it from the "
        "assignment, not from the course's grades) nor a Canvas gradebook export (columns Student and ID)."
    )


def _moodle(sheet: Sheet, header: list[str], rows: list[list[str]]) -> Gradebook:
    column, top = _find(header, MOODLE_GRADE) or 0, _find(header, MOODLE_MAXIMUM)
    if any(_cell(row, _find(header, ("scale", "escala"))) for row in rows):
        raise InvalidInput("this assignment is graded on a scale of words. Set its grade type to points.")
    spanish = _find(header, ("identificador",)) is not None
    decimal = _decimal(sheet, [_cell(row, c) for row in rows for c in (column, top)], comma=spanish)
    entries = [
        _entry(header, row, id[0], _maximum(_cell(row, top), decimal))
        for row in rows
        if (id := re.search(r"\d+$", _cell(row, _find(header, MOODLE_ID))))
    ]
    return Gradebook("Moodle", sheet, column, header[column], entries, decimal, _find(header, MOODLE_COMMENT))


def _canvas(sheet: Sheet, header: list[str], rows: list[list[str]], column: int) -> Gradebook:
    id = _find(header, ("id",))
    numbers = [cell for row in rows for cell in row[column:]]
    decimal = _decimal(sheet, numbers, comma=False)
    # The row "Points Possible" goes by other names in other languages, but it never has an id.
    tops = [_cell(row, column) for row in rows if not _cell(row, id) and re.search(r"\d", _cell(row, column))]
    maximum = _maximum(tops[0], decimal) if tops else None
    entries = [
        _entry(header, row, found[1], maximum)
        for row in rows
        if (found := re.fullmatch(r"(\d+)(?:[.,]0+)?", _cell(row, id)))
    ]
    return Gradebook("Canvas", sheet, column, header[column], entries, decimal)


def _assignment(header: list[str], week: int, wanted: str | None) -> int:
    """The column to fill. Canvas would take an unknown title for a new assignment, so none is ever added."""
    titles = {n: found[1] for n, cell in enumerate(header) if (found := CANVAS_ASSIGNMENT.fullmatch(cell))}
    titles = titles or dict(list(enumerate(header))[(_find(header, ("section", "seccion")) or 1) + 1 :])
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
    def cell(*titles: str) -> str:
        return _cell(row, _find(header, titles))

    name = cell(*NAMES) or f"{cell(*FIRST_NAME)} {cell(*LAST_NAME)}".strip()
    others = [cell(title) for title in ALIASES]
    aliases = [name, *others, *(other.split("@")[0] for other in others)]
    status = re.split(r"\s[-–—]\s", cell("status", "estado", "estatus"))
    late = next((part for part in status if LATE & set(plain(part).split())), "")
    return Entry(row, id, name or id, aliases, maximum, cell(*EMAIL).casefold(), cell("group", "grupo"), late)


def _put(row: list[str], column: int, text: str) -> None:
    row.extend([""] * (column + 1 - len(row)))
    row[column] = text


def _maximum(text: str, decimal: str) -> float | None:
    try:
        return parse_number(text, decimal) if text else None
    except InvalidInput as error:
        raise InvalidInput(f"the assignment's maximum grade cannot be read: {error}") from error


def _decimal(sheet: Sheet, numbers: list[str], *, comma: bool) -> str:
    """The mark that the file uses. If its numbers are all whole, the one that goes with its language."""
    return decimal_mark(numbers) or ("," if comma or sheet.separator == ";" else ".")


def _find(header: list[str], titles: tuple[str, ...]) -> int | None:
    return next((column for column, cell in enumerate(header) if plain(cell) in titles), None)


def _cell(row: list[str], column: int | None) -> str:
    return row[column].strip().lstrip("'") if column is not None and column < len(row) else ""
