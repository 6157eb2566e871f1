"""Checking one program against a suite."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from letterproof.check.intake import load_submission
from letterproof.check.ledger import score_cases, under_rules, unscored, zero
from letterproof.check.secrets import require_no_server, view_for
from letterproof.diagnose.failures import diagnosed
from letterproof.diagnose.shrinking import shrunk
from letterproof.languages.commands import UnclearSubmission
from letterproof.languages.preparing import Prepared, prepare
from letterproof.languages.rules import check_rules
from letterproof.model.assignment import Command, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.results import CaseResult, Result
from letterproof.model.submission import Submission
from letterproof.runner.cases import own_program, run_cases
from letterproof.sandbox.choice import Containment, NoSandbox, choose
from letterproof.sandbox.host import Host

UNCONFINED = "No sandbox works here, so the program ran with your rights (see letterproof doctor)."


def check(
    suite: Suite,
    submission: str | Path | None,
    command: Command,
    *,
    sandbox: bool = True,
    shrink: bool = False,
) -> Result:
    if shrink and not suite.assignment.reference:
        raise InputError("--shrink needs a reference", 'Set "reference:" in assignment.yaml.')
    if submission == "":
        raise InputError("the submission's name is empty", "Name a file or a folder.")
    if submission and command:
        raise InputError("both a submission and a command are named", "Name one of them.")
    if not submission:
        return check_own_program(suite, command, shrink=shrink)
    if sandbox:
        require_no_server(suite)
    loaded = load_submission(Path(submission), suite.assignment)
    containment = Containment(view_for(suite))
    try:
        containment = choose(containment.view) if sandbox else containment
    except NoSandbox:
        loaded = replace(loaded, notes=(*loaded.notes, UNCONFINED))
    with containment.open() as host:
        result = check_submission(host, suite, loaded, shrink=shrink)
        if any(case.starved for case in result.cases):
            result = check_submission(host, suite, loaded, shrink=shrink)
    return replace(result, guards=containment.guards)


def check_own_program(suite: Suite, command: Command = (), *, shrink: bool = False) -> Result:
    program = own_program(suite, command)
    with Host() as host:
        cases = list(run_cases(host, program, suite, is_reference=not command))
        result = score_cases(suite.assignment, diagnosed(host, suite, Prepared(program), cases))
        return shrunk(host, suite, program, result) if shrink and command else result


def check_submission(
    host: Host,
    suite: Suite,
    submission: Submission,
    *,
    fail_fast: bool = False,
    shrink: bool = False,
) -> Result:
    """Never raises: the student's fault is a `fail`, and ours an `error`."""
    try:
        result = _build_and_run(host, suite, submission, fail_fast, shrink)
        if not result.passed:
            host.require_space()
    except UnclearSubmission as problem:
        result = zero(suite.assignment, str(problem))
    except HarnessError as error:
        result = unscored(suite.assignment, f"{error.problem}. {error.remedy}".rstrip(". "))
    except OSError as error:
        result = unscored(suite.assignment, f"the grading machine failed: {error.strerror}")
    return replace(result, sandbox=host.name, notes=submission.notes + result.notes)


def _until_failure(cases: Iterable[CaseResult]) -> Iterator[CaseResult]:
    for case in cases:
        yield case
        if case.failed:
            return


def _build_and_run(
    host: Host, suite: Suite, submission: Submission, fail_fast: bool, shrink: bool
) -> Result:
    assignment = suite.assignment
    if submission.problem:
        return zero(assignment, submission.problem)
    prepared = prepare(host, assignment, submission)
    rules = () if submission.executable else check_rules(host, assignment, submission, prepared)
    if prepared.program:
        cases = run_cases(host, prepared.program, suite, is_reference=False)
        if fail_fast:
            judged = list(_until_failure(cases))
        else:
            judged = diagnosed(host, suite, prepared, list(cases))
        result = under_rules(score_cases(assignment, judged), rules)
        result = shrunk(host, suite, prepared.program, result) if shrink else result
    else:
        result = zero(assignment, "the build failed")
    return replace(result, build=prepared.build, compiler=prepared.compiler, rules=rules)
