"""The request that answers the person. It is offered a tool only when the message needs one.

A small model that is offered a tool talks about it or calls it, and does not answer.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from memlab._support import inputs
from memlab.context import RULES
from memlab.llm.asking import PROMPTS
from memlab.llm.guard import GuardedTools
from memlab.llm.interface import Json, Schemas
from memlab.packing import Messages, estimate_tokens, pack

ANSWER = PROMPTS["answer"]


def rules_for(job: str, instructions: str, language: str, today: str = "") -> str:
    """`job` is "recall" (answer from the memories), "call" (call a tool first) or "on_demand" (keep the memory)."""
    rule = ANSWER[language].get(job) or ANSWER[job].format(today=today)
    return "\n\n".join(filter(None, [RULES, rule, instructions, ANSWER[language]["language"]]))


def check_fits(text: str, instructions: str, budget: int, recall: str) -> None:
    """Refuse a message that would leave no room for the rules, before it is stored."""
    inputs.text("The message", text, inputs.MAX_MESSAGE)
    longest = rules_for("recall" if recall == "preload" else recall, instructions, "es")
    pack(longest, [], text, budget, estimate_tokens)


@dataclass(frozen=True)
class Offer:
    """The tools that a model is told of. A call to a memory tool that is not among them still meets the guard."""

    tools: GuardedTools
    names: Collection[str]
    likely: Sequence[str] = ()  # the model is told these, or a small one calls the wrong tool
    called: list[str] = field(default_factory=list)

    def schemas(self) -> Schemas:
        return [each for each in self.tools.schemas() if each["function"]["name"] in self.names]

    def call(self, name: str, arguments: Json | str) -> Json:
        """A detail that the model adds, and that the tool has no use for, is dropped if nothing is missing."""
        self.called.append(name)
        if name in self.tools.names:  # a memory tool
            return self.tools.call(name, arguments)
        if name not in self.names:
            return {"ok": False, "error": "That tool is not on offer.", "kind": "InvalidInput"}
        wanted = self.tools.tools[name].arguments.get("properties", {}).keys()
        if not isinstance(arguments, Mapping) or not wanted < arguments.keys():
            return self.tools.call(name, arguments)
        result = self.tools.call(name, {each: arguments[each] for each in wanted})
        return result | {"not taken into account": sorted(arguments.keys() - wanted)}


def with_reminder(job: str, messages: Messages, language: str, offer: Offer) -> Messages:
    """A model that is given tools also gets one line, outside the rules, that tells it to use them."""
    if job == "on_demand":
        return [messages[0], {"role": "user", "content": ANSWER["reminder"]}, *messages[1:]]
    if job == "call":
        which = f" ({', '.join(offer.likely)})" if len(offer.likely) < len(offer.names) else ""
        return [*messages, {"role": "user", "content": ANSWER[language]["call_first"].format(which)}]
    return messages
