"""The little that several parts need to know about C and C++."""

import os
import re

_COMPILER = re.compile(r"(?:.*-)?(?:gcc|cc|clang|[gc]\+\+|clang\+\+)(?:-[\d.]+)?")
_COMMENT_OR_LITERAL = re.compile(
    r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])')"""
)


def is_compiler(word: str) -> bool:
    """Whether it takes gcc's options."""
    return bool(_COMPILER.fullmatch(os.path.basename(word)))


def without_comments(source: str, *, keep_literals: bool) -> str:
    """Every line keeps its number."""

    def remainder(match: re.Match[str]) -> str:
        return match[1] if match[1] and keep_literals else " " + "\n" * match[0].count("\n")

    return _COMMENT_OR_LITERAL.sub(remainder, source)
