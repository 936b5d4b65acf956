"""Runs one check on a student's answer and says what happened."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from traceback import walk_tb
from types import FrameType
from typing import Any, Literal

from memlab._support.language import phrase
from memlab.errors import InvalidInput
from memlab.grading.answers import Answers, Namespace, describe
from memlab.grading.borrowing import CHECKS_MODULE
from memlab.grading.checks import INPUT, Check, Failed, Forfeit, Found, Input, Task, show
from memlab.grading.isolated.bridge import Broken
from memlab.grading.limits import TooSlow, time_limit

Status = Literal["passed", "failed", "forfeited", "not attempted", "borrowed", "broken"]


@dataclass(frozen=True)
class Result:
    """The outcome of one check, in plain text."""

    task: str
    claim: str
    points: float
    status: Status
    input: str = ""
    expected: str = ""
    got: str = ""
    hint: str = ""
    private: bool = False  # the student is told its points and nothing else


def failure(check: Check, got: str) -> Result:
    """A failed result for a check that did not get as far as comparing anything."""
    expected = phrase("it runs to its end without an error")
    return Result(check.task, check.claim, check.points, "failed", "", expected, got, check.hint)


def run_check(check: Check, task: Task, namespace: Namespace) -> Result:
    """Try an answer in the process where it was defined, as a student does in Jupyter."""
    return verdict(check, task, Answers(namespace), time_limit)


def verdict(
    check: Check, task: Task, answers: Answers, limit: Callable[[float], AbstractContextManager[Any]]
) -> Result:
    """Find the answer by name and try it. Every error but Ctrl-C becomes a result."""
    blank = Result(check.task, check.claim, check.points, "not attempted")
    if missing := next((name for name in check.names if not answers.has(name)), ""):
        return replace(blank, got=phrase(f"Nothing is named {missing}. Has its cell run, under that name?"))
    watch = answers.watch(check.names, task.allow)
    seen = Input(calls_into=lambda package: watch.calls_into(package))
    token = INPUT.set(seen)
    try:
        if any(map(answers.is_untouched, check.names)):
            raise NotImplementedError
        with limit(task.seconds), ExitStack() as afterwards:
            watch.start()
            afterwards.callback(watch.stop)
            found = check.test(*(_recorded(name, answers.get(name), seen) for name in check.names))
        result = replace(blank, status="passed", got=found.text if type(found) is Found else "")
    except NotImplementedError as error:
        answers.blame(error)
        result = replace(blank, got="".join(getattr(error, "__notes__", ())))
    except Failed as failed:
        status: Status = "forfeited" if isinstance(failed, Forfeit) else "failed"
        result = replace(failure(check, failed.got), status=status, expected=failed.expected)
    except (Exception, SystemExit, TooSlow) as error:
        *_, (frame, _) = walk_tb(error.__traceback__)
        if type(error) in (NameError, ImportError, ModuleNotFoundError) and _is_in_a_check(frame):
            raise InvalidInput(phrase(f"a check of {check.task} has a mistake: {describe(error)}")) from error
        answers.blame(error)
        result = failure(check, describe(error))
    except Broken:
        result = replace(failure(check, ""), status="broken")
    finally:
        INPUT.reset(token)
    if result.status != "broken" and (borrowed := str(watch.borrowed)):
        return replace(blank, status="borrowed", got=borrowed)
    if result.status in ("passed", "not attempted"):
        return result
    whole = phrase(f"your {', '.join(check.names)}")
    return replace(result, input="\n".join(filter(None, [seen.situation, seen.call])) or whole)


def _is_in_a_check(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(CHECKS_MODULE)


def _recorded(name: str, answer: Any, seen: Input) -> Any:
    """A function answer that notes each call, so that a failure can show its input."""
    if inspect.isclass(answer) or not callable(answer):
        return answer

    @functools.wraps(answer, updated=())
    def recording(*args: Any, **kwargs: Any) -> Any:
        arguments = [*map(show, args), *(f"{key}={show(value)}" for key, value in kwargs.items())]
        seen.call = f"{name}({', '.join(arguments)})"
        return answer(*args, **kwargs)

    return recording
