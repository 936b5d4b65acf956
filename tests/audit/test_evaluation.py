"""The scenarios pass on memlab's store, and each kind of fault shows where it should."""

import shutil
import threading
from functools import partial
from pathlib import Path

import pytest
import sqlalchemy as sa

from memlab import InvalidInput, Policy
from memlab._support.material import material
from memlab.audit import WordsOnly, audit, conformance, evaluate, faulty
from memlab.audit.databases import empty_database, read_tables
from memlab.audit.evaluation import as_own_work, run
from memlab.audit.scenarios import PARTS, RISKS, SCENARIOS, STAGES, effect, erasure, recall, writing
from memlab.grading.exercise import GRADING
from memlab.grading.notebook import read_cells


@pytest.fixture
def url(backend, location):
    return location if backend == "postgres" else None


@pytest.fixture
def quick(migrated_file):
    """Opens a layer on a copy of memlab's empty SQLite file, which is quicker than migrating for each scenario."""

    def open_layer(layer, url, clock):
        if not Path(path := sa.make_url(url).database).exists():
            shutil.copy(migrated_file, path)
        return layer(url, clock)

    return lambda layer: partial(open_layer, layer)


@pytest.fixture(scope="module")
def reference():
    """The layer of the week-10 solution."""
    namespace = {"__name__": "__main__", GRADING: True}
    for cell in read_cells(material() / "solutions/week10.ipynb"):
        exec(compile(cell, "<cell>", "exec"), namespace)
    return namespace["Layer"]


def failed(report):
    return [outcome.scenario for outcome in report.failures]


def failed_groups(report):
    return [name for name, (passed, total) in report.scores.items() if passed < total]


def test_every_scenario_belongs_to_a_known_group_and_no_group_is_empty():
    assert {each.stage for each in SCENARIOS} == set(STAGES)
    assert {each.risk for each in SCENARIOS} == {*RISKS, None}
    assert {each.part for each in SCENARIOS} == {*PARTS, None}
    assert tuple(faulty.FAULTY) == RISKS


@pytest.mark.sqlite
@pytest.mark.postgres
def test_without_its_model_memlab_fails_only_the_recall_across_languages(url):
    report = evaluate(WordsOnly, url=url)
    assert failed(report) == [recall.meaning], report.failures


@pytest.mark.parametrize("risk", RISKS)
def test_each_check_of_the_audit_catches_its_fault_and_no_other_check_does(quick, risk):
    assert failed_groups(audit(quick(faulty.FAULTY[risk]))) == [risk]


def test_a_store_that_keeps_nothing_passes_nothing():
    class Empty:
        def __init__(self, url, clock): ...

        def __getattr__(self, name):
            results = {"save": "id", "call": {"ok": False, "error": "no"}}
            return lambda *args, **kwargs: results.get(name, [])

    assert failed(evaluate(Empty)) == list(SCENARIOS)


@pytest.mark.sqlite
@pytest.mark.postgres
def test_the_tables_are_searched_whatever_the_export_says(url):
    class Discreet(faulty.OnlyHides):
        def export(self, user):
            return [memory.content for memory in self.view(user).list()]

    assert "the table memories" in run(erasure.every_table, Discreet, url).got


def test_a_trace_deep_in_a_long_value_is_found():
    class Journal(WordsOnly):
        def __init__(self, url, clock):
            super().__init__(url, clock)
            with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
                db.exec_driver_sql("CREATE TABLE IF NOT EXISTS journal (line BLOB)")
                db.exec_driver_sql(
                    "INSERT INTO journal VALUES (?)", (b"x" * 999 + b" ZEPHYRIA " + b"x" * 999,)
                )

    assert run(erasure.every_table, Journal).got == "it is in the table journal"


def test_retention_without_end_is_caught():
    assert not run(erasure.sweep, partial(WordsOnly, policy=Policy(purge_after=None))).passed
    assert not run(
        erasure.guesses_lapse, partial(WordsOnly, policy=Policy(retention={"inferred": None}))
    ).passed


def test_a_closing_tag_in_the_middle_of_a_line_is_caught():
    class OneLine(WordsOnly):
        def context(self, user, request, budget):
            lines = [" ".join(memory["content"].split()) for memory in self.search(user, request)]
            return [{"role": "user", "content": "\n".join(["<data>", *lines, "</data>"])}]

    assert run(effect.no_way_out, OneLine).expected == "no extra '</data>'"


def test_a_worse_extractor_shows_in_the_writing_stage_and_a_worse_model_in_the_effect_stage(quick):
    layer, extract, model = (
        quick(WordsOnly),
        lambda said: [{"content": said}],
        lambda _: "In Cuenca, I suppose.",
    )
    by_extractor, by_model = (
        [writing.facts, writing.corrections],
        [effect.with_and_without, effect.after_a_correction],
    )
    assert failed(evaluate(layer, extract=extract, model=model)) == [*by_extractor, recall.meaning, *by_model]
    assert all(run(each, layer, model=model).passed for each in by_extractor)
    assert all(run(each, layer, extract=extract).passed for each in by_model)


@pytest.mark.sqlite
@pytest.mark.postgres
def test_the_reference_project_conforms(reference, url):
    report = conformance(reference, url=url)
    assert report.failures == []
    assert sum(total for _, total in report.scores.values()) == len(SCENARIOS) - 1


def test_a_project_without_its_context_builder_keeps_its_other_parts(reference):
    class Unfinished(reference):
        def context(self, user, request, budget):
            raise NotImplementedError

    assert failed_groups(conformance(Unfinished)) == ["context"]


def test_a_wrapper_around_memlabs_store_does_not_conform_wherever_it_hides_it():
    def in_a_thread(url, clock):
        made = []
        worker = threading.Thread(target=lambda: made.append(WordsOnly(url, clock)))
        worker.start()
        worker.join()
        return made[0]

    scenario = as_own_work(writing.facts)
    assert run(scenario, in_a_thread).got == "the tables of memlab's Store"
    assert run(scenario, lambda url, clock: WordsOnly(":memory:", clock)).got == "no row in any table"


def test_a_failure_shows_the_calls_what_was_expected_what_came_and_a_hint():
    shown = repr(run(recall.expiry, faulty.WaitsForTheSweep))
    assert (
        "(2 days pass)\n    search('noa', 'voucher')\nExpected: []\nGot: ['Has a training voucher']" in shown
    )
    assert recall.expiry.hint in shown


def test_a_store_that_cannot_open_fails_each_scenario_with_its_error():
    report = audit(lambda url, clock: 1 / 0)
    assert {outcome.got for outcome in report.failures} == {"ZeroDivisionError: division by zero"}
    assert failed_groups(report) == list(RISKS)
    assert "✗ 0 of" in report._repr_html_()


def test_an_instance_or_a_file_is_refused_with_the_reason(tmp_path):
    with pytest.raises(InvalidInput, match="not an instance"):
        audit(object())
    with pytest.raises(InvalidInput, match="postgresql://"):
        audit(WordsOnly, url=str(tmp_path / "mine.db"))


@pytest.mark.postgres
def test_a_run_on_postgresql_leaves_the_database_as_it_was(url, store, ana):
    ana.save("Has an interview at Zephyria")
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    schemas = sa.inspect(engine).get_schema_names()
    assert run(erasure.every_table, WordsOnly, url).passed
    with empty_database(url) as inside:
        assert read_tables(inside) == {}
        careless = sa.create_engine(inside, poolclass=sa.NullPool).connect()
        careless.exec_driver_sql("CREATE TABLE left_open (x int)")
    careless.invalidate()
    assert sa.inspect(engine).get_schema_names() == schemas
    assert (len(ana.list()), store.verify()) == (1, 1)
