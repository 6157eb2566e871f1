"""`record`: one play of a program, written down."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from letterproof.channels.play import play
from letterproof.judge.transcribing import transcribe
from letterproof.model.assignment import MB, Command, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import encoding_of, read_bytes, shown, stays_inside
from letterproof.model.recording import Recording
from letterproof.model.transcript import LONGEST_TERMINAL_LINE, Input, Key, Script, Transcript
from letterproof.runner.cases import own_program
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.suite.discovery import (
    built_in_suites,
    is_transcript_name,
    load_assignment,
    require_writable,
)

_LARGEST_INPUTS = 4 * MB
UNSTEADY_ADVICE = (
    'If it seeds random numbers from the time, set "clock:" in assignment.yaml and record again.',
    'If that text may vary, change the step\'s "output" to a "pattern".',
)


def program_for_file(path: Path, command: Command, script: Script) -> Program:
    """The program to record into this file. All that could be refused is refused first."""
    if not is_transcript_name(path.name):
        raise InputError(f"{shown(path)} would not be read as a case", "Name it like first.yaml.")
    for name in script.collects:
        if not stays_inside(name):
            raise InputError(f'"{name}" is outside the working folder', "Use a relative name.")
    assignment = load_assignment(path.parent)
    suite = Suite(assignment, (), path.parent, assignment.folder in built_in_suites().values())
    require_writable(suite)
    return own_program(suite, command)


def read_inputs(path: Path | None) -> tuple[bytes, ...]:
    """The lines of a file, or else of standard input."""
    source = shown(path) if path else "standard input"
    content = (
        read_bytes(path, _LARGEST_INPUTS) if path else sys.stdin.buffer.read(_LARGEST_INPUTS + 1)
    )
    if len(content) > _LARGEST_INPUTS:
        raise InputError(f"{source}: larger than {_LARGEST_INPUTS // MB} MB", "Shorten it.")
    if encoding_of(content) != "utf-8":
        with suppress(UnicodeDecodeError):  # then it is bytes, which happen to start like a mark
            content = content.decode(encoding_of(content)).encode()
    lines = tuple(content.splitlines())
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_TERMINAL_LINE:
            raise InputError(
                f"{source}:{number}: a terminal line takes {LONGEST_TERMINAL_LINE:,} bytes",
                'For long input, use "letterproof import", which writes io: pipe cases.',
            )
    return lines


def record(host: Host, program: Program, script: Script, name: str) -> Transcript:
    return _transcribed(name, script, play(host, program, script), program)


def _transcribed(name: str, script: Script, recording: Recording, program: Program) -> Transcript:
    """With its status, so that the caller can tell a failed start."""
    return replace(transcribe(name, script, recording, program.limits), status=recording.status)


def default_name(path: Path) -> str:
    """Two folders of one suite may each hold a file of this name."""
    name = Path(os.path.relpath(path, load_assignment(path.parent).folder)).with_suffix("")
    return name.as_posix() if len(name.parts) > 1 else ""


def wait_for_the_next_second() -> None:
    """Within one second, a program that seeds its dice from the time would seem steady."""
    time.sleep(1.02 - time.time() % 1)


def record_live(
    host: Host, program: Program, script: Script, name: str, show: Callable[[bytes], None]
) -> Transcript:
    """The user's own terminal edits each line. Ctrl-C at a prompt ends the play there."""
    typed: list[Input] = []
    shown_replies = 0

    def typist(reply: bytes) -> Input | None:
        nonlocal shown_replies
        shown_replies += 1
        try:
            show(reply)
            typed.append(_read_line())
        except KeyboardInterrupt:
            return None
        return typed[-1]

    recording = play(host, program, script, typist=typist)
    for reply in recording.replies[shown_replies:]:
        show(reply[: MB // 100])
    return _transcribed(name, replace(script, inputs=tuple(typed)), recording, program)


def _read_line() -> Input:
    line = b""
    while not line.endswith(b"\n"):
        if not (piece := os.read(0, 8192)):
            return line or Key.END_OF_INPUT
        line += piece
    return line[:-1][:LONGEST_TERMINAL_LINE]
