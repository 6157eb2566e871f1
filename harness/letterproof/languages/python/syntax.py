"""Reading Python source, without running it."""

import ast
import warnings
from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LONGEST_SOURCE = 200_000


def parse(source: bytes) -> ast.Module | None:
    """None if it is not valid Python, or is too long to read safely."""
    if len(source) > _LONGEST_SOURCE:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "", "exec", dont_inherit=True)  # it finds errors that parsing does not
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def in_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a module, class or function, in order, without entering those nested in it."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):  # its loop variable is its own
            pending += [*node.ifs, node.iter]
        elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            pending += list(ast.iter_child_nodes(node))[::-1]


def imports(tree: ast.AST) -> Iterator[tuple[str, ast.alias, int]]:
    """Each dotted name that is imported, with its alias and line. A relative one has no dots."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for alias in node.names:
                yield f"{module}.{alias.name}" if module else alias.name, alias, node.lineno
