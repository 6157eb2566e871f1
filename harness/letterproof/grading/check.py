"""Checking one program against a suite."""

from dataclasses import replace
from pathlib import Path

from letterproof.grading.cases import own_program, run_cases
from letterproof.grading.preparing import prepare
from letterproof.grading.scores import score_cases, unscored, zero
from letterproof.grading.submissions import load_submission
from letterproof.model.assignment import Command, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.results import Result
from letterproof.model.submission import Submission
from letterproof.programs.commands import UnclearSubmission
from letterproof.programs.host import Host


def check(suite: Suite, submission: str | Path | None, command: Command) -> Result:
    if submission == "":
        raise InputError("the submission's name is empty", "Name a file or a folder.")
    if submission and command:
        raise InputError("both a submission and a command are named", "Name one of them.")
    if submission:
        return check_submission(suite, load_submission(Path(submission), suite.assignment))
    return check_own_program(suite, command)


def check_own_program(suite: Suite, command: Command = ()) -> Result:
    program = own_program(suite, command)
    with Host() as host:
        cases = run_cases(host, program, suite.transcripts, is_reference=not command)
        return score_cases(suite.assignment, list(cases))


def check_submission(suite: Suite, submission: Submission) -> Result:
    if submission.problem:
        return zero(suite.assignment, submission.problem)
    try:
        with Host() as host:
            result = _build_and_run(host, suite, submission)
            if not result.passed:
                host.require_space()
    except UnclearSubmission as problem:
        result = zero(suite.assignment, str(problem))
    except HarnessError as error:
        result = unscored(suite.assignment, error.problem)
    except OSError as error:
        result = unscored(suite.assignment, f"the grading machine failed: {error.strerror}")
    return replace(result, notes=submission.notes + result.notes)


def _build_and_run(host: Host, suite: Suite, submission: Submission) -> Result:
    assignment = suite.assignment
    prepared = prepare(host, assignment, submission)
    if prepared.program:
        cases = run_cases(host, prepared.program, suite.transcripts, is_reference=False)
        result = score_cases(assignment, list(cases))
    else:
        result = zero(assignment, "the build failed")
    return replace(result, build=prepared.build, compiler=prepared.compiler)
