"""Anthropic's Messages API: one system text, and all of a step's tool results in the next user turn."""

import json
from typing import Any

from memlab.errors import ModelError
from memlab.llm.interface import Chat, Completion, Json, OnText, Schemas, Step, Steps, ToolCall, split_system
from memlab.llm.sdk import ServerModel
from memlab.llm.tags import WordFilter, read_reply

STOPS = {"max_tokens": "length", "refusal": "refusal"}
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")  # no overlap


class AnthropicMessages(ServerModel):
    package = "anthropic"

    def __init__(self, name: str, base_url: str | None = None, **options: Any) -> None:
        base_url = base_url and base_url.rstrip("/").removesuffix("/v1")  # the SDK adds it
        super().__init__(name, base_url, **{"max_tokens": 2048, **options})

    def complete(self, messages: Chat, schemas: Schemas, steps: Steps) -> Completion:
        request = self._request(messages, schemas, steps)
        with self._failures():
            return _completion(self.client.messages.create(**request), schemas)

    def stream(self, messages: Chat, schemas: Schemas, steps: Steps, on_text: OnText) -> Completion:
        request, show = self._request(messages, schemas, steps), WordFilter(on_text, has_tools=False)
        with self._failures(), self.client.messages.stream(**request) as reply:
            for piece in reply.text_stream:
                (on_text if schemas else show)(piece)
            self._check_finished(reply.get_final_message().stop_reason)
            show("", stream_end=True)
            return _completion(reply.get_final_message(), schemas)

    def _request(self, messages: Chat, schemas: Schemas, steps: Steps) -> Json:
        system, turns = split_system(messages)
        turns += [turn for step in steps for turn in _turns(step)]
        optional = {"system": system, "tools": [_tool(schema["function"]) for schema in schemas]}
        request = {"model": self.name, "max_tokens": self.settings["max_tokens"], "messages": turns}
        given = {field: value for field, value in optional.items() if value}
        return request | given | {"extra_body": self.settings}


def _tool(function: Json) -> Json:
    description = function.get("description", "")
    return {"name": function["name"], "description": description, "input_schema": function["parameters"]}


def _completion(response: Any, schemas: Schemas) -> Completion:
    blocks = [block.to_dict(warnings=False) for block in response.content]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    text = text if schemas else read_reply(text, has_tools=False).text
    calls = [_call(block) for block in blocks if block["type"] == "tool_use"]
    if response.stop_reason == "model_context_window_exceeded":
        raise ModelError("The context is too long for the model to finish its reply. Lower the budget.")
    usage, stop = response.usage, STOPS.get(response.stop_reason, "done")
    read = usage and sum(getattr(usage, name) or 0 for name in INPUT_COUNTS)
    return Completion(text, calls, blocks, stop, read, usage and usage.output_tokens)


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
