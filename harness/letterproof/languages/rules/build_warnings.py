"""no-warnings: what the compiler and the linker said about the student's files."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from letterproof.languages.building import COLOUR, CUT_MARK
from letterproof.languages.findings import CannotCheck, Finding, Place
from letterproof.languages.subject import Subject
from letterproof.model.text import encode

_LINKER = r"(?:\S*[/-])?ld(?:\.\w+)?: "
# FILE:LINE[:COLUMN] from a compiler, FILE:(SECTION+OFFSET) from the linker, or the linker alone.
# A warning with no place, such as one about an option, is not the student's doing.
_WARNING = re.compile(
    rf"(?:(?:{_LINKER})?(?P<file>[^\s:][^:]*):(?:(?P<line>\d{{1,9}})(?::\d+)?|\([^)]*\)): "
    rf"|{_LINKER})[Ww]arning: (?P<text>.*)"
)
_QUOTED_SOURCE = re.compile(r"\s|\d+ \|")
_CARET = re.compile(r"[\s~]*\^[\s~]*")


def warnings_in(log: str, subject: Subject) -> list[Finding]:
    """The warnings in a compiler's log, but for those about provided files."""
    lines = COLOUR.sub("", log).split("\n")
    found = []
    for warning in filter(None, map(_WARNING.fullmatch, _messages(lines))):
        file = subject.file_at(warning["file"]) if warning["file"] else ""
        if not _is_provided(file, warning["line"] is None, subject):
            text = re.sub(r" \[-W[^\]]*\]$", "", warning["text"]).rstrip(".")
            found.append(Finding(Place(file, int(warning["line"] or 0)), text))
    if not found and CUT_MARK in lines:
        raise CannotCheck("the build printed too much to read")
    return list(dict.fromkeys(found))


def _messages(lines: list[str]) -> Iterator[str]:
    """Without the quoted source, which may hold anything. javac and clang give it no margin."""
    for line, following in pairwise([*lines, ""]):
        if not _QUOTED_SOURCE.match(line) and not _CARET.fullmatch(following):
            yield line


def _is_provided(file: str, from_linker: bool, subject: Subject) -> bool:
    provided = subject.assignment.provide
    # The linker leaves out a source's folder.
    names = map(os.path.basename, provided) if from_linker else provided
    if file in subject.own or file not in names:
        return False
    # As in: #line 1 "FILE"
    borrowed = re.compile(rb'\d[ \t]*"(?:\./)?%b"' % re.escape(encode(file)))
    return not any(borrowed.search(own.content) for own in subject.own.values())
