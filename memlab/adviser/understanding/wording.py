"""What is new in a message, and how an old memory would read with it."""

import re
from difflib import get_close_matches

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.cues import subject

CHANGE = ("correcting", "change", "now", "news", "ending", "moving")
CHATTER = (*CHANGE, "joining", "filler")  # words that tell of a change, and are no part of the new value
NAME = re.compile(r"(?<![\w'’])[A-ZÁÉÍÓÚÑ][\w+#]*(?: [A-ZÁÉÍÓÚÑ][\w+#]*)*")


def amended(old: str, text: str) -> str | None:
    """The old sentence with the new value: `I meant Gradle` turns `I use Maven` into `I use Gradle`."""
    before = [name for name in names(old) if subject(name) & subject(text)] or names(old)
    new = [name for name in names(text) if subject(name) - subject(old)] or new_words(text, old)
    renamed = [(before[0], new[0])] if len(before) == len(new) == 1 else []
    if not (swaps := other_values(old, text) + respellings(old, text) + renamed):
        return None
    was, now = re.escape(swaps[0][0]), swaps[0][1]
    old = re.sub(rf"\b(am|I'm|is|as) an? (?={was})", r"\1 an " if now[0] in "aeiouAEIOU" else r"\1 a ", old)
    return re.sub(rf"(?<!\w){was}(?!\w)", lambda _: now, old, count=1)


def new_words(text: str, old: str) -> list[str]:
    """The words of a message that say something which the old sentence does not."""
    new = subject(text, *CHATTER) - subject(old)
    return [word for word in cues.WORD.findall(text) if subject(word) & new]


def other_values(old: str, text: str) -> list[tuple[str, str]]:
    """The old and the new words for each level, number or slot to which the text gives another value."""
    slots = [[f"slots.{slot}.{value}" for value in cues.table("slots")[slot]] for slot in cues.values(old)]
    kinds = [["level", "grade"], ["number"], *slots]
    said = [(cues.written(old, *lists), cues.written(text, *lists)) for lists in kinds]
    pairs = [(was[0], now) for was, values in said if len(was) == 1 for now in reversed(values)]
    return [(was, now) for was, now in pairs if cues.tokens(was) != cues.tokens(now)]


def respellings(old: str, text: str) -> list[tuple[str, str]]:
    """A name of the old sentence, and a word of the text that is nearly the same: `Joanne` and `Joanna`."""
    held, new = " ".join(names(old)).split(), new_words(text, old)
    return [(name, word) for word in new for name in get_close_matches(word.title(), held, cutoff=0.8)]


def names(text: str) -> list[str]:
    """The runs of capitalised words. The capital that opens a tidy sentence says nothing, so that word is skipped."""
    opening = r"(?:^|[.!?] )[¡¿]?\w+ (?!not? )" if text[:1].isupper() else "^$"
    found = NAME.findall(re.sub(rf"{opening}|\bI\b", ",", text))
    return [name for name in dict.fromkeys(found) if subject(name, *CHATTER)]
