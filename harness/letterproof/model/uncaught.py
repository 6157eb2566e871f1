"""An exception that ended a program."""

from dataclasses import dataclass

from letterproof.model.results import Hint


@dataclass(frozen=True)
class Uncaught:
    kind: str  # the exception's type
    heading: bytes  # the first line of its trace
    start: int | None  # of the trace in the last reply; None if it went to standard error alone
    hint: Hint
    is_out_of_memory: bool = False
    is_certain: bool = True  # without the source, the program may have printed the trace itself
