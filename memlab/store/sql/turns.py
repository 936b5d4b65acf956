"""Make the processes that share a SQLite file take turns to write and to checkpoint.

SQLite before 3.51.3 can damage the file if a commit and a checkpoint run at once (the "WAL-reset bug"), and its own
locks allow that. So both hold a lock on a file beside the database. The system drops it if its holder dies.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from memlab.errors import ReadOnly, StorageError


@contextmanager
def turn(database: str, wait: float) -> Iterator[None]:
    """Whoever may write the database may write the lock file: it gets the same mode and owner, as the -wal does."""
    path = f"{database}-lock"
    with ExitStack() as stack:
        try:
            like, is_new = os.stat(database), not os.path.exists(path)
            stack.enter_context(
                FileLock(path, mode=stat.S_IMODE(like.st_mode)).acquire(wait, poll_interval=0.002)
            )
        except Timeout:
            raise StorageError(
                f"{database} stayed locked by another program for {wait} seconds. Nothing was written."
            ) from None
        except OSError as error:
            kind = ReadOnly if isinstance(error, PermissionError) else StorageError
            raise kind(f"Cannot lock {path}: {error.strerror}. Nothing was written.") from None
        if is_new and hasattr(os, "chown"):
            with suppress(OSError):  # only root may give a file away
                os.chown(path, like.st_uid if os.geteuid() == 0 else -1, like.st_gid, follow_symlinks=False)
        yield


def tidy(database: str) -> None:
    """Remove the lock file once the last connection has closed, which is when SQLite removes the -wal."""
    if os.path.exists(f"{database}-lock") and not os.path.exists(f"{database}-wal"):
        with suppress(OSError, StorageError), turn(database, wait=0):
            os.unlink(f"{database}-lock")
