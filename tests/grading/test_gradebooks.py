"""Filling in the instructor's export. These files are written from the formats' descriptions."""

from collections import namedtuple

import pytest

from memlab import InvalidInput
from memlab.grading.batch import Grade
from memlab.grading.checks import Task
from memlab.grading.filling import put_comment, put_grades
from memlab.grading.gradebook import read_gradebook
from memlab.grading.marks import Marks
from memlab.grading.report import Score
from memlab.grading.run_check import Result
from memlab.grading.submissions import Student, Submission

Filled = namedtuple("Filled", "count replaced unmatched")
MOODLE = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"\n'
    '"Participant 71","Tomás Peña",tomas@example.org,Submitted,{},10.00,-\n'
    '"Participant 7","Ana Ruiz",aruiz@example.org,"No submission",,10.00,-\n'
)
SPANISH = (
    "Identificador;Nombre completo;Estado;Calificación;Calificación máxima;Última modificación (calificación)\r\n"
    "Participante 71;Tomás Peña;Enviado;{};10,00;-\r\n"
    "Participante 7;Ana Ruiz;Sin entrega;;10,00;-\r\n"
)
CANVAS = (
    "Student,ID,SIS Login ID,Section,Week 4 (310),Week 5 (311),Week 15 (312),Current Score\n"
    ",,,,,Manual Posting,,\n"
    "    Points Possible,,,,10.00,20.00,10.00,(read only)\n"
    '"Peña, Tomás",71,tpena,A,9.00,{},,90.00\n'
    '"Ruiz, Ana",7,aruiz,A,8.00,,,80.00\n'
)
ON_MOODLE, ON_CANVAS = Student("Tomás Peña", "Moodle", "71"), Student("penatomas", "Canvas", "71")


def three_quarters(student, flag="", marks=None):
    results = [Result("t", "", 3, "passed"), Result("t", "", 1, "failed")]
    scores = [Score(Task("t", "Task"), results)]
    return Grade(Submission(student, student.name, {}), "", flag, scores, marks=marks or Marks())


@pytest.fixture
def fill(tmp_path):
    def fill(text, *grades, encoding="utf-8", column=None):
        (tmp_path / "export.csv").write_bytes(text.encode(encoding))
        gradebook = read_gradebook(tmp_path / "export.csv", 5, column)
        return Filled(*put_grades(gradebook, list(grades))), gradebook.sheet.to_bytes().decode(encoding)

    return fill


def unquoted(text):
    return text.replace('"', "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("export", "student", "grade"),
    [
        (MOODLE, ON_MOODLE, "7.50"),
        (MOODLE.replace(",", "\t"), ON_MOODLE, "7.50"),
        (MOODLE.replace(",", ";"), ON_MOODLE, "7.50"),
        (SPANISH, ON_MOODLE, "7,50"),
        (SPANISH.replace("10,00", '"10,00"').replace(";", ","), ON_MOODLE, "7,50"),
        ("sep=;\r\n" + SPANISH.replace("10,00", "10"), ON_MOODLE, "7,50"),
        (CANVAS, ON_CANVAS, "15.00"),
        (CANVAS.replace(",71,", ",71.0,"), ON_CANVAS, "15.00"),
        (CANVAS.replace(",", ";").replace(".", ",").replace("Points Possible", "Puntos"), ON_CANVAS, "15,00"),
    ],
    ids=[
        "Moodle",
        "tabs",
        "semicolons",
        "Spanish",
        "quoted commas",
        "Excel",
        "Canvas",
        "71.0",
        "Spanish Canvas",
    ],
)
def test_the_scaled_grade_is_filled_in_and_nothing_else_changes(fill, export, student, grade, encoding):
    filled, text = fill(export.format(""), three_quarters(student), encoding=encoding)
    assert unquoted(text) == unquoted(export.format(grade))
    assert text.splitlines()[-1] == export.splitlines()[-1]
    assert filled.count == 1


def test_an_id_that_is_not_there_is_listed_and_not_matched_by_name(fill):
    filled, text = fill(MOODLE.format(""), three_quarters(Student("Ana Ruiz", "Moodle", "99")))
    assert (filled.unmatched, text) == (["Ana Ruiz"], MOODLE.format(""))


@pytest.mark.parametrize("name", ["tomas_pena", "Peña Tomás week05", "tomas", "tomas@example.org"])
def test_a_plain_file_is_matched_by_name_or_address(fill, name):
    assert unquoted(fill(MOODLE.format(""), three_quarters(Student(name)))[1]) == unquoted(
        MOODLE.format("7.50")
    )


def test_a_name_that_fits_two_rows_or_a_row_that_fits_two_names_is_not_guessed(fill):
    twins = MOODLE.format("").replace("Tomás Peña", "Ana Ruiz")
    assert fill(twins, three_quarters(Student("ana ruiz")))[0].unmatched == ["ana ruiz"]
    filled, _ = fill(MOODLE.format(""), three_quarters(Student("aruiz")), three_quarters(Student("ana ruiz")))
    assert filled.unmatched == ["aruiz", "ana ruiz"]


@pytest.mark.parametrize("why", [{"flag": "corrupt"}, {"marks": Marks(awaited=(Task("essay", "Essay"),))}])
def test_a_grade_that_is_not_final_leaves_its_cell_alone(fill, why):
    filled, text = fill(MOODLE.format("6.00"), three_quarters(ON_MOODLE, **why))
    assert (filled.count, text) == (0, MOODLE.format("6.00"))


def test_replacing_an_earlier_grade_is_reported(fill):
    assert fill(MOODLE.format("6.00"), three_quarters(ON_MOODLE))[0].replaced == ["Tomás Peña (was 6.00)"]


def test_a_student_excused_in_canvas_stays_excused(fill):
    filled, text = fill(CANVAS.format("EX"), three_quarters(ON_CANVAS))
    assert (filled.count, text) == (0, CANVAS.format("EX"))


def test_a_canvas_assignment_without_the_week_in_its_title_has_to_be_named(fill):
    export = CANVAS.replace("Week 5", "Conflicts")
    with pytest.raises(InvalidInput, match=r"--column.*'Conflicts \(311\)'"):
        fill(export.format(""))
    assert fill(export.format(""), three_quarters(ON_CANVAS), column="conflicts")[1] == export.format("15.00")


@pytest.mark.parametrize(
    ("export", "reason"),
    [
        ("First name,Surname,Course total\nAna,Ruiz,9\n", "neither a Moodle"),
        ("Identifier,Grade\n", "lists no students"),
        ("Identifier,Grade,Scale\nParticipant 7,,Pass or fail\n", "scale of words"),
        (MOODLE.format("").replace("10.00", "ten"), "maximum grade cannot be read"),
    ],
)
def test_an_export_that_cannot_be_filled_says_why(fill, export, reason):
    with pytest.raises(InvalidInput, match=reason):
        fill(export)


def test_an_assignment_worth_no_points_gets_plain_points(fill):
    export = CANVAS.replace("20.00", "0.00")
    assert fill(export.format(""), three_quarters(ON_CANVAS))[1] == export.format("3.00")


def test_a_canvas_export_may_split_the_names(fill):
    export = "LastName,FirstName,ID,Section,Week 5 (311)\nPoints Possible,,,,20\nPeña,Tomás,71,A,{}\n"
    for student in (ON_CANVAS, Student("tomas_pena_2026_03_15")):
        assert fill(export.format(""), three_quarters(student))[1] == export.format("15.00")


def test_the_number_of_a_group_is_never_taken_for_a_participant(fill):
    filled, text = fill(MOODLE.format(""), three_quarters(Student("Team A", "Moodle", "7")))
    assert (filled.unmatched, text) == (["Team A"], MOODLE.format(""))


OURS = "[Week 5: 3 of 4 points (75%). &lt;b&gt; &#8594; sí &#91;1&#93;]"


@pytest.mark.parametrize(
    ("cell", "kept"),
    [
        ("[Week 5: 9 of 37 points.] See me [room 2]", "See me [room 2]"),
        ("[Week 2: much better]", "[Week 2: much better]"),
        ("[Week 5: much better]", "[Week 5: much better]"),
        ("[Week 4: 9 of 37 points (24.3%).]", "[Week 4: 9 of 37 points (24.3%).]"),
        ("Ven [Semana 5: 9 de 37 puntos (24.3%). Entrega: con retraso.] hoy", "Ven hoy"),
        ("[Week 5: Not graded: did not finish: [Errno 5] No. Again.] Call [me].", "Call [me]."),
        ("[Week 5: 9 of 37 points (24.3%). Old &amp; wrong]", ""),
        ("[Week 5: 9 of 37 points (24.3%). Old &amp; wrong I typed this]", "I typed this"),
        (f"See me {OURS}", "See me"),
    ],
)
def test_a_comment_is_escaped_and_replaces_only_our_own(tmp_path, cell, kept):
    export = f'Identificador;Calificación;Comentarios de retroalimentación\nParticipante 71;;"{cell}"\n'
    (tmp_path / "export.csv").write_bytes(export.encode("cp1252"))
    gradebook, text = read_gradebook(tmp_path / "export.csv", 5), "Week 5: 3 of 4 points (75%). <b> → sí [1]"
    sent = [
        text,
        "Week 5: 9 of 37 points (24.3%). Old & wrong",
        "Week 5: Not graded: did not finish: No. Again.",
    ]
    put_comment(gradebook, ON_MOODLE, 5, text, sent)
    assert gradebook.sheet.rows[1][2] == f"{kept} {OURS}".strip()
