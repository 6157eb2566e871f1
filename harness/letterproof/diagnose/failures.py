"""Hints that take another run. They never change a verdict."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from letterproof.diagnose.input_habits import input_habit
from letterproof.languages.c.crashes import CrashFinder
from letterproof.languages.preparing import Prepared
from letterproof.model.assignment import Suite
from letterproof.model.errors import HarnessError
from letterproof.model.results import CaseResult, Hint, Verdict
from letterproof.model.transcript import Channel
from letterproof.reports.causes import by_cause
from letterproof.sandbox.host import Host

_CAUSES_DIAGNOSED = 3


def diagnosed(
    host: Host, suite: Suite, prepared: Prepared, cases: Sequence[CaseResult]
) -> list[CaseResult]:
    transcripts = {transcript.name: transcript for transcript in suite.transcripts}
    crashes = CrashFinder(host, suite.assignment, prepared if prepared.build else None)

    def hint_for(case: CaseResult) -> Hint | None:
        transcript = transcripts[case.name]
        if case.signal:
            return crashes.hint(transcript, case.signal)
        on_terminal = transcript.channel is Channel.TERMINAL
        if case.verdict is Verdict.WRONG_OUTPUT and on_terminal and prepared.program:
            return input_habit(host, prepared.program, prepared.sources, transcript, case.exchange)
        return None

    hints: dict[str, Hint] = {}
    # Apart, so that nothing learned from a hidden case is shown with a visible one.
    for hidden in (False, True):
        for group in by_cause(c for c in cases if c.hidden == hidden)[:_CAUSES_DIAGNOSED]:
            with suppress(HarnessError, OSError):
                if hint := hint_for(group[0]):
                    hints |= dict.fromkeys((case.name for case in group), hint)
    return [replace(c, hints=(hints[c.name],)) if c.name in hints else c for c in cases]
