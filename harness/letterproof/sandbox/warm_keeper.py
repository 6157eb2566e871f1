"""A keeper that is also the programs' interpreter: it forks where another would start one.

    a keeper -- exec --> the interpreter, halted in its start-up -- fork --> each program

It starts in empty folders, so that nothing of a submission's ever runs in it, and it serves any
program with the same command and environment. Like the keeper, it is run from its source text.
"""

from __future__ import annotations

import os

from letterproof.sandbox import confining
from letterproof.sandbox.keeper import Keeper, line_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Forked(Exception):
    """Leaves the keeper's loop, in the process that is to be the program."""


class WarmKeeper(Keeper):
    def start(self, path: str, command: Any, environment: Any, descriptors: list[int]) -> int:
        if program := os.fork():
            return program
        try:
            self.enter(descriptors)
            confining.set_dumpable(True)
        except BaseException:
            os._exit(127)
        raise Forked


def serve_until_forked(descriptor: int, settings: dict[str, Any], tmpfile_calls: list[int]) -> None:
    """Returns only in a program's process, which then holds just its three streams."""
    confining.set_dumpable(False)
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    channel = line_on(descriptor)
    try:
        WarmKeeper(channel, settings, tmpfile_calls).serve()
    except Forked:
        channel.detach()
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
