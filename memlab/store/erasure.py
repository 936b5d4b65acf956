"""Erasure. Each call here only chooses where to start, and `erase` does the rest in three steps:

1. `find_copies` (copies.py) follows the memories to everything that holds their text.
2. Those memories and tasks are deleted, and those messages are blanked. The log keeps only that it happened.
3. After the commit, `finish` clears the deleted bytes out of the database's files.

A memory under legal hold stays. Its erasure is noted, and `release` carries it out.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from memlab._support import display
from memlab.events import Event
from memlab.policy import Agent
from memlab.schema import SUMMARY, Labels, Memory, jsonable
from memlab.store import facts, history
from memlab.store.access import Access
from memlab.store.copies import Copies, find_copies, under_hold
from memlab.store.journal import Journal
from memlab.store.sql import links, log, memories, messages, records


@dataclass(frozen=True)
class Receipt:
    """What an erasure did."""

    erased: list[str] = field(default_factory=list)  # the ids of the memories that are gone
    held: list[str] = field(default_factory=list)  # those under legal hold, which go when it is released
    messages: int = 0  # how many lost their text
    tasks: int = 0
    pending: bool = False  # no query finds the text, but its bytes are still in the SQLite files
    logical_only: bool = False  # no query finds the text, and PostgreSQL decides when its bytes go
    held_messages: int = 0  # how many keep their text until a legal hold is released

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(vars(self)))

    def _repr_html_(self) -> str:
        rare = ("logical_only", "held_messages")
        return display.html_table(
            [{name: value for name, value in vars(self).items() if value or name not in rare}]
        )


def forget(access: Access, id: str, asked_in: str | None = None) -> Receipt:
    """Erase a version and all earlier ones. `asked_in` is the id of the message that asks for it."""
    with access.writing("erase") as journal:
        tx = journal.tx
        memory = access.load(tx, id)
        request = messages.get(tx, asked_in) if asked_in else None
        if request and access.reaches_record(request):
            links.add(tx, [(id, "asked", request.id)])
        if memory.type == SUMMARY:  # blank its messages too; otherwise the summary comes back
            links.add(tx, [(id, "stated", link.target) for link in links.out_of(tx, [id], ["summarised"])])
        receipt = erase(access, journal, [id, *(each.id for each in history.erased_with(access, tx, memory))])
    return finish(access, receipt)


def forget_all(access: Access) -> Receipt:
    """Erase every memory, message and task that this actor reaches."""
    with access.writing("erase") as journal:
        tx = journal.tx
        ids = [each.id for each in memories.everything(tx) if access.reaches(each)]
        message_ids = {each.id for each in messages.dated(tx) if access.reaches_record(each)}
        tasks = [each.id for each in records.tasks(tx) if access.reaches_record(each)]
        receipt = erase(access, journal, ids, "erased", message_ids, tasks)
        if access.unlimited:
            _forget_the_rest(journal, message_ids - {link.target for link in under_hold(tx, message_ids)})
    return finish(access, receipt)


def _forget_the_rest(journal: Journal, blanked: set[str]) -> None:
    """Remove the blank messages, the usage record, the reasons given for reading the history, and the consents."""
    links.remove_to(journal.tx, blanked, links.TO_MESSAGES)
    messages.remove(journal.tx, blanked)
    records.remove_usage(journal.tx)
    journal.left_bytes = True
    if any(event.text for event in log.events(journal.tx, kinds=["history_read"])):
        log.erase_texts(journal.tx, [None])
        journal.append("reasons_erased", None, {})
    for category in sorted(log.consents(journal.tx)):
        journal.append("consent_withdrawn", None, {"category": category})


def withdraw_consent(access: Access, category: str) -> Receipt:
    """Erase the memories and messages that were kept under this consent, for whatever purpose."""
    with access.writing("consent") as journal:
        if category in log.consents(journal.tx):
            journal.append("consent_withdrawn", None, {"category": category})
        ids = [each.id for each in memories.encrypted(journal.tx) if category in each.sensitive]
        message_ids = [each.id for each in messages.dated(journal.tx) if category in each.sensitive]
        receipt = erase(access.without_limits(), journal, ids, "erased", message_ids)
    return finish(access, receipt)


def end_purpose(access: Access, purpose: str) -> Receipt:
    """Purge the memories, messages and tasks that were kept for this purpose alone."""
    with access.writing("erase") as journal:
        tx = journal.tx
        ids = [
            each.id
            for each in memories.everything(tx)
            if each.purposes == (purpose,) and access.reaches(each)
        ]
        message_ids = [
            each.id for each in messages.dated(tx) if each.purpose == purpose and access.reaches_record(each)
        ]
        tasks = [
            each.id for each in records.tasks(tx) if each.purpose == purpose and access.reaches_record(each)
        ]
        receipt = erase(access, journal, ids, "purged", message_ids, tasks)
    return finish(access, receipt)


def release(access: Access, id: str) -> Receipt:
    """Lift a legal hold, and carry out the erasure that it had put off."""
    with access.writing("hold") as journal:
        tx = journal.tx
        if access.load(tx, id).held:
            journal.change(id, "released")
        spared = [link.target for link in links.out_of(tx, [id], ["spared"])]
        links.remove_to(tx, spared, ["spared"])
        if requests := log.events(tx, id, ["erasure_deferred"]):
            request = max(requests, key=lambda event: (_kind_of(event) == "erased", event.text is None))
            receipt = erase(_who_asked(access, request), journal, [id], _kind_of(request), spared)
        else:
            receipt = erase(access, journal, [], "erased", spared)
    return finish(access, receipt)


def _kind_of(request: Event) -> str:
    """Whether a request was for an erasure or a purge. In format 0001, only its actor tells which."""
    return str(request.data.get("will_be", "purged" if request.actor == "sweep" else "erased"))


def _who_asked(access: Access, request: Event) -> Access:
    """The erasure keeps the scope and purpose of the agent that asked, although another actor now carries it out."""
    if request.text is None:
        return access
    scope, purpose = Labels(request.text["scope"]), request.text["purpose"]
    return replace(access, actor=request.actor, grant=Agent(), scope=scope, purpose=purpose)


def erase(
    access: Access,
    journal: Journal,
    ids: Iterable[str],
    kind: str = "erased",
    message_ids: Iterable[str] = (),
    tasks: Iterable[str] = (),
) -> Receipt:
    """Erase these memories, messages and tasks with all their copies. Call `finish` after the transaction."""
    tx, copies = journal.tx, Copies({}, set(message_ids), set(tasks))
    find_copies(access, tx, set(ids), copies, purge=kind == "purged")
    found = sorted(copies.memories.values(), key=lambda memory: memory.position)
    gone, held = [each for each in found if not each.held], [each for each in found if each.held]

    for memory in held:
        _defer(access, journal, memory, kind)
    holds = under_hold(tx, copies.messages)
    links.add(tx, [(link.memory_id, "spared", link.target) for link in holds])
    spared = {link.target for link in holds}

    # Erasing a future version calls it off. One that has started leaves a gap, which no other version fills.
    started = {memory.id for memory in gone if memory.valid_from <= max(journal.now, memory.created_at)}
    called_off = [facts.versions(tx, memory) for memory in gone if memory.id not in started]
    journal.erase([memory.id for memory in gone], kind)
    for versions in called_off:
        facts.settle(journal, [each for each in versions if each.id not in started])
    blanked, removed = messages.blank(tx, copies.messages - spared), records.remove_tasks(tx, copies.tasks)
    journal.left_bytes |= bool(blanked or removed)
    return Receipt([m.id for m in gone], [m.id for m in held], blanked, removed, held_messages=len(spared))


def _defer(access: Access, journal: Journal, memory: Memory, kind: str) -> None:
    """Note an erasure for `release` to carry out. A purge adds nothing to a request that is already waiting."""
    if kind == "erased" or not memory.erasure_requested:
        limits = None if access.unlimited else {"scope": access.scope, "purpose": access.purpose}
        journal.change(memory.id, "erasure_deferred", limits, will_be=kind)


def finish(access: Access, receipt: Receipt) -> Receipt:
    """Clear the deleted bytes, and say in the receipt whether any remain."""
    parts = access.parts
    if not parts.database.clears_bytes:
        return replace(receipt, logical_only=True)
    if parts.defer_scrub:
        parts.uncleared = True
    return replace(receipt, pending=parts.defer_scrub or not parts.scrub())
