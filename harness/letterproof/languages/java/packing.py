"""A Java sample, for students to run."""

import shlex

from letterproof.languages.java.class_files import classes_made
from letterproof.languages.packing import Packed, zip_behind
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import Subject

_REVEALS = (
    "It is Java bytecode, with no comments or names of local variables."
    " A decompiler turns that back into a working solution."
)


def packed(subject: Subject) -> Packed | None:
    """Its classes in a jar. None unless it is started by the name of a class that was built."""
    bare = rebuild(
        subject.host, subject.assignment, subject.prepared, added=("-g:none",), dropped=("-g*",)
    )
    if not bare.program:
        return None
    built, command = bare.program.files, bare.run_command
    classes = {each.name: built[each.path].content for each in classes_made(bare.sources, built)}
    starts = [n for n, word in enumerate(command) if word in classes]
    if not starts:
        return None
    after = command[starts[-1] :]
    header = f'#!/bin/sh\nexec java -cp "$0" {shlex.join(after)} "$@"\n'
    members = {f"{name.replace('.', '/')}.class": code for name, code in classes.items()}
    return Packed(zip_behind(header, members), ("java", "-cp"), after, _REVEALS)
