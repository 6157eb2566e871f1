"""A submission's functions: their signatures, and the `driver` by which a `Language` calls them.

A driver is built when a case first needs it, for all of that case's batch. The hidden cases are
a batch of their own, so no program or build of a visible case ever holds their calls.
"""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from letterproof.languages import names_in_play, stem
from letterproof.languages.language import languages
from letterproof.languages.source import Source, read_all
from letterproof.languages.subject import Prepared
from letterproof.model.assignment import Assignment, Calls, Command
from letterproof.model.errors import HarnessError
from letterproof.model.files import Files
from letterproof.model.results import Build
from letterproof.model.text import encode
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Caller, Program

NAME = "LetterproofCalls"  # in a compiler's messages, the file that holds the calls
NO_MAIN = "There is no main program to run."
_ERROR = re.compile(rf"{NAME}(?:\.\w+)?:(\d+):(?:\S*:)? (?:error: |(?=undefined ref))(.*)")
_UNDECLARED = re.compile(r"implicit declaration of function '(\w+)'")
# The compiler must see its variables in later steps, so it cannot have a block of its own.
_DECLARATION = re.compile(
    r"(?:^|;) *(?!(?:delete|throw|new|else|do|assert)\b)"
    r"[\w:.]+(?: *<.*>)?(?:\[\])*[ *&]+[\w *&]*\w *[=;,({\[]"
)
_ONE_AT_A_TIME = threading.Lock()  # threads that play ahead share what is built


class Driver:
    """One language's way to make calls."""

    stand_in: Command = ("./a.out",)  # for a main program, where none is found
    failing: str  # the body of a main that prints the literal `@` and fails

    def has_main(self, source: Source) -> bool:
        """Return whether a file is, or may be, a program."""
        return bool(source.problem or source.captured("main"))

    def companions(self, names: Sequence[str], sources: Files) -> Files:
        """Return any file without which the usual build would have nothing to compile."""
        return {}

    def with_main(self, sources: Files) -> Files:
        """Return the sources such that they build, even if they have no main."""
        return sources

    def driver(self, host: Host, library: "Library", program: Program, calls: Calls) -> Program:
        """Return the program that makes these calls."""
        raise HarnessError("calls need source code in a language that can be called")


class CompiledDriver(Driver):
    """Has a function for each case. A call that does not compile ends only its own case."""

    # Each is one line, with `@` for the call, or else for the case's number.
    opening: str
    closing: str
    expression: str
    guarded: str  # around a step, to report its exception and go on
    void_error = "\0"  # what the compiler says if it cannot show an expression that has no value

    def home(self, library: "Library", calls: Calls) -> str:
        """Return where the calls must be compiled. Those of one place share a build."""
        return ""

    def missing(self, library: "Library", call: str) -> str:
        """Return the name of a missing function for which the language's own would answer."""
        return ""

    def spelled(self, library: "Library", call: str) -> str:
        """Return the call such that no overload of the language's own can answer it."""
        return call

    def build(
        self, host: Host, library: "Library", program: Program, cases: Sequence[Calls], code: str
    ) -> tuple[Build, Files]:
        """Compile the cases' code, which must start on line 1 of a file that is called `NAME`."""
        raise NotImplementedError

    def command(self, program: Program, built: Files) -> Command:
        """Return the command that runs the driver, but for the case's number."""
        return program.command

    def driver(self, host: Host, library: "Library", program: Program, calls: Calls) -> Program:
        with _ONE_AT_A_TIME:
            if calls not in library.built:
                batch = next((each for each in library.batches if calls in each), (calls,))
                home = self.home(library, calls)
                cases = [each for each in dict.fromkeys(batch) if self.home(library, each) == home]
                if not (built := self._built(host, library, program, cases)):
                    built = self._built(host, library, program, cases := [calls])
                assert built
                for number, each in enumerate(cases):
                    library.built.setdefault(each, (number, built))
        number, built = library.built[calls]
        # What the program's folder has gained since its build is kept.
        command = *self.command(program, built), str(number)
        return replace(program, command=command, files={**program.files, **built})

    def _built(
        self, host: Host, library: "Library", program: Program, cases: Sequence[Calls]
    ) -> Files | None:
        """Build until every call compiles or is refused. Return None if none can be blamed."""
        steps = [[self.spelled(library, call) for call in case] for case in cases]
        refusals: dict[int, str] = {}  # for the step after the last that a case has left
        for case, calls in enumerate(cases):
            for index, call in reversed(list(enumerate(calls))):
                if name := self.missing(library, call):
                    steps[case], refusals[case] = steps[case][:index], f"'{name}' is not defined"
        while True:
            lines = list(self._lines(steps, refusals))
            code = "".join(f"{text}\n" for text, _ in lines)
            outcome, built = self.build(host, library, program, cases, code)
            if outcome.ok:
                return built
            if not any(steps):
                raise HarnessError("the calls' driver does not build", outcome.error)
            blamed = _blamed(outcome.log, lines)
            if not blamed and len(cases) > 1:
                return None
            if not blamed and outcome.log.endswith(" and was stopped.\n"):
                raise HarnessError("the calls' driver was stopped as it was built", "Try again.")
            for (case, index), error in sorted((blamed or {(0, 0): outcome.error}).items())[::-1]:
                if self.void_error in error and not steps[case][index].endswith(";"):
                    steps[case][index] += ";"
                else:
                    steps[case], refusals[case] = steps[case][:index], error

    def _lines(
        self, cases: Sequence[Sequence[str]], refusals: Mapping[int, str]
    ) -> Iterator[tuple[str, tuple[int, int] | None]]:
        """Yield each line of code, with the case and the step that it comes from."""
        yield "", None  # for the language's own opening
        for number, case in enumerate(cases):
            yield self.opening.replace("@", str(number)), None
            for index, call in enumerate(case):
                is_statement = call.endswith(";")
                line = f'{call} lp_mark("nothing", "", "");'
                line = line if is_statement else self.expression.replace("@", call)
                declares = is_statement and _DECLARATION.search(call)
                yield line if declares else self.guarded.replace("@", line), (number, index)
            if number in refusals:
                yield f'lp_mark("refused", "", {literal(refusals[number])});', None
            yield self.closing, None


def _blamed(
    log: str, lines: Sequence[tuple[str, tuple[int, int] | None]]
) -> dict[tuple[int, int], str]:
    """Return the first error of each step that has one."""
    found: dict[tuple[int, int], str] = {}
    for line, error in _ERROR.findall(re.sub("[\u2018\u2019`]", "'", log)):
        error = re.sub(r" \[-W.*\]$", "", error)
        once = _UNDECLARED.match(error)  # gcc says that only the first time
        for number, (text, step) in enumerate(lines, 1):
            if step and (number == int(line) or (once and re.search(rf"\b{once[1]} *\(", text))):
                found.setdefault(step, error)
    return found


@dataclass(frozen=True)
class Library(Caller):
    """A build that works, as something to call."""

    prepared: Prepared  # with no program
    batches: tuple[tuple[Calls, ...], ...]
    names: tuple[str, ...]  # the files that count; the provided ones come last
    added: Command = ()  # to each run of the compiler
    dropped: Command = ()

    @cached_property  # not a field, which would count in the program's digest
    def built(self) -> dict[Calls, tuple[int, Files]]:
        """For each case that has a driver, its number there and the driver's folder."""
        return {}

    def driver(self, host: Host, program: Program, calls: Calls) -> Program:
        cold = replace(program, caller=None, warm_start=None)
        return driver_for(self.prepared.language).driver(host, self, cold, calls)


def driver_for(language: str) -> Driver:
    """Return a language's driver. That of a language with none cannot make calls."""
    return getattr(languages().get(language), "driver", Driver())


def callable_as(prepared: Prepared, assignment: Assignment, *flags: Command) -> Prepared:
    """Give the program the means to be called, if the assignment has calls."""
    if not assignment.calls or not prepared.program:
        return prepared
    own = (n for n in names_in_play(assignment, prepared.sources) if n not in assignment.provide)
    names = *own, *assignment.provide
    library = Library(replace(prepared, program=None, build=None), assignment.calls, names, *flags)
    return replace(prepared, program=replace(prepared.program, caller=library))


def is_library(sources: Files) -> bool:
    """Return whether the sources define functions, and are no program."""
    found = list(read_all(sources))
    is_program = any(driver_for(each.facts.name).has_main(each) for each in found)
    return not is_program and any(each.captured("defined") for each in found)


def without_main(sources: Files, error: str) -> Files:
    """Return those sources that have a main, with one in its place that only tells of the error."""
    message = literal(f"The program does not build: {error}")
    edited = {}
    for source in read_all(sources):
        if bodies := source.captured("main"):
            body = driver_for(source.facts.name).failing.replace("@", message)
            text = source.replaced({each: body + "\n" * each.text.count("\n") for each in bodies})
            edited[source.name] = replace(sources[source.name], content=encode(text))
    return edited


def literal(text: str) -> str:
    """Return a string literal that C and Java read alike."""
    return json.dumps(re.sub(r"[^ -~]", "?", text))


_ELEMENTS = {
    str: r"\b(str|[Ss]tring)\b|\bchar\b *(\*|\w+\[)",
    float: r"\b(float|[Dd]ouble)\b",
    int: r"\b(int|long|short|unsigned|size_t|Integer)\b",
}
_LIST = re.compile(r"[*\[]|\b(list|List|ArrayList|vector)\b")
_NOT_PLAIN = re.compile(
    r"(?i)\b(dict|\w*map|\w*set|tuple|optional|struct)\b|\.\.\.|\|"
    r"|[*\[<].*[*\[<]|^\*|(?<![>g\s])\s*&"  # nested; any number of values; a number by reference
)


@dataclass(frozen=True)
class Parameter:
    """A parameter as it is written, and the values that it takes."""

    name: str
    written: str
    element: type | None  # None where the source does not say
    is_list: bool
    is_length: bool = False  # of the list before it, which cannot tell its own


@dataclass(frozen=True)
class Function:
    """A function that needs no object."""

    language: str
    name: str  # as a call spells it
    parameters: tuple[Parameter, ...]
    body: str
    has_value: bool

    def calls(self, values: Sequence[object]) -> Calls:
        """Return the lines that call it. If it returns nothing, they then look at its lists."""
        before, arguments, after = [], [], []
        for each, value in zip(self.parameters, values, strict=True):
            text, name = json.dumps(value), each.name
            is_buffer = bool(re.match(r"char\b", each.written))
            if self.language == "python" and isinstance(value, list) and not self.has_value:
                before.append(f"{name} = {text}")
            elif self.language != "python" and isinstance(value, list):
                items = text[1:-1]
                is_object = "List" in each.written
                made = f"new ArrayList<>(List.of({items}))" if is_object else f"{{{items}}}"
                variable = re.sub(r"\bconst\b|&", "", each.written).strip()
                variable = re.sub(r"\s*\*\s*(\w+)|(\w+)\s*\[\w+\]", r" \1\2[]", variable)
                before.append(f"{' '.join(variable.split())} = {made};")
            elif is_buffer or re.match(r"(std::)?string\s*&", each.written):
                before.append(f"{f'char {name}[100]' if is_buffer else f'string {name}'} = {text};")
            else:
                arguments.append(text + "f" * (self.language == "java" and "float" in each.written))
                continue
            arguments.append(name)
            is_array = self.language == "c" and isinstance(value, list) and "<" not in each.written
            after += [f"{name}[{n}]" for n in range(text.count(",") + 1)] if is_array else [name]
        call = f"{self.name}({', '.join(arguments)})"
        if self.has_value:
            return *before, call
        return *before, call + ";" * (self.language != "python"), *after


def functions_in(source: Source) -> Iterator[Function]:
    """Yield the functions that a case could call, in order."""
    language, names = source.facts.name, source.captured("defined")
    for whole in source.captured("function"):
        name = next((each for each in names if whole.start <= each.start < whole.end), whole)
        head = source.code[source.code.rfind("\n", 0, whole.start) + 1 : name.start]
        found = re.match(r"(?s)\s*\(([^()]*)\)(.*)", source.code[name.end : whole.end])
        braces = [each.text for each in source.tokens if each.start < name.start]
        depth, is_static = braces.count("{") - braces.count("}"), "static" in head.split()
        is_public = {
            "python": head == "def " and not name.text.startswith("_"),
            "java": is_static and "private" not in head and depth == 1,
        }.get(language, not (is_static or depth or head.endswith("::")))
        parameters = _parameters(found[1], language) if found else None
        if found and is_public and name.text != "main" and parameters is not None:
            has_value = bool(re.search(r"\breturn *[^\s;]", found[2]))
            owner = f"{stem(source.name)}." if language == "java" else ""
            yield Function(language, owner + name.text, parameters, found[2], has_value)


def _parameters(text: str, language: str) -> tuple[Parameter, ...] | None:
    """Return those that have no default, or None if one takes some other kind of value."""
    found: list[Parameter] = []
    lacks_length = False
    for written in (each.strip() for each in text.split(",")):
        if written in ("", "void") or "=" in written:
            continue
        element = next((e for e, sign in _ELEMENTS.items() if re.search(sign, written)), None)
        is_untyped = language == "python" and re.fullmatch(r"\w+(: *list)?", written)
        is_text = language == "c" and bool(re.search(r"\bchar\b", written))
        if _NOT_PLAIN.search(written) or not (element or is_untyped):
            return None
        names = re.findall(r"[A-Za-z_]\w*", re.sub(r"\[.*\]", "", written))
        is_list = bool(_LIST.search(written)) and not is_text
        if lacks_length and (is_list or element is not int):
            return None
        name = names[0 if language == "python" else -1]
        found.append(Parameter(name, written, element, is_list, lacks_length))
        lacks_length = is_list and language == "c" and "<" not in written
    return None if lacks_length else tuple(found)
