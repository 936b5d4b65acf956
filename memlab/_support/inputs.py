"""Check what callers pass in, before anything is written. Each function returns the clean value."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from numbers import Integral, Real
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic_core import to_jsonable_python

from memlab.errors import InvalidInput

MAX_CONTENT = 10_000  # characters in a memory
MAX_MESSAGE = 50_000  # characters in a message, a query or a task's state
MAX_LABEL = 200  # characters in an id, a key, a purpose, or a name or value of a scope
MAX_LABELS = 100  # entries in a scope, or in a list of purposes or ids
MAX_PERIOD = timedelta(days=365_250)

T = TypeVar("T")

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f]")


def optional(check: Callable[[str, Any], T], name: str, value: Any) -> T | None:
    """Run one of the checks below, unless the value is None."""
    return None if value is None else check(name, value)


def text(name: str, value: Any, limit: int = MAX_CONTENT) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{name} must be text, not {type(value).__name__}.")
    if len(value) > limit:
        raise InvalidInput(f"{name} is too long: {len(value):,} characters, and the limit is {limit:,}.")
    if not value.strip():
        raise InvalidInput(f"{name} is empty.")
    if _SURROGATE.search(value):
        raise InvalidInput(f"{name} is not valid Unicode: it holds half of a surrogate pair.")
    return value


def label(name: str, value: Any) -> str:
    clean = text(name, value, MAX_LABEL)
    if _CONTROL.search(clean):
        raise InvalidInput(f"{name} must be one line without control characters.")
    return clean


def names(name: str, value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    if not isinstance(value, list | tuple | set | frozenset) or len(value) > MAX_LABELS:
        raise InvalidInput(f"{name} must be a list of at most {MAX_LABELS} texts.")
    return tuple(dict.fromkeys(label(f"An entry of {name}", each) for each in value))


def ids(name: str, value: Any) -> set[str]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InvalidInput(f"{name} must be a list of ids.")
    return {label(f"An id in {name}", each) for each in value}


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
        cause = "it contains itself, is nested too deeply, or has a key or a number that cannot be written"
        raise InvalidInput(f"{name} cannot be made into JSON: {cause}.") from error
    return plain


def period(name: str, value: Any) -> timedelta:
    if not isinstance(value, timedelta) or not timedelta(0) <= value <= MAX_PERIOD:
        raise InvalidInput(f"{name} must be a timedelta from 0 to 1,000 years, such as timedelta(days=90).")
    return value


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidInput(f"Unknown {name} {ascii(value)[:40]}. Use one of: {', '.join(allowed)}.")
    return value


def fraction(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise InvalidInput(f"{name} must be a number from 0 to 1.")
    return float(value) + 0.0  # so that -0.0 is stored and logged alike


def count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InvalidInput(f"{name} must be a whole number, at least {least}.")
    return min(int(value), 2**31 - 1)  # as good as no limit, and every database takes it


def instant(name: str, value: Any) -> datetime:
    if not isinstance(value, datetime):
        raise InvalidInput(f"{name} must be a datetime, not {type(value).__name__}.")
    if value.utcoffset() is None:
        raise InvalidInput(f"{name} is a naive datetime. Give it a timezone, such as tzinfo=UTC.")
    try:
        return value.astimezone(UTC)
    except OverflowError:
        raise InvalidInput(f"{name} is outside the years 1 to 9999 in UTC.") from None


def moment(name: str, value: Any, zone: tzinfo) -> datetime | None:
    """An instant, or None. A plain date means the start of that day in the time zone."""
    found = optional(instant, name, datetime.combine(value, time(), zone) if type(value) is date else value)
    if found and not 1 < found.year < 9999:  # so that it has a date in every time zone
        raise InvalidInput(f"{name} must be in the years 2 to 9998.")
    return found


def timezone(value: Any) -> tzinfo:
    if value is None or isinstance(value, tzinfo):
        return value or UTC
    try:
        return ZoneInfo(label("timezone", value))
    except (LookupError, ValueError, OSError):
        raise InvalidInput(
            f"Unknown time zone {ascii(value)[:40]}. Use a name such as Europe/Madrid."
        ) from None
