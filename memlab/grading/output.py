"""Writes a class's results: grades.csv, a feedback page for each student, feedback.zip and the summary."""

import io
import json
import re
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import mean, median, mode
from typing import Any

import jinja2

from memlab._support.drafts import Write
from memlab._support.language import ENGLISH, speaking, tr
from memlab._support.spreadsheet import Sheet, as_text
from memlab.grading import shown
from memlab.grading.batch import Grade
from memlab.grading.folder import WORK
from memlab.grading.marks import ADJUSTMENT, ID, plain
from memlab.grading.notebook import new_cell, new_notebook
from memlab.grading.report import Score, explain
from memlab.grading.submissions import Student
from memlab.grading.weeks import Week

COLUMNS = ["student", "file", "points", "max_points", "percent", "status"]
Rows = list[tuple[Student, dict[str, str]]]  # each student, and her cells in grades.csv
Notices = dict[str, list[str]]  # what the instructor should know, by heading
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("memlab.grading"),
    autoescape=jinja2.select_autoescape(disabled_extensions=["txt"], default=True),
    undefined=jinja2.StrictUndefined,
)


def difficulties(grades: list[Grade]) -> list[dict[str, Any]]:
    """How the class did on each task that checks mark, the hardest first."""
    scores = [score for grade in grades if grade.counts for score in grade.scores]
    names = dict.fromkeys(score.task.name for score in scores)
    by_task = [[score for score in scores if score.task.name == name] for name in names]
    return sorted(map(_difficulty, by_task), key=lambda task: task["percent"])


def _difficulty(scores: list[Score]) -> dict[str, Any]:
    failures = [r for score in scores for r in score.results if r.status in ("failed", "forfeited")]
    stumbles = []  # each check that students failed, how many they are, and the failure that most of them saw
    for claim, students in Counter(result.claim for result in failures).most_common():
        commonest = mode(result for result in failures if result.claim == claim)
        stumbles.append((claim, students, explain(replace(commonest, hint=""))[1]))
    return {
        "title": scores[0].task.title,
        "percent": mean(100 * score.points / score.max_points for score in scores),
        "full_marks": sum(score.points == score.max_points for score in scores),
        "not_attempted": sum(not score.attempted for score in scores),
        "borrowed": sum(bool(score.borrowed) for score in scores),
        "checked": sum(any(r.claim for r in score.results) for score in scores),  # their failures are known
        "stumbles": stumbles,
    }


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
    on_a_platform = any(grade.who.platform for grade in grades)
    for grade in grades:
        page = _page("feedback.html", week, grade)
        write(out / pages[grade.student], page)
        if not on_a_platform:
            files[Path(pages[grade.student]).name] = page
        elif packed := _for_moodle(page, week, grade, grades) or _for_canvas(page, week, grade):
            files |= packed
        else:
            unreached.append(grade.student)
    write(out / "feedback.zip", _zipped(files))
    return unreached


def _for_moodle(page: bytes, week: Week, grade: Grade, grades: list[Grade]) -> dict[str, bytes]:
    in_groups = any(each.group for each in grades)
    to = grade.sender if in_groups else grade.who  # Moodle reads the number as it wrote it in the download
    team = [each for each in grades if each.sender == to] if in_groups else [grade]
    if not (to and to.platform == "Moodle" and to.id and all(each.stamp == grade.stamp for each in team)):
        return {}
    if team[1:]:  # every member gets this page, so it must not hold what is one member's own
        page = _page(
            "feedback.html", week, grade, to.name, with_marks=all(g.marks == grade.marks for g in team)
        )
    name = re.sub(r'[_/\\:*?"<>|.]', " ", to.name).strip()  # Moodle splits it at underscores
    return {f"{name}_{to.id}_assignsubmission_file/feedback.html": page}


def _for_canvas(page: bytes, week: Week, grade: Grade) -> dict[str, bytes]:
    """Canvas shows the feedback under the name of the student's own file."""
    if (name := grade.upload.name).lower().endswith(".zip"):
        return {name: _zipped({"feedback.html": page})}
    is_a_notebook = name and not grade.flag.startswith("no notebook")
    return {name: _as_notebook(_page("result.html", week, grade).decode())} if is_a_notebook else {}


def _page(template: str, week: Week, grade: Grade, team: str = "", *, with_marks: bool = True) -> bytes:
    return render(template, grade.language, week=week, grade=grade, team=team, with_marks=with_marks)


def remove_old_pages(out: Path, grades: list[Grade]) -> None:
    pages = page_names([grade.student for grade in grades])
    for stale in set(out.glob("feedback/*.html")) - {out / page for page in pages.values()}:
        if b'<p class="quiet">memlab, ' in stale.read_bytes():
            stale.unlink()


def summary(grades: list[Grade], copies: dict[str, Path], **facts: Any) -> bytes:
    """`copies` is the graded work, and `facts` has the rest of what the page shows."""
    percents = [grade.percent for grade in grades if grade.counts]
    return render(
        "summary.html",
        grades=grades,
        pages=page_names([grade.student for grade in grades]),
        middle={"mean": mean(percents), "median": median(percents)} if percents else {},
        work={name.removesuffix(".ipynb"): f"{WORK}/{name}" for name in sorted(copies)},
        cells_of=lambda stamp: json.loads(copies[f"{stamp}.ipynb"].read_bytes())["cells"],
        **facts,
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
    return new_notebook([new_cell("markdown", source)]).encode()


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
