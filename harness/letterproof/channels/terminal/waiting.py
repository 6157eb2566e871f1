"""Asking the kernel whether a program waits for input.

It waits when no input is pending, every task is asleep, one of them reads or polls the terminal,
and a second look shows that nothing ran in between.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from enum import Enum, auto
from functools import cache

from letterproof.channels.terminal.pty import Terminal
from letterproof.channels.terminal.system_calls import Call, current_call
from letterproof.languages.machine import HOUSEKEEPING_THREADS
from letterproof.sandbox.tasks import Descendants, Task, as_owner_of, read

_GLANCES = 12
_EAGER_GLANCES = 2  # after these, it is cheaper to sleep until a reply that is due begins
_SPARED_LOOKS = 4


class Stance(Enum):
    WAITS = auto()
    WAITS_WITH_TIMER = auto()  # it reads, but something may yet wake and print
    BUSY = auto()  # it computes or sleeps
    RESTLESS = auto()  # as a loop of non-blocking reads would be


class Observer:
    def __init__(self, terminal: Terminal, descendants: Descendants) -> None:
        self._terminal = terminal
        self._descendants = descendants
        self._last_scan: list[Task] = []
        self._last_own: list[Task] = []
        self._calls: dict[Task, Call] = {}
        self._glances = _GLANCES
        self._glance_was_unsure = False
        self._looks_to_spare = 0

    @property
    def first_pause(self) -> int:
        """Milliseconds to listen before a full look. None, if only that can tell."""
        return 1 if self._glances and not self._glance_was_unsure else 0

    def soon_waits(self, is_reply_due: Callable[[], bool] = lambda: False) -> bool:
        """The quick answer, for a single task that is about to be inside a read."""
        terminal, self._glance_was_unsure = self._terminal, False
        for glance in range(self._glances):
            if glance == _EAGER_GLANCES and is_reply_due():
                terminal.await_event(1)
            # Sleeping on the terminal would wake us for every line that the program prints.
            os.sched_yield()
            if terminal.is_being_read() and not terminal.has_pending_input():
                state = self._descendants.lone_state()
                if state is None:
                    self._glance_was_unsure = True
                    return False
                if state == b"S" and terminal.is_being_read():
                    return True
        return False

    def reads_made(self) -> list[bytes]:
        """Changes when any task reads anything. Empty where the kernel does not count."""
        tasks = self._descendants.scan()
        return [count for task in tasks if (count := read(f"{task.folder}/io").split(b"\n")[0])]

    def has_read_since(self, before: list[bytes]) -> bool:
        # A read is counted as it returns, which is after its input has left the terminal.
        for _ in range(200):
            resting = all(task.rests for task in self._descendants.scan())
            if not before or self.reads_made() != before:
                return True
            if resting:
                break
            time.sleep(0.005)
        return False

    def stance(self) -> Stance:
        if self._looks_to_spare and not self._terminal.is_being_read():
            self._looks_to_spare -= 1
            return Stance.BUSY
        pending = self._terminal.has_pending_input()
        tasks = self._last_scan = self._first_look()
        own = [task for task in tasks if not task.name.startswith(HOUSEKEEPING_THREADS)]
        stirred, self._last_own = own != self._last_own, own
        if not tasks:
            return Stance.BUSY
        if not all(task.rests for task in tasks):
            with as_owner_of(tasks[0].folder):
                blocks = self._terminal.reads_wait_for_a_key() and tasks[0].input_blocks()
            return Stance.BUSY if blocks else Stance.RESTLESS
        with as_owner_of(tasks[0].folder):
            asleep = (task for task in tasks if task.state == b"S")
            calls = self._calls = {t: self._calls.get(t) or current_call(t) for t in asleep}
            reads = self._terminal.is_being_read() or any(
                call.watches(self._terminal.device) for call in calls.values()
            )
        if pending or not reads:
            return Stance.RESTLESS if stirred else Stance.BUSY
        self._last_scan = self._descendants.scan()
        if self._last_scan != tasks:
            return Stance.BUSY
        is_being_read = self._terminal.is_being_read()
        # A full look at many threads is dear, so for a while we watch only for the next read.
        self._looks_to_spare = _SPARED_LOOKS if len(tasks) > 1 and is_being_read else 0
        self._glances = _GLANCES if len(tasks) == 1 or is_being_read else 0
        if len(calls) == 1 and is_being_read:
            return Stance.WAITS
        if any(calls[task].has_timeout for task in own if task in calls):
            return Stance.WAITS_WITH_TIMER
        return Stance.WAITS

    def _first_look(self) -> list[Task]:
        """Only the second has to be whole, so the tasks that we know may do for this one."""
        if self._last_scan and self._terminal.is_being_read():
            tasks = list(map(self._descendants.updated, self._last_scan))
            if all(task.rests for task in tasks):
                return tasks
        return self._descendants.scan()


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
