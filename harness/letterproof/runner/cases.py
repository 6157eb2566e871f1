"""Playing and judging a program's cases, under each pinning of its seeds and clock that suits."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise, zip_longest

from letterproof.channels import channel_of
from letterproof.languages.language import uncaught_in
from letterproof.languages.preparing import own_command, program_for
from letterproof.languages.subject import Prepared
from letterproof.model.assignment import USUAL, Command, Leniency, Pinning, Scoring, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import shown
from letterproof.model.results import Verdict
from letterproof.model.text import NUMBER_OR_WORD, counted, decode, encode
from letterproof.model.transcript import Ending, Transcript
from letterproof.runner.runner import Runner
from letterproof.sandbox.program import Program
from letterproof.score.discrepancies import Play
from letterproof.score.verdict import case_result, judge

_Player = Callable[[Transcript, Pinning], Play]
_NotesOf = Callable[[Pinning], Mapping[str, str]]
_MOST_LESSONS = 3  # each may take a play farther, to seeds that were not reached before
_CASES_FOR_A_RUNTIME = 4
_BRIEF = 0.1  # of the time limits
_MOST_BRIEF = 20  # plays of one batch that outlast those
_SPARE_OUTPUT = 64 * 1024  # bytes
_OUT_OF_TIME = (Ending.CPU_LIMIT, Ending.WALL_LIMIT)
_AT_A_LIMIT = (*_OUT_OF_TIME, Ending.OUTPUT_LIMIT)


def require_one_program(suite: Suite) -> None:
    """Raise InputError if the assignment has several parts."""
    if parts := suite.assignment.parts:
        raise InputError(
            f'"{suite.assignment.name}" has parts, and this takes one program',
            f"Name a part: {', '.join(shown(part.folder) for part in parts)}.",
        )


def command_program(suite: Suite, command: Command = ()) -> Program:
    """Return the user's command, or else the `reference`. `own_program` also covers a sample."""
    require_one_program(suite)
    assignment = suite.assignment
    if not command and not assignment.reference:
        raise InputError(
            "no program is named, and the assignment has no sample or reference",
            'Name a submission, add "-- COMMAND", or set "sample:" in assignment.yaml.',
        )
    base = None if command else assignment.folder
    supplied = {name for case in suite.transcripts for name in (*case.files, *case.creates)}
    words = own_command(command or assignment.reference, base, supplied)
    return program_for(words, assignment, assignment.provide)


def is_the_reference(suite: Suite, command: Command) -> bool:
    """Return whether the command is the assignment's own reference."""
    try:
        return command_program(suite, command).command == command_program(suite).command
    except InputError:
        return False


def play_case(
    runner: Runner,
    program: Program,
    transcript: Transcript,
    leniency: Leniency = (),
    provided: Collection[str] = (),
    *,
    to_the_end: bool = False,
) -> Play:
    """Play one case, or recall it, and judge it. Every failure is that of a cold start."""

    def played(case: Transcript, pinning: Pinning, *, warm: bool = True) -> Play:
        pinned = program.pinned(pinning=pinning)
        goes_on = to_the_end or pinning.is_another_day or case is not transcript  # for its seeds
        recording = runner.record(pinned, case, leniency, to_the_end=goes_on, warm=warm)
        uncaught, notes = uncaught_in(recording, program, provided), recording.notes
        result = judge(case, recording, program.limits, leniency, uncaught)
        runner.note_verdict(is_pass=result.verdict is Verdict.PASS)
        if recording.is_warm and result.verdict is not Verdict.PASS:
            cold = played(case, pinning, warm=False)
            runner.trust.is_lost |= cold.case.verdict is Verdict.PASS
            return cold
        recording = channel_of(case).as_judged(case, recording)
        return Play(case, result, recording, program.limits, uncaught, pinning=pinning, notes=notes)

    try:
        own = program.staging.determinism.pinning if program.staging else USUAL
        return _in_any_pinning(played, transcript, own)
    except HarnessError as error:
        reason = f"{error.problem}. {error.remedy}".strip()
        return Play(transcript, case_result(transcript, Verdict.ERROR, reason))


def play_cases(
    runner: Runner,
    program: Program,
    suite: Suite,
    *,
    is_reference: bool = False,
    to_the_end: bool = True,
) -> Iterator[Play]:
    """Play and judge each graded case. The reference plays all, and is forgiven nothing."""
    leniency = () if is_reference else suite.assignment.leniency
    played = partial(play_case, runner, leniency=leniency, provided=suite.assignment.provide)
    group_of = {name: group for group, names in suite.groups for name in names}
    # Slow cases must not cost another group's points. And exports leave out the hidden
    # cases or play them last, which must change no verdict.
    batches: dict[object, _Batch] = {}
    # Where the first failure may end it all, a runtime is started only after a pass.
    runner.trust.expects_a_pass |= to_the_end and len(suite.transcripts) >= _CASES_FOR_A_RUNTIME
    for case in suite.transcripts:
        if not case.graded and not is_reference:
            yield Play(case, case_result(case, Verdict.SKIPPED, "Holds for the reference only."))
            continue
        group = group_of.get(case.name)
        counts = to_the_end and group is not None and group.scoring is Scoring.BY_MISTAKE
        batch = batches.setdefault((group, case.hidden), _Batch(played, to_the_end, counts))
        yield batch.play(program, case)


@dataclass
class _Batch:
    """Cases that share a budget for running wild.

    Once some have reached a limit, the rest get brief limits after their first difference. Once
    many have outlasted those too, the rest stop there.
    """

    played: Callable[..., Play]  # as `play_case` does
    to_the_end: bool
    counts_skipped: bool  # what a skipped case would show has a bearing on the score
    timeouts: int = 0
    at_a_limit: set[str] = field(default_factory=set)  # scripts that reached one, however late
    given_up: set[str] = field(default_factory=set)  # those that outlasted a brief play

    def play(self, program: Program, case: Transcript) -> Play:
        most, goes_on = program.limits.timeouts, len(self.given_up) < _MOST_BRIEF
        reason = f"Not run after {counted(self.timeouts, 'timeout')}."
        skipped = case_result(case, Verdict.SKIPPED, reason) if self.timeouts >= most else None
        if skipped and not (self.counts_skipped and case.graded and case.points and goes_on):
            return Play(case, skipped)
        goes_on &= self.to_the_end
        is_brief = goes_on and len(self.at_a_limit) >= most
        play = self._briefly(program, case, bool(skipped)) if is_brief else None
        play = play or self.played(program, case, to_the_end=goes_on)
        # Only a case that bears on the score may cut short the others that do.
        bears = case.points or not self.counts_skipped
        if bears and play.recording and play.recording.ending in _AT_A_LIMIT:
            self.at_a_limit.add(case.script.digest)
        if skipped and play.case.verdict is not Verdict.ERROR:
            return replace(play, case=skipped)
        self.timeouts += play.case.verdict is Verdict.TIMEOUT
        return play

    def _briefly(self, program: Program, case: Transcript, is_skipped: bool) -> Play | None:
        """Play under brief limits. Return None if the verdict needs the real ones."""
        expected = sum(len(s.output) for s in case.steps if isinstance(s.output, bytes))
        output = min(program.limits.output, 4 * expected + _SPARE_OUTPUT)
        limits = replace(program.limits.briefer(_BRIEF), output=output)
        play = self.played(replace(program, limits=limits), case, to_the_end=True)
        verdict, whole = play.case.verdict, play.recording
        is_late = verdict is Verdict.TIMEOUT and not is_skipped
        if is_late or verdict in (Verdict.OUTPUT_LIMIT, Verdict.ERROR):
            return None
        if not whole or whole.ending not in _OUT_OF_TIME:
            return play
        # Leave out a reply that outlasted a brief limit, since it might have met the real one.
        self.given_up.add(case.script.digest)
        cut = replace(whole, replies=whole.replies[:-1], ending=Ending.WAITING, status=None)
        return replace(play, recording=cut if cut.replies else None)


def keeping_stated(pinning: Pinning, notes_of: _NotesOf) -> Pinning:
    """Return a pinning that keeps just the stated seeds: those that are the same on another day."""
    today, kept, was_right = notes_of(pinning), 0, True
    for turn in range(60):
        if seed := today.get(str(turn)):
            is_stated = seed == notes_of(replace(pinning, is_another_day=True)).get(str(turn))
            kept = kept | -1 << turn if is_stated else kept & ~(-1 << turn)  # and those after it
            was_right &= is_stated == seed.startswith("kept")
    return pinning if was_right else replace(pinning, kept=kept)


def _worth_trying(played: _Player, case: Transcript, notes_of: _NotesOf) -> Iterator[Pinning]:
    """Yield only what the hook's notes give a reason for, since any play may pass by luck."""
    yield (pinning := USUAL)
    for _ in range(_MOST_LESSONS):
        yield (pinning := keeping_stated(pinning, notes_of))
    notes = notes_of(pinning)
    stated = (note.removeprefix("kept ") for note in notes.values() if note.startswith("kept"))
    if (seed := next(stated, "")) and not _reads(played, case, seed):  # left over from testing
        yield Pinning(kept=0)
    if any(note.startswith("replaced") for note in notes.values()):
        yield Pinning(kept=-1)  # older cases hold the numbers of a mixture such as time(0) % 1000
    if "moved" in notes:
        yield replace(pinning, is_still=True)


def _reads(played: _Player, case: Transcript, seed: str) -> bool:
    """Return whether the program gives another seed when another is typed in this one's place."""
    old, new = encode(seed), encode(f"{seed}1")
    steps = tuple(
        replace(step, input=step.input.replace(old, new)) if isinstance(step.input, bytes) else step
        for step in case.steps
    )
    other = replace(case, steps=steps, args=tuple(a.replace(seed, f"{seed}1") for a in case.args))
    return other != case and f"kept {seed}1" in played(other, Pinning(kept=-1)).notes.values()


def _in_any_pinning(played: _Player, case: Transcript, own: Pinning) -> Play:
    """Return a play that passes, or else the failure under the program's `own` pinning."""
    play_of, plays = cache(lambda pinning: played(case, pinning)), {}
    for tried in _worth_trying(played, case, lambda pinning: play_of(pinning).notes):
        running = replace(tried, runs=True)
        repeats = "repeated" in play_of(tried).notes and "repeated" in play_of(running).notes
        play = play_of(running if repeats else tried)
        if play.case.verdict in (Verdict.PASS, Verdict.ERROR):
            return play
        plays[tried] = plays[play.pinning] = play
    if len(plays) == 1:
        return play
    # Of two ways to one play, the one that it really had is the nearer.
    distances = {way: _distance(play) + (way != play.pinning) for way, play in plays.items()}
    return replace(plays.get(own, plays[USUAL]), distances=distances)


def _distance(play: Play) -> int:
    """Count the expected words and numbers that are missing from their replies."""
    replies, missing = play.recording.replies if play.recording else (), 0
    outputs = (step.output for step in play.transcript.exchanges)
    for output, reply in zip_longest(outputs, replies, fillvalue=b""):
        if isinstance(output, bytes) and output != reply:
            texts = (NUMBER_OR_WORD.findall(decode(text)) for text in (output, reply))
            # In pairs too, so that order counts.
            wanted, found = (Counter([*words, *pairwise(words)]) for words in texts)
            missing += (wanted - found).total()
    return missing


def best_pinning(plays: Sequence[Play]) -> Pinning:
    """Return the pinning that brings some failures nearer to their cases, and none farther."""
    gains = {USUAL: [0]}
    for play in plays:
        for pinning, distance in play.distances.items():
            gains.setdefault(pinning, []).append(play.distances[USUAL] - distance)
    return max(gains, key=lambda pinning: sum(gains[pinning]) if min(gains[pinning]) >= 0 else 0)


def repinned(suite: Suite, prepared: Prepared, pinning: Pinning) -> tuple[Suite, Prepared]:
    """Return the two with another pinning, which then holds for every rerun and rebuild."""
    program = prepared.program and prepared.program.pinned(pinning=pinning)
    assignment = replace(suite.assignment, pinning=pinning)
    return replace(suite, assignment=assignment), replace(prepared, program=program)
