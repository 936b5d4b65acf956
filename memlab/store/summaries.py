"""Summaries by quotation: pick sentences, and keep who said each and when. Pure functions.

Quoting cannot invent a fact or lose a doubt. It is also less compact than what a language model would write.
"""

import re
import tomllib
from collections.abc import Sequence
from datetime import UTC, tzinfo
from pathlib import Path

from memlab._support.text import STOP_WORDS, fold
from memlab.policy import says
from memlab.schema import Message
from memlab.sensitive.phrases import HEDGES

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
LONGEST_QUOTE = 240  # characters
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def summarise(messages: Sequence[Message], limit: int = 700, zone: tzinfo = UTC) -> str:
    """Up to `limit` characters: commitments and doubts first, then the user's fullest sentences."""
    weights: dict[str, float] = {}
    for message in messages:
        for sentence in SENTENCE_END.split(message.content):
            if weight := _weight(sentence, message.role):
                quote = sentence if len(sentence) <= LONGEST_QUOTE else _shortened(sentence)
                line = f"On {message.created_at.astimezone(zone):%Y-%m-%d} the {message.role} said: {quote}"
                weights.setdefault(line, weight)
    chosen = set()
    for line in sorted(weights, key=lambda line: -weights[line]):
        if len(line) < limit:
            chosen.add(line)
            limit -= len(line) + 1
    return "\n".join(line for line in weights if line in chosen)


def quotable(text: str) -> list[str]:
    """The pieces in which a summary could hold this text: its sentences, each without an end that might be cut."""
    sentences = SENTENCE_END.split(text)
    half = LONGEST_QUOTE // 2
    return [text, *(each if len(each) <= half else each[:half].rsplit(" ", 1)[0] for each in sentences)]


def _weight(sentence: str, role: str) -> float:
    words = len(set(re.findall(r"\w+", fold(sentence))) - STOP_WORDS)
    if role == "tool" or words < 2 or (role != "user" and sentence.endswith("?")):
        return 0
    if says(WORDS["commitments"], sentence) or (role != "assistant" and says(HEDGES, sentence)):
        return 3 if role != "assistant" else 2
    return min(words, 20) / 20 if role != "assistant" else 0


def _shortened(sentence: str) -> str:
    start = sentence[:LONGEST_QUOTE] + "…"
    return start + " (said with doubt)" if says(HEDGES, sentence) and not says(HEDGES, start) else start
