"""Notices when an answer calls memlab's own version instead of doing the work.

It watches the calls that really happen, so the spelling of an import does not matter. It does not notice
source code that was copied by hand.
"""

import functools
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

ALWAYS_ALLOWED = ("memlab.schema", "memlab.errors", "memlab.grading", "memlab._support.inputs")
WRAPPERS = ("checked.<locals>.call", "public.<locals>.method")  # they only pass a call on to the store
CHECKS_MODULE = "memlab.grading.loaded"  # every file of checks is loaded under this name


def as_student(answer: Callable[..., Any]) -> Callable[..., Any]:
    """The answer, called from a frame that counts as the student's, so that `answer = memlab.something` is seen."""

    @functools.wraps(answer)
    def students_call(*args: Any, **kwargs: Any) -> Any:
        return answer(*args, **kwargs)

    return students_call


def off_limits(name: str, allow: tuple[str, ...]) -> bool:
    """Whether a dotted name is part of memlab, and not a part that the task allows."""
    allowed = any(f"{name}.".startswith(f"{prefix}.") for prefix in (*ALWAYS_ALLOWED, *allow))
    return name.startswith("memlab.") and not allowed


def inherited(answer: object, allow: tuple[str, ...]) -> list[str]:
    """The classes of memlab that an answer is, extends or is an instance of.

    An answer may use memlab's records, but may not be one.
    """
    kind = answer if isinstance(answer, type) else type(answer)
    names = [f"{base.__module__}.{base.__qualname__}" for base in kind.__mro__]
    return [name for name in names if off_limits(name, allow) or name.startswith("memlab.schema.")]


class Watch:
    """Notes the calls that are made between `start` and `stop`."""

    def __init__(self, answers: list[object], allow: tuple[str, ...]) -> None:
        modules = {"__main__", *(str(getattr(answer, "__module__", "")) for answer in answers)}
        self._own = {name for name in modules if name.partition(".")[0] != "memlab"}  # the student's modules
        self._allow, self._previous = allow, sys.gettrace()
        self._called: set[tuple[str, str]] = set()
        # The first part of memlab that did the student's work, if any.
        self.borrowed = next((name for answer in answers for name in inherited(answer, allow)), "")

    def start(self) -> None:
        sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(self._previous)

    def calls_into(self, package: str) -> list[str]:
        return sorted(name for module, name in list(self._called) if module.partition(".")[0] == package)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        if module.startswith("memlab.grading."):
            return
        self._called.add((module, code.co_name))
        if module.startswith("memlab.") and not self.borrowed:
            name = f"{module}.{code.co_qualname}"
            if (
                not _incidental(code)
                and _called_by_student(frame, self._own)
                and off_limits(name, self._allow)
            ):
                self.borrowed = name


def _incidental(code: CodeType) -> bool:
    """Whether the code only imports, tidies up, passes a call on or was made by `dataclass`. That solves no task."""
    is_plumbing = code.co_name in ("<module>", "__getattr__", "__del__") or code.co_qualname in WRAPPERS
    return is_plumbing or code.co_filename == "<string>"


def _called_by_student(frame: FrameType, own: set[str]) -> bool:
    """Look past other libraries for the nearest caller that is the student, memlab or a check."""
    caller = frame.f_back
    while caller is not None:
        module = str(caller.f_globals.get("__name__"))
        if module in own or caller.f_code.co_name == "students_call":
            return True
        if module.partition(".")[0] == "memlab" and caller.f_code.co_qualname not in WRAPPERS:
            return False
        caller = caller.f_back
    return False
