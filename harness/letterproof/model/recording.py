"""What a program did when it was played."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

KEPT_STDERR = 64 * 1024  # bytes


class Ending(Enum):
    WAITING = auto()
    EXITED = auto()
    SIGNALLED = auto()
    CPU_LIMIT = auto()
    WALL_LIMIT = auto()
    STARVED = auto()  # the wall limit, reached because the machine was too busy to run it
    OUTPUT_LIMIT = auto()
    FILE_LIMIT = auto()
    MEMORY_LIMIT = auto()


class Match(Enum):
    """How a step's output so far stands against what is expected."""

    WHOLE = auto()
    OPEN = auto()  # right as it is, but more output could be right too
    PARTIAL = auto()
    WRONG = auto()


@dataclass(frozen=True)
class Recording:
    """A channel that notes more than this adds its fields in a subclass."""

    # On a terminal: the output before any input, then one reply for each input that was read.
    replies: tuple[bytes, ...]
    ending: Ending
    status: int | None = None  # the exit status, or the signal's number
    files: Mapping[str, bytes] = field(default_factory=dict)
    stderr: bytes = b""
    guessed: bool = False  # the kernel could not tell, at some step, whether the program waited
    ignored_input: bool = False  # it ended without reading any
    left_children: bool = False  # it ended before some process that it had started
    # It was forked from a waiting interpreter, so it cannot prove a failure.
    is_warm: bool = field(default=False, compare=False)

    @property
    def errors(self) -> bytes:
        """Where to look for a stack trace that the replies do not hold as it was printed."""
        return self.stderr
