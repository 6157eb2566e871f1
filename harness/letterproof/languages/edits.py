"""A source's syntax tree, and the small edits to it that plant a bug or might mend one."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any, NamedTuple

from tree_sitter import Language, Node, Parser

from letterproof.model.text import decode

BRACKETED = ("parenthesized_expression", "condition_clause")


class EditKind(Enum):
    """What an edit changes. The values are shown in reports."""

    COMPARISON = "comparison"
    CONSTANT = "constant"
    CONDITION = "condition"
    OPERATOR = "operator"
    STATEMENT = "statement"
    STRING = "string"
    VARIABLE = "variable"


@dataclass(frozen=True)
class Edit:
    """New text for a range of bytes, so that line endings and encodings stay as they are."""

    start: int
    end: int
    text: bytes
    kind: EditKind


@dataclass(frozen=True)
class Grammar:
    """How a language's syntax trees look. The default node types are those of C and Java."""

    module_for: Callable[[str], Any]  # gives tree-sitter's grammar for a file's name
    booleans: tuple[bytes, bytes]  # false, and true
    empty_statement: bytes
    numbers: tuple[str, ...]
    strings: tuple[str, ...]
    branches: tuple[str, ...] = ("if_statement", "conditional_expression", "ternary_expression")
    loops: tuple[str, ...] = ("while_statement", "do_statement", "for_statement")
    operations: Collection[str] = "binary_expression", "assignment_expression", "update_expression"
    negations: tuple[str, ...] = ("unary_expression",)
    statements: tuple[str, ...] = (
        *("expression_statement", "return_statement", "throw_statement"),
        *("break_statement", "continue_statement"),
    )
    is_code: Callable[[Node], bool] = lambda node: True  # nothing within the others changes
    condition_of: Callable[[Node], Node | None] = lambda node: node.child_by_field_name("condition")
    other_edits: Callable[[Node], Iterable[Edit]] = lambda node: ()

    def parse(self, file: str, source: bytes) -> Node:
        """Return the root of the source's syntax tree."""
        return Parser(Language(self.module_for(file).language())).parse(source).root_node


def text_of(node: Node | None) -> str:
    """Return the node's code as it was written."""
    return decode(node.text or b"") if node else ""


def descendants(
    node: Node, is_wanted: Callable[[Node], bool] = lambda _: True, leaves: Collection[str] = ()
) -> Iterator[Node]:
    """Yield the node and all within it in source order, but nothing within an unwanted one."""
    pending = [node]
    while pending:
        if is_wanted(node := pending.pop()):
            yield node
            pending += reversed(node.children) if node.type not in leaves else ()


def ancestors(node: Node | None) -> Iterator[Node]:
    """Yield the node and all that hold it, the nearest first."""
    while node:
        yield node
        node = node.parent


def parts_of(node: Node) -> list[Node]:
    """Return the node's children, without punctuation and comments."""
    return [child for child in node.named_children if not child.is_extra]


# Mutating

# Each comparison is off by one at its boundary, and reversed.
_OTHER_COMPARISONS = {
    "<": "<=,>=", "<=": "<,>", ">": ">=,<=", ">=": ">,<", "==": "!=", "!=": "==",
    "in": "not in", "not in": "in", "is": "is not", "is not": "is",
}  # fmt: skip
_OTHER_OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "**": "*",
    "<<": ">>", ">>": "<<", ">>>": "<<", "&": "|", "|": "&", "^": "|",
    "&&": "||", "||": "&&", "and": "or", "or": "and", "++": "--", "--": "++",
}  # fmt: skip
_OTHER_OPERATORS |= {f"{old}=": f"{new}=" for old, new in _OTHER_OPERATORS.items()}
_OTHER_OPERATORS |= {"+=": "-=,=", "-=": "+=,= -"}  # which may also forget the old value
_NEUTRAL_OPERAND = {"&&": True, "and": True, "||": False, "or": False}
_WHOLE_NUMBER = re.compile(r"(?i)(0x[0-9a-f]+|0b[01]+|0o[0-7]+|[0-9]+)([ul]*)")
# Java's text block must break the line after its quotes, and a raw string in C++ has a bracket.
_OPENING = re.compile(rb"""\w*R"[^(\s"]*\(|\w*(?:"{3}(?:[ \t]*\r?\n[ \t]*)?|'{3}|"|')""")


def edits(grammar: Grammar, root: Node) -> Iterator[Edit]:
    """Yield every small change to the parsed source, in no order."""
    for node in descendants(root, grammar.is_code, grammar.strings):
        if not node.is_named:
            continue
        kind, start, end, text = node.type, node.start_byte, node.end_byte, node.text or b""
        if kind in grammar.branches + grammar.loops and (condition := grammar.condition_of(node)):
            yield _forced(condition, False, grammar)
            if kind in grammar.branches:  # any case catches an endless loop, and slowly
                yield _forced(condition, True, grammar)
        elif kind in grammar.operations:
            yield from _other_operations(node, grammar)
        elif kind in grammar.negations and node.children[0].type in ("!", "-", "not"):
            yield Edit(start, node.children[0].end_byte, b"", EditKind.OPERATOR)
        elif kind in grammar.statements:
            yield Edit(start, end, grammar.empty_statement, EditKind.STATEMENT)
        elif kind in grammar.numbers:
            yield from _other_numbers(end, text.decode(errors="replace").lstrip("+-"))
        elif kind in ("true", "false"):
            yield Edit(start, end, grammar.booleans[kind == "false"], EditKind.CONSTANT)
        elif kind in ("char_literal", "character_literal"):
            yield Edit(start, end, b"'Y'" if text == b"'X'" else b"'X'", EditKind.STRING)
        elif kind in grammar.strings and (opening := _OPENING.match(text)):
            # At the front, a letter can break neither an escape nor a format.
            yield Edit(start + opening.end(), start + opening.end(), b"X", EditKind.STRING)
        yield from grammar.other_edits(node)


def _forced(condition: Node, value: bool, grammar: Grammar) -> Edit:
    text = (b"(%b)" if condition.type in BRACKETED else b"%b") % grammar.booleans[value]
    return Edit(*condition.byte_range, text, EditKind.CONDITION)


def _other_operations(node: Node, grammar: Grammar) -> Iterator[Edit]:
    """Yield the edits that change an operator, or drop one side of an "and" or an "or"."""
    for operator in (child for child in node.children if not child.is_named):
        old, (start, end) = operator.type, operator.byte_range
        kind = EditKind.COMPARISON if old in _OTHER_COMPARISONS else EditKind.OPERATOR
        others = _OTHER_COMPARISONS.get(old) or _OTHER_OPERATORS.get(old, "")
        yield from (Edit(start, end, new.encode(), kind) for new in others.split(",") if new)
        for operand in parts_of(node) if old in _NEUTRAL_OPERAND else ():
            # A longer chain drops its own operands, one at a time.
            if all(inner.type != old for inner in operand.children_by_field_name("operator")):
                yield _forced(operand, _NEUTRAL_OPERAND[old], grammar)


def _other_numbers(end: int, written: str) -> Iterator[Edit]:
    text = written.replace("_", "").replace("'", "")
    value: float
    with suppress(ValueError):  # a spelling that Python cannot read
        if whole := _WHOLE_NUMBER.fullmatch(text):
            base = 8 if whole[1].isdigit() and text[0] == "0" else 0
            value, suffix = int(whole[1], base), whole[2]
        else:
            digits = text.rstrip("fFlLdD")
            value, suffix = float(digits), text[len(digits) :]
        # Nothing negative: its sign could join the operator before it.
        for other in (value + 1, value - 1):
            if other >= 0 and other != value:
                spelt = f"{round(other, 12)}{suffix}".encode()
                yield Edit(end - len(written), end, spelt, EditKind.CONSTANT)


# Mending

_MOST_NUMBERS = 400  # that are looked at in one file
_NEAREST = 3  # other variables, or numbers, for each one
_FURTHER_OPERATORS = {
    "<": ">", ">": "<", "<=": ">= ==", ">=": "<= ==", "==": "<= >=", "!=": "< >",
    "+": "*", "*": "/", "/": "% *1.0/", "//": "/ %", "%": "/", "=": "+= ==",
}  # fmt: skip
_DECLARING = re.compile(
    r"(?<!function)_declarator$|^(field_)?declaration|parameter|^assignment$|for_"
)
_SCOPES = re.compile(
    "^compound|block|body|_list$(?<!parameter_list)|for_|function_def|(method|constructor)_decl"
)
_CASES = ("case_statement", "switch_block_statement_group")


def further_edits(grammar: Grammar, root: Node) -> Iterator[Edit]:
    """Yield the edits that often mend a program, but are too many to plant as bugs."""
    nodes = list(descendants(root))
    declared = [found for node in nodes if (found := _declaration(node))]
    numbers = [node for node in nodes if node.type in grammar.numbers][:_MOST_NUMBERS]
    for node in nodes:
        parent, text, (start, end) = node.parent or root, node.text or b"", node.byte_range
        if not node.is_named and parent.type in (*grammar.operations, "assignment"):
            is_statement = parent.parent is not None and parent.parent.type in grammar.statements
            for new in _FURTHER_OPERATORS.get(node.type, "").split():
                if node.type != "=" or is_statement == (new == "+="):
                    yield Edit(start, end, new.encode(), EditKind.OPERATOR)
        elif node.type in grammar.numbers:
            yield from _nearest(node, numbers)
        elif node.type in ("identifier", "field_identifier"):
            known = [each for each in declared if start in each.scope]
            kind = next((each.kind for each in known[::-1] if each.name.text == text), None)
            yield from _nearest(node, [each.name for each in known if each.kind == kind])
        elif node.type == "expression_statement" and not node.next_named_sibling:
            if any(each.type in _CASES for each in islice(ancestors(parent), 2)):
                yield Edit(end - 1, end, b"; break;", EditKind.OPERATOR)
        elif node.type.startswith("binary") and node.children[1].type in ("-", "/", "//", "%"):
            swapped = b" ".join(child.text or b"" for child in reversed(node.children))
            yield Edit(start, end, swapped, EditKind.VARIABLE)
        if node.is_named and node.type not in grammar.numbers and _is_count(node, parent):
            yield from (Edit(start, end, text + by, EditKind.CONSTANT) for by in (b" - 1", b" + 1"))


def _is_count(node: Node, parent: Node) -> bool:
    """Return whether the node is an index, or a bound of a range."""
    if parent.type in ("argument_list", "subscript_argument_list"):
        return text_of(parent).startswith("[") or text_of(parent.prev_sibling) == "range"
    return node in map(parent.child_by_field_name, ("index", "subscript")) and node.type != "slice"


def _nearest(node: Node, others: list[Node]) -> Iterator[Edit]:
    """Yield the edits that put each of the nearest others in the node's place."""
    near = sorted(others, key=lambda other: abs(other.start_byte - node.start_byte))
    for text in list(dict.fromkeys(e.text for e in near if e.text != node.text))[:_NEAREST]:
        yield Edit(*node.byte_range, text or b"", EditKind.VARIABLE)


class _Variable(NamedTuple):
    name: Node
    scope: range  # of bytes
    kind: str  # equal for those that could stand in each other's place


def _declaration(node: Node) -> _Variable | None:
    if node.type not in ("identifier", "field_identifier") or not (parent := node.parent):
        return None
    names = (*parent.children_by_field_name("declarator"), *parent.children_by_field_name("left"))
    is_named = node in names or node == parent.child_by_field_name("name")
    is_declared = is_named and _DECLARING.search(parent.type)
    if not is_declared and parent.type not in ("parameters", "pattern_list"):
        return None
    around = list(ancestors(parent))
    owner = next((each for each in around[:3] if each.child_by_field_name("type")), None)
    if not owner:  # in Python, a name lasts to its function's end
        scope = next((each for each in around if each.type == "function_definition"), around[-1])
        return _Variable(node, range(node.end_byte, scope.end_byte), "")
    blocks = (each for each in ancestors(owner.parent) if _SCOPES.search(each.type))
    scope, shape = next(blocks, around[-1]), re.findall("array|pointer", parent.type)
    kind = f"{text_of(owner.child_by_field_name('type'))} {shape}"
    if node.type == "field_identifier":
        return _Variable(node, range(around[-1].end_byte), f"{kind} of {scope.id}")
    return _Variable(node, range(parent.end_byte, scope.end_byte), kind)
