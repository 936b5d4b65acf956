"""Two locks that SQLite needs besides its own, when several processes share a file."""

import os
import struct
import sys
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import lock_descriptor, unlock_descriptor

from memlab.errors import ReadOnly, StorageError

SHARED_BYTES = 0x40000002, 510  # the start and length of the range that SQLite's readers lock


@contextmanager
def turn(database: str, wait: float) -> Iterator[None]:
    """Make the processes take turns to write and to checkpoint.

    SQLite before 3.51.3 can damage the file if a commit and a checkpoint run at once (the "WAL-reset bug"), and its
    own locks allow that. So both hold a lock on a file beside the database. The system drops it if its holder dies.
    """
    deadline = time.monotonic() + wait
    while (file := _try_to_lock(database)) is None:
        if time.monotonic() >= deadline:
            cause = f"stayed locked by another program for {wait} seconds"
            raise StorageError(f"{database} {cause}. Nothing was written.")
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
        # If it has no name any more, `tidy` has removed it meanwhile.
        is_ours = lock_descriptor(file, blocking=False) and os.fstat(file).st_nlink > 0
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
            os.unlink(f"{database}-lock")  # Windows does not remove an open file


class Pin:
    """Keeps other processes from deleting the write-ahead log of a file that is open here.

    SQLite deletes that log when the last connection closes, and uses a POSIX lock to see whether others exist. But a
    process loses its POSIX locks on a file whenever any of its code closes that file, as `shutil.copy` does. Its
    later writes would then go to a deleted log. A pin is a lock of a kind that is not lost in that way. Only Linux
    has that kind. Windows does not have the problem, and on macOS the manual warns about it.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._close: Callable[[], None] | None = None

    def hold(self) -> None:
        """Call this only for a file in WAL mode. In any other mode, the lock would block every writer."""
        if sys.platform == "linux" and self._close is None:
            import fcntl

            with suppress(OSError):  # some file systems have no such locks
                file = os.open(self._path, os.O_RDONLY)
                self._close = weakref.finalize(self, os.close, file)
                lock = struct.pack("hhqqi", fcntl.F_RDLCK, os.SEEK_SET, *SHARED_BYTES, 0)
                fcntl.fcntl(file, fcntl.F_OFD_SETLK, lock)

    def release(self) -> None:
        close, self._close = self._close, None
        if close:
            close()
