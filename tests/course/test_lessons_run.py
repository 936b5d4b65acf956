"""Lessons in one kernel: run again and again, with a useless model, and in Spanish. nbval gives each a new kernel."""

from pathlib import Path

import nbformat
import once
import pytest
from cells import imports, linked
from kernel import as_text, running_kernel

from memlab._support.material import material
from memlab.course import lesson
from memlab.course.translating import mark_language, translated

pytestmark = pytest.mark.notebook
PAGES = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
WITH_SPANISH_DATA = [
    page for page in PAGES if (material() / f"translations/es/week{page.name[:2]}.toml").exists()
]
STAND_IN = """
from memlab.course import go_live
from memlab.llm import Completion, ToolCall

class StandIn:
    name = "stand-in"

    def complete(self, messages, schemas, steps):
        assert len(steps) < 50, "The lesson's loop has no limit."
        tool = schemas[0]["function"]["name"] if schemas else "save_memory"
        return {reply}

go_live(StandIn(), replay=False)
"""
USELESS_REPLIES = {
    "empty": 'Completion("")',
    "nonsense": """Completion('Colourless [green, {ideas\\n<tool_call>{"name": "save_memory", "argu')""",
    "endless calls": """Completion("", [ToolCall(str(len(steps)), tool, '{"content": ')])""",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the kernel works, and where its temporary files go."""
    return tmp_path_factory.mktemp("kernel")


@pytest.fixture(scope="module")
def shared_kernel(folder):
    with running_kernel(folder, once.everything, once.draw_once) as kernel:
        kernel.run_cleanly(
            "import memlab; memlab.embedding.SentenceEmbedder().load()",  # first, as torch makes a cache folder
            f"import tempfile; tempfile.tempdir = {str(folder)!r}",
        )
        kernel.start_afresh(folder)
        yield kernel


@pytest.fixture
def kernel(shared_kernel, folder):
    yield shared_kernel
    shared_kernel.start_afresh(folder)


def code_cells(path, language="en"):
    notebook = nbformat.reads(translated(path.read_text("utf-8"), language), 4)
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def complaints(outputs):
    return [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_any_cell_runs_again_or_says_where_to_restart_and_restarting_there_works(kernel, folder, path):
    cells = code_cells(path)
    sources = [cell.source for cell in cells]
    there_before = set(folder.iterdir())

    each_twice = [source for source in sources for _ in range(2)]
    again = each_twice + sources[::-1]  # backwards, or the first cell would start the lesson afresh
    for source, outputs in zip(again, kernel.run(*again), strict=True):
        for complaint in complaints(outputs):
            assert complaint.get("text", "").startswith(lesson.ADVICE), f"{source}\n{as_text(outputs)}"
            assert complaint.text.count("\n") == 1

    assert list(map(as_text, kernel.run(*sources))) == [as_text(cell.outputs) for cell in cells]
    kernel.start_afresh(folder)
    assert set(folder.iterdir()) == there_before


@pytest.mark.parametrize("reply", USELESS_REPLIES)
@pytest.mark.parametrize("path", PAGES[1:], ids=lambda path: path.stem)
def test_a_lesson_runs_to_its_end_whatever_a_live_model_replies(kernel, path, reply):
    """Of a cell that no reply can reach, such as an audit in week 9, only the imports run."""
    sources = [cell.source for cell in code_cells(path)]
    [with_the_model] = [source for source in sources if "lesson_model(" in source]
    reached = linked(with_the_model, sources)
    sources = [
        STAND_IN.replace("{reply}", USELESS_REPLIES[reply]),
        *(source if source in reached else imports(source) for source in sources),
        "from memlab.course import go_back; go_back()",
    ]
    for source, outputs in zip(sources, kernel.run(*sources), strict=True):
        assert not complaints(outputs), f"{source}\n{as_text(outputs)}"


def test_week_4s_timeline_and_slider_tell_the_same_story_after_run_all(kernel):
    sources = [cell.source for cell in code_cells(PAGES[4])]
    both = [source for source in sources if "version_timeline(" in source or "time_slider(" in source]
    *first_time, timeline, slider = kernel.run_cleanly(*sources, *both)
    first_timeline, first_slider = (first_time[sources.index(source)] for source in both)
    assert timeline == first_timeline
    # The slider ends with the log, which later cells have added to.
    known, again = (as_text(outputs).partition("The log had")[0] for outputs in (first_slider, slider))
    assert known == again and "Works on project Alpha" in again


@pytest.fixture
def spanish_kernel(kernel, tmp_path):
    mark_language(tmp_path, "es")
    kernel.start_afresh(tmp_path / "notebooks")
    return kernel


def test_a_spanish_lesson_with_english_data_runs_from_the_english_recording(spanish_kernel):
    """A replay raises an error for a request that differs from the recorded one."""
    outputs = spanish_kernel.run(*(cell.source for cell in code_cells(PAGES[7], "es")))
    assert not any(map(complaints, outputs))
    assert "(grabado)" in str(outputs) and '<span lang="en">' not in str(outputs)


@pytest.mark.parametrize("path", WITH_SPANISH_DATA, ids=lambda path: path.stem)
def test_a_lesson_with_spanish_data_gives_its_saved_outputs(spanish_kernel, path):
    cells = code_cells(path, "es")
    shown = spanish_kernel.run(*(cell.source for cell in cells))
    assert list(map(as_text, shown)) == [as_text(cell.outputs) for cell in cells], "Run `refresh --lang es`."


def test_a_question_that_was_not_recorded_gives_one_line_in_an_exercise_and_in_a_lesson(kernel):
    setup = "from memlab.course import ask, lesson_model, start_lesson; model = lesson_model('week01')"
    for start in ("get_ipython().set_custom_exc((), None)", "start_lesson()"):
        *_, [error] = kernel.run(setup, start, "ask(model, 'My own?')")
        [line] = error.traceback
        assert "go_live(" in line


def test_a_missing_name_gives_one_line_unless_a_function_asked_for_it(kernel):
    start = "from memlab.course import start_lesson; start_lesson()"
    _, [in_cell], [in_function] = kernel.run(start, "missing", "(lambda: missing)()")
    assert in_cell.text == f"{lesson.UNRUN} (NameError: name 'missing' is not defined)\n"
    assert len(in_function.traceback) > 1


def test_a_mistake_in_a_new_or_edited_cell_keeps_its_traceback(kernel):
    start = "from memlab.course import start_lesson; start_lesson(); stack = [1]"
    _, _, [again], [edited] = kernel.run(start, "stack.pop()\n", "stack.pop()\n", "stack.pop(0)")
    assert again.text == f"{lesson.ADVICE} (IndexError: pop from empty list)\n"
    assert (edited.ename, len(edited.traceback) > 1) == ("IndexError", True)
