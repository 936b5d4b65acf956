"""A task's score, and how it reads: as text in a terminal, as HTML in a notebook or a feedback page."""

from dataclasses import dataclass

from markupsafe import Markup

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.grading.checks import Task
from memlab.grading.quiz import PASS_MARK, QUIZ, WHY_NOT, unmarked
from memlab.grading.run_check import Result
from memlab.grading.weeks import Week

GREEN, RED, GREY = "#2e9e5b", "#d9534f", "#8a8f98"  # for borders only: text keeps the theme's colour


@dataclass(frozen=True)
class Box:
    """A headline, then groups of labelled lines, then notes. Jupyter shows it as HTML."""

    colour: str
    headline: str
    groups: tuple[tuple[str, dict[str, str]], ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        lines = [self.headline]
        for heading, rows in self.groups:
            lines += [f"  {heading}"] if heading else []
            lines += [
                f"    {tr(label):9} " + text.replace("\n", "\n" + " " * 14) for label, text in rows.items()
            ]
        return "\n".join(lines + [f"  {note}" for note in self.notes])

    def _repr_html_(self) -> str:
        parts = [tag("strong", self.headline)]
        for heading, rows in self.groups:
            parts += [tag("div", heading, "margin-top:.5em"), *(_row(*row) for row in rows.items())]
        parts += [tag("div", note, "margin-top:.5em;opacity:.8") for note in self.notes]
        style = f"border-left:4px solid {self.colour};background:{self.colour}14;padding:.5em .9em"
        no_formulas = "tex2jax_ignore mathjax_ignore"
        return tag("div", parts, f"{style};margin:.4em 0;line-height:1.5", class_=no_formulas)


def _row(label: str, text: str) -> Markup:
    font = "font-family:monospace;" if label in ("Input", "Expected", "Got") else ""
    name = tag("span", tr(label), "flex:0 0 5.5em;opacity:.75")
    value = tag("span", text, f"{font}white-space:pre-wrap;overflow-wrap:anywhere")
    return tag("div", [name, value], "display:flex;align-items:baseline;margin-left:1.2em")


@dataclass(frozen=True)
class Score:
    """All the results for one task."""

    task: Task
    results: list[Result]

    @property
    def borrowed(self) -> str:
        """The part of memlab that did the work, if any."""
        return next((result.got for result in self.results if result.status == "borrowed"), "")

    @property
    def attempted(self) -> bool:
        return any(result.status != "not attempted" for result in self.results)

    @property
    def max_points(self) -> float:
        return sum(result.points for result in self.results)

    @property
    def points(self) -> float:
        lost = any(result.status in ("borrowed", "forfeited") for result in self.results)
        return 0 if lost else sum(result.points for result in self.results if result.status == "passed")

    @property
    def passed(self) -> bool:
        if self.task.practice:
            return all(result.status == "passed" for result in self.results)
        return self.points / self.max_points >= (PASS_MARK if self.task == QUIZ else 1)

    @property
    def headline(self) -> str:
        title, points = tr(self.task.title), tr(f"{self.points:g} of {self.max_points:g} points")
        points = tr("no points") if self.task.practice else points
        if not self.attempted:
            return f"○ {title}: {tr('not attempted')} ({points})"
        if self.task == QUIZ:
            share = self.points / self.max_points
            sign, verdict = ("✓", tr("passed")) if self.passed else ("✗", tr("not passed"))
            needed = tr(f"the pass mark is {PASS_MARK:.0%}")
            return f"{sign} {title}: {points}, {share:.0%}, {verdict} ({needed})"
        return f"{'✓' if self.passed else '✗'} {title}: {points}"

    def box(self, *notes: str) -> Box:
        if not self.attempted:
            reasons = [tr(result.got) for result in self.results if result.got and not result.private]
            return Box(GREY, self.headline, notes=(*reasons[:1], *notes))
        if self.borrowed:
            why = tr(f"This answer uses memlab's own {self.borrowed}. The task is to write it yourself.")
            return Box(RED, self.headline, notes=(why, *notes))
        groups = tuple(explain(r) for r in self.results if r.status != "passed" and not r.private)
        private = Score(self.task, [result for result in self.results if result.private])
        if any(result.status == "forfeited" for result in private.results):
            why = tr("One of your instructor's private checks failed, and it costs the whole task.")
            notes = (why, *notes)
        elif private.max_points and self.task != QUIZ:
            earned = f"{private.points:g} of {private.max_points:g} points"
            notes = (tr(f"Your instructor's private checks: {earned}."), *notes)
        return Box(GREEN if self.passed else RED, self.headline, groups, notes)


def explain(result: Result) -> tuple[str, dict[str, str]]:
    """A heading and the rows under it, for a check that did not pass."""
    if result.status == "not attempted":
        return f"○ {tr(result.claim)}: {tr('not attempted')}", {}
    if result.task == QUIZ.name:
        chosen, found, why = result.got.partition(WHY_NOT)
        why = unmarked(tr(why)) if found else tr("Write {what}").format(what=tr(result.expected))
        rows = {
            phrase("Scenario"): unmarked(tr(result.input)),
            phrase("You chose"): unmarked(tr(chosen)) if found else chosen,
            phrase("Why not"): why,
        }
    else:
        rows = {
            phrase("Input"): tr(result.input),
            phrase("Expected"): tr(result.expected),
            phrase("Got"): tr(result.got),
            phrase("Hint"): tr(result.hint),
        }
    cost = " " + tr("Until this holds, the whole task gets 0 points.") if result.status == "forfeited" else ""
    return f"✗ {tr(result.claim)}{cost}", {label: text for label, text in rows.items() if text}


def scores(week: Week, results: list[Result]) -> list[Score]:
    return [Score(task, [r for r in results if r.task == name]) for name, task in week.tasks.items()]


def by_hand(task: Task, text: str) -> Box:
    """What a student sees under a written answer."""
    state = tr(f"{len(text.split())} words" if text else "not attempted")
    worth = tr(f"Your instructor gives up to {task.by_hand:g} points.")
    notes = (f"{worth} {tr(task.rubric)}".strip(),)
    return Box(GREY, f"{'✎' if text else '○'} {tr(task.title)}: {state}", notes=notes)


def unconfirmed(points: float) -> tuple[str, ...]:
    """The warning that passing here is not yet full marks."""
    if not points:
        return ()
    more = phrase("1 more point" if points == 1 else f"{points:g} more points")
    return (tr(f"The visible checks cannot confirm {more}: grading tries other cases of the same task."),)


def total(week: Week, scored: list[Score], *, listed: bool = False) -> Box:
    """The points so far by the visible checks, and what those cannot know."""
    points, most = sum(score.points for score in scored), sum(score.max_points for score in scored)
    attempted = any(score.attempted for score in scored)
    notes = unconfirmed(sum(task.further for task in week.tasks.values()))
    notes += tuple(
        tr("Marked by hand: {title}, {points:g} points.").format(title=tr(t.title), points=t.by_hand)
        for t in week.by_hand.values()
    )
    return Box(
        GREEN if all(score.passed for score in scored) else RED if attempted else GREY,
        tr(f"Week {week.number}: {points:g} of {most:g} visible points"),
        tuple((score.headline, {}) for score in scored if listed),
        notes,
    )
