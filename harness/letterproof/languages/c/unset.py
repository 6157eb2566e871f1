"""Choosing what a C or C++ program finds in memory that it has not set."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from letterproof.languages.building import COLOUR
from letterproof.languages.c.facts import FACTS
from letterproof.languages.c.tracing import IN_THE_WAY
from letterproof.languages.c.world import can_preload, probe
from letterproof.languages.comments import without_comments
from letterproof.languages.findings import Finding, Place
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import Subject
from letterproof.languages.unset import Fillings, Reach
from letterproof.model.text import decode
from letterproof.sandbox.program import HIDDEN, Program

_FILLER = "filler.so"
_OLD_CLANG = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang"
# gcc sees little with no optimiser, and with this pass it takes an unset value for any other.
_GCC_WARNINGS = ("-O1", "-fno-tree-ccp", "-Wuninitialized", "-Wmaybe-uninitialized")
_CLANG_WARNINGS = ("-Wuninitialized", "-Wconditional-uninitialized", "-fno-caret-diagnostics")
_WARNING = re.compile(
    r"(?m)^(.{1,500}?):(\d{1,9}):\d+: warning: (?:\w+ )?[\u2018'](.{1,100}?)[\u2019'] "
    r"(?:is|may be) (?:used )?uninitialized"
)
# Indented, so likely to be local.
_DECLARATION = re.compile(r"(?m)^[ \t]+(?:(?:int|long|short|unsigned|float|double) +)+([^;(){}]*);")
_MOST_DECLARATIONS = 500


def fillings(subject: Subject, reach: Reach) -> Fillings | None:
    """None where the compiler cannot do it."""
    program = subject.prepared.program
    if not program or not subject.prepared.compilations or program.limits.sanitized:
        return None
    zeros: Program | None = program
    garbage: Program | None = program
    if reach is Reach.MAIN:
        zeros = garbage = _with_filler(program) if can_preload() else None
    elif reach is Reach.EVERY_FUNCTION:
        zeros = _filled(subject, "zero")
        if not zeros and _is_clang(subject):
            zeros = _filled(subject, "zero", _OLD_CLANG)
        garbage = zeros and _filled(subject, "pattern")
    return Fillings(_on_heap(zeros, 0), _on_heap(garbage, 0xFE)) if zeros and garbage else None


def _with_filler(program: Program) -> Program:
    filler = probe("stack_filler.c", "-shared", "-Wl,--no-as-needed", "-ldl")
    # A function's first call would leave the linker's own values on the stack.
    variables = {"LD_PRELOAD": f"../tmp/{HIDDEN}/{_FILLER}", "LD_BIND_NOW": "1"}
    hidden, environment = {**program.hidden, _FILLER: filler}, {**program.environment, **variables}
    return replace(program, hidden=hidden, environment=environment)


def _filled(subject: Subject, filling: str, *more: str) -> Program | None:
    added = (f"-ftrivial-auto-var-init={filling}", "-O0", "-w", *more)
    host, assignment, prepared = subject.host, subject.assignment, subject.prepared
    return rebuild(host, assignment, prepared, added=added, dropped=IN_THE_WAY).program


def _on_heap(program: Program, byte: int) -> Program:
    """glibc fills with the opposite bits, and not at all what comes from its cache."""
    variables = {
        "MALLOC_PERTURB_": str(byte ^ 0xFF),
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    }
    return replace(program, environment={**program.environment, **variables})


def _is_clang(subject: Subject) -> bool:
    return "clang" in (subject.prepared.compiler or "")


def unset_reads(subject: Subject, *, rebuilds: bool) -> list[Finding]:
    """What the compiler warns of, in the build as it was or in one that looks harder."""
    prepared = subject.prepared
    if rebuilds:
        added = _CLANG_WARNINGS if _is_clang(subject) else _GCC_WARNINGS
        dropped = (*IN_THE_WAY, "-w", "-Wall", "-Wextra", "-pedantic")
        prepared = rebuild(subject.host, subject.assignment, prepared, added=added, dropped=dropped)
    found: dict[str, Finding] = {}
    for path, line, name in _WARNING.findall(
        COLOUR.sub("", prepared.build.log if prepared.build else "")
    ):
        if (file := subject.file_at(path)) in subject.own:
            is_name = re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*|\[\w+\])*", name)
            found.setdefault(name, Finding(Place(file, int(line)), name if is_name else ""))
    return sorted(found.values() or _unset_totals(subject))


def _unset_totals(subject: Subject) -> Iterator[Finding]:
    """Each variable that has no first value, and is next seen being added to."""
    for file, source in subject.own_sources(FACTS.suffixes).items():
        code = without_comments(decode(source.content), keep_literals=False)
        for declared in islice(_DECLARATION.finditer(code), _MOST_DECLARATIONS):
            for name in filter(str.isidentifier, map(str.strip, declared[1][:200].split(","))):
                use = re.compile(rf"(?<![\w.>]){name}\b(\s*(?:[-+*]=|\+\+|--|=\s*{name}\b))?")
                if (first := use.search(code, declared.end())) and first[1]:
                    yield Finding(Place(file, code.count("\n", 0, first.start()) + 1), name)
