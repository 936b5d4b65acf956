"""Import an export, in one transaction.

1. export_file.py checks that the file is whole, and the write gate judges each of its memories.
2. import_plan.py works out what is new to this store.
3. The new events are copied to the end of the log with their own dates, which keeps each memory's history.
4. Each imported memory is reconciled with the memories that were here already. Then messages and tasks follow.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from typing import Any

from memlab import events, reconcile, timeline
from memlab.embedding import Vectors
from memlab.errors import Locked, Refused
from memlab.events import Event
from memlab.gate import out_of_date, set_aside
from memlab.policy import Decision, labels_of
from memlab.schema import Candidate, Labels, Memory, Message
from memlab.sensitive.phrases import secrets_named
from memlab.store import export_file, facts, lifecycle, periods, saving
from memlab.store.access import Access
from memlab.store.arguments import naming
from memlab.store.export_file import MessageRow, TaskRow
from memlab.store.import_plan import ImportPlan, origin
from memlab.store.journal import Journal
from memlab.store.screen import categories_of
from memlab.store.sql import links, memories, messages, sources, tasks
from memlab.store.sql.transaction import chunks

Progress = Callable[[int, int], object]  # it is given the steps that are done, and the steps in all
RIGHTS = ("write", "confirm", "restrict", "consent")  # an export records the use of each of these
CLAIM = ("content", "type", "source", *saving.ERASABLE)


@dataclass(frozen=True)
class Imported:
    """What an import added."""

    memories: int
    messages: int
    tasks: int
    erased: int  # the memories that it left out, because this store has erased them
    unpublished: list[str]  # sources that are at another version here, so their memories are not recalled


def import_export(access: Access, export: Mapping[str, Any], *, progress: Progress | None = None) -> Imported:
    """Add what `export` gave for this person in another store: all of it, or nothing.

    The memories keep their ids only if this store has no events for the person yet.
    """
    for right in RIGHTS:
        access.require(right)
    file = export_file.read(export, access.user_id)
    for number, row in enumerate(file.memories, start=1):
        with _naming("memories", number, row.get("id")):
            _judge(access, access.candidate({name: row.get(name) for name in CLAIM}))
    logged, rows = export_file.replayed(file)
    done, total = 0, len(rows) + len(logged) + len(file.messages)

    def step(count: int = 1) -> None:
        nonlocal done
        done += count
        if progress and count:
            progress(done, total)

    with access.reading("write") as tx:
        unseen = rows.keys() - ImportPlan(tx, file, logged, rows).ids.keys()
    vectors: dict[str, Vectors] = {}
    for some in chunks(sorted(unseen), 64):  # embedding is slow, so it is done before the database is locked
        vectors |= zip(some, access.embed([rows[id].content for id in some]), strict=True)
        step(len(some))
    with access.writing("write") as journal:
        plan = ImportPlan(journal.tx, file, logged, rows)  # again, because another writer may have come first
        result = _Writer(access, journal, plan, vectors).write(step)
    step(total - done)
    return result


def _naming(part: str, number: int, id: object) -> AbstractContextManager[None]:
    return naming(f"Row {number} of the export's {part} (id {ascii(id)[:40]})")


def _judge(access: Access, claim: Candidate) -> Decision:
    """Formats 0001 and 0002 allowed a key or a label that names a secret, and their exports must import whole."""
    scope = Labels(pair for pair in claim.scope.items() if not secrets_named(pair[0]))
    details = Labels(pair for pair in claim.details.items() if not secrets_named(pair[0]))
    key = None if secrets_named(claim.key or "") else claim.key
    return saving.judge(access, replace(claim, key=key, scope=scope, details=details))


def _claim(memory: Memory) -> Candidate:
    return Candidate(**{each.name: getattr(memory, each.name) for each in fields(Candidate)})


class _Writer:
    """Writes what the plan found to be new. It knows each memory by its id in the file."""

    def __init__(self, access: Access, journal: Journal, plan: ImportPlan, vectors: dict[str, Any]) -> None:
        self.access, self.journal, self.plan, self.vectors = access, journal, plan, vectors
        self.tx, self.screen = journal.tx, journal.screen
        self.added: list[str] = []

    def write(self, step: Callable[[], None]) -> Imported:
        plan = self.plan
        self._add_memories(step)
        self._add_messages_and_tasks(step)
        if self.journal.seq > len(plan.log) or plan.messages or plan.tasks:
            self.journal.append("imported", None, {"records": plan.record_keys()})
        active = [plan.rows[id] for id in self.added if plan.rows[id].is_active]
        wanted = {pair for memory in active for pair in memory.sources.items()}
        unpublished = sorted({source for source, _ in wanted - sources.versions(self.tx, active).items()})
        return Imported(len(self.added), len(plan.messages), len(plan.tasks), len(plan.erased), unpublished)

    def _add_memories(self, step: Callable[[], None]) -> None:
        plan, numbers = self.plan, {id: number for number, id in enumerate(self.plan.rows, start=1)}
        for event in plan.events:
            with _naming("memories", numbers.get(event.memory_id or "", 0), event.memory_id):
                self._copy(event)
            step()
        self.journal.now, self.journal.actor = self.access.now(), self.access.signature
        self.journal.set_consents(plan.consents)
        from_file = set(plan.ids.values())
        if not plan.log:  # the store did not know the person, so there is nothing to reconcile with
            return
        for id in self.added:
            with _naming("memories", numbers[id], id):
                self._reconcile(self.access.load(self.tx, plan.ids[id]), from_file)
        touched = {plan.ids[each.memory_id] for each in plan.events if each.memory_id in plan.rows}
        for memory in {(m.key, m.scope): m for m in memories.find(self.tx, id=touched) if m.key}.values():
            versions = facts.versions(self.tx, memory)
            if {each.id for each in versions} - from_file:
                facts.settle(self.journal, versions)

    def _add_messages_and_tasks(self, step: Callable[[], None]) -> None:
        plan, file = self.plan, self.plan.file
        links.add(self.tx, plan.links(set(self.added)))
        for number, message in sorted(enumerate(file.messages, start=1), key=lambda pair: pair[1].number):
            if message.id in plan.messages:
                with _naming("messages", number, message.id):
                    self._add_message(message)
                step()
        for number, task in enumerate(file.tasks, start=1):
            if task.id in plan.tasks:
                with _naming("tasks", number, task.id):
                    self._check_place(task, task.id)
                    tasks.put(self.tx, **dict(task) | {"state": self.screen.masked(task.state)})

    def _copy(self, event: Event) -> None:
        journal, plan, old_id = self.journal, self.plan, event.memory_id or ""
        journal.now, journal.actor = event.at, event.actor
        data = plan.with_ids_here(event.data) | {"origin": origin(event)}
        if event.kind == "saved":
            plan.ids[old_id] = journal.next_id()
        if old_id not in plan.rows:  # it is about no memory, or about one whose text was erased
            journal.append(event.kind, plan.ids.get(old_id), data)
            return
        if event.kind == "held" and plan.rows[old_id].held and not self.access.unlimited:
            raise Refused("An agent cannot import a legal hold.")
        id = plan.ids[old_id]
        before = None if event.kind == "saved" else self.access.vault.opened(self.access.load(self.tx, id))
        after = events.apply(before, replace(event, data=data))
        assert after is not None
        claim = self._judged(after, event)
        data |= {name: getattr(claim, name) for name in ("confidence", "expires_at") if name in data}
        if before:
            text = self.screen.masked(event.text) if "reason" in (event.text or ()) else event.text
            journal.change(id, event.kind, text, **data)
        else:
            self._create(claim, data, event)
            self.added.append(old_id)

    def _judged(self, memory: Memory, event: Event) -> Candidate:
        """The write gate judges the memory as each event leaves it. This store's policy may shorten its life."""
        claim = _claim(memory)
        decision = _judge(self.access, claim)
        self.screen.check_labels(labels_of(claim))
        if not self.access.reaches(memory):
            raise Refused("It has a scope or a purpose that this actor does not reach.")
        claim = saving.with_categories(self.screen, claim, decision)
        return periods.with_limits(self.access.policy, claim, decision, event.at)

    def _create(self, claim: Candidate, data: dict[str, Any], event: Event) -> None:
        access, old_id = self.access, event.memory_id or ""
        missing, row = set(claim.sensitive) - self.plan.consents, self.plan.rows[old_id]
        if missing and not (row.held and row.erasure_requested):  # a legal hold outlasts a consent
            raise Refused(f"It needs the person's consent for: {', '.join(sorted(missing))}.")
        saving.check_embedder(access, self.tx, self.vectors[old_id])
        text = dict(event.text or {}, sensitive=claim.sensitive)
        saving.write(access, self.journal, claim, self.vectors[old_id], data, text)

    def _reconcile(self, stored: Memory, from_file: set[str]) -> None:
        """Compare an imported memory with those that were here: they may repeat it, or disagree with it."""
        access, journal, memory = self.access, self.journal, self.access.vault.opened(stored)
        claim = _claim(memory)
        here = [m for m in saving.existing_for(access, self.tx, claim, None) if m.id not in from_file]
        view = access.gate_view(self.tx, [memory, *here])
        if memory.status != "active":
            return
        current = [each for each in here if not out_of_date(each, view)]
        if twin := reconcile.repeated(claim, current, view):  # both stores knew it, and one copy is enough
            keep_imported = set_aside(memory) or (memory.key and not twin.key)
            kept, other = (memory, twin) if keep_imported else (twin, memory)
            journal.change(other.id, "replaced", {"valid_until": other.valid_from}, by=kept.id)
        elif access.policy.on_conflict == "ask" and memory.key:
            for each in current:
                if each.key == memory.key and timeline.in_dispute(replace(memory, disputed=True), each):
                    memory = lifecycle.mark_disputed(journal, memory)
                    lifecycle.mark_disputed(journal, each)

    def _add_message(self, row: MessageRow) -> None:
        """If this store has a conversation with the same id, the message goes at its end."""
        self._check_place(row, row.conversation_id)
        if row.sensitive and not self.access.vault.has_key:
            raise Locked("It must be stored encrypted, and this store has no key. Open it with key=.")
        id = self.plan.message_ids[row.id]
        number = max(row.number, messages.last_number(self.tx, row.conversation_id) + 1)
        message = Message(id, row.conversation_id, number, row.role, "", row.created_at, purpose=row.purpose)
        if row.content and row.id not in self.plan.copies.messages:
            tied = links.origins(self.tx, [id], *links.MENTIONS)
            categories = {*row.sensitive, *categories_of(memories.find(self.tx, id=tied))}
            message = replace(message, content=row.content, scope=Labels(row.scope))
            message = self.screen.message(message, categories)
        messages.add(self.tx, [message])

    def _check_place(self, row: MessageRow | TaskRow, id: str) -> None:
        if not self.access.reaches(row):
            raise Refused("It has a scope or a purpose that this actor does not reach.")
        self.screen.check_place(id, row.scope, row.purpose)
