"""Where a bug can be planted in Python."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from itertools import accumulate, pairwise

from letterproof.languages.edits import (
    Edit,
    Kind,
    longer_string,
    other_numbers,
    other_operators,
)

_STATEMENTS = (
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Delete),
    *(ast.Return, ast.Break, ast.Continue, ast.Raise),
)
_OPERATOR = re.compile(rb"#[^\r\n]*|(is[\s\\]+not|not[\s\\]+in|[a-z]+|[-+*/%<>=!&|^@]+)")
_OPENING_QUOTE = re.compile(rb"\"\"\"|'''|\"|'")


def compiles(source: bytes) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def python_edits(source: bytes) -> Iterator[Edit]:
    """The source must compile."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pending: list[ast.AST] = [ast.parse(source)]
    text = _Text(source)
    while pending:
        node = pending.pop()
        if not _does_nothing(node):
            yield from _edits_of(node, text)
            pending += _code_in(node)


class _Text:
    """From the parser's positions, which count UTF-8, to offsets in the file as it is."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self._encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        self._lines = source.splitlines(keepends=True)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        end = self._offset(node.end_lineno or 0, node.end_col_offset or 0)
        return self._offset(node.lineno, node.col_offset), end

    def _offset(self, line: int, column: int) -> int:
        if self._encoding != "utf-8":
            before = self._lines[line - 1].decode(self._encoding).encode()[:column]
            column = len(before.decode().encode(self._encoding))
        return self._starts[line - 1] + column


def _does_nothing(node: ast.AST) -> bool:
    """A docstring, or a type with no value."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _code_in(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.JoinedStr):  # positions inside it are wrong before Python 3.12
        return []
    types = (getattr(node, "annotation", None), getattr(node, "returns", None))
    return [child for child in ast.iter_child_nodes(node) if child not in types]


def _edits_of(node: ast.AST, text: _Text) -> Iterator[Edit]:
    if isinstance(node, _STATEMENTS):
        yield Edit(*text.span(node), b"pass", Kind.STATEMENT)
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        yield _forced(node.test, False, text)
        if not isinstance(node, ast.While):  # any case catches an endless loop, and slowly
            yield _forced(node.test, True, text)
    elif isinstance(node, ast.comprehension):
        yield from (_forced(test, value, text) for test in node.ifs for value in (False, True))
    elif isinstance(node, ast.BoolOp):
        yield from (_forced(test, isinstance(node.op, ast.And), text) for test in node.values)
        yield from _operators_between(node.values, text)
    elif isinstance(node, ast.Compare):
        yield from _operators_between([node.left, *node.comparators], text)
    elif isinstance(node, ast.BinOp):
        yield from _operators_between([node.left, node.right], text)
    elif isinstance(node, ast.AugAssign):
        yield from _operators_between([node.target, node.value], text)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.USub):
        start = text.span(node)[0]
        yield Edit(start, start + (3 if isinstance(node.op, ast.Not) else 1), b"", Kind.OPERATOR)
    elif isinstance(node, ast.Constant | ast.JoinedStr):
        yield from _other_literals(node, text)


def _forced(condition: ast.expr, value: bool, text: _Text) -> Edit:
    return Edit(*text.span(condition), str(value).encode(), Kind.CONDITION)


def _operators_between(operands: list[ast.expr], text: _Text) -> Iterator[Edit]:
    """The parser gives an operator no position, and brackets or comments may lie around it."""
    for left, right in pairwise(operands):
        for found in _OPERATOR.finditer(text.source, text.span(left)[1], text.span(right)[0]):
            if found[1]:
                yield from other_operators(*found.span(), " ".join(found[1].decode().split()))


def _other_literals(node: ast.Constant | ast.JoinedStr, text: _Text) -> Iterator[Edit]:
    start, end = text.span(node)
    value = node.value if isinstance(node, ast.Constant) else ""
    if isinstance(value, bool):
        yield Edit(start, end, str(not value).encode(), Kind.CONSTANT)
    elif isinstance(value, int | float):
        yield from other_numbers(start, end, value)
    elif isinstance(value, str | bytes) and (quote := _OPENING_QUOTE.search(text.source, start)):
        yield longer_string(quote.end())
