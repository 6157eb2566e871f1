"""Code of ours that runs inside a program, compiled on the machine that needs it."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from letterproof.languages.machine import DROPPED_ENVIRONMENT
from letterproof.model.assignment import Command
from letterproof.model.digest import digest
from letterproof.model.errors import HarnessError
from letterproof.model.files import cache_folder, write_whole


def sources_in(package: str, folder: str) -> dict[str, bytes]:
    """The files of one of our own folders."""
    found = files(package).joinpath(folder).iterdir()
    return dict(sorted((each.name, each.read_bytes()) for each in found if each.is_file()))


def compiled_hook(
    command: Command, sources: Mapping[str, bytes], collect: Callable[[Path], bytes]
) -> bytes:
    """What `collect` finds in the folder after the command. Kept, since compiling is slow."""
    compiler = os.path.realpath(command[0])
    name = digest(command, sources, compiler, os.stat(compiler).st_mtime_ns, os.uname().machine)
    kept = cache_folder() / f"hook-{name}"
    with suppress(OSError):
        if kept.stat().st_uid == os.geteuid():
            return kept.read_bytes()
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
        hook = collect(Path(folder))
    with suppress(OSError):
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(kept, hook)
    return hook
