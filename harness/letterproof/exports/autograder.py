"""The autograder on Gradescope and GitHub, which tries its tools, and grades in time."""

import json
import os
import secrets
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from letterproof.courses.listing import folder_tree
from letterproof.courses.systems.classroom50 import work_in
from letterproof.languages.packages import major_versions
from letterproof.languages.rules import unchecked
from letterproof.languages.source import NO_PARSER, parser_loads
from letterproof.model.assignment import Assignment, Forgivable, RuleKind, Suite
from letterproof.model.errors import HarnessError, LetterproofError
from letterproof.model.files import MB, Files, Submission, write_whole
from letterproof.model.results import Outcome, Result, Verdict
from letterproof.reports.document import as_text
from letterproof.reports.github import annotations, classroom50_result, summary
from letterproof.reports.gradescope import Reveal, gradescope_results, without_manual
from letterproof.reports.report import report
from letterproof.runner.runner import Memo, Runner
from letterproof.sandbox.choice import NoSandbox, SandboxSpec, as_other_user, choose
from letterproof.sandbox.host import Host
from letterproof.sandbox.proc import read
from letterproof.sandbox.run import Run
from letterproof.score.ledger import unscored
from letterproof.submission import preflight
from letterproof.submission.checking import check_submission
from letterproof.submission.intake import load_submission, read_handin
from letterproof.submission.own_program import sandbox_if_any, view_for
from letterproof.suite.discovery import load_suite

OVERHEAD = 192 * MB  # for us, the supervisors and a language's runtime
_MEMORY_RULE = RuleKind.NO_MEMORY_ERRORS
_TOO_LATE = "the autograder ran out of time"
_CRAMPED = "the autograder has less memory than the assignment allows"
_MEMORY_FILES = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def main() -> None:
    """Grade the submission under Gradescope's folder. With --image, check the image."""
    root = Path(sys.argv[1])
    settings = json.loads((root / "source/autograder.json").read_text())
    try:
        suite = load_suite(root / "source/suite")
        # With no sandbox, /tmp could carry a hidden case's input into a later case's output.
        suite = replace(suite, transcripts=tuple(sorted(suite.transcripts, key=lambda t: t.hidden)))
        view = view_for(suite, [root])
        view = replace(view, readable=(*view.readable, Path("/proc")))  # no classmate runs here
        try:
            spec = choose(view)
        except NoSandbox:
            spec = as_other_user(view)
        if "--image" in sys.argv:
            with _tried_host(spec, suite, settings, {}) as host:
                _require_solved(host, suite, root / "source/solutions")
            return
        submission = load_submission(root / "submission", suite.assignment)
        with _tried_host(spec, suite, settings, submission.files) as host:
            for best in _results(host, suite, submission):
                results = gradescope_results(best, Reveal(settings["reveal"]))
                write_whole(root / "results/results.json", json.dumps(results).encode())
    except LetterproofError as error:
        sys.exit(f"error: {error}")  # the results file that run_autograder wrote stands
    # Only staff see standard output, so it shows the hidden cases in full.
    staff = f"Sandbox: {spec.name} ({', '.join(spec.guards)})\n"
    text = staff + as_text(report(best))
    sys.stdout.buffer.write(text.encode(errors="replace"))


def check_repository(suite: Suite) -> int:
    """Check the current folder, tell GitHub of it, and return the exit status."""
    # The log holds the student's text, and a command may start anywhere in a line.
    print(f"::stop-commands::{(token := secrets.token_hex())}", flush=True)
    settings = json.loads((suite.folder / "../autograder.json").read_bytes())
    work = work_in(folder_tree(Path()), suite.assignment)
    try:
        submission = read_handin(work, suite.assignment)
        with _tried_host(sandbox_if_any(suite), suite, settings, submission.files) as host:
            *_, result = _results(host, suite, submission)
    except LetterproofError as error:
        result = unscored(suite.assignment, str(error))
    result = without_manual(result)
    print(as_text(report(result)) + f"::{token}::")
    print(*annotations(result, suite.assignment, work.entries), sep="\n")
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        Path(path).write_text(summary(result), "utf-8")
    if result.score is None:
        return 3  # Classroom 50 then records an error, and no score
    if "SUBMISSION_TAG" not in os.environ:
        return 0 if result.passed else 1
    write_whole(Path("result.json"), json.dumps(classroom50_result(result, os.environ)).encode())
    write_whole(Path("release-body.md"), summary(result).encode())
    return 0


def fault_of(host: Host, part: Suite, solution: Submission) -> str:
    """Return the report of a solution that fails a case, or leaves a rule unchecked. Else ""."""
    result = check_submission(Runner(host), part, solution, explain=False)
    passes = result.cases and not any(case.failed for case in result.cases)
    is_sound = passes and result.verdict is not Outcome.ERROR
    return "" if is_sound else as_text(report(result))


def _require_solved(host: Host, suite: Suite, solutions: Path) -> None:
    for number, part in enumerate(suite.programs):
        path = solutions / str(number)
        if fault := path.exists() and fault_of(host, part, load_submission(path, part.assignment)):
            raise HarnessError(
                "the solution does not pass on this image, so a right submission would not",
                f"{fault}Export again, with --install for what is missing, or with more --minutes.",
            )


class _TimedHost(Host):
    """A host that stops at a deadline. What is then left is our error, and nobody's failure."""

    def __init__(self, sandbox_spec: SandboxSpec, seconds: float) -> None:
        super().__init__(sandbox_spec.visible, sandbox_spec.name)
        self.is_late = False
        timer = threading.Timer(seconds, self._stop)
        timer.daemon = True
        timer.start()

    def _stop(self) -> None:
        self.is_late = True
        self.interrupt()

    def start(self, *arguments: Any, **options: Any) -> AbstractContextManager[Run]:  # type: ignore[override]
        if self.is_late:
            raise HarnessError(_TOO_LATE)
        return super().start(*arguments, **options)


@contextmanager
def _tried_host(
    sandbox_spec: SandboxSpec, suite: Suite, settings: Mapping[str, Any], handed_in: Files
) -> Iterator[_TimedHost]:
    """Open a host, or raise HarnessError if its tools could fail a right submission."""
    if not parser_loads():  # slips would go unforgiven, and the grade would be too low
        raise HarnessError(NO_PARSER, "Run setup.sh again.")
    with closing(_TimedHost(sandbox_spec, settings["seconds"])) as host:
        found = major_versions(host, settings["versions"])
        for tool, version in settings["versions"].items():
            if found.get(tool) != version:
                raise HarnessError(f"the image lacks {tool} {version}", "Run setup.sh again.")
        languages = preflight.trivial_programs(suite.assignment, handed_in)
        for part in suite.programs:
            preflight.require_working_tools(host, part, languages)
        yield host


def _results(host: _TimedHost, suite: Suite, submission: Submission) -> Iterator[Result]:
    """Yield the best result so far, after each stage. An error counts only when it repeats."""
    best = unscored(suite.assignment, "nothing was run")
    for _ in range(2):
        for result in _stages(host, suite, submission):
            yield (best := max(replace(result, sandbox=host.name), best, key=_progress))
        if best.verdict is not Outcome.ERROR or host.is_late:
            return


def _progress(result: Result) -> tuple[bool, int]:
    return result.verdict != Outcome.ERROR, sum(c.verdict != Verdict.ERROR for c in result.cases)


def _stages(host: _TimedHost, suite: Suite, submission: Submission) -> Iterator[Result]:
    """Yield results as they get fuller: the cases, then all that needs a rebuild, then hints."""
    room = min((int(n) for n in map(read, _MEMORY_FILES) if n.strip().isdigit()), default=1 << 60)
    is_cramped = any(p.limits.memory > room - OVERHEAD for p in suite.assignment.programs)
    suite = replace(suite, assignment=_within(suite.assignment, max(room - OVERHEAD, 32 * MB)))
    bare = replace(suite, assignment=_without_rebuilds(suite.assignment))
    checked = partial(check_submission, Runner(host, Memo()), submission=submission, explain=False)
    unfinished = partial(replace, verdict=Outcome.ERROR)
    if suite.assignment.parts:  # every part's visible cases come before any hidden one
        checked(replace(bare, transcripts=tuple(c for c in suite.transcripts if not c.hidden)))
    played = checked(bare)
    if any(rule.kind is _MEMORY_RULE for p in suite.assignment.programs for rule in p.rules):
        pending = unchecked(_MEMORY_RULE, "the autograder did not get that far")
        played = replace(played, own_rules=(*played.own_rules, pending))
    if is_cramped and any(case.verdict is Verdict.MEMORY_LIMIT for case in played.cases):
        yield unfinished(played, summary=_CRAMPED)
        return
    yield unfinished(played, summary="the autograder was stopped before the end")
    if (result := checked(suite)).verdict is Outcome.ERROR or host.is_late:
        reason = _TOO_LATE if host.is_late else result.summary
        yield from (unfinished(each, summary=reason) for each in (played, result))
        return
    yield result
    if (explained := checked(suite, explain=True)).score == result.score:
        yield explained


def _within(settings: Assignment, memory: int) -> Assignment:
    """Lower the memory limit, so that we stop a program before the container is killed."""
    limits = replace(settings.limits, memory=min(settings.limits.memory, memory))
    return replace(settings, limits=limits, parts=tuple(_within(p, memory) for p in settings.parts))


def _without_rebuilds(settings: Assignment) -> Assignment:
    return replace(
        settings,
        rules=tuple(r for r in settings.rules if r.kind is not _MEMORY_RULE),
        leniency=tuple(each for each in settings.leniency if each.kind is not Forgivable.SLIPS),
        parts=tuple(map(_without_rebuilds, settings.parts)),
    )
