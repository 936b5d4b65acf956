"""Turns the attempts in a week's record into one grade for each student.

The gradebook says who is in the class, what they are called and which group they are in.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import repeat
from pathlib import Path

from memlab._support.language import phrase
from memlab.errors import NotFound
from memlab.grading import review
from memlab.grading.batch import ABSENT, OTHER_QUIZ, UNFINISHED, Grade
from memlab.grading.copies import same_work
from memlab.grading.gradebook import EXCUSED, Gradebook, is_test_student
from memlab.grading.marks import Roll, read_marks
from memlab.grading.quiz import QUIZ
from memlab.grading.record import Record
from memlab.grading.submissions import Student, Submission, labels
from memlab.grading.weeks import Week

SEVERAL = phrase("several notebooks: another file is from this student too")
MIX_UPS = ("wrong week", SEVERAL)  # flags that the right download undoes


@dataclass
class Roster:
    record: Record
    week: Week
    gradebook: Gradebook | None
    marks_files: list[Path]
    dismissed: dict[str, str] = field(default_factory=dict)  # what this run took out of the record's `older`

    def owners(self, student: Student) -> list[Student]:
        """The people whose work a submission with this name is."""
        if not (book := self.gradebook):
            return [student]
        if entries := book.entries_of(student):
            return [Student(student.name if e.name == e.id else e.name, book.platform, e.id) for e in entries]
        taken = any(entry.id == student.id for entry in book.entries)  # by someone with another name
        return [replace(student, id="") if taken else student]

    def keys(self, student: Student) -> set[str]:
        return {owner.key for owner in self.owners(student)}

    def lacks_marks(self, coming: list[Submission]) -> bool:
        """Whether the folder's marks came from a file that it does not know. A mistake in the marks raises."""
        attempts = [*self.record.attempts, *(Grade(submission, "") for submission in coming)]
        grades, _, _ = replace(self, record=replace(self.record, attempts=attempts))._marked()
        marked = any(grade.marks.given or grade.marks.adjustment for grade in grades)
        return self.record.had_marks and not marked and "marks" not in self.record.options

    def note_marks(self, confirm: Collection[str] = ()) -> None:
        """Note which work the new marks are for. `confirm` names students or groups whose marks stand as they are."""
        if self.marks_files[1:]:  # a mark that the second file hides may count one day
            replace(self, marks_files=self.marks_files[:1]).note_marks()
        shown, grades = self.record.shown, self._marked()[0]
        listed = {key: label for label, key in shown.items()}
        names = {
            g.who.key: {listed[g.who.key], g.group or "all", "all"} for g in grades if g.who.key in listed
        }
        if unknown := set(confirm).difference(*names.values()):
            raise NotFound(f"Nobody is listed as {min(unknown)!r} in grades.csv.")
        for grade in grades:
            key = grade.who.key
            confirmed = not names.get(key, set()).isdisjoint(confirm)
            if grade.file or key in listed:  # the marks of a newcomer may be for work that is coming
                review.note(self.record.marked[key], grade, self.week, confirmed=confirmed)
            if confirmed:
                self.dismissed[key] = self.record.older.pop(key, "")

    def add(self, new: list[Grade], out: Path) -> list[str]:
        """Record a run. Work that was graded before keeps its place, so an old download undoes no regrade.

        Returns the students whose work did not finish this time, and who keep its earlier results.
        """
        attempts, keys, kept = self.record.attempts, cache(self.keys), []
        for attempt in new:
            own = keys(attempt.who)
            if any(own & keys(other.who) and other.content != attempt.content for other in new):
                attempt = replace(attempt, flag=SEVERAL, scores=[])
            same = [
                n for n, old in enumerate(attempts) if keys(old.who) == own and same_work(old, attempt, out)
            ]
            if not same:
                attempts.append(attempt)
                continue
            old, later = attempts[same[-1]], attempts[same[-1] + 1 :]
            upload = max(attempt.upload, old.upload, key=lambda upload: upload.attachment)
            if attempt.flag.startswith(UNFINISHED) and old.scores:
                kept.append(attempt.student)
                attempt = replace(old, submission=attempt.submission)
            attempt = replace(attempt, stamp=old.stamp, upload=upload)
            later = [each for each in later if not (each.flag.startswith(MIX_UPS) and keys(each.who) == own)]
            handed_in_again = upload.attachment > old.upload.attachment > 0  # only Canvas tells
            attempts[same[-1] :] = [old, *later, attempt] if handed_in_again else [attempt, *later]
        came = [attempt.submission for attempt in new]
        for key, theirs in self._people()[1].items():
            stamps = {each.stamp for each in theirs if each.submission in came}
            if stamps and (newest := _newest(theirs).stamp) not in {*stamps, self.dismissed.get(key)}:
                self.record.older[key] = newest
        return kept

    def drop(self, label: str) -> None:
        key = self.record.shown.get(label, "")
        kept = [attempt for attempt in self.record.attempts if key not in self.keys(attempt.who)]
        if kept == self.record.attempts:
            raise NotFound(f"Nobody with work in this folder is listed as {label!r} in grades.csv.")
        self.record.attempts = kept
        self.record.older.pop(key, None)

    def counted(self, attempt: Grade) -> Grade:
        """The attempt without the tasks that are left out of the grade."""
        with_quiz = QUIZ.name in self.week.tasks
        scores = [score for score in attempt.scores if score.task.name in self.week.tasks]
        flag = "" if attempt.flag.startswith(OTHER_QUIZ) and scores and not with_quiz else attempt.flag
        return replace(attempt, flag=flag, scores=[] if flag else scores, worth=self.week.points)

    def grades(self) -> tuple[list[Grade], Roll, list[str]]:
        """A grade for everyone, the names that their marks may go by, and the marks that are not used."""
        grades, roll, unused = self._marked()
        return [review.reviewed(self.record.marked[g.who.key], g, self.week) for g in grades], roll, unused

    def _marked(self) -> tuple[list[Grade], Roll, list[str]]:
        """The same, with the marks as the files have them."""
        people, attempts = self._people()
        everyone = map(Submission, people.values(), labels(list(people.values())), repeat({}))
        grades = [self._grade(person, attempts[person.student.key]) for person in everyone]
        if self._has_canvas_groups():  # the download names one member, and the export names none
            unknown = phrase("no submission, but it may be in a group's file")
            grades = [replace(grade, flag=unknown) if grade.flag == ABSENT else grade for grade in grades]
        grades.sort(key=lambda grade: grade.student.casefold())
        roll = Roll({grade.student: grade.who.id for grade in grades})
        for grade in grades:
            student, label = grade.who, grade.student
            for name in {each.who.name for each in [grade, *attempts[student.key]]}:
                roll.aliases.extend([(name, label), (f"{name} ({student.id})", label)])
            noted = self.record.marked.setdefault(student.key, {})
            for each in attempts[student.key]:  # she may have been known by a name before she had an id
                noted |= {} if each.who.id else self.record.marked.get(each.who.key, {}) | noted
            roll.groups.extend([(grade.group, label)] if grade.group else [])
            roll.shown.update({old: label for old, key in self.record.shown.items() if key == student.key})
        marks, unused = read_marks(self.marks_files, self.week, roll)
        return [replace(grade, marks=marks[grade.student]) for grade in grades], roll, unused

    def _people(self) -> tuple[dict[str, Student], dict[str, list[Grade]]]:
        """Everyone in the gradebook or the record, and their attempts, by key."""
        book, attempts = self.gradebook, defaultdict(list)
        listed = [Student(entry.name, book.platform, entry.id) for entry in book.entries] if book else []
        people = {student.key: student for student in listed}
        # Work that was downloaded anonymously keeps its attachment number when the names are shown.
        named = {a.upload.attachment: a.who for a in self.record.attempts if a.upload.name and a.who.id}
        for attempt in self.record.attempts:
            student = attempt.who if attempt.who.id else named.get(attempt.upload.attachment, attempt.who)
            for owner in self.owners(student):
                people[owner.key] = owner
                attempts[owner.key].append(attempt)
        return {key: person for key, person in people.items() if not is_test_student(person)}, attempts

    def _has_canvas_groups(self) -> bool:
        """Whether a file has a student's id under a name that is not hers."""
        senders = {each.who for each in self.record.attempts if each.who.platform == "Canvas"}
        entries = {who: self.gradebook and self.gradebook.entry_of(who) for who in senders}
        return any(entry and not entry.spells(who.name) for who, entry in entries.items())

    def _grade(self, person: Submission, attempts: list[Grade]) -> Grade:
        """The newest attempt, with what the gradebook adds to it."""
        newest = _newest(attempts) if attempts else Grade(person, "", ABSENT)
        sender = next((each.who for each in reversed(attempts) if each.who.platform == "Moodle"), None)
        late = phrase("late") if newest.upload.late else ""
        grade = replace(self.counted(newest), submission=person, late=late, sender=sender)
        if not self.gradebook or not (entry := self.gradebook.entry_of(person.student)):
            return grade
        listed = self.gradebook.grade_of(entry)
        if attempts:
            grade = replace(grade, late=grade.late or entry.late)
        elif listed.strip("0.,"):
            grade = replace(grade, flag=phrase(f"no submission, but the gradebook has {listed}"))
        return replace(grade, group=entry.group, excused=listed.upper() == EXCUSED)


def _newest(attempts: list[Grade]) -> Grade:
    """The last to arrive, unless Canvas numbered it below an earlier one."""
    newest = attempts[0]
    for attempt in attempts[1:]:
        if newest.flag.startswith(MIX_UPS) or not 0 < attempt.upload.attachment < newest.upload.attachment:
            newest = replace(attempt, upload=attempt.upload if attempt.upload.name else newest.upload)
    return newest
