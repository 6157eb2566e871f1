"""What Linux says in /proc about the tasks that descend from a keeper."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_libc = ctypes.CDLL(None)
_MOST_KEPT_OPEN = 48  # a JVM's, and few enough for many sandboxes in one process
_SHORT = 1024


class Task(NamedTuple):
    folder: str
    name: bytes
    state: bytes
    history: bytes  # changes whenever the task runs

    @property
    def rests(self) -> bool:
        return self.state in (b"S", b"Z")

    def input_blocks(self) -> bool:
        flags = read(f"{self.folder}/fdinfo/0").partition(b"flags:")[2].split()
        return not flags or not int(flags[0], 8) & os.O_NONBLOCK


def read(path: str) -> bytes:
    """A /proc file, or nothing if its task has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


@contextmanager
def as_owner_of(folder: str) -> Iterator[None]:
    """Root in a container may not inspect another user's task, but that user may."""
    try:
        owner = os.stat(folder) if os.geteuid() == 0 else None
    except OSError:
        owner = None
    if not owner or not owner.st_uid:
        yield
        return
    _libc.setfsgid(owner.st_gid)
    _libc.setfsuid(owner.st_uid)
    try:
        yield
    finally:
        _libc.setfsuid(0)
        _libc.setfsgid(os.getegid())


def out_of_memory_kills() -> bytes:
    """Changes when the kernel kills any process for want of memory."""
    return read("/proc/vmstat").partition(b"oom_kill ")[2].partition(b"\n")[0]


def stat_fields(stat: bytes) -> list[bytes]:
    """The fields of a `stat` file from the third on. The name before them may hold anything."""
    return stat[stat.rfind(b")") + 2 :].split(maxsplit=22)


class Descendants:
    def __init__(self, keeper: int) -> None:
        self._children = f"/proc/{keeper}/task/{keeper}/children"
        self._open_files: list[int] = []
        self._first = b""
        self._kept_open: dict[str, int] = {}
        self.are_visible = os.access(self._children, os.R_OK)

    def close(self) -> None:
        while self._open_files:
            os.close(self._open_files.pop())
        while self._kept_open:
            os.close(self._kept_open.popitem()[1])

    def _reread(self, path: str) -> bytes:
        """Like `read`, for a file that is read at every step: opening it costs the most."""
        try:
            if path not in self._kept_open and len(self._kept_open) < _MOST_KEPT_OPEN:
                self._kept_open[path] = os.open(path, os.O_RDONLY)
            descriptor = self._kept_open.get(path)
            text = b"" if descriptor is None else os.pread(descriptor, _SHORT, 0)
        except OSError:  # its task has gone, and another may have its number
            if (descriptor := self._kept_open.pop(path, None)) is not None:
                os.close(descriptor)
            return read(path)
        return read(path) if descriptor is None or len(text) == _SHORT else text

    def lone_state(self) -> bytes | None:
        """The state of the only task, or None unless there is just one. Asked at every step."""
        try:
            if not self._open_files:
                self._first = read(self._children)
                if len(self._first.split()) != 1:
                    return None
                task = "/proc/{0}/task/{0}".format(int(self._first))
                for path in (f"{task}/stat", f"{task}/children", self._children):
                    self._open_files.append(os.open(path, os.O_RDONLY))
            stat, children, siblings = self._open_files
            fields = stat_fields(os.pread(stat, 400, 0))
            childless = not os.pread(children, 1, 0)
            alone = childless and os.pread(siblings, 32, 0) == self._first
        except OSError:
            self.close()
            return None
        return fields[0] if alone and fields[17] == b"1" else None

    def processes(self) -> dict[int, list[str]]:
        """The folders of each process's tasks."""
        found: dict[int, list[str]] = {}
        pending = self._reread(self._children).split()
        while pending:
            pid = int(pending.pop())
            try:
                threads = os.listdir(f"/proc/{pid}/task")
            except OSError:
                threads = []
            # One that has just gone stays listed, so that a scan shows that something ran.
            found[pid] = [f"/proc/{pid}/task/{thread}" for thread in threads or [str(pid)]]
            for folder in found[pid]:
                pending += self._reread(f"{folder}/children").split()
        return found

    def scan(self) -> list[Task]:
        return [
            Task(folder, *self.name_and_state(folder), self._history(folder))
            for folders in self.processes().values()
            for folder in folders
        ]

    def updated(self, task: Task) -> Task:
        """One that has not run since is left as it was, even if it has been woken."""
        if (history := self._history(task.folder)) == task.history:
            return task
        return Task(task.folder, *self.name_and_state(task.folder), history)

    def name_and_state(self, folder: str) -> tuple[bytes, bytes]:
        name, _, rest = self._reread(f"{folder}/stat").partition(b"(")[2].rpartition(b") ")
        return name, rest[:1]

    def _history(self, folder: str) -> bytes:
        schedule = self._reread(f"{folder}/schedstat")
        if schedule and not schedule.endswith(b" 0\n"):
            return schedule
        return read(f"{folder}/status").partition(b"voluntary_ctxt_switches")[2]
