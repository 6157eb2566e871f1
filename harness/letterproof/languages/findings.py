"""What a rule finds, and how it is put to the student."""

from collections.abc import Sequence
from dataclasses import dataclass

from letterproof.model.text import shorten


class CannotCheck(Exception):
    """The message is the reason, as the end of a sentence."""


@dataclass(frozen=True, order=True)
class Place:
    file: str
    line: int = 0  # 0 if unknown

    def __str__(self) -> str:
        return shorten(self.file, 60) + (f", line {self.line}" if self.line else "")


@dataclass(frozen=True, order=True)
class Finding:
    place: Place
    name: str

    def __str__(self) -> str:
        name = shorten(self.name, 100)
        return f"{name} ({self.place})" if self.place.file else name


def listed(items: Sequence[Finding | str], most: int = 5) -> str:
    words = [shorten(str(item), 200) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
