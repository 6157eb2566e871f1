"""What the instructor grants one student, or takes away."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

# A new deadline, a span added to the due date, or no deadline at all.
Extension = datetime | timedelta | Literal["waived"]


@dataclass(frozen=True)
class LineComment:
    file: str
    line: int
    text: str


@dataclass(frozen=True)
class Mending:
    """What staff changed in the copy that was graded."""

    changes: tuple[tuple[str, str, str], ...]  # a file's name, and its text before and after
    deduction: float = 0
    note: str = ""


@dataclass(frozen=True)
class Adjustment:
    extension: Extension | None = None
    score: float | None = None  # replaces the score, late penalty and all
    points: float | None = None  # added after any late penalty
    note: str = ""
    marks: Mapping[str, float] = field(default_factory=dict)  # by the manual item's name
    mark_notes: Mapping[str, str] = field(default_factory=dict)  # likewise
    comments: tuple[LineComment, ...] = ()
    mending: Mending | None = None
