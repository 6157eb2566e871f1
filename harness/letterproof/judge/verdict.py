"""A recording against a transcript. No program runs here."""

import signal
from collections.abc import Callable
from dataclasses import replace

from letterproof.judge.difference import dialogue_before, first_difference
from letterproof.judge.heads import as_compared, head_text
from letterproof.judge.patterns import PatternTooSlow, matches
from letterproof.model.assignment import MB, Limits
from letterproof.model.recording import Ending, Match, Recording
from letterproof.model.results import CaseResult, Verdict
from letterproof.model.text import decode, shorten
from letterproof.model.transcript import Channel, End, Request, Step, Transcript

_KEPT_STDERR = 2000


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


def accepts(step: Step, output: bytes) -> bool:
    if isinstance(step.output, bytes):
        return output == step.output
    return matches(step.output, decode(output))


def standing(transcript: Transcript, index: int, output: bytes) -> Match:
    """For the driver: how the output so far stands against the reply at `index`."""
    exchanges = transcript.exchanges
    step = exchanges[index]
    try:
        accepted = accepts(step, output)
    except PatternTooSlow:
        return Match.WRONG
    if not accepted:
        may_grow_right = not isinstance(step.output, bytes) or step.output.startswith(output)
        return Match.PARTIAL if may_grow_right else Match.WRONG
    if index == len(exchanges) - 1:
        return Match.PARTIAL if transcript.end is End.EXITS else Match.OPEN
    # No output yet is no sign that the program is ready.
    return Match.WHOLE if output and isinstance(step.output, bytes) else Match.OPEN


def judge(transcript: Transcript, recording: Recording, limits: Limits) -> CaseResult:
    """Find the first place where the recording departs from the transcript."""
    try:
        result = _judge(transcript, recording, limits)
    except PatternTooSlow:
        reason = "The case's pattern takes too long to match this output. Simplify the pattern."
        result = case_result(transcript, Verdict.ERROR, reason)
    stderr = shorten(decode(recording.stderr), _KEPT_STDERR) if result.failed else ""
    return replace(result, guessed=recording.guessed, stderr=stderr)


def _judge(transcript: Transcript, recording: Recording, limits: Limits) -> CaseResult:
    exchanges, last = transcript.exchanges, len(recording.replies) - 1
    differs_at = next((i for i in range(last + 1) if _departs(exchanges[i], recording, i)), None)
    index = last if differs_at is None else differs_at

    def failure(verdict: Verdict, reason: str) -> CaseResult:
        return replace(
            case_result(transcript, verdict, reason),
            step=transcript.step_number(index),
            file_line=exchanges[index].line,
            dialogue=dialogue_before(transcript, recording, index),
            difference=first_difference(exchanges[index].output, recording.replies[index]),
            output_matches=differs_at is None,
        )

    if index == last and (stopped := abnormal_ending(recording, limits)):
        if transcript.channel is Channel.HTTP and recording.ending is Ending.WALL_LIMIT:
            what = "answer" if recording.heads else "listen on 127.0.0.1, at {port} or $PORT,"
            stopped = Verdict.TIMEOUT, f"The server did not {what} within {limits.wall:g} s."
        return replace(
            failure(*stopped),
            signal=_signal_name(recording) if stopped[0] is Verdict.CRASH else None,
            starved=recording.ending is Ending.STARVED,
        )
    if differs_at is not None and transcript.channel is Channel.HTTP:
        return _wrong_answer(failure, exchanges[index], recording, index)
    if differs_at is not None:
        return failure(Verdict.WRONG_OUTPUT, "The output differs.")
    if mismatch := _ending_mismatch(transcript, recording):
        return failure(*mismatch)
    for name, content in transcript.creates.items():
        created = recording.files.get(name)
        if created != content:
            problem = "was not created" if created is None else "differs"
            return replace(
                failure(Verdict.WRONG_FILE, f'The file "{name}" {problem}.'),
                dialogue=(),
                difference=first_difference(content, created or b""),
                output_matches=False,
            )
    return case_result(transcript, Verdict.PASS)


def _departs(step: Step, recording: Recording, index: int) -> bool:
    if isinstance(step.input, Request):
        head = recording.heads[index] if recording.heads else None
        if not head or (head.status, as_compared(step, head)) != (step.status, step.headers):
            return True
    return not accepts(step, recording.replies[index])


def _wrong_answer(
    failure: Callable[[Verdict, str], CaseResult], step: Step, recording: Recording, index: int
) -> CaseResult:
    if not (head := recording.heads[index] if recording.heads else None):
        if recording.ending is Ending.EXITED:
            return failure(Verdict.EXITED_EARLY, "The server ended before it answered.")
        return failure(Verdict.WRONG_OUTPUT, "The server sent no whole HTTP answer.")
    expected = head_text(step.status, step.headers)
    actual = head_text(head.status, headers := as_compared(step, head))
    if expected == actual:
        return failure(Verdict.WRONG_OUTPUT, "The body differs.")
    only_status = headers == step.headers and accepts(step, recording.replies[index])
    verdict = Verdict.WRONG_STATUS if only_status else Verdict.WRONG_OUTPUT
    reason = "A header differs." if head.status == step.status else "The HTTP status differs."
    return replace(failure(verdict, reason), difference=first_difference(expected, actual))


def _ending_mismatch(transcript: Transcript, recording: Recording) -> tuple[Verdict, str] | None:
    if transcript.channel is Channel.HTTP:
        return None
    unread = transcript.exchanges[len(recording.replies) :]
    if unread:
        typed = unread[0].input
        if not isinstance(typed, bytes):
            return Verdict.EXITED_EARLY, "The program ended before the end of its input."
        line = shorten(decode(typed), 60)
        return Verdict.EXITED_EARLY, f'The program ended without reading the line "{line}".'
    if recording.ending is Ending.EXITED and transcript.end is End.WAITS:
        return Verdict.EXITED_EARLY, "The program ended, but it should wait for more input."
    if recording.ending is Ending.WAITING and transcript.end is End.EXITS:
        return Verdict.STILL_WAITING, "The program waits for more input, but it should end."
    if transcript.status is not None and recording.status != transcript.status:
        return (
            Verdict.WRONG_STATUS,
            f"The exit status is {recording.status}, but it should be {transcript.status}.",
        )
    return None


def abnormal_ending(recording: Recording, limits: Limits) -> tuple[Verdict, str] | None:
    match recording.ending:
        case Ending.SIGNALLED:
            return Verdict.CRASH, f"The program crashed ({_signal_name(recording)})."
        case Ending.CPU_LIMIT:
            return Verdict.TIMEOUT, (
                f"The program was still computing after {limits.cpu:g} s of CPU time."
                " Look for a loop that never ends."
            )
        case Ending.WALL_LIMIT:
            return Verdict.TIMEOUT, (
                f"The program slept past the limit of {limits.wall:g} s,"
                " without reading input or ending."
            )
        case Ending.STARVED:
            return Verdict.ERROR, "The machine was too busy to run the program in time."
        case Ending.OUTPUT_LIMIT:
            return Verdict.OUTPUT_LIMIT, (
                f"The program printed more than {limits.output / MB:.3g} MB and was stopped."
            )
        case Ending.FILE_LIMIT:
            return Verdict.OUTPUT_LIMIT, (
                f"The program wrote too much to files (each may hold {limits.file_size / MB:.4g}"
                " MB) and was stopped."
            )
        case Ending.MEMORY_LIMIT:
            return Verdict.MEMORY_LIMIT, (
                f"The program used more than {limits.memory // MB} MB of memory."
            )
    return None


def _signal_name(recording: Recording) -> str:
    names = {int(member): member.name for member in signal.Signals}
    return names.get(recording.status or 0, f"signal {recording.status}")
