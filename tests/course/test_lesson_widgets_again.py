"""A reader runs a whole lesson, and then goes back to a widget or a figure and runs its cell again."""

import ast
import json

import pytest
from cells import names, own_names

from memlab._support.material import material


@pytest.mark.parametrize("path", sorted(material().glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_no_later_cell_rebinds_a_name_that_a_widget_or_a_figure_reads(path):
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    sources = ["".join(cell["source"]) for cell in cells]
    for number, cell in enumerate(cells):
        if any(sign in str(cell["outputs"]) for sign in ("a still picture", "image/png")):
            read = names(sources[number], ast.Load) - own_names(sources[number])
            for later in sources[number + 1 :]:
                assert not read & names(later, ast.Store), f"{sources[number]}\n\nis changed by\n\n{later}"
