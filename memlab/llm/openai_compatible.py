"""Any server that speaks OpenAI's chat completions: OpenAI itself, Ollama, llama.cpp, vLLM.

Some ignore `tool_choice` and `strict`, so neither is sent: no tool is forced, and the tools check each call.
"""

import json
from dataclasses import replace
from typing import Any

from memlab._support import inputs
from memlab.errors import ModelError
from memlab.llm.interface import Chat, Completion, Json, OnText, Schemas, Step, Steps, ToolCall, split_system
from memlab.llm.sdk import ServerModel
from memlab.llm.tags import WordFilter, read_reply, tagged_turns
from memlab.tools import parse_arguments

STOPS = {"length": "length", "content_filter": "refusal"}
CHARACTERS_PER_TOKEN = 3.5  # a usual figure for a mix of prose and JSON


class OpenAICompatible(ServerModel):
    """`window` is the number of tokens that the server holds. Give it if the server cuts a longer request unasked."""

    package = "openai"

    def __init__(self, name: str, base_url: str | None = None, *, window: int | None = None, **options: Any):
        super().__init__(name, base_url, **options)
        self.window = window and inputs.count("window", window)
        self._thinks_unmarked = False  # whether the last streamed reply had </think> alone

    def complete(self, messages: Chat, schemas: Schemas, steps: Steps) -> Completion:
        request = self._request(messages, schemas, steps)
        with self._failures():
            response = self.client.chat.completions.create(**request)
            return _completion(response.choices[0], response.usage, schemas, len(steps))

    def stream(self, messages: Chat, schemas: Schemas, steps: Steps, on_text: OnText) -> Completion:
        from openai.lib.streaming.chat import ChatCompletionStreamState

        request = self._request(messages, schemas, steps) | {"stream_options": {"include_usage": True}}
        so_far, usage = ChatCompletionStreamState(), None
        show = WordFilter(on_text, bool(schemas), self._thinks_unmarked)
        call_ids: list[str | None] = []
        with self._failures(), self.client.chat.completions.create(**request, stream=True) as chunks:
            for chunk in chunks:
                _number_calls(chunk, call_ids)
                so_far.handle_chunk(chunk)
                usage = chunk.usage or usage
                show("".join(choice.delta.content or "" for choice in chunk.choices))
            choice = so_far.current_completion_snapshot.choices[0]
            self._check_finished(choice.finish_reason)
            show("", stream_end=True)
            self._thinks_unmarked = "</think>" in show.written and "<think>" not in show.written
            return _completion(choice, usage, schemas, len(steps))

    def _request(self, messages: Chat, schemas: Schemas, steps: Steps) -> Json:
        system, turns = split_system(messages)
        turns = [{"role": "system", "content": system}, *turns] if system else turns
        turns += [turn for step in steps for turn in _turns(step)]
        request = {"model": self.name, "messages": turns} | ({"tools": list(schemas)} if schemas else {})
        if self.window and len(json.dumps(request, ensure_ascii=False)) > self.window * CHARACTERS_PER_TOKEN:
            raise ModelError(
                f"The context is too long for the {self.window} tokens of {self.name}. Lower the budget, or "
                "enlarge the server's window (OLLAMA_CONTEXT_LENGTH for Ollama) and set the option window."
            )
        return request | {"extra_body": self.settings}


def _number_calls(chunk: Any, ids: list[str | None]) -> None:
    """Some servers leave out the `index` of a call's pieces. Then a new id, or a name, starts the next call."""
    for call in (call for choice in chunk.choices for call in choice.delta.tool_calls or []):
        if call.id not in ids if call.id else call.function and call.function.name:
            ids.append(call.id)
        if call.index is None:
            call.index = ids.index(call.id) if call.id else len(ids) - 1


def _completion(choice: Any, usage: Any, schemas: Schemas, step: int) -> Completion:
    message = choice.message
    # A server that does not know the model's tags leaves its calls in the text.
    reply = read_reply((message.content or "").strip(), bool(schemas))
    if calls := message.tool_calls:
        # Fields outside the standard, such as reasoning_content or a thought signature, must be sent back.
        extras = [{k: v for k, v in call.model_extra.items() if k != "index"} for call in calls]
        read = [_call(call, f"call_{step}_{number}") for number, call in enumerate(calls)]
        reply = Completion(reply.text, read, {"reply": message.model_extra, "calls": extras})
    if usage:
        reply = replace(reply, input_tokens=usage.prompt_tokens, output_tokens=usage.completion_tokens)
    return replace(reply, stop="refusal" if message.refusal else STOPS.get(choice.finish_reason, "done"))


def _call(call: Any, spare_id: str) -> ToolCall:
    """The standard says JSON text and an id. Some servers send an object, or leave the id out."""
    arguments = call.function.arguments or ""
    if not isinstance(arguments, dict | str):
        arguments = json.dumps(arguments)
    return ToolCall(call.id or spare_id, call.function.name or "", arguments)


def _turns(step: Step) -> list[Json]:
    if isinstance(step.completion.raw, str):
        return tagged_turns(step)
    calls = step.completion.calls
    extras = step.completion.raw or {"reply": {}, "calls": [{}] * len(calls)}
    asked = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _echo(call)}} | extra
        for call, extra in zip(calls, extras["calls"], strict=True)
    ]
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result, ensure_ascii=False)}
        for call, result in zip(calls, step.results, strict=True)
    ]
    said = {"role": "assistant", "content": step.completion.text, "tool_calls": asked}
    return [said | extras["reply"], *results]


def _echo(call: ToolCall) -> str:
    """Always valid JSON, since a server may parse the earlier calls and reject the whole request."""
    arguments = parse_arguments(call.arguments)
    return json.dumps(arguments if isinstance(arguments, dict) else {"malformed": arguments})
