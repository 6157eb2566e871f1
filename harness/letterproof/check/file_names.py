"""Which of a student's files is the one that an assignment or a part asks for."""

from pathlib import PurePosixPath

from letterproof.model.assignment import Assignment, File, Files


def located(wanted: str, program: Assignment, files: Files) -> str | None:
    """In any letter case. A part's file may also lie in a folder, best one named for the part."""
    wanted = wanted.casefold()
    names = [name for name in files if files[name].content] or list(files)
    endings = (f"/{program.folder.name}/{wanted}".casefold(), f"/{wanted}") * program.is_part
    for found in (
        *([name for name in names if f"/{name}".casefold().endswith(end)] for end in endings[:1]),
        [name for name in names if name.casefold() == wanted],
        *([name for name in names if name.casefold().endswith(end)] for end in endings[1:]),
    ):
        if len(found) == 1:
            return found[0]
    return None


def files_of_part(part: Assignment, files: Files) -> dict[str, File]:
    """Those that it lists; or with no list, those in a folder of its name, or else all."""
    if not part.submit:
        prefix = f"{part.folder.name}/"
        inside = {n.removeprefix(prefix): f for n, f in files.items() if n.startswith(prefix)}
        return inside or dict(files)
    found = {wanted: located(wanted, part, files) or wanted for wanted in part.submit}
    return {wanted: files[name] for wanted, name in found.items() if name in files}


def unlisted(assignment: Assignment, files: Files) -> dict[str, File]:
    """The files that are neither asked for nor provided."""
    listed = {
        located(name, program, files) or name
        for program in assignment.programs
        for name in (*program.submit, *program.provide)
    }
    return {name: file for name, file in files.items() if name not in listed and file.content}


def misnamed_files(assignment: Assignment, files: Files) -> list[tuple[str, str]]:
    """Pairs of a stray file and a missing one, where neither could be meant for another."""
    missing = [
        (wanted, program)
        for program in assignment.programs
        for wanted in program.submit
        if wanted not in files and not located(wanted, program, files)
    ]
    pairs = [
        (stray, wanted, program.misnamed is not None)
        for stray in unlisted(assignment, files)
        for wanted, program in missing
        if _could_be(stray, wanted)
    ]
    return [
        (stray, wanted)
        for stray, wanted, is_allowed in pairs
        if is_allowed and sum(stray == other[0] or wanted == other[1] for other in pairs) == 1
    ]


def _could_be(stray: str, wanted: str) -> bool:
    """Its kind is right, or only its extension is wrong, as in main.c.txt."""
    given, asked = (PurePosixPath(name.casefold()) for name in (stray, wanted))
    is_same_kind = given.suffix == asked.suffix != ""
    return is_same_kind or asked.name in (given.stem, given.name) or given.name == asked.stem
