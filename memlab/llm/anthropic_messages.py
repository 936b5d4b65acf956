"""Anthropic's Messages API: one system text, and all of a step's tool results in the next user turn."""

import json
import os
from collections.abc import Sequence
from typing import Any

from memlab.errors import ModelError
from memlab.llm.interface import Completion, Json, Message, OnText, Step, ToolCall, split_system
from memlab.llm.sdk import failures_of, import_sdk
from memlab.llm.tags import WordsOnly, read_reply

STOPS = {"max_tokens": "length", "refusal": "refusal"}
INPUT_COUNTS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
)  # they do not overlap


class AnthropicMessages:
    """`options`, such as `thinking={...}`, go into every request as they are."""

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 120,
        max_retries: int = 2,
        max_tokens: int = 2048,
        handles_tools: bool | None = None,
        **options: Any,
    ) -> None:
        self.name, self.max_tokens, self.options = name, max_tokens, options
        self.settings = {"max_tokens": max_tokens} | options
        is_anthropic = not (base_url or os.getenv("ANTHROPIC_BASE_URL"))
        self.handles_tools = is_anthropic if handles_tools is None else handles_tools
        base_url = base_url and base_url.rstrip("/").removesuffix("/v1")  # the SDK adds it
        self._sdk = import_sdk("anthropic")
        # The key for Anthropic is never sent to an address given here.
        api_key = api_key or (
            os.getenv("MEMLAB_API_KEY", "none") if base_url else os.getenv("ANTHROPIC_API_KEY")
        )
        if not api_key:
            raise ModelError(f"{name} needs a key. Set ANTHROPIC_API_KEY.")
        self.client = self._sdk.Anthropic(
            base_url=base_url, api_key=api_key, timeout=timeout, max_retries=max_retries
        )

    def complete(
        self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step]
    ) -> Completion:
        with failures_of(self._sdk, self.name, self.settings):
            return _completion(
                self.client.messages.create(**self._request(messages, schemas, steps)), schemas
            )

    def stream(
        self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step], on_text: OnText
    ) -> Completion:
        request, show = self._request(messages, schemas, steps), WordsOnly(on_text, has_tools=False)
        with (
            failures_of(self._sdk, self.name, self.settings),
            self.client.messages.stream(**request) as reply,
        ):
            for piece in reply.text_stream:
                (on_text if schemas else show)(piece)
            if not reply.get_final_message().stop_reason:
                raise ModelError(f"{self.name} stopped sending before the end of its reply. Try again.")
            show("", stream_end=True)
            return _completion(reply.get_final_message(), schemas)

    def _request(self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step]) -> Json:
        system, turns = split_system(messages)
        turns += [turn for step in steps for turn in _turns(step)]
        optional = {"system": system, "tools": [_tool(schema["function"]) for schema in schemas]}
        request = {
            "model": self.name,
            "max_tokens": self.max_tokens,
            "messages": turns,
            "extra_body": self.options,
        }
        return request | {field: value for field, value in optional.items() if value}


def _tool(function: Json) -> Json:
    description = function.get("description", "")
    return {"name": function["name"], "description": description, "input_schema": function["parameters"]}


def _completion(response: Any, schemas: Sequence[Json]) -> Completion:
    blocks = [block.to_dict(warnings=False) for block in response.content]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    text = text if schemas else read_reply(text, has_tools=False).text
    calls = [_call(block) for block in blocks if block["type"] == "tool_use"]
    if response.stop_reason == "model_context_window_exceeded":
        raise ModelError("The context is too long for the model to finish its reply. Lower the budget.")
    usage = response.usage
    read = usage and sum(getattr(usage, name) or 0 for name in INPUT_COUNTS)
    return Completion(
        text, calls, blocks, STOPS.get(response.stop_reason, "done"), read, usage and usage.output_tokens
    )


def _call(block: Json) -> ToolCall:
    arguments = block.get("input", {})
    return ToolCall(block["id"], block["name"], arguments if isinstance(arguments, dict) else str(arguments))


def _turns(step: Step) -> list[Json]:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": json.dumps(result, ensure_ascii=False),
            "is_error": not result.get("ok"),
        }
        for call, result in zip(step.completion.calls, step.results, strict=True)
    ]
    # Thinking blocks are signed, so the reply goes back exactly as it came.
    return [{"role": "assistant", "content": step.completion.raw}, {"role": "user", "content": results}]
