"""Whose files are whose, in the downloads of each platform, and which zips are refused."""

import unicodedata
import zipfile

import pytest
from classwork import folder_of, zip_of

from memlab import InvalidInput
from memlab.grading import files
from memlab.grading.submissions import Student, find

BOOK = b'{"cells": [{"cell_type": "code", "source": ""}]}'


@pytest.fixture(params=["folder", "zip"])
def found(request, tmp_path):
    def found(*names):
        contents = dict.fromkeys(names, BOOK)
        if request.param == "folder":
            return find(folder_of(tmp_path / "in", contents), tmp_path / "out")[0]
        return find(folder_of(tmp_path, {"in.zip": zip_of(contents)}) / "in.zip", tmp_path / "out")[0]

    return found


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("ana.ipynb", Student("ana")),
        ("Ana Ruiz/week05.ipynb", Student("Ana Ruiz")),
        ("ana.ruiz (2).IPYNB", Student("ana.ruiz")),
        ("ana.ipynb.json", Student("ana")),
        (unicodedata.normalize("NFD", "Tomás Peña.ipynb"), Student("Tomás Peña")),
        ("Tomás Peña_71_assignsubmission_file/week05.ipynb", Student("Tomás Peña", "Moodle", "71")),
        ("Tomás Peña_71_assignsubmission_file_/a_1_2_b.ipynb", Student("Tomás Peña", "Moodle", "71")),
        ("Noa O'Hara_9_assignsubmission_file_week_05.ipynb", Student("Noa O'Hara", "Moodle", "9")),
        ("Week 5/Group A-Noa_9_assignsubmission_file/x.ipynb", Student("Group A-Noa", "Moodle", "9")),
        ("ruizana_4021_88123_week05.ipynb", Student("ruizana", "Canvas", "4021")),
        ("ruizana_LATE_4021_88123_week_5_2026_final.ipynb", Student("ruizana", "Canvas", "4021")),
        ("ruiz_ana_late_4021_88123_week05-1.ipynb", Student("ruiz_ana", "Canvas", "4021")),
        ("2pacnoa_4021_88123_week05.ipynb", Student("2pacnoa", "Canvas", "4021")),
        ("ana_2026_88123_week05.ipynb", Student("ana", "Canvas", "2026")),
        ("anon_aB3x9_88123_week_5_2_b.ipynb", Student("anon_aB3x9", "Canvas")),
        ("anon_LATE_40217_88123_week05.ipynb", Student("anon_40217", "Canvas")),
        ("Default group_assignsubmission_file/x.ipynb", Student("Default group", "Moodle")),
        ("ana_2026_03_15.ipynb", Student("ana_2026_03_15")),
        ("ana_2026_11_15_final.ipynb", Student("ana_2026_11_15_final")),
        ("ana_15_11_2026_final.ipynb", Student("ana_15_11_2026_final")),
        ("LATE_4021_88123_week05.ipynb", Student("4021", "Canvas", "4021")),
    ],
)
def test_the_student_is_read_from_the_name(found, name, student):
    [submission] = found(name)
    assert submission.student == student
    assert len(submission.notebooks()) == 1


def test_namesakes_are_told_apart_by_their_ids(found):
    both = found("Ana Ruiz_1_assignsubmission_file/a.ipynb", "Ana Ruiz_2_assignsubmission_file/a.ipynb")
    assert [submission.label for submission in both] == ["Ana Ruiz (1)", "Ana Ruiz (2)"]


def test_two_attachments_of_one_canvas_student_are_one_submission(found):
    [submission] = found("ana_40_881_week05.ipynb", "ana_LATE_40_882_week05.ipynb")
    assert len(submission.notebooks()) == 2


@pytest.mark.parametrize(
    "names",
    [
        ("class/ana/week05.ipynb", "class/pau/week05.ipynb"),
        ("submissions/ana_40_881_week05.ipynb", "submissions/pau_41_882_week05.ipynb"),
        ("ana.ipynb", "pau.ipynb", "__MACOSX/._ana.ipynb", ".ipynb_checkpoints/ana-checkpoint.ipynb"),
    ],
)
def test_wrapping_folders_and_clutter_are_no_students(found, names):
    assert [submission.label for submission in found(*names)] == ["ana", "pau"]


def test_a_zipped_folder_of_plain_notebooks_is_a_class(tmp_path):
    folder_of(tmp_path, {"in.zip": zip_of({"class/ana.ipynb": BOOK, "class/pau.ipynb": BOOK})})
    assert [submission.label for submission in find(tmp_path / "in.zip", tmp_path)[0]] == ["ana", "pau"]


def test_one_students_folder_with_two_versions_is_not_a_class(found):
    assert [submission.label for submission in found("ana/week05.ipynb", "ana/week05 (1).ipynb")] == ["ana"]


@pytest.mark.parametrize("out", [".", "results"])
def test_the_results_of_an_earlier_run_are_no_submissions(tmp_path, out):
    folder_of(tmp_path, {"ana.ipynb": BOOK, f"{out}/feedback/ana.html": b"", f"{out}/grades.csv": b""})
    assert [submission.label for submission in find(tmp_path, tmp_path / out)[0]] == ["ana"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_accents_survive_a_zip_that_does_not_state_its_encoding(encoding):
    name = "Ángel Peña.ipynb".encode(encoding)
    content = zip_of({"x" * len(name): BOOK}).replace(b"x" * len(name), name)
    assert [str(file.path) for file in files.in_zip(content)] == ["Ángel Peña.ipynb"]


@pytest.mark.parametrize("name", ["../a.ipynb", "a/../../b.ipynb", "/a.ipynb", "..\\a.ipynb", "C:/a.ipynb"])
def test_a_zip_that_escapes_its_folder_is_refused(tmp_path, name):
    folder_of(tmp_path, {"in.zip": zip_of({"ana.ipynb": BOOK, name: BOOK})})
    with pytest.raises(InvalidInput, match="escapes its folder"):
        find(tmp_path / "in.zip", tmp_path / "out")


def test_a_link_in_a_zip_is_not_followed():
    link = zipfile.ZipInfo("ana.ipynb")
    link.external_attr = 0o120777 << 16
    assert files.in_zip(zip_of({link: "../pau.ipynb"})) == []


@pytest.mark.parametrize(("limit", "reason"), [("LARGEST_ZIP", "unpacks to more"), ("MOST_ENTRIES", "files")])
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit, reason):
    monkeypatch.setattr(files, limit, 1)
    folder_of(tmp_path, {"in.zip": zip_of({"ana.ipynb": BOOK, "pau.ipynb": BOOK})})
    with pytest.raises(InvalidInput, match=reason):
        find(tmp_path / "in.zip", tmp_path / "out")


def test_the_size_limit_counts_the_zips_inside_a_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_ZIP", 10_000)
    folder_of(tmp_path, {"in.zip": zip_of({"ana.zip": zip_of({"week05.ipynb": b" " * 20_000})})})
    [submission], _ = find(tmp_path / "in.zip", tmp_path / "out")
    assert submission.notebooks() == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [("cut.zip", "not a readable zip"), ("missing", "no folder or zip"), (".", "no notebooks")],
)
def test_a_source_that_cannot_be_used_says_why(tmp_path, name, reason):
    folder_of(tmp_path, {"notes.pdf": b""} if name == "." else {"cut.zip": zip_of({"a.ipynb": BOOK})[:40]})
    with pytest.raises(InvalidInput, match=reason):
        find(tmp_path / name, tmp_path / "out")


def test_a_notebook_gets_its_owners_files_that_there_is_room_for(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 10)
    own = {"mine.py": b"a = 1", "data/a.csv": b"1,2", "film.mp4": b"123456"}
    contents = {f"ana/{name}": each for name, each in (own | {"a.ipynb": BOOK}).items()}
    folder_of(tmp_path / "in", contents | {"pau/a.ipynb": BOOK, "pau/b.csv": b""})
    ana, _ = find(tmp_path / "in", tmp_path / "out")[0]
    assert ana.beside(*ana.notebooks()) == ({"mine.py": b"a = 1", "data/a.csv": b"1,2"}, ["film.mp4"])
