"""A store remembers its policy, so that commands and other programs follow the application's choices.

The record is JSON, and holds only what differs from the defaults. Code cannot be recorded, so it says instead
whether the application has any: a subclass's methods, or a read gate.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from memlab.errors import ReadOnly, StorageError
from memlab.gate import Gate, read_gate
from memlab.policy import Policy
from memlab.store.sql import log, settings
from memlab.store.sql.database import POLICY, Database


class PolicyUnknown(StorageError):
    """A command cannot tell, or cannot do, what the application would."""


class Record(BaseModel, extra="forbid", ser_json_bytes="base64", val_json_bytes="base64"):
    policy: Policy = Policy()
    own_methods: bool = False
    own_gate: bool = False
    assumed: bool = False  # a command created the store, and no application has given it a policy since


@dataclass(frozen=True)
class Follow:
    """What a command gives `Store` in place of a policy: use the recorded one, and never change the record."""

    types: Sequence[str] = ()  # to allow besides the recorded ones
    strict: bool = False  # raise PolicyUnknown unless the record holds all of the application's rules
    purges: bool = False  # whether the command removes what is past its retention

    def policy(self, database: Database) -> Policy:
        with database.read() as tx:
            stored = settings.value(tx, POLICY)
        record = _parsed(stored)
        if stored and not record:
            raise StorageError(
                f"The policy that {database.name} records is damaged, or is from a newer version of memlab. "
                "Upgrade memlab, or open the store with policy=."
            )
        if self.strict and (doubt := self._doubt(record, database)):
            raise PolicyUnknown(f"{database.name} {doubt}")
        policy = record.policy if record else Policy()
        return replace(policy, types=(*policy.types, *self.types)) if self.types else policy

    def _doubt(self, record: Record | None, database: Database) -> str | None:
        advice = (
            "To record the policy, open the store once with memlab.Store(DB, policy=...). "
            "If the default policy is right, add --accept-defaults."
        )
        if record is None:
            why = "does not record its policy, and the default one might erase, mask or expose data"
            return f"{why}. {advice}"
        if record.own_methods or record.own_gate:
            return (
                f"has {'a read gate' if record.own_gate else 'a subclass of Policy'} with the application's own "
                "code, which a command cannot run. Do this from Python. To use the recorded settings with "
                "memlab's own code, add --accept-defaults."
            )
        if self.purges and record.assumed and _holds_imports(database):
            why = "has no policy of its own, and holds imports that their store may have kept longer"
            return f"{why}. {advice}"
        return None


def remember(database: Database, given: Policy | Follow | None, gate: Gate | None) -> None:
    """Record what the caller chose. A store that is opened without a policy or a gate keeps the recorded one."""
    with database.read() as tx:
        stored = settings.value(tx, POLICY)
    if _updated(stored, database.is_new, given, gate) != stored:
        with suppress(ReadOnly), database.write() as tx:
            # Another program may have recorded its policy since the read.
            if updated := _updated(settings.value(tx, POLICY), database.is_new, given, gate):
                settings.put(tx, POLICY, updated)


def _updated(
    stored: str | None, is_new: bool, given: Policy | Follow | None, gate: Gate | None
) -> str | None:
    record = _parsed(stored)
    if isinstance(given, Policy):
        own_gate = bool(record and record.own_gate)
        record = Record(policy=_as_data(given), own_methods=_has_own_methods(given), own_gate=own_gate)
    elif is_new and stored is None:
        record = Record(assumed=isinstance(given, Follow))
    elif record is None or gate is None:
        return stored
    if gate is not None:
        record.own_gate = gate is not read_gate
    return record.model_dump_json(exclude_defaults=True)


def _parsed(stored: str | None) -> Record | None:
    try:
        return Record.model_validate_json(stored) if stored else None
    except ValidationError:
        return None


def _as_data(policy: Policy) -> Policy:
    """A plain `Policy` with plain dicts, whatever classes it came in."""
    values: dict[str, Any] = {each.name: getattr(policy, each.name) for each in fields(Policy)}
    values |= {name: dict(each) for name, each in values.items() if isinstance(each, Mapping)}
    return Policy(**values)


def _has_own_methods(policy: Policy) -> bool:
    """A subclass that only changes the defaults of fields is data like any other policy."""
    data = {"allow_all", *(each.name for each in fields(Policy))}
    methods = (name for name in vars(Policy) if not name.startswith("_") and name not in data)
    return any(getattr(type(policy), name) is not getattr(Policy, name) for name in methods)


def _holds_imports(database: Database) -> bool:
    for user in database.users():
        with database.read(user) as tx:
            if log.events(tx, limit=1, kind="imported"):
                return True
    return False
