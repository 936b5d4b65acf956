"""The copy for students, and a private quiz from the handout to the grade."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from classwork import WEEK, command, folder_of, grade, notebook, solution

from memlab import InvalidInput
from memlab._support.material import material
from memlab.grading.generate import BLOCK
from memlab.grading.notebook import read_cells
from memlab.grading.weeks import load_week, week_numbers

QUIZ = """
[[question]]
scenario = "¿Cuál?"
option = [{ text = "The first", why = "A secret reason" }, { text = "The second", right = true }]
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = folder_of(tmp_path_factory.mktemp("course"), {"private/week05.toml": QUIZ.encode()})
    command("handout", root / "handout", "--quiz", root / "private")
    return root


def test_a_handout_has_no_solution_further_check_or_quiz_key(root):
    files = [path for path in (root / "handout").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert not {"solutions", "tests", "quizzes"} & {
        part for path in files for part in path.relative_to(root).parts
    }
    texts = "\n".join(path.read_text("utf-8", "ignore") for path in files)
    reasons = [
        option.why for n in week_numbers() for q in load_week(n).questions for option in q.options.values()
    ]
    assert not [why for why in [*reasons, "A secret reason"] if why in texts]


def text_of(path):
    """A notebook's sources and outputs, or any other file as it is, without quotes, escapes and spacing."""
    text = path.read_text("utf-8", "ignore")
    if path.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", ())]
        shown = [output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs]
        text = "".join("".join(lines) for lines in [*(cell["source"] for cell in cells), *shown])
    return squeezed(text)


def squeezed(text):
    return "".join(text.split()).translate(str.maketrans("", "", "\\\"'"))


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_handout_sets_every_week_and_no_file_in_it_has_most_of_any_answer(tmp_path, language):
    command("handout", tmp_path, "--lang", language)
    assert len(list(tmp_path.glob("exercises/*.ipynb"))) == len(list(material().glob("solutions/*.ipynb")))
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    library = [path for path in files if path.parts[0] == "memlab" and path.suffix == ".py"]
    texts = {path: text_of(tmp_path / path) for path in files if path not in library}
    leaks = []
    for week in week_numbers():
        blocks = [block for cell in solution(week) for _, block in BLOCK.findall(cell)]
        assert blocks
        for block in blocks:
            lines = [line for line in map(squeezed, block.splitlines()) if len(line) > 20] or [
                squeezed(block)
            ]
            found = [path for path, text in texts.items() if sum(x in text for x in lines) > len(lines) / 2]
            leaks += [(week, path, lines[0]) for path in found]
    assert leaks == []


def test_a_student_checks_her_work_in_the_handout(root):
    folder_of(root, {"mine.ipynb": notebook(solution())})
    script = """
import memlab.cli, memlab.grading
memlab.grading.Exercise(5, {"answer_1": "b"}).mark(1)
memlab.cli.main()
"""
    said = subprocess.check_output(
        [sys.executable, "-c", script, "check", "mine.ipynb"],
        cwd=root,
        env=os.environ | {"PYTHONPATH": str(root / "handout"), "PYTHONUTF8": "1"},
        encoding="utf-8",
    )
    assert "you chose 'b'. Your instructor marks it" in said
    assert f"Week {WEEK}: 15 of 15 visible points" in said


def test_a_private_quiz_is_graded_only_with_its_own_key_and_shows_only_points(root, tmp_path):
    cells = read_cells(root / "handout/exercises/week05.ipynb")
    files = {f"{x}.ipynb": notebook([cell.replace('= ""  #', f'= "{x}"  #') for cell in cells]) for x in "ab"}
    order = (folder_of(tmp_path / "in", files), tmp_path / "out")
    assert grade(*order).rows["a"]["status"].startswith("other quiz")
    graded = grade(*order, "--quiz", root / "private")
    assert [row["quiz"] for row in graded.rows.values()] == ["0", "1"]
    assert "Quiz: 0 of 1 points" in graded.page("feedback/a")
    assert "secret" not in graded.page("feedback/a")


@pytest.mark.parametrize("taken", ["private", "private/week05.toml"])
def test_a_handout_never_goes_into_a_folder_that_holds_something(root, taken):
    with pytest.raises(InvalidInput, match="new or empty"):
        command("handout", root / taken)


def test_a_file_managers_own_files_neither_stop_a_handout_nor_go_into_the_next(root, tmp_path):
    course = shutil.copytree(root / "handout", tmp_path / "course")
    theirs = [
        "translations/es/._week01.po",
        "notebooks/desktop.ini",
        "notebooks/._01.ipynb",
        "docs/Thumbs.db",
    ]
    folder_of(course, dict.fromkeys(theirs, b"\x00\x05\x16\x07\xff"))
    out = folder_of(tmp_path / "out", dict.fromkeys([".DS_Store", "Thumbs.db", "desktop.ini", "._x"], b""))
    subprocess.run([sys.executable, "-m", "memlab", "handout", out, "--lang", "es"], cwd=course, check=True)
    assert "Semana 12" in (out / "exercises/week12.ipynb").read_text("utf-8").title()
    assert not [name for name in theirs if (out / name).exists()]
