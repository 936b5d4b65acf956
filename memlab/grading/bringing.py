"""Finds the code that a later exercise needs in an earlier notebook: some definitions, and all that they use."""

import ast
import re
import symtable
from collections.abc import Sequence
from pathlib import Path

from memlab._support.language import phrase
from memlab.errors import InvalidInput
from memlab.grading.notebook import read_cells, statements

CALL = "exercise.bring("  # a cell that has this holds another week's work, which is brought from that week
SOLUTION_MARKER = re.compile(r"(?m)^ *# (BEGIN|END) SOLUTION\n")


def definitions(notebook: Path, names: Sequence[str]) -> list[str]:
    """The source of each of those statements, in the notebook's order. Nothing is run."""
    if not notebook.is_file():
        raise InvalidInput(phrase("there is no such file"))
    cells = ["" if CALL in cell else SOLUTION_MARKER.sub("", cell) for cell in read_cells(notebook)]
    found, unreadable = statements(cells)
    sources = {each.node: _source(each.node, cells[each.cell - 1]) for each in found}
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
