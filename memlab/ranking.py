"""Ranking: of the memories that passed the read gate, which are best for this query?

A memory's score combines its relevance to the query, its recency and its confidence.
"""

from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from memlab._support import display
from memlab.schema import Memory

HALF_LIFE = timedelta(days=365)
MIN_RELEVANCE = 0.075  # drops the unrelated; no threshold can tell "related" from "answers it"


class Query(NamedTuple):
    text: str
    k: int
    now: datetime


class Match(NamedTuple):
    """How well a memory fits a query, in meaning and in words."""

    memory: Memory
    relevance: float
    cosine: float
    words: float


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory, with the parts of its score."""

    memory: Memory
    score: float
    relevance: float
    recency: float
    confidence: float
    cosine: float = 0.0
    words: float = 0.0

    def _row(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("score", "relevance", "recency", "confidence")}
        return {
            "content": self.memory.content,
            **parts,
            "source": self.memory.source,
            "marks": self.memory.marks,
        }

    def __repr__(self) -> str:
        parts = (
            f"relevance {self.relevance:.2f}, recency {self.recency:.2f}, confidence {self.confidence:.2f}"
        )
        return f"<Hit {self.score:.2f} {self.memory.content!r} ({', '.join([parts, *self.memory.marks])})>"

    def _repr_html_(self) -> str:
        return display.html_table([self._row()])


Ranker = Callable[[Query, Iterable[Match]], Sequence[Hit]]


def relevance(cosine: Any, words: Any) -> Any:
    """Half meaning, half shared words. Takes numbers or arrays."""
    return 0.5 * np.maximum(cosine, 0) + 0.5 * np.minimum(words, 1)


def recency(age: timedelta, half_life: timedelta = HALF_LIFE) -> float:
    """1 for a new memory, 0.5 after one half-life."""
    return float(0.5 ** (max(age, timedelta(0)) / half_life))


def score(relevance: float, recency: float, confidence: float) -> float:
    """Age and doubt each take away up to a fifth. They multiply, so they cannot lift an irrelevant memory."""
    return relevance * (0.8 + 0.2 * recency) * (0.8 + 0.2 * confidence)


def scored(match: Match, now: datetime) -> Hit:
    memory, relevant, cosine, words = match
    recent, sure = recency(now - memory.date), memory.confidence
    return Hit(memory, score(relevant, recent, sure), relevant, recent, sure, cosine, words)


def rank(query: Query, matches: Iterable[Match]) -> list[Hit]:
    """Score the matches, sort them and take the first `query.k`. They come most relevant first."""
    hits: list[Hit] = []
    for match in matches:
        if len(hits) >= query.k and score(match.relevance, 1, 1) <= hits[query.k - 1].score:
            break  # even if it were new and certain, no match from here on could win
        insort(hits, scored(match, query.now), key=lambda hit: -hit.score)
    return hits[: query.k]


@dataclass(frozen=True)
class Dropped:
    """What a recall left out of this user's memories. It holds ids, never text."""

    counts: dict[str, int] = field(default_factory=dict)  # by reason
    examples: dict[str, list[str]] = field(default_factory=dict)  # by reason, a few ids

    def __len__(self) -> int:
        return sum(self.counts.values())

    def __str__(self) -> str:
        return ", ".join(f"{count} {reason}" for reason, count in self.counts.items()) or "nothing"

    def _repr_html_(self) -> str:
        rows = [{"reason": r, "count": n, "examples": self.examples.get(r)} for r, n in self.counts.items()]
        return display.html_table(rows)


class Hits(list[Hit]):
    """The hits, best first, and what was `dropped`."""

    def __init__(self, hits: Iterable[Hit] = (), dropped: Dropped | None = None) -> None:
        super().__init__(hits)
        self.dropped = dropped or Dropped()

    def _repr_html_(self) -> str:
        caption = f"Dropped: {self.dropped}." if self.dropped else ""
        return display.html_table([hit._row() for hit in self], caption)
