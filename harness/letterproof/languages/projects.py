"""Builds that a Makefile or a CMakeLists.txt describes."""

import os
from collections.abc import Collection, Iterator

from letterproof.model.assignment import Command

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_CMAKE_LISTS = "CMakeLists.txt"
PROJECT_FILES = (*_MAKEFILES, _CMAKE_LISTS)
_CMAKE = ("sh", "-c", "cmake -S . -B cmake-build && cmake --build cmake-build")


def project_builds(names: Collection[str]) -> Iterator[tuple[str, Command]]:
    """Each tool that has a project file among these, and its build."""
    if any(name in names for name in _MAKEFILES):
        yield "make", ("make",)
    if _CMAKE_LISTS in names:
        yield "cmake", _CMAKE


def is_project_build(command: Command) -> bool:
    """Whether a project file decides what the command makes."""
    return command[:1] == ("make",) or command == _CMAKE


def is_project_file(name: str) -> bool:
    """Whether a file tells Make or CMake what to do."""
    base = os.path.basename(name)
    return "makefile" in base.lower() or base == _CMAKE_LISTS or base.endswith((".mk", ".cmake"))


def is_leftover(name: str) -> bool:
    """What CMake keeps for itself. It holds the paths of one machine, and programs of its own."""
    return any(part in ("CMakeFiles", "CMakeCache.txt") for part in name.split("/"))
