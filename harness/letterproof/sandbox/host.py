"""A place to run programs: a working folder, and keepers to start and stop them."""

import os
import resource
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from letterproof.model.assignment import MB, Command, File, Limits
from letterproof.model.errors import HarnessError
from letterproof.model.recording import Ending
from letterproof.sandbox.folder import Folder, remove_tree
from letterproof.sandbox.link import KeeperLink
from letterproof.sandbox.program import Program
from letterproof.sandbox.run import Run, most_cpu

PINNED_ENVIRONMENT = {
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "TERM": "dumb",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# These would change what a right program prints.
_DROPPED = (
    "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "LANGUAGE", "COLUMNS", "LINES",
    "FORCE_COLOR", "NO_COLOR", "COLORTERM", "PYTHONUNBUFFERED", "PYTHONIOENCODING", "PWD",
)  # fmt: skip
_PRELOAD = ".preload.so"
_Host = TypeVar("_Host", bound="Host")


class Host:
    """Runs programs with the user's own rights, one at a time. A sandbox is a kind of host."""

    name = "none"

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="letterproof-")).resolve()
        self.work = Folder(self.root / "work")
        self.temporary = Folder(self.root / "tmp")
        # A limit once lowered cannot be raised, so each set of limits has a keeper of its own.
        self._keepers: dict[Limits, KeeperLink] = {}

    def __enter__(self: _Host) -> _Host:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._keepers:
            self._keepers.popitem()[1].close()
        remove_tree(self.root)

    def seen_as(self, folder: Folder) -> str:
        """The path by which programs know one of our two folders."""
        return str(folder.path)

    def find(self, word: str) -> str:
        if not (path := word if "/" in word else shutil.which(word)):
            raise HarnessError(f'"{word}" is not installed', "Install it, or put it on your PATH.")
        return path

    def require_space(self) -> None:
        """Raises OSError on a full disk, which would have made a right program fail."""
        self.temporary.fill({"space": File(bytes(MB))})

    @contextmanager
    def start(self, program: Program, streams: tuple[int, ...]) -> Iterator[Run]:
        """Start a program in a fresh folder. It and all that it started end with the block."""
        self.work.fill(program.files)
        environment = dict(program.environment)
        self.temporary.fill({_PRELOAD: File(program.preload)} if program.preload else {})
        if program.preload:
            environment["LD_PRELOAD"] = f"{self.seen_as(self.temporary)}/{_PRELOAD}"
        launch = {
            "path": self.find(program.command[0]),
            "command": program.command,
            "environment": environment,
        }
        link = self._keepers.get(program.limits)
        if not link or not link.is_open:
            link = KeeperLink(self._wrapper(), self._settings(program.limits))
            self._keepers[program.limits] = link
        run = Run(link, program, (self.work, self.temporary))
        try:
            self._launch(link, launch, streams)
            yield run
            run.stop(Ending.WAITING)
        except BaseException:
            link.close()
            raise
        finally:
            run.descendants.close()

    def _launch(self, link: KeeperLink, launch: dict[str, Any], streams: tuple[int, ...]) -> None:
        link.send(launch, streams)

    def _wrapper(self) -> Command:
        return ()

    def _environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if name not in _DROPPED}

    def _rlimits(self, limits: Limits) -> dict[int, int]:
        return {
            resource.RLIMIT_FSIZE: limits.file_size,
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_STACK: 8 * MB,
            resource.RLIMIT_NOFILE: 1024,
        }

    def _settings(self, limits: Limits) -> dict[str, Any]:
        pinned = PINNED_ENVIRONMENT | {"TMPDIR": self.seen_as(self.temporary)}
        return {
            "folder": self.seen_as(self.work),
            "environment": self._environment() | pinned,
            "cpu": most_cpu(limits),
            "rlimits": [(k, _allowed(k, wanted)) for k, wanted in self._rlimits(limits).items()],
            "spawns": os.path.isdir("/proc/self/fd"),
            "confinement": None,
            "program_filter": b"",
        }


def _allowed(kind: int, wanted: int) -> int:
    ceiling = resource.getrlimit(kind)[1]
    return wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
