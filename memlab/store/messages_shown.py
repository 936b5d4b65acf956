"""Which stored messages may be shown. A message must be no way round the rules for a memory whose text it holds."""

from collections.abc import Sequence
from datetime import datetime

from memlab.gate import OUT_OF_DATE
from memlab.schema import Memory, Message
from memlab.store import recall
from memlab.store.access import Access
from memlab.store.periods import after, earliest
from memlab.store.sql import Link, Tx, links, memories


def visible(access: Access, tx: Tx, said: Sequence[Message], current: bool = False) -> list[Message]:
    """The messages that may reach a model, decrypted. One is hidden if the read gate drops a memory tied to it.

    In the `current` conversation the user's own words stay when their memory is only out of date. Otherwise a
    correction would have nothing to correct.
    """
    readable = (each for each in said if each.content and (access.vault.has_key or not each.sensitive))
    kept = [each for each in readable if access.shares(each) and is_retained(access, each)]
    ties, tied = _ties(tx, kept)
    judged = recall.verdicts(access, tx, tied)

    def hidden(*excused: str) -> set[str]:
        dropped = {memory.id for memory, reason in judged if reason and reason not in excused}
        return {link.target for link in ties if link.memory_id in dropped}

    of_others = hidden("not yet true")
    own = hidden("not yet true", *OUT_OF_DATE) if current else of_others
    shown = (each for each in kept if each.id not in (own if each.role == "user" else of_others))
    return [access.vault.opened_message(message) for message in shown]


def inspectable(access: Access, tx: Tx, said: Sequence[Message]) -> list[Message]:
    """The messages that this actor may inspect, decrypted. It must reach each, and every memory tied to it."""
    ties, tied = _ties(tx, [] if access.unlimited else said)
    beyond = {memory.id for memory in tied if not access.reaches(memory)}
    hidden = {link.target for link in ties if link.memory_id in beyond}
    return [access.vault.opened_message(each) for each in access.reached(said) if each.id not in hidden]


def _ties(tx: Tx, said: Sequence[Message]) -> tuple[list[Link], list[Memory]]:
    ties = links.find(tx, target=[message.id for message in said], kind=links.MENTIONS)
    return ties, memories.find(tx, id={link.memory_id for link in ties})


def retained_until(access: Access, message: Message) -> datetime | None:
    """The end of its retention. An encrypted message always has one, as all consented data does."""
    policy = access.policy
    periods = [policy.message_retention, policy.consented_retention if message.sensitive else None]
    return earliest(*(after(message.created_at, period) for period in periods))


def is_retained(access: Access, message: Message) -> bool:
    until = retained_until(access, message)
    return until is None or access.now() < until
