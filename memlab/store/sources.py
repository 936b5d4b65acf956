"""Named sources and their versions, shared by all users: a policy document, a course, a supplier's price list.

A memory records the versions that it rests on, and the read gate drops it once one of them is not current.
"""

from typing import Any

from memlab._support.display import Table
from memlab._support.inputs import Label, check, checked
from memlab.errors import NotFound, Refused
from memlab.policy import exposed_by
from memlab.store.access import Parts
from memlab.store.arguments import Pairs, Value
from memlab.store.sql import sources


class Sources:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @checked
    def publish(self, source: Label, version: str | int, details: Pairs | None = None) -> dict[str, str]:
        """Make this version the current one. Returns what to pass to `save` as `sources=`."""
        policy, clean = self._parts.policy, check(Value, "version", version)
        if any(each.category in policy.refuse for each in exposed_by(f"{source}: {clean}", policy)):
            raise Refused("Not published: the source's name or version holds a secret.")
        self._record(source, clean, policy.mask_json(details or {}))
        return {source: clean}

    def withdraw(self, source: str) -> None:
        if not self.history(source):
            raise NotFound(f"No source named {source!r} was published.")
        self._record(source, None, {})

    def current(self, source: str) -> str | None:
        """None if it was withdrawn or never published."""
        return next((row["version"] for row in reversed(self.history(source))), None)

    @checked
    def history(self, source: Label) -> Table[dict[str, Any]]:
        with self._parts.database.read() as tx:
            rows = sources.find(tx, source_id=source)
        return Table({"source": source, "version": r.version, "details": r.details, "at": r.at} for r in rows)

    def _record(self, source: str, version: str | None, details: dict[str, str]) -> None:
        with self._parts.database.write() as tx:
            history = sources.find(tx, source_id=source)
            if not history or history[-1].version != version:
                row = {"source_id": source, "version": version, "details": details, "at": self._parts.now()}
                tx.insert(sources.table, [row | {"number": len(history) + 1}])
