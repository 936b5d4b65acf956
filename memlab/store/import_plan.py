"""Work out which parts of an export are new to this store. Nothing is written here.

An imported event names its `origin`, the event that it was copied from. The log never loses an event, so it can
always tell what this store has had before, even if that was erased since. Such things are left out. That is why a
second import adds nothing, and why an erased memory does not come back.
"""

import json
from collections.abc import Collection, Iterator
from typing import Any

from memlab.events import ERASURES, Event, short_id
from memlab.schema import SUMMARY, Memory
from memlab.store.copies import replies
from memlab.store.export_file import HOLDS, Export, TaskRow
from memlab.store.quotes import Quotes
from memlab.store.sql import links, log, memories, messages, records
from memlab.store.sql.transaction import Tx
from memlab.store.traces import Traces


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
        self._present = {memory.id: memory for memory in memories.several(tx, self.ids.values())}
        self.erased = {id for id in rows if id in known and self.ids[id] not in self._present}
        self._follow_erasures(known)
        gone_there = {event.memory_id for event in events if event.kind in ERASURES}
        self._gone_there = {event.memory_id for event in saves} & gone_there - known.keys() - rows.keys()
        self.events = [event for event in events if origin(event) not in had and self._is_wanted(event)]

        # If the person has given or withdrawn a consent in this store, that decision stands.
        decided = {event.data.get("category") for event in self.log}
        self.consents = log.consents(tx) | (set(file.consents) - decided)
        began_here = {self.ids[id] for id in rows if id in known and "origin" not in known[id].data}
        self._find_messages(tx, began_here)
        self.tasks = {task.id for task in file.tasks if not began_here and self._is_new_task(tx, task)}

    def _is_wanted(self, event: Event) -> bool:
        """An import never erases a memory that is already here, and never places or lifts a hold on one."""
        if event.memory_id is None:  # such as a consent: only an empty log takes these
            return not self.log
        if event.memory_id in self.rows and event.memory_id not in self.erased:
            return event.kind not in ERASURES and not (event.kind in HOLDS and event.memory_id in self.ids)
        return event.memory_id in self._gone_there  # so that an older export cannot bring it back

    def _follow_erasures(self, known: Collection[str]) -> None:
        """A newer export may hold new copies of an erased memory: messages, summaries and derived memories."""
        self.copies: set[str] = set()  # the ids of such messages and tasks
        self._quotes, self._traces, found, file = Quotes(), Traces([]), set(self.erased), self.file
        new = [memory for memory in self.rows.values() if memory.id not in known]
        while found:
            self.erased |= found
            for id in found:
                self._quotes.add(self.rows[id].content, self.rows[id])
            tied = (link for link in file.links if link.memory_id in found and link.kind != "summarised")
            self.copies |= {link.target for link in tied}
            claims = (self.rows[id] for id in self.erased if self.rows[id].type != SUMMARY)
            kept = (m.content for m in self.rows.values() if m.id not in self.erased and m.type != SUMMARY)
            self._traces = Traces([memory.content for memory in claims], [file.user_id, *kept])
            self.copies |= {row.id for row in file.messages if self._holds_erased_text(row.content)}
            self.copies |= replies(file.messages, self.copies)
            summarising = (link for link in file.links if link.kind == "summarised")
            summaries = {link.memory_id for link in summarising if link.target in self.copies}
            found = {each.id for each in new if each.id in summaries or self._is_copy(each)} - self.erased

    def _holds_erased_text(self, text: str) -> bool:
        return bool(self._quotes.found_in(text)) or self._traces.found_in(text)

    def _is_copy(self, memory: Memory) -> bool:
        quotes_one = memory.type == SUMMARY and self._holds_erased_text(memory.content)
        return bool(quotes_one or self.erased.intersection(memory.derived_from))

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

    def _is_new_task(self, tx: Tx, task: TaskRow) -> bool:
        is_copy = task.id in self.copies or self._holds_erased_text(
            json.dumps(task.state, ensure_ascii=False)
        )
        return not (is_copy or self._key("task", task.id) in self._had_records or records.tasks(tx, task.id))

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
        for id, kind, target in ((each.memory_id, each.kind, each.target) for each in self.file.links):
            if id in self.rows and id not in self.erased:
                if kind == "task" and target in self.tasks:
                    yield self.ids[id], kind, target
                elif kind in links.TO_MESSAGES and (id in added or target in self.messages):
                    yield self.ids[id], kind, self.message_ids.get(target) or self._key(target)
