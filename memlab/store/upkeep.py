"""Jobs for the operator: the sweep, and reindexing. The read gate never waits for a sweep."""

from collections import Counter

from memlab.embedding import embed, signature
from memlab.errors import Locked
from memlab.gate import out_of_date
from memlab.schema import Memory
from memlab.store import erasure, facts, usage
from memlab.store.access import Access, Parts
from memlab.store.copies import Ids
from memlab.store.journal import Journal
from memlab.store.mentions import is_retained
from memlab.store.saving import EMBEDDER
from memlab.store.sql import Tx, links, memories, messages, settings, sources, tasks, uses
from memlab.store.tasks import is_stale


def sweep(access: Access) -> Counter[str]:
    """Log what has lapsed, and remove what is past its retention."""
    policy = access.policy
    with access.writing(None) as journal:
        tx, now = journal.tx, journal.now
        done = _log_lapses(access, journal)
        old = [message.id for message in messages.find(tx) if not is_retained(access, message)]
        quoting = memories.find(tx, id=links.origins(tx, old, "summarised"), source="inferred")
        due = {summary.id for summary in quoting}  # unless someone has confirmed it
        if policy.purge_after is not None:
            until = now - policy.purge_after
            due |= {each.id for each in memories.find(tx) if each.expires_at and each.expires_at <= until}
        done["purged"] = len(erasure.erase(access, journal, Ids(due), "purged").erased)
        done["messages"] = _drop_old_messages(journal.tx, old)
        stale = {task.id for task in tasks.find(tx) if is_stale(access, task.updated_at)}
        done["tasks"] = tasks.remove_with_links(tx, stale)
        if policy.usage_retention is not None:
            done["usage"] = uses.remove_until(tx, now - policy.usage_retention)
        journal.left_bytes |= bool(done["messages"] or done["tasks"])
    return done


def _log_lapses(access: Access, journal: Journal) -> Counter[str]:
    active = memories.find(journal.tx, status="active")
    view = access.gate_view(journal.tx, active)
    used = {id for row in usage.retained(access, journal.tx) for id in row.get("used", ())}
    outdated = [memory for memory in active if out_of_date(memory, view) == "source changed"]
    invalidated = _invalidate_outdated(journal, outdated)
    active = memories.find(journal.tx, status="active") if invalidated else active
    expired = [memory for memory in active if out_of_date(memory, view) == "expired"]
    for memory in expired:
        journal.change(memory.id, "expired", used=memory.id in used)
    overtaken = [memory.id for memory in active if out_of_date(memory, view) == "replaced"]
    for link in links.find(journal.tx, memory_id=overtaken, kind="replaced"):
        old = memories.get(journal.tx, link.memory_id)  # the day has come on which a later version takes over
        if old and old.status == "active":
            facts.supersede(journal, old, link.target, journal.now)
    return Counter(expired=len(expired), invalidated=len(invalidated))


def _invalidate_outdated(journal: Journal, outdated: list[Memory]) -> list[Memory]:
    invalidated = []
    for memory in outdated:
        published = sources.find(journal.tx, source_id=memory.sources)
        if not memory.sources.items() <= {(row.source_id, row.version) for row in published}:
            continue  # it was imported, and waits for its source to be published here
        at_start = sources.versions(journal.tx, [memory], memory.valid_from)
        was_a_plan = memory.created_at < memory.valid_from <= journal.now
        if was_a_plan and not memory.sources.within(at_start):  # it was called off before its day
            before = facts.versions(journal.tx, memory)
            invalidated.append(journal.change(memory.id, "invalidated", {"valid_until": memory.created_at}))
            facts.settle(journal, before)
        invalidated += facts.invalidate_with_derived(journal, [memory], "its source has changed")
    return invalidated


def _drop_old_messages(tx: Tx, due: list[str]) -> int:
    """Remove the messages that are past their retention, unless a legal hold keeps them.

    A conversation's last message stays, blank, so that its numbering can go on.
    """
    ids = set(due) - {link.target for link in erasure.under_hold(tx, due)}
    old, blanked = messages.find(tx, id=ids), messages.blank(tx, ids)
    last = {id: messages.last_number(tx, id) for id in {message.conversation_id for message in old}}
    messages.remove(tx, id=[message.id for message in old if message.number < last[message.conversation_id]])
    quoted = {link.target for link in links.find(tx, target=ids, kind="summarised")}  # erasure needs these
    links.remove(tx, target=ids - quoted, kind=links.TO_MESSAGES)
    return blanked


def reindex(parts: Parts) -> None:
    """Embed every memory again with the store's embedder. If it is interrupted, run it again."""
    users = parts.database.users()
    for user in [] if parts.vault.has_key else users:
        with parts.database.read(user) as tx:
            if memories.encrypted(tx):
                raise Locked("Reindexing must read the encrypted memories. Open the store with key=.")
    ours = signature(parts.embedder.name, embed(parts.embedder, ["memlab"]).shape[1])
    for user in users:
        with parts.database.write(user) as tx:
            found = [parts.vault.opened(memory) for memory in memories.find(tx)]
            vectors = [*embed(parts.embedder, [memory.content for memory in found])] if found else []
            memories.remove_vectors(tx)
            for memory, vector in zip(found, vectors, strict=True):
                numbers = parts.vault.stored_vector(tx, vector, memory.id, bool(memory.sensitive))
                memories.add_vector(tx, memory.id, numbers, parts.embedder.name, parts.now())
    with parts.database.write() as tx:
        settings.put(tx, EMBEDDER, ours)
    parts.indexes.drop()
