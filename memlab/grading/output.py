"""Writes a class's results: grades.csv, a feedback page for each student, feedback.zip and the summary."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median

import jinja2

from memlab._support.drafts import Write
from memlab._support.language import ENGLISH, speaking, tr
from memlab._support.spreadsheet import Sheet, as_text
from memlab.grading import shown
from memlab.grading.batch import Grade
from memlab.grading.folder import WORK
from memlab.grading.generate import METADATA
from memlab.grading.marks import ADJUSTMENT, ID, plain
from memlab.grading.report import Score, explain
from memlab.grading.submissions import Student
from memlab.grading.weeks import Week

COLUMNS = ["student", "file", "points", "max_points", "percent", "status"]
Rows = list[tuple[Student, dict[str, str]]]  # each student, and her cells in grades.csv
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("memlab.grading"), autoescape=True, undefined=jinja2.StrictUndefined
)


@dataclass(frozen=True)
class Stumble:
    """A check that students failed after attempting it."""

    claim: str
    students: int
    commonest: dict[str, str]  # the failure that most of them saw, by its labels


@dataclass(frozen=True)
class Difficulty:
    """How the class did on one task."""

    title: str
    percent: float
    full_marks: int
    not_attempted: int
    borrowed: int
    checked: int  # the students whose failures are known
    stumbles: list[Stumble]


def difficulties(grades: list[Grade]) -> list[Difficulty]:
    """The tasks that checks mark, the hardest first."""
    scores = [score for grade in grades if grade.counts for score in grade.scores]
    names = dict.fromkeys(score.task.name for score in scores)
    by_task = [[score for score in scores if score.task.name == name] for name in names]
    return sorted(map(_difficulty, by_task), key=lambda difficulty: difficulty.percent)


def _difficulty(scores: list[Score]) -> Difficulty:
    failures = [r for score in scores for r in score.results if r.status in ("failed", "forfeited")]
    stumbles = []
    for claim, students in Counter(result.claim for result in failures).items():
        [(commonest, _)] = Counter(result for result in failures if result.claim == claim).most_common(1)
        stumbles.append(Stumble(claim, students, explain(replace(commonest, hint=""))[1]))
    return Difficulty(
        scores[0].task.title,
        mean(100 * score.points / score.max_points for score in scores),
        sum(score.points == score.max_points for score in scores),
        sum(not score.attempted for score in scores),
        sum(bool(score.borrowed) for score in scores),
        sum(any(result.claim for result in score.results) for score in scores),
        sorted(stumbles, key=lambda stumble: -stumble.students),
    )


def grade_rows(grades: list[Grade]) -> Rows:
    rows = []
    for grade in grades:
        row = {"student": grade.student, "file": grade.file, "status": grade.status, "late": grade.late}
        if grade.has_points:
            totals = {"points": grade.points, "max_points": grade.max_points, "percent": grade.percent}
            numbers = totals | grade.by_task | {ADJUSTMENT: grade.marks.adjustment}
            row |= {column: number(value) for column, value in numbers.items()}
        rows.append((grade.who, row | {ID: grade.who.id}))
    return rows


def grades_file(week: Week, grades: list[Grade]) -> bytes:
    adjusted = [ADJUSTMENT] if any(grade.marks.adjustment for grade in grades) else []
    titles = [*COLUMNS, *week.all_tasks, *adjusted, ID, *["late"] * any(grade.late for grade in grades)]
    rows = [
        row | {name: as_text(row[name]) for name in ("student", "file", "late")}
        for _, row in grade_rows(grades)
    ]
    return Sheet([titles, *([row.get(title, "") for title in titles] for row in rows)]).to_bytes()


def write_feedback(write: Write, out: Path, week: Week, grades: list[Grade]) -> list[str]:
    """Write each page, and feedback.zip as the class's platform takes it. Returns whom the zip cannot reach."""
    pages, files, unreached = page_names([grade.student for grade in grades]), {}, []
    on_a_platform, in_groups = any(g.who.platform for g in grades), any(g.group for g in grades)
    for grade in grades:
        page, upload = _page("feedback.html", week, grade), grade.upload.name
        write(out / pages[grade.student], page)
        to = (
            grade.sender if in_groups else grade.who
        )  # Moodle reads the number as it wrote it in the download
        team = [each for each in grades if each.sender == to] if in_groups else [grade]
        if not on_a_platform:
            files[Path(pages[grade.student]).name] = page
        elif to and to.platform == "Moodle" and to.id and all(each.stamp == grade.stamp for each in team):
            name = re.sub(r'[_/\\:*?"<>|.]', " ", to.name).strip()  # Moodle splits it at underscores
            if team[1:]:  # every member gets this page, so it must not hold what is one member's own
                alike = all(each.marks == grade.marks for each in team)
                page = _page("feedback.html", week, grade, to.name, with_marks=alike)
            files[f"{name}_{to.id}_assignsubmission_file/feedback.html"] = page
        elif upload.lower().endswith(".zip"):  # Canvas shows the feedback under this same name
            files[upload] = _zipped({"feedback.html": page})
        elif upload and not grade.flag.startswith("no notebook"):
            files[upload] = _as_notebook(_page("result.html", week, grade).decode())
        else:
            unreached.append(grade.student)
    write(out / "feedback.zip", _zipped(files))
    return unreached


def _page(template: str, week: Week, grade: Grade, team: str = "", *, with_marks: bool = True) -> bytes:
    return render(template, grade.language, week=week, grade=grade, team=team, with_marks=with_marks)


def remove_old_pages(out: Path, grades: list[Grade]) -> None:
    pages = page_names([grade.student for grade in grades])
    for stale in set(out.glob("feedback/*.html")) - {out / page for page in pages.values()}:
        if b'<p class="quiet">memlab, ' in stale.read_bytes():
            stale.unlink()


def summary(
    week: Week, grades: list[Grade], checks: str, notices: Mapping[str, list[str]], copies: dict[str, Path]
) -> bytes:
    """`checks` says which were used, `notices` are lists by their headings, and `copies` is the graded work."""
    percents = [grade.percent for grade in grades if grade.counts]
    return render(
        "summary.html",
        week=week,
        grades=grades,
        checks=checks,
        notices=notices,
        pages=page_names([grade.student for grade in grades]),
        tasks=difficulties(grades),
        middle={"mean": mean(percents), "median": median(percents)} if percents else {},
        work={name.removesuffix(".ipynb"): f"{WORK}/{name}" for name in sorted(copies)},
        cells_of=lambda stamp: json.loads(copies[f"{stamp}.ipynb"].read_bytes())["cells"],
    )


def _zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


def _as_notebook(html: str) -> bytes:
    """A notebook that shows some HTML. The HTML is put on one line, so that none of it is read as Markdown."""
    source = re.sub(r"[\r\n$`\\]", lambda found: f"&#{ord(found[0])};", html)
    source = f'<div class="tex2jax_ignore mathjax_ignore">{source}</div>'  # so that $5 and $6 are no formula
    cell = {"cell_type": "markdown", "metadata": {}, "source": source}
    notebook = {"cells": [cell], "metadata": METADATA, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, ensure_ascii=False).encode()


def render(template: str, language: str = ENGLISH, **values: object) -> bytes:
    TEMPLATES.filters |= {"number": number, "shown": shown.as_text}
    with speaking(language):
        page = TEMPLATES.get_template(template).render(values, language=language, tr=tr)
    return page.encode("utf-8", errors="replace")


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def page_names(students: list[str]) -> dict[str, str]:
    """A file name for each student that is distinct, and valid on every system."""
    pages: dict[str, str] = {}
    for student in students:
        slug = plain(student).replace(" ", "-")[:50] or "student"
        slug += "-" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", slug) else ""  # devices, on Windows
        names = (f"feedback/{slug}{f'-{n}' if n > 1 else ''}.html" for n in range(1, len(students) + 1))
        pages[student] = next(name for name in names if name not in pages.values())
    return pages
