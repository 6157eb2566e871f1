"""From a submission to a program that can be run."""

import os
import re
from dataclasses import dataclass, field, replace

from letterproof.languages.commands import (
    SOURCE_SUFFIXES,
    UnclearSubmission,
    commands_for,
    program_for,
)
from letterproof.languages.tools import build, tool_version
from letterproof.model.assignment import Assignment, Command, Files
from letterproof.model.errors import HarnessError
from letterproof.model.results import Build
from letterproof.model.submission import BINARY_MARKS, Submission
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program


@dataclass(frozen=True)
class Prepared:
    program: Program | None  # None if the build failed
    build: Build | None = None
    compiler: str | None = None
    build_command: Command = ()
    sources: Files = field(default_factory=dict)  # the folder as the build found it


def prepare(host: Host, assignment: Assignment, submission: Submission) -> Prepared:
    if submission.executable:
        files = {**assignment.provide, **submission.files}
        return Prepared(program_for((f"./{submission.executable}",), assignment, files))
    # An old binary beside the source must never be what is graded.
    own = {n: f for n, f in submission.files.items() if not f.content.startswith(BINARY_MARKS)}
    build_command, run = commands_for(assignment, {**own, **assignment.provide})
    target = os.path.normpath(run[0]) if run[0].startswith("./") else None
    if build_command and target and target not in assignment.submit:
        own.pop(target, None)
    sources = {**own, **assignment.provide}
    if not build_command:
        named = [target, *(word for word in run[1:] if word.endswith(SOURCE_SUFFIXES))]
        for name in filter(None, named):
            if not os.path.isabs(name) and os.path.normpath(name) not in sources:
                raise UnclearSubmission(f"{name} is missing")
        if target:  # a script loses its mode on the way through a zip
            sources[target] = replace(sources[target], executable=True)
        return Prepared(program_for(run, assignment, sources), sources=sources)
    compiler = tool_version(host, build_command[0])
    outcome, built = build(host, build_command, sources)
    own_makefile = any("makefile" in name.lower() for name in own if name not in assignment.provide)
    if not own_makefile and re.search(r"(?m)^make.* Error 127$", outcome.log):
        raise HarnessError("the provided Makefile needs a missing program", outcome.log[-300:])
    # Under any other build, a missing program is a mistake in the assignment's own commands.
    if outcome.ok and target and target not in built and build_command[0] == "make":
        outcome = replace(outcome, ok=False, log=f"{outcome.log}The build made no {run[0]}.\n")
    program = program_for(run, assignment, built) if outcome.ok else None
    return Prepared(program, outcome, compiler, build_command, sources)
