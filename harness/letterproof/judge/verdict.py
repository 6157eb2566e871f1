"""A recording against a transcript. No program runs here."""

from dataclasses import dataclass, replace

from letterproof.judge.difference import dialogue_before, first_difference
from letterproof.judge.endings import abnormal_ending, ending_mismatch, signal_name
from letterproof.judge.heads import as_compared, head_text
from letterproof.judge.hints import repeats, text_hints
from letterproof.judge.leniency import alike, needed, past_forgiven_lines, plain_form
from letterproof.judge.patterns import PatternTooSlow, matches
from letterproof.model.assignment import Limits
from letterproof.model.leniency import Leniency
from letterproof.model.recording import Ending, Head, Match, Recording
from letterproof.model.results import OUTPUT_DIFFERS, CaseResult, Hint, Verdict
from letterproof.model.text import decode, shorten
from letterproof.model.transcript import Channel, End, Step, Transcript

_KEPT_STDERR = 2000
_NEVER_READ = Hint("unread-input", "The program ended without reading any of its input.")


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


def accepts(step: Step, output: bytes, leniency: Leniency = ()) -> bool:
    if isinstance(step.output, bytes):
        return alike(step.output, output, leniency)
    return matches(step.output, decode(output))


def standing(transcript: Transcript, leniency: Leniency, index: int, output: bytes) -> Match:
    """For the driver: how the output so far stands against the reply at `index`."""
    step = transcript.exchanges[index]
    try:
        if not accepts(step, output, leniency):
            return Match.PARTIAL if _may_grow_right(step, output, leniency) else Match.WRONG
    except PatternTooSlow:
        return Match.WRONG
    if index == len(transcript.exchanges) - 1:
        return Match.PARTIAL if transcript.end is End.EXITS else Match.OPEN
    # No output yet is no sign that the program is ready.
    return Match.WHOLE if output and output == step.output else Match.OPEN


def _may_grow_right(step: Step, output: bytes, leniency: Leniency) -> bool:
    if not isinstance(step.output, bytes):
        return True
    return plain_form(step.output, leniency).startswith(plain_form(output, leniency))


def judge(
    transcript: Transcript, recording: Recording, limits: Limits, leniency: Leniency = ()
) -> CaseResult:
    """Find the first place where the recording departs from the transcript."""
    try:
        result = _Hearing(transcript, recording, limits, leniency).result()
        if leniency and not result.failed:
            result = _as_forgiven(_Hearing(transcript, recording, limits, ()), leniency)
    except PatternTooSlow:
        reason = "The case's pattern takes too long to match this output. Simplify the pattern."
        result = case_result(transcript, Verdict.ERROR, reason)
    if not result.failed and not recording.guessed:
        return result
    stderr = shorten(decode(recording.stderr), _KEPT_STDERR) if result.failed else ""
    return replace(result, guessed=recording.guessed, stderr=stderr)


def _as_forgiven(exact: "_Hearing", leniency: Leniency) -> CaseResult:
    """A pass that still shows its first difference."""
    transcript, recording = exact.transcript, exact.recording
    outputs = zip((step.output for step in transcript.exchanges), recording.replies, strict=True)
    pairs = [(expected, actual) for expected, actual in outputs if isinstance(expected, bytes)]
    pairs += [(content, recording.files[name]) for name, content in transcript.creates.items()]
    forgiven = tuple(allowance.name for allowance in needed(pairs, leniency))
    return replace(exact.result(), verdict=Verdict.PASS, reason="", forgiven=forgiven)


@dataclass(frozen=True)
class _Hearing:
    transcript: Transcript
    recording: Recording
    limits: Limits
    leniency: Leniency

    def result(self) -> CaseResult:
        last = len(self.recording.replies) - 1
        differs_at = next(filter(self._departs, range(last + 1)), None)
        if differs_at in (None, last) and (stopped := abnormal_ending(self.recording, self.limits)):
            return self._stopped(*stopped, output_matches=differs_at is None)
        if differs_at is not None:
            return self._wrong_reply(differs_at)
        if mismatch := ending_mismatch(self.transcript, self.recording):
            hints = (_NEVER_READ,) * self.recording.ignored_input
            return replace(self._failure(last, *mismatch), output_matches=True, hints=hints)
        for name, content in self.transcript.creates.items():
            created = self.recording.files.get(name)
            if created is None or not alike(content, created, self.leniency):
                reason = f'The file "{name}" {"was not created" if created is None else "differs"}.'
                failure = replace(self._failure(last, Verdict.WRONG_FILE, reason), dialogue=())
                return self._showing(failure, content, created or b"")
        return case_result(self.transcript, Verdict.PASS)

    def _head(self, index: int) -> Head | None:
        return self.recording.heads[index] if self.recording.heads else None

    def _departs(self, index: int) -> bool:
        step = self.transcript.exchanges[index]
        if self.transcript.channel is Channel.HTTP:
            head = self._head(index)
            if not head or (head.status, as_compared(step, head)) != (step.status, step.headers):
                return True
        return not accepts(step, self.recording.replies[index], self.leniency)

    def _failure(self, index: int, verdict: Verdict, reason: str) -> CaseResult:
        step = self.transcript.exchanges[index]
        return replace(
            case_result(self.transcript, verdict, reason),
            step=self.transcript.step_number(index),
            exchange=index,
            file_line=step.line,
            dialogue=dialogue_before(self.transcript, self.recording, index),
            difference=first_difference(step.output, self.recording.replies[index]),
        )

    def _showing(self, failure: CaseResult, expected: bytes, actual: bytes) -> CaseResult:
        mended = past_forgiven_lines(expected, actual, self.leniency) if self.leniency else actual
        actual = actual if mended == expected else mended
        hints = text_hints(decode(expected), decode(actual)) if expected != actual else ()
        return replace(failure, difference=first_difference(expected, actual), hints=hints)

    def _stopped(self, verdict: Verdict, reason: str, output_matches: bool) -> CaseResult:
        recording = self.recording
        if self.transcript.channel is Channel.HTTP and recording.ending is Ending.WALL_LIMIT:
            what = "answer" if recording.heads else "listen on 127.0.0.1, at {port} or $PORT,"
            reason = f"The server did not {what} within {self.limits.wall:g} s."
        loops = verdict in (Verdict.OUTPUT_LIMIT, Verdict.TIMEOUT) and not output_matches
        repetition = repeats(decode(recording.replies[-1])) if loops else None
        return replace(
            self._failure(len(recording.replies) - 1, verdict, reason),
            output_matches=output_matches,
            hints=(repetition,) if repetition else (),
            signal=signal_name(recording) if verdict is Verdict.CRASH else None,
            starved=recording.ending is Ending.STARVED,
        )

    def _wrong_reply(self, index: int) -> CaseResult:
        step, reply = self.transcript.exchanges[index], self.recording.replies[index]
        if self.transcript.channel is Channel.HTTP and (wrong := self._wrong_head(step, index)):
            return wrong
        ended = self.recording.ending is Ending.EXITED and index == len(self.recording.replies) - 1
        early = ending_mismatch(self.transcript, self.recording) if ended else None
        reason = early[1] if early and early[0] is Verdict.EXITED_EARLY else OUTPUT_DIFFERS
        failure = self._failure(index, Verdict.WRONG_OUTPUT, reason)
        if isinstance(step.output, bytes):
            failure = self._showing(failure, step.output, reply)
        if self.recording.ignored_input:
            return replace(failure, hints=(*failure.hints, _NEVER_READ))
        return failure

    def _wrong_head(self, step: Step, index: int) -> CaseResult | None:
        if not (head := self._head(index)):
            if self.recording.ending is Ending.EXITED:
                ended = "The server ended before it answered."
                return self._failure(index, Verdict.EXITED_EARLY, ended)
            return self._failure(index, Verdict.WRONG_OUTPUT, "The server sent no whole answer.")
        headers = as_compared(step, head)
        expected, actual = head_text(step.status, step.headers), head_text(head.status, headers)
        if expected == actual:
            return None
        body_matches = accepts(step, self.recording.replies[index], self.leniency)
        only_status = headers == step.headers and body_matches
        verdict = Verdict.WRONG_STATUS if only_status else Verdict.WRONG_OUTPUT
        reason = "A header differs." if head.status == step.status else "The HTTP status differs."
        failure = self._failure(index, verdict, reason)
        return replace(failure, difference=first_difference(expected, actual))
