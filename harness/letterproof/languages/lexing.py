"""Pygments' tokens, with each literal in one piece and at its exact place."""

from itertools import groupby

from pygments.lexer import Lexer
from pygments.token import Comment, String

from letterproof.languages.literals import Token


def tokens_of(source: str, lexer: Lexer) -> list[Token]:
    """Two literals with nothing at all between them come as one."""
    # The lexers know only \n. A space keeps the offsets, but not after a backslash.
    plain = source.replace("\\\r\n", "\\\n ").replace("\r\n", " \n")
    pieces = ((kind, text) for _, kind, text in lexer.get_tokens_unprocessed(plain))
    tokens, at = [], 0
    for is_literal, run in groupby(pieces, key=lambda piece: piece[0] in String):
        found = list(run)
        for kind, text in [(String, "".join(text for _, text in found))] if is_literal else found:
            if kind not in Comment and text.strip():
                tokens.append(Token(source[at : at + len(text)], at, is_literal))
            at += len(text)
    return tokens
