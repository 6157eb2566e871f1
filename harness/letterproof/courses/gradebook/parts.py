"""What a gradebook is made of, whichever system it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from letterproof.courses.sheets import Row, Sheet
from letterproof.model.roster import Handin


@dataclass(frozen=True)
class Student:
    row: Row
    name: str
    id: str  # as in that system's own download
    other_ids: tuple[str, ...]  # the institution's, such as a login

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(frozen=True)
class Column:
    index: int
    heading: str
    names: tuple[str, ...]  # what else it may be called
    row: Row  # the one that gives its maximum
    maximum: str


@dataclass(frozen=True)
class Export:
    system: str  # spelled as in Roster.layout
    sheet: Sheet
    students: Sequence[Student]
    columns: Sequence[Column]  # those that can take a grade
    takes_extra_credit: bool


@dataclass(frozen=True)
class Gradebook:
    """An export, checked against the class and the assignment."""

    export: Export
    column: Column
    maximum: float
    handins: Mapping[int, Sequence[Handin]]  # by the line of the student's row
    strangers: Sequence[Handin]  # with no row
