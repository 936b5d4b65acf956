"""The folder that receives the book. A book lists its own files, so that the next one replaces only those."""

import shutil
from pathlib import Path

from memlab._support.folders import listed
from memlab.errors import InvalidInput

LIST = ".memlab-book"
SOURCES = ("docs", "exercises", "memlab", "notebooks")


def check_folder(folder: Path, course: Path) -> None:
    if any(folder.resolve().is_relative_to(course.resolve() / name) for name in SOURCES):
        raise InvalidInput(f"The book is made from {', '.join(SOURCES)}. Name a folder outside them.")
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file. Name a new or empty folder.")
    ours = (folder / LIST).read_text("utf-8").splitlines() if (folder / LIST).is_file() else []
    if others := sorted(set(_contents(folder)) - {LIST, *ours}):
        raise InvalidInput(
            f"{folder} holds {others[0]}, which is no part of a book. Name a new or empty folder."
        )


def fill_folder(folder: Path, site: Path, course: Path) -> None:
    check_folder(folder, course)  # again, since building takes a while
    folder.mkdir(parents=True, exist_ok=True)
    for old in listed(folder):
        if old.is_dir():
            shutil.rmtree(old)
        else:
            old.unlink()
    (folder / LIST).write_text("\n".join(_contents(site)), encoding="utf-8")
    shutil.copytree(site, folder, dirs_exist_ok=True)


def _contents(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in listed(folder, "**/*")]
