"""Which memories were retrieved, dropped, used and revalidated. It holds ids and counts, never their text."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from memlab._support import inputs
from memlab._support.display import Table
from memlab.errors import InvalidInput, Locked, NotFound, ReadOnly, Refused
from memlab.evidence import Clearance, Fact, judge
from memlab.policy import Policy
from memlab.schema import jsonable
from memlab.store import recall
from memlab.store.access import Access
from memlab.store.screen import Screen
from memlab.store.sql import Tx, uses

SHAPES = {"used": list[str], "dropped": dict[str, int]}  # what sweeps and metrics expect of every row


def record_use(access: Access, /, kind: inputs.Label, **data: Any) -> None:
    """Add to the usage record what a model was given, as `retrieved=ids, used=ids, dropped=counts`."""
    access.require(min(access.agent.rights, default="read"))  # any right will do
    if kind == "action" or data.keys() & {"at", "actor"}:
        raise InvalidInput('The store itself fills in at and actor, and records the kind "action".')
    for name in data.keys() & SHAPES:
        data[name] = inputs.check(SHAPES[name], name, data[name])
    record(access, kind, **data)


def record(access: Access, kind: str, **data: Any) -> None:
    """A read-only database can still be asked for a context, though it cannot keep the record of that."""
    unrecorded = () if kind == "action" else (ReadOnly,)  # no action is cleared without its record
    data = inputs.json_value("The usage record", jsonable(data))
    with suppress(*unrecorded), access.parts.database.write(access.user_id) as tx:
        kind, data = Screen(access.policy, access.vault, tx).masked([kind, data])
        uses.append(tx, at=access.now(), actor=access.signature, kind=kind, data=data)


def retained(access: Access, tx: Tx) -> list[dict[str, Any]]:
    return retained_at(tx, access.policy, access.now())


def retained_at(tx: Tx, policy: Policy, now: datetime) -> list[dict[str, Any]]:
    period = policy.usage_retention
    return [row for row in uses.find(tx) if period is None or now < row["at"] + period]


def read(access: Access) -> Table[dict[str, Any]]:
    """For auditors, and for the person whom it is about."""
    with access.reading("inspect" if access.unlimited else "audit") as tx:
        return Table(retained(access, tx))


def check_action(
    access: Access, action: inputs.Label, facts: Sequence[Fact], impact: str = "high"
) -> Clearance:
    """May this action go ahead on these facts? Their names are recorded, so keep personal text out of them."""
    inputs.choice("impact", impact, access.policy.impacts)
    if not isinstance(facts, Sequence) or not facts or not all(isinstance(fact, Fact) for fact in facts):
        raise InvalidInput("List the facts that the action rests on, each as a Fact.")
    note = partial(record, access, "action", action=action, impact=impact)
    try:
        checks = [_check(access, fact, impact) for fact in facts]
    except Refused:
        note(allowed=False, refused=True, checks=[])
        raise
    allowed = all(each["outcome"] == "holds" for each in checks)
    used = [each["memory_id"] for each in checks if each["memory_id"]]
    revalidated = [each["memory_id"] for each in checks if each["memory_id"] and each["outcome"] == "holds"]
    note(allowed=allowed, checks=checks, used=used, revalidated=revalidated)
    return Clearance(allowed, checks)


def _check(access: Access, fact: Fact, impact: str) -> dict[str, Any]:
    outcome = judge(fact, impact, access.policy, access.now(), access.user_id)
    with access.reading("act") as tx:
        try:
            if fact.memory_id and recall.recallable(access, tx, fact.memory_id).disputed:
                outcome = "memory is disputed"
        except (NotFound, Locked):
            outcome = "memory is not available"
    seen = {name: getattr(fact.evidence, name, None) for name in ("kind", "against", "at")}
    name = inputs.label("A fact's name", fact.name)
    return {"fact": name, "memory_id": fact.memory_id, **seen, "outcome": outcome}
