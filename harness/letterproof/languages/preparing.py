"""From a submission, or from the words of a command, to a program that can be run."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from letterproof.languages import (
    ANY_LANGUAGE,
    DROPPED_ENVIRONMENT,
    FACTS,
    SOURCE_SUFFIXES,
    UnclearSubmission,
    is_leftover,
    is_project_build,
    is_project_file,
    names_in_play,
    project_builds,
)
from letterproof.languages.calls import callable_as, driver_for, without_main
from letterproof.languages.determinism import ByLanguage
from letterproof.languages.language import (
    Language,
    language_compiled_by,
    language_of,
    language_run_by,
    languages,
    our_file,
)
from letterproof.languages.subject import Compilation, Place, Prepared, Subject, advice_for
from letterproof.model.assignment import Assignment, Command, Determinism, Limits, WindowsCommands
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import BINARY_MARKS, MB, File, Files, Submission
from letterproof.model.results import Build, Hint
from letterproof.model.text import decode, encode, escape_controls, first_line, shorten
from letterproof.model.transcript import Ending, Recording
from letterproof.sandbox.host import Host, play_on_pipes
from letterproof.sandbox.program import HIDDEN, Program

# Running a compiler or a build, and reading what it said.
#
# To see and change the compiler commands of a script or a Makefile, a shim with each compiler's
# name goes first on the PATH. It notes its folder and arguments, and hands over to the real one.

BUILD_LIMITS = Limits(
    cpu=30, wall=60, memory=2048 * MB, output=4 * MB, file_size=64 * MB, processes=512
)
_versions: dict[str, str] = {}

_FOLDER = ".compilers"  # no submission holds a dot-file
_WORD = re.compile(r"[)}]?[\w/.+-]+")  # what follows a variable is only the end of a path
_END = "letterproof-end"  # of one run's words, in the shims' log
_LAUNCH = 'export PATH_AFTER_SHIMS="$PATH" PATH="$0:$PATH"; exec "$@"'
_SHIM = """\
#!/bin/sh
printf '%s\\0' "$PWD" {name} "$@" {end} >> {log}
for word do
    shift
    case $word in {dropped}) ;; *) set -- "$@" "$word" ;; esac
done
PATH=${{PATH_AFTER_SHIMS:-{path}}} exec {name} "$@" {added}
"""

CUT_MARK = "[…]"
COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LONGEST_LOG = 8000
_STOPPED = {
    Ending.CPU_LIMIT: "took too long",
    Ending.WALL_LIMIT: "took too long",
    Ending.OUTPUT_LIMIT: "printed too much",
    Ending.FILE_LIMIT: "wrote too large a file",
    Ending.MEMORY_LIMIT: "used too much memory",
}
# From a compiler, the linker, Make and CMake. Quoted source is indented, or has a margin.
_ERROR = re.compile(
    r"(?m)^(?!\s|\d+ \|)(?:.{0,300}?: )??(?:(?:fatal )?error: (?P<compiler>.*)"
    r"|(?P<linker>(?:undefined reference to|multiple definition of) [^;\n]*)"
    r"|\*\*\* (?P<make>[^\[\n].*?)(?:\.  Stop\.)?$|CMake Error.*:\n +(?P<cmake>.*))"
)

_PLAIN_QUOTES = str.maketrans("\u2018\u2019`", "'''")
# What comes before an error's words, from a compiler or from Python.
_PLACE = (
    r"(?m)^(?:(?P<file>[^\s:][^:\n]{0,300}):(?P<line>\d{1,9}):(?:\d+:)? (?:fatal )?error: "
    r'| *File "(?P<script>[^"\n]+)", line (?P<at>\d{1,9})\n(?: .*\n){0,3}\w+: )'
)


def plain_program(command: Command, limits: Limits, files: Files) -> Program:
    """Return a program with every language's settings, since a script may start any runtime."""
    pinned = {name: value for facts in FACTS for name, value in facts.pinned_environment.items()}
    threads = tuple(name for facts in FACTS for name in facts.housekeeping_threads)
    return Program(command, limits, files, pinned, DROPPED_ENVIRONMENT, threads)


def run_tool(host: Host, command: Command, files: Files, folder: str = ".") -> Recording:
    """Run a tool on these files, from one of their folders. Its errors are part of its output."""
    if folder != ".":
        command = ("sh", "-c", 'mkdir -p "$0" && cd "$0" && exec "$@"', f"./{folder}", *command)
    program = plain_program(command, BUILD_LIMITS, files)
    # With this header, a C++ engine asks the determinism hook for its seed.
    program = program.finding("CPLUS_INCLUDE_PATH", "random", our_file("c/engines.hpp"))
    return play_on_pipes(host, program, b"", merge=True)


def succeeded(recording: Recording) -> bool:
    """Return whether a tool ended well."""
    return recording.ending is Ending.EXITED and recording.status == 0


def tool_version(host: Host, tool: str) -> str | None:
    """Return the first line of `--version`. Raise HarnessError if the tool is not installed."""
    path = host.find(tool)
    if path.startswith("/") and path not in _versions:
        recording = run_tool(host, (tool, "--version"), {})
        _versions[path] = first_line(decode(recording.replies[0])) if succeeded(recording) else ""
    return _versions.get(path) or None


@dataclass(frozen=True)
class Flags:
    """A change to every run of one language's compilers."""

    language: str = ""
    added: Command = ()
    dropped: tuple[str, ...] = ()  # shell patterns


def _with_shims(host: Host, command: Command, files: Files, flags: Flags) -> tuple[Command, Files]:
    """Return the command that builds through the shims, and the files that it adds or changes."""
    folder = f"{host.seen_as(host.work)}/{_FOLDER}"
    named = set(map(os.path.normpath, _WORD.findall(" ".join(command))))
    scripts = {
        name: decode(file.content)
        for name, file in files.items()
        if is_project_file(name) or (name in named and file.content.startswith(b"#!"))
    }
    words = {word for text in (*command, *scripts.values()) for word in _WORD.findall(text)}
    words |= {name for facts in FACTS for name in facts.compilers}
    compilers = {}  # each that is installed, and the name of its shim
    for word in filter(language_compiled_by, words):
        with suppress(HarnessError, OSError):
            if "/" not in word or (os.path.isabs(word) and shutil.which(word)):
                host.find(word)
                compilers[word] = _shim_name(word)

    def shimmed(text: str) -> str:  # a full path would go round the PATH
        return _WORD.sub(lambda w: compilers.get(w[0], w[0]) if w[0][0] == "/" else w[0], text)

    changed = {}
    for word, name in compilers.items():
        own = flags if language_compiled_by(word) is languages().get(flags.language) else Flags()
        text = _SHIM.format(
            name=shlex.quote(word),
            end=_END,
            log=shlex.quote(f"{folder}/log"),
            path=shlex.quote(os.path.dirname(host.find(word))),
            dropped="|".join(own.dropped) or "--no-such-option",
            added=shlex.join(own.added),
        )
        changed[f"{_FOLDER}/{name}"] = File(encode(text), executable=True)
    for name, text in scripts.items():
        if (new := shimmed(text)) != text:
            changed[name] = replace(files[name], content=encode(new))
    return ("sh", "-c", _LAUNCH, folder, *map(shimmed, command)), changed


def _shim_name(compiler: str) -> str:
    return compiler.replace("/", "_")


def _noted_compilations(host: Host, shims: Files) -> Iterator[Compilation]:
    """Yield what the shims saw in the build that just ended."""
    work, log = host.seen_as(host.work), decode(host.work.read(f"{_FOLDER}/log", 4 * MB) or b"")
    for run in log.split(f"\0{_END}\0"):
        with suppress(ValueError):  # the build could write anything there
            place, tool, *words = run.split("\0")
            folder, back = os.path.relpath(place, work), os.path.relpath(work, place)
            if f"{_FOLDER}/{_shim_name(tool)}" in shims and not folder.startswith(".."):
                yield Compilation((tool, *(word.replace(work, back) for word in words)), folder)


@dataclass(frozen=True)
class Built:
    """What one build gave, and the compiler runs that it made."""

    outcome: Build
    files: Files  # the folder after a build that worked
    compilations: tuple[Compilation, ...]


def build(
    host: Host, command: Command, files: Files, flags: Flags = Flags(), *, whole_log: bool = False
) -> Built:
    """Run a build command on these files."""
    host.find(command[0])
    changed: Files = {}
    if language := language_compiled_by(command[0]):
        words = (w for w in command if not any(fnmatchcase(w, each) for each in flags.dropped))
        launched = (*words, *flags.added)
    else:
        launched, changed = _with_shims(host, command, files, flags)
    warm = language and language.compiled_warm(host, plain_program(launched, BUILD_LIMITS, files))
    host, recording = warm or (host, run_tool(host, launched, {**files, **changed}))
    compilations = tuple([Compilation(command)] if language else _noted_compilations(host, changed))
    log = _without_our_paths(host, decode(recording.replies[0]))
    for tool in {each.command[0] for each in compilations}:
        log = log.replace(_shim_name(tool), tool)
    ok = succeeded(recording)
    found = None if ok else _ERROR.search(COLOUR.sub("", log))
    error = shorten(found[found.lastgroup or 0].strip(), 200) if found else ""
    log = _cut(log) if len(log) > _LONGEST_LOG and not whole_log else log
    if recording.ending in _STOPPED:
        stopped = f"The build {_STOPPED[recording.ending]} and was stopped."
        log, error = f"{log}\n{stopped}\n", error or stopped
    left = host.work.snapshot() | host.work.empty_folders() if ok else {}
    # The folder is returned as a build with no shims would have left it.
    kept = (name for name in left if not name.startswith(f"{_FOLDER}/"))
    made = {name: files[name] if name in changed else left[name] for name in kept}
    return Built(Build(ok, log, shlex.join(command), error=error), made, compilations)


def _without_our_paths(host: Host, log: str) -> str:
    work = host.seen_as(host.work)
    log = log.replace(f"{host.seen_as(host.temporary)}/{HIDDEN}/", "")
    log = log.replace(f"{work}/{_FOLDER}/", "").replace(f"{work}/", "")
    return re.sub(rf"{re.escape(host.seen_as(host.temporary))}/\w+(-\w+)?\.", "temporary.", log)


def _cut(log: str) -> str:
    """Shorten a log to its start, or to its first error if warnings fill the start."""
    error = log.find("error")
    start = log.rfind("\n", 0, error) + 1 if error > _LONGEST_LOG // 2 else 0
    opening = f"{CUT_MARK}\n" if start else ""
    return f"{opening}{log[start : start + _LONGEST_LOG]}\n{CUT_MARK}\n"


def first_error(build: Build, language: str, own: Files) -> Hint | None:
    """Return a hint on a failed build's first error. It names only the student's own lines."""
    if build.ok or not build.error:
        return None
    log = COLOUR.sub("", build.log).translate(_PLAIN_QUOTES)
    error = build.error.translate(_PLAIN_QUOTES)
    found = re.search(rf"{_PLACE}(?={re.escape(error.removesuffix('…'))})", log)
    file = os.path.normpath(found["file"] or found["script"]) if found else ""
    place = Place(file, int(found["line"] or found["at"])) if found and file in own else Place("")
    where = f" ({place})" if place.line else ""
    table = next((facts.build_advice for facts in FACTS if facts.name == language), {})
    advice = advice_for(log[found.end() :] if found else error, table)
    text = f"The first error{where} is: {error.removesuffix('.')}. {advice}".rstrip()
    return Hint("build-error", escape_controls(text), place.file, place.line)


# Preparing a submission or a command

_NATIVE = "c"  # it launches whatever needs no runtime that we know

_NEED_THE_USUAL_BUILD = ("./a.out", "java")
NO_CLS = "LETTERPROOF_NO_CLS"  # a variable
# What Windows programs ask of their console. Only `cls` has a bearing on what a person reads.
_WINDOWS_COMMANDS = {
    **dict.fromkeys(("pause", "color", "title", "chcp", "mode"), ""),
    "cls": f'[ "${NO_CLS}" ] || clear 2> /dev/null || true',
    "cmd": 'shift; exec sh -c "$*"',
    "timeout": r'case "$#$*" in 1* | */[tT]\ *) ;; *) PATH=${PATH#*:} exec timeout "$@" ;; esac',
}
_NO_SOURCE = f"no {ANY_LANGUAGE} source file was handed in"


def sources(names: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    """Return the names with these suffixes, as a compiler's arguments."""
    return [as_argument(name) for name in sorted(names) if name.endswith(suffixes)]


def as_argument(name: str) -> str:
    """Return a file's name such that it cannot pass for an option, or for a file of options."""
    return f"./{name}" if name.startswith(("-", "@", "+")) else name


def _expanded(command: Command, files: Files) -> Iterator[str]:
    """Yield the command's words, with each `*` matched against the files as a shell would."""
    paths = {name: PurePosixPath("/", name) for name in sorted(files) if not name.endswith("/")}
    for word in command:
        matches = (name for name in paths if "*" in word and paths[name].match(f"/./{word}"))
        yield from [as_argument(name) for name in matches] or [word]


def language_launching(command: Command) -> Language:
    """Return the language whose runtime the command starts, or else the one that needs none."""
    return language_run_by(command) or languages()[_NATIVE]


def program_for(command: Command, assignment: Assignment, files: Files) -> Program:
    """Return a command's program, with the options, limits and determinism of its language."""
    program = language_launching(command).launch(plain_program(command, assignment.limits, files))
    if assignment.windows is WindowsCommands.ALLOW:
        for name, script in _WINDOWS_COMMANDS.items():
            stand_in = File(f"#!/bin/sh\n{script}\n".encode(), executable=True)
            for spelling in (name, name.upper(), name.title()):
                program = program.finding("PATH", spelling, stand_in)
    pinned = Determinism(assignment.seed, assignment.clock, assignment.sleep, assignment.pinning)
    return replace(program, staging=ByLanguage(pinned))


def own_command(words: Sequence[str], base: Path | None, supplied: Collection[str]) -> Command:
    """Return the user's command, written for `base` or for here, made to work from any folder."""
    base = base or Path()
    first, *rest = words
    if "/" in first or (not shutil.which(first) and os.path.isfile(base / first)):
        first = os.path.abspath(base / first)
    if not shutil.which(first):
        if os.path.isfile(first):
            raise InputError(
                f"{words[0]} is not executable",
                f"Compile it, run chmod +x on it, or put its interpreter first: python3 {words[0]}",
            )
        raise InputError(f"no such program: {words[0]}", "Check its name, or build it first.")
    command = first, *with_files_found(rest, base, supplied)
    return language_launching(command).with_search_paths(
        command, base, lambda entry: os.path.abspath(base / entry)
    )


def with_files_found(words: Sequence[str], base: Path, supplied: Collection[str]) -> Command:
    """Make each word that names a file in `base` absolute, unless a case supplies that file."""
    return tuple(
        os.path.abspath(base / word)
        if os.path.normpath(word) not in supplied and os.path.isfile(base / word)
        else word
        for word in words
    )


def prepare(host: Host, assignment: Assignment, submission: Submission) -> Prepared:
    """Build a submission and find what to run, or raise UnclearSubmission."""
    if submission.executable:
        files = {**assignment.provide, **submission.files}
        return Prepared(program_for((f"./{submission.executable}",), assignment, files))
    sources = _sources(assignment, submission)
    if not assignment.calls:
        return _from_source(host, assignment, sources)
    added = driver_for(_NATIVE).companions(names_in_play(assignment, sources), sources)
    with_added = replace(assignment, provide={**assignment.provide, **added})
    prepared = _from_source(host, with_added, sources := {**sources, **added})
    # A main that uses a missing function must not cost the calls of the other functions.
    error = prepared.build.error if prepared.build else ""
    if not prepared.program and (edited := without_main(sources, error)):
        second = _from_source(host, with_added, {**sources, **edited})
        prepared = second if second.program else prepared
    return callable_as(prepared, assignment)


def _from_source(host: Host, assignment: Assignment, sources: Files) -> Prepared:
    run = assignment.run
    if assignment.build:
        return _prepared(host, assignment, sources, tuple(_expanded(assignment.build, sources)))
    if run and run[0] not in _NEED_THE_USUAL_BUILD:
        is_there = _target(run) in (None, *sources)
        project = None if is_there else _as_a_project(host, assignment, sources)
        return project or _unbuilt(host, assignment, sources, run)
    names = names_in_play(assignment, sources)
    if not (language := language_of(names)):
        raise UnclearSubmission(_NO_SOURCE)
    if not (command := language.usual_build(names)):
        run = run or _entry_point(language, host, assignment, sources, sources)
        return _unbuilt(host, assignment, sources, run)
    if (prepared := _prepared(host, assignment, sources, command)).program:
        return prepared
    if project := _as_a_project(host, assignment, sources):
        return project
    for command in language.other_builds(host, assignment, sources):
        if (prepared := _prepared(host, assignment, sources, command)).program:
            break
    return prepared


def rebuild(
    subject: Subject, *, added: Command = (), dropped: Command = (), edited: Files | None = None
) -> Prepared:
    """Repeat the same build for the same entry point, with some files replaced or added.

    Each run of the language's compiler gains the flags `added`, and loses those that match the
    shell patterns `dropped`. A later rebuild of the result keeps the files, but not the flags.
    """
    prepared = subject.prepared
    sources = {**prepared.sources, **(edited or {})}
    outcome = None
    files: Files = sources
    if command := prepared.build_command:
        flags = Flags(prepared.language, added, dropped)
        built = build(subject.host, command, _with_main(subject.assignment, sources), flags)
        outcome = built.outcome
        files = _with_folders(built.files, prepared.program.files if prepared.program else {})
    run = prepared.run_command
    works = run and (outcome is None or outcome.ok) and _target(run) in (None, *files)
    program = program_for(run, subject.assignment, files) if works else None
    prepared = replace(prepared, program=program, build=outcome, sources=sources)
    return callable_as(prepared, subject.assignment, added, dropped)


def _with_main(assignment: Assignment, sources: Files) -> Files:
    return driver_for(_NATIVE).with_main(sources) if assignment.calls else sources


def _entry_point(
    language: Language, host: Host, assignment: Assignment, sources: Files, built: Files
) -> Command:
    """Return the command that runs the program. What is only called needs none."""
    try:
        return language.entry_point(host, assignment, sources, built)
    except UnclearSubmission:
        if not assignment.calls:
            raise
        return driver_for(language.facts.name).stand_in


def _sources(assignment: Assignment, submission: Submission) -> Files:
    """Return the files to build. An old binary must never be graded, so only its folder stays."""
    files = {name: file for name, file in submission.files.items() if not is_leftover(name)}
    old = {name for name, file in files.items() if file.content.startswith(BINARY_MARKS)}
    own = {name: file for name, file in files.items() if name not in old and name[-1] != "/"}
    folders = [*files, *(f"{os.path.dirname(name)}/" for name in sorted(old) if "/" in name)]
    return _with_folders({**own, **assignment.provide}, folders)


def _with_folders(files: Files, names: Iterable[str]) -> Files:
    """Return the files with the empty folders among these names, unless a file is in the way."""
    paths = (PurePosixPath(name) for name in names if name.endswith("/"))
    free = (path for path in paths if not any(str(p) in files for p in (path, *path.parents)))
    return {**files, **{f"{path}/": File(b"") for path in free}}


def _as_a_project(host: Host, assignment: Assignment, sources: Files) -> Prepared | None:
    """Build with a Makefile or the like. Return None if that shows no sign of compiling."""
    names = names_in_play(assignment, sources)
    if not assignment.submit and language_of(assignment.provide):
        names = list(assignment.provide)  # a student's own project could leave those sources out
    for tool, command in project_builds(names):
        host.find(tool)
        prepared = _prepared(host, assignment, sources, command)
        if prepared.compilations or prepared.program:
            return prepared
    return None


def _unbuilt(host: Host, assignment: Assignment, sources: Files, run: Command) -> Prepared:
    target = _target(run)
    for name in filter(None, [target, *(w for w in run[1:] if w.endswith(SOURCE_SUFFIXES))]):
        if not os.path.isabs(name) and os.path.normpath(name) not in sources:
            raise UnclearSubmission(f"{name} is missing")
    sources = _with_executable(sources, target)
    language = language_run_by(run) or language_of(run) or language_of(sources)
    name = language.facts.name if language else ""
    failed = language.syntax_error(host, assignment, run, sources) if language else None
    program = None if failed else program_for(run, assignment, sources)
    return Prepared(program, failed, sources=sources, language=name, run_command=run)


def _prepared(host: Host, assignment: Assignment, sources: Files, command: Command) -> Prepared:
    """Build without the empty folders, and if that fails with them: Makefiles differ on this."""
    files = {name: file for name, file in sources.items() if not name.endswith("/")}
    prepared = _built(host, assignment, files, command)
    if not prepared.program and len(files) < len(sources):
        second = _built(host, assignment, sources, command)
        prepared = second if second.program else prepared
    if not (program := prepared.program):
        return prepared
    return replace(prepared, program=replace(program, files=_with_folders(program.files, sources)))


def _built(host: Host, assignment: Assignment, sources: Files, command: Command) -> Prepared:
    run = assignment.run
    if not run and "-o" in command[:-1]:
        run = (os.path.join(".", command[command.index("-o") + 1]),)
    target = _target(run or ("./a.out",))
    if target not in (*assignment.submit, *assignment.provide):
        sources = {name: file for name, file in sources.items() if name != target}
    if (script := _target(command)) and script not in sources:
        raise HarnessError(f"cannot run {command[0]}: no such file", 'List it under "provide".')
    sources = _with_executable(sources, script)
    built = build(host, command, _with_main(assignment, sources))
    outcome = built.outcome
    if re.search(r"(?m)^make.* Error 127$", outcome.log) and all(
        name in assignment.provide for name in filter(is_project_file, sources)
    ):
        raise HarnessError("the provided Makefile needs a missing program", outcome.log[-300:])
    tool = (built.compilations[0].command if built.compilations else command)[0]
    language = language_compiled_by(tool) or (run and language_run_by(run))
    language = language or language_of(names_in_play(assignment, sources))
    if not run:
        if not language:
            raise UnclearSubmission(_NO_SOURCE)
        run = _entry_point(language, host, assignment, sources, built.files) if outcome.ok else ()
    # Under any other build, a missing program is a mistake in the assignment's own commands.
    if outcome.ok and is_project_build(command) and _target(run) not in (None, *built.files):
        error = f"The build made no {run[0]}."
        outcome = replace(outcome, ok=False, log=f"{outcome.log}{error}\n", error=error)
    program = program_for(run, assignment, built.files) if outcome.ok else None
    name = language.facts.name if language else ""
    version = tool_version(host, tool)
    return Prepared(program, outcome, version, sources, name, command, run, built.compilations)


def _target(command: Command) -> str | None:
    """Return the file that a command starts, if it lies in the working folder."""
    return os.path.normpath(command[0]) if command and command[0].startswith("./") else None


def _with_executable(files: Files, name: str | None) -> Files:
    """Return the files with this one executable, since a script loses its mode in a zip."""
    return {n: replace(file, executable=True) if n == name else file for n, file in files.items()}
