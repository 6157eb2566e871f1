"""What a module in `systems` tells us: how to read its download, and its gradebook."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from letterproof.courses.listing import Node
from letterproof.courses.sheets import Row, Sheet
from letterproof.model.assignment import Assignment
from letterproof.model.roster import Handin


@dataclass(frozen=True)
class Download:
    """`count` and `handins` are given the nodes of one folder that `owns` accepts."""

    owns: Callable[[Node], bool]  # whether the system could have given it its name
    count: Callable[[Sequence[Node], Assignment], int]  # of students surely from this system
    handins: Callable[[Sequence[Node], Assignment], list[Handin]]
    tried_last: bool = False  # other systems' names can pass for its own
    has_private_ids: bool = False  # they mean nothing in another system's gradebook
    marks_late: bool = False  # it says who is late, and its files' times say nothing
    takes_feedback_zip: bool = False


@dataclass(frozen=True)
class Student:
    """A row of a gradebook."""

    row: Row
    name: str
    id: str  # the system's own
    other_ids: tuple[str, ...]  # the institution's, such as a login

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(frozen=True)
class Column:
    """One that can take a grade."""

    index: int
    heading: str
    names: tuple[str, ...]  # what else it may be called
    row: Row  # the one that gives its maximum
    maximum: str


@dataclass(frozen=True)
class Export:
    sheet: Sheet
    students: Sequence[Student]
    columns: Sequence[Column]


Team = tuple[Student, ...]  # those who share a grade; most often one
# For each hand-in in turn, every team that it could belong to. Only a lone candidate is graded.
Candidates = list[list[Team]]


@dataclass(frozen=True)
class GradebookFormat:
    is_header: Callable[[Sequence[str]], bool]  # of a row's cells, tidy and in lower case
    read: Callable[[Sheet], Export | None]
    match: Callable[[Export, Sequence[Handin]], Candidates]  # for this system's own download
    how_to_export: str
    takes_extra_credit: bool
    delimiters: str = ","  # that its upload takes; a copy with any other gets commas
    no_grade: re.Pattern[str] = re.compile("-?")  # what a cell that awaits a grade holds
    tried_last: bool = False  # other systems' headers can pass for its own


@dataclass(frozen=True)
class System:
    name: str  # its module's, with capitals
    download: Download
    gradebook: GradebookFormat | None = None


class StudentIndex:
    """A gradebook's students under any number of keys each, in any letter case."""

    def __init__(self, export: Export, keys: Callable[[Student], Iterable[str]]) -> None:
        self._students: Mapping[str, dict[int, Student]] = defaultdict(dict)
        for student in export.students:
            for key in filter(None, keys(student)):
                self._students[key.casefold()][student.row.line] = student

    def find(self, *keys: str) -> list[Team]:
        """Each student who has any of these keys, as a team of one."""
        found = {n: each for key in keys for n, each in self._students[key.casefold()].items()}
        return [(student,) for student in found.values()]
