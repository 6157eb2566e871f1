"""A program that says, within its own output, which lines it is at.

Each language's tracer writes marks: RS US, a letter, fields parted by GS, and US. They go through
the same buffers as the text, so they stay beside it however late it is flushed.

    P frames    What follows, up to the matching Q, is printed from these frames, innermost first.
    R frames    It starts to read. An R with no frames says that the read is over.
    E frames    It ends.
    L depth loop   A loop goes round, so many calls deep, while the program is being watched.
    B frames    Where it is when the watch ends.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from letterproof.languages.findings import Place
from letterproof.model.text import decode
from letterproof.sandbox.program import Program

Frames = tuple[str, ...]

_WATCH = "LETTERPROOF_WATCH"
# These are written past the buffers, and so may land inside another mark.
_DIRECT = re.compile(rb"\x1e\x1f([RELB])([^\x1e\x1f]*)\x1f")
_BUFFERED = re.compile(rb"\x1e\x1f([PQ])([^\x1e\x1f]*)\x1f")


@dataclass(frozen=True)
class Piece:
    """What one call printed."""

    frames: Frames = ()
    text: bytes = b""
    at: int = 0  # the byte of it that was asked about
    before: bytes = b""  # the piece before it


@dataclass(frozen=True)
class Traced:
    program: Program
    places: Callable[[Collection[str]], Mapping[str, Place]]  # of frames in the student's files
    within_statement: Callable[[Place, Piece], Place] = lambda place, _: place

    def innermost(self, *stacks: Frames) -> list[Place | None]:
        """For each stack, its innermost frame in the student's files."""
        frames = {frame for stack in stacks for frame in stack}
        known = self.places(sorted(frames)) if frames else {}
        return [next((known[f] for f in stack if f in known), None) for stack in stacks]


def watching(seconds: float, prints: int, *, of_cpu: bool) -> dict[str, str]:
    """The environment in which a tracer watches loops, after that long or that many prints."""
    return {_WATCH: f"{round(seconds * 1000)} {prints} {int(of_cpu)}"}


@dataclass
class Trace:
    """What the marks of one run say."""

    replies: list[bytes] = field(default_factory=list)  # without the marks
    printers: list[tuple[int, Frames]] = field(default_factory=list)  # where each piece ends
    reading: Frames = ()
    ended: Frames = ()
    loops: list[Frames] = field(default_factory=list)
    stopped: Frames = ()

    def piece_at(self, offset: int) -> Piece:
        """For a byte of the last reply."""
        reply, previous, start = self.replies[-1], 0, 0
        for end, frames in self.printers:
            if start <= offset < end:
                return Piece(frames, reply[start:end], offset - start, reply[previous:start])
            previous, start = start, end
        return Piece()


def read_trace(replies: Sequence[bytes]) -> Trace:
    """The program could print anything, so this refuses nothing."""
    trace = Trace()
    printing: list[Frames] = []  # a prompt's print ends only after the input
    for reply in replies:
        direct = [(kind, _fields(text)) for kind, text in _DIRECT.findall(reply)]
        last = dict(direct)
        trace.reading = last.get(b"R", trace.reading)
        trace.ended, trace.stopped = last.get(b"E", ()), last.get(b"B", ())
        trace.loops = [fields for kind, fields in direct if kind == b"L"]
        pieces = _BUFFERED.split(_DIRECT.sub(b"", reply))
        text, trace.printers = bytearray(), []
        for at in range(0, len(pieces), 3):
            if at and pieces[at - 2] == b"P":
                printing.append(_fields(pieces[at - 1]))
            elif at:
                del printing[-1:]
            if pieces[at]:
                text += pieces[at]
                trace.printers.append((len(text), printing[-1] if printing else ()))
        trace.replies.append(bytes(text))
    return trace


def _fields(text: bytes) -> Frames:
    return tuple(filter(None, decode(text).split("\x1d")))
