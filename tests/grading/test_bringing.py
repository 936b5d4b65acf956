"""A later exercise starts from the student's earlier notebook, or from a solution that her instructor released."""

import shutil
from unittest import mock

import pytest
from classwork import folder_of, grade, notebook, solution, untouched
from IPython.core.interactiveshell import InteractiveShell

from memlab import InvalidInput
from memlab._support.language import speaking
from memlab._support.material import material
from memlab.grading import Exercise
from memlab.grading.bringing import CALL, definitions
from memlab.grading.exercise import GRADING

UNFINISHED = "def answer():\n    raise NotImplementedError  # replace this line with your code"


@pytest.fixture(autouse=True)
def in_her_exercises(tmp_path, monkeypatch):
    (tmp_path / "exercises").mkdir()
    monkeypatch.chdir(tmp_path / "exercises")


@pytest.fixture
def found(tmp_path):
    return lambda cells: definitions(
        folder_of(tmp_path, {"a.ipynb": notebook(cells)}) / "a.ipynb", ["answer"]
    )


def after_running(cell, **namespace):
    """What a cell that brings code holds once it has run."""
    with mock.patch.object(InteractiveShell, "instance") as shell:
        exec(cell, {"exercise": Exercise(12, namespace)})
    asked = shell().set_next_input.call_args
    assert not asked or asked.kwargs == {"replace": True}
    return asked.args[0] if asked else cell


def answered(week, folder=""):
    """The solution's answers, with the exercise's own cells for bringing code, each run once."""
    calls = iter(cell.replace(f'{CALL}"', f'{CALL}"{folder}') for cell in untouched(week) if CALL in cell)
    return [after_running(next(calls)) if CALL in cell else cell for cell in solution(week)]


def percent_by_checks(tmp_path, week, **students):
    files = {f"{name}.ipynb": notebook(cells) for name, cells in students.items()}
    graded = grade(folder_of(tmp_path / "in", files), tmp_path / "out", "--leave-out", "rubric", week=week)
    return {name: float(row["percent"]) for name, row in graded.rows.items()}


def test_a_definition_comes_with_all_that_it_uses_and_with_no_experiment(found):
    used = [
        "import functools",
        "from math import *",
        "import os.path",
        'WORDS = {"año": 1}  # hers',
        'WORDS["day"] = 2',
        "@functools.cache\ndef helper(model):\n    return [os.sep + word for word in WORDS], model, pi",
        "class answer:\n    def say(self):\n        return helper(1)",
    ]
    experiments = ["import json", "model = input()", "%time print(answer())", "word = answer()", "broken("]
    assert found([*experiments[:2], "\n".join(used[:5]), *used[5:], *experiments[2:]]) == used


def test_data_comes_with_the_statements_that_fill_it(found):
    used = ["PLOTS = {}", "PLOTS.update(A1=1)", "for row in 'BC':\n    PLOTS[row] = 2", "answer = PLOTS"]
    experiments = ["PLOTS.get('A1')", "seen[answer] = 1", "with exercise.trying():\n    PLOTS['Z'] = 0"]
    assert found([*used, *experiments]) == used


def test_an_earlier_version_stays_behind_unless_something_is_built_on_it(found):
    first, user, second = "def helper(): return 1", "def answer(): return helper()", "def helper(): return 2"
    assert found([first, user, second]) == [user, second]
    grown = ["class answer: ...", "class answer(answer): ..."]
    assert found(grown) == grown


def test_what_a_notebook_brought_is_not_passed_on(found):
    own = "class answer(Base):\n    pass"
    assert found(['# exercise.bring("b.ipynb", "Base")\nclass Base: ...', own]) == [own]


@pytest.mark.parametrize("order", [1, -1])
def test_a_placeholder_that_was_left_beside_the_answer_does_not_replace_it(found, order):
    exec("\n".join(found([UNFINISHED, "def answer():\n    return 7"][::order])), namespace := {})
    assert namespace["answer"]() == 7


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["def other(): ..."], "does not define answer"),
        (["def answer(:"], "Code cell 1 did not run. SyntaxError"),
        ([UNFINISHED.replace("answer", "helper"), "answer = helper"], "its helper still has the line"),
    ],
)
def test_unfinished_work_is_refused_with_its_cause(found, cells, cause):
    with pytest.raises(InvalidInput, match=cause):
        found(cells)


@pytest.mark.parametrize(
    ("content", "language", "said"),
    [
        (None, "en", "week11.ipynb: there is no such file"),
        (None, "es", "week11.ipynb: no existe ese archivo"),
        (b"{", "en", "week11.ipynb: not a readable notebook"),
        (notebook(untouched(11)), "en", "Bring MyAgent from a finished notebook"),
        (notebook(untouched(11)), "es", "week11.ipynb: MyAgent todavía tiene"),
    ],
    ids=range(5),
)
def test_with_nothing_to_bring_the_cell_stays_and_says_why(tmp_path, capsys, content, language, said):
    folder_of(tmp_path, {"exercises/week11.ipynb": content} if content else {})
    [cell] = [cell for cell in untouched(12) if CALL in cell]
    with speaking(language), mock.patch("IPython.display.display", print):
        assert after_running(cell) == cell
    assert said in capsys.readouterr().out


def test_the_grader_brings_nothing(tmp_path):
    folder_of(tmp_path, {"exercises/week11.ipynb": notebook(solution(11))})
    [cell] = [cell for cell in untouched(12) if CALL in cell]
    assert after_running(cell, **{GRADING: True}) == cell != after_running(cell)


@pytest.mark.parametrize("week", [12, 13])
def test_missing_or_faulty_earlier_work_costs_nothing_before_the_project(tmp_path, week):
    without = answered(week)
    faults = ["def supports(said, claim):\n    return True", "def run_loop(*args):\n    return 1 / 0"]
    folder_of(tmp_path, {"exercises/week11.ipynb": notebook([*solution(11), *faults])})
    faulty = answered(week)
    assert all(fault in "".join(faulty) for fault in faults)
    assert percent_by_checks(tmp_path, week, ana=without, iker=faulty) == {"ana": 100, "iker": 100}


def test_the_project_is_graded_alone_whether_it_starts_from_her_work_or_from_released_solutions(tmp_path):
    for week in (11, 12, 13):
        folder_of(tmp_path, {f"exercises/week{week}.ipynb": notebook(answered(week))})
    shutil.copytree(material() / "solutions", tmp_path / "solutions")
    students = {"ana": answered(14), "iker": answered(14, "../solutions/")}
    shutil.rmtree(tmp_path / "solutions")
    for path in tmp_path.glob("exercises/*"):
        path.unlink()
    assert percent_by_checks(tmp_path, 14, **students) == {"ana": 100, "iker": 100}


def test_the_first_line_of_a_cell_brings_its_code_again(tmp_path):
    folder_of(tmp_path, {"exercises/año 11.ipynb": notebook(["answer = 1"])})
    first = after_running('exercise.bring("año 11.ipynb", "answer")')
    folder_of(tmp_path, {"exercises/año 11.ipynb": notebook(["answer = 2"])})
    assert after_running(first.removeprefix("# ")) == first.replace("= 1", "= 2") != first


@pytest.mark.notebook
@pytest.mark.parametrize("week", [12, 13])
def test_an_answered_exercise_runs_to_its_end_without_the_earlier_work(exercise_kernel, week):
    cells = answered(week)
    outputs = exercise_kernel.run_cleanly(*cells)
    [waiting] = [shown for cell, shown in zip(cells, outputs, strict=True) if CALL in cell]
    assert "○ Bring MyAgent" in waiting[0].data["text/plain"]
    assert "○" not in outputs[-1][0].data["text/plain"]
