"""The time that a search has, which Ctrl-C cuts short."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf


class Clock:
    def __init__(self, seconds: float, tell: Callable[[str], None] = lambda _: None) -> None:
        self.seconds = seconds
        self.tell = tell  # what is going on
        self.ran_out = False  # so the result depends on the machine's speed
        self.is_interrupted = False
        self.reserved = 0.0  # seconds at the end, for recording the cases
        self._start = time.monotonic()
        self._shared_from = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def restart_shares(self) -> None:
        """From here on, a share is one of the time that is left."""
        self._shared_from = self.elapsed

    def is_past(self, share: float) -> bool:
        """Ask only with work left to do."""
        end = self._shared_from + share * (self.seconds - self._shared_from)
        is_late = self.elapsed > min(end, self.seconds - self.reserved)
        self.ran_out |= is_late
        return is_late or self.is_interrupted

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work that only the budget limits."""
        seconds, before, self.seconds = self.seconds, self.elapsed, inf
        yield
        self.seconds, self.ran_out = seconds, False
        self._start += self.elapsed - before

    @contextmanager
    def taking_ctrl_c(self) -> Iterator[None]:
        """The first ends the search, and a later one the command."""
        first: list[float] = []

        def interrupt(*_: object) -> None:
            first.append(self.elapsed)
            self.is_interrupted = True
            if self.elapsed - first[0] > 0.5:  # one key may reach us twice, as through `timeout`
                raise KeyboardInterrupt

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
