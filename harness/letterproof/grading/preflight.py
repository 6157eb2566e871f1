"""What must work before any student is graded, so that our failure is never their zero."""

from collections.abc import Collection
from dataclasses import replace
from shutil import which

from letterproof.grading.check import check_own_program, check_submission
from letterproof.model.assignment import Assignment, File, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.results import Outcome
from letterproof.model.submission import Submission
from letterproof.model.transcript import Step, Transcript
from letterproof.programs.commands import CPP_SUFFIXES
from letterproof.programs.host import Host
from letterproof.reports.styled import as_text
from letterproof.reports.terminal import View, report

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
    bare = Assignment("", assignment.folder, limits=assignment.limits)
    for name in trivial:
        # The assignment's own compiler and options, since a wrong flag would fail everyone.
        build = _same_build(assignment, name)
        trial = Suite(replace(bare, build=build), (_ASKS_ONCE,), suite.folder)
        result = check_submission(host, trial, Submission({name: File(_TRIVIAL[name].encode())}))
        if not result.passed:
            raise HarnessError(
                f"a trivial program ({name}) fails here, so nobody was graded",
                as_text(report(result, View()))
                + 'Check "build" and "limits" in assignment.yaml, and run letterproof doctor.',
            )


def _same_build(assignment: Assignment, name: str) -> tuple[str, ...]:
    compiler, *words = assignment.build or ("",)
    is_cpp = "++" in compiler
    if name != ("main.cpp" if is_cpp else "main.c") or not (is_cpp or "cc" in compiler):
        return ()
    prefixes = ("-std", "-ansi", "-pedantic", "-W", "-f", "-O", "-l", "-m")
    options = [w for w in words if w.startswith(prefixes) and not w.startswith(("-Wl", "-Werror"))]
    return compiler, name, *options, "-o", "a.out"


def require_passing_reference(suite: Suite) -> None:
    if not any(transcript.graded for transcript in suite.transcripts):
        raise InputError("the suite has no graded case", 'Remove "graded: false" from some.')
    if suite.assignment.reference and not (result := check_own_program(suite)).passed:
        kind = HarnessError if result.verdict is Outcome.ERROR else InputError
        raise kind(
            "the reference fails its own suite, so nobody was graded",
            as_text(report(result, View(folder=suite.label))) + "Mend the suite or the reference.",
        )
