"""The public calls on one user's memory. Each checks its arguments, and calls the module that does the job."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo
from typing import Any

from memlab import evidence, sensitive
from memlab._support import inputs
from memlab._support.display import Table
from memlab.embedding import Embedder, Vectors
from memlab.errors import InvalidInput
from memlab.events import Event
from memlab.policy import RIGHTS, Policy
from memlab.ranking import Hits
from memlab.schema import Labels, Memory
from memlab.store import (
    erasure,
    habits,
    importing,
    inspection,
    lifecycle,
    recall,
    saving,
    searching,
    updating,
    usage,
)
from memlab.store.access import TEAM, Access
from memlab.store.arguments import as_labels, naming_row
from memlab.store.conversation import Conversation, Past
from memlab.store.erasure import Receipt
from memlab.store.sql import log
from memlab.store.tasks import Tasks


class UserMemory:
    """Get one from `Store.user`, which fixes the owner, actor, purpose and scope. No later call can change them."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self.tasks = Tasks(access)
        self.past = Past(access)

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

    def now(self) -> datetime:
        return self._access.now()

    @property
    def timezone(self) -> tzinfo:
        return self._access.timezone

    def date_of(self, instant: datetime) -> date:
        """The date of an instant where the person lives."""
        return self._access.date_of(inputs.instant("The instant", instant))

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

    def team(self, name: str) -> "UserMemory":
        """The memory of a team that this user belongs to. It is an owner of its own."""
        member = self._access.member or self.id
        access = replace(self._access, user_id=TEAM + inputs.label("The team", name), member=member)
        access.require("read")
        return UserMemory(access)

    def conversation(self, id: str | None = None) -> Conversation:
        """Resume the conversation with this id, or start one."""
        return Conversation(self._access, secrets.token_hex(6) if id is None else id)

    # Writing

    def save(self, content: str, type: str = "fact", **fields: Any) -> Memory:
        """Remember a claim; `Candidate` lists the fields. Scope and purpose default to this view's."""
        candidate = self._access.candidate({"content": content, "type": type} | fields)
        return saving.save(self._access, [candidate])[0]

    def save_many(self, items: Iterable[Mapping[str, Any]]) -> Table[Memory]:
        """Each dict holds the arguments of one `save`. All or nothing."""
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise InvalidInput("save_many takes a list of dicts.")
        rows, candidates = list(items), []
        for number, row in enumerate(rows, start=1):
            with naming_row(number, len(rows)):
                candidates.append(self._access.candidate(row))
        return Table(saving.save(self._access, candidates))

    def update(self, id: str, content: str, **fields: Any) -> Memory:
        """Replace a memory with a new version."""
        return updating.update(self._access, id, content, fields)

    def is_taken(self, key: str) -> bool:
        """Whether a memory in this scope holds the key, even one that may not be recalled."""
        return recall.is_taken(self._access, inputs.label("key", key))

    def observe(self, about: str, choice: str, occasion: str) -> Memory | None:
        """Record a choice, such as ("format", "online", "Docker basics"). Repeated, it yields an inference."""
        return habits.observe(self._access, about, choice, occasion)

    # Recall: through the read gate

    def get(self, id: str) -> Memory:
        return recall.get(self._access, id)

    def list(
        self, types: Sequence[str] = (), *, key: str | None = None, after: int = 0, limit: int | None = None
    ) -> Table[Memory]:
        """The memories that may be recalled here and now, oldest first.

        For one page of them, pass a `limit`, and as `after` the `position` of the last memory of the page before.
        """
        key, (after, limit) = inputs.optional(inputs.label, "key", key), _page(after, limit)
        return Table(recall.listing(self._access, limit, types=self._types(types), key=key, after=after))

    def latest(self, count: int, types: Sequence[str] = ()) -> Table[Memory]:
        """Of the memories that may be recalled, those that were last stated or confirmed, newest first."""
        count = inputs.count("count", count)
        return Table(recall.listing(self._access, count, types=self._types(types), latest_first=True))

    def upcoming(self) -> Table[Memory]:
        """The memories that are not true yet, and will be recalled here once they are. The soonest comes first."""
        return Table(recall.upcoming(self._access))

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        types: Sequence[str] = (),
        exclude: Sequence[str] = (),
        since: date | None = None,
        until: date | None = None,
        vector: Vectors | None = None,
    ) -> Hits:
        """The `k` best hits, among the memories of these `types` and not of those to `exclude`.

        `since` and `until` keep those that became true from the first instant up to, but not at, the second.
        To search more than once for one query, pass `embed_query(query)` as `vector`.
        """
        period = inputs.moment("since", since, self.timezone), inputs.moment("until", until, self.timezone)
        if period[0] and period[1] and period[0] > period[1]:
            raise InvalidInput("since is later than until.")
        k, only = inputs.count("k", k), searching.Filter(self._types(types), self._types(exclude), *period)
        vector = self.embed_query(query) if vector is None else vector
        return searching.search(self._access, query, vector, k, only)

    def embed_query(self, query: str) -> Vectors:
        return searching.embed_query(self._access, query)

    def distinct(self, memories: Sequence[Memory]) -> Table[Memory]:
        """These memories, without each one that is close in meaning to an earlier one."""
        return Table(searching.distinct(self._access, memories))

    # Inspection: for people, never for a model

    def inspect(self, *, after: int = 0, limit: int | None = None) -> Table[Memory]:
        """Every version that is stored, whatever its state."""
        return Table(inspection.all_versions(self._access, *_page(after, limit)))

    def history(self, id: str) -> Table[Memory]:
        """All versions, oldest first, given the id of any."""
        return Table(inspection.history(self._access, id))

    def as_of(self, when: datetime) -> Table[Memory]:
        """What was known then: the memories that were current at that instant, except those since erased."""
        return Table(inspection.as_of(self._access, inputs.instant("when", when)))

    def true_at(self, when: date) -> Table[Memory]:
        """What was true then, going by all that is known today."""
        instant = inputs.instant("when", inputs.moment("when", when, self.timezone))
        return Table(inspection.true_at(self._access, instant))

    def events(self, id: str | None = None, *, after: int = 0, limit: int | None = None) -> Table[Event]:
        """The log, or the part of it about one memory."""
        return Table(inspection.events(self._access, id, *_page(after, limit)))

    def usage(self) -> Table[dict[str, Any]]:
        return usage.read(self._access)

    def record_use(self, kind: str, **data: Any) -> None:
        """Add to the usage record what a model was given, as `retrieved=ids, used=ids, dropped=counts`."""
        self._access.require(min(self._access.agent.rights, default="read"))  # any right will do
        usage.check_fields(kind, data)
        usage.record(self._access, inputs.label("The kind", kind), **data)

    def export(self) -> dict[str, Any]:
        """Everything that is stored about this user, ready for JSON."""
        return inspection.export(self._access)

    def import_(
        self, export: Mapping[str, Any], *, progress: importing.Progress | None = None
    ) -> importing.Imported:
        """Add what `export` gave for this person in another store: all of it, or nothing."""
        return importing.import_export(self._access, export, progress)

    # The life of a memory

    def confirm(self, id: str) -> Memory:
        return lifecycle.confirm(self._access, id)

    def dispute(self, id: str) -> Memory:
        return lifecycle.dispute(self._access, id)

    def restrict(self, id: str) -> Memory:
        return lifecycle.set_restricted(self._access, id, True)

    def unrestrict(self, id: str) -> Memory:
        return lifecycle.set_restricted(self._access, id, False)

    def invalidate(
        self, id: str | None = None, *, scope: Mapping[str, Any] | None = None, reason: str | None = None
    ) -> Table[Memory]:
        """An event made one memory untrue, or all those of a scope. What derives from them follows."""
        reason = None if reason is None else inputs.text("The reason", reason, 1000)
        return Table(lifecycle.invalidate(self._access, id, as_labels("scope", scope), reason))

    def hold(self, id: str) -> Memory:
        """Place a legal hold, which keeps a memory from both recall and erasure."""
        return lifecycle.hold(self._access, id)

    def release(self, id: str) -> Receipt:
        return erasure.release(self._access, id)

    def check_action(
        self, action: str, facts: Sequence[evidence.Fact], impact: str = "high"
    ) -> evidence.Clearance:
        """May this action go ahead on these facts? The answer is recorded."""
        return usage.check_action(self._access, action, facts, impact)

    # Consent and erasure

    def consent(self, category: str) -> None:
        with self._access.writing("consent") as journal:
            if _category(category) not in log.consents(journal.tx):
                journal.append("consented", None, {"category": category})

    def consents(self) -> set[str]:
        with self._access.reading("read") as tx:
            return log.consents(tx)

    def withdraw_consent(self, category: str) -> Receipt:
        """Also erases what was kept under it."""
        return erasure.withdraw_consent(self._access, _category(category))

    def forget(self, id: str, *, asked_in: str | None = None) -> Receipt:
        """Erase this version, the earlier ones and their copies. `asked_in` is the id of the message that asks."""
        asked_in = inputs.optional(inputs.label, "asked_in", asked_in)
        return erasure.forget(self._access, id, asked_in)

    def forget_all(self) -> Receipt:
        return erasure.forget_all(self._access)

    def end_purpose(self, purpose: str) -> Receipt:
        return erasure.end_purpose(self._access, inputs.label("The purpose", purpose))

    def _types(self, types: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            inputs.choice("type", each, self.policy.all_types) for each in inputs.names("types", types)
        )

    def __repr__(self) -> str:
        return f"<UserMemory of {self.id!r}, as {self._access.signature!r}>"


def _page(after: int, limit: int | None) -> tuple[int, int | None]:
    return inputs.count("after", after, least=0), inputs.optional(inputs.count, "limit", limit)


def _category(category: str) -> str:
    return inputs.choice("category", category, sensitive.PERSONAL + sensitive.SECRETS)
