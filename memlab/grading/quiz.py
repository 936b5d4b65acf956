"""A week's quiz: read from a TOML file, answered in variables `answer_1`, `answer_2`…, one point each."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase

from memlab._support.language import phrase, speaking, tr
from memlab.errors import InvalidInput
from memlab.grading.checks import Check, Failed, Task, given, show
from memlab.grading.notebook import language_in
from memlab.grading.shown import joined

PASS_MARK = 0.8
WHY_NOT = "\nWhy not: "  # in a result, between a wrong option and its explanation
QUIZ = Task("quiz", phrase("Quiz"))
PRIVATE_QUIZ = "# Your instructor wrote this question."  # in the code of a handout that has a private quiz


@dataclass(frozen=True)
class Option:
    """A possible answer. `why` explains it: why it is right, or the misconception behind it."""

    text: str
    why: str = ""
    right: bool = False


@dataclass(frozen=True)
class Question:
    number: int
    scenario: str
    options: dict[str, Option]  # by letter

    @property
    def variable(self) -> str:
        return f"answer_{self.number}"

    @property
    def key(self) -> str:
        return next(letter for letter, option in self.options.items() if option.right)

    def chosen(self, answer: object) -> Option | None:
        """The option meant by "b", "B", " b) " or "(b)"."""
        return self.options.get(answer.strip(" ().").lower()) if isinstance(answer, str) else None

    def test(self, answer: object) -> None:
        if isinstance(answer, str) and not answer.strip():
            raise NotImplementedError
        given(self.scenario)
        option = self.chosen(answer)
        if option is None:
            raise Failed(f"one letter in quotes: {', '.join(map(repr, self.options))}", show(answer))
        if not option.right:
            raise Failed("another option", WHY_NOT.join([option.text, option.why]))

    def as_check(self) -> Check:
        return Check(QUIZ.name, phrase(f"Question {self.number}"), self.test, answers=(self.variable,))


def unmarked(text: str) -> str:
    """Quotes in place of Markdown's italics, for where Markdown is not rendered."""
    return re.sub(r'\*"?([^*]+?)"?\*', r"“\1”", text)


def read_quiz(path: Path) -> list[Question]:
    questions = []
    try:
        for number, entry in enumerate(tomllib.loads(path.read_text("utf-8-sig"))["question"], start=1):
            options = [Option(**option) for option in entry["option"]]
            if sum(option.right for option in options) != 1:
                raise ValueError(f"question {number} needs exactly one option with right = true")
            lettered = dict(zip(ascii_lowercase, options, strict=False))
            questions.append(Question(number, entry["scenario"].strip(), lettered))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InvalidInput(f"{path} is not a quiz: {type(error).__name__}: {error}") from error
    return questions


def other_quiz(notebook: bytes, code: list[str], questions: list[Question], *, private: bool) -> str:
    """A flag if the letters answer other questions than these. `private` says that these are the instructor's."""
    says_private = any(PRIVATE_QUIZ in cell for cell in code)
    if questions and says_private and not private:
        return phrase("other quiz: it answers a private quiz, and --quiz was not given")
    cells = json.loads(notebook)["cells"]
    texts = [_bare(joined(cell.get("source"))) for cell in cells if cell["cell_type"] == "markdown"]
    same = []
    with speaking(language_in(notebook)):
        for question in questions:
            starts = tuple(f"{word}{question.number}." for word in ("Question", tr("Question")))
            if asked := [text for text in texts if text.startswith(starts)]:
                same.append(any(_asks(text, question, wholly=private) for text in asked))
    # A private quiz may differ from another in one detail. The published one gets reworded, with the same key.
    fits = (all(same) if same else says_private) if private else any(same) or not same
    return "" if fits else phrase("other quiz: its questions are not those of the quiz that was graded")


def _asks(text: str, question: Question, *, wholly: bool) -> bool:
    """Whether the text has the question's scenario and, if `wholly`, each option under its letter."""
    options = [(f"{letter})", option.text.partition("\n")[0]) for letter, option in question.options.items()]
    lines = [("", line) for line in question.scenario.splitlines()] + (options if wholly else [])
    return all(_bare(start + line) in text or _bare(start + tr(line)) in text for start, line in lines)


def _bare(text: str) -> str:
    return re.sub(r"[\s*]", "", text)
