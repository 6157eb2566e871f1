"""Reading a submission into memory, and finding the files that the assignment asks for."""

import os
import stat
from dataclasses import replace
from pathlib import Path, PurePosixPath

from letterproof.model.assignment import MB, Assignment, File, Files
from letterproof.model.errors import InputError
from letterproof.model.files import read_bytes, shown
from letterproof.model.submission import (
    BINARY_MARKS,
    LARGEST_SUBMISSION,
    MOST_FILES,
    Submission,
    UnreadableSubmission,
    is_litter,
)
from letterproof.programs.commands import SOURCE_SUFFIXES


def load_submission(path: Path, assignment: Assignment) -> Submission:
    """A source file, a folder or an executable that the user named."""
    if os.path.isdir(path):
        try:
            return arrange(read_folder(path), assignment)
        except UnreadableSubmission as problem:
            return Submission(problem=str(problem))
    content = read_bytes(path, LARGEST_SUBMISSION)
    if path.name in assignment.submit or path.name.endswith(SOURCE_SUFFIXES):
        return arrange_lone_file(path.name, content, assignment)
    if not os.access(path, os.X_OK) or not content.startswith((b"#!", *BINARY_MARKS)):
        raise InputError(
            f"{shown(path)} is neither a source file nor executable",
            "Name a source file, a folder, or a program (chmod +x; a script needs #!).",
        )
    return Submission({path.name: File(content, executable=True)}, executable=path.name)


def read_folder(folder: Path) -> dict[str, File]:
    """Links are never followed: one could point at the answers."""
    files: dict[str, File] = {}
    room, entries = LARGEST_SUBMISSION, 0
    pending = [""]
    while pending:
        name = pending.pop()
        entries += 1
        try:
            status = (folder / name).lstat() if name else folder.stat()
            room -= status.st_size
            if room < 0 or entries > MOST_FILES:
                raise UnreadableSubmission(
                    f"the submission is over {LARGEST_SUBMISSION // MB} MB or {MOST_FILES:,} files"
                )
            if stat.S_ISDIR(status.st_mode):
                inside = (os.path.join(name, child) for child in os.listdir(folder / name))
                pending += [child for child in inside if not is_litter(child)]
            elif stat.S_ISREG(status.st_mode):
                executable = bool(status.st_mode & stat.S_IXUSR)
                files[name] = File((folder / name).read_bytes(), executable)
        except OSError as error:
            raise UnreadableSubmission(
                f"cannot read {name or 'the folder'}: {error.strerror}"
            ) from None
    return dict(sorted(files.items()))


def arrange_lone_file(name: str, content: bytes, assignment: Assignment) -> Submission:
    """One file, such as alice.c, stands for the one file that the assignment asks for."""
    wanted = assignment.submit[0] if len(assignment.submit) == 1 else name
    if wanted == name or PurePosixPath(wanted).suffix != PurePosixPath(name).suffix:
        return arrange({name: File(content)}, assignment)
    submission = arrange({wanted: File(content)}, assignment)
    return replace(submission, notes=(f"{name} was built under the name {wanted}.",))


def arrange(handed_in: Files, assignment: Assignment) -> Submission:
    files = _unwrapped(handed_in, assignment)
    notes = []
    for wanted in assignment.submit:
        alike = [name for name in files if name.casefold() == wanted.casefold()]
        if wanted not in files and len(alike) == 1:
            files[wanted] = files.pop(alike[0])
            notes.append(f"{alike[0]} was taken for {wanted}; mind the letter case.")
    return Submission(files, _problem(files, assignment), tuple(notes))


def _unwrapped(files: Files, assignment: Assignment) -> dict[str, File]:
    """Without the outer folders that hold everything."""
    while files and not any(name in files for name in assignment.submit):
        outer = {name.partition("/")[0] for name in files}
        named = f"{min(outer)}/" in " ".join(assignment.build + assignment.run)
        if len(outer) > 1 or min(outer) in files or named:
            break
        files = {name.partition("/")[2]: file for name, file in files.items()}
    return dict(files)


def _problem(files: Files, assignment: Assignment) -> str:
    if not files:
        return "nothing was handed in"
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
