"""What a new claim does to the memories that are already there: it repeats, replaces, disputes or extends them.

Dates decide which memories are the claim's rivals: those that are true at a time that it claims too. A claim with no
date starts now. Sources then decide who wins, in `outcome`. Say that Ana declared that she has lived in Bristol since
2024, and a claim with the same key says Paris:

    a guess with no date, or from 2025 or 2040   Refused, since Bristol is stronger. Nothing is stored.
    a guess from 2020                            "earlier": it has no rival, and joins the history until 2024.
    her own word with no date, or from 2025      "replaced": Bristol ends when Paris starts.

A guess from 2025 that was stored before Bristol arrived loses too: it is kept, with the status "overruled".
Read `outcome` first, and then `plan`, which finds the rivals by trying the claim on the timeline (timeline.py).
"""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from memlab._support.text import normalise
from memlab.errors import Refused
from memlab.gate import END_OF_TIME, View, out_of_date, source_changed, too_early
from memlab.schema import NO_LABELS, Candidate, Memory
from memlab.timeline import (
    Span,
    end_of,
    independent_equals,
    is_bygone,
    is_weaker,
    is_withdrawn,
    last_spans,
    open_to_change,
    strength,
)


class Plan(NamedTuple):
    """What saving a claim will do."""

    outcome: str  # created, confirmed, replaced, disputed, or "earlier": the claim only joins the history
    repeat: Memory | None = None  # the memory that already says it; if there is none, a new one is made
    dispute: Sequence[Memory] = ()  # the memories that it disagrees with
    # How each version ends, once the new one is among them. store/facts.py logs each span that has changed: as the
    # event "overruled", as "replaced" if its end has come, or as "end_set" if that lies ahead (see events.py).
    spans: Sequence[Span] = ()


def outcome(new: Candidate, rivals: Sequence[Memory], repeat: Memory | None, on_conflict: str = "ask") -> str:
    """`rivals` say something else about the same thing; `repeat` says the same.

    With neither, the claim extends what is known and is "created" beside the rest.
    """
    for old in rivals:
        if strength(new.source, old.type) < strength(old.source, old.type):
            raise Refused(
                f"A weaker source ({new.source}) cannot replace a stronger one ({old.source}). "
                f"If memory {old.id} is wrong, dispute it."
            )
    if on_conflict == "ask" and any(independent_equals(new, old) for old in rivals):
        return "disputed"
    if rivals:
        return "replaced"
    return "confirmed" if repeat else "created"


def plan(
    new: Candidate,
    id: str,
    existing: Sequence[Memory],
    view: View,
    on_conflict: str = "ask",
    target: Memory | None = None,
) -> Plan:
    """`existing` are the memories in the claim's scope that share its key or its text. `id` is the one it would get.

    In an update, `target` is the one among them that the caller asked to replace.
    """
    if not existing:
        return Plan("created")
    repeat = None if target else repeated(new, existing, view)
    if repeat and out_of_date(repeat, view):
        return Plan("confirmed", repeat)  # the history has it already

    versions = [old for old in existing if old.key == new.key and (new.key or _is_lineage(old, target))]
    may_dispute = on_conflict == "ask" and not target and not _arrives_late(new, versions, view)
    draft = _as_version(new, id, view, may_dispute, target)
    spans = _try_out(draft, versions, _displaced(new, draft, existing, view, target), view)
    own = spans.get(id)  # None if the claim has expired already
    disputed = [span.version for span in spans.values() if own and span is not own and _overlap(span, own)]
    opposed = [*_rivals(draft, spans, existing, view), target, *disputed]
    rivals = [old for old in opposed if old and not (repeat and old.id == repeat.id)]

    result = outcome(new, rivals, repeat, "ask" if disputed else "newer")
    if repeat and result != "replaced":
        return Plan(result, repeat, disputed)
    has_ended = own and own.until and own.until <= view.now
    is_history = has_ended or (not own and versions and not target)
    return Plan("earlier" if is_history else result, None, disputed, [*spans.values()])


def _rivals(draft: Memory, spans: dict[str, Span], existing: Sequence[Memory], view: View) -> list[Memory]:
    """The versions that the claim cuts short, and the one that overrules it. A lapsed one is not cut short."""
    live = {old.id for old in existing if not out_of_date(old, view) and end_of(old) > draft.valid_from}
    cut_short = [span.version for span in spans.values() if span.by is draft and span.version.id in live]
    own = spans.get(draft.id)
    return [*cut_short, own.by] if own and own.by and own.overruled else cut_short


def _arrives_late(new: Candidate, versions: Sequence[Memory], view: View) -> bool:
    """Whether a later version has started already. Such a claim disputes nothing."""
    start = new.valid_from or view.now
    return any(start < old.valid_from <= view.now for old in versions if not is_withdrawn(old))


def _is_lineage(old: Memory, target: Memory | None) -> bool:
    """Without a key, only an update has a timeline: that of its target and the versions that ended before."""
    return target is not None and (old is target or old.valid_until is not None)


def _as_version(new: Candidate, id: str, view: View, may_dispute: bool, target: Memory | None) -> Memory:
    """The claim as the newest version, for the timeline to place."""
    return Memory(
        id=id,
        user_id=view.user_id,
        type=new.type,
        content=new.content,
        source=new.source,
        confidence=1,
        created_at=view.now,
        updated_at=view.now,
        verified_at=view.now,
        valid_from=new.valid_from or view.now,
        expires_at=new.expires_at,
        position=sys.maxsize,
        replaces=target.id if target else None,
        sources=new.sources if may_dispute else NO_LABELS,
        disputed=may_dispute,  # so that the timeline keeps it beside an equal source that disagrees
    )


def _displaced(
    new: Candidate, draft: Memory, existing: Sequence[Memory], view: View, target: Memory | None
) -> list[Span]:
    """The memories that the claim ends whatever their place on the timeline."""

    def gives_way(old: Memory) -> bool:
        if old.key is None:  # the same words, which now get a key or a mark of being sensitive
            gets_a_key = new.key and not (is_weaker(new, old) or is_bygone(draft) or too_early(draft, view))
            return repeats(new, old, view) and bool(gets_a_key or _marks_as_sensitive(new, old))
        is_ahead = old.verified_at > view.now and not too_early(old, view)  # another machine's clock was
        return old.key == new.key and is_ahead and not new.valid_from

    found = [old for old in existing if old is not target and gives_way(old)]
    spans = [Span(old, old.valid_from, draft.valid_from, draft) for old in found]
    if target:  # a correction leaves the old version no time at all
        says_the_same = normalise(new.content) == normalise(target.content) or target.type == "episode"
        corrects = too_early(target, view) or (new.valid_from and says_the_same)
        until = min(target.valid_from, draft.valid_from) if corrects else draft.valid_from
        spans.append(Span(target, target.valid_from, until, draft))
    return spans


def _try_out(draft: Memory, versions: Sequence[Memory], displaced: list[Span], view: View) -> dict[str, Span]:
    """How each version would end with the draft among them, by id. A displaced one ends no later than it must."""
    forced = {span.version.id: span for span in displaced}
    # An update that makes the present version expire does not bring back the one before.
    gone = [old for old in versions if old.id in forced and is_bygone(draft) and not too_early(old, view)]
    afresh = reopened(versions, open_to_change([old for old in versions if old not in gone], view.now), view)
    tried = [replace(old, valid_until=forced[old.id].until) if old.id in forced else old for old in afresh]
    spans = last_spans([*tried, draft])
    for id, span in forced.items():
        found = spans.get(id)
        spans[id] = found if found and found.until and found.until < (span.until or END_OF_TIME) else span
    return spans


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


def _overlap(one: Span, other: Span) -> bool:
    return max(one.start, other.start) < min(one.until or END_OF_TIME, other.until or END_OF_TIME)


def repeated(new: Candidate, existing: Sequence[Memory], view: View) -> Memory | None:
    """The memory that already says what the claim says, for the same time."""
    has_versions = any(new.key and old.key == new.key for old in existing)

    def is_for_the_same_time(old: Memory) -> bool:
        lapse = out_of_date(old, view)
        if new.expires_at and new.expires_at <= max(view.now, new.valid_from or view.now):
            return (old.valid_from, old.expires_at) == (new.valid_from, new.expires_at)
        if not new.key or old.key != new.key:  # it is outside the timeline, and joins only an empty one
            is_plan = new.valid_from and new.valid_from > view.now and new.valid_from != old.valid_from
            outlasts = is_plan and (new.expires_at or END_OF_TIME) > end_of(old)
            return None in (old.key, new.key) and not (lapse or has_versions or outlasts)
        if not new.valid_from:
            return not lapse and not too_early(old, view)
        # With a date, only the version with that very date is repeated: Ana may have moved away and come back.
        is_history = lapse == "replaced" and not is_withdrawn(old) and not _is_stronger(new, old)
        return old.valid_from == new.valid_from and (not lapse or is_history)

    same = (old for old in existing if repeats(new, old, view) and not _marks_as_sensitive(new, old))
    return next(filter(is_for_the_same_time, same), None)


def repeats(new: Candidate, old: Memory, view: View) -> bool:
    """The same words say the same thing, except as an episode on another day, or as a skill and then as a goal."""
    if "episode" in (new.type, old.type):
        days = {
            when.astimezone(view.timezone).date() for when in (old.valid_from, new.valid_from or view.now)
        }
        same_kind = new.type == old.type and len(days) == 1
    else:
        same_kind = new.type == old.type or "fact" in (new.type, old.type)
    return same_kind and normalise(new.content) == normalise(old.content) and serves(old, new)


def _marks_as_sensitive(new: Candidate, old: Memory) -> bool:
    return bool(set(new.sensitive) - set(old.sensitive))


def _is_stronger(new: Candidate, old: Memory) -> bool:
    return strength(new.source, old.type) > strength(old.source, old.type)


def serves(old: Memory, new: Candidate) -> bool:
    """Whether `old` may be used for every purpose that `new` is meant for."""
    return not old.purposes or (bool(new.purposes) and set(new.purposes) <= set(old.purposes))


def habit(choices: Sequence[str], needed: int = 3) -> str | None:
    """The choice made `needed` times among the last `needed + 1`, if it is also the latest."""
    recent = choices[-(needed + 1) :]
    return recent[-1] if recent and Counter(recent)[recent[-1]] >= needed else None
