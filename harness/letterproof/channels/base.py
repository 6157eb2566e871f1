"""What every channel offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Generic, TypeVar, cast

from letterproof.channels.cells import Cell, Look
from letterproof.model.assignment import Forgivable, Leniency, Limits
from letterproof.model.errors import InputError
from letterproof.model.results import Cause, Turn, Verdict
from letterproof.model.text import decode, encode, shorten
from letterproof.model.transcript import (
    Expected,
    Input,
    Match,
    Press,
    Recording,
    Script,
    Step,
    Template,
    Transcript,
)
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program


def expected_field(expected: Expected) -> tuple[str, bytes]:
    """Return the key and the text that spell an expected output."""
    if isinstance(expected, bytes):
        return "output", expected
    if isinstance(expected, Template):
        return "template", encode(expected.text)
    return "pattern", encode(expected.pattern)


def expected_turns(expected: Expected) -> list[Turn]:
    """Return an expected output for people, as exact text, blanks or a pattern."""
    if isinstance(expected, re.Pattern):
        return [Turn(expected.pattern, "pattern")]
    pieces = expected.pieces if isinstance(expected, Template) else (decode(expected),)
    texts = getattr(expected, "examples", ()) or [getattr(p, "value", p) for p in pieces]
    kinds = ("output" if isinstance(piece, str) else "blank" for piece in pieces)
    return [Turn(text, kind) for text, kind in zip(texts, kinds, strict=True) if text]


# Given the number of a reply and its output so far.
Expectation = Callable[[int, bytes], Match]
# Given the last reply, the next input, or None to stop.
Typist = Callable[[bytes], Input | None]

_KEPT_OF_A_TURN = 600
StepKind = TypeVar("StepKind", bound=Step)


def clipped(text: str) -> str:
    """Return as much of an input as a report shows."""
    return shorten(text, _KEPT_OF_A_TURN)


@dataclass(frozen=True)
class User:
    """Stands in for the person at a terminal. The typist gives a script's inputs, or a person's."""

    expect: Expectation
    typist: Typist
    plays_on: bool  # after a reply that is not as expected

    def gives_up_at(self, index: int, reply: bytes) -> bool:
        """Return whether the play stops at this whole reply."""
        return self.expect(index, reply) in (Match.WRONG, Match.PARTIAL) and not self.plays_on


class Unrecordable(InputError):
    """A play met a crash or a limit, which is never written down as expected."""


@dataclass(frozen=True)
class Mismatch:
    """Something other than a step's output is not as expected."""

    verdict: Verdict
    reason: str
    texts: tuple[bytes, bytes] | None = None  # the expected and the actual
    is_printed: bool = False  # so leniency and hints apply to the texts
    colour: tuple[Cell, Look, Look] | None = None  # on a screen: where, expected and actual
    cause: Cause | None = None  # if the channel knows it. Wrong output is then no second mistake
    is_value: bool = False  # the texts are what a call returned

    def forgivable(self, leniency: Leniency) -> Leniency:
        """Return the allowances that apply to the texts. Only a tolerance applies to a value."""
        of_values = (a for a in leniency if self.is_value and a.kind is Forgivable.NUMBERS)
        return leniency if self.is_printed else tuple(of_values)


class Channel(ABC, Generic[StepKind]):
    """A way of talking to a program. The defaults suit inputs and replies in turn."""

    name: str  # the value of `io`
    step_kind: type[StepKind]
    is_dialogue = True  # there is a reply before the first input, and one after each
    is_stopped = False  # by us, so that how it ends is not judged
    reply_name = ""  # what its numbered replies are called, where that is not after an input
    needs_network = False
    shows_screens = False  # a reply is what a person sees, not what was printed

    def expected_fields(self, step: StepKind) -> dict[str, object]:
        """Return what must come back, by key. A field that the step's class adds is its own key."""
        key, text = expected_field(step.output)
        added = (each.name for each in fields(step)[len(fields(Step)) :])
        stated = {name: value for name in added if (value := getattr(step, name)) is not None}
        return {"screen" if self.shows_screens and key == "output" else key: text, **stated}

    def program_for(self, host: Host, program: Program, script: Script) -> Program:
        """Return what must be run to play the script against the program."""
        return program

    @abstractmethod
    def play(self, host: Host, program: Program, script: Script, user: User) -> Recording:
        """Run the program once. Only a dialogue has need of the user."""

    def forgivable(self, leniency: Leniency) -> Leniency:
        """Return those of the allowances that make sense on this channel."""
        return leniency

    def as_judged(self, transcript: Transcript, recording: Recording) -> Recording:
        """Return the recording as the case means it, where it can be read in two ways."""
        return recording

    def require_recordable(self, recording: Recording) -> None:
        """Raise Unrecordable if no sound case could be made of the recording."""

    def mismatch(
        self, step: StepKind, recording: Recording, index: int, output_matches: bool
    ) -> Mismatch | None:
        """Return what else is wrong with the reply at `index`. It outranks wrong output."""
        return None

    def rerecorded(self, step: StepKind, recording: Recording, index: int) -> StepKind:
        """Return the step, changed so that it has no mismatch with the recording."""
        return step

    def transcribed(self, case: Transcript, recording: Recording) -> Transcript:
        """Return a new case, which has the recording's output, with what else it should expect."""
        return case

    def stalled(self, recording: Recording, limits: Limits) -> str:
        """Return the reason to give when the wall limit was reached."""
        return (
            f"The program slept past the limit of {limits.wall:g} s,"
            " without reading input or ending."
        )

    def place(self, index: int) -> str:
        """Return what to call the reply at `index`."""
        if self.reply_name:
            return f"{self.reply_name} {index + 1}"
        return f"after input {index}" if index else "at the start"

    def turns(
        self, transcript: Transcript, recording: Recording, index: int, kept: int
    ) -> tuple[Turn, ...]:
        """Return what to show of the last `kept` exchanges before the reply at `index`."""
        first = max(0, index - kept)
        turns = [Turn("", "gap")] if first else []
        for number in range(first, index):
            printed = decode(recording.replies[number])
            if number == first and first:
                printed = printed.rpartition("\n")[2]
            if len(printed) > _KEPT_OF_A_TURN:
                turns, printed = [Turn("", "gap")], printed[-_KEPT_OF_A_TURN:]
            turns.append(Turn(printed))
            [typed] = self.typed_turns(transcript.exchanges[number + 1].input)
            turns.append(Turn(clipped(typed.text), typed.kind))
        return tuple(turns)

    def typed_turns(self, typed: Input | None) -> list[Turn]:
        """Return a line, some keys or the end of input, if any, as people are shown it."""
        if isinstance(typed, bytes):
            return [Turn(decode(typed), "input")]
        if isinstance(typed, Press):
            return [Turn(str(typed), "keys")]
        return [Turn("", "eof")] if typed else []

    def sample_run(self, transcript: Transcript) -> tuple[Turn, ...]:
        """Return the whole of a case as a person would see it, for a handout."""
        steps = cast(Sequence[StepKind], transcript.steps)
        return tuple(turn for step in steps for turn in self.step_turns(step))

    def step_turns(self, step: StepKind) -> Iterable[Turn]:
        """Return one step of a sample run."""
        return *self.typed_turns(step.input), *expected_turns(step.output)

    def lines(self, script: Script, index: int) -> tuple[Input, ...] | None:
        """Return the input before the reply at `index`, in pieces that shrinking may drop."""
        return None if self.is_stopped else script.inputs[:index]

    def joined(self, lines: Sequence[Input]) -> tuple[Input, ...]:
        """Turn pieces from `lines` into a script's inputs again."""
        return tuple(lines)
