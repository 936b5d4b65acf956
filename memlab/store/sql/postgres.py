"""PostgreSQL: one database for any number of machines.

Row-level security stops a query that forgets its user. It does not stop someone who may run any SQL, since each
transaction names its own user. After an erasure no query finds the text, but PostgreSQL decides when its
bytes leave the disk.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.conninfo import conninfo_to_dict

from memlab.errors import InvalidInput, ReadOnly, StorageError
from memlab.store.sql.database import ENGINE_OPTIONS, WAIT, Database
from memlab.store.sql.tables import metadata
from memlab.store.sql.transaction import Tx

CONNECTIONS = 20  # the most that one store opens

_DEFAULTS: dict[str, Any] = {  # the URL may override them
    "application_name": "memlab",
    "connect_timeout": 10,
    "keepalives_idle": 30,  # these two give up on a host that vanished without closing its connections
    "tcp_user_timeout": WAIT * 1000,
}
# Each transaction makes its own settings, and they end with it. A pooler such as PgBouncer lends the same
# server connection to other programs between two transactions, so a setting of the session would not hold.
_ACT_FOR = sa.text(
    "SELECT set_config('memlab.user_id', :user, true), set_config('memlab.everyone', '', true), "
    "set_config('TimeZone', 'UTC', true), set_config('DateStyle', 'ISO', true), "
    f"set_config('extra_float_digits', '3', true), set_config('lock_timeout', '{WAIT}s', true)"
)
_ACT_ALONE_FOR = sa.text(f"{_ACT_FOR.text}, pg_advisory_xact_lock(hashtextextended('memlab ' || :user, 0))")
_SEE_EVERYONE = sa.text("SELECT set_config('memlab.everyone', :switch, true)")
_MAY_NOT_WRITE = (
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.FeatureNotSupported,  # how a replica refuses to begin a write
)


class Postgres(Database):
    clears_bytes = False
    _guards = Database._guards | {"log_no_truncate"}
    _list_triggers = (
        "SELECT tgname FROM pg_trigger WHERE tgrelid = 'memory_events'::regclass AND tgenabled IN ('O', 'A')"
    )

    def __init__(self, url: str) -> None:
        self._options: dict[str, Any] = _DEFAULTS | _parse(url) | {"client_encoding": "UTF8"}
        self.name = _name(self._options)
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_pre_ping=True,  # replaces the connections that a restart broke
            pool_size=CONNECTIONS // 2,
            max_overflow=CONNECTIONS // 2,
            pool_timeout=WAIT,
            use_native_hstore=False,
            **ENGINE_OPTIONS,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        # No prepared statements: they belong to one server connection, which a pooler may swap for another.
        connection = psycopg.connect(**self._options, prepare_threshold=None)
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            connection.close()
            raise StorageError(
                f"{self.name} is in {encoding}, which cannot hold all text. Create it in UTF8."
            )
        connection.adapters.register_dumper(str, _TextIn)
        connection.adapters.register_loader("varchar", _TextOut)
        return connection

    @contextmanager
    def _begin(self, user_id: str, write: bool) -> Iterator[sa.Connection]:
        # A writer must see what was committed while it waited for the lock, so it cannot keep one snapshot.
        level = "READ COMMITTED" if write else "REPEATABLE READ"
        try:
            with self.engine.connect() as connection:
                connection.execution_options(isolation_level=level, postgresql_readonly=not write)
                with connection.begin():
                    connection.execute(_ACT_ALONE_FOR if write else _ACT_FOR, {"user": user_id})
                    yield connection
        except sa.exc.TimeoutError:
            raise StorageError(f"Every connection to {self.name} stayed busy for {WAIT} seconds.") from None

    def switch(self, tx: Tx, user_id: str) -> Tx:
        tx.connection.execute(_ACT_FOR, {"user": user_id})
        return super().switch(tx, user_id)

    def users_in(self, tx: Tx) -> list[str]:
        tx.connection.execute(_SEE_EVERYONE, {"switch": "on"})
        users = super().users_in(tx)
        tx.connection.execute(_SEE_EVERYONE, {"switch": ""})
        return users

    def _foreign(self, tables: set[str]) -> bool:
        """Programs often share a PostgreSQL database, so only a table with one of memlab's names is a problem."""
        return not tables.isdisjoint(metadata.tables)

    def _explain(self, error: BaseException) -> StorageError:
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return StorageError(
                f"{self.name} stayed locked by another program for {WAIT} seconds. Nothing was written."
            )
        explained = super()._explain(error)
        return ReadOnly(str(explained)) if isinstance(error, _MAY_NOT_WRITE) else explained


# PostgreSQL's text cannot hold NUL. Writing 00 as 01 01, and 01 as 01 02, keeps both the text and its order.


class _TextIn(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.encode("utf-8").replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _TextOut(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace("\1\1", "\0").replace("\1\2", "\1")


def _parse(url: str) -> dict[str, Any]:
    """The driver's own errors quote the URL, and a stray @ or / spills the password into the other parts."""
    try:
        options: dict[str, Any] = conninfo_to_dict(re.sub(r"^[\w+]+://", "postgresql://", url.strip()))
    except (psycopg.Error, UnicodeError):
        options = {}
    spilt = "@" in options.get("host", "") + options.get("dbname", "")
    if not options or spilt or not re.fullmatch(r"[\d,]*", options.get("port", "")):
        raise InvalidInput(
            "That PostgreSQL URL is malformed. Write postgresql://ROLE:PASSWORD@HOST:PORT/DATABASE, and "
            "percent-encode any @ / % or space in the password."
        )
    return options


def _name(options: dict[str, Any]) -> str:
    role = f"{options['user']}@" if "user" in options else ""
    port = f":{options['port']}" if "port" in options else ""
    return f"postgresql://{role}{options.get('host', '')}{port}/{options.get('dbname', '')}"
