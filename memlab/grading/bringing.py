"""Finds the code that later work needs in a notebook: some definitions, and all that they use."""

import ast
import re
import symtable
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from memlab._support.language import phrase
from memlab.errors import InvalidInput
from memlab.grading.accidents import Accidents
from memlab.grading.notebook import read_cells, unreadable_cell

CALL = "exercise.bring("  # a cell that has this holds another week's work, which is brought from that week
SOLUTION_MARKER = re.compile(r"(?m)^ *# (BEGIN|END) SOLUTION$\n?")
UNFINISHED = re.compile(r"(?m)^\s*raise NotImplementedError\b")
FILLING = ("add", "append", "extend", "insert", "setdefault", "update")  # of a list, a set or a dict


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    code: str
    comment: str  # the lines of comment just above it
    defines: set[str]


def definitions(notebook: Path, names: Sequence[str]) -> list[str]:
    """The source of each statement that the names need, in the notebook's order. Nothing is run."""
    cells = ["" if CALL in cell else cell for cell in read_cells(notebook)]
    return [each.code for each in needed_for(names, *statements(cells))]


def statements(cells: list[str]) -> tuple[list[Statement], list[str]]:
    """Each statement that defines something and still counts, and a note for each cell that cannot be read."""
    found: list[Statement] = []
    notes, accidents = [], Accidents((), forgive=True)
    for number, cell in enumerate(cells, start=1):
        try:
            cell = re.sub(r"\A\s*%%(time|capture|prun)\b.*", "", cell)  # these only wrap the code
            cell = TransformerManager().transform_cell(SOLUTION_MARKER.sub("", cell))  # type: ignore[no-untyped-call]
            found += [
                _statement(node, cell) for node in ast.parse(cell).body if not accidents.would_wipe(node)
            ]
        except (SyntaxError, ValueError) as error:
            notes.append(unreadable_cell(number, error))
    found = [each for each in found if each.defines]
    return [each for n, each in enumerate(found) if not _is_replaced(each, found[n + 1 :])], notes


def needed_for(names: Sequence[str], found: list[Statement], unreadable: list[str]) -> list[Statement]:
    """The statements that define those names, and those that define what they use."""
    latest = {name: each for each in found for name in each.defines}
    if missing := [name for name in names if name not in latest]:
        raise InvalidInput("\n".join([phrase(f"it does not define {missing[0]}"), *unreadable]))

    needed, waiting = set(), {*names, "*"}  # `import *` may define anything
    while waiting:
        needed |= waiting
        waiting = set().union(*(used_by(each.code) for each in found if each.defines & waiting)) - needed

    for name, each in latest.items():
        if name in needed and UNFINISHED.search(each.code):
            raise InvalidInput(phrase(f"its {name} still has the line `raise NotImplementedError`"))
    return [each for each in found if each.defines & needed]


def used_by(code: str, *, at_once: bool = False) -> set[str]:
    """The names that the code looks up in the notebook. `at_once` leaves out the bodies of its functions."""
    scopes = [symtable.symtable(code, "cell", "exec")]
    for scope in scopes:
        scopes += [
            each for each in scope.get_children() if not (at_once and isinstance(each, symtable.Function))
        ]
    symbols = [symbol for scope in scopes for symbol in scope.get_symbols() if symbol.is_global()]
    return {symbol.get_name() for symbol in symbols if symbol.is_referenced() or not at_once}


def _statement(node: ast.stmt, cell: str) -> Statement:
    lines, first = cell.split("\n"), min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    above = takewhile(lambda line: line.startswith("#") and CALL not in line, reversed(lines[: first - 1]))
    comment = "".join(f"{line}\n" for line in reversed(list(above)))
    return Statement(node, "\n".join(lines[first - 1 : node.end_lineno]), comment, _defined_by(node))


def _defined_by(node: ast.stmt) -> set[str]:
    """A change to a part, as in `TOPICS["job"] = ...`, belongs to the definition of the whole."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Import() | ast.ImportFrom():
            return {each.asname or each.name.partition(".")[0] for each in node.names}
        case ast.Assign(targets=targets):
            return set().union(*map(_wholes, targets))
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return _wholes(target)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=whole, attr=method))) if method in FILLING:
            return _wholes(whole)
        case ast.For() | ast.With() if "exercise." not in ast.unparse(node):  # these may fill or load data
            return set().union(*map(_defined_by, node.body))
    return set()


def _wholes(target: ast.expr) -> set[str]:
    match target:
        case ast.Name(id=name):
            return {name}
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return set().union(*map(_wholes, parts))
        case ast.Subscript(value=whole) | ast.Attribute(value=whole) | ast.Starred(value=whole):
            return _wholes(whole)
    return set()


def _is_replaced(statement: Statement, later: list[Statement]) -> bool:
    """Whether a function or a class is defined again before any other definition is built on it."""
    kinds = ast.FunctionDef | ast.ClassDef
    again = [
        n
        for n, each in enumerate(later)
        if isinstance(each.node, kinds) and each.defines == statement.defines
    ]
    if not again or not isinstance(statement.node, kinds):
        return False
    return not any(statement.defines & used_by(each.code, at_once=True) for each in later[: again[0] + 1])
