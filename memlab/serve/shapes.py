"""The JSON that goes in and out, as the OpenAPI page shows it. The store checks the values."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, StrictBool, StrictInt

from memlab.context import RULES
from memlab.schema import SOURCES, TYPES
from memlab.store.conversation import ROLES

T = TypeVar("T")
MAX_PAGE = 200  # items in a page, hits in a search, memories in a batch

Labels = dict[str, str | StrictInt]
Type = Annotated[str, Field(description=f"One of {', '.join(TYPES)}, or a type that the server adds.")]
Moment = Annotated[
    AwareDatetime | date, Field(description="A plain date means its start, in the person's time zone.")
]
Source = Annotated[str, Field(json_schema_extra={"enum": list(SOURCES)})]
Count = Annotated[StrictInt, Field(ge=1, le=MAX_PAGE)]


def example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class In(BaseModel):
    """An unknown field is refused, so that a `user_id` is not silently ignored."""

    model_config = ConfigDict(extra="forbid")


class Correction(In):
    model_config = example(content="Prefers classroom courses")
    content: str
    source: Source | None = Field(None, description="One of the token's sources; by default its first.")
    confidence: float | None = Field(None, strict=True)
    expires_at: AwareDatetime | None = None
    review_at: AwareDatetime | None = None
    derived_from: list[str] | None = None
    message_id: str | None = Field(
        None, description="The message that stated it, so that erasure reaches it."
    )
    sources: Labels | None = Field(
        None, description="The shared sources that it rests on, with their versions."
    )
    details: Labels | None = None
    valid_from: Moment | None = Field(None, description="When it became true. By default, now.")
    sensitive: list[str] | None = Field(
        None, description="The special categories that it reveals, such as health."
    )


class Claim(Correction):
    model_config = example(content="Prefers online courses", type="preference", key="format")
    type: Type = "fact"
    key: str | None = Field(None, description="What it is about. The same key replaces.")
    scope: Labels | None = None
    purposes: list[str] | None = None


class Batch(In):
    model_config = example(memories=[{"content": "Knows Docker", "type": "skill"}])
    memories: list[Claim] = Field(max_length=MAX_PAGE)


class Search(In):
    model_config = example(query="Which format do I like?", k=5)
    query: str
    k: Count = 5
    types: list[Type] = []
    since: Moment | None = Field(None, description="Only what became true then or later.")
    until: Moment | None = Field(None, description="Only what became true before then.")


class Document(In):
    text: str
    citation: str


class Question(In):
    model_config = example(request="What should I study?", budget=800)
    request: str
    budget: StrictInt = 2000
    k: Count = 5
    session: str | None = Field(None, description="Adds this conversation's messages and task state.")
    rules: str = Field(RULES, description="The system rules. Yours replace memlab's.")
    documents: list[Document] = Field([], max_length=MAX_PAGE)
    tool_results: list[JsonValue] = Field([], max_length=MAX_PAGE)
    task: dict[str, JsonValue] | None = Field(None, description="Replaces the session's task state.")
    teams: list[str] = Field([], description="Also recall from these teams of the user's.")
    include: list[str] = Field([], description="Ids of memories to add, whatever the request.")
    load_memories: StrictBool = Field(True, description="If false, the model must fetch them with tools.")
    fill: StrictBool = Field(
        False, description="Give the room that is left to past turns and other memories."
    )
    ids: StrictBool = Field(False, description="Show each memory's id, for a model that holds the tools.")


class Said(In):
    model_config = example(message="I prefer online courses")
    message: str
    session: str | None = Field(None, description="The session to go on with. Without one, a new one starts.")


class Turn(In):
    model_config = example(role="user", content="I prefer online courses")
    role: str = Field(json_schema_extra={"enum": list(ROLES)})
    content: str
    used: list[str] = Field(
        [], max_length=MAX_PAGE, description="The memories behind it. If one is gone, the text is not kept."
    )
    at: AwareDatetime | None = Field(None, description="When it was said. By default, now.")


# The replies. Each lists what leaves the server, so that a new field of a record stays inside.


class Problem(BaseModel):
    detail: str


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: int | None = Field(description="Pass it as `after` to get the next page. Null on the last.")


class Caller(BaseModel):
    user_id: str = Field(validation_alias="subject")
    actor: str
    rights: Sequence[str]
    purposes: Sequence[str]
    sources: Sequence[str]
    expires_at: datetime | None


class Memory(BaseModel):
    id: str
    user_id: str
    type: Type
    content: str
    source: Source
    confidence: float
    key: str | None
    scope: dict[str, str]
    purposes: list[str]
    created_at: datetime
    updated_at: datetime
    verified_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    review_at: datetime | None
    expires_at: datetime | None
    is_active: bool
    state: str
    marks: list[str] = Field(description="The reasons not to present it as settled.")
    actor: str
    replaces: str | None
    derived_from: list[str]
    message_id: str | None
    sources: dict[str, str]
    details: dict[str, str]
    sensitive: list[str]
    locked: bool
    outcome: str | None = Field(description="After a write: created, confirmed, replaced, disputed, earlier.")


class Hit(BaseModel):
    memory: Memory
    score: float
    relevance: float
    recency: float
    confidence: float


class Hits(BaseModel):
    hits: list[Hit]
    dropped: dict[str, int]


class Event(BaseModel):
    seq: int
    kind: str
    memory_id: str | None
    at: datetime
    actor: str
    data: dict[str, Any]
    text: dict[str, Any] | None
    hash: str


class LeftOut(BaseModel):
    section: str
    id: str
    reason: str
    tokens: int


class Context(BaseModel):
    messages: list[dict[str, str]]
    tokens: int
    budget: int
    memories: list[Memory]
    left_out: list[LeftOut]
    make_up: dict[str, int] = Field(description="The tokens that each part takes.")
    dropped: dict[str, int] = Field(description="How many memories were not recalled, by reason.")


class Message(BaseModel):
    id: str
    number: int
    role: str
    content: str
    created_at: datetime


class ToolCall(BaseModel):
    name: str
    arguments: Any
    result: Any


class Reply(BaseModel):
    session: str
    text: str
    tool_calls: list[ToolCall]


class Session(BaseModel):
    id: str
    task: Mapping[str, Any] | None = Field(description="The state of the job in progress.")
    messages: list[Message] = Field(description="The latest, oldest first.")
