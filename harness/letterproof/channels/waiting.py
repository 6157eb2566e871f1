"""A pseudo-terminal, and telling when the program on it waits for input.

The kernel settles it when no input is pending, every task is asleep, one of them reads or polls
the terminal, and a second look shows that nothing ran in between. Where it cannot, a long enough
pause decides. A pause is counted in the program's own time, which leaves out its waiting for a
CPU, so that the machine's load does not change a reply.
"""

import fcntl
import os
import platform
import re
import select
import stat
import struct
import subprocess
import sys
import termios
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from typing import NamedTuple

from letterproof.channels.base import User
from letterproof.model.errors import HarnessError
from letterproof.model.transcript import LONGEST_TERMINAL_LINE, Ending, Input, Match
from letterproof.sandbox.host import Host
from letterproof.sandbox.proc import Task, as_owner_of, read
from letterproof.sandbox.program import Program
from letterproof.sandbox.run import Run

# macOS drops the rest of a longer line, with its Enter.
LONGEST_LINE = 1023 if sys.platform == "darwin" else LONGEST_TERMINAL_LINE
_ANY_OUTPUT = re.compile(rb".+", re.DOTALL)
_SIZE = struct.pack("HHHH", 24, 80, 0, 0)
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_QUOTE_NEXT = b"\x16"
_END_OF_INPUT = b"\x04"
_OUTPUT_FLAGS, _LOCAL_FLAGS, _KEYS = 1, 3, 6


class Terminal(AbstractContextManager["Terminal"]):
    """A pseudo-terminal on which what comes back is only what the program printed.

    `as_for_a_person` leaves it echoing, and returning to the margin at each newline.
    """

    def __init__(self, as_for_a_person: bool = False) -> None:
        self.master, self.slave = os.openpty()
        self._may_echo = as_for_a_person
        if not as_for_a_person:
            modes = termios.tcgetattr(self.slave)
            modes[_OUTPUT_FLAGS] &= ~termios.OPOST
            modes[_LOCAL_FLAGS] &= ~(termios.ECHO | termios.ECHONL)
            termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self._write: Callable[[bytes], int] = partial(os.write, self.master)
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, _SIZE)
        self.device = os.fstat(self.slave).st_rdev
        os.set_blocking(self.master, False)
        # An open of our own, so that its non-blocking mode is not the program's.
        self._probe = os.open(os.ttyname(self.slave), os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        self._events = select.poll()
        self._events.register(self.master, select.POLLIN)
        self._input = select.poll()
        self._input.register(self._probe, select.POLLIN)

    def __exit__(self, *_: object) -> None:
        for descriptor in (self._probe, self.slave, self.master):
            os.close(descriptor)

    def renew(self) -> None:
        """Drop whatever the last case left unread, on either side."""
        for side in (self.slave, self.master):
            termios.tcflush(side, termios.TCIFLUSH)

    def next_event(self, other: int, milliseconds: int) -> tuple[bytes, bool]:
        """Return what is printed within that time, and whether `other` is readable."""
        self._events.register(other, select.POLLIN)
        ready = dict(self._events.poll(milliseconds))
        return self.read() if self.master in ready else b"", other in ready

    def read(self) -> bytes:
        try:
            return os.read(self.master, 8192)
        except BlockingIOError:
            return b""

    def send(self, keys: bytes) -> bytes:
        """Type the keys, and return those for which the terminal has no room yet."""
        try:
            return keys[self._write(keys) :]
        except BlockingIOError:
            return keys

    def keystrokes(self, typed: Input) -> tuple[bytes, ...]:
        """Return what to send. A program that edits the line gets the text and Enter apart."""
        flags = self.stop_echo()
        if not isinstance(typed, bytes):
            return (_END_OF_INPUT,)
        if not flags & termios.ICANON:
            return typed, b"\r"
        if LONGEST_LINE < len(typed) <= LONGEST_TERMINAL_LINE:
            raise HarnessError(
                f"a line on this machine's terminal holds only {LONGEST_LINE:,} bytes",
                'Check this case on Linux, or give it "io: pipe".',
            )
        if flags & termios.IEXTEN:
            typed = _CONTROL.sub(lambda match: _QUOTE_NEXT + match[0], typed)
        return (typed + b"\n",)

    def stop_echo(self) -> int:
        """Turn off any echo that the program turned on, and return the local flags."""
        modes = termios.tcgetattr(self.slave)
        flags: int = modes[_LOCAL_FLAGS]
        if flags & (termios.ECHO | termios.ECHONL) and not self._may_echo:
            modes[_LOCAL_FLAGS] &= ~(termios.ECHO | termios.ECHONL)
            termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        return flags

    def reads_keys(self) -> bool:
        """Return whether the program gets each key at once, not a line at a time."""
        return not termios.tcgetattr(self.slave)[_LOCAL_FLAGS] & termios.ICANON

    def reads_time_out(self) -> bool:
        """Return whether a read gives up after a while with no key."""
        waits = termios.tcgetattr(self.slave)[_KEYS][termios.VTIME]
        return bool(waits) and not self.reads_wait_for_a_key()

    def reads_wait_for_a_key(self) -> bool:
        modes = termios.tcgetattr(self.slave)
        return bool(modes[_LOCAL_FLAGS] & termios.ICANON or modes[_KEYS][termios.VMIN])

    def has_pending_input(self) -> bool:
        # Input reaches the slave asynchronously; polling it forces delivery.
        return bool(self._input.poll(0))

    def is_being_read(self) -> bool:
        """Return whether a task is inside a read. On Linux it holds a lock that we can test."""
        try:
            os.read(self._probe, 0)
        except BlockingIOError:
            return True
        except OSError:
            pass
        return False


class PortableTerminal(Terminal):
    """The terminal where the kernel cannot be asked, as on macOS. pexpect types and expects.

    It uses select throughout, as pexpect does, since macOS cannot poll a terminal.
    """

    def __init__(self, as_for_a_person: bool = False) -> None:
        from pexpect.fdpexpect import fdspawn  # slow to import

        super().__init__(as_for_a_person)
        self._child: fdspawn[bytes] = fdspawn(self.master, maxread=8192)
        self._child.delayafterread = None
        self._write = self._child.send

    def next_event(self, other: int, milliseconds: int) -> tuple[bytes, bool]:
        return self.read(milliseconds / 1000), bool(select.select([other], [], [], 0)[0])

    def read(self, seconds: float = 0) -> bytes:
        import pexpect

        try:
            self._child.expect_list([_ANY_OUTPUT, pexpect.TIMEOUT, pexpect.EOF], seconds)
        except BlockingIOError:  # the program flushed its output after it was announced
            return b""
        return self._child.after if isinstance(self._child.after, bytes) else b""

    def has_pending_input(self) -> bool:
        return bool(select.select([self.slave], [], [], 0)[0])


_GLANCES = 12
_LONGEST_INTERVAL_MS = 10

# The numbers of the system calls that a task may sleep in.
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
    """A system call that a task sleeps in."""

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
        """Return whether it is a select, poll or epoll that waits to read this terminal."""
        with suppress(OSError, OverflowError, struct.error):
            for descriptor in self._watched():
                status = os.stat(f"{self.folder}/fd/{descriptor}")
                if stat.S_ISCHR(status.st_mode) and status.st_rdev in (device, _DEV_TTY):
                    return True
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
    """Return the system call that a sleeping task is in."""
    words = read(f"{task.folder}/syscall").split()
    if len(words) < 7 or not _CALLS:
        return Call(task.folder, "unknown", [])
    arguments = [int(word, 16) for word in words[1:7]]
    return Call(task.folder, _CALLS.get(int(words[0]), "other"), arguments)


def kernel_answers() -> bool:
    """Return whether the kernel can be asked if a terminal is being read."""
    return not os.environ.get("LETTERPROOF_PORTABLE") and _probe_works()


@cache
def _probe_works() -> bool:
    """Try the probe on a real reader, since it rests on behaviour that no manual promises."""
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


@contextmanager
def start_on_terminal(
    host: Host, program: Program, as_for_a_person: bool = False
) -> Iterator[tuple[Terminal, Run]]:
    """Start a program on a new terminal, with whichever driver works here."""
    if not kernel_answers():
        with PortableTerminal(as_for_a_person) as portable:
            session = None if host.is_confined else (portable.master, portable.slave)
            with host.start(program, (portable.slave,) * 3, session) as run:
                yield portable, run
        return
    opened = Terminal(as_for_a_person=True) if as_for_a_person else host.streams(program, Terminal)
    with opened as terminal, host.start(program, (terminal.slave,) * 3) as run:
        yield terminal, run


class WaitState(Enum):
    """What one look at a program shows."""

    WAITS = auto()
    WAITS_WITH_TIMER = auto()  # it reads, but something may yet wake and print
    BUSY = auto()  # it computes or sleeps
    POLLING = auto()  # it behaves as a loop of non-blocking reads would
    UNKNOWN = auto()  # the kernel cannot be asked


@dataclass
class Pause:
    """A stretch of time in which the program shows nothing new."""

    began: float  # in the program's own time
    wakings: int = 0  # the looks that found it polling
    polled: float = 0  # the seconds that those looks cover
    listened: bool = False  # a look found it reading, with a timer
    kernel_ticks: int | None = None  # its time in the kernel when the pause began


class Waiter(ABC):
    """Listens to a program on a terminal, within its limits, until it waits for input.

    A subclass types to it, and says which pause passes for waiting.
    """

    def __init__(self, terminal: Terminal, run: Run, user: User) -> None:
        self.terminal, self.run, self.user = terminal, run, user
        self.output = b""  # of the current step
        self.guessed = False  # a pause has decided some wait
        self.asks_kernel = kernel_answers() and run.descendants.are_visible
        self.pauses: list[Pause] = []  # of the latest wait
        self._last_own: list[Task] = []
        self._calls: dict[Task, Call] = {}

    @abstractmethod
    def on_output(self) -> int | None:
        """Return the milliseconds to listen for before a look, or None if it already waits."""

    def shown(self) -> object:
        """Return what has to stay the same for a pause to last."""
        return self.run.printed

    @abstractmethod
    def has_settled(self, state: WaitState, pause: Pause, match: Callable[[], Match]) -> bool:
        """Return whether the pause is long enough to pass for waiting."""

    def wait(self, match: Callable[[], Match]) -> WaitState:
        """Listen until the program waits or ends, and return the state that it was taken to be in.

        `match` says how the reply so far compares with the expected one.
        """
        state = self._await_reading(match)
        if self.run.late_for:  # so that the timeout belongs to this step
            self.run.stop(Ending.WAITING)
        return state

    def _await_reading(self, match: Callable[[], Match]) -> WaitState:
        self.pauses, shown = [], None
        interval = self.on_output()
        while interval is not None and not self.run.ending:
            looked_at = time.monotonic()
            if self.listen(interval):
                interval = self.on_output()
                continue
            interval = min(interval + 1, _LONGEST_INTERVAL_MS)
            state = self.look(interval) if self.asks_kernel else WaitState.UNKNOWN
            if self.listen(0):
                interval = self.on_output()
            elif self.terminal.has_pending_input():
                if self.pauses:
                    self.pauses[-1].listened = False  # what it shows next answers that input
                shown, interval = None, 1
            elif state is WaitState.WAITS:
                return state
            else:
                if (latest := self.shown()) != shown:
                    self.pauses.append(Pause(self.run.own_time))
                    shown = latest
                pause = self.pauses[-1]
                pause.listened |= state is WaitState.WAITS_WITH_TIMER
                if state is WaitState.POLLING:
                    pause.wakings += 1
                    pause.polled += time.monotonic() - looked_at
                if self.has_settled(state, pause, match):
                    return state
        return WaitState.WAITS

    def look(self, interval: int) -> WaitState:
        """Ask the kernel about every task, when all have been silent for so many milliseconds."""
        terminal = self.terminal
        pending = terminal.has_pending_input()
        tasks = self.run.descendants.scan()
        own = [task for task in tasks if not task.name.startswith(self.run.housekeeping_threads)]
        has_run, self._last_own = own != self._last_own, own
        if not tasks:
            return WaitState.BUSY
        with as_owner_of(tasks[0].folder):
            if not all(task.is_idle for task in tasks):
                blocks = terminal.reads_wait_for_a_key() and tasks[0].input_blocks()
                return WaitState.BUSY if blocks else WaitState.POLLING
            asleep = (task for task in tasks if task.state == b"S")
            calls = self._calls = {t: self._calls.get(t) or current_call(t) for t in asleep}
            watches = (call.watches(terminal.device) for call in calls.values())
            reads = terminal.is_being_read() or any(watches)
        if pending or not reads:
            return WaitState.POLLING if has_run else WaitState.BUSY
        if self.run.descendants.scan() != tasks:
            return WaitState.BUSY
        if len(calls) == 1 and terminal.is_being_read():
            return WaitState.WAITS
        has_timer = any(calls[task].has_timeout for task in own if task in calls)
        return WaitState.WAITS_WITH_TIMER if has_timer else WaitState.WAITS

    def glance(self) -> bool:
        """Return True if a lone task is in a read, or soon gets there. False proves nothing."""
        terminal = self.terminal
        for _ in range(_GLANCES):
            # Sleeping on the terminal would wake us for every line that the program prints.
            os.sched_yield()
            if terminal.is_being_read() and not terminal.has_pending_input():
                if (state := self.run.descendants.lone_state()) is None:
                    return False
                if state == b"S" and terminal.is_being_read():
                    return True
        return False

    def reads_made(self) -> list[bytes]:
        """Return counts that change when any task reads. Some kernels keep none."""
        tasks = self.run.descendants.scan()
        return [count for task in tasks if (count := read(f"{task.folder}/io").split(b"\n")[0])]

    def has_read_since(self, before: list[bytes]) -> bool:
        """Return whether any task has read since `reads_made` gave these counts."""
        # A read is counted as it returns, which is after its input has left the terminal.
        for _ in range(200):
            is_idle = all(task.is_idle for task in self.run.descendants.scan())
            if not before or self.reads_made() != before:
                return True
            if is_idle:
                break
            time.sleep(0.005)
        return False

    def listen(self, milliseconds: int) -> bool:
        """Keep what is printed within that time. Return whether the program printed or ended."""
        printed, has_ended = self.terminal.next_event(self.run.report_descriptor, milliseconds)
        self.keep(printed, has_ended)
        return bool(printed or self.run.ending)

    def keep(self, printed: bytes, has_ended: bool = False, unseen: int = 0) -> None:
        """Add to the output. It counts against the program's limits, and so do `unseen` bytes."""
        run = self.run
        if has_ended and not run.ending:
            run.collect()
        self.output += printed[: max(run.limits.output - run.printed, 0)]
        run.printed += len(printed) + unseen
        if run.printed > run.limits.output:
            run.stop(Ending.OUTPUT_LIMIT)
            run.ending = Ending.OUTPUT_LIMIT  # even if it had ended by itself
        run.enforce_limits()

    def drain(self) -> None:
        """Keep all that has been printed so far, and all that an ended program's children print."""
        while self.run.only_children_remain():
            self.listen(10)
        while self.run.ending is not Ending.OUTPUT_LIMIT and (printed := self.terminal.read()):
            self.keep(printed)

    def send(self, keys: bytes) -> None:
        """Type all the keys. A program may have to be heard before it makes room for more."""
        while not self.run.ending and (keys := self.terminal.send(keys)):
            self.listen(1)

    def press_in_turn(self, strokes: Sequence[bytes]) -> None:
        """Type each key once the program waits, since it may throw away what is typed ahead."""
        for stroke in strokes:
            self.wait(lambda: Match.WHOLE)
            self.terminal.stop_echo()
            self.run.begin_step()
            self.send(stroke)
