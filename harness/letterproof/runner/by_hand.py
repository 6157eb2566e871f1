"""Running a program on the user's own terminal."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

from letterproof.channels.http.server import PORT_MARK, on_port
from letterproof.languages.commands import with_files_found
from letterproof.model.assignment import Command
from letterproof.sandbox.folder import Folder
from letterproof.sandbox.program import Program


def run_by_hand(program: Program, arguments: Command) -> int:
    """The exit status, as a shell would give it."""
    zone = {"TZ": "UTC"} if program.staging and program.staging.world.clock is not None else {}
    program = program.in_world()
    if any(PORT_MARK in word for word in program.command):
        program = on_port(program)[0]
    command = program.command + with_files_found(arguments, Path(), ())
    with tempfile.TemporaryDirectory(prefix="letterproof-") as root:
        folder = Folder(Path(root, "work"))
        folder.fill(program.files)
        Folder(Path(root, "tmp")).fill(program.temporary_files)
        environment = os.environ | zone | program.variables(f"{root}/tmp", os.environ)
        with subprocess.Popen(command, cwd=folder.path, env=environment) as process:
            # Ctrl-C reaches the program from the terminal; a kill reaches only us.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda number, _: process.send_signal(number))
            status = process.wait()
    return status if status >= 0 else 128 - status
