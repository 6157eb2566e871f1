"""Cutting a failing input down, while the program still differs from the reference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from letterproof.channels import channel_of
from letterproof.channels.base import Unrecordable
from letterproof.channels.play import play
from letterproof.channels.screen import checks_colours, with_colours, without_colours
from letterproof.explain.hints import with_hints
from letterproof.languages.language import uncaught_in
from letterproof.model.assignment import Suite
from letterproof.model.results import CaseResult, ProgramResult, Verdict
from letterproof.model.transcript import Input, Key, Transcript
from letterproof.patch.search import STUCK
from letterproof.runner.transcribing import transcribe
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.score.verdict import judge, match_so_far, spelled

BUDGET = 600  # runs
_BUDGET_BY_DEFAULT = 100  # for each mistake
_COST_OF_A_LIMIT = 30
_KEPT_EXCHANGES = 12

Lines = tuple[Input, ...]
Hosted = tuple[Host, Program]
_Item = TypeVar("_Item")
_Goal = TypeVar("_Goal")


def shrunk(
    checked: Hosted, reference: Hosted, suite: Suite, result: ProgramResult
) -> ProgramResult:
    """Add a shortest failing input to a failed program's result, or a note on why there is none."""
    by_name = {transcript.name: transcript for transcript in suite.transcripts}
    # A hidden case's lines would show through.
    failed = [(by_name[c.name], c.exchange) for c in result.cases if c.failed and not c.hidden]
    starts = [
        (case, lines)
        for case, exchange in failed
        if (lines := channel_of(case).lines(case.script, exchange)) is not None
    ]
    if not starts:
        return _noted(result, "No visible case with typed input failed, so none was shrunk.")
    transcript, lines = min(starts, key=lambda start: len(start[1]))
    search = _Search(checked, reference, suite, transcript)
    is_exact = all(isinstance(step.output, bytes) for step in transcript.steps)
    is_steady = is_exact and search.expected(lines) == search.expected(lines)
    if not is_steady or not search.differs(lines):
        return _noted(result, "The reference does not repeat that case, so it was not shrunk.")
    shrink(lines, search.differs, search.is_spent)
    if search.budget <= 0:
        result = _noted(result, "Shrinking ran out of budget; a shorter input may exist.")
    assert search.shortest
    lines, case = search.shortest
    typed = spelled([line for line in lines if line is not Key.END_OF_INPUT])
    return replace(result, shortest_input=typed, shortest_case=case)


def short_input(
    checked: Hosted, reference: Hosted, suite: Suite, transcript: Transcript, case: CaseResult
) -> tuple[str, ...] | None:
    """Return the least input that is found to end in the very lines that `case` shows."""
    search = _Search(checked, reference, suite, transcript, _BUDGET_BY_DEFAULT, case)
    lines = channel_of(transcript).lines(transcript.script, case.exchange) or ()
    shrink(lines, search.differs, search.is_spent)
    return search.shortest[1].typed if search.shortest else case.typed


def _shown(case: CaseResult) -> object:
    return case.verdict, case.reason, case.difference and case.difference.rows


def _noted(result: ProgramResult, note: str) -> ProgramResult:
    return replace(result, remarks=(*result.remarks, note))


def chunks(count: int, size: int) -> Iterator[range]:
    """Yield the stretches to try leaving out of `count` items: of this size, then of half, to 1."""
    while size > 0:
        yield from (range(start, min(start + size, count)) for start in range(0, count, size))
        size //= 2


def shrink(
    items: Sequence[_Item],
    holds: Callable[[tuple[_Item, ...]], bool],
    is_spent: Callable[[], bool] = lambda: False,
) -> tuple[_Item, ...]:
    """Leave out items for as long as `holds` accepts the rest, until no single one can go."""
    size = max(len(items) // 2, 1)
    while True:
        kept = dict(enumerate(items))
        for chunk in chunks(len(items), size):
            if is_spent():
                return tuple(kept.values())
            rest = {index: item for index, item in kept.items() if index not in chunk}
            if len(rest) < len(kept) and holds(tuple(rest.values())):
                kept = rest
        if len(kept) == len(items):
            return tuple(items)
        items, size = tuple(kept.values()), 1


def cover(
    offers: Iterable[tuple[_Item, frozenset[_Goal]]],
    worth: Callable[[_Item, frozenset[_Goal]], Any],
) -> Iterator[tuple[_Item, frozenset[_Goal]]]:
    """Yield the item whose new goals are worth most, with those goals, until none adds any.

    Among items of equal worth, the first is taken.
    """
    met: frozenset[_Goal] = frozenset()
    while offers := [(item, new) for item, goals in offers if (new := goals - met)]:
        best, met = max(offers, key=lambda offer: worth(*offer))
        yield best, met


@dataclass
class _Search:
    checked: Hosted
    reference: Hosted
    suite: Suite
    transcript: Transcript
    budget: int = BUDGET
    target: CaseResult | None = None  # the only failure that counts, whatever is wrong before it
    shortest: tuple[Lines, CaseResult] | None = None
    _same: set[Lines] = field(default_factory=set)

    def expected(self, lines: Lines) -> Transcript | None:
        original = self.transcript
        script = replace(original.script, inputs=channel_of(original).joined(lines))
        recording = play(*self.reference, script)
        script = replace(script, collects=tuple(recording.files))
        try:
            expected = transcribe("", script, recording, self.reference[1].limits)
        except Unrecordable:
            self.budget -= _COST_OF_A_LIMIT
            return None
        # What the case leaves free must not be what the search finds.
        status = None if original.status is None else recording.status
        in_colour = checks_colours(original)
        expected = with_colours(expected, recording) if in_colour else without_colours(expected)
        return replace(expected, status=status, name=original.name, path=original.path)

    def is_spent(self) -> bool:
        return self.budget <= 0

    def differs(self, lines: Lines) -> bool:
        if lines in self._same:
            return False
        self.budget -= 1
        self._same.add(lines)
        if not (expected := self.expected(lines)):
            return False
        (host, program), leniency = self.checked, self.suite.assignment.leniency
        expectation = partial(match_so_far, expected, leniency)
        recording = play(host, program, expected.script, expectation, to_the_end=bool(self.target))
        if self.target:
            steps, replies = expected.exchanges, recording.replies[:-1]
            earlier = [replace(s, output=reply) for s, reply in zip(steps, replies, strict=False)]
            expected = replace(expected, steps=(*earlier, *steps[len(earlier) :]))
        case = judge(expected, recording, program.limits, leniency, uncaught_in(recording, program))
        is_timed = recording.guessed and channel_of(expected).shows_screens
        self.budget -= _COST_OF_A_LIMIT * (case.verdict in STUCK or is_timed)
        is_another = self.target and _shown(case) != _shown(self.target)
        if not case.failed or case.verdict is Verdict.ERROR or is_another:
            return False
        if case.dialogue:
            whole = channel_of(expected).turns(expected, recording, case.exchange, _KEPT_EXCHANGES)
            case = replace(case, dialogue=whole)
        self.shortest = lines, with_hints(case)
        return True
