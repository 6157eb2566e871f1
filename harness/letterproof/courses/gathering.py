"""One student's hand-in, from files that a course system has renamed and scattered."""

from collections.abc import Sequence
from dataclasses import replace

from letterproof.courses.listing import Node, handin_of
from letterproof.model.assignment import Assignment
from letterproof.model.roster import Handin
from letterproof.model.submission import is_litter


def gathered(
    student: str, id: str, files: Sequence[tuple[str, Node]], typed: Sequence[tuple[str, Node]] = ()
) -> Handin:
    """Both hold real names, oldest first. `typed` is what was entered in the system's own form."""
    files = [(name, node) for name, node in files if not is_litter(name)]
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
    return replace(handin, id=id, notes=tuple(notes))


def in_its_folder(name: str, assignment: Assignment) -> str:
    """A flat download cannot hold src/game.c, so game.c stands for it."""
    places = [wanted.rpartition("/") for wanted in assignment.submit]
    folders = [folder + slash for folder, slash, last in places if last.lower() == name.lower()]
    return folders[0] + name if len(folders) == 1 else name
