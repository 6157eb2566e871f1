"""Where a bug can be planted in C."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import tree_sitter_c
from tree_sitter import Language, Node, Parser

from letterproof.languages.edits import (
    Edit,
    Kind,
    longer_string,
    other_numbers,
    other_operators,
)

_LEFT_ALONE = ("comment", "preproc_include", "preproc_call", "attribute_specifier")
_BRANCHES = ("if_statement", "conditional_expression")
_LOOPS = ("while_statement", "do_statement", "for_statement")
_OPERATIONS = ("binary_expression", "assignment_expression", "update_expression")
_STATEMENTS = ("expression_statement", "return_statement", "break_statement", "continue_statement")


def c_edits(source: bytes) -> Iterator[Edit]:
    pending = [Parser(Language(tree_sitter_c.language())).parse(source).root_node]
    while pending:
        node = pending.pop()
        yield from _edits_of(node, source[node.start_byte : node.end_byte])
        pending += _code_in(node)


def _code_in(node: Node) -> list[Node]:
    if node.type in _LEFT_ALONE:
        return []
    if node.type in ("preproc_if", "preproc_elif"):
        condition = node.child_by_field_name("condition")
        if condition and condition.text == b"0":  # a comment by other means
            return node.children_by_field_name("alternative")
        return [child for child in node.named_children if child != condition]
    return node.named_children


def _edits_of(node: Node, text: bytes) -> Iterator[Edit]:
    start, end = node.start_byte, node.end_byte
    if node.type in _BRANCHES + _LOOPS:
        for condition in node.children_by_field_name("condition"):
            yield _forced(condition, False)
            if node.type in _BRANCHES:  # any case catches an endless loop, and slowly
                yield _forced(condition, True)
    elif node.type in _OPERATIONS:
        for operator in node.children_by_field_name("operator"):
            yield from other_operators(operator.start_byte, operator.end_byte, operator.type)
            if operator.type in ("&&", "||"):
                yield from _operands_dropped(node, operator.type)
    elif node.type == "unary_expression" and text.startswith((b"!", b"-")):
        yield Edit(start, start + 1, b"", Kind.OPERATOR)
    elif node.type in _STATEMENTS:
        yield Edit(start, end, b";", Kind.STATEMENT)
    elif node.type == "number_literal":
        yield from _other_numbers(end, text.decode(errors="replace").lstrip("+-"))
    elif node.type in ("true", "false"):
        yield Edit(start, end, b"0" if node.type == "true" else b"1", Kind.CONSTANT)
    elif node.type == "char_literal":
        yield Edit(start, end, b"'Y'" if text == b"'X'" else b"'X'", Kind.STRING)
    elif node.type == "string_literal":
        yield longer_string(start + text.index(b'"') + 1)
    elif node.type == "preproc_arg":
        yield from _macro_edits(start, text)


def _forced(condition: Node, value: bool) -> Edit:
    text = b"(%d)" if condition.type == "parenthesized_expression" else b"%d"
    return Edit(condition.start_byte, condition.end_byte, text % value, Kind.CONDITION)


def _operands_dropped(node: Node, operator: str) -> Iterator[Edit]:
    for operand in node.children_by_field_name("left") + node.children_by_field_name("right"):
        # A longer chain drops its own operands, one at a time.
        if all(inner.type != operator for inner in operand.children_by_field_name("operator")):
            yield _forced(operand, operator == "&&")


def _other_numbers(end: int, text: str) -> Iterator[Edit]:
    start = end - len(text)
    with suppress(ValueError):  # a spelling that Python cannot read
        if whole := re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|[0-9]+)([ul]*)", text, re.IGNORECASE):
            base = 8 if whole[1].isdigit() and text[0] == "0" else 0
            yield from other_numbers(start, end, int(whole[1], base), whole[2])
        else:
            digits = text.rstrip("fFlL")
            yield from other_numbers(start, end, float(digits), text[len(digits) :])


def _macro_edits(start: int, body: bytes) -> Iterator[Edit]:
    """The parser leaves a macro's body as text, so it is parsed again as a function's."""
    before = b"void f(void) { "
    for edit in c_edits(before + body + b"\n;}"):
        first, last = edit.start - len(before), edit.end - len(before)
        if first >= 0 and last <= len(body) and edit.kind is not Kind.STATEMENT:
            yield replace(edit, start=start + first, end=start + last)
