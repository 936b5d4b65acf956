"""Builds what students hand in, and runs the commands on it. Week 5 serves, as it imports no library."""

import csv
import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import typer
from typer.testing import CliRunner

from memlab._support.material import material
from memlab.cli.grading import COMMANDS
from memlab.grading import report, runner
from memlab.grading.notebook import read_cells
from memlab.grading.weeks import further_files, load_week

WEEK = 5
FULL = {"applies": 4, "winner": 8, "settle": 8, "plan": 9, "quiz": 8}
TOTAL = sum(FULL.values())
APPLIES = "def applies(scope, here): return scope.items() <= here.items()"


def solution(week=WEEK):
    return read_cells(material() / f"solutions/week{week:02}.ipynb")


def untouched(week=WEEK):
    return read_cells(material() / f"exercises/week{week:02}.ipynb")


def answering(task, code):
    """The solution, with other code in the cell of one task."""
    return [code if f"def {task}(" in cell else cell for cell in solution()]


def notebook(cells, **metadata):
    code = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": cell} for cell in cells]
    return json.dumps({"cells": code, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}).encode()


def brief(*cells):
    """A notebook that is known as the week's exercise, with only these cells."""
    return notebook([f"# Exercise({WEEK})", *cells])


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zip_of(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


def command(*words):
    app = typer.Typer()
    for each in COMMANDS:
        app.command()(each)
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def saved(name, content):
    """Write a text, or a zip of some files, in the working folder."""
    Path(name).write_bytes(zip_of(content) if isinstance(content, dict) else content.encode())
    return name


def moodle(**work):
    return {f"{who}_assignsubmission_file/work.ipynb": content for who, content in work.items()}


def column(path, name):
    return [row[name] for row in table(Path(path))]


def total(*words):
    command("totals", *words, "--out", "term.csv")
    return [list(row.values()) for row in table(Path("term.csv"))]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@dataclass
class Graded:
    out: Path
    said: str

    @property
    def rows(self):
        return {row["student"]: row for row in table(self.out / "grades.csv")}

    def by_task(self, student):
        return {task: float(self.rows[student][task]) for task in FULL}

    def page(self, name):
        return (self.out / f"{name}.html").read_text("utf-8")

    @property
    def feedback(self):
        with zipfile.ZipFile(self.out / "feedback.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def mark(self, student, **cells):
        """Fill in a student's row of the marks file, or add a row."""
        [path] = self.out.glob("marks-*.csv")
        rows = table(path)
        if student not in [row["student"] for row in rows]:
            rows.append({"student": student})
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row | cells if row["student"] == student else row for row in rows)


def grade(source, out, *options, week=WEEK):
    return Graded(out, command("grade", source, "--week", week, "--out", out, *options).output)


def run(cells, files=None, week=WEEK, checks=(), **limits):
    """Grade one notebook with all the week's checks. The result also has `points`, by task."""
    checks = (*further_files(week), *checks)
    loaded = load_week(week, checks)
    result = runner.run(cells, runner.Setup(loaded, **limits), files or {})
    result.points = {score.task.name: score.points for score in report.scores(loaded, result.ordered)}
    return result
