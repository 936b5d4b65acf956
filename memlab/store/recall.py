"""Recall by id and as a list. Whatever comes out of here has passed the read gate. searching.py has `search`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memlab._support.display import Table
from memlab._support.inputs import Count, Label, Names, Position
from memlab.errors import Locked
from memlab.gate import out_of_date, read_gate, shadowed, too_early
from memlab.schema import Memory
from memlab.store.access import Access, not_found
from memlab.store.sql import Tx, memories


def verdicts(access: Access, tx: Tx, stored: Sequence[Memory]) -> list[tuple[Memory, str | None]]:
    """Each memory as callers see it, with the gate's reason to drop it."""
    view = access.gate_view(tx, stored)
    shown = [access.opened(memory, view.now) for memory in stored]
    return [(memory, access.parts.gate(memory, view)) for memory in shown]


def recallable(access: Access, tx: Tx, id: str) -> Memory:
    [(memory, reason)] = verdicts(access, tx, [access.load(tx, id)])
    return _unless(reason, memory)


def editable(access: Access, tx: Tx, id: str) -> Memory:
    """A memory that this actor may correct or derive from. It may be in another scope, or start in the future."""
    memory = access.opened(access.load(tx, id), access.now())
    view = access.gate_view(tx, [memory])
    purpose = next(iter(memory.purposes), None)
    now = memory.valid_from if too_early(memory, view) else view.now
    view = replace(view, now=now, scope=memory.scope, purpose=purpose)
    return _unless(access.parts.gate(memory, view), memory)


def _unless(reason: str | None, memory: Memory) -> Memory:
    """Return the memory, unless the gate gave a reason to drop it."""
    if reason == "locked":
        raise Locked("That memory is locked: it is encrypted, and this store has no key. Open it with key=.")
    if reason:
        raise not_found()
    return memory


def get(access: Access, id: str) -> Memory:
    with access.reading("read") as tx:
        return recallable(access, tx, id)


def listing(
    access: Access,
    types: Names = (),
    *,
    key: Label | None = None,
    after: Position = 0,
    limit: Count | None = None,
) -> Table[Memory]:
    """The memories that may be recalled here and now, oldest first.

    For one page of them, pass a `limit`, and as `after` the `position` of the last memory of the page before.
    """
    return _first(access, limit, after=after, type=access.known(types), key=key)


def latest(access: Access, count: Count, types: Names = ()) -> Table[Memory]:
    """Of the memories that may be recalled, those that were last stated or confirmed, newest first."""
    return _first(access, count, latest_first=True, type=access.known(types))


def _first(access: Access, limit: int | None, **which: Any) -> Table[Memory]:
    # A gate of one's own may admit more than the active ones.
    state: dict[str, Any] = {"status": "active"} if access.parts.gate is read_gate else {}
    found: list[Memory] = []
    with access.reading("read") as tx:
        for batch in memories.batches(tx, limit, **which, **state):
            passed = admitted(access, tx, batch)
            keys = {memory.key for memory in passed if memory.key}
            narrower = memories.find(tx, memories.SCOPED, key=keys, **state)
            hidden = shadowed([*passed, *admitted(access, tx, narrower)])
            found += [memory for memory in passed if memory.id not in hidden]
            if limit and len(found) >= limit:
                break
    return Table(found[:limit])


def upcoming(access: Access) -> Table[Memory]:
    """The memories that are not true yet, and will be recalled here once they are. The soonest comes first."""
    with access.reading("read") as tx:
        judged = verdicts(access, tx, memories.starting_after(tx, access.now()))
        early = [memory for memory, reason in judged if reason == "not yet true"]
        view = access.gate_view(tx, early)
    found = [each for each in early if not access.parts.gate(each, replace(view, now=each.valid_from))]
    return Table(sorted(found, key=lambda memory: memory.valid_from))


def is_taken(access: Access, key: Label) -> bool:
    """Whether a memory in this scope holds the key, even one that may not be recalled."""
    with access.reading("write") as tx:  # it tells no more than the outcome of a save would
        holders = [each for each in memories.find(tx, key=key, status="active") if each.scope == access.scope]
        view = access.gate_view(tx, holders)
    return any(not out_of_date(each, view) for each in holders)


def admitted(access: Access, tx: Tx, stored: Sequence[Memory]) -> list[Memory]:
    return [memory for memory, reason in verdicts(access, tx, stored) if not reason]
