"""The verdict of one case: where its recording first departs from its transcript."""

import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace

from letterproof.channels import CHANNELS, channel_of
from letterproof.channels.base import Expectation, Mismatch
from letterproof.channels.cells import grid_of
from letterproof.model.assignment import Leniency, Limits, free_wording
from letterproof.model.files import MB
from letterproof.model.results import CaseResult, Difference, Uncaught, Verdict
from letterproof.model.text import common_length, decode, encode, shorten
from letterproof.model.transcript import (
    DEFAULT_CHANNEL,
    ENTER,
    End,
    Ending,
    Input,
    Key,
    Match,
    Press,
    Recording,
    Script,
    Transcript,
)
from letterproof.score.free_wording import Restated, restated, told
from letterproof.score.matching import PatternTooSlow, accepts, filled, may_grow_right, needed

_NOT_AS_EXPECTED = "The output is not what is expected here."
_SIGNALS = {int(member): member.name for member in signal.Signals}
_KEPT_STDERR = 2000
_KEPT_AROUND = 1000  # characters on each side of a difference
_KEPT_EXCHANGES = 3
_LONGEST_TYPED = 10_000  # bytes; nobody types more
DIFFERS = (Match.WRONG, Match.PARTIAL)


def match_so_far(transcript: Transcript, leniency: Leniency, index: int, output: bytes) -> Match:
    """Tell the driver how the output so far matches the reply at `index`."""
    step = transcript.exchanges[index]
    leniency = leniency and channel_of(transcript).forgivable(leniency)
    try:
        expected = restated(transcript, index, output, leniency).expected
        if not accepts(expected, output, leniency):
            is_free = free_wording(leniency, transcript)
            may_grow = is_free or may_grow_right(expected, output, leniency)
            return Match.PARTIAL if may_grow else Match.WRONG
    except PatternTooSlow:
        return Match.WRONG
    if index == len(transcript.exchanges) - 1:
        return Match.PARTIAL if transcript.end is End.EXITS else Match.OPEN
    # No output yet is no sign that the program is ready.
    return Match.WHOLE if output and output == step.output else Match.OPEN


def expecting(transcript: Transcript, leniency: Leniency, *, to_the_end: bool) -> Expectation:
    """Return `match_so_far` for one play, which may go on past a difference."""
    differing: set[int] = set()

    def expectation(index: int, output: bytes) -> Match:
        match = match_so_far(transcript, leniency, index, output)
        (differing.add if match in DIFFERS else differing.discard)(index)
        if not to_the_end or match not in DIFFERS or index <= min(differing):
            return match
        # Where waiting is guessed, one slip in a prompt must not cost a long pause at every step.
        expected, *later = (step.output for step in transcript.exchanges[index : index + 2])
        if not (output and later and isinstance(expected, bytes)):
            return Match.OPEN
        wanted, found = (re.findall(rb"\w+", text[-100:].lower()) for text in (expected, output))
        return Match.WHOLE if wanted[-1:] == found[-1:] else Match.OPEN

    return expectation


def ending_mismatch(transcript: Transcript, recording: Recording) -> tuple[Verdict, str] | None:
    unread = transcript.exchanges[len(recording.replies) :]
    if channel_of(transcript).is_stopped:
        # A play that we gave up on has steps that were never seen, so no pardon can pass it.
        is_cut = unread and recording.ending is Ending.WAITING
        return (Verdict.EXITED_EARLY, "The program was stopped in a slow step.") if is_cut else None
    if unread:
        typed = unread[0].input
        when = "before the end of its input"
        if isinstance(typed, Press):
            when = f'before "{shorten(str(typed), 60)}" was pressed'
        elif isinstance(typed, bytes):
            when = f'without reading the line "{shorten(decode(typed), 60)}"'
        return Verdict.EXITED_EARLY, f"The program ended {when}."
    if recording.ending is Ending.EXITED and transcript.end is End.WAITS:
        return Verdict.EXITED_EARLY, "The program ended, but it should wait for more input."
    if recording.ending is Ending.WAITING and transcript.end is End.EXITS:
        return Verdict.STILL_WAITING, "The program waits for more input, but it should end."
    if transcript.status is not None and recording.status != transcript.status:
        reason = f"The exit status is {recording.status}, but it should be {transcript.status}."
        return Verdict.WRONG_STATUS, reason
    return None


def abnormal_ending(
    recording: Recording, limits: Limits, channel: str = DEFAULT_CHANNEL
) -> tuple[Verdict, str] | None:
    """Return the verdict and the reason for a signal or a limit."""
    if recording.ending is Ending.WALL_LIMIT:
        return Verdict.TIMEOUT, CHANNELS[channel].stalled(recording, limits)
    computing = f"The program was still computing after {limits.cpu:g} s of CPU time."
    printed = f"The program printed more than {limits.output / MB:.3g} MB"
    wrote = f"The program wrote too much to files (each may hold {limits.file_size / MB:.4g} MB)"
    used = f"The program used more than {limits.memory // MB} MB of memory."
    return {
        Ending.SIGNALLED: (Verdict.CRASH, f"The program crashed ({signal_name(recording)})."),
        Ending.CPU_LIMIT: (Verdict.TIMEOUT, f"{computing} Look for a loop that never ends."),
        Ending.OUTPUT_LIMIT: (Verdict.OUTPUT_LIMIT, f"{printed} and was stopped."),
        Ending.FILE_LIMIT: (Verdict.OUTPUT_LIMIT, f"{wrote} and was stopped."),
        Ending.MEMORY_LIMIT: (Verdict.MEMORY_LIMIT, used),
    }.get(recording.ending)


def crash_by(uncaught: Uncaught, transcript: Transcript, recording: Recording) -> Verdict | None:
    """Return an exception's verdict, unless the case states its status or holds such a trace."""
    step = transcript.exchanges[len(recording.replies) - 1]
    fields = channel_of(transcript).expected_fields(step).values()
    # A template or a pattern may leave out most of a trace, but a blank alone does not expect one.
    signs = [uncaught.heading]
    if not isinstance(step.output, bytes):
        opening = re.split(rb' [("]', uncaught.heading)[0]
        signs = [opening, encode(uncaught.kind.rpartition(".")[2])]
    holds_trace = any(sign in text for text in fields if isinstance(text, bytes) for sign in signs)
    is_last = len(recording.replies) == len(transcript.exchanges)
    if is_last and (holds_trace or transcript.status == recording.status):
        return None
    return Verdict.MEMORY_LIMIT if uncaught.is_out_of_memory else Verdict.CRASH


def without_trace(uncaught: Uncaught | None, case: Transcript, recording: Recording) -> Recording:
    """Return the recording without the trace of a crash, which the program itself did not print."""
    if not uncaught or not crash_by(uncaught, case, recording):
        return recording
    *earlier, last = recording.replies
    return replace(recording, replies=(*earlier, last[: uncaught.start]))


def signal_name(recording: Recording) -> str:
    return _SIGNALS.get(recording.status or 0, f"signal {recording.status}")


def script_until(transcript: Transcript, exchange: int) -> Script:
    """Return the script that ends with the reply at `exchange`, where a play can stop there."""
    script = transcript.script
    is_cut = channel_of(script).is_dialogue
    return replace(script, inputs=script.inputs[:exchange]) if is_cut else script


def typed_before(transcript: Transcript, index: int) -> tuple[str, ...] | None:
    """Return the lines typed before a reply, or None if they are not plain or too many."""
    if (inputs := channel_of(transcript).lines(transcript.script, index)) is None:
        return None
    lines = spelled(inputs)
    is_short = len(lines) + sum(map(len, lines)) <= _LONGEST_TYPED
    return lines if is_short and len(lines) == len(inputs) else None


def has_keys(inputs: Sequence[Input]) -> bool:
    """Whether any is pressed with no Enter after it."""
    return any(isinstance(typed, Press) for typed in inputs)


def spelled(inputs: Sequence[Input]) -> tuple[str, ...]:
    """Spell the inputs as a person types them. Among single keys, Enter is written out."""
    enter = str(ENTER) * has_keys(inputs)
    lines = []
    for typed in inputs:
        if isinstance(typed, bytes):
            lines.append(decode(typed).removesuffix("\n") + enter)
        elif typed is Key.END_OF_INPUT or isinstance(typed, Press):
            lines.append(str(typed) if isinstance(typed, Press) else "(Ctrl-D)")
    return tuple(lines)


def case_result(transcript: Transcript, verdict: Verdict, reason: str = "") -> CaseResult:
    return CaseResult(
        name=transcript.name,
        file=transcript.file,
        verdict=verdict,
        reason=reason,
        file_line=transcript.line,
        points=transcript.points,
        hidden=transcript.hidden,
        graded=transcript.graded,
    )


def pattern_error(transcript: Transcript) -> CaseResult:
    reason = "The case's pattern takes too long to match this output. Simplify the pattern."
    return case_result(transcript, Verdict.ERROR, reason)


def judge(
    transcript: Transcript,
    recording: Recording,
    limits: Limits,
    leniency: Leniency = (),
    uncaught: Uncaught | None = None,
) -> CaseResult:
    """Find the first place where the recording departs from the transcript."""
    channel = channel_of(transcript)
    recording, leniency = channel.as_judged(transcript, recording), channel.forgivable(leniency)
    try:
        own = without_trace(uncaught, transcript, recording)
        due = [restated(transcript, *reply, leniency) for reply in enumerate(own.replies)]
        comparison = _Comparison(transcript, recording, limits, leniency, due)
        result = comparison.after_exception(uncaught) if uncaught else comparison.result()
        if leniency and not result.failed:
            result = comparison.as_forgiven()
    except PatternTooSlow:
        result = pattern_error(transcript)
    if result.failed:
        are_keys = has_keys(transcript.script.inputs[: result.exchange])
        typed = typed_before(transcript, result.exchange)
        stderr, args = shorten(decode(recording.stderr), _KEPT_STDERR), transcript.args
        result = replace(result, typed=typed, typed_are_keys=are_keys, args=args, stderr=stderr)
    return replace(result, guessed=True) if recording.guessed else result


@dataclass(frozen=True)
class _Comparison:
    transcript: Transcript
    recording: Recording
    limits: Limits
    leniency: Leniency
    due: Sequence[Restated]  # for each reply

    def result(self) -> CaseResult:
        transcript, recording = self.transcript, self.recording
        last = len(recording.replies) - 1
        wrong = (n for n in range(last + 1) if not self._accepts(n) or self._mismatch(n, True))
        differs_at = next(wrong, None)
        stopped = abnormal_ending(recording, self.limits, transcript.channel)
        if stopped and differs_at in (None, last):
            loops = stopped[0] in (Verdict.OUTPUT_LIMIT, Verdict.TIMEOUT) and differs_at == last
            loops &= not channel_of(transcript).shows_screens
            return replace(
                self._failure(last, *stopped),
                output_matches=differs_at is None,
                compared=(b"", recording.replies[last]) if loops else None,
                signal=signal_name(recording) if stopped[0] is Verdict.CRASH else None,
            )
        if differs_at is not None:
            other = self._mismatch(differs_at, self._accepts(differs_at))
            return self._mismatched(differs_at, other) if other else self._wrong_reply(differs_at)
        if mismatch := ending_mismatch(transcript, recording):
            failure = self._failure(last, *mismatch)
            return replace(failure, output_matches=True, ignored_input=recording.ignored_input)
        for name, content in transcript.creates.items():
            created = recording.files.get(name)
            if created is None or not accepts(content, created, self.leniency):
                reason = f'The file "{name}" {"was not created" if created is None else "differs"}.'
                failure = replace(self._failure(last, Verdict.WRONG_FILE, reason), dialogue=())
                return self._showing(failure, content, created or b"")
        return case_result(transcript, Verdict.PASS)

    def after_exception(self, uncaught: Uncaught) -> CaseResult:
        result, last = self.result(), len(self.recording.replies) - 1
        if result.exchange < last if result.failed else not uncaught.is_certain:
            return result
        kind, hints = uncaught.kind, (uncaught.hint,)
        if not (verdict := crash_by(uncaught, self.transcript, self.recording)):
            return replace(result, hints=hints if result.failed else ())
        own = replace(self, recording=without_trace(uncaught, self.transcript, self.recording))
        what = "ran out of memory" if uncaught.is_out_of_memory else f"crashed (uncaught {kind})"
        failure = own._failure(last, verdict, f"The program {what}.")
        return replace(failure, output_matches=own._accepts(last), hints=hints)

    def as_forgiven(self) -> CaseResult:
        """Return a pass that still shows its first difference."""
        if not (exact := replace(self, leniency=()).result()).failed:
            return exact
        transcript, recording = self.transcript, self.recording
        pairs = [(due.expected, got) for due, got in zip(self.due, recording.replies, strict=True)]
        for index, step in enumerate(transcript.exchanges):
            mismatch = channel_of(transcript).mismatch(step, recording, index, True)
            pairs += [mismatch.texts] if mismatch and mismatch.texts else []
        pairs += [(content, recording.files[name]) for name, content in transcript.creates.items()]
        names = needed(pairs, self.leniency)
        return replace(exact, verdict=Verdict.PASS, reason="", forgiven=names)

    def _accepts(self, index: int) -> bool:
        return accepts(self.due[index].expected, self.recording.replies[index], self.leniency)

    def _mismatch(self, index: int, output_matches: bool) -> Mismatch | None:
        step = self.transcript.exchanges[index]
        found = channel_of(self.transcript).mismatch(step, self.recording, index, output_matches)
        if found and found.texts and (leniency := found.forgivable(self.leniency)):
            return None if accepts(*found.texts, leniency) else found
        return found

    def _failure(self, index: int, verdict: Verdict, reason: str) -> CaseResult:
        transcript, channel = self.transcript, channel_of(self.transcript)
        step, reply = transcript.exchanges[index], self.recording.replies[index]
        expected = filled(self.due[index].expected, reply, self.leniency)
        return replace(
            case_result(transcript, verdict, reason),
            step=transcript.step_number(index),
            exchange=index,
            file_line=step.line,
            dialogue=channel.turns(transcript, self.recording, index, _KEPT_EXCHANGES),
            difference=first_difference(expected, reply, is_screen=channel.shows_screens),
        )

    def _showing(self, failure: CaseResult, expected: bytes, actual: bytes) -> CaseResult:
        # The leading lines that are forgiven are put right, so that the real difference is first.
        lines = actual.split(b"\n")
        for number, line in enumerate(expected.split(b"\n")[: len(lines)]):
            if not accepts(line, lines[number], self.leniency):
                break
            lines[number] = line
        actual = actual if (mended := b"\n".join(lines)) == expected else mended
        is_output = failure.verdict is Verdict.WRONG_OUTPUT
        is_screen = is_output and channel_of(self.transcript).shows_screens
        difference = first_difference(expected, actual, is_screen=is_screen)
        return replace(failure, difference=difference, compared=(expected, actual))

    def _wrong_reply(self, index: int) -> CaseResult:
        due, reply = self.due[index], self.recording.replies[index]
        ended = self.recording.ending is Ending.EXITED and index == len(self.recording.replies) - 1
        early = ending_mismatch(self.transcript, self.recording) if ended else None
        why = early[1] if early and early[0] is Verdict.EXITED_EARLY else ""
        failure = self._failure(index, Verdict.WRONG_OUTPUT, why or _NOT_AS_EXPECTED)
        failure = replace(failure, only_text_differs=not why)
        if due.changes:  # a hint about the text would blame words that are free
            reason = f"{told(due.changes[0])} {why or 'The other words are up to you.'}"
            failure = replace(failure, reason=reason, only_text_differs=False)
        elif isinstance(expected := filled(due.expected, reply, self.leniency), bytes):
            failure = self._showing(failure, expected, reply)
        return replace(failure, ignored_input=self.recording.ignored_input)

    def _mismatched(self, index: int, mismatch: Mismatch) -> CaseResult:
        failure = self._failure(index, mismatch.verdict, mismatch.reason)
        if mismatch.colour:
            (line, column), wanted, found = mismatch.colour
            screen = self.recording.replies[index]
            same = first_difference(screen, screen, is_screen=True)
            cell = replace(same, line=line, column=column, colours=(str(wanted), str(found)))
            return replace(failure, difference=cell)
        if (texts := mismatch.texts) and mismatch.is_printed:
            return self._showing(failure, *texts)
        return replace(failure, difference=first_difference(*texts)) if texts else failure


def first_difference(
    expected: bytes | re.Pattern[str], output: bytes, *, is_screen: bool = False
) -> Difference:
    """Return the first character that differs; or two screens whole, with the first such cell."""
    actual = decode(output)
    is_pattern = not isinstance(expected, bytes)
    wanted = decode(expected) if isinstance(expected, bytes) else expected.pattern
    offset = 0 if is_pattern else common_length(wanted, actual)
    if is_screen and not is_pattern:
        cells = grid_of(wanted).items() ^ grid_of(actual).items()
        line, column = min((cell for cell, _ in cells), default=(1, 1))
        return Difference(line, column, wanted, actual, offset, is_screen=True)
    start, end = max(0, offset - _KEPT_AROUND), offset + _KEPT_AROUND
    return Difference(
        line=actual.count("\n", 0, offset) + 1,
        column=offset - actual.rfind("\n", 0, offset),
        expected=wanted[start:end],
        actual=actual[start:end],
        offset=offset - start,
        truncated=start > 0 or max(len(wanted), len(actual)) > end,
        is_pattern=is_pattern,
    )
