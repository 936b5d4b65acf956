"""Play the scenarios against a store, and group what happened: by stage, by risk, or by part of the project."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from memlab._support import display
from memlab.audit.databases import empty_database, read_tables
from memlab.audit.layer import Opener
from memlab.audit.scenarios import PARTS, RISKS, SCENARIOS, STAGES
from memlab.audit.world import Extractor, Model, Scenario, Unmet, World, parrot
from memlab.errors import InvalidInput


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    steps: tuple[str, ...]  # the calls that the store got
    expected: str = ""
    got: str = ""
    error: Exception | None = None  # what stopped the scenario, with its traceback

    @property
    def passed(self) -> bool:
        return self.error is None

    def __repr__(self) -> str:
        if self.passed:
            return f"✓ {self.scenario.claim}"
        verdict = [f"Expected: {self.expected}", f"Got: {self.got}", f"Hint: {self.scenario.hint}"]
        return "\n".join([f"✗ {self.scenario.claim}", *(f"    {step}" for step in self.steps), *verdict])


@dataclass(frozen=True)
class Report:
    heading: str  # what the groups are
    groups: dict[str, list[Outcome]]

    @property
    def scores(self) -> dict[str, tuple[int, int]]:
        """For each group, how many scenarios passed and how many there are."""
        return {name: (sum(each.passed for each in group), len(group)) for name, group in self.groups.items()}

    @property
    def failures(self) -> list[Outcome]:
        return [each for group in self.groups.values() for each in group if not each.passed]

    def __repr__(self) -> str:
        return "\n".join("{:24}{:12}{}".format(*row.values()).rstrip() for row in self._rows())

    def _repr_html_(self) -> str:
        return display.html_table(self._rows())

    def _rows(self) -> list[dict[str, str]]:
        return [
            {
                self.heading: name,
                "passed": f"{'✓' if passed == total else '✗'} {passed} of {total}",
                "first failure": next((o.scenario.claim for o in self.groups[name] if not o.passed), ""),
            }
            for name, (passed, total) in self.scores.items()
        ]


def evaluate(
    layer: Opener, *, url: str | None = None, extract: Extractor | None = None, model: Model = parrot
) -> Report:
    """Score the five stages apart. Change the layer, the extractor or the model, and run it again to compare."""
    return _report("stage", STAGES, SCENARIOS, layer, url=url, extract=extract, model=model)


def audit(layer: Opener, *, url: str | None = None) -> Report:
    """Seven security checks. Passing shows that these attempts failed, not that every attempt would."""
    return _report("risk", RISKS, SCENARIOS, layer, url=url)


def conformance(layer: Opener, *, url: str | None = None) -> Report:
    """The suite of the week-10 project, which a wrapper around memlab's store does not pass."""
    return _report("part", PARTS, [as_own_work(each) for each in SCENARIOS], layer, url=url)


def run(
    scenario: Scenario,
    layer: Opener,
    url: str | None = None,
    extract: Extractor | None = None,
    model: Model = parrot,
) -> Outcome:
    """One scenario, on an empty database. An error in the store fails this scenario and no other."""
    with empty_database(url) as location:
        world = World(layer, location, extract, model)
        try:
            world.open()
            scenario.play(world)
            return Outcome(scenario, tuple(world.steps))
        except Exception as error:
            unmet = (
                error if isinstance(error, Unmet) else Unmet("no error", f"{type(error).__name__}: {error}")
            )
            return Outcome(scenario, tuple(world.steps), unmet.expected, unmet.got, error)
        finally:
            with suppress(Exception):  # a `close` that fails costs the scenarios that restart
                world.close()


def as_own_work(scenario: Scenario) -> Scenario:
    """The scenario, after making sure that the store writes tables of its own in the database that it is given."""

    def play(world: World) -> None:
        world.layer.save("zoe", "Joined the company")
        tables = read_tables(world.url)
        if {"memlab_settings", "memory_events", "event_texts"} <= tables.keys():
            raise Unmet("tables of your own", "the tables of memlab's Store")
        if not any(tables.values()):
            raise Unmet("a committed row in the database at the URL", "no row in any table")
        world.steps.clear()
        scenario.play(world)

    return replace(scenario, play=play)


def _report(
    heading: str, names: Sequence[str], scenarios: Sequence[Scenario], layer: Opener, **options: Any
) -> Report:
    """`heading` is the field of a scenario that names its group. The options go to `run`."""
    if not callable(layer):
        raise InvalidInput("Pass the class, not an instance: each scenario opens its own Layer(url, clock).")
    groups = {name: [each for each in scenarios if getattr(each, heading) == name] for name in names}
    return Report(heading, {name: [run(each, layer, **options) for each in groups[name]] for name in names})
