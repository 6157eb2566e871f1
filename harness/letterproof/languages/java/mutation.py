"""Where a bug can be planted in Java."""

import tree_sitter_java

from letterproof.languages.mutation import Grammar

GRAMMAR = Grammar(
    parser_for=lambda file: tree_sitter_java.language(),
    truth=(b"false", b"true"),
    nothing=b"{}",  # also the body of a `case ->`, which a semicolon cannot be
    branches=("if_statement", "ternary_expression"),
    loops=("while_statement", "do_statement", "for_statement"),
    operations=("binary_expression", "assignment_expression", "update_expression"),
    negations=("unary_expression",),
    statements=(
        *("expression_statement", "return_statement", "throw_statement"),
        *("break_statement", "continue_statement"),
    ),
    numbers=(
        *("decimal_integer_literal", "hex_integer_literal", "octal_integer_literal"),
        *("binary_integer_literal", "decimal_floating_point_literal"),
    ),
    strings=("string_literal",),
    characters=("character_literal",),
    is_code=lambda node: node.type != "annotation",
)
