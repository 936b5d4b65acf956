"""`memlab lab` and `memlab fetch`: copy the course for a student, open it, and download its model."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from memlab._support.folders import listed
from memlab._support.language import ENGLISH, MARKER, known, language_of, speaking, tr
from memlab._support.material import PACKAGE, is_installed, material
from memlab.cli.editions import may_update, places_for_lessons
from memlab.cli.files import trying_to
from memlab.errors import InvalidInput
from memlab.llm.loading import parse_description

START_PAGE = "notebooks/00_start_here.ipynb"
SETTINGS = Path(__file__).with_name("jupyter")  # defaults for JupyterLab: it does not ask about its news


def lab(
    context: typer.Context,
    folder: Annotated[str | None, typer.Argument(help="Where to copy the course.")] = None,
    open: Annotated[bool, typer.Option(help="Start JupyterLab. Other options go to it.")] = True,
    model: Annotated[
        str | None, typer.Option(help="A live model in place of the replays, such as ollama:llama3.2.")
    ] = None,
    lang: Annotated[str | None, typer.Option(help="The language of the course: en or es.")] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Add this version's lessons beside older ones, without asking.")
    ] = False,
) -> None:
    """Open the course. With a folder, or outside a checkout, copy it first; your own work is never overwritten."""
    options = context.args
    if folder and folder.startswith("-"):
        options.insert(0, folder)
        folder = None
    if model:
        parse_description(model)  # a mistake is reported now, and not in the first lesson
        os.environ["MEMLAB_MODEL"] = model
    place = lessons = material()
    if folder or is_installed() or (lang and lang != language_of(place / "notebooks")):
        usual = "memlab-course" if lang in (None, ENGLISH) else f"memlab-course-{lang}"
        place = Path(folder or usual).expanduser()
        language = _language_for(place, lang)
        with speaking(language):
            *older, lessons = places_for_lessons(place)
            if not older or (lessons / START_PAGE).exists() or update or may_update(place, lessons):
                _copy_and_report(lessons, language)
            else:
                lessons = older[-1]  # and nothing is added to it, which would mix two versions
    if open:
        raise typer.Exit(open_lab(place, options, lessons.relative_to(place) / START_PAGE))


def fetch(folder: Annotated[Path | None, typer.Argument(help="Also save a copy here.")] = None) -> None:
    """Download the embedding model. A copy in a folder serves machines with no network."""
    from memlab.embedding import MODEL_FOLDER, SentenceEmbedder

    model = SentenceEmbedder().load()
    if folder:
        with trying_to(f"save the model in {folder}"):
            model.save(str(folder), create_model_card=False)
        typer.echo(f"Saved. To use this copy, set {MODEL_FOLDER}={folder}")
    else:
        typer.echo("The embedding model is ready.")


def _language_for(folder: Path, asked: str | None) -> str:
    """A copy stays in the language that it was made in, since its files are never replaced."""
    source = language_of(material() / "notebooks")
    held = language_of(folder / "notebooks") if (folder / START_PAGE).exists() else None
    language = known(asked or held or source)
    if held not in (None, language):
        raise InvalidInput(f"{folder} holds the course in {held!r}. For {language!r}, name another folder.")
    if source not in (ENGLISH, language):
        raise InvalidInput(f"This handout has the course only in {source!r}.")
    return language


def _copy_and_report(place: Path, language: str) -> None:
    copied, kept = copy_course(place, language)
    typer.echo(tr(f"The course is in {place}: {copied} files copied, {kept} of yours left as they were."))


def copy_course(folder: Path, language: str = ENGLISH) -> tuple[int, int]:
    """Copy the lessons and exercises that are not there yet. Returns how many files were copied, and kept."""
    copied = kept = 0
    with trying_to(f"copy the course into {folder}"):
        if language != ENGLISH:
            from memlab.course.translating import mark_language, translated

            mark_language(folder, language)
        for source in [*listed(material(), "exercises/*.ipynb"), *listed(material(), "notebooks/**/*")]:
            relative = source.relative_to(material())
            is_hidden = any(part.startswith((".", "__")) for part in relative.parts)
            if source.is_dir() or is_hidden or source.name == MARKER:
                continue
            target = folder / relative
            if os.path.lexists(target):
                kept += 1
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if language != ENGLISH and source.suffix == ".ipynb":
                target.write_bytes(translated(source.read_text("utf-8"), language).encode())
            else:
                shutil.copyfile(source, target)
            copied += 1
    return copied, kept


def keep_still_pictures(model: dict[str, Any], **ignored: Any) -> None:
    """JupyterLab calls this before it saves. A widget dies with its kernel, so only its still picture is saved."""
    for cell in model["content"]["cells"] if model["type"] == "notebook" else ():
        for output in cell.get("outputs", ()):
            if "text/html" in output.get("data", ()):
                output["data"].pop("application/vnd.jupyter.widget-view+json", None)


def open_lab(folder: Path, options: Sequence[str], page: Path) -> int:
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder.resolve()}"]
    command += [
        f"--LabApp.default_url=/lab/tree/{page.as_posix()}",
        f"--FileContentsManager.pre_save_hook={__name__}.keep_still_pictures",
        *(["--allow-root"] if is_root else []),
        *options,
    ]
    folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(SETTINGS)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, folders))
    os.environ.setdefault("PYTHONSTARTUP", str(PACKAGE / "course" / "kernel_start.py"))
    if os.name != "nt":
        sys.stdout.flush()
        os.execv(sys.executable, command)  # so that Ctrl-C reaches JupyterLab alone
    return subprocess.call(command)
