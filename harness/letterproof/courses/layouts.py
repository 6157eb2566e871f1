"""Finding the students in a folder or a zip."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import filterfalse
from pathlib import Path, PurePosixPath

from letterproof.courses import listing
from letterproof.courses.interface import WORK_ENDING, System, is_asked_for, is_work
from letterproof.courses.listing import Node, folder_tree, handin_of
from letterproof.courses.systems import PLAIN, all_systems, system_named
from letterproof.languages import HEADER_SUFFIXES
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import shown
from letterproof.model.results import Handin, Roster
from letterproof.model.text import encode, escape_controls, natural_key, spell_raw_bytes

_DOCUMENTS = (".txt", ".md", ".pdf", ".csv", *HEADER_SUFFIXES)
_HEADER = "|".join(map(re.escape, HEADER_SUFFIXES))
_PART_OF_A_PROGRAM = re.compile(rf"src|lib|include|tests?|makefile|main\.\w+|.*({_HEADER})")
_NAME_OF_A_CLASS = re.compile(r"(.*[ _-])?(submissions|handins?|students|class)([ _-].*)?")


def _plain_roster(root: Node, assignment: Assignment) -> Roster:
    nodes, unplaced = _sort_out(root, assignment)
    while len(nodes) == 1 and _holds_a_class(nodes[0], root, assignment):
        nodes, more = _sort_out(nodes[0], assignment)
        unplaced += more
    names = [_student(node, assignment) for node in nodes]
    # Which of alice/ and alice.zip counts is not ours to guess: each gets a row, by its full name.
    uses = Counter(names)
    names = [name if uses[name] == 1 else n.name for name, n in zip(names, nodes, strict=True)]
    return Roster(PLAIN, tuple(map(handin_of, names, nodes)), tuple(unplaced))


def _sort_out(folder: Node, assignment: Assignment) -> tuple[list[Node], list[str]]:
    """Return the students' folders and files, and the names of the rest."""
    nodes, is_theirs = folder.children, partial(_student, assignment=assignment)
    return list(filter(is_theirs, nodes)), [node.name for node in filterfalse(is_theirs, nodes)]


def _student(node: Node, assignment: Assignment) -> str:
    """Return whose work a node is, or "" for a file that is no submission."""
    path = PurePosixPath(node.name)
    if node.is_folder:
        return node.name
    is_starter = node.name in assignment.provide or is_asked_for(node.name, assignment)
    if not node.entry or is_starter or path.stem.lower() == "readme":
        return ""
    if ending := WORK_ENDING.search(node.name):
        return node.name[: ending.start()]
    suffixes = {PurePosixPath(name).suffix.lower() for name in assignment.submit}
    suffixes = suffixes.difference(_DOCUMENTS) or suffixes
    if path.suffix:
        return path.stem if path.suffix.lower() in suffixes else ""
    may_be_a_folder = node.is_special or bool(node.problem)
    return node.name if may_be_a_folder or suffixes == {""} else ""


def _holds_a_class(folder: Node, root: Node, assignment: Assignment) -> bool:
    """Return whether the only folder is an outer one, and not the only student's."""
    works = [node for node in _sort_out(folder, assignment)[0] if _holds_work(node, assignment)]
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
    return any(is_work(name, assignment) for name in handin_of("", node).entries)


def _is_one_program(nodes: Sequence[Node], assignment: Assignment) -> bool:
    first_parts = {name.partition("/")[0].casefold() for name in assignment.submit}
    parts = [node for node in nodes if node.name.casefold() in first_parts]
    parts += (node for node in nodes if _PART_OF_A_PROGRAM.fullmatch(node.name.casefold()))
    # A starter file, or an account named "test", may lie among the folders of a real class.
    others = (node for node in nodes if node.is_folder and node not in parts)
    return bool(parts) and sum(_holds_work(node, assignment) for node in others) < 2


_MOST_OUTER_FOLDERS = 4
_EXPECTED = (
    "Name a course system's download, or a folder or a zip that holds a folder for each student, "
    "or a file for each, such as alice.c.\nFor one submission, use: letterproof check"
)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows


def find_class(
    path: Path, assignment: Assignment, ignore: Sequence[Path] = (), layout: str | None = None
) -> Roster:
    """List the students in a folder or a zip.

    `ignore` holds paths, such as the output folder, that are no student's if they lie inside.
    `layout` is one of `systems.LAYOUTS`; by default it is told from the files' names.
    """
    assignment = _as_one_program(assignment)
    root = folder_tree(path, ignore) if os.path.isdir(path) else _class_zip(path)
    if root.problem:
        raise InputError(f"{shown(path)} {root.problem}", "Check its permissions.")
    roster = _system_roster(root, assignment, layout) or _plain_roster(root, assignment)
    unplaced = sorted((escape_controls(name) for name in roster.unplaced), key=natural_key)
    if not roster.handins:
        found = f" (found only: {', '.join(unplaced[:5])})" if unplaced else ""
        under = f" for --layout {layout}" if layout else ""
        raise InputError(f"{shown(path)} holds no submissions{under}{found}", _EXPECTED)
    handins = sorted(roster.handins, key=lambda h: (natural_key(h.student), natural_key(h.id)))
    return Roster(roster.layout, _with_keys(handins), tuple(unplaced))


def _as_one_program(assignment: Assignment) -> Assignment:
    """Join the parts' settings, since a download holds the files of every part."""
    programs = (assignment, *assignment.parts)
    return replace(
        assignment,
        submit=tuple(dict.fromkeys(name for each in programs for name in each.submit)),
        provide={name: file for each in programs for name, file in each.provide.items()},
        build=tuple(word for each in programs for word in (*each.build, *each.run)),
    )


def _system_roster(root: Node, assignment: Assignment, layout: str | None) -> Roster | None:
    """Read as the named system, or as one whose students outnumber all else that could be one."""
    if layout is None:
        splits = _splits(root, sorted(all_systems(), key=lambda system: system.has_loose_names))
    elif named := system_named(layout):
        splits = [max(_splits(root, [named]), key=lambda split: len(split[1]))]
    else:
        return None
    for system, owned, rest in splits:
        rivals = sum(node.is_folder or is_work(node.name, assignment) for node in rest)
        if layout or system.count(owned, assignment) > rivals:
            unplaced = tuple(f"{node.name}/" if node.is_folder else node.name for node in rest)
            return Roster(system.name, tuple(system.handins(owned, assignment)), unplaced)
    return None


def _splits(root: Node, systems: list[System]) -> Iterable[tuple[System, list[Node], list[Node]]]:
    """Yield what each system owns and what it does not, at the top and in each only folder."""
    outside: list[Node] = []
    for _ in range(_MOST_OUTER_FOLDERS + 1):
        nodes = root.children
        for system in systems:
            owned = list(filter(system.owns, nodes))
            yield system, owned, [*outside, *filterfalse(system.owns, nodes)]
        folders = [node for node in nodes if node.is_folder]
        if len(folders) != 1:
            return
        root, outside = folders[0], outside + [node for node in nodes if not node.is_folder]


def _class_zip(path: Path) -> Node:
    if not os.path.isfile(path):
        raise InputError(f"{shown(path)}: no such folder or zip", _EXPECTED)
    try:
        archive = listing.opened(real := path.resolve())
    except (OSError, *listing.DAMAGE):
        remedy = f"Download it again, or unpack it and name the folder.\n{_EXPECTED}"
        raise InputError(f"{shown(path)} is damaged, unreadable or not a zip", remedy) from None
    members = [info for info in archive.infolist() if info.file_size]
    sealed = [info for info in members if listing.why_sealed(info)]
    # A zip that cannot be read as a whole must cost no student. Whatever the method, tools store
    # what they cannot shrink, so a few files may still be readable.
    folders = {os.path.dirname(info.filename) or info.filename for info in sealed}
    if sealed and (sealed == members or (len(sealed) * 2 > len(members) and len(folders) > 2)):
        why = listing.why_sealed(sealed[0])
        raise InputError(f"{shown(path)} {why}", "Unpack it and name the folder.")
    return listing.zip_tree(archive, real)


def _with_keys(handins: Sequence[Handin]) -> tuple[Handin, ...]:
    """Give each student a key. Clashes are settled by name and id, so order never moves one."""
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
    """Return a name that needs no quoting in a shell and that any file system takes."""
    name = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFKC", student))
    name = name.encode()[:100].decode(errors="ignore").strip("._-") or "student"
    return f"_{name}" if _DEVICE.match(name) else name
