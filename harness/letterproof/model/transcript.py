"""A transcript: what is typed, and what must be printed in answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

# Linux cuts a longer line short before any program sees it.
LONGEST_TERMINAL_LINE = 4095


class Key(Enum):
    END_OF_INPUT = "end of input"


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes | None = None


Input = bytes | Key


class Channel(Enum):
    TERMINAL = "terminal"
    PIPE = "pipe"
    HTTP = "http"


class End(Enum):
    EXITS = "exits"
    WAITS = "waits"


@dataclass(frozen=True)
class Step:
    input: Input | Request | None
    output: bytes | re.Pattern[str] = b""
    line: int = 0
    status: int | None = None  # these two are of the answer to a request
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Script:
    """All that it takes to play a program, and nothing of what it should answer."""

    inputs: tuple[Input, ...] = ()
    channel: Channel = Channel.TERMINAL
    args: tuple[str, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    collects: tuple[str, ...] = ()
    requests: tuple[Request, ...] = ()
    seed: int | None = None


@dataclass(frozen=True)
class Transcript:
    name: str
    steps: tuple[Step, ...]
    end: End = End.EXITS
    channel: Channel = Channel.TERMINAL
    status: int | None = None
    args: tuple[str, ...] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    creates: Mapping[str, bytes] = field(default_factory=dict)
    points: float = 1
    hidden: bool = False
    graded: bool = True
    seed: int | None = None
    file: str = ""
    line: int = 0

    @property
    def opens_silently(self) -> bool:
        """A first step with input asserts that nothing is printed before it."""
        return self.channel is Channel.TERMINAL and self.steps[0].input is not None

    @cached_property
    def exchanges(self) -> tuple[Step, ...]:
        """One step for each reply of a recording: the silent opening is spelled out."""
        if self.opens_silently:
            return (Step(None, b"", self.steps[0].line), *self.steps)
        return self.steps

    def step_number(self, exchange: int) -> int:
        return max(1, exchange + 1 - self.opens_silently)

    @property
    def script(self) -> Script:
        inputs = tuple(step.input for step in self.steps if isinstance(step.input, Input))
        requests = tuple(step.input for step in self.steps if isinstance(step.input, Request))
        return Script(
            inputs, self.channel, self.args, self.files, tuple(self.creates), requests, self.seed
        )
