"""From listed files to their contents, within the limits of a submission."""

import errno
import io
import os
import stat
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from letterproof.courses import zips
from letterproof.courses.listing import TOO_LARGE, handin_of
from letterproof.model.assignment import File
from letterproof.model.errors import HarnessError
from letterproof.model.files import shown
from letterproof.model.roster import Entry, Handin
from letterproof.model.submission import (
    LARGEST_SUBMISSION,
    MOST_FILES,
    Submission,
    UnreadableSubmission,
)

_MACHINE_FAULTS = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ESTALE)
_MOST_RECORDS = 10 * MOST_FILES  # litter, such as .git, is listed in a zip too


def read_files(handin: Handin) -> Submission:
    """The files as they were handed in, with a note for each link or device left out."""
    return _read_all(handin, _read_entry)


def read_zip(name: str, content: bytes) -> Submission:
    """The same, for a student's own zip."""
    if content.count(zips.RECORD_MARK) > _MOST_RECORDS:
        return Submission(problem=TOO_LARGE)
    try:
        archive = ZipFile(io.BytesIO(content))
    except UnicodeDecodeError:
        return Submission(problem=f"{name} holds a file whose name is not valid text")
    except (OSError, *zips.DAMAGE):
        return Submission(problem=f"{name} is damaged, or is not a zip")
    handin = handin_of("", zips.zip_tree(archive, Path(name)))
    return _read_all(handin, lambda entry, most: _read_member(archive, entry, most))


def read_start(entry: Entry, most: int) -> bytes:
    """Of a course system's own file. Empty if it is a link, or cannot be read."""
    try:
        file = _read_entry(entry, most)
    except UnreadableSubmission:
        return b""
    return file.content if file else b""


def _read_all(handin: Handin, read: Callable[[Entry, int], File | None]) -> Submission:
    files, notes = {}, []
    problem, room = handin.problem, LARGEST_SUBMISSION
    # Smallest first, so that staff still get the source that lies beside a huge file.
    for name, entry in sorted(handin.entries.items(), key=lambda item: item[1].size):
        try:
            file = read(entry, room + 1) if entry.size <= room else None
        except UnreadableSubmission as reason:
            problem = problem or f"cannot read {name}: {reason}"
            room -= entry.size  # the work was done, if in vain
            continue
        room -= len(file.content) if file else entry.size
        if room < 0:
            problem = problem or TOO_LARGE
            break
        if file:
            files[name] = file
        else:
            notes.append(f"{name} is a link or a special file, and was left out.")
    if files:
        files |= {f"{name}/": File(b"") for name in handin.empty_folders}
    return Submission(dict(sorted(files.items())), problem, tuple(notes))


def _read_entry(entry: Entry, most: int) -> File | None:
    try:
        if entry.member is None:
            return _read_file(entry.path, most)
        return _read_member(zips.opened(entry.path), entry, most)
    except (OSError, KeyError, *zips.DAMAGE) as error:
        if entry.member is None and isinstance(error, OSError):
            if error.errno not in _MACHINE_FAULTS:
                raise UnreadableSubmission(error.strerror) from None
            remedy = "Check the disk, and run the command again."
        else:  # the class's zip could be listed before
            remedy = "Leave the zip as it is while it is being graded, and run the command again."
        raise HarnessError(f"cannot read {shown(entry.path)}: {error}", remedy) from None


def _read_file(path: Path, most: int) -> File | None:
    """A link could point at the answers, even one put in place since the folder was listed."""
    if os.path.realpath(path) != os.path.abspath(path) or not stat.S_ISREG(path.lstat().st_mode):
        return None
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return None
        return File(file.read(min(most, status.st_size)), bool(status.st_mode & stat.S_IXUSR))


def _read_member(archive: ZipFile, entry: Entry, most: int) -> File | None:
    info = archive.getinfo(entry.member or "")
    if zips.is_special(info):
        return None
    if sealed := zips.why_sealed(info):
        raise UnreadableSubmission(f"it {sealed}")
    try:
        content = zips.read_member(archive, info, most)
    except UnicodeDecodeError:
        raise UnreadableSubmission("its name is not valid text") from None
    except zips.DAMAGE:
        raise UnreadableSubmission("it is damaged in the zip") from None
    return File(content, bool(zips.mode_of(info) & stat.S_IXUSR))
