"""What the rest of memlab asks of a database, and what SQLite and PostgreSQL have in common."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from memlab.errors import StorageError
from memlab.store.sql import Tx, log
from memlab.store.sql.tables import metadata

FORMATS = ("0001", "0002", "0003")  # one for each migration
REVISION = FORMATS[-1]
MIGRATIONS = Path(__file__).parent / "migrations"
VERSION_TABLE = "memlab_version"
POLICY = "policy"  # the setting that holds the store's policy
WAIT = 60  # seconds that a writer waits for another
ENGINE_OPTIONS = {
    "hide_parameters": True,  # or errors would print personal text
    "json_serializer": partial(json.dumps, ensure_ascii=False, sort_keys=True),
}
_ONE_MIGRATION = threading.Lock()  # Alembic keeps the running one in global variables


class Database(ABC):
    name: str  # for messages; never holds a password
    engine: sa.Engine
    clears_bytes = True  # whether `scrub` can take erased text out of the database's files
    is_new = False  # whether it had no tables when it was opened
    closed = False
    _guards = {"log_no_update", "log_no_delete"}
    _list_triggers: str  # a query

    @abstractmethod
    def _begin(self, user_id: str, write: bool) -> AbstractContextManager[sa.Connection]:
        """A transaction. A reader sees one snapshot; one writer at a time changes a user's rows."""

    def log_is_guarded(self) -> bool:
        """Whether the triggers that keep the log append-only are in place."""
        with self.read() as tx:
            return self._guards <= set(tx.connection.scalars(sa.text(self._list_triggers)))

    def note_erasure(self, tx: Tx) -> None:  # noqa: B027
        """Record, with an erasure, that its bytes are still to be cleared."""

    def scrub(self) -> bool:
        """Clear the bytes of what was erased. False if some remain for a later try."""
        return True

    def restore_projection(self) -> None:  # noqa: B027
        """Create the memories table again if it was dropped, so that a replay can fill it."""

    def read(self, user_id: str = "") -> AbstractContextManager[Tx]:
        """Without a user, only the shared tables are in reach."""
        return self._transaction(user_id, write=False)

    def write(self, user_id: str = "") -> AbstractContextManager[Tx]:
        return self._transaction(user_id, write=True)

    def head(self, user_id: str) -> tuple[int, str]:
        """The position and hash of the user's last event."""
        with self.read(user_id) as tx:
            return log.head(tx)

    def users(self) -> list[str]:
        """Everyone who has a row in any table, in order."""
        with self.read() as tx:
            return self.users_in(tx)

    def users_in(self, tx: Tx) -> list[str]:
        everyone = sa.union(*(sa.select(table.c.user_id) for table in personal_tables()))
        return sorted(tx.connection.scalars(everyone))

    def switch(self, tx: Tx, user_id: str) -> Tx:
        """Go on with the same transaction as another user, without taking their lock. For copying a store."""
        return Tx(tx.connection, user_id)

    @contextmanager
    def _transaction(self, user_id: str, write: bool) -> Iterator[Tx]:
        if self.closed:
            raise StorageError(f"The store on {self.name} is closed.")
        try:
            with self._begin(user_id, write) as connection:
                yield Tx(connection, user_id)
        except sa.exc.DBAPIError as error:
            raise self._explain(error.orig or error) from None

    def _explain(self, error: BaseException) -> StorageError:
        cause = str(error).partition("\n")[0].rstrip(".")  # later lines may quote a row
        return StorageError(f"Cannot use {self.name}: {cause}. What it held is intact.")

    def migrate(self) -> None:
        """Create the tables or bring them up to date, in one transaction."""
        with self.read() as tx:
            revision = self._revision(tx.connection)
        if revision == REVISION:
            return
        self.is_new = revision is None
        from alembic import command
        from alembic.config import Config

        with _ONE_MIGRATION, self.write() as tx:
            config = Config(attributes={"connection": tx.connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

    def _revision(self, connection: sa.Connection) -> str | None:
        tables = set(sa.inspect(connection).get_table_names())
        if VERSION_TABLE not in tables:
            if self._foreign(tables):
                raise StorageError(
                    f"{self.name} is not a memlab database: it holds another program's tables."
                )
            return None
        revision = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
        if revision not in FORMATS:
            raise StorageError(
                f"{self.name} was written by a newer version of memlab (format {revision}; this one reads up to "
                f"{REVISION}). Upgrade memlab to open it."
            )
        return str(revision)

    def _foreign(self, tables: set[str]) -> bool:
        return bool(tables)

    def disconnect(self) -> None:
        """Close the idle connections. The next transaction opens another."""
        self.engine.dispose()

    def forked(self) -> None:  # noqa: B027
        """In a child process, let go of what belongs to the parent."""

    def close(self) -> None:
        self.closed = True
        self.disconnect()


def personal_tables() -> list[sa.Table]:
    return [table for table in metadata.sorted_tables if "user_id" in table.c]
