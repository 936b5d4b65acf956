"""Recognise a memory in other words than its own, so that an erasure needs no link to find a message.

"Lives in Lima" leaves a trace in "I moved to Lima" and in "Vivo en Lima". A text holds a trace if it has one of the
memory's names, or if a short passage has most of the memory's telling words: two thirds of a few, or half of many.
That errs towards erasing. It misses a paraphrase that has few of those words, such as "the capital of Peru".
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from memlab._support.dates import WEEKDAYS
from memlab._support.text import STOP_WORDS, terms, unescape, words
from memlab.store.summaries import SENTENCE_END, WORDS

FRAME = frozenset(words(WORDS["frame"]))  # such as "prefers": it tells nothing about any one claim
MANY = 6  # telling words
PASSAGE = 3  # sentences
CALENDAR = frozenset([*WORDS["months"].split(), *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS)])
NAME = re.compile(r"(?<=[\w,:] )[A-ZÁÉÍÓÚÑ]\w+(?: [A-ZÁÉÍÓÚÑ]\w+)*")  # capitals inside a sentence
LONG_NUMBER = re.compile(r"\d{5,}")  # a telephone number, a sum or a date identifies as a name does
IN_A_NUMBER = re.compile(r"(?<=\d)[ ,.-](?=\d\d)")
GREETING = re.compile(WORDS["greeting"], re.IGNORECASE)
JSON_SIGNS = re.compile(r'"[^"]*":|^[{\[]|", ')  # a value of a JSON object is read as a sentence of its own


class Trace(NamedTuple):
    """The words to look for in one passage, each in the forms that `_forms` would give it."""

    words: list[set[str]]
    needed: float  # how many of them
    numbered: dict[str, str]  # such as {"room": "12"}. A passage about room 14 is about something else

    def is_in(self, forms: set[str]) -> bool:
        differs = any(f"{w} #" in forms and f"{w} {n}" not in forms for w, n in self.numbered.items())
        return not differs and sum(not word.isdisjoint(forms) for word in self.words) >= self.needed


class Traces:
    """The traces of the `erased` texts. A word that one of the `kept` texts also has is no trace by itself."""

    def __init__(self, erased: Iterable[str], kept: Iterable[str] = ()) -> None:
        self._shared = {word for text in kept for word in words(IN_A_NUMBER.sub("", text))}
        self._by_form: dict[str, list[Trace]] = defaultdict(list)
        for text in erased:
            parts = JSON_SIGNS.split(text) if text.startswith(("{", "[")) else [text]
            sentences = [sentence for part in parts for sentence in _sentences(part)]
            for sentence in sentences:
                self._add(sentence, is_whole=len(sentences) == 1)

    def _add(self, sentence: str, is_whole: bool) -> None:
        meant, numbered = set(words(sentence)) - STOP_WORDS, _numbered(words(sentence))
        long_numbers = set(filter(LONG_NUMBER.fullmatch, meant))
        telling = meant - FRAME - long_numbers
        names = [(set(words(name)) & telling) - CALENDAR for name in NAME.findall(sentence)]
        forms = {word: set(terms(word)) for word in meant}
        # A name has no stem. One as short as Go is also a common word, so it needs its capital.
        forms |= {word: {f"whole {word}" if word[2:] else f"name {word}"} for name in names for word in name}

        def look_for(one_of: set[str], among: set[str], needed: float) -> None:
            trace = Trace([forms[word] for word in among], needed, numbered)
            for form in {form for word in one_of & meant for form in forms[word]}:
                self._by_form[form].append(trace)

        for name in (*names, *({number} for number in long_numbers)):
            look_for(name - self._shared, name, len(name))
            for word in name - self._shared:  # "Acme" for Acme Corp
                self._by_form[f"name {word}"].append(Trace([], 0, numbered))
        if len(telling) >= MANY:
            look_for(telling, telling, len(telling) / 2)
        elif telling and telling <= self._shared:
            look_for(meant, meant, len(meant))
        # One plain word of a longer text, such as the value in "priority": "high", would be found everywhere.
        elif len(telling) > 1 or is_whole or not sentence.islower():
            numbers = set(filter(_is_number, telling))
            look_for(numbers or telling - self._shared, telling, min(len(telling) * 2 / 3, MANY / 2))

    def found_in(self, text: str) -> bool:
        sentences = [_forms(each) for each in _sentences(text)] if self._by_form else []
        for first in range(len(sentences)):
            forms = set[str]().union(*sentences[first : first + PASSAGE])
            possible = (trace for form in forms & self._by_form.keys() for trace in self._by_form[form])
            if any(trace.is_in(forms) for trace in possible):
                return True
        return False


def _sentences(text: str) -> list[str]:
    plain = IN_A_NUMBER.sub("", GREETING.sub("", unescape(text)))
    return [sentence for sentence in SENTENCE_END.split(plain) if words(sentence)]


def _forms(sentence: str) -> set[str]:
    """Its stems in both languages, its whole words, its names, and the words that are followed by a number."""
    said = words(sentence)
    forms = {*terms(sentence), *(f"whole {word}" for word in said)}
    forms |= {f"name {' '.join(words(name))}" for name in NAME.findall(sentence)}
    return forms | {f"{word} {each}" for word, number in _numbered(said).items() for each in (number, "#")}


def _numbered(said: list[str]) -> dict[str, str]:
    return {word: following for word, following in pairwise(said) if _is_number(following)}


def _is_number(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))
