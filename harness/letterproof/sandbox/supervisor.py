"""The supervisor: the parent of every program that we run.

    letterproof -- socket -- supervisor -- the program, and whatever it starts

It starts one program at a time, adopts its orphans, kills them all when the run ends or
letterproof goes away, and then reports the exit status and the resources used. Programs inherit
its limits. It is run from its source text and imports nothing of ours, so it knows no answers.
"""

from __future__ import annotations

import ctypes
import fcntl
import marshal
import os
import resource
import select
import struct
import sys
import termios
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    import socket
    from typing import Any
else:  # their bare cores, since every module makes the start and each fork slower
    import _signal as signal
    import _socket as socket

OWN_PID = 0x7FEDCBA9  # in a program's filter, stands for its process id
_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 4, 22, 36, 38
_SECCOMP_MODE_FILTER, _CAPABILITY_VERSION = 2, 0x20080522
_LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF, _PATH_BENEATH, _READ_FILE = 445, 446, 1, 4
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_SLAVE = 1 << 12, 1 << 14, 1 << 19
_ADDR_NO_RANDOMIZE = 0x40000
_libc = ctypes.CDLL(None, use_errno=True)


def mount_accounts(folder: str) -> None:
    """Give the spare user an account, for our programs alone. A container may not allow it."""
    private, bind = ctypes.c_ulong(_MS_REC | _MS_SLAVE), ctypes.c_ulong(_MS_BIND)
    # Unless both succeed, a mount could spread to the whole machine.
    if not _libc.unshare(_CLONE_NEWNS) and not _libc.mount(None, b"/", None, private, None):
        for name in (b"/passwd", b"/group"):
            _libc.mount(os.fsencode(folder) + name, b"/etc" + name, None, bind, None)


def confine(
    user: int | None, tasks: int, other_tasks: int, namespaces_count_tasks: bool, code: bytes
) -> None:
    """Give up what no program may inherit, and put ourselves out of their reach."""
    _write_if_allowed("/proc/self/oom_score_adj", "1000")
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    elif not (namespaces_count_tasks and (os.getpid() == 1 or _enter_user_namespace())):
        tasks += other_tasks  # without a user id or a user namespace, the user's others count too
    set_limit(resource.RLIMIT_NPROC, tasks)
    _require(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)))
    _require(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _require(_libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0))
    _install_filter(code)


def _require(answer: int) -> None:
    if answer:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))


def _install_filter(code: bytes) -> None:
    """Install a filter. Where the kernel takes none, the trial of the guards shows it."""
    if code:
        program = _Program(len(code) // 8, code)
        _libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.byref(program), 0, 0)


def _write_if_allowed(path: str, text: str) -> None:
    with suppress(OSError), open(path, "wb", buffering=0) as file:
        file.write(text.encode())


def _enter_user_namespace() -> bool:
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_CLONE_NEWUSER):
        return False
    _write_if_allowed("/proc/self/setgroups", "deny")
    _write_if_allowed("/proc/self/uid_map", f"{user} {user} 1")
    _write_if_allowed("/proc/self/gid_map", f"{group} {group} 1")
    return True


_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def send(channel: socket.socket, message: Any, descriptors: tuple[int, ...] = ()) -> None:
    body = marshal.dumps(message)
    packet = len(body).to_bytes(4, "big") + body
    rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(descriptors)}i", *descriptors)
    sent = channel.sendmsg([packet], [rights]) if descriptors else 0
    if sent < len(packet):
        channel.sendall(packet[sent:])


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    header, rights, _, _ = channel.recvmsg(4, socket.CMSG_SPACE(16))
    descriptors = [each for _, _, data in rights for (each,) in struct.iter_unpack("i", data)]
    if len(header) < 4:
        raise EOFError
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    body = channel.recv(int.from_bytes(header, "big"), socket.MSG_WAITALL)
    return marshal.loads(body), descriptors


def settle(settings: dict[str, Any]) -> None:
    """Take on all that programs inherit."""
    os.umask(0o022)
    if settings["leads_session"]:
        fcntl.ioctl(1, termios.TIOCSCTTY, 0)
    for kind, limit in settings["rlimits"].items():
        set_limit(kind, limit)
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        # So that an uninitialised variable holds the same in every run.
        _libc.personality(_ADDR_NO_RANDOMIZE)
    if settings.get("accounts"):
        mount_accounts(settings["accounts"])
    if settings["confinement"]:
        confine(*settings["confinement"])


class Supervisor:
    """Runs each program that it is sent, and reports how it ended."""

    def __init__(self, channel: socket.socket, settings: dict[str, Any]) -> None:
        self.channel, self.settings = channel, settings
        self.child_signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        # Programs inherit ignored and blocked signals, so start from a clean slate.
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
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
        try:
            os.chdir(self.settings["folder"])
            inherited = self.settings["environment"].items()
            environment = {name: value for name, value in inherited if name not in launch["unset"]}
            environment |= launch["environment"]
            # A program's children get SIGHUP when it ends. It inherits SIG_IGN, but no handler.
            waits = launch["waits_for_children"]
            signal.signal(signal.SIGHUP, signal.SIG_IGN if waits else lambda *_: None)
            program = self.start(launch["path"], launch["command"], environment, descriptors)
        except OSError as error:
            return {"error": error.strerror}
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        # Unless its folder is held, the kernel may forget that, and so the rule for it.
        held = []
        with suppress(OSError):  # /proc may be mounted so as to hide it
            held = [os.open(f"/proc/{program}", os.O_PATH) for _ in descriptors[3:]]
        try:
            status = self.watch(program)
            left = status is not None and os.WIFEXITED(status) and self.children_remain(program)
            if left and waits:
                send(self.channel, {"only_children_remain": True})
                while self.children_remain(program) and self.attend(0.005):
                    pass
        finally:
            self.kill_all(program)
            for descriptor in held:
                os.close(descriptor)
        return {"status": status, "cpu": self.cpu, "memory": self.memory, "left_children": left}

    def start(self, path: str, command: Any, environment: Any, descriptors: list[int]) -> int:
        failure, failure_writer = os.pipe()
        if not (program := os.fork()):
            try:
                self.enter(descriptors)
                os.execve(path, command, environment)
            except BaseException as error:
                os.write(failure_writer, str(getattr(error, "strerror", error)).encode())
            finally:
                os._exit(127)
        os.close(failure_writer)
        with open(failure, "rb", buffering=0) as pipe:
            if problem := pipe.read(4096):
                os.waitpid(program, 0)
                raise OSError(0, problem.decode())
        return program

    def enter(self, descriptors: list[int]) -> None:
        """Give a fork the program's streams, its session and its confinement."""
        for stream in range(3):
            os.dup2(descriptors[stream], stream)
        if self.settings["leads_session"]:  # so the program is a job in its foreground
            os.setpgid(0, 0)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
            os.tcsetpgrp(0, os.getpid())
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
        else:
            os.setsid()
            if os.isatty(0):
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for ruleset in descriptors[3:]:
            # Of all processes it may read only about itself. The descriptor closes at its start.
            rule = struct.pack("=Qi", _READ_FILE, os.open("/proc/self", os.O_PATH))
            _require(_libc.syscall(_LANDLOCK_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0))
            _require(_libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0))
        code = self.settings.get("program_filter", b"")
        _install_filter(code.replace(struct.pack("I", OWN_PID), struct.pack("I", os.getpid())))

    def watch(self, program: int) -> int | None:
        """Return the program's wait status, or None if it has to be stopped."""
        while self.attend(None):
            while (ended := self.reap(os.WNOHANG))[0]:
                if ended[0] == program:
                    return ended[1]
        return None

    def attend(self, seconds: float | None) -> bool:
        """Wait for one event. Return False if the program has to be stopped."""
        if self.cpu > self.settings["cpu"]:
            return False
        ready = select.select([self.child_signals, self.channel.fileno()], [], [], seconds)[0]
        if self.channel.fileno() in ready:
            receive(self.channel)
            return False
        if self.child_signals in ready:
            os.read(self.child_signals, 4096)
        return True

    def children_remain(self, program: int) -> bool:
        """Return whether an ended program left children. One that has just ended counts."""
        with suppress(ChildProcessError):
            self.reap(os.WNOHANG)
            return True
        if sys.platform != "linux":  # its orphans do not come to us
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(program, 0)
                return True
        return False

    def reap(self, options: int) -> tuple[int, int]:
        pid, status, usage = os.wait4(-1, options)
        if pid:
            self.cpu += usage.ru_utime + usage.ru_stime
            self.memory = max(self.memory, usage.ru_maxrss * _RSS_UNIT)
        return pid, status

    def kill_all(self, program: int) -> None:
        kill(-1 if os.getpid() == 1 else -program)  # for process 1, all of its namespace
        # Those that left the group come to us as their parents die.
        with suppress(ChildProcessError):
            while True:
                if not self.reap(os.WNOHANG)[0]:
                    for child in children():
                        kill(-child)
                        kill(child)
                    self.reap(0)


def set_limit(kind: int, limit: int) -> None:
    """Lower a limit for good. The user's own ceiling may be lower still."""
    ceiling = resource.getrlimit(kind)[1]
    limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
    try:
        resource.setrlimit(kind, (limit, limit))
    except (ValueError, OSError):
        # macOS refuses this one to CPython, whose own stack is larger. Its default is the same.
        if kind != resource.RLIMIT_STACK:
            raise


def kill(target: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(target, signal.SIGKILL)


def children() -> list[int]:
    with suppress(OSError), open("/proc/thread-self/children", "rb", buffering=0) as file:
        return [int(pid) for pid in file.read().split()]
    return []


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        line = socket.socket(fileno=0)
        settle(given := receive(line)[0])
        Supervisor(line, given).serve()
