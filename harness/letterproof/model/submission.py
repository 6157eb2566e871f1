"""What a student handed in."""

from dataclasses import dataclass, field

from letterproof.model.assignment import Files


@dataclass(frozen=True)
class Submission:
    files: Files = field(default_factory=dict)
    problem: str = ""  # why it cannot be graded at all
    notes: tuple[str, ...] = ()
    executable: str = ""  # the file to run as it is, with no build and no rules
