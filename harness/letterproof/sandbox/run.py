"""A running program, held to its limits."""

import os
import select
import signal
import time
from collections.abc import Sequence

from letterproof.model.assignment import MB, Limits
from letterproof.model.errors import HarnessError
from letterproof.model.recording import Ending
from letterproof.sandbox.folder import Folder
from letterproof.sandbox.link import KeeperLink
from letterproof.sandbox.program import Program
from letterproof.sandbox.tasks import Descendants

_MEASURE_EVERY = 0.02
# One longer gap in our own attention (Ctrl-Z, a laptop's lid) is not the program's time.
_LONGEST_GAP = 0.5
_SHELLS = ("sh", "bash", "dash", "zsh")
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)
_FOLDER_HOLDS_FILES = 4
# Writing to our terminal costs the program CPU time, which is not held against it.
_CPU_FOR_A_BYTE = 1e-5


def most_cpu(limits: Limits) -> float:
    return limits.cpu + limits.output * _CPU_FOR_A_BYTE


class Run:
    def __init__(self, link: KeeperLink, program: Program, folders: Sequence[Folder]) -> None:
        self.descendants = Descendants(link.pid)
        self.limits = program.limits
        self.ending: Ending | None = None
        self.status: int | None = None
        self.printed = 0  # bytes, on a terminal
        self.report_descriptor = link.channel.fileno()  # readable once the program has ended
        self._link = link
        self._name = program.command[0]
        self._folders = folders
        self._measured_at = time.monotonic()
        self._step_time = self._case_time = self._queued_before = self._queued = 0.0

    def begin_step(self) -> None:
        """Each step gets the whole wall limit; the case gets it once, plus a second a step."""
        self._step_time, self._queued_before = 0, self._queued
        self._case_time -= 1

    def wait(self, events: "select.poll", milliseconds: float = 1000 * _MEASURE_EVERY) -> None:
        """A short while, for any of the events. They include `report_descriptor`."""
        if not self.ending and self.report_descriptor in dict(events.poll(milliseconds)):
            self.collect()
        self.enforce_limits()

    def enforce_limits(self) -> None:
        now = time.monotonic()
        if self.ending or now - self._measured_at < _MEASURE_EVERY:
            return
        elapsed, self._measured_at = min(now - self._measured_at, _LONGEST_GAP), now
        self._step_time += elapsed
        self._case_time += elapsed
        usage = self.descendants.usage()
        self._queued = max(self._queued, usage.queued)
        if exceeded := self._exceeded(usage.cpu, usage.memory):
            self.stop(exceeded)
        elif max(self._step_time, self._case_time) > self.limits.wall:
            starved = self._queued - self._queued_before > self.limits.wall / 4
            self.stop(Ending.STARVED if starved else Ending.WALL_LIMIT)

    def _exceeded(self, cpu: float, memory: int) -> Ending | None:
        if memory > self.limits.memory:
            return Ending.MEMORY_LIMIT
        if cpu > self.limits.cpu + self.printed * _CPU_FOR_A_BYTE:
            return Ending.CPU_LIMIT
        most = _FOLDER_HOLDS_FILES * self.limits.file_size + MB
        return Ending.FILE_LIMIT if any(folder.exceeds(most) for folder in self._folders) else None

    def stop(self, why: Ending) -> None:
        if not self.ending:
            self._link.send(None)
            self.collect(why)

    def collect(self, stopped_for: Ending | None = None) -> None:
        """Take the keeper's report. By then every process is gone."""
        report = self._link.receive()
        if "error" in report:
            raise HarnessError(
                f"cannot run {self._name}: {report['error']}",
                "Check the command, and that the file is a program for this machine.",
            )
        if stopped_for in (None, Ending.WAITING, Ending.WALL_LIMIT, Ending.STARVED):
            stopped_for = self._exceeded(report["cpu"], report["memory"]) or stopped_for
        self.ending = stopped_for
        if not stopped_for and report["status"] is None:
            self.ending = Ending.CPU_LIMIT  # its orphans used it up
        elif not stopped_for:
            code = os.waitstatus_to_exitcode(report["status"])
            if code:  # not only SIGKILL: gcc or a shell just fails when its child is killed
                self._link.require_memory_lasted()
            if os.path.basename(self._name) in _SHELLS and code - 128 in _CRASHES:
                code = 128 - code  # how a shell reports its child's crash
            self.status = abs(code)
            self.ending = Ending.EXITED if code >= 0 else Ending.SIGNALLED
            if code == -signal.SIGXFSZ:
                self.ending = Ending.FILE_LIMIT
