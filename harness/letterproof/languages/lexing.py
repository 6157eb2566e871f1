"""Pygments' tokens, with each literal in one piece and at its exact place."""

from collections.abc import Iterable
from typing import Any

from pygments.lexer import Lexer
from pygments.token import Comment, String

from letterproof.languages.literals import Token

# All of pygments/lexers that an export must carry.
LEXER_FILES = ("__init__.py", "_mapping.py", "c_cpp.py", "jvm.py")


def tokens_of(source: str, lexer: type[Lexer]) -> list[Token]:
    """Two literals with nothing at all between them come as one."""
    # The lexers know only \n. A space keeps the offsets, but not after a backslash.
    plain = source.replace("\\\r\n", "\\\n ").replace("\r\n", " \n")
    tokens: list[Token] = []
    at, was_literal = 0, False
    pieces: Iterable[tuple[int, Any, str]] = lexer().get_tokens_unprocessed(plain)
    for _, kind, text in pieces:
        is_literal = kind in String
        start = tokens.pop().start if is_literal and was_literal else at
        at, was_literal = at + len(text), is_literal
        if is_literal or (kind not in Comment and text.strip()):
            tokens.append(Token(source[start:at], start, is_literal))
    return tokens
