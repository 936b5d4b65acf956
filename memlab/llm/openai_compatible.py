"""Any server that speaks OpenAI's chat completions: OpenAI itself, Ollama, llama.cpp, vLLM.

Some ignore `tool_choice` and `strict`, so neither is sent: no tool is forced, and the tools check each call.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memlab._support import inputs
from memlab.errors import ModelError
from memlab.llm.interface import Completion, Json, Message, OnText, Step, ToolCall, split_system
from memlab.llm.sdk import failures_of, import_sdk
from memlab.llm.tags import WordsOnly, read_reply, tagged_turns
from memlab.tools import parse_arguments

STOPS = {"length": "length", "content_filter": "refusal"}
CHARACTERS_PER_TOKEN = 3.5  # a usual figure for a mix of prose and JSON


class OpenAICompatible:
    """`options`, such as `temperature=0`, go into every request as they are.

    `window` is the number of tokens that the server holds. Give it for a server that would cut a longer
    request without saying so.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 120,
        max_retries: int = 2,
        window: int | None = None,
        handles_tools: bool | None = None,
        **options: Any,
    ) -> None:
        self.name, self.window = name, window and inputs.count("window", window)
        self.options = self.settings = options
        is_openai = not (base_url or os.getenv("OPENAI_BASE_URL"))
        self.handles_tools = is_openai if handles_tools is None else handles_tools
        self._thinks_unmarked = False  # whether the last streamed reply had </think> alone
        self._sdk = import_sdk("openai")
        # The key for OpenAI is never sent to an address given here.
        api_key = api_key or (
            os.getenv("MEMLAB_API_KEY", "none") if base_url else os.getenv("OPENAI_API_KEY")
        )
        if not api_key:
            raise ModelError(
                f"{name} needs a key. Set OPENAI_API_KEY, or give the address of your own server."
            )
        self.client = self._sdk.OpenAI(
            base_url=base_url, api_key=api_key, timeout=timeout, max_retries=max_retries
        )

    def complete(
        self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step]
    ) -> Completion:
        request = self._request(messages, schemas, steps)
        with failures_of(self._sdk, self.name, self.options):
            response = self.client.chat.completions.create(**request)
            return _counted(_completion(response, schemas, len(steps)), response.usage)

    def stream(
        self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step], on_text: OnText
    ) -> Completion:
        from openai.lib.streaming.chat import ChatCompletionStreamState

        request = self._request(messages, schemas, steps) | {"stream_options": {"include_usage": True}}
        so_far, usage = ChatCompletionStreamState(), None
        show = WordsOnly(on_text, bool(schemas), self._thinks_unmarked)
        call_ids: list[str | None] = []
        with (
            failures_of(self._sdk, self.name, self.options),
            self.client.chat.completions.create(**request, stream=True) as chunks,
        ):
            for chunk in chunks:
                _number_calls(chunk, call_ids)
                so_far.handle_chunk(chunk)
                usage = chunk.usage or usage
                show("".join(choice.delta.content or "" for choice in chunk.choices))
            if not so_far.current_completion_snapshot.choices[0].finish_reason:
                raise ModelError(f"{self.name} stopped sending before the end of its reply. Try again.")
            show("", stream_end=True)
            self._thinks_unmarked = "</think>" in show.written and "<think>" not in show.written
            return _counted(_completion(so_far.current_completion_snapshot, schemas, len(steps)), usage)

    def _request(self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step]) -> Json:
        system, turns = split_system(messages)
        turns = [{"role": "system", "content": system}, *turns] if system else turns
        turns += [turn for step in steps for turn in _turns(step)]
        request = {"model": self.name, "messages": turns} | ({"tools": list(schemas)} if schemas else {})
        if self.window and len(json.dumps(request, ensure_ascii=False)) > self.window * CHARACTERS_PER_TOKEN:
            raise ModelError(
                f"The context is too long for the {self.window} tokens of {self.name}. Lower the budget, or "
                "enlarge the server's window (OLLAMA_CONTEXT_LENGTH for Ollama) and set the option window."
            )
        return request | {"extra_body": self.options}


def _number_calls(chunk: Any, ids: list[str | None]) -> None:
    """Some servers leave out the `index` of a call's pieces. Then a new id, or a name, starts the next call."""
    for call in (call for choice in chunk.choices for call in choice.delta.tool_calls or []):
        if call.id not in ids if call.id else call.function and call.function.name:
            ids.append(call.id)
        if call.index is None:
            call.index = ids.index(call.id) if call.id else len(ids) - 1


def _completion(response: Any, schemas: Sequence[Json], step: int) -> Completion:
    reply = response.choices[0].message
    stop = "refusal" if reply.refusal else STOPS.get(response.choices[0].finish_reason, "done")
    written, calls = read_reply((reply.content or "").strip(), bool(schemas)), reply.tool_calls or []
    if not calls:  # a server that does not know the model's tags leaves them in the text
        return replace(written, stop=stop)
    # Fields outside the standard, such as reasoning_content or a thought signature, must be sent back.
    of_calls = [
        {name: value for name, value in call.model_extra.items() if name != "index"} for call in calls
    ]
    extras = {"reply": reply.model_extra, "calls": of_calls}
    return Completion(
        written.text, [_call(call, f"call_{step}_{n}") for n, call in enumerate(calls)], extras, stop
    )


def _counted(reply: Completion, usage: Any) -> Completion:
    if not usage:
        return reply
    return replace(reply, input_tokens=usage.prompt_tokens, output_tokens=usage.completion_tokens)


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
    return [
        {"role": "assistant", "content": step.completion.text, "tool_calls": asked} | extras["reply"],
        *results,
    ]


def _echo(call: ToolCall) -> str:
    """Always valid JSON, since a server may parse the earlier calls and reject the whole request."""
    arguments = parse_arguments(call.arguments)
    return json.dumps(arguments if isinstance(arguments, dict) else {"malformed": arguments})
