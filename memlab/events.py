"""What can happen to a memory. Each change is an event, and replaying the events gives the memories back.

An event records a decision that was already made, so a replay needs no clock, policy or model.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from memlab.schema import NO_LABELS, Labels, Memory

ERASURES = ("erased", "purged")  # "erased" because someone asked, "purged" because its time or purpose ended
# What an event may note besides the memory's fields: the event that it was imported from, and the caller's own expiry.
NOTES = ("origin", "own_expires_at")


@dataclass(frozen=True, slots=True)
class Event:
    user_id: str
    seq: int  # 1 for the user's first event
    kind: str
    memory_id: str | None
    at: datetime
    actor: str
    data: dict[str, Any] = field(default_factory=dict)  # what stays for ever: ids, numbers and dates
    text: dict[str, Any] | None = None  # whatever a caller wrote; stored apart, so that it can be erased
    salt: str | None = None  # random, and erased with the text, so that nobody can test guesses on the digest
    digest: str | None = None  # a hash of the salt and the text
    hash: str = ""  # see chain_hash

    def _row(self) -> dict[str, Any]:
        content = (self.text or {}).get("content", "(erased)" if self.digest and not self.text else "")
        what = {"seq": self.seq, "date": self.at, "actor": self.actor, "kind": self.kind}
        return what | {"memory": self.memory_id, "content": content}


def apply(memory: Memory | None, event: Event) -> Memory | None:
    """The memory after the event, or None if it no longer exists."""
    if event.kind == "saved":
        return None if event.text is None else _created(event, event.text)
    if memory is None or event.kind in ERASURES:
        return None
    return replace(memory, updated_at=event.at, **_changes(memory, event))


def _changes(memory: Memory, event: Event) -> dict[str, Any]:
    match event.kind:
        case "replaced" | "invalidated":
            until = _typed(event.text or {}).get("valid_until", event.at)
            return {"status": event.kind, "valid_until": min(until, memory.valid_until or until)}
        case "overruled":  # a stronger version holds the time at which it would start
            return {"status": event.kind, "valid_until": memory.valid_from}
        case "reinstated":  # the version that had ended it was moved or called off
            return {"status": "active", "valid_until": None}
        case "expired":
            return {"status": event.kind}
        case "confirmed":
            return {"verified_at": event.at, "disputed": False, **_typed(event.data | (event.text or {}))}
        case "labelled":  # a repeat gave it a key or details
            return _typed(event.text or {})
        case "end_set":  # a future version will take over, so this one gets a valid_until
            return _typed(event.text or {})
        case "disputed":
            return {"disputed": True}
        case "restricted":
            return {"restricted_by": (*memory.restricted_by, event.data["cause"])}
        case "unrestricted":
            return {"restricted_by": tuple(id for id in memory.restricted_by if id != event.data["cause"])}
        case "held" | "released":
            return {"held": event.kind == "held"}
        case "erasure_deferred":
            return {"erasure_requested": True}
    raise ValueError(f"Unknown kind of event: {event.kind}")


def replay(events: Iterable[Event], until: datetime | None = None) -> dict[str, Memory]:
    """One user's memories, by id. What was erased is absent at every instant, since its text is gone."""
    memories: dict[str, Memory] = {}
    for event in events:
        if event.memory_id is None or (until is not None and event.at > until):
            continue
        if after := apply(memories.get(event.memory_id), event):
            memories[after.id] = after
        else:
            memories.pop(event.memory_id, None)
    return memories


def links(event: Event) -> list[tuple[str, str, str]]:
    """The ties between memories that the event makes, as (earlier memory, kind, later memory)."""
    id = event.memory_id or ""
    derived = [(parent, "derived", id) for parent in event.data.get("derived_from", ())]
    return derived + ([(id, "replaced", event.data["by"])] if "by" in event.data else [])


def _created(event: Event, text: dict[str, Any]) -> Memory:
    return Memory(
        id=event.memory_id or "",
        user_id=event.user_id,
        created_at=event.at,
        updated_at=event.at,
        verified_at=event.at,
        actor=event.actor,
        position=event.seq,
        **_typed(event.data | text),
    )


def _typed(values: dict[str, Any]) -> dict[str, Any]:
    """Values from JSON, as a `Memory` holds them."""

    def convert(name: str, value: Any) -> Any:
        if name.endswith(("_at", "valid_from", "valid_until")) and value:
            return datetime.fromisoformat(value)
        if isinstance(value, dict):
            return Labels(value) if value else NO_LABELS
        return tuple(value) if isinstance(value, list) else value

    return {name: convert(name, value) for name, value in values.items() if name not in NOTES}


# The hash chain


def sha256(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode("ascii")).hexdigest()


def short_id(*parts: Any) -> str:
    """An id that is short enough for a model to quote, and the same on every run."""
    return sha256(*parts)[:12]


def chain_hash(previous: str, event: Event) -> str:
    """It covers the event before, so no event can change unnoticed. It covers the digest and not the text, so
    the text can be erased.
    """
    facts = event.user_id, event.seq, event.kind, event.memory_id, event.at.isoformat(), event.actor
    return sha256(previous, *facts, event.data, event.digest)
