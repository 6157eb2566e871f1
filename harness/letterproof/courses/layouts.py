"""Finding the students in a folder or a zip."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

from letterproof.courses import plain, zips
from letterproof.courses.interface import System
from letterproof.courses.listing import Node, folder_tree
from letterproof.courses.systems import LAYOUTS, all_systems, system_named
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError, suggest
from letterproof.model.files import shown
from letterproof.model.roster import Handin, Roster
from letterproof.model.text import encode, inert, natural_key, spell_raw_bytes

_MOST_OUTER_FOLDERS = 4
_EXPECTED = (
    "Name a course system's download, or a folder or a zip that holds a folder for each student, "
    "or a file for each, such as alice.c.\nFor one submission, use: letterproof check"
)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows


def find_class(
    path: Path, assignment: Assignment, ignore: Sequence[Path] = (), layout: str | None = None
) -> Roster:
    """`ignore` holds paths, such as the output folder, that are no student's if they lie inside.

    `layout` is one of LAYOUTS; by default it is told from the files' names.
    """
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f'unknown layout "{inert(layout)}"', suggest(layout, LAYOUTS))
    assignment = _as_one_program(assignment)
    root = folder_tree(path, ignore) if os.path.isdir(path) else _class_zip(path)
    if root.problem:
        raise InputError(f"{shown(path)} {root.problem}", "Check its permissions.")
    if layout is None:
        roster = _recognise(root, assignment) or plain.find(root, assignment)
    elif not (system := system_named(layout)):
        roster = plain.find(root, assignment)
    else:
        owned, rest = max(
            (_split(system, *level) for level in _levels(root)), key=lambda split: len(split[0])
        )
        roster = _roster(system, owned, rest, assignment)
        if not roster.handins:
            raise InputError(
                f"nothing in {shown(path)} is named as in a download from {roster.layout}",
                "Name the download with its files' names unchanged, or leave out --layout.",
            )
    unplaced = sorted((inert(name) for name in roster.unplaced), key=natural_key)
    if not roster.handins:
        found = f" (found only: {', '.join(unplaced[:5])})" if unplaced else ""
        raise InputError(f"{shown(path)} holds no submissions{found}", _EXPECTED)
    handins = sorted(roster.handins, key=lambda h: (natural_key(h.student), natural_key(h.id)))
    return Roster(roster.layout, _with_keys(handins), tuple(unplaced))


def _as_one_program(assignment: Assignment) -> Assignment:
    """A download holds the files of every part, and their real names are told from these."""
    programs = (assignment, *assignment.parts)
    return replace(
        assignment,
        submit=tuple(dict.fromkeys(name for each in programs for name in each.submit)),
        provide={name: file for each in programs for name, file in each.provide.items()},
        build=tuple(word for each in programs for word in (*each.build, *each.run)),
    )


def _recognise(root: Node, assignment: Assignment) -> Roster | None:
    """A system's students must outnumber all else that could be a student, so no stray decides."""
    systems = sorted(all_systems(), key=lambda system: system.download.tried_last)
    for level in _levels(root):
        for system in systems:
            owned, rest = _split(system, *level)
            rivals = sum(node.is_folder or plain.is_work(node.name, assignment) for node in rest)
            if system.download.count(owned, assignment) > rivals:
                return _roster(system, owned, rest, assignment)
    return None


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
        (owned if system.download.owns(node) else rest).append(node)
    return owned, rest


def _roster(
    system: System, owned: Sequence[Node], rest: Sequence[Node], assignment: Assignment
) -> Roster:
    unplaced = tuple(node.name + "/" * node.is_folder for node in rest)
    return Roster(system.name, tuple(system.download.handins(owned, assignment)), unplaced)


def _class_zip(path: Path) -> Node:
    if not os.path.isfile(path):
        problem = "not a folder or a zip" if os.path.exists(path) else "no such folder or zip"
        raise InputError(f"{shown(path)}: {problem}", _EXPECTED)
    real = path.resolve()
    try:
        archive = zips.opened(real)
    except PermissionError as error:
        raise InputError(f"{shown(path)}: {error.strerror}", "Check its permissions.") from None
    except (OSError, *zips.DAMAGE):
        remedy = "Download it again, or unpack it and name the folder."
        raise InputError(
            f"{shown(path)} is damaged, or is not a zip",
            remedy if path.suffix.lower() == ".zip" else _EXPECTED,
        ) from None
    if sealed := _why_all_sealed(archive):
        raise InputError(f"{shown(path)} {sealed}", "Unpack it and name the folder.")
    return zips.zip_tree(archive, real)


def _why_all_sealed(archive: ZipFile) -> str:
    """How the instructor packed the class must not cost the students their grades."""
    members = [info for info in archive.infolist() if info.file_size]
    sealed = [info for info in members if zips.why_sealed(info)]
    # Whatever the method, tools store what they cannot shrink, so a few may still be readable.
    folders = {os.path.dirname(info.filename) or info.filename for info in sealed}
    is_most = len(sealed) * 2 > len(members) and len(folders) > 2
    return zips.why_sealed(sealed[0]) if sealed and (is_most or sealed == members) else ""


def _with_keys(handins: Sequence[Handin]) -> tuple[Handin, ...]:
    """Keys that would clash are told apart by name and id, so that order never moves one."""
    stems = [_safe(handin.student) for handin in handins]
    uses = Counter(stem.casefold() for stem in stems)
    taken = set(uses)
    keyed = []
    for handin, stem in zip(handins, stems, strict=True):
        key, seed = stem, encode(f"{handin.student}\0{handin.id}")
        while uses[stem.casefold()] > 1 and key.casefold() in taken:
            seed = sha256(seed).digest()
            key = f"{stem}-{seed.hex()[:6]}"
        taken.add(key.casefold())
        keyed.append(replace(handin, student=spell_raw_bytes(handin.student), key=key))
    return tuple(keyed)


def _safe(student: str) -> str:
    """A name that needs no quoting in a shell and that any file system takes."""
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFKC", student))
    name = name.encode()[:100].decode(errors="ignore").strip("._-") or "student"
    return f"_{name}" if _DEVICE.match(name) else name
