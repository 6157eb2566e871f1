"""What both back ends share: a clean environment, a user id, limits and a filter."""

import os
import platform
import re
import resource
import shutil
import threading
from pathlib import Path
from typing import Any

from letterproof.model.assignment import MB, Limits
from letterproof.model.errors import HarnessError
from letterproof.sandbox.host import Host
from letterproof.sandbox.link import KeeperLink
from letterproof.sandbox.seccomp import common_filter, program_filter
from letterproof.sandbox.tasks import read
from letterproof.sandbox.view import View

_LEAST_DATA_LIMIT = 4096 * MB
_KEEPERS = 4
_SPARE_TASKS = 1024


class Unconfined(Host):
    """No sandbox, but the same environment and the same tools as in one."""

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self._found: dict[str, str] = {}

    def find(self, word: str) -> str:
        if word not in self._found:
            if not (path := word if "/" in word else shutil.which(word, path=self._path())):
                raise HarnessError(
                    f'"{word}" is not installed where a submission can reach it',
                    'Install it, or give its full path and list its folder under "readable".',
                )
            self._found[word] = path
        return self._found[word]

    def _path(self) -> str:
        return ":".join(map(str, self.view.programs))

    def _environment(self) -> dict[str, str]:
        libraries = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
        user = {"HOME": self.seen_as(self.work), "USER": "student", "LOGNAME": "student"}
        return libraries | user | {"PATH": self._path()}


class Sandbox(Unconfined):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.user = spare_user()
        self.work.owner = self.temporary.owner = self.user

    def _launch(self, link: KeeperLink, launch: dict[str, Any], streams: tuple[int, ...]) -> None:
        if self.user is not None:
            for stream in set(streams[:3]):
                os.fchown(stream, self.user, self.user)  # so that it can open /dev/stdin
        super()._launch(link, launch, streams)

    def _rlimits(self, limits: Limits) -> dict[int, int]:
        if limits.sanitized:  # AddressSanitizer reserves terabytes
            return super()._rlimits(limits)
        # Only a backstop: a refused malloc looks like a crash, so the limit itself is measured.
        data = max(4 * limits.memory, _LEAST_DATA_LIMIT)
        return super()._rlimits(limits) | {resource.RLIMIT_DATA: data}

    def _settings(self, limits: Limits) -> dict[str, Any]:
        all_tasks = int(read("/proc/loadavg").partition(b"/")[2].split()[0])
        kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
        confinement = {
            "user": self.user,
            "filter": common_filter(),
            "tasks": limits.processes + _KEEPERS,
            # Without a user id or a user namespace, the user's other tasks count too.
            "other_tasks": all_tasks + _SPARE_TASKS,
            "namespaces_count_tasks": kernel >= (5, 14),
        }
        return super()._settings(limits) | {"confinement": confinement}


class OtherUser(Sandbox):
    """No namespaces: only a filter and, under root, a user id. Landlock builds on this."""

    name = "other-user"
    _abi = 0  # of Landlock

    def __init__(self, view: View) -> None:
        super().__init__(view)
        if self.user is not None:
            self.root.chmod(0o711)

    def _path(self) -> str:
        folders = (f for f in self.view.programs if self.user is None or _anyone_can_enter(f))
        return ":".join(map(str, folders))

    def _settings(self, limits: Limits) -> dict[str, Any]:
        code = program_filter(
            own_user=self.user is not None,
            covers_truncation=self._abi >= 3,
            covers_signals=self._abi >= 6,
        )
        return super()._settings(limits) | {"spawns": False, "program_filter": code}


def spare_user() -> int | None:
    """A user id that no account and no other sandbox has. A container may own only a few."""
    if os.geteuid() != 0:
        return None
    ranges = [list(map(int, line.split())) for line in read("/proc/self/uid_map").splitlines()]
    ranges = ranges or [[0, 0, 1 << 16]]  # a kernel without user namespaces
    thread = threading.get_native_id()
    for user in (2_000_000_000 + thread, 40_000 + thread % 20_000):
        if any(first <= user < first + count for first, _, count in ranges):
            return user
    return None


def _anyone_can_enter(folder: Path) -> bool:
    return all(os.path.exists(p) and p.stat().st_mode & 0o001 for p in (folder, *folder.parents))
