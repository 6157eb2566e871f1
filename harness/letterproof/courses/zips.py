"""Listing a zip and reading its members, in memory, with nothing in it taken on trust."""

import io
import os
import re
import stat
import struct
import zlib
from collections import defaultdict
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from letterproof.courses.listing import LONGEST_NAME, Node, moment_at
from letterproof.model.files import stays_inside
from letterproof.model.roster import Entry
from letterproof.model.submission import is_litter
from letterproof.model.text import shorten

# All that zipfile raises for bad bytes, apart from OSError.
DAMAGE = (BadZipFile, EOFError, OverflowError, RuntimeError, ValueError, struct.error, zlib.error)
RECORD_MARK = b"PK\x01\x02"

_RECORD = struct.Struct("<4s4xH18xHHH12x")  # mark, flags, and the lengths of three fields
_ENCRYPTED, _UTF8 = 0x1, 0x800
_UNIX_TIME = 0x5455

_Member = tuple[list[str], ZipInfo]  # what is left of its path, and its record


class _ZipOnDisk(io.FileIO):
    """zipfile refuses a whole archive for one name that is wrongly flagged as UTF-8."""

    is_listed = False

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        return data if self.is_listed else _without_false_flags(data)

    def __del__(self) -> None:
        self.close()


def _without_false_flags(data: bytes) -> bytes:
    directory, start = bytearray(data), 0
    while data.startswith(RECORD_MARK, start) and start + _RECORD.size <= len(data):
        _, flags, name, extra, comment = _RECORD.unpack_from(data, start)
        try:
            data[start + _RECORD.size : start + _RECORD.size + name].decode()
        except UnicodeDecodeError:
            struct.pack_into("<H", directory, start + 8, flags & ~_UTF8)
        start += _RECORD.size + name + extra + comment
    return bytes(directory)


def opened(path: Path) -> ZipFile:
    """Kept open, so that a class's directory is read once and not once for each student."""
    status = path.stat()
    # A forked process must not share its parent's place in the file.
    return _opened(path, (os.getpid(), status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=1)
def _opened(path: Path, _version: tuple[int, ...]) -> ZipFile:
    file = _ZipOnDisk(path)
    archive = ZipFile(file)
    file.is_listed = True
    return archive


def zip_tree(archive: ZipFile, path: Path) -> Node:
    members = [(_parts(info), info) for info in archive.infolist()]
    return Node(path.stem, listed=partial(_children, path, [m for m in members if m[0]]))


def _parts(info: ZipInfo) -> list[str]:
    """A path that is unsafe from some point on keeps all the rest as its last part."""
    name = info.orig_filename
    if not info.flag_bits & _UTF8:  # macOS and Info-ZIP write UTF-8 without saying so
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = info.orig_filename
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
    groups: dict[str, list[_Member]] = defaultdict(list)
    for (name, *rest), info in members:
        groups[name].append((rest, info))
    nodes = []
    for name, group in sorted(groups.items()):
        if "/" in name or not stays_inside(name):
            nodes.append(Node(shorten(name, 200), problem="is not a safe name for a file in a zip"))
        elif not is_litter(name):
            nodes.append(_node(path, name, group))
    return nodes


def _node(path: Path, name: str, group: list[_Member]) -> Node:
    files = [info for rest, info in group if not rest and not _is_folder(info)]
    if len(files) < len(group):
        listed = partial(_children, path, [member for member in group if member[0]])
        return Node(name, None, listed, "is both a file and a folder in the zip" if files else "")
    info = files[-1]
    entry = Entry(path, info.filename, info.file_size, _modified(info))
    problem = "is in the zip more than once" if len(files) > 1 else why_sealed(info)
    return Node(name, entry, problem=problem, is_special=is_special(info))


def _is_folder(info: ZipInfo) -> bool:
    return info.filename.endswith(("/", "\\")) or stat.S_ISDIR(mode_of(info))


def mode_of(info: ZipInfo) -> int:
    return info.external_attr >> 16


def is_special(info: ZipInfo) -> bool:
    # Not FIFOs: that is how zip marks an ordinary file that it read from a pipe.
    return stat.S_ISLNK(mode_of(info))


def why_sealed(info: ZipInfo) -> str:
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
            return moment_at(timestamp)
        extra = extra[4 + size :]
    try:
        return datetime(*info.date_time)
    except ValueError:
        return None


def read_member(archive: ZipFile, info: ZipInfo, most: int) -> bytes:
    """Raises one of DAMAGE. zipfile stops at the size that the zip claims, then checks the CRC."""
    # Padding that unpacks to nothing would cost time that no limit on size counts.
    if info.header_offset < 0 or info.compress_size > 2 * info.file_size + 1024:
        raise BadZipFile
    with archive.open(info) as member:
        # It unpacks as much as is asked for before it cuts to the claim.
        return member.read(min(most, info.file_size + 1))
