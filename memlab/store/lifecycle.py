"""What happens to a memory short of erasure: confirming, disputing, restricting and so on; and consent."""

from dataclasses import replace
from typing import Any

from memlab._support.display import Table
from memlab._support.inputs import Reason
from memlab.errors import InvalidInput
from memlab.gate import out_of_date
from memlab.policy import Category
from memlab.schema import Candidate, Labels, Memory
from memlab.store import facts, periods
from memlab.store.access import Access, not_found
from memlab.store.arguments import Pairs
from memlab.store.facts import derived_from
from memlab.store.journal import Journal
from memlab.store.sql import log, memories


def mark_disputed(journal: Journal, memory: Memory) -> Memory:
    return memory if memory.disputed else journal.change(memory.id, "disputed")


def invalidate(
    access: Access, id: str | None = None, *, scope: Pairs | None = None, reason: Reason | None = None
) -> Table[Memory]:
    """An event made one memory untrue, or all those of a scope. What derives from them follows."""
    if (id is None) == (not scope):
        raise InvalidInput("Name either one memory or a scope to invalidate.")
    with access.writing("write") as journal:
        tx, within = journal.tx, Labels(scope or {}).within
        if id is None:
            found = access.reached(each for each in memories.find(tx, status="active") if within(each.scope))
        else:
            found = [access.load(tx, id)]
        before = {each.id: each for each in (*found, *derived_from(journal, [each.id for each in found]))}
        changed = facts.invalidate_with_derived(journal, found, journal.screen.masked(reason))
        return Table(access.result(tx, each, before[each.id]) for each in access.reached(changed))


def confirm(access: Access, id: str) -> Memory:
    """Renew a memory's dates, settle a dispute in its favour, and turn an inference into a declared fact.

    An `expires_at` that the caller chose stays.
    """
    with access.writing("confirm") as journal:
        memory = _current(access, journal, id)
        versions = facts.versions(journal.tx, memory)
        journal.change(id, "confirmed", **_renewal(access, journal, access.opened(memory, journal.now)))
        for rival in versions:
            if rival.id != id and rival.disputed and rival.status == "active" and _overlap(rival, memory):
                facts.supersede(journal, rival, id, max(journal.now, memory.valid_from))
        facts.settle(journal, versions)  # it may now be stronger, or last longer
        return replace(access.result(journal.tx, access.load(journal.tx, id), memory), outcome="confirmed")


def _overlap(one: Memory, other: Memory) -> bool:
    """Whether neither ends before the other starts."""
    return all(a.valid_until is None or a.valid_until > b.valid_from for a, b in ((one, other), (other, one)))


def _renewal(access: Access, journal: Journal, memory: Memory) -> dict[str, Any]:
    """It gets the dates of a claim that is saved today. A confirmed "maybe" is still a maybe, of low confidence."""
    source = "declared" if memory.source == "inferred" else memory.source
    own = periods.own_expiry(journal.tx, memory, access.policy)
    kept = {name: getattr(memory, name) for name in ("key", "scope", "purposes", "valid_from", "sensitive")}
    claim = Candidate(memory.content, memory.type, source, expires_at=own, **kept)
    if (decision := access.policy.decide(claim)).action == "refuse":  # the policy has changed since
        return {"source": source}
    claim = periods.with_limits(access.policy, claim, decision, journal.now)
    return {
        "source": source,
        "confidence": max(memory.confidence, claim.confidence or 0),
        "review_at": claim.review_at,
        "expires_at": claim.expires_at,
        "own_expires_at": own,
    }


def dispute(access: Access, id: str) -> Memory:
    with access.writing("write") as journal:
        disputed = mark_disputed(journal, _current(access, journal, id))
        return replace(access.result(journal.tx, disputed), outcome="disputed")


def restrict(access: Access, id: str) -> Memory:
    return _set_restricted(access, id, True)


def unrestrict(access: Access, id: str) -> Memory:
    return _set_restricted(access, id, False)


def _set_restricted(access: Access, id: str, restricted: bool) -> Memory:
    """Restrict a memory, or lift its restriction. The same happens to what was derived from it."""
    with access.writing("restrict") as journal:
        memory = access.load(journal.tx, id)
        causes = [id]
        if not restricted:  # also lift those that came from a memory that no longer exists
            causes += [cause for cause in memory.restricted_by if not memories.get(journal.tx, cause)]
        for cause in causes:
            for each in (access.load(journal.tx, id), *derived_from(journal, [id])):
                if (cause in each.restricted_by) != restricted:
                    journal.change(each.id, "restricted" if restricted else "unrestricted", cause=cause)
        return access.result(journal.tx, access.load(journal.tx, id), memory)


def hold(access: Access, id: str) -> Memory:
    """Place a legal hold, which keeps a memory from both recall and erasure."""
    with access.writing("hold") as journal:
        memory = access.load(journal.tx, id)
        return access.result(journal.tx, memory if memory.held else journal.change(id, "held"), memory)


def consent(access: Access, category: Category) -> None:
    with access.writing("consent") as journal:
        journal.set_consents(log.consents(journal.tx) | {category})


def consents(access: Access) -> set[str]:
    with access.reading("read") as tx:
        return log.consents(tx)


def _current(access: Access, journal: Journal, id: str) -> Memory:
    memory = access.load(journal.tx, id)
    if not memory.is_active or out_of_date(memory, access.gate_view(journal.tx, [memory])):
        raise not_found()
    return memory
