"""Inspection: show a person what is stored about them, and what was.

It does not ask the read gate, so it also shows what is replaced, restricted or expired. Never give it to a model.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from datetime import datetime
from itertools import chain, islice
from typing import Any

from memlab import timeline
from memlab._support import inputs
from memlab.events import Event, replay
from memlab.gate import View, out_of_date, set_aside, too_early
from memlab.schema import Memory, jsonable
from memlab.store import usage
from memlab.store.access import Access, marked, not_found
from memlab.store.export_file import FORMAT
from memlab.store.history import in_order
from memlab.store.messages_shown import inspectable
from memlab.store.sql import links, log, memories, messages, records
from memlab.store.sql.transaction import Tx


def all_versions(access: Access, after: int = 0, limit: int | None = None) -> list[Memory]:
    with access.reading("inspect") as tx:
        shown = (_shown(access, batch, access.now()) for batch in memories.batches(tx, limit, after=after))
        return list(islice(chain.from_iterable(shown), limit))


def history(access: Access, id: str) -> list[Memory]:
    with access.reading("inspect") as tx:
        return _shown(access, in_order(tx, access.load(tx, id)), access.now())


def as_of(access: Access, when: datetime) -> list[Memory]:
    """What the store held to be current at that instant: replay the log up to then."""
    with access.reading("inspect") as tx:
        logged = log.events(tx)
        then = replay(logged, when)
        view = View(access.user_id, when, versions=_versions_at(tx, then.values(), when))
    earlier = _replaced_by_then(logged, when)
    current = (each for each in then.values() if each.is_active and each.id not in earlier)
    in_date = [each for each in current if not (out_of_date(each, view) or too_early(each, view))]
    return _shown(access, in_date, when)


def _replaced_by_then(logged: list[Event], when: datetime) -> set[str]:
    """The versions that had been replaced by then. Dates alone can miss one, if a clock was set back."""
    ids: set[str] = set()
    # These end on a date of their own.
    timed = {event.memory_id for event in logged if event.kind in ("end_set", "overruled", "reinstated")}
    for event in reversed(logged):
        if event.kind == "saved" and (event.at <= when or event.memory_id in ids):
            ids |= {event.data["replaces"]} - timed
    return ids


def true_at(access: Access, when: datetime) -> list[Memory]:
    """What was true at that instant, going by all that the store knows today."""
    with access.reading("inspect") as tx:
        by_fact = defaultdict(list)
        for each in map(access.vault.opened, memories.everything(tx)):
            by_fact[each.key or (each.id,), each.scope].append(each)
        true = [each for versions in by_fact.values() for each in timeline.true_at(versions, when)]
        sources = _versions_at(tx, true, when)
    backed = [each for each in true if when < each.created_at or each.sources.within(sources)]
    shown = [marked(each, access.now()) for each in backed if access.reaches(each) and not set_aside(each)]
    return sorted(shown, key=lambda each: each.position)


def _versions_at(tx: Tx, found: Iterable[Memory], when: datetime) -> dict[str, Any]:
    """The version that each of these memories' sources had at that instant."""
    published = records.source_history(tx, {source for memory in found for source in memory.sources})
    return {row.source_id: row.version for row in published if row.at <= when}


def events(access: Access, id: str | None = None, after: int = 0, limit: int | None = None) -> list[Event]:
    id = inputs.optional(inputs.label, "The memory id", id)
    with access.reading("inspect") as tx:
        found = list(islice(_events(access, tx, id, after, limit), limit))
    if id is not None and not found and not after:
        raise not_found()
    return found


def export(access: Access) -> dict[str, Any]:
    with access.reading("inspect") as tx:
        now = access.now()
        shown = _shown(access, memories.everything(tx), now)
        ids = {memory.id for memory in shown}
        everything = {
            "format": FORMAT,
            "user_id": access.user_id,
            "exported_at": now,
            "memories": [memory.to_dict() for memory in shown],
            "consents": sorted(log.consents(tx)),
            "messages": [asdict(message) for message in inspectable(access, tx, messages.dated(tx))],
            "tasks": [task._asdict() for task in records.tasks(tx) if access.reaches_record(task)],
            "links": [
                link._asdict() for link in links.everything(tx) if access.unlimited or link.memory_id in ids
            ],
            "events": [asdict(event) for event in _events(access, tx)],
            "usage": usage.retained(access, tx) if access.unlimited else [],
        }
    return dict(jsonable(everything))


def _events(
    access: Access, tx: Tx, id: str | None = None, after: int = 0, batch: int | None = None
) -> Iterator[Event]:
    """The events that this actor reaches, read from the log a batch at a time."""
    while found := log.events(tx, id, after=after, limit=batch):
        after = found[-1].seq
        if not access.unlimited:
            about = memories.several(tx, {event.memory_id for event in found if event.memory_id})
            reached = {memory.id for memory in about if access.reaches(memory)}
            found = [event for event in found if event.memory_id in reached]
        yield from (_readable(access, event) for event in found)


def _readable(access: Access, event: Event) -> Event:
    text = event.text and {name: value for name, value in event.text.items() if name != "fingerprint"}
    if text and text.get("sensitive"):
        text["content"] = access.vault.unseal_text(text["content"], event.memory_id or "")
    return replace(event, text=text, salt=None)


def _shown(access: Access, stored: list[Memory], now: datetime) -> list[Memory]:
    return [access.opened(memory, now) for memory in stored if access.reaches(memory)]
