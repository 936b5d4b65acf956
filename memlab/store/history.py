"""The versions of a fact in order. `history` shows this order, and `forget` erases backwards along it."""

from datetime import datetime
from itertools import takewhile

from memlab import timeline
from memlab.gate import out_of_date, too_early
from memlab.schema import Memory
from memlab.store import ends, facts
from memlab.store.access import Access
from memlab.store.sql import Tx, links, memories


def in_order(tx: Tx, memory: Memory) -> list[Memory]:
    """By the start of their last turn. One that never had a turn stands just before the one that displaced it."""
    found = facts.linked(tx, facts.versions(tx, memory))
    starts = {version.id: start for start, version in timeline.statements(found)}
    displaced_by = _displaced_by(tx, found)
    anchors: dict[str, Memory] = {}  # where each version stands: at its own start, or at another's
    for each in reversed(found):  # newest first, since a correction may itself have been corrected
        other = displaced_by.get(each.id, each)
        anchors[each.id] = anchors.get(other.id, other)

    def place(version: Memory) -> tuple[datetime, int, bool, int]:
        anchor = anchors[version.id]
        return starts.get(anchor.id, anchor.valid_from), anchor.position, anchor is version, version.position

    return sorted(found, key=place)


def _displaced_by(tx: Tx, found: list[Memory]) -> dict[str, Memory]:
    by_id, displaced = {each.id: each for each in found}, timeline.passed_over(found)
    withdrawn = [each.id for each in found if timeline.is_withdrawn(each)]
    ties = [link for link in links.find(tx, memory_id=withdrawn, kind="replaced") if link.target in by_id]
    for link in sorted(ties, key=lambda link: by_id[link.target].position):  # so that the newest one counts
        displaced[link.memory_id] = by_id[link.target]
    overruled = (each for each in found if each.status == "overruled")
    return displaced | {each.id: ends.overruler(each, found) or each for each in overruled}


def erased_with(access: Access, tx: Tx, memory: Memory) -> list[Memory]:
    """Its earlier versions. So is a copy that lapsed before it was said again, although no link may tie the two."""
    twins = memories.find(tx, fingerprint=memory.fingerprint)
    view = access.gate_view(tx, twins)
    lapsed = [
        each
        for each in twins
        if each.key in (None, memory.key)
        and (each.scope, each.purposes) == (memory.scope, memory.purposes)
        and each.position < memory.position
        and out_of_date(each, view) not in (None, "replaced")
    ]
    found = [*lapsed, *_earlier(access, tx, memory)]
    found += [earlier for each in lapsed if not each.key for earlier in _earlier(access, tx, each)]
    return access.reached(found)


def _earlier(access: Access, tx: Tx, memory: Memory) -> list[Memory]:
    """Back from this version as far as one that still holds, so that the present is never erased unasked."""
    before = [*takewhile(lambda each: each.id != memory.id, in_order(tx, memory))]
    view = access.gate_view(tx, before)
    if too_early(memory, view):  # it never took over, so only the versions that it corrected go with it
        return [each for each in takewhile(timeline.is_withdrawn, before[::-1]) if each.status == "replaced"]
    return [*takewhile(lambda each: out_of_date(each, view), before[::-1])]
