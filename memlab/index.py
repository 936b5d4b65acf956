"""One user's vectors and words, in memory. Like the memory rows, it can be dropped and rebuilt."""

import math
import sys
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memlab import ranking
from memlab._support.text import terms
from memlab.embedding import Vectors
from memlab.gate import END_OF_TIME, View, read_gate
from memlab.schema import Memory

Mask = NDArray[np.bool_]
EMPTY = -1
USE_FAISS = sys.platform != "darwin"  # on macOS, faiss and torch bring two OpenMP runtimes that clash


class FaissVectors:
    """Exact search: every vector is compared with the query."""

    def __init__(self, dimensions: int) -> None:
        import faiss

        self._faiss: Any = faiss
        self._index = faiss.IndexFlatIP(dimensions)

    def add(self, vectors: Vectors) -> None:
        self._index.add(vectors)

    def matrix(self) -> Vectors:
        """The stored vectors themselves, not a copy. It is valid until the next `add`."""
        numbers: Vectors = self._faiss.rev_swig_ptr(self._index.get_xb(), self._index.ntotal * self._index.d)
        return numbers.reshape(-1, self._index.d)

    def cosines(self, query: Vectors, allowed: Mask) -> Vectors:
        """The cosine with each vector; 0 where it is negative or the vector is not allowed."""
        cosines, pointer = np.empty(self._index.ntotal, np.float32), self._faiss.swig_ptr
        query = np.ascontiguousarray(query, np.float32).reshape(self._index.d)
        self._faiss.fvec_inner_products_ny(
            pointer(cosines), pointer(query), self._index.get_xb(), self._index.d, self._index.ntotal
        )
        found: Vectors = np.maximum(cosines, 0) * allowed
        return found


class NumpyVectors:
    """The same search without faiss."""

    def __init__(self, dimensions: int) -> None:
        self._numbers, self._dimensions = array("f"), dimensions

    def add(self, vectors: Vectors) -> None:
        self._numbers.frombytes(vectors.tobytes())

    def matrix(self) -> Vectors:
        return np.frombuffer(self._numbers, np.float32).reshape(-1, self._dimensions)

    def cosines(self, query: Vectors, allowed: Mask) -> Vectors:
        cosines: Vectors = np.maximum(self.matrix() @ query, 0) * allowed
        return cosines


class Words:
    """BM25, as a share of what a text would score by holding every term of the query."""

    K1, B = 1.2, 0.75

    def __init__(self) -> None:
        self._lengths = array("f")  # of each text, in terms
        self._texts = self._total = 0
        self._rows: dict[str, array[int]] = defaultdict(lambda: array("q"))  # the texts that hold each term
        self._counts: dict[str, array[float]] = defaultdict(lambda: array("f"))  # and how often

    def add(self, text: str) -> None:
        self._lengths.append(0)
        self.put(len(self._lengths) - 1, text)

    def put(self, row: int, text: str) -> None:
        """Count a text in a row that is empty."""
        found = terms(text)
        for term, count in Counter(found).items():
            place = bisect_left(self._rows[term], row)
            self._rows[term].insert(place, row)
            self._counts[term].insert(place, count)
        self._lengths[row] = len(found)
        self._texts, self._total = self._texts + 1, self._total + len(found)

    def remove(self, row: int, text: str) -> None:
        """Empty the row that holds this text. A term that no other text holds goes with it."""
        found = terms(text)
        for term in set(found):
            place = bisect_left(self._rows[term], row)
            del self._rows[term][place], self._counts[term][place]
            if not self._rows[term]:
                del self._rows[term], self._counts[term]
        self._lengths[row] = 0
        self._texts, self._total = self._texts - 1, self._total - len(found)

    def shares(self, query: str) -> Vectors:
        texts, size, possible = self._texts, len(self._lengths), 0.0
        rows, counts, idfs = array("q"), array("f"), array("f")  # an entry for each term in each text
        for term, repeats in Counter(terms(query)).items():
            holders = len(self._rows.get(term, ()))
            idf = repeats * math.log(1 + (texts - holders + 0.5) / (holders + 0.5))
            possible += idf
            if holders:
                rows += self._rows[term]
                counts += self._counts[term]
                idfs += array("f", [idf]) * holders
        if not rows:
            return np.zeros(size, np.float32)
        where, often = np.asarray(rows), np.asarray(counts)
        length = np.asarray(self._lengths)[where] * (texts / self._total)  # 1 for an average text
        points = np.asarray(idfs) * often * (self.K1 + 1) / (often + self.K1 * (1 - self.B + self.B * length))
        return np.minimum(np.bincount(where, points, size) / possible, 1).astype(np.float32)


class Index:
    """A row for each version of a memory. It keeps facts about them, and the read gate judges at each search."""

    def __init__(self, dimensions: int) -> None:
        self.memories: dict[int, Memory] = {}  # by row; an erased memory leaves its row empty
        self.row_of: dict[str, int] = {}
        self.rows_by_key: dict[str | None, set[int]] = defaultdict(set)
        self.conditional: set[int] = set()  # the rows that the read gate might drop
        self.with_sources: dict[int, Memory] = {}
        self._type_numbers: dict[str, int] = {}
        self._types = array("h")  # the number of each row's type, or EMPTY
        self._starts = array("d")  # each row's valid_from
        self._vectors = (FaissVectors if USE_FAISS else NumpyVectors)(dimensions)
        self._words = Words()

    @property
    def size(self) -> int:
        """The number of rows, empty ones included."""
        return len(self._types)

    def add(self, memories: Sequence[Memory], vectors: Vectors) -> None:
        self._vectors.add(vectors)
        for row, memory in enumerate(memories, start=self.size):
            self._types.append(EMPTY)
            self._starts.append(0)
            self._words.add(_searchable(memory))
            self._file(row, memory)

    def update(self, memory: Memory) -> None:
        """A version's text never changes. Its status and dates do, and a repeat may give it a key or a type."""
        row = self.row_of[memory.id]
        old = self._unfile(row)
        if old.key != memory.key:
            self._words.remove(row, _searchable(old))
            self._words.put(row, _searchable(memory))
        self._file(row, memory)

    def remove(self, id: str) -> None:
        """Leave nothing of an erased memory: not its text, its words or its vector."""
        row = self.row_of[id]
        self._words.remove(row, _searchable(self._unfile(row)))
        self._vectors.matrix()[row] = 0
        self._types[row], self._starts[row] = EMPTY, 0

    def _file(self, row: int, memory: Memory) -> None:
        self.memories[row], self.row_of[memory.id] = memory, row
        self._types[row] = self._type_numbers.setdefault(memory.type, len(self._type_numbers))
        self._starts[row] = memory.valid_from.timestamp()
        self.rows_by_key[memory.key].add(row)
        if memory.sources:
            self.with_sources[row] = memory
        if not _is_unconditional(memory):
            self.conditional.add(row)

    def _unfile(self, row: int) -> Memory:
        memory = self.memories.pop(row)
        del self.row_of[memory.id]
        self.rows_by_key[memory.key].remove(row)
        if not self.rows_by_key[memory.key]:
            del self.rows_by_key[memory.key]
        self.with_sources.pop(row, None)
        self.conditional.discard(row)
        return memory

    def of_types(self, types: Sequence[str], exclude: Sequence[str] = ()) -> Mask:
        """The rows of these types, or of any if none is named, but for those to exclude."""
        wanted = [(type in types or not types) and type not in exclude for type in self._type_numbers]
        mask: Mask = np.array([*wanted, False]).take(self._types)  # EMPTY is -1, so it gets the last entry
        return mask

    def between(self, since: datetime | None, until: datetime | None) -> Mask:
        """The rows that became true at `since` or later, and before `until`."""
        starts = np.array(self._starts)
        first, last = since.timestamp() if since else -np.inf, until.timestamp() if until else np.inf
        return (first <= starts) & (starts < last)

    def matches(self, query: str, vector: Vectors, allowed: Mask) -> "Matches":
        return Matches(
            self.memories, self._vectors.cosines(vector, allowed), self._words.shares(query), allowed
        )

    def cosines_among(self, hits: Sequence[ranking.Hit]) -> Vectors:
        vectors = self._vectors.matrix()[[self.row_of[hit.memory.id] for hit in hits]]
        return vectors @ vectors.T


class Matches:
    """The allowed memories that are relevant to a query. Looping over it gives the most relevant first."""

    def __init__(self, memories: dict[int, Memory], cosines: Vectors, words: Vectors, allowed: Mask) -> None:
        self._memories, self._cosines, self._words = memories, cosines, words
        self._relevance = ranking.relevance(cosines, words)
        self.rows: Mask = allowed & (self._relevance >= ranking.MIN_RELEVANCE)

    def __iter__(self) -> Iterator[ranking.Match]:
        for row in _best_first(self._relevance, self.rows.nonzero()[0]):
            numbers = self._relevance.item(row), self._cosines.item(row), self._words.item(row)
            yield ranking.Match(self._memories[row], *numbers)


def _is_unconditional(memory: Memory) -> bool:
    """Whether the gate admits it for its owner in any scope, for any purpose and for ever. A search need not ask."""
    return not any(read_gate(memory, View(memory.user_id, now)) for now in (memory.created_at, END_OF_TIME))


def _searchable(memory: Memory) -> str:
    """The key counts as words too, so "my project" finds "Works on Beta" under the key current_project."""
    about = "" if memory.type == "conversation_summary" else memory.key or ""
    return "" if memory.locked else f"{about} {memory.content}"


def _best_first(values: Vectors, rows: NDArray[np.intp], batch: int = 32) -> Iterator[int]:
    """The rows by falling value, the newer first in a tie. In batches, since few are usually needed."""
    while len(rows):
        remaining = values[rows]
        cut = np.partition(remaining, -batch)[-batch] if len(rows) > batch else -np.inf
        top, rows = rows[remaining >= cut], rows[remaining < cut]
        yield from top[np.lexsort((top, values[top]))][::-1].tolist()
        batch *= 8
