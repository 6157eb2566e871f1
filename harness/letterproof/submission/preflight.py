"""What must work before any student is graded, so that our failure is charged to nobody."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from shutil import which

from letterproof.languages import SOURCE_SUFFIXES, TRIALS
from letterproof.languages.language import language_of, languages
from letterproof.languages.preparing import run_tool, succeeded
from letterproof.model.assignment import Assignment, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import File, Submission
from letterproof.model.results import Outcome, Result
from letterproof.model.transcript import Step, Transcript
from letterproof.reports.document import as_text
from letterproof.reports.report import ReportOptions, report
from letterproof.runner.runner import Memo, NotStored, Runner
from letterproof.sandbox.host import Host
from letterproof.score.ledger import scored
from letterproof.submission.checking import check_own_program, check_submission
from letterproof.submission.own_program import OwnProgram, own_program, own_program_on

_ASKS_ONCE = Transcript("A trivial program", (Step(None, b"?"), Step(b"")))


def trivial_programs(assignment: Assignment, handed_in: Collection[str]) -> list[str]:
    """Return the name of a trivial program for each language in use."""
    # One student's stray file does not make its compiler a need of the whole class.
    found = {
        trial.file: None
        for part in assignment.programs
        for trial in TRIALS.values()
        if any(n.endswith(trial.suffixes) for n in part.submit or [*handed_in, next(iter(TRIALS))])
        and (part.submit or which(trial.tool))
    }
    return list(found)


def require_working_tools(host: Host, suite: Suite, trivial: Collection[str]) -> None:
    """Raise an error unless the assignment's tools work and each trivial program passes."""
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
        language = language_of([name])
        build = language.trial_build(assignment.build, name) if language else ()
        trial = Suite(replace(bare, build=build), (_ASKS_ONCE,), suite.folder)
        submission = Submission({name: File(TRIALS[name].source.encode())})
        result = check_submission(Runner(host), trial, submission)
        if not result.passed:
            raise HarnessError(
                f"a trivial program ({name}) fails here, so nobody was graded",
                as_text(report(result))
                + 'Check "build" and "limits" in assignment.yaml, and run letterproof doctor.',
            )


def _require_sound_build(host: Host, assignment: Assignment) -> None:
    """Check the instructor's part of the build: the files that it names, and provided sources."""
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


def graded_cases(suite: Suite) -> tuple[Transcript, ...]:
    """Return the graded cases, or raise InputError if the suite has none."""
    if not ((graded := tuple(case for case in suite.transcripts if case.graded)) or suite.commands):
        raise InputError("the suite has no graded case", 'Remove "graded: false" from some.')
    return graded


def require_passing_reference(suite: Suite, memo: Memo | None = None) -> None:
    """Raise an error if the sample or reference of any part fails its own suite."""
    for part in _with_reference(suite):
        with own_program(part, memo=memo) as own:
            require_pass(_checked(own), suite, "sample" if part.assignment.sample else "reference")


def require_pass(result: Result, suite: Suite, what: str) -> None:
    """Raise an error, with the report, unless this program of the instructor's has passed."""
    if not result.passed_all:
        kind = HarnessError if result.verdict is Outcome.ERROR else InputError
        details = as_text(report(result, ReportOptions(folder=suite.label)))
        raise kind(f"the {what} fails its own suite", f"{details}Mend the suite or the {what}.")


def reference_passed(suite: Suite, memo: Memo) -> bool:
    """Return whether stored recordings alone show that each reference passes."""
    programs = (own_program_on(Runner(None, memo), part) for part in _with_reference(suite))
    try:
        return all(_checked(own).passed_all for own in programs)
    except (NotStored, InputError):
        return False


def _with_reference(suite: Suite) -> list[Suite]:
    graded_cases(suite)
    parts = replace(suite, runs_commands=False).programs  # `with_tests` tries those
    return [p for p in parts if p.assignment.has_own_program and p.transcripts]


def _checked(own: OwnProgram) -> Result:
    done = check_own_program(own)
    return scored(own.suite, [done.result], (), done.plays)
