"""Try an import in memory first, to see what the store's policy would take away from it."""

import json
import secrets
from collections import Counter
from typing import Any

from memlab.policy import RIGHTS, Agent
from memlab.store import Store, export_file


class _OneVector:
    name = "one vector"

    def encode(self, texts: list[str]) -> list[list[float]]:
        return [[1.0] for _ in texts]


def losses(store: Store, user: str, export: dict[str, Any]) -> str:
    """Such as "messages masked: 2". It is empty if the export would arrive as it is."""
    with Store(embedder=_OneVector(), policy=store.policy, key=secrets.token_bytes()) as trial:
        person = trial.user(user, agent=Agent(RIGHTS))
        for category in store.user(user, agent=Agent()).consents():
            person.consent(category)
        person.import_(export)
        given, arrived = _kept(export, user), _kept(person.export(), user)
    lost = {what: (given[what] - arrived[what]).total() for what in given}
    return ", ".join(f"{what}: {count}" for what, count in lost.items() if count)


def _kept(export: dict[str, Any], user: str) -> dict[str, Counter[Any]]:
    """What an import must not change. Ids are left out, because an import may give new ones."""
    file = export_file.read(export, user)
    memories = export_file.replayed(file)[1].values()
    return {
        "memories cut short or given less confidence": Counter(
            (memory.content, memory.expires_at, memory.confidence) for memory in memories
        ),
        "messages masked": Counter(message.content for message in file.messages if message.content),
        "tasks masked": Counter(json.dumps(task.state, sort_keys=True) for task in file.tasks),
    }
