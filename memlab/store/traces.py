"""Recognise a memory in other words than its own, so that an erasure needs no link to find a message.

"Lives in Lima" leaves a trace in "I moved to Lima" and in "Vivo en Lima". A text holds a trace if it has one of the
memory's names, or if a short passage has most of the memory's telling words: two thirds of a few, or half of many.
That errs towards erasing. It misses a paraphrase that has few of those words, such as "the capital of Peru".
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memlab._support.dates import ISO, WEEKDAYS
from memlab._support.text import STOP_WORDS, terms, unescape, words
from memlab.store.summaries import SENTENCE_END

# Very many claims are framed with these words, so they tell nothing about any one of them.
FRAME = frozenset(
    words(
        """user person prefer prefers preferred like likes love loves enjoy enjoys want wants need needs live lives
        living work works working know knows use uses using now no not don doesn m very really maybe named called
        usuario usuaria persona prefiere prefiero gusta gustan encanta quiere quiero necesita necesito vive vivo
        trabaja trabajo sabe usa uso tiene tengo ahora muy quizas llama llamo"""
    )
)
MANY = 6  # telling words
PASSAGE = 3  # sentences
MONTHS = "january february march april may june july august september october november december"
CALENDAR = frozenset([*MONTHS.split(), *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS)])
NAME = re.compile(r"(?<=[\w,:] )[A-ZÁÉÍÓÚÑ]\w+(?: [A-ZÁÉÍÓÚÑ]\w+)*")  # capitals inside a sentence
JSON_SIGNS = re.compile(r'"[^"]*":|^[{\[]|", ')  # a value of a JSON object is read as a sentence of its own


class Trace(NamedTuple):
    """The words to look for in one passage, each as its English and Spanish stems. A name is whole, in capitals."""

    words: list[set[str]]
    needed: float  # how many of them
    numbers: set[str]  # a passage with only other numbers is about something else: room 14 is not room 12

    def is_in(self, forms: set[str]) -> bool:
        if sum(not word.isdisjoint(forms) for word in self.words) < self.needed:
            return False
        return not self.numbers or not self.numbers.isdisjoint(forms) or not _numbers(" ".join(forms))


class Traces:
    """The traces of the `erased` texts. A word that one of the `kept` texts also has is no trace by itself."""

    def __init__(self, erased: Iterable[str], kept: Iterable[str] = ()) -> None:
        self._shared = {word for text in kept for word in words(text)}
        self._by_form: dict[str, list[Trace]] = defaultdict(list)
        for text in erased:
            parts = [part for part in _sentences(ISO.sub("", text)) if words(part)]
            for part in parts:
                self._add(part, is_whole=len(parts) == 1)

    def _add(self, sentence: str, is_whole: bool) -> None:
        meant, numbers = set(words(sentence)) - STOP_WORDS, _numbers(sentence)
        telling = meant - FRAME
        names = [(set(words(name)) & telling) - CALENDAR for name in NAME.findall(sentence)]
        forms = {
            word: {word.upper()} if any(word in name for name in names) else set(terms(word))
            for word in meant
        }

        def look_for(one_of: set[str], among: set[str], needed: float) -> None:
            trace = Trace([forms[word] for word in among], needed, numbers)
            for form in {form for word in one_of & meant for form in forms[word]}:
                self._by_form[form].append(trace)

        for name in names:
            look_for(name - self._shared, name, len(name))
        if len(telling) >= MANY:
            look_for(telling, telling, len(telling) / 2)
        elif telling <= self._shared:
            look_for(meant, meant, len(meant))
        # One plain word of a longer text, such as the value in "priority": "high", would be found everywhere.
        elif len(telling) > 1 or is_whole or not sentence.islower():
            look_for(numbers or telling - self._shared, telling, min(len(telling) * 2 / 3, MANY / 2))

    def found_in(self, text: str) -> bool:
        sentences = SENTENCE_END.split(unescape(text)) if self._by_form else []
        each_ones = [{*terms(each), *map(str.upper, words(each))} for each in sentences]
        for first in range(len(sentences)):
            forms = set[str]().union(*each_ones[first : first + PASSAGE])
            traces = (trace for form in forms & self._by_form.keys() for trace in self._by_form[form])
            if any(trace.is_in(forms) for trace in traces):
                return True
        return False


def _numbers(text: str) -> set[str]:
    return {word for word in words(text) if any(map(str.isdigit, word))}


def _sentences(text: str) -> list[str]:
    parts = JSON_SIGNS.split(text) if text.startswith(("{", "[")) else [text]
    return [sentence for part in parts for sentence in SENTENCE_END.split(unescape(part))]
