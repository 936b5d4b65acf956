"""Finding the phrases of data/cues.toml in a text. A list knows no grammar: it only says that words occur.

A list of [cues] or [words] goes by its name, and any other by its path, such as `greetings.hello`.
"""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import snowballstemmer

from memlab._support.text import fold

T = TypeVar("T")
DATA = Path(__file__).parent / "data"
WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f]|['’´](?=\w))*[+#]*")
MARKS = {"^": "^", "$": "$", "_": r"(?: \S+){0,3}?"}


def tokens(text: str) -> list[str]:
    """The words of a text, in lower case and without accents or apostrophes."""
    return [fold(re.sub("['’´]", "", word)).replace(" ", "") or "_" for word in WORD.findall(text)]


@cache
def table(path: str = "") -> Any:
    if not path:
        return tomllib.loads((DATA / "cues.toml").read_text(encoding="utf-8-sig"))
    parent, _, name = path.rpartition(".")
    return table(parent)[name]


@cache
def _pattern(name: str) -> re.Pattern[str]:
    """The phrases as one expression, longest first, over words that each have a space before them."""
    listed = table(name) if "." in name else (table("cues") | table("words"))[name]
    listed = listed.replace("+", r"\+").replace("*", r"\S*").replace("~", "(?:e?s|e?d|ing)?")
    phrases = sorted(filter(None, map(str.split, listed.split(","))), key=len, reverse=True)
    return re.compile("|".join("".join(MARKS.get(w, rf" (?:{w})(?!\S)") for w in each) for each in phrases))


def _spaced(text: str) -> str:
    return "".join(" " + word for word in tokens(text))


def has(text: str, *names: str) -> bool:
    """Whether the text holds a phrase from any of these lists."""
    spaced = _spaced(text)
    return any(_pattern(name).search(spaced) for name in names)


def which(text: str, path: str) -> set[str]:
    """The lists of a table that have a phrase in the text."""
    spaced = _spaced(text)
    return {name for name in table(path) if _pattern(f"{path}.{name}").search(spaced)}


def singular(text: str) -> str:
    """The words of a text, each between spaces, with singular and plural cut to one form."""
    return re.sub(r"(?<=\w{3})[es]+ ", " ", _spaced(text) + " ")


_term = lru_cache(maxsize=20_000)(singular)  # for terms only: what people say is not kept in a cache


def named(text: str, entries: Mapping[T, Iterable[str]]) -> list[T]:
    """The entries that have a term in the text. These are plain terms, such as a catalogue's, and not phrases."""
    said = singular(text)
    return [key for key in entries if any(t != " " and t in said for t in map(_term, entries[key]))]


def spans(text: str, *names: str) -> list[tuple[int, int]]:
    """Where in the text the phrases of these lists start and end."""
    words, spaced = list(WORD.finditer(text)), _spaced(text)
    gaps = [gap.start() for gap in re.finditer(" ", spaced)]  # one before each word
    return sorted(
        (words[bisect_left(gaps, match.start())].start(), words[bisect_left(gaps, match.end()) - 1].end())
        for name in names
        for match in _pattern(name).finditer(spaced)
    )


def written(text: str, *names: str) -> list[str]:
    """The phrases of these lists that the text holds, as it has them."""
    return [text[start:end] for start, end in spans(text, *names)]


def before(text: str, *names: str) -> str:
    """The text up to the first phrase of these lists."""
    return text[: min((start for start, _ in spans(text, *names)), default=len(text))]


def without(text: str, *names: str) -> list[str]:
    """The words that are left when the phrases of these lists are taken out."""
    spaced = _spaced(text)
    for name in names:
        spaced = _pattern(name).sub("", spaced)
    return spaced.split()


def subject(text: str, *ignoring: str) -> set[str]:
    """The stems of the words that say what a text is about: `I really love videos` is about `video`."""
    english, spanish = snowballstemmer.stemmer("english"), snowballstemmer.stemmer("spanish")
    words = (word.removesuffix("s") if len(word) > 3 else word for word in without(text, *ignoring, "frame"))
    return {word if len(word) < 5 else spanish.stemWord(english.stemWord(word)) for word in words}


def is_only(text: str, *names: str) -> bool:
    """Whether the text has no subject beyond the phrases of these lists."""
    return not subject(text, *names, "courtesy", "filler")


def names(text: str) -> set[str]:
    """The part of the subject that is written as a proper name."""
    return subject(" ".join(word for word in WORD.findall(text)[1:] if not word.islower()))


def slots(text: str) -> dict[str, set[str]]:
    """The values that a text gives to things of which there is one at a time: `{"format": {"online"}}`."""
    return {slot: values for slot in table("slots") if (values := which(text, f"slots.{slot}"))}


def values(text: str) -> dict[str, set[str]]:
    """The slots whose values are listed. A home, a name or a manager may be anything, so those are left out."""
    return {slot: found for slot, found in slots(text).items() if slot not in found}


def is_negative(text: str) -> bool:
    """Whether the text turns something down. Only its opening counts: `I like tea with no milk` does not."""
    return has(before(text, "liking"), "negation", "dislike")


def language_of(text: str) -> str | None:
    """`es` or `en`, unless the text could be either, such as `online`."""
    lead = len(spans(text, "spanish")) + bool(re.search("[¿¡ñ]", text)) - len(spans(text, "english"))
    return None if not lead else "es" if lead > 0 else "en"


def language_asked(text: str) -> str | None:
    """`es` for `answer me in Spanish`, and none for `I want to learn Spanish` or `courses in Spanish`."""
    if not has(text, "speak_to_me") or is_negative(text) or has(text, "other_person", "erase"):
        return None
    english, spanish = len(before(text, "in_english")), len(before(text, "in_spanish"))
    return None if english == spanish else "es" if spanish < english else "en"
