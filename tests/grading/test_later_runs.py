"""A week's folder over time: work that comes again, marks for earlier work, other commands and a full disk."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipInfo

import pytest
from classwork import APPLIES, WEEK, Graded, brief, column, command, folder_of, grade, moodle, saved, total

from memlab import InvalidInput, MemlabError
from memlab._support.drafts import PREFIX
from memlab.grading import runner
from memlab.grading.folder import held

FIRST, SECOND = brief("why_offer = 'One'"), brief(APPLIES, "why_offer = 'Two'")
OUT = Path("out")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and limits")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def released():
    """A folder that the last release wrote, from two downloads. It has marks, and each student has a regrade."""
    return Graded(shutil.copytree(Path(__file__).parent / "week05-dated", OUT), "")


def hand_in(content, *options, name="ana.ipynb"):
    return grade(saved("in.zip", {name: content}), OUT, *options)


def start(*words, **options):
    line = [sys.executable, "-u", "-m", "memlab", *map(str, words)]
    return subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", **options
    )


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_old_work_undoes_no_regrade_however_it_is_packed():
    hand_in(FIRST)
    assert "ana: 0%, now 10.81%" in hand_in(SECOND).said
    resaved = json.dumps(json.loads(FIRST) | {"metadata": {"kernelspec": {}}}, indent=1)
    for source in (
        saved("dated.zip", {ZipInfo("ana.ipynb", (2031, 1, 1, 0, 0, 0)): FIRST}),
        saved("inner.zip", {"ana.zip": Path("dated.zip").read_bytes()}),
        folder_of(Path("unpacked"), {"ana/work/renamed.ipynb": FIRST}),
        saved("ana (1).ipynb", resaved),
    ):
        graded = grade(source, OUT)
        assert graded.rows["ana"]["points"] == "4" and "has a newer attempt:\n  ana" in graded.said


def test_work_that_came_again_is_named_until_it_is_dismissed_or_counted():
    for content in (FIRST, SECOND, FIRST):
        hand_in(content)
    assert "has a newer attempt" in hand_in(FIRST, name="pau.ipynb").page("summary")
    assert "has a newer attempt" not in hand_in(FIRST, "--confirm", "ana").said
    assert "ana: 10.81%, now 0%" in hand_in(FIRST, "--drop", "ana").said


def test_on_canvas_the_first_file_counts_when_it_is_handed_in_again():
    uploads = [(FIRST, 800), (SECOND, 900), (FIRST, 800), (FIRST, 950), (SECOND, 900)]
    points = [hand_in(each, name=f"ana_72_{n}_a.ipynb").rows["ana"]["points"] for each, n in uploads]
    assert points == ["0", "4", "4", "0", "0"]


def test_a_changed_data_file_is_new_work_and_the_notebook_can_open_it():
    reads = brief("exec(open('data/answer.dat').read())")
    sources = [{"ana/a.ipynb": reads, "ana/data/answer.dat": text} for text in ("", APPLIES, "")]
    assert [grade(saved("in.zip", each), OUT).rows["ana"]["points"] for each in sources] == ["0", "4", "4"]


def test_an_old_download_does_not_hide_a_corrupt_resubmission():
    for content in (SECOND, b"broken", SECOND):
        graded = hand_in(content)
    assert graded.rows["ana"]["status"].startswith("corrupt")


def test_a_failure_of_the_machine_keeps_the_grade_of_the_same_work_and_is_tried_again(monkeypatch):
    def fail(*arguments):
        raise MemlabError("it was killed")

    hand_in(SECOND)
    both = saved("both.zip", {"ana.ipynb": SECOND, "pau.ipynb": SECOND})
    with monkeypatch.context() as patch:
        patch.setattr(runner, "run", fail)
        assert "same work stand:\n  ana" in grade(both, OUT).said
    assert column("out/grades.csv", "status") == ["graded", "did not finish: it was killed"]
    grade(both, OUT)
    assert column("out/grades.csv", "points") == ["4", "4"]


@pytest.mark.parametrize("name", ["why_offer", "adjustment", "final_percent"])
def test_a_mark_for_earlier_work_waits_until_it_is_changed(name):
    hand_in(FIRST).mark("ana", **{name: "2"})
    for _ in range(2):
        graded = hand_in(SECOND)
        assert f"ana: {name} 2 was given for earlier work" in graded.said
    assert total(OUT) == [["ana", "", "pending", ""]]
    graded.mark("ana", **{name: "1.5"})
    assert hand_in(SECOND).rows["ana"]["status"].startswith("graded")


def test_a_mark_stays_while_the_written_answer_is_the_same():
    hand_in(FIRST).mark("ana", why_offer="2")
    row = hand_in(brief(APPLIES, "why_offer = ' One'")).rows["ana"]
    assert (row["points"], row["status"]) == ("6", "graded")


def test_a_zero_for_absence_waits_when_the_work_arrives_and_a_penalty_does_not():
    export = saved("export.csv", "Student,ID,Week 5 (1)\nAna,1,\nPau,2,\nNoa,3,\n")
    graded = hand_in(FIRST, "--gradebook", export)
    graded.mark("Pau", final_percent="0")
    graded.mark("Noa", adjustment="-1")
    late = saved("late.zip", {"pau.ipynb": SECOND, "noa.ipynb": SECOND})
    grade(late, OUT, "--confirm", "all")  # it confirms nothing for work that the instructor has not seen
    assert column("out/gradebook.csv", "Week 5 (1)") == ["0.00", "", "3.00"]


def test_edited_marks_are_reported_by_both_commands_and_lost_ones_are_asked_for():
    graded = hand_in(SECOND)
    graded.mark("ana", final_percent="70")
    assert "ana: 10.81%, now 70%" in command("totals", OUT, "--out", "term.csv").output
    assert column("term.csv", "percent") == ["70"]
    assert "ana: 10.81%, now 70%" in hand_in(SECOND).said
    graded.mark("ana", final_percent="high")
    with pytest.raises(InvalidInput, match="line 2: 'high' is not a number"):
        total(OUT)
    (OUT / "marks-week05.csv").unlink()
    with pytest.raises(InvalidInput, match="marks-week05.csv is gone"):
        hand_in(SECOND)
    assert "without any newer marks" in command("totals", OUT, "--out", "term.csv").output
    assert column("term.csv", "percent") == ["70"]


def test_a_folder_of_the_last_release_opens_whole_and_its_first_download_undoes_nothing(released):
    before, comments = released.rows, column("out/gradebook.csv", "Feedback comments")
    assert [row[3] for row in total(OUT)] == ["11.54", "70", "10.26"]
    ana = brief("from mine import applies", "why_offer = 'Asking is safer'")
    first = moodle(**{"Tomás Peña_71": brief(), "Ana Ruiz_72": ana, "Iker Sanz_74": b"broken"})
    first |= {"Ana Ruiz_72_assignsubmission_file/mine.py": "applies = max"}
    first |= {"Ana Ruiz_72_assignsubmission_file/data.csv": "1,2"}
    second = moodle(**{"Tomás Peña_71": brief(APPLIES), "Iker Sanz_74": brief(APPLIES)})
    for download in (first, second, first):
        grade(saved("in.zip", download), OUT, "--gradebook", shutil.copy("out/gradebook.csv", "new.csv"))
        assert released.rows == before
    escaped = [comment.replace("[1]", "&#91;1&#93;") for comment in comments]
    assert column("out/gradebook.csv", "Feedback comments") == escaped
    assert "final_percent 70 was given" in grade(saved("in.zip", moodle(**{"Iker Sanz_74": FIRST})), OUT).said


def test_words_that_were_typed_in_the_written_gradebook_survive(released):
    path = OUT / "gradebook.csv"
    path.write_bytes(path.read_bytes().replace(b"(70%).]", b"(70%).] Well done"))
    for _ in range(2):
        hand_in(FIRST, name="noa.ipynb")
        assert column(path, "Feedback comments")[2] == "Well done [Week 5: 27.3 of 39 points (70%).]"


def test_commands_wait_for_one_another_and_lose_nobody():
    hand_in(FIRST)
    options = ("--week", WEEK, "--out", OUT)
    with held(OUT, print):
        runs = [start("grade", saved(f"{name}.ipynb", SECOND.decode()), *options) for name in ("noa", "pau")]
        runs.append(start("totals", OUT, "--out", "term.csv"))
        first_lines = [run.stdout.readline() for run in runs]
    assert all(line.startswith("Waiting for another") for line in first_lines)
    assert all("Wrote" in run.communicate()[0] for run in runs)
    assert column("out/grades.csv", "student") == ["ana", "noa", "pau"]


@posix
def test_new_files_and_those_of_an_earlier_release_are_private(released):
    for path in [OUT, *OUT.rglob("*")]:
        path.chmod(0o755)
    usual = os.umask(0o022)
    try:
        hand_in(FIRST)
        grade("in.zip", Path("new"))
        command("totals", OUT, "--out", "term/term.csv")
    finally:
        os.umask(usual)
    paths = [path for top in (OUT, Path("new"), Path("term")) for path in [top, *top.rglob("*")]]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@posix
@pytest.mark.parametrize(
    ("words", "room"),
    [
        (["grade", "noa.ipynb", "--week", WEEK, "--out", OUT], 20_000),
        (["totals", OUT, "--out", "term.csv"], 1000),
        (["handout", "course"], 20_000),
    ],
)
def test_a_full_disk_gives_one_error_and_changes_no_file(released, words, room):
    import resource

    saved("noa.ipynb", SECOND.decode())
    saved("term.csv", "older")
    before = everything(Path())
    run = start(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    said = run.communicate()[0]
    assert said.splitlines()[-1].startswith("Error: Cannot write") and "Traceback" not in said
    assert run.returncode == 1 and "Wrote" not in said
    assert {path: data for path, data in everything(Path()).items() if "course" not in path.parts} == before


def test_a_mark_that_a_second_file_hid_is_still_for_the_earlier_work():
    hand_in(FIRST, "--marks", saved("ta.csv", "student,why_offer\nana,2\n")).mark("ana", why_offer="0")
    hand_in(SECOND)
    assert "why_offer 0 was given for earlier work" in hand_in(SECOND, "--marks", "none").said


def test_so_is_one_that_a_final_percent_hid():
    hand_in(FIRST).mark("ana", why_offer="2", final_percent="50")
    hand_in(SECOND).mark("ana", final_percent="")
    assert "why_offer 2 was given for earlier work" in hand_in(SECOND).said


def test_the_drafts_of_a_killed_run_are_removed():
    hand_in(FIRST)
    left = Path(saved(f"out/feedback/{PREFIX}x", "half a page"))
    other = Path(saved("out/.memlab-book", "index.html"))
    hand_in(FIRST)
    assert not left.exists()
    assert other.exists()


def test_a_record_keeps_any_text_and_a_damaged_one_is_refused():
    hand_in(brief("why_offer = chr(0xD800)", "raise ValueError(why_offer)"))
    assert total(OUT) == [["ana", "", "0", "0"]]
    saved("out/record.json", '{"week": 5, "attempts": [{"file": 3}]}')
    with pytest.raises(InvalidInput, match="record.json is damaged"):
        hand_in(FIRST)


def test_another_weeks_marks_are_refused():
    with pytest.raises(InvalidInput, match="columns of week 3"):
        hand_in(FIRST, "--marks", saved("old.csv", "student,why_multiply,adjustment\nana,,-5\n"))


@pytest.mark.parametrize(
    ("student", "cells"),
    [
        *(
            (name, {"adjustment": "-10"})
            for name in ("Jose Nunes", "Núñez, José", "José Núñez del Olmo", "José")
        ),
        ("José Núñez", {"final_percent": "0.85"}),
    ],
)
def test_a_misspelt_name_or_a_percent_saved_as_a_share_holds_the_grade(student, cells):
    hand_in(SECOND, name="José Núñez.ipynb").mark(student, **cells)
    assert total(OUT) == [["José Núñez", "", "pending", ""]]


def test_a_grade_that_was_typed_in_the_written_gradebook_is_named_when_it_is_replaced():
    hand_in(SECOND, "--gradebook", saved("export.csv", "Student,ID,Week 5 (1)\nAna,1,\nPau,2,\n"))
    saved("out/gradebook.csv", "Student,ID,Week 5 (1)\nAna,1,4\nPau,2,9.5\n")
    assert "give it as a final_percent:\n  Pau: 9.5\nWrote" in hand_in(SECOND).said
