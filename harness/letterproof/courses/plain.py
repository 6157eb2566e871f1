"""The layout of no course system: a folder or a file for each student, named for them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from letterproof.courses.listing import Node, handin_of
from letterproof.courses.systems import PLAIN
from letterproof.languages.machine import HEADER_SUFFIXES, OTHER_SUFFIXES, SOURCE_SUFFIXES
from letterproof.model.assignment import Assignment
from letterproof.model.roster import Roster

# Wider than what can be built or opened, so that the wrong kind of file still gets its row.
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")
_SUFFIX = "|".join(map(re.escape, (*SOURCE_SUFFIXES, *OTHER_SUFFIXES, *_ARCHIVES)))
_WORK = re.compile(rf"(\.tar)?({_SUFFIX})(\.txt)?$", re.IGNORECASE)
_DOCUMENTS = (".txt", ".md", ".pdf", ".csv", *HEADER_SUFFIXES)
_HEADER = "|".join(map(re.escape, HEADER_SUFFIXES))
_PART_OF_A_PROGRAM = re.compile(rf"src|lib|include|tests?|makefile|main\.\w+|.*({_HEADER})")
_NAME_OF_A_CLASS = re.compile(r"(.*[ _-])?(submissions|handins?|students|class)([ _-].*)?")


def find(root: Node, assignment: Assignment) -> Roster:
    nodes, unplaced = _sort_out(root, assignment)
    while len(nodes) == 1 and _holds_a_class(nodes[0], root, assignment):
        nodes, more = _sort_out(nodes[0], assignment)
        unplaced += more
    names = [_student(node, assignment) for node in nodes]
    # Which of alice/ and alice.zip counts is not ours to guess: each gets a row, by its full name.
    uses = Counter(names)
    handins = (
        handin_of(name if uses[name] == 1 else node.name, node)
        for name, node in zip(names, nodes, strict=True)
    )
    return Roster(PLAIN, tuple(handins), tuple(unplaced))


def _sort_out(folder: Node, assignment: Assignment) -> tuple[list[Node], list[str]]:
    """The students' folders and files, and the names of the rest."""
    nodes, rest = [], []
    for node in folder.children:
        if _student(node, assignment):
            nodes.append(node)
        else:
            rest.append(node.name)
    return nodes, rest


def _student(node: Node, assignment: Assignment) -> str:
    """Whose work it is, or "" for a file that is no submission."""
    path = PurePosixPath(node.name)
    if node.is_folder:
        return node.name
    is_starter = node.name in assignment.provide or _is_asked_for(node.name, assignment)
    if not node.entry or is_starter or path.stem.lower() == "readme":
        return ""
    if ending := _WORK.search(node.name):
        return node.name[: ending.start()]
    suffixes = {PurePosixPath(name).suffix.lower() for name in assignment.submit}
    suffixes = suffixes.difference(_DOCUMENTS) or suffixes
    if path.suffix:
        return path.stem if path.suffix.lower() in suffixes else ""
    may_be_a_folder = node.is_special or bool(node.problem)
    return node.name if may_be_a_folder or suffixes == {""} else ""


def is_work(name: str, assignment: Assignment) -> bool:
    """Whether a file of this name could be a submission, or the main part of one."""
    return bool(_WORK.search(name)) or _is_asked_for(name, assignment)


def _is_asked_for(name: str, assignment: Assignment) -> bool:
    last = name.rpartition("/")[2].casefold()
    return any(last == wanted.rpartition("/")[2].casefold() for wanted in assignment.submit)


def _holds_a_class(folder: Node, root: Node, assignment: Assignment) -> bool:
    """Whether the only folder is an outer one, and not the only student's."""
    nodes, _ = _sort_out(folder, assignment)
    works = [node for node in nodes if _holds_work(node, assignment)]
    if not works:
        return False
    if _NAME_OF_A_CLASS.fullmatch(folder.name.lower()):
        return True
    if _is_one_program(folder.children, assignment):
        return False
    if folder.name.casefold() in (root.name.casefold(), assignment.name.casefold()):
        return True
    # Without `submit`, alice/game.c and alice/dice.c look like two students. A zip nearly always
    # has an outer folder, and a folder that the user named hardly ever.
    entries = handin_of("", works[0]).entries.values()
    return len(works) > 1 and (bool(assignment.submit) or any(e.member for e in entries))


def _holds_work(node: Node, assignment: Assignment) -> bool:
    if node.entry:
        return node.entry.size > 0
    names = handin_of("", node).entries
    return any(is_work(name, assignment) for name in names)


def _is_one_program(nodes: Sequence[Node], assignment: Assignment) -> bool:
    first_parts = {name.partition("/")[0].casefold() for name in assignment.submit}
    names = [node.name.casefold() for node in nodes]
    marked = [name in first_parts or bool(_PART_OF_A_PROGRAM.fullmatch(name)) for name in names]
    # A starter file, or an account named "test", may lie among the folders of a real class.
    others = [
        node
        for node, mark in zip(nodes, marked, strict=True)
        if not mark and node.is_folder and _holds_work(node, assignment)
    ]
    return any(marked) and len(others) < 2
