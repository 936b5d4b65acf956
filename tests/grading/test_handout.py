"""The copy for students, also for Colab, Codespaces and Binder, and a private quiz from the handout to the grade."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import nbformat
import pytest
import yaml
from classwork import WEEK, command, folder_of, grade, notebook, solution
from IPython.core.inputtransformer2 import TransformerManager
from packaging.requirements import Requirement

from memlab import InvalidInput
from memlab._support.language import language_of
from memlab._support.material import material
from memlab.grading.generate import BLOCK
from memlab.grading.notebook import read_cells
from memlab.grading.weeks import load_week, week_numbers

QUIZ = """
[[question]]
scenario = "¿Cuál?"
option = [{ text = "The first", why = "A secret reason" }, { text = "The second", right = true }]
"""
ADDRESS = "https://github.com/example/course"
COLAB = {
    "ipykernel": "6.17.1",
    "ipython": "7.34.0",
    "ipywidgets": "7.7.1",
    "matplotlib": "3.10.0",
    "numpy": "2.1.3",
    "pillow": "11.3.0",
    "psutil": "5.9.5",
    "rich": "13.9.4",
    "sentence-transformers": "5.7.0",
    "transformers": "5.15.0",
}


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosted")
    command("handout", folder, "--lang", "es", "--address", f" {ADDRESS}/")
    return folder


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
def test_a_handout_sets_every_week_and_no_file_in_it_has_most_of_any_answer(root, handout, language):
    folder = handout if language == "es" else root / "handout"
    assert len(list(folder.glob("exercises/*.ipynb"))) == len(list(material().glob("solutions/*.ipynb")))
    files = [
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
    ]
    library = [path for path in files if path.parts[0] == "memlab" and path.suffix == ".py"]
    texts = {path: text_of(folder / path) for path in files if path not in library}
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


def install_cell(handout):
    return nbformat.read(handout / "exercises/week05.ipynb", 4).cells[1].source


def test_every_notebook_is_valid_and_its_first_code_installs_the_course(handout):
    paths = list(handout.glob("*/*.ipynb"))
    assert len(paths) >= 29
    for path in paths:
        content = nbformat.read(path, 4)
        nbformat.validate(content)
        assert next(cell for cell in content.cells if cell.cell_type == "code").source == install_cell(
            handout
        )


@pytest.mark.parametrize("is_installed", [False, True])
def test_a_lone_notebook_installs_only_what_is_missing_and_keeps_its_language(
    handout, is_installed, tmp_path, monkeypatch
):
    class Shell:
        def run_line_magic(self, *words):
            magics.append(words)

    magics = []
    monkeypatch.chdir(tmp_path)
    code = TransformerManager().transform_cell(install_cell(handout))
    exec(code if is_installed else code.replace("import memlab", "import not_there"), {"get_ipython": Shell})
    assert magics == ([] if is_installed else [("pip", f'install -q "memlab[lessons] @ git+{ADDRESS}"')])
    assert language_of(tmp_path) == ("en" if is_installed else "es")


def test_the_install_cell_changes_no_grade(handout, tmp_path):
    files = {"a.ipynb": notebook(solution()), "b.ipynb": notebook([install_cell(handout), *solution()])}
    plain, hosted = grade(folder_of(tmp_path / "in", files), tmp_path / "out").rows.values()
    assert (hosted["percent"], hosted["status"]) == (plain["percent"], plain["status"])


def test_installing_replaces_nothing_that_colabs_kernel_has_loaded(handout):
    project = tomllib.loads((handout / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    assert [name for name, version in COLAB.items() if version not in wanted[name]] == []


def test_codespaces_and_binder_get_their_files_and_the_readme_links_to_all_three(handout):
    container = json.loads((handout / ".devcontainer.json").read_text("utf-8"))
    assert (handout / container["customizations"]["codespaces"]["openFiles"][0]).is_file()
    environment = yaml.safe_load((handout / "environment.yml").read_text("utf-8"))
    assert {"pip": ["-e .[lessons]"]} in environment["dependencies"]
    last_line = (handout / "README.md").read_text("utf-8").splitlines()[-1]
    assert last_line.startswith("Para empezar")
    assert last_line.count("/example/course") == 3


@pytest.mark.parametrize(
    "address",
    [
        "example/course",
        "git@github.com:example/course.git",
        "https://me:secret@example.org/course",
        f"{ADDRESS}/tree/main",
        'https://example.org/a"; rm x',
        "https://example.org/{name}",
    ],
)
def test_an_address_that_students_cannot_install_from_is_refused_before_anything_is_written(
    address, tmp_path
):
    with pytest.raises(InvalidInput, match="public git repository"):
        command("handout", tmp_path / "course", "--address", address)
    assert not (tmp_path / "course").exists()
