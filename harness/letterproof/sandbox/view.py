"""The part of this machine's files that a submission may read."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from letterproof.sandbox.interpreter import PYTHON

TOOLS = ("gcc", "g++", "cc", "c++", "clang", "make", "java", "javac", "node", "python3", "sh")
_SYSTEM_PREFIXES = (Path("/usr/local"), Path("/usr"), Path("/"))
_IN_A_PREFIX = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "conf")
_ALSO = (
    "etc/alternatives", "etc/ld.so.*", "etc/java*", "etc/crypto-policies", "etc/python3*",
    "etc/php*", "etc/ssl/openssl.cnf", "nix/store",
)  # fmt: skip


@dataclass(frozen=True)
class View:
    readable: tuple[Path, ...]
    hidden: tuple[Path, ...]  # each lies within something readable
    programs: tuple[Path, ...]  # the PATH


def view_of_machine(
    tools: Iterable[str] = (), readable: Iterable[Path] = (), secret: Iterable[Path] = ()
) -> View:
    """The system's programs and libraries, and those of tools installed elsewhere."""
    prefixes = list(dict.fromkeys([*_tool_prefixes([*tools, *TOOLS, PYTHON]), *_SYSTEM_PREFIXES]))
    shown = [prefix / name for prefix in prefixes for name in _IN_A_PREFIX]
    shown += [path for prefix in prefixes for path in prefix.glob("*-linux-gnu")]
    shown += [path for pattern in _ALSO for path in Path("/").glob(pattern)]
    shown += [Path(PYTHON), Path(PYTHON).parents[1] / "lib", *map(Path.resolve, readable)]
    shown = list(dict.fromkeys(filter(os.path.exists, shown)))
    # Every installed copy of this package holds the built-in references and their answers.
    copies = [p for prefix in prefixes for p in prefix.glob("lib*/python3*/*-packages/letterproof")]
    secrets = {Path(os.path.realpath(path)) for path in (*secret, *copies, Path.home())}
    hidden = [
        path
        for path in sorted(secrets)
        if os.path.exists(path) and any(path.is_relative_to(root.resolve()) for root in shown)
    ]
    return View(tuple(shown), tuple(hidden), tuple(prefix / "bin" for prefix in prefixes))


def _tool_prefixes(tools: Iterable[str]) -> Iterator[Path]:
    personal = Path.home(), Path.home() / ".local"
    for tool in tools:
        if found := shutil.which(tool):
            folder = Path(found).resolve().parent
            within_system = folder.is_relative_to("/usr/lib") or folder.parent in _SYSTEM_PREFIXES
            if folder.name == "bin" and not within_system and folder.parent not in personal:
                yield folder.parent
