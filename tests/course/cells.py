"""Which cells of a lesson depend on which, as far as their variables show."""

import ast
from functools import cache


@cache
def names(source, use):
    """The notebook's variables that a cell reads or sets. Those of functions and comprehensions are left out."""
    inner = ast.FunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension
    found, nodes = set(), [ast.parse(source)]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, use):
            found.add(node.id)
        elif use is ast.Load or not isinstance(node, inner):
            nodes += ast.iter_child_nodes(node)
    return found


@cache
def own_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {node.arg for node in nodes if isinstance(node, ast.arg)}


@cache
def defined(source):
    """A cell's variables, functions and classes, without what it imports."""
    definitions = (
        node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
    return names(source, ast.Store) | {node.name for node in definitions}


def linked(source, sources):
    """The cell and all that share a variable with it, directly or through other cells."""
    variables = set().union(*map(defined, sources))
    uses = {each: defined(each) | variables & (names(each, ast.Load) - own_names(each)) for each in sources}
    found = [source]
    for each in found:
        found += [other for other in sources if other not in found and uses[other] & uses[each]]
    return found


def imports(source):
    nodes = ast.parse(source).body
    return "\n".join(ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
