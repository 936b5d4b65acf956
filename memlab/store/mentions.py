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
from memlab.store.screen import Screen, categories_of
from memlab.store.sql import links, memories, messages
from memlab.store.sql.transaction import Tx


def message(access: Access, tx: Tx, id: str) -> Message:
    """A message that this actor reaches, as it is stored. Any other id is not found."""
    found = messages.get(tx, id)
    if found is None or not access.reaches_record(found):
        raise NotFound("No such message.")
    return found


def tie(
    access: Access, journal: Journal, screen: Screen, found: Sequence[Memory], kind: str, id: str
) -> None:
    """Record that the message with this id stated, used or asked about these memories.

    A summary leaves out the messages that are tied to a memory, so one that quotes this message is out of date.
    """
    links.add(journal.tx, [(memory.id, kind, id) for memory in found])
    protect(access, journal, screen, id, categories_of(found))


def protect(access: Access, journal: Journal, screen: Screen, id: str, categories: set[str]) -> None:
    """Retire the summaries that quote a message, and encrypt or mask it if it reveals new `categories`."""
    tx = journal.tx
    summaries = memories.several(tx, links.summaries_of(tx, [id]))
    facts.invalidate_with_derived(journal, summaries)

    stored = messages.get(tx, id)
    if stored and stored.content and categories - set(stored.sensitive):
        if stored.sensitive and not access.vault.has_key:
            return  # it is encrypted already, and cannot be opened to add a category
        protected = screen.message(access.vault.opened_message(stored), categories | set(stored.sensitive))
        messages.rewrite(tx, protected)
        journal.erase([each.id for each in summaries if not each.held and not each.sensitive], "purged")
        journal.left_bytes = access.parts.uncleared = True


def remove_unencrypted_twins(
    access: Access, journal: Journal, screen: Screen, memory: Memory, content: str, replaced: Sequence[Memory]
) -> None:
    """When a text is saved again as sensitive, the encrypted version takes over from the one stored in clear."""
    for old in replaced:
        if not old.sensitive and not old.held and normalise(old.content) == normalise(content):
            for link in links.out_of(journal.tx, [old.id], links.MENTIONS):
                tie(access, journal, screen, [memory], link.kind, link.target)
            journal.erase([old.id], "purged")
            access.parts.uncleared = True
