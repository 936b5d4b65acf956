"""Tie memories to the messages that hold their text, so that a message shares its memory's fate.

Erasing the memory then blanks the message, restricting it hides the message, and if the memory is sensitive the
message is encrypted too.
"""

from collections.abc import Sequence

from memlab._support.text import normalise
from memlab.errors import NotFound
from memlab.schema import Memory, Message
from memlab.store import facts
from memlab.store.access import Access
from memlab.store.journal import Journal
from memlab.store.screen import categories_of
from memlab.store.sql import Tx, links, memories, messages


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
