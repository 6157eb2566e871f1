"""The parts of a grade that need another build: with literals fixed, or with sanitizers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from letterproof.languages.language import languages
from letterproof.languages.rules import marked, unchecked
from letterproof.languages.source import HOLE
from letterproof.languages.subject import CannotCheck, Finding, Prepared, Subject, listed
from letterproof.model.assignment import Forgivable, RuleKind, Suite, allowance_for_slips
from letterproof.model.results import CaseResult, ProgramResult, RuleResult, Slip, Verdict
from letterproof.model.text import escape_controls, shorten
from letterproof.model.transcript import Script
from letterproof.patch.search import Copy, PatchSearch
from letterproof.patch.slips import expected_texts
from letterproof.runner.cases import best_pinning, play_cases, repinned
from letterproof.runner.runner import Runner
from letterproof.score.causes import compared
from letterproof.score.discrepancies import Play
from letterproof.score.verdict import script_until

_SLIPS, _MEMORY_RULE = Forgivable.SLIPS.value, RuleKind.NO_MEMORY_ERRORS
OF_TEXT = (Verdict.WRONG_OUTPUT, Verdict.WRONG_FILE)
_LEAKS_ARE_UNSEEN = (
    "The sanitizer's own leak check cannot run in the sandbox, and is off."
    f" To find leaks, the assignment needs the rule {_MEMORY_RULE.value}."
)
_Found = dict[int, list[Finding]] | str  # by the index of each script with errors; or why not


class GradedPlays:
    """A built program's plays as they are scored. Each further step adds to `result`."""

    def __init__(
        self, runner: Runner, suite: Suite, built: Prepared, to: ProgramResult, is_reference: bool
    ) -> None:
        def played() -> list[Play]:
            assert built.program
            self._program = built.program
            return list(play_cases(runner, built.program, suite, is_reference=is_reference))

        # The program is so pinned that a seed adds nothing to its other mistakes.
        if (pinning := best_pinning(plays := played())) != suite.assignment.pinning:
            suite, built = repinned(suite, built, pinning)
            plays = played()
        self.result = to
        self.plays = compared(suite, plays, to.part, is_reference=is_reference)  # as they count
        self._runner, self._suite, self._prepared = runner, suite, built
        self._leniency = () if is_reference else suite.assignment.leniency
        self._judged = [play.case for play in plays]
        self._builds = {False: built, True: built}  # that play the visible cases, and the hidden

    def forgive_slips(self, search: PatchSearch) -> bool:
        """Grade a copy whose slips are patched, in each case that fails by its text.

        Returns whether something was forgiven, and no visible case is left to fail.
        """
        shown, graded = search.without_slips()
        if not graded.made:
            return False
        # A visible case must not show a change that a hidden one called for.
        builds = {False: shown.prepared, True: graded.prepared}
        failed, again = [p for p in self.plays if p.case.verdict in OF_TEXT], dict[str, Play]()
        for hidden, prepared in builds.items():
            assert prepared.program
            cases = tuple(play.transcript for play in failed if play.case.hidden == hidden)
            suite = replace(self._suite, transcripts=cases)
            played = play_cases(self._runner, prepared.program, suite)
            again |= {play.case.name: play for play in played}
        patched = [again.get(play.case.name, play) for play in self.plays]
        plays = list(map(_as_graded, self.plays, compared(self._suite, patched, self.result.part)))
        if rescued := frozenset(play.case.name for play in plays if _SLIPS in play.case.forgiven):
            self.plays, self._builds = plays, builds
            self.result = replace(self.result, slips=_slips(self._suite, graded, rescued))
        return bool(rescued) and not any(c.failed for c in shown.cases.values() if not c.hidden)

    def add_fix(self, search: PatchSearch, *, is_forgiven: bool) -> None:
        """Add what editing literals can do. It changes no grade."""
        fix, slips = search.fix(), tuple[Slip, ...]()
        if not allowance_for_slips(self._leniency) and search.copies[-1].passes:
            copy = search.without_slips()[1]
            if copy.passes and not any(made.is_refuted for made in copy.made):
                slips = _slips(self._suite, copy, copy.passing - search.original.passing)
        fix = fix and replace(fix, is_forgiven=is_forgiven)
        self.result = replace(self.result, fix=fix, slips_from_passing=len(slips))

    def check_memory(self) -> None:
        """Add a result for each time that the assignment states the rule no-memory-errors."""
        assignment, prepared, result = self._suite.assignment, self._prepared, self.result
        stated = sum(rule.kind is _MEMORY_RULE for rule in assignment.rules)
        language = languages().get(prepared.language)
        if not stated and language and language.asks_for_leak_check(assignment):
            self.result = replace(result, remarks=(*result.remarks, _LEAKS_ARE_UNSEEN))
        if not stated or not prepared.run_command:  # an executable is only run
            return
        judged = (p for p in self.plays if p.case.verdict not in (Verdict.SKIPPED, Verdict.ERROR))
        plays = [play for play in judged if not play.stop or play.stop[0] is Verdict.CRASH]
        plays.sort(key=lambda play: play.case.hidden)  # only the visible ones can be explained
        # Once the dialogue is out of step, the rest of it tests nothing.
        scripts = [script_until(play.transcript, play.replies_in_step() - 1) for play in plays]
        key = self._runner.program_key(self._program), prepared.sources, assignment.run_settings
        found = self._runner.remember(
            ("memory", key, [script.digest for script in scripts]),
            lambda host: _memory_errors(Subject(host, assignment, prepared), scripts),
        )
        rule = _memory_result(found, [play.case for play in plays])
        self.result = replace(result, rules=(*result.rules, *[rule] * stated))


def _as_graded(handed_in: Play, patched: Play) -> Play:
    """Choose the play that counts. A forgiven case passes, and still shows its own difference."""
    if handed_in.case.verdict not in OF_TEXT:
        return handed_in
    if patched.case.verdict is not Verdict.PASS:
        return patched
    forgiven = (*patched.case.forgiven, _SLIPS)
    case = replace(handed_in.case, verdict=Verdict.PASS, reason="", forgiven=forgiven, causes=())
    found = (replace(d, forgiven_by=d.forgiven_by or (_SLIPS,)) for d in handed_in.discrepancies)
    return replace(handed_in, case=case, discrepancies=tuple(found))


def _slips(suite: Suite, copy: Copy, rescued: frozenset[str]) -> tuple[Slip, ...]:
    """Return the slips that a rescued case needed fixed. One literal in several places is one."""
    slips, texts = dict[tuple[str, bool], Slip](), suite.derived(_expected_by_case)
    for made in copy.made:
        message = max(made.change.rewording.new.split(HOLE), key=len).strip()
        # A case that expects the message counts even if it stopped at an earlier difference.
        expecting = (name for name in rescued if any(message in text for text in texts[name]))
        cases = rescued & made.advanced | frozenset(expecting)
        key = made.change.original, made.is_from_hidden
        earlier = slips.get(key, Slip((), frozenset()))
        edits, is_refuted = earlier.edits + made.edits, earlier.is_refuted or made.is_refuted
        slips[key] = Slip(edits, earlier.cases | cases, made.is_from_hidden, is_refuted)
    return tuple(slip for slip in slips.values() if slip.cases)


def _expected_by_case(suite: Suite) -> dict[str, set[str]]:
    return {case.name: set(expected_texts(case)) for case in suite.transcripts}


def _memory_errors(subject: Subject, scripts: Sequence[Script]) -> _Found:
    if not (language := languages().get(subject.prepared.language)):
        return "it does not cover this language"
    found: dict[int, list[Finding]] = {}
    try:
        found.update(e for e in enumerate(language.memory_errors(subject, scripts)) if e[1])
    except CannotCheck as reason:
        return found or str(reason)
    return found


def _memory_result(found: _Found, cases: Sequence[CaseResult]) -> RuleResult:
    if not found:
        return RuleResult(_MEMORY_RULE.value, True)
    if isinstance(found, str):
        return unchecked(_MEMORY_RULE, found)
    # A bad access can be why a case fails. A leak is a mistake of its own, and so is formatting.
    shown = [] if any(e.is_leak for errors in found.values() for e in errors) else [*found]
    failed = frozenset(cases[n].name for n in shown for c in cases[n].causes if not c.formatting)
    broken = partial(RuleResult, _MEMORY_RULE.value, False, failed_cases=failed)
    case, errors = cases[min(found)], found[min(found)]
    if case.hidden:
        return broken("Your program has a memory error in a hidden case.", by_hidden_case=True)
    text = f'In the case "{shorten(case.name, 200)}", your program {listed(errors, 3)}.'
    return broken(escape_controls(text), hints=marked(errors))
