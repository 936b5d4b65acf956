"""Saving a lesson's outputs again, and what nbval makes of them."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from memlab.course import refresh

pytestmark = pytest.mark.notebook
SMALL_LESSON = [
    "from memlab.course import bars, explore, start_lesson, table; start_lesson(); import memlab",
    "with memlab.embedding.while_loading():\n    pass\ntable([{'score': 0.25}])",
    "bars({'a': 1}, alt='One bar.')",
    "explore(lambda n: f'twice is {2 * n}', n=(0, 9, 4))",
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "lesson.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in SMALL_LESSON]), path)
    assert refresh.main([str(path)]) == 0
    return path


def test_refreshing_an_unchanged_lesson_changes_no_byte(saved):
    before = saved.read_bytes()
    assert refresh.main([str(saved)]) == 0
    assert saved.read_bytes() == before
    assert b"twice is 8" in before
    assert len(nbformat.read(saved, 4).cells[1].outputs) == 1, "the loading notice leaves nothing"
    assert refresh.WIDGET.encode() not in before


def test_a_lesson_that_fails_is_left_as_it_was(tmp_path, capsys):
    path = tmp_path / "broken.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell("1 / 0")]), path)
    before = path.read_bytes()
    assert refresh.main([str(path)]) == 1
    assert path.read_bytes() == before
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_changed_result_fails_nbval_in_a_table_and_in_a_widget(saved, tmp_path):
    notebook, changed = nbformat.read(saved, 4), nbformat.read(saved, 4).cells
    changed[1].update(id="table", source=SMALL_LESSON[1].replace("0.25", "0.26"))
    changed[3].update(id="widget", source=SMALL_LESSON[3].replace("2 * n", "3 * n"))
    notebook.cells += [changed[1], changed[3]]
    nbformat.write(notebook, tmp_path / "lesson.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "-q", "--color=no", "lesson.ipynb"]
    environment = os.environ | {"PYTEST_ADDOPTS": ""}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
    assert result.stdout.startswith("....FF "), result.stdout
