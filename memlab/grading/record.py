"""A week's folder remembers every attempt that was graded into it, and the options, in record.json."""

import html
import json
import re
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter

from memlab._support.spreadsheet import parse_number, read_sheet, read_text
from memlab.errors import InvalidInput
from memlab.grading.batch import ABSENT, Grade
from memlab.grading.files import digest
from memlab.grading.marks import ADJUSTMENT
from memlab.grading.output import COLUMNS, Rows, page_names
from memlab.grading.quiz import QUIZ
from memlab.grading.report import Score
from memlab.grading.run_check import Result
from memlab.grading.submissions import Student, Submission, Upload, owner_of
from memlab.grading.weeks import Week, further_files, load_week, week_numbers

FILE = "record.json"


@dataclass
class Record:
    week: int
    attempts: list[Grade] = field(default_factory=list)  # the oldest first, and without marks by hand
    options: dict[str, str] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # the student's key for each label of the last run
    emails: dict[str, str] = field(default_factory=dict)  # by id
    marked: dict[str, dict[str, str]] = field(default_factory=dict)  # by key: the work that each mark is for
    older: dict[str, str] = field(default_factory=dict)  # by key: the work that counted when older work came
    comments: dict[str, list[str]] = field(default_factory=dict)  # by key: all that memlab wrote for Moodle
    filled: dict[str, str] = field(default_factory=dict)  # by id: the grade that gradebook.csv was given
    had_marks: bool = False  # true only for a folder without record.json whose grades include marks by hand

    @classmethod
    def open(cls, out: Path, week: int) -> "Record":
        record = cls.read(out) if any((out / name).exists() for name in ("grades.csv", FILE)) else cls(week)
        if record.week != week:
            raise InvalidInput(f"{out} holds week {record.week}. Give week {week} a folder of its own.")
        return record

    @classmethod
    def read(cls, out: Path) -> "Record":
        if not (out / FILE).exists():
            return _from_grades(out)
        try:
            record = TypeAdapter(cls).validate_python(json.loads((out / FILE).read_bytes()))
        except ValueError as error:
            raise InvalidInput(f"{out / FILE} is damaged. Delete it and grade the class again.") from error
        attempts = [replace(each, stamp=each.stamp or digest(each.file)) for each in record.attempts]
        return replace(record, attempts=attempts)

    def path(self, option: str) -> Path | None:
        return Path(self.options[option]) if option in self.options else None

    def to_bytes(self) -> bytes:
        attempts = [replace(each, submission=replace(each.submission, files={})) for each in self.attempts]
        return json.dumps(asdict(replace(self, attempts=attempts, had_marks=False))).encode()


def read_grades(out: Path) -> Rows:
    """Each row of a folder's grades.csv, and its student. Without an id column, the file's name gives the id."""
    header, *lines = read_sheet(out / "grades.csv").rows
    if header[: len(COLUMNS)] != COLUMNS:
        raise InvalidInput(f"{out / 'grades.csv'} was not written by memlab grade.")
    rows = []
    for line in filter(any, lines):
        row = {title: cell.removeprefix("'") for title, cell in zip_longest(header, line, fillvalue="")}
        owner = owner_of(PurePosixPath(row["file"] or "-"))[0]
        if "id" in row or not owner.platform:
            id = row.get("id", "")
            owner = Student(row["student"].removesuffix(f" ({id})"), owner.platform, id)
        rows.append((owner, row))
    return rows


def has_marks(rows: Rows, week: Week) -> bool:
    given = (row.get(name) for _, row in rows for name in (*week.by_hand, ADJUSTMENT))
    return any(given) or any(row["status"] == "graded by hand" for _, row in rows)


def changes(before: Rows, now: Rows, shown: dict[str, str]) -> list[str]:
    """Each grade or flag that is no longer what grades.csv says. `shown` has the keys of that file's students."""

    def state(row: dict[str, str]) -> str:
        final = row["status"].startswith("graded")
        return row["percent"].replace(",", ".") + "%" if final else row["status"].partition(":")[0]

    states = {shown.get(row["student"], who.key): state(row) for who, row in before}
    found = [(row["student"], states.get(who.key, ABSENT), state(row)) for who, row in now]
    usual = (ABSENT, "awaiting marks")
    return [
        f"{name}: {old}, now {new}"
        for name, old, new in found
        if old not in (new, *usual) and new != usual[1]
    ]


def _from_grades(out: Path) -> Record:
    """The record of a folder that has only its grades.csv and its pages, as memlab 0.1.0 left them."""
    rows = [(student, row) for student, row in read_grades(out) if row["file"]]
    weeks = (load_week(number, further_files(number)) for number in week_numbers())
    week = next((w for w in weeks if rows and w.tasks.keys() - {QUIZ.name} <= rows[0][1].keys()), None)
    if week is None:
        raise InvalidInput(f"{out / 'grades.csv'} is not of any week of the course.")
    record, pages = Record(week.number), page_names([row["student"] for _, row in rows])
    record.had_marks = has_marks(rows, week)
    names = ("summary.html", *pages.values())
    texts = {name: read_text(out / name) for name in names if (out / name).exists()}
    had_private = " and your week" in texts.get("summary.html", "")  # such pages show the private checks
    for student, row in rows:
        upload = Upload.of(PurePosixPath(row["file"].split("; ")[0]))
        attempt = Grade(Submission(student, row["student"], {}), row["file"], row["status"], upload=upload)
        if row["points"]:
            page = texts.get(pages[row["student"]], "").partition("<h2>Marked by checks</h2>")[2]
            checked, _, by_hand = page.partition("<h2>Marked by hand</h2>")
            answers = map(html.unescape, re.findall(r'(?s)<div class="text">(.*?)</div>', by_hand))
            attempt = replace(attempt, flag="", written=dict(zip(week.by_hand, answers, strict=False)))
            attempt = replace(attempt, scores=_scores(row, week), old_feedback="" if had_private else checked)
        record.attempts.append(replace(attempt, stamp=digest(row["file"])))
        record.shown[row["student"]] = student.key
    return record


def _scores(row: dict[str, str], week: Week) -> list[Score]:
    """A row states each task's points but only the whole maximum, so the tasks share that in proportion."""
    by_hand = sum(task.by_hand for name, task in week.by_hand.items() if row.get(name))
    most = parse_number(row["max_points"]) - by_hand
    scores = []
    for name, task in week.tasks.items():
        won = parse_number(row.get(name) or "0")
        lost = sum(check.points for check in week.checks_of(name)) * most / week.points - won
        scores.append(Score(task, [Result(name, "", won, "passed"), Result(name, "", lost, "not attempted")]))
    return scores
