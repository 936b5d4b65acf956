"""`memlab grade` from start to end. Inputs are read before any notebook runs, so mistakes show at once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from memlab._support.drafts import drafts, remove_drafts
from memlab._support.language import known
from memlab.errors import InvalidInput
from memlab.grading import batch, copies, output, runner, submissions
from memlab.grading.files import digest
from memlab.grading.folder import EXPORT, Say, held, make_private
from memlab.grading.gradebook import Entry, Gradebook, read_gradebook, same_grade
from memlab.grading.isolated import sandbox
from memlab.grading.marks import FINAL, extended_marks
from memlab.grading.quiz import QUIZ
from memlab.grading.record import FILE, Record, changes, has_marks, read_grades
from memlab.grading.roster import Roster
from memlab.grading.weeks import Week, further_files, load_week, private_files, stem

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
    gradebook: Path | None = None
    column: str | None = None
    checks: Path | None = None
    marks: Path | None = None
    jobs: int | None = None
    timeout: float | None = None
    memory: int = 2048
    quiz: Path | None = None
    leave_out: str | None = None
    drop: str | None = None
    lang: str | None = None
    confirm: tuple[str, ...] = ()

    @property
    def marks_file(self) -> Path:
        return self.out / f"marks-{stem(self.week)}.csv"


def grade_class(order: Order, say: Say) -> None:
    if not order.out.exists():  # a mistake in the command leaves no folder behind
        _find(*open_week(order, lambda text: None)[:2])
        order.out.mkdir(0o700, parents=True, exist_ok=True)
    with held(order.out, say):
        order, roster, setup, checks = open_week(order, say)
        found, ignored = _find(order, roster)
        make_private(order.out)
        remove_drafts(order.out)
        roster.note_marks(order.confirm)
        if order.drop:
            roster.drop(order.drop)
        say(f"Week {order.week}: {roster.week.title}. {checks}")
        if reason := sandbox.lacking():
            say(NO_SANDBOX.format(reason=reason))
        _list(say, "Ignored, as they are not notebooks", ignored)
        new, used = [], own_checks(setup)
        for attempt in batch.grade_all(found, setup, order.jobs or _cores()):
            new.append(replace(attempt, checks=used))
            counted = roster.counted(attempt)
            say(f"[{len(new)}/{len(found)}] {attempt.student}: {counted.flag or f'{counted.percent:.0f}%'}")
        roster.note_marks()  # those that were saved meanwhile are for the earlier work too
        kept = roster.add(sorted(new, key=lambda attempt: attempt.student), order.out)
        roster.note_marks()
        _publish(order, roster, checks, used, kept, say)
    if order.gradebook and not roster.gradebook:
        raise InvalidInput(NOBODY)


def open_week(order: Order, say: Say) -> tuple[Order, Roster, runner.Setup, str]:
    """The options that hold, the class, how to run a notebook, and a sentence on the checks.

    Without --gradebook, the one of an earlier run serves.
    """
    record = Record.open(order.out, order.week)
    order = _as_before(order, record, say)
    setup, checks = _setup(order)
    week = setup.week.without(order.leave_out.replace(",", " ").split() if order.leave_out else [])
    checks += f": {week.points:g} points{f', without {order.leave_out}' if order.leave_out else ''}."
    earlier = [path for path in (order.out / EXPORT, order.out / "gradebook.csv") if path.exists()]
    export = order.gradebook or next(iter(earlier), None)
    gradebook = read_gradebook(export, order.week, order.column) if export else None
    if not (order.marks_file.exists() or record.had_marks) and has_marks(_last_grades(order.out), week):
        raise InvalidInput(
            f"{order.marks_file} is gone. Put it back, or save a new one with a column named student."
        )
    if order.marks and not order.marks.exists():
        raise InvalidInput(f"There is no file of marks named {order.marks}.")
    marks = [path for path in (order.marks_file, order.marks) if path and path.exists()]
    return order, Roster(record, week, gradebook, marks), setup, checks


def own_checks(setup: runner.Setup) -> str:
    """A digest of the instructor's private checks and quiz."""
    own = [
        path for path in (*setup.checks, setup.quiz) if path and path not in further_files(setup.week.number)
    ]
    return digest([path.read_bytes().hex() for path in own])


def outdated(grades: list[batch.Grade], used: str) -> list[str]:
    """The students who were graded with other checks than those whose digest is `used`."""
    scored = [(g, sum(score.max_points for score in g.scores)) for g in grades if g.scores]
    return [g.student for g, most in scored if abs(most - g.worth) > 0.01 or g.checks not in ("", used)]


def _last_grades(out: Path) -> output.Rows:
    with suppress(InvalidInput):  # the file is written anew, so it may be missing or spoilt
        return read_grades(out)
    return []


def _as_before(order: Order, record: Record, say: Say) -> Order:
    """An option that decides grades or feedback holds for later runs, until it is given again or set to `none`."""
    options: dict[str, Any] = {}
    kinds: dict[str, Any] = {
        "checks": Path,
        "quiz": Path,
        "marks": Path,
        "column": str,
        "leave_out": str,
        "lang": known,
    }
    for name, kind in kinds.items():
        given = getattr(order, name)
        if str(given) == "none":
            record.options.pop(name, None)
        elif given is not None:
            record.options[name] = str(given.resolve()) if kind is Path else given
        elif name in record.options:
            say(f"As before: --{name.replace('_', '-')} {record.options[name]}")
        options[name] = kind(record.options[name]) if name in record.options else None
    return replace(order, **options)


def _find(order: Order, roster: Roster) -> tuple[list[submissions.Submission], list[str]]:
    """The submissions, and the files that are none. The gradebook and the marks have to fit them."""
    found, ignored = submissions.find(order.source, order.out)
    students = [each.student for each in found] + [attempt.who for attempt in roster.record.attempts]
    if roster.gradebook and not any(map(roster.gradebook.entries_of, students)):
        if (order.out / EXPORT).exists():
            raise InvalidInput(NOBODY)
        roster.gradebook = None  # the class is still graded, and the mistake is reported at the end
    if roster.lacks_marks(found):
        raise InvalidInput("This folder's grades include marks by hand. Name their file with --marks.")
    return found, [str(file.path) for file in ignored]


def _setup(order: Order) -> tuple[runner.Setup, str]:
    """How to run each notebook, and a sentence that says which checks are used."""
    further = further_files(order.week)
    private = private_files(order.checks, order.week) if order.checks else []
    by_content = {path.read_bytes(): path for path in private + further}  # a copy counts once
    files = tuple(path for path in dict.fromkeys(further + private) if by_content[path.read_bytes()] == path)
    quiz = order.quiz / f"{stem(order.week)}.toml" if order.quiz and order.quiz.is_dir() else order.quiz
    week, published = load_week(order.week, files, quiz), load_week(order.week, further).checks
    hidden = tuple(c for c in week.checks if (bool(quiz) if c.task == QUIZ.name else c not in published))
    used = ["the visible checks", *["the further checks"] * bool(further)]
    used += [f"your {path.name}" for path in (*private, quiz) if path]
    said = "" if further or private else "This installation lacks the further checks (solutions/checks). "
    said += "" if week.questions else "It has no quiz keys. "
    setup = runner.Setup(week, files, order.timeout, order.memory, quiz=quiz, private=hidden)
    return setup, f"{said}Graded with {' and '.join(used)}"


def _cores() -> int:
    process = psutil.Process()  # a container may be allowed fewer cores than its machine has
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1


def _publish(order: Order, roster: Roster, checks: str, used: str, kept: list[str], say: Say) -> None:
    """Write the record, and make every other file anew from it, the marks and the gradebook: all, or none."""
    out, week, record, book = order.out, roster.week, roster.record, roster.gradebook
    grades, roll, unused = roster.grades()
    grades = [replace(grade, language=order.lang or grade.language) for grade in grades]
    notices = {
        WAITING: [f"{g.student}: {'; '.join(g.marks.doubts)}" for g in grades if g.marks.doubts],
        OLDER: [grade.student for grade in grades if record.older.get(grade.who.key) == grade.stamp],
        "Changed since the last run": changes(_last_grades(out), output.grade_rows(grades), record.shown),
        "Did not finish this time, so the earlier results of the same work stand": kept,
        "Graded with other checks, so grade them again": outdated(grades, used),
        "In the marks, but not used": unused,
    }
    record.shown = {grade.student: grade.who.key for grade in grades}
    record.emails = {entry.id: entry.email for entry in book.entries} if book else record.emails
    export = book.sheet.to_bytes() if book else b""
    count, doubts = _fill(book, record, out, week, grades) if book else (0, {})
    notices |= doubts
    with drafts() as write:
        work = copies.keep(write, out, record.attempts)
        write(out / FILE, record.to_bytes())
        if book:
            write(out / EXPORT, export)
            write(out / "gradebook.csv", book.sheet.to_bytes())
        write(out / "grades.csv", output.grades_file(week, grades))
        unreached = output.write_feedback(write, out, week, grades)
        write(out / "summary.html", output.summary(week, grades, checks, notices, work))
        marks = extended_marks(order.marks_file, week, roll)
        if not order.marks_file.exists() or marks != order.marks_file.read_bytes():
            write(order.marks_file, marks)
    output.remove_old_pages(out, grades)
    _sum_up(say, order, week, grades)
    if book:
        say(f"Wrote {count} {book.platform} grades in column {book.title!r} of {out / 'gradebook.csv'}")
    elif any(grade.who.platform == "Moodle" for grade in grades):
        say("If this is a group assignment, run again with --gradebook before you upload feedback.zip.")
    _list(say, "Not in feedback.zip, so send them their pages yourself", unreached)
    for heading, items in notices.items():
        _list(say, heading, items)
    say(f"Wrote grades.csv, summary.html, feedback/ and feedback.zip in {out}")


def _sum_up(say: Say, order: Order, week: Week, grades: list[batch.Grade]) -> None:
    grades = [grade for grade in grades if not grade.excused]
    say(f"\nGraded {sum(grade.has_points for grade in grades)} of {len(grades)}.")
    for hardest in output.difficulties(grades)[:1]:
        say(f"The lowest mean, {hardest.percent:.0f}%, is for {hardest.title}.")
    blank = [f"{grade.student}: {grade.status}" for grade in grades if not grade.has_points]
    _list(say, f"Flagged or absent, with a blank grade until you give a {FINAL}", blank)
    _list(say, "Awaiting marks by hand", [g.student for g in grades if g.status.startswith("awaiting marks")])
    _list(say, "Late", [f"{grade.student}: {grade.late}" for grade in grades if grade.late])
    if week.by_hand and not any(grade.marks.given or grade.marks.awaited for grade in grades):
        points = sum(task.by_hand for task in week.by_hand.values())
        say(f"The totals leave out {points:g} points that are given by hand: {', '.join(week.by_hand)}.")
    say(f"To give marks, fill in {order.marks or order.marks_file} and run this command again.")


def _fill(
    gradebook: Gradebook, record: Record, out: Path, week: Week, grades: list[batch.Grade]
) -> tuple[int, dict[str, list[str]]]:
    """Put the grades and the comments in the gradebook. Returns how many grades, and some notices."""
    filled = gradebook.fill(grades)
    typed = _typed_grades(record, out / "gradebook.csv", gradebook.title)
    record.filled = {entry.id: gradebook.grade_of(entry) for entry in gradebook.entries}
    paths = [out / EXPORT, out / "gradebook.csv"]
    has_last = gradebook.comments is not None and all(map(Path.exists, paths))
    last = [read_gradebook(path, week.number) for path in paths if has_last]
    for grade in grades:
        text, sent = "", record.comments.setdefault(grade.who.key, [])
        if grade.file or grade.marks.comment or grade.by_instructor:
            text = output.render("comment.txt", grade.language, week=week, grade=grade).decode().strip()
        sent += {text} - {*sent, ""}
        gradebook.comment(grade.who, week.number, text, sent, last)
    unscaled = [gradebook.title] * any(not entry.maximum for entry in gradebook.entries)
    return filled.count, {
        "The export states no maximum grade, or 0, so these are plain points": unscaled,
        "Could not match to one row of the gradebook": filled.unmatched,
        "Replaced an earlier grade": filled.replaced,
        f"Typed in gradebook.csv and now replaced, so give it as a {FINAL}": [
            f"{entry.name}: {cell}"
            for entry, cell in typed
            if not same_grade(cell, record.filled.get(entry.id, ""))
        ],
    }


def _typed_grades(record: Record, path: Path, column: str) -> list[tuple[Entry, str]]:
    """The cells of the last gradebook.csv that no longer hold the grade that memlab wrote."""
    with suppress(InvalidInput):  # the file may be gone, or of another assignment
        last = read_gradebook(path, record.week, column)
        cells = [(entry, last.grade_of(entry)) for entry in last.entries if entry.id in record.filled]
        return [
            (entry, cell) for entry, cell in cells if cell and not same_grade(cell, record.filled[entry.id])
        ]
    return []


def _list(say: Say, heading: str, items: list[str]) -> None:
    if items:
        say("\n  ".join([f"{heading}:", *items]))
