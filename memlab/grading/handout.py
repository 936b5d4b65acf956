"""`memlab handout`: a copy of the course that installs and runs by itself, and gives no answer away."""

import json
import re
import shutil
from pathlib import Path

import polib

from memlab._support.folders import is_clutter, listed
from memlab._support.language import MARKER
from memlab._support.material import PACKAGE, material
from memlab.errors import InvalidInput, NotFound
from memlab.grading.generate import for_students
from memlab.grading.notebook import as_saved, new_cell
from memlab.grading.output import render
from memlab.grading.weeks import stem, visible_file, week_numbers

SET_UP = ("run.py", "pyproject.toml", "constraints.txt", "LICENSE")
# What Codespaces and Binder read, and what keeps an installation out of the instructor's repository.
HOSTED = {
    ".devcontainer.json": "codespaces.json",
    "environment.yml": "binder.yml",
    ".gitignore": "ignored.txt",
}
LEFTOVERS = shutil.ignore_patterns("material", "*.db", "*.db-*", "Untitled*", "*-Copy[0-9]*")  # from using it
# An address goes into a shell command in every notebook, so it holds nothing that a shell reads, and no password.
ADDRESS = re.compile(r"(https?://[\w.:-]+|file://)(/[\w.~-]+)+", re.ASCII)
GITHUB = re.compile(r"https://github\.com/([^/]+/[^/]+?)(\.git)?")


def write_handout(folder: Path, quizzes: Path | None = None) -> None:
    """`quizzes` is a folder of private quizzes. Their questions take the place of the published ones."""
    trees = {"memlab": PACKAGE, "notebooks": material() / "notebooks", "docs": material() / "docs"}
    inside_the_course = any(map(folder.resolve().is_relative_to, trees.values()))
    if inside_the_course or folder.is_file() or listed(folder):
        raise InvalidInput(f"{folder} has to be a new or empty folder, outside memlab, notebooks and docs.")
    private = {n: path for n in week_numbers() if quizzes and (path := quizzes / f"{stem(n)}.toml").exists()}
    if quizzes and not private:
        raise NotFound(f"{quizzes} is not a folder with a quiz such as week03.toml.")
    exercises = {number: for_students(number, private.get(number)) for number in week_numbers()}
    (folder / "exercises/checks").mkdir(parents=True)
    for name, source in trees.items():
        shutil.copytree(source, folder / name, ignore=_left_behind)
    for name in SET_UP:
        shutil.copy(material() / name, folder)
    for number, notebook in exercises.items():
        (folder / "exercises" / f"{stem(number)}.ipynb").write_bytes(notebook.encode())
        shutil.copy(visible_file(number), folder / "exercises/checks")
    for path in listed(material(), "exercises/challenge.*"):
        shutil.copy(path, folder / "exercises")
    for name, template in HOSTED.items():
        (folder / name).write_bytes(render(template))
    _copy_catalogues(folder)
    (folder / "README.md").write_bytes(render("handout.md"))


def checked_address(address: str) -> str:
    address = address.strip().rstrip("/")
    is_a_page = address.startswith("https://github.com/") and not GITHUB.fullmatch(address)
    if is_a_page or not ADDRESS.fullmatch(address):
        raise InvalidInput(
            "The address must be that of a public git repository, with no password and no branch, "
            "such as https://github.com/YOU/course."
        )
    return address


def add_address(folder: Path, address: str, language: str) -> None:
    """Let each notebook run alone, as on Colab, with a cell that installs the course. Add GitHub's links."""
    source = render("install.txt", language, address=address, marker=MARKER).decode()
    for path in [*listed(folder, "notebooks/*.ipynb"), *listed(folder, "exercises/*.ipynb")]:
        notebook = json.loads(path.read_text("utf-8"))
        notebook["cells"].insert(1, new_cell("code", source) | {"id": "install"})
        path.write_bytes(as_saved(notebook).encode())
    if found := GITHUB.fullmatch(address):
        with (folder / "README.md").open("ab") as readme:
            readme.write(render("links.txt", language, name=found[1]))


def _left_behind(folder: str, names: list[str]) -> set[str]:
    return {*filter(is_clutter, names), *LEFTOVERS(folder, names)}


def _copy_catalogues(folder: Path) -> None:
    """Without the passages that only a quiz's key has, which would give its answers away."""
    for source in listed(material(), "translations/*/*.po"):
        catalogue = polib.pofile(str(source), encoding="utf-8", wrapwidth=0)
        catalogue[:] = [e for e in catalogue if not any("/quizzes/" in path for path, _ in e.occurrences)]
        copy = folder / source.relative_to(material())
        copy.parent.mkdir(parents=True, exist_ok=True)
        catalogue.save(str(copy))
    for source in listed(material(), "translations/*/*"):
        if source.suffix in (".toml", ".json"):
            shutil.copy(source, folder / source.relative_to(material()))
