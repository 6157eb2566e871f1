"""Where two outputs first part, and the dialogue that leads up to it."""

import re
import textwrap

from letterproof.model.recording import Recording
from letterproof.model.results import Difference, Turn
from letterproof.model.text import decode, shorten
from letterproof.model.transcript import Channel, Request, Transcript

_KEPT_BEFORE = 1000
_KEPT_AFTER = 1000
_KEPT_EXCHANGES = 3
_KEPT_OF_A_TURN = 600


def common_length(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:  # halving lets C compare the characters
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def first_difference(expected: bytes | re.Pattern[str], output: bytes) -> Difference:
    actual = decode(output)
    is_pattern = not isinstance(expected, bytes)
    wanted = decode(expected) if isinstance(expected, bytes) else expected.pattern
    offset = 0 if is_pattern else common_length(wanted, actual)
    start, end = max(0, offset - _KEPT_BEFORE), offset + _KEPT_AFTER
    return Difference(
        line=actual.count("\n", 0, offset) + 1,
        column=offset - actual.rfind("\n", 0, offset),
        expected=wanted[start:end],
        actual=actual[start:end],
        offset=offset - start,
        truncated=start > 0 or max(len(wanted), len(actual)) > end,
        is_pattern=is_pattern,
    )


def dialogue_before(
    transcript: Transcript, recording: Recording, index: int, kept: int = _KEPT_EXCHANGES
) -> tuple[Turn, ...]:
    """The last few turns before the reply at `index`."""
    if isinstance(request := transcript.exchanges[index].input, Request):
        line = shorten(f"{request.method} {request.path}", _KEPT_OF_A_TURN)
        return tuple(Turn(piece, "input") for piece in textwrap.wrap(line, 72))
    if transcript.channel is Channel.PIPE:
        typed = transcript.steps[0].input
        text = shorten(decode(typed), _KEPT_OF_A_TURN) if isinstance(typed, bytes) else ""
        return (Turn(text.removesuffix("\n"), "piped"),) if text else ()
    first = max(0, index - kept)
    turns = [Turn("", "gap")] if first else []
    exchanges = transcript.exchanges
    for number in range(first, index):
        printed = decode(recording.replies[number])
        if number == first and first:
            printed = printed.rpartition("\n")[2]
        if len(printed) > _KEPT_OF_A_TURN:
            turns, printed = [Turn("", "gap")], printed[-_KEPT_OF_A_TURN:]
        turns.append(Turn(printed))
        typed = exchanges[number + 1].input
        if not isinstance(typed, bytes):
            turns.append(Turn("", "eof"))
        else:
            turns.append(Turn(shorten(decode(typed), _KEPT_OF_A_TURN), "input"))
    return tuple(turns)
