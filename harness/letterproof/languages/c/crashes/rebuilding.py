"""The same C or C++ program, built so that it reports its own memory errors."""

import os
import re
from dataclasses import replace

from letterproof.languages.c.crashes.sanitizer_reports import FRAME_FORMAT
from letterproof.languages.c.syntax import is_compiler
from letterproof.languages.commands import (
    C_SUFFIXES,
    CPP_SUFFIXES,
    program_for,
    sources,
)
from letterproof.languages.preparing import Prepared
from letterproof.languages.tools import build
from letterproof.model.assignment import MB, Assignment, Command
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program

_IN_THE_WAY = re.compile(r"-s|-static(-pie)?|-flto.*|-f(no-)?sanitize.*")
# The replay must get past a harmless error to reach the crash, so no check may be fatal.
_FLAGS = (
    *("-g", "-O0", "-w", "-U_FORTIFY_SOURCE", "-fsanitize=address,undefined"),
    *("-fsanitize-recover=address", "-fno-sanitize=return"),
)
_SHARED_OPTIONS = f"color=never:stack_trace_format='{FRAME_FORMAT}'"
_ADDRESS_OPTIONS = (
    "halt_on_error=0:handle_abort=1:handle_sigill=1:allocator_may_return_null=1"
    ":alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:print_legend=0:malloc_context_size=0"
)


def sanitized(host: Host, assignment: Assignment, prepared: Prepared) -> Program | None:
    """None if it is not C or C++, or does not build this way."""
    if not prepared.program or not prepared.build_command:
        return None
    command, run = prepared.build_command, prepared.program.command
    if os.path.basename(command[0]) == "make" and run[0].startswith("./"):
        command = _in_place_of_make(prepared, run[0])
    if not is_compiler(command[0]):
        return None
    kept = (word for word in command if not _IN_THE_WAY.fullmatch(word))
    outcome, files = build(host, (*kept, *_FLAGS), prepared.sources)
    program = program_for(run, assignment, files)
    if not outcome.ok or not program.limits.sanitized:
        return None
    limits = program.limits
    roomier = replace(
        limits,
        cpu=4 * limits.cpu + 5,
        wall=2 * limits.wall + 10,
        memory=2 * limits.memory + 512 * MB,
        output=limits.output + MB,
    )
    usual = program.environment["ASAN_OPTIONS"]
    environment = {
        "ASAN_OPTIONS": f"{usual}:{_ADDRESS_OPTIONS}:{_SHARED_OPTIONS}",
        "UBSAN_OPTIONS": f"print_stacktrace=1:{_SHARED_OPTIONS}",
    }
    return replace(program, limits=roomier, environment={**program.environment, **environment})


def _in_place_of_make(prepared: Prepared, target: str) -> Command:
    """A Makefile need not honour CFLAGS, but it echoes the sources and options that it uses."""
    words = prepared.build.log.split() if prepared.build else []
    echoed = [name for name in prepared.sources if name in map(os.path.normpath, words)]
    suffixes = C_SUFFIXES + CPP_SUFFIXES
    names = sources(echoed, suffixes) or sources(prepared.sources, suffixes)
    options = (w for w in words if re.fullmatch(r"-[DIl][\w./=+-]+|-std=[\w+]+|-pthread", w))
    compiler = "g++" if sources(names, CPP_SUFFIXES) else "gcc"
    return compiler, *names, *dict.fromkeys(options), "-lm", "-o", target
