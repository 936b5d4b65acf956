"""Shuts a process in with Python and its own folder. On Linux the kernel enforces that, and needs no root.

Landlock decides which files can be opened. It does not see sockets other than TCP, or changes to a file's mode and
dates, so a seccomp filter deals with those. Both hold for whatever the process starts, and cannot be undone.
"""

import errno
import json
import os
import site
import socket
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from ctypes.util import find_library
from functools import cache
from pathlib import Path
from typing import Any

from memlab._support.material import PACKAGE

RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
JOB, WORK, HOME = "job.json", "notebook", "home"  # in the folder of a run, whose processes start in WORK
NO_SECCOMP = "the library libseccomp is not installed"


@cache
def lacking() -> str:
    """Why this system cannot shut a notebook in, if it cannot."""
    if sys.platform != "linux":
        return "this is not Linux"
    import landlockpy

    if not landlockpy.supported():
        return "this kernel has no Landlock"
    return "" if find_library("seccomp") else NO_SECCOMP


def environment(home: Path) -> dict[str, str]:
    """All the variables that a notebook gets."""
    from huggingface_hub.constants import HF_HUB_CACHE

    models = {"HF_HUB_CACHE": HF_HUB_CACHE, "MEMLAB_MODEL_DIR": os.environ.get("MEMLAB_MODEL_DIR")}
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {
        **{name: os.environ[name] for name in RULES["inherited"] if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], str(home)),
        **RULES["variables"],
        **{name: os.path.abspath(folder) for name, folder in models.items() if folder},
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "LD_LIBRARY_PATH": os.pathsep.join(_libraries()),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, entries)),
        "PYTHONUSERBASE": site.getuserbase(),
    }


def model_folders() -> list[Path]:
    """In a notebook's environment: where memlab's embedding model is, if this machine has it."""
    cached = Path(os.environ["HF_HUB_CACHE"]).glob("models--ibm-granite--granite-embedding-*")
    return [*cached, *map(Path, filter(None, [os.environ.get("MEMLAB_MODEL_DIR")]))]


def read_job() -> Any:
    """What `runner` asks of this process. Once the process is confined, it cannot read this."""
    return json.loads(Path("..", JOB).read_bytes())


def confine(readable: Iterable[Path], lacks: str) -> None:
    """From now on, this process has its folders, these paths, Python and memlab. Call it before starting a thread.

    `lacks` is what the instructor was told by `lacking`. Any other obstacle is an error.
    """
    if not lacks:
        _limit_calls()
    if lacks in ("", NO_SECCOMP):
        _limit_files([*readable, *map(Path, RULES["readable"].split() + _libraries()), *_python(), PACKAGE])


def _libraries() -> list[str]:
    """A relative or empty entry would load libraries from the student's folder."""
    return list(filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))


def _python() -> list[Path]:
    """Where Python and its packages are. A checkout is on the import path too, and has to stay out."""
    packages = [Path(entry) for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    own = [Path(sysconfig.get_path(name)) for name in ("stdlib", "scripts")]
    base = [Path(sys.base_prefix, name) for name in ("bin", "lib", "lib64")]
    return [*packages, *own, *base, Path(sys.prefix, "pyvenv.cfg")]


def _limit_files(readable: list[Path]) -> None:
    from landlockpy import AccessFS, Ruleset, Scope

    read = AccessFS.READ_FILE | AccessFS.EXECUTE
    keys = PACKAGE / "material"  # an installed memlab has the course inside it
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
        for path in {path.resolve() for path in readable if path.exists()}:
            if path.is_dir():
                rules.allow_path(path, AccessFS.READ_DIR)
            for part in _without(path, keys) if keys.exists() else [path]:
                rules.allow_path(part, read)
        for folder in (Path("..", WORK), Path("..", HOME)):
            rules.allow_path(folder, ~(AccessFS.MAKE_SYM | AccessFS.MAKE_BLOCK | AccessFS.MAKE_CHAR))
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        rules.restrict()


def _without(path: Path, hidden: Path) -> Iterator[Path]:
    """Landlock can only allow, so a folder with something hidden in it is allowed piece by piece."""
    if path in hidden.parents:
        for child in path.iterdir():
            yield from [] if child.is_symlink() else _without(child, hidden)
    elif path != hidden:
        yield path


def _limit_calls() -> None:
    import pyseccomp
    from pyseccomp import ERRNO, Arg

    calls, refuse = pyseccomp.SyscallFilter(pyseccomp.ALLOW), ERRNO(errno.EPERM)
    for action, names in ((refuse, RULES["refused"]), (ERRNO(0), RULES["ignored"])):
        for name in names.split():
            if (number := pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)) >= 0:  # known here
                calls.add_rule(action, number)
    # `Path.touch` takes success to mean that the file is there, so dating a path "now" has to fail.
    no_path, now = Arg(1, pyseccomp.EQ, 0), Arg(2, pyseccomp.EQ, 0)
    calls.add_rule(refuse, "utimensat", Arg(1, pyseccomp.NE, 0), now)
    calls.add_rule(ERRNO(0), "utimensat", no_path, now)
    calls.add_rule(ERRNO(0), "utimensat", Arg(2, pyseccomp.NE, 0))
    # asyncio needs a pair of stream sockets. A pair for datagrams could send to other programs.
    calls.add_rule(refuse, "socketpair", Arg(1, pyseccomp.MASKED_EQ, socket.SOCK_DGRAM, socket.SOCK_DGRAM))
    calls.add_rule(refuse, "prlimit64", Arg(0, pyseccomp.NE, 0))  # the limits of another process
    calls.load()
