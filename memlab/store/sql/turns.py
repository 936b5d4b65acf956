"""Make the processes that share a SQLite file take turns to write and to checkpoint.

SQLite before 3.51.3 can damage the file if a commit and a checkpoint run at once (the "WAL-reset bug"), and its own
locks allow that. So both hold a lock on a file beside the database. The system drops it if its holder dies.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import lock_descriptor, unlock_descriptor

from memlab.errors import ReadOnly, StorageError


@contextmanager
def turn(database: str, wait: float) -> Iterator[None]:
    deadline = time.monotonic() + wait
    while (file := _try_to_lock(database)) is None:
        if time.monotonic() >= deadline:
            raise StorageError(
                f"{database} stayed locked by another program for {wait} seconds. Nothing was written."
            )
        time.sleep(0.002)
    try:
        yield
    finally:
        unlock_descriptor(file)  # closing is not enough if a fork has copied the descriptor
        os.close(file)


def _try_to_lock(database: str) -> int | None:
    """The open lock file, or None if it is another's turn."""
    file, is_ours = None, False
    try:
        file = _open(f"{database}-lock", database)
        is_ours = (
            lock_descriptor(file, blocking=False) and os.fstat(file).st_nlink > 0
        )  # `tidy` may have removed it
    except FileExistsError:  # another process has just created it
        pass
    except OSError as error:
        kind = ReadOnly if isinstance(error, PermissionError) else StorageError
        raise kind(f"Cannot lock {database}-lock: {error.strerror}. Nothing was written.") from None
    finally:
        if file is not None and not is_ours:
            os.close(file)
    return file if is_ours else None


def _open(path: str, database: str) -> int:
    """Like the -wal, a new lock file gets the database's mode and owner, so that the same people can use it."""
    with suppress(FileNotFoundError):
        return os.open(path, os.O_RDWR)
    file, like = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), os.stat(database)
    if hasattr(os, "fchown"):  # Windows has neither modes nor owners of this kind
        with suppress(OSError):
            os.fchmod(file, like.st_mode)
            os.fchown(file, like.st_uid if os.geteuid() == 0 else -1, like.st_gid)
    return file


def tidy(database: str) -> None:
    """Remove the lock file once the last connection has closed, which is when SQLite removes the -wal."""
    if os.path.exists(f"{database}-lock") and not os.path.exists(f"{database}-wal"):
        with suppress(OSError, StorageError), turn(database, wait=0):
            os.unlink(f"{database}-lock")  # Windows does not remove an open file, so there it stays
