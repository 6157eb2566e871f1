"""The folders that programs work in, and the disk that holds them."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from letterproof.model.errors import HarnessError
from letterproof.model.files import BINARY_MARKS, MB, File, Files, write_files
from letterproof.sandbox.program import Program

# Files are dated in the past, so that any write shows in their modification time.
_PLACED_AT = 10**18
_LONGEST_PATH = 1024
_BLOCK = 4096


class Folder:
    """A folder of a host. It is touched only while no program runs, except to be measured."""

    def __init__(self, path: Path, owner: int | None = None) -> None:
        path.mkdir()
        self.path = path
        self.owner = owner  # the user id that programs run as, if not ours
        self.kept: Collection[str] = ()  # names that emptying leaves
        self._placed: Files | None = None
        self._placed_size = 0
        self._as_placed: list[tuple[str, tuple[int, ...]]] = []

    def fill(self, files: Files) -> None:
        """Make the folder hold exactly these files. A name that ends in `/` is a folder."""
        if files == self._placed and self._is_as_placed():
            return
        self._placed = None
        empty(self.path, self.kept)
        write_files(self.path, files)
        entries = dict(self._entries())
        for entry in entries:
            os.utime(entry, ns=(_PLACED_AT, _PLACED_AT))
            if self.owner is not None:
                os.chown(entry, self.owner, self.owner)
        self._placed_size = sum(status.st_size + _BLOCK for status in entries.values())
        self._placed, self._as_placed = files, [(entry, _stamp(entry)) for entry in entries]

    def read(self, name: str, most: int) -> bytes | None:
        """Return a regular file's first bytes. A link could lead out, and is no file."""
        path = self.path / name
        with suppress(OSError, RuntimeError):
            if path.resolve() == path and stat.S_ISREG(path.lstat().st_mode):
                with path.open("rb") as file:
                    return file.read(most)
        return None

    def snapshot(self) -> dict[str, File]:
        """Return every regular file, by its name within the folder."""
        files = {}
        for path, status in self._entries():
            # The walk follows no link, so none of these paths leads out.
            if stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK):
                content = Path(path).read_bytes()
                # Under Landlock a linker's chmod may have had no effect.
                runs = status.st_mode & stat.S_IXUSR or content.startswith((b"\x7fELF", b"#!"))
                files[os.path.relpath(path, self.path)] = File(content, bool(runs))
        return files

    def empty_folders(self) -> dict[str, File]:
        """Return the folders that a snapshot leaves out, named as `fill` takes them."""
        entries = dict(self._entries())
        folders = {path for path, status in entries.items() if stat.S_ISDIR(status.st_mode)}
        leaves = folders - {str(self.path), *map(os.path.dirname, entries)}
        return {f"{os.path.relpath(path, self.path)}/": File(b"") for path in sorted(leaves)}

    def bytes_added(self, most: int) -> int:
        """Count what a program has added, until it passes `most`. An entry costs a block."""
        if self._is_as_placed():
            return 0
        added = -self._placed_size
        for _, status in self._entries():
            added += status.st_size + _BLOCK
            if added > most:
                break
        return max(added, 0)

    def _is_as_placed(self) -> bool:
        with suppress(OSError):
            return all(_stamp(entry) == stamp for entry, stamp in self._as_placed)
        return False

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        pending = [str(self.path)]
        while pending:
            path = pending.pop()
            with suppress(OSError):
                yield path, (status := os.lstat(path))
                if stat.S_ISDIR(status.st_mode) and len(path) < _LONGEST_PATH:
                    pending += [f"{path}/{name}" for name in os.listdir(path)]


def _stamp(path: str) -> tuple[int, ...]:
    status = os.lstat(path)
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def empty(root: Path, kept: Collection[str] = ()) -> None:
    """Empty a folder, even if it holds folders with mode 0 or is thousands deep."""
    root.mkdir(exist_ok=True)
    root.chmod(0o700)
    pending, spared = [root], {str(root / name) for name in kept}
    while pending:
        folder = pending.pop()
        for entry in [entry for entry in os.scandir(folder) if entry.path not in spared]:
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry.path, 0o700)
                # Lifted to the top, so that no path grows too long to name.
                pending.append(Path(entry.path).rename(root / os.urandom(8).hex()))
            else:
                os.unlink(entry.path)
        if folder != root:
            folder.rmdir()


def remove_tree(root: Path) -> None:
    """Remove a folder, whatever a program has left in it."""
    empty(root)
    root.rmdir()


# With less than this, the disk could fill up and be freed again between two looks at it.
_NEARLY_FULL = 64 * MB
_FULL = 4 * MB
_FEWEST_FILES = 64
_NO_EXECUTION = getattr(os, "ST_NOEXEC", 0)


class DiskError(HarnessError):
    """The disk of TMPDIR is unfit to work on."""


def require_room(root: Path, own_use: int = 0, disk: os.statvfs_result | None = None) -> None:
    """Raise if a host's disk is nearly full, other than by what the program itself wrote."""
    disk = disk or os.statvfs(root)
    free = disk.f_bavail * disk.f_frsize
    # A file system with no fixed size, or no fixed number of files, reports 0 in all.
    lacks_bytes = disk.f_blocks and free < max(_NEARLY_FULL - own_use, _FULL)
    if lacks_bytes or (disk.f_files and disk.f_favail < _FEWEST_FILES):
        left = f"{free // MB} MB" if lacks_bytes else f"{disk.f_favail} files"
        raise DiskError(
            f"the disk that holds {root.parent} is full or nearly so (space for {left})",
            f"Free some space, or set TMPDIR to a folder with {_NEARLY_FULL // MB} MB to spare.",
        )


def require_execution(root: Path, program: Program) -> None:
    """Raise if the program is to run from a host's folders, and their disk forbids that."""
    first = program.command[0]
    is_ours = program.libraries or any(file.executable for file in program.hidden.values())
    binaries = (f.executable and f.content.startswith(BINARY_MARKS) for f in program.files.values())
    is_own = is_ours or ("/" in first and not os.path.isabs(first)) or any(binaries)
    if is_own and os.statvfs(root).f_flag & _NO_EXECUTION:
        raise DiskError(
            f"programs cannot run in {root.parent}, since its disk is mounted noexec",
            "Set TMPDIR to a folder where they can.",
        )
