"""A week's folder: only its owner may read it, and only one command may use it at a time."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

Say = Callable[[str], None]
WORK = "graded-work"  # has a copy of each graded notebook
RESULTS = ("feedback", "feedback.zip", WORK)  # what a run writes that could pass for a submission
EXPORT, FILLED = ".export.csv", "gradebook.csv"  # the gradebook as it was exported, and with the grades
WRITTEN = (*RESULTS, EXPORT, FILLED, "grades.csv", "marks-week*.csv", "record.json", "summary.html")


@contextmanager
def held(folder: Path, say: Say) -> Iterator[None]:
    """Wait until no other command uses the folder, and keep the others out meanwhile."""
    lock = FileLock(folder / ".lock", mode=0o600)
    try:
        acquired = lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another memlab command that is using {folder}.")
        acquired = lock.acquire()
    with acquired:
        yield


def make_private(folder: Path) -> None:
    """An earlier release, a copy or a spreadsheet may have left the files for anyone to read."""
    written = [path for name in WRITTEN for path in folder.glob(name)]
    for path in [folder, *written, *(inner for each in written for inner in each.glob("*"))]:
        if os.name == "posix" and (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)
