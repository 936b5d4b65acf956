"""What a language model is to memlab: one method, from messages to text or tool calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Json = dict[str, Any]
Message = Mapping[str, str]  # {"role": "system" | "user" | "assistant", "content": text}
Chat = Sequence[Message]
Schemas = Sequence[Json]  # the tools on offer, in the shape that OpenAI's API takes
Steps = Sequence["Step"]
OnText = Callable[[str], object]  # is given each piece of a reply, as the model writes it


@dataclass(frozen=True)
class ToolCall:
    """A model's wish to run a tool. Nothing in it has been checked."""

    id: str
    name: str
    arguments: Json | str  # text, when the model sent text: it may not even be JSON


@dataclass(frozen=True)
class Completion:
    """One reply of a model."""

    text: str
    calls: Sequence[ToolCall] = ()
    raw: Any = field(default=None, repr=False)  # for an adapter that must send the reply back unchanged
    stop: str = "done"  # or "length" if the reply ran out of tokens, or "refusal"
    # As the provider counted them, or None if it did not say. The input includes what was cached.
    input_tokens: int | None = field(default=None, compare=False)
    output_tokens: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Step:
    """An earlier reply in this turn, with the result of each call that it made, in order."""

    completion: Completion
    results: Sequence[Json]


class LanguageModel(Protocol):
    """A model may also have `stream(messages, schemas, steps, on_text)`, which returns what `complete` does."""

    name: str

    def complete(self, messages: Chat, schemas: Schemas, steps: Steps) -> Completion:
        """Continue after the messages and the steps, with these tools on offer. Fails with `ModelError`."""


def split_system(messages: Chat) -> tuple[str, list[Json]]:
    """One system text, then turns that alternate and start with the user. Many models accept nothing else."""
    system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
    turns: list[Json] = []
    for message in messages:
        if message["role"] == "system" or not message["content"].strip():
            continue
        if turns and turns[-1]["role"] == message["role"]:
            turns[-1]["content"] += "\n\n" + message["content"]
        else:
            turns.append({"role": message["role"], "content": message["content"]})
    if turns and turns[0]["role"] != "user":
        turns.insert(0, {"role": "user", "content": "(Earlier messages are not shown.)"})
    return system, turns
