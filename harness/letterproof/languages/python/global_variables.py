"""no-globals, for Python, which has no `const`: only the plain cases can be decided."""

import ast
import warnings
from collections.abc import Iterator

from letterproof.languages.rules.findings import CannotCheck, Finding, Place
from letterproof.model.assignment import Files

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LONGEST_SOURCE = 200_000


def python_globals(files: Files) -> list[Finding]:
    found: dict[tuple[str, str], Finding] = {}
    doubts: list[str] = []
    for name in sorted(name for name in files if name.endswith(".py")):
        tree = _parse(files[name].content)
        if tree is None:
            doubts.append(f"{Place(name)} cannot be read as Python")
            continue
        for function in (node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)):
            nodes = list(_in_scope(function))
            shared = {n for node in nodes if isinstance(node, ast.Global) for n in node.names}
            for variable, line in sorted(_assigned(nodes), key=lambda pair: pair[1]):
                if variable in shared:
                    found.setdefault((name, variable), Finding(Place(name, line), variable))
        scopes = [tree, *(node for node in _in_scope(tree) if isinstance(node, ast.ClassDef))]
        doubts += [
            f"Python does not show whether {Finding(Place(name, line), variable)} is a constant"
            for scope in scopes
            for variable, line in _assigned(list(_in_scope(scope)))
        ]
    if doubts and not found:
        raise CannotCheck(doubts[0])
    return sorted(found.values())


def _parse(source: bytes) -> ast.AST | None:
    if len(source) > _LONGEST_SOURCE:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _in_scope(scope: ast.AST) -> Iterator[ast.AST]:
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):  # its loop variable is its own
            pending += [*node.ifs, node.iter]
        elif not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            pending += list(ast.iter_child_nodes(node))[::-1]


def _assigned(nodes: list[ast.AST]) -> Iterator[tuple[str, int]]:
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, node.lineno
