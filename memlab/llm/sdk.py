"""What the two SDK adapters share: importing an optional package, and turning its failures into ours."""

import importlib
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


def import_sdk(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ModelError(f"This model needs one more package. Run: pip install {package}") from error


@contextmanager
def failures_of(sdk: Any, name: str, options: Iterable[str] = ()) -> Iterator[None]:
    """Both SDKs name their errors alike. A server's words may quote the prompt, so they stay in the cause."""
    try:
        yield
    except sdk.APITimeoutError as error:
        raise ModelError(f"{name} timed out. Try again, or give it a longer timeout.") from error
    except sdk.APIConnectionError as error:
        raise ModelError(
            f"Cannot reach {name}. Check its address, and that the server is running."
        ) from error
    except sdk.APIStatusError as error:
        hint = _cause(error, options) or HINTS.get(error.status_code, "Try again later.")
        raise ModelError(f"{name} answered with HTTP {error.status_code}. {hint}") from error
    except (sdk.APIError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{name} sent something that is not a chat reply. Check its address.") from error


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
