"""`io: screen`: each step types something, and holds the rows that a person then sees."""

import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from letterproof.channels.base import Channel, Mismatch, Unrecordable, User, expected_turns
from letterproof.channels.cells import (
    COLUMNS,
    Look,
    Picture,
    Prompt,
    ScreenRecording,
    first_other_colour,
    read_colours,
    spelled_colours,
)
from letterproof.channels.waiting import Pause, Terminal, Waiter, WaitState, start_on_terminal
from letterproof.model.assignment import Forgivable, Leniency
from letterproof.model.results import Turn, Verdict
from letterproof.model.text import decode
from letterproof.model.transcript import (
    ENTER,
    KEPT_STDERR,
    Ending,
    Input,
    Keys,
    Match,
    Press,
    Recording,
    Script,
    Step,
    Transcript,
)
from letterproof.sandbox.host import Host
from letterproof.sandbox.proc import read, stat_fields
from letterproof.sandbox.program import Program
from letterproof.sandbox.run import Run

# A key's bytes arrive together, so curses need not pause to tell Escape from an arrow key.
_ENVIRONMENT = {"TERM": "xterm-256color", "ESCDELAY": "0"}

# The seconds for which a screen must stand still. The long one outlasts the tick of a clock.
_BRIEF, _LONG = 0.15, 1.25
# A loop that polls keeps waking, or spends its time in the kernel. Mere computing does neither.
_WAKINGS, _KERNEL_TICKS = 3, 15
_TICKS = 2  # one change may be a message that fades, or Escape being told from an arrow key
_LONGEST_ANSWERS = 256
_IN_REAL_TIME = (
    "The screen keeps changing while no key is pressed, as in a game that runs in real time."
    " What it shows at each key would depend on the machine's speed.\n"
    "Give the program a mode, such as an argument, in which it moves once for each key."
)


class ScreenDialogue(Waiter):
    """Draws what a full-screen program prints. A pause lasts while the picture stands still."""

    def __init__(self, terminal: Terminal, run: Run, user: User) -> None:
        from letterproof.channels.xterm import Xterm  # slow to import

        super().__init__(terminal, run, user)
        self.xterm = Xterm()
        self.pictures: list[Picture] = []
        self.ticks = False  # the screen kept changing while no key was pressed
        self.printed = b""  # in the current step

    def play(self) -> bool:
        """Collect the pictures, and return whether the program ended or reached a limit."""
        while True:
            state = self.wait(lambda: self.user.expect(len(self.pictures), self.shown().text))
            self.pictures.append(picture := self.xterm.picture(before_wipe=bool(self.run.ending)))
            if self.run.ending:
                return True
            typed = self.user.typist(self._prompt(picture))
            if self.user.gives_up_at(len(self.pictures) - 1, picture.text):
                return False
            if typed is None:
                saw_it_listen = state in (WaitState.WAITS, WaitState.WAITS_WITH_TIMER)
                return not (saw_it_listen or self._takes_a_last_key())
            self.printed, strokes = b"", self._strokes(typed)
            self.run.begin_step()
            self.send(b"".join(strokes[:1]))
            self.press_in_turn(strokes[1:])

    def _prompt(self, picture: Picture) -> Prompt:
        prompt, xterm = Prompt(picture.text), self.xterm
        prompt.colours, prompt.printed = picture.colours, self.printed
        prompt.cursor, prompt.draws = (xterm.cursor.y + 1, xterm.cursor.x + 1), xterm.draws
        prompt.reads_keys = self.terminal.reads_keys()
        return prompt

    def _strokes(self, typed: Input) -> list[bytes]:
        if isinstance(typed, Press):
            return typed.strokes(self.xterm.application_keys)
        if isinstance(typed, bytes) and self.terminal.reads_keys():
            return Keys(typed).strokes() + ENTER.strokes()
        return list(self.terminal.keystrokes(typed))

    def _takes_a_last_key(self) -> bool:
        self.send(b"\0" if self.terminal.reads_keys() else b"\n")
        while self.terminal.has_pending_input():
            if self.run.ending:
                return False
            self.listen(1)
        return True

    def wait(self, match: Callable[[], Match]) -> WaitState:
        state = super().wait(match)
        self.ticks |= sum(pause.listened for pause in self.pauses[:-1]) >= _TICKS
        if self.run.ending:
            self.ticks |= self.run.ending is Ending.WALL_LIMIT and len(self.pauses) > 2 * _TICKS
            self.drain()
            self.on_output()
        return state

    def on_output(self) -> int:
        printed, self.output, run = self.output, b"", self.run
        self.printed += printed
        self.keep(b"", unseen=self.xterm.feed(printed, run.limits.output - run.printed))
        answers, self.xterm.answers = self.xterm.answers[:_LONGEST_ANSWERS], ""
        if answers and not run.ending:
            self.terminal.send(answers.encode())
        return 1

    def look(self, interval: int) -> WaitState:
        # Asked on both sides, since the program may change its terminal's mode in between.
        times_out = self.terminal.reads_time_out()
        if (state := super().look(interval)) is not WaitState.WAITS:
            return state
        is_timed = times_out or self.terminal.reads_time_out() or self._handles_alarms()
        return WaitState.WAITS_WITH_TIMER if is_timed else state

    def shown(self) -> Picture:
        return self.xterm.picture()

    def has_settled(self, state: WaitState, pause: Pause, match: Callable[[], Match]) -> bool:
        listens = state in (WaitState.WAITS_WITH_TIMER, WaitState.UNKNOWN)
        if not self._seems_to_poll(pause) and not listens:
            return False
        enough = {Match.WHOLE: _BRIEF if listens or self.guessed else _LONG, Match.OPEN: _LONG}
        seconds = self.run.own_time - pause.began
        if seconds < enough.get(match(), self.run.limits.wall / 2):  # it may yet be drawn over
            return False
        self.run.excused_cpu += seconds
        self.run.begin_step()  # nor is our pause held against its wall limit
        self.guessed = True
        return True

    def _seems_to_poll(self, pause: Pause) -> bool:
        tasks = self.run.descendants.scan()
        stats = (read(f"{task.folder}/stat") for task in tasks)
        ticks = sum(int(stat_fields(stat)[12]) for stat in stats if stat)
        if pause.kernel_ticks is None:
            pause.kernel_ticks = ticks
        if not self.terminal.reads_keys() and all(task.input_blocks() for task in tasks):
            return False
        return pause.wakings >= _WAKINGS or ticks - pause.kernel_ticks >= _KERNEL_TICKS

    def _handles_alarms(self) -> bool:
        """Return whether it catches SIGALRM. A game may block in a read, and move in a handler."""
        for tasks in self.run.descendants.processes().values():
            caught = read(f"{tasks[0]}/status").partition(b"SigCgt:")[2].split()
            if caught and int(caught[0], 16) >> (signal.SIGALRM - 1) & 1:
                return True
        return False


@dataclass(frozen=True)
class ScreenStep(Step):
    """An input, and the screen that must follow it."""

    colours: bytes | None = None  # None is not compared


class ScreenChannel(Channel[ScreenStep]):
    name = "screen"
    step_kind = ScreenStep
    shows_screens = True

    def play(self, host: Host, program: Program, script: Script, user: User) -> Recording:
        from letterproof.channels.xterm import plain_text  # slow to import

        program = replace(program, environment={**program.environment, **_ENVIRONMENT})
        with start_on_terminal(host, program, as_for_a_person=True) as (terminal, run):
            dialogue = ScreenDialogue(terminal, run, user)
            ended = dialogue.play()
        ended_at_once = ended and run.ending is Ending.EXITED and len(dialogue.pictures) == 1
        return ScreenRecording(
            tuple(picture.text for picture in dialogue.pictures),
            (run.ending if ended else None) or Ending.WAITING,
            run.status if ended else None,
            guessed=dialogue.guessed,
            ignored_input=bool(script.inputs) and ended_at_once,
            colours=tuple(picture.colours for picture in dialogue.pictures),
            left_behind=dialogue.xterm.picture() if ended else None,
            last_printed=plain_text(dialogue.printed[-KEPT_STDERR:]) if ended else b"",
            draws=dialogue.xterm.draws,
            ticks=dialogue.ticks,
        )

    def forgivable(self, leniency: Leniency) -> Leniency:
        # Spacing is all that says where a piece stands on a board.
        return tuple(each for each in leniency if each.kind is not Forgivable.SPACING)

    def as_judged(self, transcript: Transcript, recording: Recording) -> Recording:
        """Use the wiped screen that an ended program leaves, if the case expects that."""
        assert isinstance(recording, ScreenRecording)
        left, step = recording.left_behind, transcript.exchanges[len(recording.replies) - 1]
        if not left or left.text != step.output or recording.replies[-1] == step.output:
            return recording
        replies, colours = recording.replies[:-1], recording.colours[:-1]
        return replace(recording, replies=(*replies, left.text), colours=(*colours, left.colours))

    def mismatch(
        self, step: ScreenStep, recording: Recording, index: int, output_matches: bool
    ) -> Mismatch | None:
        assert isinstance(recording, ScreenRecording)
        if step.colours is None or not output_matches:
            return None
        screen = decode(recording.replies[index])
        if not (found := first_other_colour(screen, step.colours, recording.colours[index])):
            return None
        (line, column), wanted, shown = found
        reason = f"Line {line}, column {column} should be {wanted}, but it is {shown}."
        return Mismatch(Verdict.WRONG_OUTPUT, reason, colour=found)

    def rerecorded(self, step: ScreenStep, recording: Recording, index: int) -> ScreenStep:
        assert isinstance(recording, ScreenRecording)
        is_other = self.mismatch(step, recording, index, True)
        return replace(step, colours=recording.colours[index]) if is_other else step

    def require_recordable(self, recording: Recording) -> None:
        assert isinstance(recording, ScreenRecording)
        if recording.ticks:
            raise Unrecordable(_IN_REAL_TIME)
        if recording.ending in (Ending.WAITING, Ending.EXITED) and not any(recording.replies):
            raise Unrecordable("The screen stayed blank, so the case would check nothing.")
        if recording.ignored_input and not recording.status:
            raise Unrecordable("The program ended by itself, and never waited for a key.")

    def turns(
        self, transcript: Transcript, recording: Recording, index: int, kept: int
    ) -> tuple[Turn, ...]:
        return ()  # the screen itself shows what led up to it

    def step_turns(self, step: ScreenStep) -> Iterator[Turn]:
        yield from self.typed_turns(step.input)
        yield Turn(f"{'─' * COLUMNS}\n", "frame")
        yield from expected_turns(step.output)
        yield Turn(f"\n{'─' * COLUMNS}\n", "frame")
        for run in filter(None, decode(step.colours or b"").split("\n")):
            yield Turn(f"Colour at line:columns {run}\n", "frame")


SCREEN = ScreenChannel()


def checks_colours(case: Transcript) -> bool:
    """Return whether any step of the case expects colours."""
    return any(isinstance(step, ScreenStep) and step.colours is not None for step in case.steps)


def answers_in_colour(recording: Recording) -> bool:
    """Return whether some key changed only colours, as one that moves a highlight does."""
    if not isinstance(recording, ScreenRecording):
        return False
    pictures = pairwise(zip(recording.replies, recording.colours, strict=True))
    return any(before[0] == after[0] and before[1] != after[1] for before, after in pictures)


def with_colours(case: Transcript, recording: Recording) -> Transcript:
    """Return the case that was transcribed from this recording, expecting its colours too."""
    if not isinstance(recording, ScreenRecording):
        return case
    steps = zip(case.steps, recording.colours, strict=True)
    return replace(case, steps=tuple(ScreenStep(s.input, s.output, s.line, c) for s, c in steps))


def without_colours(case: Transcript) -> Transcript:
    """Return the case, expecting only text."""
    steps = (replace(s, colours=None) if isinstance(s, ScreenStep) else s for s in case.steps)
    return replace(case, steps=tuple(steps))


def without_wrong_colour(step: Step, recording: Recording, index: int) -> Recording | None:
    """Return the recording with its first wrong look put right, all over that screen."""
    if not (isinstance(step, ScreenStep) and isinstance(recording, ScreenRecording)):
        return None
    expected, colours = step.colours or b"", list(recording.colours)
    found = first_other_colour(decode(recording.replies[index]), expected, colours[index])
    if not found:
        return None
    wanted, shown, plain = read_colours(expected), read_colours(colours[index]), Look()
    looks = {cell: (wanted.get(cell, plain), shown.get(cell, plain)) for cell in {*wanted, *shown}}
    mended = {cell: pair[0] if pair == found[1:] else pair[1] for cell, pair in looks.items()}
    colours[index] = spelled_colours({c: look for c, look in mended.items() if look != plain})
    return replace(recording, colours=tuple(colours))
