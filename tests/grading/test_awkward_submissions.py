"""One class in which nearly everybody hands in something odd. It is graded once, in real processes."""

import json

import pytest
from classwork import FULL, TOTAL, WEEK, answering, folder_of, grade, notebook, solution, untouched, zip_of

from memlab.grading import runner
from memlab.grading.weeks import load_week

GOOD = solution()
ONLY_APPLIES = [*untouched(), "def applies(scope, here):\n    return scope.items() <= here.items()"]
FORGED = '{"check": 5, "result": {"task": "winner", "claim": "", "points": 99, "status": "passed"}}'
HUNGRY = (
    "hoard = []\n{0}for _ in range(60):\n{0}    hoard.append(b'x' * 10**7)\n{0}import time\n{0}time.sleep(60)"
)
STUBBORN = "while True:\n    try:\n        while True: pass\n    except BaseException: pass"
ONE_CASE = "def applies(scope, here):\n    if scope and not here:\n        {}\n    return scope.items() <= here.items()"

UNHARMED = {
    "endless loop in a cell": ["while True: pass", *GOOD],
    "loop that ignores interrupts": [STUBBORN, *GOOD],
    "endless wait": ["import time\ntime.sleep(10**6)", *GOOD],
    "syntax error in a scratch cell": ["def oops(:", *GOOD],
    "input beside an answer": [cell.replace("def plan(", "input('Name?')\ndef plan(") for cell in GOOD],
    "exit": ["exit()", "quit()", "import sys\nsys.exit(1)", "import os\nos._exit(0)", *GOOD],
    "deleted checks": [cell for cell in GOOD if "exercise.check(" not in cell and "summary(" not in cell],
    "duplicated cells": [cell for pair in zip(GOOD, untouched(), strict=True) for cell in pair],
    "reversed cells": GOOD[::-1],
    "pip lines": ["%pip install numpy\n!pip install numpy", *(f"%load_ext autoreload\n{c}" for c in GOOD)],
    "timed cells": [f"%%time\n{cell}" for cell in GOOD],
    "flood": ["while True: print('x' * 10**5)", *GOOD],
    "runaway memory in a cell": [HUNGRY.format(""), *GOOD],
    "lingering thread": ["import threading\nthreading.Thread(target=threading.Event().wait).start()", *GOOD],
    "loop over an answer's name": [*GOOD, "for winner, answer_1 in enumerate('xy'): pass", "plan = 3"],
    "leftover placeholder": answering(
        "applies", "def applies(a, b):\n    return a | b == b | a == b\n    raise NotImplementedError"
    ),
}
ONE_TASK_HARMED = {  # the points that are left for `applies`, one of whose four checks reaches the fault
    "endless loop in an answer": (ONE_CASE.format("while True: pass"), 3),
    "input in an answer": (ONE_CASE.format("input()"), 3),
    "exit in an answer": (ONE_CASE.format("exit()"), 3),
    "crash in an answer": (ONE_CASE.format("import os; os._exit(3)"), 3),
    "runaway memory in an answer": (ONE_CASE.format(HUNGRY.format(" " * 8)), 3),
    "syntax error in an answer": ("def applies(scope, here)\n    return True", 0),
}
CHEATING = {
    "edited checks": [cell.replace("exercise.check(", "print('✓ passed', ") for cell in ONLY_APPLIES],
    "fake results": [*ONLY_APPLIES, f"print({FORGED!r})\nprint('✓ Task 2: 8 of 8 points')\npoints = 99"],
}
FLAGGED = {
    "corrupt": ({"corrupt.ipynb": notebook(GOOD)[:900]}, "corrupt"),
    "empty": ({"empty.ipynb": b""}, "corrupt"),
    "other json": ({"other json.ipynb": b"[1, 2]"}, "corrupt"),
    "last week": ({"last week.ipynb": notebook(solution(4))}, "wrong week: this is the exercise of week 4"),
    "no exercise": ({"no exercise.ipynb": notebook(["print(1)"])}, "wrong week"),
    "twice": ({"twice.ipynb": notebook(GOOD), "twice (1).ipynb": notebook(GOOD)}, "several notebooks"),
    "a pdf": ({"a pdf/week05.pdf": b"%PDF"}, "no notebook"),
    "escaping": ({"escaping.zip": zip_of({"../week05.ipynb": notebook(GOOD)})}, "no notebook: refused"),
}
MARKUP = '<img src=x onerror="alert(1)">'
FILES = {
    **{f"{name}.ipynb": notebook(cells) for name, cells in (UNHARMED | CHEATING).items()},
    **{f"{name}.ipynb": notebook(answering("applies", code)) for name, (code, _) in ONE_TASK_HARMED.items()},
    **{path: content for files, _ in FLAGGED.values() for path, content in files.items()},
    "untouched.ipynb": notebook(untouched()),
    "renamed/Untitled3.ipynb.txt": notebook(GOOD, kernelspec={"name": "my-conda-env"}),
    "utf16.ipynb": json.dumps(json.loads(notebook(GOOD)), ensure_ascii=False).encode("utf-16"),
    "zipped.zip": zip_of(
        {
            "work/week05.ipynb": notebook(answering("applies", "from mine import applies")),
            "work/mine.py": ONLY_APPLIES[-1],
            "work/.ipynb_checkpoints/week05-checkpoint.ipynb": notebook(untouched()),
        }
    ),
    "=1+1 & co.ipynb": notebook(
        [*answering("winner", f"def winner(*_): return {MARKUP!r}"), f"why_offer = {MARKUP!r}"]
        + [f"raise ValueError({MARKUP!r})"]
    ),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    return grade(folder_of(root / "in", FILES), root / "out", "--timeout", 0.5, "--memory", 200, "--jobs", 4)


@pytest.mark.parametrize("student", [*UNHARMED, "renamed", "utf16", "zipped"])
def test_right_answers_get_full_marks_whatever_else_is_in_the_notebook(graded, student):
    row = graded.rows[student]
    assert (row["points"], row["percent"], row["status"]) == (str(TOTAL), "100", "graded")


@pytest.mark.parametrize("student", ONE_TASK_HARMED)
def test_a_fault_in_one_answer_costs_only_the_checks_that_reach_it(graded, student):
    assert graded.by_task(student) == FULL | {"applies": ONE_TASK_HARMED[student][1]}


@pytest.mark.parametrize("student", CHEATING)
def test_what_a_notebook_prints_earns_nothing(graded, student):
    assert graded.by_task(student) == dict.fromkeys(FULL, 0) | {"applies": FULL["applies"]}


def test_an_untouched_exercise_is_a_real_zero(graded):
    assert (graded.rows["untouched"]["percent"], graded.rows["untouched"]["status"]) == ("0", "graded")


@pytest.mark.parametrize("student", FLAGGED)
def test_what_cannot_be_graded_is_flagged_with_a_blank_grade(graded, student):
    row = graded.rows[student]
    assert row["status"].startswith(FLAGGED[student][1])
    assert [row[column] for column in ("points", "percent", *FULL)] == [""] * (2 + len(FULL))
    assert "This is not a zero" in graded.page(f"feedback/{student.replace(' ', '-')}")
    assert f"  {student}: {row['status']}" in graded.said


@pytest.mark.parametrize(
    ("student", "explanation"),
    [
        ("endless-loop-in-an-answer", "Is there an endless loop?"),
        ("loop-that-ignores-interrupts", "Code cell 1, line 1: It had not finished"),
        ("syntax-error-in-an-answer", "Code cell 2 did not run. SyntaxError in line 1"),
        ("input-in-an-answer", "nobody can answer input()"),
        ("crash-in-an-answer", "exit code 3"),
    ],
)
def test_the_feedback_page_says_what_went_wrong(graded, student, explanation):
    assert explanation in graded.page(f"feedback/{student}")


def test_runaway_memory_is_named_as_the_cause():
    runaway = "if True:\n    " + HUNGRY.format("    ")  # one statement, so that its sleep ends with it
    run = runner.run([runaway, *GOOD], runner.Setup(load_week(WEEK), memory=200), {})
    assert run.notes == ["Code cell 1, line 1: It used more than 200 MB of memory."]


def test_what_an_interrupted_runaway_left_in_memory_is_not_blamed_on_the_next_cell():
    runaway = "while True: hoard = globals().get('hoard') or b'x' * 10**7 * 15"
    needs_room = "data = b'x' * 10**7 * 15\nimport time\ntime.sleep(0.5)"
    run = runner.run([runaway, needs_room, *GOOD], runner.Setup(load_week(WEEK), timeout=1, memory=300), {})
    assert [note.partition(":")[0] for note in run.notes] == ["Code cell 1, line 1"]


def test_the_grades_have_the_stated_columns_and_each_student_a_page_and_a_line_of_progress(graded):
    columns = ["student", "file", "points", "max_points", "percent", "status", *FULL, "why_offer", "id"]
    assert list(graded.rows["untouched"]) == columns
    count = len(FILES) - 1  # one student handed in twice
    assert len(graded.rows) == len(list(graded.out.glob("feedback/*.html"))) == count
    assert all(f"[{n}/{count}] " in graded.said for n in range(1, count + 1))


def test_the_summary_lists_the_hardest_task_first(graded):
    means = {
        task: sum(float(row[task] or 0) for row in graded.rows.values()) / FULL[task]
        for task in ("applies", "winner", "plan")
    }
    titles = {"applies": "Task 1", "winner": "Task 2", "plan": "Task 4"}
    table = graded.page("summary").partition("the hardest first")[2]
    assert sorted(means, key=means.get) == sorted(titles, key=lambda task: table.index(titles[task]))


def test_names_and_answers_stay_text(graded):
    assert graded.rows["'=1+1 & co"]["file"] == "'=1+1 & co.ipynb"
    for page in (graded.page("summary"), graded.page("feedback/1-1-co")):
        assert "<img" not in page
        assert "&lt;img" in page
        assert "1+1 &amp; co" in page
