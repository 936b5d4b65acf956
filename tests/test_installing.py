"""From a checkout or a wheel to a student's folder."""

import json
import os
import runpy
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import memlab
import run
from memlab.cli.lab import copy_course
from memlab.grading.handout import write_handout
from memlab.grading.isolated import sandbox

ROOT = Path(__file__).parent.parent


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_a_copy_of_the_course_never_overwrites_a_students_work(tmp_path):
    copied, _ = copy_course(tmp_path)
    (tmp_path / "exercises/week03.ipynb").write_text("my answers", encoding="utf-8")
    (tmp_path / "exercises/week04.ipynb").unlink()
    assert copy_course(tmp_path) == (1, copied - 1)
    assert (tmp_path / "exercises/week03.ipynb").read_text(encoding="utf-8") == "my answers"


def test_a_first_copy_of_a_spanish_handout_counts_no_file_as_the_students(tmp_path, monkeypatch):
    handout = tmp_path / "handout"
    (handout / "notebooks").mkdir(parents=True)
    (handout / "notebooks/language.txt").write_text("es\n", encoding="utf-8")
    (handout / "notebooks/notes.txt").write_text("Hola", encoding="utf-8")
    monkeypatch.setattr("memlab.cli.lab.material", lambda: handout)
    assert copy_course(tmp_path / "copy", "es") == (1, 0)
    assert (tmp_path / "copy/notebooks/language.txt").read_text(encoding="utf-8") == "es\n"


def test_a_file_in_the_way_of_the_copy_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(memlab.InvalidInput, match="taken"):
        copy_course(tmp_path / "taken")


def test_the_wheel_works_outside_the_checkout_and_holds_no_solution(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        names = archive.namelist()
    assert "memlab/py.typed" in names
    assert not [name for name in names if "solution" in name]
    carried = [
        *ROOT.glob("notebooks/recordings/**/*.jsonl"),
        *ROOT.glob("notebooks/data/*"),
        *ROOT.glob("translations/es/*"),
    ]
    assert {f"memlab/material/{path.relative_to(ROOT).as_posix()}" for path in carried} <= set(names)
    assert "memlab/cli/slides.html" in names
    script = "import memlab.cli; memlab.Store('new.db').close(); print(memlab.__file__); memlab.cli.main()"
    command = [sys.executable, "-c", script, "lab", "course", "--no-open"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")
    assert str(tmp_path / "site") in output
    for folder, inner in (("notebooks", {"data", "recordings"}), ("exercises", set())):
        copied = {path.name for path in (tmp_path / "course" / folder).iterdir()}
        assert copied == {path.name for path in (ROOT / folder).glob("*.ipynb")} | inner

    keys = tmp_path / "site/memlab/material/exercises/quizzes/week05.toml"
    cell = {"cell_type": "code", "source": f"open({str(keys)!r})"}
    (tmp_path / "curious.ipynb").write_text(json.dumps({"cells": [cell]}), encoding="utf-8")
    check = [*command[:3], "check", "curious.ipynb", "--week", "5"]
    said = subprocess.run(check, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8").stdout
    assert "Week 5: 0 of" in said
    assert "PermissionError" in said or sandbox.lacking()

    subprocess.run([*command[:3], "handout", "from-wheel"], cwd=tmp_path, env=environment, check=True)
    write_handout(tmp_path / "from-checkout")
    assert files_in(tmp_path / "from-wheel") == files_in(tmp_path / "from-checkout")
    assert list(
        WheelBuilder(str(tmp_path / "from-wheel")).build(directory=str(tmp_path), versions=["standard"])
    )


def test_a_set_up_step_runs_until_it_succeeds_and_shows_its_log_only_when_it_fails(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(run, "VENV", tmp_path)
    with pytest.raises(SystemExit, match="(?s)the cause.*Installing failed"):
        run.once("step", "Installing", sys.executable, "-c", "raise SystemExit('the cause')")
    capfd.readouterr()
    for _ in range(2):
        run.once("step", "Installing", sys.executable, "-c", "print('chatter')")
    assert capfd.readouterr() == ("", "Installing (only this once)...\n")


@pytest.mark.parametrize(
    ("computer", "named"),
    [
        (((3, 10), "Linux", "x86_64", ""), "3.11 or newer"),
        (((3, 12), "Darwin", "x86_64", "15.1"), "Intel"),
        (((3, 12), "Darwin", "arm64", "13.6"), "macOS 14"),
        (((3, 12), "Windows", "ARM64", ""), "WSL"),
        (((3, 15), "Windows", "AMD64", ""), "3.11 to 3.14"),
        (((3, 15), "Darwin", "arm64", "14.0"), None),
        (((3, 14), "Windows", "AMD64", ""), None),
        (((3, 15), "Linux", "aarch64", ""), None),
    ],
)
def test_a_computer_for_which_no_wheel_exists_is_told_so(computer, named):
    reason = run.obstacle(*computer)
    assert named in reason if named else reason is None


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Runs run.py on a given system, and gives the last word of each installation. Those in `failing` fail."""

    def set_up(system, failing=(), **variables):
        commands = []

        def run_quietly(command):
            commands.append(command)
            return "No route to host" if command[-1] in failing else None

        monkeypatch.setattr(run, "run_quietly", run_quietly)
        monkeypatch.setattr(run.platform, "system", lambda: system)
        monkeypatch.setattr(os, "environ", variables)
        run.main(["verify"])
        assert all("--torch-backend=cpu" in command for command in commands if command[-1] == "torch")
        return [command[-1] for command in commands if "install" in command]

    monkeypatch.setattr(run, "VENV", tmp_path)
    monkeypatch.setattr(run, "obstacle", lambda *_: None)
    monkeypatch.setattr(os, "execv", lambda *_: None)
    monkeypatch.setattr(subprocess, "call", lambda _: 0)
    return set_up


def test_linux_gets_the_cpu_build_of_pytorch_first_and_only_once(set_up):
    assert set_up("Linux") == ["uv", "torch", "."]
    assert set_up("Linux") == []


@pytest.mark.parametrize(("system", "variables"), [("Linux", {"MEMLAB_GPU": "1"}), ("Windows", {})])
def test_pip_chooses_the_build_for_a_gpu_and_on_other_systems(set_up, system, variables):
    assert set_up(system, **variables) == ["."]


@pytest.mark.parametrize("failing", ["uv", "torch"])
def test_set_up_goes_on_where_the_cpu_build_cannot_be_fetched(set_up, failing, capsys):
    assert set_up("Linux", [failing])[-2:] == [failing, "."]
    assert "pip will choose" in capsys.readouterr().err


def test_the_cpu_build_is_tried_again_after_a_set_up_without_a_network(set_up):
    with pytest.raises(SystemExit):
        set_up("Linux", ["uv", "."])
    assert set_up("Linux") == ["uv", "torch", "."]


def test_asking_for_help_installs_nothing(set_up, tmp_path, capsys):
    assert run.main(["--help"]) == 0
    assert "run.py lab" in capsys.readouterr().out and not list(tmp_path.iterdir())


@pytest.fixture(scope="module", params=["checkout", "handout"])
def course(request, tmp_path_factory):
    if request.param == "checkout":
        return ROOT
    write_handout(folder := tmp_path_factory.mktemp("handout"))
    return folder


@pytest.mark.parametrize(
    ("command", "live", "wanted"),
    [
        ("lab", "", ".[lessons]"),
        ("lab --model ollama:llama3.2", "", ".[lessons,openai]"),
        ("lab my-course --model=Anthropic:name", "ollama:llama3.2", ".[lessons,anthropic]"),
        ("lab", "openai:name", ".[lessons,openai]"),
        ("lab --model local:name", "", ".[lessons]"),
        ("chat", "openai:name", "."),
        ("chat --model", "", "."),
        ("chat --model openai:name --user ana", "", ".[openai]"),
        ("chat --model anthropic:name", "", ".[anthropic]"),
        ("serve --model ollama:llama3.2", "", ".[serve,postgres,openai]"),
    ],
)
def test_a_command_installs_what_the_lessons_and_its_live_model_need(
    course, command, live, wanted, monkeypatch
):
    main, steps = runpy.run_path(str(course / "run.py"))["main"], []
    monkeypatch.setitem(main.__globals__, "once", lambda name, doing, *words: steps.append(words))
    monkeypatch.setitem(main.__globals__, "install_cpu_pytorch", lambda: None)
    monkeypatch.setattr(os, "environ", {"MEMLAB_MODEL": live})
    monkeypatch.setattr(os, "execv", lambda *_: None)
    monkeypatch.setattr(subprocess, "call", lambda _: 0)
    main(command.split())
    assert [words[-1] for words in steps if "pip" in words] == [wanted]
    project = tomllib.loads((course / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(wanted.strip(".[]").split(",")) - {""} <= set(project["optional-dependencies"])
