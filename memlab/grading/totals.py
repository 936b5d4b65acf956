"""`memlab totals`: joins the grades of several weeks into one grade for the term."""

import os
import re
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from memlab._support.drafts import drafts
from memlab._support.spreadsheet import Sheet, as_text, parse_number
from memlab.errors import InvalidInput, MemlabError
from memlab.grading.batch import ABSENT, EXCUSED
from memlab.grading.classroom import open_week
from memlab.grading.folder import Say, held
from memlab.grading.gradebook import names_agree
from memlab.grading.marks import plain
from memlab.grading.output import Rows, grade_rows, number, render
from memlab.grading.record import Record, changes, read_grades
from memlab.grading.submissions import Student
from memlab.grading.weeks import load_week, stem

MISSING, PENDING = "missing", "pending"
WEAK = 0.6  # a week or a task with less than this share of its points is shown as a difficulty


@dataclass
class Person:
    name: str
    ids: list[str] = field(default_factory=list)
    email: str = ""
    weeks: dict[int, float | str] = field(default_factory=dict)  # a percent, or the reason why there is none
    weak: dict[int, list[str]] = field(default_factory=dict)  # the titles of the tasks that went badly

    def is_stranded(self) -> bool:
        """Whether this is someone on a platform who was found in only one week."""
        return len(self.weeks) == 1 and (bool(self.ids) or self.name.startswith("anon_"))

    def percent(self, weights: dict[int, float]) -> float | None:
        """Missing work counts as 0 and an excused week does not count. A pending week gives no percent."""
        counted = {week: weight for week, weight in weights.items() if weight and self.weeks[week] != EXCUSED}
        if not counted or PENDING in map(self.weeks.get, counted):
            return None
        grades = {week: grade for week, grade in self.weeks.items() if isinstance(grade, float)}
        return sum(weights[week] * grade for week, grade in grades.items()) / sum(counted.values())


def write_totals(folders: list[Path], out: Path, weights: str | None, say: Say) -> None:
    if out.suffix.lower() != ".csv" or out.resolve().parent in map(Path.resolve, folders):
        raise InvalidInput("--out has to be a .csv file outside the weeks' folders.")
    weeks = [_read(folder, say) for folder in folders]
    weight_of = _weights([record.week for record, _ in weeks], weights)
    people: list[Person] = []
    for record, graded in weeks:
        _add_week(people, record, graded)
    people.sort(key=lambda person: plain(person.name))
    # A week that shares no id or e-mail address with the others cannot tell who was absent from it.
    joined = {week for person in people if not person.is_stranded() for week in person.weeks}
    emails = any(person.email for person in people)
    rows = [["student", "id", *map(stem, weight_of), "percent", *["email"] * emails]]
    for person in people:
        known = joined if joined & person.weeks.keys() else set()
        person.weeks = {w: person.weeks.get(w, MISSING if w in known else PENDING) for w in weight_of}
        values = [*person.weeks.values(), person.percent(weight_of)]
        cells = [number(value) if isinstance(value, float) else value or "" for value in values]
        rows.append(
            [as_text(person.name), "".join(person.ids[-1:]), *cells, *[as_text(person.email)] * emails]
        )
    page, apart = out.with_suffix(".html"), sorted(weight_of.keys() - joined) if len(folders) > 1 else []
    with drafts() as write:
        write(out, Sheet(rows).to_bytes())
        write(page, render("term.html", people=people, weights=weight_of, weak=100 * WEAK, apart=apart))
    waiting = sum(person.percent(weight_of) is None for person in people)
    say(f"Wrote {out} and {page}: {len(people)} students, {waiting} without a percent yet.")


def _read(folder: Path, say: Say) -> tuple[Record, Rows]:
    """A week's record, and its grades with the marks as they are now."""
    with held(folder, say) if os.access(folder, os.W_OK) else nullcontext():  # an archive may be read-only
        record, saved = Record.read(folder), read_grades(folder)
        try:
            roster, _, _ = open_week(folder, record)
        except MemlabError as error:  # such as private checks that have been moved since
            say(f"Using {folder / 'grades.csv'} as it is, without any newer marks. {error}")
            return record, saved
        grades, _, unused = roster.grades()
    if roster.lacks_marks(grades):
        return record, saved
    if unused:
        say(f"{folder}: in the marks, but not used: {'; '.join(unused)}.")
    if students := roster.outdated(grades):
        say(f"{folder}: graded with other checks, so grade them again: {'; '.join(students)}.")
    for change in changes(saved, grade_rows(grades), record.shown):
        say(f"{folder}: {change}. Grade that week again to update its gradebook and its feedback.")
    for grade in grades:
        if grade.marks.doubts:
            say(f"{folder}: {grade.student} is {grade.status}.")
    return record, grade_rows(grades)


def _weights(weeks: list[int], text: str | None) -> dict[int, float]:
    given = [parse_number(word, ".") for word in re.findall(r"[^,; ]+", text or "1," * len(weeks))]
    if len(set(weeks)) < len(weeks):
        raise InvalidInput("Two of the folders hold the same week.")
    if len(given) != len(weeks) or min(given) < 0 or not any(given):
        raise InvalidInput(f"--weights needs {len(weeks)} numbers, none negative and not all 0.")
    return dict(sorted(zip(weeks, given, strict=True)))


def _add_week(people: list[Person], record: Record, rows: Rows) -> None:
    week = load_week(record.week)
    most = {score.task.name: score.max_points for attempt in record.attempts for score in attempt.scores}
    most |= {name: task.by_hand for name, task in week.by_hand.items()}
    for student, row in rows:
        email = record.emails.get(student.id, "")
        email = email if list(record.emails.values()).count(email) == 1 else ""  # a shared one tells nothing
        person = _known([p for p in people if week.number not in p.weeks], student, email)
        if person is None:
            people.append(person := Person(student.name))
        person.name = student.name if record.emails else person.name  # a gradebook has the real name
        person.email = email or person.email
        person.ids += [student.id] if student.id else []
        final = row["status"].startswith("graded")
        if row["status"] == "graded" and week.is_project and "" in map(row.get, week.by_hand):
            final = False  # memlab 0.1.0 called a project graded while its rubric was unfinished
        reason = {ABSENT: MISSING, EXCUSED: EXCUSED}.get(row["status"], PENDING)
        person.weeks[week.number] = parse_number(row["percent"]) if final else reason
        shares = {name: parse_number(row[name]) / most[name] for name in most if row.get(name)}
        weak = [task.title for name, task in week.all_tasks.items() if shares.get(name, 1) < WEAK]
        person.weak[week.number] = weak


def _known(people: list[Person], student: Student, email: str) -> Person | None:
    """Moodle gives a student another id in each assignment, so the e-mail address is tried before the id."""
    by_email = [person for person in people if email and person.email == email]
    by_id = [person for person in people if student.id in person.ids]
    if student.platform == "Moodle":  # the id may be a group's
        by_id = [person for person in by_id if names_agree(person.name, student.name)]
    by_name = [p for p in people if not (p.ids and student.id) and plain(p.name) == plain(student.name)]
    return next((found[0] for found in (by_email, by_id, by_name) if len(found) == 1), None)
