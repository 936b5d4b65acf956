"""Lists in pages, for HTTP and MCP. Pages go by position in the log, so a save or an erasure shifts none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from memlab._support import inputs
from memlab.schema import Memory
from memlab.store.user import UserMemory

Page = dict[str, Any]  # its `items`, and the `next` value of `after`, which is None on the last page


@dataclass
class Paging:
    limit: int
    after: int

    def of(self, fetch: Callable[..., Sequence[Any]], position: str = "position") -> Page:
        found = fetch(after=self.after, limit=self.limit + 1)  # one more shows whether another page follows
        page = found[: self.limit]
        return {"items": page, "next": getattr(page[-1], position) if len(found) > len(page) else None}

    def among(self, memories: Iterable[Memory]) -> Page:
        """One page of memories that are already loaded."""
        in_order = sorted(memories, key=lambda memory: memory.position)
        return self.of(lambda after, limit: [memory for memory in in_order if memory.position > after])

    def memories(self, user: UserMemory, types: Sequence[str], key: str | None, true_at: date | None) -> Page:
        """What may be recalled now, or else what was true at `true_at`."""
        if true_at is None:
            return self.of(partial(user.list, types, key=key))
        wanted = [inputs.choice("type", each, user.policy.all_types) for each in types]
        found = (each for each in user.true_at(true_at) if key in (None, each.key))
        return self.among(each for each in found if not wanted or each.type in wanted)
