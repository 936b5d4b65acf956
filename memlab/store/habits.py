"""From repeated choices to an inferred preference, which says where it came from."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from memlab._support.inputs import Label
from memlab.errors import Refused
from memlab.schema import Memory
from memlab.store import recall, saving
from memlab.store.access import Access
from memlab.store.sql import links, memories


def habit(choices: Sequence[str], needed: int = 3) -> str | None:
    """The choice made `needed` times among the last `needed + 1`, if it is also the latest."""
    recent = choices[-(needed + 1) :]
    return recent[-1] if recent and Counter(recent)[recent[-1]] >= needed else None


def observe(access: Access, about: Label, choice: Label, occasion: Label) -> Memory | None:
    """Record a choice, such as ("format", "online", "Docker basics"). Returns an inference once choices repeat.

    The inference stays in the scope and purpose where the choices were made, and yields to anything firmer.
    """
    episode, details = f"Chose {choice} ({about}) for {occasion}", {"about": about, "choice": choice}
    source = "system" if "system" in access.agent.sources else "inferred"
    saving.save(access, episode, "episode", source=source, details=details)

    if any(each.source != "inferred" for each in recall.listing(access, ["preference"], key=about)):
        return None
    seen, needed = _choices(access, about), access.policy.choices_to_infer
    if habit([each.details.get("choice", "") for each in seen], needed) != choice:
        return None
    grounds = [each.id for each in seen if each.details.get("choice") == choice][-needed:]
    guess = f"Tends to choose {choice} ({about})"
    with suppress(Refused):  # something firmer holds the key, out of this view's sight
        memory = saving.save(access, guess, "preference", source="inferred", key=about, derived_from=grounds)
        return memory if memory.is_active else None
    return None


def _choices(access: Access, about: str) -> list[Memory]:
    """The choices made here, leaving out those up to the last inference that was erased: it was unwanted."""
    episodes = recall.listing(access, types=["episode"])
    seen = [each for each in episodes if each.details.get("about") == about and each.scope == access.scope]
    with access.reading("read") as tx:
        drawn = links.find(tx, memory_id=[each.id for each in seen], kind="derived")
        surviving = {memory.id for memory in memories.find(tx, id={link.target for link in drawn})}
    spent = {link.memory_id for link in drawn if link.target not in surviving}
    last = max((each.position for each in seen if each.id in spent), default=0)
    return [each for each in seen if each.position > last]
