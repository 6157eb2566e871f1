"""Running a sample to see how it uses random numbers and the time."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import cache

from letterproof.channels.play import play
from letterproof.model.assignment import USUAL, Pinning, Sleep
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.transcript import Ending, Recording, Script
from letterproof.runner.cases import keeping_stated, play_case, repinned
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.submission.own_program import OwnProgram

_GLANCE = Script((b"1",) * 3)
_ANOTHER_DAY = Pinning(is_another_day=True)
_BRIEF = 0.3  # of the time limits


def _glance(host: Host, program: Program, script: Script, **settings: object) -> Recording:
    """Play briefly, with these settings. Where nothing can be pinned, nothing is seen."""
    hurried = replace(program, limits=program.limits.briefer(_BRIEF))
    with suppress(HarnessError):
        return play(host, hurried.pinned(sleep=Sleep.SKIP, **settings), script)
    return Recording((), Ending.EXITED)


def settings_needed(host: Host, program: Program) -> set[str]:
    """Return which of `seed` and `clock` the program shows a need of as it starts."""
    first = _glance(host, program, _GLANCE, seed=1)
    needs = {"seed", "clock"}.intersection(first.notes)
    if len(needs) == 2:  # it may read the time only for a seed
        other = _glance(host, program, _GLANCE, seed=1, pinning=_ANOTHER_DAY)
        return {"seed"} if other.replies == first.replies else needs
    if first.notes.get("0", "").startswith("kept"):  # its own seed may be all that it needs
        return set() if _glance(host, program, _GLANCE, seed=2) == first else needs
    return needs


def for_recording(own: OwnProgram, script: Script | None = None) -> OwnProgram:
    """Return the sample, so pinned that it keeps a seed which it states or reads, and no other.

    That shows in a play of the script. With none, it is pinned as for the suite's longest case.
    """
    case = None if script else max(own.suite.transcripts, key=lambda c: len(c.steps), default=None)
    script = script or (case.script if case else _GLANCE)
    if script.seed is None and own.suite.assignment.seed is None:
        return own
    script = script if script.inputs else replace(script, inputs=_GLANCE.inputs)
    notes_of = cache(lambda way: _glance(own.host, own.program, script, pinning=way).notes)
    pinning = keeping_stated(USUAL, notes_of)
    pinning = replace(pinning, runs="repeated" in notes_of(pinning))
    if case and any(note.startswith("replaced") for note in notes_of(USUAL).values()):
        played = play_case(own.runner, own.program, case)
        pinning = pinning if played.case.failed else played.pinning
    suite, prepared = repinned(own.suite, own.prepared, pinning)
    return replace(own, suite=suite, prepared=prepared, program=own.program.pinned(pinning=pinning))


def require_timeless(own: OwnProgram, script: Script, first: Recording) -> None:
    """Raise InputError if the play repeats today, but would go otherwise on another day."""
    assignment = own.suite.assignment
    if (assignment.clock, assignment.seed, script.seed) != (None, None, None):
        return
    then = _glance(own.host, own.program, script, clock=int(time.time()), pinning=_ANOTHER_DAY)
    if "clock" in then.notes and then != first and _glance(own.host, own.program, script) == first:
        raise InputError(
            "the sample answers differently on another day, so its cases would soon fail everyone",
            'Add "clock: 2027-01-01 12:00:00 UTC" to assignment.yaml, or "seed: 1" for dice.',
        )
