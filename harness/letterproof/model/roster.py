"""A class: who handed in what, and the grades that came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from letterproof.model.results import Result


@dataclass(frozen=True)
class Entry:
    """A file on disk, or a member of the zip at `path`."""

    path: Path
    member: str | None = None
    size: int = 0
    modified: datetime | None = None  # naive, in local time, where a zip stores no zone


@dataclass(frozen=True)
class Handin:
    student: str
    id: str = ""
    key: str = ""  # a file name that no other student has, in any letter case
    entries: Mapping[str, Entry] = field(default_factory=dict)  # by real relative name
    is_lone_file: bool = False  # named for the student, such as alice.c
    problem: str = ""  # why the files could not be listed
    submitted: datetime | None = None  # as a course system recorded it
    marked_late: bool = False
    notes: tuple[str, ...] = ()  # on attempts and files of this student that were passed over
    other_ids: tuple[str, ...] = ()  # by which a gradebook may know the student, such as an email
    empty_folders: tuple[str, ...] = ()  # a build or a program may write into one


@dataclass(frozen=True)
class Roster:
    layout: str  # "plain", or a course system's name, such as "Canvas"
    handins: tuple[Handin, ...]
    unplaced: tuple[str, ...] = ()  # files that belong to no student


@dataclass(frozen=True)
class Grade:
    student: str
    id: str
    key: str
    result: Result  # its score is the final one; its notes tell of lateness and adjustments
    on_time_score: float | None  # before any late penalty or adjustment
    late: bool = False
    submitted: datetime | None = None
    adjusted: bool = False
    files: tuple[str, ...] = ()  # laid out for staff under submissions/KEY/
