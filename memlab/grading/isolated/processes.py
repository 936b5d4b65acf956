"""Starts a worker and a judge, watches their time and memory, and ends them."""

import json
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from memlab._support.language import phrase
from memlab.grading.isolated import sandbox
from memlab.grading.isolated.forking import Forked
from memlab.grading.isolated.sandbox import HOME, WORK
from memlab.grading.limits import TICK, overdue, too_slow

FORKING = sys.platform == "linux"
GRACE = 0.25  # seconds on top of a limit, for the work of the grader itself
START_UP = 120  # seconds for Python to start and load the checks, on a very busy machine
LAST_WORDS = 5  # seconds for the judge to report, once the worker is gone
JUDGE = 500  # megabytes that the judge may need on top of a notebook's limit
# No mistake in Python sends these signals.
FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGBUS", "SIGXCPU", "SIGXFSZ")
Records = list[dict[str, Any]]


class MachineFailed(Exception):
    """Something stopped the grading that is not the student's doing."""


def attempt(folder: Path, memory: int, go_on: Callable[[], None]) -> tuple[Records, str]:
    """What the judge reported, and why it stopped. `go_on` is called now and then, and may raise."""
    records: Records = []
    with ExitStack() as stack:
        errors = stack.enter_context((folder / "errors.txt").open("w+", encoding="utf-8", errors="replace"))
        # Once both processes have their ends of the pipes, this one needs only the log's.
        with ExitStack() as ends:
            (questions, asking), (answers, answering), (log, logging) = os.pipe(), os.pipe(), os.pipe()
            for end in (questions, asking, answers, answering, logging):
                ends.callback(os.close, end)
            lines = stack.enter_context(open(log, "rb"))
            worker = _start("worker", folder, stack, [questions, answering, errors.fileno()])
            judge = _start("judge", folder, stack, [answers, asking, logging])
        reader = threading.Thread(target=_read, args=(lines, records), daemon=True)
        reader.start()
        reason = _watch(worker, judge, reader, records, memory, go_on)
        with suppress(psutil.TimeoutExpired):
            worker.wait(0 if reason else LAST_WORDS)  # a worker ends by itself when its judge does
        codes = [worker.poll(), judge.poll() if reader.is_alive() else judge.wait()]
        _kill(worker)
        reader.join(LAST_WORDS)
        _kill(judge)
        reader.join()
        errors.seek(0)
        said = [*errors.read(10_000).splitlines(), *(r["failure"] for r in records if "failure" in r)]
    if ended := [name for name in FROM_OUTSIDE if -getattr(signal, name, 1000) in codes]:
        raise MachineFailed(f"Python was stopped from outside, by {ended[0]}")
    if codes[1] or not any("step" in r for r in records) or any("crash" in r for r in records):
        words = re.sub(r"\S*[/\\]", "", str((said or codes)[-1]))  # a student may read it, so without folders
        raise MachineFailed(f"the grader's Python stopped: {words}")
    return records, reason or phrase(f"It ended the Python process (exit code {worker.returncode}).")


def _start(name: str, folder: Path, stack: ExitStack, streams: list[int]) -> psutil.Popen:
    module, env = f"{__package__}.{name}", sandbox.environment(folder / HOME)
    if FORKING:
        process = Forked(module, folder / WORK, env, streams)
    else:
        command = [sys.executable, "-P", "-m", module]
        named = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
        process = psutil.Popen(command, cwd=folder / WORK, env=env, start_new_session=True, **named)
    stack.callback(_kill, process)
    return process


def _read(lines: Iterable[bytes], records: Records) -> None:
    for line in lines:
        try:
            records.append(dict(json.loads(line)))
        except (ValueError, TypeError):  # Python's own words, from before the judge took over
            records.append({"failure": line.decode(errors="replace").strip()})


def _watch(
    worker: psutil.Popen,
    judge: psutil.Popen,
    reader: threading.Thread,
    records: Records,
    memory: int,
    go_on: Callable[[], None],
) -> str:
    """Wait until either process ends. If a step overruns a limit before that, say which."""
    step, ticks, spent = None, 0, 0.0
    while reader.is_alive() and worker.poll() is None:
        go_on()
        (worker_time, megabytes), (judge_time, judge_megabytes) = _usage(worker), _usage(judge)
        latest = next((record for record in reversed(records) if "step" in record), None)
        seconds = latest["seconds"] if latest else START_UP
        if latest is not step:  # it has only just begun, so the memory may be that of an earlier step
            step, ticks, spent = latest, 0, worker_time + judge_time
        elif max(megabytes, judge_megabytes - JUDGE) > memory:
            return phrase(f"It used more than {memory} MB of memory.")
        elif overdue(seconds + GRACE, worker_time + judge_time - spent, ticks):
            return too_slow(seconds)
        reader.join(TICK)
        ticks += not any(map(_is_held_up, (worker, judge)))
    return ""


def _usage(process: psutil.Process) -> tuple[float, float]:
    """Seconds of processor time so far, and megabytes of memory now."""
    try:
        # On Windows a virtual environment's python.exe is a launcher, and the real one is its child.
        family = [process, *process.children()] if sys.platform == "win32" else [process]
        seconds = sum(sum(member.cpu_times()[:2]) for member in family)
        return seconds, sum(member.memory_info().rss for member in family) / 2**20
    except psutil.Error:
        return 0, 0


def _is_held_up(process: psutil.Process) -> bool:
    """Whether it waits for a disk, or was paused. That is not the student's waiting."""
    try:
        return process.status() in (psutil.STATUS_DISK_SLEEP, psutil.STATUS_STOPPED)
    except psutil.Error:
        return False


def _kill(process: psutil.Popen) -> None:
    """End a process and whatever it started."""
    with suppress(psutil.Error, ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            for member in [*process.children(recursive=True), process]:
                member.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
