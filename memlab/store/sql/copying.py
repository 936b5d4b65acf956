"""Copy every row from one database to another. Nothing is decrypted or embedded, so it needs no key or model."""

import json
from collections.abc import Callable

import sqlalchemy as sa

from memlab.errors import InvalidInput
from memlab.store.sql import Tx, settings
from memlab.store.sql.database import POLICY, Database, personal_tables
from memlab.store.sql.sqlite import UNCLEARED
from memlab.store.sql.tables import metadata

BATCH = 1000  # rows in memory at a time


def copy(source: Database, target: Database, check: Callable[[Tx], int]) -> dict[str, int]:
    """One snapshot of the source, in one transaction. Returns what `check` said of each user's copy.

    If `check` raises, the target stays empty.
    """
    shared = [table for table in metadata.sorted_tables if table not in personal_tables()]
    checked = {}
    with source.read() as reading, target.write() as writing:
        # Opening a new database records a policy. That does not make it a store, and stays only if it was chosen.
        policy = settings.value(writing, POLICY)
        settings.remove(writing, name=POLICY)
        if target.users_in(writing) or any(writing.select(table) for table in shared):
            raise InvalidInput(f"{target.name} already holds a store. Name an empty database.")
        for table in shared:
            _copy_rows(reading, writing, table)
        if policy and "policy" in json.loads(policy):
            settings.put(writing, POLICY, policy)
        settings.remove(writing, name=UNCLEARED)  # any erased bytes remain in the old file, not in the copy
        for user in source.users_in(reading):
            theirs, ours = source.switch(reading, user), target.switch(writing, user)
            for table in personal_tables():
                _copy_rows(theirs, ours, table, table.c.user_id == user)
            checked[user] = check(ours)
    return checked


def _copy_rows(source: Tx, target: Tx, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> None:
    for rows in source.connection.execute(sa.select(table).where(*conditions)).mappings().partitions(BATCH):
        target.connection.execute(sa.insert(table), [dict(row) for row in rows])
