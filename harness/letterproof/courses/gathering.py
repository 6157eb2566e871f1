"""One student's hand-in, from files that a course system has renamed and scattered."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from letterproof.courses.listing import Node, handin_of
from letterproof.model.assignment import Assignment
from letterproof.model.deadline import parse_moment
from letterproof.model.roster import Handin
from letterproof.model.submission import is_litter
from letterproof.model.text import counted


def gathered(
    student: str, id: str, files: Sequence[tuple[str, Node]], typed: Sequence[tuple[str, Node]] = ()
) -> Handin:
    """Both hold real names, oldest first; a folder with no name stands for what it holds.

    `typed` is what was entered in the system's own form.
    """
    unreadable = [f"{n.name} {n.problem}" for name, n in (*files, *typed) if not name and n.problem]
    files, typed = _opened(files), _opened(typed)
    # Beside real files, a text entry would break the rule on listed files.
    notes = [
        f"{node.name} is not an uploaded file, and was left out." for _, node in typed if files
    ]
    newest: dict[str, Node] = {}
    for name, node in files or typed:
        if name in newest:
            notes.append(f"{newest[name].name} was left out for a later {name}.")
        newest[name] = node
    renamed = [replace(node, name=name) for name, node in newest.items()]
    handin = handin_of(student, Node(student, listed=lambda: renamed))
    problem = handin.problem or next(iter(unreadable), "")
    return replace(handin, id=id, notes=tuple(notes), problem=problem)


def _opened(files: Sequence[tuple[str, Node]]) -> list[tuple[str, Node]]:
    opened: list[tuple[str, Node]] = []
    for name, node in files:
        opened += [(name, node)] if name else [(child.name, child) for child in node.children]
    return [(name, node) for name, node in opened if not is_litter(name)]


def latest_attempt(handin: Handin, attempts: int, time: datetime | None) -> Handin:
    """The hand-in with its time, and a note if earlier attempts were passed over."""
    notes = [f"This is the latest of {counted(attempts, 'attempt')}."] * (attempts > 1)
    return replace(handin, submitted=time, notes=(*notes, *handin.notes))


def recorded_time(text: str, assignment: Assignment) -> datetime:
    """A time with no zone takes the due date's, or else this machine's."""
    zone = (assignment.due or datetime.now().astimezone()).tzinfo
    return parse_moment(text, zone).replace(microsecond=0)


def in_its_folder(name: str, assignment: Assignment) -> str:
    """A flat download cannot hold src/game.c, so game.c stands for it."""
    places = [wanted.rpartition("/") for wanted in assignment.submit]
    folders = [folder + slash for folder, slash, last in places if last.lower() == name.lower()]
    return folders[0] + name if len(folders) == 1 else name
