"""Work out which parts of an export are new to this store. Nothing is written here.

An imported event names its `origin`, the event that it was copied from. The log never loses an event, so it can
always tell what this store has had before, even if that was erased since. Such things are left out. That is why a
second import adds nothing, and why an erased memory does not come back.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from memlab.events import ERASURES, Event, short_id
from memlab.schema import SUMMARY, Memory
from memlab.store.copies import Holdings, Ids, find_copies
from memlab.store.export_file import HOLDS, Export
from memlab.store.sql import Tx, links, log, memories, messages, tasks
from memlab.store.sql.queries import Link


def origin(event: Event) -> str:
    return str(event.data.get("origin", event.hash[:24]))


class ImportPlan:
    """`rows` are the file's memories. `ids` and `message_ids` turn an id in the file into an id in this store."""

    def __init__(self, tx: Tx, file: Export, events: list[Event], rows: dict[str, Memory]) -> None:
        self.file, self.rows, self.log = file, rows, log.events(tx)
        had = {origin(event): event for event in self.log}
        saves = [event for event in events if event.kind == "saved"]
        self._source = origin(saves[0]) if saves else ""  # it tells the exports of two stores apart
        self._had_records = {key for event in self.log for key in event.data.get("records", ())}

        known = {event.memory_id or "": had[origin(event)] for event in saves if origin(event) in had}
        self.ids = {id: event.memory_id or "" for id, event in known.items()}  # the writer adds the new ones
        self._present = {memory.id: memory for memory in memories.find(tx, id=self.ids.values())}
        self.copies = self._copies_of({id for id in rows.keys() & known if self.ids[id] not in self._present})
        self.erased = self.copies.memories
        gone_there = {event.memory_id for event in events if event.kind in ERASURES}
        self._gone_there = {event.memory_id for event in saves} & gone_there - known.keys() - rows.keys()
        self.events = [event for event in events if origin(event) not in had and self._is_wanted(event)]

        # If the person has given or withdrawn a consent in this store, that decision stands.
        decided = {event.data.get("category") for event in self.log}
        self.consents = log.consents(tx) | (set(file.consents) - decided)
        began_here = {self.ids[id] for id in rows if id in known and "origin" not in known[id].data}
        self._find_messages(tx, began_here)
        unwanted = self.copies.tasks | {task.id for task in tasks.find(tx)}
        unseen = {task.id for task in file.tasks if self._key("task", task.id) not in self._had_records}
        self.tasks = set() if began_here else unseen - unwanted

    def _is_wanted(self, event: Event) -> bool:
        """An import never erases a memory that is already here, and never places or lifts a hold on one."""
        if event.memory_id is None:  # such as a consent: only an empty log takes these
            return not self.log
        if event.memory_id in self.rows and event.memory_id not in self.erased:
            return event.kind not in ERASURES and not (event.kind in HOLDS and event.memory_id in self.ids)
        return event.memory_id in self._gone_there  # so that an older export cannot bring it back

    def _copies_of(self, erased: set[str]) -> Ids:
        """A newer export may hold new copies of an erased memory. The memories that are here already stay."""
        if not erased:
            return Ids()
        file, new = self.file, {id: memory for id, memory in self.rows.items() if id not in self.ids}
        ties = [Link(parent, "derived", id) for id, memory in new.items() for parent in memory.derived_from]
        ties += [Link(*link) for link in file.links if link.kind in (*links.MENTIONS, "task")]
        ties += [Link(*link) for link in file.links if link.kind == "summarised" and link.memory_id in new]
        found = [replace(memory, held=False) for memory in self.rows.values()]  # no hold here keeps a copy
        summaries = [memory for memory in new.values() if memory.type == SUMMARY]
        holdings = Holdings(file.user_id, found, ties, summaries, file.messages, file.tasks)
        return find_copies(holdings, Ids(erased))

    def _find_messages(self, tx: Tx, began_here: set[str]) -> None:
        """The log names the messages and tasks that were imported, but not those that were first written here.

        So if the file's memories began in this store, a task that is missing is taken as removed. If all those
        memories were erased too, so is a missing message from before that erasure.
        """
        kept = [self._present[id] for id in began_here & self._present.keys()]
        forgot_all = began_here and all(memory.erasure_requested for memory in kept)
        forgot_at = max((each.at for each in self.log if forgot_all and each.kind == "erased"), default=None)
        self.message_ids: dict[str, str] = {}
        self.messages: set[str] = set()
        for row in self.file.messages:
            key, twin = self._key(row.id), messages.get(tx, row.id)
            is_here = twin is not None and (began_here or twin.content in (row.content, ""))
            was_here = is_here or key in self._had_records
            renamed = messages.get(tx, key) if was_here else twin  # another message has its id
            self.message_ids[row.id] = key if renamed else row.id
            if not was_here and not (forgot_at and row.created_at <= forgot_at):
                self.messages.add(row.id)

    def record_keys(self) -> list[str]:
        """What the log keeps about the messages and tasks that are imported."""
        return sorted([*map(self._key, self.messages), *(self._key("task", id) for id in self.tasks)])

    def _key(self, *parts: str) -> str:
        return short_id(self._source, *parts)

    def with_ids_here(self, data: dict[str, Any]) -> dict[str, Any]:
        """An event's data with this store's ids. A memory that is left out gets an id that names nothing."""

        def here(id: str) -> str:
            return self.ids.get(id) or self._key(id)

        changed = data | {name: here(data[name]) for name in ("replaces", "by", "cause") if data.get(name)}
        if "derived_from" in data:
            changed["derived_from"] = [here(id) for id in data["derived_from"]]
        if data.get("message_id") in self.message_ids:
            changed["message_id"] = self.message_ids[data["message_id"]]
        return changed

    def links(self, added: Collection[str]) -> Iterator[tuple[str, str, str]]:
        """The new links to messages and tasks. The links between memories come with the events."""
        for id, kind, target in self.file.links:
            if id in self.rows and id not in self.erased:
                if kind == "task" and target in self.tasks:
                    yield self.ids[id], kind, target
                elif kind in links.TO_MESSAGES and (id in added or target in self.messages):
                    yield self.ids[id], kind, self.message_ids.get(target) or self._key(target)
