"""Reading a submission into memory, and finding the files that the assignment asks for."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath

from letterproof.courses.listing import folder_tree, handin_of, read_files, read_zip
from letterproof.languages import HEADER_SUFFIXES, MARKER_FILES, SOURCE_SUFFIXES
from letterproof.languages.language import language_of, language_of_file
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import (
    BINARY_MARKS,
    LARGEST_SUBMISSION,
    File,
    Files,
    Submission,
    read_bytes,
    shown,
    text_of,
)
from letterproof.model.results import Handin
from letterproof.model.text import escape_controls


def misnamed_files(program: Assignment, files: Files) -> list[tuple[str, str]]:
    """Pair each stray file with a missing one, where no other name is as like either of them."""
    if program.misnamed is None:
        return []
    family = _family(program)
    strays = [n for n in _strays(family, files) if not files[n].content.startswith(BINARY_MARKS)]
    likeness = {
        (stray, each.folder, wanted): _likeness(stray, wanted, each)
        for each in family
        for wanted in each.submit
        if not _located(wanted, each, files) and not any(n.startswith(f"{wanted}/") for n in files)
        for stray in strays
        if _could_be(stray, wanted) and not _lies_with_another(stray, each, family)
    }

    def rivals(pair: tuple[str, Path, str]) -> list[tuple[str, Path, str]]:
        return [p for p in likeness if p != pair and (p[0] == pair[0] or p[1:] == pair[1:])]

    pairs = []
    # Each pair that is settled takes its rivals away, which may settle another.
    while sure := [p for p in likeness if all(likeness[p] > likeness[q] for q in rivals(p))]:
        pairs += sure
        for pair in {*sure, *(rival for each in sure for rival in rivals(each))}:
            del likeness[pair]
    return [(stray, wanted) for stray, folder, wanted in pairs if folder == program.folder]


def unlisted(assignment: Assignment, files: Files) -> dict[str, File]:
    """Return the files that no part asks for, provides, or takes for a misnamed one."""
    taken = {stray for part in assignment.parts for stray, _ in misnamed_files(part, files)}
    return {name: files[name] for name in _strays(assignment.parts, files) if name not in taken}


def _family(assignment: Assignment) -> tuple[Assignment, ...]:
    """Return every program of the assignment that this is, or is a part of."""
    return assignment.parts or (assignment, *assignment.siblings)


def _lies_in(name: str, part: Assignment) -> bool:
    return f"/{part.folder.name}/".casefold() in f"/{name}".casefold()


def _lies_with_another(name: str, part: Assignment, others: Iterable[Assignment]) -> bool:
    return not _lies_in(name, part) and any(o.is_part and _lies_in(name, o) for o in others)


def _located(wanted: str, program: Assignment, files: Files) -> str | None:
    """Find a file in any letter case. A part's may lie in a folder, best one named for the part."""
    ending = f"/{wanted}".casefold()
    matches = [name for name in files if f"/{name}".casefold().endswith(ending)]
    matches = [name for name in matches if files[name].content] or matches
    places = [[name for name in matches if len(name) == len(wanted)]]
    if program.is_part:
        rivals = [
            other
            for other in program.siblings
            if not other.submit or wanted.casefold() in map(str.casefold, other.submit)
        ]
        own = [name for name in matches if _lies_in(name, program)]
        places = [own, *places, [n for n in matches if not _lies_with_another(n, program, rivals)]]
    for found in places:
        # Of main.c and Main.c, the one that is spelled right.
        if len(found := [name for name in found if name.endswith(wanted)] or found) == 1:
            return found[0]
    return None


def _listed(program: Assignment, names: Iterable[str], files: Files) -> dict[str, str]:
    return {name: given for name in names if (given := _located(name, program, files))}


def _share(program: Assignment, files: Files) -> dict[str, str]:
    """Map the name that each of a program's files is built under to the name that it came with."""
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
    """Return whether a stray file has the wanted extension, or the wanted name as in main.c.txt."""
    given, asked = (PurePosixPath(name.casefold()) for name in (stray, wanted))
    is_same_kind = given.suffix == asked.suffix != ""
    return is_same_kind or asked.name in (given.stem, given.name) or given.name == asked.stem


def _likeness(stray: str, wanted: str, program: Assignment) -> int:
    """Count the letters that a stray's name shares with the file's or its part's, beyond chance."""
    given, count = PurePosixPath(stray).stem.casefold(), 0
    for name in (PurePosixPath(wanted).stem, program.folder.name if program.is_part else ""):
        blocks = SequenceMatcher(None, given, name.casefold()).get_matching_blocks()
        shared = sum(block.size for block in blocks)
        count += shared if 3 * shared >= 2 * max(2, min(len(given), len(name))) else 0
    return count


_NOTHING = "nothing was handed in"


def load_submission(path: Path, assignment: Assignment) -> Submission:
    """Read the source file, folder, zip or executable that the user named."""
    if os.path.isdir(path):
        return read_handin(handin_of(path.name, folder_tree(path)), assignment)
    content = read_bytes(path, LARGEST_SUBMISSION)
    is_source = path.name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES)
    if is_source or path.name in assignment.submit or _is_zip(path.name, assignment):
        return take_in(Submission({path.name: File(content)}), assignment, is_lone_file=True)
    if not os.access(path, os.X_OK) or not content.startswith((b"#!", *BINARY_MARKS)):
        raise InputError(
            f"{shown(path)} is neither a source file nor executable",
            "Name a source file, a folder, a zip, or a program (chmod +x; a script needs #!).",
        )
    return Submission({path.name: File(content, executable=True)}, executable=path.name)


def read_handin(handin: Handin, assignment: Assignment) -> Submission:
    """Read a student's files. Their fault becomes `problem`, beside whatever could be read."""
    submission = take_in(read_files(handin), assignment, handin.is_lone_file)
    return replace(submission, notes=(*map(escape_controls, handin.notes[:10]), *submission.notes))


def take_in(read: Submission, assignment: Assignment, is_lone_file: bool) -> Submission:
    """Open any zip, and arrange the files. A lone alice.c stands for the file that is asked for."""
    if zip_name := _zip_to_open(read.files, assignment):
        read = _with_zip_opened(read, zip_name, assignment)
    files, notes = read.files, read.notes[:10]
    if is_lone_file and files and not zip_name:
        [(name, file)] = files.items()
        suffix = PurePosixPath(name).suffix.lower()
        wanted = assignment.submit[0] if len(assignment.submit) == 1 else name
        if wanted != name and PurePosixPath(wanted).suffix.lower() == suffix:
            name, notes = wanted, (*notes, f"{name} was built under the name {wanted}.")
        files = {name: File(file.content)}
    arranged = arrange(files, assignment)
    problem = read.problem or arranged.problem
    if arranged.problem and not read.problem and read.notes:  # a link may be why
        problem += f"; {read.notes[0].removesuffix('.')}"
    notes = (*map(escape_controls, notes), *arranged.notes)
    return replace(arranged, problem=escape_controls(problem), notes=notes)


def _is_zip(name: str, assignment: Assignment) -> bool:
    return name.lower().endswith(".zip") and name not in assignment.submit


def _zip_to_open(files: Files, assignment: Assignment) -> str | None:
    """Return the name of the only zip, unless the work also lies beside it."""
    names = [name for name, file in files.items() if file.content or len(files) == 1]
    zips = [name for name in names if _is_zip(name, assignment)]
    if assignment.submit:
        present = {PurePosixPath(name).name.casefold() for name in names}
        is_beside = all(PurePosixPath(n).name.casefold() in present for n in assignment.submit)
    else:
        is_beside = any(name.endswith(SOURCE_SUFFIXES) for name in names)
    return zips[0] if len(zips) == 1 and not is_beside else None


def _with_zip_opened(read: Submission, name: str, assignment: Assignment) -> Submission:
    inner = read_zip(name, read.files[name].content)
    files = _unwrapped(inner.files, assignment)
    problem = read.problem or inner.problem
    # After a problem the zip is kept, for staff to look into.
    beside = {n: file for n, file in read.files.items() if n != name or problem}
    folder = name[: name.rfind("/") + 1]
    beside = {n.removeprefix(folder): file for n, file in beside.items()}
    clashes = _clashing(beside, files)
    if twice := [n for n in beside if n in clashes and beside[n].content]:
        problem = problem or f"{twice[0]} was handed in both inside {name} and beside it"
        return Submission(read.files, problem, read.notes)
    files = {n: file for n, file in beside.items() if n not in clashes} | files
    return Submission(dict(sorted(files.items())), problem, read.notes + inner.notes)


def _clashing(extra: Files, files: Files) -> set[str]:
    """Return the extra files that cannot share a folder with the others."""
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    return {
        name
        for name, file in extra.items()
        if name in folders
        or files.get(name, file).content != file.content
        or any(str(folder) in files for folder in PurePosixPath(name).parents)
    }


def arrange(handed_in: Files, assignment: Assignment) -> Submission:
    """Unwrap, rename and convert the files that were handed in, so that they can be built."""
    files = _unwrapped(handed_in, assignment)
    if assignment.parts:  # each part reads its own files, by its own settings
        return Submission(files, "" if any(not name.endswith("/") for name in files) else _NOTHING)
    folders = {name: files.pop(name) for name in list(files) if name.endswith("/")}
    if assignment.is_part:
        inside = f"{assignment.folder.name}/"
        folders = {n.removeprefix(inside): f for n, f in folders.items() if n != inside}
    misnamed = tuple(misnamed_files(assignment, files))
    renamed = list(misnamed)
    for given, wanted in misnamed:
        files[wanted] = files.pop(given)
    notes = [f"{given} was taken for {wanted}." for given, wanted in misnamed]
    if assignment.is_part:
        # The names keep the student's letter case, which they are told of when it is put right.
        share = {given[-len(n) :]: files[given] for n, given in _share(assignment, files).items()}
        files = share or (files if assignment.submit else {})  # the problem lists what there is
    for wanted in assignment.submit:
        matches = [name for name in files if name.casefold() == wanted.casefold()]
        matches = [name for name in matches if files[name].content] or matches
        is_folder = any(name.startswith(f"{wanted}/") for name in files)
        if len(matches) == 1 and matches != [wanted] and not is_folder:
            files[wanted] = files.pop(matches[0])
            renamed.append((matches[0], wanted))
            notes.append(f"{matches[0]} was taken for {wanted}; mind the letter case.")
    if any(file.content for file in files.values()):
        files = {n: f for n, f in files.items() if f.content or _matters_empty(n, assignment)}
    for name, file in files.items():
        content, note = _as_utf8(name, file.content, assignment)
        files[name] = replace(file, content=content)
        notes += [note] if note else []
    for given, wanted in renamed:
        if wanted in files and (language := language_of_file(wanted)):
            files |= language.after_renaming(files, given, wanted)
    problem = escape_controls(_problem(files, assignment))
    return Submission(files | folders, problem, tuple(map(escape_controls, notes)), misnamed)


def share_of(submission: Submission, part: Assignment) -> Submission:
    """Return what one part gets of a whole submission."""
    share = arrange(submission.files, part)
    # A file that could not be read stops only a part that may need it.
    if submission.problem and (share.problem or share.misnamed or not part.submit):
        return Submission(problem=submission.problem)
    return share


def _matters_empty(name: str, assignment: Assignment) -> bool:
    """Return whether to keep an empty file. Under handin, that is how a student withdraws one."""
    named = name in assignment.submit + assignment.build + assignment.run
    return named or PurePosixPath(name).name in MARKER_FILES or not name.endswith(SOURCE_SUFFIXES)


def _as_utf8(name: str, content: bytes, assignment: Assignment) -> tuple[bytes, str]:
    """Convert source, and note that, since compilers take no UTF-16, and javac no mark."""
    is_source = name in assignment.submit or name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES)
    try:
        if is_source and "\0" not in (text := text_of(content)):
            encoding = json.detect_encoding(content)[:6].upper().rstrip("-")
            note = f"{name} was saved as {encoding}, and was read as such."
            return text.encode(), "" if encoding == "UTF-8" else note
    except UnicodeDecodeError:
        language = language_of([name])
        if language and b"\0" not in content and language.reads_only_utf8(content, assignment):
            note = f"{name} is not UTF-8, and was read as Windows-1252."
            return content.decode("cp1252", errors="replace").encode(), note
    return content, ""


def _unwrapped(files: Files, assignment: Assignment) -> dict[str, File]:
    """Return the files without the outer folders that hold all but the empty ones."""
    full = {name: file for name, file in files.items() if file.content}
    full = full or {name: file for name, file in files.items() if not name.endswith("/")}
    prefix = ""
    while full and not any(name in full for name in assignment.submit):
        outer = {name.partition("/")[0] for name in full}
        named = f"{min(outer)}/" in " ".join(assignment.build + assignment.run)
        is_a_part = any(p.is_part and _lies_in(f"{min(outer)}/", p) for p in _family(assignment))
        if len(outer) > 1 or min(outer) in full or named or is_a_part:
            break
        prefix += f"{min(outer)}/"
        full = {name.partition("/")[2]: file for name, file in full.items()}
    return {n.removeprefix(prefix): file for n, file in files.items() if n.startswith(prefix)}


def _problem(files: Files, assignment: Assignment) -> str:
    if not files:
        return _NOTHING
    if missing := [name for name in assignment.submit if name not in files]:
        found = ", ".join(list(files)[:5]) + (", ..." if len(files) > 5 else "")
        return f"{missing[0]} is missing (found: {found})"
    names = assignment.submit or tuple(files)
    if not any(files[name].content.strip() for name in names):
        return f"{names[0]} is empty"
    for name in assignment.submit:
        if files[name].content.startswith(BINARY_MARKS):
            return f"{name} is a compiled program, not source"
    return ""
