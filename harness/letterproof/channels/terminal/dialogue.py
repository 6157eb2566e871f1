"""Playing a program on a terminal: listen until it waits, type a line, and so on."""

import select
import time
from collections.abc import Callable

from letterproof.channels.terminal.pty import Terminal
from letterproof.channels.terminal.waiting import Observer, Stance
from letterproof.model.recording import Ending, Match, Recording
from letterproof.model.transcript import Input
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.sandbox.run import Run

# Given the number of a reply and its output so far.
Expectation = Callable[[int, bytes], Match]
# Given the last reply, the next input, or None to stop.
Typist = Callable[[bytes], Input | None]

# Where the kernel cannot settle it: how many seconds of silence pass for waiting.
_GRACE = {Match.WHOLE: 0.0, Match.WRONG: 0.0, Match.OPEN: 0.75}
# A pending timer is given its chance, until it has proved so many times to print nothing.
_TIMER_GRACE, _TIMER_CHANCES = 0.25, 3
# A program that keeps waking without a word may be looping over non-blocking reads.
_RESTLESS_AFTER = 0.3
_LONGEST_PAUSE_MS = 10


class Dialogue:
    def __init__(self, run: Run, terminal: Terminal, expectation: Expectation) -> None:
        self.replies: list[bytes] = []
        self.guessed = False
        self._run = run
        self._terminal = terminal
        self._expectation = expectation
        self._observer = Observer(terminal, run.descendants)
        self._events = select.poll()
        self._events.register(terminal.master, select.POLLIN)
        self._events.register(run.report_descriptor, select.POLLIN)
        self._output = b""
        self._next_output = b""  # read just after a line typed on a guess was taken
        self._echo: tuple[bytes, ...] = ()  # the forms that its own echo of the line can take
        self._echoes: bool | None = None
        self._polls = False
        self._idle_timers = 0

    def play(self, typist: Typist) -> None:
        sure = self._listen(self._match)
        while True:
            self._drain()
            typed = None if self._run.ending else typist(self._reply())
            while True:
                # After the last step, an empty line can test that it really waits.
                keys = () if self._run.ending else self._terminal.keystrokes(typed or b"")
                if sure or not keys or self._offer(keys[0] or keys[1]):
                    break
                sure = self._listen(self._match)
                self._drain()
            reply = self._reply()
            match = self._expectation(len(self.replies), reply)
            self.replies.append(reply)
            if typed is None or self._run.ending or match in (Match.WRONG, Match.PARTIAL):
                return
            self._output, self._next_output, self._echo = self._next_output, b"", ()
            self._run.begin_step()
            if sure:
                self._send(keys[0] or keys[1])
            if len(keys) > 1:
                self._finish_edited_line(*keys)
            sure = self._observer.soon_waits() or self._listen(self._match)

    def _reply(self) -> bytes:
        for echo in self._echo:
            if self._output.startswith(echo):
                return self._output[len(echo) :]
        return self._output

    def _match(self) -> Match:
        for echo in self._echo:
            if self._echoes and echo.startswith(self._output) and echo != self._output:
                return Match.PARTIAL
        return self._expectation(len(self.replies), self._reply())

    def _finish_edited_line(self, text: bytes, enter: bytes) -> None:
        if text:
            # Only what is printed before Enter is an echo: bc answers 5 with 5.
            self._listen(lambda: Match.WHOLE if self._output == text else Match.OPEN)
            self._drain()
            self._echoes = self._output == text
            self._send(enter)
        if self._echoes:
            self._echo = text + b"\r\n", text + b"\n"
        elif self._echoes is None:  # only empty lines so far; a bare \n could be its answer
            self._echo = (b"\r\n",)

    def _listen(self, match: Callable[[], Match]) -> bool:
        """Until the program waits or ends. False if only silence says that it waits."""
        pause = self._observer.first_pause
        quiet_since, restless = time.monotonic(), 0.0
        while not self._run.ending:
            looked_at = time.monotonic()
            if self._take_output(pause):
                if not self._run.ending and self._observer.soon_waits():
                    break
                pause, quiet_since, restless = self._observer.first_pause, time.monotonic(), 0.0
                continue
            pause = min(pause + 1, _LONGEST_PAUSE_MS)
            stance = self._observer.stance()
            if stance is Stance.WAITS:
                break
            now = time.monotonic()
            if self._take_output(0) or self._terminal.has_pending_input():
                pause, quiet_since, restless = 1, now, 0.0
                continue
            if stance is Stance.RESTLESS:
                restless += now - looked_at
                if match() is Match.PARTIAL or (restless < _RESTLESS_AFTER and not self._polls):
                    continue
            if stance is not Stance.BUSY and now - quiet_since >= self._grace(stance, match()):
                if stance is not Stance.WAITS_WITH_TIMER:
                    return False
                self.guessed = True
                self._idle_timers += 1
                break
        return True

    def _grace(self, stance: Stance, match: Match) -> float:
        if match is Match.PARTIAL:
            return self._run.limits.wall / 2
        timed = stance is Stance.WAITS_WITH_TIMER and self._idle_timers < _TIMER_CHANCES
        return max(_GRACE[match], _TIMER_GRACE * timed)

    def _offer(self, keys: bytes) -> bool:
        """Type on a guess. Until the program takes the input, its output is of the same step.

        False if the program threw the input away unread.
        """
        reads_before = self._observer.reads_made()
        self._send(keys)
        while not self._run.ending:
            ready = dict(self._events.poll(1))
            printed = self._terminal.read()
            if not self._terminal.has_pending_input():
                if not self._observer.has_read_since(reads_before):
                    self._keep(printed)
                    return False
                self._next_output = printed
                self.guessed = self._polls = True
                return True
            self._keep(printed)
            if self._run.report_descriptor in ready and not self._run.ending:
                self._run.collect()
            self._run.enforce_limits()
        self._drain()
        return True

    def _send(self, keys: bytes) -> None:
        while not self._run.ending and (keys := self._terminal.send(keys)):
            self._take_output(1)

    def _take_output(self, milliseconds: int) -> bool:
        """Whether the program printed or ended."""
        printed = b""
        for ready, _ in self._events.poll(milliseconds):
            if ready == self._run.report_descriptor:
                self._run.collect()
            else:
                printed = self._terminal.read()
        self._keep(printed)
        self._run.enforce_limits()
        return bool(printed or self._run.ending)

    def _drain(self) -> None:
        while self._run.ending is not Ending.OUTPUT_LIMIT and (printed := self._terminal.read()):
            self._keep(printed)

    def _keep(self, printed: bytes) -> None:
        run = self._run
        room = run.limits.output - run.printed
        self._output += printed[: max(room, 0)]
        run.printed += len(printed)
        if len(printed) > room:
            run.stop(Ending.OUTPUT_LIMIT)
            run.ending = Ending.OUTPUT_LIMIT  # even if it had ended by itself


def play_on_terminal(
    host: Host, program: Program, typist: Typist, expectation: Expectation
) -> Recording:
    with Terminal() as terminal, host.start(program, (terminal.slave,) * 3) as run:
        dialogue = Dialogue(run, terminal, expectation)
        dialogue.play(typist)
    ending = run.ending or Ending.WAITING
    return Recording(tuple(dialogue.replies), ending, run.status, guessed=dialogue.guessed)
