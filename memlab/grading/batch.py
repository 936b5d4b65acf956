"""Grades a class. Whatever is wrong with one submission is flagged, and the rest go on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace

from memlab._support.language import ENGLISH, phrase
from memlab.errors import InvalidInput, MemlabError
from memlab.grading import report, runner
from memlab.grading.files import File, in_zip
from memlab.grading.marks import Marks
from memlab.grading.notebook import code_cells, language_in
from memlab.grading.quiz import other_quiz
from memlab.grading.submissions import Student, Submission, Upload
from memlab.grading.weeks import week_of

ABSENT, EXCUSED = phrase("no submission"), "excused"
UNFINISHED, OTHER_QUIZ = "did not finish", "other quiz"  # the starts of two flags


class Flagged(MemlabError):
    """A person has to look at this submission. The message is its status."""


@dataclass(frozen=True)
class Grade:
    submission: Submission
    file: str
    flag: str = ""  # why there is no grade
    scores: list[report.Score] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    marks: Marks = field(default_factory=Marks)
    content: str = ""  # that of the submission; blank if an earlier release graded it
    stamp: str = ""  # the name of this work in the folder: its content, or what an earlier release called it
    checks: str = ""  # a digest of the instructor's own checks and quiz
    upload: Upload = Upload()
    printed: str = ""  # what a project printed while it was graded
    old_feedback: str = ""  # HTML from a folder that has no record.json, in place of the results' details
    worth: float = 0  # the points that checks could have given, when there are no scores
    late: str = ""
    group: str = ""
    sender: Student | None = None  # whose folder in Moodle's download had the work: hers, or her group's
    excused: bool = False
    language: str = ENGLISH  # that of the feedback

    @property
    def student(self) -> str:
        return self.submission.label

    @property
    def who(self) -> Student:
        return self.submission.student

    @property
    def by_task(self) -> dict[str, float]:
        checked = {score.task.name: score.points for score in self.scores}
        return checked | {task.name: points for task, points in self.marks.given.items()}

    @property
    def by_instructor(self) -> bool:
        """Whether the instructor set the whole grade."""
        return self.marks.final_percent is not None

    @property
    def has_points(self) -> bool:
        return self.by_instructor or not self.flag

    @property
    def lateness(self) -> str:
        """For the student. Moodle's own words serve only if they are in her language."""
        return self.late if ("late" in self.late.split()) == (self.language == ENGLISH) else phrase("late")

    @property
    def counts(self) -> bool:
        """Whether the grade belongs in the figures of the class."""
        return self.has_points and not self.excused

    @property
    def max_points(self) -> float:
        by_hand = [*self.marks.given, *(self.marks.awaited if self.by_instructor else ())]
        return (sum(s.max_points for s in self.scores) or self.worth) + sum(t.by_hand for t in by_hand)

    @property
    def points(self) -> float:
        if self.marks.final_percent is not None:
            return self.marks.final_percent * self.max_points / 100
        return min(max(sum(self.by_task.values()) + self.marks.adjustment, 0), self.max_points)

    @property
    def adjusted(self) -> float:
        """The part of the adjustment that counts, since a total stays between 0 and the maximum."""
        return 0 if self.by_instructor else round(self.points - sum(self.by_task.values()), 2)

    @property
    def percent(self) -> float:
        return 100 * self.points / self.max_points

    @property
    def final(self) -> bool:
        return self.status.startswith("graded")

    @property
    def status(self) -> str:
        if self.excused or self.by_instructor:
            return EXCUSED if self.excused else "graded by hand"
        if self.marks.doubts:
            return f"awaiting confirmation: {'; '.join(filter(None, [*self.marks.doubts, self.flag]))}"
        awaited = ", ".join(task.name for task in self.marks.awaited)
        return self.flag or (f"awaiting marks: {awaited}" if awaited else "graded")


def grade_all(submissions: list[Submission], setup: runner.Setup, jobs: int) -> Iterator[Grade]:
    """Each grade as soon as it is ready. The threads only wait: the work is done in other processes."""
    pool = ThreadPoolExecutor(jobs)
    try:
        pending = [pool.submit(grade, each, setup) for each in submissions]
        yield from (future.result() for future in as_completed(pending))
    finally:
        setup.cancelled.set()  # after Ctrl-C, this ends the notebooks that are still running
        pool.shutdown(cancel_futures=True)


def grade(submission: Submission, setup: runner.Setup) -> Grade:
    notebooks: list[File] = []
    content, latest = submission.content, submission.latest()
    blank = Grade(submission, "", content=content, stamp=content)
    try:
        notebooks = latest.notebooks()
        notebook, cells = _exercise(latest, notebooks, setup.week.number)
        blank = replace(blank, language=language_in(notebook.read()))
        flag = other_quiz(notebook.read(), cells, setup.week.questions, private=bool(setup.quiz))
        files, left = latest.beside(notebook)
        run = runner.run(cells, setup, files)
        if obstacle := run.obstacle:
            points = sum(score.points for score in report.scores(setup.week, run.ordered))
            raise InvalidInput(phrase(f"the grader's limits caused “{obstacle}”, and left {points:g} points"))
    except Exception as error:  # whatever one submission causes, the others are still graded
        flag = str(error) if isinstance(error, Flagged) else phrase(f"did not finish: {error}")
        paths = [file.path for file in notebooks or list(latest.files)[:5]]
        return replace(blank, file="; ".join(map(str, paths)), flag=flag, upload=Upload.of(paths[-1]))
    results = [replace(r, private=setup.week.checks[n] in setup.private) for n, r in enumerate(run.ordered)]
    graded = replace(blank, file=str(notebook.path), flag=flag, upload=Upload.of(notebook.path))
    scores = report.scores(setup.week, results)
    notes = [
        *(phrase(f"The file {path} was left out, as the files are too large.") for path in left),
        *run.notes,
    ]
    return replace(graded, scores=scores, notes=notes, written=run.written, printed=run.printed)


def _exercise(submission: Submission, notebooks: list[File], week: int) -> tuple[File, list[str]]:
    """The one notebook to grade, and its code. A lesson, a demo or another week that came with it is ignored."""
    if not notebooks:
        raise Flagged(f"no notebook: {_instead(submission)}")
    try:
        code = {notebook: code_cells(notebook.read()) for notebook in notebooks}
    except InvalidInput as error:
        several = phrase(f"several notebooks: {len(notebooks)} were handed in, and one is corrupt")
        raise Flagged(several if len(notebooks) > 1 else f"corrupt: {error}") from error
    weeks = {notebook: week_of(cells, likely=week) for notebook, cells in code.items()}
    exercises = [notebook for notebook, number in weeks.items() if number is not None]
    exercises = [notebook for notebook in exercises if weeks[notebook] == week] or exercises
    if len(exercises) > 1:
        raise Flagged(f"several notebooks: {len(exercises)} were handed in")
    if not exercises:
        raise Flagged("wrong week: this is not an exercise of the course")
    if weeks[exercises[0]] != week:
        raise Flagged(f"wrong week: this is the exercise of week {weeks[exercises[0]]}")
    return exercises[0], code[exercises[0]]


def _instead(submission: Submission) -> str:
    """What was handed in, in place of a notebook."""
    for file in submission.files:
        try:
            if file.suffix == ".zip":
                in_zip(file.read())
        except InvalidInput as error:
            return phrase(f"refused, as it is {error}")
    return phrase("none of the files is an .ipynb")
