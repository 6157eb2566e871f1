"""Building C and C++ that comes with no instructions, and finding the program that was made."""

import os
from collections.abc import Iterator, Sequence

from letterproof.languages.c.facts import CPP_SUFFIXES, FACTS
from letterproof.languages.commands import as_argument, sources
from letterproof.languages.entry_points import Candidate, choose, is_test, stem
from letterproof.languages.projects import is_leftover
from letterproof.languages.tools import run_tool, succeeded
from letterproof.model.assignment import MB, Command, Files
from letterproof.model.text import decode
from letterproof.sandbox.host import Host

_MOST_SOURCES = 40
_PROGRAM_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_NOT_PROGRAMS = {"o", "obj", "so", "dylib"}


def usual_build(names: Sequence[str], options: Sequence[str] = ()) -> Command:
    """All the sources, in one command."""
    if sources(names, CPP_SUFFIXES):
        return ("g++", *options, *sources(names, FACTS.suffixes), "-o", "a.out")
    return ("gcc", *options, *sources(names, FACTS.suffixes), "-o", "a.out", "-lm")


def other_builds(host: Host, names: Sequence[str], files: Files) -> Iterator[Command]:
    """With the folders of the headers, and then with only the sources of one program."""
    folders = {os.path.dirname(name) for name in files if name.endswith(FACTS.headers)}
    tops = {folder.partition("/")[0] for folder in folders}
    # Last in the search, so that a header named time.h does not hide the library's.
    options = [f"-idirafter./{folder}" for folder in sorted(folders | tops)]
    names = [name for name in names if name.endswith(FACTS.suffixes)]
    if any(folders - {os.path.dirname(name)} for name in names):
        yield usual_build(names, options)
    else:
        options = []
    if 1 < len(names) <= _MOST_SOURCES:
        kept = _one_program(host, names, files, options)
        if kept and kept != names:
            yield usual_build(kept, options)


def _one_program(host: Host, names: list[str], files: Files, options: list[str]) -> list[str]:
    """Without the sources that others include, and the other programs, such as tests."""
    compiler = usual_build(names)[0]
    included: set[str] = set()
    broken, mains = set(), []
    for name in names:
        command = (compiler, *options, "-c", "-MMD", as_argument(name), "-o", ".unit.o")
        if not succeeded(run_tool(host, command, files)):
            broken.add(name)
            continue
        rule = decode(host.work.read(".unit.d", MB) or b"").replace("\\ ", "\0")
        included |= {os.path.normpath(word.replace("\0", " ")) for word in rule.split()} - {name}
        if _defines_main(host.work.read(".unit.o", 64 * MB) or b""):
            mains.append(name)
    candidates = [Candidate(name, name, stem(name)) for name in mains if name not in included]
    if not candidates or not all(name in included or is_test(name) for name in broken):
        return []
    main = choose(candidates, (), "name it main, or hand in only that one").file
    if is_test(main) and broken - included:  # a test must not stand in for a broken program
        return []
    return [name for name in names if name == main or name not in {*mains, *included, *broken}]


def _defines_main(content: bytes) -> bool:
    from letterproof.languages.c.rules.object_code import ObjectCode  # slow to import

    try:
        return any(s.name == "main" and s.section for s in ObjectCode(content).symbols)
    except Exception:  # pyelftools raises many kinds
        return False


def program_made(sources: Files, built: Files) -> Command:
    """The executable that a build left. If there is none, it is the usual one that is missing."""
    programs = [
        Candidate(name, name, stem(name))
        for name, file in sorted(built.items())
        if name not in sources and file.content.startswith(_PROGRAM_MARKS)
        if not is_leftover(name) and not _NOT_PROGRAMS & set(os.path.basename(name).split(".")[1:])
    ]
    if "a.out" in built or not programs:
        return ("./a.out",)
    return (f"./{choose(programs, (), 'name it main, or build only that one').file}",)
