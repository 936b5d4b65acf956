"""Erasure. Each call here only chooses where to start, and `erase` does the rest in three steps:

1. `find_copies` (copies.py) follows the memories to everything that holds their text.
2. Those memories and tasks are deleted, and those messages are blanked. The log keeps only that it happened.
3. After the commit, the deleted bytes are cleared out of the database's files.

A memory under legal hold stays. Its erasure is noted, and `release` carries it out.
"""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from memlab._support import display
from memlab._support.inputs import Label
from memlab.errors import Locked
from memlab.events import Event
from memlab.policy import Agent, Category
from memlab.schema import SUMMARY, Labels, Memory
from memlab.store import facts, history
from memlab.store.access import Access
from memlab.store.copies import Holdings, Ids, find_copies, purposes_of
from memlab.store.journal import Journal
from memlab.store.sql import Tx, links, log, memories, messages, tasks, uses
from memlab.store.sql.queries import Link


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
        return asdict(self)

    def _repr_html_(self) -> str:
        rare = ("logical_only", "held_messages")
        return display.html_table([{name: v for name, v in vars(self).items() if v or name not in rare}])


def forget(access: Access, id: str, *, asked_in: Label | None = None) -> Receipt:
    """Erase this version, the earlier ones and their copies. `asked_in` is the id of the message that asks."""
    with access.writing("erase") as journal:
        tx = journal.tx
        memory = access.load(tx, id)
        if asked_in and access.reached(messages.find(tx, id=asked_in)):
            links.add(tx, [(id, "asked", asked_in)])
        if memory.type == SUMMARY:  # blank its messages too; otherwise the summary comes back
            links.add(tx, [(id, "stated", message) for message in links.targets(tx, [id], "summarised")])
        earlier = {each.id for each in history.erased_with(access, tx, memory)}
        receipt = erase(access, journal, Ids({id, *earlier}))
    return _finish(access, receipt)


def forget_all(access: Access) -> Receipt:
    """Erase every memory, message and task that this actor reaches."""
    with access.writing("erase") as journal:
        everything = _those(access, journal.tx, lambda each: True)
        receipt = erase(access, journal, everything)
        if access.unlimited:
            _forget_the_rest(journal, everything.messages)
    return _finish(access, receipt)


def _forget_the_rest(journal: Journal, message_ids: set[str]) -> None:
    """Remove the blank messages, the usage record, the reasons given for reading the history, and the consents."""
    tx, journal.left_bytes = journal.tx, True
    blanked = message_ids - {link.target for link in under_hold(tx, message_ids)}
    links.remove(tx, target=blanked, kind=links.TO_MESSAGES)
    messages.remove(tx, id=blanked)
    uses.remove(tx)
    if log.erase_texts(tx, kind="history_read"):
        journal.append("reasons_erased", None, {})
    journal.set_consents(set())


def withdraw_consent(access: Access, category: Category) -> Receipt:
    """Also erases the memories and messages that were kept under this consent, for whatever purpose."""
    with access.writing("consent") as journal:
        journal.set_consents(log.consents(journal.tx) - {category})
        access = access.without_limits()
        under_it = _those(access, journal.tx, lambda each: category in getattr(each, "sensitive", ()))
        receipt = erase(access, journal, under_it)
    return _finish(access, receipt)


def end_purpose(access: Access, purpose: Label) -> Receipt:
    """Purge the memories, messages and tasks that were kept for this purpose alone."""
    with access.writing("erase") as journal:
        for_it = _those(access, journal.tx, lambda each: purposes_of(each) == (purpose,))
        receipt = erase(access, journal, for_it, "purged")
    return _finish(access, receipt)


def _those(access: Access, tx: Tx, wanted: Callable[[Any], bool]) -> Ids:
    """The memories, messages and tasks that are wanted, among those that this actor reaches."""
    tables: list[Iterable[Any]] = [memories.find(tx), messages.find(tx), tasks.find(tx)]
    return Ids(*({each.id for each in access.reached(rows) if wanted(each)} for rows in tables))


def release(access: Access, id: str) -> Receipt:
    """Lift a legal hold, and carry out the erasure that it had put off."""
    with access.writing("hold") as journal:
        tx = journal.tx
        if access.load(tx, id).held:
            journal.change(id, "released")
        spared = links.targets(tx, [id], "spared")
        links.remove(tx, target=spared, kind="spared")
        if requests := log.events(tx, memory_id=id, kind="erasure_deferred"):
            request = max(requests, key=lambda event: (_kind_of(event) == "erased", event.text is None))
            receipt = erase(_who_asked(access, request), journal, Ids({id}, spared), _kind_of(request))
        else:
            receipt = erase(access, journal, Ids(messages=spared))
    return _finish(access, receipt)


def _kind_of(request: Event) -> str:
    """Whether a request was for an erasure or a purge. In format 0001, only its actor tells which."""
    return str(request.data.get("will_be", "purged" if request.actor == "sweep" else "erased"))


def _who_asked(access: Access, request: Event) -> Access:
    """The erasure keeps the scope and purpose of the agent that asked, although another actor now carries it out."""
    if request.text is None:
        return access
    scope, purpose = Labels(request.text["scope"]), request.text["purpose"]
    return replace(access, actor=request.actor, grant=Agent(), scope=scope, purpose=purpose)


def erase(access: Access, journal: Journal, start: Ids, kind: str = "erased") -> Receipt:
    """Erase these memories, messages and tasks with all their copies."""
    if start == Ids():
        return Receipt()
    tx, holdings = journal.tx, _holdings(access, journal.tx)
    copies = find_copies(holdings, start, purge=kind == "purged")
    found = [memory for memory in holdings.memories if memory.id in copies.memories]
    gone, held = [each for each in found if not each.held], [each for each in found if each.held]

    limits = None if access.unlimited else {"scope": access.scope, "purpose": access.purpose}
    for memory in held:
        if kind == "erased" or not memory.erasure_requested:  # a purge adds nothing to a request that waits
            journal.change(memory.id, "erasure_deferred", limits, will_be=kind)
    holds = under_hold(tx, copies.messages)
    links.add(tx, [(link.memory_id, "spared", link.target) for link in holds])
    spared = {link.target for link in holds}

    # Erasing a future version calls it off. One that has started leaves a gap, which no other version fills.
    started = {memory.id for memory in gone if memory.valid_from <= max(journal.now, memory.created_at)}
    called_off = [facts.versions(tx, memory) for memory in gone if memory.id not in started]
    journal.erase([memory.id for memory in gone], kind)
    for versions in called_off:
        facts.settle(journal, [each for each in versions if each.id not in started])
    blanked, removed = messages.blank(tx, copies.messages - spared), tasks.remove_with_links(tx, copies.tasks)
    journal.left_bytes |= bool(blanked or removed)
    return Receipt([m.id for m in gone], [m.id for m in held], blanked, removed, held_messages=len(spared))


def _holdings(access: Access, tx: Tx) -> Holdings:
    access.vault.check(tx)  # a wrong key must not pass for damaged rows
    found = [_opened(access, memory) for memory in memories.find(tx)]
    summaries = access.reached(memory for memory in found if memory.type == SUMMARY)
    said = [access.vault.opened_message(message) for message in access.reached(messages.find(tx))]
    return Holdings(access.user_id, found, links.find(tx), summaries, said, access.reached(tasks.find(tx)))


def _opened(access: Access, memory: Memory) -> Memory:
    """A damaged row must not stop an erasure, so it counts as locked."""
    try:
        return access.vault.opened(memory)
    except (Locked, ValueError):
        return replace(memory, locked=True)


def under_hold(tx: Tx, message_ids: Iterable[str]) -> list[Link]:
    """A legal hold also keeps the message that stated the memory. These are the links to such messages."""
    stated = links.find(tx, target=message_ids, kind="stated")
    held = {memory.id for memory in memories.find(tx, id={link.memory_id for link in stated}) if memory.held}
    return [link for link in stated if link.memory_id in held]


def _finish(access: Access, receipt: Receipt) -> Receipt:
    """Say in the receipt whether any deleted bytes remain."""
    parts = access.parts
    if not parts.database.clears_bytes:
        return replace(receipt, logical_only=True)
    return replace(receipt, pending=parts.defer_scrub or parts.uncleared or not parts.scrub())
