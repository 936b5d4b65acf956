"""The public calls on one user's memory. Each is a function in the file that does the job."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, tzinfo
from functools import wraps
from inspect import isfunction, signature
from typing import Concatenate, ParamSpec, TypeVar

from memlab._support import inputs
from memlab.embedding import Embedder
from memlab.policy import RIGHTS, Policy
from memlab.schema import Labels
from memlab.store import (
    erasure,
    habits,
    importing,
    inspection,
    lifecycle,
    recall,
    rewordings,
    saving,
    searching,
    updating,
)
from memlab.store import usage as usage_record
from memlab.store.access import TEAM, Access
from memlab.store.conversation import Conversation, Past
from memlab.store.tasks import Tasks

T = TypeVar("T")
P = ParamSpec("P")


def public(job: Callable[Concatenate[Access, P], T]) -> Callable[Concatenate["UserMemory", P], T]:
    """A method that checks its arguments, and does the job with the view's own `Access`."""

    @wraps(job)
    def method(self: "UserMemory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return job(self._access, *args, **kwargs)

    access, *others = signature(job).parameters.values()
    vars(method)["__signature__"] = signature(job).replace(parameters=[access.replace(name="self"), *others])
    return inputs.checked(method)


class UserMemory:
    """Get one from `Store.user`, which fixes the owner, actor, purpose and scope. No later call can change them."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self.tasks = Tasks(access)
        self.past = Past(access)

    # Writing
    save = public(saving.save)
    save_many = public(saving.save_many)
    update = public(updating.update)
    is_taken = public(recall.is_taken)
    observe = public(habits.observe)
    import_ = public(importing.import_export)

    # Recall: through the read gate
    get = public(recall.get)
    list = public(recall.listing)
    latest = public(recall.latest)
    upcoming = public(recall.upcoming)
    search = public(searching.search)
    embed_query = public(searching.embed_query)
    distinct = public(rewordings.distinct)
    stored_vectors = public(rewordings.stored_vectors)

    # Inspection: for people, never for a model
    inspect = public(inspection.all_versions)
    history = public(inspection.history)
    as_of = public(inspection.as_of)
    true_at = public(inspection.true_at)
    events = public(inspection.events)
    export = public(inspection.export)

    # The usage record
    usage = public(usage_record.read)
    record_use = public(usage_record.record_use)
    check_action = public(usage_record.check_action)

    # The life of a memory
    confirm = public(lifecycle.confirm)
    dispute = public(lifecycle.dispute)
    restrict = public(lifecycle.restrict)
    unrestrict = public(lifecycle.unrestrict)
    invalidate = public(lifecycle.invalidate)
    hold = public(lifecycle.hold)
    release = public(erasure.release)

    # Consent and erasure
    consent = public(lifecycle.consent)
    consents = public(lifecycle.consents)
    withdraw_consent = public(erasure.withdraw_consent)
    forget = public(erasure.forget)
    forget_all = public(erasure.forget_all)
    end_purpose = public(erasure.end_purpose)

    def conversation(self, id: str | None = None) -> Conversation:
        """Resume the conversation with this id, or start one."""
        return Conversation(self._access, secrets.token_hex(6) if id is None else id)

    def team(self, name: str) -> "UserMemory":
        """The memory of a team that this user belongs to. It is an owner of its own."""
        member = self._access.member or self.id
        access = replace(self._access, user_id=TEAM + inputs.label("The team", name), member=member)
        access.require("read")
        return UserMemory(access)

    @property
    def id(self) -> str:
        return self._access.user_id

    @property
    def scope(self) -> Labels:
        return self._access.scope

    @property
    def policy(self) -> Policy:
        return self._access.policy

    @property
    def embedder(self) -> Embedder:
        return self._access.parts.embedder

    @property
    def timezone(self) -> tzinfo:
        return self._access.timezone

    now = public(Access.now)
    date_of = public(Access.date_of)

    def today(self) -> date:
        return self.date_of(self.now())

    def day(self, instant: datetime) -> str:
        """`date_of` as text, such as "2026-03-01"."""
        return self.date_of(instant).isoformat()

    def can(self, right: str) -> bool:
        """Whether this actor has a right, such as "erase"."""
        return inputs.choice("right", right, RIGHTS) in self._access.agent.rights

    @property
    def can_encrypt(self) -> bool:
        """Whether the store has a key, which it needs to keep sensitive data."""
        return self._access.vault.has_key

    def __repr__(self) -> str:
        return f"<UserMemory of {self.id!r}, as {self._access.signature!r}>"


for _name, _member in vars(UserMemory).items():  # so that `help` and errors say "list", and not "listing"
    if isfunction(_member):
        _member.__name__, _member.__qualname__ = _name, f"UserMemory.{_name}"
