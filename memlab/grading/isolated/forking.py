"""Starts a worker or a judge on Linux without paying for Python's imports each time, which is most of the work.

One server makes the imports, and forks a new process for each request. It never reads a job or a result, so a
process inherits nothing from another submission.
"""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing import connection
from pathlib import Path
from typing import Any, NoReturn

import psutil

OURS = (f"{__package__}.worker", f"{__package__}.judge", "memlab.store")
LIBRARIES = ("alembic", "faiss", "IPython.core.completerlib", "landlockpy", "pyseccomp")
_servers: list[tuple[subprocess.Popen[bytes], socket.socket]] = []  # a server ends when its line is closed
_starting = threading.Lock()


class Forked(psutil.Process):  # type: ignore[misc]
    """Like `psutil.Popen` for `python -m MODULE`, in a session of its own. `streams` are its 0, 1 and 2."""

    def __init__(self, module: str, cwd: Path, env: dict[str, str], streams: list[int]) -> None:
        self._news, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            request = json.dumps([module, str(cwd), env]).encode()
            socket.send_fds(_line_to_server(env), [request], [theirs.fileno(), *streams])
        self.returncode: int | None = None
        super().__init__(self._number())

    def poll(self) -> int | None:
        with suppress(psutil.TimeoutExpired):
            self.wait(0)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            if not connection.wait([self._news], timeout):
                raise psutil.TimeoutExpired(timeout)
            self.returncode = self._number()
            self._news.close()
        return self.returncode

    def _number(self) -> int:
        if not (message := self._news.recv(20)):
            raise ChildProcessError("the grader's Python stopped")
        return int(message)


def _line_to_server(env: dict[str, str]) -> socket.socket:
    with _starting:
        if not _servers or _servers[-1][0].poll() is not None:
            line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            streams: Any = {"stdin": theirs, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with theirs:
                command = [sys.executable, "-P", "-m", __name__]
                _servers.append((subprocess.Popen(command, env=env, start_new_session=True, **streams), line))
        return _servers[-1][1]


def end_with(parent: int) -> None:
    """End this process when its parent does. If the grader is killed, nobody else would stop an endless loop."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def serve(line: socket.socket) -> None:
    for name in OURS + LIBRARIES:
        with suppress(Exception):  # a process that needs it will say what is wrong
            import_module(name)
    gc.freeze()
    server = os.getpid()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that it need not wait for its children
    while (request := socket.recv_fds(line, 2**16, 4))[0]:
        if not os.fork():
            _start_and_wait(server, request[0], *request[1])
        for stream in request[1]:
            os.close(stream)


def _start_and_wait(server: int, request: bytes, news: int, *streams: int) -> NoReturn:
    """Only a parent learns how a process ended. `news` gets the process's number, and later its exit code."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (child := os.fork()):
        os.setsid()
        os.write(news, b"%d" % os.getpid())
        os.close(news)
        _become(streams, *json.loads(request))
    for stream in streams:
        os.close(stream)
    end_with(server)
    os.write(news, b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


def _become(streams: tuple[int, ...], module: str, cwd: str, env: dict[str, str]) -> NoReturn:
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(cwd)
        os.environ.update(env)
        tempfile.tempdir = None  # an import may have noted the server's own
        import_module(module).main()
    except BaseException:
        traceback.print_exc()
    os._exit(1)


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
