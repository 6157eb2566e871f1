"""Writing to the user's terminal."""

import os
import shutil
import sys
from collections.abc import Iterable

from letterproof.reports.styled import Line, as_text


def width() -> int:
    return max(40, min(shutil.get_terminal_size().columns, 120)) if sys.stdout.isatty() else 80


def show(lines: Iterable[Line]) -> None:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    sys.stdout.write(as_text(lines, colour=sys.stdout.isatty() and not plain))
