"""Starts a worker or a judge on Linux without paying for Python's imports each time, which is half the work.

A parent process makes the imports once, and forks a new child for each job. It never reads a job or a result, so
a child inherits nothing from another submission.
"""

import gc
import json
import os
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections import defaultdict
from contextlib import suppress
from importlib import import_module
from multiprocessing import connection
from pathlib import Path
from typing import Any, NoReturn

import psutil

# The lines to the parents that have no child, by module.
_idle: dict[str, list[socket.socket]] = defaultdict(list)
_parents: list[subprocess.Popen[bytes]] = []  # each ends when its line is closed


class Forked(psutil.Process):  # type: ignore[misc]
    """Like `psutil.Popen` for `python -m MODULE JOB`, in a session of its own. `streams` are its 0, 1 and 2."""

    def __init__(self, module: str, job: Path, cwd: Path, env: dict[str, str], streams: list[int]) -> None:
        try:
            self._line = _idle[module].pop()
        except IndexError:
            self._line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                command = [sys.executable, "-P", "-m", __name__, module]
                quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                _parents.append(
                    subprocess.Popen(command, stdin=theirs.fileno(), env=env, start_new_session=True, **quiet)
                )
        socket.send_fds(self._line, [json.dumps([str(job), str(cwd), env]).encode()], streams)
        self._module = module
        self.returncode: int | None = None
        super().__init__(self._number())

    def poll(self) -> int | None:
        with suppress(psutil.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            if not connection.wait([self._line], timeout):
                raise psutil.TimeoutExpired(timeout)
            self.returncode = self._number()
            _idle[self._module].append(self._line)
        return self.returncode

    def _number(self) -> int:
        if not (message := self._line.recv(20)):
            raise ChildProcessError("the grader's Python stopped")
        return int(message)


def end_with(parent: int) -> None:
    """End this process when its parent does. If the grader is killed, nobody else would stop an endless loop."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def serve(module: str) -> None:
    """For each job, say the number of the child's process, and later its exit code."""
    line = socket.socket(fileno=0)
    end_with(os.getppid())
    for name in (module, "numpy", "landlockpy", "pyseccomp"):
        with suppress(Exception):  # a child that needs it will say what is wrong
            import_module(name)
    gc.freeze()
    while (request := socket.recv_fds(line, 2**16, 3))[0]:
        if not (child := os.fork()):
            os.setsid()
            line.send(b"%d" % os.getpid())
            _become(module, request[1], *json.loads(request[0]))
        for stream in request[1]:
            os.close(stream)
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _become(module: str, streams: list[int], job: str, cwd: str, env: dict[str, str]) -> NoReturn:
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(cwd)
        os.environ.update(env)
        import_module(module).main(Path(job))
    except BaseException:
        traceback.print_exc()
    os._exit(1)


if __name__ == "__main__":
    serve(sys.argv[1])
