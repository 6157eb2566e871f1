"""Our end of the line to a keeper."""

import os
import re
import select
import signal
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.sandbox import confining, keeper, warm_keeper
from letterproof.sandbox.interpreter import PYTHON
from letterproof.sandbox.tasks import out_of_memory_kills, read, stat_fields

_WARM_UP_SECONDS = 20


@cache
def _keeper_source() -> str:
    """One script, since our package cannot be read from inside a sandbox."""
    inline = f"confining = type(sys)('confining'); exec({_source(confining)!r}, vars(confining))"
    return _source(keeper).replace("from letterproof.sandbox import confining", inline)


@cache
def warm_keeper_source() -> str:
    """One script that defines `serve_until_forked`."""
    return _keeper_source() + re.sub(
        r"(?m)^from (letterproof|__future__).*", "", _source(warm_keeper)
    )


def _source(module: ModuleType) -> str:
    return Path(str(module.__file__)).read_text(encoding="utf-8")


class KeeperProcess(Protocol):
    def start(self, command: Command, environment: Mapping[str, str], channel: int) -> int:
        """Run the command with the channel as its standard input. Returns its process id."""

    def wait(self) -> bytes:
        """Until it ends. Returns what it wrote to standard error."""


class _Detached:
    def start(self, command: Command, environment: Mapping[str, str], channel: int) -> int:
        self._process = subprocess.Popen(
            command,
            stdin=channel,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
        return self._process.pid

    def wait(self) -> bytes:
        return self._process.communicate()[1]


class KeeperLink:
    def __init__(
        self, wrapper: Command, settings: dict[str, Any], process: KeeperProcess | None = None
    ) -> None:
        self.channel, theirs = socket.socketpair()
        self._process = process or _Detached()
        with theirs:
            self.pid = self._process.start(
                (*wrapper, PYTHON, "-I", "-S", "-c", _keeper_source()),
                {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
                theirs.fileno(),
            )
        self._kills_before = out_of_memory_kills()
        try:
            self.send(settings)
            self.receive()
        except BaseException:
            self.close()
            raise
        if wrapper:
            self.pid = int(read(f"/proc/{self.pid}/task/{self.pid}/children") or 0)

    def send(self, message: Any, descriptors: tuple[int, ...] = ()) -> None:
        try:
            keeper.send(self.channel, message, descriptors)
        except ConnectionError:
            raise self._death() from None

    def receive(self) -> Any:
        try:
            return keeper.receive(self.channel)[0]
        except (EOFError, ConnectionError):
            raise self._death() from None

    def hand_over(self, launch: dict[str, Any], streams: tuple[int, ...]) -> None:
        """Have the keeper become a warm one. Raises, and ends it, if that does not come about."""
        try:
            self.send(launch, streams)
            if not select.select([self.channel], [], [], _WARM_UP_SECONDS)[0] and self.pid:
                os.kill(self.pid, signal.SIGKILL)
            self.receive()
        except BaseException:
            self.close()
            raise

    def let_keeper_catch_up(self) -> None:
        """Once it is asleep, it has told us of all that has happened so far."""
        for _ in range(1000):
            if stat_fields(read(f"/proc/{self.pid}/stat"))[:1] not in ([b"R"], [b"D"]):
                return
            time.sleep(0.001)

    def require_memory_lasted(self) -> None:
        if out_of_memory_kills() != self._kills_before:
            raise HarnessError("the machine ran out of memory", "Try again, or with fewer --jobs.")

    @property
    def is_open(self) -> bool:
        return self.channel.fileno() >= 0

    def hang_up(self) -> None:
        """The keeper then ends its program, and itself. Another thread may still use the line."""
        with suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)

    def close(self) -> str:
        """Ends the keeper, and whatever it runs. Returns its last words."""
        if not self.is_open:
            return ""
        self.channel.close()
        complaint = self._process.wait().decode(errors="replace")
        return complaint.strip().rpartition("\n")[2]

    def _death(self) -> HarnessError:
        return HarnessError(self.close() or "the process that runs programs has died")
