"""Why something failed, as data."""

import re
from dataclasses import dataclass
from functools import cached_property

from letterproof.model.digest import digest

_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?|\d+")


def without_numbers(text: str) -> str:
    """With # for each."""
    return _NUMBER.sub("#", text)


@dataclass(frozen=True)
class Cause:
    """Equal for all who make one mistake, so it holds nothing of a student's source or a case's
    name. In its texts, # stands for any number.
    """

    kind: str
    expected: str = ""
    actual: str = ""
    place: str = ""  # the message that holds the difference, or else the prompt before it
    column: int = 0  # of the difference within `place`, from 1; 0 if that is a prompt
    typed: str | None = None  # for a mistake of logic, the simplest input that was seen to show it
    part: str = ""

    @cached_property
    def id(self) -> str:
        fields = self.kind, self.expected, self.actual, self.place, self.column
        return digest(*fields, self.typed, self.part)[:12]
