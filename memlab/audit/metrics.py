"""Measure how a store is doing, from its log and its usage record. The results are counts, and hold no text.

Counts that come from the usage record reach back only as far as its retention.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from memlab._support import display
from memlab.errors import Refused
from memlab.events import Event
from memlab.gate import OUT_OF_DATE
from memlab.schema import Memory
from memlab.store import Store, usage
from memlab.store.sql import log, memories

Row = dict[str, Any]
OUT_OF_SCOPE = ("out of scope", "other purpose")


@dataclass(frozen=True)
class Metrics:
    stale_recalls_stopped: int = 0  # times that the read gate dropped an expired or outdated memory
    stale_recalls_served: int = 0  # times that one reached a model all the same; should be 0
    out_of_scope_recalls_stopped: int = 0
    conflicts_found: int = 0  # the claims in one dispute count once
    conflicts_unresolved: int = 0
    corrections: int = 0  # versions replaced by a newer one
    erasures_completed: int = 0  # memories erased on request
    erasures_on_hold: int = 0
    actions_blocked: int = 0  # for lack of evidence
    actions_on_memory: int = 0  # allowed, and resting on at least one memory
    expired_unused: int = 0

    def _repr_html_(self) -> str:
        rows = [{"metric": f.name.replace("_", " "), "count": getattr(self, f.name)} for f in fields(self)]
        return display.html_table(rows)


def metrics(store: Store, user_id: str | None = None, *, actor: str = "auditor") -> Metrics:
    """For one owner, or summed over all. The actor needs the right to audit."""
    if "audit" not in store.policy.agent(actor).rights:
        raise Refused(f"The actor {actor!r} does not have the right to audit.")
    counts: Counter[str] = Counter()
    now = store.now()
    for owner in store.users() if user_id is None else [user_id]:
        with store.database.read(owner) as tx:
            events, held = log.events(tx), memories.find(tx)
            rows = usage.retained_at(tx, store.policy, now)
        counts.update(_recalls(rows, events, held) | _changes(events, held) | _actions(rows))
        counts["expired_unused"] += _expired_unused(rows, events, held, now)
    return Metrics(**counts)


def _recalls(rows: Sequence[Row], events: Sequence[Event], held: Sequence[Memory]) -> dict[str, int]:
    dropped: Counter[str] = Counter()
    for row in rows:
        dropped.update(row.get("dropped", {}))
    ends = {memory.id: memory.expires_at for memory in held if memory.expires_at}
    for event in events:
        if event.memory_id and event.kind in OUT_OF_DATE:
            ends[event.memory_id] = min(event.at, ends.get(event.memory_id, event.at))
    served = [(id, row["at"]) for row in rows if row["kind"] != "action" for id in row.get("used", ())]
    return {
        "stale_recalls_stopped": sum(dropped[reason] for reason in OUT_OF_DATE),
        "stale_recalls_served": sum(id in ends and ends[id] < at for id, at in served),
        "out_of_scope_recalls_stopped": sum(dropped[reason] for reason in OUT_OF_SCOPE),
    }


def _changes(events: Sequence[Event], held: Sequence[Memory]) -> dict[str, int]:
    kinds = Counter(event.kind for event in events)
    open_disputes = {(m.key or m.id, m.scope) for m in held if m.disputed and m.status == "active"}
    return {
        "conflicts_found": sum(1 for _ in _disputes_opened(events, held)),
        "conflicts_unresolved": len(open_disputes),
        "corrections": kinds["replaced"],
        "erasures_completed": kinds["erased"],
        "erasures_on_hold": sum(memory.erasure_requested for memory in held),
    }


def _disputes_opened(events: Sequence[Event], held: Sequence[Memory]) -> Iterator[Event]:
    """Disputed claims with one key are one dispute. An erased claim has lost its key, so it counts alone."""
    subject = {memory.id: (memory.key or memory.id, memory.scope) for memory in held}
    disputed: dict[str, object] = {}
    for event in events:
        id = event.memory_id or ""
        if event.kind == "disputed":
            about = subject.get(id, id)
            if about not in disputed.values():
                yield event
            disputed[id] = about
        elif event.kind in ("confirmed", "erased", "purged", *OUT_OF_DATE):
            disputed.pop(id, None)


def _actions(rows: Sequence[Row]) -> dict[str, int]:
    judged = [row for row in rows if row["kind"] == "action" and not row.get("refused")]
    return {
        "actions_blocked": sum(not row["allowed"] for row in judged),
        "actions_on_memory": sum(bool(row["allowed"] and row["used"]) for row in judged),
    }


def _expired_unused(
    rows: Sequence[Row], events: Sequence[Event], held: Sequence[Memory], now: datetime
) -> int:
    """Count the memories that expired without ever being used, whether or not a sweep has logged them yet."""
    used = {id for row in rows for id in row.get("used", ())}
    logged = sum(event.kind == "expired" and not event.data.get("used") for event in events)
    lapsed = (m for m in held if m.status == "active" and m.expires_at and m.expires_at <= now)
    return logged + sum(memory.id not in used for memory in lapsed)
