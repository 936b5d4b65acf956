"""SQLite: one file, which threads and processes can share."""

import os
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from memlab.errors import ReadOnly, StorageError
from memlab.store.sql import Tx, locks, settings
from memlab.store.sql.database import ENGINE_OPTIONS, WAIT, Database
from memlab.store.sql.tables import MEMORIES

UNCLEARED = "uncleared_erasure"


class _ReadOnlyConnection(sqlite3.Connection):
    """It serves one transaction, so that the next one notices if the file has become writable."""


class Sqlite(Database):
    _list_triggers = "SELECT name FROM sqlite_master WHERE type = 'trigger'"

    def __init__(self, path: str) -> None:
        self.name = path
        self._in_memory = path == ":memory:"
        self._path = path if self._in_memory else _checked(Path(path).expanduser())
        self._lock = threading.RLock()  # threads queue here, which is fairer than polling a file's lock
        self._vacuumed: str | None = None
        self._pin = locks.Pin(self._path)
        pool: dict[str, Any] = {"poolclass": sa.QueuePool, "max_overflow": -1}
        if self._in_memory:
            pool = {"poolclass": sa.StaticPool}
        self.engine = sa.create_engine("sqlite://", creator=self._connect, **pool, **ENGINE_OPTIONS)
        sa.event.listen(self.engine, "checkin", _close_if_read_only)

    def _connect(self) -> sqlite3.Connection:
        connection = _open(self._path, timeout=WAIT, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA recursive_triggers = ON")  # or INSERT OR REPLACE skips the log's triggers
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA temp_store = MEMORY")  # so that VACUUM leaves no copy in a temporary file
        if connection.execute("PRAGMA secure_delete = ON").fetchone() != (1,):
            raise StorageError(
                "This build of SQLite has no secure_delete, so it cannot erase. Use another Python."
            )
        if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            self._pin.hold()
        return connection

    @contextmanager
    def _begin(self, user_id: str, write: bool) -> Iterator[sa.Connection]:
        with (
            self._lock if write or self._in_memory else nullcontext(),
            self._turn(WAIT) if write else nullcontext(),  # it covers the checkpoint that a commit may start
            self.engine.begin() as connection,
        ):
            # IMMEDIATE takes the write lock before the head of the log is read, so a chain cannot fork.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection

    def _turn(self, wait: float) -> AbstractContextManager[None]:
        return nullcontext() if self._in_memory or _is_read_only(self._path) else locks.turn(self._path, wait)

    def disconnect(self) -> None:
        if self.closed or not self._in_memory:  # a database in memory ends with its connection
            super().disconnect()

    def forked(self) -> None:
        self._pin.release()

    def close(self) -> None:
        self._pin.release()  # first, so that the last connection can fold the write-ahead log into the file
        super().close()  # that checkpoint needs no turn: SQLite runs it only if it can lock everyone else out
        if not self._in_memory:
            locks.tidy(self._path)

    def migrate(self) -> None:
        try:
            super().migrate()  # first, so that another program's database is left as it was
        except ReadOnly:
            self._upgrade_a_copy()
        deadline = time.monotonic() + WAIT
        while not self._in_memory:
            try:
                if self._outside_a_transaction("PRAGMA journal_mode = WAL") == ("wal",):
                    self._pin.hold()
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    return  # a read-only file still opens for reading

    def _upgrade_a_copy(self) -> None:
        """A read-only file in an older format cannot be upgraded. So a copy of it in memory is, and is then read."""
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        with closing(self._connect()) as file:
            file.backup(copy)
        self._in_memory = True
        self.engine = sa.create_engine(
            "sqlite://", creator=lambda: copy, poolclass=sa.StaticPool, **ENGINE_OPTIONS
        )
        super().migrate()
        copy.execute("PRAGMA query_only = ON")

    def restore_projection(self) -> None:
        with self.write() as tx:
            MEMORIES.create(tx.connection, checkfirst=True)

    def note_erasure(self, tx: Tx) -> None:
        settings.put(tx, UNCLEARED, secrets.token_hex(8))

    def scrub(self) -> bool:
        """Rewrite the file, then empty the write-ahead log. The second step fails while a query is running."""
        with self._lock:
            try:
                with self.read() as tx:
                    erasure = settings.value(tx, UNCLEARED)
                if erasure is None:
                    return True
                with self._turn(wait=5):
                    if erasure != self._vacuumed:
                        self._outside_a_transaction("VACUUM")
                        self._vacuumed = erasure
                    busy, _, _ = self._outside_a_transaction("PRAGMA wal_checkpoint(TRUNCATE)", wait=0.25)
                if not busy:
                    with self.write() as tx:  # an erasure since the VACUUM keeps its own note
                        settings.remove(tx, value=erasure)
                return not busy
            except (sqlite3.Error, StorageError):  # such as a full disk; the erasure is already committed
                return False

    def _outside_a_transaction(self, sql: str, wait: float = 5) -> Any:
        with self._lock, self.engine.connect() as pooled:
            connection: Any = pooled.connection.driver_connection
            connection.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
            try:
                return connection.execute(sql).fetchone()
            finally:
                connection.execute(f"PRAGMA busy_timeout = {WAIT * 1000}")

    def _explain(self, error: BaseException) -> StorageError:
        causes = {
            sqlite3.SQLITE_NOTADB: "is not a memlab database",
            sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a backup",
            sqlite3.SQLITE_READONLY: "is read-only, or its folder is. Nothing was written",
            sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Nothing was written",
            sqlite3.SQLITE_IOERR: "met a disk error; the disk may be full. Nothing was written",
            sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that you may write to it and to its folder",
            sqlite3.SQLITE_BUSY: f"stayed locked by another program for {WAIT} seconds. Nothing was written",
        }
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        kind = ReadOnly if code == sqlite3.SQLITE_READONLY else StorageError
        return kind(f"{self.name} {causes[code]}.") if code in causes else super()._explain(error)


def _open(path: str, **options: Any) -> sqlite3.Connection:
    """SQLite keeps two helper files beside the database: its write-ahead log (-wal) and an index of it (-shm)."""
    if path != ":memory:" and _is_read_only(path):
        # With no log, the file holds everything. "immutable" reads it without creating the helper files.
        address = f"{Path(path).as_uri()}?mode=ro&immutable={int(not os.path.exists(f'{path}-wal'))}"
        return sqlite3.connect(address, uri=True, factory=_ReadOnlyConnection, **options)
    for helper in (f"{path}-wal", f"{path}-shm"):
        if not _writable(helper):  # it was created while the database was read-only, or it does not exist
            with suppress(OSError):
                shutil.copymode(path, helper)
    return sqlite3.connect(path, factory=sqlite3.Connection, **options)


def _is_read_only(path: str) -> bool:
    return not (_writable(path) and (os.path.exists(f"{path}-wal") or _writable(Path(path).parent)))


def _writable(path: str | Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _close_if_read_only(connection: object, in_pool: sa.pool.ConnectionPoolEntry) -> None:
    if isinstance(connection, _ReadOnlyConnection):
        in_pool.close()


def _checked(path: Path) -> str:
    try:
        if not path.parent.is_dir():
            raise StorageError(f"Cannot open {path}: the folder {path.parent} does not exist.")
        if path.is_dir():
            raise StorageError(f"{path} is a folder, not a memlab database.")
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))  # personal data: for its owner only
        elif 0 < path.stat().st_size < 512:  # SQLite would take a one-byte file for an empty database
            raise StorageError(f"{path} is not a memlab database.")
    except (OSError, ValueError) as error:
        raise StorageError(f"Cannot open {path}: {getattr(error, 'strerror', error)}.") from None
    return str(path.resolve())
