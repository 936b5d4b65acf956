"""Finding the catalogue's terms in a text, and whether the text is for or against each. Irony is lost on it."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from memlab._support.text import fold
from memlab.adviser.understanding import cues

LEVELS: dict[str, str] = cues.table("levels")
FORMATS: dict[str, str] = cues.table("formats")
CONTRAST, JOIN, BREAK = (re.sub(r",\s+", "|", phrases) for phrases in cues.table("separators").values())
SEPARATOR = re.compile(rf"(\b(?:{CONTRAST}|{JOIN}|{BREAK})\b|[,/;:!?\n]|\.(?!\w))")
PREFER_TO = re.compile(r"\b(?:prefer|prefier)\w* (.+?) (?:to|a|al) (?!distancia|learn|study|take|watch|read)")


def words(text: str) -> list[str]:
    """The words of a text, with singular and plural cut to one form. C++ and C# keep their signs."""
    return [re.sub(r"(?<=\w{3})[es]+$", "", word) for word in re.findall(r"[^\W_]+[+#]*", fold(text))]


@lru_cache(maxsize=20_000)  # of terms only: what people say is not kept in a cache
def _term(term: str) -> str:
    return f" {' '.join(words(term))} "


def mentions(text: str, terms: Iterable[str]) -> bool:
    """Whether the text holds any of the terms as whole words."""
    spaced = f" {' '.join(words(text))} "
    return any(term.strip() and term in spaced for term in map(_term, terms))


def named(text: str, vocabulary: Mapping[str, str]) -> list[str]:
    """The entries of a vocabulary, such as `FORMATS`, that the text mentions."""
    return [name for name, terms in vocabulary.items() if mentions(text, terms.split(","))]


def is_generic(word: str) -> bool:
    generic = _term(" ".join([cues.table("words")["generic"], *LEVELS.values()]))
    return all(f" {part} " in generic or part.isdigit() for part in words(word))


def stances(text: str, find: Callable[[str], list[str]]) -> dict[str, bool]:
    """`I like workshops but not videos` gives `{"workshop": True, "video": False}`, if `find` sees those two."""
    plain = " ".join(fold(text).split())
    plain = PREFER_TO.sub(lambda match: f"prefer {match[1]} over " if find(match[1]) else match[0], plain)
    parts, found = ["", *SEPARATOR.split(plain)], dict[str, bool]()
    waiting: list[str] = []  # a list whose verdict may come last: "videos and books bore me"
    verdict: bool | None = None  # the last one, which holds for the rest of a list
    for separator, clause in zip(parts[::2], parts[1::2], strict=True):
        if not re.fullmatch(f"[,/]|{JOIN}", separator):
            waiting, verdict = [], False if re.fullmatch(CONTRAST, separator) else None
        if not (things := find(clause)) or cues.has(clause, "indifference"):
            continue
        if against := cues.spans(clause, "negation", "dislike"):
            before, after = clause[: against[0][0]], find(clause[against[0][0] :])
            kept = find(before) if after or cues.has(before, "approval") else []
            found |= dict.fromkeys(things if after else things + waiting, False) | dict.fromkeys(kept, True)
            waiting, verdict = [], False
        else:
            verdict = True if cues.has(clause, "approval") else verdict
            found |= dict.fromkeys(things, verdict is not False)
            waiting = waiting + things if verdict is None else []
    return found
