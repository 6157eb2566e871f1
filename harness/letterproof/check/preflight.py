"""What must work before any student is graded, so that our failure is never their zero."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from shutil import which

from letterproof.check.submission import check_submission
from letterproof.languages.machine import SOURCE_SUFFIXES, TRIALS
from letterproof.languages.registry import language_of, languages
from letterproof.languages.tools import run_tool, succeeded
from letterproof.model.assignment import Assignment, File, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.submission import Submission
from letterproof.model.transcript import Step, Transcript
from letterproof.reports.styled import as_text
from letterproof.reports.terminal import View, report
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host

TOOL_OF = {name: trial.tool for name, trial in TRIALS.items()}
_ASKS_ONCE = Transcript("A trivial program", (Step(None, b"?"), Step(b"")))


def trivial_programs(assignment: Assignment, handed_in: Collection[str]) -> list[str]:
    """One for each language in use."""
    if assignment.parts:
        each = (trivial_programs(part, handed_in) for part in assignment.parts)
        return list(dict.fromkeys(name for names in each for name in names))
    names = assignment.submit or [*handed_in, next(iter(TRIALS))]
    return [
        trial.file
        for trial in TRIALS.values()
        if any(name.endswith(trial.suffixes) for name in names)
        # One student's stray file does not make its compiler a need of the whole class.
        and (assignment.submit or which(trial.tool))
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
            Runner(host), trial, Submission({name: File(TRIALS[name].source.encode())})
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
    for language in languages().values():
        language.check_provided(host, assignment)


def _same_build(assignment: Assignment, name: str) -> tuple[str, ...]:
    language = language_of([name])
    return language.trial_build(assignment.build, name) if language else ()
