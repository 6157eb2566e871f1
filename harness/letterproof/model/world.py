"""What a program is shown in place of chance and time."""

from dataclasses import dataclass
from enum import Enum

LARGEST_SEED = 2**31 - 1


class Sleep(Enum):
    REAL = "real"
    SKIP = "skip"


class Need(Enum):
    """A setting that a program cannot be graded without. Each value is its key."""

    SEED = "seed"
    CLOCK = "clock"
    SLEEP = "sleep"


@dataclass(frozen=True)
class World:
    seed: int | None = None
    clock: int | None = None  # seconds since 1970
    sleep: Sleep = Sleep.REAL
