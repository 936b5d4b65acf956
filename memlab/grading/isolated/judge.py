"""The process in which the checks run.

None of a student's code runs here, so none can patch a check or see one. It reaches the answers over the `bridge`,
and reports to `runner` in lines of JSON. Before each step it says which one, so that `runner` knows what to blame.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from inspect import ismodule
from pathlib import Path
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, MethodType, ModuleType, TracebackType
from typing import Any

from memlab.errors import InvalidInput
from memlab.grading.checks import shorten
from memlab.grading.isolated import bridge, sandbox
from memlab.grading.isolated.standins import LABELS, is_data
from memlab.grading.run_check import verdict
from memlab.grading.weeks import Week, load_files

IMPORTING = 60  # seconds for an import: a large library is slow to load, and that is no fault
Report = Callable[..., None]


def guarded(operation: str, target: Any, /, *args: Any, **kwargs: Any) -> Any:
    """An answer may use what a check hands it, but may not alter its code or reach through it into this process."""
    is_method = isinstance(target, MethodType | BuiltinMethodType) and not ismodule(target.__self__)
    owner = target.__self__ if is_method else target
    package = (owner if isinstance(owner, type | FunctionType) else type(owner)).__module__.partition(".")[0]
    allowed = package in ("memlab", __name__) or package in sys.stdlib_module_names
    # A text is among these because its `format` can read attributes.
    allowed &= not isinstance(owner, ModuleType | FrameType | CodeType | TracebackType | str)
    if operation == "getattr":
        name = str(args[0])
        allowed &= name in LABELS or not name.startswith("__" if package == "memlab" else "_")
        args = (name,)
    if operation == "vars":
        allowed &= package == "memlab" and not isinstance(target, type)
    if operation == "setattr":
        name, value = str(args[0]), args[1]
        is_public = not name.startswith("_") and not isinstance(target, type)
        allowed &= is_public and is_data(getattr(target, name, None))
        args = (name, value)
    if not allowed:
        raise AttributeError(f"the grader keeps this part of its {type(owner).__name__} to itself")
    return bridge.perform(operation, target, *args, **kwargs)


def run_cells(worker: Any, job: dict[str, Any], report: Report) -> None:
    """Whatever the worker says is only ever taken as text."""

    def announce(place: object, importing: object) -> bool:
        report(step=shorten(str(place)), seconds=IMPORTING if importing else job["seconds"])
        return place not in job["skip"]

    forgiven, printed, texts = worker.run(announce, lambda text: report(note=str(text)))
    written = dict(zip(job["by_hand"], map(str, texts), strict=True))
    report(forgiven=bool(forgiven), printed=str(printed), written=written)


def run_checks(worker: Any, week: Week, job: dict[str, Any], report: Report) -> None:
    answers = worker.answers
    for number, check in enumerate(week.checks):
        if number not in job["done"]:
            task = week.tasks[check.task]
            report(step=number, seconds=job["timeout"] or task.seconds)
            result = verdict(check, task, answers, limit=nullcontext)  # `runner` watches the time
            report(check=number, result=asdict(result))
            if result.status == "broken":
                return


def main() -> None:
    job = sandbox.read_job()
    link = bridge.Bridge(bridge.take_over(0), bridge.take_over(1), guarded)
    week = load_files(job["week"], list(map(Path, job["checks"])), job["quiz"] and Path(job["quiz"]))
    sandbox.confine([Path(file).parent for file in job["checks"]], job["lacks"])
    log = bridge.take_over(2)

    def report(**record: object) -> None:
        log.write(json.dumps(record).encode() + b"\n")
        log.flush()

    try:
        worker = link.receive()
        run_cells(worker, job, report)
        run_checks(worker, week, job, report)
    except bridge.Broken:
        pass
    except InvalidInput as error:
        report(mistake=str(error))
    except Exception as error:
        report(crash=True, failure=repr(error))
    os._exit(0)


if __name__ == "__main__":
    main()
