"""A model from a short description, as the command line and the lessons give it."""

import re
from typing import Any

from memlab.errors import InvalidInput
from memlab.llm.anthropic_messages import AnthropicMessages
from memlab.llm.interface import LanguageModel
from memlab.llm.local import LocalModel
from memlab.llm.openai_compatible import OpenAICompatible

OLLAMA_URL = "http://localhost:11434/v1"
OLLAMA_WINDOW = 4096  # tokens by default; past that, Ollama silently drops the oldest messages
DESCRIPTION = re.compile(r"(ollama|openai|anthropic|local):(\S.*?)(?:@(https?://\S+))?", re.IGNORECASE)


def parse_description(description: str) -> tuple[str, str, str | None]:
    """The provider, the name and the address in `PROVIDER:NAME` or `PROVIDER:NAME@URL`."""
    match = DESCRIPTION.fullmatch(description.strip())
    if not match:
        raise InvalidInput(
            f"{description!r} does not name a model. Write ollama:NAME, openai:NAME, anthropic:NAME or "
            "local:NAME, for example ollama:llama3.2. For a server of your own, write openai:NAME@URL."
        )
    return match[1].lower(), match[2], match[3]


def load_model(description: str, **options: Any) -> LanguageModel:
    """Make a model from `PROVIDER:NAME` or `PROVIDER:NAME@URL`. The options go to its adapter."""
    provider, name, url = parse_description(description)
    url = url or options.pop("base_url", None)
    if provider == "local":
        if url:
            raise InvalidInput("A local model takes no address. For a server, write openai:NAME@URL.")
        return LocalModel(name, **options)
    if provider == "anthropic":
        return AnthropicMessages(name, url, **options)
    if provider == "ollama":
        url = (url or OLLAMA_URL).rstrip("/").removesuffix("/v1") + "/v1"
        options = {"window": OLLAMA_WINDOW} | options
    return OpenAICompatible(name, url, **options)


def as_model(model: LanguageModel | str) -> LanguageModel:
    if isinstance(model, str):
        return load_model(model)
    if not callable(getattr(model, "complete", None)):
        raise InvalidInput('model must be a name such as "ollama:llama3.2", or have a .complete method.')
    return model
