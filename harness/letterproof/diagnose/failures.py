"""Hints that take another run. They add to the judge's, and never change a verdict."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from letterproof.channels.registry import channel_of
from letterproof.diagnose.context import Failure
from letterproof.diagnose.dice import other_draws
from letterproof.diagnose.input_habits import input_habit
from letterproof.judge.causes import alike
from letterproof.languages.crashes import CrashFinder
from letterproof.languages.preparing import Prepared
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Suite
from letterproof.model.errors import HarnessError
from letterproof.model.results import CaseResult, Hint, Verdict
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host

_CAUSES_DIAGNOSED = 5


@dataclass(frozen=True)
class Diagnoser:
    """Asked about the first case of each cause."""

    find: Callable[[Failure], Hint | None]
    holds_for_alike: bool = False  # its hint is also true of the other cases with that cause
    leads: bool = False  # it explains the judge's hints, and so is shown before them


def _crash_finder(subject: Subject) -> CrashFinder:
    prepared = subject.prepared
    return CrashFinder(subject.host, subject.assignment, prepared if prepared.build else None)


def _crash_site(failure: Failure) -> Hint | None:
    signal = failure.case.signal
    return failure.shared(_crash_finder).hint(failure.transcript, signal) if signal else None


def _input_habit(failure: Failure) -> Hint | None:
    case, transcript, subject = failure.case, failure.transcript, failure.subject
    if case.verdict is not Verdict.WRONG_OUTPUT or not channel_of(transcript).is_dialogue:
        return None
    sources = subject.prepared.sources
    return input_habit(subject.host, failure.program, sources, transcript, case.exchange)


DIAGNOSERS = (
    Diagnoser(_crash_site, holds_for_alike=True, leads=True),
    Diagnoser(_input_habit, holds_for_alike=True, leads=True),
    Diagnoser(other_draws, holds_for_alike=True, leads=True),
)


def diagnosed(
    runner: Runner, suite: Suite, prepared: Prepared, cases: Sequence[CaseResult]
) -> list[CaseResult]:
    """The cases, with what a rerun of each mistake shows."""
    transcripts = {transcript.name: transcript for transcript in suite.transcripts}
    program = prepared.program
    assert program
    made: dict[object, Any] = {}

    def ask(diagnoser: Diagnoser, case: CaseResult, host: Host) -> Hint | None:
        subject = Subject(host, suite.assignment, prepared)
        return diagnoser.find(Failure(subject, program, transcripts[case.name], case, made))

    hints = {case.name: case.hints for case in cases}
    for first, *others in _causes(cases):
        played = runner.program_key(program), transcripts[first.name].script.digest
        for diagnoser in DIAGNOSERS:
            key = diagnoser.find.__name__, played, first.verdict, first.exchange, first.difference
            with suppress(HarnessError, OSError):  # a hint must not cost a student the verdict
                if hint := runner.remember(key, partial(ask, diagnoser, first)):
                    for case in (first, *others) if diagnoser.holds_for_alike else (first,):
                        so_far = hints[case.name]
                        hints[case.name] = (hint, *so_far) if diagnoser.leads else (*so_far, hint)
    return [c if c.hints is hints[c.name] else replace(c, hints=hints[c.name]) for c in cases]


def _causes(cases: Sequence[CaseResult]) -> Iterator[list[CaseResult]]:
    """Hidden cases apart, so that nothing learnt from one is shown with a visible one."""
    for hidden in (False, True):
        yield from alike(case for case in cases if case.hidden == hidden)[:_CAUSES_DIAGNOSED]
