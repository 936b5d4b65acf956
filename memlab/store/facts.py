"""Keep the rows of a fact in step with its timeline (timeline.py), so that the read gate can judge each row alone."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any

from memlab import timeline
from memlab.gate import View
from memlab.schema import Memory
from memlab.store import ends
from memlab.store.journal import Journal
from memlab.store.periods import earliest
from memlab.store.sql import Tx, links, memories, sources


def versions(tx: Tx, memory: Memory) -> list[Memory]:
    """The versions on this memory's timeline. Without a key, they are those that `update` made of each other."""
    found = memories.find(tx, key=memory.key) if memory.key else linked(tx, [memory])
    return [each for each in found if (each.key, each.scope) == (memory.key, memory.scope)]


def linked(tx: Tx, start: Iterable[Memory]) -> list[Memory]:
    """These memories, those that replaced them, and all that any of those replaced."""
    latest = follow([each.id for each in start], lambda ids: links.targets(tx, ids, "replaced"))
    return memories.find(tx, id=follow(latest, lambda ids: links.origins(tx, ids, "replaced")))


def follow(ids: Iterable[str], step: Callable[[set[str]], set[str]]) -> set[str]:
    """These ids, and all to which any number of steps lead."""
    found = frontier = set(ids)
    while frontier := step(frontier) - found:
        found = found | frontier
    return found


def settle(journal: Journal, before: Collection[Memory]) -> None:
    """Work the timeline out again after a change. `before` are the fact's versions as they were until then."""
    if len(before) > 1:
        rows = memories.find(journal.tx, id=[each.id for each in before])
        rows_now = {(each.id, each.valid_until) for each in rows if each.status != "invalidated"}
        untouched = {each.id for each in before if (each.id, each.valid_until) in rows_now}
        view = View(journal.tx.user_id, journal.now, versions=sources.versions(journal.tx, rows))
        afresh = ends.reopened(rows, ends.open_to_change(before, journal.now) & untouched, view)
        record(journal, ends.last_spans(afresh).values())


def record(journal: Journal, spans: Collection[timeline.Span]) -> None:
    """Log an event for each version whose row differs from its span."""
    rows = {each.id: each for each in memories.find(journal.tx, id=[span.version.id for span in spans])}
    for span in spans:
        row, own_end = rows[span.version.id], span.version.valid_until
        until = earliest(span.until, own_end)
        if row.status == "invalidated":  # it keeps the date of that, which the timeline will need again
            continue
        if span.by and span.overruled and own_end:  # it is over anyway, so nothing may reinstate it
            supersede(journal, row, span.by.id, row.valid_from)
        elif span.by and span.overruled:
            if row.status != "overruled":
                journal.change(row.id, "overruled", by=span.by.id)
                _invalidate(journal, derived_from(journal, [row.id], span.by.id), row.id)
        elif until != row.valid_until and (span.by or not own_end):
            _move_end(journal, row, until, span.by)


def _move_end(journal: Journal, row: Memory, until: datetime | None, by: Memory | None) -> None:
    is_later = row.valid_until is not None and (until is None or until > row.valid_until)
    if row.status == "overruled" or (row.status == "replaced" and is_later):
        row = journal.change(row.id, "reinstated")
    elif is_later:
        for each in (row, *derived_from(journal, [row.id])):
            if each.valid_until == row.valid_until and each.status in ("active", "expired"):
                journal.change(each.id, "end_set", {"valid_until": None})
    if by and until:
        supersede(journal, row, by.id, until)


def supersede(journal: Journal, old: Memory, by: str, until: datetime) -> None:
    """End a version when the version `by` starts. What was derived from it ends too."""
    derived = derived_from(journal, [old.id], by)
    if old.status == "active" and until > max(journal.now, old.valid_from):  # it stays current for now
        journal.change(old.id, "end_set", {"valid_until": until}, by=by)
        for each in derived:
            journal.change(each.id, "end_set", {"valid_until": min(until, each.valid_until or until)})
    else:
        journal.change(old.id, "replaced", None if until == journal.now else {"valid_until": until}, by=by)
        _invalidate(journal, derived, old.id)


def derived_from(journal: Journal, ids: Collection[str], besides: str = "") -> list[Memory]:
    """Everything derived from these memories, however indirectly."""
    found = follow(ids, lambda some: links.targets(journal.tx, some, "derived"))
    return memories.find(journal.tx, id=found - {*ids, besides})


def invalidate_with_derived(journal: Journal, found: list[Memory], reason: str | None = None) -> list[Memory]:
    changed = []
    for memory in found:
        affected = [*memories.find(journal.tx, id=memory.id), *derived_from(journal, [memory.id])]
        changed += _invalidate(journal, affected, memory.id, {"reason": reason} if reason else None)
    return changed


def _invalidate(journal: Journal, affected: list[Memory], cause: str, text: Any = None) -> list[Memory]:
    changed = []
    for each in affected:
        if each.status in ("active", "overruled"):
            before = versions(journal.tx, each)
            changed.append(journal.change(each.id, "invalidated", text, cause=cause))
            if any(version.valid_from > journal.now for version in before):  # the past stays as it is
                settle(journal, before)
    return changed
