"""Memory that a program reads before it has set it."""

from dataclasses import dataclass
from enum import Enum, auto

from letterproof.sandbox.program import Program


class Reach(Enum):
    """How much of it is filled. Each includes the one before."""

    HEAP = auto()
    MAIN = auto()  # and the stack as the program starts, which takes no rebuild
    EVERY_FUNCTION = auto()


@dataclass(frozen=True)
class Fillings:
    """One program twice: with such memory full of zeros, and full of something else."""

    zeros: Program
    garbage: Program
