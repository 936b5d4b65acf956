"""From the download to the gradebook: marks by hand, private checks, and an installation without solutions."""

import pytest
from classwork import FULL, TOTAL, WEEK, folder_of, grade, notebook, solution, untouched, zip_of

from memlab import InvalidInput, NotFound
from memlab.grading import classroom
from memlab.grading.marks import MarksFile, Roll, read_marks
from memlab.grading.weeks import further_files, load_week

EXPORT = "Identifier,Grade,Maximum Grade\nParticipant 1,,100.00\nParticipant 2,,100.00\n"
PRIVATE = b'''
from memlab.grading.checks import check, expect

@check("applies", points=3, hint="This one cannot be passed.")
def private(applies):
    """A private claim."""
    expect(applies({}, {}), "something else")
'''


@pytest.fixture
def ana(tmp_path):
    return folder_of(tmp_path / "in", {"ana.ipynb": notebook(solution())})


def test_marks_by_hand_reach_the_total_and_the_gradebook_on_a_second_run(tmp_path):
    download = {
        "Tomás_1_assignsubmission_file/week05.ipynb": notebook(solution()),
        "Noa_2_assignsubmission_file/week05.ipynb": notebook(untouched()),
        "Iker_3_assignsubmission_file/week05.ipynb": b"",
    }
    folder_of(tmp_path, {"in.zip": zip_of(download), "export.csv": EXPORT.encode()})
    order = (tmp_path / "in.zip", tmp_path / "out", "--gradebook", tmp_path / "export.csv")
    marks, gradebook = tmp_path / "out/marks-week05.csv", tmp_path / "out/gradebook.csv"

    first = grade(*order)
    assert "The totals leave out 2 points" in first.said
    assert "Could not match to one row of the gradebook:\n  Iker" in first.said
    assert gradebook.read_text("utf-8").splitlines()[1:] == [
        "Participant 1,100.00,100.00",
        "Participant 2,0.00,100.00",
    ]

    filled = marks.read_text("utf-8").replace("Tomás,,,", "Tomás,1.5,-3,Two days <late>")
    marks.write_text(filled, encoding="utf-8")
    second = grade(*order)
    assert (second.rows["Tomás"]["points"], second.rows["Tomás"]["max_points"]) == ("35.5", str(TOTAL + 2))
    assert second.rows["Noa"]["status"] == "awaiting marks: why_offer"
    assert "Two days &lt;late&gt;" in second.page("feedback/tomas")
    assert gradebook.read_text("utf-8").splitlines()[1:] == [
        "Participant 1,91.03,100.00",
        "Participant 2,,100.00",
    ]
    assert marks.read_text("utf-8") == filled
    assert (tmp_path / "export.csv").read_bytes() == EXPORT.encode()


def test_private_checks_add_to_the_points_and_a_copy_of_published_ones_counts_once(ana, tmp_path):
    checks = {"week05_mine.py": PRIVATE, "week05.py": further_files(WEEK)[0].read_bytes(), "week04.py": b"!"}
    graded = grade(ana, tmp_path / "out", "--checks", folder_of(tmp_path / "checks", checks))
    assert (graded.rows["ana"]["points"], graded.rows["ana"]["max_points"]) == (str(TOTAL), str(TOTAL + 3))
    page = graded.page("feedback/ana")
    assert "private checks: 0 of 3 points" in page
    assert not [text for text in ("A private claim", "something else", "cannot be passed") if text in page]
    assert "A private claim." in graded.page("summary")
    assert "your week05_mine.py" in graded.said


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"week05.py": b"def oops(:"}, "do not load: SyntaxError"),
        ({"week05.py": PRIVATE.replace(b'"applies"', b'"aplies"')}, "A check is for 'aplies'"),
        ({"week04.py": PRIVATE}, "There is no week05.py"),
    ],
)
def test_faulty_private_checks_stop_the_run_before_anyone_is_graded(ana, tmp_path, files, reason):
    with pytest.raises((InvalidInput, NotFound), match=reason):
        grade(ana, tmp_path / "out", "--checks", folder_of(tmp_path / "checks", files))
    assert not (tmp_path / "out").exists()


def test_without_the_further_checks_it_grades_and_says_which_it_has(ana, tmp_path, monkeypatch):
    monkeypatch.setattr(classroom, "further_files", lambda week: [])
    graded = grade(ana, tmp_path / "out")
    assert graded.by_task("ana") == {n: FULL[n] - task.further for n, task in load_week(WEEK).tasks.items()}
    assert graded.rows["ana"]["percent"] == "100"
    assert "lacks the further checks" in graded.said
    assert "lacks the further checks" in graded.page("summary")


def marks_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "marks.csv").write_bytes(text.encode(encoding))
    return read_marks([tmp_path / "marks.csv"], load_week(WEEK), Roll({"Tomás Peña": "", "Noa": ""}))


def test_marks_are_read_as_a_spanish_spreadsheet_saves_them(tmp_path):
    text = "Notas;;\r\nStudent;Why offer;Comment\r\ntomas pena; 1,5 ;¡Bien!\r\nNoa;0;\r\nIker;2;\r\n;;\r\n"
    marks, strangers = marks_of(tmp_path, text, "cp1252")
    assert [list(each.given.values()) for each in marks.values()] == [[1.5], [0]]
    assert (marks["Tomás Peña"].comment, marks["Noa"].awaited, strangers) == ("¡Bien!", (), ["Iker"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("student,why_offer\nNoa,3\n", "line 2: why_offer is marked from 0 to 2"),
        ("student,why_offer\nNoa,good\n", "line 2: 'good' is not a number"),
        ("student,why_offer\nNoa,1\nnoa,2\n", "line 3: Noa already has marks"),
        ("student,why_ofer\nNoa,1\n", "in a column 'why_ofer'"),
        ("student,why_offer\nNoa,1,5\n", "'5' is in a column"),
        ("student,why_offer,adjustment,comment\nNoa,1,5\n", "line 2: if 1,5 is one number"),
        ("student,why_offer,adjustment,comment\nNoa,1,5,,\n", "line 2: if 1,5 is one number"),
        ("student,adjustment,comment\nNoa,-0,5,\n", "line 2: if -0,5 is one number"),
        ("student,comment,id\nNoa,Good, but late,7\n", "needs quotes"),
        ("student,final_percent\nNoa,120\n", "from 0 to 100"),
        ("name,why_offer\nNoa,1\n", "no column named student"),
    ],
)
def test_a_mark_that_cannot_be_used_is_never_dropped_silently(tmp_path, text, reason):
    with pytest.raises(InvalidInput, match=reason):
        marks_of(tmp_path, text)


def test_a_column_of_remarks_is_left_alone_and_named(tmp_path):
    marks, unused = marks_of(tmp_path, "student,why_offer,remarks\nNoa,1,ask her\n")
    assert (list(marks["Noa"].given.values()), marks["Noa"].comment) == ([1], "")
    assert unused == ["the column 'remarks'"]


def test_a_name_that_windows_1252_lacks_is_added_once_and_whole(tmp_path):
    path = folder_of(tmp_path, {"m.csv": "student;comment\r\nTomás;¡Bien!\r\n".encode("cp1252")}) / "m.csv"
    for _ in range(2):
        path.write_bytes(MarksFile(path, load_week(WEEK), Roll({"Tomás": "", "Łukasz": ""})).extended())
    assert path.read_text("utf-8-sig").splitlines()[1:] == ["Tomás;¡Bien!;;;;", "Łukasz;;;;;"]


@pytest.mark.parametrize("row", ["Ana Ruiz,-2,", "Noa,-2,72"])
def test_a_row_that_could_be_for_two_students_is_refused(tmp_path, row):
    path = folder_of(tmp_path, {"m.csv": f"student,adjustment,id\n{row}\n".encode()}) / "m.csv"
    ids = {"Ana Ruiz (72)": "72", "Ana Ruiz (73)": "73", "Noa": "9"}
    roll = Roll(ids, [("Ana Ruiz", "Ana Ruiz (72)"), ("Ana Ruiz", "Ana Ruiz (73)")])
    with pytest.raises(InvalidInput, match="could be Ana Ruiz .72. or"):
        read_marks([path], load_week(WEEK), roll)


@pytest.mark.parametrize(("mark", "claim"), [("2", None), ("1", "adjustment of +1 ")])
def test_a_page_claims_only_the_bonus_that_counted(ana, tmp_path, mark, claim):
    folder_of(tmp_path, {"m.csv": f"student,why_offer,adjustment\nana,{mark},+3\n".encode()})
    page = grade(ana, tmp_path / "out", "--marks", tmp_path / "m.csv").page("feedback/ana")
    assert claim in page if claim else "adjustment" not in page


def test_options_hold_for_a_regrade_until_they_are_set_to_none(ana, tmp_path):
    folder_of(tmp_path, {"checks/week05.py": PRIVATE, "m.csv": b"student,adjustment\nana,-1\n"})
    options = ("--checks", tmp_path / "checks", "--marks", tmp_path / "m.csv", "--leave-out", "quiz")
    grade(ana, tmp_path / "out", *options)
    pau = folder_of(tmp_path / "later", {"pau.ipynb": notebook(solution())})
    rows, whole = grade(pau, tmp_path / "out").rows, TOTAL - FULL["quiz"]
    assert [(row["points"], row["max_points"]) for row in rows.values()] == [
        (str(whole - 1), str(whole + 3)),
        (str(whole), str(whole + 3)),
    ]
    assert "quiz" not in rows["ana"]
    assert "grade them again:\n  ana" in grade(pau, tmp_path / "out", "--checks", "none").said


@pytest.mark.parametrize(
    ("row", "doubt"),
    [
        ("Noa,1,5,,,", "1,5"),
        ("Noa,0,75,Good,,", "0,75"),
        ("Noa,1,2,,,", "1,2"),
        ("Noa,,-1,5,,", "-1,5"),
        ("Noa,,,,87,5", "Noa 5 fits nobody"),
        ("Noa,1,+5,,,", ""),
        ("Noa,1.0,5,,,", ""),
        ('Noa,"1,5",,,,', ""),
        ("Noa,2,1,,,", ""),
        ("Noa,1,-2,,,", ""),
        ("Noa;1;5;;;", ""),
    ],
)
def test_two_cells_that_may_be_one_number_are_in_doubt(tmp_path, row, doubt):
    titles = "student,why_offer,adjustment,comment,final_percent,id".replace(",", row[3])
    doubts = marks_of(tmp_path, f"{titles}\n{row}\n")[0]["Noa"].doubts
    assert [doubt in each for each in doubts] == [True] * bool(doubt)


def test_a_long_number_beside_a_mark_is_not_taken_for_its_decimals(tmp_path):
    marks = marks_of(tmp_path, "student,final_percent,enrolment\nNoa,85,20231234\n")[0]["Noa"]
    assert (marks.final_percent, marks.doubts) == (85, ())


@pytest.mark.parametrize(
    ("row", "doubted"), [("3,5,4,2,", False), ("3,5,4,2,-1", False), ("3,5,4,8,6", True)]
)
def test_a_rubric_is_in_doubt_only_if_a_mark_may_have_spilled_out_of_it(tmp_path, row, doubted):
    text = f"student,design,evaluation,demo,limits,adjustment\nNoa,{row}\n"
    path = folder_of(tmp_path, {"m.csv": text.encode()}) / "m.csv"
    assert bool(read_marks([path], load_week(14), Roll({"Noa": ""}))[0]["Noa"].doubts) is doubted


def test_a_doubtful_row_waits_on_every_run_until_it_is_confirmed(ana, tmp_path):
    folder_of(tmp_path, {"m.csv": b"student,why_offer,adjustment,comment\nana,1,5,\n"})
    for _ in range(2):
        graded = grade(ana, tmp_path / "out", "--marks", tmp_path / "m.csv")
        assert graded.rows["ana"]["status"] == "awaiting confirmation: 1,5 in the marks may be one number"
        assert "not your final grade" in graded.page("feedback/ana")
    with pytest.raises(NotFound, match="Nobody is listed as 'anna'"):
        grade(ana, graded.out, "--confirm", "anna")
    assert grade(ana, graded.out, "--confirm", "ana").rows["ana"]["status"] == "graded"
    assert grade(ana, graded.out).rows["ana"]["adjustment"] == "5"


def test_a_mark_that_a_second_file_overrules_is_named(tmp_path):
    folder_of(tmp_path, {f"{n}.csv": f"student,why_offer\nNoa,{n}\n".encode() for n in (1, 2)})
    marks, unused = read_marks([tmp_path / "1.csv", tmp_path / "2.csv"], load_week(WEEK), Roll({"Noa": ""}))
    assert (list(marks["Noa"].given.values()), unused) == ([2], ["why_offer of Noa, as 2.csv has another"])


def test_a_page_says_when_a_private_check_cost_the_whole_task(ana, tmp_path):
    check = PRIVATE.replace(b"points=3", b"points=0").replace(b"check, expect", b"Forfeit, check")
    check = check.replace(b"expect(applies({}, {}),", b"raise Forfeit('no leak',")
    graded = grade(ana, tmp_path / "out", "--checks", folder_of(tmp_path / "checks", {"week05.py": check}))
    page = graded.page("feedback/ana")
    assert graded.by_task("ana")["applies"] == 0 and "it costs the whole task" in page
    assert "0 of 0" not in page and "no leak" not in page
