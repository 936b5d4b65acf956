"""A turn of the adviser with a language model: a `MemoryAgent` that has the company's tools.

A model may start a training request. Only the person's own yes, which code reads, creates one.
"""

from dataclasses import replace
from typing import Any

from memlab.adviser import enrolling, questions
from memlab.adviser.company import CatalogueTools
from memlab.adviser.request import Progress
from memlab.adviser.turn import Turn
from memlab.llm import LanguageModel, MemoryAgent
from memlab.llm.agent import AgentReply
from memlab.llm.interface import Json, OnText
from memlab.llm.speech import yes_or_no
from memlab.tools import Tool

INSTRUCTIONS = (
    "You are a company's training adviser. Answer briefly. Take courses, prices and policies only from the tools "
    "and the documents, and cite the documents."
)


def settle(turn: Turn, question: Json | None) -> bool:
    """Whether the message is a yes or a no to the adviser's own question. If it is, act on it."""
    if not question or (agreed := yes_or_no(turn.text)) is None:
        return False
    if question["kind"] == "request":
        request = enrolling.request_of(turn)
        enrolling.report(turn, request.confirm() if agreed else request.cancel())
    elif question["kind"] == "habit" and (guesses := turn.fetch(question["memories"])):
        questions.settle_habit(turn, guesses[0], agreed)
    return turn.has_spoken


def converse(
    turn: Turn, model: LanguageModel, on_text: OnText | None, sections: Json, **options: Any
) -> AgentReply:
    catalogue, started = CatalogueTools(turn.user, turn.office), list[Progress]()

    def sign_up(course_id: str) -> Json:
        """Sign the user up for a course that they ask to join or book, by its id."""
        started.append(enrolling.request_of(turn).start(course_id))
        return {"booked": started[-1].status == "already_created", "status": started[-1].text}

    tools = {"sign_up": Tool.of(sign_up)} | catalogue.tools
    agent = MemoryAgent(
        turn.user, model, turn.conversation.id, instructions=INSTRUCTIONS, tools=tools, **options
    )
    shown = on_text and (lambda piece: None if started else on_text(piece))
    reply = agent.respond(turn.message, turn.text, shown, **sections)
    if asks := bool(started) and not reply.pending:  # one yes must not answer two questions
        reply = replace(reply, text="", cut_short=False)  # a model might say that the course is booked
    turn.use([*reply.memories, *catalogue.used])
    agent.store_reply(
        replace(reply, text="", memories=turn.memories)
    )  # the adviser has more to add to the text
    for call in reply.tool_calls:
        turn.trace(call.name, call.arguments, call.result)
    if any(finding.category in turn.user.policy.refuse for finding in turn.user.policy.findings(turn.text)):
        turn.say("secret")
    if reply.cut_short:
        turn.say("unfinished" if reply.text else "cut_short")
    if asks:
        enrolling.report(turn, started[-1])
    turn.lines.insert(0, reply.text)
    return reply
