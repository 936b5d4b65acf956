"""The three records: a `Candidate` that asks to be remembered, a `Memory`, and a `Message`.

A memory's text is never edited. New words make a new version, so each `Memory` is one version of a claim.
"""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, NoReturn

from memlab._support import display

# An episode is something that happened on a date. A procedure is a way of doing something.
TYPES = ("preference", "goal", "skill", "project", "conversation_summary", "episode", "fact", "procedure")
# Where a claim came from: the person said it, an official system holds it, a document says it, or it is a guess.
SOURCES = ("declared", "system", "document", "inferred")
SUMMARY = "conversation_summary"
PERSON = "user"  # the actor when people act on their own memory


class Labels(dict[str, str]):
    """Names and values, such as a scope. Read-only, because searches share cached memories."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A memory cannot be changed in place. Save a new version.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (dict(self),)

    def within(self, other: dict[str, Any]) -> bool:
        return self.items() <= other.items()


NO_LABELS = Labels()  # most memories have no labels, and sharing one empty set saves memory


@dataclass(frozen=True, slots=True)
class Candidate:
    """What someone asks to have remembered, before the write gate has seen it."""

    content: str
    type: str = "fact"
    source: str = "declared"
    confidence: float | None = None
    key: str | None = None  # what it is about, such as "current_project"
    scope: Labels = Labels()  # where it applies, such as {"project": "Alpha"}
    purposes: tuple[str, ...] = ()  # what it may be used for; none means anything
    expires_at: datetime | None = None  # when to stop recalling it
    review_at: datetime | None = None  # when to check it again before trusting it
    derived_from: tuple[str, ...] = ()  # the ids of the memories that it was worked out from
    message_id: str | None = None  # the message that stated it
    sources: Labels = Labels()  # while `source` is a kind, these name the very documents, with their versions
    details: Labels = Labels()  # identifiers to keep with it, such as a course id
    valid_from: datetime | None = None  # when it became true, if that was not just now
    sensitive: tuple[str, ...] = ()  # special categories that the caller knows it reveals, such as "health"


@dataclass(frozen=True, slots=True, repr=False)
class Memory:
    """One version of a claim about a person or a team. `Candidate` explains the fields they share."""

    id: str
    user_id: str
    type: str
    content: str
    source: str
    confidence: float
    created_at: datetime
    updated_at: datetime
    verified_at: datetime  # when it was last stated or confirmed
    expires_at: datetime | None = None
    review_at: datetime | None = None
    key: str | None = None
    scope: Labels = Labels()
    purposes: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()
    message_id: str | None = None
    sources: Labels = Labels()
    details: Labels = Labels()
    replaces: str | None = None  # the id of the version before
    # Or "replaced" by a later version, "overruled" by a stronger one, "expired", or "invalidated" by an event.
    status: str = "active"
    disputed: bool = False
    # The restricted memories that hide it: itself, or one that it derives from.
    restricted_by: tuple[str, ...] = ()
    held: bool = False  # under legal hold
    erasure_requested: bool = False  # an erasure is waiting for the hold to end
    sensitive: tuple[str, ...] = ()  # its special categories; if it has any, it is stored encrypted
    actor: str = PERSON  # who saved it
    position: int = 0  # the number of the event that saved it, in the user's log
    fingerprint: str = ""  # a hash of its text, to find repeats
    # The next three fields are not stored. They are worked out when a caller gets the memory.
    outcome: str | None = field(default=None, compare=False)  # what the save did: see reconcile.py
    due_for_review: bool = field(default=False, compare=False)
    locked: bool = field(default=False, compare=False)  # encrypted, and the store has no key
    valid_from: datetime = field(default=None, kw_only=True)  # type: ignore[assignment]
    valid_until: datetime | None = field(default=None, kw_only=True)  # when another version takes over

    def __post_init__(self) -> None:
        if self.valid_from is None:
            object.__setattr__(self, "valid_from", self.created_at)

    @property
    def date(self) -> datetime:
        """The date to show and to count its age from: when an episode happened, or a claim was last known true."""
        restated = self.verified_at > self.created_at and self.type != "episode"
        return self.verified_at if restated else self.valid_from

    @property
    def is_active(self) -> bool:
        """Whether its `state` is active. It may still have expired since: only the read gate can tell."""
        return self.state == "active"

    @property
    def state(self) -> str:
        """The status, unless a hold or a restriction overrides it."""
        return "held" if self.held else "restricted" if self.restricted_by else self.status

    @property
    def marks(self) -> tuple[str, ...]:
        """The reasons not to present this memory as settled."""
        doubts = {
            # A guess or a summary counts as derived, whether or not it has `derived_from`.
            "derived": self.source == "inferred",
            "disputed": self.disputed and self.status not in ("replaced", "overruled"),  # that ends a dispute
            "due for review": self.due_for_review,
        }
        return tuple(mark for mark, applies in doubts.items() if applies)

    def to_dict(self) -> dict[str, Any]:
        """Everything about it, ready for JSON."""
        names = [each.name for each in fields(self) if each.name != "fingerprint"]
        return {name: jsonable(getattr(self, name)) for name in [*names, "is_active", "state"]}

    def _row(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "content": self.content,
            "type": self.type,
            "source": self.source,
            "confidence": self.confidence,
            "scope": self.scope,
            "state": ", ".join([self.state, *self.marks]),
            "true from": self.valid_from if self.valid_from != self.created_at else None,
            "last checked": self.verified_at,
            "expires": self.expires_at,
        }

    def __repr__(self) -> str:
        notes = ", ".join([self.type, self.source, self.state, *self.marks])
        return f"<Memory {self.id} {self.content!r} ({notes})>"

    def _repr_html_(self) -> str:
        return display.html_table([self._row() | {"outcome": self.outcome}])


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a conversation. An erased message keeps its place and loses its text."""

    id: str
    conversation_id: str
    number: int  # 1 for the first of its conversation
    role: str  # user, assistant, tool, or human (a person who took over from the assistant)
    content: str
    created_at: datetime
    scope: Labels = Labels()
    purpose: str | None = None
    sensitive: tuple[str, ...] = ()  # its special categories; if it has any, it is stored encrypted

    def _row(self) -> dict[str, Any]:
        return {
            "conversation": self.conversation_id,
            "number": self.number,
            "role": self.role,
            "content": self.content or "(erased)",
            "date": self.created_at,
        }


def jsonable(value: Any) -> Any:
    """The value with dates as ISO text and tuples as lists."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict):
        return {name: jsonable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    return value
