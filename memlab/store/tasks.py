"""Task state: the progress of one job. It is not memory: never ranked, and gone when done or stale."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memlab._support import inputs
from memlab._support.inputs import Ids, Label, checked
from memlab.errors import InvalidInput, Refused
from memlab.store.access import Access, not_found
from memlab.store.sql import links, memories, tasks

MAX_DEPTH = 200


@dataclass(frozen=True)
class Task:
    id: str
    state: dict[str, Any]
    version: int  # 1 when first saved
    updated_at: datetime


class Tasks:
    def __init__(self, access: Access) -> None:
        self._access = access

    @checked
    def get(self, id: Label) -> Task | None:
        with self._access.reading("read") as tx:
            return next(iter(self._live(tasks.find(tx, id=id))), None)

    @checked
    def save(self, id: Label, state: Mapping[str, Any], *, uses: Ids = (), expect: int | None = None) -> Task:
        """Erasing a memory that the task `uses` removes the task.

        With `expect`, the save is refused unless the stored task still has that version (0 for no task). So if two
        writers read the same version, only the first one succeeds.
        """
        access, state = self._access, as_json(state)
        with access.writing("write") as journal:
            journal.screen.check_place(id, access.scope, access.purpose)
            stored = tasks.find(journal.tx, id=id)
            if stored and not access.reaches(stored[0]):
                raise Refused("That task id is in use in another scope or for another purpose.")
            version = next((task.version for task in self._live(stored)), 0)
            if expect not in (None, version):
                raise Refused("The task changed since it was read. Read it again.")
            if len(memories.find(journal.tx, id=uses)) < len(uses):
                raise not_found()
            task = Task(id, journal.screen.masked(state), version + 1, journal.now)
            tasks.put(journal.tx, **vars(task), scope=access.scope, purpose=access.purpose)
            links.add(journal.tx, [(memory_id, "task", id) for memory_id in uses])
        return task

    @checked
    def remove(self, id: Label) -> None:
        with self._access.writing("write") as journal:
            if self._access.reached(tasks.find(journal.tx, id=id)):
                tasks.remove_with_links(journal.tx, {id})

    def list(self) -> list[Task]:
        with self._access.reading("read") as tx:
            return [*self._live(tasks.find(tx))]

    def seal(self, text: str) -> Sequence[int]:
        """The text encrypted, for sensitive words that a task must hold. No screen takes its numbers for a secret."""
        with self._access.writing("write") as journal:
            return [*self._access.vault.seal(journal.tx, text.encode("utf-8"), self._access.user_id)]

    def unseal(self, sealed: Sequence[int]) -> str:
        self._access.require("read")
        return self._access.vault.unseal(bytes(sealed), self._access.user_id).decode("utf-8")

    def _live(self, rows: Iterable[Any]) -> Iterable[Task]:
        for row in rows:
            if self._access.reaches(row) and not is_stale(self._access, row.updated_at):
                yield Task(row.id, row.state, row.version, row.updated_at)


def is_stale(access: Access, updated_at: datetime) -> bool:
    period = access.policy.task_retention
    return period is not None and updated_at + period <= access.now()


def as_json(state: Mapping[str, Any]) -> Any:
    try:
        text = json.dumps(dict(state), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        shape = f"a dict of JSON values, nested at most {MAX_DEPTH} deep"
        raise InvalidInput(f"A task's state must be {shape}.") from None
    level = [value := json.loads(inputs.text("A task's state", text, inputs.MAX_MESSAGE))]
    for _ in range(MAX_DEPTH):
        parts = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for part in parts for each in part if isinstance(each, dict | list)]
        if not level:
            return value
    raise InvalidInput(f"A task's state is nested too deeply. The limit is {MAX_DEPTH} levels.")
