"""The tool loop: ask the model, run the tools that it calls, show it the results, and ask again.

The loop validates nothing. That is the job of the tools, which answer a bad call with `"ok": False`.
"""

import json
from bisect import bisect_right
from dataclasses import dataclass
from typing import Protocol, cast

from memlab._support import inputs
from memlab._support.waiting import finished
from memlab.errors import ModelError
from memlab.llm.interface import Chat, Completion, Json, LanguageModel, OnText, Schemas, Step, Steps
from memlab.policy import Policy
from memlab.store.screen import for_a_model
from memlab.tools import parse_arguments

MAX_CALLS_PER_STEP = 20


class Toolbox(Protocol):
    def schemas(self) -> Schemas: ...

    def call(self, name: str, arguments: Json | str, /) -> Json: ...


@dataclass(frozen=True)
class ToolUse:
    """A call that was run, and what came of it."""

    name: str
    arguments: Json | str
    result: Json


@dataclass(frozen=True)
class Answer:
    text: str
    tool_calls: list[ToolUse]
    cut_short: bool = False  # it ran out of tokens, or still wanted tools at the last step


def answer(
    model: LanguageModel,
    messages: Chat,
    tools: Toolbox | None = None,
    max_steps: int = 5,
    on_text: OnText | None = None,
    *,
    room: int = 20_000,
    policy: Policy | None = None,
) -> Answer:
    """Let the model work until it answers in words, asking it at most `max_steps` times.

    `on_text` gets the model's words, and may be `async`. The model is shown at most `room` characters of JSON for
    each tool result, with the secrets masked that the `policy`, or else the default one, refuses.
    """
    max_steps, room = inputs.count("max_steps", max_steps), inputs.count("room", room, least=200)
    schemas = tools.schemas() if tools else []
    steps: list[Step] = []
    used: list[ToolUse] = []
    while True:
        completion = _ask(model, messages, schemas, tuple(steps), on_text)
        if not completion.calls:
            # If it has nothing to add, the answer is what it said with its calls.
            earlier = (step.completion.text.strip() for step in steps)
            text = completion.text.strip() or "\n\n".join(filter(None, earlier))
            return Answer(text, used, completion.stop == "length")
        if len(steps) + 1 == max_steps:  # words that lead up to a call are no answer
            return Answer("", used, True)
        uses = [_run(tools, call.name, parse_arguments(call.arguments)) for call in completion.calls]
        steps.append(Step(completion, [_shown(use.result, room, policy or Policy()) for use in uses]))
        used += uses


def reply_of(
    model: LanguageModel, messages: Chat, schemas: Schemas, steps: Steps, on_text: OnText | None
) -> Completion:
    """`on_text` gets the words as they are written, or all at once from a model that cannot stream."""
    if on_text and hasattr(model, "stream"):
        return cast(Completion, model.stream(messages, schemas, steps, on_text))
    completion = model.complete(messages, schemas, steps)
    if on_text and completion.text:
        on_text(completion.text)
    return completion


def _ask(
    model: LanguageModel, messages: Chat, schemas: Schemas, steps: Steps, on_text: OnText | None
) -> Completion:
    """One reply that can be used, or a `ModelError` that says what was wrong with it."""
    show = on_text and (lambda piece: finished(on_text(piece)))
    try:
        completion = reply_of(model, messages, schemas, steps, show)
    except ModelError:
        raise
    except Exception as error:  # a model of your own may raise anything, and its message may quote the prompt
        raise ModelError(f"{model.name} failed with {type(error).__name__}.") from error
    if completion.stop == "refusal":
        raise ModelError(f"{model.name} refused to answer.")
    if completion.stop == "length" and (completion.calls or not completion.text.strip()):
        # A cut-off call may still be a valid object, which would pass for the whole call.
        raise ModelError(
            f"{model.name} ran out of tokens, so its reply was cut off and not used. Raise max_tokens."
        )
    if not steps and not completion.calls and not completion.text.strip():
        raise ModelError(f"{model.name} sent an empty reply.")
    if len(completion.calls) > MAX_CALLS_PER_STEP:
        raise ModelError(
            f"{model.name} made more than {MAX_CALLS_PER_STEP} tool calls at once. None was run."
        )
    return completion


def _run(tools: Toolbox | None, name: str, arguments: Json | str) -> ToolUse:
    result = tools.call(name, arguments) if tools else {"ok": False, "error": "There are no tools."}
    return ToolUse(name, arguments, result)


def _shown(result: Json, room: int, policy: Policy) -> Json:
    """The result as plain JSON without secrets, or as much of its start as fits in the room."""
    plain: Json = for_a_model(policy, "A tool's result", result)
    text = json.dumps(plain, ensure_ascii=False)
    if len(text) <= room:
        return plain

    def cut(length: int) -> Json:
        notice = f"The result has {len(text)} characters, so only its start is shown."
        return {"ok": bool(result.get("ok")), "cut": notice, "start": text[:length]}

    return cut(bisect_right(range(room), room, key=lambda n: len(json.dumps(cut(n), ensure_ascii=False))) - 1)
