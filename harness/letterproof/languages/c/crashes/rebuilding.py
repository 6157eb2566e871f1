"""The same C or C++ program, built so that it reports its own memory errors."""

from dataclasses import replace

from letterproof.languages.c.crashes.sanitizer_reports import FRAME_FORMAT
from letterproof.languages.preparing import rebuild
from letterproof.languages.subject import Subject
from letterproof.model.assignment import MB
from letterproof.sandbox.program import Program

_IN_THE_WAY = ("-s", "-static", "-static-pie", "-flto*", "-fsanitize*", "-fno-sanitize*")
# The replay must get past a harmless error to reach the crash, so no check may be fatal.
_FLAGS = (
    *("-g", "-O0", "-w", "-U_FORTIFY_SOURCE", "-fsanitize=address,undefined"),
    *("-fsanitize-recover=address", "-fno-sanitize=return"),
)
_SHARED_OPTIONS = f"color=never:stack_trace_format='{FRAME_FORMAT}'"
_ADDRESS_OPTIONS = (
    "halt_on_error=0:handle_abort=1:handle_sigill=1:allocator_may_return_null=1"
    ":alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:print_legend=0:malloc_context_size=0"
)


def sanitized(subject: Subject) -> Program | None:
    """None if it does not build this way."""
    host, assignment, prepared = subject.host, subject.assignment, subject.prepared
    if not prepared.compilations:
        return None
    program = rebuild(host, assignment, prepared, added=_FLAGS, dropped=_IN_THE_WAY).program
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
    usual = program.environment["ASAN_OPTIONS"]
    environment = {
        "ASAN_OPTIONS": f"{usual}:{_ADDRESS_OPTIONS}:{_SHARED_OPTIONS}",
        "UBSAN_OPTIONS": f"print_stacktrace=1:{_SHARED_OPTIONS}",
    }
    return replace(program, limits=roomier, environment={**program.environment, **environment})
