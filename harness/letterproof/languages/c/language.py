"""What letterproof can do with C and C++."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from letterproof.languages import (
    Candidate,
    choose,
    is_leftover,
    is_project_file,
    is_test,
    names_in_play,
    reached,
    stem,
    used_by,
    words_in,
)
from letterproof.languages.c import C_SUFFIXES, CPP_SUFFIXES, FACTS, builds, crashes
from letterproof.languages.c.rules import OBJECT, CInspector, object_code
from letterproof.languages.calls import NAME, NO_MAIN, CompiledDriver, Library, literal
from letterproof.languages.language import Language, Packed, our_file
from letterproof.languages.preparing import (
    COLOUR,
    Flags,
    as_argument,
    build,
    rebuild,
    run_tool,
    sources,
    succeeded,
)
from letterproof.languages.source import Source, Spelling, holds_specifier, read, read_all
from letterproof.languages.subject import CannotCheck, Compilation, Finding, Place, Subject
from letterproof.model.assignment import Assignment, Calls, Command, Determinism
from letterproof.model.errors import InputError
from letterproof.model.files import BINARY_MARKS, MB, File, Files
from letterproof.model.results import Build
from letterproof.model.text import decode, encode
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program

_MOST_SOURCES = 40
_PROGRAM_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_NOT_PROGRAMS = {"o", "obj", "so", "dylib"}
_VOID_MAIN = re.compile(rb"\bvoid(\s+main\s*\()")
_BEFORE_C99 = ("-ansi", "-std=c89", "-std=c90", "-std=gnu89", "-std=gnu90", "-std=iso9899:1990")

_OLD_CLANG = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"
# gcc sees little with no optimiser, and with this pass it takes an unset value for any other.
_GCC_WARNINGS = ("-O1", "-fno-tree-ccp", "-Wuninitialized", "-Wmaybe-uninitialized")
_CLANG_WARNINGS = ("-Wuninitialized", "-Wconditional-uninitialized", "-fno-caret-diagnostics")
_WARNING = re.compile(
    r"(?m)^(.{1,500}?):(\d{1,9}):\d+: warning: (?:\w+ )?[\u2018'](.{1,100}?)[\u2019'] "
    r"(?:is|may be) (?:used )?uninitialized"
)

# The leak checker needs ptrace, which the sandbox refuses.
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1:verify_asan_link_order=0",
    "LSAN_OPTIONS": "detect_leaks=0",
}
_LEAK_CHECK = re.compile(r"(?m)^[^#\n]*-fsanitize=[\w,-]*(address|leak)")
_FIT_FOR_A_TRIAL = ("-std", "--", "-ansi", "-pedantic", "-W", "-f", "-O", "-l", "-m")


def _one_program(
    host: Host, compiler: Command, names: Sequence[str], files: Files, assignment: Assignment
) -> list[str]:
    """Return the sources of a single program, or nothing if it is not safe to choose one."""
    symbols, included, provided = {}, set[str](), assignment.provide
    for name in names:
        with suppress(CannotCheck):
            job = Compilation((*compiler, "-MMD", as_argument(name)))
            symbols[name] = object_code(host, job, files, name).symbols
            rule = decode(host.work.read(f"{OBJECT}.d", MB) or b"").replace("\\ ", "\0")
            included |= {os.path.normpath(w.replace("\0", " ")) for w in rule.split()} - {name}
    broken, units = set(names) - symbols.keys() - included, sorted(symbols.keys() - included)
    defines = {n: {s.name for s in symbols[n] if s.is_defined and not s.is_local} for n in units}
    mains = [name for name in units if "main" in defines[name]]
    if not mains or any(name in provided or not is_test(name) for name in broken):
        return []
    library = [name for name in units if name not in mains]
    missing = {each.name for name in units for each in symbols[name] if not each.is_defined}
    missing -= {symbol for name in library for symbol in defines[name]}
    is_shared = any(missing & defines[name] for name in mains)
    if len(mains) > 1 and (is_shared or provided.keys() & mains):
        return []  # no choice would link, or it would not be the instructor's program
    candidates = [Candidate(name, name, stem(name)) for name in mains]
    main = choose(candidates, (), "name it main, or hand in only that one").file
    # A test must not stand in for a program that does not compile.
    return [] if broken and is_test(main) else sorted([main, *library])


def _on_heap(program: Program, byte: int) -> Program:
    """Return the program with each new block on its heap filled with this byte."""
    # glibc fills with the opposite bits, and not at all what comes from its cache.
    no_cache = "glibc.malloc.tcache_count=0"
    return program.with_variables({"MALLOC_PERTURB_": str(byte ^ 0xFF), "GLIBC_TUNABLES": no_cache})


# Calls. The driver ends one of the sources, where it sees the real declarations.

_CPP = re.compile(r"\b(class|template|namespace)\b|::")
_TYPE = re.compile(r"\b(?:class|struct|enum|union)\s+(\w+)\s*[:{]|\}\s*(\w+)\s*;")
# A call may use these with no header, unless the submission has its own.
_USUAL_FUNCTIONS = ("malloc", "calloc", "free", "strlen", "strcmp", "strcpy", "printf")
_OF_VALUES = re.compile(r'(?:[\w *&]+= *)?(\w+) *\(((?:"[^"]*"|[-\w &,.\']|\[\w*\])+)\) *;?')
_USUAL_TYPES = ("string", "vector")
_IN_THE_DRIVERS_WAY = ("-Werror*", "-pedantic-errors", "-w", "-s", "-fdiagnostics-color*")
_RENAMING = b"#define main letterproof_main\n#line 1\n"


def _defined(files: Files) -> set[str]:
    """Return the names of the functions and types that these files define."""
    names: set[str] = set()
    for source in read_all(files):
        names.update(token.text for token in source.captured("defined"))
        names.update(map("".join, _TYPE.findall(source.code)))
    return names


def _names(files: Files) -> set[str]:
    return words_in(*(source.code for source in read_all(files)))


def _seen_from(name: str, sources: Files) -> Files:
    """Return a file with all that it includes."""
    links = {each: set(used_by(file, sources)) for each, file in sources.items()}
    return {each: sources[each] for each in (name, *reached(name, links))}


def _code(library: Library) -> Files:
    sources = library.prepared.sources
    return {n: file for n, file in sources.items() if n.endswith(FACTS.suffixes + FACTS.headers)}


class CDriver(CompiledDriver):
    opening = "static void lp_case_@(void) { LP_TRY {"
    closing = "} LP_CATCH }"
    expression = "LP_SHOW((@));"
    guarded = "LP_TRY { @ } LP_CATCH"
    failing = '{ __builtin_printf("%s\\n", @); return 1; }'

    def has_main(self, source: Source) -> bool:
        return bool(re.search(r"\bmain\s*\(", source.code))

    def companions(self, names: Sequence[str], sources: Files) -> Files:
        headers = [name for name in names if name.endswith(FACTS.headers)]
        if not headers or any(name.endswith(FACTS.suffixes) for name in names):
            return {}
        is_cpp = any(_CPP.search(s.code) for s in read_all({n: sources[n] for n in headers}))
        includes = "".join(f'#include "{name}"\n' for name in headers)
        return {f"{NAME}.{'cpp' if is_cpp else 'c'}": File(encode(includes))}

    def with_main(self, sources: Files) -> Files:
        names = [name for name in sources if name.endswith(FACTS.suffixes)]
        if any(self.has_main(read(name, sources[name].content, FACTS)) for name in names):
            return sources
        # Each source gets one, since the build may leave some out. Hence it is weak.
        main = "__attribute__((weak)) int main(void) " + self.failing.replace("@", literal(NO_MAIN))
        added = encode(f'\n\n#ifndef LP_MAIN\n#define LP_MAIN\n#line 1 "{NAME}"\n{main}\n#endif\n')
        return {**sources, **{name: File(sources[name].content + added) for name in names}}

    def missing(self, library: Library, call: str) -> str:
        found = _OF_VALUES.fullmatch(call)
        if not found or found[1] in (*_USUAL_FUNCTIONS, *_USUAL_TYPES, "sizeof", "delete"):
            return ""
        for source in read_all(_code(library)):
            called = {each.end for each in source.captured("call")}
            named = (each for each in source.tokens if each.text == found[1])
            if source.problem or any(each.end not in called for each in named):
                return ""
        return found[1]

    def spelled(self, library: Library, call: str) -> str:
        found, code = _OF_VALUES.fullmatch(call), _code(library)
        if not found or any(name.endswith(".c") for name in code) or found[1] not in _defined(code):
            return call
        # With `::`, a global function hides std's. A friend or a namespace's would be hidden too.
        if any(re.search(r"\bfriend\b|\bnamespace\s+\w+\s*\{", s.code) for s in read_all(code)):
            return call
        return f"{call[: found.start(1)]}::{call[found.start(1) :]}"

    def home(self, library: Library, calls: Calls) -> str:
        code, compilations = _code(library), library.prepared.compilations
        compiled = {each.file(word) for each in compilations for word in each.command}
        names = sorted(name for name in code if name.endswith(FACTS.suffixes))
        names = [name for name in names if name in compiled] or names
        wanted = words_in(*calls) & _defined(code) if len(names) > 1 else set()

        def fit(name: str) -> tuple[int, int]:
            seen = _seen_from(name, code)
            return len(wanted & _names(seen)), len(wanted & _defined(seen))

        return max(names, key=fit) if wanted else names[0]

    def build(
        self, host: Host, library: Library, program: Program, cases: Sequence[Calls], code: str
    ) -> tuple[Build, Files]:
        sources, home = _code(library), self.home(library, cases[0])
        own, used = _defined(sources), words_in(*(call for case in cases for call in case))
        seen, parts = _seen_from(home, sources), ["\n\n#undef main"]
        for name in sorted(sources):
            new = _names({name: sources[name]}) - _names(seen)
            if name.endswith(FACTS.headers) and new & own & used:
                parts.append(f'#include "{"../" * home.count("/")}{name}"')
                seen = {**seen, **_seen_from(name, sources)}
        parts += [f'#line 1 "{NAME}-runtime"', our_file("c/calls.h").content.decode()]
        parts += [f"#define {n} __builtin_{n}" for n in _USUAL_FUNCTIONS if n in used - own]
        parts += [f"LP_USING({name})" for name in _USUAL_TYPES if name in used - own]
        table = ", ".join(f"lp_case_{number}" for number in range(len(cases)))
        parts += [f'#line 1 "{NAME}"', code, f"LP_MAIN({table})\n"]
        edited = dict(library.prepared.sources)
        for name in (name for name in sources if name.endswith(FACTS.suffixes)):
            content = _RENAMING + sources[name].content.removeprefix(b"\xef\xbb\xbf")
            ending = encode("\n".join(parts)) if name == home else b""
            edited[name] = replace(sources[name], content=content + ending)
        # With -g, the linker too names the call that it cannot find.
        flags = Flags(FACTS.name, ("-g", *library.added), (*_IN_THE_DRIVERS_WAY, *library.dropped))
        built = build(host, library.prepared.build_command, edited, flags, whole_log=True)
        return built.outcome, {n: file for n, file in built.files.items() if n not in edited}


class C(Language):
    facts = FACTS
    inspector = CInspector
    driver = CDriver()
    is_compiler = staticmethod(builds.is_compiler)
    memory_errors = staticmethod(crashes.memory_errors)

    def after_renaming(self, files: Files, given: str, wanted: str) -> Files:
        old, new = (os.fsencode(os.path.basename(name)) for name in (given, wanted))
        include = re.compile(rb'(?m)^([ \t]*#[ \t]*include[ \t]*"(?:.*/)?)%b"' % re.escape(old))
        return {
            name: replace(file, content=include.sub(lambda m: m[1] + new + b'"', file.content))
            for name, file in files.items()
            if name.endswith(FACTS.suffixes + FACTS.headers)
        }

    def usual_build(self, names: Sequence[str], options: Sequence[str] = ()) -> Command:
        if sources(names, CPP_SUFFIXES):
            return ("g++", *options, *sources(names, FACTS.suffixes), "-o", "a.out")
        return ("gcc", *options, *sources(names, FACTS.suffixes), "-o", "a.out", "-lm")

    def other_builds(self, host: Host, assignment: Assignment, files: Files) -> Iterator[Command]:
        """Yield builds that add the headers' folders, take an older dialect, or drop sources."""
        folders = {os.path.dirname(name) for name in files if name.endswith(FACTS.headers)}
        tops = {folder.partition("/")[0] for folder in folders}
        # Last in the search, so that a header named time.h does not hide the library's.
        options = [f"-idirafter./{folder}" for folder in sorted(folders | tops)]
        names = [name for name in names_in_play(assignment, files) if name.endswith(FACTS.suffixes)]
        if options:
            yield self.usual_build(names, options)

        def compiles(*more: str) -> bool:
            command = self.usual_build(names, ["-fsyntax-only", *options, *more])
            return succeeded(run_tool(host, command, files))

        # A newer default refuses right programs, such as one with a bool or a concept of its own.
        older = "-std=gnu++17" if sources(names, CPP_SUFFIXES) else "-std=gnu17"
        if compiles(older) and not compiles():
            options.append(older)
            yield self.usual_build(names, options)
        if 1 < len(names) <= _MOST_SOURCES:
            compiler = (self.usual_build(names)[0], *options)
            kept = _one_program(host, compiler, names, files, assignment)
            if kept and kept != names:
                yield self.usual_build(kept, options)

    def trial_build(self, build: Command, trial: str) -> Command:
        tool = build[0] if build else ""
        if not self.is_compiler(tool) or ("++" in tool) == trial.endswith(".c"):
            return ()
        options = [word for word in build[1:] if word.startswith(_FIT_FOR_A_TRIAL)]
        options = [word for word in options if not word.startswith(("-Wl", "-Werror"))]
        return tool, trial, *options, "-o", "a.out"

    def check_provided(self, host: Host, assignment: Assignment) -> None:
        provided = assignment.provide
        command = assignment.build or self.usual_build([*assignment.submit, *provided])
        is_project = not assignment.build and any(map(is_project_file, provided))
        if is_project or not self.is_compiler(command[0]):
            return
        for name in sources(provided, FACTS.suffixes):
            check = (command[0], *builds.meaning_options(command), "-fsyntax-only", name)
            outcome = build(host, check, provided).outcome
            # A missing header may be one that students write.
            if not outcome.ok and not re.search("No such file|not found", outcome.log):
                raise InputError(f"the provided {name} does not compile", outcome.log)

    def entry_point(
        self, host: Host, assignment: Assignment, sources: Files, built: Files
    ) -> Command:
        """Return the command for the executable that a build left, or for a.out if it left none."""
        programs = [
            Candidate(name, name, stem(name))
            for name, file in sorted(built.items())
            if name not in sources and file.content.startswith(_PROGRAM_MARKS)
            if not is_leftover(name)
            and not _NOT_PROGRAMS & set(os.path.basename(name).split(".")[1:])
        ]
        if "a.out" in built or not programs:
            return ("./a.out",)
        return (f"./{choose(programs, (), 'name it main, or build only that one').file}",)

    def launch(self, program: Program) -> Program:
        program = builds.with_tmpfile(program)
        binaries = [file.content for file in program.files.values() if file.executable]
        if any(re.search(rb"__[almt]san_init\0", binary) for binary in binaries):
            limits = replace(program.limits, sanitized=True)
            return replace(program, limits=limits).with_variables(_SANITIZER_OPTIONS)
        return program

    def with_determinism(self, program: Program, determinism: Determinism) -> Program:
        return builds.preloaded(program, "determinism")

    def asks_for_leak_check(self, assignment: Assignment) -> bool:
        provided = assignment.provide
        scripts = (decode(provided[name].content) for name in filter(is_project_file, provided))
        return any(map(_LEAK_CHECK.search, (*assignment.build, *scripts)))

    def greedy_read(self, sources: Files) -> tuple[Place, str] | None:
        for source in read_all(sources):
            for written in source.captured("keyboard_format"):
                if re.fullmatch(r'".{1,120}(\\[nt]| )"', written.text):
                    place = source.place(written.start)
                    return place, (
                        f"the scanf format {written.text} ({place}) ends in whitespace, which makes"
                        " scanf read on until you type something else"
                    )
        return None

    def with_defined_status(self, subject: Subject) -> Program | None:
        # In C99, falling off the end of main gives 0.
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
        added = ("-std=gnu99", "-fgnu89-inline", *(["-Werror=return-type"] if edited else []))
        return rebuild(subject, added=added, dropped=_BEFORE_C99, edited=edited).program

    def without_source(self, subject: Subject) -> Packed | None:
        stripped = rebuild(subject, added=("-s",), dropped=("-g*",))
        path, *arguments = stripped.run_command
        file = stripped.program.files.get(os.path.normpath(path)) if stripped.program else None
        if not file or not file.content.startswith(BINARY_MARKS):
            return None
        return Packed(file.content, after=tuple(arguments))

    def spelling(self, literal: str, call: str, after: Sequence[str]) -> Spelling:
        quote = literal[-1]
        opening, closing = literal.find(quote) + 1, 1
        if is_raw := literal[:opening].endswith('R"'):
            opening, closing = literal.find("(") + 1, len(literal) - literal.rfind(")")
        is_format = quote == '"' and (call.endswith("printf") or holds_specifier(literal))
        return Spelling(quote, opening, closing, is_raw, is_format, is_character=quote == "'")

    def fillings(self, subject: Subject, *, rebuilds: bool) -> tuple[Program, Program] | None:
        program = subject.prepared.program
        if not program or not subject.prepared.compilations or program.limits.sanitized:
            return None

        def filled(filling: str, *more: str) -> Program | None:
            added = (f"-ftrivial-auto-var-init={filling}", "-O0", "-w", *more)
            return rebuild(subject, added=added, dropped=builds.IN_THE_WAY).program

        zeros = garbage = None
        if rebuilds:
            zeros = filled("zero") or filled("zero", _OLD_CLANG)
            garbage = zeros and filled("pattern")
        elif builds.can_preload():
            # A function's first call would leave the linker's own values on the stack.
            bound = program.with_variables({"LD_BIND_NOW": "1"})
            zeros = garbage = builds.preloaded(bound, "stack_filler")
        return (_on_heap(zeros, 0), _on_heap(garbage, 0xFE)) if zeros and garbage else None

    def unset_reads(self, subject: Subject, *, rebuilds: bool) -> list[Finding]:
        prepared = subject.prepared
        if rebuilds:
            added = _CLANG_WARNINGS if "clang" in (prepared.compiler or "") else _GCC_WARNINGS
            dropped = (*builds.IN_THE_WAY, "-w", "-Wall", "-Wextra", "-pedantic")
            prepared = rebuild(subject, added=added, dropped=dropped)
        found: dict[str, Finding] = {}
        log = COLOUR.sub("", prepared.build.log if prepared.build else "")
        for path, line, name in _WARNING.findall(log):
            if file := subject.own_file(path):
                is_name = re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*|\[\w+\])*", name)
                found.setdefault(name, Finding(Place(file, int(line)), name if is_name else ""))
        return sorted(found.values())


LANGUAGE = C()
