"""Who is acting, on whose memory, and with what rights. Every operation starts from an `Access`.

An actor *reaches* a memory, message or task if it may do anything with it at all. The person reaches all of their
own; an agent reaches those within its scope and purpose. Reaching a memory is not enough to recall it: the read
gate decides that.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, tzinfo
from typing import Any, TypeVar

from memlab._support import inputs
from memlab.embedding import Embedder, Vectors, embed
from memlab.errors import NotFound, Refused
from memlab.gate import Gate, View, out_of_date, out_of_reach, set_aside
from memlab.policy import RIGHTS, Agent, Policy
from memlab.ranking import Ranker
from memlab.schema import PERSON, Candidate, Labels, Memory
from memlab.store.arguments import as_candidate
from memlab.store.index_cache import IndexCache
from memlab.store.journal import Journal
from memlab.store.periods import earliest, last_third
from memlab.store.screen import Screen
from memlab.store.sql import Tx, memories, sources
from memlab.store.sql.database import Database
from memlab.store.vault import Vault

T = TypeVar("T")
TEAM = "team:"  # begins the owner id of a team
WITHHELD = "[withheld]"  # the content that an actor sees when it may not read a memory
WRITTEN = ("content", "key", "scope", "details", "sources", "sensitive")  # the fields that are withheld then


@dataclass
class Parts:
    """What a store is made of."""

    database: Database
    embedder: Embedder
    clock: Callable[[], datetime]
    policy: Policy
    vault: Vault
    ranker: Ranker
    gate: Gate
    is_member: Callable[[str, str], bool]
    indexes: IndexCache
    defer_scrub: bool = False
    uncleared: bool = False  # the last scrub left deleted text in the files, so the next write tries again

    def now(self) -> datetime:
        return inputs.instant("The clock's time", self.clock())

    def scrub(self) -> bool:
        self.uncleared = not self.database.scrub()
        return not self.uncleared


@dataclass(frozen=True)
class Access:
    parts: Parts
    user_id: str
    actor: str = PERSON
    purpose: str | None = None
    scope: Labels = Labels()
    member: str | None = None  # who is acting, when the owner is a team
    grant: Agent | None = None  # what the actor may do, if the caller says so instead of the policy
    timezone: tzinfo = UTC  # the person's, for the dates that a model is shown

    @property
    def policy(self) -> Policy:
        return self.parts.policy

    @property
    def agent(self) -> Agent:
        """What the actor may do."""
        return self.grant or self.policy.agent(self.actor)

    @property
    def vault(self) -> Vault:
        return self.parts.vault

    def now(self) -> datetime:
        return self.parts.now()

    def date_of(self, instant: inputs.Instant) -> date:
        """The date of an instant where the person lives."""
        return instant.astimezone(self.timezone).date()

    def embed(self, texts: list[str]) -> Vectors:
        return embed(self.parts.embedder, texts)

    def candidate(self, fields: Any) -> Candidate:
        """The candidate that a dict describes. It gets this view's scope and purpose, unless it names its own."""
        purposes = (self.purpose,) if self.purpose else ()
        return as_candidate(fields, self.policy.all_types, self.timezone, scope=self.scope, purposes=purposes)

    def known(self, types: Iterable[str]) -> list[str]:
        return [inputs.choice("type", each, self.policy.all_types) for each in types]

    @property
    def signature(self) -> str:
        """The actor as the log names it."""
        return f"{self.actor}:{self.member}" if self.member else self.actor

    def require(self, right: str | None) -> None:
        """Raise unless the actor has this right. The store's own upkeep needs none, and passes None."""
        if right is None:
            return
        agent = self.agent
        if right not in agent.rights:
            raise Refused(f"The actor {self.actor!r} does not have the right to {right}.")
        if agent.purposes and self.purpose not in agent.purposes:
            raise Refused(f"The actor {self.actor!r} may act only for: {', '.join(agent.purposes)}.")
        if self.member and not self.parts.is_member(self.member, self.user_id.removeprefix(TEAM)):
            raise NotFound("No such team.")

    @contextmanager
    def reading(self, right: str | None) -> Iterator[Tx]:
        self.require(right)
        with self.parts.database.read(self.user_id) as tx:
            yield tx

    @contextmanager
    def writing(self, right: str | None) -> Iterator[Journal]:
        """A transaction. If it deletes text, that also leaves the index and the database's files."""
        self.require(right)
        parts = self.parts
        with parts.database.write(self.user_id) as tx:
            journal = Journal(tx, self.signature, self.now(), Screen(self.policy, self.vault, tx))
            yield journal
            if journal.left_bytes:
                parts.database.note_erasure(tx)
        if journal.left_bytes:
            parts.indexes.after_erasure(self.user_id)
        if (journal.left_bytes or parts.uncleared) and not parts.defer_scrub:
            parts.scrub()

    def gate_view(self, tx: Tx, about: Iterable[Memory] = ()) -> View:
        """What the read gate needs to know to judge these memories."""
        versions = sources.versions(tx, about)
        return View(self.user_id, self.now(), self.scope, self.purpose, versions, self.timezone)

    def load(self, tx: Tx, id: str) -> Memory:
        """A memory that this actor reaches, in any state and as it is stored. Any other id is not found."""
        memory = memories.get(tx, inputs.label("The memory id", id))
        if memory is None or not self.reaches(memory):
            raise not_found()
        return memory

    @property
    def unlimited(self) -> bool:
        """Whether the actor reaches everything. The person does, and so does whoever may place a legal hold."""
        return self.actor == PERSON or "hold" in self.agent.rights

    def without_limits(self) -> "Access":
        """For a job that is about all of the person's data, whoever starts it."""
        return replace(self, grant=Agent(RIGHTS))

    def reaches(self, record: Any) -> bool:
        if self.unlimited:
            return True
        if isinstance(record, Memory):
            return not out_of_reach(record, View(self.user_id, record.created_at, self.scope, self.purpose))
        return self.shares(record)

    def reached(self, records: Iterable[T]) -> list[T]:
        return [each for each in records if self.reaches(each)]

    def shares(self, record: Any) -> bool:
        """Whether a message or a task was written within this scope, and for this purpose or for none."""
        return Labels(record.scope).within(self.scope) and record.purpose in (None, self.purpose)

    def opened(self, stored: Memory, now: datetime) -> Memory:
        """The memory decrypted, and marked if it is due for review."""
        return marked(self.vault.opened(stored), now)

    def result(
        self, tx: Tx, after: Memory, before: Memory | None = None, given: Candidate | None = None
    ) -> Memory:
        """The memory as a call that changed it returns it. Every such call ends here.

        The right to change a memory is not the right to read it. So the text is shown only to an actor who
        could have read it anyway, before the change or after. Any other actor sees only what it has `given`.
        """
        states = [self.opened(each, self.now()) for each in (after, before) if each]
        view = self.gate_view(tx, states)
        recallable = any(not set_aside(each) and not out_of_date(each, view) for each in states)
        rights = self.agent.rights
        if self.reaches(after) and ("inspect" in rights or ("read" in rights and recallable)):
            return states[0]
        own = given or Candidate(WITHHELD)
        return replace(states[0], fingerprint="", **{name: getattr(own, name) for name in WRITTEN})


def marked(memory: Memory, now: datetime) -> Memory:
    review_at = memory.review_at
    if memory.sensitive and memory.expires_at:  # formats 0001 and 0002 gave it no date for review
        review_at = earliest(review_at, last_third(memory.verified_at, memory.expires_at))
    due = review_at is not None and review_at <= now and memory.status == "active"
    return replace(memory, due_for_review=True) if due else memory


def not_found() -> NotFound:
    """One error for an unknown id, an inactive memory and another user's, so that it reveals nothing."""
    return NotFound("No such memory: the id is unknown, or the memory is no longer active.")
