"""An object for each table, as in `memories.find(tx, key="city")`. Sensitive rows come and go encrypted."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

import sqlalchemy as sa

from memlab.events import Event
from memlab.schema import NO_LABELS, Labels, Memory, Message
from memlab.store.sql import tables
from memlab.store.sql.tables import EMBEDDINGS, EVENTS, MEMORIES, MESSAGES, TEXTS, TOKENS, USAGE
from memlab.store.sql.transaction import Tx

T = TypeVar("T")
Stored = tuple[Memory, bytes | None, str | None]  # a memory, its vector, and the model that made it


class Rows(Generic[T]):
    """What every table offers. Each row is read as a `record`, and they come sorted by the columns in `order`."""

    def __init__(self, table: sa.Table, record: type[T] | None, *order: str) -> None:
        self.table, self._record, self._order = table, record, attrgetter(*order)
        self._columns = table.c.keys()

    def find(self, tx: Tx, *conditions: Any, **columns: Any) -> list[T]:
        query = sa.select(self.table).where(*conditions) if conditions else None
        return [self.read(row) for row in sorted(tx.select(self.table, query, **columns), key=self._order)]

    def get(self, tx: Tx, id: str) -> T | None:
        return next(iter(self.find(tx, id=id)), None)

    def add(self, tx: Tx, records: Iterable[T]) -> None:
        tx.insert(self.table, map(self.row, records))

    def remove(self, tx: Tx, **columns: Any) -> int:
        return tx.delete(self.table, **columns)

    def row(self, record: T) -> dict[str, Any]:
        return {name: getattr(record, name) for name in self._columns if name != "user_id"}

    def read(self, row: Any) -> Any:
        if self._record is None:
            return row
        values, fields = zip(self._columns, row, strict=False), self._record.__annotations__
        return self._record(**{name: _frozen(value) for name, value in values if name in fields})


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return Labels(value) if value else NO_LABELS
    return tuple(value) if isinstance(value, list) else value


class Log:
    """The events, and their erasable texts."""

    _LAST = sa.select(EVENTS.c.seq, EVENTS.c.hash).order_by(EVENTS.c.seq.desc()).limit(1)
    _WHOLE = (
        sa.select(EVENTS, TEXTS.c.text, TEXTS.c.salt)
        .outerjoin(TEXTS, (TEXTS.c.user_id == EVENTS.c.user_id) & (TEXTS.c.seq == EVENTS.c.seq))
        .order_by(EVENTS.c.seq)
    )

    def head(self, tx: Tx) -> tuple[int, str]:
        """The position and hash of the last event."""
        return next(map(tuple, tx.select(EVENTS, self._LAST)), (0, ""))

    def append(self, tx: Tx, event: Event) -> None:
        tx.insert(EVENTS, [{column.name: getattr(event, column.name) for column in EVENTS.c}])
        if event.text is not None:
            tx.insert(TEXTS, [{"seq": event.seq, "salt": event.salt, "text": event.text}])

    def events(self, tx: Tx, after: int = 0, limit: int | None = None, **columns: Any) -> list[Event]:
        query = self._WHOLE.where(EVENTS.c.seq > after) if after else self._WHOLE
        return [Event(**row._mapping) for row in tx.select(EVENTS, query.limit(limit), **columns)]

    def consents(self, tx: Tx) -> set[str]:
        rows = tx.select(EVENTS, self._WHOLE.where(EVENTS.c.memory_id.is_(None)))
        latest = {row.data["category"]: row.kind for row in rows if "category" in row.data}
        return {category for category, kind in latest.items() if kind == "consented"}

    def erase_texts(self, tx: Tx, **columns: Any) -> int:
        """Erase the texts of the events that match. Returns how many there were."""
        found = tx.select(EVENTS, sa.select(EVENTS.c.seq), **columns)
        return tx.delete(TEXTS, seq=[row.seq for row in found])

    def first_unreadable(self, tx: Tx) -> int | None:
        """The position of the first event with a date or JSON that does not parse."""
        for (seq,) in sorted(tx.select(EVENTS, sa.select(EVENTS.c.seq))):
            try:
                self.events(tx, seq=[seq])
            except (ValueError, TypeError):
                return int(seq)
        return None


class Memories(Rows[Memory]):
    """The memory rows, oldest first, and their vectors."""

    SCOPED = sa.cast(MEMORIES.c.scope, sa.Text) != "{}"
    _WITH_VECTORS = sa.select(MEMORIES, EMBEDDINGS.c.embedding, EMBEDDINGS.c.model).outerjoin(
        EMBEDDINGS, (EMBEDDINGS.c.user_id == MEMORIES.c.user_id) & (EMBEDDINGS.c.memory_id == MEMORIES.c.id)
    )

    def encrypted(self, tx: Tx) -> list[Memory]:
        return self.find(tx, tables.IS_SENSITIVE)

    def starting_after(self, tx: Tx, instant: datetime) -> list[Memory]:
        return self.find(tx, MEMORIES.c.valid_from > instant)

    def unreplaced(self, tx: Tx, key: str) -> list[Memory]:
        """The memories with this key that nothing has replaced, in any scope."""
        return self.find(tx, key=key, status=("active", "overruled", "expired", "invalidated"))

    def batches(
        self, tx: Tx, size: int | None, after: int = 0, latest_first: bool = False, **columns: Any
    ) -> Iterator[list[Memory]]:
        """The memories after a position, in growing batches or else in one. An empty filter allows any value."""
        latest = MEMORIES.c.verified_at.desc(), MEMORIES.c.position.desc()
        query = sa.select(MEMORIES).order_by(*(latest if latest_first else [MEMORIES.c.position]))
        query = query.where(MEMORIES.c.position > after) if after else query
        done, filters = 0, {name: value for name, value in columns.items() if value}
        while rows := tx.select(MEMORIES, query.limit(size).offset(done), **filters):
            yield [self.read(row) for row in rows]
            if size is None or len(rows) < size:
                return
            done, size = done + size, size * 4

    def with_vectors(self, tx: Tx, **columns: Any) -> list[Stored]:
        rows = sorted(tx.select(MEMORIES, self._WITH_VECTORS, **columns), key=self._order)
        return [(self.read(row), row.embedding, row.model) for row in rows]

    def change(self, tx: Tx, before: Memory, after: Memory) -> None:
        if changed := {name: new for name, new in self.row(after).items() if new != getattr(before, name)}:
            tx.update(MEMORIES, changed, id=after.id)

    def add_vector(self, tx: Tx, id: str, vector: bytes, model: str, now: datetime) -> None:
        tx.insert(EMBEDDINGS, [{"memory_id": id, "embedding": vector, "model": model, "created_at": now}])

    def remove_vectors(self, tx: Tx, **columns: Any) -> None:
        tx.delete(EMBEDDINGS, **columns)


class Link(NamedTuple):
    memory_id: str
    kind: str
    target: str


class Links(Rows[Link]):
    """Links from a memory to later memories, to messages and to tasks."""

    TO_MEMORIES = ("derived", "replaced")
    MENTIONS = ("stated", "used", "asked")  # the message holds the memory's text, or may
    # "summarised": the memory quotes the message. "spared": the message's erasure waits for the memory's legal hold.
    TO_MESSAGES = (*MENTIONS, "summarised", "spared")

    def add(self, tx: Tx, records: Iterable[tuple[str, str, str]]) -> None:
        new = set(map(Link._make, records))
        known = self.find(tx, target={link.target for link in new}, kind={link.kind for link in new})
        super().add(tx, sorted(new.difference(known)))

    def targets(self, tx: Tx, memory_ids: Iterable[str], *kinds: str) -> set[str]:
        return {link.target for link in self.find(tx, memory_id=memory_ids, kind=kinds)}

    def origins(self, tx: Tx, targets: Iterable[str], *kinds: str) -> set[str]:
        return {link.memory_id for link in self.find(tx, target=targets, kind=kinds)}


class Messages(Rows[Message]):
    """The messages, by date."""

    ORDER = "created_at", "conversation_id", "number"

    def last_number(self, tx: Tx, conversation_id: str) -> int:
        query = sa.select(sa.func.max(MESSAGES.c.number))
        return tx.select(MESSAGES, query, conversation_id=conversation_id)[0][0] or 0

    def numbered(self, tx: Tx, conversation_id: str, first: int, last: int) -> list[Message]:
        found = self.find(tx, MESSAGES.c.number.between(first, last), conversation_id=conversation_id)
        return sorted(found, key=lambda message: message.number)

    def dated(self, tx: Tx, after: datetime | None, until: datetime) -> list[Message]:
        since = [MESSAGES.c.created_at > after] if after else []
        return self.find(tx, *since, MESSAGES.c.created_at <= until)

    def latest(self, tx: Tx, after: datetime, limit: int, besides: str = "") -> list[Message]:
        """The last messages, oldest first, without those of the conversation `besides`."""
        others = MESSAGES.c.conversation_id != besides, MESSAGES.c.created_at > after
        backwards = (MESSAGES.c[name].desc() for name in self.ORDER)
        query = sa.select(MESSAGES).where(*others).order_by(*backwards).limit(limit)
        return [self.read(row) for row in reversed(tx.select(MESSAGES, query))]

    def rewrite(self, tx: Tx, message: Message) -> None:
        tx.update(MESSAGES, {"content": message.content, "sensitive": message.sensitive}, id=message.id)

    def blank(self, tx: Tx, ids: Iterable[str]) -> int:
        """Returns how many of the messages still had their text."""
        nothing = {"content": "", "scope": {}, "sensitive": []}
        return tx.update(MESSAGES, nothing, MESSAGES.c.content != "", id=ids)


class Tasks(Rows[Any]):
    def put(self, tx: Tx, **row: Any) -> None:
        self.remove(tx, id=row["id"])
        tx.insert(self.table, [row])

    def remove_with_links(self, tx: Tx, ids: set[str]) -> int:
        links.remove(tx, target=ids, kind="task")
        return self.remove(tx, id=ids)


class Uses(Rows[dict[str, Any]]):
    """The usage record."""

    def read(self, row: Any) -> dict[str, Any]:
        return {"at": row.at, "actor": row.actor, "kind": row.kind, **row.data}

    def append(self, tx: Tx, **row: Any) -> None:
        last = tx.select(USAGE, sa.select(sa.func.max(USAGE.c.number)))[0][0] or 0
        tx.insert(USAGE, [row | {"number": last + 1}])

    def remove_until(self, tx: Tx, instant: datetime) -> int:
        return tx.delete(USAGE, USAGE.c.at <= instant)


class Sources(Rows[Any]):
    """The versions of the shared sources, oldest first."""

    def versions(self, tx: Tx, of: Iterable[Any], at: datetime | None = None) -> dict[str, Any]:
        """The version of each source that these memories or candidates name: at an instant, or else the last."""
        rows = self.find(tx, source_id={source for each in of for source in each.sources})
        return {row.source_id: row.version for row in rows if at is None or row.at <= at}


class Settings(Rows[Any]):
    def value(self, tx: Tx, name: str) -> str | None:
        return next((row.value for row in self.find(tx, name=name)), None)

    def put(self, tx: Tx, name: str, value: str, conflict: str = "UPDATE SET value = excluded.value") -> None:
        upsert = f"INSERT INTO {self.table} (name, value) VALUES (:name, :value) ON CONFLICT (name) DO "
        tx.connection.execute(sa.text(upsert + conflict), {"name": name, "value": value})

    def first_value(self, tx: Tx, name: str, value: str) -> str:
        """Record the value, unless another writer has recorded one. Returns the one that stands."""
        if (recorded := self.value(tx, name)) is None:
            self.put(tx, name, value, conflict="NOTHING")
        return recorded or str(self.value(tx, name))


class Tokens:
    """The bearer tokens of the HTTP service. They are looked up before the user is known, so the table is shared."""

    _GRANTS = sa.select(*(column for column in TOKENS.c if column.name != "hash"))

    def add(self, tx: Tx, **row: Any) -> None:
        tx.insert(TOKENS, [row])

    def find(self, tx: Tx, hash: str) -> Any:
        return next(iter(tx.select(TOKENS, self._GRANTS, hash=hash)), None)

    def everything(self, tx: Tx) -> list[Any]:
        return tx.select(TOKENS, self._GRANTS.order_by(TOKENS.c.created_at, TOKENS.c.id))

    def remove(self, tx: Tx, id: str) -> bool:
        return bool(tx.delete(TOKENS, id=id))


log = Log()
tokens = Tokens()
memories = Memories(MEMORIES, Memory, "position")
links = Links(tables.LINKS, Link, *Link._fields)
messages = Messages(MESSAGES, Message, *Messages.ORDER)
tasks = Tasks(tables.TASKS, None, "id")
uses = Uses(USAGE, None, "number")
sources = Sources(tables.SOURCE_VERSIONS, None, "number")
settings = Settings(tables.SETTINGS, None, "name")
