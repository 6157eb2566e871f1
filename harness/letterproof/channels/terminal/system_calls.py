"""Why a sleeping task sleeps, from the system call that it is in."""

import os
import platform
import re
import select
import stat
import struct
from collections.abc import Iterator
from typing import NamedTuple

from letterproof.sandbox.tasks import Task, read

_GENERIC = {
    22: "epoll", 72: "select", 73: "ppoll", 98: "futex", 101: "sleep", 115: "sleep",
    128: "sleep", 137: "sigtimedwait", 441: "epoll2",
}  # fmt: skip
_X86_64 = {
    7: "poll", 23: "select", 35: "sleep", 128: "sigtimedwait", 202: "futex", 219: "sleep",
    230: "sleep", 232: "epoll", 270: "select", 271: "ppoll", 281: "epoll", 441: "epoll2",
}  # fmt: skip
_CALLS = {"x86_64": _X86_64, "aarch64": _GENERIC, "riscv64": _GENERIC}.get(platform.machine(), {})
_TIMEOUT_POINTER = {"select": 4, "ppoll": 2, "futex": 3, "sigtimedwait": 2, "epoll2": 3}
_TIMEOUT_MILLISECONDS = {"poll": 2, "epoll": 3}
_MOST_DESCRIPTORS = 1024
_DEV_TTY = os.makedev(5, 0)


class Call(NamedTuple):
    folder: str
    name: str
    arguments: list[int]

    @property
    def has_timeout(self) -> bool:
        if self.name in _TIMEOUT_POINTER:
            return self.arguments[_TIMEOUT_POINTER[self.name]] != 0
        if self.name in _TIMEOUT_MILLISECONDS:
            return not self.arguments[_TIMEOUT_MILLISECONDS[self.name]] & 1 << 31
        return self.name in ("sleep", "unknown")

    def watches(self, device: int) -> bool:
        """Whether it is a select, poll or epoll that waits to read this terminal."""
        try:
            for descriptor in self._watched():
                status = os.stat(f"{self.folder}/fd/{descriptor}")
                if stat.S_ISCHR(status.st_mode) and status.st_rdev in (device, _DEV_TTY):
                    return True
        except (OSError, OverflowError, struct.error):
            pass
        return False

    def _watched(self) -> Iterator[int]:
        if self.name == "select" and self.arguments[1]:
            count = min(self.arguments[0], _MOST_DESCRIPTORS)
            bits = int.from_bytes(self._memory(self.arguments[1], (count + 7) // 8), "little")
            yield from (descriptor for descriptor in range(count) if bits >> descriptor & 1)
        elif self.name in ("poll", "ppoll") and self.arguments[1]:
            entries = self._memory(self.arguments[0], 8 * min(self.arguments[1], _MOST_DESCRIPTORS))
            for descriptor, events, _ in struct.iter_unpack("ihh", entries):
                if descriptor >= 0 and events & (select.POLLIN | select.POLLRDNORM):
                    yield descriptor
        elif self.name in ("epoll", "epoll2"):
            listing = read(f"{self.folder}/fdinfo/{self.arguments[0]}")
            for descriptor, events in re.findall(rb"tfd: *(\d+) events: *(\w+)", listing):
                if int(events, 16) & select.POLLIN:
                    yield int(descriptor)

    def _memory(self, address: int, size: int) -> bytes:
        with open(f"{self.folder}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)


def current_call(task: Task) -> Call:
    words = read(f"{task.folder}/syscall").split()
    if len(words) < 7 or not _CALLS:
        return Call(task.folder, "unknown", [])
    arguments = [int(word, 16) for word in words[1:7]]
    return Call(task.folder, _CALLS.get(int(words[0]), "other"), arguments)
