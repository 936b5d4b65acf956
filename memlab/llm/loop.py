"""The tool loop: ask the model, run the tools that it calls, show it the results, and ask again.

The loop validates nothing. That is the job of the tools, which answer a bad call with `"ok": False`.
"""

import json
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from memlab._support import inputs
from memlab._support.waiting import finished
from memlab.errors import InvalidInput, ModelError
from memlab.llm.interface import Completion, Json, LanguageModel, Message, OnText, Step, ToolCall
from memlab.policy import Policy
from memlab.store.screen import for_a_model
from memlab.tools import parse_arguments as parse_arguments

MAX_CALLS_PER_STEP = 20


class Toolbox(Protocol):
    def schemas(self) -> Sequence[Json]: ...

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
    messages: Sequence[Message],
    tools: Toolbox | None = None,
    max_steps: int = 5,
    on_text: OnText | None = None,
    *,
    room: int = 20_000,
    policy: Policy | None = None,
) -> Answer:
    """Let the model work until it answers in words, asking it at most `max_steps` times.

    `on_text` gets the model's words as they are written, or all at once from a model that cannot stream.
    It may be `async`. The model is shown at most `room` characters of JSON for each tool result, with
    the secrets masked that the `policy`, or else the default one, refuses.
    """
    if max_steps < 1:
        raise InvalidInput(f"max_steps must be at least 1, not {max_steps}.")
    room = inputs.count("room", room, least=200)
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
        uses = [_run(call, tools) for call in completion.calls]
        steps.append(Step(completion, [_shown(use.result, room, policy or Policy()) for use in uses]))
        used += uses


def _ask(
    model: LanguageModel,
    messages: Sequence[Message],
    schemas: Sequence[Json],
    steps: Sequence[Step],
    on_text: OnText | None,
) -> Completion:
    try:
        if on_text and hasattr(model, "stream"):
            completion: Completion = model.stream(
                messages, schemas, steps, lambda piece: finished(on_text(piece))
            )
        else:
            completion = model.complete(messages, schemas, steps)
            if on_text and completion.text:
                finished(on_text(completion.text))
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


def _run(call: ToolCall, tools: Toolbox | None) -> ToolUse:
    arguments = parse_arguments(call.arguments)
    result = tools.call(call.name, arguments) if tools else {"ok": False, "error": "There are no tools."}
    return ToolUse(call.name, arguments, result)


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
