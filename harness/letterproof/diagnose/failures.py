"""Hints that take another run. They never change a verdict."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from letterproof.channels.registry import channel_of
from letterproof.diagnose.input_habits import input_habit
from letterproof.judge.causes import alike
from letterproof.languages.crashes import CrashFinder
from letterproof.languages.preparing import Prepared
from letterproof.model.assignment import Suite
from letterproof.model.errors import HarnessError
from letterproof.model.results import CaseResult, Hint, Verdict
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host

_CAUSES_DIAGNOSED = 3


def diagnosed(
    runner: Runner, suite: Suite, prepared: Prepared, cases: Sequence[CaseResult]
) -> list[CaseResult]:
    """The cases, with what a rerun of each mistake shows."""
    transcripts = {transcript.name: transcript for transcript in suite.transcripts}
    program = prepared.program
    assert program

    @cache
    def crashes(host: Host) -> CrashFinder:
        return CrashFinder(host, suite.assignment, prepared if prepared.build else None)

    def hint_for(case: CaseResult, host: Host) -> Hint | None:
        transcript = transcripts[case.name]
        if case.signal:
            return crashes(host).hint(transcript, case.signal)
        on_terminal = channel_of(transcript).is_dialogue
        if case.verdict is Verdict.WRONG_OUTPUT and on_terminal:
            return input_habit(host, program, prepared.sources, transcript, case.exchange)
        return None

    hints: dict[str, Hint] = {}
    # Apart, so that nothing learned from a hidden case is shown with a visible one.
    for hidden in (False, True):
        for first, *others in alike(c for c in cases if c.hidden == hidden)[:_CAUSES_DIAGNOSED]:
            transcript = transcripts[first.name]
            played = runner.program_key(program), transcript.script.digest
            key = "hint", played, first.verdict, first.exchange, first.difference
            with suppress(HarnessError, OSError):
                if hint := runner.remember(key, partial(hint_for, first)):
                    hints |= dict.fromkeys((case.name for case in (first, *others)), hint)
    return [replace(c, hints=(hints[c.name],)) if c.name in hints else c for c in cases]
