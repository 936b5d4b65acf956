"""Keep the indexes of recent users in memory, and bring each up to date with its user's log.

Any process may write to the log. So a search first reads the events since the last one that the index has seen,
and then the memories that those events changed.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from memlab.embedding import Vectors, mismatch, signature
from memlab.errors import MemlabError, StorageError
from memlab.events import ERASURES
from memlab.index import Index
from memlab.store.sql import Tx, log, memories
from memlab.store.sql.database import Database
from memlab.store.sql.queries import Stored
from memlab.store.vault import Vault

MAX_USERS = 256
MAX_MEMORIES = 200_000  # over all cached users; the index in use stays, whatever its size


@dataclass
class _Entry:
    index: Index | None = None
    model: str = ""
    dimensions: int = 0
    head: tuple[int, str] = (0, "")  # the position and hash of the last event that the index has seen
    turns: dict[str, Vectors] = field(default_factory=dict)  # of past turns, by a hash of their text
    lock: threading.RLock = field(default_factory=threading.RLock)


class IndexCache:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database, self._vault = database, vault
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def entry(self, user_id: str) -> Iterator[_Entry]:
        """What is cached for this user, for one thread at a time."""
        with self._lock:
            entry = self._entries.setdefault(user_id, _Entry())
            self._entries.move_to_end(user_id)
        with entry.lock:
            yield entry

    @contextmanager
    def current(self, user_id: str, model: str, dimensions: int) -> Iterator[Index]:
        """The user's index, up to date with what any process has committed."""
        with self.entry(user_id) as entry:
            if entry.model != model:
                entry.index, entry.model, entry.dimensions = None, model, dimensions
            yield self._catch_up(entry, user_id)

    def after_erasure(self, user_id: str) -> None:
        """An erased text leaves this process's memory at once, without waiting for the next search."""
        if entry := self._entries.get(user_id):
            with entry.lock, suppress(MemlabError):  # the next search reports any fault
                entry.turns = {}
                if entry.index:
                    self._catch_up(entry, user_id)

    def drop(self) -> None:
        with self._lock:
            self._entries.clear()

    def _catch_up(self, entry: _Entry, user_id: str) -> Index:
        index, entry.index = entry.index, None  # if this fails half-way, the next search starts afresh
        with self._database.read(user_id) as tx:
            head = log.head(tx)
            changed = None if index is None else [] if head == entry.head else _changed(tx, index, entry.head)
            if index is None or changed is None:
                index, changed = Index(entry.dimensions), memories.with_vectors(tx)
                self._make_room(len(changed))
        self._load(entry, index, changed)
        entry.index, entry.head = index, head
        return index

    def _load(self, entry: _Entry, index: Index, found: list[Stored]) -> None:
        new, vectors = [], []
        for stored, numbers, made_by in found:
            memory = self._vault.opened(stored)
            if memory.id in index.row_of:
                index.update(memory)
                continue
            if numbers is None:
                raise StorageError(f"Memory {memory.id} has no vector. Run `memlab reindex DB`.")
            vector = np.zeros(entry.dimensions) if memory.locked else self._vault.vector(memory, numbers)
            if (theirs := signature(str(made_by), len(vector))) != entry.model:
                raise mismatch(self._database.name, theirs, entry.model)
            new.append(memory)
            vectors.append(vector)
        if new:
            index.add(new, np.array(vectors, np.float32))

    def _make_room(self, needed: int) -> None:
        with self._lock:
            sizes = [index.size if (index := entry.index) else 0 for entry in self._entries.values()]
            while len(sizes) > MAX_USERS or (len(sizes) > 1 and needed + sum(sizes) > MAX_MEMORIES):
                self._entries.popitem(last=False)
                sizes.pop(0)


def _changed(tx: Tx, index: Index, seen: tuple[int, str]) -> list[Stored] | None:
    """Take out of the index what was erased since the event `seen`, and return the other memories that changed.

    None means that the index must be built again: it would be mostly empty rows, or a backup has replaced the log.
    """
    events = log.events(tx, after=seen[0] - 1)
    if not events or (events[0].seq, events[0].hash) != seen:
        return None
    erased = {event.memory_id for event in events[1:] if event.kind in ERASURES}
    if len(index.memories) - len(erased) < index.size / 2:
        return None
    for id in index.row_of.keys() & erased:
        index.remove(id)
    return memories.with_vectors(tx, id={event.memory_id for event in events[1:] if event.memory_id})
