"""Playing a program on a terminal: listen until it waits, type a line, and so on."""

import os
import select
import time
from collections.abc import Callable, Iterable

from letterproof.model.recording import Ending, Match, Recording
from letterproof.model.transcript import Input
from letterproof.programs.host import Host, Program, Run
from letterproof.programs.terminal import Terminal
from letterproof.programs.waiting import Observer, Stance, kernel_answers

# Given the number of a reply and its output so far.
Expectation = Callable[[int, bytes], Match]

# Where the kernel cannot settle it: how many seconds of silence pass for waiting.
_GRACE = {Match.WHOLE: 0.0, Match.WRONG: 0.0, Match.OPEN: 0.4, Match.PARTIAL: 2.0}
# A program that keeps waking without a word may be looping over non-blocking reads.
_RESTLESS_AFTER = 0.3
_QUICK_LOOKS = 3
_LONGEST_PAUSE_MS = 10


class Dialogue:
    def __init__(self, run: Run, terminal: Terminal) -> None:
        self._run = run
        self._terminal = terminal
        self._observer = Observer(terminal, run.descendants)
        self._asks_kernel = kernel_answers()
        self._events = select.poll()
        self._events.register(terminal.master, select.POLLIN)
        self._events.register(run.report_descriptor, select.POLLIN)
        self._output = self._early_output = b""
        self._room = run.limits.output
        self._echoes = False
        self._polls = False
        self.guessed = False

    def play(self, inputs: Iterable[Input], expectation: Expectation) -> list[bytes]:
        replies: list[bytes] = []
        upcoming = iter(inputs)
        echo: tuple[bytes, ...] = ()

        def reply() -> bytes:
            own_echo = next((line for line in echo if self._output.startswith(line)), b"")
            return self._output[len(own_echo) :]

        def match() -> Match:
            if any(line.startswith(self._output) and line != self._output for line in echo):
                return Match.PARTIAL
            return expectation(len(replies), reply())

        while True:
            sure = self._listen(match)
            typed = next(upcoming, None)
            keys = () if self._run.ending else self._terminal.keystrokes(typed or b"")
            if not sure:
                self._offer(next(filter(None, keys)))
            last = typed is None or self._run.ending or match() is Match.WRONG
            replies.append(reply())
            if last:
                return replies
            self._output = b""
            self._run.begin_step()
            echo = self._type(keys, first_is_typed=not sure)

    def _type(self, keys: tuple[bytes, ...], first_is_typed: bool) -> tuple[bytes, ...]:
        """Returns the forms that the program's own echo of the line can take."""
        first, *rest = filter(None, keys)
        if not first_is_typed:
            self._send(first)
        if len(keys) == 1:
            return ()
        text = keys[0]
        if rest:
            # Only what is printed before Enter is an echo: bc answers 5 with 5.
            self._listen(lambda: Match.WHOLE if self._output == text else Match.OPEN)
            self._echoes = self._output == text
            self._send(rest[0])
        if self._echoes:
            return text + b"\r\n", text + b"\n"
        return ()

    def _listen(self, match: Callable[[], Match]) -> bool:
        """Until the program waits or ends. False if only silence says that it waits."""
        looks = 0
        quiet_since = time.monotonic()
        restless = 0.0
        while not self._run.ending:
            looked_at = time.monotonic()
            if self._take_output(min(max(looks - _QUICK_LOOKS, 0), _LONGEST_PAUSE_MS)):
                looks, quiet_since, restless = 0, time.monotonic(), 0.0
                continue
            if self._asks_kernel and self._observer.surely_waits():
                break
            looks += 1
            if looks <= _QUICK_LOOKS:
                os.sched_yield()
                continue
            stance = self._observer.stance()
            if stance is Stance.WAITS:
                break
            if self._take_output(0) or self._terminal.has_pending_input():
                quiet_since, restless = time.monotonic(), 0.0
                continue
            now = time.monotonic()
            if stance is Stance.RESTLESS:
                restless += now - looked_at
                if match() is Match.PARTIAL or (restless < _RESTLESS_AFTER and not self._polls):
                    continue
            if stance is not Stance.BUSY and now - quiet_since >= _GRACE[match()]:
                if stance is not Stance.WAITS_WITH_TIMER:
                    return bool(self._run.ending)
                self.guessed = True
                break
        while not self._run.ending and self._take_output(0):
            pass
        return True

    def _offer(self, keys: bytes) -> None:
        """Type on a guess. Until the program takes the input, its output is of the same step."""
        self._send(keys)
        while not self._run.ending:
            ready = dict(self._events.poll(1))
            printed = self._terminal.read()
            if not self._terminal.has_pending_input():
                self._early_output = printed
                self.guessed = self._polls = True
                return
            self._keep(printed)
            if self._run.report_descriptor in ready and not self._run.ending:
                self._run.collect()
            self._run.enforce_limits()
        self._drain()

    def _send(self, keys: bytes) -> None:
        while not self._run.ending and (keys := self._terminal.send(keys)):
            self._take_output(1)

    def _take_output(self, milliseconds: int) -> bool:
        """Whether the program printed or ended."""
        printed, self._early_output = self._early_output, b""
        for ready, _ in self._events.poll(0 if printed else milliseconds):
            if ready == self._run.report_descriptor:
                self._run.collect()
            else:
                printed += self._terminal.read()
        self._keep(printed)
        self._run.enforce_limits()
        if self._run.ending:
            self._drain()
        return bool(printed or self._run.ending)

    def _drain(self) -> None:
        while self._room >= 0 and (printed := self._terminal.read()):
            self._keep(printed)

    def _keep(self, printed: bytes) -> None:
        self._output += printed[: max(self._room, 0)]
        self._room -= len(printed)
        if self._room < 0:
            self._run.stop(Ending.OUTPUT_LIMIT)
            self._run.ending = Ending.OUTPUT_LIMIT


def play_on_terminal(
    host: Host, program: Program, inputs: Iterable[Input], expectation: Expectation
) -> Recording:
    with Terminal() as terminal, host.start(program, (terminal.slave,) * 3) as run:
        dialogue = Dialogue(run, terminal)
        replies = dialogue.play(inputs, expectation)
        # A program that took a line typed only as a test was waiting, whatever it did next.
        ending = run.ending or Ending.WAITING
    if run.ending in (Ending.CPU_LIMIT, Ending.MEMORY_LIMIT, Ending.FILE_LIMIT):
        ending = run.ending
    return Recording(tuple(replies), ending, run.status, guessed=dialogue.guessed)
