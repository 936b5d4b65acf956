"""Who is in the class and its figures, which quiz each notebook answers, and what each reader is shown."""

import json
from pathlib import Path

import pytest
from classwork import (
    APPLIES,
    WEEK,
    brief,
    column,
    command,
    folder_of,
    grade,
    moodle,
    notebook,
    saved,
    solution,
    total,
)

from memlab.course.showing import table
from memlab.course.translating import translated
from memlab.grading.generate import for_students
from memlab.grading.shown import as_text

OUT = Path("out")
TEAMS = """Identifier,Full name,Group,Status,Grade,Maximum Grade,Feedback comments
Participant 5,Noa Gil,Team A,Submitted - 2 days late,,10.00,
Participant 6,Ana Ruiz,Team A,,,10.00,
Participant 7,Pau Roig,Team B,,,10.00,
"""
QUIZ = (
    '[[question]]\nscenario = "Half of {}?"\noption = [{{ text = "{}" }}, {{ text = "{}", right = true }}]\n'
)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("pupil", ["Student, Test", "Estudiante de prueba"])
def test_canvas_test_student_and_the_excused_are_in_no_figure(pupil):
    export = f'Student,ID,Week 5 (1)\n"Peña, Tomás",1,\nPau,2,EX\nNoa,3,\n"{pupil}",9,\n'
    work = {"peatoms_1_70_a.ipynb": notebook(solution()), "pau_2_71_a.ipynb": brief()}
    graded = grade(saved("in.zip", work), OUT, "--gradebook", saved("export.csv", export))
    assert "1 of 2 students graded</strong>, mean 100%" in graded.page("summary")
    assert [row[2] for row in total(OUT)] == ["missing", "excused", "100"]
    grade(saved("in.zip", {"studenttest_9_72_a.ipynb": brief()}), OUT)
    assert list(graded.rows) == ["Noa", "Pau", "Peña, Tomás"]


def test_a_failure_is_counted_among_the_notebooks_that_were_checked():
    work = {"ana.ipynb": brief("def applies(a, b): return True"), "pau.ipynb": b"", "noa.ipynb": b""}
    marks = saved("marks.csv", "student,final_percent\npau,50\nnoa,60\n")
    failures = grade(saved("in.zip", work), OUT, "--marks", marks).page("summary").partition("go over")[2]
    assert ">1 of 1<" in failures and ">1 of 3<" not in failures


def test_a_moodle_group_gets_one_page_under_its_own_id_with_no_members_own_marks():
    download = saved("in.zip", moodle(**{"Team A_5": brief(APPLIES), "Team B_6": brief()}))
    graded = grade(download, OUT, "--gradebook", saved("teams.csv", TEAMS))
    team_a, team_b = (f"Team {name}_assignsubmission_file/feedback.html" for name in ("A_5", "B_6"))
    assert set(graded.feedback) == {team_a, team_b} and b"4 of 37 points" in graded.feedback[team_a]
    graded.mark("Ana Ruiz", final_percent="20", comment="You did not help")
    page = grade(download, OUT).feedback[team_a].decode()
    assert "Team A" in page and "4 of 4 points" in page
    assert [text for text in ("Ana", "Noa", "did not help", "20%", "of 37") if text in page] == []


def test_a_spanish_comment_is_all_spanish_and_replaces_the_english_one():
    download = saved("in.zip", moodle(**{"Team A_5": brief(APPLIES)}))
    grade(download, OUT, "--gradebook", saved("teams.csv", TEAMS))
    uploaded = saved("new.csv", (OUT / "gradebook.csv").read_text("utf-8"))
    grade(download, OUT, "--gradebook", uploaded, "--lang", "es")
    comment = column("out/gradebook.csv", "Feedback comments")[0]
    assert comment == "[Semana 5: 4 de 37 puntos (10.8%). Entrega: con retraso.]"


def test_letters_are_marked_only_against_the_quiz_that_they_answer():
    quizzes = {"mine": (4, 1, 2), "another": (2, 2, 1), "shuffled": (4, 2, 1)}
    paths = {name: Path(saved(f"{name}.toml", QUIZ.format(*values))) for name, values in quizzes.items()}
    books = {name: for_students(WEEK, path) for name, path in (paths | {"published": None}).items()}
    books |= {f"{name}-es": translated(books[name], "es") for name in ("mine", "published")}
    books["reworded"] = books["published"].replace("**a)** ", "**a)** Just ")
    books["unmarked"] = books["mine"].replace("# Your instructor wrote this question.", "")
    source = folder_of(Path("in"), {f"{name}.ipynb": text.encode() for name, text in books.items()})

    def graded(*options):
        statuses = {name: row["status"] for name, row in grade(source, OUT, *options).rows.items()}
        return [name for name, status in statuses.items() if not status.startswith("other quiz")]

    assert graded() == ["published", "published-es", "reworded"]
    assert graded("--quiz", "mine.toml") == ["mine", "mine-es", "unmarked"]
    source = source / "published.ipynb"
    assert graded("--leave-out", "quiz") == sorted(books)


def test_a_corrected_key_names_those_who_were_marked_with_the_old_one():
    quiz = Path(saved("quiz.toml", QUIZ.format(4, 2, 1)))
    book = for_students(WEEK, quiz)
    grade(saved("ana.ipynb", book), OUT, "--quiz", quiz)
    saved(quiz, QUIZ.format(4, 2, 1).replace(", right = true", "").replace('"2"', '"2", right = true'))
    assert "grade them again: ana." in command("totals", OUT, "--out", "term.csv").output
    assert "grade them again:\n  ana\n" in grade(saved("pau.ipynb", book), OUT).said


ROWS = table([{"system": "a < b", "right": 0.5}])
OUTPUTS = [
    (
        {"text/markdown": ["# One\n", "two"], "text/plain": "<IPython.core.display.Markdown object>"},
        "# One\ntwo",
    ),
    ({"text/html": ROWS._repr_html_(), "text/plain": repr(ROWS)}, "system | right\na < b | 0.50"),
    ({"text/html": "<style>p {}</style><p>One</p>two", "text/plain": "<a.HTML object>"}, "One\ntwo"),
    ({"text/latex": "$x$", "text/plain": "<IPython.core.display.Math object>"}, "$x$"),
    ({"text/html": "<b>rich</b>", "text/plain": "plain"}, "plain"),
    ({"text/html": "<![odd", "text/markdown": 3}, "<![odd"),
]


@pytest.mark.parametrize(("bundle", "text"), OUTPUTS)
def test_an_output_is_read_as_the_text_that_it_shows(bundle, text):
    assert as_text(bundle) == text


def test_the_summary_shows_a_projects_markdown_and_tables_as_text():
    outputs = [{"output_type": "display_data", "data": bundle} for bundle, _ in OUTPUTS]
    project = {"cells": [{"cell_type": "code", "source": "# Exercise(10)", "outputs": outputs}]}
    summary = grade(saved("ana.ipynb", json.dumps(project)), OUT, week=10).page("summary")
    assert "# One\ntwo" in summary and "system | right\na &lt; b" in summary and "object&gt;" not in summary
