"""A place to run programs: a working folder, and a keeper to start and stop them."""

import math
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from letterproof.model.assignment import MB, Command, File, Files, Limits
from letterproof.model.errors import HarnessError
from letterproof.model.recording import Ending
from letterproof.programs import keeper
from letterproof.programs.folder import Folder, remove_tree
from letterproof.programs.tasks import Descendants

PINNED_ENVIRONMENT = {
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "TERM": "dumb",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# These would change what a right program prints.
_DROPPED = (
    "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "LANGUAGE", "COLUMNS", "LINES",
    "FORCE_COLOR", "NO_COLOR", "COLORTERM", "PYTHONUNBUFFERED", "PYTHONIOENCODING", "PWD",
)  # fmt: skip
_MEASURE_EVERY = 0.02
# One longer gap in our own attention (Ctrl-Z, a laptop's lid) is not the program's time.
_LONGEST_GAP = 0.5
_FOLDER_HOLDS_FILES = 4
_SIGNAL_ENDINGS = {-signal.SIGXCPU: Ending.CPU_LIMIT, -signal.SIGXFSZ: Ending.FILE_LIMIT}


@dataclass(frozen=True)
class Program:
    command: Command
    limits: Limits
    files: Files = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)


class Host:
    """Runs programs with the user's own rights, one at a time."""

    def __init__(self) -> None:
        with ExitStack() as self._cleanup:
            self.root = Path(tempfile.mkdtemp(prefix="letterproof-")).resolve()
            self._cleanup.callback(remove_tree, self.root)
            self.work = Folder(self.root / "work")
            self.temporary = Folder(self.root / "tmp")
            self.channel, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", Path(keeper.__file__).read_text()],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,
                )
            self._cleanup.callback(process.wait)
            self._cleanup.callback(self.channel.close)
            self.keeper = process.pid
            self.receive()
            self._cleanup = self._cleanup.pop_all()
        inherited = {name: value for name, value in os.environ.items() if name not in _DROPPED}
        self._environment = inherited | PINNED_ENVIRONMENT | {"TMPDIR": str(self.temporary.path)}

    def __enter__(self) -> "Host":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def receive(self) -> Any:
        try:
            return keeper.receive(self.channel)[0]
        except (EOFError, OSError):
            raise HarnessError("the process that runs programs has died") from None

    def find(self, word: str) -> str:
        path = word if "/" in word else shutil.which(word, path=self._environment.get("PATH"))
        if not path:
            raise HarnessError(f'"{word}" is not installed', "Install it, or put it on your PATH.")
        return path

    def require_space(self) -> None:
        """Raises OSError on a full disk, which would have made a right program fail."""
        self.temporary.fill({"space": File(bytes(MB))})

    @contextmanager
    def start(self, program: Program, streams: tuple[int, int, int]) -> Iterator["Run"]:
        """Start a program in a fresh folder. It and all that it started end with the block."""
        self.work.fill(program.files)
        self.temporary.fill({})
        launch = {
            "path": self.find(program.command[0]),
            "command": program.command,
            "environment": self._environment | dict(program.environment),
            "folder": str(self.work.path),
            "cpu": program.limits.cpu,
            "rlimits": _rlimits(program.limits),
        }
        keeper.send(self.channel, launch, streams)
        run = Run(self, program)
        try:
            yield run
        finally:
            run.descendants.close()
            run.stop(Ending.WAITING)


def _rlimits(limits: Limits) -> list[tuple[int, int, int]]:
    cpu = math.ceil(limits.cpu) + 1  # a backstop: we measure CPU time more finely ourselves
    wanted = {
        resource.RLIMIT_CPU: (cpu, cpu + 1),
        resource.RLIMIT_FSIZE: (limits.file_size, limits.file_size),
        resource.RLIMIT_CORE: (0, 0),
        resource.RLIMIT_STACK: (8 * MB, limits.memory + 8 * MB),
        resource.RLIMIT_NOFILE: (1024, 1024),
    }
    allowed = []
    for kind, (soft, hard) in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        hard = hard if ceiling == resource.RLIM_INFINITY else min(hard, ceiling)
        allowed.append((kind, min(soft, hard), hard))
    return allowed


class Run:
    """A running program, held to its limits."""

    def __init__(self, host: Host, program: Program) -> None:
        self.descendants = Descendants(host.keeper)
        self.limits = program.limits
        self.ending: Ending | None = None
        self.status: int | None = None
        self.report_descriptor = host.channel.fileno()  # readable once the program has ended
        self._host = host
        self._program = program
        self._measured_at = time.monotonic()
        self._step_time = self._case_time = self._queued_before = self._queued = 0.0

    def begin_step(self) -> None:
        """Each step gets the whole wall limit; the case gets it once, plus a second a step."""
        self._step_time, self._queued_before = 0, self._queued
        self._case_time -= 1

    def enforce_limits(self) -> None:
        now = time.monotonic()
        if self.ending or now - self._measured_at < _MEASURE_EVERY:
            return
        elapsed, self._measured_at = min(now - self._measured_at, _LONGEST_GAP), now
        self._step_time += elapsed
        self._case_time += elapsed
        usage = self.descendants.usage()
        self._queued = max(self._queued, usage.queued)
        if usage.memory > self.limits.memory:
            self.stop(Ending.MEMORY_LIMIT)
        elif usage.cpu > self.limits.cpu:
            self.stop(Ending.CPU_LIMIT)
        elif self._fills_disk():
            self.stop(Ending.FILE_LIMIT)
        elif max(self._step_time, self._case_time) > self.limits.wall:
            starved = self._queued - self._queued_before > self.limits.wall / 4
            self.stop(Ending.STARVED if starved else Ending.WALL_LIMIT)

    def _fills_disk(self) -> bool:
        most = _FOLDER_HOLDS_FILES * self.limits.file_size + MB
        return self._host.work.exceeds(most) or self._host.temporary.exceeds(most)

    def stop(self, why: Ending) -> None:
        if not self.ending:
            keeper.send(self._host.channel, None)
            self.collect(why)

    def collect(self, stopped_for: Ending | None = None) -> None:
        """Take the keeper's report. By then every process is gone."""
        self.ending = stopped_for or Ending.EXITED
        report = self._host.receive()
        if report["error"]:
            raise HarnessError(
                f"cannot run {self._program.command[0]}: {report['error']}",
                "Check the command, and that the file is a program for this machine.",
            )
        if report["memory"] > self.limits.memory:
            self.ending = Ending.MEMORY_LIMIT
        elif stopped_for not in (None, Ending.WAITING):
            return
        elif report["cpu"] > self.limits.cpu:
            self.ending = Ending.CPU_LIMIT
        elif report["status"] is not None:
            code = os.waitstatus_to_exitcode(report["status"])
            self.status = abs(code)
            self.ending = _SIGNAL_ENDINGS.get(code, Ending.SIGNALLED if code < 0 else Ending.EXITED)
        if self.ending in (Ending.EXITED, Ending.WAITING) and self._fills_disk():
            self.ending = Ending.FILE_LIMIT
