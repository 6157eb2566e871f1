"""Which of a student's files is the one that an assignment or a part asks for."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from letterproof.model.assignment import Assignment, File, Files
from letterproof.model.submission import BINARY_MARKS


def is_folder_of_a_part(name: str, assignment: Assignment) -> bool:
    """Then the folder says whose its files are, and is no mere wrapping."""
    return any(each.is_part and _lies_in(f"{name}/", each) for each in _family(assignment))


def files_of_part(part: Assignment, files: Files) -> dict[str, File]:
    """Those that it lists; or with no list, those in a folder of its name, or else the rest."""
    # In the student's own letter case, which they are told of when it is put right.
    return {given[-len(name) :]: files[given] for name, given in _share(part, files).items()}


def misnamed_files(program: Assignment, files: Files) -> list[tuple[str, str]]:
    """Pairs of a stray file and a missing one, where neither could be meant for another."""
    if program.misnamed is None or program.parts:
        return []
    family = _family(program)
    strays = [n for n in _strays(family, files) if not files[n].content.startswith(BINARY_MARKS)]
    pairs = [
        (stray, (each.folder, wanted))
        for each in family
        for wanted in each.submit
        if not _located(wanted, each, files) and not any(n.startswith(f"{wanted}/") for n in files)
        for stray in strays
        if _could_be(stray, wanted) and not _lies_with_another(stray, each, family)
    ]
    return [
        (stray, wanted)
        for stray, (folder, wanted) in pairs
        if folder == program.folder
        and sum(stray == other or (folder, wanted) == gap for other, gap in pairs) == 1
    ]


def unlisted(assignment: Assignment, files: Files) -> dict[str, File]:
    """The files that no part asks for, provides, or takes for a misnamed one."""
    taken = {stray for part in assignment.parts for stray, _ in misnamed_files(part, files)}
    return {name: files[name] for name in _strays(assignment.parts, files) if name not in taken}


def _family(assignment: Assignment) -> tuple[Assignment, ...]:
    """Every program of the assignment that this is, or is a part of."""
    return assignment.parts or (assignment, *assignment.siblings)


def _lies_in(name: str, part: Assignment) -> bool:
    return f"/{part.folder.name}/".casefold() in f"/{name}".casefold()


def _lies_with_another(name: str, part: Assignment, others: Iterable[Assignment]) -> bool:
    return not _lies_in(name, part) and any(o.is_part and _lies_in(name, o) for o in others)


def _located(wanted: str, program: Assignment, files: Files) -> str | None:
    """In any letter case. A part's file may also lie in a folder, best one named for the part."""
    ending = f"/{wanted}".casefold()
    alike = [name for name in files if f"/{name}".casefold().endswith(ending)]
    alike = [name for name in alike if files[name].content] or alike
    places = [[name for name in alike if len(name) == len(wanted)]]
    if program.is_part:
        rivals = [
            other
            for other in program.siblings
            if not other.submit or wanted.casefold() in map(str.casefold, other.submit)
        ]
        own = [name for name in alike if _lies_in(name, program)]
        places = [own, *places, [n for n in alike if not _lies_with_another(n, program, rivals)]]
    for found in places:
        # Of main.c and Main.c, the one that is spelled right.
        if len(found := [name for name in found if name.endswith(wanted)] or found) == 1:
            return found[0]
    return None


def _listed(program: Assignment, names: Iterable[str], files: Files) -> dict[str, str]:
    return {name: given for name in names if (given := _located(name, program, files))}


def _share(program: Assignment, files: Files) -> dict[str, str]:
    """From the name that each file is built under, to the name that it came with."""
    if program.submit:
        return _listed(program, program.submit, files)
    prefix = f"{program.folder.name}/".casefold()
    if inside := {n[len(prefix) :]: n for n in files if n.casefold().startswith(prefix)}:
        return inside
    others = program.siblings
    theirs = {
        given for o in others for given in _listed(o, (*o.submit, *o.provide), files).values()
    }
    return {n: n for n in files if n not in theirs and not _lies_with_another(n, program, others)}


def _strays(programs: Iterable[Assignment], files: Files) -> list[str]:
    used: set[str] = set()
    for program in programs:
        used.update(_share(program, files).values())
        used.update(_listed(program, program.provide, files).values())
    return [name for name, file in files.items() if name not in used and file.content]


def _could_be(stray: str, wanted: str) -> bool:
    """Its kind is right, or only its extension is wrong, as in main.c.txt."""
    given, asked = (PurePosixPath(name.casefold()) for name in (stray, wanted))
    is_same_kind = given.suffix == asked.suffix != ""
    return is_same_kind or asked.name in (given.stem, given.name) or given.name == asked.stem
