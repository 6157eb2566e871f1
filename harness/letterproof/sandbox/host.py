"""A place to run programs: two folders, an isolation, and supervisors to start and stop them.

A program starts cold, or warm in a runtime that stays up on one terminal or set of pipes. That is
an ordinary program to its supervisor, and so is confined as any other. It has two named pipes. An
order is a command and an environment, each as a length and words that end in NUL; or no words, to
stop a case that waits in a thread. A fork is stopped by SIGUSR1. A report is one byte: the case's
exit status, or at first that the runtime is ready. A runtime that is in any doubt just ends.
"""

import fcntl
import os
import resource
import select
import shutil
import signal
import socket
import sys
import tempfile
import termios
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Protocol, TypeVar, cast

from letterproof.model.assignment import Limits
from letterproof.model.errors import HarnessError
from letterproof.model.files import CANVAS_TOKEN, MB, File
from letterproof.model.transcript import KEPT_STDERR, Ending, Recording
from letterproof.sandbox.folder import Folder, remove_tree, require_execution, require_room
from letterproof.sandbox.isolation import ISOLATIONS, USER_NAME, confinement, spare_user
from letterproof.sandbox.paths import OWN_PACKAGE, VisiblePaths
from letterproof.sandbox.proc import Descendants, Task, Usage, read, stat_fields
from letterproof.sandbox.program import HIDDEN, Program
from letterproof.sandbox.run import Run, Session, SupervisorLink, library_path, most_cpu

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


_PINNED = {
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "TERM": "dumb",
    "TZ": "UTC",
}
# These would change what a right program prints.
_DROPPED = ("LANGUAGE", "COLUMNS", "LINES", "FORCE_COLOR", "NO_COLOR", "COLORTERM", "PWD")
_WITHHELD = (*_DROPPED, CANVAS_TOKEN)
_LEAST_DATA_LIMIT = 4096 * MB
_MOST_WARM = 4


def search_path(visible: VisiblePaths, isolation: str) -> str:
    """Return a submission's PATH."""
    folders = visible.public_programs() if is_stranger(isolation) else visible.programs
    return ":".join(map(str, folders))


def is_stranger(isolation: str) -> bool:
    """Return whether programs run as a spare user who cannot be shown our private folders."""
    return isolation in ("landlock", "other-user") and spare_user() is not None


class Host(AbstractContextManager["Host"]):
    """Runs programs one at a time. Without `visible`, they are the user's own, as from a shell."""

    def __init__(self, visible: VisiblePaths | None = None, isolation: str = "none") -> None:
        self.name = isolation
        self.is_confined = isolation != "none"
        self.open_another = partial(Host, visible, isolation)
        self.held = ExitStack()  # what is to end with it
        self._user = spare_user() if self.is_confined else None
        self._path = search_path(visible, isolation) if visible else None
        # A limit once lowered cannot be raised, so each set of limits has a supervisor of its own.
        self._supervisors: dict[Limits, SupervisorLink] = {}
        self.was_warm = False  # the latest program ran in a runtime that was already up
        self.last_run: Run | None = None
        self._in_use: SupervisorLink | None = None
        self._owner: object = None  # the submission that the warm runtimes are for
        self._holds_secrets = False
        self._warm: dict[str, Runtime] = {}  # by kind of start; the latest is last
        self._runtime: Runtime | None = None  # the one whose streams are in use
        self._doubts = 0  # the latest warm runs that were given up
        self._cold_starts: Counter[str] = Counter()
        self.root = Path(tempfile.mkdtemp(prefix="letterproof-")).resolve()
        try:
            self.work = Folder(self.root / "work", self._user)
            self.temporary = Folder(self.root / "tmp", self._user)
            visible = visible or VisiblePaths((), (), ())
            self._isolation = ISOLATIONS[isolation](visible, self.root, self._user)
            self.temporary.kept = self._isolation.mount_points
            if self.is_confined:
                self._isolation.write_accounts()
            if self._user is not None:
                self.root.chmod(0o711)
        except BaseException:
            remove_tree(self.root)
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the supervisors and remove the folders."""
        with suppress(HarnessError):
            self.held.close()
        self.serve(object())
        for link in self._supervisors.values():
            link.close()
        self._isolation.held.close()
        remove_tree(self.root)

    def serve(self, owner: object, *, in_secret: bool = False) -> None:
        """Say whose work is next. A runtime never outlasts its submission, or its hidden cases."""
        if owner is not self._owner or (self._holds_secrets and not in_secret):
            while self._warm:
                self._warm.popitem()[1].close()
            self._cold_starts.clear()
            self._owner, self._doubts = owner, 0
        self._holds_secrets = in_secret

    @property
    def has_resident(self) -> bool:
        """Whether a runtime is up in which a case costs next to nothing."""
        return any(each.thread for each in self._warm.values())

    def interrupt(self) -> None:
        """End the running program from another thread. Its play then raises HarnessError."""
        if link := self._in_use:
            with suppress(OSError):  # the supervisor then ends its program, and itself
                link.channel.shutdown(socket.SHUT_RDWR)

    def seen_as(self, folder: Folder) -> str:
        """Return the path by which programs know one of our two folders."""
        return f"{self._isolation.seen_root}/{folder.path.name}"

    def find(self, word: str) -> str:
        """Return the path of the program that a command's first word names."""
        if "/" in word:
            return word
        if path := shutil.which(word, path=self._path):
            return path
        if self._path is None:
            raise HarnessError(f'"{word}" is not installed', "Install it, or put it on your PATH.")
        raise HarnessError(
            f'"{word}" is not installed where a submission can reach it',
            'Install it, or give its full path and list its folder under "readable".',
        )

    def require_space(self) -> None:
        """Raise OSError if nothing can be written, as when the user's own quota is spent."""
        self.temporary.fill({"space": File(bytes(MB))})

    @contextmanager
    def streams(self, program: Program, new: Callable[[], AnyStreams]) -> Iterator[AnyStreams]:
        """Yield a terminal or pipes to start the program on: new, or its warm runtime's."""
        way, serving = program.warm_start, None
        if way and self._path and sys.platform == "linux" and way.suits(program):
            kind = repr((serving := way.serving(program), new))
            self._cold_starts[kind] += 1
        if not serving or self._cold_starts[kind] <= 0:
            with ExitStack() as held:
                held.callback((streams := new()).__exit__)
                yield streams
            return
        runtime = self._warm.pop(kind, None)
        runtime = runtime or Runtime(serving, self._new_supervisor(program.limits), new())
        try:
            self._runtime = runtime
            runtime.streams.renew()
            yield cast(AnyStreams, runtime.streams)
        except BaseException:
            runtime.close()
            self._doubts += 1
            self._cold_starts[kind] = 2 - 2**self._doubts  # so that few starts are wasted
            raise
        finally:
            self._runtime = None
        self._doubts, self._warm[kind] = 0, runtime
        if len(self._warm) > _MOST_WARM:
            self._warm.pop(next(iter(self._warm))).close()

    @contextmanager
    def start(
        self, program: Program, streams: tuple[int, ...], session: Session | None = None
    ) -> Iterator[Run]:
        """Start a program in a fresh folder. It and all that it started end with the block."""
        require_execution(self.root, program)
        if (runtime := self._runtime) and not runtime.pid:
            self.work.fill({})
            self.temporary.fill(runtime.program.temporary_files)
            runtime.open_lines(self.temporary)
            self._launch(runtime.link, runtime.program, streams)
            runtime.await_start()
        warm = runtime.link if runtime else None
        self.was_warm = bool(warm)
        self.work.fill(program.files)
        self.temporary.fill(program.temporary_files)
        require_room(self.root)
        leader = self._new_supervisor(program.limits, session) if session else None
        link = self._in_use = leader or warm or self._supervisor(program.limits)
        folders = self.work, self.temporary
        run = WarmRun(runtime, program, *folders) if runtime else Run(link, program, *folders)
        self.last_run = run
        try:
            if runtime:
                runtime.order(program.command, map("=".join, self._variables(program).items()))
            else:
                self._launch(link, program, streams)
            yield run
            run.stop(Ending.WAITING)
        except BaseException:
            link.close()
            raise
        finally:
            if leader:
                leader.close()
            run.descendants.close()

    def _launch(self, link: SupervisorLink, program: Program, streams: tuple[int, ...]) -> None:
        launch = {
            "path": self.find(program.command[0]),
            "command": program.command,
            "environment": self._variables(program),
            "unset": tuple(program.unset),
            "waits_for_children": program.waits_for_children,
        }
        if self._user is not None:
            for stream in set(streams):
                os.fchown(stream, self._user, self._user)  # so that it can open /dev/stdin
        link.send(launch, (*streams, *self._isolation.rulesets(program, streams[0])))

    def _variables(self, program: Program) -> dict[str, str]:
        inherited = os.environ if self._path is None else {"PATH": self._path}
        return program.variables(self.seen_as(self.temporary), inherited)

    def _supervisor(self, limits: Limits) -> SupervisorLink:
        link = self._supervisors.get(limits)
        if not link or not link.is_open:
            link = self._supervisors[limits] = self._new_supervisor(limits)
        return link

    def _new_supervisor(self, limits: Limits, session: Session | None = None) -> SupervisorLink:
        """Start a supervisor, with all that its programs inherit."""
        isolation, root = self._isolation, self._isolation.seen_root
        environment = {name: value for name, value in os.environ.items() if name not in _WITHHELD}
        if self._path is not None:
            environment = library_path() | {"HOME": f"{root}/work", "PATH": self._path}
            environment |= {"USER": USER_NAME, "LOGNAME": USER_NAME}
            # Our package is hidden, so pytest would fail to load its plugin.
            environment["PYTEST_ADDOPTS"] = f"-p no:{OWN_PACKAGE}"
        rlimits = {
            resource.RLIMIT_FSIZE: limits.file_size,
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_STACK: 8 * MB,
            resource.RLIMIT_NOFILE: 1024,
        }
        if self.is_confined and not limits.sanitized:  # a sanitizer reserves terabytes
            # Only a backstop: a refused malloc looks like a crash, so the limit itself is measured.
            rlimits[resource.RLIMIT_DATA] = max(4 * limits.memory, _LEAST_DATA_LIMIT)
        settings = {
            "folder": f"{root}/work",
            "environment": environment | _PINNED | {"TMPDIR": f"{root}/tmp"},
            "rlimits": rlimits,
            "cpu": most_cpu(limits),
            "confinement": confinement(self._user, limits.processes) if self.is_confined else None,
        }
        return SupervisorLink(isolation.wrapper(), settings | isolation.settings, session)


_FIRST_ERRORS = 4096
_CHUNK = 65536


class _Pipes:
    """A program's three pipes. We hold the far ends too, so no write breaks and no read ends."""

    def __init__(self) -> None:
        self.their_in, stdin = os.pipe()
        stdout, self.their_out = os.pipe()
        stderr, self.their_err = os.pipe()
        self.stdin, self.stdout, self.stderr = FileIO(stdin, "w"), FileIO(stdout), FileIO(stderr)
        for descriptor in (stdin, stdout, stderr):
            os.set_blocking(descriptor, False)

    def __exit__(self, *_: object) -> None:
        for file in (self.stdin, self.stdout, self.stderr):
            file.close()
        for descriptor in (self.their_in, self.their_out, self.their_err):
            os.close(descriptor)

    def renew(self) -> None:
        """Undo the last case's input and its end, which only Linux allows."""
        while unread := _unread(self.their_in):
            os.read(self.their_in, unread)
        if self.stdin.closed:
            self.stdin = FileIO(f"/proc/self/fd/{self.their_in}", "w")
            os.set_blocking(self.stdin.fileno(), False)

    def send(self, keys: bytes) -> bytes:
        return keys[self.stdin.write(keys[:_CHUNK]) or 0 :]


def play_on_pipes(host: Host, program: Program, typed: bytes, *, merge: bool = False) -> Recording:
    """Pipe in all the input and record the output. With `merge`, that includes standard error."""
    with host.streams(program, _Pipes) as pipes:
        stdin, stdout, stderr = pipes.stdin, pipes.stdout, pipes.stderr
        streams = pipes.their_in, pipes.their_out, pipes.their_out if merge else pipes.their_err
        unsent = memoryview(pipes.send(typed))  # a warm program would be quicker than we are
        output, errors = bytearray(), bytearray()
        with host.start(program, streams) as run:
            events, most = select.poll(), run.limits.output
            for descriptor in (stdout.fileno(), stderr.fileno(), run.report_descriptor):
                events.register(descriptor, select.POLLIN)
            events.register(stdin, select.POLLOUT)
            while len(output) <= most:
                if not stdin.closed and not (unsent := unsent[stdin.write(unsent[:_CHUNK]) or 0 :]):
                    events.unregister(stdin)
                    stdin.close()
                ended = run.ending
                printed, complained = stdout.read(_CHUNK) or b"", stderr.read(_CHUNK) or b""
                output += printed
                errors += complained
                if len(errors) > KEPT_STDERR:  # the end stays, since it may say why it ended
                    del errors[_FIRST_ERRORS : _FIRST_ERRORS - KEPT_STDERR]
                if ended and not printed and not complained:
                    ignored = 0 < _unread(pipes.their_in) == len(typed) - len(unsent)
                    found = Recording((bytes(output),), ended, run.status, stderr=bytes(errors))
                    return replace(found, ignored_input=ignored and ended is Ending.EXITED)
                run.wait(events)
            run.stop(Ending.OUTPUT_LIMIT)
            return Recording((bytes(output[:most]),), Ending.OUTPUT_LIMIT, stderr=bytes(errors))


def _unread(pipe: int) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
