"""Try a claim on its fact's timeline, without storing anything. reconcile.py judges the result."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from memlab._support.text import normalise
from memlab.gate import END_OF_TIME, View, too_early
from memlab.reconcile import Trial, marks_as_sensitive, repeats
from memlab.schema import NO_LABELS, Candidate, Memory
from memlab.store.ends import last_spans, open_to_change, reopened
from memlab.timeline import Span, is_bygone, is_weaker, is_withdrawn


def try_out(
    new: Candidate, id: str, existing: Sequence[Memory], view: View, on_conflict: str, target: Memory | None
) -> Trial:
    """`id` is the one that the claim would get. `reconcile.plan` explains `existing` and `target`."""
    versions = [old for old in existing if old.key == new.key and (new.key or _is_lineage(old, target))]
    may_dispute = on_conflict == "ask" and not target and not _arrives_late(new, versions, view)
    draft = _as_version(new, id, view, may_dispute, target)
    return Trial(
        versions, draft, _spans(draft, versions, _displaced(new, draft, existing, view, target), view)
    )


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
            return repeats(new, old, view) and bool(gets_a_key or marks_as_sensitive(new, old))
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


def _spans(draft: Memory, versions: Sequence[Memory], displaced: list[Span], view: View) -> dict[str, Span]:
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
