"""A running program, held to its limits, and the line to the supervisor that runs it.

Two times are limited. One is its CPU time. The other, for the wall limit, is its own time: what it
spends computing or asleep, and not what it spends held up by the machine or by us.

A machine that stalls, as virtual ones do, bills the stall to whoever runs. So a program that is
over a time limit is stopped only once it has taken far longer than any stall, which an endless loop
soon has. If it gets done before that, its timeout is in doubt, and counts only when it repeats.
"""

import os
import select
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from letterproof.model.assignment import Command, Limits
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB
from letterproof.model.transcript import Ending
from letterproof.sandbox import supervisor
from letterproof.sandbox.folder import Folder, require_room
from letterproof.sandbox.paths import PYTHON
from letterproof.sandbox.proc import Descendants, Usage, out_of_memory_kills, read, stat_fields
from letterproof.sandbox.program import Program

# The master and the slave of a terminal whose session a supervisor leads, as a shell would. macOS
# takes a terminal away when its session's leader ends, so there the program must not be the leader.
Session = tuple[int, int]


# It is run from its text, since our package cannot be read from inside a sandbox.
_SUPERVISOR = Path(supervisor.__file__).read_text(encoding="utf-8")
# A timeout is proven by this many times the longest stall, if that takes only so many seconds more.
_STALLS_TO_A_PROOF, _MOST_OVERTIME = 4, 2
_MEASURE_EVERY = 0.02
# One longer gap in our own attention (Ctrl-Z, a laptop's lid) is not the program's time.
_LONGEST_GAP = 0.5
# A program that is held up for this many times the CPU time of a timeout is given up on.
_MOST_QUEUEING = 30
# For the children of a program that has ended. Not a whole number, which they often sleep for.
_CHILDREN_SECONDS = 2.5
_TOO_BUSY = "the machine was too busy to run the program in time", "Try again."
_NO_MEMORY = "the machine ran out of memory", "Try again, or with fewer --jobs."
_SHELLS = ("sh", "bash", "dash", "zsh")
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)
_FOLDER_HOLDS_FILES = 4
# Writing to our terminal costs the program CPU time, which is not held against it.
_CPU_FOR_A_BYTE = 1e-5
# With this many bytes unread, a terminal may hold the program until we read them.
_FULL_TERMINAL = 4095


def most_cpu(limits: Limits) -> float:
    """Return the most CPU seconds that a program can be allowed, however much it prints."""
    return limits.cpu + limits.output * _CPU_FOR_A_BYTE


def library_path() -> dict[str, str]:
    """Return the one variable of the user's that every supervisor and program keeps."""
    return {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}


class SupervisorLink:
    """Our end of the line to one supervisor, which it starts."""

    def __init__(self, wrapper: Command, settings: dict[str, Any], session: Session | None) -> None:
        self._session = session
        self.channel, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                (*wrapper, PYTHON, "-I", "-S", "-c", _SUPERVISOR),
                stdin=theirs.fileno(),
                stdout=session[1] if session else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd="/",
                env=library_path(),
                start_new_session=True,
            )
        self.pid = self._process.pid
        self.kills_before = out_of_memory_kills()
        try:
            self.send(settings | {"leads_session": session is not None})
            self.receive()
        except BaseException:
            self.close()
            raise
        if wrapper:
            self.pid = int(read(f"/proc/{self.pid}/task/{self.pid}/children") or 0)

    def send(self, message: Any, descriptors: tuple[int, ...] = ()) -> None:
        try:
            supervisor.send(self.channel, message, descriptors)
        except ConnectionError:
            raise self._death() from None

    def receive(self) -> Any:
        try:
            return supervisor.receive(self.channel)[0]
        except (EOFError, ConnectionError):
            raise self._death() from None

    @property
    def is_open(self) -> bool:
        return self.channel.fileno() >= 0

    def close(self) -> str:
        """End the supervisor and whatever it runs, and return its last line of errors."""
        if not self.is_open:
            return ""
        self.channel.close()
        while self._session and self._process.poll() is None:
            # On macOS a session's leader cannot end while output is unread.
            if select.select([self._session[0]], [], [], 0.001)[0]:
                with suppress(OSError):
                    os.read(self._session[0], 8192)
        complaint = self._process.communicate()[1].decode(errors="replace")
        return complaint.strip().rpartition("\n")[2]

    def _death(self) -> HarnessError:
        return HarnessError(self.close() or "the process that runs programs has died")


class Run:
    """A program from its start to its ending."""

    def __init__(
        self, link: SupervisorLink, program: Program, work: Folder, temporary: Folder
    ) -> None:
        self._root = work.path.parent
        self.descendants = Descendants(link.pid)
        self.housekeeping_threads = program.housekeeping_threads
        self.limits = program.limits
        self.ending: Ending | None = None
        self.status: int | None = None
        self.printed = 0  # bytes, on a terminal
        self.report_descriptor = link.channel.fileno()  # readable once the program has ended
        self._link = link
        self._program = program
        self._work, self._temporary = work, temporary
        self._written = 0
        self._measured_at = time.monotonic()
        self._printed_by_then = 0
        self.own_time = 0.0
        self._elapsed = self._asleep = self._cpu = 0.0
        self._longest_stall = program.limits.stall
        self.late_for: Ending | None = None  # the time limit that it is over, even if it still runs
        self._is_proven_late = False
        self._overtime = 0.0
        longest_run = max(self.limits.cpu, _STALLS_TO_A_PROOF * self.limits.stall)
        self._most_queued = max(self.limits.wall, _MOST_QUEUEING * longest_run)
        self._step_began = 0.0
        self._steps = 0
        self.excused_cpu = 0.0  # spent polling for a key that we were slow to press
        self.left_children = False
        self._ended_at: float | None = None  # where its children are still given time

    @property
    def timeout_is_in_doubt(self) -> bool:
        """Whether it ended at a time limit that stalls of the machine could explain."""
        return self.ending in (Ending.CPU_LIMIT, Ending.WALL_LIMIT) and not self._is_proven_late

    def begin_step(self) -> None:
        """Start a step. Each gets the wall limit; the case gets it once, plus a second a step."""
        self._step_began = self.own_time
        self._steps += 1

    def wait(self, events: "select.poll", milliseconds: float = 1000 * _MEASURE_EVERY) -> None:
        """Wait a short while for any of the events, which include `report_descriptor`."""
        if not self.ending and self.report_descriptor in dict(events.poll(milliseconds)):
            self.collect()
        self.enforce_limits()

    def enforce_limits(self) -> None:
        """Stop the program at a limit. Raise HarnessError if the machine may spoil the run."""
        now = time.monotonic()
        if self.ending or now - self._measured_at < _MEASURE_EVERY:
            return
        elapsed, self._measured_at = min(now - self._measured_at, _LONGEST_GAP), now
        disk = os.statvfs(self._root)  # first, so that all that it has written by then is counted
        usage = self.descendants.measure(self.limits.memory)
        printed, self._printed_by_then = self.printed - self._printed_by_then, self.printed
        if printed < _FULL_TERMINAL:
            self._elapsed += elapsed
            self._asleep += 0 if usage.is_held_up else elapsed
        self._note_cpu(usage.cpu)
        before, self.own_time = self.own_time, min(self._elapsed, self._asleep + self._cpu)
        self._longest_stall = max(self._longest_stall, self.own_time - before)
        self._check_time()
        is_starved = self._elapsed - self.own_time > self._most_queued
        children_are_late = self._ended_at is not None and (
            self.own_time - self._ended_at > _CHILDREN_SECONDS or self._wall_time > self.limits.wall
        )
        if ending := self._exceeded(usage):
            self.stop(self.late_for or ending)
        elif self._is_proven_late or self._overtime > _MOST_OVERTIME or children_are_late:
            self.stop(Ending.WAITING)
        elif is_starved and self.late_for:
            self.stop(self.late_for)
        elif is_starved:
            raise HarnessError(*_TOO_BUSY)
        else:
            require_room(self._root, self._written, disk)

    def _note_cpu(self, seconds: float) -> None:
        if self.descendants.are_visible:  # or else all of it comes as one leap, at the end
            self._longest_stall = max(self._longest_stall, seconds - self._cpu)
        self._cpu = max(self._cpu, seconds)

    @property
    def _wall_time(self) -> float:
        """The seconds that this step has taken, or the case beyond a second a step if more."""
        return self.own_time - min(self._step_began, self._steps)

    def _check_time(self) -> None:
        """Note any time limit that it is over, and whether stalls could explain that."""
        cpu_limit = self.limits.cpu + self.excused_cpu + self.printed * _CPU_FOR_A_BYTE
        if self._cpu > cpu_limit:
            self.late_for, spent, limit = Ending.CPU_LIMIT, self._cpu, cpu_limit
        elif self._wall_time > self.limits.wall and self._ended_at is None:
            self.late_for, spent, limit = Ending.WALL_LIMIT, self._wall_time, self.limits.wall
        else:
            return
        self._overtime = spent - limit
        self._is_proven_late |= spent > _STALLS_TO_A_PROOF * self._longest_stall

    def _exceeded(self, usage: Usage) -> Ending | None:
        """Return the limit on memory or files that it has passed, if any."""
        quota = _FOLDER_HOLDS_FILES * self.limits.file_size + MB
        work = self._work.bytes_added(quota)
        temporary = self._temporary.bytes_added(quota) + usage.unnamed_files
        self._written = work + temporary
        if usage.memory > self.limits.memory:
            return Ending.MEMORY_LIMIT
        return Ending.FILE_LIMIT if max(work, temporary) > quota else None

    def only_children_remain(self) -> bool:
        """Return whether the program has ended, and what it started has not."""
        if self._program.waits_for_children and self._ended_at is None and not self.ending:
            for _ in range(1000):  # once the supervisor sleeps, it has told us of all that happened
                if stat_fields(read(f"/proc/{self._link.pid}/stat"))[:1] not in ([b"R"], [b"D"]):
                    break
                time.sleep(0.001)
            if select.select([self.report_descriptor], [], [], 0)[0]:
                self.collect()
        return self._ended_at is not None and not self.ending

    def stop(self, why: Ending) -> None:
        """End the program. With WAITING, a limit that it has passed is its ending instead."""
        if not self.ending:
            self._link.send(None)
            self.collect(why)

    def collect(self, stopped_for: Ending | None = None) -> None:
        """Take the supervisor's report. Once there is an ending, every process is gone."""
        report = self._link.receive()
        if "only_children_remain" in report:
            self._ended_at = self.own_time
            if not stopped_for:
                return
            report = self._link.receive()
        if "error" in report:
            raise HarnessError(
                f"cannot run {self._program.command[0]}: {report['error']}",
                "Check the command, and that the file is a program for this machine.",
            )
        self.left_children = report["left_children"]
        if self.left_children and stopped_for is Ending.WAITING:
            stopped_for = None  # only its children were stopped
        if stopped_for in (None, Ending.WAITING):
            self._note_cpu(report["cpu"])
            self._check_time()
            exceeded = self._exceeded(Usage(memory=report["memory"]))
            stopped_for = exceeded or self.late_for or stopped_for
        # Where its tasks cannot be seen, only the machine's load can speak for it.
        is_unseen = stopped_for is Ending.WALL_LIMIT and not self.descendants.are_visible
        if is_unseen and os.getloadavg()[0] > (os.cpu_count() or 1):
            raise HarnessError(*_TOO_BUSY)
        self.ending = stopped_for
        if not stopped_for and report["status"] is None:
            self.ending = Ending.CPU_LIMIT  # its orphans used it up
        elif not stopped_for:
            code = os.waitstatus_to_exitcode(report["status"])
            # Not only SIGKILL: gcc or a shell just fails when its child is killed.
            if code and out_of_memory_kills() != self._link.kills_before:
                raise HarnessError(*_NO_MEMORY)
            if os.path.basename(self._program.command[0]) in _SHELLS and code - 128 in _CRASHES:
                code = 128 - code  # how a shell reports its child's crash
            self.status = abs(code)
            self.ending = Ending.EXITED if code >= 0 else Ending.SIGNALLED
            if code == -signal.SIGXFSZ:
                self.ending = Ending.FILE_LIMIT
        if self.ending is not Ending.FILE_LIMIT:  # past its quota on any disk
            require_room(self._root, self._written)
