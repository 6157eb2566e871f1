"""The working folder. It is touched only while no program runs, except to be measured."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from letterproof.model.assignment import File, Files

# Files are dated in the past, so that any write shows in their modification time.
_PLACED_AT = 10**18
_LONGEST_PATH = 1024


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._placed: Files | None = None
        self._as_placed: list[tuple[object, ...]] = []

    def fill(self, files: Files) -> None:
        """Make the folder hold exactly these files."""
        if files == self._placed and self._is_as_placed():
            return
        self._placed = None
        remove_tree(self.path)
        self.path.mkdir()
        for name, file in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.content)
            path.chmod(0o755 if file.executable else 0o644)
        for entry, _ in self._entries():
            os.utime(entry, ns=(_PLACED_AT, _PLACED_AT))
        self._placed, self._as_placed = files, self._signature()

    def read(self, name: str, most: int) -> bytes | None:
        """A regular file's first bytes. A link could lead out of the folder, and is no file."""
        path = self.path / name
        try:
            if path.resolve() != path or not stat.S_ISREG(path.lstat().st_mode):
                return None
            with path.open("rb") as file:
                return file.read(most)
        except (OSError, RuntimeError):
            return None

    def snapshot(self) -> dict[str, File]:
        files = {}
        for path, status in self._entries():
            name = os.path.relpath(path, self.path)
            if (content := self.read(name, status.st_size)) is not None:
                files[name] = File(content, bool(status.st_mode & stat.S_IXUSR))
        return files

    def exceeds(self, most: int) -> bool:
        """Whether a program has added more than so many bytes. Each entry counts for a block."""
        room = most + sum(len(file.content) + 4096 for file in (self._placed or {}).values())
        for _, status in self._entries():
            room -= status.st_size + 4096
            if room < 0:
                return True
        return False

    def _is_as_placed(self) -> bool:
        return self._signature() == self._as_placed

    def _signature(self) -> list[tuple[object, ...]]:
        return [
            (path, s.st_ino, s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
            for path, s in self._entries()
        ]

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        pending = [str(self.path)]
        while pending:
            path = pending.pop()
            try:
                status = os.lstat(path)
                yield path, status
                if stat.S_ISDIR(status.st_mode) and len(path) < _LONGEST_PATH:
                    pending += [f"{path}/{name}" for name in os.listdir(path)]
            except OSError:
                continue


def remove_tree(root: Path) -> None:
    """Remove a folder, even if it holds folders with mode 0 or is thousands deep."""
    if not os.path.lexists(root):
        return
    if root.is_symlink() or not root.is_dir():
        root.unlink()
        return
    root.chmod(0o700)
    pending = [root]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry.path, 0o700)
                # Lifted to the top, so that no path grows too long to name.
                pending.append(Path(entry.path).rename(root / os.urandom(8).hex()))
    shutil.rmtree(root)
