"""The answers in a notebook's namespace, as the checks reach them. This lives where the student's code runs."""

import dis
import inspect
import linecache
from traceback import format_exception_only, walk_tb
from typing import Any

from memlab._support.language import phrase
from memlab.grading import borrowing
from memlab.grading.checks import shorten
from memlab.grading.limits import TooSlow

Namespace = dict[str, Any]


class Answers:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def has(self, name: str) -> bool:
        return name in self._namespace

    def is_untouched(self, name: str) -> bool:
        return _untouched(self._namespace[name])

    def get(self, name: str) -> Any:
        answer = self._namespace[name]
        return borrowing.as_student(answer) if callable(answer) and not inspect.isclass(answer) else answer

    def watch(self, names: tuple[str, ...], allow: tuple[str, ...]) -> borrowing.Watch:
        return borrowing.Watch([self._namespace[name] for name in names], allow)

    def blame(self, error: BaseException) -> None:
        """Add to an error the student's line that raised it, or the name of her unfinished function."""
        steps = [step for step in walk_tb(error.__traceback__) if step[0].f_globals is self._namespace]
        if not steps or hasattr(error, "__notes__"):
            return
        code, number = steps[-1][0].f_code, steps[-1][1]
        if isinstance(error, NotImplementedError) and code.co_name != "<module>":
            function = code.co_qualname
            error.add_note(phrase(f"{function} still has the line `raise NotImplementedError`."))
        elif line := linecache.getline(code.co_filename, number or 0).strip():
            error.add_note(phrase(f"at: {shorten(line)}"))


def describe(error: BaseException) -> str:
    """An error in one line, followed by its notes."""
    lines = [str(error), *getattr(error, "__notes__", ())]
    lines = lines if isinstance(error, TooSlow) else format_exception_only(error)
    return "\n".join(shorten(line.strip()) for line in lines[:5])


def _untouched(answer: object) -> bool:
    """Whether this is still the placeholder that the exercise came with."""
    if inspect.isfunction(answer):
        steps = (step for step in dis.get_instructions(answer) if step.opname not in ("RESUME", "NOP"))
        return bool(next(steps).argval == "NotImplementedError")
    if inspect.isclass(answer) and answer.__bases__ == (object,) and not inspect.get_annotations(answer):
        methods = [member for member in vars(answer).values() if inspect.isfunction(member)]
        own = [method for method in methods if method.__globals__.get("__name__") == answer.__module__]
        return all(_untouched(m) or m.__code__.co_filename == "<string>" for m in own)  # or made by dataclass
    return answer is ...
