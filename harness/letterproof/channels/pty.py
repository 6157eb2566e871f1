"""A pseudo-terminal, on Linux and elsewhere."""

import fcntl
import os
import re
import select
import struct
import sys
import termios
from collections.abc import Callable
from functools import partial

from letterproof.model.errors import HarnessError
from letterproof.model.transcript import LONGEST_TERMINAL_LINE, Input

# macOS drops the rest of a longer line, with its Enter.
LONGEST_LINE = 1023 if sys.platform == "darwin" else LONGEST_TERMINAL_LINE
_ANY_OUTPUT = re.compile(rb".+", re.DOTALL)
_SIZE = struct.pack("HHHH", 24, 80, 0, 0)
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_QUOTE_NEXT = b"\x16"
_END_OF_INPUT = b"\x04"
_OUTPUT_FLAGS, _LOCAL_FLAGS, _KEYS = 1, 3, 6


class Terminal:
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

    def __enter__(self) -> "Terminal":
        return self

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
