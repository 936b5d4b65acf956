"""The assistant: one conversation with one person, offline or with a language model.

Training requests and handing over to a person are the application's business in both modes.
"""

import threading
from collections.abc import Sequence

from memlab._support import inputs
from memlab._support.display import Table, tag
from memlab._support.waiting import in_thread
from memlab.adviser import answering, enrolling, questions, remembering, screening, with_model
from memlab.adviser.company import TrainingOffice, load_company
from memlab.adviser.company.profile import AT_HAND, SURE
from memlab.adviser.request import TrainingRequest
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, reading
from memlab.context import RULES, build_context
from memlab.errors import InvalidInput, Refused
from memlab.events import short_id
from memlab.llm.agent import AgentReply
from memlab.llm.answering import check_fits
from memlab.llm.interface import Json, LanguageModel, OnText
from memlab.llm.loading import as_model
from memlab.llm.speech import language_in
from memlab.packing import estimate_tokens, pack
from memlab.schema import Message
from memlab.store.user import UserMemory

ADVISER = f"{RULES} {with_model.INSTRUCTIONS}"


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
        self.session, self.office = self.conversation.id, office or TrainingOffice(load_company())
        self.recall = inputs.choice("recall", recall, ("preload", "on_demand"))
        self.budget, self.teams = inputs.count("budget", budget), inputs.names("teams", teams)
        self._question_id = f"question_{short_id(self.session)}"  # of the task that holds the open question
        self._unsaved: list[str] = []  # words that wait for consent live here, and never in the database
        self._one_at_a_time = threading.Lock()

    def say(self, text: str, on_text: OnText | None = None) -> Reply:
        """Answer one message. It is stored first, so a `ModelError` does not lose it.

        `on_text` is called with each piece of a model's text as it arrives.
        """
        inputs.text("The message", text, inputs.MAX_MESSAGE)
        if self.model:
            check_fits(text, with_model.INSTRUCTIONS, self.budget, self.recall)
        pack(ADVISER, [], text, self.budget, estimate_tokens)  # refuses a message that cannot fit
        with self._one_at_a_time:
            turn = self._begin(text, self._language(text))
            question, reply = self._take_question(), None
            try:
                if turn.request.paused:
                    enrolling.report(turn, turn.request.resume())
                elif not (question and questions.settle(turn, question)):
                    if self.model:
                        reply = with_model.converse(turn, self.model, on_text, self.budget)
                    elif not enrolling.carry_on(turn) and not screening.withdraw_consent(turn):
                        self._offline(turn)
                    if screening.secrets_in(turn):
                        turn.say("secret")
            except Refused as error:  # this actor lacks a right
                turn.say("failed", reason=error)
            return self._finish(turn, reply or self._without_a_model(turn))

    async def asay(self, text: str, on_text: OnText | None = None) -> Reply:
        """`say`, without blocking the event loop."""
        return await in_thread(self.say, text, on_text)

    def read(self, text: str) -> list[reading.Clause]:
        """How a message is understood, clause by clause. Nothing is stored."""
        return reading.read(inputs.text("The message", text, inputs.MAX_MESSAGE), self.user.embedder)

    def hand_over(self) -> None:
        """A person takes over: messages are stored, and nothing else happens until `hand_back`."""
        TrainingRequest(self.user, self.office, self.session).hand_over()

    def human_says(self, text: str) -> Message:
        return self.conversation.add("human", text)

    def hand_back(self) -> None:
        TrainingRequest(self.user, self.office, self.session).hand_back()

    # The steps of a turn

    def _language(self, text: str) -> str:
        """Offline: what the message asks for, else a standing preference, else what the person writes in."""
        if self.model:
            return language_in(self.conversation, text)
        held = [*self.user.latest(AT_HAND, ["preference"]), *self.user.list(["preference"], key="language")]
        asked = map(cues.language_asked, [text, *(m.content for m in held if m.confidence >= SURE)])
        replies = [message.content for message in self.conversation.recent(4) if message.role == "assistant"]
        return next(filter(None, [*asked, *map(cues.language_of, [text, *replies[-1:]])]), "en")

    def _begin(self, text: str, language: str) -> Turn:
        request = TrainingRequest(self.user, self.office, self.session, language)
        return Turn(request, text, self.recall == "preload", self.teams)

    def _take_question(self) -> Json | None:
        unsaved, self._unsaved = self._unsaved, []
        if task := self.user.tasks.get(self._question_id):
            self.user.tasks.remove(task.id)
        return task.state | {"unsaved": unsaved} if task else None

    def _offline(self, turn: Turn) -> None:
        clauses, private = screening.screen(turn)
        enrols = [clause for clause in clauses if enrolling.asks_to_enrol(turn, clause)]
        remembering.remember(turn, [clause for clause in clauses if clause not in enrols])
        if enrols:
            enrolling.enrol(turn, reading.as_text(enrols))
        elif clauses:
            answering.answer(turn, clauses)
        if private and not turn.off_the_record:
            screening.keep_private(turn, private)

    def _without_a_model(self, turn: Turn) -> AgentReply:
        options: Json = {"rules": ADVISER, "conversation": self.conversation, "load_memories": turn.preload}
        context = build_context(self.user, turn.text, self.budget, **options | turn.sections())
        return AgentReply("", context, saved=Table(turn.saved), refused=turn.refused)

    def _finish(self, turn: Turn, reply: AgentReply) -> Reply:
        if not turn.has_spoken:
            turn.say("off_the_record" if turn.off_the_record else "chat")
        notice = turn.phrase("offline") if turn.message.number == 1 and not self.model else ""
        text = "\n".join(filter(None, [notice, *turn.lines, turn.asking]))
        self.conversation.add("assistant", text[: inputs.MAX_MESSAGE], turn.used, sensitive=reply.sensitive)
        if turn.question:
            self._unsaved = turn.question.pop("unsaved", [])
            uses = [memory.id for memory in turn.fetch(turn.question["memories"])]
            self.user.tasks.save(self._question_id, turn.question, uses=uses)
        erased = [*reply.erased, *(id for call in turn.calls for id in call.result.get("erased", ()))]
        memories = Table(memory for memory in turn.used.values() if memory.id not in erased)
        added: Json = {"text": text, "tool_calls": turn.calls, "memories": memories, "erased": erased}
        return Reply(**vars(reply) | added)
