"""Moodle's download: Full Name_PARTICIPANTID_assignsubmission_file, as a folder or a prefix."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from letterproof.courses.gathering import gathered, in_its_folder
from letterproof.courses.listing import Node
from letterproof.model.assignment import Assignment
from letterproof.model.roster import Handin

NAME = "Moodle"

# The default group has no id.
_NAMED = re.compile(
    r"(?P<student>.+?)(?:_(?P<id>[0-9]+))?_assignsubmission_(?P<kind>[a-z0-9]+)(?:_(?P<file>.*))?"
)

_Part = tuple[re.Match[str], Node]


def owns(node: Node) -> bool:
    match = _NAMED.fullmatch(node.name)
    return match is not None and (bool(node.entry) if match["file"] else node.is_folder)


def count(nodes: Sequence[Node], assignment: Assignment) -> int:
    return len(_by_student(nodes))


def handins(nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
    return [_handin(*who, parts, assignment) for who, parts in _by_student(nodes).items()]


def _by_student(nodes: Sequence[Node]) -> dict[tuple[str, str], list[_Part]]:
    students = defaultdict(list)
    for node in nodes:
        if match := _NAMED.fullmatch(node.name):
            students[match["student"], match["id"] or ""].append((match, node))
    return students


def _handin(student: str, id: str, parts: Sequence[_Part], assignment: Assignment) -> Handin:
    files: list[tuple[str, Node]] = []
    typed: list[tuple[str, Node]] = []
    for match, node in parts:
        found = [(child.name, child) for child in node.children]
        if match["file"]:
            found = [(in_its_folder(match["file"], assignment), node)]
        (files if match["kind"] == "file" else typed).extend(found)
    handin = gathered(student, id, sorted(files, key=lambda file: _time(file[1])), typed)
    unreadable = (f"{node.name} {node.problem}" for _, node in parts if node.problem)
    return replace(handin, problem=handin.problem or next(unreadable, ""))


def _time(node: Node) -> float:
    """Only to choose between two downloads that were unpacked into one folder."""
    return node.entry.modified.timestamp() if node.entry and node.entry.modified else 0
