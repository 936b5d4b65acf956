"""Jobs for the operator: the sweep, and reindexing. The read gate never waits for a sweep."""

from collections import Counter

from memlab.embedding import embed, signature
from memlab.errors import Locked
from memlab.gate import out_of_date
from memlab.schema import Memory, Message
from memlab.store import erasure, facts, usage
from memlab.store.access import Access, Parts
from memlab.store.copies import under_hold
from memlab.store.journal import Journal
from memlab.store.messages_shown import is_retained
from memlab.store.saving import EMBEDDER
from memlab.store.sql import links, memories, messages, records
from memlab.store.sql.database import set_setting
from memlab.store.tasks import is_stale


def sweep(access: Access) -> Counter[str]:
    """Log what has lapsed, and remove what is past its retention."""
    policy = access.policy
    with access.writing(None) as journal:
        tx, now = journal.tx, journal.now
        done = _log_lapses(access, journal)
        if policy.purge_after is not None:
            until = now - policy.purge_after
            due = [m.id for m in memories.everything(tx) if m.expires_at and m.expires_at <= until]
            done["purged"] = len(erasure.erase(access, journal, due, "purged").erased)
        old = [message for message in messages.dated(tx) if not is_retained(access, message)]
        quoting = memories.several(tx, links.summaries_of(tx, [message.id for message in old]))
        unconfirmed = [summary.id for summary in quoting if summary.source == "inferred"]
        done["purged"] += len(erasure.erase(access, journal, unconfirmed, "purged").erased)
        done["messages"] = _drop_old_messages(journal, old)
        stale = [task.id for task in records.tasks(tx) if is_stale(access, task.updated_at)]
        done["tasks"] = records.remove_tasks(tx, stale)
        if policy.usage_retention is not None:
            done["usage"] = records.remove_usage(tx, now - policy.usage_retention)
        journal.left_bytes |= bool(done["messages"] or done["tasks"])
    return done


def _log_lapses(access: Access, journal: Journal) -> Counter[str]:
    active = memories.active(journal.tx)
    view = access.gate_view(journal.tx, active)
    used = {id for row in usage.retained(access, journal.tx) for id in row.get("used", ())}
    invalidated = _invalidate_outdated(
        journal, [m for m in active if out_of_date(m, view) == "source changed"]
    )
    active = memories.active(journal.tx) if invalidated else active
    expired = [memory for memory in active if out_of_date(memory, view) == "expired"]
    for memory in expired:
        journal.change(memory.id, "expired", used=memory.id in used)
    overtaken = [memory.id for memory in active if out_of_date(memory, view) == "replaced"]
    for link in links.out_of(journal.tx, overtaken, ["replaced"]):
        old = memories.get(journal.tx, link.memory_id)  # the day has come on which a later version takes over
        if old and old.status == "active":
            facts.supersede(journal, old, link.target, journal.now)
    return Counter(expired=len(expired), invalidated=len(invalidated))


def _invalidate_outdated(journal: Journal, outdated: list[Memory]) -> list[Memory]:
    invalidated = []
    for memory in outdated:
        published = records.source_history(journal.tx, memory.sources)
        if not memory.sources.items() <= {(row.source_id, row.version) for row in published}:
            continue  # it was imported, and waits for its source to be published here
        at_start = {row.source_id: row.version for row in published if row.at <= memory.valid_from}
        was_a_plan = memory.created_at < memory.valid_from <= journal.now
        if was_a_plan and not memory.sources.within(at_start):  # it was called off before its day
            before = facts.versions(journal.tx, memory)
            invalidated.append(journal.change(memory.id, "invalidated", {"valid_until": memory.created_at}))
            facts.settle(journal, before)
        invalidated += facts.invalidate_with_derived(journal, [memory], "its source has changed")
    return invalidated


def _drop_old_messages(journal: Journal, due: list[Message]) -> int:
    """Remove the messages that are past their retention, unless a legal hold keeps them.

    A conversation's last message stays, blank, so that its numbering can go on.
    """
    tx = journal.tx
    spared = {link.target for link in under_hold(tx, [message.id for message in due])}
    old = [message for message in due if message.id not in spared]
    last = {id: messages.last_number(tx, id) for id in {message.conversation_id for message in old}}
    messages.remove(tx, [message.id for message in old if message.number < last[message.conversation_id]])
    messages.blank(tx, [message.id for message in old if message.content])
    ids = {message.id for message in old}
    quoted = {link.target for link in links.to(tx, ids, ["summarised"])}  # erasure still needs these links
    links.remove_to(tx, ids - quoted, links.TO_MESSAGES)
    return sum(bool(message.content) for message in old)


def reindex(parts: Parts) -> None:
    """Embed every memory again with the store's embedder. If it is interrupted, run it again."""
    users = parts.database.users()
    if not parts.vault.has_key and any(_has_sensitive(parts, user) for user in users):
        raise Locked("Reindexing must read the encrypted memories. Open the store with key=.")
    ours = signature(parts.embedder.name, embed(parts.embedder, ["memlab"]).shape[1])
    for user in users:
        with parts.database.write(user) as tx:
            found = [parts.vault.opened(memory) for memory in memories.everything(tx)]
            vectors = [*embed(parts.embedder, [memory.content for memory in found])] if found else []
            memories.drop_vectors(tx)
            for memory, vector in zip(found, vectors, strict=True):
                numbers = parts.vault.stored_vector(tx, vector, memory.id, bool(memory.sensitive))
                memories.add_vector(tx, memory.id, numbers, parts.embedder.name, parts.now())
    with parts.database.write() as tx:
        set_setting(tx, EMBEDDER, ours)
    parts.indexes.drop()


def _has_sensitive(parts: Parts, user: str) -> bool:
    with parts.database.read(user) as tx:
        return bool(memories.encrypted(tx))
