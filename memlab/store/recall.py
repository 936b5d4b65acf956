"""Recall by id and as a list. Whatever comes out of here has passed the read gate. searching.py has `search`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memlab.errors import Locked
from memlab.gate import out_of_date, read_gate, shadowed, too_early
from memlab.schema import Memory
from memlab.store.access import Access, not_found
from memlab.store.sql import memories
from memlab.store.sql.transaction import Tx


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


def listing(access: Access, limit: int | None = None, **conditions: Any) -> list[Memory]:
    """Up to `limit` of the memories that may be recalled. `memories.batches` explains the conditions."""
    only_active = access.parts.gate is read_gate  # a gate of one's own may admit more
    found: list[Memory] = []
    with access.reading("read") as tx:
        for batch in memories.batches(tx, limit, only_active=only_active, **conditions):
            admitted = _admitted(access, tx, batch)
            narrower = memories.scoped(tx, {memory.key for memory in admitted if memory.key}, only_active)
            hidden = shadowed([*admitted, *_admitted(access, tx, narrower)])
            found += [memory for memory in admitted if memory.id not in hidden]
            if limit and len(found) >= limit:
                break
    return found[:limit]


def upcoming(access: Access) -> list[Memory]:
    """The memories that the gate drops only because they have not started, soonest first."""
    with access.reading("read") as tx:
        judged = verdicts(access, tx, memories.starting_after(tx, access.now()))
        early = [memory for memory, reason in judged if reason == "not yet true"]
        view = access.gate_view(tx, early)
    found = [each for each in early if not access.parts.gate(each, replace(view, now=each.valid_from))]
    return sorted(found, key=lambda memory: memory.valid_from)


def is_taken(access: Access, key: str) -> bool:
    """It tells no more than the outcome of a save would, so it needs the same right."""
    with access.reading("write") as tx:
        holders = [each for each in memories.with_key_or_text(tx, key) if each.scope == access.scope]
        view = access.gate_view(tx, holders)
    return any(not out_of_date(each, view) for each in holders)


def _admitted(access: Access, tx: Tx, stored: Sequence[Memory]) -> list[Memory]:
    return [memory for memory, reason in verdicts(access, tx, stored) if not reason]
