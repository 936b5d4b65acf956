"""Inspection: show a person what is stored about them, and what was.

It does not ask the read gate, so it also shows what is replaced, restricted or expired. Never give it to a model.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import date, datetime
from itertools import chain, islice
from typing import Any

from memlab import timeline
from memlab._support import inputs
from memlab._support.display import Table
from memlab._support.inputs import Count, Instant, Label, Position
from memlab.events import Event, replay
from memlab.gate import View, out_of_date, set_aside, too_early
from memlab.schema import Memory, jsonable
from memlab.store import usage
from memlab.store.access import Access, marked, not_found
from memlab.store.export_file import FORMAT
from memlab.store.history import in_order
from memlab.store.mentions import inspectable
from memlab.store.sql import Tx, links, log, memories, messages, sources, tasks


def all_versions(access: Access, *, after: Position = 0, limit: Count | None = None) -> Table[Memory]:
    """Every version that is stored, whatever its state."""
    with access.reading("inspect") as tx:
        shown = (_shown(access, batch, access.now()) for batch in memories.batches(tx, limit, after))
        return Table(islice(chain.from_iterable(shown), limit))


def history(access: Access, id: str) -> Table[Memory]:
    """All versions, oldest first, given the id of any."""
    with access.reading("inspect") as tx:
        return _shown(access, in_order(tx, access.load(tx, id)), access.now())


def as_of(access: Access, when: Instant) -> Table[Memory]:
    """What was known then: the memories that were current at that instant, except those since erased."""
    with access.reading("inspect") as tx:
        logged = log.events(tx)
        then = replay(logged, when)
        view = View(access.user_id, when, versions=sources.versions(tx, then.values(), when))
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


def true_at(access: Access, when: date) -> Table[Memory]:
    """What was true then, going by all that is known today."""
    when = inputs.instant("when", inputs.moment("when", when, access.timezone))
    with access.reading("inspect") as tx:
        by_fact = defaultdict(list)
        for each in map(access.vault.opened, memories.find(tx)):
            by_fact[each.key or (each.id,), each.scope].append(each)
        true = [each for versions in by_fact.values() for each in timeline.true_at(versions, when)]
        published = sources.versions(tx, true, when)
    backed = [each for each in true if when < each.created_at or each.sources.within(published)]
    shown = [marked(each, access.now()) for each in backed if access.reaches(each) and not set_aside(each)]
    return Table(sorted(shown, key=lambda each: each.position))


def events(
    access: Access, id: Label | None = None, *, after: Position = 0, limit: Count | None = None
) -> Table[Event]:
    """The log, or the part of it about one memory."""
    with access.reading("inspect") as tx:
        found = Table(islice(_events(access, tx, after, limit, **{"memory_id": id} if id else {}), limit))
    if id and not found and not after:
        raise not_found()
    return found


def export(access: Access) -> dict[str, Any]:
    """Everything that is stored about this user, ready for JSON."""
    with access.reading("inspect") as tx:
        now = access.now()
        shown = _shown(access, memories.find(tx), now)
        ids = {memory.id for memory in shown}
        everything = {
            "format": FORMAT,
            "user_id": access.user_id,
            "exported_at": now,
            "memories": [memory.to_dict() for memory in shown],
            "consents": sorted(log.consents(tx)),
            "messages": [asdict(message) for message in inspectable(access, tx, messages.find(tx))],
            "tasks": [task._asdict() for task in access.reached(tasks.find(tx))],
            "links": [link._asdict() for link in links.find(tx) if access.unlimited or link.memory_id in ids],
            "events": [asdict(event) for event in _events(access, tx)],
            "usage": usage.retained(access, tx) if access.unlimited else [],
        }
    return dict(jsonable(everything))


def _events(access: Access, tx: Tx, after: int = 0, batch: int | None = None, **only: str) -> Iterator[Event]:
    """The events that this actor reaches, read from the log a batch at a time."""
    while found := log.events(tx, after, batch, **only):
        after = found[-1].seq
        if not access.unlimited:
            about = memories.find(tx, id={event.memory_id for event in found})
            reached = {memory.id for memory in access.reached(about)}
            found = [event for event in found if event.memory_id in reached]
        yield from (_readable(access, event) for event in found)


def _readable(access: Access, event: Event) -> Event:
    text = event.text and {name: value for name, value in event.text.items() if name != "fingerprint"}
    if text and text.get("sensitive"):
        text["content"] = access.vault.unseal_text(text["content"], event.memory_id or "")
    return replace(event, text=text, salt=None)


def _shown(access: Access, stored: list[Memory], now: datetime) -> Table[Memory]:
    return Table(access.opened(memory, now) for memory in access.reached(stored))
