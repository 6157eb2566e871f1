"""Comments and literals, in the languages that write them as C does."""

import re

_COMMENT_OR_LITERAL = re.compile(
    r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|("{3}\s*\n(?:\\.|[^\\])*?(?:"{3}|\Z)"""
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])')"""
)


def without_comments(source: str, *, keep_literals: bool) -> str:
    """Every line keeps its number."""

    def remainder(match: re.Match[str]) -> str:
        return match[1] if match[1] and keep_literals else " " + "\n" * match[0].count("\n")

    return _COMMENT_OR_LITERAL.sub(remainder, source)
