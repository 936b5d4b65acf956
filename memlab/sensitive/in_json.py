"""Mask what is sensitive inside a JSON value, and keep the value's shape."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from memlab.sensitive import SECRETS, Finding, mask

NAMING = ("name", "field", "label")  # in {"name": "password", "value": ...}, these name the value beside them
HUMP = re.compile("(?<=[a-z])(?=[A-Z])")  # as in "userPassword"


def mask_json(value: Any, find: Callable[[str], list[Finding]], names: tuple[str, ...] = ()) -> Any:
    """A secret may show only beside its name, as in {"password": "hunter2"}. So each text or number is read by
    itself, and then after each of the last `names` that lead to it.
    """
    if isinstance(value, Mapping):
        beside = [str(value[name]) for name in NAMING if name in value]
        return {
            mask_json(name, find): mask_json(each, find, (*names, *beside, str(name))[-3:])
            for name, each in value.items()
        }
    if isinstance(value, list | tuple):
        one = [name.removesuffix("s") for name in names[-1:] if name.endswith("s")]  # of some "passwords"
        return [mask_json(each, find, (*names, *one)) for each in value]
    if value is None or isinstance(value, bool):
        return value
    value = mask_json_text(value, find) if isinstance(value, str) else value
    if found := find(str(value)):
        return mask(str(value), found)
    for name in (HUMP.sub(" ", name) for name in names if name != value):
        for each in find(f"{name}: {value}"):
            if each.category in (*SECRETS, "identity") and each.end > len(name):
                return f"[{each.category}]"
    return value


def mask_json_text(text: str, find: Callable[[str], list[Finding]]) -> str:
    """A tool's text is often JSON, where a secret can be far from the name that gives it away."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            value = json.loads(text)
            if (masked := mask_json(value, find)) != value:
                return json.dumps(masked, ensure_ascii=False)
    return text
