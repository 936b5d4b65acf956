"""Search: filter, ask the read gate, and then rank what is left.

The gate comes before the ranking, so a memory that it drops never uses up one of the k places.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np

from memlab import ranking
from memlab._support import inputs
from memlab.embedding import Vectors, signature
from memlab.gate import View, read_gate, shadowed
from memlab.index import Index, Mask, Matches
from memlab.ranking import Dropped, Hit, Hits, Query
from memlab.schema import Memory
from memlab.store.access import Access, marked
from memlab.store.sql import memories
from memlab.store.summaries import SENTENCE_END

EXAMPLES = 3  # ids shown for each reason to drop
LONG_QUERY, SHORT_PART = 40, 15  # words
RESERVES = 30  # further hits to choose from when the best ones repeat each other


class Filter(NamedTuple):
    types: Sequence[str] = ()
    exclude: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None


def search(access: Access, query: str, vectors: Vectors, k: int, only: Filter) -> Hits:
    """`vectors` are those that `embed_query` gives for the query."""
    access.require("read")
    model = signature(access.parts.embedder.name, vectors.shape[1])
    with access.parts.indexes.current(access.user_id, model, vectors.shape[1]) as index:
        if not index.memories:
            return Hits()
        allowed = index.of_types(only.types, only.exclude)
        if only.since or only.until:
            allowed &= index.between(only.since, only.until)
        view = _view(access, index)
        dropped: dict[str, Any] = _apply_gate(access, index, view, allowed)

        relevant, ranked = np.zeros_like(allowed), []
        for part, vector in zip(query_parts(query), vectors, strict=True):
            matches = index.matches(part, vector, allowed)
            relevant |= matches.rows
            ranked.append(_best(access, index, Query(part, k, view.now), matches))
        hits = ranked[0] if len(ranked) == 1 else _in_turns(ranked, k)

        dropped["irrelevant"] = (allowed & ~relevant).nonzero()[0]
        relevant[[index.row_of[hit.memory.id] for hit in hits]] = False
        dropped["ranked lower"] = relevant.nonzero()[0]
        return Hits([_marked(hit, view) for hit in hits], _report(index, dropped))


def embed_query(access: Access, query: str) -> Vectors:
    access.require("read")
    return access.embed(query_parts(inputs.text("The query", query, inputs.MAX_MESSAGE)))


def distinct(access: Access, found: Sequence[Memory]) -> list[Memory]:
    """It compares the stored vectors, so nothing is embedded."""
    with access.reading("read") as tx:
        stored = memories.with_vectors(tx, [memory.id for memory in found])
    vectors = {
        memory.id: np.frombuffer(
            access.vault.unseal(vector, memory.id) if memory.sensitive else vector, "<f4"
        )
        for memory, vector, _ in stored
        if vector and access.reaches(memory)
    }
    found = [memory for memory in found if memory.id in vectors]  # another writer may have erased one
    matrix = np.array([vectors[memory.id] for memory in found])
    return [each for n, each in enumerate(found) if not (matrix[:n] @ matrix[n] >= ranking.ALIKE).any()]


def query_parts(query: str) -> list[str]:
    """What to search for. That is the query itself, but a long one is often a request beside some pasted text.

    One vector for all of it would lose the request. So the sentences that probably hold the request are also searched
    for by themselves: a question at either end, or else both ends and the last question in between.
    """
    if len(query.split()) <= LONG_QUERY:
        return [query]
    sentences = [words for each in SENTENCE_END.split(query) if (words := each.split())]
    ends = [sentences[-1][-SHORT_PART:], sentences[0][:SHORT_PART]]
    questions = [words[-SHORT_PART:] for words in sentences if "?" in words[-1]]
    parts = [words for words in ends if words in questions] or [*ends, *questions[-1:]]
    return list(dict.fromkeys([*map(" ".join, parts), query]))


def _best(access: Access, index: Index, query: Query, matches: Matches) -> list[Hit]:
    hits = list(access.parts.ranker(query, iter(matches)))[: query.k]
    if len(hits) == query.k and ranking.is_crowded(index.cosines_among(hits)):
        wider = query._replace(k=query.k + RESERVES)
        more = list(access.parts.ranker(wider, iter(matches)))[: wider.k]
        return ranking.varied(more, index.cosines_among(more), query.k)
    return hits


def _in_turns(ranked: list[list[Hit]], k: int) -> list[Hit]:
    """The parts of a query take turns to choose a hit, so that each part gets its share."""
    chosen: dict[str, Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*ranked))):
        chosen.setdefault(hit.memory.id, hit)
    return sorted(list(chosen.values())[:k], key=lambda hit: -hit.score)


def _view(access: Access, index: Index) -> View:
    """Sources change outside the user's log, so their versions are read afresh whenever a memory names one."""
    if not index.with_sources:
        return View(access.user_id, access.now(), access.scope, access.purpose, timezone=access.timezone)
    with access.reading(None) as tx:
        return access.gate_view(tx, index.with_sources.values())


def _marked(hit: Hit, view: View) -> Hit:
    memory = marked(hit.memory, view.now)
    return hit if memory is hit.memory else replace(hit, memory=memory)


def _report(index: Index, dropped: dict[str, Any]) -> Dropped:
    report = Dropped()
    for reason, rows in dropped.items():
        if len(rows):
            report.counts[reason] = len(rows)
            report.examples[reason] = [index.memories[row].id for row in rows[-EXAMPLES:]]
    return report


def _apply_gate(access: Access, index: Index, view: View, allowed: Mask) -> dict[str, list[int]]:
    """Clear `allowed` for the rows that may not be recalled, and return those rows by reason."""
    gate = access.parts.gate
    rows = sorted(index.conditional) if gate is read_gate else sorted(index.memories)
    if not rows:
        return {}
    reasons, scoped_keys, wanted = {}, set(), allowed.tobytes()
    for row in rows:
        memory = index.memories[row]
        # A scoped memory may shadow another, even if it is filtered out.
        if not wanted[row] and not memory.scope:
            continue
        if reason := gate(memory, view):
            reasons[row] = reason
        elif memory.scope and memory.key:
            scoped_keys.add(memory.key)
    same_key = [
        index.memories[row] for key in scoped_keys for row in index.rows_by_key[key] if row not in reasons
    ]
    reasons |= dict.fromkeys(sorted(index.row_of[id] for id in shadowed(same_key)), "shadowed")
    dropped = defaultdict(list)
    for row, reason in reasons.items():
        if allowed[row]:
            dropped[reason].append(row)
    allowed[list(reasons)] = False
    return dropped
