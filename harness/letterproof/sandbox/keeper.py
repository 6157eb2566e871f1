"""The keeper: the parent of every program that we run.

    letterproof -- socket -- keeper -- the program, and whatever it starts

It starts one program at a time, adopts its orphans, kills them all when the program ends or
letterproof goes away, and then reports the exit status and the resources used. Programs inherit
its limits. It is run from its source text and imports nothing of ours, so it knows no answers.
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
import struct
import sys
import termios
from typing import Any

OWN_PID = 0x7FEDCBA9  # in a program's filter, stands for its process id
_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 4, 22, 36, 38
_SECCOMP_MODE_FILTER, _CAPABILITY_VERSION = 2, 0x20080522
_LANDLOCK_RESTRICT_SELF = 446
_CLONE_NEWUSER = 0x10000000
_ADDR_NO_RANDOMIZE = 0x40000
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_libc = ctypes.CDLL(None, use_errno=True)


def send(channel: socket.socket, message: Any, descriptors: tuple[int, ...] = ()) -> None:
    body = marshal.dumps(message)
    packet = len(body).to_bytes(4, "big") + body
    sent = socket.send_fds(channel, [packet], descriptors) if descriptors else 0
    if sent < len(packet):
        channel.sendall(packet[sent:])


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    header, descriptors, _, _ = socket.recv_fds(channel, 4, 4)
    if len(header) < 4:
        raise EOFError
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    body = channel.recv(int.from_bytes(header, "big"), socket.MSG_WAITALL)
    return marshal.loads(body), descriptors


def require(answer: int) -> None:
    if answer:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def install_filter(code: bytes) -> None:
    """Where the kernel takes no filter, the trial of the guards shows what is missing."""
    if code:
        memory = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(memory))
        _libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program, 0, 0)


def write_if_allowed(path: str, text: str) -> None:
    with contextlib.suppress(OSError), open(path, "wb", buffering=0) as file:
        file.write(text.encode())


def enter_user_namespace() -> bool:
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_CLONE_NEWUSER):
        return False
    write_if_allowed("/proc/self/setgroups", "deny")
    write_if_allowed("/proc/self/uid_map", f"{user} {user} 1")
    write_if_allowed("/proc/self/gid_map", f"{group} {group} 1")
    return True


def confine(confinement: dict[str, Any]) -> None:
    """Give up what no program may inherit, and put ourselves out of their reach."""
    write_if_allowed("/proc/self/oom_score_adj", "1000")
    tasks, user = confinement["tasks"], confinement["user"]
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    elif not (confinement["namespaces_count_tasks"] and (is_init() or enter_user_namespace())):
        tasks += confinement["other_tasks"]
    with contextlib.suppress(ValueError):  # the user's own limit is lower still
        resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))
    require(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)))
    require(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    require(_libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0))
    install_filter(confinement["filter"])


def is_init() -> bool:
    return os.getpid() == 1


class Keeper:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        self.settings = receive(channel)[0]
        self.child_signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        # Programs inherit ignored and blocked signals, so start from a clean slate.
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        os.umask(0o022)
        for kind, limit in self.settings["rlimits"]:
            resource.setrlimit(kind, (limit, limit))
        if sys.platform == "linux":
            _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            # So that an uninitialised variable holds the same rubbish in every run.
            _libc.personality(_ADDR_NO_RANDOMIZE)
        if self.settings["confinement"]:
            confine(self.settings["confinement"])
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
            environment = self.settings["environment"] | launch["environment"]
            program = self.start(launch["path"], launch["command"], environment, descriptors)
        except OSError as error:
            return {"error": error.strerror}
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        try:
            status = self.watch(program)
        finally:
            self.kill_all(program)
        return {"status": status, "cpu": self.cpu, "memory": self.memory}

    def start(self, *launch: Any) -> int:
        if self.settings["spawns"]:
            # A Python built for an old C library, as conda's is, cannot spawn into a new session.
            with contextlib.suppress(NotImplementedError):
                return self.spawn(*launch)
        return self.fork(*launch)

    def spawn(self, path: str, command: Any, environment: Any, descriptors: list[int]) -> int:
        """A millisecond quicker than a fork, but nothing can be done on the way."""
        actions: list[Any] = [(os.POSIX_SPAWN_DUP2, descriptors[n], n) for n in range(3)]
        if os.isatty(descriptors[0]):
            # Opened by a session leader, it becomes the controlling terminal.
            reopen = os.POSIX_SPAWN_OPEN, 0, f"/proc/self/fd/{descriptors[0]}", os.O_RDWR, 0
            actions = [reopen, (os.POSIX_SPAWN_DUP2, 0, 1), (os.POSIX_SPAWN_DUP2, 0, 2)]
        return os.posix_spawn(path, command, environment, file_actions=actions, setsid=True)

    def fork(self, path: str, command: Any, environment: Any, descriptors: list[int]) -> int:
        failure, failure_writer = os.pipe()
        if not (program := os.fork()):
            try:
                os.setsid()
                for stream in range(3):
                    os.dup2(descriptors[stream], stream)
                if os.isatty(0):
                    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
                for ruleset in descriptors[3:]:
                    require(_libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0))
                mark, own_pid = struct.pack("I", OWN_PID), struct.pack("I", os.getpid())
                install_filter(self.settings["program_filter"].replace(mark, own_pid))
                os.execve(path, command, environment)
            except BaseException as error:
                os.write(failure_writer, str(getattr(error, "strerror", error)).encode())
            finally:
                os._exit(127)
        os.close(failure_writer)
        problem = os.read(failure, 4096)
        os.close(failure)
        if problem:
            os.waitpid(program, 0)
            raise OSError(0, problem.decode())
        return program

    def watch(self, program: int) -> int | None:
        """The program's wait status, or None if it has to be stopped."""
        while self.cpu <= self.settings["cpu"]:
            ready = select.select([self.child_signals, self.channel.fileno()], [], [])[0]
            if self.channel.fileno() in ready:
                receive(self.channel)
                break
            os.read(self.child_signals, 4096)
            while (ended := self.reap(os.WNOHANG))[0]:
                if ended[0] == program:
                    return ended[1]
        return None

    def reap(self, options: int) -> tuple[int, int]:
        pid, status, usage = os.wait4(-1, options)
        if pid:
            self.cpu += usage.ru_utime + usage.ru_stime
            self.memory = max(self.memory, usage.ru_maxrss * _RSS_UNIT)
        return pid, status

    def kill_all(self, program: int) -> None:
        kill(-1 if is_init() else -program)  # for process 1, that is all of its namespace
        # Those that left the group come to us as their parents die.
        with contextlib.suppress(ChildProcessError):
            while True:
                if not self.reap(os.WNOHANG)[0]:
                    for child in children():
                        kill(-child)
                        kill(child)
                    self.reap(0)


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
