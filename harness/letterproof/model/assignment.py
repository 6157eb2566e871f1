"""An assignment's settings, and the suite that they govern."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from pathlib import Path

from letterproof.model.deadline import LatePolicy
from letterproof.model.leniency import Leniency
from letterproof.model.transcript import Transcript

MB = 1 << 20

Command = tuple[str, ...]


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False


# By relative path, with forward slashes. Held in memory, so no link or device can be among them.
Files = Mapping[str, File]


@dataclass(frozen=True)
class Limits:
    """For one case: seconds, bytes and counts."""

    cpu: float = 2
    wall: float = 10
    memory: int = 512 * MB
    output: int = 1 * MB
    file_size: int = 16 * MB
    processes: int = 64
    timeouts: int = 3
    sanitized: bool = False


class Scoring(Enum):
    WEIGHTED = "weighted"
    ALL_OR_NOTHING = "all-or-nothing"


class RuleKind(Enum):
    NO_GLOBALS = "no-globals"
    ONLY_LISTED_FILES = "only-listed-files"
    NO_WARNINGS = "no-warnings"
    FORBIDDEN_FUNCTIONS = "forbidden-functions"


@dataclass(frozen=True)
class Rule:
    kind: RuleKind
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assignment:
    name: str
    folder: Path
    reference: Command = ()
    submit: tuple[str, ...] = ()
    provide: Files = field(default_factory=dict)
    build: Command = ()
    run: Command = ()
    scoring: Scoring = Scoring.WEIGHTED
    points: float = 100
    limits: Limits = field(default_factory=Limits)
    rules: tuple[Rule, ...] = ()
    leniency: Leniency = ()
    due: datetime | None = None
    late: LatePolicy = field(default_factory=LatePolicy)
    clock: int | None = None  # seconds since 1970
    readable: tuple[Path, ...] = ()  # more folders that the sandbox lets a submission read


@dataclass(frozen=True)
class Suite:
    assignment: Assignment
    transcripts: tuple[Transcript, ...]
    folder: Path  # each transcript's `file` is relative to this
    built_in: bool = False

    @property
    def label(self) -> str:
        """What reports put before a transcript's file."""
        if self.built_in:
            return self.folder.name
        return "" if self.folder == Path() else str(self.folder)
