"""What must work before any student is graded, so that our failure is never their zero."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from shutil import which

from letterproof.check.submission import check_submission
from letterproof.languages.c.syntax import is_compiler
from letterproof.languages.commands import C_SUFFIXES, CPP_SUFFIXES, SOURCE_SUFFIXES, sources
from letterproof.languages.tools import build, run_tool, succeeded
from letterproof.model.assignment import Assignment, File, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.submission import Submission
from letterproof.model.transcript import Step, Transcript
from letterproof.reports.styled import as_text
from letterproof.reports.terminal import View, report
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host

_TRIVIAL = {
    "main.c": '#include <stdio.h>\nint main(void) { printf("?"); getchar(); return 0; }\n',
    "main.cpp": '#include <iostream>\nint main() { std::cout << "?"; std::cin.get(); }\n',
    "main.py": 'import sys\nprint("?", end="", flush=True)\nsys.stdin.readline()\n',
    "Main.java": "class Main { public static void main(String[] a) throws Exception {\n"
    'System.out.print("?"); System.in.read(); } }\n',
}
TOOL_OF = {"main.c": "gcc", "main.cpp": "g++", "main.py": "python3", "Main.java": "javac"}
_ASKS_ONCE = Transcript("A trivial program", (Step(None, b"?"), Step(b"")))


def trivial_programs(assignment: Assignment, handed_in: Collection[str]) -> list[str]:
    """One for each language in use."""
    if assignment.parts:
        each = (trivial_programs(part, handed_in) for part in assignment.parts)
        return list(dict.fromkeys(name for names in each for name in names))
    names = assignment.submit or [*handed_in, "main.c"]
    return [
        trivial
        for trivial, tool in TOOL_OF.items()
        if any(name.endswith(CPP_SUFFIXES if tool == "g++" else trivial[4:]) for name in names)
        # One student's stray file does not make its compiler a need of the whole class.
        and (assignment.submit or which(tool))
    ]


def require_working_tools(host: Host, suite: Suite, trivial: Collection[str]) -> None:
    assignment = suite.assignment
    for command in filter(None, (assignment.build, assignment.run)):
        host.find(command[0])
    for folder in assignment.readable:
        if not succeeded(run_tool(host, ("ls", "-H", str(folder.resolve())), {})):
            raise HarnessError(
                f"a submission cannot read {folder}", "Let every user read it and reach it."
            )
    _require_sound_build(host, assignment)
    bare = Assignment("", assignment.folder, limits=assignment.limits)
    for name in trivial:
        # The assignment's own compiler and options, since a wrong flag would fail everyone.
        trial = Suite(
            replace(bare, build=_same_build(assignment, name)), (_ASKS_ONCE,), suite.folder
        )
        result = check_submission(
            Runner(host), trial, Submission({name: File(_TRIVIAL[name].encode())})
        )
        if not result.passed:
            raise HarnessError(
                f"a trivial program ({name}) fails here, so nobody was graded",
                as_text(report(result, View()))
                + 'Check "build" and "limits" in assignment.yaml, and run letterproof doctor.',
            )


def _require_sound_build(host: Host, assignment: Assignment) -> None:
    """The instructor's part of the build: the files that it names, and the provided sources."""
    present = {*assignment.submit, *assignment.provide}
    for word in assignment.build[1:] if assignment.submit else ():
        is_source = word.endswith(SOURCE_SUFFIXES) and re.fullmatch(r"[\w.][\w./-]*", word)
        if is_source and os.path.normpath(word) not in present:
            raise InputError(
                f'"build" names {word}, which nobody hands in, so nobody was graded',
                'List it under "submit" or "provide" in assignment.yaml.',
            )
    compiler, *options = assignment.build or ("gcc",)
    options = [word for word in options if word.startswith(("-std", "-ansi", "-D", "-I"))]
    for name in sources(assignment.provide, C_SUFFIXES + CPP_SUFFIXES):
        if not is_compiler(compiler) or "-I" in options:
            return
        outcome, _ = build(host, (compiler, *options, "-fsyntax-only", name), assignment.provide)
        # A missing header may be one that students write.
        if not outcome.ok and "No such file" not in outcome.log and "not found" not in outcome.log:
            raise InputError(f"the provided {name} does not compile", outcome.log)


def _same_build(assignment: Assignment, name: str) -> tuple[str, ...]:
    compiler, *words = assignment.build or ("",)
    is_cpp = "++" in compiler
    if name != ("main.cpp" if is_cpp else "main.c") or not is_compiler(compiler):
        return ()
    prefixes = ("-std", "--", "-ansi", "-pedantic", "-W", "-f", "-O", "-l", "-m")
    options = [w for w in words if w.startswith(prefixes) and not w.startswith(("-Wl", "-Werror"))]
    return compiler, name, *options, "-o", "a.out"
