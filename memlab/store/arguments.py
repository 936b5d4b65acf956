"""The types of the store's own arguments, and the fields that `save` takes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import tzinfo
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from memlab._support import inputs
from memlab._support.inputs import Fraction, Instant, Label, Names, check, choice, one_of, read_as
from memlab.errors import InvalidInput, NotFound, Refused
from memlab.schema import SOURCES, Candidate, Labels
from memlab.sensitive import PERSONAL

T = TypeVar("T")

# Identifiers often arrive as whole numbers, so those are taken as their digits.
Value = Annotated[Label, BeforeValidator(lambda v: str(v) if type(v) is int and v.bit_length() < 600 else v)]
Pairs = Annotated[
    Mapping[str, Any],
    read_as(Annotated[dict[Label, Value], Field(max_length=inputs.MAX_LABELS)]),
    AfterValidator(lambda pairs: Labels(sorted(pairs.items()))),
]
Personal = Annotated[
    Collection[str],
    read_as(list[Annotated[str, one_of("category", PERSONAL)]] | None),
    AfterValidator(lambda categories: tuple(sorted(set(categories or ())))),
]
OPTIONAL = {  # the fields of a `Candidate` for which None means the default
    "confidence": Fraction,
    "key": Label,
    "scope": Pairs,
    "purposes": Names,
    "expires_at": Instant,
    "review_at": Instant,
    "derived_from": Names,
    "message_id": Label,
    "sources": Pairs,
    "details": Pairs,
    "valid_from": Any,  # its check needs the time zone
    "sensitive": Personal,
}


def as_candidate(given: Any, types: Collection[str], zone: tzinfo, **fields: Any) -> Candidate:
    """The candidate that a dict describes, with these `fields` where it gives none. A plain date is in the `zone`."""
    if not isinstance(given, Mapping):
        raise InvalidInput(f"A memory to save must be a dict, not {type(given).__name__}.")
    for name, value in given.items():
        if choice("field", name, ("content", "type", "source", *OPTIONAL)) in OPTIONAL and value is not None:
            fields[name] = check(OPTIONAL[name], name, value)
    fields["valid_from"] = inputs.moment("valid_from", given.get("valid_from"), zone)
    return Candidate(
        check(inputs.Content, "content", given.get("content", "")),
        choice("type", given.get("type", "fact"), types),
        choice("source", given.get("source", "declared"), SOURCES),
        **fields,
    )


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Make an error say where it happened."""
    try:
        yield
    except (InvalidInput, NotFound, Refused) as error:
        raise type(error)(f"{place}: {error}") from None


def each_row(step: Callable[[Any], T], rows: Iterable[Any]) -> list[T]:
    """Take one step of saving for each row. If one of several fails, the error says which."""
    rows, done = list(rows), []
    for number, row in enumerate(rows, start=1):
        with naming(f"Row {number} of {len(rows)}") if len(rows) > 1 else nullcontext():
            done.append(step(row))
    return done
