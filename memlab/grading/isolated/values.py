"""Takes data apart for the bridge, and puts it together again. Unlike pickle, that runs none of the sender's code."""

import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from inspect import Parameter
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

REDUCIBLE = (date, datetime, time, timedelta, timezone, Decimal, Fraction, range, slice, type(Path()))
CLASSES = (bool, int, float, str, bytes, list, dict, set, tuple, Parameter.empty)  # as in a signature
NUMBERS = "biufc"  # NumPy's letters for the kinds of array that hold plain numbers


def _array(dtype: str, *shape: int) -> Any:
    import numpy

    if numpy.dtype(dtype).kind not in NUMBERS:
        raise ValueError("not an array of numbers")
    return numpy.zeros(shape, dtype)


MAKERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: kind for kind in (*REDUCIBLE, ZoneInfo, UUID, list, dict, set)},
    "tuple": lambda *items: items,
    "frozenset": lambda *items: frozenset(items),
    "bytes": bytes.fromhex,
    "array": _array,
    "class": CLASSES.__getitem__,
    "ellipsis": lambda: ...,
    "NotImplementedType": lambda: NotImplemented,
}


def apart(value: Any) -> list[Any]:
    """The name of a maker and its arguments, if the value is one that cannot change."""
    kind = type(value)
    if kind is datetime and value.tzinfo and type(value.tzinfo) not in (timezone, ZoneInfo):
        value = value.replace(tzinfo=timezone(value.utcoffset()))  # another library's time zone
    if kind in REDUCIBLE:
        return [kind.__name__, *value.__reduce_ex__(4)[1]]
    if kind is type and value in CLASSES:
        return ["class", CLASSES.index(value)]
    if kind in (tuple, frozenset):
        return [kind.__name__, *value]
    if kind in (bytes, ZoneInfo, UUID):
        return [kind.__name__, value.hex() if kind is bytes else str(value)]
    return [kind.__name__] if value is ... or value is NotImplemented else []


def blank(value: Any) -> list[Any]:
    """What makes an empty container like this one, if it is a plain list, dict or set, or an array of numbers."""
    if type(value) in (list, dict, set):
        return [type(value).__name__]
    numpy = sys.modules.get("numpy")  # if nobody imported NumPy, the value cannot be an array
    is_array = numpy and isinstance(value, numpy.ndarray) and value.dtype.kind in NUMBERS
    return ["array", value.dtype.str, *value.shape] if is_array else []


def is_mirrored(value: object) -> bool:
    return isinstance(value, list | dict | set) or bool(blank(value))


def contents(value: Any) -> list[Any]:
    """The very objects that a container holds, so that `is` tells whether it has changed."""
    if isinstance(value, dict):
        return [*value, *value.values()]
    return list(value) if isinstance(value, (list, set)) else [sys.intern(value.tobytes().hex())]


def fill(value: Any, items: list[Any]) -> None:
    """Give a container these contents."""
    if isinstance(value, list):
        list.__init__(value, items)
    elif isinstance(value, dict | set):
        half = len(items) // 2
        value.clear()
        value.update(dict(zip(items[:half], items[half:], strict=True)) if isinstance(value, dict) else items)
    else:
        value.flat = sys.modules["numpy"].frombuffer(bytes.fromhex(items[0]), value.dtype)
