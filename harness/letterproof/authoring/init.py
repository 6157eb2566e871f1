"""`init`: a new suite, from nothing or from another."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from letterproof.authoring.update import Change, as_written_in, changes, save, set_reference
from letterproof.languages.c.clock import seeds_from_clock
from letterproof.languages.commands import own_command
from letterproof.languages.machine import EXAMPLE_BUILD, EXAMPLE_SOURCE
from letterproof.model.assignment import Assignment, Command, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import encoded_like, read_text, shown, write_whole
from letterproof.model.text import decode
from letterproof.notation.nodes import LARGEST_FILE
from letterproof.notation.quoting import plain_or_quoted
from letterproof.runner.cases import own_program
from letterproof.sandbox.folder import empty
from letterproof.suite.assignments import FILE_NAMES
from letterproof.suite.discovery import assignment_file, load_suite
from letterproof.suite.editing import without_transcripts

_SETTINGS = """\
format: 1
name: {name}

# The sample program. Paths are relative to this file.
{reference}

# What a student hands in, and your own files that replace their copies.
# submit: [{source}]
# provide: [data.txt]

# Left out, C, C++, Java and Python get the usual commands.
# build: {build}
# run: ./main

# rules: [no-globals, only-listed-files, no-warnings, forbidden-functions: [gets]]
scoring: weighted  # or all-or-nothing
points: 100

# Comparison is exact unless you forgive something.
# leniency: [trailing-spaces, final-newlines]

# due: 2027-03-01 23:59 America/Chicago
# late: 10% per day

# Seconds and MB, for each case.
# limits: {{cpu: 2, memory: 512, output: 1}}

# The time that C and C++ programs see, so that srand(time(NULL)) repeats.
{clock}clock: 2027-01-01 12:00:00 UTC
"""


@dataclass(frozen=True)
class Adoption:
    rerecorded: int
    dropped: Sequence[Change]
    unfinished: Sequence[Change]
    handout_texts: Sequence[tuple[str, str]]  # as the handout has it, and as the sample prints it


def start_suite(folder: Path, command: Command) -> bool:
    """Returns whether the clock was pinned, because the sample seeds its dice from it."""
    if any((folder / name).exists() for name in FILE_NAMES):
        raise InputError(f"{shown(folder)} already holds an assignment", "Name a new folder.")
    program = own_command(command, None, ())[0] if command else ""
    content = Path(program).read_bytes() if os.path.isfile(program) else b""
    uses_clock = seeds_from_clock(content)
    reference = (
        f"reference: {as_written_in(folder, command)}" if command else "# reference: ./sample"
    )
    name = plain_or_quoted(os.path.basename(os.path.abspath(folder)))
    text = _SETTINGS.format(
        source=EXAMPLE_SOURCE,
        build=EXAMPLE_BUILD,
        name=name,
        reference=reference,
        clock="" if uses_clock else "# ",
    )
    write_whole(folder / "assignment.yaml", text.encode())
    return uses_clock


def adopt_suite(folder: Path, source: Suite, command: Command) -> Adoption:
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{shown(folder)} is not an empty folder", "Name a new folder.")
    found = list(changes(source, own_program(source, command))) if command else []
    if len(found) == len(source.transcripts) and all(change.problem for change in found):
        raise InputError("the sample cannot finish any case", found[0].problem)
    try:
        return _adopted(folder, source, command, found)
    except BaseException:
        empty(folder)  # it held nothing before, and can be named again
        raise


def _adopted(folder: Path, source: Suite, command: Command, found: Sequence[Change]) -> Adoption:
    _copy(source, folder)
    for program in source.assignment.programs:
        if reference := command or _reference_from_anywhere(program):
            set_reference(folder / program.folder.relative_to(source.assignment.folder), reference)
    cut_short = [c for c in found if c.problem or len(c.new.exchanges) < len(c.old.exchanges)]
    dropped = [change for change in cut_short if not change.old.graded]
    accepted = [change for change in found if not change.problem and change not in dropped]
    save(load_suite(folder), accepted)
    for file in {change.old.file for change in dropped}:
        _drop(folder / file, [change.old.name for change in dropped])
    unfinished = [change for change in found if change.problem and change.old.graded]
    return Adoption(len(accepted), dropped, unfinished, _handout_texts(folder, accepted))


def _copy(source: Suite, folder: Path) -> None:
    whole = source.assignment
    files = {case.file: source.folder / case.file for case in source.transcripts}
    for each in (whole, *whole.parts):
        if settings := assignment_file(each.folder):
            paths = settings, *each.folder.glob("handout*")
            files |= {os.path.relpath(path, whole.folder): path for path in paths}
    for name, path in files.items():
        if path.is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)
    for program in whole.programs:
        for name, file in program.provide.items():
            path = folder / program.folder.relative_to(whole.folder) / name
            write_whole(path, file.content)
            path.chmod(0o755 if file.executable else 0o644)


def _reference_from_anywhere(program: Assignment) -> Command:
    return program.reference and own_command(program.reference, program.folder, ())


def _drop(path: Path, names: Sequence[str]) -> None:
    if all(case.name in names for case in load_suite(path).transcripts):
        path.unlink()
    else:
        text = without_transcripts(read_text(path, LARGEST_FILE), path, names)
        write_whole(path, encoded_like(path.read_bytes(), text))


def _handout_texts(folder: Path, accepted: Sequence[Change]) -> list[tuple[str, str]]:
    handout = "\n".join(decode(p.read_bytes()) for p in folder.glob("handout*") if p.is_file())
    outputs = {
        (old.output, new.output): None
        for change in accepted
        for old, new in zip(change.old.exchanges, change.new.exchanges, strict=False)
        if change.old.graded
    }
    texts: dict[str, tuple[str, str]] = {}
    for before, after in outputs:
        if not isinstance(before, bytes) or not isinstance(after, bytes):
            continue
        old, new = decode(before).split("\n"), decode(after).split("\n")
        for kind, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
            replacements = iter(new[new_first:new_last])
            for line in old[first:last] if kind != "equal" else ():
                # The handout has a letter, such as N, where the output has a number.
                shape = re.sub(r"\d+", lambda _: r"\w+", re.escape(line.strip()))
                replacement = next(replacements, "")
                if shape and re.search(shape, handout):
                    texts.setdefault(shape, (line, replacement))
    return list(texts.values())
