"""Open the database that a path or URL names."""

import os
import re
from weakref import WeakSet

from memlab.errors import InvalidInput, StorageError
from memlab.store.sql.database import Database
from memlab.store.sql.sqlite import Sqlite

_OPENED: WeakSet[Database] = WeakSet()


def connect(location: str | os.PathLike[str]) -> Database:
    if not isinstance(location, str | os.PathLike) or not os.fspath(location).strip():
        raise InvalidInput('Name the database: a file path, ":memory:" or a postgresql:// URL.')
    database = _database(os.fspath(location))
    try:
        database.migrate()
    except BaseException:
        database.close()
        raise
    _OPENED.add(database)
    return database


def _on_every(method: str) -> None:
    for database in list(_OPENED):
        getattr(database, method)()


# No connection may cross a fork. The child would share a socket, or trust file locks that it does not hold.
if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(before=lambda: _on_every("disconnect"), after_in_child=lambda: _on_every("forked"))


def _database(location: str) -> Database:
    if re.match(r"\s*postgres(ql)?(\+\w+)?:", location, re.IGNORECASE):
        return _postgres(location)
    if re.search(r"(^|\s)(host|dbname|password)=", location):  # or a file would be named after a password
        raise InvalidInput("Name a PostgreSQL database by its URL: postgresql://ROLE:PASSWORD@HOST/DATABASE.")
    path = location.removeprefix("sqlite:///")
    if scheme := re.search(r"([\w+]*)://", path):
        raise InvalidInput(f"memlab runs on SQLite and PostgreSQL, not on {scheme[1]}.")
    return Sqlite(path)


def _postgres(url: str) -> Database:
    try:
        from memlab.store.sql.postgres import Postgres
    except ImportError:
        raise StorageError('PostgreSQL needs the psycopg driver: pip install "memlab[postgres]".') from None
    return Postgres(url)
