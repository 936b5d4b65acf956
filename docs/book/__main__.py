"""The command: build the book in each language, check it, and put it in a folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from book.checking import faults
from book.folder import check_folder, fill_folder
from book.pages import HERE, write_pages
from memlab._support.language import LANGUAGES
from memlab.errors import MemlabError


def build(course: Path, work: Path) -> Path:
    """Returns the site, which lies in the folder `work`."""
    site = work / "site"
    for language in LANGUAGES:
        print(f"Building {language}/ ...", file=sys.stderr, flush=True)
        write_pages(course, work / language, language)
        command = [sys.executable, "-m", "sphinx", "--quiet", "--conf-dir", str(HERE)]
        command += ["--define", f"language={language}", "--doctree-dir", str(work / f"{language}-doctrees")]
        command += [str(work / language), str(work / f"{language}-html")]
        if subprocess.call(command, env=os.environ | {"PYTHONPATH": str(HERE.parent)}):
            raise MemlabError(f"Sphinx could not build {language}/; the cause is above.")
        shutil.copytree(work / f"{language}-html", site / language)  # MyST-NB leaves its own files beside it
    shutil.copy(HERE / "templates/choose.html", site / "index.html")
    (site / ".nojekyll").touch()  # or GitHub Pages would leave out the folder _static
    return site


def book(folder: Annotated[Path, typer.Argument(help="A new or empty folder, or an earlier book.")]) -> None:
    """Build the lessons, the exercises and the manual as a static site, in English and in Spanish."""
    course = HERE.parents[1]
    try:
        check_folder(folder, course)
        with TemporaryDirectory() as work:
            fill_folder(folder, build(course, Path(work)), course)
    except (MemlabError, OSError) as error:
        sys.exit(f"Error: {error}")
    if found := faults(folder):
        sys.exit("\n".join([*found, f"The book is in {folder}, but it has the faults above."]))
    print(f"The book is ready, and its links are sound. Open {folder / 'index.html'}.")


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(book)
    app(prog_name="python run.py book")
