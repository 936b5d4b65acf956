"""What a new claim does to the memories that are already there: it repeats, replaces, disputes or extends them.

Dates decide which memories are the claim's rivals: those that are true at a time that it claims too. A claim with no
date starts now. Sources then decide who wins, in `outcome`. Say that Ana declared that she has lived in Bristol since
2024, and a claim with the same key says Paris:

    a guess with no date, or from 2025 or 2040   Refused, since Bristol is stronger. Nothing is stored.
    a guess from 2020                            "earlier": it has no rival, and joins the history until 2024.
    her own word with no date, or from 2025      "replaced": Bristol ends when Paris starts.

A guess from 2025 that was stored before Bristol arrived loses too: it is kept, with the status "overruled".
Read `outcome` first, and then `plan`, which finds the rivals on the timeline (timeline.py).
"""

from collections.abc import Sequence
from typing import NamedTuple

from memlab._support.text import normalise
from memlab.errors import Refused
from memlab.gate import END_OF_TIME, View, out_of_date, too_early
from memlab.schema import Candidate, Memory
from memlab.timeline import Span, end_of, independent_equals, is_withdrawn, strength


class Trial(NamedTuple):
    """A fact's `timeline` as it would be with the claim on it. The store works this out before it saves."""

    versions: Sequence[Memory]  # those that the fact has now
    draft: Memory  # the claim as the newest version
    spans: dict[str, Span]  # how each would end, by id; the draft has none if it has expired already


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


def plan(new: Candidate, existing: Sequence[Memory], trial: Trial, view: View, target: Memory | None) -> Plan:
    """`existing` are the memories in the claim's scope that share its key or its text.

    In an update, `target` is the one among them that the caller asked to replace.
    """
    repeat = None if target else repeated(new, existing, view)
    if repeat and out_of_date(repeat, view):
        return Plan("confirmed", repeat)  # the history has it already

    # The dates give the rivals, `outcome` judges them, and a claim whose time is over only joins the history.
    own, spans = trial.spans.get(trial.draft.id), [*trial.spans.values()]
    disputed = [span.version for span in spans if own and span is not own and _overlap(span, own)]
    stronger = own.by if own and own.overruled else None
    opposed = [*_cut_short(trial, existing, view), stronger, target, *disputed]
    rivals = [old for old in opposed if old and not (repeat and old.id == repeat.id)]

    result = outcome(new, rivals, repeat, "ask" if disputed else "newer")
    if repeat and result != "replaced":
        return Plan(result, repeat, disputed)
    has_ended = own and own.until and own.until <= view.now
    came_expired = not own and trial.versions and not target
    return Plan("earlier" if has_ended or came_expired else result, None, disputed, spans)


def _cut_short(trial: Trial, existing: Sequence[Memory], view: View) -> list[Memory]:
    """The versions that the claim ends or overrules, and that would otherwise have gone on."""
    start = trial.draft.valid_from
    live = {old.id for old in existing if not out_of_date(old, view) and end_of(old) > start}
    return [
        span.version for span in trial.spans.values() if span.by is trial.draft and span.version.id in live
    ]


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

    same = (old for old in existing if repeats(new, old, view) and not marks_as_sensitive(new, old))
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


def marks_as_sensitive(new: Candidate, old: Memory) -> bool:
    return bool(set(new.sensitive) - set(old.sensitive))


def _is_stronger(new: Candidate, old: Memory) -> bool:
    return strength(new.source, old.type) > strength(old.source, old.type)


def serves(old: Memory, new: Candidate) -> bool:
    """Whether `old` may be used for every purpose that `new` is meant for."""
    return not old.purposes or (bool(new.purposes) and set(new.purposes) <= set(old.purposes))
