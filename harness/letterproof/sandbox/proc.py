"""What Linux's /proc says about a running program: its tasks, and what they use."""

import ctypes
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

_libc = ctypes.CDLL(None)
_MOST_KEPT_OPEN = 48  # a JVM's, and few enough for many sandboxes in one process
_SHORT = 1024
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")
_PARENT, _TIMES, _SIZE, _RESIDENT = 1, slice(11, 15), 20, 21
_UNRESTING, _GONE = {b"R", b"D"}, {b"Z", b"X", b""}  # states of a task


class Task(NamedTuple):
    """A thread of a program, at one moment."""

    folder: str
    name: bytes
    state: bytes
    history: bytes  # changes whenever the task runs

    @property
    def is_idle(self) -> bool:
        return self.state in (b"S", b"Z")

    def input_blocks(self) -> bool:
        flags = read(f"{self.folder}/fdinfo/0").partition(b"flags:")[2].split()
        return not flags or not int(flags[0], 8) & os.O_NONBLOCK


@dataclass(frozen=True)
class Usage:
    """What a program and its children use, at one moment."""

    cpu: float = 0
    memory: int = 0
    unnamed_files: int = 0  # bytes in files that it holds open, and that are in no folder
    is_held_up: bool = False  # not asleep: it runs, or waits for a CPU, a disk or its supervisor


def read(path: str) -> bytes:
    """Return a /proc file, or nothing if its task has gone."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""


@contextmanager
def as_owner_of(folder: str) -> Iterator[None]:
    """Act as a task's owner. Root in a container may not inspect another user's task."""
    owner = None
    with suppress(OSError):
        owner = os.stat(folder) if os.geteuid() == 0 else None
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
    """Return a count that changes when the kernel kills any process for want of memory."""
    return read("/proc/vmstat").partition(b"oom_kill ")[2].partition(b"\n")[0]


def stat_fields(stat: bytes) -> list[bytes]:
    """Return a `stat` file's fields from the third on. The name before them may hold anything."""
    return stat[stat.rfind(b")") + 2 :].split(maxsplit=22)


class Descendants:
    """The tasks that descend from a supervisor."""

    def __init__(self, supervisor: int) -> None:
        self._children = f"/proc/{supervisor}/task/{supervisor}/children"
        self._kept_open: dict[str, int] = {}
        self.are_visible = os.access(self._children, os.R_OK)

    def close(self) -> None:
        while self._kept_open:
            os.close(self._kept_open.popitem()[1])

    def _reread(self, path: str) -> bytes:
        """Read a file and keep it open for the next step, since opening it costs the most."""
        kept = self._kept_open
        try:
            if path not in kept and len(kept) < _MOST_KEPT_OPEN:
                kept[path] = os.open(path, os.O_RDONLY)
            if path in kept and len(text := os.pread(kept[path], _SHORT, 0)) < _SHORT:
                return text
        except OSError:  # its task has gone, and another may have its number
            if path in kept:
                os.close(kept.pop(path))
        return read(path)

    def lone_state(self) -> bytes | None:
        """Return the state of the only task, or None unless there is just one."""
        if len((listing := self._reread(self._children)).split()) != 1:
            return None
        task = "/proc/{0}/task/{0}".format(int(listing))
        fields = stat_fields(self._reread(f"{task}/stat"))
        if fields[17:18] != [b"1"] or self._reread(f"{task}/children"):
            return None
        # Again, since a child that has left it meanwhile has come to the supervisor.
        return fields[0] if self._reread(self._children) == listing else None

    def processes(self) -> dict[int, list[str]]:
        """Return the /proc folders of each process's tasks."""
        found: dict[int, list[str]] = {}
        pending = self._reread(self._children).split()
        while pending:
            pid, threads = int(pending.pop()), []
            with suppress(OSError):
                threads = os.listdir(f"/proc/{pid}/task")
            # One that has just gone stays listed, so that a scan shows that something ran.
            found[pid] = [f"/proc/{pid}/task/{thread}" for thread in threads or [str(pid)]]
            for folder in found[pid]:
                pending += self._reread(f"{folder}/children").split()
        return found

    def scan(self) -> list[Task]:
        return [self.task(folder) for folders in self.processes().values() for folder in folders]

    def task(self, folder: str) -> Task:
        name, _, rest = self._reread(f"{folder}/stat").partition(b"(")[2].rpartition(b") ")
        history = self._reread(f"{folder}/schedstat")
        if not history or history.endswith(b" 0\n"):  # this kernel does not count
            history = read(f"{folder}/status").partition(b"voluntary_ctxt_switches")[2]
        return Task(folder, name, rest[:1], history)

    def measure(self, memory_limit: int) -> Usage:
        """Return a program's usage. Memory is counted roughly while it is within the limit."""
        folders, stats, states = {}, {}, {}
        for pid, tasks in self.processes().items():
            # That of its newest thread, since a main thread that has ended reports nothing.
            folder = f"/proc/{tasks[-1].rpartition('/')[2]}"
            if fields := stat_fields(read(f"{folder}/stat")):
                folders[pid], stats[pid] = folder, fields
                states[pid] = {self.task(task).state for task in tasks}
        # A child that borrows its parent's memory, as after vfork, holds the parent in the state D.
        parents = {pid: int(fields[_PARENT]) for pid, fields in stats.items()}
        holders = {pid: up for pid, up in parents.items() if b"D" in states.get(up, ())}
        borrowers = {
            pid: up for pid, up in holders.items() if stats[pid][_SIZE] == stats[up][_SIZE]
        }
        for lender in borrowers.values():
            states[lender].discard(b"D")
        seen = set[bytes]().union(*states.values())
        is_held_up = self.are_visible and (bool(seen & _UNRESTING) or seen <= _GONE)
        memory = sum(int(fields[_RESIDENT]) for fields in stats.values()) * _PAGE_SIZE
        if memory > memory_limit and len(stats) > 1:
            owners = [folders[pid] for pid in folders if pid not in borrowers]
            # Shares grow as processes end in the middle of a count, so take the least of a few.
            memory = min(sum(map(_share_of_memory, owners)) for _ in range(3))
        cpu = sum(int(ticks) for fields in stats.values() for ticks in fields[_TIMES])
        return Usage(cpu / _TICKS_PER_SECOND, memory, _unnamed_files(folders.values()), is_held_up)


def _share_of_memory(folder: str) -> int:
    with as_owner_of(folder):
        if share := read(f"{folder}/smaps_rollup").partition(b"\nPss:")[2].split():
            return int(share[0]) * 1024
    fields = stat_fields(read(f"{folder}/stat"))  # it hides, or has just ended
    return int(fields[_RESIDENT]) * _PAGE_SIZE if fields else 0


def _unnamed_files(folders: Iterable[str]) -> int:
    sizes = {}
    for folder in folders:
        with as_owner_of(folder), suppress(OSError):
            for descriptor in os.listdir(f"{folder}/fd"):
                with suppress(OSError):
                    status = os.stat(f"{folder}/fd/{descriptor}")
                    if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                        sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
