"""One tree of names for a folder or a zip, over which every layout is written."""

import os
import stat
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache
from pathlib import Path

from letterproof.model.assignment import MB
from letterproof.model.roster import Entry, Handin
from letterproof.model.submission import LARGEST_SUBMISSION, MOST_FILES, is_litter

TOO_LARGE = f"the submission is over {LARGEST_SUBMISSION // MB} MB or {MOST_FILES:,} files"
LONGEST_NAME = 800  # bytes; leaves room for the folder that the files are later placed in


@dataclass(frozen=True)
class Node:
    """A file, a folder, or (with neither `entry` nor `listed`) a name that leads nowhere."""

    name: str
    entry: Entry | None = None
    listed: Callable[[], Sequence["Node"]] | None = None  # lazy, so no student's tree is unbounded
    problem: str = ""  # what is wrong with it, as said after its name
    is_special: bool = False  # a link, FIFO or device, which reading will refuse

    @property
    def is_folder(self) -> bool:
        return self.listed is not None

    @property
    def children(self) -> Sequence["Node"]:
        """Without litter."""
        return self.listed() if self.listed else ()


def folder_tree(folder: Path, ignore: Collection[Path] = ()) -> Node:
    """The folder that the user named may be a link; none inside it is followed."""
    return _node(_real(folder), {_real(path) for path in ignore})


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _node(path: Path, ignore: Collection[Path]) -> Node:
    try:
        status = path.lstat()
    except OSError as error:
        return Node(path.name, Entry(path), problem=f"cannot be read: {error.strerror}")
    if stat.S_ISREG(status.st_mode):
        return Node(path.name, Entry(path, None, status.st_size, moment_at(status.st_mtime)))
    if not stat.S_ISDIR(status.st_mode):
        return Node(path.name, Entry(path), is_special=True)
    try:
        names = sorted(name for name in os.listdir(path) if not is_litter(name))
    except OSError as error:
        return Node(path.name, listed=tuple, problem=f"cannot be read: {error.strerror}")

    @cache
    def listed() -> list[Node]:
        return [_node(inside, ignore) for name in names if (inside := path / name) not in ignore]

    return Node(path.name, listed=listed)


def moment_at(timestamp: float) -> datetime | None:
    try:
        return datetime.fromtimestamp(timestamp, timezone.utc)
    except (OverflowError, OSError, ValueError):
        return None


def handin_of(student: str, node: Node) -> Handin:
    """A lone file, or all that is under a folder. What can be listed is, despite any problem."""
    entries: dict[str, Entry] = {}
    problem = f"{node.name} {node.problem}" if node.problem else ""
    if not node.is_folder:
        entries = {node.name: node.entry} if node.entry else {}
        return Handin(student, entries=entries, is_lone_file=True, problem=problem)
    found = [(child.name, child) for child in node.children]
    empty = []
    # Breadth first, so that the files at the top are the ones kept from a tree that is too large.
    for count, (name, child) in enumerate(found):
        if count == MOST_FILES:
            problem = problem or TOO_LARGE
            break
        if len(os.fsencode(name)) > LONGEST_NAME:
            problem = problem or f"{name[:60]}... has too long a name"
        elif child.problem:
            problem = problem or f"{name} {child.problem}"
        elif child.entry:
            entries[name] = child.entry
        elif child.is_folder and not child.children:
            empty.append(name)
        elif len(found) <= MOST_FILES:
            found += [(f"{name}/{inner.name}", inner) for inner in child.children]
    entries = dict(sorted(entries.items()))
    return Handin(student, entries=entries, problem=problem, empty_folders=tuple(empty))
