"""no-globals, for Python, which has no `const`: only the plain cases can be decided."""

import ast
from collections.abc import Iterator

from letterproof.languages.findings import CannotCheck, Finding, Place
from letterproof.languages.python.syntax import FUNCTIONS, in_scope, parse
from letterproof.model.assignment import Files


def python_globals(files: Files) -> list[Finding]:
    """The names that a function declares global and assigns to."""
    found: dict[tuple[str, str], Finding] = {}
    doubts: list[str] = []
    for name in sorted(files):
        tree = parse(files[name].content)
        if tree is None:
            doubts.append(f"{Place(name)} cannot be read as Python")
            continue
        for function in (node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)):
            nodes = list(in_scope(function))
            shared = {n for node in nodes if isinstance(node, ast.Global) for n in node.names}
            for variable, line in sorted(_assigned(nodes), key=lambda pair: pair[1]):
                if variable in shared:
                    found.setdefault((name, variable), Finding(Place(name, line), variable))
        scopes = [tree, *(node for node in in_scope(tree) if isinstance(node, ast.ClassDef))]
        doubts += [
            f"Python does not show whether {Finding(Place(name, line), variable)} is a constant"
            for scope in scopes
            for variable, line in _assigned(list(in_scope(scope)))
        ]
    if doubts and not found:
        raise CannotCheck(doubts[0])
    return sorted(found.values())


def _assigned(nodes: list[ast.AST]) -> Iterator[tuple[str, int]]:
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, node.lineno
