"""Builds a notebook in another language from the English one. Nothing is run."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memlab._support.folders import listed
from memlab._support.language import ENGLISH, MARKER, phrase, speaking, tr
from memlab.course.canvas import RECIPE, redraw
from memlab.course.lesson_data import data_file, load_outputs, translate_code
from memlab.course.wording import reword

FENCED_CODE = re.compile(r"(?ms)(^ *```.*?^ *```+$)")
PARAGRAPH = re.compile(r"(?m)\S.*(?:\n *\S.*)*")
# A quiz goes by lines, without what the generator put before them, so that its feedback shares the translations.
QUIZ_LINE = re.compile(r"(?m)^(- \*\*\w\)\*\* (?:(Right\.|No\.) )?|\*\*(Question \d+)\.\*\* )?(\S.*)")
NOTICE = phrase("A language model translated this from English.")
SAME_DATA = phrase("Code, data and recorded replies stay as they were.")
OWN_DATA = phrase("It translated the data too, and the replies were recorded again with that data.")


def translated(notebook: str, language: str) -> str:
    """Takes and gives the JSON of a lesson, an exercise or a solution."""
    content = json.loads(notebook)
    if language == content["metadata"].get("memlab", {}).get("language", ENGLISH):
        return notebook
    if file := data_file(content["cells"], language):
        translate_code(content["cells"], file)
        load_outputs(content["cells"], file)
    with speaking(language):
        prose = [cell for cell in content["cells"] if cell["cell_type"] == "markdown"]
        for cell in prose:
            text = markdown("".join(cell["source"]), tr, "quiz" in cell["metadata"].get("tags", ()))
            if cell is prose[0]:
                text = with_notice(text, NOTICE, OWN_DATA if file else SAME_DATA)
            cell["source"] = text.splitlines(True)
        for cell in content["cells"]:
            for output in cell.get("outputs", ()):
                _translate_output(output)
    content["metadata"]["memlab"] = {"language": language}  # the grader answers in it
    return json.dumps(content, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def markdown(text: str, translate: Callable[[str], str], is_quiz: bool = False) -> str:
    """Puts each paragraph, heading, list and table through `translate`, and leaves blocks of code alone."""

    def quiz_line(line: re.Match[str]) -> str:
        opening, words = line[1] or "", line[2] or line[3]
        return (opening.replace(words, translate(words)) if words else opening) + translate(line[4])

    def prose(piece: str) -> str:
        return QUIZ_LINE.sub(quiz_line, piece) if is_quiz else PARAGRAPH.sub(lambda p: translate(p[0]), piece)

    return "".join(piece if n % 2 else prose(piece) for n, piece in enumerate(FENCED_CODE.split(text)))


def with_notice(text: str, *sentences: str) -> str:
    return f"{text.rstrip()}\n\n*{' '.join(map(tr, sentences))}*\n"


def _translate_output(output: dict[str, Any]) -> None:
    data = output.get("data", {})
    if RECIPE in output.get("metadata", {}):
        output["data"], output["metadata"] = redraw(output["metadata"][RECIPE]).picture()
    elif "text/html" in data:
        data["text/html"] = reword("".join(data["text/html"]))


def mark_language(course: Path, language: str) -> None:
    for name in ("notebooks", "exercises") if language != ENGLISH else ():
        (course / name).mkdir(parents=True, exist_ok=True)
        (course / name / MARKER).write_text(f"{language}\n", encoding="utf-8")


def translate_handout(folder: Path, language: str) -> None:
    """Translate a handout that was just written, in place."""
    for path in [*listed(folder, "notebooks/*.ipynb"), *listed(folder, "exercises/*.ipynb")]:
        path.write_bytes(translated(path.read_text("utf-8"), language).encode())
    with speaking(language):
        readme = folder / "README.md"
        readme.write_bytes(with_notice(markdown(readme.read_text("utf-8"), tr), NOTICE).encode())
    mark_language(folder, language)
