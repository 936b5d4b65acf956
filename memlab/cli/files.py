"""The files that commands read and write. What they write is personal, so only its owner can read it."""

import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memlab._support.drafts import drafts
from memlab.errors import InvalidInput


@contextmanager
def trying_to(act: str) -> Iterator[None]:
    """Report the system's refusal as bad input, such as "Cannot read ana.json: Permission denied"."""
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"Cannot {act}: {error.strerror}.") from None


def read_json(path: Path, limit: int = sys.maxsize) -> Any:
    with trying_to(f"read {path}"):
        if path.stat().st_size > limit:
            raise InvalidInput(f"{path} is too large: the limit is {limit:,} bytes.")
        data = path.read_bytes()
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is damaged, or is not JSON in UTF-8: {error}.") from None


def write_json(value: Any, path: Path | None) -> None:
    """Without a path, it goes to standard output. An older file stays as it was unless the new one is whole."""
    data = json.dumps(value, ensure_ascii=False, indent=2).encode("utf-8") + b"\n"
    with trying_to(f"write {path or 'to standard output'}"):
        if path is None or _is_standard_output(path):
            with suppress(OSError):  # after `> ana.json`, it is a file that the shell made for anyone to read
                if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
                    os.chmod(sys.stdout.fileno(), 0o600)
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # a pipe or a device
            path.write_bytes(data)
        else:
            with suppress(FileNotFoundError), path.open("rb") as old:
                if old.read(15) == b"SQLite format 3":
                    raise InvalidInput(f"{path.resolve()} is a database. Name another file to write to.")
            path.resolve().parent.stat()  # a folder that is missing is reported, and not made
            with drafts() as write:
                write(path, data)


def _is_standard_output(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    except OSError:
        return False
