"""Count what a turn costs."""

from typing import NamedTuple

from memlab.llm.interface import Chat, Completion, LanguageModel, OnText, Schemas, Steps
from memlab.llm.loop import reply_of


class Spent(NamedTuple):
    """The tokens are as the provider counted them, and 0 from a model that reports none."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Metered:
    """A model that adds each request to `spent`."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.name, self.spent = model, model.name, Spent()

    def complete(self, messages: Chat, schemas: Schemas, steps: Steps) -> Completion:
        return self.stream(messages, schemas, steps, None)

    def stream(self, messages: Chat, schemas: Schemas, steps: Steps, on_text: OnText | None) -> Completion:
        reply = reply_of(self.model, messages, schemas, steps, on_text)
        requests, read, written = self.spent
        self.spent = Spent(
            requests + 1, read + (reply.input_tokens or 0), written + (reply.output_tokens or 0)
        )
        return reply
