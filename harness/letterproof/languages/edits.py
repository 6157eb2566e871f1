"""The small changes that mean the same in C and in Python."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    COMPARISON = "comparison"
    CONSTANT = "constant"
    CONDITION = "condition"
    OPERATOR = "operator"
    STATEMENT = "statement"
    STRING = "string"


@dataclass(frozen=True)
class Edit:
    """Offsets count bytes, so that line endings and encodings stay as they are."""

    start: int
    end: int
    text: bytes
    kind: Kind


# Each comparison is off by one at its boundary, and reversed.
_COMPARISONS = {
    "<": "<=,>=", "<=": "<,>", ">": ">=,<=", ">=": ">,<", "==": "!=", "!=": "==",
    "in": "not in", "not in": "in", "is": "is not", "is not": "is",
}  # fmt: skip
_OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "**": "*",
    "<<": ">>", ">>": "<<", "&": "|", "|": "&", "^": "|",
    "&&": "||", "||": "&&", "and": "or", "or": "and", "++": "--", "--": "++",
}  # fmt: skip
_OPERATORS |= {f"{old}=": f"{new}=" for old, new in _OPERATORS.items()}


def other_operators(start: int, end: int, operator: str) -> Iterator[Edit]:
    if operator in _COMPARISONS:
        for other in _COMPARISONS[operator].split(","):
            yield Edit(start, end, other.encode(), Kind.COMPARISON)
    elif operator in _OPERATORS:
        yield Edit(start, end, _OPERATORS[operator].encode(), Kind.OPERATOR)


def other_numbers(start: int, end: int, value: float, suffix: str = "") -> Iterator[Edit]:
    # Nothing negative: its sign could join the operator before it.
    for other in (value + 1, value - 1):
        if other >= 0 and other != value:
            yield Edit(start, end, f"{round(other, 12)}{suffix}".encode(), Kind.CONSTANT)


def longer_string(first: int) -> Edit:
    """At the front, a letter can break neither an escape nor a format."""
    return Edit(first, first, b"X", Kind.STRING)
