"""`memlab lab` on a folder that another version made."""

import pytest
from typer.testing import CliRunner

from memlab._support.language import language_of
from memlab.cli import app, editions, lab

RECORDING = "notebooks/recordings/week04.jsonl"


def run(folder, *words, typed=None):
    result = CliRunner().invoke(app, ["lab", str(folder), *words], input=typed, catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The folder and the page of each JupyterLab that would have started."""
    calls = []
    monkeypatch.setattr(lab, "open_lab", lambda root, _, page: calls.append((root, page.as_posix())) or 0)
    return calls


@pytest.fixture
def old(tmp_path):
    lab.copy_course(tmp_path)
    (tmp_path / RECORDING).write_text("{}\n", encoding="utf-8")
    (tmp_path / "exercises/week03.ipynb").write_text("my answers", encoding="utf-8")
    (tmp_path / "exercises/week04.ipynb").unlink()
    return tmp_path


def test_outside_a_terminal_it_gives_the_command_and_changes_nothing(old, opened):
    before = files_in(old)
    assert f'memlab lab "{old}" --update' in run(old)
    assert files_in(old) == before and opened == [(old, lab.START_PAGE)]


def test_the_new_lessons_go_beside_the_old_once(old, opened):
    before = files_in(old)
    assert "another version" not in run(old, "--update")
    after = files_in(old)
    assert after == before | files_in(old / "update-1") and old / "update-1/exercises/week04.ipynb" in after
    assert "another version" not in run(old) + run(old, "--update")
    assert files_in(old) == after and opened == [(old, f"update-1/{lab.START_PAGE}")] * 3


def test_the_next_version_is_offered_too(old, opened):
    run(old, "--update")
    (old / "update-1" / RECORDING).write_text("{}\n", encoding="utf-8")
    assert "update-2" in run(old)
    run(old, "--update")
    assert [page for _, page in opened[1:]] == [f"update-{n}/{lab.START_PAGE}" for n in (1, 2)]


@pytest.mark.parametrize(("typed", "agreed"), [("\n", True), ("Y\n", True), ("sí\n", True), ("n\n", False)])
def test_a_terminal_is_asked(old, monkeypatch, typed, agreed):
    monkeypatch.setattr(editions, "_is_terminal", lambda: True)
    assert "Add them now?" in run(old, typed=typed)
    assert (old / "update-1").exists() == agreed


def test_a_spanish_folder_is_told_and_updated_in_spanish(old, monkeypatch):
    monkeypatch.setattr("memlab.course.translating.translated", lambda text, language: text)  # it is slow
    (old / "notebooks/language.txt").write_text("es\n", encoding="utf-8")
    notice = run(old)
    assert "otra versión" in notice and f'ejecuta: memlab lab "{old}" --update' in notice
    run(old, "--update")
    assert language_of(old / "update-1/notebooks") == language_of(old / "update-1/exercises") == "es"


def test_edited_lessons_lost_recordings_and_line_endings_are_not_another_version(tmp_path):
    run(tmp_path)
    (tmp_path / lab.START_PAGE).write_text("my notes", encoding="utf-8")
    (tmp_path / "notebooks/recordings/week01.jsonl").unlink()
    (tmp_path / RECORDING).write_bytes(b"\r\n".join((tmp_path / RECORDING).read_bytes().splitlines()))
    assert "1 files copied" in run(tmp_path, "--update") and not (tmp_path / "update-1").exists()
