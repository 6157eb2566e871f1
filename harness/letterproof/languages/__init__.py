"""All that we know of each programming language.

The `__init__.py` of each holds its `Facts`. They are gathered here, as plain data for the layers
that know no language.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import TypeVar

from letterproof.model.assignment import Assignment, Command
from letterproof.model.files import File, Files, is_litter
from letterproof.model.text import decode


@dataclass(frozen=True)
class Trial:
    """A program that prints "?" and reads a line, to show that the language's tools work."""

    file: str
    source: str
    tool: str
    suffixes: tuple[str, ...]  # of the submissions that it stands for


@dataclass(frozen=True)
class Release:
    """How to get one major version of some tools on Ubuntu. That version takes the place of {0}."""

    tools: tuple[str, ...]  # the first is asked for its version
    pattern: str  # finds the major version in that answer
    package: str
    links: str  # a shell command that puts the tools in the current folder, which is a `bin`
    archive: str = ""  # has the versions that Ubuntu lacks


@dataclass(frozen=True, eq=False)
class Facts:
    """What can be said of a language without running anything."""

    name: str  # of its folder
    titles: tuple[str, ...]
    rank: int  # where a submission mixes languages, the lowest is the program's
    suffixes: tuple[str, ...]
    trials: tuple[Trial, ...]
    packages: Mapping[str, str]  # each tool, and the Debian package that holds it
    releases: tuple[Release, ...] = ()
    pause: str = ""  # a pattern for source that pauses
    # Finds reads of the keyboard. Its groups `skip`, `rest` and `word` throw away the rest of a
    # line; take that, or its next character; and take a number or a word.
    reads: str = ""
    grammars: tuple[str, ...] = ()  # tree-sitter's modules; the first can read every file
    query: str = ""  # for that grammar; see source.py
    printers: tuple[str, ...] = ()  # the calls and streams that print the literals given to them
    non_printers: tuple[str, ...] = ()  # the calls whose literals are never printed
    library_name: str = r".*"  # the pattern of a name that forbidden-functions can find
    library_text: str = ""  # a shell command that prints every name in the standard library
    # For the start of a compiler's error, or of an exception's "Type: message". See `advice_for`.
    build_advice: Mapping[str, str] = field(default_factory=dict)
    exception_advice: Mapping[str, str] = field(default_factory=dict)
    compilers: tuple[str, ...] = ()  # the usual names of the tools that turn source into code
    headers: tuple[str, ...] = ()  # the suffixes of files that are only included
    found_by_name: tuple[str, ...] = ()  # the suffixes of files that other files name
    marker_files: tuple[str, ...] = ()  # source files that matter even when empty
    readable: tuple[str, ...] = ()  # patterns, from the root of the file system
    pinned_environment: Mapping[str, str] = field(default_factory=dict)
    dropped_environment: tuple[str, ...] = ()  # it would change what a right program prints
    housekeeping_threads: tuple[bytes, ...] = ()  # they wake on timers, but never print
    # Patterns of what the runtime prints. In each, the first group says what went wrong.
    stack_traces: tuple[str, ...] = ()
    failed_starts: tuple[str, ...] = ()


_FOLDERS = [path.parent.name for path in Path(__file__).parent.glob("*/language.py")]
FACTS: list[Facts] = sorted(
    (import_module(f"{__package__}.{name}").FACTS for name in _FOLDERS), key=lambda f: f.rank
)
_TITLES = [title for facts in FACTS for title in facts.titles]
ANY_LANGUAGE = f"{', '.join(_TITLES[:-1])} or {_TITLES[-1]}"
TRIALS = {trial.file: trial for facts in FACTS for trial in facts.trials}
SOURCE_SUFFIXES = tuple(suffix for facts in FACTS for suffix in facts.suffixes)
HEADER_SUFFIXES = tuple(suffix for facts in FACTS for suffix in facts.headers)
FOUND_BY_NAME = tuple(suffix for facts in FACTS for suffix in facts.found_by_name)
MARKER_FILES = tuple(name for facts in FACTS for name in facts.marker_files)
# Programs in these can be handed in too, given `build` and `run`.
OTHER_SUFFIXES = (".js", ".sh", ".go", ".rs")

PACKAGES = {tool: package for facts in FACTS for tool, package in facts.packages.items()}
PACKAGES |= {"make": "make", "cmake": "cmake", "ninja": "ninja-build", "node": "nodejs"}
RELEASES = {release.tools[0]: release for facts in FACTS for release in facts.releases}
TOOLS = (*PACKAGES, "sh")
READABLE = (*(pattern for facts in FACTS for pattern in facts.readable), "etc/php*")
DROPPED_ENVIRONMENT = tuple(name for facts in FACTS for name in facts.dropped_environment)
STACK_TRACES = tuple(pattern for facts in FACTS for pattern in facts.stack_traces)
FAILED_STARTS = (
    *(pattern for facts in FACTS for pattern in facts.failed_starts),
    r"\A\S+: (?:line )?\d+: (.*: (?:command )?not found)\n\Z",  # a shell's
)

# For the comments of a new assignment.yaml.
EXAMPLE_SOURCE = "main.c"
EXAMPLE_BUILD = "gcc -Wall main.c -o main"


_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_CMAKE_LISTS = "CMakeLists.txt"
PROJECT_FILES = (*_MAKEFILES, _CMAKE_LISTS)
_CMAKE = ("sh", "-c", "cmake -S . -B cmake-build && cmake --build cmake-build")

# Between any two quotes, so that an apostrophe elsewhere on the line hides nothing.
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")
_OVERWRITES = re.compile(
    r"""["'][wx][bt+]*["']|\bofstream\b|ios(_base)?::(out|trunc)\b|\bwrite_(text|bytes)\b"""
    r"|new (FileWriter|PrintWriter|PrintStream|FileOutputStream)\b"
)
_KEEPS = re.compile(r"ios(_base)?::(app|in|ate)\b|,\s*true\s*\)")
_INCLUDE = re.compile(r'(?m)^[ \t\ufeff]*#[ \t]*include[ \t]*["<]([^">\n]+)')
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+([\w.]+)")
_IMPORT_STATEMENT = re.compile(
    r"(?m)^.*\b(?:import|import_module|__import__)\b[ \t]*(?:\([^)]*|.*)"
)


def project_builds(names: Collection[str]) -> Iterator[tuple[str, Command]]:
    """Yield each tool that has a project file among these, and its build."""
    if any(name in names for name in _MAKEFILES):
        yield "make", ("make",)
    if _CMAKE_LISTS in names:
        yield "cmake", _CMAKE


def is_project_build(command: Command) -> bool:
    """Return whether a project file decides what the command makes."""
    return command[:1] == ("make",) or command == _CMAKE


def is_project_file(name: str) -> bool:
    """Return whether a file tells Make or CMake what to do."""
    base = os.path.basename(name)
    return "makefile" in base.lower() or base == _CMAKE_LISTS or base.endswith((".mk", ".cmake"))


def is_leftover(name: str) -> bool:
    """Return whether CMake keeps a file for itself, with one machine's paths and programs."""
    return any(part in ("CMakeFiles", "CMakeCache.txt") for part in name.split("/"))


def is_code(name: str) -> bool:
    """Return whether a file is source, a header, or says how to build them."""
    return name.endswith(SOURCE_SUFFIXES + HEADER_SUFFIXES) or is_project_file(name)


def words_in(*texts: str) -> set[str]:
    """Return each run of letters, digits and underscores."""
    return set(re.findall(r"\w+", " ".join(texts)))


def included_by(file: File) -> set[str]:
    """Return the last names of the files that a source includes, whatever their suffixes."""
    return {os.path.basename(path) for path in _INCLUDE.findall(decode(file.content))}


def imported_by(file: File) -> set[str]:
    """Return the first names of the modules that a source imports."""
    return {module.partition(".")[0] for module in _IMPORT.findall(decode(file.content))}


def used_by(file: File, names: Iterable[str]) -> Iterator[str]:
    """Yield the files that a source includes, and the modules that a word of its imports names."""
    included = included_by(file)
    words = words_in(*_IMPORT_STATEMENT.findall(decode(file.content)))
    for name in names:
        folder, last = os.path.split(name)
        module = stem(folder if last in MARKER_FILES else name)
        if last in included or (name.endswith(SOURCE_SUFFIXES) and module in words):
            yield name


def paths_in(sources: Files) -> set[str]:
    """Return each literal that may be a path to read, but none that is only overwritten."""
    texts = (decode(file.content) for name, file in sources.items() if is_code(name))
    lines = (line for text in texts for line in text.splitlines())
    reading = (line for line in lines if _KEEPS.search(line) or not _OVERWRITES.search(line))
    return {literal for line in reading for literal in _QUOTED.findall(line)}


def named_by(paths: Collection[str], names: Collection[str]) -> list[str]:
    """Return the files that these paths name whole, in pieces, or as "levels/%d" does."""
    pieces = _pieces(paths)
    folders = tuple(
        path.removeprefix("./").rpartition("/")[0] + "/" for path in paths if "/" in path
    )
    named = [name for name in names if pieces.issuperset(name.split("/"))]
    # Where a folder's files are named one by one, the others there are not meant.
    folders = tuple(f for f in folders if not any(name.startswith(f) for name in named))
    return sorted({*named, *(name for name in names if name.startswith(folders))})


def files_beside(folder: Path, paths: Collection[str]) -> list[str]:
    """Return the files in a folder that these paths name, entering only folders that they name."""
    entered, found = _pieces(paths), []
    for at, folders, names in os.walk(folder):
        folders[:] = entered.intersection(folders)
        found += [os.path.join(at, name) for name in names if not is_litter(name)]
    return named_by(paths, [os.path.relpath(p, folder) for p in found if os.path.isfile(p)])


def _pieces(paths: Iterable[str]) -> set[str]:
    return {piece for path in paths for piece in path.split("/")}


# Choosing the program, where several files could each be one

_TEST_WORDS = {"test", "tests", "tester", "unittest", "selftest", "conftest"}
Node = TypeVar("Node")


class UnclearSubmission(Exception):
    """Raised when the files do not show what to build or run."""


@dataclass(frozen=True)
class Candidate:
    """A file or a class that could be the program."""

    name: str  # a file, or a class
    file: str
    title: str  # the last part of the name, with no suffix
    uses: frozenset[str] = frozenset()  # the names of all that it needs
    is_marked: bool = False  # it has the language's usual sign of a program


def names_in_play(assignment: Assignment, files: Iterable[str]) -> list[str]:
    """Return the files that count: those that the assignment lists, or all if it lists none."""
    listed = {*assignment.submit, *assignment.provide}
    return sorted(name for name in files if name in listed or not assignment.submit)


def is_test(name: str) -> bool:
    """Return whether a path is named as test_dice, DiceTest or tests/dice are."""
    return any(word.lower() in _TEST_WORDS for word in re.findall(r"[A-Z]?[a-z]+", name))


def stem(name: str) -> str:
    """Return a file's name, without its folder or suffix."""
    return PurePosixPath(name).stem


def reached(start: Node, links: Mapping[Node, Collection[Node]]) -> frozenset[Node]:
    """Return all that `start` leads to, directly or not."""
    found: set[Node] = set()
    pending = [start]
    while pending:
        new = set(links.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return frozenset(found)


def choose(candidates: Sequence[Candidate], provided: Collection[str], remedy: str) -> Candidate:
    """Return the likeliest program, or raise UnclearSubmission if several have an equal claim."""

    def is_driver(each: Candidate) -> bool:  # the instructor's test may well be what is graded
        return each.file in provided and each.is_marked

    left = list(candidates)
    signs: tuple[Callable[[Candidate], bool], ...] = (
        lambda each: "main" in (each.title.strip("_").lower(), stem(each.file).lower()),
        lambda each: is_driver(each) or not (is_test(each.file) or is_test(each.title)),
        lambda each: not any(each.name in other.uses for other in left if other is not each),
        lambda each: each.file not in provided,
        lambda each: each.is_marked,
    )
    for sign in signs:
        left = list(filter(sign, left)) or left
    if len(left) > 1:
        names = ", ".join(each.name for each in left[:9])
        raise UnclearSubmission(
            f"cannot tell which file is the main program: {names}"
            f' ({remedy}, or have "run" set in assignment.yaml)'
        )
    return left[0]
