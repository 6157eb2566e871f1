"""What a submission must not see, for one suite."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from shutil import which

from letterproof.languages.machine import READABLE, TOOLS
from letterproof.model.assignment import Suite
from letterproof.model.errors import InputError
from letterproof.model.transcript import Channel
from letterproof.runner.cases import own_program
from letterproof.sandbox.view import View, view_of_machine
from letterproof.suite.discovery import data_folder


def require_no_server(suite: Suite) -> None:
    if any(case.channel is Channel.HTTP and case.graded for case in suite.transcripts):
        raise InputError(
            "this suite talks to a server, and the sandbox has no network",
            "Name a server that you trust, as in: -- php -S 127.0.0.1:{port} api.php",
        )


def view_for(suite: Suite, secret: Iterable[Path] = ()) -> View:
    assignment = suite.assignment
    tools = [word for word in assignment.build[:1] + assignment.run[:1] if word[:1] != "."]
    secrets = [*secret, data_folder(), assignment.folder, suite.folder]
    secrets += {suite.folder / transcript.file for transcript in suite.transcripts}
    with suppress(InputError):  # a reference that is not here cannot be read either
        program, *arguments = own_program(suite).command
        scripts = [Path(word) for word in arguments if os.path.isfile(word)]
        is_tool = os.path.basename(program) in (*TOOLS, *tools)
        secrets += scripts or ([] if is_tool else [Path(which(program) or program)])
    return view_of_machine([*tools, *TOOLS], assignment.readable, secrets, READABLE)
