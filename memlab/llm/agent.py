"""A language model with a memory. It knows nothing of any one application.

A turn is: store the message, settle an open question, recall, answer, remember, and ask what needs a yes.
Each request to the model has one job.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memlab._support import inputs
from memlab._support.display import Table
from memlab._support.waiting import finished, in_thread
from memlab.context import Context, build_context
from memlab.errors import InvalidInput, MemlabError
from memlab.llm.answering import Offer, check_fits, rules_for, with_reminder
from memlab.llm.asking import likely_tools, reveals
from memlab.llm.claims import Refusal
from memlab.llm.extraction import Draft
from memlab.llm.grounding import drawn_on
from memlab.llm.guard import GuardedTools
from memlab.llm.interface import Json, LanguageModel, OnText
from memlab.llm.loading import as_model
from memlab.llm.loop import Answer, ToolUse, answer
from memlab.llm.metering import Metered, Spent
from memlab.llm.questions import Heard, Proposal, Questions, withdrawal
from memlab.llm.speech import language_in, say, speaks_of_erasing
from memlab.llm.transcript import Turn
from memlab.schema import Memory, Message
from memlab.sensitive import PERSONAL
from memlab.store.screen import for_a_model
from memlab.store.user import UserMemory
from memlab.tools import Tool


@dataclass(frozen=True)
class AgentReply:
    text: str  # the model's words, and then any question that code has for the person
    context: Context  # what the model was given to answer from
    memories: Table[Memory] = field(default_factory=Table)  # drawn on, saved or asked about
    tool_calls: list[ToolUse] = field(default_factory=list)
    pending: list[Proposal] = field(default_factory=list)  # changes that wait for the person's yes
    cut_short: bool = False  # the model ran out of tokens or steps, so the text is not a finished answer
    saved: Table[Memory] = field(default_factory=Table)  # each has its `outcome`
    refused: list[Refusal] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)  # the ids of the memories that a yes erased
    sensitive: tuple[str, ...] = ()  # the special categories that the exchange reveals
    remember_error: str | None = None  # why the message could not be remembered. The answer stands
    spent: Spent = Spent()

    def __str__(self) -> str:
        return self.text


class MemoryAgent:
    """One conversation with one person. A `session` id resumes an earlier one.

    `tools` are plain functions, or `Tool`s by name. `budget` is the size of the context, in tokens.
    `recall` is "preload" (code recalls and remembers) or "on_demand" (the model holds the memory tools).
    `worth_keeping` tells the model what to remember in a domain of your own.
    """

    def __init__(
        self,
        user: UserMemory,
        model: LanguageModel | str,
        session: str | None = None,
        *,
        instructions: str = "",
        tools: Sequence[Callable[..., Any]] | Mapping[str, Tool] = (),
        budget: int = 3000,
        recall: str = "preload",
        worth_keeping: str = "",
    ) -> None:
        if not isinstance(user, UserMemory):
            raise InvalidInput('An agent serves one user: MemoryAgent(store.user("ana"), model).')
        self.user, self.model, self.conversation = user, as_model(model), user.conversation(session)
        self.session, self.budget = self.conversation.id, inputs.count("budget", budget)
        self.recall = inputs.choice("recall", recall, ("preload", "on_demand"))
        self.instructions = instructions and inputs.text("instructions", instructions, inputs.MAX_MESSAGE)
        self.worth_keeping = worth_keeping and inputs.text("worth_keeping", worth_keeping, inputs.MAX_MESSAGE)
        self.tools, self.questions = _by_name(tools), Questions(user, self.conversation)

    def say(self, text: str, on_text: OnText | None = None) -> AgentReply:
        """Answer one message. It is stored first, so a `ModelError` does not lose it."""
        check_fits(text, self.instructions, self.budget, self.recall)
        reply = self.respond(self.conversation.add("user", text), text, on_text)
        self.store_reply(reply)
        return reply

    async def asay(self, text: str, on_text: OnText | None = None) -> AgentReply:
        """`say`, without blocking the event loop. Async tools run on that loop."""
        return await in_thread(self.say, text, on_text)

    def respond(
        self, message: Message, text: str, on_text: OnText | None = None, **sections: Any
    ) -> AgentReply:
        """Answer a stored message, and store no reply. `sections`, such as `documents=`, go to `build_context`."""
        tools = GuardedTools(self.user, self.conversation, message.id, text)
        text = tools.text  # without a secret that the last reply asked for
        model, language = Metered(self.model), language_in(self.conversation, text)
        heard = self.questions.settle(message, text) or withdrawal(self.user, text, language)
        # A model that is asked to forget says that it has, or that it cannot. So code deals with that first.
        if not heard and (self.recall == "on_demand" or speaks_of_erasing(text)):
            heard = self._remember(model, message, text, language)
        if heard and heard.is_all:
            context, said = build_context(self.user, text, self.budget, load_memories=False), Answer("", [])
        else:
            tools.sensitive = sorted(heard.sensitive if heard else ())
            context, said = self._answer(model, tools, language, on_text, sections)
        heard = heard or self._remember(model, message, text, language)
        reply = self._reply(context, said, tools, heard, model.spent)
        if on_text and reply.text != said.text:
            finished(on_text(reply.text.removeprefix(said.text)))
        return reply

    def store_reply(self, reply: AgentReply) -> None:
        """Store what the tools returned and what was answered, linked to their memories, for later turns to recall."""
        results = [
            for_a_model(self.user.policy, "A tool's result", {use.name: use.arguments} | use.result)
            for use in reply.tool_calls
            if use.name in self.tools and use.result["ok"]
        ]
        used = [memory.id for memory in reply.memories]
        said = [("tool", json.dumps(result, ensure_ascii=False)) for result in results]
        for role, text in [*said, ("assistant", reply.text)]:
            if text:
                self.conversation.add(role, text[: inputs.MAX_MESSAGE], used, sensitive=reply.sensitive)

    def _answer(
        self, model: Metered, tools: GuardedTools, language: str, on_text: OnText | None, sections: Json
    ) -> tuple[Context, Answer]:
        user, today = self.user, f"{self.user.today():%A %Y-%m-%d}"

        def ask(job: str, offer: Offer, on_text: OnText | None) -> tuple[Context, Answer]:
            rules = rules_for(job, self.instructions, language, today)
            options: Json = {"ids": True, "load_memories": False} if job == "on_demand" else {"fill": True}
            options |= {"rules": rules, "conversation": self.conversation, **sections}
            context = build_context(user, tools.text, self.budget, **options)
            chat = with_reminder(job, context.messages, language, offer)
            return context, answer(
                model, chat, offer, on_text=on_text, room=2 * self.budget, policy=user.policy
            )

        tools.tools |= self.tools
        if self.recall == "on_demand":
            return ask("on_demand", Offer(tools, tools.tools), on_text)
        offer = Offer(tools, self.tools)
        if not self.tools or getattr(self.model, "handles_tools", False):
            return ask("recall", offer, on_text)
        text = user.policy.without_secrets(tools.text)
        if likely := likely_tools(model, offer.schemas(), self._last_reply(), text):
            offer = Offer(tools, self.tools, likely)
            # Words that come before any call are held back, since they may only be talk about the tools.
            context, said = ask("call", offer, on_text and (lambda piece: offer.called and on_text(piece)))
            if said.tool_calls:
                return context, said
            if not any(name in said.text for name in self.tools):
                finished(on_text and on_text(said.text))
                return context, said
        return ask("recall", Offer(tools, ()), on_text)

    def _remember(self, model: Metered, message: Message, text: str, language: str) -> Heard:
        """A model that holds the memory tools saves for itself, so its message is only screened."""
        policy, categories = self.user.policy, set[str]()
        listed = {finding.category for finding in policy.findings(text)}
        draft = Draft(self.user, model, self.worth_keeping, language, message.id)
        try:
            categories = reveals(model, policy, policy.without_secrets(text))
            if categories - listed:
                self.conversation.protect(message.id, categories)
            if self.recall == "preload":
                draft.read(Turn(text, last if "?" in (last := self._last_reply()) else ""), categories)
            found = draft.write()
        except MemlabError as error:
            return Heard(sensitive=categories | listed.intersection(PERSONAL), error=str(error))
        note = say(language, "not_kept") if draft.unkept else ""
        erases = any(each.content is None for each in found.pending)
        return Heard(note, found.saved, [], found.pending, found.refused, categories, is_all=erases)

    def _reply(
        self, context: Context, said: Answer, tools: GuardedTools, heard: Heard, spent: Spent
    ) -> AgentReply:
        """The model's words, then what code has to say, and then the question for whatever needs a yes."""
        saved, pending = Table([*tools.written, *heard.saved]), [*tools.pending, *heard.pending]
        question = self.questions.ask(pending) if pending else ""
        # Erasing a linked memory blanks the reply, so a memory that was only shown to the model is not linked.
        written = " ".join([said.text, *(str(use.arguments) for use in said.tool_calls)])
        echoed = drawn_on(self.user, [*context.memories, *tools.found], written, tools.text)
        linked = [*echoed, *saved, *(each.memory for each in pending if each.memory)]
        asked = {category for each in pending for category in each.claim.fields.get("sensitive", ())}
        return AgentReply(
            text="\n\n".join(filter(None, [said.text, heard.text, question])),
            context=context,
            memories=Table({memory.id: memory for memory in linked}.values()),
            tool_calls=said.tool_calls,
            pending=pending,
            cut_short=said.cut_short,
            saved=saved,
            refused=heard.refused,
            erased=heard.erased,
            sensitive=tuple(sorted({*heard.sensitive, *asked})),
            remember_error=heard.error,
            spent=spent,
        )

    def _last_reply(self) -> str:
        """The end of the reply that the stored message follows."""
        return "".join(m.content[-200:] for m in self.conversation.recent(2) if m.role == "assistant")


def _by_name(tools: Any) -> dict[str, Tool]:
    if isinstance(tools, list | tuple) and all(hasattr(each, "__name__") for each in tools):
        tools = {function.__name__: Tool.of(function) for function in tools}
    if not isinstance(tools, Mapping):
        raise InvalidInput("tools must be a list of named functions.")
    if taken := tools.keys() & GuardedTools.names:
        raise InvalidInput(f"{min(taken)} is one of the memory tools. Give yours another name.")
    return dict(tools)
