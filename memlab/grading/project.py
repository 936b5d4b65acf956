"""`memlab project`: makes a student's week 14 into a folder that runs without the course."""

import ast
import builtins
import re
import sys
import textwrap
import tomllib
from collections.abc import Callable
from contextlib import chdir
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import jinja2

from memlab._support.folders import is_clutter, listed
from memlab._support.material import PACKAGE, material
from memlab.errors import InvalidInput
from memlab.grading import report, runner
from memlab.grading.answers import describe
from memlab.grading.bringing import UNFINISHED, Statement, needed_for, statements, used_by
from memlab.grading.notebook import files_beside, read_cells
from memlab.grading.weeks import load_week, week_of

Scorer = Callable[[Any], object]  # scores a class of memory on the challenge
WEEK, AGENT = 14, "DomainAgent"
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("memlab.grading", "project_files"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)
# An indented block of Markdown shows a student's text as she wrote it.
TEMPLATES.filters["verbatim"] = lambda text: textwrap.indent(text, "    ")
COURSE_CODE = {"__main__.py", "challenge", "cli", "course", "grading", "material", "serve"}
COURSE_PACKAGES = re.compile(
    r"ipy|jinja|jupyter|landlock|matplotlib|nb|pillow|polib|psutil|pyseccomp|rich|typer"
)


def write_project(notebook: Path, folder: Path, score: Scorer) -> list[str]:
    """Returns remarks for the student. Nothing is written unless the agent works apart from its notebook."""
    if folder.is_file() or listed(folder):
        raise InvalidInput(f"{folder} has to be a new or empty folder. Nothing was written.")
    try:
        files, remarks = _project(notebook, folder.resolve().name, score)
    except InvalidInput as error:
        raise InvalidInput(f"No project was made from {notebook}: {error}") from error
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            file.write(content)
    return remarks


def _project(notebook: Path, title: str, score: Scorer) -> tuple[dict[str, bytes], list[str]]:
    cells = read_cells(notebook)
    if week_of(cells, likely=WEEK) != WEEK:
        raise InvalidInput(f"it is not the exercise of week {WEEK}")
    code = agent_module(cells)
    run, scores = _checked(cells, _used_files(notebook, cells), "its agent does not pass its checks yet")
    if blank := [part for part in ("evaluation", "limits") if not run.written.get(part)]:
        raise InvalidInput(f"write its `{blank[0]}` first, because the README reports it")
    own = _used_files(notebook, [code])
    lost = used_by(code).difference(dir(builtins), *(each.defines for each in statements([code])[0]))
    needs = ", ".join(sorted(lost)) or "all that it needs"
    apart = f"its agent fails as a module. Define {needs} at the top level of a cell, in order"
    _checked([f"from agent import {AGENT}, examples"], own | {"agent.py": code.encode()}, apart)

    one_job, remarks = "OneJobAgent" in used_by(code, at_once=True), []
    if not one_job:
        remarks.append("Your chat will need a strong model. For a small one, bring OneJobAgent from week 11.")
    try:
        challenge = _challenge(notebook.resolve().with_name("challenge.ipynb"), score)
    except Exception as error:  # her own code may raise anything
        challenge = ""
        remarks.append(
            f"The README has no challenge score, because challenge.ipynb failed: {describe(error)}"
        )
    facts = {"title": title, "scores": scores, "one_job": one_job, "challenge": challenge, **run.written}
    texts = {
        name.removesuffix(".jinja"): TEMPLATES.get_template(name).render(facts)
        for name in TEMPLATES.list_templates(["jinja"])
    }
    texts |= {
        "agent.py": code,
        "requirements.txt": _requirements(code),
        ".gitignore": "memory.db*\n.venv/\n__pycache__/\n",
    }
    if taken := sorted(own.keys() & texts.keys()):
        raise InvalidInput(f"rename your {taken[0]}, because the project has a file of that name")
    return own | _library() | {name: text.encode() for name, text in texts.items()}, remarks


def agent_module(cells: list[str]) -> str:
    """The agent, its examples and only what they use, with the imports at the top."""
    found, unreadable = statements(cells)
    if not any("ChatAgent" in each.defines for each in found):
        turns = [each.code for each in found if "OneJobAgent" in each.defines]
        bases = f"{AGENT}, OneJobAgent" if turns and not UNFINISHED.search(turns[-1]) else AGENT
        found += statements([f'class ChatAgent({bases}):\n    """The agent that chat.py runs."""'])[0]
    needed = needed_for([AGENT, "ChatAgent", "examples"], found, unreadable)
    body = [each for each in needed if not isinstance(each.node, ast.Import | ast.ImportFrom)]
    used = {"*"}.union(*(used_by(each.code) for each in body))
    imports = dict.fromkeys(_trimmed(each, used) for each in needed if each not in body)
    standard = [line for line in imports if _imported(line) <= sys.stdlib_module_names]
    others = [line for line in imports if line not in standard]
    docstring = '"""The agent. Open it as ChatAgent(user, model, perform), as chat.py does."""'
    head = "\n\n".join(filter(None, [docstring, "\n".join(standard), "\n".join(others)]))
    return "\n\n\n".join([head, *(each.comment + each.code for each in body)]) + "\n"


def _trimmed(statement: Statement, used: set[str]) -> str:
    """An import without the names that nothing uses."""
    node = statement.node
    assert isinstance(node, ast.Import | ast.ImportFrom)
    node.names = [each for each in node.names if (each.asname or each.name.partition(".")[0]) in used]
    return ast.unparse(node)


def _checked(cells: list[str], files: dict[str, bytes], fault: str) -> tuple[runner.Run, list[report.Score]]:
    week = load_week(WEEK)
    run = runner.run(cells, runner.Setup(week), files)
    scores = report.scores(week, run.ordered)
    [agent] = [score for score in scores if score.task.name == AGENT]
    if not agent.passed:
        raise InvalidInput("\n".join([f"{fault}.", *run.notes, repr(agent.box())]))
    return run, scores


def _challenge(notebook: Path, score: Scorer) -> str:
    """The score of her memory, if that notebook is there. None of its experiments is run."""
    if not notebook.exists():
        return ""
    needed = needed_for(["MyMemory"], *statements(read_cells(notebook)))
    names: dict[str, Any] = {"__name__": "__main__"}
    with chdir(notebook.parent):
        exec("\n".join(each.code for each in needed), names)
        return repr(score(names["MyMemory"]))


def _used_files(notebook: Path, cells: list[str]) -> dict[str, bytes]:
    """The files and folders beside the notebook that this code imports, or names in quotes."""
    code = "\n".join(cells)
    modules = {name for module in _imported(code) for name in (module, f"{module}.py")}
    wanted = {*re.findall(r"""(?<=["'])(?:\./)?([^"'/\n]+)["'/]""", code), *modules}
    names = [path.name for path in listed(notebook.resolve().parent) if path.name in wanted]
    # One module may import another, so they all come along if any is used.
    has_modules = any(name.endswith(".py") for name in names)
    found = files_beside(notebook, names).items()
    return {path: data for path, data in found if has_modules or path.split("/")[0] in names}


def _imported(code: str) -> set[str]:
    return set(re.findall(r"(?m)^\s*(?:import|from) (\w+)", code))


def _library() -> dict[str, bytes]:
    """memlab is in no registry, so the folder carries the part that is not the course."""
    paths = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.is_file()]
    kept = [p for p in paths if p.parts[0] not in COURSE_CODE and not any(map(is_clutter, p.parts))]
    files = {f"memlab/{path.as_posix()}": (PACKAGE / path).read_bytes() for path in kept}
    return files | {"memlab/LICENSE": (material() / "LICENSE").read_bytes()}


def _requirements(code: str) -> str:
    """What the library needs, a client for model servers, pytest, and whatever else the agent imports."""
    project = tomllib.loads((material() / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [each for each in project["dependencies"] if not COURSE_PACKAGES.match(each)]
    wanted += [*project["optional-dependencies"]["openai"], "pytest"]
    imported = _imported(code) - {"memlab", *sys.stdlib_module_names}
    providers = packages_distributions() if imported else {}
    return "\n".join([*wanted, *sorted(each for name in imported for each in providers.get(name, []))]) + "\n"
