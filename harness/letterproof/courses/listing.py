"""Listing a folder or a zip as one tree, and reading its files within a submission's limits."""

import errno
import io
import os
import re
import stat
import struct
import zlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache, lru_cache, partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from letterproof.model.errors import HarnessError
from letterproof.model.files import (
    LARGEST_SUBMISSION,
    MB,
    MOST_FILES,
    File,
    Submission,
    UnreadableSubmission,
    is_litter,
    shown,
    stays_inside,
)
from letterproof.model.results import Entry, Handin, grouped
from letterproof.model.text import shorten

TOO_LARGE = f"the submission is over {LARGEST_SUBMISSION // MB} MB or {MOST_FILES:,} files"
LONGEST_NAME = 800  # bytes; leaves room for the folder that the files are later placed in


@dataclass(frozen=True)
class Node:
    """A file, a folder, or (with neither `entry` nor `listed`) a name that leads nowhere."""

    name: str
    entry: Entry | None = None
    listed: Callable[[], Sequence["Node"]] | None = None  # lazy, so no student's tree is unbounded
    problem: str = ""  # what is wrong with it, as said after its name
    is_special: bool = False  # a link, FIFO or device, which reading will refuse

    @property
    def is_folder(self) -> bool:
        return self.listed is not None

    @property
    def children(self) -> Sequence["Node"]:
        """What a folder holds, without litter."""
        return self.listed() if self.listed else ()


def folder_tree(folder: Path, ignore: Collection[Path] = ()) -> Node:
    """List a folder lazily. It may itself be a link, but none inside it is followed."""
    return _node(Path(os.path.realpath(folder)), {os.path.realpath(path) for path in ignore})


def _node(path: Path, ignore: Collection[str]) -> Node:
    try:
        status = path.lstat()
    except OSError as error:
        return Node(path.name, Entry(path), problem=f"cannot be read: {error.strerror}")
    if stat.S_ISREG(status.st_mode):
        return Node(path.name, Entry(path, None, status.st_size, _moment_at(status.st_mtime)))
    if not stat.S_ISDIR(status.st_mode):
        return Node(path.name, Entry(path), is_special=True)
    try:
        names = sorted(name for name in os.listdir(path) if not is_litter(name))
    except OSError as error:
        return Node(path.name, listed=tuple, problem=f"cannot be read: {error.strerror}")

    @cache
    def listed() -> list[Node]:
        return [_node(path / name, ignore) for name in names if str(path / name) not in ignore]

    return Node(path.name, listed=listed)


def _moment_at(timestamp: float) -> datetime | None:
    """Return the time of a timestamp, or None if it is out of range."""
    with suppress(OverflowError, OSError, ValueError):
        return datetime.fromtimestamp(timestamp, timezone.utc)
    return None


def handin_of(student: str, node: Node) -> Handin:
    """List a lone file or a whole folder, as far as is possible despite any problem."""
    problem = f"{node.name} {node.problem}" if node.problem else ""
    if not node.is_folder:
        entries = {node.name: node.entry} if node.entry else {}
        return Handin(student, entries=entries, is_lone_file=True, problem=problem)
    found, entries, empty = [(child.name, child) for child in node.children], {}, []
    # Breadth first, so that the files at the top are the ones kept from a tree that is too large.
    for count, (name, child) in enumerate(found):
        if count == MOST_FILES:
            problem = problem or TOO_LARGE
            break
        if len(os.fsencode(name)) > LONGEST_NAME:
            problem = problem or f"{name[:60]}... has too long a name"
        elif child.problem:
            problem = problem or f"{name} {child.problem}"
        elif child.entry:
            entries[name] = child.entry
        elif child.is_folder and not child.children:
            empty.append(name)
        elif len(found) <= MOST_FILES:
            found += [(f"{name}/{inner.name}", inner) for inner in child.children]
    entries = dict(sorted(entries.items()))
    return Handin(student, entries=entries, problem=problem, empty_folders=tuple(empty))


# All that zipfile raises for bad bytes, apart from OSError.
DAMAGE = (BadZipFile, EOFError, OverflowError, RuntimeError, ValueError, struct.error, zlib.error)
_RECORD_MARK = b"PK\x01\x02"
_RECORD = struct.Struct("<8xH18xHHH12x")  # its flags, and the lengths of three fields
_ENCRYPTED, _UTF8 = 0x1, 0x800
_UNIX_TIME = 0x5455

_Member = tuple[list[str], ZipInfo]  # what is left of its path, and its record


class _ZipOnDisk(io.FileIO):
    """A zip's file that hides false UTF-8 flags, for which zipfile refuses a whole archive."""

    is_listed = False

    def read(self, size: int | None = -1, /) -> bytes:
        if self.is_listed:
            return super().read(size)
        data, start = bytearray(super().read(size)), 0
        while data.startswith(_RECORD_MARK, start) and (end := start + _RECORD.size) <= len(data):
            flags, name, extra, comment = _RECORD.unpack_from(data, start)
            try:
                data[end : end + name].decode()
            except UnicodeDecodeError:
                struct.pack_into("<H", data, start + 8, flags & ~_UTF8)
            start = end + name + extra + comment
        return bytes(data)

    def __del__(self) -> None:
        self.close()


def opened(path: Path) -> ZipFile:
    """Open a zip and keep it open, so that its directory is not read once for each student."""
    status = path.stat()
    # A forked process must not share its parent's place in the file.
    return _opened(path, (os.getpid(), status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=1)
def _opened(path: Path, _version: tuple[int, ...]) -> ZipFile:
    archive = ZipFile(file := _ZipOnDisk(path))
    file.is_listed = True
    return archive


def zip_tree(archive: ZipFile, path: Path) -> Node:
    """List a zip lazily, as `folder_tree` lists a folder."""
    members = [(_parts(info), info) for info in archive.infolist()]
    return Node(path.stem, listed=partial(_children, path, [m for m in members if m[0]]))


def _parts(info: ZipInfo) -> list[str]:
    """Split a member's path. One that is unsafe from some point keeps the rest as its last part."""
    name = info.orig_filename
    if not info.flag_bits & _UTF8:  # macOS and Info-ZIP write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = name.replace("\\", "/")  # as PowerShell writes it
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if parts and re.match(r"/|[A-Za-z]:/", name):
        return [name]
    length = 0
    for index, part in enumerate(parts):
        length += len(os.fsencode(part)) + 1
        if length > 2 * LONGEST_NAME or not stays_inside(part):
            return [*parts[:index], "/".join(parts[index:])]
    return parts


def _children(path: Path, members: list[_Member]) -> list[Node]:
    nodes = []
    for name, group in sorted(grouped(members, lambda member: member[0][0]).items()):
        if "/" in name or not stays_inside(name):
            nodes.append(Node(shorten(name, 200), problem="is not a safe name for a file in a zip"))
        elif not is_litter(name):
            nodes.append(_member_node(path, name, [(parts[1:], info) for parts, info in group]))
    return nodes


def _member_node(path: Path, name: str, group: list[_Member]) -> Node:
    named = (info for rest, info in group if not rest and not info.filename.endswith(("/", "\\")))
    files = [info for info in named if not stat.S_ISDIR(_mode(info))]
    if len(files) < len(group):
        listed = partial(_children, path, [member for member in group if member[0]])
        return Node(name, None, listed, "is both a file and a folder in the zip" if files else "")
    info = files[-1]
    entry = Entry(path, info.filename, info.file_size, _modified(info))
    problem = "is in the zip more than once" if len(files) > 1 else why_sealed(info)
    return Node(name, entry, problem=problem, is_special=stat.S_ISLNK(_mode(info)))


def _mode(info: ZipInfo) -> int:
    return info.external_attr >> 16


def why_sealed(info: ZipInfo) -> str:
    """Return why a member cannot be unpacked, or "" if it can."""
    if info.flag_bits & _ENCRYPTED:
        return "is encrypted"
    # zipfile puts no bound on what one block of bzip2 or LZMA may swell to.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "is compressed by a method other than Deflate"
    return ""


def _modified(info: ZipInfo) -> datetime | None:
    extra = info.extra
    while len(extra) >= 9:
        kind, size, flags, timestamp = struct.unpack_from("<HHBI", extra)
        if kind == _UNIX_TIME and size >= 5 and flags & 1:
            return _moment_at(timestamp)
        extra = extra[4 + size :]
    with suppress(ValueError):
        return datetime(*info.date_time)
    return None


def read_member(archive: ZipFile, info: ZipInfo, most: int) -> bytes:
    """Unpack at most `most` bytes of a member, or raise one of DAMAGE."""
    # Padding that unpacks to nothing would cost time that no limit on size counts.
    if info.header_offset < 0 or info.compress_size > 2 * info.file_size + 1024:
        raise BadZipFile
    with archive.open(info) as member:
        # It unpacks as much as is asked for before it cuts to the claim.
        return member.read(min(most, info.file_size + 1))


_MACHINE_FAULTS = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ESTALE)
_MOST_RECORDS = 10 * MOST_FILES  # litter, such as .git, is listed in a zip too


def read_zip(name: str, content: bytes) -> Submission:
    """Read the files of a student's own zip, as `read_files` does."""
    if content.count(_RECORD_MARK) > _MOST_RECORDS:
        return Submission(problem=TOO_LARGE)
    try:
        archive = ZipFile(io.BytesIO(content))
    except UnicodeDecodeError:
        return Submission(problem=f"{name} holds a file whose name is not valid text")
    except (OSError, *DAMAGE):
        return Submission(problem=f"{name} is damaged, or is not a zip")
    return read_files(handin_of("", zip_tree(archive, Path(name))), archive)


def read_start(entry: Entry | None, most: int) -> bytes:
    """Read the start of a course system's own file. A link or an unreadable file gives b""."""
    with suppress(UnreadableSubmission):
        if entry and (file := _read_entry(entry, most)):
            return file.content
    return b""


def read_files(handin: Handin, archive: ZipFile | None = None) -> Submission:
    """Read the files as they were handed in, with a note for each link or device left out."""
    read = partial(_read_member, archive) if archive else _read_entry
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
        return _read_member(opened(entry.path), entry, most)
    except (OSError, KeyError, *DAMAGE) as error:
        # The class's zip could be listed before, so no fault in opening it is the student's.
        if not entry.member and isinstance(error, OSError) and error.errno not in _MACHINE_FAULTS:
            raise UnreadableSubmission(error.strerror) from None
        remedy = "Check the disk, leave the download as it is, and run the command again."
        raise HarnessError(f"cannot read {shown(entry.path)}: {error}", remedy) from None


def _read_file(path: Path, most: int) -> File | None:
    """Read a regular file. A link could point at the answers, even one made since the listing."""
    if os.path.realpath(path) != os.path.abspath(path) or not stat.S_ISREG(path.lstat().st_mode):
        return None
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            return None
        return File(file.read(min(most, status.st_size)), bool(status.st_mode & stat.S_IXUSR))


def _read_member(archive: ZipFile, entry: Entry, most: int) -> File | None:
    info = archive.getinfo(entry.member or "")
    # Not FIFOs too: that is how zip marks an ordinary file that it read from a pipe.
    if stat.S_ISLNK(_mode(info)):
        return None
    if sealed := why_sealed(info):
        raise UnreadableSubmission(f"it {sealed}")
    try:
        return File(read_member(archive, info, most), bool(_mode(info) & stat.S_IXUSR))
    except UnicodeDecodeError:
        raise UnreadableSubmission("its name is not valid text") from None
    except DAMAGE:
        raise UnreadableSubmission("it is damaged in the zip") from None
