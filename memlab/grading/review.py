"""Holds a grade back while its marks are in doubt, until the instructor changes or confirms them.

The record notes which work each mark was given for, so a mark never passes silently to a resubmission.
"""

from dataclasses import replace

from memlab.grading.batch import Grade
from memlab.grading.files import digest
from memlab.grading.marks import ADJUSTMENT, FINAL, Marks
from memlab.grading.weeks import Week

Noted = dict[str, str]  # the work that each mark was given for, by a text such as "adjustment -2"


def note(noted: Noted, grade: Grade, week: Week, *, confirmed: bool = False) -> None:
    """Note that new marks, or all of them if they are confirmed, are for the work that counts now."""
    now = _marked_work(grade, week)
    noted |= now | dict.fromkeys(grade.marks.doubts, "confirmed") if confirmed else now | noted


def reviewed(noted: Noted, grade: Grade, week: Week) -> Grade:
    """The grade as it is, or without its marks if one of them is in doubt."""
    used = [m for m in _marked_work(grade, week).items() if m[0].startswith(FINAL) or not grade.by_instructor]
    old = [mark for mark, work in used if noted.get(mark, work) != work]
    doubts = [doubt for doubt in grade.marks.doubts if doubt not in noted]
    doubts += [f"{mark} was given for earlier work" for mark in old]
    awaited = (*grade.marks.given, *grade.marks.awaited)
    held = Marks(awaited=awaited, doubts=tuple(doubts)) if doubts else replace(grade.marks, doubts=())
    return replace(grade, marks=held)


def _marked_work(grade: Grade, week: Week) -> Noted:
    """A mark for a short written answer is for that text. Any other is for the whole submission."""
    marks = grade.marks
    whole = {f"{FINAL} {marks.final_percent:g}": grade.stamp} if grade.by_instructor else {}
    work = {f"{ADJUSTMENT} {marks.adjustment:g}": grade.stamp} if marks.adjustment else {}
    for task, points in marks.given.items():
        answer = digest(grade.written.get(task.name, "").split())
        work[f"{task.name} {points:g}"] = grade.stamp if week.is_project else answer
    return whole | work if grade.scores else whole
