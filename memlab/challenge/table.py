"""The class table. Each notebook runs in the grader's sandbox, and its judge makes the calls from outside."""

import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from memlab._support.drafts import drafts
from memlab._support.spreadsheet import BOM, Sheet, as_text
from memlab.challenge.baselines import BASELINES, baseline
from memlab.challenge.rules import judge
from memlab.challenge.scoring import Result, play
from memlab.challenge.split import Row, read_split
from memlab.errors import InvalidInput, MemlabError
from memlab.grading import runner
from memlab.grading.checks import Check, Found, Task
from memlab.grading.classroom import NO_SANDBOX
from memlab.grading.isolated import sandbox
from memlab.grading.notebook import code_cells
from memlab.grading.output import render
from memlab.grading.submissions import Submission, find
from memlab.grading.weeks import load_files

NAMELESS, LONGEST_NAME = "(no name)", 40
# The grader takes its checks from a file. This one says which split to play.
CHECKS = "from memlab.challenge.table import checks\nTITLE, CHECKS = 'The challenge', checks({split!a})\n"


def checks(split: str) -> list[Task | Check]:
    """These run in the judge. The first brings back the chosen name, and the second the contexts."""
    rows = read_split(split)
    return [
        Task("MyMemory", "The challenge", allow=("memlab",)),
        Check("MyMemory", "It has a name.", lambda name: Found(str(name or "")), answers=("NAME",)),
        Check("MyMemory", "It takes every call.", lambda make: Found(json.dumps(play(make(), rows)))),
    ]


def class_table(
    source: Path, out: Path, split: Path, jobs: int, timeout: float, say: Callable[[str], object]
) -> None:
    """Only what is said in the terminal tells who is behind a name, or why a notebook failed."""
    rows, (submissions, ignored) = read_split(split), find(source, out)
    if reason := sandbox.lacking():
        say(NO_SANDBOX.format(reason=reason))
    for file in ignored:
        say(f"Ignored, as it is not a notebook: {file.path}")
    baselines, results, failed = [baseline(name, split) for name in BASELINES], [], []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        file_of_checks = Path(folder, "challenge.py")
        file_of_checks.write_text(CHECKS.format(split=str(split.resolve())), encoding="utf-8")
        setup = runner.Setup(load_files(0, [file_of_checks]), timeout=timeout)
        try:
            entries = pool.map(lambda each: _entry(each, setup, rows), submissions)
            for submission, (name, result) in zip(submissions, entries, strict=True):
                if isinstance(result, Result):
                    results.append(result)
                    say(f"{submission.label}, as {name}: {result.score:.1f}")
                else:
                    failed.append(name)
                    say(f"{submission.label}, as {name}: did not run. {result}")
        finally:
            setup.cancelled.set()  # after Ctrl-C, this ends the notebooks that are still running
    unplaced = [{"place": "did not run", "memory": name} for name in sorted(failed)]
    _write(out, _placed(results, baselines) + unplaced)
    say(f"Wrote table.html and table.csv in {out}. They have only the chosen names.")


def _placed(students: list[Result], baselines: list[Result]) -> list[dict[str, Any]]:
    """Ties go by the chosen names, or their order would follow the real ones."""
    ranks = sorted(each.rank() for each in students)
    placed: list[tuple[int | str, Result]] = [("baseline", each) for each in baselines]
    placed += [(1 + ranks.index(each.rank()), each) for each in students]
    placed.sort(key=lambda pair: (pair[1].rank(), pair[1].name))
    return [{"place": place} | each.row() for place, each in placed]


def _entry(submission: Submission, setup: runner.Setup, rows: list[Row]) -> tuple[str, Result | str]:
    """The chosen name, and the result or why there is none."""
    latest = submission.latest()
    try:
        code = {notebook: code_cells(notebook.read()) for notebook in latest.notebooks()}
        entered = [notebook for notebook, cells in code.items() if "MyMemory" in "".join(cells)]
        if len(entered) != 1:
            raise InvalidInput(f"{len(entered)} notebooks have a MyMemory, and exactly one should.")
        run = runner.run(code[entered[0]], setup, latest.beside(entered[0])[0])
    except MemlabError as error:
        return NAMELESS, str(error)
    named, played = run.ordered
    chosen = " ".join(named.got.split()) if named.status == "passed" else ""
    name = "".join(filter(str.isprintable, chosen))[:LONGEST_NAME] or NAMELESS
    if played.status != "passed":
        unread = [note for note in run.notes if "did not run" in note]  # such as a syntax error
        return name, " ".join([played.got or "MyMemory is not written yet.", *unread])
    return name, Result(name, judge(rows, json.loads(played.got)))


def _write(out: Path, table: list[dict[str, Any]]) -> None:
    columns = list(table[0])
    safe = [row | {"memory": as_text(row["memory"])} for row in table]
    cells = [[str(row.get(column, "")) for column in columns] for row in safe]
    with drafts() as write:
        write(out / "table.csv", Sheet([columns, *cells], prefix=BOM).to_bytes())
        write(out / "table.html", render("challenge.html", columns=columns, table=table))
