"""Forgives the two ways in which a student loses a right answer after checking it.

One is a duplicated cell that still has the placeholder. The other is a scratch variable, as in `set = {1}` or
`for rank, name in ...`, that takes the name of a function, a module or an answer.
"""

import ast
import builtins
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import ismodule
from itertools import takewhile

from memlab.grading.answers import Namespace


@dataclass
class Accidents:
    answers: Collection[str]
    forgive: bool  # if not, the notebook runs exactly as it is written
    forgiven: bool = False
    fewest: dict[str, int] = field(default_factory=dict)  # placeholders in the best definition of each name

    def would_wipe(self, node: ast.stmt) -> bool:
        """Whether this would put a placeholder where there is already more."""
        name, gaps = defined_by(node), _gaps(node)
        if not self.forgive or not (name in self.answers or isinstance(node, ast.FunctionDef | ast.ClassDef)):
            return False
        self.fewest[name] = min(gaps, self.fewest.get(name, gaps))
        self.forgiven |= gaps > self.fewest[name]
        return gaps > self.fewest[name]

    @contextmanager
    def undoing(self, node: ast.stmt, namespace: Namespace) -> Iterator[None]:
        """Give back the names that a statement takes for its scratch variables."""
        before, looped = vars(builtins) | namespace, _loop_variables(node)
        yield
        for name in before.keys() & namespace.keys() if self.forgive else ():
            old, new = before[name], namespace[name]
            if old is new or str(name).startswith("_"):  # IPython keeps results in _ and __
                continue
            if (_is_code(old) and (name in looped or not _is_code(new))) or (
                name in looped and name in self.answers
            ):
                namespace[name], self.forgiven = old, True


def defined_by(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _is_code(value: object) -> bool:
    return callable(value) or ismodule(value)


def _loop_variables(statement: ast.stmt) -> set[str]:
    """The names that a `for` or a `with ... as` in this statement binds along the way."""
    nodes = [] if defined_by(statement) else list(ast.walk(statement))
    targets = [node.target for node in nodes if isinstance(node, ast.For)]
    targets += [node.optional_vars for node in nodes if isinstance(node, ast.withitem) and node.optional_vars]
    return {name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)}


def _gaps(node: ast.stmt) -> int:
    """How many of the exercise's placeholders a definition still has."""
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return sum(map(_gaps, takewhile(lambda line: not isinstance(line, ast.Return), body)))
        case ast.Raise(exc=ast.Name(id="NotImplementedError")):
            return 1
        case ast.Expr(value=ast.Constant(value=value)):
            return value is ...
        case ast.Assign(value=ast.Constant(value=value)) | ast.AnnAssign(value=ast.Constant(value=value)):
            return value is ... or (node.col_offset == 0 and isinstance(value, str) and not value.strip())
    return 0
