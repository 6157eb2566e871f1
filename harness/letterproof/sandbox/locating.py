"""Finding the tools that the user's own PATH would run."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_MOST_LINKS = 40


def locate(names: Iterable[str]) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """Where each installed tool is, and the folders of a PATH that finds just those."""
    entries = [entry for entry in os.get_exec_path() if _holds_real_tools(entry)]
    found: list[tuple[int, Path]] = []
    by_full_path = []
    for name in dict.fromkeys(names):
        if "/" in name:
            by_full_path += [Path(name)] if os.path.isabs(name) and shutil.which(name) else []
            continue
        for position, entry in enumerate(entries):
            if tool := _tool_in(Path(entry), name):
                # A shim may stand for the system's tool, whose folder must not jump the queue.
                later = [
                    n for n, e in enumerate(entries) if n >= position and Path(e) == tool.parent
                ]
                found.append((min(later, default=position), tool.parent.resolve() / tool.name))
                break
    tools = [tool for _, tool in sorted(found)]
    return (*tools, *by_full_path), tuple(dict.fromkeys(tool.parent for tool in tools))


def links_from(tool: Path) -> Iterator[Path]:
    """The tool's path, and each that a link leads to on the way to the program itself."""
    for _ in range(_MOST_LINKS):
        yield tool
        if (real := tool.parent.resolve() / tool.name) != tool:
            tool = real
        elif tool.is_symlink():
            tool = Path(os.path.normpath(tool.parent / os.readlink(tool)))
        else:
            return


def _holds_real_tools(entry: str) -> bool:
    """A folder such as /usr/lib/ccache holds wrappers, which need a cache that lasts."""
    folder = Path(entry)
    return folder.is_absolute() and (folder.name == "bin" or not entry.startswith("/usr/lib"))


def _tool_in(folder: Path, name: str) -> Path | None:
    if not shutil.which(folder / name):
        return None
    if folder.name != "shims":
        return folder / name
    return _behind_shim(folder.parent, name, tuple(os.environ.items()))


@cache
def _behind_shim(root: Path, name: str, environment: tuple[tuple[str, str], ...]) -> Path | None:
    """A version manager's shim needs the user's home folder, so ask the manager what it runs."""
    manager = root.name.lstrip(".")
    command = [shutil.which(root / "bin" / manager) or manager, "which", name]
    try:
        # The reference runs in a fresh folder too, where no local choice of version applies.
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", env=dict(environment)
        ).stdout.strip()
    except OSError:
        return None
    return Path(os.fsdecode(answer)) if os.path.isabs(answer) and os.path.isfile(answer) else None
