"""Blackboard's download: a flat zip of ASSIGNMENT_USERNAME_attempt_TIME_ORIGINAL, and receipts."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from letterproof.courses.gathering import gathered, in_its_folder
from letterproof.courses.listing import Node
from letterproof.courses.reading import read_start
from letterproof.model.assignment import Assignment
from letterproof.model.files import encoding_of, stays_inside
from letterproof.model.roster import Handin
from letterproof.model.text import counted

NAME = "Blackboard"

_NAMED = re.compile(r"(.+?_.+?)_attempt_(20[0-9]{2}(?:-[0-9]{2}){5})(?:\.txt|_(.+))")
_WHO = re.compile(r"[^:\n]{1,30}: *(.*)\(([^()\n]+)\)")  # the label is translated
_RENAMED = re.compile(r"^[ \t]*Original filename: (.+)\n[ \t]*Filename: (.+)", re.MULTILINE)
_MOST_OF_A_RECEIPT = 65_536  # bytes


@dataclass(frozen=True)
class _File:
    node: Node
    prefix: str  # ASSIGNMENT_USERNAME
    time: datetime
    original: str  # empty for a receipt


def owns(node: Node) -> bool:
    return bool(node.entry and _file(node))


def count(nodes: Sequence[Node], assignment: Assignment) -> int:
    return len(_by_student(nodes))


def handins(nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
    students = _by_student(nodes)
    names = _names(students)
    return [_handin(*names[prefix], files, assignment) for prefix, files in students.items()]


def _file(node: Node) -> _File | None:
    if not (match := _NAMED.fullmatch(node.name)):
        return None
    try:
        time = datetime.strptime(match[2], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
    return _File(node, match[1], time, match[3] or "")


def _by_student(nodes: Sequence[Node]) -> dict[str, list[_File]]:
    students = defaultdict(list)
    for file in filter(None, map(_file, nodes)):
        students[file.prefix].append(file)
    return students


def _receipts(files: Sequence[_File]) -> list[str]:
    entries = [file.node.entry for file in files if file.node.entry and not file.original]
    contents = (read_start(entry, _MOST_OF_A_RECEIPT) for entry in entries)
    return [c.decode(encoding_of(c), "replace").replace("\r\n", "\n") for c in contents]


def _names(students: Mapping[str, Sequence[_File]]) -> dict[str, tuple[str, str]]:
    """The full name and the username, by prefix."""
    names, titles = {}, set()
    for prefix, files in students.items():
        # Only the first line: the student writes some of the others.
        for match in filter(None, map(_WHO.match, _receipts(files))):
            if prefix.endswith(f"_{match[2]}"):
                names[prefix] = match[1].strip() or match[2], match[2]
                titles.add(prefix.removesuffix(match[2]))
    last_fields = Counter(prefix.rpartition("_")[2] for prefix in students)
    shared = os.path.commonprefix(list(students))  # noqa: RUF071 (these are not paths)
    for prefix in students.keys() - names.keys():
        username = prefix.rpartition("_")[2]
        if title := max(filter(prefix.startswith, titles), key=len, default=""):
            username = prefix.removeprefix(title)
        elif last_fields[username] > 1:  # a_lee and b_lee
            username = prefix[shared.rfind("_") + 1 :]
        names[prefix] = username, username
    return names


def _handin(student: str, username: str, files: Sequence[_File], assignment: Assignment) -> Handin:
    times = {file.time for file in files}
    time = max(times)
    latest = [file for file in files if file.time == time]
    # Blackboard escapes some characters in a file's name, and the receipt has it as it was.
    real = {
        downloaded.strip(): name.strip()
        for receipt in _receipts(latest)
        for name, downloaded in _RENAMED.findall(receipt)
        if "/" not in name and stays_inside(name.strip())
    }
    named = [(real.get(f.node.name, f.original), f.node) for f in latest if f.original]
    handin = gathered(student, username, [(in_its_folder(n, assignment), f) for n, f in named])
    notes = [f"This is the latest of {counted(len(times), 'attempt')}."] * (len(times) > 1)
    submitted = time.replace(tzinfo=assignment.due.tzinfo if assignment.due else None)
    return replace(handin, submitted=submitted, notes=(*notes, *handin.notes))
