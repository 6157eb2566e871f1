"""Keeping a dialogue on one core, where no turn has to wake another.

A program inherits that, so it is done only for one that has no means to notice.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from letterproof.sandbox.program import Program

# Among the names in an executable: what counts cores, uses several, or runs other code.
_MAY_NOTICE = re.compile(
    rb"affinity|sysconf|nprocs|getcpu|/proc|/sys|thread|thrd_|omp_|OMP_|tbb|fork|clone\0"
    rb"|system\0|popen|exec[lv]|spawn|daemon|wordexp|syscall|dlopen"
)


def is_blind_to_cores(program: Program) -> bool:
    """Whether it is an executable of its folder, and none there could tell one core from many."""
    started = program.files.get(os.path.normpath(program.command[0]))
    if "/" not in program.command[0] or not started or not started.executable:
        return False
    return all(_is_blind(file.content) for file in program.files.values() if file.executable)


@lru_cache(maxsize=4)
def _is_blind(executable: bytes) -> bool:
    uses_c_library = executable.startswith(b"\x7fELF") and b"libc.so" in executable
    return uses_c_library and not _MAY_NOTICE.search(executable)


@contextmanager
def tied_to(core: int | None) -> Iterator[None]:
    """This thread, and whatever it starts meanwhile."""
    cores = set() if core is None else os.sched_getaffinity(0)
    if core is None or core not in cores:
        yield
        return
    os.sched_setaffinity(0, [core])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
