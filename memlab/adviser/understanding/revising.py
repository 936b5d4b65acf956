"""Corrections and changes that do not say what they replace: `no wait, Gradle`, `they moved me to Beta`.

This file guesses the memory and its new wording. A guess is put to the person as a question.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.matching import RELATED, about, best_matches, subjects
from memlab.adviser.understanding.reading import Clause, as_text
from memlab.embedding import Embedder
from memlab.schema import Memory

CHANGE = ("correcting", "change", "now", "news", "ending", "moving")
CHATTER = (*CHANGE, "joining", "filler")  # words that tell of a change, and are no part of the new value
PLACES = {"fact", "project"}  # the classifier easily takes one of these types for the other
WORK = {"employer", "role", "team", "project"}  # people use the words of these subjects loosely
NAME = re.compile(r"(?<![\w'’])[A-ZÁÉÍÓÚÑ][\w+#]*(?: [A-ZÁÉÍÓÚÑ][\w+#]*)*")
UNCHANGED = re.compile(r"(?i)\b(?:same|still|mism[oa]|sig(?:o|ue))((?: \w+){1,3})")


def revised(
    clauses: Sequence[Clause], known: Sequence[Memory], latest: Sequence[Memory], embedder: Embedder
) -> Memory | None:
    """The memory that the message most probably corrects or outdates, if there is one."""
    text, correction = as_text(clauses), any(clause.corrects for clause in clauses)
    types = {clause.intent for clause in clauses if clause.is_statement}
    types |= PLACES if PLACES & types else set()
    if cues.has(text, "also") and not correction and not cues.has(text, "ending", "replacing"):
        return None
    possible = [
        m for m in known if _is_open(text, m) and not (m in latest and cues.has(text, "further_back"))
    ]
    rivals = [memory for memory in possible if _has_a_rival(text, memory, memory in latest, bool(types))]
    if not rivals and not correction:  # then it must sound like news, and of the memory's kind
        ended = any(clause.intent == "ended" for clause in clauses)
        is_news = ended or cues.has(text, *CHANGE) or any(clause.revises > 0.06 for clause in clauses)
        of_any_kind = not types and (ended or _names(text))
        possible = [m for m in possible if is_news and (about(text, m) or m.type in types or of_any_kind)]
    floor = 0 if correction or rivals or _names(text) else RELATED
    return next(iter(best_matches(text, rivals or possible, embedder, latest, types, floor)), None)


def _is_open(text: str, memory: Memory) -> bool:
    """A move to Vigo says nothing of a project, and `new role, same project` says that it has not changed."""
    mine, theirs = subjects(text) - cues.values(text).keys(), subjects(memory.content)
    if any(about(rest, memory) or subjects(rest) & theirs for rest in UNCHANGED.findall(text)):
        return False
    return (
        about(text, memory) or not (mine and theirs) or bool(mine & theirs or (mine & WORK and theirs & WORK))
    )


def _has_a_rival(text: str, memory: Memory, just_said: bool, is_statement: bool) -> bool:
    """Whether the text gives another level, number or employer than the memory, or nearly the same name."""
    old, is_about = memory.content, about(text, memory)
    new_name = any(cues.subject(name) - cues.subject(old) for name in _names(text))
    if just_said and any(_respellings(old, text)):
        return True
    if (just_said or is_about) and not new_name and any(_other_values(old, text)):
        return not is_statement or is_about or cues.has(text, "level", "grade")
    shared = subjects(text) & subjects(old) & {"employer", "team", "home", "manager"}
    return is_statement and memory.type == "fact" and bool(shared)


def amended(old: str, text: str) -> str | None:
    """The old sentence with the new value: `I meant Gradle` turns `I use Maven` into `I use Gradle`."""
    before = [name for name in _names(old) if cues.subject(name) & cues.subject(text)] or _names(old)
    new = [name for name in _names(text) if cues.subject(name) - cues.subject(old)] or new_words(text, old)
    renamed = [(before[0], new[0])] if len(before) == len(new) == 1 else []
    if not (swaps := [*_other_values(old, text), *_respellings(old, text), *renamed]):
        return None
    was, now = swaps[0]
    article = "an" if now[0].lower() in "aeiou" else "a"
    old = re.sub(rf"\b(am|I'm|is|as) an? (?={re.escape(was)})", rf"\1 {article} ", old)
    return re.sub(rf"(?<!\w){re.escape(was)}(?!\w)", lambda _: now, old, count=1)


def new_words(text: str, old: str) -> list[str]:
    """The words of a message that say something which the old sentence does not."""
    new = cues.subject(text, *CHATTER) - cues.subject(old)
    return [word for word in cues.WORD.findall(text) if cues.subject(word) & new]


def _other_values(old: str, text: str) -> Iterator[tuple[str, str]]:
    """The old and the new words for a level, a number or a slot to which the text gives another value."""
    slots = [[f"slots.{slot}.{value}" for value in cues.table("slots")[slot]] for slot in cues.values(old)]
    for lists in [["level", "grade"], ["number"], *slots]:
        before = cues.written(old, *lists)
        new = [
            each for each in cues.written(text, *lists) if cues.tokens(each) not in map(cues.tokens, before)
        ]
        if len(before) == 1 and new:
            yield before[0], new[-1]


def _respellings(old: str, text: str) -> Iterator[tuple[str, str]]:
    """A name of the old sentence, and a word of the text that is nearly the same: `Joanne` and `Joanna`."""
    names = " ".join(_names(old)).split()
    return (
        (name, w) for w in new_words(text, old) for name in get_close_matches(w.title(), names, cutoff=0.8)
    )


def _names(text: str) -> list[str]:
    """The runs of capitalised words. The capital that opens a tidy sentence says nothing, so that word is skipped."""
    opening = r"(?:^|[.!?] )[¡¿]?\w+ (?!not? )" if text[:1].isupper() else "^$"
    rest = re.sub(rf"{opening}|\bI\b", ",", text)
    return [name for name in dict.fromkeys(NAME.findall(rest)) if cues.subject(name, *CHATTER)]
