"""The messages of conversations."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from memlab.schema import Labels, Message
from memlab.store.sql.tables import MESSAGES
from memlab.store.sql.transaction import Tx, chunks, mine

_COLUMNS = [name for name in MESSAGES.c.keys() if name != "user_id"]  # noqa: SIM118
_BY_DATE = (MESSAGES.c.created_at, MESSAGES.c.conversation_id, MESSAGES.c.number)
_LAST = sa.select(sa.func.max(MESSAGES.c.number)).where(
    mine(MESSAGES), MESSAGES.c.conversation_id == sa.bindparam("conversation")
)


def add(tx: Tx, message: Message) -> None:
    tx.insert(MESSAGES, [{name: getattr(message, name) for name in _COLUMNS}])


def get(tx: Tx, id: str) -> Message | None:
    return next(iter(_messages(tx.select(MESSAGES, MESSAGES.c.id == id))), None)


def last_number(tx: Tx, conversation_id: str) -> int:
    return tx.run(_LAST, conversation=conversation_id).scalar() or 0


def numbered(tx: Tx, conversation_id: str, first: int, last: int) -> list[Message]:
    within = MESSAGES.c.conversation_id == conversation_id, MESSAGES.c.number.between(first, last)
    return _messages(tx.select(MESSAGES, *within, order=[MESSAGES.c.number]))


def dated(tx: Tx, after: datetime | None = None, until: datetime | None = None) -> list[Message]:
    period = [MESSAGES.c.created_at > after] if after else []
    period += [MESSAGES.c.created_at <= until] if until else []
    return _messages(tx.select(MESSAGES, *period, order=_BY_DATE))


def latest(tx: Tx, after: datetime, limit: int, besides: str = "") -> list[Message]:
    """The last messages, oldest first, without those of the conversation `besides`."""
    others = MESSAGES.c.conversation_id != besides, MESSAGES.c.created_at > after
    found = tx.select(MESSAGES, *others, order=[each.desc() for each in _BY_DATE], limit=limit)
    return _messages(reversed(found))


def rewrite(tx: Tx, message: Message) -> None:
    tx.update(
        MESSAGES, {"content": message.content, "sensitive": message.sensitive}, MESSAGES.c.id == message.id
    )


def blank(tx: Tx, ids: Iterable[str]) -> int:
    """Returns how many of the messages still had their text."""
    nothing = {"content": "", "scope": {}, "sensitive": []}
    unblanked = MESSAGES.c.content != ""
    return sum(tx.update(MESSAGES, nothing, MESSAGES.c.id.in_(some), unblanked) for some in chunks(ids))


def remove(tx: Tx, ids: Iterable[str]) -> None:
    for some in chunks(ids):
        tx.delete(MESSAGES, MESSAGES.c.id.in_(some))


def _messages(rows: Iterable[Any]) -> list[Message]:
    return [
        Message(
            r.id,
            r.conversation_id,
            r.number,
            r.role,
            r.content,
            r.created_at,
            Labels(r.scope),
            r.purpose,
            tuple(r.sensitive),
        )
        for r in rows
    ]
