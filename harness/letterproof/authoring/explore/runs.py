"""The data of a guided search: plans, the runs that they lead to, and what a run achieves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from letterproof.model.text import encode
from letterproof.model.transcript import Script


class Aim(IntEnum):
    """The kinds of goal, with the ones that matter most first."""

    BRANCH = 0  # a test's outcome, or a statement
    CHOICE = 1  # an input that a menu offers, or that the user gave
    EDGE = 2  # a comparison at its boundary, or just beside it
    MESSAGE = 3
    TRAIT = 4  # a kind of input at a prompt, such as a decimal
    REPEAT = 5  # a test has one outcome twice or three times between two inputs
    SEQUEL = 6  # one outcome of a command, and next another


class Goal(NamedTuple):
    aim: Aim
    where: int | str  # a site, a prompt or a line
    what: int | str = 0


class Move(NamedTuple):
    """An input, which is typed only at its own prompt. No text leaves the choice to the typist."""

    prompt: str | None  # None for any
    text: str | None


@dataclass(frozen=True)
class Step:
    """The first of a run has no input."""

    prompt: str
    text: str
    asked: str  # the prompt's own words
    label: str | None  # of the choice, if the prompt offered it
    reply: bytes
    next_prompt: str | None  # None if the program ended
    goals: frozenset[Goal]
    cases: dict[int, int]  # for each site passed, a bit for each way in which it was

    @property
    def move(self) -> Move:
        return Move(self.prompt, self.text)


class Guess(NamedTuple):
    """A number was changed to bring a comparison to its boundary."""

    site: int
    changed: int  # the step
    compared: int
    number: float  # what it was
    gap: float  # and how far apart the operands were
    depth: int


@dataclass(frozen=True)
class Plan:
    moves: tuple[Move, ...] = ()
    seed: int | None = None
    more: int = 0  # inputs of the typist's choice, after the moves
    winds_up: bool = False  # then it looks at the program's state, and leaves
    luck: int = 0
    fuel: int = 0  # how many probes it may pass, if there is a limit
    guess: Guess | None = None


@dataclass(frozen=True)
class Route:
    """A run, or the start of one."""

    seed: int | None
    steps: tuple[Step, ...]

    def __len__(self) -> int:
        return len(self.steps)

    def until(self, step: int) -> "Route":
        return Route(self.seed, self.steps[: step + 1])

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        return tuple(step.move for step in self.steps[1:])

    @cached_property
    def key(self) -> tuple[int, tuple[str, ...], int]:
        """It tells routes apart, and puts the short ones first."""
        return len(self), tuple(step.text for step in self.steps[1:]), self.seed or 0

    @cached_property
    def goals(self) -> frozenset[Goal]:
        return frozenset().union(*(step.goals for step in self.steps))

    @property
    def script(self) -> Script:
        return Script(tuple(encode(step.text) for step in self.steps[1:]), seed=self.seed)


@dataclass(frozen=True)
class Bug:
    """Of the sample."""

    what: str
    where: str  # empty without source
    inputs: tuple[str, ...]


def shortened(moves: Sequence[Move]) -> Iterator[tuple[Move, ...]]:
    """The moves with one round trip left out, the longest first."""
    visits: dict[str | None, list[int]] = {}
    for index, move in enumerate(moves):
        visits.setdefault(move.prompt, []).append(index)
    stops = max(visits.values(), key=len, default=[])
    size = len(stops) - 1
    while size > 0:
        for first in range(0, len(stops) - 1, size):
            last = min(first + size, len(stops) - 1)
            yield (*moves[: stops[first]], *moves[stops[last] :])
        size //= 2
