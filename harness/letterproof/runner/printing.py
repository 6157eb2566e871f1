"""Where in its source a program was at a case's first difference, from a traced run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter

from letterproof.channels.pipe import PIPE
from letterproof.channels.play import play
from letterproof.channels.terminal import TERMINAL
from letterproof.languages.events import Traced, read_marks
from letterproof.languages.language import languages, uncaught_in
from letterproof.languages.source import parser_loads
from letterproof.languages.subject import Place, Prepared, Subject
from letterproof.model.assignment import Assignment
from letterproof.model.files import MB
from letterproof.model.results import CaseResult, Difference, Verdict
from letterproof.model.text import decode, encode
from letterproof.model.transcript import Ending, Transcript
from letterproof.runner.runner import Runner
from letterproof.score.free_wording import restated
from letterproof.score.matching import accepts
from letterproof.score.verdict import judge, script_until

_OF_THE_ENDING = (Verdict.EXITED_EARLY, Verdict.STILL_WAITING, Verdict.WRONG_STATUS)
_ROOM_FOR_MARKS = 8 * MB
_outcome = attrgetter("verdict", "exchange", "difference")


@dataclass(frozen=True)
class Printing:
    """The line that printed the first wrong character, or the last before missing output."""

    printed: Place | None
    ending: Ending | None = None  # set only where output is missing


def traced_build(subject: Subject) -> Traced | None:
    """Build the program so that it marks which line prints what."""
    if subject.prepared.language not in languages() or not parser_loads():
        return None
    from letterproof.languages.instrument import instrumenter_for  # needs tree-sitter

    instrumenter = instrumenter_for(subject.prepared.language)
    return instrumenter.traced(subject) if instrumenter else None


def printing_at(
    runner: Runner,
    assignment: Assignment,
    prepared: Prepared,
    transcript: Transcript,
    case: CaseResult,
) -> Printing | None:
    """Trace the case, or recall that."""
    assert prepared.program
    played = runner.program_key(prepared.program), transcript.script.digest
    return runner.remember(
        ("printing", played, *_outcome(case)),
        lambda host: trace(Subject(host, assignment, prepared), transcript, case),
    )


def trace(
    subject: Subject,
    transcript: Transcript,
    case: CaseResult,
    build: Callable[[Subject], Traced | None] = traced_build,
) -> Printing | None:
    """Play the case on a traced build. Return None unless that fails it alike."""
    difference, is_text = case.difference, case.verdict is Verdict.WRONG_OUTPUT
    if not difference or transcript.channel not in (TERMINAL.name, PIPE.name):
        return None
    if difference.is_pattern if is_text else case.verdict not in _OF_THE_ENDING:
        return None
    if not (traced := build(subject)):
        return None
    program, leniency = subject.prepared.program, subject.assignment.leniency
    assert program
    limits, script = traced.program.limits, script_until(transcript, case.exchange)
    roomier = replace(limits, cpu=2 * limits.cpu, output=limits.output + _ROOM_FOR_MARKS)
    recording = play(subject.host, replace(traced.program, limits=roomier), script)
    replies, printers = read_marks(recording.replies)
    recording = replace(recording, replies=tuple(replies))
    again = judge(transcript, recording, program.limits, leniency, uncaught_in(recording, program))
    if _outcome(again) != _outcome(case):
        return None
    reply = replies[-1]
    expected = restated(transcript, case.exchange, reply, leniency).expected if is_text else None
    if expected is not None and accepts(expected, reply, leniency):
        return None  # it is standard error that differs
    offset = _offset(reply, difference) if is_text else len(reply)
    if offset is None or len(replies) != case.exchange + 1:
        return None
    printed = traced.places.get(printers[min(offset, len(reply) - 1)]) if reply else None
    return Printing(printed, recording.ending if offset == len(reply) else None)


def _offset(reply: bytes, difference: Difference) -> int | None:
    """Return the difference's byte offset, or None if what is forgiven has moved the lines."""
    text = decode(reply)
    at = sum(len(line) + 1 for line in text.split("\n")[: difference.line - 1])
    at += difference.column - 1
    rest = difference.actual[difference.offset :]
    is_there = text.startswith(rest, at) if rest else at == len(text)
    return len(encode(text[:at])) if is_there else None
