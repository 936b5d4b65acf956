"""What callers may pass in, as pydantic types. A check returns the clean value, or raises `InvalidInput`.

Check one value with a function such as `label("key", value)`, or a function's arguments with `@checked`.
"""

import inspect
import json
import re
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache, partial, wraps
from numbers import Integral
from typing import Annotated, Any, ParamSpec, TypeVar, get_type_hints
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field, GetPydanticSchema, TypeAdapter
from pydantic_core import ErrorDetails, ValidationError, to_jsonable_python

from memlab.errors import InvalidInput

MAX_CONTENT = 10_000  # characters in a memory
MAX_MESSAGE = 50_000  # characters in a message, a query or a task's state
MAX_LABEL = 200  # characters in an id, a key, a purpose, or a name or value of a scope
MAX_LABELS = 100  # entries in a scope, or in a list of purposes or ids

T = TypeVar("T")
P = ParamSpec("P")


def _must(holds: Callable[[Any], object], otherwise: str) -> AfterValidator:
    def validator(value: T) -> T:
        if not holds(value):
            raise ValueError(otherwise)
        return value

    return AfterValidator(validator)


def read_as(kind: Any) -> GetPydanticSchema:
    """For an argument that may be any collection, and is turned into this kind."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


def one_of(name: str, allowed: Collection[str]) -> BeforeValidator:
    return BeforeValidator(lambda value: choice(name, value, allowed))


def _in_utc(value: datetime) -> datetime:
    try:
        return value.astimezone(UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999 in UTC") from None


_STRICT, _FILLED = Field(strict=True), _must(str.strip, "is empty")
_ONE_LINE = _must(re.compile("[^\x00-\x1f\x7f]*").fullmatch, "must be one line without control characters")
_NUMPY_TOO = BeforeValidator(lambda n: int(n) if isinstance(n, Integral) and not isinstance(n, int) else n)
_KEYS_TOO = BeforeValidator(lambda ids: ids.keys() if isinstance(ids, Mapping) else ids)
_CAPPED = AfterValidator(lambda n: min(n, 2**31 - 1))  # as good as no limit, and every database takes it
IN_UTC = AfterValidator(_in_utc)
IN_EVERY_ZONE = _must(lambda instant: 1 < instant.year < 9999, "must be in the years 2 to 9998")

Content = Annotated[str, _STRICT, Field(max_length=MAX_CONTENT), _FILLED]
Said = Annotated[str, _STRICT, Field(max_length=MAX_MESSAGE), _FILLED]
Reason = Annotated[str, _STRICT, Field(max_length=1000), _FILLED]
Label = Annotated[str, _STRICT, Field(max_length=MAX_LABEL), _FILLED, _ONE_LINE]
Ids = Annotated[Collection[str], read_as(set[Label]), _KEYS_TOO]
Names = Annotated[
    Collection[str],
    read_as(Annotated[list[Label], Field(max_length=MAX_LABELS)] | None),
    AfterValidator(lambda names: tuple(dict.fromkeys(names or ()))),
]
_Whole = Annotated[int, _STRICT, _NUMPY_TOO, _CAPPED]
Position = Annotated[_Whole, Field(ge=0)]
Count = Annotated[_Whole, Field(ge=1)]
# Adding 0.0 turns -0.0 into 0.0, so that it is stored and logged alike.
Fraction = Annotated[float, _STRICT, Field(ge=0, le=1), AfterValidator(lambda number: number + 0.0)]
Period = Annotated[timedelta, _STRICT, Field(ge=timedelta(0), le=timedelta(days=365_250))]
Instant = Annotated[AwareDatetime, _STRICT, IN_UTC]
Moment = Annotated[Instant, IN_EVERY_ZONE]

_CAUSES = {  # plainer words than pydantic's, by its type of error
    "string_type": "must be text",
    "string_too_long": "is too long: the limit is {max_length:,} characters",
    "string_unicode": "is not valid Unicode: it holds half of a surrogate pair",
    "int_type": "must be a whole number",
    "list_type": "must be a list",
    "set_type": "must be a list of ids",
    "dict_type": "must be a dict",
    "too_long": "has {actual_length} entries, and the limit is {max_length:,}",
    "datetime_type": "must be a datetime",
    "timezone_aware": "is a naive datetime. Give it a timezone, such as tzinfo=UTC",
    "time_delta_type": "must be a timedelta, such as timedelta(days=90)",
    "missing": "is missing",
    "value_error": "{error}",
}
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_limits = cache(Field)  # so that the same limits make the same type, and its adapter is built once


def cause(problem: ErrorDetails) -> str:
    """What is wrong with a value, in words that follow its name. It never quotes the value."""
    plain = _CAUSES.get(problem["type"], "").format(**problem.get("ctx", {}))
    return (plain or problem["msg"].replace("Input should", "must")).rstrip(".")


def check(kind: Any, name: str, value: Any) -> Any:
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
    if isinstance(own := problem.get("ctx", {}).get("error"), InvalidInput):
        raise own
    part = "A name in " if "[key]" in problem["loc"] else "A value in " if problem["loc"] else ""
    raise InvalidInput(f"{part}{name} {cause(problem)}.")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """On each call, check the arguments that are annotated with a type such as `Label` or `Label | None`."""
    signature, plain = inspect.signature(function), get_type_hints(function)
    hints = get_type_hints(function, include_extras=True)
    kinds = {name: kind for name, kind in hints.items() if kind != plain[name]}  # those with constraints

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            given = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{call.__qualname__}(): {error}") from None
        for name, value in given.arguments.items():
            given.arguments[name] = check(kinds[name], name, value) if name in kinds else value
        return function(*given.args, **given.kwargs)

    shown = [
        each.replace(annotation=plain.get(name, each.empty)) for name, each in signature.parameters.items()
    ]
    vars(call)["__signature__"] = signature.replace(parameters=shown)  # so that `help` shows plain types
    return call


label: Callable[[str, Any], str] = partial(check, Label)
names: Callable[[str, Any], tuple[str, ...]] = partial(check, Names)
fraction: Callable[[str, Any], float] = partial(check, Fraction)
period: Callable[[str, Any], timedelta] = partial(check, Period)
instant: Callable[[str, Any], datetime] = partial(check, Instant)


def optional(check: Callable[[str, Any], T], name: str, value: Any) -> T | None:
    return None if value is None else check(name, value)


def text(name: str, value: Any, limit: int = MAX_CONTENT) -> str:
    return str(check(Annotated[str, _STRICT, _limits(max_length=limit), _FILLED], name, value))


def count(name: str, value: Any, least: int = 1) -> int:
    return int(check(Annotated[_Whole, _limits(ge=least)], name, value))


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidInput(f"Unknown {name} {ascii(value)[:40]}. Use one of: {', '.join(allowed)}.")
    return value


def moment(name: str, value: Any, zone: tzinfo) -> datetime | None:
    """An instant, or None. A plain date means the start of that day in the time zone."""
    value = datetime.combine(value, time(), zone) if type(value) is date else value
    return optional(partial(check, Moment), name, value)


def read_moment(name: str, value: Any, zone: tzinfo) -> datetime | None:
    """Also reads ISO text. A date, or a time that names no zone, is taken to be in this zone."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            raise InvalidInput(f"{name} must be a date such as 2026-03-01, or 2026-03-01T09:30.") from None
        value = value if value.tzinfo else value.replace(tzinfo=zone)
    return moment(name, value, zone)


def timezone(value: Any) -> tzinfo:
    if value is None or isinstance(value, tzinfo):
        return value or UTC
    try:
        return ZoneInfo(label("timezone", value))
    except (LookupError, ValueError, OSError):
        given = ascii(value)[:40]
        raise InvalidInput(f"Unknown time zone {given}. Use a name such as Europe/Madrid.") from None


def json_value(name: str, value: Any) -> Any:
    """The value in JSON's own types. A date becomes text, even as a key, a set a list, and a dataclass a dict."""

    def convert(other: Any) -> Any:
        return dict(other) if isinstance(other, Mapping) else str(other)

    try:
        try:
            plain = to_jsonable_python(value, fallback=convert)
        except UnicodeDecodeError:
            plain = to_jsonable_python(value, fallback=convert, bytes_mode="base64")
        json.dumps(plain)  # fails for a number with thousands of digits
    except (TypeError, ValueError) as error:
        why = "it contains itself, is nested too deeply, or has a key or a number that cannot be written"
        raise InvalidInput(f"{name} cannot be made into JSON: {why}.") from error
    return plain
