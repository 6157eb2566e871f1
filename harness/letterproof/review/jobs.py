"""Work that runs students' programs. Each has a process of its own, so that pages stay quick."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from letterproof.model.errors import HarnessError, LetterproofError

_Answer = TypeVar("_Answer")


class Job(Generic[_Answer]):
    """Starts at once. `work` is called with the arguments, and then a `Progress`."""

    def __init__(self, work: Callable[..., _Answer], *arguments: object) -> None:
        self.progress = 0, 0  # how many are done, and of how many
        self.answer: _Answer | None = None
        self.error: LetterproofError | None = None
        self.is_running = True
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_do, args=(theirs, work, arguments))
        self._process.start()
        theirs.close()
        self._listener = threading.Thread(target=self._listen, args=(ours,), daemon=True)
        self._listener.start()

    def stop(self) -> None:
        if self.is_running:
            self._process.terminate()
            self._listener.join()

    def _listen(self, line: Connection) -> None:
        with line, suppress(EOFError, OSError):
            while True:
                setattr(self, *line.recv())
        self._process.join()
        if self._process.exitcode and not self.error:
            self.error = HarnessError("the process that did the work died", "Try again.")
        self.is_running = False


def _do(line: Connection, work: Callable[..., Any], arguments: tuple[object, ...]) -> None:
    # Ctrl-C is the server's to answer; it then ends us, and we clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):  # the server has stopped, or was killed
        try:
            line.send(("answer", work(*arguments, lambda *done: line.send(("progress", done)))))
        except LetterproofError as error:
            line.send(("error", LetterproofError(error.problem, error.remedy)))
        except Exception as error:
            line.send(("error", HarnessError(f"letterproof failed: {error!r}")))
