"""What a submission must not see, for one suite."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from shutil import which

from letterproof.channels.registry import channel_of
from letterproof.languages.machine import READABLE, TOOLS
from letterproof.model.assignment import Assignment, Suite
from letterproof.model.cache import cache_folder
from letterproof.model.errors import InputError
from letterproof.runner.cases import command_program
from letterproof.sandbox.view import View, view_of_machine
from letterproof.suite.discovery import data_folder


def require_no_server(suite: Suite) -> None:
    if any(channel_of(case).needs_network and case.graded for case in suite.transcripts):
        raise InputError(
            "this suite talks to a server, and the sandbox has no network",
            "Name a server that you trust, as in: -- php -S 127.0.0.1:{port} api.php",
        )


def named_tools(assignment: Assignment) -> list[str]:
    """The programs that `build` and `run` start."""
    commands = (command for part in assignment.programs for command in (part.build, part.run))
    return [command[0] for command in commands if command and not command[0].startswith(".")]


def view_for(suite: Suite, secret: Iterable[Path] = ()) -> View:
    """All of the machine that a submission needs, less the suite and its own program."""
    assignment = suite.assignment
    tools = [*named_tools(assignment), *TOOLS]
    secrets = [*secret, data_folder(), cache_folder(), assignment.folder, suite.folder]
    secrets += {suite.folder / transcript.file for transcript in suite.transcripts}
    secrets += [part.sample for part in assignment.programs if part.sample]
    for part in suite.programs:
        with suppress(InputError):  # a reference that is not here cannot be read either
            program, *arguments = command_program(part).command
            scripts = [Path(word) for word in arguments if os.path.isfile(word)]
            is_tool = os.path.basename(program) in tools
            secrets += scripts or ([] if is_tool else [Path(which(program) or program)])
    readable = [folder for part in assignment.programs for folder in part.readable]
    return view_of_machine(tools, readable, secrets, READABLE)
