"""A runtime that stays up on one terminal or set of pipes, and runs each case.

    letterproof -- supervisor -- the runtime -- a thread or a fork, for the case
         +------ two named pipes ------+

It is an ordinary program to its supervisor, and so is confined as any other. An order is a command
and an environment, each as a length and words that end in NUL; or no words, to stop a case that
waits in a thread. A fork is stopped by SIGUSR1. A report is one byte: the case's exit status, or at
first that the runtime is ready. A runtime that is in any doubt just ends.
"""

import os
import select
import signal
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Protocol, TypeVar

from letterproof.model.transcript import Ending
from letterproof.sandbox.folder import Folder, require_room
from letterproof.sandbox.proc import Descendants, Task, Usage, read, stat_fields
from letterproof.sandbox.program import HIDDEN, Program
from letterproof.sandbox.run import Run, SupervisorLink

_ORDERS, _REPORTS = f"{HIDDEN}/orders", f"{HIDDEN}/reports"  # in the temporary folder
_SHARE_OF_TIME = 0.25  # of the limits: a case that needs more may be too slow from a cold start
_MILLISECONDS_TO_START, _MILLISECONDS_TO_STOP = 20_000, 1000


class NeedsColdStart(Exception):
    """A warm run may not be what a new process would do, and has been given up."""


class Streams(Protocol):
    """A terminal or pipes."""

    def __exit__(self, *_: object) -> None: ...

    def renew(self) -> None:
        """Drop whatever the last case left unread."""

    def send(self, keys: bytes) -> bytes:
        """Give the program input, and return that for which there is no room yet."""


AnyStreams = TypeVar("AnyStreams", bound=Streams)


class Runtime:
    """Our end of a warm runtime, with the streams that it keeps from case to case."""

    def __init__(self, program: Program, link: SupervisorLink, streams: Streams) -> None:
        self.program, self.link, self.streams, self._held = program, link, streams, ExitStack()
        self._orders = self.reports = self.pid = self.thread = 0
        self._held.callback(streams.__exit__)
        self._held.callback(link.close)
        self.close = self._held.close

    def open_lines(self, temporary: Folder) -> None:
        """Make the two named pipes. The first case's files will replace them."""
        lines = []
        for name, flags in (_ORDERS, os.O_RDWR), (_REPORTS, os.O_RDONLY | os.O_NONBLOCK):
            os.mkfifo(temporary.path / name, 0o600)
            if temporary.owner is not None:
                os.chown(temporary.path / name, temporary.owner, temporary.owner)
            lines.append(os.open(temporary.path / name, flags))
            self._held.callback(os.close, lines[-1])
        self._orders, self.reports = lines

    def await_start(self) -> None:
        """Wait until it is ready, and find any thread that runs cases: the first that it made."""
        self.report(_MILLISECONDS_TO_START)
        with closing(Descendants(self.link.pid)) as descendants:
            processes = descendants.processes()
        if len(processes) != 1:
            raise NeedsColdStart
        [(self.pid, tasks)] = processes.items()
        self.thread = int(os.path.basename(tasks[1])) if tasks[1:] else 0

    def order(self, *lists: Iterable[str]) -> None:
        texts = [b"".join(os.fsencode(word) + b"\0" for word in words) for words in lists]
        if sum(map(len, texts)) > select.PIPE_BUF:  # the write could block
            raise NeedsColdStart
        os.write(self._orders, b"".join(len(text).to_bytes(4, "big") + text for text in texts))

    def report(self, milliseconds: int) -> int:
        """Return the next report. Raise NeedsColdStart if none comes."""
        events = select.poll()
        events.register(self.reports, select.POLLIN)
        events.register(self.link.channel, select.POLLIN)
        if self.reports in dict(events.poll(milliseconds)) and (status := os.read(self.reports, 1)):
            return status[0]
        raise NeedsColdStart


class _CaseThread(Descendants):
    """The one thread that can read or print. The runtime's others only keep house."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime.link.pid)
        self._folder = f"/proc/{runtime.pid}/task/{runtime.thread}"

    def lone_state(self) -> bytes:
        return self.task(self._folder).state

    def scan(self) -> list[Task]:
        return [self.task(self._folder)]


class WarmRun(Run):
    """One case in a warm runtime. Where a cold run would reach a limit, it is given up."""

    def __init__(self, runtime: Runtime, program: Program, work: Folder, temporary: Folder) -> None:
        brief = replace(program, limits=program.limits.briefer(_SHARE_OF_TIME))
        super().__init__(runtime.link, replace(brief, waits_for_children=False), work, temporary)
        self.descendants = _CaseThread(runtime) if runtime.thread else Descendants(runtime.pid)
        self.report_descriptor = runtime.reports
        self._runtime = runtime
        ticks = stat_fields(read(f"/proc/{runtime.pid}/stat"))[11:13] if runtime.thread else ()
        self._cpu_before = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")  # of its earlier cases

    def _note_cpu(self, seconds: float) -> None:
        super()._note_cpu(seconds - self._cpu_before)

    def _check_time(self) -> None:
        super()._check_time()
        if self.late_for:
            raise NeedsColdStart

    def stop(self, why: Ending) -> None:
        if why is not Ending.WAITING:
            raise NeedsColdStart
        if self.ending:
            return
        if self._runtime.thread:
            self._runtime.order(())
            self._runtime.streams.send(b"\n")  # it looks for orders when its read returns
        else:
            for fork in self.descendants.processes():
                with suppress(ProcessLookupError):
                    os.kill(fork, signal.SIGUSR1)
        self.collect(why)

    def collect(self, stopped_for: Ending | None = None) -> None:
        status = self._runtime.report(_MILLISECONDS_TO_STOP)
        if not self._runtime.thread and self._exceeded(Usage()):  # only a fork can write files
            raise NeedsColdStart
        require_room(self._root, self._written)
        self.ending, self.status = (stopped_for, None) if stopped_for else (Ending.EXITED, status)
