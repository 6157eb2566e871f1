"""What the instructor grants one student, or takes away."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

# A new deadline, a span added to the due date, or no deadline at all.
Extension = datetime | timedelta | Literal["waived"]


@dataclass(frozen=True)
class Adjustment:
    extension: Extension | None = None
    score: float | None = None  # replaces the score, late penalty and all
    points: float | None = None  # added after any late penalty
    note: str = ""
    marks: Mapping[str, float] = field(default_factory=dict)  # by the manual item's name
