"""One transaction on one user's rows. Its methods add the `user_id` condition, so no query can forget it.

A keyword picks rows by a column: `status="active"` by one value, and `id=ids` by any of several.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, TypeVar

import sqlalchemy as sa

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Tx:
    connection: sa.Connection
    user_id: str

    def select(self, table: sa.Table, query: sa.Select[Any] | None = None, /, **columns: Any) -> list[Any]:
        """The table's rows, or those of a `query` on it."""
        picked = _select(table, *columns) if query is None else query.where(*_conditions(table, *columns))
        return [row for result in self._run(picked, columns) for row in result]

    def insert(self, table: sa.Table, rows: Iterable[dict[str, Any]]) -> None:
        owner = {"user_id": self.user_id} if "user_id" in table.c else {}
        if owned := [row | owner for row in rows]:
            self.connection.execute(sa.insert(table), owned)

    def update(self, table: sa.Table, values: dict[str, Any], *conditions: Any, **columns: Any) -> int:
        change = sa.update(table).where(*_conditions(table, *columns), *conditions).values(values)
        return sum(result.rowcount for result in self._run(change, columns))

    def delete(self, table: sa.Table, *conditions: Any, **columns: Any) -> int:
        removal = sa.delete(table).where(*_conditions(table, *columns), *conditions)
        return sum(result.rowcount for result in self._run(removal, columns))

    def _run(self, statement: sa.Executable, columns: dict[str, Any]) -> Iterator[sa.CursorResult[Any]]:
        """Databases limit the parameters of one statement, so it runs once for each chunk of a long list."""
        lists = ([value] if isinstance(value, str) else value for value in columns.values())
        for some in product(*map(chunks, lists)):
            values = {f"any_{name}": chunk for name, chunk in zip(columns, some, strict=True)}
            yield self.connection.execute(statement, {"user": self.user_id, **values})


@cache
def _conditions(table: sa.Table, *names: str) -> list[sa.ColumnElement[bool]]:
    mine = [table.c.user_id == sa.bindparam("user")] if "user_id" in table.c else []
    return [*mine, *(table.c[name].in_(sa.bindparam(f"any_{name}", expanding=True)) for name in names)]


@cache
def _select(table: sa.Table, *names: str) -> sa.Select[Any]:
    return sa.select(table).where(*_conditions(table, *names))


def chunks(values: Iterable[T], size: int = 500) -> Iterator[Sequence[T]]:
    everything = list(values)
    return (everything[start : start + size] for start in range(0, len(everything), size))
