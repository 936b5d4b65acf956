"""When a memory expires, and when it is due for review. The write gate gives the periods, and this file the dates."""

from dataclasses import replace
from datetime import datetime, timedelta

from memlab.gate import END_OF_TIME
from memlab.policy import Decision, Policy, shortest, under_consent
from memlab.schema import Candidate, Memory
from memlab.store.sql import Tx, log, memories


def with_limits(policy: Policy, new: Candidate, decision: Decision, now: datetime) -> Candidate:
    """Apply the gate's confidence and dates. A caller may shorten a memory's life, but not lengthen it."""
    confidence = next(each for each in (decision.confidence, new.confidence, 1.0) if each is not None)
    retention = decision.retention
    if new.sensitive and not decision.categories:  # the gate did not see that it is sensitive
        retention = under_consent(retention, new.type, policy)
    # A future fact's periods count from its day, but consent's from today.
    start = max(now, new.valid_from or now)
    expires_at = earliest(new.expires_at, after(now if new.sensitive else start, retention))
    review_at = new.review_at or after(start, decision.review)
    if new.sensitive and expires_at:
        review_at = earliest(review_at, last_third(now, expires_at))
    return replace(new, confidence=float(confidence), expires_at=expires_at, review_at=review_at)


def last_third(since: datetime, until: datetime) -> datetime:
    """A consented memory is due for review from then on, so that the person can renew it before it expires."""
    return until - (until - since) / 3


def own_expiry(tx: Tx, memory: Memory, policy: Policy) -> datetime | None:
    """The expiry that the caller chose, if any. Confirming or moving a memory changes only the policy's."""
    dated = [event for event in log.events(tx, memory_id=memory.id) if "expires_at" in event.data]
    if "own_expires_at" in dated[-1].data:
        chosen = dated[-1].data["own_expires_at"]
        return datetime.fromisoformat(chosen) if chosen else None

    # Formats 0001 and 0002 did not note it. So it is the caller's, unless the policy or an origin gives that very date.
    period = shortest(policy.retention, Candidate("", memory.type, memory.source))
    period = under_consent(period, memory.type, policy) if memory.sensitive else period
    given = [after(start, period) for start in (memory.valid_from, *(event.at for event in dated))]
    if memory.source == "inferred":
        given += [origin.expires_at for origin in memories.find(tx, id=memory.derived_from)]
    return None if memory.expires_at in given else memory.expires_at


def earliest(*instants: datetime | None) -> datetime | None:
    return min(filter(None, instants), default=None)


def after(start: datetime, period: timedelta | None) -> datetime | None:
    return None if period is None else start + min(period, END_OF_TIME - start)
