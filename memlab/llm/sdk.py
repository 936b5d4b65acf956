"""What the two SDK adapters share: the client, its key, and its failures in words of ours."""

import importlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from memlab.errors import ModelError

HINTS = {
    400: "The model may not support tools or one of the options.",
    401: "Check the API key.",
    403: "The API key has no access to this model.",
    404: "Check the model's name and the server's address. An OpenAI-compatible address usually ends in /v1.",
    429: "That is a rate or spending limit. Try again later.",
}
TOO_LONG = re.compile(
    r"context[ _](length|size|window)|prompt is too long|maximum number of tokens", re.IGNORECASE
)


class ServerModel:
    """A model behind a provider's SDK. Other options, such as `temperature=0`, go into every request as they are."""

    package: str  # of the SDK. In capitals, it starts the names of the provider's environment variables

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 120,
        max_retries: int = 2,
        handles_tools: bool | None = None,
        **options: Any,
    ) -> None:
        self.name, self.settings, provider = name, options, self.package.upper()
        is_the_providers = not (base_url or os.getenv(f"{provider}_BASE_URL"))
        self.handles_tools = is_the_providers if handles_tools is None else handles_tools
        try:
            self._sdk = importlib.import_module(self.package)
        except ImportError as error:
            raise ModelError(f"This model needs one more package. Run: pip install {self.package}") from error
        # The provider's key is never sent to an address given here.
        usual = os.getenv("MEMLAB_API_KEY", "none") if base_url else os.getenv(f"{provider}_API_KEY")
        if not (key := api_key or usual):
            raise ModelError(
                f"{name} needs a key. Set {provider}_API_KEY, or give your own server's address."
            )
        self.client = self._sdk.Client(
            base_url=base_url, api_key=key, timeout=timeout, max_retries=max_retries
        )

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Both SDKs name their errors alike. A server's words may quote the prompt, so they stay in the cause."""
        sdk, name = self._sdk, self.name
        try:
            yield
        except sdk.APITimeoutError as error:
            raise ModelError(f"{name} timed out. Try again, or give it a longer timeout.") from error
        except sdk.APIConnectionError as error:
            raise ModelError(
                f"Cannot reach {name}. Check its address, and that the server is running."
            ) from error
        except sdk.APIStatusError as error:
            hint = _cause(error, self.settings) or HINTS.get(error.status_code, "Try again later.")
            raise ModelError(f"{name} answered with HTTP {error.status_code}. {hint}") from error
        except (sdk.APIError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{name} sent something that is not a chat reply. Check its address.") from error

    def _check_finished(self, reason: str | None) -> None:
        """A stream that gives no reason for its end was broken off."""
        if not reason:
            raise ModelError(f"{self.name} stopped sending before the end of its reply. Try again.")


def _cause(error: Any, options: Iterable[str]) -> str | None:
    """Why a server rejected a request, in words of ours."""
    said = str(error.body)
    if TOO_LONG.search(said):
        return "The context is too long for it. Lower the budget."
    if "--enable-auto-tool-choice" in said:
        return "Start vLLM with --enable-auto-tool-choice and a --tool-call-parser."
    if error.status_code not in (400, 422):
        return None
    known = [*options, "reasoning_effort", "max_completion_tokens"]
    named = [getattr(error, "param", None) or "", *(name for name in known if name in said)]
    if parameters := [name for name in dict.fromkeys(named) if re.fullmatch(r"[\w.\[\]]{1,60}", name)]:
        return f"It objects to a parameter, and names: {', '.join(parameters)}. Change the model's options."
    return None
