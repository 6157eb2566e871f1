"""Edits to a student's string literals, which were tried on a copy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """One whole line of source, without its line ending."""

    file: str
    line: int
    before: str
    after: str


@dataclass(frozen=True)
class Fix:
    """Found from the visible cases alone, so a student may see all of it."""

    edits: tuple[Edit, ...]
    passed: int  # of the visible cases, with the edits
    total: int
    leaves_hidden: bool = False  # there are hidden cases too
    is_forgiven: bool = False  # the copy that was graded has every one of these edits

    @property
    def passes(self) -> bool:
        return self.passed == self.total


@dataclass(frozen=True)
class Slip:
    """A small mistake in one literal, which may stand in several places."""

    edits: tuple[Edit, ...]
    cases: frozenset[str]  # the names of those that cannot pass while it is there
    hidden: bool = False  # only a hidden case shows it
