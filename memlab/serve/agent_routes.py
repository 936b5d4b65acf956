"""Sessions: a context for an agent that has its own model, and chat with memlab's assistant."""

import json
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from memlab._support import inputs
from memlab.context import Passage, build_context
from memlab.errors import NotFound
from memlab.serve import shapes
from memlab.serve.callers import User
from memlab.serve.door import MAX_BODY
from memlab.store.conversation import Conversation
from memlab.store.user import UserMemory

agents = APIRouter(tags=["agents"])
NO_ASSISTANT = "This app has no assistant. Give it one: create_app(store, memlab.Assistant)."


@agents.post("/context", response_model=shapes.Context)
def context(question: shapes.Question, user: User) -> Any:
    """The messages for one model call, within a token budget."""
    conversation = None if question.session is None else _existing(user, question.session)
    options = {name: value for name, value in question if name != "session"}
    options["documents"] = [Passage(each.text, each.citation) for each in question.documents]
    inputs.text("The body", json.dumps(options, ensure_ascii=False), 2 * MAX_BODY)  # refuses invalid Unicode
    if conversation and question.task is None and (task := user.tasks.get(conversation.id)):
        options["task"] = task.state
    built = build_context(user, conversation=conversation, **options)
    return vars(built) | {"dropped": built.dropped.counts}


@agents.post("/chat", response_model=shapes.Reply)
def chat(said: shapes.Said, user: User, request: Request) -> Any:
    """One turn with the server's assistant."""
    if request.app.state.assistant is None:  # a client that only prints `text` learns the cause too
        return JSONResponse({"detail": NO_ASSISTANT, "text": NO_ASSISTANT}, 501)
    conversation = user.conversation() if said.session is None else _existing(user, said.session)
    reply = request.app.state.assistant(user, session=conversation.id).say(said.message)
    return {"session": conversation.id, "text": reply.text, "tool_calls": reply.tool_calls}


@agents.get("/agent/session/{id}", response_model=shapes.Session)
def session(id: str, user: User) -> Any:
    """Where a session stands. To go on with it, on any server, pass its id to `/chat`."""
    conversation, task = _existing(user, id), user.tasks.get(id)
    return {"id": id, "task": task.state if task else None, "messages": conversation.recent()}


@agents.post("/agent/session/{id}/messages", status_code=201, response_model=shapes.Message)
def add_message(id: str, turn: shapes.Turn, user: User) -> Any:
    """Record a turn of your own agent's conversation. The first one starts the session."""
    return user.conversation(id).add(turn.role, turn.content, turn.used, at=turn.at)


def _existing(user: UserMemory, id: str) -> Conversation:
    """Ids are per user, so another user's session is an unknown one."""
    conversation = user.conversation(id)
    if not len(conversation) and user.tasks.get(id) is None:
        raise NotFound("No such session.")
    return conversation
