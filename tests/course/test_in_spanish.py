"""The course as a Spanish student gets it: the same code with other words around it, and in some lessons other data."""

import ast
import json
import re
import shutil
import tomllib
from datetime import UTC, datetime

import nbformat
import pytest
import typer
from IPython.core.formatters import DisplayFormatter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from typer.testing import CliRunner

import memlab
from memlab import course
from memlab._support.language import speaking
from memlab._support.material import material
from memlab.audit import WordsOnly
from memlab.cli import lab
from memlab.course import canvas, lesson_data
from memlab.course.model import NotRecorded
from memlab.course.translating import translated
from memlab.grading.handout import write_handout
from memlab.grading.weeks import load_week

DATA = sorted(material().glob("translations/es/*.toml"))
with_own_data = pytest.mark.parametrize("file", DATA, ids=lambda file: file.stem)


@pytest.fixture
def ana():
    with WordsOnly().store as store:
        ana = store.user("ana")
        first = ana.save("memory", "fact")  # these are also words of the interface
        ana.save("Nothing was known.", "fact", derived_from=[first.id])
        yield ana


def in_spanish(data, metadata=None):
    """The output that a Spanish notebook has in place of this English one."""
    cell = new_code_cell("shown", outputs=[new_output("display_data", data, metadata=metadata or {})])
    return json.loads(translated(json.dumps(new_notebook(cells=[cell])), "es"))["cells"][0]["outputs"][0]


FIGURES = {
    "flow": lambda ana: course.flow("memory -[yes]-> score", highlight={"memory"}, alt="Nothing."),
    "bars": lambda ana: course.bars({"memory": {"words": 1, 2: 3}}, unit="score", alt="Nothing."),
    "lines": lambda ana: course.lines({"memory": {1: 2, 3: 4}}, x="age in days", alt="Nothing."),
    "timeline": lambda ana: course.timeline(
        (row for row in [("memory", "2026-01-01", datetime(2026, 9, 1, tzinfo=UTC), "current")]),
        alt="Nothing.",
    ),
    "tiers": lambda ana: course.tiers(),
    "derivations": lambda ana: course.derivation_graph(ana.inspect(), ana.inspect()[:1]),
    "make-up": lambda ana: course.context_make_up(memlab.build_context(ana, "memory")),
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_saved_figure_is_drawn_again_as_a_spanish_kernel_draws_it(name, ana):
    english = FIGURES[name](ana)
    with speaking("es"):
        live = FIGURES[name](ana)
    saved = in_spanish(*english.picture())
    assert (saved["data"], saved["metadata"]) == live.picture()
    assert live.png != english.png and live.alt != english.alt


def test_every_figure_in_a_lesson_can_be_drawn_again():
    for path in material().glob("notebooks/*.ipynb"):
        outputs = [o for cell in json.loads(path.read_bytes())["cells"] for o in cell.get("outputs", ())]
        pictures = [output for output in outputs if "image/png" in output.get("data", ())]
        assert all(canvas.RECIPE in each["metadata"] for each in pictures), f"Refresh {path.name}."


@pytest.mark.parametrize("widget", [course.memory_panel, course.time_slider])
def test_a_still_picture_is_translated_but_not_the_memories_in_it(widget, ana):
    def still():
        return DisplayFormatter().format(widget(ana))[0]["text/html"]

    saved = in_spanish({"text/html": still()})["data"]["text/html"]
    with speaking("es"):
        assert saved == still()
    assert "imagen fija" in saved and ">recuerdo</span></th>" in saved
    assert ">memory</td>" in saved and ">Nothing was known.</td>" in saved


def lesson_of(file):
    [path] = material().glob(f"notebooks/{file.stem.removeprefix('week')}_*.ipynb")
    return path.read_text("utf-8")


def code_cells(notebook):
    return [cell for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]


def outputs_of(notebook):
    return [output for cell in code_cells(notebook) for output in cell["outputs"]]


def without_strings(notebook):
    sources = ("".join(cell["source"]) for cell in code_cells(notebook))
    return [lesson_data.LITERAL.sub(lambda found: found["quote"] or found[0], source) for source in sources]


@with_own_data
def test_each_translated_literal_is_in_the_lesson_and_only_strings_change(file):
    english = lesson_of(file)
    spanish = translated(english, "es")
    sources = ["".join(cell["source"]) for cell in code_cells(english)]
    literals = {found["text"] for source in sources for found in lesson_data.LITERAL.finditer(source)}
    assert tomllib.loads(file.read_text("utf-8")).keys() - literals == set()
    assert without_strings(spanish) == without_strings(english)
    for cell in code_cells(spanish):
        ast.parse("".join(cell["source"]))


@with_own_data
def test_spanish_replies_show_before_anything_is_run(file):
    spanish = translated(lesson_of(file), "es")
    nbformat.validate(json.loads(spanish))
    assert all(cell["execution_count"] for cell in code_cells(spanish)), "Run `refresh --lang es`."
    assert "(grabado)" in spanish and "También tradujo los datos" in spanish and "image/png" in spanish
    assert '"stderr"' not in spanish and r"<span lang=\"en\">" not in spanish
    assert "(replayed)" not in str([o.get("data", {}).get("text/html") for o in outputs_of(spanish)])
    assert (material() / f"notebooks/recordings/es/{file.stem}.jsonl").is_file()


def test_only_whole_literals_change_and_a_changed_cell_shows_no_old_output(tmp_path, monkeypatch):
    def lesson(code):
        output = new_output("stream", text="Hola")
        return new_notebook(
            cells=[new_markdown_cell("# Week 2: Hi"), new_code_cell(code, id="a", outputs=[output])]
        )

    monkeypatch.setattr(lesson_data, "material", lambda: tmp_path)
    file = tmp_path / "translations/es/week02.toml"
    file.parent.mkdir(parents=True)
    file.write_text('Hi = "Hola"\n"Hi {name}" = "Hola, {name}"', encoding="utf-8")
    english = """# Ana's "Hi"\nHi('Hi', f"Hi {name}", "Hi there", "", "say \\"Hi\\"")"""
    spanish = """# Ana's "Hi"\nHi('Hola', f"Hola, {name}", "Hi there", "", "say \\"Hi\\"")"""
    lesson_data.save_outputs(lesson(spanish).cells, file)
    [same] = code_cells(translated(json.dumps(lesson(english)), "es"))
    [changed] = code_cells(translated(json.dumps(lesson(f"{english} + 1")), "es"))
    assert ("".join(same["source"]), len(same["outputs"]), changed["outputs"]) == (spanish, 1, [])


def open_lab(*words):
    app = typer.Typer()
    app.command()(lab.lab)
    return CliRunner().invoke(app, [*words, "--no-open"], catch_exceptions=False).output


def test_the_spanish_copy_has_the_same_files_and_code_and_keeps_a_students_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_lab("--lang", "es")
    copy = tmp_path / "memlab-course-es"
    for english in [*material().glob("notebooks/*.ipynb"), *material().glob("exercises/*.ipynb")]:
        spanish = copy / english.relative_to(material())
        assert without_strings(spanish.read_bytes()) == without_strings(english.read_bytes())
        assert "Un modelo de lenguaje tradujo" in spanish.read_text("utf-8")

    (copy / "exercises/week03.ipynb").write_text("mis respuestas", encoding="utf-8")
    (copy / "exercises/week05.ipynb").unlink()
    assert "Archivos copiados: 1." in open_lab(copy.name)
    assert (copy / "exercises/week03.ipynb").read_text("utf-8") == "mis respuestas"
    assert "## Cuestionario" in (copy / "exercises/week05.ipynb").read_text("utf-8")

    monkeypatch.chdir(copy / "notebooks")  # where a lesson's kernel runs
    assert course.tiers().alt.startswith("Los mensajes")


def test_a_spanish_copy_with_english_data_is_offered_the_update_and_gets_no_new_recording(tmp_path):
    open_lab(str(tmp_path), "--lang", "es")
    assert "otra versión" not in open_lab(str(tmp_path))
    shutil.rmtree(tmp_path / "notebooks/recordings/es")
    assert "--update" in open_lab(str(tmp_path))
    assert not (tmp_path / "notebooks/recordings/es").exists()


def test_an_english_handout_carries_the_spanish_data(tmp_path):
    write_handout(tmp_path)
    ours = [*DATA, *material().glob("translations/es/*.json"), *material().glob("notebooks/recordings/es/*")]
    assert DATA and all((tmp_path / path.relative_to(material())).is_file() for path in ours)


def test_an_unknown_task_is_named_in_spanish():
    with (
        speaking("es"),
        pytest.raises(memlab.NotFound, match="La semana 4 no tiene la tarea 'sav'. Tiene: .*save"),
    ):
        load_week(4).task("sav")


def test_the_start_page_quotes_the_error_for_a_new_question_as_a_spanish_student_sees_it():
    page = translated((material() / "notebooks/00_start_here.ipynb").read_text("utf-8"), "es")
    [quoted] = re.findall(r"\| `([^`]+)` \| Cambiaste lo que se le pregunta", page)
    with speaking("es"), pytest.raises(NotRecorded) as raised:
        course.ask(course.lesson_model("week01"), "¿Qué hora es?")
    [line] = raised.value._render_traceback_()
    assert quoted in line and "pregunta" in line


def test_week_5s_menus_and_their_table_are_in_spanish():
    outputs = outputs_of(translated(lesson_of(material() / "week05"), "es"))
    [still] = [str(output) for output in outputs if "¿Qué capa gana?" in str(output)]
    assert all(word in still for word in ("extensión pedida", "detallada", "viene de", "su memoria"))


def test_the_panel_shows_its_values_in_spanish(ana):
    with speaking("es"):
        still = DisplayFormatter().format(course.memory_panel(ana))[0]["text/html"]
    assert all(f">{word}<" in still for word in ("hecho", "declarado", "general", "activo", "nunca"))


def test_an_unknown_language_and_a_folder_in_another_are_refused(tmp_path):
    with pytest.raises(memlab.InvalidInput, match="no language 'fr'. It has: en, es"):
        open_lab(str(tmp_path), "--lang", "fr")
    assert not list(tmp_path.iterdir())
    open_lab(str(tmp_path))
    with pytest.raises(memlab.InvalidInput, match="name another folder"):
        open_lab(str(tmp_path), "--lang", "es")
    assert not list(tmp_path.rglob("language.txt"))
