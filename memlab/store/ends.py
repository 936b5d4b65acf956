"""The ends that the store has written down, and which of them may still move.

The store writes each version's end into its `valid_until`. Before it asks timeline.py again, it clears those ends
that are `open_to_change`. Any end that is left is part of the question, as an expiry is.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from memlab.gate import View, source_changed
from memlab.schema import NO_LABELS, Memory
from memlab.timeline import Span, end_of, in_dispute, is_bygone, is_weaker, is_withdrawn, statements, timeline


def last_spans(versions: Collection[Memory]) -> dict[str, Span]:
    """How each version ends, by id."""
    spans = sorted(timeline(versions), key=lambda span: (not span.overruled, span.start))
    return {span.version.id: span for span in spans}


def open_to_change(versions: Collection[Memory], now: datetime) -> set[str]:
    """The ids of the versions whose stored `valid_until` is owed to another version, and may move if that one does.

    Any other end is final. So a version does not come back when the one that replaced it is erased.
    """
    starting = defaultdict(list)
    for start, version in statements(versions):
        starting[start].append(version)

    def gave_way(old: Memory) -> bool:
        if old.status == "overruled":
            return bool(overruler(old, versions))
        if old.valid_until is None or old.status == "invalidated" or is_withdrawn(old):
            return False
        # A weaker successor did not end it: it could start only because this one was over.
        successors = (new for new in starting[old.valid_until] if not in_dispute(old, new))
        return any(old.valid_until > now or not is_weaker(new, old) for new in successors)

    return {version.id for version in versions if gave_way(version)}


def overruler(weak: Memory, versions: Collection[Memory]) -> Memory | None:
    """The stored version that a stored one was overruled by, unless that has been erased."""
    holders = (each for each in versions if each.valid_from <= weak.valid_from < end_of(each))
    return next((each for each in holders if is_weaker(weak, each) and not is_bygone(each)), None)


def reopened(versions: Collection[Memory], ids: Collection[str], view: View) -> list[Memory]:
    """The versions as the timeline must see them afresh: those with these `ids` lose the end that it gave them."""

    def afresh(old: Memory) -> Memory:
        until: datetime | None = None if old.id in ids else old.valid_until
        if source_changed(old, view) and not is_withdrawn(old):  # as the next sweep will find it
            return replace(
                old, valid_until=old.valid_until or view.now, status="invalidated", sources=NO_LABELS
            )
        return old if until == old.valid_until else replace(old, valid_until=until)

    return [*map(afresh, versions)]
