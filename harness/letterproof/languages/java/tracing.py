"""The same Java program, with Tracer.java as an agent."""

import io
import os
import zipfile
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from importlib.resources import files

from letterproof.languages.building import build
from letterproof.languages.findings import Place
from letterproof.languages.java.facts import FACTS
from letterproof.languages.long_statements import line_of_piece
from letterproof.languages.preparing import rebuild
from letterproof.languages.statements import Insertion, Source, with_counted_loops
from letterproof.languages.subject import Subject
from letterproof.languages.tracing import Traced
from letterproof.model.assignment import File, Files
from letterproof.sandbox.host import Host

_JAR = ".tracer.jar"
_CALL = "java.lang.System.out.write(null,0,{});"
_END = -1
_COMPILE = ("javac", "-J-XX:TieredStopAtLevel=1", "-XDstringConcat=inline", "-proc:none", "-d", ".")
_agents: dict[str, File] = {}


def traced(subject: Subject, *, loops: bool) -> Traced | None:
    """None if it does not build this way."""
    host, prepared = subject.host, subject.prepared
    own = subject.own_sources(FACTS.suffixes)
    edited, known = with_counted_loops(own, _CALL.format) if loops else _with_ends(subject, own)
    if any(own[name] != file for name, file in edited.items()):
        prepared = rebuild(host, subject.assignment, prepared, edited=edited)
    if not (program := prepared.program) or not (agent := _agent(host)):
        return None
    command = (program.command[0], f"-javaagent:{_JAR}", *program.command[1:])
    program = replace(program, command=command, files={**program.files, _JAR: agent})
    return Traced(program, partial(_places, subject, known), partial(line_of_piece, subject.own))


def _with_ends(subject: Subject, own: Files) -> tuple[Files, dict[str, Place]]:
    """A call before each return from main. With none of those, it ends at main's last brace."""
    started = {word.rpartition(".")[2] for word in subject.prepared.run_command}
    edited, braces = {}, []
    for name, file in own.items():
        source = Source(name, file)
        insertions: list[Insertion] = []
        for brace, returns in source.mains():
            declared = zip(source.tokens, source.tokens[1:brace], strict=False)
            if any(word == "class" and title in started for word, title in declared):
                braces.append(source.place(brace))
            for at in (at for at in returns if source.tokens[at + 1] == ";"):
                insertions += [source.before(at, "{" + _CALL.format(_END))]
                insertions += [source.after(at + 1, "}")]
        edited[name] = source.with_inserted(insertions)
    return edited, {"#end": braces[0]} if len(braces) == 1 else {}


def _agent(host: Host) -> File | None:
    """Compiled once for all submissions."""
    if (compiler := host.find("javac")) not in _agents:
        source = File(files(__package__).joinpath("Tracer.java").read_bytes())
        if not (made := build(host, (*_COMPILE, "Tracer.java"), {"Tracer.java": source}).files):
            return None
        with zipfile.ZipFile(data := io.BytesIO(), "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: letterproof.Tracer\n")
            for name in (name for name in made if name.endswith(".class")):
                jar.writestr(name, made[name].content)
        _agents[compiler] = File(data.getvalue())
    return _agents[compiler]


def _places(subject: Subject, known: dict[str, Place], frames: Collection[str]) -> dict[str, Place]:
    """A frame is a package, a slash, a file's base name, a colon and a line."""
    places = dict(known)
    for frame in frames:
        package, _, rest = frame.partition("/")
        base, _, line = rest.rpartition(":")
        names = [name for name in subject.prepared.sources if os.path.basename(name) == base]
        if len(names) > 1:
            names = [n for n in names if f"/{n}".endswith(f"/{package.replace('.', '/')}{base}")]
        if len(names) == 1 and names[0] in subject.own and line.isdecimal() and len(line) < 10:
            places[frame] = Place(names[0], int(line))
    return places
