"""Fills the grades, and Moodle's comments, into the gradebook.

memlab's part of a comment stands in square brackets, and every other word is the instructor's.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from html import escape, unescape
from pathlib import Path

from memlab._support.language import LANGUAGES, speaking, tr
from memlab.errors import InvalidInput
from memlab.grading.batch import ABSENT, Grade
from memlab.grading.folder import EXPORT, FILLED
from memlab.grading.gradebook import EXCUSED, Gradebook, read_gradebook
from memlab.grading.marks import FINAL
from memlab.grading.output import Notices, render
from memlab.grading.record import Record
from memlab.grading.submissions import Student

NUMBER = r"[\d.,]+"
FREE_TEXT = r"(?:[^\[\]]|\[[^\[\]]*\])*"  # an earlier release left the brackets of a comment as they were


def fill(book: Gradebook, grades: list[Grade], record: Record, out: Path) -> tuple[int, Notices]:
    """Returns how many grades were filled in, and what the instructor should know."""
    count, replaced, unmatched = put_grades(book, grades)
    before, record.filled = record.filled, {entry.id: book.grade_of(entry) for entry in book.entries}
    overwritten = []
    with suppress(InvalidInput):  # the last run's file may be gone, or of another assignment
        old = read_gradebook(out / FILLED, record.week, book.title)
        for entry in [entry for entry in old.entries if entry.id in before and old.grade_of(entry)]:
            if not any(
                _same_grade(old.grade_of(entry), ours.get(entry.id, "")) for ours in (before, record.filled)
            ):
                overwritten.append(f"{entry.name}: {old.grade_of(entry)}")
    paths = [out / EXPORT, out / FILLED]
    has_last = book.comments is not None and all(map(Path.exists, paths))
    last = [read_gradebook(path, record.week) for path in paths if has_last]
    for grade in grades:
        text = render("comment.txt", grade.language, week=record.week, grade=grade).decode().strip()
        sent = record.comments.setdefault(grade.who.key, [])
        sent += {text} - {*sent, ""}
        put_comment(book, grade.who, record.week, text, sent, last)
    unscaled = [book.title] * any(not entry.maximum for entry in book.entries)
    return count, {
        "The export states no maximum grade, or 0, so these are plain points": unscaled,
        "Could not match to one row of the gradebook": unmatched,
        "Replaced an earlier grade": replaced,
        f"Typed in {FILLED} and now replaced, so give it as a {FINAL}": overwritten,
    }


def put_grades(book: Gradebook, grades: list[Grade]) -> tuple[int, list[str], list[str]]:
    """Write each final grade, scaled to the maximum. Returns how many, who had another, and who has no row."""
    grades = [grade for grade in grades if not grade.status.startswith(ABSENT)]
    entries = [book.entry_of(grade.who) for grade in grades]
    count, replaced, unmatched = 0, [], []
    for grade, entry in zip(grades, entries, strict=True):
        if entry is None or entries.count(entry) > 1:
            unmatched.append(grade.student)
        elif grade.final and (earlier := book.grade_of(entry)).upper() != EXCUSED:
            value = grade.percent * entry.maximum / 100 if entry.maximum else grade.points
            text = f"{value:.2f}".replace(".", book.decimal)
            if earlier and not _same_grade(earlier, text):
                replaced.append(f"{grade.student} (was {earlier})")
            _put(entry.cells, book.column, text)
            count += 1
    return count, replaced, unmatched


def put_comment(
    book: Gradebook,
    student: Student,
    week: int,
    text: str,
    sent: Collection[str],
    last: Sequence[Gradebook] = (),
) -> None:
    """Put memlab's part after the instructor's words.

    `last` has the export and the gradebook of the last run. Where they differ, she typed in that gradebook.
    """
    if book.comments is None or not (entry := book.entry_of(student)):
        return
    words, *earlier = (_typed(each.comment_of(student), week, sent) for each in (book, *last))
    if earlier and earlier[1] != earlier[0] and earlier[1] not in words:
        words = earlier[1] if words == earlier[0] else f"{words} {earlier[1]}"
    cell, encoding = f"{words} {_bracketed(text) if text else ''}".strip(), book.sheet.encoding
    _put(entry.cells, book.comments, cell.encode(encoding, "xmlcharrefreplace").decode(encoding))


def _put(row: list[str], column: int, text: str) -> None:
    row.extend([""] * (column + 1 - len(row)))
    row[column] = text


def _same_grade(one: str, other: str) -> bool:
    """A spreadsheet saves 8.50 as 8.5, or as 8,5."""
    try:
        return float(one.replace(",", ".")) == float(other.replace(",", "."))
    except ValueError:
        return one == other


def _bracketed(text: str) -> str:
    """Moodle reads the cell as HTML."""
    return f"[{escape(text, quote=False).replace('[', '&#91;').replace(']', '&#93;')}]"


def _typed(cell: str, week: int, sent: Collection[str]) -> str:
    """The cell without memlab's part. `sent` has every text that memlab wrote for this student.

    Words that someone added inside the brackets stay.
    """
    ours = _our_part(week)
    known = [unescape(found[1]).split() for text in sent if (found := ours.match(_bracketed(text)))]

    def added(part: re.Match[str]) -> str:
        words = unescape(part[1]).split()
        start = max((len(comment) for comment in known if words[: len(comment)] == comment), default=0)
        return "".join(f" {word}" for word in part[1].split()[start:])

    return ours.sub(added, cell).strip()


@cache
def _our_part(week: int) -> re.Pattern[str]:
    """Matches what templates/comment.txt gives, in any language."""

    def either(english: str, **values: str) -> str:
        spellings = []
        for language in LANGUAGES:
            with speaking(language):
                spellings.append(re.escape(tr(english)).replace(r"\{", "{").replace(r"\}", "}"))
        return f"(?:{'|'.join(spellings).format(**values)})"

    points = either("{points} of {most} points", points=NUMBER, most=NUMBER) + rf"(?: \({NUMBER}%\))?\."
    flag = either("Not graded") + rf": {FREE_TEXT}?\.(?=[\s\]])"
    waiting = either("Some parts are still to be marked by hand.")
    late = either("Handed in {when}.", when=r"[^.\]]*")
    return re.compile(
        rf"\s*\[{either('Week')} {week}: (?:{points}|{flag}|{waiting})(?: {late})?({FREE_TEXT})\]"
    )
