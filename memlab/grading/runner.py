"""Grades one notebook in two processes, a `worker` and a `judge`, and decides what to do when they stop early.

A step that kills the worker or overruns a limit costs only itself: the notebook is run again without it. A failure
of the machine costs nothing: the run is repeated, and if it fails again there is no grade.
"""

import errno
import json
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from memlab._support.language import phrase
from memlab.errors import InvalidInput, MemlabError
from memlab.grading import report
from memlab.grading.checks import Check
from memlab.grading.isolated import processes, sandbox
from memlab.grading.isolated.processes import GRACE, START_UP, MachineFailed
from memlab.grading.limits import PATIENCE
from memlab.grading.quiz import QUIZ
from memlab.grading.run_check import Result, failure
from memlab.grading.weeks import Week

SLOW_STATEMENTS = 12  # a notebook may use the time of this many statements, besides that of the checks
TRIES = 3  # for a run that the machine spoils
# An error of the machine may pass, so the notebook runs again. An obstacle would not, so a person has to decide.
OBSTACLE = re.compile(r"No module named '\w+'|\[Errno (1|2|13|-3)\] [\w ]+(: '.*?')?|the grader keeps .*")
SHORTAGES = [  # the words of errors that are the machine's
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENFILE, errno.EIO, errno.ENOMEM)),
    *("database or disk is full", "disk I/O error", "can't start new thread", "cannot open shared object"),
]


@dataclass(frozen=True)
class Setup:
    """How to grade: the same for every notebook of a batch."""

    week: Week
    timeout: float | None = None  # seconds for each statement and check, in place of the tasks' own
    memory: int = 2048  # megabytes
    cancelled: threading.Event = field(default_factory=threading.Event)
    quiz: Path | None = None  # the private quiz that `week` was loaded with
    private: tuple[Check, ...] = ()  # the checks of `week` that students must not see

    @property
    def seconds(self) -> float:
        return self.timeout or max(task.seconds for task in self.week.tasks.values())

    @property
    def deadline(self) -> float:
        """The only limit measured by the clock. A submission that exceeds it is flagged, not marked down."""
        return START_UP + (self.seconds + GRACE) * PATIENCE * (SLOW_STATEMENTS + len(self.week.checks))


@dataclass
class Run:
    """What is known of a notebook so far."""

    results: dict[int, Result] = field(default_factory=dict)  # by position in the week's checks
    notes: list[str] = field(default_factory=list)  # what went wrong outside the checks
    written: dict[str, str] = field(default_factory=dict)  # the answers in words, by task
    printed: str = ""  # the start of what a project printed and logged
    skip: list[str] = field(default_factory=list)  # statements not to run again
    forgiven: bool = False  # whether an accident was undone

    @property
    def ordered(self) -> list[Result]:
        return [result for _, result in sorted(self.results.items())]

    @property
    def obstacle(self) -> str:
        """An error that shows what the notebook lacks here, such as a file, if that may have cost points."""
        failures = [result.got for result in self.ordered]
        lost_a_name = any(got.startswith(("NameError", "Nothing is named")) for got in failures)
        found = OBSTACLE.search("\n".join(failures + self.notes * lost_a_name))
        return found[0] if found else ""


def run(cells: list[str], setup: Setup, files: Mapping[str, bytes]) -> Run:
    """A result for every check. `files` are those that came with the notebook, by path.

    What looks like an accident may have been meant. So if one was undone and points were lost, the notebook also
    runs exactly as it is written, and each task gets the better score.
    """
    best = _run(cells, setup, files, forgive=True)
    if best.forgiven and any(r.status != "passed" and r.task != QUIZ.name for r in best.ordered):
        exact = _run(cells, setup, files, forgive=False)
        for ours, theirs in zip(*(report.scores(setup.week, r.ordered) for r in (best, exact)), strict=True):
            if theirs.points > ours.points and ours.task != QUIZ:
                best.results |= {n: r for n, r in exact.results.items() if r.task == ours.task.name}
                best.notes, best.printed = exact.notes, exact.printed
    return best


def _run(cells: list[str], setup: Setup, files: Mapping[str, bytes], *, forgive: bool) -> Run:
    state, tries, deadline = Run(), TRIES, time.monotonic() + setup.deadline

    def go_on() -> None:
        if time.monotonic() > deadline or setup.cancelled.is_set():
            raise InvalidInput(phrase(f"still running after {setup.deadline:.0f} s"))

    while len(state.results) < len(setup.week.checks):
        try:
            with tempfile.TemporaryDirectory(prefix="memlab-", ignore_cleanup_errors=True) as name:
                folder = Path(name).resolve()
                _furnish(folder, files, _job(cells, setup, state) | {"forgive": forgive})
                records, reason = processes.attempt(folder, setup.memory, go_on)
                _require_room(folder)
            _take(state, records, reason, setup.week)
        except (MachineFailed, OSError, psutil.Error) as error:
            if not (tries := tries - 1):
                cause = getattr(error, "strerror", None) or error
                raise MemlabError(phrase(f"the grading machine failed: {cause}")) from error
    return state


def _require_room(folder: Path) -> None:
    """A write that fails does not always say why. So see whether the notebook's largest file could have grown."""
    if shutil.disk_usage(folder).free < 2**20:
        raise MachineFailed(os.strerror(errno.ENOSPC))
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.truncate(1 + max(path.lstat().st_size for path in folder.rglob("*")))


def _job(cells: list[str], setup: Setup, state: Run) -> dict[str, Any]:
    week = setup.week
    return {
        "cells": cells,
        "answers": [*week.by_hand, *(name for check in week.checks for name in check.names)],
        "by_hand": list(week.by_hand),
        "project": week.is_project,
        "week": week.number,
        "checks": [str(path.resolve()) for path in week.files],
        "quiz": setup.quiz and str(setup.quiz.resolve()),
        "seconds": setup.seconds,
        "timeout": setup.timeout,
        "lacks": sandbox.lacking(),
        "skip": state.skip,
        "done": list(state.results),
    }


def _furnish(folder: Path, files: Mapping[str, bytes], job: dict[str, Any]) -> None:
    (work := folder / sandbox.WORK).mkdir()
    (folder / sandbox.HOME).mkdir()
    (folder / sandbox.JOB).write_text(json.dumps(job), encoding="utf-8")
    for name, content in files.items():
        try:
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content)
            (work / name).chmod(0o700)  # the sandbox lets no `chmod +x` take effect
        except OSError as error:
            if error.strerror in SHORTAGES:  # any other is about a name that this system cannot store
                raise


def _take(state: Run, records: list[dict[str, Any]], reason: str, week: Week) -> None:
    """Add what one attempt found. `reason` says why it stopped, if it stopped early."""
    errors = " ".join(str(r.get("note") or r.get("result", {}).get("got")) for r in records)
    if shortage := next((words for words in SHORTAGES if words in errors), ""):
        raise MachineFailed(shortage)
    latest = {key: value for record in records for key, value in record.items()}
    if "mistake" in latest:
        raise InvalidInput(latest["mistake"])
    notes = [record["note"] for record in records if "note" in record]
    state.results |= {record["check"]: Result(**record["result"]) for record in records if "result" in record}
    if "written" in latest:
        state.written, state.printed = latest["written"], latest["printed"]
        state.forgiven = latest["forgiven"]
    if isinstance(step := latest["step"], str):
        if step in state.skip:
            raise InvalidInput(reason)
        notes.append(f"{step}: {reason}")
        state.skip.append(step)
    elif step not in state.results:
        state.results[step] = failure(week.checks[step], reason)
    elif state.results[step].status == "broken":
        state.results[step] = replace(state.results[step], status="failed", got=reason)
    state.notes = list(dict.fromkeys(state.notes + notes))
