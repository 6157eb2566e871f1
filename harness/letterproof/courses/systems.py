"""Telling which course system a download came from, if any."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from letterproof.courses import blackboard, canvas, gradescope, moodle
from letterproof.courses.listing import Node
from letterproof.courses.plain import is_work
from letterproof.model.assignment import Assignment
from letterproof.model.roster import Handin, Roster

_MOST_OUTER_FOLDERS = 4


class System(Protocol):
    """A module. `nodes` are those of one folder that it owns."""

    NAME: str

    def owns(self, node: Node) -> bool:
        """Whether this system could have given it its name."""

    def count(self, nodes: Sequence[Node], assignment: Assignment) -> int:
        """How many students surely came from this system, judging by names alone."""

    def handins(self, nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
        """Every node's student is among them."""


# Canvas's names are the least distinctive, so it comes last.
SYSTEMS: Mapping[str, System] = {
    "moodle": moodle,
    "blackboard": blackboard,
    "gradescope": gradescope,
    "canvas": canvas,
}


def recognise(root: Node, assignment: Assignment) -> Roster | None:
    """A system's students must outnumber all else that could be a student, so no stray decides."""
    for nodes, outside in _levels(root):
        for system in SYSTEMS.values():
            owned, rest = _split(system, nodes, outside)
            rivals = sum(node.is_folder or is_work(node.name, assignment) for node in rest)
            if system.count(owned, assignment) > rivals:
                return _roster(system, owned, rest, assignment)
    return None


def read_as(system: System, root: Node, assignment: Assignment) -> Roster:
    splits = (_split(system, nodes, outside) for nodes, outside in _levels(root))
    owned, rest = max(splits, key=lambda split: len(split[0]))
    return _roster(system, owned, rest, assignment)


def _levels(root: Node) -> Iterator[tuple[Sequence[Node], Sequence[Node]]]:
    """The top and the inside of each only folder, with the files that were passed on the way."""
    outside: list[Node] = []
    for _ in range(_MOST_OUTER_FOLDERS + 1):
        nodes = root.children
        yield nodes, outside
        folders = [node for node in nodes if node.is_folder]
        if len(folders) != 1:
            return
        root, outside = folders[0], outside + [node for node in nodes if not node.is_folder]


def _split(
    system: System, nodes: Sequence[Node], outside: Sequence[Node]
) -> tuple[list[Node], list[Node]]:
    owned: list[Node] = []
    rest = list(outside)
    for node in nodes:
        (owned if system.owns(node) else rest).append(node)
    return owned, rest


def _roster(
    system: System, owned: Sequence[Node], rest: Sequence[Node], assignment: Assignment
) -> Roster:
    unplaced = tuple(node.name + "/" * node.is_folder for node in rest)
    return Roster(system.NAME, tuple(system.handins(owned, assignment)), unplaced)
