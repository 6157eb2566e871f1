"""Pinning a program's random numbers, clock and pauses.

Each language has a hook, which runs inside the program. It reads its settings from a variable, and
writes a line for each of these the first time that it happens. They become `Recording.notes`.

    seed, clock      The program can draw random numbers; it has read the time of day.
    0 to 59          Its seeds in turn, as "kept 42" or "replaced 42"; but not the time itself,
                     which is always replaced.
    repeated         It gave the same seed twice running, with no input or pause between.
    moved            It has read a clock that had been moved on.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from letterproof.languages import DROPPED_ENVIRONMENT
from letterproof.languages.language import language_run_by, languages
from letterproof.languages.source import read_all
from letterproof.model.assignment import Command, Determinism, Sleep
from letterproof.model.digest import digest
from letterproof.model.errors import HarnessError
from letterproof.model.files import File, Files
from letterproof.sandbox.program import NOTES, Program, Staging
from letterproof.store import stamp, user_cache

# With a seed and no clock, the date is made up: a moment in the six years after this one.
_EARLIEST, _SPAN = 1_800_000_000, 200_000_000
_LEAST_CHANCE = 2**24
# 400 days and a half, and a little: every field of a date and time is changed by these.
_LONG_AGO, _NANOSECONDS = 34_603_267, 123_456_789


@dataclass(frozen=True)
class ByLanguage(Staging):
    """Pins random numbers, the clock and pauses with the hook of the program's language."""

    def staged(self, program: Program, determinism: Determinism) -> Program:
        program = program.with_variables({"LETTERPROOF_DETERMINISM": _settings(determinism)})
        program = replace(program, searches=(*program.searches, NOTES))
        if determinism.sleep is Sleep.SKIP:
            program = program.finding("PATH", "sleep", File(b"#!/bin/sh\n", executable=True))
        known = language_run_by(program.command) or language_run_by(_interpreter(program))
        # Any other command may be a script that starts a runtime.
        for language in [known] if known else languages().values():
            program = language.with_determinism(program, determinism)
        return program


def _settings(determinism: Determinism) -> str:
    """Return the numbers that each hook reads."""
    seed, pinning = -1 if determinism.seed is None else determinism.seed, determinism.pinning
    # Far from any seed that a program would state, and unlike that of the next seed.
    mixed = (seed + 1) * 0x9E3779B97F4A7C15 % 2**64 >> 33
    chance = _LEAST_CHANCE + mixed % (2**31 - _LEAST_CHANCE)
    start = _EARLIEST + chance % _SPAN if determinism.clock is None else determinism.clock
    has_clock, fraction = determinism.clock is not None, 0
    if pinning.is_another_day:
        start, chance, fraction = abs(start - _LONG_AGO), abs(chance - _LONG_AGO), _NANOSECONDS
    skips = determinism.sleep is Sleep.SKIP or pinning.is_still  # so that a wait on it soon ends
    clock = has_clock, start, fraction, skips, not pinning.is_still, pinning.runs
    numbers = seed, chance, *clock, pinning.kept is None, pinning.kept or 0
    return " ".join(f"{number:d}" for number in numbers)


def _interpreter(program: Program) -> Command:
    """Return the command that a script's first line names, or else the program's own."""
    first, opening = program.command[0], b""
    if file := program.files.get(os.path.normpath(first)):
        opening = file.content[:200]
    elif os.path.isabs(first) and os.path.isfile(first):
        with suppress(OSError), open(first, "rb") as stream:
            opening = stream.read(200)
    words = opening[2:].partition(b"\n")[0].decode("latin-1").split()
    named = [word for word in words if not word.startswith("-") and not word.endswith("/env")]
    return tuple(named) if opening.startswith(b"#!") and named else program.command


def sources_in(folder: str) -> dict[str, bytes]:
    """Return the files of one of our own folders, such as "c/probes"."""
    found = files(__package__).joinpath(folder).iterdir()
    return dict(sorted((each.name, each.read_bytes()) for each in found if each.is_file()))


def compiled_hook(
    command: Command, sources: Mapping[str, bytes], pack: Callable[[dict[str, bytes]], bytes]
) -> File:
    """Run a compiler, and return what `pack` makes of its new files. The result is cached."""
    name = f"hook-{digest(command, os.uname().machine)}"
    conditions = sources, stamp(os.path.realpath(command[0]))
    if kept := user_cache().get(name, bytes, conditions):
        return File(kept)
    with tempfile.TemporaryDirectory(prefix="letterproof-") as folder:
        for file, content in sources.items():
            Path(folder, file).write_bytes(content)
        environment = {n: v for n, v in os.environ.items() if n not in DROPPED_ENVIRONMENT}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=False
        )
        if done.returncode:
            raise HarnessError(
                f'{command[0]} cannot build what "seed", "clock" and "sleep" need',
                done.stderr.decode(errors="replace")[:500],
            )
        made = (p for p in Path(folder).rglob("*") if p.is_file() and p.name not in sources)
        hook = pack({os.path.relpath(path, folder): path.read_bytes() for path in made})
    with suppress(OSError):
        user_cache().put(name, hook, conditions)
    return File(hook)


def pauses(files: Files) -> bool:
    """Guess whether the sources pause. Running them would take too long."""
    return any(s.facts.pause and re.search(s.facts.pause, s.code) for s in read_all(files))
