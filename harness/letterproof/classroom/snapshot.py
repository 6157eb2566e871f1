"""What a run leaves for `review`: each result before marks and lateness, and what it wrote.

The results are one file, put in place whole, so a reader never sees half of a run.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from letterproof.classroom.outputs import STATE
from letterproof.classroom.store import harness_digest
from letterproof.courses.gradebook import Filled
from letterproof.model.adjustment import Mending
from letterproof.model.errors import InputError
from letterproof.model.files import replacing, shown, write_whole
from letterproof.model.results import Result
from letterproof.runner.memo import packed, unpacked

RESULTS, WRITTEN = f"{STATE}/checked.zip", f"{STATE}/written"
_CONTENTS = "contents"


@dataclass(frozen=True)
class Work:
    """One student's, as it was checked."""

    stored_as: str = ""  # the same for identical submissions
    files: tuple[str, ...] = ()
    mending: Mending | None = None


@dataclass(frozen=True)
class Contents:
    course: str  # its digest
    on_cases: str  # the digest of the decisions that were applied
    works: Mapping[str, Work]  # by student


@dataclass(frozen=True)
class Written:
    """What is left to say once all the files are written."""

    basis: str  # a digest of all that the grades in them depend on
    warnings: Sequence[str]
    gradebook: Filled | None


def save_snapshot(out: Path, contents: Contents, result_of: Callable[[Work], Result]) -> None:
    """One result at a time."""
    with replacing(out / RESULTS) as file, ZipFile(file, "w") as archive:
        archive.comment = harness_digest().encode()
        archive.writestr(_CONTENTS, packed(contents))
        for name, work in {work.stored_as: work for work in contents.works.values()}.items():
            archive.writestr(name, packed(result_of(work)))


class Snapshot:
    """Stays open, and so stays the same, when a later run replaces it."""

    def __init__(self, out: Path) -> None:
        try:
            self._archive = ZipFile(out / RESULTS)
            is_ours = self._archive.comment == harness_digest().encode()
            contents = unpacked(self._archive.read(_CONTENTS)) if is_ours else None
        except (FileNotFoundError, BadZipFile, KeyError):
            contents = None
        if not isinstance(contents, Contents):
            raise InputError(
                f"{shown(out)} has no results from this version of letterproof",
                "Grade the class again. No decision is lost.",
            )
        self.contents = contents

    def result(self, work: Work) -> Result | None:
        """None for a student who came after the run."""
        try:
            result = unpacked(self._archive.read(work.stored_as))
        except (BadZipFile, KeyError):
            return None
        return result if isinstance(result, Result) else None


def save_written(out: Path, written: Written | None) -> None:
    """None while the files are being replaced."""
    write_whole(out / WRITTEN, packed(written))


def read_written(out: Path) -> Written | None:
    """None unless a run wrote all its files."""
    found = unpacked((out / WRITTEN).read_bytes()) if (out / WRITTEN).exists() else None
    return found if isinstance(found, Written) else None
