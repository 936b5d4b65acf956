"""Copy every row from one database to another. Nothing is decrypted or embedded, so it needs no key or model."""

import json
from collections.abc import Callable

import sqlalchemy as sa

from memlab.errors import InvalidInput
from memlab.store.sql.database import POLICY, Database, personal_tables, set_setting, setting
from memlab.store.sql.sqlite import UNCLEARED
from memlab.store.sql.tables import SETTINGS, metadata
from memlab.store.sql.transaction import Tx

BATCH = 1000  # rows in memory at a time


def copy(source: Database, target: Database, check: Callable[[Tx], int]) -> dict[str, int]:
    """One snapshot of the source, in one transaction. Returns what `check` said of each user's copy.

    If `check` raises, the target stays empty.
    """
    shared = [table for table in metadata.sorted_tables if table not in personal_tables()]
    checked = {}
    with source.read() as reading, target.write() as writing:
        # Opening a new database records a policy. That does not make it a store, and stays only if it was chosen.
        policy = setting(writing, POLICY)
        writing.connection.execute(sa.delete(SETTINGS).where(SETTINGS.c.name == POLICY))
        if target.users_in(writing) or any(_has_rows(writing, table) for table in shared):
            raise InvalidInput(f"{target.name} already holds a store. Name an empty database.")
        for table in shared:
            _copy_rows(reading, writing, table)
        if policy and "policy" in json.loads(policy):
            set_setting(writing, POLICY, policy)
        # A note that erased bytes remain is about the old file, so the copy does not need it.
        writing.connection.execute(sa.delete(SETTINGS).where(SETTINGS.c.name == UNCLEARED))
        for user in source.users_in(reading):
            theirs, ours = source.switch(reading, user), target.switch(writing, user)
            for table in personal_tables():
                _copy_rows(theirs, ours, table, table.c.user_id == user)
            checked[user] = check(ours)
    return checked


def _has_rows(tx: Tx, table: sa.Table) -> bool:
    return tx.connection.execute(sa.select(table).limit(1)).first() is not None


def _copy_rows(source: Tx, target: Tx, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> None:
    for rows in source.connection.execute(sa.select(table).where(*conditions)).mappings().partitions(BATCH):
        target.connection.execute(sa.insert(table), [dict(row) for row in rows])
