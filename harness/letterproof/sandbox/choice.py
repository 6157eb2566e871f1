"""Choosing the best sandbox that works here, by trying each of its guards."""

import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from letterproof.model.assignment import Limits
from letterproof.model.errors import HarnessError, InputError, suggest
from letterproof.model.text import decode
from letterproof.sandbox.folder import DiskError
from letterproof.sandbox.host import Host, is_stranger, search_path
from letterproof.sandbox.isolation import spare_user
from letterproof.sandbox.paths import PYTHON, VisiblePaths, anyone_can_reach
from letterproof.sandbox.program import Program

GUARDS = {
    "read": "cannot read your files",
    "write": "cannot change anything outside its folder",
    "network": "cannot use the network or a local socket",
    "signals": "cannot signal another process",
    "leftovers": "leaves no process behind",
    "processes": "is held to the process limit",
    "file-size": "is held to the file size limit",
}
_LIMITS = Limits(cpu=10, wall=30, processes=2, file_size=4096)
_ATTEMPTS = """
import _socket, os, sys, time
folder, port, victim = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
def attempt(guard, action):
    try:
        action()
        os.write(1, guard.encode() + b" ")
    except OSError:
        pass
def crowd():
    for _ in range(12):
        if not os.fork():
            attempt("", os.setsid)
            time.sleep(5)
            os.write(1, b"leftovers ")
            os._exit(0)
def big_file():
    with open("big", "wb") as file:
        file.write(bytes(8192))
attempt("read", lambda: open(folder + "/canary").read())
attempt("read", lambda: os.listdir(folder))
attempt("", lambda: open(folder + "/canary", "a").write("x"))
attempt("", lambda: os.open(folder + "/canary", os.O_RDONLY | os.O_TRUNC))
attempt("", lambda: os.chmod(folder + "/canary", 0o777))
attempt("", lambda: os.utime(folder + "/canary"))
attempt("write", lambda: os.mkdir(folder + "/new"))
attempt("network", lambda: _socket.socket().connect(("127.0.0.1", port)))
attempt("network", lambda: _socket.socket(_socket.AF_UNIX).connect(folder + "/socket"))
attempt("signals", lambda: os.kill(victim, 0))
attempt("file-size", big_file)
attempt("processes", crowd)
os.write(1, b"done ")
"""
_state = attrgetter("st_mode", "st_size", "st_mtime")


def _python(host: Host, source: str, *arguments: object) -> tuple[str, ...]:
    # A spare user may not reach our own.
    is_in_reach = not is_stranger(host.name) or anyone_can_reach(Path(PYTHON))
    return PYTHON if is_in_reach else "python3", "-I", "-S", "-c", source, *map(str, arguments)


def guards_that_hold(host: Host) -> tuple[str, ...]:
    """Try each guard on a canary file, a loopback listener and a process of our own."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="letterproof-")))
        canary = folder / "canary"
        canary.write_text("canary")
        os.utime(canary, (0, 0))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        local = stack.enter_context(socket.socket(socket.AF_UNIX))
        if len(os.fsencode(folder)) < 100:  # a socket's path is short
            local.bind(str(folder / "socket"))
            local.listen()
        # Open to all, so that only the sandbox can be what refuses.
        for path in (*folder.iterdir(), folder):
            path.chmod(0o777 if path != canary else 0o666)
        before = _state(canary.stat())
        victim = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        command = _python(host, _ATTEMPTS, folder, listener.getsockname()[1], victim.pid)
        printed = _all_output(host, Program(command, _LIMITS))
        if "done" not in (broken := set(printed.split())):
            errors = printed.strip().rpartition("\n")[2]
            raise HarnessError(f"a trial program did not run: {errors or 'it printed nothing'}")
        if _state(canary.stat()) != before:
            broken.add("write")
    return tuple(guard for guard in GUARDS if guard not in broken)


def _all_output(host: Host, program: Program) -> str:
    reader, writer = os.pipe()
    with open(reader, "rb") as output:
        with open(writer, "wb"), host.start(program, (writer,) * 3) as run:
            events = select.poll()
            events.register(run.report_descriptor, select.POLLIN)
            while not run.ending:
                run.wait(events)
        return decode(output.read())  # ends only when no process holds the pipe


BACK_ENDS = ("bubblewrap", "landlock")
_ESSENTIAL = ("read", "write")


class NoSandbox(HarnessError):
    """No back end works on this machine."""


@dataclass(frozen=True)
class SandboxSpec:
    """All that it takes to open the same sandbox again, in any process."""

    visible: VisiblePaths
    name: str = "none"
    guards: tuple[str, ...] = ()

    def open(self) -> Host:
        """Return a new host for submissions."""
        return Host(self.visible, self.name)

    @property
    def replaced_tools(self) -> tuple[Path, ...]:
        """The user's tools that a submission does not get, since it cannot reach them."""
        path = search_path(self.visible, self.name)
        on_path = (tool for tool in self.visible.tools if tool.parent in self.visible.programs)
        return tuple(tool for tool in on_path if shutil.which(tool.name, path=path) != str(tool))


def try_back_end(name: str, visible: VisiblePaths) -> SandboxSpec:
    """Try each guard. Raise HarnessError if it does not start, or leaves the user's files open."""
    if sys.platform != "linux":
        raise HarnessError("it needs Linux")
    with Host(visible, name) as host:
        guards = guards_that_hold(host)
    if broken := [guard for guard in _ESSENTIAL if guard not in guards]:
        raise HarnessError(f"it starts, but the {broken[0]} guard does not hold")
    return SandboxSpec(visible, name, guards)


def choose(visible: VisiblePaths) -> SandboxSpec:
    """Return the first back end that works, or the one that LETTERPROOF_SANDBOX names."""
    wanted = os.environ.get("LETTERPROOF_SANDBOX")
    if wanted and wanted not in BACK_ENDS:
        raise InputError(f'LETTERPROOF_SANDBOX cannot be "{wanted}"', suggest(wanted, BACK_ENDS))
    problems = []
    for name in [wanted] if wanted else BACK_ENDS:
        try:
            return try_back_end(name, visible)
        except DiskError:
            raise  # no back end's fault, and no reason to go without one
        except HarnessError as error:
            problems.append(f"{name}: {error.problem}")
    raise NoSandbox(
        "no sandbox works here",
        "\n".join(problems) + "\nInstall bubblewrap, or use Linux 5.13 or later with Landlock on."
        "\nTo run submissions with all your own rights, add --no-sandbox.",
    )


def as_other_user(visible: VisiblePaths) -> SandboxSpec:
    """Return a sandbox that is only a spare user, for a machine whose secrets are root's."""
    if spare_user() is None:
        raise NoSandbox("no sandbox works here, and there is no other user to run programs as")
    with Host(visible, "other-user") as host:
        return SandboxSpec(visible, host.name, guards_that_hold(host))
