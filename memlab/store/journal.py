"""The log as the store uses it: append an event, verify the whole log, and rebuild the memory rows from it.

Each event's hash covers the event before it, so the log is a chain. The chain has no secret: someone who can write
to the database can compute a new one, or cut the log short. Only a head that was kept elsewhere reveals that.
"""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from memlab import events
from memlab.errors import InvalidInput, Tampered
from memlab.events import ERASURES, Event
from memlab.schema import Memory, jsonable
from memlab.store.screen import Screen
from memlab.store.sql import Tx, links, log, memories


class Journal:
    """The one way to change a memory: append an event to the log, then apply it to the memory's row.

    A journal lasts for one transaction. It returns memories as they are stored, so sensitive ones are encrypted.
    """

    def __init__(self, tx: Tx, actor: str, now: datetime, screen: Screen) -> None:
        self.tx, self.actor, self.now, self.screen = tx, actor, now, screen
        self.seq, self._hash = log.head(tx)  # of the last event
        self.left_bytes = False  # whether it deleted text, which the database's files may still hold

    def next_id(self) -> str:
        """The id of the memory that the next event would create."""
        return events.short_id(self.tx.user_id, self.seq + 1)

    def create(self, data: dict[str, Any], text: dict[str, Any], vector: bytes, model: str) -> Memory:
        memory = events.apply(None, self.append("saved", self.next_id(), data, text))
        assert memory is not None
        memories.add(self.tx, [memory])
        memories.add_vector(self.tx, memory.id, vector, model, self.now)
        return memory

    def change(self, id: str, kind: str, text: dict[str, Any] | None = None, **data: Any) -> Memory:
        """Log one event about a memory. What a caller wrote goes in `text`, which can be erased."""
        before = memories.get(self.tx, id)
        after = events.apply(before, self.append(kind, id, data, text))
        assert before is not None and after is not None
        memories.change(self.tx, before, after)
        return after

    def erase(self, ids: Sequence[str], kind: str) -> None:
        """Log that these memories are gone, and delete their rows, their vectors and the text of their events."""
        for id in ids:
            self.append(kind, id, {})
        log.erase_texts(self.tx, memory_id=ids)
        memories.remove(self.tx, id=ids)
        memories.remove_vectors(self.tx, memory_id=ids)
        # Links between memories stay, as the log has them: they hold only ids, and join the versions that survive.
        links.remove(self.tx, memory_id=ids, kind=(*links.TO_MESSAGES, "task"))
        self.left_bytes |= bool(ids)

    def set_consents(self, categories: set[str]) -> None:
        for category in sorted(categories ^ log.consents(self.tx)):
            kind = "consented" if category in categories else "consent_withdrawn"
            self.append(kind, None, {"category": category})

    def append(
        self, kind: str, memory_id: str | None, data: dict[str, Any], text: dict[str, Any] | None = None
    ) -> Event:
        event = Event(self.tx.user_id, self.seq + 1, kind, memory_id, self.now, self.actor, jsonable(data))
        if text is not None:
            salt, text = secrets.token_hex(16), jsonable(text)
            event = replace(event, text=text, salt=salt, digest=events.sha256(salt, text))
        event = replace(event, hash=events.chain_hash(self._hash, event))
        log.append(self.tx, event)
        links.add(self.tx, events.links(event))
        self.seq, self._hash = event.seq, event.hash
        return event


def verify(tx: Tx, saved_head: str | None = None) -> int:
    """Returns the number of events. Raises `Tampered` at the first difference."""
    found = checked_log(tx)
    if saved_head is not None:
        _check_head(tx, found, saved_head)
    expected = {id: jsonable(memories.row(memory)) for id, memory in events.replay(found).items()}
    try:
        stored = {row.id: jsonable(row._asdict()) for row in tx.select(memories.table)}
    except (ValueError, TypeError):
        raise _tampered(tx, "a row of the memories table holds a value that cannot be read") from None
    for id in sorted(expected.keys() | stored.keys()):
        if id not in stored:
            raise _tampered(tx, f"memory {id} is in the log, but its row is missing")
        if id not in expected:
            raise _tampered(tx, f"memory {id} has a row but no event: it was added, or events were removed")
        if columns := [name for name, value in expected[id].items() if stored[id][name] != value]:
            raise _tampered(tx, f"the row of memory {id} differs from the log in: {', '.join(columns)}")
    if odd := set(links.find(tx, kind=links.TO_MEMORIES)) ^ _links(found):
        raise _tampered(tx, f"the links of memory {min(odd)[0]} differ from the log")
    return len(found)


def rebuild(tx: Tx) -> None:
    """Delete the memory rows and replay the log. A log that does not verify is not replayed."""
    found = checked_log(tx)
    memories.remove(tx)
    memories.add(tx, events.replay(found).values())
    links.remove(tx, kind=links.TO_MEMORIES)
    links.add(tx, _links(found))


def checked_log(tx: Tx) -> list[Event]:
    try:
        found = log.events(tx)
    except (ValueError, TypeError):
        raise _tampered(tx, f"event {log.first_unreadable(tx)} was edited and cannot be read") from None
    erased = {event.memory_id for event in found if event.kind in ERASURES}
    reasons_erased = max((n for n, event in enumerate(found, 1) if event.kind == "reasons_erased"), default=0)
    previous = ""
    for seq, event in enumerate(found, start=1):
        if event.seq != seq:
            raise _tampered(tx, f"event {seq} is missing: it was removed or moved")
        if event.hash != events.chain_hash(previous, event):
            raise _tampered(tx, f"event {seq} does not match its hash: it was edited or moved")
        if event.text is not None and event.digest != events.sha256(event.salt, event.text):
            raise _tampered(tx, f"the text of event {seq} was edited")
        was_erased = event.memory_id in erased if event.memory_id else seq < reasons_erased
        if event.digest and (event.text is None) != was_erased:
            raise _tampered(tx, f"the text of event {seq} was removed without an erasure, or put back")
        previous = event.hash
    return found


def _check_head(tx: Tx, found: list[Event], saved_head: str) -> None:
    position, _, hash = str(saved_head).partition(":")
    if not position.isdecimal():
        raise InvalidInput("A saved head looks like 12:ab34…, as `heads()` gives it.")
    if int(position) > len(found):
        raise _tampered(tx, f"the log ends at event {len(found)}, but once reached event {position}")
    if int(position) and found[int(position) - 1].hash != hash:
        raise _tampered(tx, f"event {position} differs from the saved head: the chain was rewritten")


def _links(found: Iterable[Event]) -> set[tuple[str, str, str]]:
    return {link for event in found for link in events.links(event)}


def _tampered(tx: Tx, what: str) -> Tampered:
    return Tampered(f"User {tx.user_id!r}: {what}.")
