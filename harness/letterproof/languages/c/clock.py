"""Pinning the time that a C or C++ program sees."""

import re
import subprocess
import sys
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path

from letterproof.model.errors import HarnessError


def seeds_from_clock(binary: bytes) -> bool:
    """Whether a compiled program seems to seed its dice from the time."""
    return bool(re.search(rb"\0srand(om|48)?\0", binary)) and b"time\0" in binary


@cache
def pinned_clock(seconds: int) -> bytes:
    """A library to preload."""
    problem = '"clock" needs Linux and gcc'
    if sys.platform != "linux":
        raise HarnessError(problem, "Remove it from assignment.yaml.")
    source = files("letterproof.languages.c").joinpath("clock.c").read_bytes()
    with tempfile.TemporaryDirectory(prefix="letterproof-") as folder:
        library = Path(folder, "clock.so")
        command = ["gcc", "-shared", "-fPIC", f"-DPINNED={seconds}", "-xc", "-", "-o", str(library)]
        try:
            subprocess.run(command, input=source, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            raise HarnessError(problem, "Install gcc.") from None
        return library.read_bytes()
