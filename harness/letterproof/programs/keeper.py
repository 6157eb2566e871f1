"""The keeper: the parent of every program that we run.

    letterproof ── socket ── keeper ── the program, and whatever it starts

It starts one program at a time, adopts its orphans, kills them all when the program ends or
letterproof goes away, and then reports the exit status and the resources used. It is run from
its source text and imports nothing of ours, so it knows no expected output.
"""

import contextlib
import ctypes
import fcntl
import marshal
import os
import resource
import select
import signal
import socket
import sys
import termios
from typing import Any, NoReturn

_PR_SET_CHILD_SUBREAPER = 36
_ADDR_NO_RANDOMIZE = 0x40000
_libc = ctypes.CDLL(None, use_errno=True)


def send(channel: socket.socket, message: Any, descriptors: tuple[int, ...] = ()) -> None:
    body = marshal.dumps(message)
    packet = len(body).to_bytes(4, "big") + body
    sent = socket.send_fds(channel, [packet], descriptors) if descriptors else 0
    if sent < len(packet):
        channel.sendall(packet[sent:])


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    header, descriptors, _, _ = socket.recv_fds(channel, 4, 3)
    if len(header) < 4:
        raise EOFError
    body = channel.recv(int.from_bytes(header, "big"), socket.MSG_WAITALL)
    return marshal.loads(body), descriptors


class Keeper:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        self.child_signals, wakeup = os.pipe()
        self.start_errors, self.start_error_writer = os.pipe()
        for descriptor in (wakeup, self.start_errors):
            os.set_blocking(descriptor, False)
        # Programs inherit ignored and blocked signals, so start from a clean slate.
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        os.umask(0o022)
        if sys.platform == "linux":
            _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            # So that an uninitialised variable holds the same rubbish in every run.
            _libc.personality(_ADDR_NO_RANDOMIZE)
        self.cpu = 0.0
        self.memory = 0

    def serve(self) -> None:
        send(self.channel, "ready")
        while True:
            launch, descriptors = receive(self.channel)
            if launch:  # None is a request to stop, which may cross our report
                send(self.channel, self.run(launch, descriptors))

    def run(self, launch: dict[str, Any], descriptors: list[int]) -> dict[str, Any]:
        self.cpu, self.memory = 0.0, 0
        program = os.fork()
        if not program:
            self.become(launch, descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        try:
            status = self.watch(program, launch["cpu"])
        finally:
            self.kill_all(program)
        error = ""
        with contextlib.suppress(BlockingIOError):
            error = os.read(self.start_errors, 4096).decode(errors="replace")
        return {"status": status, "cpu": self.cpu, "memory": self.memory, "error": error}

    def become(self, launch: dict[str, Any], descriptors: list[int]) -> NoReturn:
        try:
            os.setsid()
            for target, descriptor in enumerate(descriptors):
                os.dup2(descriptor, target)
                os.close(descriptor)
            if os.isatty(0):
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            os.chdir(launch["folder"])
            for kind, soft, hard in launch["rlimits"]:
                resource.setrlimit(kind, (soft, hard))
            os.execve(launch["path"], launch["command"], launch["environment"])
        except BaseException as error:
            os.write(self.start_error_writer, str(getattr(error, "strerror", error)).encode())
        finally:
            os._exit(127)

    def watch(self, program: int, cpu_limit: float) -> int | None:
        """The program's wait status, or None if it has to be stopped."""
        while self.cpu <= cpu_limit:
            ready = select.select([self.child_signals, self.channel.fileno()], [], [])[0]
            if self.child_signals not in ready:
                receive(self.channel)
                break
            os.read(self.child_signals, 4096)
            while ended := self.reap(os.WNOHANG):
                if ended[0] == program:
                    return ended[1]
        return None

    def reap(self, options: int) -> tuple[int, int] | None:
        try:
            pid, status, usage = os.wait4(-1, options)
        except ChildProcessError:
            return None
        if not pid:
            return None
        self.cpu += usage.ru_utime + usage.ru_stime
        self.memory = max(self.memory, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
        return pid, status

    def kill_all(self, program: int) -> None:
        kill(-program)
        # Those that left the group come to us as their parents die.
        while True:
            for child in children():
                kill(-child)
                kill(child)
            if not self.reap(0):
                return
            while self.reap(os.WNOHANG):
                pass


def kill(target: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(target, signal.SIGKILL)


def children() -> list[int]:
    try:
        with open("/proc/thread-self/children", "rb", buffering=0) as file:
            return [int(pid) for pid in file.read().split()]
    except OSError:
        return []


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):
        Keeper(socket.socket(fileno=0)).serve()
