"""Turns the attempts in a week's record into one grade for each student.

The gradebook says who is in the class, what they are called and which group they are in.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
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
    out: Path  # the week's folder
    record: Record
    week: Week
    checks: str  # a digest of the instructor's private checks and quiz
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

    def add(self, new: list[Grade]) -> list[str]:
        """Record a run. Returns the students whose work did not finish, and who keep its earlier results."""
        keys = {who: self.keys(who) for who in {each.who for each in [*self.record.attempts, *new]}}
        kept = []
        for attempt in (replace(each, checks=self.checks) for each in new):
            own = keys[attempt.who]
            if any(own & keys[other.who] and other.content != attempt.content for other in new):
                attempt = replace(attempt, flag=SEVERAL, scores=[])
            hers = [old for old in self.record.attempts if keys[old.who] == own]
            if not (same := [old for old in hers if same_work(old, attempt, self.out)]):
                self.record.attempts.append(attempt)
                continue
            if attempt.flag.startswith(UNFINISHED) and same[-1].scores:
                kept.append(attempt.student)
                attempt = replace(same[-1], submission=attempt.submission, upload=attempt.upload)
            self._add_again(attempt, same[-1], hers)
        self._note_older([attempt.submission for attempt in new])
        return kept

    def _add_again(self, attempt: Grade, old: Grade, hers: list[Grade]) -> None:
        """Work that was graded before keeps its place, so an old download undoes no regrade."""
        upload = max(attempt.upload, old.upload, key=lambda upload: upload.attachment)
        attempt, place = replace(attempt, stamp=old.stamp, upload=upload), self.record.attempts.index(old)
        later = self.record.attempts[place + 1 :]
        later = [each for each in later if not (each.flag.startswith(MIX_UPS) and each in hers)]
        handed_in_again = upload.attachment > old.upload.attachment > 0  # only Canvas tells
        self.record.attempts[place:] = [old, *later, attempt] if handed_in_again else [attempt, *later]

    def _note_older(self, came: list[Submission]) -> None:
        """Note the students for whom this run brought other work than the one that counts."""
        for key, theirs in self._people()[1].items():
            stamps = {each.stamp for each in theirs if each.submission in came}
            if stamps and (newest := _newest(theirs).stamp) not in {*stamps, self.dismissed.get(key)}:
                self.record.older[key] = newest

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

    def outdated(self, grades: list[Grade]) -> list[str]:
        """The students who were graded with other checks."""

        def is_outdated(grade: Grade) -> bool:
            most = sum(score.max_points for score in grade.scores)
            return abs(most - grade.worth) > 0.01 or grade.checks not in ("", self.checks)

        return [grade.student for grade in grades if grade.scores and is_outdated(grade)]

    def lacks_marks(self, grades: list[Grade]) -> bool:
        """Whether the folder's marks came from a file that it does not know."""
        marked = any(grade.marks.given or grade.marks.adjustment or grade.marks.doubts for grade in grades)
        return self.record.had_marks and not marked and "marks" not in self.record.options

    def grades(
        self, confirm: Collection[str] = (), coming: Iterable[Student] = ()
    ) -> tuple[list[Grade], Roll, list[str]]:
        """A grade for everyone, the names that their marks may go by, and the marks that are not used.

        It reads the marks as they are now, and notes that any new ones are for the work that counts now.
        `confirm` names students or groups whose marks stand as they are. `coming` are about to be graded.
        """
        if self.marks_files[1:]:  # a mark that the second file hides may count one day
            replace(self, marks_files=self.marks_files[:1]).grades()
        people, attempts = self._people(coming)
        everyone = [Submission(who, label, {}) for who, label in zip(people, labels(people), strict=True)]
        everyone.sort(key=lambda person: person.label.casefold())
        grades = [self._grade(person, attempts[person.student.key]) for person in everyone]
        if self._has_canvas_groups():  # the download names one member, and the export names none
            unknown = phrase("no submission, but it may be in a group's file")
            grades = [replace(grade, flag=unknown) if grade.flag == ABSENT else grade for grade in grades]
        roll = self._roll(grades, attempts)
        marks, unused = read_marks(self.marks_files, self.week, roll)
        confirmed = {key for name in confirm for key in self._listed_as(name, grades)}
        self.dismissed |= {key: self.record.older.pop(key, "") for key in confirmed}
        marked = [replace(grade, marks=marks[grade.student]) for grade in grades]
        return [self._reviewed(g, attempts[g.who.key], g.who.key in confirmed) for g in marked], roll, unused

    def _roll(self, grades: list[Grade], attempts: dict[str, list[Grade]]) -> Roll:
        label_of = {grade.who.key: grade.student for grade in grades}
        names = {(each.who.name, g.who.id, g.student) for g in grades for each in [g, *attempts[g.who.key]]}
        return Roll(
            ids={grade.student: grade.who.id for grade in grades},
            aliases=[(alias, label) for name, id, label in names for alias in (name, f"{name} ({id})")],
            groups=[(grade.group, grade.student) for grade in grades if grade.group],
            shown={old: label_of[key] for old, key in self.record.shown.items() if key in label_of},
        )

    def _listed_as(self, name: str, grades: list[Grade]) -> set[str]:
        """The keys of the last run's students with this label, or in this group, or of `all` of them."""
        groups = {grade.who.key: grade.group or "all" for grade in grades}
        listed = [(label, key) for label, key in self.record.shown.items() if key in groups]
        if not (keys := {key for label, key in listed if name in (label, groups[key], "all")}):
            raise NotFound(f"Nobody is listed as {name!r} in grades.csv.")
        return keys

    def _reviewed(self, grade: Grade, attempts: list[Grade], confirmed: bool) -> Grade:
        noted = self.record.marked.setdefault(grade.who.key, {})
        for each in attempts:  # she may have been known by a name before she had an id
            noted |= {} if each.who.id else self.record.marked.get(each.who.key, {}) | noted
        if grade.file or grade.who.key in self.record.shown.values():  # a newcomer's may be for coming work
            review.note(noted, grade, self.week, confirmed=confirmed)
        return review.reviewed(noted, grade, self.week)

    def _people(self, coming: Iterable[Student] = ()) -> tuple[list[Student], dict[str, list[Grade]]]:
        """Everyone who is in the gradebook, in the record or coming, and their attempts by key."""
        book, attempts = self.gradebook, defaultdict(list)
        listed = [Student(entry.name, book.platform, entry.id) for entry in book.entries] if book else []
        people = {each.key: each for each in chain(*map(self.owners, coming), listed)}
        # Work that was downloaded anonymously keeps its attachment number when the names are shown.
        named = {a.upload.attachment: a.who for a in self.record.attempts if a.upload.name and a.who.id}
        for attempt in self.record.attempts:
            student = attempt.who if attempt.who.id else named.get(attempt.upload.attachment, attempt.who)
            for owner in self.owners(student):
                people[owner.key] = owner
                attempts[owner.key].append(attempt)
        return [person for person in people.values() if not is_test_student(person)], attempts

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
