"""Right answers keep their points, however the notebook arrives at them and whatever the machine does."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from classwork import FULL, answering, command, folder_of, grade, notebook, run, solution, untouched, zip_of

from memlab.errors import MemlabError
from memlab.grading.isolated import forking, processes, sandbox

RIGHT = "def applies(scope, here):\n    return scope.items() <= here.items()\n"
NEEDING = "def applies(scope, here):\n    return {} and scope.items() <= here.items()\n"
HEAD, BODY = RIGHT.splitlines(keepends=True)
WAYS = {
    "append": [f"%%writefile m.py\n{HEAD}", f"%%writefile -a m.py\n{BODY}", "from m import applies"],
    "package": [
        "!pip install -q not_here && mkdir pkg",
        f"%%writefile pkg/helper.py\n{RIGHT}",
        "from pkg.helper import applies",
    ],
    "folder made by hand": [f"%%writefile a/b/helper.py\n{RIGHT}", "from a.b.helper import applies"],
    "variable in a cell magic": ["name = 'm'", f"%%writefile {{name}}.py\n{RIGHT}", "from m import applies"],
    "timed cell": [f"%%time\nA = 1\n{NEEDING.format('A')}", "%%time\nA = [A for _ in range(2)]"],
    "folder": ["%mkdir work", "%cd work", f"%%writefile m.py\n{RIGHT}", "from m import applies"],
    "run": [f"%%writefile m.py\n{RIGHT}", "%run m.py"],
    "await": ["import asyncio\nA = await asyncio.sleep(0, 1)", NEEDING.format("A == 1")],
    "running loop": [
        "import asyncio\nT = asyncio.create_task(asyncio.sleep(0, 1))",
        "await T",
        NEEDING.format("T.done()"),
    ],
    "task in an answer": ["import asyncio", NEEDING.format("asyncio.create_task(asyncio.sleep(0))")],
    "capture": ["%%capture out\nprint('hi')\n" + NEEDING.format("out.stdout.strip() == 'hi'")],
    "value of a magic": [
        "A = %time 1\n%env B=2\nimport os",
        NEEDING.format("(A, os.environ['B']) == (1, '2')"),
    ],
    "shell": [
        "word = 'a{b}'\n!echo {word}> said.txt",
        "A = !echo 1",
        NEEDING.format("A == ['1'] and 'a{b}' in open('said.txt').read()"),
    ],
    "last result": ["40 + 2", "A = _", NEEDING.format("A == 42")],
    "future": ["from __future__ import annotations", RIGHT.replace("here)", "here: Unknown)")],
    "plot": ["%matplotlib inline\n%config InlineBackend.figure_format = 'svg'", RIGHT],
    "text that is reset": ["text = 'a'", "text = ''", NEEDING.format("text == ''")],
    "builtin's name for data": [NEEDING.format("max == 5"), "max = 5"],
    "loop over functions": ["f = min\nfor f in [max]: pass", NEEDING.format("f(1, 2) == 2")],
    "import inside the answer": [RIGHT.replace("    return", "    import colorsys\n    return")],
    "touch": [
        "from pathlib import Path\nPath('a').touch()\nPath('a').touch()\n!touch b",
        NEEDING.format("Path('a').exists() and Path('b').exists()"),
    ],
    "copy with dates": [
        "import shutil\nshutil.copytree('data', 'b')",
        NEEDING.format("open('b/yes.txt').read()"),
    ],
    "kernel's magics": ["A = 1\n%store A\ndel A\n%store -r A\n%autosave 0", NEEDING.format("A")],
    "context": [
        "import decimal\ndecimal.getcontext().prec = 3",
        NEEDING.format("decimal.getcontext().prec == 3"),
    ],
    "script": ["A = !./yes.sh", NEEDING.format("A == ['yes']")],
    "data file": [NEEDING.format("open('data/yes.txt').read() == 'yes'")],
}
SCRATCH = "set = len = any = all = max = min = sorted = dict = list = isinstance = json = {1}"
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a Unix shell or signal")


@posix
@pytest.mark.parametrize("cells", WAYS.values(), ids=WAYS)
def test_what_works_in_jupyter_works_in_the_grader(cells):
    files = {"data/yes.txt": b"yes", "yes.sh": b"#!/bin/sh\necho yes"}
    graded = run([*answering("applies", ""), *cells], files, timeout=30)
    assert (graded.points, graded.notes) == (FULL, [])


@pytest.mark.parametrize(
    "cells",
    [
        ["print(typo)\nA = []"],
        ["raise SystemExit('old attempt below')\ndef applies(scope, here): return True"],
        ["1 / 0\ndel A"],
        ["A += later", "later = [2]"],
    ],
)
def test_code_that_jupyter_never_reaches_costs_nothing(cells):
    assert run(["A = [1]", *answering("applies", NEEDING.format("A == [1]")), *cells]).points == FULL


def test_a_zip_of_data_stays_a_zip_and_a_file_that_did_not_come_holds_the_grade(tmp_path):
    reading = [
        "import zipfile",
        *answering("applies", NEEDING.format("zipfile.ZipFile('data.zip').read('a')")),
    ]
    files = {
        "ana/mine.ipynb": notebook(reading),
        "ana/data.zip": zip_of({"a": b"yes"}),
        "iker/mine.ipynb": notebook(reading),
    }
    rows = grade(folder_of(tmp_path / "in", files), tmp_path / "out").rows
    assert (rows["ana"]["percent"], rows["iker"]["percent"]) == ("100", "")
    assert "No such file or directory: 'data.zip'" in rows["iker"]["status"]


def test_an_earlier_weeks_exercise_may_come_along(tmp_path):
    files = {"ana/a.ipynb": notebook(solution(4)), "ana/b.ipynb": notebook(solution())}
    row = grade(folder_of(tmp_path / "in", files), tmp_path / "out").rows["ana"]
    assert (row["file"], row["percent"]) == ("ana/b.ipynb", "100")


@posix
def test_a_write_that_a_limit_cut_short_without_a_word_gives_no_grade(tmp_path):
    cells = [
        "!head -c 900000 /dev/zero > big",
        *answering("applies", NEEDING.format("len(open('big').read()) == 900000")),
    ]
    source = folder_of(tmp_path / "in", {"ana.ipynb": notebook(cells)})
    words = [sys.executable, "-m", "memlab", "grade", source, "--week", "5", "--out", tmp_path / "out"]
    done = subprocess.run(
        ["sh", "-c", 'ulimit -f 800; exec "$@"', "sh", *words], capture_output=True, encoding="utf-8"
    )
    assert "ana: did not finish: the grading machine failed: File too large" in done.stdout


@pytest.mark.parametrize("week", [4, 5])
def test_a_scratch_variable_with_the_name_of_a_builtin_or_a_module_costs_nothing(week):
    assert {result.status for result in run([*solution(week), SCRATCH], week=week).ordered} == {"passed"}


def test_a_module_beside_the_notebook_comes_before_an_installed_one_as_in_jupyter(tmp_path):
    files = {
        "mine.ipynb": notebook(answering("applies", "from rich import applies")),
        "rich.py": RIGHT.encode(),
    }
    assert command("check", folder_of(tmp_path, files) / "mine.ipynb").exit_code == 0


def test_check_gives_a_notebook_the_folders_that_it_names_and_no_other(tmp_path):
    needing = NEEDING.format("sorted(os.listdir()) == ['data'] and open('data/deep/a.txt').read()")
    files = {"mine.ipynb": notebook(["import os", *answering("applies", needing)]), "data/deep/a.txt": b"1"}
    folder_of(tmp_path, files | {"holidays/b.txt": b""})
    assert command("check", tmp_path / "mine.ipynb").exit_code == 0


@pytest.mark.skipif(not processes.FORKING, reason="only Linux has the server")
def test_grading_goes_on_when_the_server_that_forks_is_killed():
    run(["pass"])
    forking._servers[-1][0].kill()
    assert run(solution()).points == FULL


def test_a_system_that_cannot_fork_or_confine_gives_the_same_points(monkeypatch):
    monkeypatch.setattr(processes, "FORKING", False)
    monkeypatch.setattr(sandbox, "lacking", lambda: "this is not Linux")
    graded = run(["while True: pass", "import os\nos._exit(3)", *solution()], timeout=0.5)
    assert (graded.points, len(graded.notes)) == (FULL, 2)


def test_a_projects_displays_are_kept_as_text():
    printed = run(
        ["from IPython.display import Markdown\ndisplay(Markdown('A **bold** claim'))"], week=10
    ).printed
    assert "A **bold** claim" in printed


@posix
@pytest.mark.parametrize("victim", [0, 1], ids=["worker", "judge"])
@pytest.mark.parametrize("steps", [0, 2], ids=["at the start", "in a statement"])
def test_a_process_that_is_killed_from_outside_is_run_again(monkeypatch, victim, steps):
    watch, killed = processes._watch, []

    def killing_once(worker, judge, reader, records, memory, go_on):
        def kill():
            if not killed and sum("step" in record for record in records) >= steps:
                killed.append(os.kill((worker, judge)[victim].pid, signal.SIGKILL))

        return watch(worker, judge, reader, records, memory, kill)

    monkeypatch.setattr(processes, "_watch", killing_once)
    graded = run(["import time\nA = time.sleep(1) or 1", *answering("applies", NEEDING.format("A == 1"))])
    assert (len(killed), graded.points, graded.notes) == (1, FULL, [])


@posix
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("import os\nos.kill(os.getpid(), 9)", "SIGKILL"),
        (f"raise OSError({errno.ENOSPC}, {os.strerror(errno.ENOSPC)!r})", "No space left"),
        (NEEDING.format("exec('raise OSError(\"database or disk is full\")')"), "disk is full"),
    ],
)
def test_a_machine_that_keeps_failing_gives_no_grade(cell, cause):
    with pytest.raises(MemlabError, match=f"the grading machine failed: .*{cause}"):
        run([*solution(), cell])


def test_a_package_that_this_machine_lacks_holds_the_grade_only_if_an_answer_needs_it(tmp_path):
    lacking = "%pip install not_here\nimport not_here"
    files = {
        "needs.ipynb": notebook([lacking, *answering("applies", NEEDING.format("not_here"))]),
        "does not.ipynb": notebook([lacking, *solution()]),
        "untouched.ipynb": notebook([lacking, *untouched()]),
    }
    rows = grade(folder_of(tmp_path / "in", files), tmp_path / "out").rows
    assert [rows[name]["percent"] for name in ("needs", "does not", "untouched")] == ["", "100", "0"]
    assert "not_here" in rows["needs"]["status"]


@pytest.mark.skipif(bool(sandbox.lacking()), reason="no sandbox here")
def test_an_answer_that_the_sandbox_stops_waits_for_the_instructor(tmp_path):
    cells = ["import multiprocessing", *answering("applies", NEEDING.format("multiprocessing.Lock()"))]
    row = grade(folder_of(tmp_path / "in", {"ana.ipynb": notebook(cells)}), tmp_path / "out").rows["ana"]
    assert row["percent"] == ""
    assert "Permission denied" in row["status"] and "33 points" in row["status"]


def test_a_misspelt_name_in_a_check_is_not_charged_to_the_student_but_one_in_her_answer_is(tmp_path):
    checks = (
        b"from memlab.grading.checks import check\n@check('applies')\ndef typo(applies): applies({}, HERE)"
    )
    with pytest.raises(MemlabError, match="a check of applies has a mistake: NameError"):
        run(solution(), checks=[folder_of(tmp_path, {"week05.py": checks}) / "week05.py"])
    assert run(answering("applies", NEEDING.format("HERE"))).points == FULL | {"applies": 0}
