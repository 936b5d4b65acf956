"""The one definition of what an erasure reaches. An import asks here too, so that nothing erased comes back.

Starting from some memories, it reaches:

- the memories derived from them,
- the messages and tasks that are linked to any of those,
- the messages, tasks and summaries that repeat their text, if the actor who erases can reach them,
- and the summaries of any of those messages.

An erasure on request also reaches whatever holds a trace of them (traces.py), a message that repeats the one that
stated them, and the replies to any message that it blanks. So it does not depend on the links.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memlab._support.text import normalise, words
from memlab.schema import SUMMARY, Memory
from memlab.store.facts import follow
from memlab.store.quotes import Quotes
from memlab.store.sql import links
from memlab.store.sql.queries import Link
from memlab.store.summaries import quotable
from memlab.store.traces import Traces
from memlab.store.turns import as_turns


@dataclass
class Ids:
    memories: set[str] = field(default_factory=set)
    messages: set[str] = field(default_factory=set)
    tasks: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Holdings:
    """What a store or an export holds on one person, decrypted. Only the text of the last three is searched."""

    user_id: str
    memories: Sequence[Memory]
    links: Sequence[Link]
    summaries: Sequence[Memory]
    messages: Sequence[Any]
    tasks: Sequence[Any]

    def targets(self, memory_ids: set[str], *kinds: str) -> set[str]:
        return {link.target for link in self.links if link.memory_id in memory_ids and link.kind in kinds}


def find_copies(held: Holdings, start: Ids, purge: bool = False) -> Ids:
    """What to erase: `start`, and all that holds the text of its memories.

    A purge is narrower than an erasure on request, because nobody asked for the text to go. It spares a derived
    memory that someone has since declared or confirmed, and a quotation that was written for another purpose.
    """
    found, ids = Ids(set(), set(start.messages), set(start.tasks)), set(start.memories)
    while True:
        found.messages |= set() if purge else _replies(held.messages, found.messages)
        ids |= {id for id, kind, target in held.links if kind == "summarised" and target in found.messages}
        derived = follow(ids - found.memories, lambda some: held.targets(some, "derived")) - found.memories
        reached = (memory for memory in held.memories if memory.id in derived)
        new = [each for each in reached if not purge or each.id in ids or each.source == "inferred"]
        if not new:
            return found
        found.memories |= {memory.id for memory in new}
        erasable = [memory for memory in new if not memory.held]  # a held memory keeps its copies for now
        found.messages |= held.targets({memory.id for memory in erasable}, *links.MENTIONS)
        found.tasks |= held.targets({memory.id for memory in erasable}, "task")
        ids = _add_quotations(held, [memory for memory in erasable if not memory.locked], found, purge)


def _add_quotations(held: Holdings, erased: list[Memory], found: Ids, purge: bool) -> set[str]:
    """Add the messages and tasks that hold an erased text. Returns the ids of the summaries that do."""
    said = [each for each in held.messages if each.content and each.id not in found.messages]
    tasks = [each for each in held.tasks if each.id not in found.tasks]
    summaries = [each for each in held.summaries if each.id not in found.memories]
    if not (said or tasks or summaries):
        return set()
    whole, in_parts = Quotes(), Quotes()  # a summary quotes sentence by sentence
    for memory in erased:
        whole.add(memory.content, memory)
        for part in [memory.content] if memory.type == SUMMARY else quotable(memory.content):
            in_parts.add(part, memory)
    claims = [memory for memory in erased if memory.type != SUMMARY and not purge]
    others = (each for each in held.memories if each.id not in found.memories and each.type != SUMMARY)
    kept = [each.content for each in others if each.status == "active"] if claims else []
    traces = Traces([memory.content for memory in claims], [held.user_id, *kept])
    # The words in which the person stated them. A bare "Yes" may answer any question, so it is left out.
    stated = held.targets({memory.id for memory in claims}, "stated")
    statements = {normalise(m.content) for m in held.messages if m.id in stated and len(words(m.content)) > 2}

    def is_copy(record: Any, text: str, quotes: Quotes = whole) -> bool:
        other = set(purposes_of(record) if purge else ())
        quoted = any(not memory.purposes or other <= set(memory.purposes) for memory in quotes.found_in(text))
        return quoted or traces.found_in(text) or normalise(text) in statements

    found.messages |= {each.id for each in said if is_copy(each, each.content)}
    found.tasks |= {each.id for each in tasks if is_copy(each, json.dumps(each.state, ensure_ascii=False))}
    return {each.id for each in summaries if is_copy(each, each.content, in_parts)}


def _replies(said: Sequence[Any], ids: set[str]) -> set[str]:
    """What followed these messages of the person's, up to their next one. A reply often repeats what it answers."""
    turns = as_turns(sorted(said, key=lambda each: (each.conversation_id, each.number)))
    return {message.id for turn in turns if turn[0].id in ids and turn[0].role == "user" for message in turn}


def purposes_of(record: Any) -> tuple[str, ...]:
    """What a memory, a message or a task was written for."""
    return record.purposes if isinstance(record, Memory) else (record.purpose,) if record.purpose else ()
