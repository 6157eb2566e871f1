"""One call for each case: a program and a script in, a recording out."""

from dataclasses import replace

from letterproof.channels import channel_of
from letterproof.channels.base import Expectation, Typist, User
from letterproof.channels.terminal import TooHasty
from letterproof.model.files import File
from letterproof.model.text import decode
from letterproof.model.transcript import Input, Match, Recording, Script
from letterproof.sandbox.host import Host, NeedsColdStart
from letterproof.sandbox.program import HIDDEN, NOTES, Program
from letterproof.sandbox.run import Run

_LONGEST_NOTES = 8192


class Crowded(Exception):
    """A timeout is in doubt, and has to be repeated with the machine to itself."""


def play(
    host: Host,
    program: Program,
    script: Script,
    expectation: Expectation = lambda reply, output: Match.OPEN,
    typist: Typist | None = None,
    *,
    to_the_end: bool = False,
    alone: bool = True,
) -> Recording:
    """Run a script and return its recording, up to the first wrong reply or else `to_the_end`.

    On a terminal, a typist may choose the inputs as it goes, in place of the script's.
    A timeout in doubt is played again if we run nothing else meanwhile, and else raises Crowded.
    """
    program = channel_of(script).program_for(host, program, script)
    files = starting_files(program, script)
    program = program.with_determinism(script.seed)
    program = replace(program, command=program.command + script.args, files=files)

    chosen: list[Input | None] = []  # by the typist, who is not asked twice

    def played(program: Program) -> tuple[Recording, Run]:
        inputs = list(chosen if typist else script.inputs)[::-1]

        def next_input(reply: bytes) -> Input | None:
            if inputs or not typist:
                return inputs.pop() if inputs else None
            chosen.append(typist(reply))
            return chosen[-1]

        user = User(expectation, next_input, plays_on=to_the_end)
        try:
            recording = channel_of(script).play(host, program, script, user)
        except TooHasty:
            return played(replace(program, may_be_hurried=False))
        except NeedsColdStart:
            return played(replace(program, warm_start=None))
        assert host.last_run
        if host.last_run.left_children and not program.waits_for_children:
            # They were cut off at a random point. Most programs leave none, and keep their SIGHUP.
            return played(replace(program, waits_for_children=True))
        return recording, host.last_run

    # A person cannot be asked to type it all again.
    recording, run = played(
        replace(program, waits_for_children=bool(typist), may_be_hurried=not typist)
    )
    if run.timeout_is_in_doubt and not typist:
        if not alone:
            raise Crowded
        recording, _ = played(program)
    if NOTES in program.searches:
        lines = decode(host.temporary.read(f"{HIDDEN}/notes", _LONGEST_NOTES) or b"").splitlines()
        recording = replace(recording, notes=dict(line.partition(" ")[::2] for line in lines))
    most = program.limits.file_size
    created = {name: host.work.read(name, most) for name in script.collects}
    return replace(recording, files={n: data for n, data in created.items() if data is not None})


def starting_files(program: Program, script: Script) -> dict[str, File]:
    """Return the working folder as the program finds it."""
    files = {name: file for name, file in program.files.items() if not _in_the_way(name, script)}
    return files | {name: File(content) for name, content in script.files.items()}


def _in_the_way(name: str, script: Script) -> bool:
    """Return whether a file handed in would block one that the case supplies or collects."""
    return any(
        f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/")
        for other in (*script.files, *script.collects)
    )
