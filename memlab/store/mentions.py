"""A message shares the fate of each memory whose text it holds, so it is no way round that memory's rules.

Once the two are tied, erasing the memory blanks the message, and restricting it hides the message. If the memory is
sensitive, the message is encrypted too.
"""

from collections.abc import Sequence
from datetime import datetime

from memlab._support.text import normalise
from memlab.errors import NotFound
from memlab.gate import OUT_OF_DATE
from memlab.schema import Memory, Message
from memlab.store import facts, recall
from memlab.store.access import Access
from memlab.store.journal import Journal
from memlab.store.periods import after, earliest
from memlab.store.screen import categories_of
from memlab.store.sql import Tx, links, memories, messages
from memlab.store.sql.queries import Link


def message(access: Access, tx: Tx, id: str) -> Message:
    """A message that this actor reaches, as it is stored. Any other id is not found."""
    found = messages.get(tx, id)
    if found is None or not access.reaches(found):
        raise NotFound("No such message.")
    return found


def tie(access: Access, journal: Journal, found: Sequence[Memory], kind: str, id: str) -> None:
    """Record that the message with this id stated, used or asked about these memories.

    A summary leaves out the messages that are tied to a memory, so one that quotes this message is out of date.
    """
    links.add(journal.tx, [(memory.id, kind, id) for memory in found])
    protect(access, journal, id, categories_of(found))


def protect(access: Access, journal: Journal, id: str, categories: set[str]) -> None:
    """Retire the summaries that quote a message, and encrypt or mask it if it reveals new `categories`."""
    tx = journal.tx
    summaries = memories.find(tx, id=links.origins(tx, [id], "summarised"))
    facts.invalidate_with_derived(journal, summaries)

    stored = messages.get(tx, id)
    if stored and stored.content and categories - set(stored.sensitive):
        if stored.sensitive and not access.vault.has_key:
            return  # it is encrypted already, and cannot be opened to add a category
        opened = access.vault.opened_message(stored)
        messages.rewrite(tx, journal.screen.message(opened, categories | set(stored.sensitive)))
        journal.erase([each.id for each in summaries if not each.held and not each.sensitive], "purged")
        journal.left_bytes = True


def remove_unencrypted_twins(
    access: Access, journal: Journal, memory: Memory, content: str, replaced: Sequence[Memory]
) -> None:
    """When a text is saved again as sensitive, the encrypted version takes over from the one stored in clear."""
    for old in replaced:
        if not old.sensitive and not old.held and normalise(old.content) == normalise(content):
            for link in links.find(journal.tx, memory_id=old.id, kind=links.MENTIONS):
                tie(access, journal, [memory], link.kind, link.target)
            journal.erase([old.id], "purged")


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
