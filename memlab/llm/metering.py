"""Count what a turn costs."""

from collections.abc import Sequence
from typing import NamedTuple

from memlab.llm.interface import Completion, Json, LanguageModel, Message, OnText, Step


class Spent(NamedTuple):
    """The tokens are as the provider counted them, and 0 from a model that reports none."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Metered:
    """A model that adds each request to `spent`."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.name, self.spent = model, model.name, Spent()

    def complete(
        self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step]
    ) -> Completion:
        return self._counted(self.model.complete(messages, schemas, steps))

    def stream(
        self, messages: Sequence[Message], schemas: Sequence[Json], steps: Sequence[Step], on_text: OnText
    ) -> Completion:
        if hasattr(self.model, "stream"):
            return self._counted(self.model.stream(messages, schemas, steps, on_text))
        if (completion := self.complete(messages, schemas, steps)).text:
            on_text(completion.text)
        return completion

    def _counted(self, completion: Completion) -> Completion:
        requests, read, written = self.spent
        self.spent = Spent(
            requests + 1, read + (completion.input_tokens or 0), written + (completion.output_tokens or 0)
        )
        return completion
