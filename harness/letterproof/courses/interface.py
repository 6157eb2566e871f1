"""What a module in `systems` provides, and the steps that the systems share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from letterproof.courses.listing import Node, handin_of
from letterproof.courses.sheets import Row, Sheet
from letterproof.languages import OTHER_SUFFIXES, SOURCE_SUFFIXES
from letterproof.model.assignment import Assignment
from letterproof.model.files import is_litter
from letterproof.model.results import Handin, grouped

# Wider than what can be built or opened, so that the wrong kind of file still gets its row.
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")
_SUFFIX = "|".join(map(re.escape, (*SOURCE_SUFFIXES, *OTHER_SUFFIXES, *_ARCHIVES)))
WORK_ENDING = re.compile(rf"(\.tar)?({_SUFFIX})(\.txt)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Student:
    """A row of a gradebook."""

    row: Row
    name: str
    id: str  # the system's own
    other_ids: tuple[str, ...]  # the institution's, such as a login
    is_locked: bool = False  # the upload would skip this row
    raw_name: str = ""  # untrimmed, since a space may be half a letter in another code page
    status: str = ""  # of the submission, untrimmed too
    time: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


def students_in(
    sheet: Sheet, names: Sequence[int], own_id: int, other_ids: Sequence[int]
) -> list[Student]:
    """Read the rows that have an id, given the columns of the name and of the ids."""
    students = []
    for row in sheet.body:
        # Brightspace puts # before an id, and pandas saves a column with a gap as fractions.
        ids = [re.sub(r"^#|^(\d+)\.0$", r"\1", row.cell(at)) for at in (own_id, *other_ids)]
        if any(ids):
            name = ", ".join(filter(None, map(row.cell, names)))
            students.append(Student(row, name, ids[0], tuple(ids[1:])))
    return students


# For each hand-in in turn, every team that it could belong to. Only a lone candidate is graded.
Candidates = list[list[tuple[Student, ...]]]


@dataclass(frozen=True)
class Column:
    """A column of a gradebook that can take a grade."""

    index: int
    heading: str
    names: tuple[str, ...]  # what else it may be called
    row: Row  # the one that gives its maximum
    maximum: str


@dataclass(frozen=True)
class Export:
    """A gradebook as a course system exported it."""

    sheet: Sheet
    students: Sequence[Student]
    columns: Sequence[Column]

    def find(
        self, wanted: Iterable[Iterable[str]], keys: Callable[[Student], Iterable[str]]
    ) -> Candidates:
        """For each set of wanted keys, list the students who have any, as teams of one."""
        index = defaultdict(list)
        for student in self.students:
            for key in filter(None, keys(student)):
                index[key.casefold()].append((student,))
        found = ((team for key in each for team in index[key.casefold()]) for each in wanted)
        return [list(dict.fromkeys(teams)) for teams in found]


@dataclass(frozen=True)
class Upload:
    """A file or a folder of a download, with what its name there says."""

    node: Node
    student: str
    id: str
    name: str  # as it was handed in; a folder has none, and stands for what it holds
    time: datetime | None = None  # of its attempt
    is_typed: bool = False  # into the system's own form


class System:
    """A course system. It sets `pattern`, or reads its download otherwise."""

    name: str  # its module's, with capitals and spaces
    # The name of a student's file or folder, with the groups `student`, `id` and `file`,
    # and `typed` if it was entered in the system's own form.
    pattern: re.Pattern[str]
    has_loose_names = False  # other systems' names can pass for its own, so it is tried last
    has_private_ids = False  # they mean nothing in another system's gradebook
    gradebook_marks_late = False  # only its gradebook says who is late

    how_to_export = ""  # its gradebook, if it has one that we can fill in
    has_loose_header = False  # other systems' headers can pass for its own, so it is tried last
    takes_extra_credit = False
    delimiters = ","  # that its upload takes; a copy with any other gets commas
    no_grade = re.compile("-?")  # what a cell that awaits a grade holds

    def owns(self, node: Node) -> bool:
        """Return whether the system could have given a file or a folder its name."""
        match = self.pattern.fullmatch(node.name)
        return match is not None and (bool(node.entry) if match["file"] else node.is_folder)

    def count(self, nodes: Sequence[Node], assignment: Assignment) -> int:
        """Count, among the nodes that it owns, the students who are surely from this system."""
        return len({(each.student, each.id) for each in self.uploads(nodes, assignment)})

    def uploads(self, nodes: Sequence[Node], assignment: Assignment) -> Sequence[Upload]:
        """Read the names of the nodes that it owns."""
        uploads = []
        for node in nodes:
            if match := self.pattern.fullmatch(node.name):
                said, time = match.groupdict(""), self.time_of(match, assignment)
                who = said["student"], said.get("id", "")
                uploads.append(Upload(node, *who, said["file"], time, bool(said.get("typed"))))
        return uploads

    def time_of(self, match: re.Match[str], assignment: Assignment) -> datetime | None:
        """Return when an upload was handed in, if its name says."""
        return None

    def handins(self, nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
        """Sort the nodes that it owns by student."""
        return by_student(self.uploads(nodes, assignment), assignment)

    def is_header(self, headings: Sequence[str]) -> bool:
        """Return whether a row, tidy and in lower case, could be its gradebook's header."""
        return False

    def read(self, sheet: Sheet) -> Export:
        """Read a sheet that has such a header. If it is no gradebook after all, find no column."""
        return Export(sheet, (), ())

    def match(self, export: Export, handins: Sequence[Handin]) -> Candidates:
        """Match its own download with its own gradebook."""
        return export.find(([handin.id] for handin in handins), lambda student: [student.id])

    def with_status(
        self, handin: Handin, team: Sequence[Student], sheet: Sheet, assignment: Assignment
    ) -> Handin:
        """Add to a hand-in from its own download what its gradebook says, such as lateness."""
        return handin


def by_student(uploads: Iterable[Upload], assignment: Assignment) -> list[Handin]:
    """Make a hand-in for each student, with an attempt for each time."""
    in_order = sorted(uploads, key=lambda upload: upload.time or 0)
    students = grouped(in_order, lambda upload: (upload.student, upload.id))
    attempts = (grouped(own, lambda upload: upload.time).values() for own in students.values())
    return [with_attempts([gathered(each, assignment) for each in own]) for own in attempts]


def gathered(uploads: Sequence[Upload], assignment: Assignment) -> Handin:
    """Make a hand-in from the uploads of one attempt. Of two with one name, the later counts."""
    files: list[tuple[str, Node]] = []
    typed: list[tuple[str, Node]] = []
    for each in uploads:
        if not each.name:
            (typed if each.is_typed else files).extend((n.name, n) for n in each.node.children)
        elif not is_litter(name := _in_its_folder(each.name, assignment)):
            (typed if each.is_typed else files).append((name, each.node))
    # Beside real files, a text entry would break the rule on listed files.
    notes = [f"{n.name} is not an uploaded file, and was left out." for _, n in typed if files]
    newest: dict[str, Node] = {}
    for name, node in files or typed:
        if name in newest:
            notes.append(f"{newest[name].name} was left out for a later {name}.")
        newest[name] = node
    renamed = [replace(node, name=name) for name, node in newest.items()]
    handin = handin_of("", Node("", listed=lambda: renamed))
    folders = (each.node for each in uploads if each.node.is_folder and each.node.problem)
    problem = handin.problem or next((f"{node.name} {node.problem}" for node in folders), "")
    for last in uploads[-1:]:
        handin = replace(handin, student=last.student, id=last.id, submitted=last.time)
    return replace(handin, notes=tuple(notes), problem=problem)


def with_attempts(attempts: Sequence[Handin]) -> Handin:
    """Return the last of a student's attempts, holding those before it."""
    return replace(attempts[-1], earlier=tuple(attempts[:-1]))


def _in_its_folder(name: str, assignment: Assignment) -> str:
    """Return the name that was asked for, as src/game.c for the game.c of a flat download."""
    places = [wanted.rpartition("/") for wanted in assignment.submit]
    folders = [folder + slash for folder, slash, last in places if last.lower() == name.lower()]
    return folders[0] + name if len(folders) == 1 else name


def is_work(name: str, assignment: Assignment) -> bool:
    """Return whether a file of this name could be a submission, or the main part of one."""
    return bool(WORK_ENDING.search(name)) or is_asked_for(name, assignment)


def is_asked_for(name: str, assignment: Assignment) -> bool:
    """Return whether the assignment asks for a file of this name, in any folder or letter case."""
    last = name.rpartition("/")[2].casefold()
    return any(last == wanted.rpartition("/")[2].casefold() for wanted in assignment.submit)
