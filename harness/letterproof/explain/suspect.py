"""The line that most probably holds a mistake of behaviour, found from the visible cases alone.

Lines are weighed by the cases that pass and fail through them. Small edits to the heaviest are
tried on one failing case, and those that mend it on the rest. Only counts bound the work.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import sqrt
from typing import TYPE_CHECKING

from letterproof.channels.play import play
from letterproof.explain.hints import ENDLESS, line_of
from letterproof.languages.events import LOG, Passed, Relation, Role, Site, read_log
from letterproof.languages.language import languages, uncaught_in
from letterproof.languages.preparing import rebuild
from letterproof.languages.source import parser_loads
from letterproof.languages.subject import Place, Prepared, Subject, listed
from letterproof.model.assignment import Sleep, Suite
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB
from letterproof.model.results import SUSPECT, Hint, Verdict
from letterproof.model.text import shorten
from letterproof.patch.search import edits_between
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.score.causes import compared
from letterproof.score.discrepancies import Discrepancy, Play
from letterproof.score.verdict import expecting, judge, script_until

if TYPE_CHECKING:
    from letterproof.languages.instrument import Switched, Variant

_FAILURES_WATCHED, _PASSES_WATCHED = 6, 10
_MOST_TRIALS = 120  # of edits on one case
_MOST_RECHECKS = 12  # on other cases, of the edits that mend that one
_FUELS, _SPARE_FUEL = (1_000, 30_000), 4  # probes that the first case may pass
_MOST_FUEL = 300_000  # for any other
_FOR_THE_LATEST = 0.1  # added to a weight from 0 to 1, for what ran after the last input
_STANDS_OUT = 0.9
_IN_VAIN, _NEARLY = 0.9, 0.98  # what an edit that fails leaves of the weight of those beside it

_Way = tuple[int, bool, int]  # a site, its outcome, and how its operands lay
_Weights = Mapping[_Way, float]
Suspects = Mapping[tuple[str, tuple[str, ...]], Hint]  # by a case's digest and a cause's key


def suspects(runner: Runner, suite: Suite, prepared: Prepared, plays: Sequence[Play]) -> Suspects:
    """Search for the line, or recall that."""
    visible = [p for p in plays if p.case.graded and not p.case.hidden]
    is_sought = prepared.language in languages() and any(map(_misbehaviour, visible))
    if not prepared.program or not is_sought or not parser_loads():
        return {}
    cases = frozenset(each.transcript.digest for each in visible)
    key = SUSPECT, runner.program_key(prepared.program), prepared.sources, suite.assignment.leniency

    def search(host: Host) -> Suspects:
        from letterproof.languages.instrument import switched  # needs tree-sitter

        shown = replace(suite, transcripts=tuple(each.transcript for each in visible))
        subject, alone = Subject(host, suite.assignment, prepared), compared(shown, visible)
        # An edited program could do what its author never meant, so it needs a sandbox.
        built = host.is_confined and any(map(_misbehaviour, alone)) and switched(subject)
        with suppress(ValueError):  # the program can write anything into its log
            return _Search(subject, shown, built, alone).hints() if built else {}
        return {}

    try:
        found = runner.remember((*key, sorted(cases)), search)
    except HarnessError:  # nothing may run now, but what held before a case was dropped still does
        found = {}
    first_cases, first_found = runner.remember(key, lambda _: (cases, found))
    now_hidden = first_cases & {p.transcript.digest for p in plays if p.case.hidden}
    return first_found if cases < first_cases and not now_hidden and not found else found


def _is_of_text(difference: Discrepancy) -> bool:
    """Return whether a string literal is likely to be behind it, of which a fix says more."""
    return difference.cause.formatting or difference.cause.kind in ("spelling", "look-alike")


def _misbehaviour(case: Play) -> Discrepancy | None:
    return next((d for d in case.unforgiven() if case.case.failed and not _is_of_text(d)), None)


class _Search:
    """One program's switched build, with what it does in a few cases that fail and that pass."""

    def __init__(
        self, subject: Subject, suite: Suite, built: "Switched", plays: Sequence[Play]
    ) -> None:
        self._subject, self._suite, self._built, self._plays = subject, suite, built, plays
        failing = sorted(filter(_misbehaviour, plays), key=_effort)
        passing = [p for p in plays if p.recording and not _misbehaviour(p)]
        self._first, self._failing = failing[0], _spread(failing, _FAILURES_WATCHED)
        self._cause = next(d.cause for d in self._first.unforgiven() if not _is_of_text(d))
        self._passing = _spread(passing, _PASSES_WATCHED)
        # Where the text is wrong as well, a case is followed past its first difference.
        found = (each for p in plays for each in p.discrepancies)
        self._goes_on = any(each.forgiven_by or _is_of_text(each) for each in found)
        self._bears: set[Place] = set()  # the lines where an edit changed just what is wrong

    def hints(self) -> Suspects:
        """Return the hint, worded for each place where it holds."""
        if not (fuel := next(filter(self._fails_alike, _FUELS), 0)):
            return {}
        logs = {p.case.name: self._log(p, fuel) for p in (*self._failing, *self._passing)}
        ways, sites = self._weighed(logs), self._built.sites
        lines = {sites[way[0]].place: ways[way] for way in sorted(ways, key=ways.__getitem__)}
        mend, passes = self._mend(lines, _SPARE_FUEL * fuel)
        if not (place := mend.place if mend else self._outstanding(lines)):
            return {}
        edit, claim = None, "It is the likeliest place, but that is not certain."
        if mend and passes:
            [edit] = edits_between(self._subject.own, mend.applied_to(self._subject.own))
            claim = "A small change to it makes every visible case pass."
        hint, hints = Hint(SUSPECT, "", place.file, place.line, (), bool(edit), edit), {}
        edits = [mend] if mend else [v for v in self._built.variants if v.place == place]
        what = "the condition on " if any(each.is_in_condition for each in edits) else ""
        for case in self._plays:
            seen = _values(sites, place, logs.get(case.case.name, ()), ways) if what else ""
            text = " ".join(filter(None, (f"Look at {what}{line_of(place)}.", seen, claim)))
            for each in case.unforgiven():
                if edit or each.cause == self._cause or (mend and not _is_of_text(each)):
                    hints[case.transcript.digest, each.cause.key] = replace(hint, text=text)
        return hints

    def _played(self, case: Play, program: Program) -> Play:
        program, transcript = _pinned(program, case), case.transcript
        leniency, goes_on = self._suite.assignment.leniency, self._goes_on
        expectation = expecting(transcript, leniency, to_the_end=goes_on)
        run = play(self._subject.host, program, transcript.script, expectation, to_the_end=goes_on)
        uncaught = uncaught_in(run, program)
        result = judge(transcript, run, program.limits, leniency, uncaught)
        return compared(self._suite, [Play(transcript, result, run, program.limits, uncaught)])[0]

    def _misbehaves(self, case: Play) -> bool:
        return bool(_misbehaviour(case)) if self._goes_on else case.case.failed

    def _fails_alike(self, fuel: int) -> bool:
        """Return whether probes and this much fuel leave the first case's failure as it was."""
        again, first = self._played(self._first, self._built.acting_as(None, fuel)), self._first
        if first.case.verdict in ENDLESS:
            is_stopped = again.case.failed and again.case.verdict is not Verdict.TIMEOUT
            return is_stopped and again.case.exchange == first.case.exchange
        return _symptom(again) == _symptom(first)

    def _log(self, case: Play, fuel: int) -> list[Passed]:
        """Return what the program does in a case, as far as its first misbehaviour."""
        host, fuel = self._subject.host, fuel if case.case.verdict in ENDLESS else _MOST_FUEL
        program = _pinned(self._built.acting_as(None, fuel), case)
        play(host, program, script_until(case.transcript, _effort(case)[0]))
        events = read_log(host.temporary.read(LOG, 4 * MB) or b"")
        return [e for e in events if isinstance(e, Passed) and e.site < len(self._built.sites)]

    def _weighed(self, logs: Mapping[str, list[Passed]]) -> dict[_Way, float]:
        """Weigh each way that the first case passed a site, by Ochiai's measure and by when."""
        failed, passed = (
            Counter(way for each in cases for way in {e[:3] for e in logs[each.case.name]})
            for cases in (self._failing, self._passing)
        )
        events = [each[:3] for each in logs[self._first.case.name]]
        reads = [n for n, e in enumerate(events[:-1]) if self._built.sites[e[0]].role is Role.READ]
        latest = set(events[max(reads, default=0) :])
        return {
            way: failed[way] / sqrt(len(self._failing) * (failed[way] + passed[way]))
            + (_FOR_THE_LATEST if way in latest else 0)
            for way in events
        }

    def _mend(self, lines: Mapping[Place, float], fuel: int) -> tuple["Variant | None", bool]:
        """Return an edit that ends the misbehaviour, and whether every case then passes."""
        sites, first, rechecks = self._built.sites, self._first, _MOST_RECHECKS
        left = {
            each: lines.get(each.place, weight) * each.prior
            for each in self._built.variants
            if (weight := lines.get(sites[each.site].place))
        }
        promise = defaultdict[int, float](lambda: 1)
        for _ in range(min(len(left), _MOST_TRIALS)):
            variant = max(left, key=lambda each: left[each] * promise[each.site])
            del left[variant]
            again = self._played(first, self._built.acting_as(variant, fuel))
            if not self._misbehaves(again):
                if (passes := self._passes(variant)) is not None:
                    return variant, passes
                rechecks -= 1
            if not rechecks or again.case.verdict is Verdict.TIMEOUT:
                break
            # This follows the wrong value back: code that has no bearing on it is soon given up.
            (where, what), (there, that) = _symptom(again), _symptom(first)
            if bears := not where or where > there or (where == there and what != that):
                self._bears.add(variant.place)
            promise[variant.site] *= _NEARLY if bears else _IN_VAIN
        return None, False

    def _passes(self, variant: "Variant") -> bool | None:
        """Return None if some case still misbehaves, and False if one fails by its text."""
        acting, subject = self._built.acting_as(variant, _MOST_FUEL), self._subject
        watched = (*self._failing[1:], *self._passing)
        if any(self._misbehaves(self._played(case, acting)) for case in watched):
            return None
        # Only the edit itself is proof: with probes, unset memory may hold something else.
        if not (built := rebuild(subject, edited=variant.applied_to(subject.own)).program):
            return None
        program = replace(built, warm_start=languages()[subject.prepared.language].warm_start)
        passes = True
        for case in self._plays:
            if self._misbehaves(again := self._played(case, program)):
                return None
            passes &= not again.case.failed
        return passes

    def _outstanding(self, lines: Mapping[Place, float]) -> Place | None:
        """Return the one heaviest line that bears on the difference, if the cases single it out."""
        most = max([*lines.values(), _STANDS_OUT])
        top = {place for place in self._bears if lines.get(place) == most}
        top = top - {site.place for site in self._built.sites if site.prints} or top
        return min(top) if len(top) == 1 else None


def _pinned(program: Program, case: Play) -> Program:
    return program.pinned(sleep=Sleep.SKIP, pinning=case.pinning)


def _symptom(case: Play) -> tuple[tuple[int, ...], object]:
    """Return the step and the line of output where a play first misbehaves, and how it does."""
    if not (found := _misbehaviour(case)):
        return (), None
    return (found.exchange, min(found.spoils or [0])), (found.cause.kind, found.cause.actual)


def _effort(case: Play) -> tuple[int, int]:
    """Return the step at which a play misbehaves, or else its last, and the typing until then."""
    step = found.exchange if (found := _misbehaviour(case)) else len(case.transcript.exchanges)
    typed = (each.input for each in case.transcript.exchanges[: step + 1])
    return step, sum(len(line) for line in typed if isinstance(line, bytes)) // 20


def _spread(plays: Sequence[Play], most: int) -> list[Play]:
    count = min(len(plays), most)
    return [plays[number * len(plays) // count] for number in range(count)]


def _values(sites: Sequence[Site], place: Place, events: Sequence[Passed], ways: _Weights) -> str:
    """Say how the line's most telling test came out, and what it compared."""
    tests = [e for e in events if sites[e.site].place == place and sites[e.site].role is Role.TEST]
    if not tests:
        return ""
    event = max(reversed(tests), key=lambda each: ways.get(each[:3], 0))
    site = sites[event.site]
    code = " ".join(site.code.split())
    sides = code.split(f" {site.operator} ") if event.relation != Relation.NONE else []
    values = []
    for side, value in zip(sides, (event.left, event.right), strict=False):
        if len(sides) == 2 and not re.fullmatch(r"-?[\d.]+\w*|'.+'", side):
            is_letter = code.endswith("'") and 0 <= value < 128
            shown = repr(chr(int(value))) if is_letter else f"{value:.15g}"
            values.append(f"{shorten(side, 40)} was {shown}")
    came_out = f"{shorten(code, 80)} was {'true' if event.outcome else 'false'}."
    return f"Here {listed(values)}, so {came_out}" if values else f"Here {came_out}"
