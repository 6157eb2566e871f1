"""Expected text with blanks in it."""

import re
from dataclasses import dataclass
from enum import Enum

from letterproof.model.errors import suggest
from letterproof.model.text import shorten

_BRACES = re.compile(r"(\{\{|\}\}|\{[^{}\n]*\}|[{}])")


class Blank(Enum):
    NUMBER = "{number}"
    WORD = "{word}"
    LINE = "{line}"
    LINES = "{lines}"


class BadTemplate(Exception):
    """Its arguments are the problem and the remedy."""


@dataclass(frozen=True)
class Template:
    text: str
    pieces: tuple[str | Blank, ...]  # text first and last, and around each blank, even if empty

    @staticmethod
    def parse(text: str) -> "Template":
        pieces: list[str | Blank] = []
        literal = []
        for index, part in enumerate(_BRACES.split(text)):
            if index % 2 == 0 or part in ("{{", "}}"):
                literal.append(part[0] if index % 2 else part)
            else:
                pieces += ["".join(literal), _blank(part)]
                literal = []
        return Template(text, (*pieces, "".join(literal)))


def _blank(word: str) -> Blank:
    try:
        return Blank(word)
    except ValueError:
        choices = suggest(word, (blank.value for blank in Blank))
        raise BadTemplate(
            f'the template holds "{shorten(word, 40)}", which is not a blank',
            f"{choices} For a brace itself, write {{{{ or }}}}.",
        ) from None
