"""Asking the kernel whether a program waits for input.

It waits when no input is pending, every task is asleep, one of them reads or polls the terminal,
and a second look shows that nothing ran in between.
"""

import os
import subprocess
import sys
import time
from enum import Enum, auto
from functools import cache

from letterproof.programs.system_calls import current_call
from letterproof.programs.tasks import Descendants, Task
from letterproof.programs.terminal import Terminal

# The JVM's own threads wake on timers, but never print.
_HOUSEKEEPING = (
    b"VM Thread", b"VM Periodic", b"C1 Compiler", b"C2 Compiler", b"Sweeper thread",
    b"Monitor Deflati", b"Common-Cleaner", b"G1 ", b"Service Thread",
)  # fmt: skip


class Stance(Enum):
    WAITS = auto()
    WAITS_WITH_TIMER = auto()  # it reads, but something may yet wake and print
    BUSY = auto()  # it computes or sleeps
    RESTLESS = auto()  # as a loop of non-blocking reads would be
    UNKNOWN = auto()


class Observer:
    def __init__(self, terminal: Terminal, descendants: Descendants) -> None:
        self._terminal = terminal
        self._descendants = descendants
        self._last_scan: list[Task] = []

    def surely_waits(self) -> bool:
        """The quick answer, for one task that is inside a read."""
        terminal = self._terminal
        return (
            terminal.is_being_read()
            and not terminal.has_pending_input()
            and self._descendants.lone_state() == b"S"
            and terminal.is_being_read()
        )

    def stance(self) -> Stance:
        if not kernel_answers():
            return Stance.UNKNOWN
        pending = self._terminal.has_pending_input()
        tasks = self._descendants.scan()
        own = [task for task in tasks if not task.name.startswith(_HOUSEKEEPING)]
        stirred, self._last_scan = own != self._last_scan, own
        if not tasks or not all(task.rests for task in tasks):
            return Stance.BUSY if self._terminal.reads_block() else Stance.RESTLESS
        calls = {task: current_call(task) for task in tasks if task.state == b"S"}
        reads = self._terminal.is_being_read() or any(
            call.watches(self._terminal.device) for call in calls.values()
        )
        if pending or not reads:
            return Stance.RESTLESS if stirred else Stance.BUSY
        if self._descendants.scan() != tasks:
            return Stance.BUSY
        if len(calls) == 1 and self._terminal.is_being_read():
            return Stance.WAITS
        if any(calls[task].has_timeout for task in own if task in calls):
            return Stance.WAITS_WITH_TIMER
        return Stance.WAITS


def kernel_answers() -> bool:
    return not os.environ.get("LETTERPROOF_PORTABLE") and _probe_works()


@cache
def _probe_works() -> bool:
    """The probe rests on behaviour that no manual promises, so try it on a real reader."""
    if sys.platform != "linux" or not os.path.exists("/proc/thread-self/children"):
        return False
    with Terminal() as terminal:
        if terminal.is_being_read():
            return False
        with subprocess.Popen(["/bin/sh", "-c", "read line"], stdin=terminal.slave) as reader:
            try:
                deadline = time.monotonic() + 5
                while not (fired := terminal.is_being_read()) and time.monotonic() < deadline:
                    time.sleep(0.0002)
                return fired
            finally:
                reader.kill()
