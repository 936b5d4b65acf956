"""Finds the code that a later exercise needs in an earlier notebook: some definitions, and all that they use."""

import ast
import re
import symtable
from collections.abc import Sequence
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from memlab._support.language import phrase
from memlab.errors import InvalidInput
from memlab.grading.accidents import Accidents
from memlab.grading.notebook import read_cells, unreadable_cell

CALL = "exercise.bring("  # a cell that has this holds another week's work, which is brought from that week
SOLUTION_MARKER = re.compile(r"(?m)^ *# (BEGIN|END) SOLUTION\n")


def definitions(notebook: Path, names: Sequence[str]) -> list[str]:
    """The source of each of those statements, in the notebook's order. Nothing is run."""
    if not notebook.is_file():
        raise InvalidInput(phrase("there is no such file"))
    cells = ["" if CALL in cell else SOLUTION_MARKER.sub("", cell) for cell in read_cells(notebook)]
    sources, unreadable = _statements(cells)
    latest = {name: node for node in sources for name in _defined_by(node)}
    if missing := [name for name in names if name not in latest]:
        raise InvalidInput("\n".join([phrase(f"it does not define {missing[0]}"), *unreadable]))

    needed, waiting = set(), {*names, "*"}  # `import *` may define anything
    while waiting:
        needed |= waiting
        used = [_used_by(code) for node, code in sources.items() if _defined_by(node) & waiting]
        waiting = set().union(*used) - needed

    for name, node in latest.items():
        if name in needed and re.search(r"(?m)^\s*raise NotImplementedError\b", sources[node]):
            raise InvalidInput(phrase(f"its {name} still has the line `raise NotImplementedError`"))
    return [code for node, code in sources.items() if _defined_by(node) & needed]


def _statements(cells: list[str]) -> tuple[dict[ast.stmt, str], list[str]]:
    """The source of each statement but a duplicated placeholder, and a note for each cell that cannot be read."""
    sources: dict[ast.stmt, str] = {}
    notes, accidents = [], Accidents((), forgive=True)
    for number, cell in enumerate(cells, start=1):
        try:
            cell = re.sub(r"\A\s*%%(time|capture|prun)\b.*", "", cell)  # these only wrap the code
            code = TransformerManager().transform_cell(cell)  # type: ignore[no-untyped-call]
            sources |= {
                node: _source(node, code) for node in ast.parse(code).body if not accidents.would_wipe(node)
            }
        except (SyntaxError, ValueError) as error:
            notes.append(unreadable_cell(number, error))
    return sources, notes


def _source(node: ast.stmt, cell: str) -> str:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return "\n".join(cell.split("\n")[first - 1 : node.end_lineno])


def _defined_by(node: ast.stmt) -> set[str]:
    """An assignment to a part, as in `TOPICS["job"] = ...`, belongs to the definition of the whole."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Import() | ast.ImportFrom():
            return {each.asname or each.name.partition(".")[0] for each in node.names}
        case ast.Assign(targets=targets):
            return {each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)}
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            return {name}
    return set()


def _used_by(code: str) -> set[str]:
    """The names that the code looks up in the notebook, and so not its parameters or local variables."""
    scopes = [symtable.symtable(code, "cell", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    return {name.get_name() for scope in scopes for name in scope.get_symbols() if name.is_global()}
