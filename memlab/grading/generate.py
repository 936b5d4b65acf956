"""Makes each exercise notebook from its solution, so that the two cannot drift apart.

In a solution, the answer lies between `# BEGIN SOLUTION` and `# END SOLUTION`, and cells tagged `solution`
explain it. The cells tagged `quiz` are written from the week's quiz file. A cell that starts with the comment
`# exercise.bring("week11.ipynb", "MyAgent")` is filled from that solution, and the exercise gets only the call.

    python -m memlab.grading.generate [WEEK ...]
"""

import ast
import json
import re
import sys
from pathlib import Path

from memlab._support.material import material
from memlab.errors import InvalidInput, MemlabError, NotFound
from memlab.grading.bringing import CALL, definitions
from memlab.grading.notebook import Cell, new_cell, new_notebook
from memlab.grading.quiz import PASS_MARK, PRIVATE_QUIZ
from memlab.grading.weeks import Week, load_week, stem, week_numbers

BLOCK = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)^ *# END SOLUTION$\n?", re.MULTILINE | re.DOTALL)
STAND_IN = """

class {name}:  # stands in until the real one is here
    def __init__(self, *args, **kwargs):
        raise NotImplementedError
"""


def generated(number: int) -> dict[Path, str]:
    """What the week's solution and exercise notebooks should hold, by path."""
    solution = material() / "solutions" / f"{stem(number)}.ipynb"
    if not solution.exists():
        raise NotFound(f"There is no {solution}. Solutions come with the repository, not with the wheel.")
    week = load_week(number)
    written = [cell for cell in json.loads(solution.read_text("utf-8"))["cells"] if "quiz" not in _tags(cell)]
    solved, blanked = zip(*map(_both_forms, written), strict=True)
    tasks = [cell for cell in blanked if "solution" not in _tags(cell)]
    exercise = material() / "exercises" / solution.name
    return {
        solution: new_notebook([*solved, *_quiz(week, answered=True)]),
        exercise: new_notebook(tasks + _quiz(week, answered=False)),
    }


def for_students(number: int, quiz: Path | None) -> str:
    """The week's exercise, with a private quiz if there is one. A checkout's own copy may hold answers."""
    path = material() / "exercises" / f"{stem(number)}.ipynb"
    in_a_checkout = (material() / "solutions" / path.name).exists()
    text = generated(number)[path] if in_a_checkout else path.read_text("utf-8")
    if quiz is None:
        return text
    tasks = [cell for cell in json.loads(text)["cells"] if "quiz" not in _tags(cell)]
    return new_notebook(
        tasks + _quiz(load_week(number, quiz=quiz), answered=False, remark=f"  {PRIVATE_QUIZ}")
    )


def regenerate(number: int) -> None:
    """Write the week's notebooks, unless that would wipe out someone's work."""
    for path, text in generated(number).items():
        old = path.read_text("utf-8") if path.exists() else ""
        if path.parent.name == "exercises" and re.search(r'"execution_count": \d', old):
            raise InvalidInput(f"{path} has been run and may hold answers. Move it away first.")
        if text != old:
            path.write_text(text, encoding="utf-8", newline="\n")
            print(f"Wrote {path}")


def blank(source: str) -> str:
    """The code with a placeholder where each solution was."""
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]

    def placeholder(block: re.Match[str]) -> str:
        indent, line = block[1], source.count("\n", 0, block.start()) + 2
        if any(
            node.lineno < line <= (node.end_lineno or 0) and node.col_offset < len(indent)
            for node in functions
        ):
            return f"{indent}raise NotImplementedError  # replace this line with your code\n"
        if indent:
            return f"{indent}...  # replace this line with your code\n"
        variable = re.match(r'(\w+)(?:: [^=\n]+)? = (""")?', block[2])
        if variable and variable[2]:
            return f'# Write between the triple quotes.\n{variable[1]} = """\n\n"""\n'
        return f"{variable[1]} = ...  # replace the dots with your answer\n" if variable else ""

    blanked = BLOCK.sub(placeholder, source).strip("\n")
    if re.search(r"(?i)#+ *(BEGIN|END) SOLUTION", blanked):
        raise InvalidInput(f"A solution marker is misspelt or has no partner in the cell: {source[:60]}…")
    return blanked


def _both_forms(cell: Cell) -> tuple[Cell, Cell]:
    """The cell as the solution has it, and as the exercise has it."""
    source, tags = "".join(cell["source"]), _tags(cell)
    cell = new_cell(cell["cell_type"], source, *tags)  # without its outputs
    if cell["cell_type"] != "code" or "solution" in tags:
        return cell, cell
    if source.startswith(f"# {CALL}"):
        return _brought(source.splitlines()[0].removeprefix("# "))
    return cell, new_cell("code", blank(source), *tags) if "SOLUTION" in source.upper() else cell


def _brought(call: str) -> tuple[Cell, Cell]:
    """A solution has its imports in its first cell. An exercise needs classes that its own can extend."""
    notebook, *names = re.findall(r'"(.+?)"', call)
    try:
        found = definitions(material() / "solutions" / notebook, names)
    except InvalidInput as error:
        raise InvalidInput(f"{call} fails on solutions/{notebook}: {error}.") from error
    code = "\n\n\n".join(each for each in found if not each.startswith(("import ", "from ")))
    stand_ins = "".join(
        STAND_IN.format(name=name) for name in names if re.search(rf"(?m)^class {name}\b", code)
    )
    waiting = f"# The code that is brought replaces everything in this cell.\n{call}\n{stand_ins}"
    return new_cell("code", f"# {call}\n{code}"), new_cell("code", waiting.rstrip())


def _quiz(week: Week, *, answered: bool, remark: str = "") -> list[Cell]:
    opening = (
        f"## Quiz\n\nPut a letter between the quotes and run the cell. Each question is worth one point, and "
        f"the pass mark is {PASS_MARK:.0%}. Your answers are saved with the notebook and graded with it."
    )
    cells = [("markdown", opening)]
    for question in week.questions:
        options = "\n".join(f"- **{letter})** {option.text}" for letter, option in question.options.items())
        answer = f'{question.variable} = "{question.key if answered else ""}"{remark}'
        cells.append(("markdown", f"**Question {question.number}.** {question.scenario}\n\n{options}"))
        cells.append(("code", f"{answer}\nexercise.mark({question.number})"))
        if answered:
            reasons = [
                f"- **{k})** {'Right.' if o.right else 'No.'} {o.why}" for k, o in question.options.items()
            ]
            cells.append(("markdown", "\n".join(reasons)))
    closing = (
        "## Before you hand it in\n\nChoose *Kernel > Restart Kernel and Run All Cells*, read the summary "
        "below, and save. In a terminal, `memlab check` followed by this notebook's path runs the saved "
        "file as the grader will."
    )
    cells += [("markdown", closing), ("code", "exercise.summary()")]
    return [new_cell(kind, source, "quiz") for kind, source in cells]


def _tags(cell: Cell) -> list[str]:
    return list(cell["metadata"].get("tags", []))


if __name__ == "__main__":
    try:
        for week_number in [int(word) for word in sys.argv[1:]] or week_numbers():
            regenerate(week_number)
    except (MemlabError, ValueError) as error:
        sys.exit(str(error))
