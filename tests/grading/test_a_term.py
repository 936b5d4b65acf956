"""A short term on each platform, through the commands: download, marks, regrade, feedback and the total."""

import json
import shutil
from base64 import b64encode
from pathlib import Path
from zipfile import ZipInfo

import nbformat
import pytest
from classwork import (
    TOTAL,
    Graded,
    answering,
    column,
    grade,
    moodle,
    notebook,
    saved,
    solution,
    total,
    untouched,
    zip_of,
)

from memlab import InvalidInput
from memlab._support.material import material
from memlab.grading.weeks import load_week

GOOD, BLANK = notebook(solution()), notebook(untouched())
WORKSHEET = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Feedback comments
Participant 71,Tomás Peña,tomas@example.org,Submitted for grading,,10.00,See me
Participant 72,Ana Ruiz,ana@example.org,Submitted for grading,,10.00,
Participant 73,Ana Ruiz,ruiz@example.org,Submitted for grading - 2 days late,,10.00,
Participant 74,Iker Sanz,iker@example.org,No submission,,10.00,
"""
GROUP_WORKSHEET = """Identifier,Full name,Email address,Group,Grade,Maximum Grade
Participant 3,Tomás Peña,tomas@example.org,Team A,,10.00
Participant 4,Ana Ruiz,ana@example.org,Team A,,10.00
Participant 5,Ana Ruiz,ruiz@example.org,Team B,,10.00
Participant 6,Iker Sanz,iker@example.org,Team C,,10.00
"""
GRADEBOOK = """Student,ID,Section,Week 4 (310),Week 5 (311)
Points Possible,,,10.00,10.00
"Peña, Tomás",71,A,,
"Ruiz, Ana",72,A,,
"Ruiz, Ana",73,A,,
"Sanz, Iker",74,A,EX,
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_term_on_moodle():
    handed_in = moodle(**{"Tomás Peña_71": BLANK, "Ana Ruiz_72": GOOD})
    week5 = grade(saved("first.zip", handed_in), Path("w5"), "--gradebook", saved("w5.csv", WORKSHEET))
    week5.mark("Ana Ruiz (72)", adjustment="-3.7", comment="Cite <your> sources")
    week5.mark("Iker Sanz", comment="Write to me")
    grade(saved("late.zip", moodle(**{"Ana Ruiz_73": GOOD})), week5.out)
    grade(saved("regrade.zip", moodle(**{"Tomás Peña_71": GOOD})), week5.out)
    dated = {ZipInfo(name, (2031, 1, 1, 0, 0, 0)): content for name, content in handed_in.items()}
    assert "has a newer attempt:\n  Tomás Peña" in grade(saved("again.zip", dated), week5.out).said

    assert column("w5/gradebook.csv", "Grade") == ["10.00", "9.00", "10.00", ""]
    assert column("w5/gradebook.csv", "Feedback comments") == [
        "See me [Week 5: 37 of 37 points (100%).]",
        "[Week 5: 33.3 of 37 points (90%). Cite &lt;your&gt; sources]",
        "[Week 5: 37 of 37 points (100%). Handed in 2 days late.]",
        "[Week 5: Not graded: no submission. Write to me]",
    ]
    assert (week5.rows["Ana Ruiz (73)"]["id"], week5.rows["Ana Ruiz (73)"]["late"]) == ("73", "2 days late")
    pages = {name.split("_")[1]: page.decode() for name, page in week5.feedback.items()}
    assert [id for id, page in pages.items() if "Cite" in page] == ["72"]
    assert "Write to me" in pages["74"]

    teams = {"Team A_5": notebook(solution(4)), "Team B_3": notebook(untouched(4))}
    order = (saved("teams.zip", moodle(**teams)), Path("w4"), "--gradebook", saved("w4.csv", GROUP_WORKSHEET))
    week4 = grade(*order, week=4)
    assert column("w4/gradebook.csv", "Grade") == ["10.00", "10.00", "0.00", ""]
    assert {name.partition("_assign")[0] for name in week4.feedback} == set(teams)
    week4.mark("Team A", **dict.fromkeys(load_week(4).by_hand, "2"))
    week4.mark("Iker Sanz", final_percent="50")
    grade(*order, week=4)
    assert column("w4/gradebook.csv", "Grade") == ["10.00", "10.00", "", "5.00"]

    assert total("w4", "w5", "--weights", "1,3") == [
        ["Ana Ruiz", "72", "100", "90", "92.5", "ana@example.org"],
        ["Ana Ruiz", "73", "pending", "100", "", "ruiz@example.org"],
        ["Iker Sanz", "74", "50", "missing", "12.5", "iker@example.org"],
        ["Tomás Peña", "71", "100", "100", "100", "tomas@example.org"],
    ]

    # Team A hands in another written answer, so its mark waits. The totals take a mark that no run has seen.
    [written] = load_week(4).by_hand
    second = saved("second.zip", moodle(**{"Team A_5": notebook([*solution(4), f"{written} = 'New'"])}))
    assert f"Tomás Peña: {written} 2 was given for earlier work" in grade(second, week4.out, week=4).said
    assert column("w4/gradebook.csv", "Grade") == ["", "", "", "5.00"]
    grade(second, week4.out, "--confirm", "Tomás Peña", week=4)
    week5.mark("Iker Sanz", final_percent="30")
    assert [row[2:5] for row in total("w4", "w5", "--weights", "1,3")] == [
        ["pending", "90", ""],
        ["pending", "100", ""],
        ["50", "30", "35"],
        ["100", "100", "100"],
    ]
    grade(second, week4.out, "--confirm", "Team A", week=4)
    assert column("w4/gradebook.csv", "Grade") == ["10.00", "10.00", "", "5.00"]


def test_a_term_on_canvas():
    download = {
        "penatomas_71_800_week05.ipynb": BLANK,
        "penatomas_LATE_71_900_week05-1.ipynb": notebook(answering("applies", "from helpers import applies")),
        "penatomas_71_801_helpers.py": b"",
        "penatomas_LATE_71_901_helpers-1.py": b"def applies(a, b): return a.items() <= b.items()",
        "ruizana_72_810_week05.ipynb": BLANK,
        "ruizana_73_820_week05.ipynb": b"broken",
    }
    export = saved("export.csv", GRADEBOOK)
    week5 = grade(saved("w5.zip", download), Path("w5"), "--gradebook", export)
    week5.mark("Ruiz, Ana (73)", final_percent="70", comment="Marked from the printout")
    grade(saved("regrade.zip", {"ruizana_72_950_week05-1.ipynb": GOOD}), week5.out)
    grade(saved("older.zip", {"ruizana_72_805_week05.ipynb": BLANK}), week5.out)

    assert column("w5/gradebook.csv", "Week 5 (311)")[1:] == ["10.00", "10.00", "7.00", ""]
    assert [row["late"] for row in week5.rows.values()] == ["late", "", "", ""]
    assert list(week5.feedback) == [
        "penatomas_LATE_71_900_week05-1.ipynb",
        "ruizana_72_950_week05-1.ipynb",
        "ruizana_73_820_week05.ipynb",
    ]
    returned = nbformat.reads(week5.feedback["ruizana_73_820_week05.ipynb"].decode(), 4)
    nbformat.validate(returned)
    assert "Marked from the printout" in returned.cells[0].source

    # Canvas names a group's file after the group, with the id of one member.
    team = {"teama_71_700_work.zip": zip_of({"a.ipynb": notebook(untouched(4))})}
    week4 = grade(saved("w4.zip", team), Path("w4"), "--gradebook", export, week=4)
    assert week4.feedback["teama_71_700_work.zip"].startswith(b"PK")
    assert total("w5", "w4") == [
        ["Peña, Tomás", "71", "0", "100", "50"],
        ["Ruiz, Ana", "72", "pending", "100", ""],
        ["Ruiz, Ana", "73", "pending", "70", ""],
        ["Sanz, Iker", "74", "excused", "missing", "0"],
    ]
    behind = Path("term.html").read_text("utf-8").partition("Everyone")[0]
    assert "Week 5: missing" in behind
    assert next(iter(load_week(4).tasks.values())).title in behind


@pytest.mark.parametrize("with_ids", [True, False])
def test_marks_stay_with_their_student_when_a_namesake_hands_in_later(with_ids):
    week = grade(saved("first.zip", moodle(**{"Ana Ruiz_72": GOOD})), Path("out"))
    week.mark("Ana Ruiz", adjustment="-2", comment="Two days late", **({} if with_ids else {"id": ""}))
    for _ in range(2):
        grade(saved("late.zip", moodle(**{"Ana Ruiz_73": GOOD})), week.out)
        assert column("out/grades.csv", "points") == [str(TOTAL - 2), str(TOTAL)]
    assert {page.name for page in week.out.glob("feedback/*")} == {"ana-ruiz-72.html", "ana-ruiz-73.html"}
    assert "Two days late" not in week.page("feedback/ana-ruiz-73")


def test_marks_for_anonymous_work_follow_it_when_the_names_are_shown():
    week = grade(saved("anonymous.zip", {"anon_72_810_week05.ipynb": GOOD}), Path("out"))
    week.mark("anon_72", adjustment="-3.7")
    named = saved("named.zip", {"penatomas_71_810_week05.ipynb": GOOD})
    grade(named, week.out, "--gradebook", saved("export.csv", GRADEBOOK))
    assert column("out/grades.csv", "percent") == ["90", "", "", ""]
    for download in (saved("same again.zip", {"penatomas_71_900_week05-1.ipynb": GOOD}), named):
        grade(download, week.out)
        assert column("out/grades.csv", "percent") == ["90", "", "", ""]


def test_the_right_download_undoes_a_wrong_one_and_a_stray_file_can_be_dropped():
    right = saved("right.zip", {"ana.ipynb": GOOD})
    week = grade(right, Path("out"))
    grade(saved("wrong.zip", {"ana.ipynb": notebook(solution(4)), "stray.ipynb": b""}), week.out)
    assert week.rows["ana"]["status"].startswith("wrong week")
    grade(right, week.out, "--drop", "stray")
    assert (column("out/grades.csv", "percent"), list(week.feedback)) == (["100"], ["ana.html"])


@pytest.fixture
def old():
    """A folder that the first release wrote, with marks by hand and a flagged student."""
    return Graded(shutil.copytree(Path(__file__).parent / "week05-0.1.0", Path("old")), "")


def test_a_folder_of_the_first_release_takes_a_regrade_and_keeps_the_rest(old):
    before = old.rows
    assert [row[1:3] for row in total("old")] == [["72", "94.87"], ["74", "pending"], ["71", "93.59"]]
    for _ in range(2):
        grade(saved("late.zip", moodle(**{"Ana Ruiz_73": GOOD})), old.out)
        assert old.rows["Tomás Peña"] == before["Tomás Peña"] | {"id": "71"}
        assert old.rows["Iker Sanz"] == before["Iker Sanz"] | {"id": "74"}
        assert (old.rows["Ana Ruiz (72)"]["points"], old.rows["Ana Ruiz (73)"]["adjustment"]) == ("37", "0")
        page = old.page("feedback/tomas-pena")
        assert "The memory sets" in page and "Asking is &lt;safer&gt;" in page


def test_old_marks_that_came_from_another_file_are_asked_for(old):
    (old.out / "marks-week05.csv").rename("mine.csv")
    late = saved("late.zip", moodle(**{"Noa_9": GOOD}))
    with pytest.raises(InvalidInput, match="--marks"):
        grade(late, old.out)
    assert grade(late, old.out, "--marks", "mine.csv").rows["Ana Ruiz"]["percent"] == "94.87"


def test_a_folder_refuses_another_week(old):
    before = (old.out / "grades.csv").read_bytes()
    with pytest.raises(InvalidInput, match="holds week 5"):
        grade(saved("w4.zip", {"ana.ipynb": notebook(solution(4))}), old.out, week=4)
    assert (old.out / "grades.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["old", "old"], "same week"),
        (["old", "--weights", "1,2"], "needs 1 numbers"),
        (["gone"], "Cannot read"),
    ],
)
def test_a_total_that_cannot_be_made_says_why(old, words, reason):
    with pytest.raises(InvalidInput, match=reason):
        total(*words)


def test_a_project_is_marked_from_the_summary_and_is_final_only_with_its_whole_rubric():
    picture = b64encode(b"a picture").decode()
    project = json.loads((material() / "exercises/week10.ipynb").read_bytes())
    project["cells"] += [
        {"cell_type": "markdown", "source": "Mine", "attachments": {"a.png": {"image/png": picture}}},
        {
            "cell_type": "code",
            "source": "def my_tests(): assert 1 < 2\nlog.warning('erased %s', 6 * 7)",
            "outputs": [{"output_type": "stream", "text": ["<b>saved output"]}],
        },
    ]
    beside = {"Tomás Peña_71_assignsubmission_file/my diagram.png": b"png"}
    download = saved("in.zip", moodle(**{"Tomás Peña_71": json.dumps(project)}) | beside)
    week = grade(download, Path("out"), "--gradebook", saved("w.csv", WORKSHEET), week=10)
    summary = week.page("summary")
    for shown in (
        f"base64,{picture}",
        "assert 1 &lt; 2",
        "&lt;b&gt;saved output",
        "erased 42",
        "Awaiting marks",
    ):
        assert shown in summary
    [copy] = week.out.glob("graded-work/*.ipynb")
    assert f'href="graded-work/{copy.name}"' in summary
    assert f'src="graded-work/{copy.stem}-my_diagram.png"' in summary

    grades, other = (
        [column("out/gradebook.csv", "Grade")[0]],
        saved("other.zip", moodle(**{"Ana Ruiz_72": b""})),
    )
    for marks in ({"tests": "10"}, dict.fromkeys(load_week(10).by_hand, "5")):
        week.mark("Tomás Peña", **marks)
        grade(other, week.out, week=10)
        grades.append(column("out/gradebook.csv", "Grade")[0])
    assert grades == ["", "", "3.00"]
