"""A main that returns no value leaves a stray exit status, which no other solution would repeat."""

import re
from dataclasses import replace

from letterproof.languages.c.facts import C_SUFFIXES
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import Subject
from letterproof.sandbox.program import Program

_VOID_MAIN = re.compile(rb"\bvoid(\s+main\s*\()")
_BEFORE_C99 = ("-ansi", "-std=c89", "-std=c90", "-std=gnu89", "-std=gnu90", "-std=iso9899:1990")


def with_defined_status(subject: Subject) -> Program | None:
    """Built as C99, where falling off the end of main gives 0. None without the source."""
    prepared = subject.prepared
    if not prepared.compilations:
        return None
    edited = {
        name: replace(file, content=_VOID_MAIN.sub(rb"int\1", file.content))
        for name, file in prepared.sources.items()
        if name.endswith(C_SUFFIXES) and _VOID_MAIN.search(file.content)
    }
    words = {word for compilation in prepared.compilations for word in compilation.command}
    if not edited and words.isdisjoint(_BEFORE_C99):
        return prepared.program
    # A bare `return;` in main would be as stray as before, so it must not build.
    added = ("-std=gnu99", "-fgnu89-inline", *["-Werror=return-type"] * bool(edited))
    return rebuild(
        subject.host, subject.assignment, prepared, added=added, dropped=_BEFORE_C99, edited=edited
    ).program
