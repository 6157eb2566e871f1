"""Recording: from a play, typed live or from a file, to a case that is written down.

A play is first watched on a screen, to learn which channel suits it. It is then played on that
channel, and the case expects its dialogue, its files and its exit status, if they are fair.
"""

import fcntl
import os
import re
import shlex
import signal
import termios
import time
import tty
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click
import pexpect
from pexpect.fdpexpect import fdspawn
from rich.style import Style

from letterproof.authoring.chance import for_recording, require_timeless
from letterproof.channels import channel_of
from letterproof.channels.base import Typist, Unrecordable
from letterproof.channels.calls import CALLS
from letterproof.channels.cells import Look, Prompt, ScreenRecording, cells_of, read_colours
from letterproof.channels.pipe import PIPE, PipeStep
from letterproof.channels.play import play, starting_files
from letterproof.channels.screen import SCREEN, with_colours
from letterproof.explain.hints import with_hints
from letterproof.explain.shrinking import shrink
from letterproof.languages import TRIALS, files_beside, is_code, named_by, paths_in
from letterproof.languages.preparing import NO_CLS, language_launching
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Suite
from letterproof.model.errors import InputError
from letterproof.model.files import MB, File, Files, read_bytes, shown, stays_inside, write_whole
from letterproof.model.results import CaseResult
from letterproof.model.text import counted, decode, encode, escape_controls, shorten
from letterproof.model.transcript import (
    DEFAULT_CHANNEL,
    ENTER,
    LONGEST_TERMINAL_LINE,
    Ending,
    Input,
    Key,
    Keys,
    Match,
    NamedKey,
    Press,
    Recording,
    Script,
    Transcript,
    presses_sent_as,
    presses_written_as,
)
from letterproof.runner.cases import play_case
from letterproof.runner.transcribing import foreign_line, printed_error, transcribe
from letterproof.sandbox.host import Host
from letterproof.sandbox.isolation import USER_NAME
from letterproof.sandbox.program import Program
from letterproof.submission.own_program import OwnProgram
from letterproof.suite.discovery import (
    built_in_suites,
    is_data,
    is_transcript_name,
    load_assignment,
    require_writable,
)
from letterproof.suite.schema import TRANSCRIPT_SCHEMA, modeline
from letterproof.suite.transcripts import file_yaml, read_transcripts


@dataclass(frozen=True)
class PlayWithFiles:
    """A recording, with the inputs that were typed and the files that the program wrote."""

    script: Script
    recording: Recording
    written: Mapping[str, bytes]  # each file that is new or changed
    unfinished: Collection[str]  # those still open for writing, where the play stopped at a prompt

    @property
    def outcome(self) -> tuple[object, ...]:
        """What a person at the terminal would see."""
        return self.recording.replies, self.recording.ending, self.recording.status


def play_with_files(
    host: Host, program: Program, script: Script, person: Typist | None = None
) -> PlayWithFiles:
    """Play the program and note the files that it writes. A person may choose the inputs."""
    inputs, folder, unfinished = iter(script.inputs), host.work.path, set[str]()

    def typist(reply: bytes) -> Input | None:
        if (line := person(reply) if person else next(inputs, None)) is None:
            paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
            unfinished.update(str(p.relative_to(folder)) for p in paths if _is_being_written(p))
        return line

    recording = play(host, program, script, typist=typist)
    before = starting_files(channel_of(script).program_for(host, program, script), script)
    written = {
        name: file.content
        for name, file in sorted(host.work.snapshot().items())
        if (name not in before or before[name].content != file.content)
        and not _BY_PRODUCT.fullmatch(name)
    }
    return PlayWithFiles(script, recording, written, unfinished)


def _is_being_written(path: Path) -> bool:
    """Tell whether the file is open for writing, in which case Linux grants no read lease."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # ignored, where SIGIO would end us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except (OSError, AttributeError) as error:  # other systems have no leases
        return isinstance(error, BlockingIOError)
    return False


_SHORT = 8


@dataclass(frozen=True)
class ScreenPlay:
    """A play on a screen, which shows whether a program draws on it or reads single keys."""

    inputs: Sequence[Input]
    recording: ScreenRecording
    prompts: Sequence[Prompt]  # the one before each input, and the last if it still waited

    @property
    def channel(self) -> str:
        """The name of the channel that suits the program."""
        return SCREEN.name if self.recording.draws else DEFAULT_CHANNEL

    def inputs_for(self, channel: str) -> tuple[Input, ...]:
        """Return the inputs for a channel. Off a screen, keys that edit a line become it."""
        if channel == SCREEN.name:
            return tuple(self.inputs)
        done: list[Input] = []
        start, line = 0, ""  # of the line that is being edited
        for pressed, after in zip_longest(self.inputs, self.prompts[1:]):
            done.append(typed := Keys(b" ") if pressed == NamedKey("space") else pressed)
            is_on_line = after is not None and b"\n" not in after.printed
            if typed == ENTER:
                done[start:] = [encode(line)]
            elif isinstance(typed, Keys) and after is not None and _is_being_edited(typed, after):
                line += decode(typed.text)
                continue
            elif typed == NamedKey("backspace") and line and is_on_line:
                line = line[:-1]
                continue
            start, line = len(done), ""
        return tuple(done)


def watch_on_screen(
    own: OwnProgram, script: Script, person: Callable[[Prompt], Input | None]
) -> ScreenPlay:
    """Play the program on a screen, with the inputs that the person chooses until they stop."""
    prompts, inputs = list[Prompt](), list[Input]()

    def typist(reply: bytes) -> Input | None:
        assert isinstance(reply, Prompt)
        prompts.append(reply)
        if (typed := person(reply)) is not None:
            inputs.append(typed)
        return typed

    on_screen = replace(script, channel=SCREEN.name)
    # `cls` is no reason to record screens: it would wipe what a `pause` was to leave on show.
    program = own.program.with_variables({NO_CLS: "1"})
    # Any screen will do, so that a program which polls is not kept waiting.
    recording = play(own.host, program, on_screen, lambda *_: Match.WHOLE, typist)
    assert isinstance(recording, ScreenRecording)
    return ScreenPlay(inputs, recording, prompts)


class LineTypist:
    """A person who types a file's lines. Where single keys are read, a line is those keys."""

    def __init__(self, lines: Sequence[Input]) -> None:
        self.untyped = list(reversed(lines))
        self._presses: list[Input] = []
        self._last: Input | None = None

    def __call__(self, prompt: Prompt) -> Input | None:
        if not self._presses and _is_being_edited(self._last, prompt):
            self._presses = [ENTER]
        if not self._presses and self.untyped:
            line = self.untyped.pop()
            if prompt.reads_keys and isinstance(line, bytes):
                self._presses = [*reversed(list(presses_written_as(line)))] or [ENTER]
            else:
                self._presses = [line]
        self._last = self._presses.pop() if self._presses else None
        return self._last


def _is_being_edited(typed: Input | None, after: Prompt) -> bool:
    """Tell whether the program only showed the text, masked it, or hid it as a password."""
    if not isinstance(typed, Keys) or after.draws or not after.reads_keys:
        return False
    size = len(decode(typed.text))
    if size > _SHORT and after.printed.startswith(typed.text[:_SHORT]):
        return True  # an editor adds codes of its own where a line wraps
    return after.printed in (typed.text, b"*" * size) or (size > 1 and not after.printed)


_LONGEST_READ = 8192


class Keyboard:
    """The person who records a case. Their terminal edits lines, and passes keys through."""

    def __init__(self) -> None:
        self._terminal: fdspawn[bytes] = fdspawn(0, timeout=None, maxread=_LONGEST_READ)
        self._modes = termios.tcgetattr(0)
        self._presses: list[Press] = []
        self._echo = b""  # which their own terminal has shown already

    def __call__(self, prompt: Prompt) -> Input | None:
        try:
            self._set_mode(prompt.reads_keys)
            if prompt.draws:
                self._show(_painted(prompt, prompt.colours) + b"\x1b[%d;%dH" % prompt.cursor)
            else:
                self._show(prompt.printed)
            return self._read_key() if prompt.reads_keys else self._read_line()
        except KeyboardInterrupt:
            return None

    def show_ending(self, recording: ScreenRecording) -> None:
        """Show whatever the program printed after its last prompt."""
        if recording.draws:
            self._show(_painted(recording.replies[-1], recording.colours[-1]) + b"\n")
        else:
            self._show(recording.last_printed + b"\n")

    def close(self) -> None:
        """Leave the person's terminal as it was."""
        termios.tcsetattr(0, termios.TCSANOW, self._modes)

    def _show(self, printed: bytes) -> None:
        click.echo(printed.replace(b"\r\n", b"\n").removeprefix(self._echo), nl=False)

    def _set_mode(self, reads_keys: bool) -> None:
        modes: list[Any] = [*self._modes[: tty.CC], list(self._modes[tty.CC])]
        if reads_keys:
            modes[tty.IFLAG] &= ~termios.IXON
            modes[tty.LFLAG] &= ~(termios.ICANON | termios.ECHO | termios.IEXTEN)
            modes[tty.CC][termios.VMIN], modes[tty.CC][termios.VTIME] = 1, 0
        termios.tcsetattr(0, termios.TCSANOW, modes)

    def _read_key(self) -> Input | None:
        self._echo = b""
        if not self._presses:
            with suppress(pexpect.EOF):
                self._presses = presses_sent_as(self._terminal.read_nonblocking(_LONGEST_READ))
        return self._presses.pop(0) if self._presses else None

    def _read_line(self) -> Input:
        is_cut_off = self._terminal.expect_exact([b"\n", pexpect.EOF])  # by Ctrl-D
        line = self._terminal.before or b""
        self._echo = b"" if is_cut_off else line + b"\n"
        return Key.END_OF_INPUT if is_cut_off and not line else line[:LONGEST_TERMINAL_LINE]


def _painted(screen: bytes, colours: bytes) -> bytes:
    """Return codes that draw the screen. The program's own would change the terminal's modes."""
    looks, rows = read_colours(colours), decode(screen).split("\n")
    lines = []
    for line, row in enumerate(rows, 1):
        cells = cells_of(row)
        cells += " " * (max((x for y, x in looks if y == line), default=0) - len(cells))
        lines.append("".join(_cell(text, looks.get((line, x))) for x, text in enumerate(cells, 1)))
    return encode("\x1b[H\x1b[2J" + "\n".join(lines))


def _cell(text: str, look: Look | None) -> str:
    if not look:
        return text
    ink, paper = (colour.replace("-", "_") for colour in (look.ink, look.paper))
    return Style(color=ink, bgcolor=paper, bold=look.bold, underline=look.underlined).render(text)


def own_files(own: OwnProgram) -> Files:
    """Return the sample's sources, or else the files that the command names by their full paths."""
    paths = (w for w in own.program.command if os.path.isabs(w) and os.path.isfile(w))
    return own.prepared.sources or {path: File(Path(path).read_bytes()) for path in paths}


def _own_marks(own: OwnProgram) -> Iterator[str]:
    """Yield a pattern for each path, name or line by which this copy of the program is known."""
    assignment = own.suite.assignment
    for folder in (own.host.work, own.host.temporary):
        yield f"({re.escape(own.host.seen_as(folder))})"
    for path, file in own_files(own).items():
        name = os.path.basename(path)
        if is_code(name):
            yield rf"(?<![\w.-])({re.escape(name)}):\d"
        if os.path.isabs(path):
            yield f"({re.escape(path)})"
            for form in () if name in assignment.submit else ("sage: {}", "{}: "):
                if encode(form.format(name)) not in file.content:  # so it is argv[0]
                    yield r"(?m)^[Uu]?" + form.format(rf"({re.escape(name)})(?![\w.])")


def require_fair(own: OwnProgram, case: Transcript) -> None:
    """Raise Unrecordable if the case expects what a right submission would not print."""
    if line := foreign_line(case, own.suite.assignment.provide, _own_marks(own)):
        raise Unrecordable(
            f'It prints "{line}", which comes from this machine or this copy of the program.\n'
            "No student's would. Change the sample, or expect a template there (--expect-error).\n"
            'For cls or pause, set "windows: allow". For argv[0], use init --sample.'
        )
    for moved, problem in _other_surroundings(own, case):
        trials = [(moved, True), (own.program, False)] * 2  # twice, in case it rolls dice
        if all(play_case(own.runner, each, case).case.failed == fails for each, fails in trials):
            raise Unrecordable(problem)


def _other_surroundings(own: OwnProgram, case: Transcript) -> Iterator[tuple[Program, str]]:
    """Yield the program as it could also be run, with what is wrong if the case then fails."""
    assignment, program = own.suite.assignment, own.program
    code = set(filter(is_code, own.prepared.sources)) - {*assignment.provide}
    if not code or not code.issubset(assignment.submit):  # its folder is unlike a submission's
        strays = {f"stray-{os.path.basename(n)}": File(b"") for n in assignment.submit or TRIALS}
        moved = replace(program, files={**program.files, **strays})
        yield (
            moved.with_variables({"USER": USER_NAME, "LOGNAME": USER_NAME}),
            "What it prints depends on its user or on the files around it, and a submission's"
            " differ.\nTo grade a listing, have it list a folder that the case supplies.",
        )
    present = starting_files(program, case.script)
    for path in sorted(filter(stays_inside, paths_in(own_files(own)))):
        name, wanted = os.path.basename(path), os.path.normpath(path)
        is_elsewhere = name in assignment.provide and not (assignment.folder / name).exists()
        if is_elsewhere and wanted not in (*present, *case.creates):
            yield (
                replace(program, files={**program.files, wanted: assignment.provide[name]}),
                f'It looks for {wanted}, but is given {name}.\nUnder "provide", name the folder.',
            )


_LARGEST_EXPECTED = MB // 4
_USUAL_FAILURES = (1, 2, 255)


_BY_PRODUCT = re.compile(
    r"(.*/)?(__pycache__|\.cache|\.java|hsperfdata_[^/]*)/.*"
    r"|.*\.(pyc|gcda|profraw)|\.\w+_history|gmon\.out|core(\.\d+)?|hs_err_pid\d+\.log"
    r"|(?i:nul)"  # from "pause > nul", which is Windows's /dev/null
)


class Recorder:
    """Turns plays of the sample into cases, and collects warnings for their author.

    With `keeps_errors`, a stack trace or a failed start is written down like any output.
    """

    def __init__(
        self, own: OwnProgram, *, keeps_errors: bool = False, checks_binary: bool = True
    ) -> None:
        self._checks_binary = checks_binary
        self._keeps_errors = keeps_errors
        self._own = own
        listed = {*own.suite.assignment.submit, *own.suite.assignment.provide}
        listed |= set(map(os.path.normpath, own.prepared.run_command[:2]))
        # The data in the sample's folder that students lack. It takes a language to tell data.
        sources = own.prepared.sources if own.prepared.language else ()
        data = (name for name in sources if not is_code(name) and not name.endswith("/"))
        self._extras = [name for name in data if name in own.program.files and name not in listed]
        # The working folder as a student has it.
        self._files = {n: file for n, file in own.program.files.items() if n not in self._extras}
        self._notes: list[str] = []

    def play(self, script: Script, files: Files | None = None) -> PlayWithFiles:
        """Play the sample, with these files in place of its own if any are given."""
        program = self._own.program if files is None else replace(self._own.program, files=files)
        return play_with_files(self._own.host, program, script)

    def cases(self, plays: Iterable[PlayWithFiles], *, wait: bool = False) -> list[Transcript]:
        """Return a case, with no name, for each play. May raise Unrecordable.

        With `wait`, the clock has moved on afterwards, even if no file needed a second look.
        """
        firsts = list(plays)
        drafts = list(map(self._draft, firsts))
        if self._own.suite.assignment.clock is None and (wait or any(d.creates for d in drafts)):
            time.sleep(1.02 - time.time() % 1)  # so that what follows the time differs next time
        for first in firsts:
            require_timeless(self._own, first.script, first.recording)
        return list(map(self._without_unsteady_files, drafts, (p.script.collects for p in firsts)))

    def warnings(self) -> list[str]:
        """Return what the author should know of the choices made for the cases."""
        return list(dict.fromkeys(self._notes))

    def _extras_used(self, first: PlayWithFiles) -> dict[str, bytes]:
        """Return the files that students lack, and without which the play goes otherwise."""
        files, script = self._own.program.files, first.script

        def repeats(kept: Sequence[str]) -> bool:
            again = self.play(script, self._files | {name: files[name] for name in kept})
            steady = first.written.items() & second.written.items()
            return again.outcome == first.outcome and steady <= again.written.items()

        extras = [name for name in self._extras if name not in script.files]
        if not extras or (second := self.play(script)).outcome != first.outcome or repeats([]):
            return {}
        return {name: files[name].content for name in shrink(extras, repeats)}

    def _draft(self, first: PlayWithFiles) -> Transcript:
        limits = self._own.program.limits
        case = transcribe("", first.script, first.recording, limits, keep_errors=self._keeps_errors)
        extras = self._extras_used(first)
        remark = 'which students lack, so it went under "files". For every case, "provide" it.'
        self._notes += [f"The sample uses {name}, {remark}" for name in extras]
        script = replace(first.script, files={**first.script.files, **extras})
        # An extra may be an old result, which would hide that the same is written again.
        bare = self.play(script, self._files) if self._extras else first
        found = {n: data for n, data in bare.written.items() if self._is_fit(n, data, bare)}
        # A file under "creates" is taken out of the folder, unless the case itself supplies it.
        files = {n: self._files[n].content for n in found if n in self._files} | {**script.files}
        status = self._status(script, first.recording)
        return replace(case, files=files, creates={**found, **case.creates}, status=status)

    def _is_fit(self, name: str, content: bytes, play: PlayWithFiles) -> bool:
        """Tell whether a written file should be checked, and note why if it should not."""
        if name in play.script.collects or not name.isprintable():
            return False
        size = max(len(content), len(self._files.get(name, File(b"")).content))
        reasons = {
            "is still open where a case stops": name in play.unfinished,
            "is large": size > _LARGEST_EXPECTED,
            "is binary": b"\0" in content and not self._checks_binary,
        }
        if reason := next(filter(reasons.get, reasons), ""):
            self._notes.append(f"{name} {reason}, so it is not checked. See record --creates.")
        elif b"\0" in content:
            self._notes.append(f"{name} is binary, and is compared with any padding included.")
        return not reason

    def _without_unsteady_files(self, case: Transcript, kept: Sequence[str]) -> Transcript:
        again = self.play(case.script, self._files).recording.files if case.creates else {}
        unsteady = [n for n, data in case.creates.items() if again.get(n) != data and n not in kept]
        self._notes += [f"{n} differs from run to run, so it is not checked." for n in unsteady]
        return replace(case, creates={n: d for n, d in case.creates.items() if n not in unsteady})

    def _status(self, script: Script, recording: Recording) -> int | None:
        """Return the exit status to expect, or None if the sample does not seem to mean it."""
        if recording.ending is not Ending.EXITED or not (status := recording.status):
            return None
        if (defined := self._with_defined_status) is self._own.program:
            return status
        again = defined and play(self._own.host, defined, script)
        is_meant = again.status == status if again else not _is_left_by_printing(recording)
        self._notes.append(
            f"Exit status {status} may come from a main that returns nothing. It is"
            f' {"checked" if is_meant else "not checked"}; "status:" in the case decides.'
        )
        return status if is_meant else None

    @cached_property
    def _with_defined_status(self) -> Program | None:
        own = self._own
        subject = Subject(own.host, own.suite.assignment, own.prepared)
        return language_launching(own.program.command).with_defined_status(subject)


def _is_left_by_printing(recording: Recording) -> bool:
    """Tell whether the status is what the last print returned: a count or a byte."""
    printed = recording.replies[-1]
    starts = [0, *(index + 1 for index, byte in enumerate(printed) if byte == ord("\n"))]
    returned = {*((len(printed) - start) % 256 for start in starts), *printed[-1:]}
    return recording.status in returned and recording.status not in _USUAL_FAILURES


SCHEMAS = ".schemas"  # for editors. No case is looked for in a hidden folder
_LARGEST_FILE = 4 * MB


@dataclass(frozen=True)
class RecordOptions:
    """All that an author chooses of a case, apart from what is typed. Each field is a flag."""

    path: Path
    name: str
    args: tuple[str, ...]
    files: tuple[str, ...]  # each a PATH or NAME=PATH
    creates: tuple[str, ...]
    points: float
    seed: int | None
    hidden: bool
    io: str | None  # by default, whichever suits the program
    colours: bool
    expect_error: bool


def suite_for(options: RecordOptions) -> Suite:
    """Return a suite of just this case, with no steps yet. Raise InputError for bad options."""
    path, files = options.path, dict.fromkeys([*options.creates, *_by_name(options.files)], b"")
    if not is_transcript_name(path.name):
        raise InputError(f"{shown(path)} would not be read as a case", "Name it like first.yaml.")
    for name in files:
        if not stays_inside(name):
            raise InputError(f'"{name}" is outside the working folder', "Use a relative name.")
        if any(other.startswith(f"{name}/") for other in files):
            raise InputError(f'"{name}" would be both a file and a folder', "Rename one of them.")
    assignment = load_assignment(path.parent)
    if is_data(path, assignment):
        raise InputError(f"{shown(path)} is provided or part of the sample", "Name another file.")
    case = Transcript(options.name, (), files=files, file=path.name)
    suite = Suite(assignment, (case,), path.parent, assignment.folder in built_in_suites().values())
    require_writable(suite)
    return suite


def _by_name(texts: Sequence[str], asked: Sequence[Collection[str]] = ()) -> dict[str, Path]:
    """Name each PATH or NAME=PATH. A path keeps those of its folders that the program asks for."""
    files = {}
    for text in texts:
        name, _, path = ("", "", text) if os.path.exists(text) else text.rpartition("=")
        parts = Path(os.path.abspath(path)).parts
        ends = ["/".join(parts[at:]) for at in range(1, len(parts))]
        named = next(filter(None, (named_by(paths, ends) for paths in asked)), [])
        end = max(named, key=len, default=parts[-1])
        name = name or (path if stays_inside(path) and "/" not in end else end)
        files[os.path.normpath(name)] = Path(path)
    return files


def record_case(
    own: OwnProgram, options: RecordOptions, inputs: tuple[Input, ...] | None
) -> tuple[Transcript, CaseResult, list[str]]:
    """Give the program these inputs, or else what the user types, and write the case down.

    Returns the case, the result of replaying it, and warnings. May raise Unrecordable.
    """
    words = [*options.args, *(decode(each) for each in inputs or () if isinstance(each, bytes))]
    asked = {*words, *" ".join(words).split()}, paths_in(own_files(own))
    provided = own.suite.assignment.provide  # one that will change must be there at the start
    files = {name: provided[name].content for name in options.creates if name in provided}
    files |= {n: read_bytes(p, _LARGEST_FILE) for n, p in _by_name(options.files, asked).items()}
    channel = options.io if options.io in (PIPE.name, CALLS.name) else DEFAULT_CHANNEL
    script = Script(inputs or (), channel, options.args, files, options.creates, options.seed)
    own = for_recording(own, script)
    if channel == DEFAULT_CHANNEL:
        script = _as_typed(own, options, script, is_live=inputs is None)
    recorder = Recorder(own, keeps_errors=options.expect_error)
    first = recorder.play(script)
    warnings = list(_files_missed(own, script, set().union(*asked)))
    printed = printed_error(first.recording)
    if (error := str(printed or _early_exit(script, first.recording))) and not options.expect_error:
        warnings.insert(0, error)
        # With nothing to type, it may well be a case of wrong usage.
        if printed or inputs or (inputs is None and not options.args):
            raise Unrecordable("\n".join([*warnings, "If that is right, add --expect-error."]))
    [case] = recorder.cases([first], wait=True)
    # A case in a sub-folder is named by its path, since file names may repeat in a suite.
    path = Path(os.path.relpath(options.path, own.suite.assignment.folder)).with_suffix("")
    name = options.name or (path.as_posix() if len(path.parts) > 1 else "")
    case = replace(case, name=name, hidden=options.hidden, points=options.points)
    typed = sum(each is not Key.END_OF_INPUT for each in script.inputs)
    if channel_of(script).is_dialogue and (unread := typed + 1 - len(case.steps)) > 0:
        warnings.insert(0, f"the program ended with {counted(unread, 'line')} unread")
    if script.channel == PIPE.name and first.recording.stderr and not printed:
        step = PipeStep(case.steps[0].input, case.steps[0].output, stderr=b"")
        case = replace(case, steps=(PIPE.rerecorded(step, first.recording, 0),))
    if options.colours:
        case = with_colours(case, first.recording)
    if not options.expect_error:
        require_fair(own, case)
    write_whole(options.path, schema_line(options.path) + file_yaml([case]))
    [written] = read_transcripts(options.path, str(options.path))
    return (
        case,
        with_hints(play_case(own.runner, own.program, written).case),
        [*warnings, *recorder.warnings()],
    )


def _as_typed(own: OwnProgram, options: RecordOptions, script: Script, is_live: bool) -> Script:
    """Watch a play on a screen, and return its script for the channel that will grade it."""
    typist = LineTypist(script.inputs)
    if is_live:
        with closing(Keyboard()) as person:
            seen = watch_on_screen(own, script, person)
            person.show_ending(seen.recording)
    else:
        seen = watch_on_screen(own, script, typist)
    channel = SCREEN.name if options.colours else options.io or seen.channel
    if channel == SCREEN.name:
        SCREEN.require_recordable(seen.recording)
    inputs = (*seen.inputs_for(channel), *reversed(typist.untyped))
    return replace(script, channel=channel, inputs=inputs)


def _files_missed(own: OwnProgram, script: Script, asked: set[str]) -> Iterator[str]:
    """Yield a warning for each file nearby that the case or the source names, but lacks."""
    present = {*own.program.files, *script.files, *script.collects}
    for folder in dict.fromkeys((Path.cwd(), own.suite.assignment.folder)):
        for name in files_beside(folder, asked):
            if name not in present and not is_code(name):
                option = shlex.quote(f"{name}={shown(folder / name)}")
                yield f'The program is not given {name}. "provide" it, or add --file {option}'


def _early_exit(script: Script, recording: Recording) -> str:
    """Describe a failing exit before any input, or return "" if there was none."""
    is_piped = script.channel == PIPE.name
    has_read = not recording.ignored_input if is_piped else len(recording.replies) > 1
    if recording.ending is not Ending.EXITED or not recording.status or has_read:
        return ""
    printed = shorten(escape_controls(decode(recording.replies[0] + recording.stderr).strip()), 300)
    return (
        f'The program exited {recording.status} before any input, with: "{printed}".'
        ' It runs in a fresh folder; list the files that it needs under "provide".'
    )


def schema_line(path: Path) -> bytes:
    """Return the comment for the top of a new transcript, if its suite holds the schemas."""
    above = (folder / SCHEMAS / TRANSCRIPT_SCHEMA for folder in path.resolve().parents)
    found = next(filter(os.path.isfile, above), None)
    return encode(modeline(os.path.relpath(found, path.resolve().parent)) + "\n") if found else b""
