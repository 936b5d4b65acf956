"""One turn: the message being answered, and what the assistant gathers on the way to its reply."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from memlab._support.display import Table
from memlab.adviser.company import TrainingOffice
from memlab.adviser.company.profile import SURE, at_hand
from memlab.adviser.phrases import phrase
from memlab.adviser.understanding import cues
from memlab.context import Passage
from memlab.errors import NotFound
from memlab.llm.claims import Refusal
from memlab.llm.interface import Json
from memlab.llm.loop import ToolUse
from memlab.schema import SUMMARY, Memory, Message
from memlab.store.conversation import Conversation
from memlab.store.screen import OFF_THE_RECORD
from memlab.store.user import UserMemory
from memlab.tools import Tools

MOST_OFFERED = 8  # memories to choose from in one question


@dataclass
class Turn:
    user: UserMemory
    conversation: Conversation
    office: TrainingOffice
    text: str  # as it was typed; the stored message is masked
    message: Message
    language: str
    preload: bool = True  # or memory is fetched on demand
    lines: list[str] = field(default_factory=list)  # of the reply
    calls: list[ToolUse] = field(default_factory=list)
    used: dict[str, Memory] = field(default_factory=dict)  # the memories behind the reply, by id
    saved: list[Memory] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    documents: list[Passage] = field(default_factory=list)
    results: list[Json] = field(default_factory=list)  # of tools, for the context
    asking: str = ""  # the question that ends the reply
    question: Json | None = None  # what the reply asks, so that a one-word answer makes sense
    unsaved: list[str] = field(default_factory=list)  # sensitive sentences that wait for consent

    @property
    def off_the_record(self) -> bool:
        """The person asked not to have this message kept, so the store did not keep it."""
        return self.message.content == OFF_THE_RECORD

    @property
    def memories(self) -> Table[Memory]:
        return Table(self.used.values())

    @property
    def claim_types(self) -> list[str]:
        return [type for type in self.user.policy.all_types if type != SUMMARY]

    # Speaking

    @property
    def has_spoken(self) -> bool:
        return bool(self.lines or self.asking)

    def phrase(self, name: str, **values: object) -> str:
        return phrase(self.language, name, **values)

    def say(self, name: str, **values: object) -> None:
        if (line := self.phrase(name, **values)) not in self.lines:
            self.lines.append(line)

    def ask(self, kind: str, line: str, memories: Sequence[Memory] = (), **details: Any) -> None:
        """A reply ends with at most one question. A later one takes the place of an earlier one."""
        self.asking = line
        self.question = {"kind": kind, "memories": [memory.id for memory in memories], **details}

    def ask_about(
        self, kind: str, memories: Sequence[Memory], together: bool = False, **details: Any
    ) -> None:
        """Ask whether to erase or replace these memories: all of them `together`, or those that the person picks."""
        if len(memories) == 1 or together:
            line = self.phrase(f"{kind}_one", memories="; ".join(map(self.quote, memories)))
            self.ask(kind, line, memories, together=True, **details)
        elif offered := memories[-MOST_OFFERED:]:
            self.ask(kind, self.phrase(f"{kind}_which", memories=self.listed(offered)), offered, **details)

    def quote(self, memory: Memory) -> str:
        """Whatever is quoted counts as used, so that erasing it also erases the reply."""
        self.use([memory])
        marks = memory.marks or (("unsure",) if memory.confidence < SURE else ())
        return f"“{memory.content}”" + (f" ({', '.join(map(self.phrase, marks))})" if marks else "")

    def listed(self, memories: Sequence[Memory]) -> str:
        return "\n".join(f"{number}. {self.quote(each)}" for number, each in enumerate(memories, start=1))

    def use(self, memories: Iterable[Memory]) -> None:
        self.used |= {memory.id: memory for memory in memories}

    # Acting

    def call(self, name: str, **arguments: Any) -> Json:
        """Run one of the five memory tools. A failure is told to the person."""
        result = Tools(self.user, self.conversation, self.message.id).call(name, arguments)
        if not result["ok"]:
            self.refuse(arguments.get("content", ""), result["error"])
        elif "outcome" in result:
            self.saved += [
                replace(m, outcome=result["outcome"]) for m in self.fetch([result["memory"]["id"]])
            ]
        return self.trace(name, {key: value for key, value in arguments.items() if value is not None}, result)

    def refuse(self, content: str, reason: str) -> None:
        self.refused.append(Refusal(self.user.policy.mask(content), reason))
        self.say("failed", reason=reason)

    def trace(self, name: str, arguments: Json | str, result: Json) -> Json:
        """Keep a masked record of a call, and hand back its result untouched."""
        self.calls.append(ToolUse(*self.user.policy.mask_json([name, arguments, result])))
        return result

    def mention(self, memories: Iterable[Memory], kind: str = "used") -> None:
        """Tie the person's message to memories that it speaks of, so that erasure reaches it."""
        if ids := [memory.id for memory in memories]:
            self.conversation.link(self.message.id, ids, kind)

    # Reading

    def known(self) -> list[Memory]:
        """The memories that this message could repeat, change or ask to forget."""
        found = at_hand(self.user, self.claim_types, [self.text])
        keys = ["current_project", *cues.slots(self.text)]  # however old, these may be the ones that change
        keyed = [memory for key in keys for memory in self.user.list(self.claim_types, key=key)]
        return [memory for memory in keyed if memory not in found] + found

    def fetch(self, ids: Iterable[str]) -> list[Memory]:
        """Those of these memories that can still be recalled."""
        found = []
        for id in ids:
            with suppress(NotFound):
                found.append(self.user.get(id))
        return found

    def latest(self, known: Sequence[Memory]) -> list[Memory]:
        """What the person's previous message stated: the meaning of `forget that`."""
        said = [m.id for m in self.conversation.recent(3) if m.role == "user" and m.id != self.message.id]
        return [memory for memory in known if memory.message_id in said]
