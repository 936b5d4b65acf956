"""What happens to a memory short of erasure: confirming, disputing, restricting, holding, invalidating."""

from dataclasses import replace
from typing import Any

from memlab.errors import InvalidInput
from memlab.gate import out_of_date
from memlab.schema import Candidate, Labels, Memory
from memlab.store import facts, periods
from memlab.store.access import Access, not_found
from memlab.store.facts import derived_from
from memlab.store.journal import Journal
from memlab.store.screen import Screen
from memlab.store.sql import memories


def mark_disputed(journal: Journal, memory: Memory) -> Memory:
    return memory if memory.disputed else journal.change(memory.id, "disputed")


def invalidate(access: Access, id: str | None, scope: Labels, reason: str | None) -> list[Memory]:
    if (id is None) == (not scope):
        raise InvalidInput("Name either one memory or a scope to invalidate.")
    with access.writing("write") as journal:
        if id is None:
            in_scope = (each for each in memories.active(journal.tx) if scope.within(each.scope))
            found = [each for each in in_scope if access.reaches(each)]
        else:
            found = [access.load(journal.tx, id)]
        before = {each.id: each for each in (*found, *derived_from(journal, [each.id for each in found]))}
        changed = facts.invalidate_with_derived(journal, found, Screen(access, journal.tx).masked(reason))
        return [access.result(journal.tx, each, before[each.id]) for each in changed if access.reaches(each)]


def confirm(access: Access, id: str) -> Memory:
    """Renew a memory's dates, settle a dispute in its favour, and turn an inference into a declared fact."""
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


def set_restricted(access: Access, id: str, restricted: bool) -> Memory:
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
    with access.writing("hold") as journal:
        memory = access.load(journal.tx, id)
        return access.result(journal.tx, memory if memory.held else journal.change(id, "held"), memory)


def _current(access: Access, journal: Journal, id: str) -> Memory:
    memory = access.load(journal.tx, id)
    if not memory.is_active or out_of_date(memory, access.gate_view(journal.tx, [memory])):
        raise not_found()
    return memory
