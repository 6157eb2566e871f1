"""The part of this machine's files that a submission may read."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from letterproof.sandbox.interpreter import PYTHON
from letterproof.sandbox.locating import links_from, locate
from letterproof.sandbox.users import anyone_can_reach

_SYSTEM_PREFIXES = (Path("/usr/local"), Path("/usr"), Path("/"))
_IN_A_PREFIX = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "conf")
_ALSO = ("etc/alternatives", "etc/ld.so.*", "etc/ssl/openssl.cnf", "nix/store")
# letterproof can be installed wherever Python keeps packages, in a virtual environment too.
_PACKAGES = "lib*/python3*/*-packages"
OWN_PACKAGE = "letterproof"
_ENVIRONMENT_FILE = "pyvenv.cfg"


@dataclass(frozen=True)
class View:
    readable: tuple[Path, ...]
    hidden: tuple[Path, ...]  # each lies within something readable
    programs: tuple[Path, ...]  # the PATH
    tools: tuple[Path, ...] = ()  # where the user's own PATH finds the tools that were named
    packages: tuple[Path, ...] = ()  # folders of installed packages

    def public_programs(self) -> tuple[Path, ...]:
        """The PATH, less the folders and tools that not every user can reach."""
        private = {tool.parent for tool in self.tools if not anyone_can_reach(tool)}
        private -= {prefix / "bin" for prefix in _SYSTEM_PREFIXES}
        return tuple(f for f in self.programs if f not in private and anyone_can_reach(f))


def view_of_machine(
    tools: Iterable[str] = (),
    readable: Iterable[Path] = (),
    secret: Iterable[Path] = (),
    system_files: Iterable[str] = (),
) -> View:
    """The system's programs and libraries, and the tools'. `system_files` are patterns from `/`."""
    found, folders = locate(tools)
    steps = [step for tool in (*found, Path(PYTHON)) for step in links_from(tool)]
    prefixes = list(dict.fromkeys([*_prefixes_of(steps), *_SYSTEM_PREFIXES]))
    shown = [prefix / name for prefix in prefixes for name in (*_IN_A_PREFIX, _ENVIRONMENT_FILE)]
    shown += [path for prefix in prefixes for path in prefix.glob("*-linux-gnu")]
    shown += [path for pattern in (*_ALSO, *system_files) for path in Path("/").glob(pattern)]
    # A tool in a personal folder is shown alone.
    shown += [step for step in steps if not any(map(step.is_relative_to, shown))]
    shown += [Path(PYTHON).parents[1] / "lib", *map(Path.resolve, readable)]
    shown = list(dict.fromkeys(filter(os.path.exists, shown)))
    packages = sorted({path.resolve() for prefix in prefixes for path in prefix.glob(_PACKAGES)})
    # Every installed copy of this package holds the built-in references and their answers.
    copies = [folder / OWN_PACKAGE for folder in packages]
    secrets = {Path(os.path.realpath(path)) for path in (*secret, *copies, Path.home())}
    roots = [path.resolve() for path in shown]
    hidden = [p for p in sorted(secrets) if os.path.exists(p) and any(map(p.is_relative_to, roots))]
    programs = [*folders, *(prefix / "bin" for prefix in (*_SYSTEM_PREFIXES, *prefixes))]
    return View(tuple(shown), tuple(hidden), tuple(dict.fromkeys(programs)), found, tuple(packages))


def _prefixes_of(programs: Iterable[Path]) -> Iterator[Path]:
    """The folders that these programs were installed into, outside the system's own."""
    personal = Path.home().resolve(), Path.home().resolve() / ".local"
    for program in programs:
        folder = program.parent
        within_system = folder.is_relative_to("/usr/lib") or folder.parent in _SYSTEM_PREFIXES
        if folder.name == "bin" and not within_system and folder.parent not in personal:
            yield folder.parent
            yield from _base_of_environment(folder.parent)


def _base_of_environment(prefix: Path) -> Iterator[Path]:
    """A virtual environment may hold a copy of its interpreter, with no link to follow."""
    if os.path.isfile(prefix / _ENVIRONMENT_FILE):
        for line in (prefix / _ENVIRONMENT_FILE).read_text("utf-8", "replace").splitlines():
            key, _, value = line.partition("=")
            home = Path(value.strip()).resolve()
            if key.strip() == "home" and home.parent != prefix:
                yield from _prefixes_of([home / "interpreter"])
