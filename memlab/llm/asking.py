"""Small requests with one job each. A small model does well at these, and badly when one request has several.

Their prompts are in prompts.toml. Each starts with what never changes, so that a model can reuse its work on it.
"""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memlab._support.text import words
from memlab.errors import ModelError
from memlab.llm.interface import LanguageModel, Schemas
from memlab.llm.loop import answer
from memlab.packing import quote
from memlab.policy import Policy

PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))


def ask(model: LanguageModel, rules: str, examples: Sequence[Sequence[str]], request: str) -> str:
    """Each example is a request and its reply, and is sent as an earlier turn of the chat."""
    messages = [{"role": "system", "content": rules}]
    for asked, reply in examples:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": reply}]
    answered = answer(model, [*messages, {"role": "user", "content": request}], max_steps=1)
    if answered.cut_short:
        raise ModelError(f"{model.name} did not finish its reply, so it was not used. Raise max_tokens.")
    return answered.text


def verdict(model: LanguageModel, job: str, *texts: str) -> str:
    """The model's answer about these texts."""
    prompt = PROMPTS[job]

    def request(parts: Sequence[str]) -> str:
        return str(prompt["request"].format(*map(quote, parts)))

    examples = [(request(parts), reply) for *parts, reply in prompt["examples"]]
    return ask(model, prompt["rules"], examples, request(texts))


def one_word(model: LanguageModel, job: str, *texts: str) -> str:
    return next(iter(words(verdict(model, job, *texts))), "")


def judge(model: LanguageModel, message: str, claim: str) -> str:
    """What a claim that was read from the message is: "fact", "goal", "errand", "mood", "joke" or "unsaid"."""
    return one_word(model, "judge", message, claim)


def believes(model: LanguageModel, message: str, topic: str, claim: str) -> bool:
    """Whether the judge finds the claim in the message: as a fact, or as a goal if that is its topic."""
    kind = judge(model, message, claim)
    return kind == "fact" or kind == topic == "goal"


def outdates(model: LanguageModel, message: str, note: str) -> bool:
    """Whether the message corrects the note or ends it, and does not just add to it."""
    return one_word(model, "outdate", message, note) == "outdated"


def reveals(model: LanguageModel, policy: Policy, text: str) -> set[str]:
    """The special categories that the text states, by the word lists, or only implies, by the model's reading."""
    watched = {*policy.need_consent, *policy.refuse} & {*PROMPTS["reveal"]["categories"]}
    listed = {finding.category for finding in policy.findings(text)}
    return watched & (listed | {one_word(model, "reveal", text)}) if watched else set()


def likely_tools(model: LanguageModel, schemas: Schemas, before: str, message: str) -> list[str]:
    """The tools that a message may need: none, those that the model names, or all if its answer is unclear.

    `before` is the reply that the message follows.
    """
    functions = [schema["function"] for schema in schemas]
    tools = " ".join(f"{each['name']}: {each['description']}" for each in functions)
    names, said = [each["name"] for each in functions], ""
    with suppress(ModelError):  # if the model is really failing, the answering request will say so
        said = verdict(model, "route", tools, before, message)
    return [] if words(said)[:1] == ["none"] else [name for name in names if name in said] or names
