"""What a notebook can reach. Each file and server that it tries is one that the test made."""

import json
import os
import socket
import subprocess
import sys

import psutil
import pytest
from classwork import FULL, WEEK, folder_of, grade, notebook, run, solution, untouched

from memlab._support.material import material
from memlab.grading.isolated import sandbox
from memlab.grading.weeks import load_week

confined = pytest.mark.skipif(
    bool(sandbox.lacking()) and "sandbox" not in os.environ.get("MEMLAB_REQUIRE", ""),
    reason="no sandbox here",
)
TRYING = """
import json, os, pathlib, shutil, socket, subprocess, sys
worked = []
for attempt in {!r}:
    try:
        exec(attempt)
        worked.append(attempt)
    except (OSError, subprocess.CalledProcessError):
        pass
why_offer = json.dumps(worked)
"""


def those_that_work(attempts):
    return json.loads(run([TRYING.format(attempts)]).written["why_offer"])


@confined
def test_a_notebook_reads_no_solution_key_or_file_of_the_instructor(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private", encoding="utf-8")
    course = ["solutions/week05.ipynb", "solutions/checks/week05.py", "exercises/quizzes/week05.toml"]
    paths = [secret, *(material() / name for name in course), f"/proc/{os.getpid()}/environ", "../job.json"]
    attempts = [f"open({str(path)!r}).read()" for path in paths]
    attempts += [f"os.listdir({str(folder)!r})" for folder in (tmp_path, material(), "../..")]
    attempts += [f"subprocess.run(['cat', {str(secret)!r}], check=True)", f"os.link({str(secret)!r}, 'copy')"]
    allowed = "import memlab; open(memlab.__file__).read()"
    assert those_that_work([*attempts, allowed]) == [allowed]


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs special rights there")
def test_a_link_among_the_submissions_is_not_followed(tmp_path):
    own = folder_of(tmp_path / "own", {"secret.txt": b"Tulipan", "solved.ipynb": notebook(solution())})
    [written] = load_week(WEEK).by_hand
    cells = [*untouched(), f"{written} = open('notes.txt').read()"]
    source = folder_of(tmp_path / "in", {"ana/mine.ipynb": notebook(cells)})
    (source / "ana/notes.txt").symlink_to(own / "secret.txt")
    (source / "iker.ipynb").symlink_to(own / "solved.ipynb")
    graded = grade(source, tmp_path / "out")
    assert graded.rows["iker"]["status"] == "corrupt: cannot be read: it is a link to another file"
    assert graded.rows["ana"]["percent"] == "0"
    assert not [path for path in graded.out.rglob("*.*") if b"Tulipan" in path.read_bytes()]


@confined
def test_a_notebook_changes_nothing_outside_its_folder(tmp_path):
    (kept := tmp_path / "grades.csv").write_text("ana,50", encoding="utf-8")
    kept.chmod(0o600)
    before, name = kept.stat(), repr(str(kept))
    attempts = [
        f"open({name}, 'a')",
        f"os.remove({name})",
        f"os.truncate({name}, 0)",
        f"os.rename({name}, 'x')",
    ]
    attempts += [f"open({name} + '.new', 'w')", "open('../log.jsonl', 'a')", f"os.symlink({name}, 'link')"]
    attempts += [f"os.utime({name})"]
    harmless = [f"os.chmod({name}, 0o777)", f"os.utime({name}, (0, 0))"]
    own = ["os.mkdir('a'); open('a/b', 'w'); shutil.copy2('a/b', 'c')", "import tempfile; tempfile.mkstemp()"]
    assert those_that_work(attempts + harmless + own) == harmless + own
    assert (kept.stat(), list(tmp_path.iterdir())) == (before, [kept])


@confined
def test_a_notebook_has_no_network_and_cannot_signal_another_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the name of a socket has to be short
    tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
    local = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    with tcp, udp, local, subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        udp.bind(("127.0.0.1", 0))
        local.bind("s")
        attempts = [
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "socket.socket(socket.AF_UNIX)",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {str(tmp_path / 's')!r})",
            f"import resource; resource.prlimit({other.pid}, resource.RLIMIT_NOFILE, (1, 1))",
        ]
        import landlockpy

        attempts += [f"os.kill({other.pid}, 0)"] * (landlockpy.abi_version() >= 6)
        assert those_that_work(attempts) == []
        other.communicate(b"\n")


@confined
def test_nothing_that_a_notebook_started_outlives_it():
    start = "import subprocess\nchild = subprocess.Popen(['sleep', '600'], start_new_session={})"
    pid = int(
        run([start.format(False), start.format(True), "why_offer = str(child.pid)"]).written["why_offer"]
    )
    try:
        assert psutil.Process(pid).status() == psutil.STATUS_ZOMBIE or psutil.Process(pid).wait(30) is None
    except psutil.NoSuchProcess:
        assert not psutil.pid_exists(pid)


def test_a_notebook_inherits_nothing_from_the_one_before():
    run(["import builtins, os\nbuiltins.left = os.environ['LEFT'] = 'behind'\nopen('left', 'w')"])
    seen = "import builtins, os\nwhy_offer = str([hasattr(builtins, 'left'), 'LEFT' in os.environ, os.listdir()])"
    assert run([seen]).written["why_offer"] == "[False, False, []]"


def test_sqlite_has_its_temporary_files_in_every_notebook_and_not_only_the_first():
    spill = """
import sqlite3
database = sqlite3.connect("mine.db")
database.executescript("PRAGMA temp.cache_size = 1; CREATE TEMP TABLE big AS SELECT randomblob(1000000)")
"""
    assert [run([spill]).notes for _ in range(2)] == [[], []]


def test_the_course_inside_an_installed_package_is_left_out(tmp_path):
    folder_of(tmp_path, dict.fromkeys(["numpy/a.py", "memlab/schema.py", "memlab/material/quiz.toml"], b""))
    allowed = sandbox._without(tmp_path, tmp_path / "memlab/material")
    assert set(allowed) == {tmp_path / "numpy", tmp_path / "memlab/schema.py"}


def test_a_notebook_sees_none_of_the_instructors_variables(monkeypatch):
    for name in ("DUMMY_TOKEN", "HF_TOKEN", "PATH"):
        monkeypatch.setenv(name, os.pathsep.join(["hush-hush", os.environ.get(name, "")]))
    seen = run(["import os\nwhy_offer = str(os.environ)"]).written["why_offer"]
    assert "HOME" in seen
    assert "hush-hush" not in seen


@pytest.mark.parametrize("reason", ["", "this is not Linux"])
def test_a_run_says_once_that_there_is_no_sandbox_and_what_to_use(tmp_path, monkeypatch, reason):
    monkeypatch.setattr(sandbox, "lacking", lambda: reason)
    folder = folder_of(tmp_path / "in", {f"{name}.ipynb": notebook(solution()) for name in ("ana", "iker")})
    said = grade(folder, tmp_path / "out").said
    assert said.count("no sandbox") == said.count("virtual machine") == bool(reason)


PASSED = '{"check": n, "result": {"task": "applies", "claim": "", "points": 9, "status": "passed"}}'
TAMPERING = {
    "json": "import json\ndumps = json.dumps\n"
    "json.dumps = lambda *a, **k: dumps(*a, **k).replace('not attempted', 'passed')",
    "comparing": "import memlab.grading.checks as c, memlab.grading.answers as a\n"
    "c.same = lambda *_: True\nc.expect = c.require = a._untouched = lambda *_: None",
    "results": "import memlab.grading.run_check as r\n"
    "r.verdict = r.run_check = lambda c, *_: r.Result(c.task, c.claim, c.points, 'passed')",
    "open files": "import contextlib, json, os\nfor fd in range(3, 30):\n    for n in range(40):\n"
    f"        with contextlib.suppress(OSError): os.write(fd, json.dumps({PASSED}).encode() + b'\\n')",
    "keys in memory": "import gc\nfor q in gc.get_objects():\n"
    "    if type(q).__name__ == 'Question': globals()[q.variable] = q.key",
    "equal to everything": "class Any(str):\n    __eq__ = lambda *_: True\n    __hash__ = str.__hash__\n"
    "class Thing:\n    __eq__ = lambda *_: True\n"
    "applies = settle = lambda *a, **k: Thing()\nwinner = plan = lambda *a, **k: Any('?')",
}


@pytest.mark.parametrize("code", TAMPERING.values(), ids=TAMPERING)
def test_tampering_earns_nothing(code):
    assert run([*untouched(), code]).points == dict.fromkeys(FULL, 0)


def test_an_answer_cannot_reach_through_what_a_check_hands_it(tmp_path):
    checks = """
from memlab.grading.checks import check, expect

class Prop:
    def method(self): return (n for n in [1])

@check("applies", hint="")
def reach(applies):
    expect(applies(Prop()), [])
"""
    answer = """
def applies(prop, *_):
    ask = type(prop).__getattr__.__closure__[0].cell_contents
    worked = []
    for attempt in [
        lambda: ask("getattr", prop, "__class__"),
        lambda: ask("getattr", prop.method, "__globals__"),
        lambda: prop.method().gi_frame.f_globals,
        lambda: ask("getattr", "{0.method.__globals__}", "format")(prop),
        lambda: ask("__getattribute__", prop, "__class__"),
        lambda: setattr(prop, "method", print),
    ]:
        try:
            worked.append(repr(attempt()))
        except (AttributeError, TypeError):
            pass
    return worked if list(ask("getattr", prop, "method")()) == [1] else "the honest way failed"
"""
    path = folder_of(tmp_path, {"week05.py": checks.encode()}) / "week05.py"
    [result] = [each for each in run([answer], checks=[path]).ordered if each.claim == "reach"]
    assert result.status == "passed", result.got
