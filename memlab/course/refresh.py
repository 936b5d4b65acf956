"""Run lessons again and save their outputs in place: `python -m memlab.course.refresh notebooks/*.ipynb`.

Cell ids stay as they are, and nothing about the machine or the time is saved, so a diff shows only what changed.
With `--record MODEL`, that model answers what a lesson's recording lacks, and unused replies are dropped.
With `--lang es`, a lesson runs with its Spanish data, and its outputs are saved beside that data.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from memlab._support.language import ENGLISH, LANGUAGES, MARKER
from memlab.course.lesson_data import data_file, save_outputs, translate_code
from memlab.course.live import WIDGET
from memlab.course.model import LIVE

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
files: Any = nbformat  # it has no type annotations


def refresh(
    path: Path, model: str | None = None, revision: str | None = None, language: str = ENGLISH
) -> None:
    """A lesson that fails is left as it was."""
    notebook = files.reads(path.read_text(encoding="utf-8"), as_version=4)
    if language == ENGLISH:
        run(notebook, path.parent, model, revision)
        path.write_text(files.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    elif file := data_file(notebook.cells, language):
        translate_code(notebook.cells, file)
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            Path(folder, MARKER).write_text(language, encoding="utf-8")
            run(notebook, Path(folder), model, revision)
        save_outputs(notebook.cells, file)
    else:
        raise ValueError(f"It has no data of its own in translations/{language}.")


def run(notebook: Any, folder: Path, model: str | None = None, revision: str | None = None) -> None:
    """Gives each cell its new outputs."""
    place = {"metadata": {"path": str(folder)}}
    options: Any = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    client = NotebookClient(notebook, kernel_name="python3", timeout=3600, resources=place, **options)
    with client.setup_kernel(env=os.environ | {LIVE: ""}):
        _run_unseen(client, f"__import__('memlab.course').course.model.record_with({model!r}, {revision!r})")
        for number, cell in enumerate(notebook.cells):
            client.execute_cell(cell, number, execution_count=client.code_cells_executed + 1)
        _run_unseen(client, "__import__('memlab.course').course.model.drop_unused_replies()")
    notebook.metadata = files.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata = files.from_dict({"tags": cell.metadata.tags} if cell.metadata.get("tags") else {})
        if cell.cell_type == "code":
            cell.outputs = lasting(cell.outputs)


def _run_unseen(client: Any, code: str) -> None:
    """Run code in the lesson's kernel without taking a cell number."""
    reply = client.wait_for_reply(client.kc.execute(code, silent=True))["content"]
    if reply["status"] != "ok":
        raise ValueError(reply["evalue"])


def lasting(outputs: list[Any]) -> list[Any]:
    """A widget dies with the kernel, so only its still picture stays. The loading notice leaves an empty output."""
    for output in outputs:
        output.get("data", {}).pop(WIDGET, None)
    return [output for output in outputs if output.get("data") != {}]


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="+", metavar="NOTEBOOK")
    parser.add_argument("--record", metavar="MODEL", help="a server's model, such as openai:NAME@URL")
    parser.add_argument("--revision", help="the revision of its weights, for the head of each recording")
    parser.add_argument("--lang", choices=LANGUAGES, default=ENGLISH, help="the language of the data")
    options = parser.parse_args(words)
    failed = False
    for name in options.names:
        try:
            refresh(Path(name), options.record, options.revision, options.lang)
            print(f"Saved {name}")
        except (CellExecutionError, ValueError, OSError) as error:
            print(f"{name} is unchanged, because it failed:\n{error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
