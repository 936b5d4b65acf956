"""The read gate: may this memory be recalled here and now? Every get, list and search asks it.

It goes by the dates as well as the status, since only a sweep changes the status when a date passes.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

from memlab.schema import Labels, Memory


@dataclass(frozen=True, slots=True)
class View:
    """Whose memory is asked for, when, where and what for."""

    user_id: str
    now: datetime
    scope: Labels = Labels()
    purpose: str | None = None
    versions: Mapping[str, str | None] = field(default_factory=dict)  # each source's current version, if any
    timezone: tzinfo = UTC


END_OF_TIME = datetime.max.replace(tzinfo=UTC)
Gate = Callable[[Memory, View], str | None]
# The reasons that `out_of_date` gives.
OUT_OF_DATE = {"replaced", "overruled", "expired", "invalidated", "source changed"}


def read_gate(memory: Memory, view: View) -> str | None:
    """The reason to drop the memory, or None to let it through."""
    return (
        out_of_reach(memory, view)
        or set_aside(memory)
        or out_of_date(memory, view)
        or too_early(memory, view)
    )


def out_of_reach(memory: Memory, view: View) -> str | None:
    if memory.user_id != view.user_id:
        return "other owner"
    if not memory.scope.within(view.scope):
        return "out of scope"
    if memory.purposes and view.purpose not in memory.purposes:
        return "other purpose"
    return None


def set_aside(memory: Memory) -> str | None:
    if memory.held or memory.restricted_by:
        return memory.state
    return "locked" if memory.locked else None


def out_of_date(memory: Memory, view: View) -> str | None:
    if memory.status != "active":
        return memory.status
    if memory.valid_until is not None and memory.valid_until <= view.now:
        return "replaced"
    if memory.expires_at is not None and memory.expires_at <= view.now:
        return "expired"
    return "source changed" if source_changed(memory, view) else None


def source_changed(memory: Memory, view: View) -> bool:
    return any(view.versions.get(source) != version for source, version in memory.sources.items())


def too_early(memory: Memory, view: View) -> str | None:
    """Whether the memory starts in the future.

    `created_at` counts too, so that a server whose clock is behind does not hide what another has just saved.
    """
    return "not yet true" if memory.valid_from > max(view.now, memory.created_at) else None


def shadowed(admitted: Collection[Memory]) -> set[str]:
    """The ids of the admitted memories that give way to a narrower one. Lists and searches both ask here."""
    narrow = defaultdict(list)
    for memory in admitted:
        if memory.scope:
            narrow[memory.key].append(memory)
    return {memory.id for memory in admitted if is_shadowed(memory, narrow.get(memory.key, ()))}


def is_shadowed(memory: Memory, admitted: Iterable[Memory]) -> bool:
    """Whether a memory with the same key and a narrower scope applies here, and so takes this one's place."""
    return memory.key is not None and any(
        other.key == memory.key and other.scope != memory.scope and memory.scope.within(other.scope)
        for other in admitted
    )
