"""Search: filter, ask the read gate, and then rank what is left.

The gate comes before the ranking, so a memory that it drops never uses up one of the k places.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from memlab._support import inputs
from memlab._support.inputs import Count, Names
from memlab.embedding import Vectors, signature
from memlab.errors import InvalidInput
from memlab.gate import View, read_gate, shadowed
from memlab.index import Index, Mask, Matches
from memlab.ranking import Dropped, Hit, Hits, Query
from memlab.store import rewordings
from memlab.store.access import Access, marked
from memlab.store.summaries import SENTENCE_END

EXAMPLES = 3  # ids shown for each reason to drop
LONG_QUERY, SHORT_PART = 40, 15  # words


def search(
    access: Access,
    query: str,
    k: Count = 5,
    *,
    types: Names = (),
    exclude: Names = (),
    since: date | None = None,
    until: date | None = None,
    vector: Vectors | None = None,
) -> Hits:
    """The `k` best hits, among the memories of these `types` and not of those to `exclude`.

    `since` and `until` keep those that became true from the first instant up to, but not at, the second.
    To search more than once for one query, pass `embed_query(query)` as `vector`.
    """
    first = inputs.moment("since", since, access.timezone)
    last = inputs.moment("until", until, access.timezone)
    if first and last and first > last:
        raise InvalidInput("since is later than until.")
    types, exclude = access.known(types), access.known(exclude)
    access.require("read")
    vectors = embed_query(access, query) if vector is None else vector
    model = signature(access.parts.embedder.name, vectors.shape[1])
    with access.parts.indexes.current(access.user_id, model, vectors.shape[1]) as index:
        allowed = index.of_types(types, exclude) & index.between(first, last)
        return _search(access, index, allowed, dict(zip(query_parts(query), vectors, strict=True)), k)


def _search(access: Access, index: Index, allowed: Mask, parts: dict[str, Vectors], k: int) -> Hits:
    if not index.memories:
        return Hits()
    view = View(access.user_id, access.now(), access.scope, access.purpose, timezone=access.timezone)
    if index.with_sources:  # sources change outside the user's log, so the index cannot know
        with access.reading(None) as tx:
            view = access.gate_view(tx, index.with_sources.values())
    dropped: dict[str, Any] = _apply_gate(access, index, view, allowed)

    relevant, ranked = np.zeros_like(allowed), []
    for part, vector in parts.items():
        matches = index.matches(part, vector, allowed)
        relevant |= matches.rows
        ranked.append(_best(access, index, Query(part, k, view.now), matches))
    hits = ranked[0] if len(ranked) == 1 else _in_turns(ranked, k)

    dropped["irrelevant"] = (allowed & ~relevant).nonzero()[0]
    relevant[[index.row_of[hit.memory.id] for hit in hits]] = False
    dropped["ranked lower"] = relevant.nonzero()[0]
    return Hits([replace(hit, memory=marked(hit.memory, view.now)) for hit in hits], _report(index, dropped))


def embed_query(access: Access, query: str) -> Vectors:
    access.require("read")
    return access.embed(query_parts(inputs.text("The query", query, inputs.MAX_MESSAGE)))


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
    if len(hits) == query.k and rewordings.is_crowded(index.cosines_among(hits)):
        wider = query._replace(k=query.k + rewordings.RESERVES)
        more = list(access.parts.ranker(wider, iter(matches)))[: wider.k]
        return rewordings.varied(more, index.cosines_among(more), query.k)
    return hits


def _in_turns(ranked: list[list[Hit]], k: int) -> list[Hit]:
    """The parts of a query take turns to choose a hit, so that each part gets its share."""
    chosen: dict[str, Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*ranked))):
        chosen.setdefault(hit.memory.id, hit)
    return sorted(list(chosen.values())[:k], key=lambda hit: -hit.score)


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
    rows = sorted(index.conditional if gate is read_gate else index.memories)
    # A scoped memory may shadow another, even if it is filtered out.
    rows = [row for row in rows if allowed[row] or index.memories[row].scope]
    reasons = {row: reason for row in rows if (reason := gate(index.memories[row], view))}
    keys = {m.key for row in rows if row not in reasons and (m := index.memories[row]).scope and m.key}
    same_key = [index.memories[row] for key in keys for row in index.rows_by_key[key] if row not in reasons]
    reasons |= dict.fromkeys(sorted(index.row_of[id] for id in shadowed(same_key)), "shadowed")
    dropped = defaultdict(list)
    for row, reason in reasons.items():
        if allowed[row]:
            dropped[reason].append(row)
    allowed[list(reasons)] = False
    return dropped
