"""What letterproof can do with Python: run it, call it, hook into it, and read its tracebacks."""

import ast
import builtins
import io
import json
import os
import re
import shlex
import sys
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent

from letterproof.languages import is_test, names_in_play, stem
from letterproof.languages.c.builds import can_preload, preloaded
from letterproof.languages.c.language import LANGUAGE as C
from letterproof.languages.calls import NO_MAIN, Driver, Library
from letterproof.languages.language import Language, Packed, our_file, zip_behind
from letterproof.languages.preparing import as_argument, run_tool, sources, succeeded
from letterproof.languages.python import FACTS
from letterproof.languages.python.rules import PythonInspector
from letterproof.languages.python.safe_list import is_safe_to_fork
from letterproof.languages.python.syntax import INTERPRETER, main_file, parse, valid_among
from letterproof.languages.source import Source, Spelling, holds_specifier, read
from letterproof.languages.subject import Place, Subject, Trace
from letterproof.model.assignment import Assignment, Calls, Command, Determinism
from letterproof.model.errors import HarnessError
from letterproof.model.files import File, Files
from letterproof.model.results import Build
from letterproof.model.text import decode, encode, shorten
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import HIDDEN, Program, WarmStart

# Run by the student's interpreter, since what is valid depends on its version. It follows only the
# imports that every run makes: one in a function, an `if` or a `try` may never matter.
_FIRST_ERROR = """\
import ast, os, sys
top, pending = os.path.dirname(sys.argv[1]), sys.argv[1:]
for name in pending:
    with open(name, "rb") as file:
        source = file.read()
    try:
        compile(source, name, "exec")
    except SyntaxError as error:
        import json, traceback
        error._metadata = None  # or else the log has a guess at a keyword in place of the message
        log = "".join(traceback.format_exception_only(type(error), error))
        print(json.dumps([os.path.normpath(name), log, error.msg]))
        break
    for node in ast.parse(source).body if b"sys.path" not in source else ():
        if isinstance(node, (ast.Import, ast.ImportFrom)) and not getattr(node, "level", 0):
            modules = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            for module in modules:
                path = os.path.join(top, *module.split("."))
                is_hidden = module in getattr(sys, "stdlib_module_names", sys.modules)
                if os.path.isfile(path + ".py") and not (is_hidden or os.path.isdir(path)):
                    pending += [path + ".py"] * (path + ".py" not in pending)
"""

_REVEALS = (
    "It is Python bytecode, with no comments, and runs only under Python {version}."
    " The dis module shows all its names, texts and logic, and a decompiler may rebuild it."
)
# Run by the sample's own interpreter, since bytecode belongs to one version.
_COMPILE = """\
import ast, importlib.util, marshal, sys
texts = {name: open(name, "rb").read() for name in sys.argv[1:]}
shows_docstrings = any(b"__doc__" in text for text in texts.values())
for name, text in texts.items():
    tree = ast.parse(text, name)
    for node in () if shows_docstrings else ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    with open(name + "c", "wb") as file:
        code = compile(tree, name, "exec")
        file.write(importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
print("%d.%d" % sys.version_info[:2], end="")
"""
_MAIN = """\
import marshal, os, sys, types
if "%d.%d" % sys.version_info[:2] != {version!r}:
    sys.exit("This sample runs only under Python {version}.")
code = marshal.loads(__loader__.get_data("code/" + {main!r} + "c")[16:])
sys.path[0] = os.path.join(sys.path[0], "code", os.path.dirname({main!r}))
sys.argv[0] = {main!r}
launcher, main = sys.modules["__main__"], types.ModuleType("__main__")
sys.modules["__main__"], main.__file__ = main, os.path.abspath({main!r})
exec(code, vars(main))
"""

# Since 3.14, workers come from a server, which needs a socket. This stands in for the module until
# it is imported, and has them forked as before.
_STARTS_WORKERS = re.compile(rb"multiprocessing|ProcessPool")
_FORKING = b"""\
import os, sys
sys.path.remove(os.path.dirname(__file__))
del sys.modules[__name__]
from multiprocessing import context
if context._default_context._default_context._name == "forkserver":
    context._default_context._default_context = context.ForkContext()
"""

# Python's own starts at the top of the main thread. The margin is an exception group's.
_TRACEBACK = re.compile(
    r"(?:  \+ Exception Group )?Traceback \(most recent call last\):\n"
    r'(?P<frames>(?:  \|)? +File "[^\n]*, in (?:<module>|_run_module_as_main)\n'
    r"(?:(?:  \|)?  +(?!\| \S).*\n)*)"
    r"(?:  \| )?(?P<kind>[\w.<>]+)(?:: (?P<message>.*))?\n"
)
_FRAME = re.compile(
    r'(?m)^[ |]+File "(.*)", line (\d{1,9})(?:, in .*)?\n(?:(?:  \|)? {4,5}(\S.*)\n)?'
)
_PRINTS_TRACES = re.compile(rb"\b(?:traceback|exc_info|excepthook|exception\s*\()")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class HaltedInSite(WarmStart):
    """Starts Python once, and forks it for each case. See warm_hook.py."""

    def suits(self, program: Program) -> bool:
        python, script = (*program.command, "")[:2]
        code = tuple(
            (name, file.content)
            for name, file in program.files.items()
            if name.endswith((".py", ".pyc", ".so")) or name == os.path.normpath(script)
            if file.content != our_file("python/probes.py").content
        )
        return (
            (os.path.isabs(python) or "/" not in python)
            and os.path.normpath(script) in program.files
            and not script.startswith("-")
            # The working folder is its home, where ~/.local or .python-version would count.
            and not any(name.startswith((".local", ".py")) for name in program.files)
            and not {"PYTHONPATH", "LD_PRELOAD"} & program.environment.keys()
            and all(n == "sitecustomize.py" or f.executable for n, f in program.hidden.items())
            and is_safe_to_fork(code)
        )

    def serving(self, program: Program) -> Program:
        start = f"start_up({program.limits.memory // 2})\n"  # so that what fits here fits cold
        hook = File(our_file("python/warm_hook.py").content + start.encode())
        fixed = {n: v for n, v in program.environment.items() if not n.startswith("LETTERPROOF_")}
        bare = Program(program.command[:2], program.limits, {}, fixed, program.unset)
        return bare.finding("PYTHONPATH", "sitecustomize.py", hook)


def _name_of(path: str, files: Files) -> str:
    """Return the longest end of the path that names one of the files."""
    parts = [part for part in path.split("/") if part != "."]
    ends = ("/".join(parts[index:]) for index in range(len(parts)))
    is_library = re.search(r"/lib(64)?/(python|pypy)[\d.]*/", path)
    return path if is_library else next((end for end in ends if end in files), path)


def _quotes(quoted: str, place: Place, files: Files) -> bool:
    """Return whether a traceback quotes the line that it names, as a made-up one does not."""
    lines = files[place.file].content.splitlines()[place.line - 1 : place.line]
    # The encodings may differ, and Python quotes nothing if it cannot find the file again.
    plain = [re.sub(rb"[^!-~]", b"", line) for line in (quoted.encode("ascii", "ignore"), *lines)]
    if not quoted:
        return not any(b"Traceback (most" in file.content for file in files.values())
    return len(plain) == 2 and plain[0] == plain[1]


def _may_be_handled(kind: str, place: Place, files: Files) -> bool:
    """Return whether a handler may have printed the traceback and exited, which looks the same."""
    sources = (file.content for name, file in files.items() if name.endswith(FACTS.suffixes))
    if not any(map(_PRINTS_TRACES.search, sources)):
        return False
    source = read(place.file, files[place.file].content, FACTS)  # it may be too new for our `ast`
    if source.problem or source.captured("unread"):
        return True
    return any(_catches(handler, kind) for handler in _handlers_around(place.line, source))


def _handlers_around(line: int, source: Source) -> Iterator[str]:
    """Yield the code of each `except` clause that guards a line."""
    for body in source.captured("tried"):
        if source.place(body.start).line <= line <= source.place(end := body.end).line:
            for part in source.captured("part_of_try"):
                is_next = part.start >= end and not source.code[end : part.start].strip()
                if is_next and part.text.startswith("except"):
                    yield source.code[part.start : (end := part.end)]


def _catches(handler: str, kind: str) -> bool:
    """Return whether a handler catches this exception. An unknown class counts as a yes."""
    head, _, body = handler.replace("\r", "").partition(":")
    if f"\n{dedent(body)}".rstrip().endswith("\nraise"):
        return False
    raised = getattr(builtins, kind, None)
    named = re.findall(r"[\w.]+", re.sub(r"^except|\bas\s.*", "", head))
    caught = [getattr(builtins, name, object) for name in named]
    if not caught or not isinstance(raised, type):
        return True
    return any(not isinstance(each, type) or issubclass(raised, each) for each in caught)


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return not re.search(r"\b(input|print|stdin)\b", ast.unparse(node))
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, _DEFINITIONS)


class PythonDriver(Driver):
    """Runs calls_driver.py, which is given only one case's calls."""

    stand_in = ("python3", "-c", f"raise SystemExit({NO_MAIN!r})")

    def has_main(self, source: Source) -> bool:
        tree = parse(encode(source.text))
        return not tree or not all(map(_only_defines, tree.body))

    def driver(self, host: Host, library: Library, program: Program, calls: Calls) -> Program:
        names = [name for name in library.names if name.endswith(FACTS.suffixes)]
        names = [name for name in names if not is_test(name)] or names
        hidden = {
            "calls/driver.py": our_file("python/calls_driver.py"),
            "calls/case.json": File(json.dumps([names, calls]).encode()),
        }
        python = program.command[0] if INTERPRETER.search(program.command[0]) else "python3"
        command = python, f"../tmp/{HIDDEN}/calls/driver.py"
        return replace(program, command=command).hiding(hidden)


class Python(Language):
    facts = FACTS
    inspector = PythonInspector
    driver = PythonDriver()
    warm_start = HaltedInSite()
    valid_among = staticmethod(valid_among)

    def reads_only_utf8(self, source: bytes, assignment: Assignment) -> bool:
        plain = io.BytesIO(source.decode("ascii", "ignore").encode())
        try:
            return tokenize.detect_encoding(plain.readline)[0] == "utf-8"
        except SyntaxError:  # it declares an encoding that does not exist
            return False

    def after_renaming(self, files: Files, given: str, wanted: str) -> Files:
        if stem(given) in sys.stdlib_module_names or not stem(wanted).isidentifier():
            return {}
        old, new = os.fsencode(stem(given)), os.fsencode(stem(wanted))
        start = rb"(?m)^([ \t]*(?:from|import(?: [\w. ]+,)*) +)"
        imported = re.compile(start + re.escape(old) + rb"(?![\w.])( +(?:as|import)\b)?")

        def renamed(match: re.Match[bytes]) -> bytes:
            return match[1] + new + (match[2] or b" as " + old)

        return {
            name: replace(file, content=imported.sub(renamed, file.content))
            for name, file in files.items()
            if name.endswith(FACTS.suffixes) and name != wanted
        }

    def syntax_error(
        self, host: Host, assignment: Assignment, run: Command, sources: Files
    ) -> Build | None:
        python, *words = run
        script = next((word for word in words if not word.startswith("-")), "")
        is_source = script.removeprefix("./") in sources and script.endswith(FACTS.suffixes)
        if not self.runs(run) or not is_source:
            return None
        command = (python, "-I", "-S", "-W", "ignore", "-c", _FIRST_ERROR, script)
        recording = run_tool(host, command, sources)
        if not succeeded(recording) or not recording.replies[0].startswith(b"["):
            return None  # whatever else is wrong, the cases will show
        name, log, error = json.loads(decode(recording.replies[0]))
        if name in assignment.provide:
            raise HarnessError(f"the provided {name} has a syntax error: {error}", "Correct it.")
        return Build(False, shorten(log, 4000), shlex.join(run), error=shorten(error, 200))

    def entry_point(
        self, host: Host, assignment: Assignment, sources: Files, built: Files
    ) -> Command:
        names = [n for n in names_in_play(assignment, sources) if n.endswith(FACTS.suffixes)]
        main = main_file({name: sources[name] for name in names}, assignment.provide, host)
        return "python3", as_argument(main)

    def runs(self, command: Command) -> bool:
        return bool(INTERPRETER.fullmatch(os.path.basename(command[0])))

    def launch(self, program: Program) -> Program:
        code = (f.content for name, f in program.files.items() if name.endswith(FACTS.suffixes))
        if any(map(_STARTS_WORKERS.search, code)):
            program = program.hiding({"forking/multiprocessing.py": File(_FORKING)})
            program = program.with_variables({"PYTHONPATH": f"../tmp/{HIDDEN}/forking"})
        return C.launch(program)  # the interpreter is a C program

    def with_determinism(self, program: Program, determinism: Determinism) -> Program:
        """Return the program with determinism_hook.py, which needs no compiler."""
        if determinism.clock is not None and can_preload():
            program = preloaded(program, "determinism")  # for sqlite3, and commands that it runs
        hook = our_file("python/determinism_hook.py")
        return program.finding("PYTHONPATH", "sitecustomize.py", hook)

    def without_source(self, subject: Subject) -> Packed | None:
        files = subject.prepared.sources
        python, *words = subject.prepared.run_command
        if not words or (main := os.path.normpath(words[0])) not in files:
            return None
        wanted = {*subject.own_sources(FACTS.suffixes), *subject.assignment.provide}
        command = (python, "-I", "-S", "-W", "ignore", "-c", _COMPILE)
        recording = run_tool(subject.host, (*command, *sources(wanted, FACTS.suffixes)), files)
        made = subject.host.work.snapshot()
        if not succeeded(recording) or f"{main}c" not in made:
            return None
        version = decode(recording.replies[0])
        members = {f"code/{name}": file.content for name, file in made.items() if name not in files}
        members["__main__.py"] = _MAIN.format(version=version, main=main).encode()
        content = zip_behind("#!/usr/bin/env python3\n", members)
        return Packed(content, ("python3",), tuple(words[1:]), _REVEALS.format(version=version))

    def uncaught(self, text: str, program: Program) -> Trace | None:
        """Return the last traceback in the text, unless the program may have printed it itself."""
        *_, found = None, *_TRACEBACK.finditer(text)
        if not found:
            return None
        kind, message, files = found["kind"], found["message"] or "", program.files
        every = _FRAME.findall(found["frames"])
        frames = [(Place(_name_of(path, files), int(line)), quoted) for path, line, quoted in every]
        frames = [f for f in frames if f[0].file in files or f[0].file in program.command]
        if not frames:
            return None
        top, quoted = frames[0]
        has_source = top.file in files
        if has_source and (not _quotes(quoted, top, files) or _may_be_handled(kind, top, files)):
            return None
        places = tuple(place for place, _ in reversed(frames))
        return Trace(found.start(), kind, message, places, kind == "MemoryError", has_source)

    def spelling(self, literal: str, call: str, after: Sequence[str]) -> Spelling:
        quote = literal[-1]
        prefix = literal[: literal.find(quote)].lower()
        quotes = 3 if literal.startswith(quote * 3, len(prefix)) else 1
        return Spelling(
            quote,
            len(prefix) + quotes,
            quotes,
            is_raw="r" in prefix,
            has_specifiers="f" not in prefix and (after[0] == "%" or holds_specifier(literal)),
            has_fields="f" in prefix or tuple(after) == (".", "format") or "{}" in literal,
            prints_utf8=True,
        )


LANGUAGE = Python()
