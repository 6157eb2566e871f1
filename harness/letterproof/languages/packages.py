"""The programs and libraries that an assignment needs, and their Debian and Ubuntu packages."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from shutil import which

from letterproof.languages import PACKAGES, PROJECT_FILES, RELEASES, TRIALS, project_builds
from letterproof.languages.preparing import tool_version
from letterproof.model.assignment import Assignment, RuleKind
from letterproof.model.errors import HarnessError
from letterproof.model.text import decode
from letterproof.sandbox.host import Host

_PACKAGE_OF_TOOL = {
    **PACKAGES,
    **{name: name for name in ("bison", "flex", "pkg-config", "ruby", "valgrind")},
    **dict.fromkeys(("ar", "as", "ld", "ranlib", "strip"), "binutils"),
    "jar": PACKAGES["javac"], "php": "php-cli", "python": "python-is-python3",
    "llvm-symbolizer": "llvm",
}  # fmt: skip
_PACKAGE_OF_LIBRARY = {
    **dict.fromkeys(("c", "m", "dl", "pthread", "rt", "util"), "libc6-dev"),
    **dict.fromkeys(
        ("curses", "ncurses", "ncursesw", "tinfo", "form", "menu", "panel"), "libncurses-dev"
    ),
    "gmp": "libgmp-dev", "readline": "libreadline-dev", "sqlite3": "libsqlite3-dev",
    "stdc++": "g++", "z": "zlib1g-dev",
}  # fmt: skip
_ON_EVERY_SYSTEM = frozenset(
    """awk basename bash cat cd chmod cmp cp cut date diff dirname echo env exec expr false find
    grep head ln ls mkdir mktemp mv nice nproc perl printf pwd readlink rm rmdir sed seq sh sleep
    sort stdbuf tail tar tee test timeout touch tr true uname wc which xargs""".split()  # noqa: SIM905
)
# Rules, crash reports and a pinned clock use these, whatever builds the submission.
_ALWAYS = ("gcc", "g++", "make", "python3")
_BUILD_FILE = re.compile(r"(?i)(^|/)((gnu)?makefile|cmakelists\.txt)$|\.(mk|cmake|sh)$")
_COMMENT = re.compile(r"(?m)(^|\s)#(?!!).*")
# Where a shell script or a Makefile starts a command or names its compiler.
_COMMAND_START = re.compile(
    r"""(?m)(?:^(?:#!)?|[;&|`(]|\b(?:CC|CXX) *[:?]?=|\s-c\s+["']?)[ \t@-]*"""
    r"(?:(?:\S*env|exec|then|do|\w+=\S*) +)*([\w/][\w./+-]*)(?![\w./+-]| *[:?+]?=|:)"
)
_LIBRARY = re.compile(r"(?:(?<![\w-])-l|(?i:find_package) *\()([\w+]{2,}|[cmz]\b)")
# gcc depends on its sanitizers. clang at most recommends them, and what reads their line numbers.
_CLANG = re.compile(r"clang(?:\+\+)?((?:-\d+)?)")
_SYSTEM_FOLDER = re.compile(r"^(/usr)?/bin/+(?=[^/]*$)")


@dataclass(frozen=True)
class Needs:
    """Tools and libraries, each with its package, or with None where we know of none."""

    tools: dict[str, str | None]
    libraries: dict[str, str | None]
    in_use: frozenset[str]  # the tools that build or run a submission
    sanitizers: dict[str, str]  # by compiler, each to be installed only if that one lacks it


def needs_of(assignment: Assignment) -> Needs:
    """Return what `build`, `run` and the provided scripts and Makefiles use."""
    commands = [*filter(None, (assignment.build, assignment.run))]
    commands += [group.command for group in assignment.groups if group.command]
    text = "\n".join([*map(" ".join, commands), *_build_files(assignment)])
    # A relative path is a file of the submission or of its build.
    named = [first for first, *_ in commands if os.path.isabs(first) or "/" not in first]
    started = [w for w in _COMMAND_START.findall(text) if os.path.isabs(w) or "/" not in w]
    tools = {_SYSTEM_FOLDER.sub("", each) for each in (*named, *filter(which, started))}
    tools |= _PACKAGE_OF_TOOL.keys() & re.findall(r"(?<![\w.-])[\w+-]+(?![\w./])", text)
    may_be_any_language = not assignment.submit and not assignment.run
    for trial in TRIALS.values():
        if may_be_any_language or any(name.endswith(trial.suffixes) for name in assignment.submit):
            tools.add(trial.tool)
    if not assignment.build:
        possible = PROJECT_FILES if may_be_any_language else assignment.submit
        tools.update(tool for tool, _ in project_builds([*possible, *assignment.provide]))
    libraries = {name.lower() for name in _LIBRARY.findall(text)} - {"threads"}
    sanitizers = {}
    if "-fsanitize" in text or any(r.kind is RuleKind.NO_MEMORY_ERRORS for r in assignment.rules):
        for found in filter(None, map(_CLANG.fullmatch, sorted(tools))):
            sanitizers[f"clang{found[1]}"] = f"libclang-rt{found[1]}-dev"
            tools.add("llvm-symbolizer")
    wanted = sorted({*tools, *_ALWAYS} - _ON_EVERY_SYSTEM)
    return Needs(
        {tool: _PACKAGE_OF_TOOL.get(tool) for tool in wanted},
        {f"-l{name}": _PACKAGE_OF_LIBRARY.get(name) for name in sorted(libraries)},
        frozenset(tools),
        sanitizers,
    )


def major_versions(host: Host, tools: Collection[str]) -> dict[str, str]:
    """Return the major version that a program on the host gets, of each release of these tools."""
    versions = {}
    for tool, release in RELEASES.items():
        with suppress(HarnessError):  # it is not installed
            is_used = any(each in tools for each in release.tools)
            if is_used and (found := re.search(release.pattern, tool_version(host, tool) or "")):
                versions[tool] = found[1]
    return versions


def _build_files(assignment: Assignment) -> Iterator[str]:
    for name, file in assignment.provide.items():
        text = decode(file.content)
        first_line = text.partition("\n")[0].strip()
        is_script = first_line.startswith("#!")
        if _BUILD_FILE.search(name) or (is_script and first_line.endswith("sh")):
            yield _COMMENT.sub("", text)
        elif is_script:
            yield first_line
