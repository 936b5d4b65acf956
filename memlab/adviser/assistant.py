"""The assistant: one conversation with one person, offline or with a language model.

Training requests and handing over to a person are the application's business in both modes.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memlab._support import inputs
from memlab._support.display import Table, tag
from memlab._support.waiting import in_thread
from memlab.adviser import answering, enrolling, questions, remembering, screening, with_model
from memlab.adviser.company import TrainingOffice, load_company
from memlab.adviser.company.profile import AT_HAND, SURE
from memlab.adviser.request import TrainingRequest
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import Clause, Reader, cues
from memlab.context import RULES, build_context, screened
from memlab.errors import InvalidInput, Refused
from memlab.events import short_id
from memlab.llm import LanguageModel
from memlab.llm.agent import AgentReply
from memlab.llm.answering import check_fits
from memlab.llm.interface import Json, OnText
from memlab.llm.loading import as_model
from memlab.llm.speech import language_in
from memlab.packing import estimate_tokens, pack
from memlab.schema import Message
from memlab.store.user import UserMemory

ADVISER = f"{RULES} {with_model.INSTRUCTIONS}"


@dataclass(frozen=True, repr=False)
class Reply(AgentReply):
    """Offline, its context is what a model would have got. Its tool calls have their sensitive text masked."""

    def __repr__(self) -> str:
        return f"<Reply {self.text!r}>"

    def _repr_html_(self) -> str:
        calls = ", ".join(call.name for call in self.tool_calls) or "none"
        note = f"Tools: {calls}. Memories used: {len(self.memories)}. Context: {self.context.tokens} tokens."
        return str(tag("p", self.text, "white-space:pre-wrap") + tag("p", tag("em", note)))


class Assistant:
    """Offline unless it gets a `model`: an object, or a name such as "ollama:llama3.2". A `session` id resumes.

    `recall` is "preload" (memories go in every context) or "on_demand" (tools fetch them). The `office` holds
    the catalogue, the documents and the budgets. `budget` is in tokens.
    """

    def __init__(
        self,
        user: UserMemory,
        model: LanguageModel | str | None = None,
        session: str | None = None,
        *,
        office: TrainingOffice | None = None,
        recall: str = "preload",
        budget: int = 3000,
        teams: Sequence[str] = (),
    ) -> None:
        if not isinstance(user, UserMemory):
            raise InvalidInput('An assistant serves one user: Assistant(store.user("ana")).')
        self.model = None if model is None else as_model(model)
        self.user, self.conversation = user, user.conversation(session)
        self.office = office or TrainingOffice(load_company())
        self.recall = inputs.choice("recall", recall, ("preload", "on_demand"))
        self.budget, self.teams = inputs.count("budget", budget), inputs.names("teams", teams)
        self._unsaved: list[str] = []  # words that wait for consent live here, and never in the database
        self._one_at_a_time = threading.Lock()

    @property
    def session(self) -> str:
        return self.conversation.id

    def say(self, text: str, on_text: OnText | None = None) -> Reply:
        """Answer one message. It is stored first, so a `ModelError` does not lose it.

        `on_text` is called with each piece of a model's text as it arrives.
        """
        inputs.text("The message", text, inputs.MAX_MESSAGE)
        language = language_in(self.conversation, text) if self.model else self._language(text)
        if self.model:
            check_fits(text, with_model.INSTRUCTIONS, self.budget, self.recall)
        pack(ADVISER, [], text, self.budget, estimate_tokens)  # refuses a message that cannot fit
        with self._one_at_a_time:
            turn, question = self._begin(text, language), self._take_question()
            unsaved, self._unsaved, reply = self._unsaved, [], None
            try:
                if self._request().paused:
                    enrolling.report(turn, enrolling.request_of(turn).resume())
                elif not self.model:
                    self._offline(turn, question, unsaved)
                elif not with_model.settle(turn, question):
                    answering.find_documents(turn, turn.text)  # a small model seldom thinks of searching
                    options = {"budget": self.budget, "recall": self.recall}
                    reply = with_model.converse(turn, self.model, on_text, self._sections(turn), **options)
            except Refused as error:  # this actor lacks a right
                turn.say("failed", reason=error)
            return self._finish(turn, reply)

    async def asay(self, text: str, on_text: OnText | None = None) -> Reply:
        """`say`, without blocking the event loop."""
        return await in_thread(self.say, text, on_text)

    def read(self, text: str) -> list[Clause]:
        """How a message is understood, clause by clause. Nothing is stored."""
        return Reader(self.user.embedder).read(inputs.text("The message", text, inputs.MAX_MESSAGE))

    def hand_over(self) -> None:
        """A person takes over: messages are stored, and nothing else happens until `hand_back`."""
        self._request().hand_over()

    def human_says(self, text: str) -> Message:
        return self.conversation.add("human", text)

    def hand_back(self) -> None:
        self._request().hand_back()

    # The steps of a turn

    def _begin(self, text: str, language: str) -> Turn:
        message = self.conversation.add("user", text)
        text, preload = screened(self.user, self.conversation, text), self.recall == "preload"
        return Turn(self.user, self.conversation, self.office, text, message, language, preload)

    def _offline(self, turn: Turn, question: Json | None, unsaved: list[str]) -> None:
        if questions.settle(turn, question, unsaved) or screening.withdraw_consent(turn):
            return
        said = screening.screen(turn.text, self.user.policy, Reader(self.user.embedder))
        if said.clauses:
            enrols = [clause for clause in said.clauses if enrolling.asks_to_enrol(turn, clause)]
            remembering.remember(turn, [clause for clause in said.clauses if clause not in enrols])
            if enrols:
                enrolling.enrol(turn, " ".join(clause.text for clause in enrols))
            else:
                answering.answer(turn, said.clauses)
        if said.had_secret:
            turn.say("secret")
        if said.private and not turn.off_the_record:
            screening.keep_private(turn, said.private)

    def _sections(self, turn: Turn) -> Json:
        """What the turn adds to a context."""
        return {
            "documents": turn.documents,
            "tool_results": turn.results,
            "task": self._request().state,
            "teams": self.teams,
            "include": [memory.id for memory in turn.fetch(turn.used) if turn.preload],
        }

    def _finish(self, turn: Turn, reply: AgentReply | None) -> Reply:
        """`reply` is the model's part of the turn, if it had one."""
        if reply is None:
            options: Json = {
                "conversation": self.conversation,
                "rules": ADVISER,
                "load_memories": turn.preload,
            }
            context = build_context(self.user, turn.text, self.budget, **self._sections(turn) | options)
            reply = AgentReply("", context, saved=Table(turn.saved), refused=turn.refused)
        if not turn.has_spoken:
            turn.say("off_the_record" if turn.off_the_record else "chat")
        if turn.message.number == 1 and self.model is None:
            turn.lines.insert(0, turn.phrase("offline"))
        text = "\n".join(filter(None, [*turn.lines, turn.asking]))
        self.conversation.add("assistant", text[: inputs.MAX_MESSAGE], turn.used, sensitive=reply.sensitive)
        if turn.question:
            self._keep_question(turn)
        erased = [*reply.erased, *(id for call in turn.calls for id in call.result.get("erased", ()))]
        memories = Table(memory for memory in turn.memories if memory.id not in erased)
        return Reply(
            **vars(replace(reply, text=text, tool_calls=turn.calls, memories=memories, erased=erased))
        )

    # What lasts from one turn to the next

    def _request(self) -> TrainingRequest:
        return TrainingRequest(self.user, self.office, self.session)

    @property
    def _question_id(self) -> str:
        return f"question_{short_id(self.session)}"

    def _take_question(self) -> Json | None:
        if task := self.user.tasks.get(self._question_id):
            self.user.tasks.remove(task.id)
        return task.state if task else None

    def _keep_question(self, turn: Turn) -> None:
        question = turn.question or {}
        uses = [memory.id for memory in turn.fetch(question["memories"])]
        self.user.tasks.save(self._question_id, question, uses=uses)
        self._unsaved = turn.unsaved

    def _language(self, text: str) -> str:
        """What the message asks for, else a standing preference, else the language that the person writes in."""
        if asked := cues.language_asked(text):
            return asked
        latest = self.user.latest(AT_HAND, ["preference"])
        for memory in [*latest, *self.user.list(["preference"], key="language")]:
            if memory.confidence >= SURE and (standing := cues.language_asked(memory.content)):
                return standing
        if written := cues.language_of(text, ""):
            return written
        replies = [message.content for message in self.conversation.recent(4) if message.role == "assistant"]
        return cues.language_of(" ".join(replies[-1:]))
