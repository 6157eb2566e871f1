"""no-warnings: what the compiler and the linker said about the student's files."""

import os
import re
from collections.abc import Iterator

from letterproof.languages.rules.authorship import Authorship
from letterproof.languages.rules.findings import CannotCheck, Finding, Place
from letterproof.model.results import Build
from letterproof.model.text import encode

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LINKER = r"(?:\S*[/-])?ld(?:\.\w+)?: "
# FILE:LINE[:COLUMN] from a compiler, FILE:(SECTION+OFFSET) from the linker, or the linker alone.
# A warning with no place, such as one about an option, is not the student's doing.
_WARNING = re.compile(
    rf"(?:(?:{_LINKER})?(?P<file>[^\s:][^:]*):(?:(?P<line>\d{{1,9}})(?::\d+)?|\([^)]*\)): "
    rf"|{_LINKER})[Ww]arning: (?P<text>.*)"
)
_QUOTED_SOURCE = re.compile(r"\s|\d+ \|")
_JAVAC_MESSAGE = re.compile(r"[^:]*\.java:\d+: (?:warning|error): ")
_CUT_MARK = "[…]"


def warnings_in(build: Build | None, authorship: Authorship) -> list[Finding]:
    if build is None:
        raise CannotCheck("no compiler builds this program")
    lines = _COLOUR.sub("", build.log).split("\n")
    found = []
    for warning in filter(None, map(_WARNING.fullmatch, _messages(lines))):
        file = authorship.relative(warning["file"]) if warning["file"] else ""
        if not _is_provided(file, warning["line"] is None, authorship):
            text = re.sub(r" \[-W[^\]]*\]$", "", warning["text"]).rstrip(".")
            found.append(Finding(Place(file, int(warning["line"] or 0)), text))
    if not found and _CUT_MARK in lines:
        raise CannotCheck("the build printed too much to read")
    return list(dict.fromkeys(found))


def _messages(lines: list[str]) -> Iterator[str]:
    """Without the quoted source, which may hold anything. javac quotes it with no margin."""
    after_javac = False
    for line in lines:
        if not after_javac and not _QUOTED_SOURCE.match(line):
            yield line
        after_javac = not after_javac and bool(_JAVAC_MESSAGE.match(line))


def _is_provided(file: str, from_linker: bool, authorship: Authorship) -> bool:
    # The linker leaves out a source's folder.
    names = map(os.path.basename, authorship.provided) if from_linker else authorship.provided
    if file in authorship.own or file not in names:
        return False
    borrowed = re.compile(
        rb'\d[ \t]*"(?:\./)?%b"' % re.escape(encode(file))
    )  # as in #line 1 "FILE"
    return not any(borrowed.search(authorship.own[n].content) for n in authorship.renumbered)
