"""The dice, clocks and pauses of a compiled program: world.c, preloaded."""

import shutil
import sys
from dataclasses import replace
from functools import cache
from importlib.resources import files

from letterproof.languages.hooks import compiled_hook
from letterproof.model.errors import HarnessError
from letterproof.sandbox.program import Program

_PROBLEM = '"seed", "clock" and "sleep" need Linux and a C compiler for this program'


def can_preload() -> bool:
    """Whether this machine can make and use the library."""
    return sys.platform == "linux" and bool(_compiler())


def preloaded(program: Program) -> Program:
    """With the library. Raises HarnessError if that cannot be done here."""
    if not can_preload():
        remedy = "Install gcc." if sys.platform == "linux" else "Remove them from assignment.yaml."
        raise HarnessError(_PROBLEM, remedy)
    return replace(program, preload=_library())


@cache
def _compiler() -> str:
    return next(filter(None, map(shutil.which, ("gcc", "cc", "clang"))), "")


@cache
def _library() -> bytes:
    source = files("letterproof.languages.c").joinpath("world.c").read_bytes()
    options = ("-shared", "-fPIC", "-s", "-U_FORTIFY_SOURCE", "-Wl,--no-as-needed", "-ldl")
    command = (_compiler(), *options, "-o", "world.so")
    return compiled_hook(command, {"world.c": source}, lambda at: (at / "world.so").read_bytes())
