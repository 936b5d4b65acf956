"""One turn: the message being answered, and what the assistant gathers on the way to its reply."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memlab.adviser.company.profile import SURE, at_hand
from memlab.adviser.company.retrieval import Excerpt
from memlab.adviser.phrases import phrase
from memlab.adviser.request import TrainingRequest
from memlab.adviser.understanding import cues, matching
from memlab.errors import NotFound
from memlab.llm.claims import Refusal
from memlab.llm.loop import ToolUse
from memlab.schema import SUMMARY, Memory
from memlab.store.screen import OFF_THE_RECORD
from memlab.store.window import screened
from memlab.tools import Json, Tools

MOST_OFFERED = 8  # memories to choose from in one question


class Turn:
    """It starts by storing the message. Unless memory is preloaded, it is fetched on demand."""

    def __init__(self, request: TrainingRequest, text: str, preload: bool, teams: Sequence[str]) -> None:
        self.request, self.preload, self.teams, self.language = request, preload, teams, request.language
        self.user, self.office, self.company = request.user, request.office, request.office.company
        self.conversation = self.user.conversation(request.id)
        self.types = [type for type in self.user.policy.all_types if type != SUMMARY]
        self.message = self.conversation.add("user", text)  # masked, unlike `self.text`
        self.text = screened(self.user, self.conversation, text)
        self.off_the_record = self.message.content == OFF_THE_RECORD  # the person asked not to have it kept
        self.lines: list[str] = []  # of the reply
        self.asking = ""  # the question that ends the reply
        self.question: Json = {}  # what it asks, so that a one-word answer makes sense
        self.used: dict[str, Memory] = {}  # the memories behind the reply, by id
        self.calls: list[ToolUse] = []
        self.saved: list[Memory] = []
        self.refused: list[Refusal] = []
        self.documents: list[Excerpt] = []
        self.results: list[Json] = []  # of tools, for the context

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
        self.use(memories)
        self.asking, self.question = line, {"kind": kind, "memories": [m.id for m in memories], **details}

    def ask_about(self, kind: str, memories: list[Memory], together: bool = False, **details: Any) -> None:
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

    def topics(self, names: Sequence[str]) -> str:
        return self.company.listed(names, self.language)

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
            written = self.fetch([result["memory"]["id"]])
            self.saved += [replace(memory, outcome=result["outcome"]) for memory in written]
        return self.trace(name, {key: value for key, value in arguments.items() if value is not None}, result)

    def refuse(self, content: str, reason: str) -> None:
        self.refused.append(Refusal(self.user.policy.mask(content), reason))
        self.say("failed", reason=reason)

    def trace(self, name: str, arguments: Json | str, result: Json) -> Json:
        """Keep a masked record of a call, and hand back its result. It is "ok" unless it says otherwise."""
        result = {"ok": True} | result
        self.calls.append(ToolUse(*self.user.policy.mask_json([name, arguments, result])))
        return result

    def mention(self, memories: Iterable[Memory]) -> None:
        """Tie the person's message to memories that it speaks of, so that erasure reaches it."""
        if ids := [memory.id for memory in memories]:
            self.conversation.link(self.message.id, ids)

    # Reading

    def known(self) -> matching.Known:
        found = at_hand(self.user, self.types, self.text)
        keys = ["current_project", *cues.slots(self.text)]  # however old, these may be the ones that change
        found = [m for key in keys for m in self.user.list(self.types, key=key) if m not in found] + found
        said = [m.id for m in self.conversation.recent(3) if m.role == "user" and m.id != self.message.id]
        return matching.Known(found, [m for m in found if m.message_id in said], self.user.embedder)

    def money_left(self) -> float:
        return self.office.remaining(self.user.id)

    def sections(self) -> Json:
        """What the turn adds to a context."""
        found = {"documents": self.documents, "tool_results": self.results, "task": self.request.state}
        return found | {"teams": self.teams, "include": [m.id for m in self.fetch(self.used) if self.preload]}

    def fetch(self, ids: Iterable[str]) -> list[Memory]:
        """Those of these memories that can still be recalled."""
        found = []
        for id in ids:
            with suppress(NotFound):
                found.append(self.user.get(id))
        return found
