"""Tells whether a notebook's letters answer other questions than those of the key."""

import json
import re

from memlab._support.language import phrase, speaking, tr
from memlab.grading.notebook import language_in
from memlab.grading.quiz import PRIVATE_QUIZ, Question
from memlab.grading.shown import joined


def other_quiz(notebook: bytes, code: list[str], questions: list[Question], *, private: bool) -> str:
    """A flag, or nothing if the quiz is the right one. `private` says whether the key is the instructor's own."""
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
