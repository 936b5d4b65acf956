"""The tables. Every key of a person's data starts with `user_id`.

These models describe columns and validate nothing: the store checks every argument first.
"""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

IS_SENSITIVE = sa.text("CAST(sensitive AS TEXT) <> '[]'")


class Row(SQLModel, registry=registry()):
    """A registry of its own keeps these tables apart from those that a student defines."""


class EventRow(Row, table=True):
    """The log. Triggers refuse updates and deletes, so it holds no text that a caller wrote."""

    __tablename__ = "memory_events"
    __table_args__ = (sa.Index("events_by_memory", "user_id", "memory_id"),)
    user_id: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    kind: str
    memory_id: str | None
    at: datetime
    actor: str
    data: dict[str, Any] = Field(sa_type=sa.JSON)
    digest: str | None
    hash: str


class EventTextRow(Row, table=True):
    """The erasable half of an event."""

    __tablename__ = "event_texts"
    user_id: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    salt: str
    text: dict[str, Any] = Field(sa_type=sa.JSON)


class MemoryRow(Row, table=True):
    """The projection of the log: one row for each version that is not erased."""

    __tablename__ = "memories"
    __table_args__ = (
        sa.PrimaryKeyConstraint("user_id", "id"),
        sa.Index("memories_by_key", "user_id", "key", "status"),
        sa.Index("memories_by_fingerprint", "user_id", "fingerprint", "status"),
        sa.Index("memories_in_order", "user_id", "position"),
        sa.Index("memories_by_type", "user_id", "type", "status", "verified_at", "position"),
        sa.Index("memories_by_date", "user_id", "status", "verified_at", "position"),
        sa.Index("memories_encrypted", "user_id", sqlite_where=IS_SENSITIVE, postgresql_where=IS_SENSITIVE),
    )
    id: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    type: str
    content: str
    source: str
    confidence: float
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    is_active: bool
    status: str
    key: str | None
    scope: dict[str, str] = Field(sa_type=sa.JSON)
    purposes: list[str] = Field(sa_type=sa.JSON)
    verified_at: datetime
    review_at: datetime | None
    message_id: str | None
    sources: dict[str, str] = Field(sa_type=sa.JSON)
    details: dict[str, str] = Field(sa_type=sa.JSON)
    derived_from: list[str] = Field(sa_type=sa.JSON)
    replaces: str | None
    disputed: bool
    restricted_by: list[str] = Field(sa_type=sa.JSON)
    held: bool
    erasure_requested: bool
    sensitive: list[str] = Field(sa_type=sa.JSON)
    actor: str
    position: int
    fingerprint: str
    valid_from: datetime = Field(nullable=True)  # never empty, but SQLite cannot add a column that says so
    valid_until: datetime | None


class EmbeddingRow(Row, table=True):
    __tablename__ = "memory_embeddings"
    user_id: str = Field(primary_key=True)
    memory_id: str = Field(primary_key=True)
    embedding: bytes  # little-endian float32, of unit length; encrypted if the memory is
    model: str
    created_at: datetime


class LinkRow(Row, table=True):
    """Where a memory went. Erasure, invalidation and provenance all walk this table.

    By kind, the target is a memory (derived, replaced), a message (see queries.py) or a task.
    """

    __tablename__ = "links"
    __table_args__ = (sa.Index("links_by_target", "user_id", "target", "kind", "memory_id"),)
    user_id: str = Field(primary_key=True)
    memory_id: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)
    target: str = Field(primary_key=True)


class MessageRow(Row, table=True):
    __tablename__ = "conversation_messages"
    __table_args__ = (
        sa.Index("messages_in_order", "user_id", "conversation_id", "number", unique=True),
        sa.Index("messages_by_date", "user_id", "created_at", "conversation_id", "number"),
    )
    user_id: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    conversation_id: str
    number: int
    role: str
    content: str
    created_at: datetime
    scope: dict[str, str] = Field(sa_type=sa.JSON)
    purpose: str | None
    sensitive: list[str] = Field(sa_type=sa.JSON, sa_column_kwargs={"server_default": "[]"})


class TaskRow(Row, table=True):
    __tablename__ = "tasks"
    user_id: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    state: dict[str, Any] = Field(sa_type=sa.JSON)
    version: int
    updated_at: datetime
    scope: dict[str, str] = Field(sa_type=sa.JSON)
    purpose: str | None


class UsageRow(Row, table=True):
    __tablename__ = "usage"
    user_id: str = Field(primary_key=True)
    number: int = Field(primary_key=True)
    at: datetime
    actor: str
    kind: str
    data: dict[str, Any] = Field(sa_type=sa.JSON)


class SourceVersionRow(Row, table=True):
    """Documents and systems of record, shared by all users."""

    __tablename__ = "source_versions"
    source_id: str = Field(primary_key=True)
    number: int = Field(primary_key=True)
    version: str | None  # None records a withdrawal
    details: dict[str, str] = Field(sa_type=sa.JSON)
    at: datetime


class SettingRow(Row, table=True):
    __tablename__ = "memlab_settings"
    name: str = Field(primary_key=True)
    value: str


class TokenRow(Row, table=True):
    """What the bearer of a token may do. The token itself is never stored."""

    __tablename__ = "memlab_tokens"
    __table_args__ = (sa.Index("tokens_by_hash", "hash", unique=True),)
    id: str = Field(primary_key=True)
    hash: str
    subject: str  # the user whose memory it opens
    actor: str
    rights: list[str] = Field(sa_type=sa.JSON)
    purposes: list[str] = Field(sa_type=sa.JSON)
    sources: list[str] = Field(sa_type=sa.JSON)
    created_at: datetime
    expires_at: datetime | None


metadata = Row.metadata
TOKENS = metadata.tables["memlab_tokens"]
EVENTS = metadata.tables["memory_events"]
TEXTS = metadata.tables["event_texts"]
MEMORIES = metadata.tables["memories"]
EMBEDDINGS = metadata.tables["memory_embeddings"]
LINKS = metadata.tables["links"]
MESSAGES = metadata.tables["conversation_messages"]
TASKS = metadata.tables["tasks"]
USAGE = metadata.tables["usage"]
SOURCE_VERSIONS = metadata.tables["source_versions"]
SETTINGS = metadata.tables["memlab_settings"]
