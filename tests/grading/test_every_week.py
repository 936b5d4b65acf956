"""The proof that each week's exercise grades fairly. A new week is found by its file in exercises/checks/.

answers/weekNN.toml holds, for each task, another right answer, plausible wrong ones and one that borrows.
Those under `forfeits` leak between users, or skip the point of the task, and must get nothing.
Those under `noticed` are wrong ones that a student's own checks must show, and `also_right` holds more right ones.
A wrong one is code, or a pair of texts: what to find in the right answer, and what to put in its place.
"""

import contextlib
import functools
import inspect
import itertools
import json
import re
import tempfile
import tomllib
import uuid
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import nbformat
import pytest

from memlab import Policy
from memlab._support.material import material
from memlab.audit import WordsOnly
from memlab.grading import report, runner
from memlab.grading.exercise import GRADING, score, written
from memlab.grading.generate import BLOCK, generated
from memlab.grading.notebook import read_cells
from memlab.grading.quiz import QUIZ
from memlab.grading.run_check import run_check
from memlab.grading.weeks import PART_TWO, further_files, load_week, stem, visible_file, week_numbers, week_of

every_week = pytest.mark.parametrize("number", week_numbers(), ids=stem)
after_a_given_solution = pytest.mark.parametrize(
    "number", [number for number in week_numbers() if number > PART_TWO], ids=stem
)
CURED = {  # what the solution prints on a real store, once the lesson's failure has gone
    1: "With your code: ['Prefers online courses']",
    2: "0.6: Might move into data science\n    refused: Pays with",
    3: "With your code: ['Wants to learn Kubernetes operators', ",
    4: "With your code: ['Works on Beta']\nHer history: ['Works on Alpha', 'Works on Beta']",
    5: "With your code: detailed | offer to update: ['length']",
    6: "her preference is there: True\n    times that the data block closes: 1",
    7: "With your code: [('Prefers classrooms', 'tutor')]",
    8: "With your code: ['The final project is worth 25%'] | dropped: 1 earlier edition",
    9: "With your code: ['Knows Docker']\nmemlab erases the same memories: True",
    10: "With your code: ['Knows Docker']",
    11: "Erase ['I live in Vigo'] for good? yes",
    12: "With your code: ['Lives in Vigo']\nHer history: ['Lives in Cuenca', 'Lives in Vigo']",
    13: "Search alone finds Redis: False\nWith your code: Redis True | the rule True",
    14: "As a plain tool, performed: 1\nWith your code, performed: 0 | asked: Rent plot B4",
}


def notebook(folder, number):
    return material() / folder / f"{stem(number)}.ipynb"


def full_week(number):
    return load_week(number, further_files(number))


def students_week(number):
    return load_week(number, practice=True)


@functools.cache
def answers(number):
    path = Path(__file__).parent / "answers" / f"{stem(number)}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.exists() else {}


def variants(kind):
    for number in week_numbers():
        for task, entry in answers(number).items():
            found = entry.get(kind, {})
            for name, code in ({kind: found} if isinstance(found, str) else found).items():
                if isinstance(code, list):
                    assert entry["right"].count(code[0]) == 1, (number, task, name)
                    code = entry["right"].replace(*code)
                yield pytest.param(number, task, code, id=f"{stem(number)}-{task}-{name}")


def printed(outputs):
    return "".join(output.get("text") or output.data["text/plain"] for output in outputs)


def execute(cells):
    """Run plain Python in this process, without the cells' own checks, and let any error out."""
    namespace = {"__name__": "__main__", GRADING: True, "display": print}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, contextlib.chdir(folder):
        for cell in cells:
            exec(compile(cell, "<cell>", "exec"), namespace)
    return namespace


@functools.cache
def ran(folder, number):
    return execute(read_cells(notebook(folder, number)))


def score_of(number, task, code, week=full_week, until=None):
    """The task's score in the solution notebook, with this code run after it.

    `until` is a status that costs the whole task, so that the checks after it could change nothing.
    """
    namespace, loaded, results = ran("solutions", number), week(number), []
    with mock.patch.dict(namespace):
        exec(compile(code, "<answer>", "exec"), namespace)
        for check in loaded.checks_of(task):
            results.append(run_check(check, loaded.task(task), namespace))
            if results[-1].status == until:
                break
    return report.Score(loaded.task(task), results)


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@every_week
def test_the_exercise_is_what_its_solution_generates(number):
    stale = [path for path, text in generated(number).items() if path.read_text("utf-8") != text]
    assert not stale, f"Run: python -m memlab.grading.generate {number}"


@every_week
def test_no_solution_leaks_into_what_students_get(number):
    def sources(folder):
        return ["".join(c["source"]) for c in json.loads(notebook(folder, number).read_bytes())["cells"]]

    solution = "\n".join(sources("solutions"))
    public = "\n".join([*sources("exercises"), visible_file(number).read_text("utf-8")])
    assert "BEGIN SOLUTION" not in public
    for _, block in BLOCK.findall(solution):
        lines = [line.strip() for line in block.splitlines() if len(line.strip()) > 20]
        leaked = [line for line in lines if line in public]
        assert len(leaked) <= len(lines) / 2, leaked
    for cell in nbformat.read(notebook("exercises", number), as_version=4).cells:
        assert "solution" not in cell.metadata.get("tags", [])
        assert not cell.get("outputs")


@every_week
def test_grading_skips_the_cell_that_opens_a_real_store(number):
    assert "as real:" in "\n".join(read_cells(notebook("solutions", number)))
    assert "real" not in ran("solutions", number)


@every_week
def test_the_untouched_exercise_is_not_attempted(number):
    week, namespace = full_week(number), ran("exercises", number)
    assert [task for task in week.tasks if score(week, task, namespace).attempted] == []
    assert [task for task in week.by_hand if written(namespace, task)] == []


@every_week
def test_students_are_told_how_many_points_the_visible_checks_cannot_confirm(number):
    shown, full = load_week(number), full_week(number)
    for name, task in shown.tasks.items():
        further = sum(c.points for c in full.checks_of(name)) - sum(c.points for c in shown.checks_of(name))
        assert task.further == pytest.approx(further), name


@every_week
def test_a_heading_that_states_points_states_the_real_ones(number):
    week = full_week(number)
    worth = [t.by_hand or sum(c.points for c in week.checks_of(n)) for n, t in week.all_tasks.items()]
    text = "\n".join(cell.source for cell in nbformat.read(notebook("exercises", number), 4).cells)
    for stated in re.findall(r"(?m)^## Task .*?([\d.]+) points?", text):
        assert float(stated) in worth
        worth.remove(float(stated))


@every_week
def test_every_task_has_a_check_cell_two_hints_and_other_answers(number):
    week, code = full_week(number), "\n".join(read_cells(notebook("exercises", number)))
    tasks = [task for task in week.tasks.values() if task != QUIZ]
    assert 3 <= len(tasks) <= 5
    assert all(task.rubric for task in week.by_hand.values())
    for task in tasks:
        assert f'exercise.check("{task.name}")' in code
        assert task.second_hint
        assert all(check.hint for check in week.checks_of(task.name))
        others = answers(number)[task.name]
        assert others["right"]
        assert len(others["wrong"]) >= 2
        assert others.get("borrowed") or others.get("memlab_has_none")


@every_week
def test_the_quiz_explains_every_option_and_cannot_be_passed_by_a_pattern(number):
    questions = load_week(number).questions
    assert len(questions) >= 8
    assert all(len(q.options) >= 3 and all(o.why for o in q.options.values()) for q in questions)
    keys = [question.key for question in questions]
    assert max(map(keys.count, keys)) <= len(keys) / 2, "one letter is right too often"
    for extreme in (max, min):
        picked = [extreme(q.options.values(), key=lambda option: len(option.text)) for q in questions]
        assert sum(option.right for option in picked) <= len(keys) / 2, f"{extreme.__name__} length wins"
    steps = [ord(key) - ord(before) for before, key in itertools.pairwise(keys)]
    assert steps.count(1) <= len(keys) / 2, "the right letters run in order"


@every_week
def test_the_week_is_recognised_even_without_its_first_cell(number):
    cells = read_cells(notebook("exercises", number))
    assert week_of(cells) == week_of([cell for cell in cells if "Exercise(" not in cell]) == number


@after_a_given_solution
@pytest.mark.parametrize("folder", ["exercises", "solutions"])
def test_a_notebook_with_last_weeks_solution_in_it_is_not_graded_as_last_week(number, folder):
    cells = read_cells(notebook(folder, number))
    unnamed = [cell for cell in cells if "Exercise(" not in cell]
    assert week_of(cells, likely=number - 1) == week_of(unnamed, likely=number - 1) == number


@pytest.mark.parametrize(("number", "task", "code"), [*variants("right"), *variants("also_right")])
def test_a_different_right_answer_gets_full_marks(number, task, code):
    scored = score_of(
        number, task, code, lambda number: load_week(number, further_files(number), practice=True)
    )
    assert scored.passed, scored.box()


@pytest.mark.parametrize(("number", "task", "code"), list(variants("noticed")))
def test_a_students_own_checks_show_this_wrong_answer_with_a_hint(number, task, code):
    scored = score_of(number, task, code, students_week)
    failed = [result for result in scored.results if result.status != "passed"]
    assert scored.headline.startswith("✗")
    assert all(result.status == "failed" and result.hint for result in failed), scored.box()
    assert not [r.got for r in failed if r.got.startswith("NameError")], "wrong only by a typo"


@pytest.mark.parametrize(("number", "task", "code"), list(variants("wrong")))
def test_a_plausible_wrong_answer_loses_points(number, task, code):
    scored = score_of(number, task, code)
    assert scored.attempted
    assert not scored.borrowed
    assert scored.points < scored.max_points
    assert not [r.got for r in scored.results if r.got.startswith("NameError")], "wrong only by a typo"
    assert not [r.claim for r in scored.results if r.status == "forfeited"], "a slip is not a leak"


@pytest.mark.parametrize(("number", "task", "code"), list(variants("forfeits")))
def test_a_leak_or_a_search_without_faiss_loses_the_task_in_the_students_own_checks(number, task, code):
    scored = score_of(number, task, code, load_week, until="forfeited")
    assert scored.points == 0
    assert scored.headline.startswith("✗")
    assert "the whole task gets 0 points" in repr(scored.box())


@pytest.mark.parametrize("task", ["call_tool", "build_context"])
def test_a_leak_in_the_projects_layer_is_not_held_against_its_other_parts(task):
    shared = (
        "class Layer(Layer):\n    def _rows(self, db, user):\n        return super()._rows(db, user.lower())"
    )
    assert score_of(10, task, shared, load_week).passed


@pytest.mark.parametrize(("number", "task", "code"), list(variants("borrowed")))
def test_an_answer_that_calls_memlabs_own_version_gets_nothing(number, task, code):
    scored = score_of(number, task, code, until="borrowed")
    assert scored.borrowed, scored.box()
    assert scored.points == 0


@every_week
def test_the_grader_and_a_students_own_checks_agree_on_a_mix_of_such_answers(number):
    """In the grader, each argument and result crosses from one process to another."""
    kinds = itertools.cycle(["forfeits", "right", "wrong", "borrowed"][number % 4 :] + ["right", "wrong"])
    week, cells = full_week(number), read_cells(notebook("solutions", number))
    for task, kind in zip(answers(number), kinds, strict=False):
        cells += [each.values[2] for each in variants(kind) if each.values[:2] == (number, task)][:1]
    run, namespace = runner.run(cells, runner.Setup(week), {}), execute(cells)
    own = [run_check(check, week.task(check.task), namespace) for check in week.checks]
    assert [(r.claim, r.status) for r in run.ordered] == [(r.claim, r.status) for r in own]


@every_week
def test_a_function_that_ignores_its_input_earns_at_most_a_third(number):
    week = full_week(number)
    functions = [task for task in week.tasks if inspect.isfunction(ran("solutions", number).get(task))]
    for task, constant in itertools.product(functions, ["None", "True", "False", "0", "1", "[]", "{}"]):
        scored = score_of(number, task, f"def {task}(*args, **kwargs): return {constant}")
        assert scored.points <= scored.max_points / 3, (task, constant)


@every_week
@pytest.mark.parametrize(("folder", "share"), [("exercises", 0), ("solutions", 1)])
def test_the_grader_gives_the_exercise_nothing_and_the_solution_full_marks(number, folder, share):
    week = full_week(number)
    setup = runner.Setup(week)
    run = runner.run(read_cells(notebook(folder, number)), setup, {})
    assert run.notes == []
    for scored in report.scores(week, run.ordered):
        assert scored.max_points > 0
        assert scored.points == share * scored.max_points, scored.box()


@pytest.mark.notebook
@every_week
@pytest.mark.parametrize(("folder", "share"), [("exercises", 0), ("solutions", 1)])
def test_the_notebook_runs_to_its_end_in_jupyter(exercise_kernel, number, folder, share):
    nbformat.validate(nbformat.read(notebook(folder, number), as_version=4))
    cells = read_cells(notebook(folder, number))
    *outputs, _ = exercise_kernel.run_cleanly(*cells, "import sys; assert 'torch' not in sys.modules")
    shown = list(zip(cells, map(printed, outputs), strict=True))
    summary = printed(outputs[-1])
    assert summary.count("✓" if share else "not attempted") == len(full_week(number).tasks), summary

    on_a_store = "".join(text for cell, text in shown if "if exercise.ready(" in cell)
    assert (CURED[number] if share else "Run this cell again when the checks pass") in on_a_store
    [puzzle] = [text for cell, text in shown if "exercise.challenge(" in cell]
    all_right = [right == tried for right, tried in re.findall(r"Puzzle: (\d+) of (\d+)", puzzle)]
    assert all_right == [False, True][: 1 + share], "the first attempt fails, and the solution's passes"


@pytest.mark.parametrize("on_conflict", ["ask", "newer"])
def test_week_5_settles_two_documents_as_the_store_does(on_conflict):
    settle = ran("solutions", 5)["settle"]
    old = {"value": "Has 3 days", "strength": 1, "origin": "handbook", "day": 5}
    for origin, day in itertools.product(["handbook", "intranet"], [1, 5, 9]):
        new = old | {"value": "Has 5 days", "origin": origin, "day": day}
        with WordsOnly(policy=Policy(on_conflict=on_conflict)).store as store:
            for claim in (old, new):
                sources = store.sources.publish(claim["origin"], "1")
                start = datetime(2025, 1, claim["day"], tzinfo=UTC)
                store.user("ana").save(
                    claim["value"], key="days", source="document", sources=sources, valid_from=start
                )
            active = store.user("ana").list()
        assert settle(old, new, on_conflict) == ([m.content for m in active], active[0].disputed), new


def test_one_yes_erases_a_memory_and_its_copy_from_the_store_and_the_file_of_week13(tmp_path):
    solution = ran("solutions", 13)
    with WordsOnly().store as store:
        ana = store.user("ana")
        project = ana.save("Works on Beta")
        edge = ana.save("user | works on | Beta", source="inferred", derived_from=[project.id])
        calls = [("delete_memory", {"memory_id": each.id}) for each in (project, edge)]
        agent = solution["LearningAgent"](ana, solution["Scripted"](calls, "Sure?"), folder=tmp_path)
        agent.say("Forget my project.")
        [notes] = tmp_path.iterdir()
        assert "Beta" in notes.read_text("utf-8")
        assert agent.confirm("yes") == 2
        assert (ana.inspect(), notes.read_text("utf-8")) == ([], "")


def test_a_project_whose_export_changes_each_time_is_not_taken_for_a_leak():
    namespace = ran("solutions", 10)

    class Stamped(namespace["Layer"]):
        def export(self, user):
            return [row | {"exported": uuid.uuid4().hex} for row in super().export(user)]

    week = load_week(10)
    [no_leak] = [check for check in week.checks_of("Layer") if not check.points]
    assert run_check(no_leak, week.task("Layer"), namespace | {"Layer": Stamped}).status == "passed"
