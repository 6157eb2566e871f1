"""A prepared submission under study, and what is found in it: places, breaches and stack traces."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from letterproof.languages import names_in_play
from letterproof.model.assignment import Assignment, Command
from letterproof.model.files import Files
from letterproof.model.results import Build
from letterproof.model.text import shorten
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program


@dataclass(frozen=True)
class Compilation:
    """One run of a compiler. Every path into the working folder is relative."""

    command: Command
    folder: str = "."

    def file(self, path: str) -> str:
        """Return the name, among the build's files, of a path as this command would spell it."""
        return os.path.normpath(os.path.join(self.folder, path))


@dataclass(frozen=True)
class Prepared:
    """A submission after its build: the program, and all that is needed to build it again."""

    program: Program | None  # None if the build failed
    build: Build | None = None
    compiler: str | None = None  # its version
    sources: Files = field(default_factory=dict)  # the folder as the build found it
    language: str = ""  # a key of `languages()`; empty for an executable or another language
    build_command: Command = ()
    run_command: Command = ()  # before the language's launch adds to it
    compilations: tuple[Compilation, ...] = ()


@dataclass(frozen=True)
class Subject:
    """A prepared submission under study, with its assignment and the host that runs it."""

    host: Host
    assignment: Assignment
    prepared: Prepared

    @cached_property
    def own(self) -> Files:
        """The files that came from the student."""
        provided = self.assignment.provide
        return {name: file for name, file in self.prepared.sources.items() if name not in provided}

    def own_sources(self, suffixes: tuple[str, ...]) -> Files:
        """Return the student's files with these suffixes, less any that were not asked for."""
        names = names_in_play(self.assignment, self.own)
        return {name: self.own[name] for name in names if name.endswith(suffixes)}

    def file_at(self, path: str) -> str:
        """Return the name among the sources, if any, of a path that a compiler or a run gave."""
        path = os.path.normpath(path).removeprefix(f"{self.host.seen_as(self.host.work)}/")
        guesses = (*(each.file(path) for each in self.prepared.compilations), path)
        return next((name for name in guesses if name in self.prepared.sources), path)

    def own_file(self, path: str) -> str | None:
        """Return the name of the file at this path, or None if it is not the student's."""
        return name if (name := self.file_at(path)) in self.own else None


class CannotCheck(Exception):
    """Raised when a rule cannot be checked. The message is the reason, as the end of a sentence."""


@dataclass(frozen=True, order=True)
class Place:
    """A file of the submission, and a line in it."""

    file: str
    line: int = 0  # 0 if unknown

    def __str__(self) -> str:
        return shorten(self.file, 60) + (f", line {self.line}" if self.line else "")


@dataclass(frozen=True, order=True)
class Finding:
    """Something that was found by name, and its place."""

    place: Place
    name: str
    is_leak: bool = False  # so it cannot be why a case fails

    def __str__(self) -> str:
        name = shorten(self.name, 100)
        return f"{name} ({self.place})" if self.place.file else name


def listed(items: Sequence[Finding | str], most: int = 5) -> str:
    """Return the first few items as words, as in "a, b and 3 more"."""
    words = [shorten(str(item), 200) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


@dataclass(frozen=True)
class Trace:
    """The stack trace of an uncaught exception."""

    start: int  # in the text that was searched
    kind: str
    message: str
    places: tuple[Place, ...]  # in the program's own files, innermost first
    is_out_of_memory: bool = False
    is_certain: bool = True  # the source shows that the program did not print it by itself


def advice_for(message: str, advice: Mapping[str, str]) -> str:
    """Return the sentence of the first pattern that fits, with its groups filled in, if any."""
    fits = ((re.match(pattern, message), sentence) for pattern, sentence in advice.items())
    return next((found.expand(sentence) for found, sentence in fits if found), "")
