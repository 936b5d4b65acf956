"""The one definition of what an erasure reaches.

Starting from some memories, it reaches:

- the memories derived from them,
- the messages and tasks that are linked to any of those,
- the messages, tasks and summaries that repeat their text, if the actor who erases can reach them,
- and the summaries of any of those messages.

An erasure on request also reaches whatever holds a trace of them (traces.py), a message that repeats the one that
stated them, and the replies to any message that it blanks. So it does not depend on the links.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from memlab._support.text import normalise, words
from memlab.schema import SUMMARY, Memory, Message
from memlab.store.access import Access
from memlab.store.quotes import Quotes
from memlab.store.sql import links, memories, messages, records
from memlab.store.sql.transaction import Tx
from memlab.store.summaries import quotable
from memlab.store.traces import Traces
from memlab.store.turns import as_turns


@dataclass
class Copies:
    memories: dict[str, Memory] = field(default_factory=dict)  # by id
    messages: set[str] = field(default_factory=set)
    tasks: set[str] = field(default_factory=set)


def find_copies(access: Access, tx: Tx, ids: set[str], copies: Copies, purge: bool) -> None:
    """Add these memories to `copies`, with all that holds their text.

    A purge is narrower than an erasure on request, because nobody asked for the text to go. It spares a derived
    memory that someone has since declared or confirmed, and a quotation that was written for another purpose.
    """
    stored = messages.dated(tx) if ids or copies.messages else []
    said = [access.vault.opened_message(each) for each in stored if access.reaches_record(each)]
    copies.messages |= set() if purge else replies(said, copies.messages)
    while ids := (ids | links.summaries_of(tx, copies.messages)) - copies.memories.keys():
        reached = memories.several(tx, links.later(tx, ids, "derived") - copies.memories.keys())
        new = [each for each in reached if not purge or each.id in ids or each.source == "inferred"]
        if not new:
            return
        copies.memories |= {memory.id: memory for memory in new}
        erasable = [memory for memory in new if not memory.held]  # a held memory keeps its copies for now
        for link in links.out_of(tx, [memory.id for memory in erasable], [*links.MENTIONS, "task"]):
            (copies.tasks if link.kind == "task" else copies.messages).add(link.target)
        ids = _add_quotations(access, tx, erasable, said, copies, purge)
        copies.messages |= set() if purge else replies(said, copies.messages)


def _add_quotations(
    access: Access, tx: Tx, erased: list[Memory], said: list[Message], copies: Copies, purge: bool
) -> set[str]:
    """Add the messages and tasks that hold an erased text. Returns the ids of the summaries that do."""
    unlinked = [each for each in said if each.content and each.id not in copies.messages]
    tasks = [each for each in filter(access.reaches_record, records.tasks(tx)) if each.id not in copies.tasks]
    summaries = [each for each in memories.everything(tx, [SUMMARY]) if each.id not in copies.memories]
    if not (unlinked or tasks or summaries):
        return set()
    readable = [each for each in map(access.vault.opened, erased) if not each.locked]
    whole, in_parts = Quotes(), Quotes()  # a summary quotes sentence by sentence
    for memory in readable:
        whole.add(memory.content, memory)
        for part in [memory.content] if memory.type == SUMMARY else quotable(memory.content):
            in_parts.add(part, memory)
    claims = [] if purge else [memory for memory in readable if memory.type != SUMMARY]
    active = memories.active(tx) if claims else []
    others = (each for each in active if each.id not in copies.memories and each.type != SUMMARY)
    kept = [access.user_id, *(access.vault.opened(each).content for each in others)]
    traces, statements = Traces([memory.content for memory in claims], kept), _statements(tx, claims, said)

    def is_copy(quotes: Quotes, text: str, purposes: Sequence[str | None]) -> bool:
        """`purposes` are those that the text was written for."""
        other = set(purposes) - {None} if purge else set()
        quoted = any(not memory.purposes or other <= set(memory.purposes) for memory in quotes.found_in(text))
        return quoted or traces.found_in(text) or normalise(text) in statements

    copies.messages |= {each.id for each in unlinked if is_copy(whole, each.content, [each.purpose])}
    for task in tasks:
        if is_copy(whole, json.dumps(task.state, ensure_ascii=False), [task.purpose]):
            copies.tasks.add(task.id)
    opened = map(access.vault.opened, filter(access.reaches, summaries))
    return {each.id for each in opened if is_copy(in_parts, each.content, each.purposes)}


def _statements(tx: Tx, claims: list[Memory], said: list[Message]) -> set[str]:
    """The words in which the person stated these memories. A bare "Yes" may answer any question, so it is left out."""
    ids = {link.target for link in links.out_of(tx, [memory.id for memory in claims], ["stated"])}
    return {normalise(each.content) for each in said if each.id in ids and len(words(each.content)) > 2}


def replies(said: Sequence[Any], ids: set[str]) -> set[str]:
    """What followed these messages of the person's, up to their next one. A reply often repeats what it answers."""
    turns = as_turns(sorted(said, key=lambda each: (each.conversation_id, each.number)))
    return {message.id for turn in turns if turn[0].id in ids and turn[0].role == "user" for message in turn}


def under_hold(tx: Tx, message_ids: Iterable[str]) -> list[links.Link]:
    """A legal hold also keeps the message that stated the memory. These are the links to such messages."""
    stated = links.to(tx, message_ids, ["stated"])
    held = {memory.id for memory in memories.several(tx, {link.memory_id for link in stated}) if memory.held}
    return [link for link in stated if link.memory_id in held]
