"""One call for each case: a program and a script in, a recording out."""

from dataclasses import replace

from letterproof.channels.terminal.dialogue import Expectation, Typist, play_on_terminal
from letterproof.model.assignment import File
from letterproof.model.recording import Ending, Match, Recording
from letterproof.model.transcript import Channel, Script
from letterproof.sandbox.host import Host
from letterproof.sandbox.pipes import play_on_pipes
from letterproof.sandbox.program import Program


def expect_anything(reply: int, output: bytes) -> Match:
    return Match.OPEN


def play(
    host: Host,
    program: Program,
    script: Script,
    expectation: Expectation = expect_anything,
    typist: Typist | None = None,
) -> Recording:
    """The play stops after the first reply that the expectation calls wrong.

    On a terminal, a typist may choose the inputs as it goes, in place of the script's.
    """
    files = {name: file for name, file in program.files.items() if not _in_the_way(name, script)}
    files |= {name: File(content) for name, content in script.files.items()}
    program = replace(program, command=program.command + script.args, files=files)
    if script.channel is Channel.PIPE:
        typed = b"".join(line for line in script.inputs if isinstance(line, bytes))
        recording = play_on_pipes(host, program, typed)
    elif script.channel is Channel.HTTP:
        from letterproof.channels.http.server import (
            play_on_http,  # slow to import, and seldom needed
        )

        recording = play_on_http(host, program, script.requests)
    else:
        inputs = iter(script.inputs)
        typist = typist or (lambda _: next(inputs, None))
        recording = play_on_terminal(host, program, typist, expectation)
    if script.channel is Channel.TERMINAL and script.inputs and len(recording.replies) == 1:
        recording = replace(recording, ignored_input=recording.ending is Ending.EXITED)
    most = program.limits.file_size
    created = {name: host.work.read(name, most) for name in script.collects}
    return replace(recording, files={n: data for n, data in created.items() if data is not None})


def _in_the_way(name: str, script: Script) -> bool:
    """A file handed in cannot stand for one that the program must create, or block a case's."""
    return any(
        f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/")
        for other in (*script.files, *script.collects)
    )
