"""Explaining a program's failures: hints from their text, and from a rerun of each mistake."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from letterproof.explain.hints import with_hints
from letterproof.explain.rerun import (
    HABITS,
    LINES,
    Failure,
    crash_site,
    signal_hint,
    uninitialised,
    with_code,
)
from letterproof.explain.suspect import Suspects, suspects
from letterproof.languages.subject import Prepared, Subject
from letterproof.model.assignment import Suite
from letterproof.model.errors import HarnessError
from letterproof.model.results import CaseResult, Evidence, Hint, Verdict, by_mistake, easiest_first
from letterproof.model.transcript import Transcript
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host
from letterproof.score.discrepancies import Play
from letterproof.score.verdict import script_until

MOST_REPLAYS = 12  # of crashes; for the visible cases, and as many for the hidden
_MISTAKES_DIAGNOSED = 5  # likewise
_PASSES_TRIED, _MANY_INPUTS = 6, 30


@dataclass(frozen=True)
class Explainer:
    """Finds the hints for one program. No hidden case decides what is shown with a visible one."""

    runner: Runner
    suite: Suite
    builds: Mapping[bool, Prepared]  # that which played the visible cases, and the hidden
    _made: dict[int, dict[object, Any]] = field(default_factory=dict)  # for each build

    def explained(
        self, plays: Sequence[Play], evidence: Sequence[tuple[Evidence, Play]]
    ) -> tuple[list[CaseResult], list[Evidence]]:
        """Return the cases and the evidence with their hints."""
        transcripts = {play.case.name: play.transcript for play in plays}
        cases = self._with_crash_sites([play.case for play in plays], transcripts)
        shown = self._with_crash_sites([each.case for each, _ in evidence], transcripts)
        # The hints from reruns: by the name of a case, and by the cause of some evidence.
        habits, lines = (defaultdict[object, list[Hint]](list) for _ in range(2))
        isolated = {each.cause: play for each, play in evidence}
        suspected: Suspects = {}
        with suppress(HarnessError, OSError, RecursionError):
            suspected = suspects(self.runner, self.suite, self.builds[False], plays)
        for hidden in (False, True):
            mistakes = by_mistake(each for each, _ in evidence if each.case.hidden == hidden)
            mistakes.sort(key=lambda own: own[0].cause.formatting)  # those cost least
            for mistake in mistakes[:_MISTAKES_DIAGNOSED]:
                own, play = mistake[0], isolated[mistake[0].cause]
                causes = {each.cause for each, _ in evidence if each.mistake == own.mistake}
                case = replace(play.case, causes=(own.cause,))
                for finders, found in (HABITS, habits), (LINES, lines):
                    hints = (self._ask(find, case, play.transcript) for find in finders)
                    found[own.cause] += filter(None, hints)
                suspect = suspected.get((transcripts[own.case.name].digest, own.cause.key))
                # A crash, or a habit such as other random numbers, makes right lines look wrong.
                misleads = habits[own.cause] or case.verdict is Verdict.CRASH
                if suspect and not hidden and (suspect.edit or not misleads):
                    lines[own.cause].insert(0, suspect)
                lines[own.case.name] += lines[own.cause] if own.is_first else ()
                for case in cases:
                    if case.failed and case.hidden == hidden and causes & {*case.causes[:1]}:
                        habits[case.name] += habits[own.cause]
        # A few passes are tried for luck, chosen in a way that other cases seldom change.
        passed = [(transcripts[c.name].script, c) for c in cases if c.verdict is Verdict.PASS]
        passed.sort(key=lambda each: (len(each[0].inputs) > _MANY_INPUTS, each[0].digest))
        for _, case in passed[:_PASSES_TRIED] if self.builds[False].compilations else ():
            if luck := self._ask(uninitialised, case, transcripts[case.name]):
                lines[case.name].append(luck)
        cases = [self._finished(case, habits[case.name], lines[case.name]) for case in cases]
        told = [
            replace(each, case=self._finished(case, habits[each.cause], lines[each.cause]))
            for (each, _), case in zip(evidence, shown, strict=True)
        ]
        return cases, [*told, *_other_crash_sites(cases, told)]

    def _ask(
        self, find: Callable[[Failure], Hint | None], case: CaseResult, transcript: Transcript
    ) -> Hint | None:
        """Rerun a failure, or recall that. A hint must not cost a student the verdict."""
        prepared = self.builds[case.hidden]
        program, made = prepared.program, self._made.setdefault(id(prepared), {})
        assert program

        def run(host: Host) -> Hint | None:
            subject = Subject(host, self.suite.assignment, prepared)
            return find(Failure(subject, program, transcript, case, made))

        played = self.runner.program_key(program), transcript.script.digest
        # Where a program crashes does not depend on what it should have printed.
        outcome = case.signal if find is crash_site else (case.verdict, case.difference)
        with suppress(HarnessError, OSError):
            return self.runner.remember((find.__name__, played, case.exchange, outcome), run)
        return None

    def _with_crash_sites(
        self, cases: Sequence[CaseResult], transcripts: Mapping[str, Transcript]
    ) -> list[CaseResult]:
        """Give each case that a signal ended its site or, past the budget, the signal's meaning."""
        found: dict[bool, dict[object, Hint | None]] = {False: {}, True: {}}
        told = list(cases)
        for index, case in enumerate(cases):
            if case.signal:
                sites, transcript = found[case.hidden], transcripts[case.name]
                run = script_until(transcript, case.exchange).digest, case.signal
                if run not in sites and len(sites) < MOST_REPLAYS:
                    sites[run] = self._ask(crash_site, case, transcript)
                told[index] = replace(case, hints=(sites.get(run) or signal_hint(case.signal),))
        return told

    def _finished(self, case: CaseResult, habits: list[Hint], lines: list[Hint]) -> CaseResult:
        case = with_hints(case, of_text=not habits)  # what it does to the text is no other mistake
        if not (hints := (*habits, *case.hints, *lines)):
            return case
        sources, provided = self.builds[case.hidden].sources, self.suite.assignment.provide
        own = {name: file for name, file in sources.items() if name not in provided}
        return replace(case, hints=tuple(with_code(hint, own) for hint in hints))


def _other_crash_sites(
    cases: Sequence[CaseResult], evidence: Sequence[Evidence]
) -> Iterator[Evidence]:
    """Yield evidence for each further line that crashes, though its cause is the same."""

    def site(case: CaseResult) -> object:
        return next(((hint.file, hint.line) for hint in case.hints if hint.line), None)

    seen = {None, *(site(mistake[0].case) for mistake in by_mistake(evidence))}
    for case in easiest_first(case for case in cases if case.verdict is Verdict.CRASH):
        if site(case) not in seen and case.causes:
            seen.add(site(case))
            yield Evidence(replace(case, causes=case.causes[-1:]), -len(seen))
