"""Output as lines of tokens: its words, numbers and symbols.

What lies between two tokens is a gap, which holds only spacing and punctuation.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from letterproof.model.text import cached_if_short, spliced

VALUE = "#"  # the mask of whatever may change from one input to the next
DRAWING = "(a drawing)"  # the mask of a row of a drawing
WORD = re.compile(r"[^\W\d_]+")

_APOSTROPHES = "'`\u2018\u2019"
_PUNCTUATION = rf""".,:;!?"()\[\]{{}}{_APOSTROPHES}\u201c\u201d\u2026\u2010-\u2014\-"""
_TOKEN = re.compile(
    rf"""(?P<number> (?:(?<![\w)])[-+])? (?:\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)* | (?<![\w.])\.\d+)
                     (?:[eE][-+]?\d+)? )
       | (?P<word> [^\W\d_]+ (?:[{_APOSTROPHES}][^\W\d_]+)* )
       | (?P<run> -{{3,}} | ([^\s{_PUNCTUATION}])\4* )
       | != | [-\u2010-\u2014](?=[ \t]*[$(]?\.?\d) | (?<=\b[A-Z])-(?!\w)  # signs, and the B- grade
    """,
    re.VERBOSE,
)
_WITHOUT_APOSTROPHES = str.maketrans("", "", _APOSTROPHES)


class Token(NamedTuple):
    start: int
    end: int
    text: str
    gist: str  # what no formatting mistake changes
    mask: str  # the gist, or else VALUE or DRAWING
    is_run: bool = False  # of one symbol, so its length may be that of a ruled line


@dataclass(frozen=True)
class Line:
    """A line that is not blank, without its newline."""

    number: int  # among the lines that are not blank, from 0
    start: int
    text: str
    tokens: tuple[Token, ...]
    has_words: bool
    is_drawn: bool  # it is a row of a drawing, a board or a table of numbers

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_ruled(self) -> bool:
        return len(self.tokens) == 1 and self.tokens[0].is_run and not self.is_drawn

    @cached_property
    def message(self) -> str:
        """What the line says, whatever its values and its formatting."""
        return DRAWING if self.is_drawn else masks(self.tokens)

    @cached_property
    def masked(self) -> str:
        """The line as it is printed, with # for each value."""
        at, values = self.start, (token for token in self.tokens if token.mask == VALUE)
        return spliced(self.text, ((each.start - at, each.end - at, VALUE) for each in values))


def masks(tokens: Iterable[Token]) -> str:
    """Join the tokens' masks. A list of values counts as one, since its length may vary."""
    runs = groupby(token.mask for token in tokens)
    return " ".join(VALUE if mask == VALUE else " ".join(run) for mask, run in runs)


def letters(word: str) -> str:
    """Return what a typed word keeps when a program echoes, reverses or capitalises it."""
    return "".join(sorted(word.casefold()))


@cached_if_short
def lines_of(text: str, typed: frozenset[str] = frozenset()) -> tuple[Line, ...]:
    """Split the text. Words whose `letters` are among `typed` are values."""
    found = [row for row in re.finditer(r"[^\n]+", text) if not row[0].isspace()]
    tokens = [tuple(_tokens(text, row.start(), row.end(), typed)) for row in found]
    worded = [any(_is_word(token.text) for token in each) for each in tokens]

    def beside(number: int) -> list[int]:
        """Return the lines without words that touch this one."""
        near = (n for n in (number - 1, number + 1) if 0 <= n < len(found) and not worded[n])
        return [n for n in near if found[min(n, number)].end() + 1 == found[max(n, number)].start()]

    def is_ruled(number: int) -> bool:
        own = tokens[number]
        if len(own) != 1 or not own[0].is_run or len(own[0].text) < 3:
            return False
        rows = (token for n in beside(number) for token in tokens[n])
        is_in_picture = any(token.is_run and token.gist == own[0].gist for token in rows)
        return own[0].text == found[number][0].strip() and not is_in_picture

    def is_laid_out(number: int) -> bool:
        # A column of single numbers is a list, unless it is padded.
        own = tokens[number]
        return len(own) != 1 or own[0].is_run or own[0].start > found[number].start()

    lines = []
    for number, row in enumerate(found):
        own, is_drawn = tokens[number], False
        if not (worded[number] or _asks(row) or is_ruled(number)):
            rows = [n for n in beside(number) if not _asks(found[n]) and not is_ruled(n)]
            is_drawn = any(is_laid_out(number) or is_laid_out(n) for n in rows)
            if _is_figure(row[0], own):
                drawn, is_drawn = row[0].rstrip(), True
                own = (Token(row.start(), row.start() + len(drawn), drawn, drawn, DRAWING),)
        lines.append(Line(number, row.start(), row[0], own, worded[number], is_drawn))
    return tuple(lines)


def _asks(row: re.Match[str]) -> bool:
    """Whether the line is a bare prompt, such as `> `."""
    return row.end() == len(row.string) and len(row[0].strip()) <= 2


def _tokens(text: str, start: int, end: int, typed: frozenset[str]) -> Iterator[Token]:
    for found in _TOKEN.finditer(text, start, end):
        piece = gist = mask = found[0]
        if found["number"] or (found["word"] and typed and letters(piece) in typed):
            mask = VALUE
        elif found["word"]:
            gist = piece.casefold().translate(_WITHOUT_APOSTROPHES)
            mask = VALUE if len(piece) == 1 and piece.isupper() else gist  # a grade, or a player
        elif found["run"]:
            gist, mask = piece[0], f"{piece[0]}…" if piece[0] == VALUE else piece[0]
        yield Token(found.start(), found.end(), piece, gist, mask, bool(found["run"]))


def _is_word(text: str) -> bool:
    """Tell a word from a row of a board, such as XOX."""
    return len(text) > 1 and text[0].isalpha() and (not text.isupper() or len(set(text)) > 2)


def _is_figure(line: str, tokens: tuple[Token, ...]) -> bool:
    """Whether a line with no words is a picture, in which even a period or a space is a part."""
    if any(token.text[-1].isdigit() for token in tokens):
        return False
    is_lone_word = len(tokens) == 1 and tokens[0].text == line.rstrip().rstrip(".!?:")
    return not is_lone_word or tokens[0].is_run
