"""Passages from the company's documents, each with a citation. Nothing here reads or writes memory."""

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memlab.adviser.company.files import Document
from memlab.adviser.company.loading import Company
from memlab.adviser.understanding import cues
from memlab.index import Words

PASSAGE_CHARACTERS = 700
HEADING_WEIGHT = 0.3
MIN_SCORE = 0.2
NEAR_BEST = 0.75  # a further passage must score at least this share of the best one


class Excerpt(NamedTuple):
    text: str
    citation: str
    withdrawn: bool
    score: float = 0.0


def search_documents(company: Company, question: str, language: str = "en", k: int = 2) -> list[Excerpt]:
    """By shared words (BM25), with a bonus for those of the title and the heading. Empty when nothing comes close."""
    passages, whole, headings = _index(tuple(company.documents), language)
    asked = " ".join(cues.without(question, "padding"))
    scores = (1 - HEADING_WEIGHT) * whole.shares(asked) + HEADING_WEIGHT * headings.shares(asked)
    # Withdrawn documents compete too, so that a question about one gets nothing, not a look-alike.
    bar = max(MIN_SCORE, NEAR_BEST * scores.max(initial=0))
    close = [each._replace(score=float(scores[n])) for n, each in enumerate(passages) if scores[n] >= bar]
    return sorted((each for each in close if not each.withdrawn), key=lambda each: -each.score)[:k]


@lru_cache(maxsize=4)
def _index(documents: tuple[Document, ...], language: str) -> tuple[list[Excerpt], Words, Words]:
    """The passages of each document's last version, in this language if it has one. Then their words and headings."""
    ordered = sorted(documents, key=lambda d: ([*map(int, d.version.split("."))], d.language == language))
    passages = [each for document in {d.id: d for d in ordered}.values() for each in _passages(document)]
    whole, headings = Words(), Words()
    for passage in passages:
        whole.add(f"{passage.citation} {passage.text}")
        headings.add(passage.citation)
    return passages, whole, headings


def _passages(document: Document) -> Iterator[Excerpt]:
    """One for each paragraph, cited by the heading above it."""
    title = first[1].strip() if (first := re.match(r"\s*# +(.+)", document.text)) else document.id
    parts = ["", *re.split(r"(?m)^ {0,3}#+[ \t]+(.*)$", document.text)]
    for heading, body in zip(map(str.strip, parts[::2]), parts[1::2], strict=True):
        citation = f"{title} v{document.version}" + ("" if heading in ("", title) else f", {heading}")
        for paragraph in re.split(r"\n\s*\n", body):
            for piece in textwrap.wrap(" ".join(paragraph.split()), PASSAGE_CHARACTERS):
                yield Excerpt(piece, citation, document.withdrawn)
