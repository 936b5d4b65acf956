"""What code says to the person, and the little that it reads itself: their language, a yes and a no."""

import re
import tomllib
from pathlib import Path

from memlab._support.text import words
from memlab.store.conversation import Conversation

SPEECH = tomllib.loads(Path(__file__).with_name("speech.toml").read_text(encoding="utf-8"))
WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))


def say(language: str, name: str, **values: object) -> str:
    return str(SPEECH[language][name].format(**values))


def language_of(*texts: str) -> str:
    """The language with more common words in the first text. Later texts settle a tie, and then English wins."""

    def counts(language: str) -> list[int]:
        common = set(SPEECH[language]["common"].split())
        return [sum(word in common for word in words(text)) for text in texts]

    return max(SPEECH, key=counts)


def language_in(conversation: Conversation, text: str) -> str:
    """The person's earlier messages settle a text that could be either, such as "ok"."""
    return language_of(text, *(each.content for each in conversation.recent(8)[::-1] if each.role == "user"))


def yes_or_no(text: str, about: str = "", erasing: bool = False) -> bool | None:
    """None unless the whole text answers the question. It may repeat what that is `about`: "Yes, forget Lima"."""
    said = words(re.sub("['’]", "", text))
    asked, opposite = _listed("erase_words"), _listed("keep_words")
    asked, opposite = (asked, opposite) if erasing else (opposite, asked)
    known = _listed("yes", "no", "courtesy") | asked | opposite | set(words(about))
    if "?" in text or not set(said) <= known:
        return None
    agrees, declines = (bool(_listed(name).intersection(said)) for name in ("yes", "no"))
    if declines or opposite.intersection(said):
        return None if agrees and not declines else False
    return True if agrees or asked.intersection(said) else None


def speaks_of_erasing(text: str) -> bool:
    return not _listed("erase_words").isdisjoint(words(text))


def withdraws_consent(text: str) -> bool:
    plain = " ".join(words(text))
    return "?" not in text and any(re.search(each["withdrawal"], plain) for each in SPEECH.values())


def _listed(*names: str) -> set[str]:
    """People mix languages in a short answer, so the words of both count."""
    return {word for each in SPEECH.values() for name in names for word in each[name].split()}
