"""What a running program is using, by /proc."""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from letterproof.sandbox.tasks import Descendants, as_owner_of, read, stat_fields

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_SIZE = os.sysconf("SC_PAGE_SIZE")
_PARENT, _TIMES, _SIZE, _RESIDENT = 1, slice(11, 15), 20, 21
_UNRESTING, _GONE = {b"R", b"D"}, {b"Z", b"X", b""}  # states of a task


@dataclass(frozen=True)
class Usage:
    cpu: float = 0
    memory: int = 0
    unnamed_files: int = 0  # bytes in files that it holds open, and that are in no folder
    is_held_up: bool = False  # it runs, or waits for a CPU, a disk or its keeper: it is not asleep


@dataclass(frozen=True)
class _Process:
    folder: str  # of its newest thread, since a main thread that has ended reports nothing
    fields: list[bytes]
    states: set[bytes]  # of its threads

    @property
    def resident(self) -> int:
        return int(self.fields[_RESIDENT]) * _PAGE_SIZE


def measure(descendants: Descendants, memory_limit: int) -> Usage:
    """Memory is counted roughly, and too high, while that keeps it within the limit."""
    processes = {}
    for pid, tasks in descendants.processes().items():
        folder = f"/proc/{tasks[-1].rpartition('/')[2]}"
        if fields := stat_fields(read(f"{folder}/stat")):
            states = {descendants.name_and_state(task)[1] for task in tasks}
            processes[pid] = _Process(folder, fields, states)
    memory = sum(process.resident for process in processes.values())
    if memory > memory_limit and len(processes) > 1:
        # Shares grow as processes end in the middle of a count, so take the least of a few.
        memory = min(_memory_shared_once(processes) for _ in range(3))
    return Usage(
        sum(sum(map(int, p.fields[_TIMES])) for p in processes.values()) / _TICKS_PER_SECOND,
        memory,
        _unnamed_files(process.folder for process in processes.values()),
        descendants.are_visible and _is_held_up(processes),
    )


def _is_held_up(processes: Mapping[int, _Process]) -> bool:
    lenders = {int(p.fields[_PARENT]) for p in processes.values() if _borrows(p, processes)}
    states: set[bytes] = set()
    for pid, process in processes.items():
        states |= process.states - {b"D"} if pid in lenders else process.states
    return bool(states & _UNRESTING) or states <= _GONE


def _borrows(process: _Process, processes: Mapping[int, _Process]) -> bool:
    """After vfork, the parent is held while the child borrows the whole of its memory."""
    parent = processes.get(int(process.fields[_PARENT]))
    return bool(parent and b"D" in parent.states and parent.fields[_SIZE] == process.fields[_SIZE])


def _memory_shared_once(processes: Mapping[int, _Process]) -> int:
    total = 0
    for process in processes.values():
        if _borrows(process, processes):
            continue
        with as_owner_of(process.folder):
            share = read(f"{process.folder}/smaps_rollup").partition(b"\nPss:")[2].split()
        if share:
            total += int(share[0]) * 1024
        elif fields := stat_fields(read(f"{process.folder}/stat")):  # it hides, or has just ended
            total += int(fields[_RESIDENT]) * _PAGE_SIZE
    return total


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
