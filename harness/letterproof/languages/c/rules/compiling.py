"""Compiling each source alone: a linked program would hold the C library's globals too."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from letterproof.languages.c.syntax import is_compiler
from letterproof.languages.commands import C_SUFFIXES, CPP_SUFFIXES, as_argument
from letterproof.languages.preparing import Prepared
from letterproof.languages.rules.authorship import Authorship
from letterproof.languages.rules.findings import CannotCheck, Finding
from letterproof.languages.tools import BUILD_LIMITS, run_tool, succeeded
from letterproof.model.assignment import Assignment, Command, Files
from letterproof.model.text import encode, shorten
from letterproof.sandbox.host import Host

if TYPE_CHECKING:
    from letterproof.languages.c.rules.debug_info import DebugInfo
    from letterproof.languages.c.rules.object_code import ObjectCode

_WITH_VALUE = ("-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter")
_DIALECT = (
    "-std=", "--std=", "-ansi", "-trigraphs", "-pthread", "-fopenmp", "-fpermissive",
    "-fsigned-char", "-funsigned-char", "-fms-extensions", "-fcoroutines", "-march=",
)  # fmt: skip
# Without builtins or glibc's ctype macros, a call keeps the name that the student wrote.
_OURS = ("-c", "-g", "-gdwarf-4", "-gz=none", "-O0", "-w", "-fno-builtin", "-D__NO_CTYPE")
_OUTPUT = ".letterproof.o"  # no submission holds a dot-file
_MOST_SOURCES = 100


@dataclass(frozen=True)
class Unit:
    source: str
    code: "ObjectCode"
    debug: "DebugInfo"


@dataclass(frozen=True)
class Compiled:
    units: tuple[Unit, ...] = ()
    problem: str = ""  # why some of the program is not among the units

    def search(self, find: Callable[[Unit], Iterable[Finding]]) -> list[Finding]:
        """A finding stands even if another source is unreadable; a clean result does not."""
        found: set[Finding] = set()
        problem = self.problem
        for unit in self.units:
            try:
                found.update(find(unit))
            except Exception:  # pyelftools raises many kinds, and `asm` can write any bytes
                problem = problem or _unreadable(unit.source)
        if problem and not found:
            raise CannotCheck(problem)
        return sorted(found)


def compile_sources(
    host: Host, assignment: Assignment, prepared: Prepared, authorship: Authorship
) -> Compiled:
    command = prepared.build_command
    direct = bool(command) and is_compiler(command[0])
    sources = _sources(assignment, prepared, authorship, direct)
    if not sources:
        return Compiled(problem="it needs C or C++ source that the build compiles")
    if len(sources) > _MOST_SOURCES:
        return Compiled(problem=f"there are more than {_MOST_SOURCES} source files")
    files = authorship.marked_sources()
    units: list[Unit] = []
    for source in sources:
        plain = "g++" if source.endswith(CPP_SUFFIXES) else "gcc"
        compiler = (command[0], *_kept_options(command)) if direct else (plain, "-I.")
        recording = run_tool(host, (*compiler, *_OURS, as_argument(source), "-o", _OUTPUT), files)
        if not succeeded(recording):
            if not direct and _is_included(source, prepared.sources):
                continue
            return Compiled(tuple(units), f"{shorten(source, 60)} does not compile on its own")
        try:
            units.append(_read(source, host.work.read(_OUTPUT, BUILD_LIMITS.file_size) or b""))
        except CannotCheck as reason:
            return Compiled(tuple(units), str(reason))
    return Compiled(tuple(units), "" if units else "no source file compiles on its own")


def _read(source: str, content: bytes) -> Unit:
    # pyelftools takes 80 ms to import, which only these rules should pay.
    from letterproof.languages.c.rules.debug_info import DebugInfo
    from letterproof.languages.c.rules.object_code import ObjectCode

    try:
        code = ObjectCode(content)
    except CannotCheck:
        raise
    except Exception:
        raise CannotCheck(_unreadable(source)) from None
    return Unit(source, code, DebugInfo(code))


def _unreadable(source: str) -> str:
    return f"the compiled form of {shorten(source, 60)} cannot be read"


def _sources(
    assignment: Assignment, prepared: Prepared, authorship: Authorship, direct: bool
) -> list[str]:
    """Those that hold the student's code. A stray old version that is not built is not judged."""
    command = prepared.build_command
    if not prepared.build or os.path.basename(command[0]) == "javac":
        return []
    built = sorted(name for name in prepared.sources if name.endswith(C_SUFFIXES + CPP_SUFFIXES))
    if direct:
        named = set(map(os.path.normpath, command))
        built = [name for name in built if name in named]
    elif assignment.submit:
        named = {*assignment.submit, *assignment.provide}
        named |= set(map(os.path.normpath, prepared.build.log.split()))  # make echoes its commands
        built = [name for name in built if name in named]
    # A student's header may be compiled only as a part of the instructor's source.
    if any(_is_included(name, assignment.provide) for name in authorship.own):
        return sorted(built, key=lambda name: name in assignment.provide)
    return [name for name in built if name in authorship.own]


def _is_included(name: str, files: Files) -> bool:
    base = re.escape(encode(os.path.basename(name)))
    pattern = re.compile(rb'#[ \t]*include[ \t]*["<](?:[^">\n]{0,200}/)?' + base + rb'[">]')
    return any(pattern.search(file.content) for other, file in files.items() if other != name)


def _kept_options(command: Command) -> Iterator[str]:
    """The options that decide what the source means."""
    words = iter(command[1:])
    for word in words:
        if word in _WITH_VALUE:
            yield from (word, next(words, ""))
        elif word.startswith(_WITH_VALUE + _DIALECT):
            yield word
