"""The string literals of Python."""

import io
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from letterproof.languages.literals import (
    Character,
    Literal,
    Style,
    Token,
    characters,
    holds_specifier,
    uses,
)
from letterproof.model.text import encode, is_raw_byte

_PRINTERS = ("print", "input")
_OTHERS = ("open", "split", "strip", "rstrip", "lstrip", "startswith", "endswith", "find", "count")
_SKIPPED = ("COMMENT", "NL", "INDENT", "DEDENT")


def literals(source: str) -> Iterator[Literal]:
    """In order. The fields of an f-string are holes, whatever they hold."""
    tokens: list[Token] = []
    with suppress(tokenize.TokenError, SyntaxError):
        tokens += _tokens(source)
    words = [token.text for token in tokens]
    for index, use, _ in uses(tokens, _PRINTERS, _OTHERS):
        token, after = tokens[index], words[index + 1 : index + 3]
        quote = token.text[-1]
        prefix = token.text[: token.text.find(quote)].lower()
        quotes = 3 if token.text.startswith(quote * 3, len(prefix)) else 1
        is_format = "f" not in prefix and (after[:1] == ["%"] or holds_specifier(token.text))
        has_fields = "f" in prefix or after == [".", "format"] or "{}" in token.text
        style = Style(quote, "r" in prefix, is_format, has_fields)
        start, end = token.start + len(prefix) + quotes, token.start + len(token.text) - quotes
        found = map(_as_printed, characters(source, start, end, style))
        yield Literal(tuple(found), start, end, style, use)


def _tokens(source: str) -> Iterator[Token]:
    # As ASCII of the same length, since the tokenizer refuses a byte that is not UTF-8.
    plain = source.replace("\ufeff", "\f").encode("ascii", "replace").decode().replace("?", "x")
    lines = io.StringIO(plain, newline="\n").readlines()
    starts = [0, 0, *accumulate(map(len, lines))]
    opened = []  # from Python 3.12, an f-string is many tokens
    for token in tokenize.generate_tokens(iter([*lines, ""]).__next__):
        kind = tokenize.tok_name[token.type]
        if kind in _SKIPPED or not token.string:
            continue
        start, end = (starts[line] + column for line, column in (token.start, token.end))
        if kind.endswith("STRING_START"):
            opened.append(start)
        elif kind.endswith("STRING_END"):
            start = opened.pop()
        if not opened:
            yield Token(source[start:end], start, "STRING" in kind)


def _as_printed(character: Character) -> Character:
    """Source in a Western code page still prints UTF-8."""
    if not is_raw_byte(character.text):
        return character
    return replace(character, text=encode(character.text).decode("cp1252", "replace"))
