"""`memlab grade` from start to end. Inputs are read before any notebook runs, so mistakes show at once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from memlab._support.drafts import drafts, remove_drafts
from memlab._support.language import ENGLISH, known
from memlab.errors import InvalidInput
from memlab.grading import batch, copies, filling, output, runner, submissions
from memlab.grading.files import digest
from memlab.grading.folder import EXPORT, FILLED, Say, held, make_private
from memlab.grading.gradebook import read_gradebook
from memlab.grading.isolated import sandbox
from memlab.grading.marks import MarksFile
from memlab.grading.quiz import QUIZ
from memlab.grading.record import FILE, Record, changes, has_marks, read_grades
from memlab.grading.roster import Roster
from memlab.grading.weeks import further_files, load_week, private_files, stem

NOBODY = (
    "Nobody matched the gradebook. Was it exported for this assignment? A group assignment needs its Group "
    "column, and anonymous work has to be downloaded again once the names are shown."
)
NO_SANDBOX = (
    "There is no sandbox, as {reason}. The notebooks can use your files and your network. Unless you trust "
    "the class, grade in a virtual machine with a current Linux."
)
WAITING = "Waiting until you correct the marks, or confirm them with --confirm NAME"
OLDER = (
    "Older work came again. Count it with --drop NAME, or dismiss this with --confirm NAME. "
    "It is not counted, as the folder has a newer attempt"
)


@dataclass(frozen=True)
class Order:
    """The options of the command."""

    source: Path
    week: int
    out: Path
    gradebook: Path | None
    lasting: Mapping[str, Path | str | None]  # the options that the folder remembers
    drop: str | None
    confirm: Sequence[str]
    jobs: int | None
    timeout: float | None
    memory: int


def grade_class(order: Order, say: Say) -> None:
    if not order.out.exists():  # a mistake in the command leaves no folder behind
        _prepare(order, lambda text: None)
        order.out.mkdir(0o700, parents=True, exist_ok=True)
    with held(order.out, say):
        roster, setup, checks, found = _prepare(order, say)
        make_private(order.out)
        remove_drafts(order.out)
        setup, new = replace(setup, timeout=order.timeout, memory=order.memory), []
        for attempt in batch.grade_all(found, setup, order.jobs or _cores()):
            new.append(attempt)
            counted = roster.counted(attempt)
            say(f"[{len(new)}/{len(found)}] {attempt.student}: {counted.flag or f'{counted.percent:.0f}%'}")
        roster.grades()  # the marks that were saved meanwhile are for the earlier work too
        kept = roster.add(sorted(new, key=lambda attempt: attempt.student))
        say(_publish(roster, checks, kept))
    if order.gradebook and not roster.gradebook:
        raise InvalidInput(NOBODY)


def _prepare(order: Order, say: Say) -> tuple[Roster, runner.Setup, str, list[submissions.Submission]]:
    """What `open_week` gives, and the submissions. The gradebook and the marks have to fit them."""
    record = Record.open(order.out, order.week)
    for name, given in order.lasting.items():
        if str(given) == "none":
            record.options.pop(name, None)
        elif given is not None:
            record.options[name] = str(given.resolve()) if isinstance(given, Path) else given
        elif name in record.options:
            say(f"As before: --{name.replace('_', '-')} {record.options[name]}")
    known(record.options.get("lang", ENGLISH))
    roster, setup, checks = open_week(order.out, record, order.gradebook)
    found, ignored = submissions.find(order.source, order.out)
    coming, book = [each.student for each in found], roster.gradebook
    if book and not any(map(book.entries_of, [*coming, *(attempt.who for attempt in record.attempts)])):
        if (order.out / EXPORT).exists():
            raise InvalidInput(NOBODY)
        roster.gradebook = None  # the class is still graded, and the mistake is reported at the end
    if roster.lacks_marks(roster.grades(order.confirm, coming)[0]):
        raise InvalidInput("This folder's grades include marks by hand. Name their file with --marks.")
    if order.drop:
        roster.drop(order.drop)
    say(f"Week {order.week}: {roster.week.title}. {checks}")
    if reason := sandbox.lacking():
        say(NO_SANDBOX.format(reason=reason))
    if ignored:
        say("\n  ".join(["Ignored, as they are not notebooks:", *(str(file.path) for file in ignored)]))
    return roster, setup, checks, found


def open_week(out: Path, record: Record, export: Path | None = None) -> tuple[Roster, runner.Setup, str]:
    """The class, how to run a notebook, and a sentence on the checks. Without an export, the last one serves."""
    setup, own, checks = _setup(record)
    left_out = record.options.get("leave_out", "")
    week = setup.week.without(left_out.replace(",", " ").split())
    checks += f": {week.points:g} points{f', without {left_out}' if left_out else ''}."
    export = export or next(filter(Path.exists, (out / EXPORT, out / FILLED)), None)
    gradebook = read_gradebook(export, week.number, record.options.get("column")) if export else None
    first, second = _marks_file(out, week.number), record.path("marks")
    if not (first.exists() or record.had_marks) and has_marks(_last_grades(out), week):
        raise InvalidInput(f"{first} is gone. Put it back, or save a new one with a column named student.")
    if second and not second.exists():
        raise InvalidInput(f"There is no file of marks named {second}.")
    marks = [path for path in (first, second) if path and path.exists()]
    return Roster(out, record, week, own, gradebook, marks), setup, checks


def _setup(record: Record) -> tuple[runner.Setup, str, str]:
    """How to run each notebook, a digest of the instructor's own checks and quiz, and which checks are used."""
    folder, quiz, further = record.path("checks"), record.path("quiz"), further_files(record.week)
    private = private_files(folder, record.week) if folder else []
    by_content = {path.read_bytes(): path for path in private + further}  # a copy counts once
    own = [path for path in by_content.values() if path not in further]
    quiz = quiz / f"{stem(record.week)}.toml" if quiz and quiz.is_dir() else quiz
    week, published = load_week(record.week, further + own, quiz), load_week(record.week, further).checks
    hidden = tuple(c for c in week.checks if (bool(quiz) if c.task == QUIZ.name else c not in published))
    used = ["the visible checks", *["the further checks"] * bool(further)]
    used += [f"your {path.name}" for path in (*private, quiz) if path]
    said = "" if further or private else "This installation lacks the further checks (solutions/checks). "
    said += "" if week.questions else "It has no quiz keys. "
    contents = digest([path.read_bytes().hex() for path in (*own, quiz) if path])
    return runner.Setup(week, quiz=quiz, private=hidden), contents, f"{said}Graded with {' and '.join(used)}"


def _marks_file(out: Path, week: int) -> Path:
    return out / f"marks-{stem(week)}.csv"


def _last_grades(out: Path) -> output.Rows:
    with suppress(InvalidInput):  # the file is written anew, so it may be missing or spoilt
        return read_grades(out)
    return []


def _cores() -> int:
    process = psutil.Process()  # a container may be allowed fewer cores than its machine has
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1


def _publish(roster: Roster, checks: str, kept: list[str]) -> str:
    """Write the record, and make every other file anew: all of them, or none. Returns a report for the terminal."""
    out, week, record, book = roster.out, roster.week, roster.record, roster.gradebook
    grades, roll, unused = roster.grades()
    grades = [replace(grade, language=record.options.get("lang", grade.language)) for grade in grades]
    notices = {
        WAITING: [f"{g.student}: {'; '.join(g.marks.doubts)}" for g in grades if g.marks.doubts],
        OLDER: [grade.student for grade in grades if record.older.get(grade.who.key) == grade.stamp],
        "Changed since the last run": changes(_last_grades(out), output.grade_rows(grades), record.shown),
        "Did not finish this time, so the earlier results of the same work stand": kept,
        "Graded with other checks, so grade them again": roster.outdated(grades),
        "In the marks, but not used": unused,
    }
    record.shown = {grade.student: grade.who.key for grade in grades}
    record.emails = {entry.id: entry.email for entry in book.entries} if book else record.emails
    export = book.sheet.to_bytes() if book else b""
    filled, more = filling.fill(book, grades, record, out) if book else (0, {})
    facts: dict[str, Any] = {"week": week, "notices": notices | more, "tasks": output.difficulties(grades)}
    with drafts() as write:
        work = copies.keep(write, out, record.attempts)
        write(out / FILE, record.to_bytes())
        if book:
            write(out / EXPORT, export)
            write(out / FILLED, book.sheet.to_bytes())
        write(out / "grades.csv", output.grades_file(week, grades))
        unreached = output.write_feedback(write, out, week, grades)
        write(out / "summary.html", output.summary(grades, work, checks=checks, **facts))
        path = _marks_file(out, week.number)
        marks = MarksFile(path, week, roll).extended()
        if not path.exists() or marks != path.read_bytes():
            write(path, marks)
    output.remove_old_pages(out, grades)
    facts |= {"out": out, "marks": record.path("marks") or path, "book": book, "filled": filled}
    return output.render("run.txt", grades=grades, unreached=unreached, **facts).decode()
