"""Keep the indexes of recent users in memory, and bring each up to date with its user's log.

Any process may write to the log. So a search first compares the last event of the log with the last event that
the index has seen, and reads the memories that changed in between.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np

from memlab.embedding import Vectors, mismatch, signature
from memlab.errors import MemlabError, StorageError
from memlab.events import ERASURES
from memlab.index import Index
from memlab.store.journal import Journal
from memlab.store.sql import log, memories
from memlab.store.sql.database import Database
from memlab.store.sql.memories import Stored
from memlab.store.vault import Vault

MAX_USERS = 256
MAX_MEMORIES = 200_000  # over all cached users; the index in use stays, whatever its size

Head = tuple[int, str]  # the position and hash of a user's last event


@dataclass
class _Entry:
    index: Index | None = None
    model: str = ""
    dimensions: int = 0
    head: Head = (0, "")  # the last event that the index has seen
    turns: dict[str, Vectors] = field(default_factory=dict)  # of past turns, by a hash of their text
    lock: threading.RLock = field(default_factory=threading.RLock)


class IndexCache:
    def __init__(self, database: Database, vault: Vault) -> None:
        self._database, self._vault = database, vault
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def current(self, user_id: str, model: str, dimensions: int) -> Iterator[Index]:
        """The user's index, up to date with what any process has committed."""
        with (entry := self._entry(user_id)).lock:
            if entry.model != model:
                entry.index, entry.model, entry.dimensions = None, model, dimensions
            if entry.index is None or entry.head != self._database.head(user_id):
                entry.index = self._catch_up(entry, user_id)
            yield entry.index

    @contextmanager
    def turn_vectors(self, user_id: str) -> Iterator[dict[str, Vectors]]:
        with (entry := self._entry(user_id)).lock:
            yield entry.turns

    def drop_turns(self, user_id: str) -> None:
        if entry := self._entries.get(user_id):
            entry.turns = {}

    def _entry(self, user_id: str) -> _Entry:
        with self._lock:
            entry = self._entries[user_id] = self._entries.get(user_id) or _Entry()
            self._entries.move_to_end(user_id)
            return entry

    def refresh(self, journal: Journal) -> None:
        """Catch up straight after a write, if the user's index is in memory.

        An erased text then leaves the index at once. And the next search, which a person is waiting for, does not
        pay for the write: catching up costs more than the rest of a search over a thousand memories.
        """
        if entry := self._entries.get(journal.tx.user_id):
            with entry.lock, suppress(MemlabError):  # the write stands, and the next search reports the fault
                if entry.index and entry.head == journal.start and not journal.left_bytes:
                    # Nobody else has written in between, so there is no need to read anything back.
                    index, entry.index, entry.head = entry.index, None, journal.head
                    entry.index = self._load(entry, index, journal.written.values())
                elif entry.index:
                    entry.index = self._catch_up(entry, journal.tx.user_id)

    def drop(self) -> None:
        with self._lock:
            self._entries.clear()

    def _catch_up(self, entry: _Entry, user_id: str) -> Index:
        index, entry.index = entry.index, None  # if this fails half-way, the next search starts afresh
        with self._database.read(user_id) as tx:
            events = log.outline(tx, entry.head[0]) if index else []
            same_log = bool(events) and (events[0].seq, events[0].hash) == entry.head  # not a restored backup
            erased = {event.memory_id for event in events[1:] if event.kind in ERASURES}
            # An index that is mostly empty rows is built again, as is one whose log was swapped.
            if index and same_log and len(index.memories) - len(erased) >= index.size / 2:
                for id in erased & index.row_of.keys():
                    index.remove(id)
                changed = {event.memory_id for event in events[1:] if event.memory_id} - erased
                entry.head = events[-1].seq, events[-1].hash
                return self._load(entry, index, memories.with_vectors(tx, changed))
            entry.head, everything = log.head(tx), memories.with_vectors(tx)
        self._make_room(len(everything))
        return self._load(entry, Index(entry.dimensions), everything)

    def _load(self, entry: _Entry, index: Index, found: Iterable[Stored]) -> Index:
        new, vectors = [], []
        for stored, vector, made_by in found:
            memory = self._vault.opened(stored)
            if memory.id in index.row_of:
                index.update(memory)
                continue
            if vector is None:
                raise StorageError(f"Memory {memory.id} has no vector. Run `memlab reindex DB`.")
            if memory.sensitive:
                vector = (
                    bytes(4 * entry.dimensions) if memory.locked else self._vault.unseal(vector, memory.id)
                )
            if (theirs := signature(str(made_by), len(vector) // 4)) != entry.model:
                raise mismatch(self._database.name, theirs, entry.model)
            new.append(memory)
            vectors.append(vector)
        if new:
            index.add(new, np.frombuffer(b"".join(vectors), "<f4").reshape(len(new), entry.dimensions))
        return index

    def _make_room(self, needed: int) -> None:
        with self._lock:
            sizes = [index.size if (index := entry.index) else 0 for entry in self._entries.values()]
            while len(sizes) > MAX_USERS or (len(sizes) > 1 and needed + sum(sizes) > MAX_MEMORIES):
                self._entries.popitem(last=False)
                sizes.pop(0)
