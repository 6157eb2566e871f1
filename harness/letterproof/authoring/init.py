"""`init`: making a new suite around a sample program, or from another suite."""

import os
import re
import shlex
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from letterproof.authoring.chance import settings_needed
from letterproof.authoring.recorder import SCHEMAS, own_files
from letterproof.authoring.update import Change, as_written_in, changes
from letterproof.languages import (
    EXAMPLE_BUILD,
    EXAMPLE_SOURCE,
    HEADER_SUFFIXES,
    MARKER_FILES,
    SOURCE_SUFFIXES,
    files_beside,
    imported_by,
    included_by,
    is_code,
    is_leftover,
    is_project_build,
    is_project_file,
    named_by,
    paths_in,
    reached,
    stem,
    used_by,
)
from letterproof.languages.calls import NAME, is_library
from letterproof.languages.determinism import pauses
from letterproof.languages.preparing import language_launching, own_command
from letterproof.languages.subject import Prepared
from letterproof.model.assignment import Assignment, Command, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import (
    BINARY_MARKS,
    LARGEST_SUBMISSION,
    File,
    Files,
    read_bytes,
    shown,
    write_files,
)
from letterproof.model.ledger import exact
from letterproof.model.text import decode
from letterproof.notation import one_line
from letterproof.runner.cases import require_one_program
from letterproof.submission.own_program import load_sample, own_program
from letterproof.suite.assignments import (
    FILE_NAMES,
    provided_by_name,
    read_assignment,
    settings_file_in,
    settings_yaml,
)
from letterproof.suite.discovery import SUFFIXES, handout_files, name_in, provided_files
from letterproof.suite.editing import with_cases, with_settings
from letterproof.suite.schema import ASSIGNMENT_SCHEMA, modeline, schema_files

COPY = "sample"  # the folder, in a new suite, that holds a sample from elsewhere


def _with_layout(assignment: Assignment, prepared: Prepared) -> Assignment:
    """Sort the files of the sample, as it was built, into `submit` and `provide`."""
    files = {n: file for n, file in prepared.sources.items() if n not in assignment.provide}
    submit = {name: files[name] for name in sorted(_built_from(prepared).intersection(files))}
    data = [n for n in files if not is_code(n) and n not in submit and _is_data(n, files[n])]
    provide = {name: files[name] for name in named_by(paths_in(submit), data)}
    return replace(assignment, submit=tuple(submit), provide={**assignment.provide, **provide})


def _data_beside(source: Path, files: Files) -> dict[str, File]:
    """Return the data files and headers that a lone source file names, and that lie by it."""
    if not source.is_file() or source.name not in files:
        return {}
    names, headers = files_beside(source.parent, paths_in(files)), [source.name]
    for reader in headers:  # it grows, since one may include another
        asked = included_by(_file_at(source.parent / reader))
        names += files_beside(source.parent, [n for n in asked if n.endswith(HEADER_SUFFIXES)])
        headers += asked.intersection(names).difference(headers)
    for module in sorted({*imported_by(files[source.name]), *map(stem, headers)} - {source.stem}):
        if module and (other := source.with_name(module + source.suffix)).is_file():
            problem = f"{shown(source)} also needs {shown(other)}"
            raise InputError(problem, "Name a folder that holds all of the sample's source.")
    data = (n for n in names if not n.endswith(SOURCE_SUFFIXES) and not is_project_file(n))
    return {n: file for n in data if _is_data(n, file := _file_at(source.parent / n))}


def _is_data(name: str, file: File) -> bool:
    return not (name.endswith("/") or is_leftover(name) or file.content.startswith(BINARY_MARKS))


def _built_from(prepared: Prepared) -> set[str]:
    """Return the files that the program is made of, without tests or other programs."""
    files = prepared.sources
    if is_library(files):
        return {name for name in files if is_code(name) and stem(name) != NAME}
    named = {each.file(word) for each in prepared.compilations for word in each.command}
    named |= set(map(os.path.normpath, prepared.run_command))
    if is_project_build(prepared.build_command):
        named |= set(filter(is_project_file, files))
    links = {name: set(used_by(file, files)) for name, file in files.items() if is_code(name)}
    starts = {name for name in named if name in links}
    return starts.union(*(reached(name, links) for name in starts))


def _copy_of(source: Path, folder: Path, assignment: Assignment) -> dict[str, File]:
    """Return the sample's files, by their names in the suite's folder."""
    if os.path.lexists(folder / COPY):
        raise InputError(f"{shown(folder / COPY)} is in the way", "Move it, or name a new folder.")
    return {
        f"{COPY}/{name}": file
        for name, file in load_sample(source, assignment).files.items()
        if name not in assignment.provide and not file.content.startswith(BINARY_MARKS)
    }


def _write_new_files(folder: Path, files: Files) -> None:
    """Write the files and the schemas. If one would replace another, write none."""
    files = {**files, **{f"{SCHEMAS}/{name}": File(text) for name, text in schema_files().items()}}
    for name, file in files.items():
        path = folder / name
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == file.content):
            raise InputError(f"{shown(path)} is in the way", "Move it, or name a new folder.")
    write_files(folder, {n: file for n, file in files.items() if not (folder / n).exists()})


_SETTINGS = """\
{schema}
format: 1
name: {name}

# The sample program, which students never see. Paths are relative to this file.
{program}

# What a student hands in, and your own files that replace their copies.
{submit}
{provide}

# Left out, C, C++, Java and Python get the usual commands.
# build: {build}
# run: ./main

# A broken rule with no deduct scores 0.
# rules: [no-globals: {{deduct: 10%}}, forbidden-functions: {{names: [gets], deduct: 10%}}]
scoring: by-mistake  # or weighted, by the share of cases that pass; or all-or-nothing
points: 100
# What a wrong space, capital or punctuation mark costs. Any other mistake costs 10% or more.
# formatting: {{deduct: 2%, at-most: 8%}}

# Comparison is exact unless you forgive something.
# leniency: [trailing-spaces, final-newlines]
# To let students use their own words, so that only numbers and keywords count, list these:
#   prompts, {{forgive: phrasing, keywords: [even, odd]}}

# due: 2027-03-01 23:59 America/Chicago
# late: 10% per day

# Seconds and MB, for each case.
# limits: {{cpu: 2, memory: 512, output: 1}}

# Every program gets the same random numbers and the same time, and need not wait out its pauses.
{seed}seed: 1
{clock}clock: 2027-01-01 12:00:00 UTC
{sleep}sleep: skip

# Programs may call system("cls"), system("pause") and the like, or leave them out.
windows: allow
"""


def start_suite(folder: Path, source: Path | None, command: Command) -> Assignment:
    """Make a suite around the source or the command. With neither, it is a form to fill in."""
    if any((folder / name).exists() for name in FILE_NAMES):
        raise InputError(f"{shown(folder)} already holds an assignment", "Name a new folder.")
    own, files, needs = Assignment("", Path(os.path.abspath(folder))), dict[str, File](), set[str]()
    if source:
        provide = _data_beside(source, load_sample(source, own).files)
        own = replace(own, sample=Path(os.path.abspath(source)), provide=provide)
    if source or command:
        with own_program(Suite(own, (), folder), command) as opened:
            needs = settings_needed(opened.host, opened.program)
        needs |= {"sleep"} if pauses(own_files(opened)) else set()
    program = "# sample: sample"
    if source:
        own = _with_layout(own, opened.prepared)
        inside = os.path.relpath(source.resolve(), folder.resolve())
        if inside == "." or Path(inside).parts[0] == "..":  # the suite must stand alone
            inside, files = COPY, _copy_of(source, folder, own)
        program = f"sample: {one_line(inside)}"
    elif command:
        program = f"reference: {one_line(as_written_in(folder, command))}"
    text = _SETTINGS.format(
        schema=modeline(f"{SCHEMAS}/{ASSIGNMENT_SCHEMA}"),
        name=one_line(own.folder.name),
        program=program,
        submit=_names("submit", own.submit, EXAMPLE_SOURCE),
        provide=_names("provide", own.provide, "data.txt"),
        build=EXAMPLE_BUILD,
        **{key: "" if key in needs else "# " for key in ("seed", "clock", "sleep")},
    )
    settings = File(text.encode(errors="backslashreplace"))
    _write_new_files(folder, {**files, **own.provide, FILE_NAMES[0]: settings})
    return read_assignment(folder / FILE_NAMES[0])


def _names(key: str, names: Collection[str], example: str) -> str:
    return f"{key}: {one_line(list(names))}" if names else f"# {key}: [{example}]"


def copy_suite(folder: Path, source: Suite, command: Command, sample: Path | None) -> list[Change]:
    """Copy a suite into an empty folder. Given a command or a sample, record it again."""
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{shown(folder)} is not an empty folder", "Name a new folder.")
    if source.assignment.groups:  # they name the cases' files from the assignment's folder
        cases = tuple(replace(case, file=source.file_of(case)) for case in source.transcripts)
        source = replace(source, transcripts=cases, folder=source.assignment.folder)
    if sample:
        require_one_program(source)
        settings = replace(source.assignment, sample=Path(os.path.abspath(sample)), reference=())
        source = replace(source, assignment=settings)
    found = list(changes(source, command)) if command or sample else []
    if len(found) == len(source.transcripts) and all(change.problem for change in found):
        raise InputError("the sample cannot finish any case", found[0].problem)
    whole, dropped = source.assignment, [change.old for change in found if is_dropped(change)]
    files = handout_files(whole) | provided_files(whole)
    for name in {case.file for case in source.transcripts if case not in dropped}:
        own = (change for change in found if change.old.file == name)
        changed = {c.old.line: None if is_dropped(c) else c.new for c in own}
        content = (path := source.folder / name).read_bytes()
        files[name] = File(with_cases(content, path, changed) if changed else content)
    for each in (whole, *whole.parts):
        files |= _settings_in(folder, source, each, command, files)
    _write_new_files(folder, files)
    return found


def is_dropped(change: Change) -> bool:
    """Tell whether a copy leaves the case out: it is ungraded, and the sample cannot finish it."""
    old, new = change.old, change.new
    return not old.graded and bool(change.problem or len(new.exchanges) < len(old.exchanges))


def _settings_in(
    folder: Path, source: Suite, own: Assignment, command: Command, taken: Files
) -> Files:
    """Return a copy's settings for the whole or for a part, with its sample if it has one."""
    path = settings_file_in(own.folder) or own.folder / FILE_NAMES[0]
    inside = Path(name_in(source.assignment, own, ""))
    afresh, folder, files = _standing_alone(source), folder / inside, dict[str, File]()
    content = afresh or (path.read_bytes() if path.exists() else b"")
    if afresh or not all((own.folder / name).exists() for name in own.provide):
        # A folder stays a folder, since naming its files would let all of them out to students.
        paths = list(map(Path, own.provide))
        named = (n for n in provided_by_name(own) if any(p.is_relative_to(n) for p in paths))
        lists = {"provide": tuple(sorted(named)) or None, "handouts": tuple(own.handouts) or None}
        content = with_settings(content, path, lists)
    if command:
        line = as_written_in(folder, command)
        content = with_settings(content, path, {"reference": line, "sample": None})
    elif own.reference:
        # A built-in one is run by our own interpreter, which the copy must not name.
        reference = read_assignment(path).reference if source.built_in else own.reference
        supplied = {name for case in source.transcripts for name in (*case.files, *case.creates)}
        line, files = _copy_of_reference(reference, own.folder, supplied)
        content = with_settings(content, path, {"reference": line})
    elif own.sample:
        content = with_settings(content, path, {"sample": COPY, "reference": None})
        files = _copy_of(own.sample, folder, own)
    if files and any(Path(name).is_relative_to(inside / COPY) for name in taken):
        raise InputError(f"{shown(own.folder / COPY)} is in the way", "Rename it.")
    files |= {path.name: File(content)} if content or path.exists() else {}
    return {os.path.join(inside, name): file for name, file in files.items()}


def _copy_of_reference(
    reference: Command, base: Path, supplied: Collection[str]
) -> tuple[str, dict[str, File]]:
    """Return the command and the files for a copy of all that it names by a relative path."""
    files: dict[str, File] = {}

    def copied(word: str) -> str:
        if not os.path.isabs(word) or word in " ".join(reference) or not os.path.exists(word):
            return word
        path = Path(word)
        if path.is_file():
            files.update(_mentioned_from(path))
            return f"{COPY}/{path.name}"
        for each in filter(Path.is_file, path.rglob("*")):  # a class path
            with each.open("rb") as file:
                if file.read(8).startswith(BINARY_MARKS):
                    files[str(each.relative_to(path))] = _file_at(each)
        return COPY

    command = own_command(reference, base, supplied)
    command = language_launching(command).with_search_paths(command, base, copied)
    line = shlex.join(map(copied, command))
    return line, {f"{COPY}/{name}": file for name, file in files.items()}


def _mentioned_from(start: Path) -> dict[str, File]:
    """Return a file, with the modules and data beside it that it mentions, and that those do."""
    names, words = [start.name], set(MARKER_FILES)
    for name in names:  # it grows
        text = decode(_file_at(start.parent / name).content)
        stems = set(re.findall(r"\w+", text))
        words |= {*re.findall(r"[\w.-]+", text), *stems, *(each + start.suffix for each in stems)}
        beside = files_beside(start.parent, words)
        names += [other for other in beside if other not in names and not other.endswith(SUFFIXES)]
    return {name: _file_at(start.parent / name) for name in names}


def _file_at(path: Path) -> File:
    return File(read_bytes(path, LARGEST_SUBMISSION), os.access(path, os.X_OK))


def _standing_alone(source: Suite) -> bytes | None:
    """Return settings for one part or for some groups, with what they inherit. Else None."""
    own = source.assignment
    files = {case.file for case in source.transcripts if case.graded}
    groups = tuple(group.within(files) for group in own.groups)
    if not own.is_part and groups == own.groups:
        return None
    groups = tuple(group for group in groups if not group.is_withheld)
    points = exact(sum(g.points for g in groups if not g.extra)) if groups else own.points
    most = replace(own, points=points).max_score  # no deduction may be more
    rules = tuple(replace(r, deduction=r.deduction and min(r.deduction, most)) for r in own.rules)
    leniency = tuple(replace(a, deduction=min(a.deduction, most)) for a in own.leniency)
    own = replace(own, groups=groups, points=points, rules=rules, leniency=leniency)
    return settings_yaml(replace(own, misnamed=own.misnamed and min(own.misnamed, most)))
