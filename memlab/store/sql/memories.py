"""The memory rows and their vectors. Sensitive ones come and go encrypted."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

import sqlalchemy as sa

from memlab.schema import NO_LABELS, Labels, Memory
from memlab.store.sql.tables import EMBEDDINGS, IS_SENSITIVE, MEMORIES
from memlab.store.sql.transaction import Tx, chunks, mine

Stored = tuple[Memory, bytes | None, str | None]  # a memory, its vector, and the model that made it

_COLUMNS = MEMORIES.c.keys()
_ALL = sa.select(MEMORIES).where(mine(MEMORIES))
_ONE = _ALL.where(MEMORIES.c.id == sa.bindparam("id"))
_ACTIVE = _ALL.where(MEMORIES.c.status == "active")
_ENCRYPTED = _ALL.where(IS_SENSITIVE)
_UNREPLACED = ("active", "overruled", "expired", "invalidated")
_FINGERPRINTS = "a", "b", "c", "d"  # a fixed number of parameters, so that the query is compiled only once
_WITH_KEY_OR_TEXT = sa.union_all(
    _ALL.where(
        MEMORIES.c.key == sa.bindparam("key"), sa.or_(*(MEMORIES.c.status == each for each in _UNREPLACED))
    ),
    _ACTIVE.where(MEMORIES.c.fingerprint.in_([sa.bindparam(name) for name in _FINGERPRINTS])),
)
_WITH_VECTORS = _ALL.add_columns(EMBEDDINGS.c.embedding, EMBEDDINGS.c.model).outerjoin(
    EMBEDDINGS, (EMBEDDINGS.c.user_id == MEMORIES.c.user_id) & (EMBEDDINGS.c.memory_id == MEMORIES.c.id)
)
_SOME_WITH_VECTORS = _WITH_VECTORS.where(MEMORIES.c.id.in_(sa.bindparam("ids", expanding=True)))


def to_row(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in _COLUMNS}


def from_row(row: Sequence[Any]) -> Memory:
    values = dict(zip(_COLUMNS, row, strict=False))
    del values["is_active"]
    for name in ("scope", "sources", "details"):
        values[name] = Labels(values[name]) if values[name] else NO_LABELS
    for name in ("purposes", "derived_from", "restricted_by", "sensitive"):
        values[name] = tuple(values[name])
    return Memory(**values)


def get(tx: Tx, id: str) -> Memory | None:
    row = tx.run(_ONE, id=id).first()
    return from_row(row) if row else None


def several(tx: Tx, ids: Iterable[str]) -> list[Memory]:
    return _in_order(row for some in chunks(ids) for row in tx.select(MEMORIES, MEMORIES.c.id.in_(some)))


def with_fingerprint(tx: Tx, fingerprint: str) -> list[Memory]:
    """The memories with this text, in any state and scope."""
    return _in_order(tx.select(MEMORIES, MEMORIES.c.fingerprint == fingerprint))


def everything(tx: Tx, types: Sequence[str] = ()) -> list[Memory]:
    return _in_order(tx.run(_ALL.where(MEMORIES.c.type.in_(types)) if types else _ALL))


def active(tx: Tx) -> list[Memory]:
    """The memories with status active, whatever else the read gate may hold against them."""
    return _in_order(tx.run(_ACTIVE))


def batches(
    tx: Tx,
    size: int | None,
    *,
    types: Sequence[str] = (),
    key: str | None = None,
    after: int = 0,
    only_active: bool = False,
    latest_first: bool = False,
) -> Iterator[list[Memory]]:
    """The matching memories, oldest first, in growing batches. Without a size, they come in one batch."""
    conditions = [MEMORIES.c.position > after] if after else []
    conditions += [MEMORIES.c.type.in_(types)] if types else []
    conditions += [MEMORIES.c.key == key] if key else []
    conditions += [MEMORIES.c.status == "active"] if only_active else []
    latest = MEMORIES.c.verified_at.desc(), MEMORIES.c.position.desc()
    query = _ALL.where(*conditions).order_by(*(latest if latest_first else [MEMORIES.c.position]))
    done = 0
    while rows := tx.run(query.limit(size).offset(done)).all():
        yield [from_row(row) for row in rows]
        if size is None or len(rows) < size:
            return
        done, size = done + size, size * 4


def scoped(tx: Tx, keys: Iterable[str], only_active: bool) -> list[Memory]:
    """The memories that have one of these keys and a scope."""
    query = (_ACTIVE if only_active else _ALL).where(sa.cast(MEMORIES.c.scope, sa.Text) != "{}")
    return _in_order(row for some in chunks(keys) for row in tx.run(query.where(MEMORIES.c.key.in_(some))))


def rows(tx: Tx) -> dict[str, dict[str, Any]]:
    """The columns as they are stored, by id."""
    return {row["id"]: dict(row) for row in tx.run(_ALL).mappings()}


def with_key_or_text(tx: Tx, key: str | None, fingerprints: Sequence[str] = ()) -> list[Memory]:
    """The active memories with this text, and those with this key that nothing has replaced, in any scope."""
    found = tx.run(_WITH_KEY_OR_TEXT, key=key, **dict(zip_longest(_FINGERPRINTS, fingerprints, fillvalue="")))
    return _in_order({row.id: row for row in found}.values())


def versions(tx: Tx, key: str) -> list[Memory]:
    """The memories with this key, in any state and scope."""
    return _in_order(tx.select(MEMORIES, MEMORIES.c.key == key))


def starting_after(tx: Tx, instant: datetime) -> list[Memory]:
    return _in_order(tx.select(MEMORIES, MEMORIES.c.valid_from > instant))


def encrypted(tx: Tx) -> list[Memory]:
    return _in_order(tx.run(_ENCRYPTED))


def add(tx: Tx, memories: Iterable[Memory]) -> None:
    tx.insert(MEMORIES, map(to_row, memories))


def change(tx: Tx, before: Memory, after: Memory) -> None:
    changed = {name: value for name, value in to_row(after).items() if value != getattr(before, name)}
    if changed:
        tx.update(MEMORIES, changed, MEMORIES.c.id == after.id)


def remove(tx: Tx, ids: Iterable[str]) -> None:
    for some in chunks(ids):
        tx.delete(MEMORIES, MEMORIES.c.id.in_(some))
        tx.delete(EMBEDDINGS, EMBEDDINGS.c.memory_id.in_(some))


def replace_all(tx: Tx, memories: Iterable[Memory]) -> None:
    tx.delete(MEMORIES)
    add(tx, memories)


def add_vector(tx: Tx, memory_id: str, vector: bytes, model: str, now: datetime) -> None:
    tx.insert(EMBEDDINGS, [{"memory_id": memory_id, "embedding": vector, "model": model, "created_at": now}])


def drop_vectors(tx: Tx) -> None:
    tx.delete(EMBEDDINGS)


def with_vectors(tx: Tx, ids: Iterable[str] | None = None) -> list[Stored]:
    """Memories, oldest first, each with its vector and the model that made it."""
    found: Iterable[Any]
    if ids is None:
        found = tx.run(_WITH_VECTORS)
    else:
        found = (row for some in chunks(ids) for row in tx.run(_SOME_WITH_VECTORS, ids=some))
    return sorted(
        ((from_row(row), row.embedding, row.model) for row in found), key=lambda each: each[0].position
    )


def _in_order(found: Iterable[Any]) -> list[Memory]:
    return sorted(map(from_row, found), key=lambda memory: memory.position)
