"""Bearer tokens. The token, never the request, says whose memory is opened, who acts and what they may do."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from memlab._support import inputs
from memlab.errors import InvalidInput, NotFound, Refused
from memlab.policy import EVERYDAY_RIGHTS, Agent
from memlab.schema import PERSON
from memlab.serve import TOKEN_DAYS
from memlab.store import Store
from memlab.store.sql import tokens
from memlab.store.user import UserMemory

PREFIX = "memlab_"  # so that people and scanners can tell what has leaked


@dataclass(frozen=True)
class Token:
    id: str  # names it in lists and revocations; not a secret
    subject: str  # the user
    actor: str
    rights: Sequence[str]
    purposes: Sequence[str]
    sources: Sequence[str]
    created_at: datetime
    expires_at: datetime | None

    def open(
        self,
        store: Store,
        purpose: str | None = None,
        scope: Mapping[str, str] | None = None,
        timezone: str | None = None,
    ) -> UserMemory:
        """The user's memory, as this token's actor. The store checks the rights on every call."""
        purpose = next(iter(self.purposes), None) if purpose is None else purpose
        self.require_purposes([] if purpose is None else [purpose])
        agent = Agent(self.rights, self.purposes, self.sources)
        return store.user(
            self.subject, actor=self.actor, purpose=purpose, scope=scope, agent=agent, timezone=timezone
        )

    def require_purposes(self, purposes: Sequence[str]) -> None:
        """People may use their own memory for anything."""
        if self.actor != PERSON and not set(purposes) <= set(self.purposes):
            raise Refused(
                f"This token is not for that purpose. It lists: {', '.join(self.purposes) or 'none'}."
            )


def issue(
    store: Store,
    user: str,
    *,
    actor: str = PERSON,
    rights: Sequence[str] = (),
    purposes: Sequence[str] = (),
    sources: Sequence[str] = (),
    lifetime: timedelta | None = timedelta(days=TOKEN_DAYS),
) -> tuple[str, Token]:
    """Returns the secret, which cannot be shown again, and what it grants.

    By default an agent may only read. With `lifetime=None`, the token never expires.
    """
    now, is_person = store.user(user, actor=actor).now(), actor == PERSON
    if is_person and purposes:
        raise InvalidInput("Purposes limit an agent, not a person. Name the agent as the actor.")
    rights = inputs.names("rights", rights or (EVERYDAY_RIGHTS if is_person else ["read"]))
    sources = inputs.names("sources", sources or (["declared", "inferred"] if is_person else ["inferred"]))
    Agent(rights, purposes, sources)  # refuses an unknown right or source
    expires_at = None if lifetime is None else now + inputs.period("lifetime", lifetime)
    token = Token(secrets.token_hex(6), user, actor, rights, tuple(purposes), sources, now, expires_at)
    secret = PREFIX + secrets.token_urlsafe(32)
    with store.database.write() as tx:
        tokens.add(tx, **asdict(token), hash=_hash(secret))
    return secret, token


def recognise(store: Store, secret: str) -> Token | None:
    """Asks the database every time, so a revocation counts at once on every server."""
    with store.database.read() as tx:
        row = tokens.find(tx, _hash(secret))
    is_valid = row and (row.expires_at is None or store.now() < row.expires_at)
    return Token(**row._asdict()) if is_valid else None


def issued(store: Store) -> list[Token]:
    with store.database.read() as tx:
        return [Token(**row._asdict()) for row in tokens.everything(tx)]


def revoke(store: Store, id: str) -> None:
    """`id` may also be the secret itself, since that may be all you know about a token that has leaked."""
    with store.database.write() as tx:
        row = tokens.find(tx, _hash(inputs.label("The token", id)))
        if not tokens.remove(tx, row.id if row else id):
            raise NotFound("No such token. `memlab list-tokens` shows their ids.")


def _hash(secret: str) -> str:
    """256 random bits cannot be guessed, so they need neither a salt nor a slow hash."""
    return hashlib.sha256(secret.encode("utf-8")).hexdigest()
