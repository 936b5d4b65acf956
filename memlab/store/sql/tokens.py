"""The bearer tokens of the HTTP service. They are looked up before the user is known, so the table is shared."""

from typing import Any

import sqlalchemy as sa

from memlab.store.sql.tables import TOKENS
from memlab.store.sql.transaction import Tx

_GRANTS = sa.select(*(column for column in TOKENS.c if column.name != "hash"))


def add(tx: Tx, **row: Any) -> None:
    tx.insert(TOKENS, [row])


def find(tx: Tx, hash: str) -> Any:
    return next(iter(tx.select(TOKENS, _GRANTS, hash=hash)), None)


def everything(tx: Tx) -> list[Any]:
    return tx.select(TOKENS, _GRANTS.order_by(TOKENS.c.created_at, TOKENS.c.id))


def remove(tx: Tx, id: str) -> bool:
    return bool(tx.delete(TOKENS, id=id))
