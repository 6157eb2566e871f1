"""The default channel: each step types one line, presses keys, or ends the input."""

import re
import time
from collections.abc import Callable

from letterproof.channels.base import Channel, User
from letterproof.channels.waiting import Pause, Terminal, Waiter, WaitState, start_on_terminal
from letterproof.model.text import decode, encode
from letterproof.model.transcript import Ending, Input, Match, Press, Recording, Script, Step
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.sandbox.run import Run

# The seconds of silence that pass for waiting, by how the reply so far matches.
_SILENCE = {Match.WHOLE: 0.0, Match.WRONG: 0.1, Match.OPEN: 0.75}
# The seconds within which a program that really waits takes a line, and starts its answer.
_AT_ONCE = 0.25
# A pending timer is given its chance, until it has proved so many times to print nothing.
_TIMER_SILENCE, _TIMER_CHANCES = 0.25, 3
# A program that keeps waking for this many silent seconds may be looping over non-blocking reads.
_POLLS_AFTER = 0.3
_FIRST_FULL_LOOK_MS = 5
_CURSOR_KEY_MODE = re.compile(rb"\x1b\[\?(?:\d+;)*1(?:;\d+)*([hl])")


class TooHasty(Exception):
    """A program may not have been waiting when it was typed to. Its play has to be repeated."""


class Dialogue(Waiter):
    """Listens until the program waits, types a line, and so on."""

    def __init__(self, terminal: Terminal, run: Run, user: User, may_hurry: bool) -> None:
        super().__init__(terminal, run, user)
        self._replies: list[bytes] = []
        self._hurries = may_hurry and not self.asks_kernel
        self._blocks = True  # it last waited inside a read, not in a select or a loop
        self._polls = False  # it has read a line that was typed on a guess
        self._idle_timers = 0
        # A program may edit and echo the line itself, as readline does. That echo is no output.
        self._echoes: bool | None = None
        self._echo_forms: tuple[bytes, ...] = ()  # that the echo of this step's line can take

    def play(self) -> tuple[bytes, ...]:
        """Return the replies: one before any input, then one for each input that was read."""
        run = self.run
        while True:
            is_sure = self._collect_reply()
            typed = None if run.ending else self.user.typist(self._reply())
            next_output: bytes | None = b""
            # After the last step, an empty line can test that it really waits.
            while (keys := () if run.ending else self._keystrokes(typed or b"")) and not is_sure:
                is_short = self._hurries and self._match() is Match.PARTIAL
                guess = self._type_in_haste if is_short else self._type_on_a_guess
                if (next_output := guess(keys[0] or keys[1])) is not None:
                    break
                is_sure = self._collect_reply()
            stops = self.user.gives_up_at(len(self._replies), reply := self._reply())
            self._replies.append(reply)
            if typed is None or run.ending or stops:
                return tuple(self._replies)
            self.output, self._echo_forms = next_output or b"", ()
            run.begin_step()
            if is_sure:
                self.send(keys[0] or keys[1])
            if isinstance(typed, Press):
                self.press_in_turn(keys[1:])
            elif len(keys) > 1:
                self._finish_edited_line(*keys)

    def _collect_reply(self) -> bool:
        """Wait for a reply. Return False if only silence says that the program waits."""
        state = self.wait(self._match)
        self.drain()
        return state not in (WaitState.POLLING, WaitState.UNKNOWN)

    def _reply(self) -> bytes:
        echo = next((form for form in self._echo_forms if self.output.startswith(form)), b"")
        return self.output[len(echo) :]

    def _match(self) -> Match:
        if self._is_within_echo():
            return Match.PARTIAL
        return self.user.expect(len(self._replies), self._reply())

    def _is_within_echo(self) -> bool:
        forms = self._echo_forms if self._echoes else ()
        return any(form.startswith(self.output) and form != self.output for form in forms)

    def _keystrokes(self, typed: Input) -> tuple[bytes, ...]:
        if not isinstance(typed, Press):
            return self.terminal.keystrokes(typed)
        self.terminal.stop_echo()
        modes = _CURSOR_KEY_MODE.findall(b"".join((*self._replies, self.output)))
        return tuple(typed.strokes(application_mode=modes[-1:] == [b"h"]))

    def _finish_edited_line(self, text: bytes, enter: bytes) -> None:
        """See whether the text is echoed before Enter is sent, since bc answers 5 with 5."""
        if text:  # an empty line was Enter alone, which is already sent
            self.wait(lambda: Match.WHOLE if self.output == text else Match.OPEN)
            self.drain()
            self._echoes = self.output == text
            self.send(enter)
        if self._echoes:
            self._echo_forms = text + b"\r\n", text + b"\n"
        elif self._echoes is None:  # only empty lines so far; a bare \n could be its answer
            self._echo_forms = (b"\r\n",)

    def _type_on_a_guess(self, keys: bytes) -> bytes | None:
        """Type for a program that may not be waiting, and listen until it takes the keys or ends.

        Return the start of its next reply, or None if it threw the keys away unread.
        """
        reads = self.reads_made() if self.asks_kernel else []
        self.send(keys)
        while not self.run.ending:
            printed, has_ended = self.terminal.next_event(self.run.report_descriptor, 1)
            if self.terminal.has_pending_input():
                self.keep(printed, has_ended)
            elif self.has_read_since(reads):
                self.guessed = self._polls = True
                return printed
            else:
                self.keep(printed)
                return None
        self.drain()
        return b""

    def _type_in_haste(self, keys: bytes) -> bytes:
        """Type for a program that has stopped short of its reply, and return the start of the next.

        Raise TooHasty unless it takes the keys at once, and what follows is not the missing text.
        """
        self.send(keys)
        printed, has_ended, until = b"", False, time.monotonic() + _AT_ONCE
        while not printed and not has_ended and time.monotonic() < until:
            printed, has_ended = self.terminal.next_event(self.run.report_descriptor, 1)
        if self.terminal.has_pending_input():
            raise TooHasty
        if printed := printed or self.terminal.read():
            longer = self._reply() + encode(decode(printed)[0])
            may_be_missing = self.user.expect(len(self._replies), longer) is not Match.WRONG
            if may_be_missing or self._is_within_echo():
                raise TooHasty
        self.guessed = True
        return printed

    def wait(self, match: Callable[[], Match]) -> WaitState:
        state = super().wait(match)
        self._blocks = self.asks_kernel and self.terminal.is_being_read()
        return state

    def on_output(self) -> int | None:
        if not self.asks_kernel or self.run.ending:
            return 1
        if self._blocks and self.glance():
            return None
        return 1 if self._blocks and not self.terminal.is_being_read() else 0

    def look(self, interval: int) -> WaitState:
        # A full look at many threads is slow, so at first we watch only for the next read.
        is_early = self._blocks and interval <= _FIRST_FULL_LOOK_MS
        if is_early and not self.terminal.is_being_read():
            return WaitState.BUSY
        return WaitState.WAITS if is_early and self.glance() else super().look(interval)

    def has_settled(self, state: WaitState, pause: Pause, match: Callable[[], Match]) -> bool:
        if state is WaitState.BUSY:
            return False
        seconds, found = self.run.own_time - pause.began, match()
        if self._hurries and found is Match.PARTIAL:  # sooner, if it has printed a prompt
            found = Match.OPEN if self.output[-1:] in (b"", b"\n") else Match.WRONG
        if seconds < _SILENCE.get(found, self.run.limits.wall / 2):
            return False
        if state is WaitState.POLLING:
            return found is not Match.PARTIAL and (self._polls or pause.polled >= _POLLS_AFTER)
        if state is WaitState.WAITS_WITH_TIMER:
            if self._idle_timers < _TIMER_CHANCES and seconds < _TIMER_SILENCE:
                return False
            self.guessed = True
            self._idle_timers += 1
        return True


class TerminalChannel(Channel[Step]):
    name = "terminal"
    step_kind = Step

    def play(self, host: Host, program: Program, script: Script, user: User) -> Recording:
        with start_on_terminal(host, program) as (terminal, run):
            dialogue = Dialogue(terminal, run, user, program.may_be_hurried)
            replies = dialogue.play()
        ending = run.ending or Ending.WAITING
        ignored = bool(script.inputs) and len(replies) == 1 and ending is Ending.EXITED
        return Recording(
            replies, ending, run.status, guessed=dialogue.guessed, ignored_input=ignored
        )


TERMINAL = TerminalChannel()
