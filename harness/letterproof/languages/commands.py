"""The commands that build and run a program."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from letterproof.languages.c.clock import pinned_clock
from letterproof.languages.c.syntax import without_comments
from letterproof.model.assignment import MB, Assignment, Command, Files
from letterproof.model.errors import InputError
from letterproof.model.text import decode
from letterproof.sandbox.program import Program

C_SUFFIXES = (".c",)
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
SOURCE_SUFFIXES = (*C_SUFFIXES, *CPP_SUFFIXES, ".py", ".java")

# The leak checker needs ptrace, which the sandbox refuses.
_SANITIZER_OPTIONS = "detect_leaks=0:abort_on_error=1:verify_asan_link_order=0"
_JAVA_OPTIONS = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.io.tmpdir=../tmp",
)


class UnclearSubmission(Exception):
    """The files do not show what to build or run."""


def sources(files: Collection[str], suffixes: tuple[str, ...]) -> list[str]:
    return [as_argument(name) for name in sorted(files) if name.endswith(suffixes)]


def as_argument(name: str) -> str:
    """A student's file name must not pass for an option, or for a file of options."""
    return f"./{name}" if name.startswith(("-", "@", "+")) else name


def commands_for(assignment: Assignment, files: Files) -> tuple[Command, Command]:
    """The build command, which may be empty, and the run command."""
    build = tuple(word for pattern in assignment.build for word in _expand(pattern, files))
    if assignment.run:
        compiles = not build and assignment.run[0] in ("./a.out", "java")
        return _usual_commands(assignment, files)[0] if compiles else build, assignment.run
    if "-o" in build[:-1]:
        return build, (os.path.join(".", build[build.index("-o") + 1]),)
    usual_build, usual_run = _usual_commands(assignment, files)
    return build or usual_build, usual_run


def _expand(pattern: str, files: Files) -> list[str]:
    if "*" not in pattern:
        return [pattern]
    wanted = PurePosixPath(pattern).parts
    matches = [
        as_argument(name)
        for name in sorted(files)
        if len(parts := name.split("/")) == len(wanted) and all(map(fnmatchcase, parts, wanted))
    ]
    return matches or [pattern]


def _usual_commands(assignment: Assignment, files: Files) -> tuple[Command, Command]:
    # With a list of files to hand in, a stray old version beside them is not built.
    names = [n for n in files if n in assignment.submit or n in assignment.provide]
    names = names if assignment.submit else list(files)
    if sources(names, CPP_SUFFIXES):
        return ("g++", *sources(names, CPP_SUFFIXES + C_SUFFIXES), "-o", "a.out"), ("./a.out",)
    if sources(names, C_SUFFIXES):
        return ("gcc", *sources(names, C_SUFFIXES), "-o", "a.out", "-lm"), ("./a.out",)
    if java := sources(names, (".java",)):
        main = _entry_point(java, files, r"\bvoid\s+main\s*\(")
        build = ("javac", "-encoding", "UTF-8", "-proc:none", "-d", ".", *java)
        return build, ("java", "-cp", ".", _class_name(main, files))
    if python := sources(names, (".py",)):
        return (), ("python3", _entry_point(python, files, r"__name__\s*==\s*.__main__"))
    raise UnclearSubmission("no C, C++, Python or Java source file was handed in")


def _source_text(argument: str, files: Files) -> str:
    return decode(files[argument.removeprefix("./")].content)


def _entry_point(names: list[str], files: Files, mark: str) -> str:
    marked = [name for name in names if re.search(mark, _source_text(name, files))]
    named_main = [name for name in names if PurePosixPath(name).stem.lower() == "main"]
    for candidates in (names, named_main, marked):
        if len(candidates) == 1:
            return candidates[0]
    raise UnclearSubmission(f"cannot tell which file is the main program: {', '.join(names[:9])}")


def _class_name(source: str, files: Files) -> str:
    text = without_comments(_source_text(source, files), keep_literals=False)
    name, depth = PurePosixPath(source).stem, 0
    for token in re.finditer(r"[{}]|\b(?:class|enum|record)\s+(\w+)|\bvoid\s+main\s*\(", text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[1] and depth == 0:
            name = token[1]
        elif token[0].startswith("void"):
            break
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", text)
    return f"{package[1]}.{name}" if package else name


def program_for(command: Command, assignment: Assignment, files: Files) -> Program:
    limits = assignment.limits
    if os.path.basename(command[0]) == "java":
        # The JVM sizes itself from the machine unless told, and its start is not the student's.
        options = () if any("GC" in word for word in command) else _JAVA_OPTIONS
        command = (command[0], f"-Xmx{limits.memory // MB}m", *options, *command[1:])
        more = replace(limits, cpu=limits.cpu + 3, memory=limits.memory + 256 * MB)
        return Program(command, replace(more, processes=limits.processes + 64), files)
    environment = {}
    binaries = (file.content for file in files.values() if file.executable)
    if any(re.search(rb"__[atm]san_init\0", binary) for binary in binaries):
        limits, environment = replace(limits, sanitized=True), {"ASAN_OPTIONS": _SANITIZER_OPTIONS}
    preload = b"" if assignment.clock is None else pinned_clock(assignment.clock)
    return Program(command, limits, files, environment, preload)


def own_command(words: Sequence[str], base: Path | None, supplied: Collection[str]) -> Command:
    """The user's own command, written for `base` or for here, made to work from any folder."""
    base = base or Path()
    first, *rest = words
    if "/" in first or (not shutil.which(first) and os.path.isfile(base / first)):
        first = os.path.abspath(base / first)
    if not shutil.which(first):
        if os.path.isfile(first) and first.endswith(C_SUFFIXES + CPP_SUFFIXES):
            raise InputError(f"{words[0]} is source code", "Compile it, and name the program.")
        if os.path.isfile(first):
            raise InputError(
                f"{words[0]} is not executable",
                f"Run chmod +x on it, or put its interpreter first, as in: python3 {words[0]}",
            )
        raise InputError(f"no such program: {words[0]}", "Check its name, or build it first.")
    return first, *(
        os.path.abspath(base / word)
        if os.path.normpath(word) not in supplied and os.path.isfile(base / word)
        else word
        for word in rest
    )
