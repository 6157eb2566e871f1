"""Where a bug can be planted in Python."""

import tree_sitter_python
from tree_sitter import Node

from letterproof.languages.mutation import Grammar


def _is_code(node: Node) -> bool:
    """Not a type, a docstring, or a type with no value."""
    if node.type == "expression_statement" and node.named_child_count == 1:
        inner = node.named_children[0]
        if inner.type == "string":
            return any(part.type == "interpolation" for part in inner.named_children)
        if inner.type == "assignment":
            return inner.child_by_field_name("right") is not None
        return inner.type != "ellipsis"
    return node.type != "type"


def _condition_of(node: Node) -> Node | None:
    if node.type in ("conditional_expression", "if_clause"):  # these give it no name
        return next(child for child in node.children if child.type == "if").next_named_sibling
    return node.child_by_field_name("condition")


GRAMMAR = Grammar(
    parser_for=lambda file: tree_sitter_python.language(),
    truth=(b"False", b"True"),
    nothing=b"pass",
    branches=("if_statement", "elif_clause", "conditional_expression", "if_clause"),
    loops=("while_statement",),
    operations=(
        *("binary_operator", "boolean_operator", "comparison_operator"),
        "augmented_assignment",
    ),
    negations=("not_operator", "unary_operator"),
    statements=(
        *("expression_statement", "delete_statement", "return_statement", "raise_statement"),
        *("break_statement", "continue_statement"),
    ),
    numbers=("integer", "float"),
    strings=("string",),
    is_code=_is_code,
    condition_of=_condition_of,
)
