"""Writes files whole or not at all, and for their owner only."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memlab.errors import InvalidInput

PREFIX = ".memlab-draft-"
Write = Callable[[Path, bytes], Path]


@contextmanager
def drafts() -> Iterator[Write]:
    """Gives a function that drafts a file, and returns where the draft is.

    The drafts replace their files only when the block ends well, so a full disk leaves every file as it was.
    """
    targets: dict[Path, Path] = {}

    def write(path: Path, content: bytes) -> Path:
        target = path.resolve()  # a link may lead to another disk, and a file cannot be renamed across disks
        try:
            with suppress(FileNotFoundError):
                target.open("r+b").close()  # fails now, and not half way, if Excel has the file open
            target.parent.mkdir(0o700, parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(dir=target.parent, prefix=PREFIX)
            targets[Path(name)] = target
            with open(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(handle)
        except OSError as error:
            raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from error
        return Path(name)

    def replace_all() -> None:
        for draft in filter(Path.exists, targets):
            draft.replace(targets[draft])

    try:
        yield write
        try:
            replace_all()
        except KeyboardInterrupt:  # some files are new already, so the rest have to follow
            replace_all()
            raise
    finally:
        for draft in targets:
            draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left behind."""
    for draft in folder.rglob(f"{PREFIX}*"):
        draft.unlink()
