"""The command lines of gcc, and of the compilers that take its options."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from letterproof.languages.c.facts import FACTS
from letterproof.model.assignment import Command

_COMPILER = re.compile(r"(?:\w[\w.-]*-)?(?:gcc|cc|clang|[gc]\+\+|clang\+\+)(?:-[\d.]+)?")
_WITH_VALUE = ("-D", "-U", "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter")
_DIALECT = (
    "-std=", "--std=", "-stdlib=", "-ansi", "-trigraphs", "-pthread", "-fopenmp", "-fpermissive",
    "-fsigned-char", "-funsigned-char", "-fms-extensions", "-fcoroutines", "-march=",
)  # fmt: skip
_NO_OBJECT = ("-E", "-M", "-MM", "-fsyntax-only")


def is_compiler(word: str) -> bool:
    """Whether it takes gcc's options."""
    return bool(_COMPILER.fullmatch(os.path.basename(word)))


def meaning_options(command: Command) -> Iterator[str]:
    """The options that decide what the source means."""
    words = iter(command[1:])
    for word in words:
        if word in _WITH_VALUE:
            yield from (word, next(words, ""))
        elif word.startswith(_WITH_VALUE + _DIALECT):
            yield word


def sources_of(command: Command) -> list[str]:
    """The sources that a command turns into code."""
    if any(word in _NO_OBJECT for word in command):
        return []
    return [
        word
        for before, word in pairwise(command)
        if word.endswith(FACTS.suffixes) and not word.startswith("-") and before not in _WITH_VALUE
    ]
