"""The store runs the core's rules on one database, which every user and agent shares.

`Store` opens the database, and `Store.user` gives a `UserMemory` (user.py), which lists the public calls and the file
of each. Start with saving.py, searching.py and erasure.py. They all act through an `Access` (access.py), and change
memories through a `Journal` (journal.py).
"""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any, Self

from memlab._support import inputs
from memlab.embedding import Embedder, NoEmbedder, SentenceEmbedder, mismatch
from memlab.errors import InvalidInput, Tampered
from memlab.gate import Gate, read_gate
from memlab.policy import Agent, Policy
from memlab.ranking import Ranker, rank
from memlab.schema import PERSON, Labels
from memlab.store import journal, stored_policy, upkeep
from memlab.store.access import TEAM, Access, Parts
from memlab.store.arguments import Pairs
from memlab.store.index_cache import IndexCache
from memlab.store.saving import EMBEDDER
from memlab.store.sources import Sources
from memlab.store.sql import settings
from memlab.store.sql.connect import connect
from memlab.store.sql.database import Database
from memlab.store.stored_policy import Follow
from memlab.store.user import UserMemory
from memlab.store.vault import Vault


class Store:
    """Long-term memory in a SQLite file, in ":memory:", or at a postgresql:// URL. Threads may share it.

    `key` encrypts consented data. `is_member(user, team)` is how the host application says who is in a team.
    It records its `policy`. With none, it follows the recorded one; with no `embedder`, the one that indexed it.
    `reindex` embeds everything again, after a change of model. With `defer_scrub`, an erasure does not wait
    to clear its bytes out of the SQLite file: a later `scrub()` does that, which suits a server.
    """

    def __init__(
        self,
        database: str | os.PathLike[str] = ":memory:",
        *,
        embedder: Embedder | None = None,
        clock: Callable[[], datetime] | None = None,
        policy: Policy | Follow | None = None,
        key: str | bytes | None = None,
        ranker: Ranker | None = None,
        gate: Gate | None = None,
        is_member: Callable[[str, str], bool] | None = None,
        reindex: bool = False,
        defer_scrub: bool = False,
    ) -> None:
        is_chosen, embedder = embedder is not None, SentenceEmbedder() if embedder is None else embedder
        _check_options(embedder, policy, (clock, ranker, gate, is_member))
        vault, opened = Vault(key), connect(database)
        self._parts = Parts(
            database=opened,
            embedder=embedder,
            clock=clock or (lambda: datetime.now(UTC)),
            policy=policy if isinstance(policy, Policy) else Policy(),
            vault=vault,
            ranker=ranker or rank,
            gate=gate or read_gate,
            is_member=is_member or (lambda user, team: False),
            indexes=IndexCache(opened, vault),
            defer_scrub=defer_scrub,
        )
        self._follow = None if isinstance(policy, Policy) else policy or Follow()
        self.sources = Sources(self._parts)
        try:
            self._start(reindex, is_chosen)
            stored_policy.remember(opened, policy, gate)
            self.refresh_policy()
        except BaseException:
            opened.close()
            raise

    def _start(self, reindex: bool, is_chosen: bool) -> None:
        parts = self._parts
        with parts.database.read() as tx:
            parts.vault.check(tx)
            stored = settings.value(tx, EMBEDDER)
        recorded = stored.rpartition(" (")[0] if stored else parts.embedder.name
        if reindex:
            upkeep.reindex(parts)
        elif not is_chosen:
            parts.embedder = SentenceEmbedder(recorded)
        elif recorded != parts.embedder.name and not isinstance(parts.embedder, NoEmbedder):
            raise mismatch(parts.database.name, str(stored), parts.embedder.name)
        parts.scrub()

    @property
    def policy(self) -> Policy:
        return self._parts.policy

    def refresh_policy(self) -> None:
        """Take up a change to the recorded policy, unless this store was opened with a policy of its own."""
        if self._follow:
            self._parts.policy = self._follow.policy(self.database)

    @property
    def embedder(self) -> Embedder:
        return self._parts.embedder

    @property
    def database(self) -> Database:
        """For operators' tools, such as tokens and metrics. It goes round every gate and right."""
        return self._parts.database

    def now(self) -> datetime:
        return self._parts.now()

    @inputs.checked
    def user(
        self,
        user_id: str,
        *,
        actor: inputs.Label | None = None,
        purpose: inputs.Label | None = None,
        scope: Pairs | None = None,
        agent: Agent | None = None,
        timezone: str | tzinfo | None = None,
    ) -> UserMemory:
        """One user's memory, as seen by the person (the default) or by the agent named `actor`.

        The policy says what each actor may do. Pass `agent` to say it here instead, as a server does from a token.
        `timezone`, such as "America/Mexico_City", is for the dates that a model is shown. Stored dates are in UTC.
        """
        if inputs.label("The user id", user_id).startswith(TEAM):
            raise InvalidInput(
                f"A user id cannot start with {TEAM!r}. Reach a team with user(...).team(name)."
            )
        if not isinstance(agent, Agent | None):
            raise InvalidInput('agent must be a memlab.Agent, such as Agent(rights=["read"]).')
        actor, scope, zone = actor or PERSON, Labels(scope or {}), inputs.timezone(timezone)
        return UserMemory(Access(self._parts, user_id, actor, purpose, scope, grant=agent, timezone=zone))

    def users(self) -> list[str]:
        """The id of every owner, teams included."""
        return self.database.users()

    def heads(self) -> dict[str, str]:
        """The end of each user's log. Keep it somewhere else, and `verify` can tell if a log was cut short."""
        return {user: "{}:{}".format(*self.database.head(user)) for user in self.users()}

    def verify(self, heads: Mapping[str, str] | None = None) -> int:
        """Raise `Tampered` if a log was altered or the memory rows differ from it. Returns the events checked."""
        heads = inputs.check(dict[str, str] | None, "heads", heads) or {}
        checked = 0
        for user in sorted({*self.users(), *heads}):
            with self.database.read(user) as tx:
                checked += journal.verify(tx, heads.get(user))
        if not self.database.log_is_guarded():
            raise Tampered("The triggers that keep the log append-only were removed.")
        return checked

    def replay(self) -> None:
        """Drop the memory rows and rebuild them from the log."""
        self.database.restore_projection()
        for user in self.users():
            with self.database.write(user) as tx:
                journal.rebuild(tx)
        self._parts.indexes.drop()

    def sweep(self) -> dict[str, int]:
        """Log what has lapsed and purge what is past its retention, for everyone. Run it daily."""
        self.refresh_policy()
        done, parts = Counter[str](), replace(self._parts, defer_scrub=True)  # one scrub will do for everyone
        for user in self.users():
            done += upkeep.sweep(Access(parts, user, actor="sweep").without_limits())
        self.scrub()
        return dict(done)

    def scrub(self) -> bool:
        """Clear the bytes that erasures left pending. True once none remain."""
        return self._parts.scrub()

    def close(self) -> None:
        if not self.database.closed:
            self.scrub()
            self._parts.indexes.drop()
            self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {self.database.name}>"


def _check_options(embedder: Any, policy: Any, functions: tuple[Any, ...]) -> None:
    name, encode = getattr(embedder, "name", None), getattr(embedder, "encode", None)
    if not isinstance(name, str) or not callable(encode):
        raise InvalidInput("An embedder needs a .name, and an .encode that takes a list of texts.")
    if not isinstance(policy, Policy | Follow | None):
        raise InvalidInput("policy must be a memlab.Policy.")
    if not all(each is None or callable(each) for each in functions):
        raise InvalidInput("clock, ranker, gate and is_member must be functions.")
