"""Turn what a caller passes to `save` into a checked `Candidate`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from datetime import UTC, tzinfo
from typing import Any

from memlab import sensitive
from memlab._support import inputs
from memlab.errors import InvalidInput, NotFound, Refused
from memlab.schema import SOURCES, TYPES, Candidate, Labels

_FIELDS = [each.name for each in fields(Candidate)]


def as_labels(name: str, value: Any) -> Labels:
    """Whole numbers are taken as their digits, since identifiers often arrive as numbers."""
    if value is None:
        return Labels()
    if not isinstance(value, Mapping) or len(value) > inputs.MAX_LABELS:
        raise InvalidInput(f"{name} must be a dict of at most {inputs.MAX_LABELS} names and values.")
    pairs = (
        (
            inputs.label(f"A name in {name}", key),
            inputs.label(f"A value in {name}", str(v) if type(v) is int and v.bit_length() < 600 else v),
        )
        for key, v in value.items()
    )
    return Labels(sorted(pairs))


def as_candidate(
    given: Any, scope: Labels, purposes: tuple[str, ...], types: tuple[str, ...] = TYPES, zone: tzinfo = UTC
) -> Candidate:
    """The candidate that a dict describes. `scope` and `purposes` apply where it names none."""
    if not isinstance(given, Mapping):
        raise InvalidInput(f"A memory to save must be a dict, not {type(given).__name__}.")
    for name in given:
        inputs.choice("field", name, _FIELDS)

    def optional(name: str, check: Any, default: Any = None) -> Any:
        return default if given.get(name) is None else check(name, given[name])

    marked = inputs.names("sensitive", given.get("sensitive"))
    return Candidate(
        content=inputs.text("content", given.get("content", "")),
        type=inputs.choice("type", given.get("type", "fact"), types),
        source=inputs.choice("source", given.get("source", "declared"), SOURCES),
        confidence=optional("confidence", inputs.fraction),
        key=optional("key", inputs.label),
        scope=optional("scope", as_labels, scope),
        purposes=optional("purposes", inputs.names, purposes),
        expires_at=optional("expires_at", inputs.instant),
        review_at=optional("review_at", inputs.instant),
        derived_from=optional("derived_from", inputs.names, ()),
        message_id=optional("message_id", inputs.label),
        sources=optional("sources", as_labels, Labels()),
        details=optional("details", as_labels, Labels()),
        valid_from=inputs.moment("valid_from", given.get("valid_from"), zone),
        sensitive=tuple(sorted(inputs.choice("category", each, sensitive.PERSONAL) for each in marked)),
    )


@contextmanager
def naming_row(number: int, total: int) -> Iterator[None]:
    """When one of several memories cannot be saved, make the error say which."""
    try:
        yield
    except (InvalidInput, NotFound, Refused) as error:
        if total == 1:
            raise
        raise type(error)(f"Row {number} of {total}: {error}") from None
