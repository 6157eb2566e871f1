"""Who reads a report: the student, who is "you", or staff, for whom they are not."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

_QUOTATION = re.compile(r'("[^"]*")')


@dataclass(frozen=True)
class Reader:
    """How a page names the author of the program."""

    label: str  # of the row that the program printed
    whose: str
    phrases: Mapping[str, str] = field(default_factory=dict)

    def told(self, sentence: str) -> str:
        """A sentence of ours, which was written to the student. What it quotes is kept."""
        pieces = _QUOTATION.split(sentence)
        for theirs, ours in self.phrases.items():
            pieces[::2] = [piece.replace(theirs, ours) for piece in pieces[::2]]
        return "".join(pieces)


STUDENT = Reader("you", "Your")
STAFF = Reader(
    "printed",
    "The",
    {
        "You printed": "It printed",
        "you printed": "it printed",
        "Your program": "The program",
        "your program": "the program",
        "save your file as": "the file must be saved as",
        "compile your": "compile the",
        "until you type something else": "until something else is typed",
        "before you read more": "before reading more",
    },
)
