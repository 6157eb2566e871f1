"""Checking one submission, or a command of the user's own, against a suite."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from letterproof.channels.play import Crowded
from letterproof.executor import ProcessPool, as_finished
from letterproof.explain.rerun import Explainer, with_code
from letterproof.explain.shrinking import short_input, shrunk
from letterproof.languages import UnclearSubmission
from letterproof.languages.preparing import first_error
from letterproof.languages.rules import as_meant_for, check_rules, listed_files_rule
from letterproof.languages.subject import Prepared
from letterproof.model.assignment import Assignment, Command, RuleKind, Suite, allowance_for_slips
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import Submission
from letterproof.model.ledger import Item, ItemKind, rounded
from letterproof.model.results import (
    CaseResult,
    Outcome,
    ProgramResult,
    Result,
    RuleResult,
    Verdict,
    by_mistake,
)
from letterproof.patch.search import STUCK, PatchSearch
from letterproof.runner.cases import play_cases, require_one_program
from letterproof.runner.commands import run_command
from letterproof.runner.runner import Entries, Memo, NotStored, Runner
from letterproof.sandbox.choice import NoSandbox, SandboxSpec, choose
from letterproof.sandbox.host import Host
from letterproof.score.causes import evidence_of
from letterproof.score.discrepancies import Play
from letterproof.score.ledger import scored, unscored
from letterproof.submission.intake import load_submission, share_of, unlisted
from letterproof.submission.own_program import (
    OwnProgram,
    own_program,
    require_no_server,
    view_for,
    with_tests,
)
from letterproof.submission.rebuilds import OF_TEXT, GradedPlays

_MOST_SHRUNK, _FEW_LINES = 5, 10
UNCONFINED = "No sandbox works here, so the program ran with your rights (see letterproof doctor)."


def check(
    suite: Suite,
    submission: str | Path | None,
    command: Command,
    memo: Memo | None = None,
    *,
    sandbox: bool = True,
    shrink: bool = False,
    explain: bool = True,
) -> Result:
    """Do what `letterproof check` does. A memo keeps the own program's build for the next call."""
    if shrink and not all(program.assignment.has_own_program for program in suite.programs):
        remedy = 'Set "sample:" in assignment.yaml.'
        raise InputError("--shrink needs a sample or a reference", remedy)
    if submission == "":
        raise InputError("the submission's name is empty", "Name a file or a folder.")
    if submission and command:
        raise InputError("both a submission and a command are named", "Name one of them.")
    is_built = submission or (not command and all(p.assignment.sample for p in suite.programs))
    suite = with_tests(suite, sandbox=sandbox) if is_built else replace(suite, runs_commands=False)
    if not submission:
        if command:
            require_one_program(suite)
        programs, plays = [], list[Play]()
        for part in suite.programs:
            with own_program(part, command, sandbox=sandbox, memo=memo) as own:
                done = check_own_program(own, _part_name(suite, part), explain=explain)
                if shrink and command:
                    done.shrink()
            programs.append(done.result)
            plays += done.plays
        return replace(scored(suite, programs, (), plays), sandbox=own.host.name, guards=own.guards)
    if sandbox:
        require_no_server(suite)
    loaded = load_submission(Path(submission), suite.assignment)
    if loaded.executable:
        require_one_program(suite)
    sandbox_spec = SandboxSpec(view_for(suite))
    try:
        sandbox_spec = choose(sandbox_spec.visible) if sandbox else sandbox_spec
    except NoSandbox:
        loaded = replace(loaded, notes=(*loaded.notes, UNCONFINED))
    with sandbox_spec.open() as host:
        for alone in (False, True):  # as under `grade`, so that the two give one verdict
            runner = Runner(host, alone=alone)
            result = check_submission(runner, suite, loaded, shrink=shrink, explain=explain)
            if result.verdict is not Outcome.ERROR:
                break
    return replace(result, sandbox=sandbox_spec.name, guards=sandbox_spec.guards)


def check_own_program(own: OwnProgram, name: str = "", *, explain: bool = True) -> "ProgramCheck":
    """Hold the user's or the suite's own program to the cases, but not to the rules."""
    built = ProgramResult(name, build=own.prepared.build, compiler=own.prepared.compiler)
    steps = ProgramCheck(own.runner, own.suite, own.prepared, built, own.is_reference)
    steps.add_cases(own.runner if explain else None)
    steps.run_commands()
    return steps


def check_submission(
    runner: Runner,
    suite: Suite,
    submission: Submission,
    *,
    fail_fast: bool = False,
    shrink: bool = False,
    explain: bool = True,
) -> Result:
    """Build, play and score a submission. Our failure is an `error`; only NotStored is raised."""
    programs, plays = [], list[Play]()

    def checked(part: Suite, share: Submission, name: str) -> ProgramResult:
        if share.problem:
            return ProgramResult(name, problem=share.problem)
        prepared = runner.prepare(part.assignment, share)
        built = _built(runner, part.assignment, share, prepared, name)
        if not prepared.program:
            return _with_lines(built, prepared, part.assignment)
        if fail_fast:
            for play in play_cases(runner, prepared.program, part, to_the_end=False):
                built = replace(built, cases=(*built.cases, play.case))
                if play.case.failed:
                    break
            return built
        steps = ProgramCheck(runner, part, prepared, built, is_reference=False)
        steps.grade(shrink=shrink, explain=explain)
        plays.extend(steps.plays)
        return _with_lines(steps.result, prepared, part.assignment)

    for part in suite.programs:
        name = _part_name(suite, part)
        share = share_of(submission, part.assignment) if name else replace(submission, notes=())
        try:
            found = checked(part, share, name)
            if runner.has_run and not scored(part, [found]).passed_all:
                runner.host.require_space()
        except UnclearSubmission as problem:
            found = ProgramResult(name, problem=str(problem))
        except HarnessError as error:
            found = ProgramResult(name, error=f"{error.problem}. {error.remedy}".rstrip(". "))
        except Crowded:
            found = ProgramResult(name, error="it ran out of time on a busy machine")
        except OSError as error:
            found = ProgramResult(name, error=f"the grading machine failed: {error.strerror}")
        cost = rounded(part.assignment.misnamed or 0)
        charge = partial(Item, ItemKind.DEDUCTION, part=name, cost=cost)
        charges = tuple(
            charge(f"Misnamed file: {wanted}", note=f"It was handed in as {given}.")
            for given, wanted in share.misnamed
        )
        remarks = share.notes + found.remarks
        programs.append(replace(found, charges=charges, misnamed=share.misnamed, remarks=remarks))
    result = scored(suite, programs, _rules_of_the_whole(suite.assignment, submission), plays)
    return replace(result, remarks=submission.notes + result.remarks)


def _part_name(suite: Suite, part: Suite) -> str:
    return part.assignment.name if suite.assignment.parts else ""


def _with_lines(result: ProgramResult, prepared: Prepared, assignment: Assignment) -> ProgramResult:
    """Quote the student's code for a build's first error, and for each broken rule."""
    own = {name: file for name, file in prepared.sources.items() if name not in assignment.provide}
    if result.build and (hint := first_error(result.build, prepared.language, own)):
        result = replace(result, build=replace(result.build, hints=(with_code(hint, own),)))
    rules = (replace(r, hints=tuple(with_code(h, own) for h in r.hints)) for r in result.rules)
    return replace(result, rules=tuple(rules))


def _built(
    runner: Runner, assignment: Assignment, submission: Submission, prepared: Prepared, name: str
) -> ProgramResult:
    """Return the result of the build, and of the rules that need no case."""
    result = ProgramResult(name, build=prepared.build, compiler=prepared.compiler)
    rules = tuple(
        replace(as_meant_for(prepared, rule, assignment), deduction=None, is_group=False)
        for rule in assignment.rules
        if rule.kind is not RuleKind.NO_MEMORY_ERRORS
        if not (assignment.is_part and rule.kind is RuleKind.ONLY_LISTED_FILES)
    )
    if submission.executable or not rules:
        return result
    found = runner.remember(
        ("rules", rules, assignment.run_settings, submission.files),
        lambda host: check_rules(host, replace(assignment, rules=rules), submission, prepared),
    )
    return replace(result, rules=found)


def _rules_of_the_whole(assignment: Assignment, submission: Submission) -> list[RuleResult]:
    """Check only-listed-files across the parts, since no part sees a file that none lists."""
    rules = [rule for rule in assignment.rules if rule.kind is RuleKind.ONLY_LISTED_FILES]
    if not assignment.parts or not rules:
        return []
    together = replace(
        assignment,
        submit=tuple(name for part in assignment.parts for name in part.submit),
        provide={name: file for part in assignment.parts for name, file in part.provide.items()},
    )
    stray = Submission(unlisted(assignment, submission.files))
    return [listed_files_rule(together, stray)] * len(rules)


class ProgramCheck(GradedPlays):
    """The steps that turn a program's plays into its result, with their explanations."""

    def grade(self, *, shrink: bool, explain: bool) -> None:
        """Take every step that a student's program gets."""
        verdicts, search, is_enough = {case.verdict for case in self._judged}, None, False
        may_have_slips = Verdict.ERROR not in verdicts and not verdicts.isdisjoint(OF_TEXT)
        if may_have_slips and allowance_for_slips(self._leniency):
            search = PatchSearch(self._runner, self._suite, self._prepared, self._judged)
            is_enough = self.forgive_slips(search)
        self.check_memory()
        # What staff forgive later must run nothing, so a program is explained once for its cases.
        key = "explained", self._runner.program_key(self._program)
        explainer = self._runner.recalling(key, self._suite.transcripts) if explain else None
        self.add_cases(explainer)
        is_wrong = self.result.slips or any(case.failed for case in self.result.cases)
        if explainer and is_wrong and may_have_slips:
            with suppress(HarnessError, OSError):  # a fix must not cost a student the verdict
                search = search or PatchSearch(explainer, self._suite, self._prepared, self._judged)
                self.add_fix(search, is_forgiven=is_enough)
        if shrink:
            self.shrink()
        if explainer and self._suite.assignment.has_own_program:
            self._shorten_inputs(explainer)
        self.run_commands()

    def add_cases(self, explainer: Runner | None) -> None:
        """Add the cases, and the evidence for their causes. With no runner they get no hints."""
        suite, plays = self._suite, self.plays
        found = evidence_of(suite, plays, self._leniency)
        if explainer:
            cases, evidence = Explainer(explainer, suite, self._builds).explained(plays, found)
        else:
            cases = [replace(p.case, compared=None) if p.case.compared else p.case for p in plays]
            evidence = [replace(each, case=replace(each.case, compared=None)) for each, _ in found]
        forgiven = {d.cause.id for play in plays for d in play.discrepancies if d.forgiven_by}
        pardons = frozenset(p.name for p in suite.assignment.pardons if p.causes & forgiven)
        self.result = replace(self.result, cases=(*cases,), evidence=(*evidence,), pardons=pardons)

    def run_commands(self) -> None:
        """Add a case for each command of a group, or for each of its tests."""
        assignment, cases = self._suite.assignment, list(self.result.cases)
        for group in self._suite.commands:
            whole, tests = run_command(self._runner, assignment.limits, group, self._program.files)
            for test, name in assignment.case_names(group).items():
                case = (tests or {}).get(test, whole)
                cases.append(replace(case, name=name, hidden=group.hidden))
        self.result = replace(self.result, cases=tuple(cases))

    def shrink(self) -> None:
        """Add a shortest input on which the program differs from the suite's own."""
        if any(case.failed for case in self.result.cases):
            with own_program(self._suite) as own:
                hosted = (self._runner.host, self._program), (own.host, own.program)
                self.result = shrunk(*hosted, self._suite, self.result)

    def _shorten_inputs(self, runner: Runner) -> None:
        """Cut down what must be typed to see each of the first mistakes, where that is much."""

        def search(case: CaseResult, host: Host) -> tuple[str, ...] | None:
            transcript = next(each for each in self._suite.transcripts if each.name == case.name)
            with own_program(self._suite) as own:
                hosted = (host, self._program), (own.host, own.program)
                return short_input(*hosted, self._suite, transcript, case)

        evidence = list(self.result.evidence)
        for shown, *_ in by_mistake(e for e in evidence if not e.case.hidden)[:_MOST_SHRUNK]:
            if len((case := shown.case).typed or ()) > _FEW_LINES and case.verdict not in STUCK:
                key = runner.program_key(self._program), case.typed, case.args, case.difference
                with suppress(HarnessError, InputError, OSError):  # there may be no sample here
                    typed = runner.remember(("short input", *key), partial(search, case))
                    case = replace(case, typed=typed)
                    evidence[evidence.index(shown)] = replace(shown, case=case)
        self.result = replace(self.result, evidence=tuple(evidence))


_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Job:
    """A submission to be checked in a worker, with what is stored for it."""

    submission: Submission
    stored: Entries | None = None  # None if nothing is to be stored either
    fail_fast: bool = False
    explain: bool = True
    alone: bool = False  # no other job runs meanwhile


@dataclass(frozen=True)
class Checked:
    """A job's result, with what to store for the next run."""

    result: Result
    to_store: Entries = field(default_factory=dict)


def check_job(suite: Suite, host: Host | None, job: Job) -> Checked:
    """Check one job. With no host, raise NotStored if anything would have to run."""
    memo = None if job.stored is None else Memo(job.stored)
    runner = Runner(host, memo, alone=job.alone)
    result = check_submission(
        runner, suite, job.submission, fail_fast=job.fail_fast, explain=job.explain
    )
    # When we have failed, nothing that ran meanwhile can be trusted.
    return Checked(result, memo.used if memo and result.verdict is not Outcome.ERROR else {})


_Jobs = Iterable[tuple[_Key, Job]]
_Checks = Iterator[tuple[_Key, Checked]]
_Futures = Iterator[tuple[_Key, Future[Checked]]]


def recall_all(
    suite: Suite, jobs: _Jobs[_Key], workers: int
) -> Iterator[tuple[_Key, Result | None]]:
    """Check the jobs from what is stored alone. One for which anything must run has no result."""
    if workers < 2:
        yield from ((key, _recalled(suite, job)) for key, job in jobs)
        return
    with ProcessPool(workers, suite) as pool:
        for key, future in as_finished(partial(pool.submit, _recalled), jobs, lambda: workers):
            yield key, None if future.exception() else future.result()


def _recalled(suite: Suite, job: Job) -> Result | None:
    try:
        return check_job(suite, None, job).result
    except NotStored:
        return None


def confirmed(
    suite: Suite, run: Callable[[_Jobs[_Key], bool], _Futures[_Key]], jobs: _Jobs[_Key]
) -> _Checks[_Key]:
    """Check the jobs side by side, and then once more, one at a time, those that end in an error.

    An error, which a timeout in doubt also is, counts only when it repeats with the machine to
    itself. `run` is told whether to run its jobs one at a time.
    """
    unsettled: dict[_Key, Job] = {}

    def noted() -> _Jobs[_Key]:
        for key, job in jobs:
            unsettled[key] = replace(job, alone=True)
            yield key, job

    for key, future in run(noted(), False):
        if not future.exception() and future.result().result.verdict is not Outcome.ERROR:
            unsettled.pop(key, None)
            yield key, future.result()
    for key, future in run(unsettled.items(), True):
        failed = unscored(suite.assignment, f"its worker failed: {future.exception()}")
        yield key, Checked(failed) if future.exception() else future.result()


def check_all(
    suite: Suite, sandbox_spec: SandboxSpec, jobs: _Jobs[_Key], workers: int
) -> _Checks[_Key]:
    """Check the jobs on this machine, and yield them in the order in which they are settled."""

    def run(jobs: _Jobs[_Key], alone: bool) -> _Futures[_Key]:
        size = 1 if alone else workers
        with ProcessPool(size, suite, open_host=sandbox_spec.open) as pool:
            yield from as_finished(partial(pool.submit, check_job), jobs, lambda: size)

    return confirmed(suite, run, jobs)
