"""Keep rewordings of one fact from taking every place in a search. Their vectors tell them apart from other facts."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from memlab._support.display import Table
from memlab.embedding import Vectors
from memlab.ranking import Hit
from memlab.schema import Memory
from memlab.store import sql
from memlab.store.access import Access

RESERVES = 30  # further hits to choose from when the best ones repeat each other
CROWDED = 0.75  # hits repeat each other if nearly all have at least this cosine with one of them
SAME_POINT = 0.65  # among such hits, two with at least this cosine make the same point
ALIKE = 0.6  # from this cosine up, two memories may be rewordings, or only look alike
_NAME_OR_NUMBER = re.compile(r"(?<=\w )[A-ZÁÉÍÓÚÑ]\w+|\d+")


def is_crowded(cosines: Any) -> bool:
    """Whether nearly all of these hits say the same thing.

    `cosines[i, j]` is the cosine between hits i and j.
    """
    return bool((cosines >= CROWDED).sum(axis=1).max() >= max(len(cosines) - 1, 3))


def varied(hits: Sequence[Hit], cosines: Any, k: int) -> list[Hit]:
    """The best `k` hits, but one point gets about half of the places at most while other hits are waiting."""
    # Vectors barely tell "lesson 3" from "lesson 4", or Alpha from Beta, so names and numbers must agree too.
    particulars = np.array([hash(frozenset(_NAME_OR_NUMBER.findall(hit.memory.content))) for hit in hits])
    same_point = (cosines >= SAME_POINT) & (particulars[:, None] == particulars)
    is_surplus = [same_point[i, :i].sum() >= k / 2 for i in range(len(hits))]
    chosen = sorted(range(len(hits)), key=lambda i: is_surplus[i])[:k]  # the surplus ones go to the back
    return [hits[i] for i in sorted(chosen)]


def distinct(access: Access, memories: Sequence[Memory]) -> Table[Memory]:
    """These memories, without each one that is close in meaning to an earlier one."""
    vectors = stored_vectors(access, memories)
    found = [memory for memory in memories if memory.id in vectors]  # another writer may have erased one
    matrix = np.array([vectors[memory.id] for memory in found])
    return Table(each for n, each in enumerate(found) if not (matrix[:n] @ matrix[n] >= ALIKE).any())


def stored_vectors(access: Access, memories: Sequence[Memory]) -> dict[str, Vectors]:
    """The vectors of those of these memories that this view reaches, by id."""
    with access.reading("read") as tx:
        stored = sql.memories.with_vectors(tx, id=[memory.id for memory in memories])
    return {m.id: access.vault.vector(m, each) for m, each, _ in stored if each and access.reaches(m)}
