"""The folder's copies of graded work. The summary shows them, and they tell what an earlier release graded."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from memlab._support.drafts import Write
from memlab.errors import InvalidInput
from memlab.grading.batch import Grade
from memlab.grading.files import LARGEST_FILE, File
from memlab.grading.folder import WORK

SHOWN = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".py", ".log", ".txt", ".md")


def keep(write: Write, out: Path, attempts: list[Grade]) -> dict[str, Path]:
    """Copy the work that was just graded. Returns where each copy, old or new, can be read, by its name."""
    copies = {path.name: path for path in out.glob(f"{WORK}/[!.]*")}
    new = {each.stamp + end: file for each in attempts if each.scores for end, file in _kept(each).items()}
    for name, file in new.items():
        content = None
        with suppress(InvalidInput):  # the file is damaged
            content = file.read()
        if content is not None:
            copies[name] = write(out / WORK / name, content)
    return copies


def same_work(old: Grade, new: Grade, out: Path) -> bool:
    """Earlier releases noted no content. Their copies tell, or else the file's name and its results."""
    if old.content:
        return old.content == new.content
    if copies := {File.on_disk(path, path.name).content for path in out.glob(f"{WORK}/{old.stamp}*")}:
        return copies == {file.content for file in _kept(new).values()}
    names = {PurePosixPath(each.file).name for each in (old, new)}
    return len(names) == 1 and (old.flag, old.by_task) == (new.flag, new.by_task)


def _kept(attempt: Grade) -> dict[str, File]:
    """The notebook, and the pictures and texts that came with it, by what follows the stamp in their names."""
    kept = {}
    for file, path in attempt.submission.latest().files.items():
        if str(file.path) == attempt.file:
            kept[".ipynb"] = file
        elif file.suffix in SHOWN and file.size <= LARGEST_FILE:
            kept["-" + re.sub(r"[^\w.]", "_", str(path))[-50:]] = file
    return kept
