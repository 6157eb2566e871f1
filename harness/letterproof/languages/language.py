"""What a language can do, and how to find the language of a file, a submission or a command."""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module, resources
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from letterproof.languages import FACTS, Facts
from letterproof.languages.source import Literal, Spelling, literals_of, read
from letterproof.languages.subject import CannotCheck, Finding, Place, Subject, Trace, advice_for
from letterproof.model.assignment import Assignment, Command, Determinism
from letterproof.model.errors import HarnessError
from letterproof.model.files import File, Files
from letterproof.model.results import Build, Hint, Uncaught
from letterproof.model.text import decode, encode, shorten, spell_raw_bytes
from letterproof.model.transcript import Ending, Recording, Script
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program, WarmStart

_STATUS = 1  # of every runtime that we know, after an uncaught exception


@dataclass(frozen=True)
class Packed:
    """A program as one executable file that holds none of its source."""

    content: bytes
    before: Command = ()  # the words before the file's path, in a command that runs it
    after: Command = ()
    reveals: str = ""  # what a reader can still learn from it, if more than from machine code


@cache
def our_file(path: str) -> File:
    """Return a file that is shipped in this package, such as "c/calls.h"."""
    return File(resources.files(__package__).joinpath(path).read_bytes())


def zip_behind(header: str, members: Mapping[str, bytes]) -> bytes:
    """Return a script that is also a zip, which works since a zip is read from its end."""
    stream = io.BytesIO()
    stream.write(header.encode())
    folders = {name[: end + 1] for name in members for end, c in enumerate(name) if c == "/"}
    with ZipFile(stream, "w") as archive:
        for name, content in sorted({**dict.fromkeys(folders, b""), **members}.items()):
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return stream.getvalue()


class Inspector:
    """Finds what breaks the rules in one submission. Any method may raise CannotCheck."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def global_variables(self) -> list[Finding]:
        """Return each variable that the student's code shares and can change."""
        raise CannotCheck("it does not cover this language")

    def forbidden_uses(self, names: Sequence[str]) -> list[Finding]:
        """Return each place where the student's code uses one of these."""
        raise CannotCheck("it does not cover this language")

    def warnings_log(self) -> str:
        """Return what the compiler said."""
        if not (build := self.subject.prepared.build):
            raise CannotCheck("no compiler builds this program")
        return build.log


class Language(ABC):
    """What can be done with one language. An ability that is not overridden gives nothing."""

    facts: Facts
    inspector: type[Inspector] = Inspector
    warm_start: WarmStart | None = None  # if one runtime can serve many cases

    # Building

    def is_compiler(self, word: str) -> bool:
        """Return whether a command's first word is one of this language's compilers."""
        return os.path.basename(word) in self.facts.compilers

    def reads_only_utf8(self, source: bytes, assignment: Assignment) -> bool:
        """Return whether this source would be refused for a byte in a Windows code page."""
        return False

    def after_renaming(self, files: Files, given: str, wanted: str) -> Files:
        """Return the files that change, now that the one handed in as `given` is named `wanted`."""
        return {}

    def usual_build(self, names: Sequence[str]) -> Command:
        """Return the build for an assignment that states none, or nothing if none is needed."""
        return ()

    def compiled_warm(self, host: Host, program: Program) -> tuple[Host, Recording] | None:
        """Build in a compiler that stays up. Return its host and its log, or None to build cold."""
        return None

    def other_builds(self, host: Host, assignment: Assignment, files: Files) -> Iterator[Command]:
        """Yield the builds that a person would try once the usual one has failed."""
        return iter(())

    def trial_build(self, build: Command, trial: str) -> Command:
        """Return the assignment's build for a trial program, or nothing to use the usual one."""
        return ()

    def check_provided(self, host: Host, assignment: Assignment) -> None:
        """Raise InputError if the instructor's own source would fail every build."""
        return

    def syntax_error(
        self, host: Host, assignment: Assignment, run: Command, sources: Files
    ) -> Build | None:
        """Return a failed build if the source runs as it is, and no run could get past an error."""
        return None

    # Running

    @abstractmethod
    def entry_point(
        self, host: Host, assignment: Assignment, sources: Files, built: Files
    ) -> Command:
        """Return the command that runs the program, or raise UnclearSubmission."""

    def runs(self, command: Command) -> bool:
        """Return whether the command starts this language's runtime."""
        return False

    def launch(self, program: Program) -> Program:
        """Return the program with its runtime's options and limits."""
        return program

    def with_determinism(self, program: Program, determinism: Determinism) -> Program:
        """Return the program with this language's hook for random numbers, clocks and pauses."""
        return program

    # Making a suite from a sample

    def with_search_paths(
        self, command: Command, base: Path, moved: Callable[[str], str]
    ) -> Command:
        """Return a command for `base` with each folder that its runtime searches `moved`."""
        return command

    def with_defined_status(self, subject: Subject) -> Program | None:
        """Return the program with an exit status that is not left to chance, or None."""
        return subject.prepared.program

    def without_source(self, subject: Subject) -> Packed | None:
        """Return the program as one file that students may have."""
        return None

    # Explaining a failure

    def uncaught(self, text: str, program: Program) -> Trace | None:
        """Return the exception that ended the program, read from the last text that it printed."""
        return None

    def memory_errors(self, subject: Subject, scripts: Sequence[Script]) -> Iterator[list[Finding]]:
        """Yield the memory errors that each script shows, or raise CannotCheck."""
        return iter(())

    def asks_for_leak_check(self, assignment: Assignment) -> bool:
        """Return whether the instructor's build has a leak check, which `launch` must turn off."""
        return False

    def fillings(self, subject: Subject, *, rebuilds: bool) -> tuple[Program, Program] | None:
        """Return the program twice: with zeros in the memory that it has not set, and with garbage.

        With no rebuild, the stack is filled only as the program starts.
        """
        return None

    def unset_reads(self, subject: Subject, *, rebuilds: bool) -> list[Finding]:
        """Return the variables that may be read before they are set."""
        return []

    def greedy_read(self, sources: Files) -> tuple[Place, str] | None:
        """Return the place of a read that goes on past its line's end, and a sentence on it."""
        return None

    def literals(self, name: str, content: bytes) -> Iterator[Literal]:
        """Yield a file's literals in order. Raise HarnessError if it takes too long to read."""
        source = read(name, content, self.facts)
        if source.timed_out:  # with no literals, a slip would go unforgiven
            raise HarnessError(source.problem, "Try again, or look for junk in that file.")
        return literals_of(source, self.spelling)

    def spelling(self, literal: str, call: str, after: Sequence[str]) -> Spelling:
        """Return how a literal is spelled, given the call that holds it and the next two tokens."""
        return Spelling(literal[-1])

    # Mutating

    def valid_among(self, subject: Subject, sources: Files) -> Files:
        """Return the sources, less those with a syntax error that no build would report."""
        return sources


@cache
def languages() -> dict[str, Language]:
    """Return every language by name, in order of rank."""
    return {f.name: import_module(f"{__package__}.{f.name}.language").LANGUAGE for f in FACTS}


def language_of(names: Collection[str]) -> Language | None:
    """Return the language of the program that these files make up: the lowest in rank."""
    having = (f.name for f in FACTS if any(name.endswith(f.suffixes) for name in names))
    return languages().get(next(having, ""))


def language_of_file(name: str) -> Language | None:
    """Return the language of one source or header."""
    having = (f.name for f in FACTS if name.endswith(f.suffixes + f.headers))
    return languages().get(next(having, ""))


def language_compiled_by(word: str) -> Language | None:
    """Return the language whose compiler this word names."""
    return next((each for each in languages().values() if each.is_compiler(word)), None)


def language_run_by(command: tuple[str, ...]) -> Language | None:
    """Return the language whose runtime this command starts."""
    return next((each for each in languages().values() if each.runs(command)), None)


def uncaught_in(
    recording: Recording, program: Program, provided: Collection[str] = ()
) -> Uncaught | None:
    """Return the exception that ended a program, if any. Its hint names no provided file."""
    if recording.ending is not Ending.EXITED or recording.status != _STATUS:
        return None
    text = decode(recording.errors or recording.replies[-1])
    # Each language is asked, since the command may be a script that starts the runtime.
    for language in languages().values():
        if trace := language.uncaught(text, program):
            break
    else:
        return None
    own = [place for place in trace.places if place.file not in provided]
    place = own[0] if own else Place("")
    where = f" at line {place.line} of {place.file}" if own else ""
    message = f' ("{shorten(trace.message, 200)}")' if trace.message else ""
    advice = advice_for(f"{trace.kind}: {trace.message}", language.facts.exception_advice)
    sentences = f"It stopped{where} with {trace.kind}{message}. {advice}".rstrip()
    return Uncaught(
        trace.kind,
        encode(text[trace.start :].partition("\n")[0]),
        None if recording.errors else len(encode(text[: trace.start])),
        Hint("exception", spell_raw_bytes(sentences), place.file, place.line),
        trace.is_out_of_memory,
        trace.is_certain,
    )
