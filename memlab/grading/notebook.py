"""Reads and writes notebooks. In one that is read, only the source of the code cells counts."""

import json
import re
from pathlib import Path
from typing import Any

from memlab._support.language import ENGLISH, LANGUAGES, phrase
from memlab.errors import InvalidInput
from memlab.grading.files import File, fitting, in_folder

Cell = dict[str, Any]
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def new_cell(kind: str, source: str, *tags: str) -> Cell:
    metadata = {"tags": list(tags)} if tags else {}
    cell: Cell = {"cell_type": kind, "metadata": metadata, "source": source.splitlines(True)}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def new_notebook(cells: list[Cell]) -> str:
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells, start=1)]
    return as_saved({"cells": numbered, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5})


def as_saved(notebook: dict[str, Any]) -> str:
    """The text that Jupyter would save."""
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def code_cells(content: bytes) -> list[str]:
    """The source of each code cell."""
    try:
        cells = json.loads(content)["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        reason = phrase("it has no list of cells")
        if isinstance(error, json.JSONDecodeError):
            reason = phrase(f"its JSON is broken at line {error.lineno}")
        raise InvalidInput(phrase(f"not a readable notebook: {reason}")) from error


def language_in(content: bytes) -> str:
    """The language that a readable notebook was handed out in. It decides that of the feedback, and nothing else."""
    match json.loads(content):
        case {"metadata": {"memlab": {"language": str(language)}}} if language in LANGUAGES:
            return language
    return ENGLISH


def read_cells(path: Path) -> list[str]:
    if not path.is_file():
        raise InvalidInput(phrase("there is no such file"))
    return code_cells(File.on_disk(path, path.name).read())


def unreadable_cell(number: int, error: BaseException) -> str:
    reason = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        reason = phrase(f"{type(error).__name__} in line {error.lineno}: {error.msg}")
    return phrase(f"Code cell {number} did not run. {reason}")


def files_beside(path: Path, cells: list[str]) -> dict[str, bytes]:
    """What a student would hand in with a notebook: the modules in its folder, and what its code names."""
    path, code = path.resolve(), "\n".join(cells)

    def is_used(each: Path) -> bool:
        is_named = each.name != "memlab" and bool(re.search(rf"\b{re.escape(each.name)}\b", code))
        is_inside = each.parent != path.parent  # a folder comes whole
        return each != path and not each.is_symlink() and (is_inside or is_named or each.suffix == ".py")

    return fitting({str(file.path): file for file in in_folder(path.parent, is_used)})[0]
