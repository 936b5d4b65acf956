"""Lets each notebook of a handout run alone, as on Colab, by installing the course from the instructor's address."""

import json
import re
from pathlib import Path

from memlab._support.folders import listed
from memlab._support.language import MARKER
from memlab.errors import InvalidInput
from memlab.grading.output import render

# It goes into a shell command in every notebook, so it holds nothing that a shell reads, and no password.
ADDRESS = re.compile(r"(https?://[\w.:-]+|file://)(/[\w.~-]+)+", re.ASCII)
GITHUB = re.compile(r"https://github\.com/([^/]+/[^/]+?)(\.git)?")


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
    """Put an install cell under each notebook's title and, for GitHub, three links in the README."""
    source = render("install.txt", language, address=address, marker=MARKER).decode()
    cell: dict[str, object] = {"cell_type": "code", "id": "install", "metadata": {}, "execution_count": None}
    for path in [*listed(folder, "notebooks/*.ipynb"), *listed(folder, "exercises/*.ipynb")]:
        notebook = json.loads(path.read_text("utf-8"))
        notebook["cells"].insert(1, cell | {"outputs": [], "source": source.splitlines(True)})
        path.write_bytes(json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False).encode())
    if found := GITHUB.fullmatch(address):
        with (folder / "README.md").open("ab") as readme:
            readme.write(render("links.txt", language, name=found[1]))
