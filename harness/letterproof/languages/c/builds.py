"""Compiling C and C++: the compiler's command line, rebuilds, and libraries of our own."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from letterproof.languages import included_by
from letterproof.languages.c import FACTS
from letterproof.languages.determinism import compiled_hook, sources_in
from letterproof.languages.preparing import as_argument, rebuild
from letterproof.languages.subject import CannotCheck, Compilation, Subject, listed
from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.model.files import File
from letterproof.sandbox.program import Program

_COMPILER = re.compile(r"(?:\w[\w.-]*-)?(?:gcc|cc|clang|[gc]\+\+|clang\+\+)(?:-[\d.]+)?")
_WITH_VALUE = ("-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter")
_DIALECT = (
    "-std=", "--std=", "-stdlib=", "-ansi", "-trigraphs", "-pthread", "-fopenmp", "-fpermissive",
    "-fsigned-char", "-funsigned-char", "-fms-extensions", "-fcoroutines", "-march=",
)  # fmt: skip
# These would spoil a rebuild that watches the program.
IN_THE_WAY = (
    "-s", "-static", "-static-pie", "-flto*", "-fsanitize*", "-fno-sanitize*", "-Werror*",
    "-pedantic-errors",
)  # fmt: skip
_NO_OBJECT = ("-E", "-M", "-MM", "-fsyntax-only")


def is_compiler(word: str) -> bool:
    """Return whether a word names gcc, or a compiler that takes gcc's options."""
    return bool(_COMPILER.fullmatch(os.path.basename(word)))


def meaning_options(command: Command) -> Iterator[str]:
    """Yield the options that decide what the source means."""
    words = iter(command[1:])
    for word in words:
        if word in _WITH_VALUE:
            yield from (word, next(words, ""))
        elif word.startswith(_WITH_VALUE + _DIALECT):
            yield word


def single_compilations(subject: Subject) -> Iterator[tuple[Compilation, str]]:
    """Yield each source that the build was seen to compile, after a command for it alone."""
    prepared = subject.prepared
    built = prepared.program.files if prepared.program else {}
    originals = {file.content: name for name, file in prepared.sources.items()}
    for each in prepared.compilations:
        if not is_compiler(each.command[0]) or any(word in _NO_OBJECT for word in each.command):
            continue
        compiler = (each.command[0], *meaning_options(each.command))
        for before, word in pairwise(each.command):
            if not word.endswith(FACTS.suffixes) or word.startswith("-") or before in _WITH_VALUE:
                continue
            name = each.file(word)
            if name not in prepared.sources:  # a copy counts, but what a generator wrote does not
                name = originals.get(built[name].content, "") if name in built else ""
            if name:
                path = as_argument(os.path.relpath(name, each.folder))
                yield Compilation((*compiler, path), each.folder), name


def require_all_seen(subject: Subject) -> None:
    """Raise CannotCheck if the build needs a source of the student's that it compiled unseen."""
    seen = {name for _, name in single_compilations(subject)}
    included = {name for file in subject.prepared.sources.values() for name in included_by(file)}
    # Nothing but a compiler minds these lines.
    alone, anywhere = b"#if !__INCLUDE_LEVEL__\n)\n#endif\n", b")\n"
    spoiled = {
        name: File((alone if os.path.basename(name) in included else anywhere) + file.content)
        for name, file in subject.own.items()
        if name.endswith(FACTS.suffixes) and name not in seen
    }
    if spoiled and not rebuild(subject, edited=spoiled).program:
        raise CannotCheck(f"the build was not seen to compile {listed(sorted(spoiled))}")


def can_preload() -> bool:
    """Return whether this machine can compile a library and preload it."""
    return sys.platform == "linux" and bool(_compiler())


def preloaded(program: Program, name: str) -> Program:
    """Return the program with a library of preloaded/. Raise HarnessError if that fails."""
    if not can_preload():
        remedy = "Install gcc." if sys.platform == "linux" else "Remove them from assignment.yaml."
        raise HarnessError(
            '"seed", "clock" and "sleep" need Linux and a C compiler for this program', remedy
        )
    library = compiled(f"preloaded/{name}.c", "-s", "-shared", "-Wl,--no-as-needed", "-ldl")
    return program.hiding({f"{name}.so": library})


def with_tmpfile(program: Program) -> Program:
    """Let the program, or one that it builds, call tmpfile() where /tmp is out of reach."""
    calls = (re.search(rb"tmpfile(64)?(\0| ?\()", file.content) for file in program.files.values())
    if not any(calls) or not can_preload():
        return program
    return preloaded(program, "tmpfile").with_variables(
        {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    )


@cache
def _compiler() -> str:
    return next(filter(None, map(shutil.which, ("gcc", "cc", "clang"))), "")


@cache
def compiled(path: str, *options: str) -> File:
    """Compile a file of ours. Raise HarnessError if that cannot be done here."""
    folder, name = os.path.split(path)
    if not _compiler():
        raise HarnessError(f"{name} needs a C compiler", "Install gcc.")
    command = (_compiler(), name, "-fPIC", "-U_FORTIFY_SOURCE", *options, "-o", "made")
    return compiled_hook(command, sources_in(f"c/{folder}"), lambda made: made["made"])
