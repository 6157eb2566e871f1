"""Finding crashes and memory errors in C and C++, by playing cases under a sanitizer."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from letterproof.channels.play import play
from letterproof.languages.c import FACTS
from letterproof.languages.c.builds import IN_THE_WAY, compiled, is_compiler, require_all_seen
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import CannotCheck, Finding, Place, Subject, advice_for
from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB, Files
from letterproof.model.text import decode, first_line
from letterproof.model.transcript import Ending, Recording, Script
from letterproof.sandbox.program import Program

_FRAME_FORMAT = "@frame %n %l %s @in %f"
_FRAME = re.compile(r"(?m)^@frame (\d{1,4}) (\d{1,9}) (.{0,4096}?) @in (.*)")
_START = re.compile(r"ERROR: AddressSanitizer: |: runtime error: ")

# The replay must get past a harmless error to reach the crash, so no check may be fatal.
_FLAGS = ("-g", "-O0", "-w", "-U_FORTIFY_SOURCE", "-fsanitize-recover=address")
_SHARED_OPTIONS = f"color=never:stack_trace_format='{_FRAME_FORMAT}'"
_OPTIONS = "halt_on_error=0:allocator_may_return_null=1:print_legend=0"
_OPTIONS_FOR_CRASHES = (
    "handle_abort=1:handle_sigill=1:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0"
    ":malloc_context_size=0"
)

# Patterns for a report's summary, each with what the program then does. The first that fits holds.
_OVERFLOW = r"[\w-]*buffer-(?:over|under)flow.*\n(\w+)"
_MISUSES = {
    "attempting double-free": "frees memory that was already freed",
    "attempting free": "frees a pointer that did not come from malloc or new",
    r"index (-?\d+) out of bounds for type '.*?\[(0|\*)\]": r"uses index \1, outside the array",
    r"index (-?\d+) out of bounds for type '.*?\[(\d+)\]": r"uses index \1 of an array of size \2",
    ".*use-after-free": "uses memory that was already freed",
    f"heap-{_OVERFLOW}": r"\1 outside the memory that was allocated",
    rf"{_OVERFLOW} (\w+)": r'\1 outside the array "\2"',
    _OVERFLOW: r"\1 outside an array",
}
# Not stack-overflow, since the sanitizer's own frames are larger.
_MEMORY_ERRORS = _MISUSES | {
    "leak": "allocates memory that it never frees",
    "stack-use-after": "uses a variable after the end of its block",
    "alloc-dealloc-mismatch": "mixes up free, delete and delete[]",
    "new-delete-type-mismatch": "deletes an object as another type, with no virtual destructor",
    r"\w+-param-overlap": "copies between blocks of memory that overlap",
    "negative-size-param": "gives a function a negative size",
    "SEGV|BUS|unknown-crash": "uses an invalid address",
}
_CRASHES = {
    "division of .* by -1": "divides the smallest integer by -1",
    "FPE": "divides by zero",
    "ILL": "reaches an invalid instruction; check that the function returns its value",
    **_MISUSES,
    "stack-overflow": "ran out of stack, through endless recursion or a very large local array",
    r".*\nwrites.*\n.*scanf": "gives scanf a bad address; put & before each variable that is no"
    " pointer or array",
    r"SEGV.*address 0x0+\w{3} .*\nreads.*\n(.*_)?f(scanf|printf|get.|put.|read|write|close|eof)$": (
        "uses a NULL pointer; check whether fopen failed"
    ),
    ".*null pointer|SEGV.*address 0x0+ ": "uses a NULL pointer",
    "SEGV|BUS": "uses an invalid address, or writes to a string literal; check that each pointer"
    " is set and each index in range",
    r"ABRT.*\n.*\n(?!.*chk_fail)": "is aborted, as by a failed assert or an uncaught exception",
}
_BAD_ADDRESS = ("SEGV", "BUS", "stack-overflow")  # the one may be the other, in a replay
_FATAL = (*_BAD_ADDRESS, "FPE", "ABRT", "ILL")

_LEAK_CHECK = ".leaks.o"  # no submission holds a dot-file
_LOG, _LEAK = ".sanitizer", "leak\n"
# The stack must be the real one, for the leak check to find the pointers on it.
_OPTIONS_FOR_LEAKS = "detect_stack_use_after_return=0:detect_odr_violation=0:quarantine_size_mb=64"
_FLAGS_FOR_LEAKS = ("-fsanitize=address", "-Wl,--wrap=main,--wrap=exit", "-xnone")
_FINISHED = (Ending.WAITING, Ending.EXITED, Ending.SIGNALLED)


@dataclass(frozen=True)
class Report:
    """One error that a sanitizer reported."""

    # Three lines: the error; "reads" or "writes", and any array's name; what the student called.
    summary: str
    own: list[Place]  # the calls in the student's files, innermost first
    paths: list[str]  # of every frame that has a line


def _reports_in(output: str, subject: Subject) -> list[Report]:
    reports = []
    for text in _START.split(output)[1:]:
        own, paths, callee = list[Place](), list[str](), ""
        for index, (number, line, path, function) in enumerate(_FRAME.findall(text)):
            if index and number == "0":  # a second stack says where the memory came from
                break
            paths += [path] if int(line) else []
            if int(line) and (file := subject.own_file(path)):
                own.append(Place(file, int(line)))
            elif not own:
                callee = function
        verb = "writes" if re.search(r"WRITE (of size|memory access)", text) else "reads"
        named = re.search(r"'(\w+)' \(line \d+\) <==|global variable '(\w+)'", text)
        array = named[1] or named[2] if named else ""
        reports.append(Report(f"{first_line(text)}\n{verb} {array}\n{callee}", own, paths))
    return reports


def _cause(report: Report, every: Sequence[Report], table: Mapping[str, str]) -> str:
    """Return the sentence of the first pattern that fits any report on this one's line."""
    alike = [other.summary for other in every if other.own[:1] == report.own[:1]]
    fits = (advice_for(summary, {key: table[key]}) for key in table for summary in alike)
    return next(filter(None, fits), "")


def for_crashes(subject: Subject) -> Program | None:
    """Return the program rebuilt to report its crashes, or None if it does not build that way."""
    program = sanitized(subject, ("-fsanitize=address,undefined", "-fno-sanitize=return"))
    return program and with_options(program, _OPTIONS_FOR_CRASHES)


def sanitized(subject: Subject, flags: Command, files: Files | None = None) -> Program | None:
    """Rebuild with these flags and files added, and with limits that leave room for a sanitizer."""
    if subject.prepared.language != FACTS.name or not subject.prepared.compilations:
        return None
    program = rebuild(subject, added=(*flags, *_FLAGS), dropped=IN_THE_WAY, edited=files).program
    if not program or not program.limits.sanitized:
        return None
    limits = program.limits
    roomier = replace(
        limits,
        cpu=4 * limits.cpu + 5,
        wall=2 * limits.wall + 10,
        memory=2 * limits.memory + 512 * MB,
        output=limits.output + MB,
    )
    program = program.with_variables({"UBSAN_OPTIONS": f"print_stacktrace=1:{_SHARED_OPTIONS}"})
    return with_options(replace(program, limits=roomier), f"{_OPTIONS}:{_SHARED_OPTIONS}")


def with_options(program: Program, options: str) -> Program:
    """Return the program with more options for AddressSanitizer, which override its own."""
    own = program.environment["ASAN_OPTIONS"]
    return program.with_variables({"ASAN_OPTIONS": f"{own}:{options}"})


def site_in(replay: Recording, subject: Subject, signal_name: str) -> tuple[Place, str] | None:
    """Return a crash's place and a sentence on it, from a replay under the sanitizer."""
    name = signal_name.removeprefix("SIG")
    # A screen holds only the end of a report.
    shown = replay.replies if replay.errors == replay.stderr else ()
    reports = _reports_in(decode(b"".join((*shown, replay.errors))), subject)
    last = reports[-1] if reports and reports[-1].summary.startswith(_FATAL) else None
    if name not in _FATAL or (replay.ending is Ending.SIGNALLED and not last):
        return None
    # The C library aborts at a bad free, where the replay carries on.
    freed = (r for r in reports if name == "ABRT" and r.summary.startswith("attempting"))
    signs = _BAD_ADDRESS if name in _BAD_ADDRESS else name
    crash = next(freed, last if last and last.summary.startswith(signs) else None)
    if crash and crash.own and (cause := _cause(crash, reports, _CRASHES)):
        # The stack runs out at any line, but the call that repeats is the one to look at.
        calls = crash.own if crash.summary.startswith("stack-overflow") else crash.own[:1]
        [(at, _)] = Counter(calls).most_common(1)
        return at, f"It crashed at line {at.line} of {at.file}, where it {cause}."
    # Damaged memory crashes a program later, or under a sanitizer not at all.
    for report in reversed(reports) if name not in ("FPE", "ILL") else ():
        damages = report is not last and re.match(r".*(use-after-free|\nwrites)", report.summary)
        if damages and report.own and (cause := _cause(report, reports, _MISUSES)):
            at = report.own[0]
            return at, f"The likely cause is at line {at.line} of {at.file}, where it {cause}."
    return None


def memory_errors(subject: Subject, scripts: Sequence[Script]) -> Iterator[list[Finding]]:
    """Yield the memory errors that each script shows, in turn, or raise CannotCheck."""
    program = _watched(subject)
    for script in scripts:
        ending, reports = _reports(subject, program, script)
        if any(report.summary.startswith(_LEAK) for report in reports):
            # Only the slow way of noting a stack sees through the C library, as from getline.
            slow = with_options(program, "fast_unwind_on_malloc=0")
            slow_ending, slow_reports = _reports(subject, slow, script)
            reports = slow_reports if slow_ending is ending else reports
        yield list(dict.fromkeys(filter(None, (_finding(subject, each) for each in reports))))
        if ending not in _FINISHED:
            raise CannotCheck("the program reached a limit while its memory was being watched")
    require_all_seen(subject)


def _watched(subject: Subject) -> Program:
    host = subject.host
    tools = (each.command[0] for each in subject.prepared.compilations)
    if not (compiler := next(filter(is_compiler, tools), None)):
        raise CannotCheck("the build ran no C or C++ compiler that could be seen")
    try:
        check = compiled("probes/leaks.c", "-c", "-g", "-O1")
    except HarnessError:
        raise CannotCheck("it needs Linux, with gcc or clang") from None
    flags = (*_FLAGS_FOR_LEAKS, f"{host.seen_as(host.work)}/{_LEAK_CHECK}")
    if not (program := sanitized(subject, flags, {_LEAK_CHECK: check})):
        raise CannotCheck(
            "the program does not build with -fsanitize=address;"
            f" check that the sanitizer library of {compiler} is installed"
        )
    log = f"{host.seen_as(host.temporary)}/{_LOG}"
    return with_options(program, f"{_OPTIONS_FOR_LEAKS}:log_path='{log}'")


def _reports(subject: Subject, program: Program, script: Script) -> tuple[Ending, list[Report]]:
    ending = play(subject.host, program, script).ending
    written = subject.host.temporary.snapshot()
    log = "".join(decode(written[name].content) for name in written if name.startswith(_LOG))
    if "@watching" not in log:
        raise CannotCheck("the sanitizer does not start on this machine")
    if "@no-lines" in log:
        raise CannotCheck("the sanitizer cannot read line numbers; clang needs llvm-symbolizer")
    return ending, _reports_in(log, subject)


def _finding(subject: Subject, report: Report) -> Finding | None:
    """Return a report's error if the student's function was running, or nobody else's was."""
    if not (what := advice_for(report.summary, _MEMORY_ERRORS)):
        return None
    is_leak, provided = report.summary.startswith(_LEAK), subject.assignment.provide
    if report.own:
        return Finding(report.own[0], what, is_leak)
    is_others = is_leak or any(subject.file_at(path) in provided for path in report.paths)
    return None if is_others else Finding(Place(""), what)
