"""Check that an export is whole before any of it is imported. A file may hold anything, so nothing is assumed."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError, with_config
from typing_extensions import TypedDict

from memlab import events
from memlab._support import inputs
from memlab._support.inputs import Label
from memlab.errors import InvalidInput, Locked
from memlab.policy import Category
from memlab.schema import Memory, jsonable
from memlab.store.conversation import ROLES
from memlab.store.saving import LOGGED
from memlab.store.tasks import as_json
from memlab.store.vault import LOCKED

FORMAT = "memlab-export-1"
MAX_BYTES = 100_000_000  # in a file, or in the body of a request
MAX_ROWS = 200_000  # in each list of an export
HOLDS = ("held", "released", "erasure_deferred")
MARKS = ("confirmed", "labelled", "disputed", "restricted", "unrestricted")
CHANGES = (*MARKS, "replaced", "end_set", "overruled", "reinstated")
ABOUT_A_MEMORY = ("saved", *CHANGES, *HOLDS, "expired", "invalidated", *events.ERASURES)
ABOUT_NO_MEMORY = ("consented", "consent_withdrawn", "history_read", "reasons_erased", "imported")
FIXED = {"content", "sensitive", "scope", "purposes", "replaces", "message_id"}  # once it is saved

Id = Annotated[str, Field(pattern="^[0-9a-f]{12,64}$")]
Instant = Annotated[AwareDatetime, inputs.IN_UTC]  # unlike a caller, a file gives its dates as text
Moment = Annotated[Instant, inputs.IN_EVERY_ZONE]
Number = Annotated[int, Field(ge=1, lt=10**9)]


@with_config(extra="forbid")
class Data(TypedDict, total=False):
    """The part of an event that can never be erased."""

    type: Label
    source: Label
    confidence: float
    expires_at: Instant | None
    own_expires_at: Instant | None
    review_at: Instant | None
    verified_at: Moment
    derived_from: list[Id]
    message_id: Id | None
    replaces: Id | None
    by: Id
    cause: Id
    origin: Id
    records: list[Id]
    disputed: bool
    used: bool
    will_be: Literal["erased", "purged"]
    category: Category


@with_config(extra="forbid")
class Text(TypedDict, total=False):
    """The part that is erased with its memory."""

    content: str
    key: Label | None
    scope: dict[Label, Label]
    sources: dict[Label, Label]
    details: dict[Label, Label]
    purposes: list[Label]
    purpose: Label | None
    sensitive: list[Category]
    valid_from: Moment
    valid_until: Instant | None
    reason: Annotated[str, Field(max_length=inputs.MAX_CONTENT)]


class EventRow(BaseModel):
    seq: Number
    kind: str
    memory_id: Id | None
    at: Moment
    actor: Annotated[str, Field(max_length=2 * inputs.MAX_LABEL + 1)]  # in a team, it names the member too
    data: Data
    text: Text | None
    digest: Id | None
    hash: Id


class MessageRow(BaseModel):
    id: Id
    conversation_id: Label
    number: Number
    role: Annotated[str, inputs.one_of("role", ROLES)]
    content: Annotated[str, Field(max_length=inputs.MAX_MESSAGE)]
    created_at: Moment
    scope: dict[Label, Label]
    purpose: Label | None
    sensitive: tuple[Category, ...] = ()


class TaskRow(BaseModel):
    id: Label
    state: Annotated[dict[str, Any], AfterValidator(as_json)]
    version: Number
    updated_at: Moment
    scope: dict[Label, Label]
    purpose: Label | None


class LinkRow(NamedTuple):
    memory_id: Id
    kind: str
    target: Label


class Export(BaseModel):
    user_id: str
    memories: list[dict[str, Any]]  # `replayed` compares each with its events
    consents: list[Category]
    messages: list[MessageRow]
    tasks: list[TaskRow]
    links: list[LinkRow]
    events: list[EventRow]


def read(export: Any, user_id: str) -> Export:
    """Raise `InvalidInput` unless this is an export of this user, with every field in its right shape."""
    if not isinstance(export, dict) or export.get("format") != FORMAT:
        raise InvalidInput(f"This is not an export that memlab can read: its format must be {FORMAT}.")
    for name, rows in export.items():
        if isinstance(rows, list) and len(rows) > MAX_ROWS:
            raise InvalidInput(f"The export has {len(rows):,} {name}, and the limit is {MAX_ROWS:,}.")
    try:
        file = Export.model_validate(export)
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(problem["loc"], inputs.cause(problem)) from None
    if {file.user_id, *(str(row.get("user_id", user_id)) for row in file.memories)} != {user_id}:
        raise InvalidInput(f"The export is another person's: it does not belong to {user_id!r}.")
    locked_messages = any(each.sensitive and each.content == LOCKED for each in file.messages)
    if locked_messages or any(row.get("locked") for row in file.memories):
        raise Locked("The export was made without the key, so it lacks the encrypted text. Export again.")
    for name in ("messages", "tasks"):
        if len({row.id for row in getattr(file, name)}) < len(export[name]):
            raise damaged((name,), "two rows have the same id")
    return file


def replayed(file: Export) -> tuple[list[events.Event], dict[str, Memory]]:
    """The file's events, and its memories by id as those events give them. Each must agree with its row."""
    logged = [events.Event(file.user_id, **jsonable(dict(row)) | {"at": row.at}) for row in file.events]
    hashes = {0: ""} | {event.seq: event.hash for event in logged}
    found: dict[str, Memory] = {}
    for number, event in enumerate(logged):
        # An agent's export leaves out the events that the agent cannot see, so the one before may be absent.
        if event.seq - 1 in hashes and not _matches_its_hash(event, hashes[event.seq - 1]):
            raise damaged(("events", number), "it does not match its hash")
        try:
            _check_fields(event)
            if after := events.apply(found.pop(event.memory_id or "", None), event):
                found[after.id] = after
        except (KeyError, TypeError, ValueError):
            raise damaged(("events", number), "its fields do not fit its kind") from None
    agreed = (_agreed(number, row, found) for number, row in enumerate(file.memories))
    return logged, {memory.id: memory for memory in agreed}


def _matches_its_hash(event: events.Event, previous: str) -> bool:
    """JSON tools write 1.0 as 1, so the file does not show which of the two was hashed."""
    whole = {"confidence": 1} if event.data.get("confidence") == 1 else {}
    spellings = event, replace(event, data=event.data | whole)
    return any(events.chain_hash(previous, each) == event.hash for each in spellings)


def _check_fields(event: events.Event) -> None:
    given = {*event.data, *(event.text or ())}
    required = {"saved": {*LOGGED, "replaces"}, "replaced": {"by"}}.get(event.kind, set())
    inputs.choice("kind", event.kind, ABOUT_A_MEMORY if event.memory_id else ABOUT_NO_MEMORY)
    if required - given or (event.kind in CHANGES and given & FIXED):
        raise ValueError


def _agreed(number: int, row: dict[str, Any], found: dict[str, Memory]) -> Memory:
    if (memory := found.pop(str(row.get("id")), None)) is None:
        raise damaged(("memories", number), "it is listed twice, or no event saves it")
    optional = ("due_for_review", *{"valid_from", "valid_until"} - row.keys())  # format 0001 had neither
    compared = (name for name in memory.to_dict() if name not in optional)
    if different := [name for name in compared if not _same(row.get(name), getattr(memory, name))]:
        raise damaged(("memories", number), f"it differs from its events in: {', '.join(different)}")
    return memory


def _same(given: Any, expected: Any) -> bool:
    """One instant can be written in many ways, such as with Z or with +00:00."""
    with suppress(TypeError, ValueError):
        if isinstance(expected, datetime):
            return datetime.fromisoformat(given) == expected
    return bool(given == jsonable(expected))


def damaged(place: tuple[int | str, ...], why: str) -> InvalidInput:
    """`place` is such as ("memories", 2, "content"). People count rows from 1."""
    parts = (f"row {part + 1}" if isinstance(part, int) else ascii(part)[1:-1][:40] for part in place)
    return InvalidInput(f"The export is damaged at {', '.join(parts)}: {why}. Nothing was imported.")
