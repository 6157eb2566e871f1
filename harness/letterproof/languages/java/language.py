"""What letterproof can do with Java: run it, call it, and read its stack traces."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from letterproof.languages import (
    Candidate,
    UnclearSubmission,
    choose,
    is_test,
    names_in_play,
    reached,
    stem,
)
from letterproof.languages.calls import NAME, CompiledDriver, Library
from letterproof.languages.java import FACTS
from letterproof.languages.java.class_files import STATIC, JavaInspector, classes_made, source_named
from letterproof.languages.java.warm import OneJvm, compiled_warm, with_agent
from letterproof.languages.language import Language, Packed, our_file, zip_behind
from letterproof.languages.preparing import as_argument, build, rebuild, sources
from letterproof.languages.source import Spelling, holds_specifier, read, read_all
from letterproof.languages.subject import Place, Subject, Trace
from letterproof.model.assignment import Assignment, Calls, Command, Determinism
from letterproof.model.files import MB, File, Files
from letterproof.model.results import Build
from letterproof.model.text import encode
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program

_REVEALS = (
    "It is Java bytecode, with no comments or names of local variables."
    " A decompiler turns that back into a working solution."
)

_COMPILING = ("-encoding", "UTF-8", "-proc:none", "-d", ".")
_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=../tmp")
_OPTIONS_UNLESS_GIVEN = {
    re.compile(r"-XX:\+Use\w+GC"): ("-XX:+UseSerialGC",),
    re.compile(r"-Xss\w+"): (
        # In the usual 1 MB, a recursion 10,000 deep fits only if it is compiled in time.
        "-Xss2m",
        # With that room we can compile ten times later, which saves a short run a sixth.
        "-XX:Tier3InvocationThreshold=2000",
        "-XX:Tier3MinInvocationThreshold=1000",
        "-XX:Tier3CompileThreshold=20000",
    ),
}
_IMPORTED = ("java.util", "java.util.function", "java.io", "java.math")  # for calls
_KEYBOARD = ("java.lang.System", "in", "Ljava/io/InputStream;")
_CLASS_PATH_OPTIONS = ("-cp", "-classpath", "--class-path")

# printStackTrace leaves this out, and an exception in another thread does not end the program.
_HEADING = 'Exception in thread "main"'
_EXCEPTION = r"(?P<kind>[\w$.]+)(?:: (?P<message>.*))?\n"
_UNCAUGHT = re.compile(
    rf"{_HEADING} {_EXCEPTION}"
    # With no heap left, the JVM cannot even print the trace.
    r"|\nException: (java\.lang\.OutOfMemoryError) thrown from the \w+ in thread \"main\""
)
_CAUSE = re.compile(rf"(?m)^Caused by: {_EXCEPTION}")
# A class of the JDK has its module and a slash before it, and so is no match.
_FRAME = re.compile(r"(?m)^\tat ((?:[\w$]+\.)*?)[\w$]+\.[\w$<>]+\((.*):(\d{1,9})\)$")
_OUT_OF_HEAP = re.compile(r"$|Java heap|GC overhead|Requested array|Required (array )?length")


def _class_path(files: Files) -> str:
    roots = {c.path[: -len(f"{c.name}.class")] or "." for c in classes_made({}, files)}
    return ":".join([*sorted(roots | {"."}), *(name for name in files if name.endswith(".jar"))])


class JavaDriver(CompiledDriver):
    """Makes calls from one more class, which is compiled against those that the build left."""

    opening = "static void case@() { try {"
    closing = "} catch (Throwable lp_error) { lp_raised(lp_error); } }"
    expression = "lp_show(@);"
    guarded = "try { @ } catch (Throwable lp_error) { lp_raised(lp_error); }"
    void_error = "'void' type not allowed"
    failing = "{ System.out.println(@); System.exit(1); }"
    stand_in = ("java", "-cp", ".", "Main")

    def build(
        self, host: Host, library: Library, program: Program, cases: Sequence[Calls], code: str
    ) -> tuple[Build, Files]:
        classes = classes_made(library.prepared.sources, program.files)
        used = set(re.findall(r"[\w$]+", " ".join(call for case in cases for call in case)))
        classes.sort(key=lambda each: each.title not in used)
        # Within the package of what it calls, it needs nothing to be public.
        package = classes[0].name.rpartition(".")[0] if classes else ""
        tops = {c.title: c.name for c in reversed(classes) if c.title in used}
        imports = [f"{name}.*" for name in _IMPORTED]
        imports += [name for name in tops.values() if name.rpartition(".")[0] not in ("", package)]
        head = f"package {package};" if package else ""
        head += "".join(f"import {name};" for name in imports) + f"public class {NAME} {{"
        # Or else a Stack.java that holds no Stack would be graded as the library's.
        files = {stem(name) for name in library.names if name.endswith(FACTS.suffixes)}
        head += "".join(f"class {name} {{}}" for name in sorted(files & used - tops.keys()))
        loaded = ", ".join(f'"{name}"' for name in sorted(tops.values()))
        text = encode(f"{head}{code}static String[] classes = {{{loaded}}};\n")
        javac = next((each.command[0] for each in library.prepared.compilations), "javac")
        compiled = {n: file for n, file in program.files.items() if n.endswith((".class", ".jar"))}
        command = javac, *_COMPILING, "-cp", _class_path(program.files), f"{NAME}.java"
        sources = {**compiled, f"{NAME}.java": File(text + our_file("java/Calls.txt").content)}
        built = build(host, command, sources, whole_log=True)
        return built.outcome, {n: file for n, file in built.files.items() if n not in sources}

    def command(self, program: Program, built: Files) -> Command:
        java, *words = program.command if "java" in program.command[0] else ("java",)
        options = (word for word in words if word.startswith(("-X", "-D", "-ea", "-agent")))
        main = next(name for name in built if os.path.basename(name) == f"{NAME}.class")
        path = _class_path(program.files)
        return java, *options, "-cp", path, main.removesuffix(".class").replace("/", ".")


class Java(Language):
    facts = FACTS
    inspector = JavaInspector
    driver = JavaDriver()
    warm_start = OneJvm()
    compiled_warm = staticmethod(compiled_warm)

    def reads_only_utf8(self, source: bytes, assignment: Assignment) -> bool:
        stated = (value for word, value in pairwise(assignment.build) if word == "-encoding")
        return next(stated, "utf8").lower().replace("-", "") == "utf8"

    def after_renaming(self, files: Files, given: str, wanted: str) -> Files:
        # A public class must have its file's name, so a file that is renamed takes its class along.
        source = read(wanted, files[wanted].content, FACTS)
        types, public = ({t.text for t in source.captured(name)} for name in ("type", "public"))
        meant, new = (types & public) or (types & {stem(given)}), stem(wanted)
        if new in types or len(meant) != 1 or not new.isidentifier():
            return {}
        changed = {}
        for each in (each for each in read_all(files) if each.facts is FACTS):
            # In `class main`, the method of that name must keep it.
            pairs = pairwise(each.tokens)
            uses = {t: new for before, t in pairs if t.text in meant and before.text != "void"}
            changed[each.name] = replace(files[each.name], content=encode(each.replaced(uses)))
        return changed

    def usual_build(self, names: Sequence[str]) -> Command:
        return "javac", *_COMPILING, *sources(names, FACTS.suffixes)

    def other_builds(self, host: Host, assignment: Assignment, files: Files) -> Iterator[Command]:
        # Unit tests need a library that is not here, and are not the program.
        names = names_in_play(assignment, files)
        own = (name for name in names if name not in assignment.provide)
        tests = {name for name in own if is_test(name) and b"org.junit" in files[name].content}
        if tests and sources(kept := [n for n in names if n not in tests], FACTS.suffixes):
            yield self.usual_build(kept)

    def entry_point(
        self, host: Host, assignment: Assignment, sources: Files, built: Files
    ) -> Command:
        classes = {each.name: each for each in classes_made(sources, built)}
        links = {name: each.classes_used for name, each in classes.items()}
        # Newer JVMs also start a main that is not static, or has no arguments.
        mains = [each for each in classes.values() if each.has_main(STATIC)]
        mains = mains or [c for c in classes.values() if c.has_main(0) or c.has_main(0, "()V")]
        if not mains:
            raise UnclearSubmission("no class has a main method")
        # Within one file, it is the class of that name that a person would run.
        named = {each.source for each in mains if each.title == stem(each.source)}
        candidates = [
            Candidate(
                *(each.name, each.source, each.title, reached(each.name, links)),
                is_marked=each.source in assignment.provide or _KEYBOARD in each.members_used,
            )
            for each in mains
            if each.title == stem(each.source) or each.source not in named
        ]
        main = classes[choose(candidates, assignment.provide, "name its class Main").name]
        folder = main.path.rsplit("/", main.name.count(".") + 1)[0]
        is_top = main.path.count("/") <= main.name.count(".")
        return "java", "-cp", "." if is_top else as_argument(folder), main.name

    def runs(self, command: Command) -> bool:
        return os.path.basename(command[0]) == "java"

    def launch(self, program: Program) -> Program:
        # The JVM sizes itself from the machine unless told, and its start is not the student's.
        (java, *words), limits = program.command, program.limits
        ours = [f"-Xmx{limits.memory // MB}m", *_OPTIONS]
        for given, options in _OPTIONS_UNLESS_GIVEN.items():
            ours += () if any(map(given.fullmatch, words)) else options
        more = replace(limits, cpu=limits.cpu + 3, memory=limits.memory + 256 * MB)
        more = replace(more, processes=more.processes + 64)
        return replace(program, command=(java, *ours, *words), limits=more)

    def with_determinism(self, program: Program, determinism: Determinism) -> Program:
        return with_agent(program) if self.runs(program.command) else program

    def with_search_paths(
        self, command: Command, base: Path, moved: Callable[[str], str]
    ) -> Command:
        """Move each entry of the class path, and spell out the default `.`."""
        for index, (option, path) in enumerate(pairwise(command), 1):
            if option in _CLASS_PATH_OPTIONS:
                entries = os.pathsep.join(moved(entry or ".") for entry in path.split(os.pathsep))
                return *command[:index], entries, *command[index + 1 :]
        java, *words = command
        if any(os.path.isfile(base / f"{word.replace('.', '/')}.class") for word in words):
            return java, "-cp", moved("."), *words
        return command

    def without_source(self, subject: Subject) -> Packed | None:
        bare = rebuild(subject, added=("-g:none",), dropped=("-g*",))
        built, command = bare.program.files if bare.program else {}, bare.run_command
        classes = {c.name: built[c.path].content for c in classes_made(bare.sources, built)}
        starts = [n for n, word in enumerate(command) if word in classes]
        if not starts:
            return None
        after = command[starts[-1] :]
        header = f'#!/bin/sh\nexec java -cp "$0" {shlex.join(after)} "$@"\n'
        members = {f"{name.replace('.', '/')}.class": code for name, code in classes.items()}
        return Packed(zip_behind(header, members), ("java", "-cp"), after, _REVEALS)

    def uncaught(self, text: str, program: Program) -> Trace | None:
        """Return the exception that ended main, unless the program may have printed it itself."""
        if not (found := _UNCAUGHT.search(text)):
            return None
        code = [f.content for name, f in program.files.items() if name.endswith(".class")]
        # Source may be run as it is, or from a jar.
        code = code or [f.content for name, f in program.files.items() if name.endswith(".java")]
        if any(b"Exception in thread" in content for content in code):
            return None
        if not code and "java" not in program.command[0]:
            return None
        start, kind = found.start(), found["kind"] or found[3]
        cause = _CAUSE.search(text, start)
        if cause and kind == "java.lang.ExceptionInInitializerError":
            found, kind = cause, cause["kind"]
        kind, message = kind.rpartition(".")[2], found["message"] or ""
        places = (
            Place(name, int(line))
            for package, file, line in _FRAME.findall(text, found.start())
            if package != "letterproof."  # our agent
            if (name := source_named(package, file, program.files) if program.files else file)
        )
        is_out_of_memory = kind == "OutOfMemoryError" and bool(_OUT_OF_HEAP.match(message))
        return Trace(start, kind, message, tuple(places), is_out_of_memory, bool(code))

    def spelling(self, literal: str, call: str, after: Sequence[str]) -> Spelling:
        if literal.startswith("'"):
            return Spelling("'", is_character=True)
        is_block = literal.startswith('"""')
        opening, closing = (literal.find("\n") + 1, 3) if is_block else (1, 1)
        is_format = call in ("printf", "format") or holds_specifier(literal)
        return Spelling('"', opening, closing, has_specifiers=is_format, trims_lines=is_block)


LANGUAGE = Java()
