"""What is true when. The memories with one key and one scope are versions of one fact, such as where Ana lives:

    2020 Paris | 2024 Bristol | 2027 Lima

`timeline` takes the versions by the date on which they start, whatever the order in which they were saved. Each takes
over from the one before, unless that one is stronger and still in force. When a version expires, the one before it
does not come back. Read `strength` and `timeline` first. Nothing here needs a clock or a database.

Three kinds of version get no turn:

    overruled   a stronger one is in force when it would start; a new claim like this is refused, and not stored
    withdrawn   it was corrected or called off, so its `valid_until` is not after its `valid_from`
    bygone      it had already expired when it started, or when it was saved

A stronger version that was replaced still guards the time that it held, against any weaker claim for that time. One
that has expired or was invalidated is no longer trusted, so a weaker claim that is saved later does replace it.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from memlab._support.text import normalise
from memlab.gate import END_OF_TIME
from memlab.schema import Candidate, Memory


class Span(NamedTuple):
    """A version's turn on the timeline."""

    version: Memory
    start: datetime
    until: datetime | None = None  # when another version takes over
    by: Memory | None = None  # which one
    overruled: bool = False  # `by` is stronger, so this version never gets its turn


def strength(source: str, type: str) -> int:
    """Systems of record know best, except about what a person wants."""
    if type in ("preference", "goal"):
        return ("inferred", "document", "system", "declared").index(source)
    return ("inferred", "document", "declared", "system").index(source)


def timeline(versions: Collection[Memory]) -> list[Span]:
    """The spans of one fact. More than one version is true at a time only in a dispute."""
    ended: list[Span] = []
    current: list[Span] = []
    for start, new in statements(versions):
        holders = [span.version for span in current if end_of(span.version) > start]
        stronger = [old for old in holders if is_weaker(new, old) and _is_trusted(old, new.created_at)]
        if stronger:
            ended.append(Span(new, start, start, stronger[0], overruled=True))
            continue
        rivals = [span for span in current if span.version in holders and in_dispute(span.version, new)]
        ended += [span._replace(until=start, by=new) for span in current if span not in rivals]
        current = [*rivals, Span(new, start)]
    return [*ended, *current]


def statements(versions: Collection[Memory]) -> list[tuple[datetime, Memory]]:
    """The dates on which each version is said to be true: its start, and its `date` if it was confirmed since.

    Of two with the very same date, the one that was saved last comes last, as a correction, unless it is weaker.
    """
    corrected = passed_over(versions)
    counted = (each for each in versions if each.id not in corrected)
    live = [each for each in counted if not is_withdrawn(each) and not is_bygone(each)]
    again = [each for each in live if max(each.valid_from, each.created_at) < each.date < end_of(each)]
    dated = [(each.valid_from, each) for each in live] + [(each.date, each) for each in again]
    return sorted(dated, key=lambda statement: (statement[0], statement[1].position))


def passed_over(versions: Collection[Memory]) -> dict[str, Memory]:
    """For updates only. Moving Lima's start from 2024 back to 2015 corrects Paris of 2020: {Paris's id: Lima}."""
    by_id, found = {each.id: each for each in versions}, dict[str, Memory]()
    for new in versions:
        before = by_id.get(new.replaces or "")
        if before and before.valid_until == new.valid_from < before.valid_from <= new.created_at:
            between = (old for old in versions if new.valid_from < old.valid_from < before.valid_from)
            found |= {
                old.id: new for old in between if old.status == "replaced" and old.position < new.position
            }
    return found


def end_of(version: Memory) -> datetime:
    return min(version.valid_until or END_OF_TIME, version.expires_at or END_OF_TIME)


def _is_trusted(version: Memory, when: datetime) -> bool:
    """Whether it had neither expired nor been invalidated by then."""
    return when < (end_of(version) if version.status == "invalidated" else version.expires_at or END_OF_TIME)


def is_weaker(new: Memory | Candidate, old: Memory) -> bool:
    return strength(new.source, old.type) < strength(old.source, old.type)


def is_withdrawn(version: Memory) -> bool:
    """Whether it was corrected, overruled or called off, and so is true at no time."""
    if version.valid_until == version.valid_from:
        return version.status != "invalidated"  # that one did take over, if only for an instant
    return version.valid_until is not None and version.valid_until < version.valid_from


def is_bygone(version: Memory) -> bool:
    """Whether it had expired before it started, or before it was saved. It was never current, so it ends no other."""
    return (version.expires_at or END_OF_TIME) <= max(version.valid_from, version.created_at)


def independent_equals(one: Memory | Candidate, other: Memory) -> bool:
    """Whether two claims come from different named sources that are equally strong."""
    named = bool(one.sources and other.sources)
    return named and one.source == other.source and one.sources.keys().isdisjoint(other.sources)


def in_dispute(one: Memory, other: Memory) -> bool:
    marked = (one.disputed or other.disputed) and independent_equals(one, other)
    return marked and normalise(one.content) != normalise(other.content)


def true_at(versions: Collection[Memory], when: datetime) -> list[Memory]:
    """A bygone version fills its own period, and the version that it interrupted goes on after it."""
    spans = [span for span in timeline(versions) if span.start <= when < (span.until or END_OF_TIME)]
    bygone = [Span(each, each.valid_from) for each in versions if is_bygone(each) and each.valid_from <= when]
    true = [span for span in (*spans, *bygone) if when < end_of(span.version)]
    if any(is_bygone(span.version) for span in true):
        return [max(true, key=_weight).version]
    return [span.version for span in true]


def _weight(span: Span) -> tuple[int, datetime, int]:
    return strength(span.version.source, span.version.type), span.start, span.version.position
