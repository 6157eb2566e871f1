"""The bubblewrap isolation: the keeper is process 1 of namespaces of its own."""

import os
import shutil
from pathlib import Path
from typing import Any

from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.sandbox.interpreter import PYTHON
from letterproof.sandbox.isolation import Isolation, Site
from letterproof.sandbox.seccomp import tmpfile_trap
from letterproof.sandbox.users import ACCOUNT_FILES
from letterproof.sandbox.view import View

_TMP = Path("/tmp")


class Bubblewrap(Isolation):
    def __init__(self, site: Site) -> None:
        self._site = site
        # /tmp is the temporary folder, so what is shown from the real /tmp is mounted inside that.
        shown = site.view.readable
        self._has_own_tmp = _TMP not in shown
        inside = {_TMP / path.parts[2] for path in shown if _TMP in path.parents}
        self._inside_tmp = sorted(inside) if self._has_own_tmp else []

    def mount_points(self) -> tuple[str, ...]:
        return tuple(path.name for path in self._inside_tmp)

    def seen_as(self, folder: Path) -> str:
        return f"/sandbox/{folder.name}"

    def keeper_settings(self) -> dict[str, Any]:
        return {} if self._has_own_tmp else {"tmpfile_trap": tmpfile_trap()}

    def wrapper(self) -> Command:
        site = self._site
        if not (bwrap := shutil.which("bwrap")):
            raise HarnessError("bwrap is not installed")
        words = [bwrap, "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
        words += ["--as-pid-1", "--new-session", "--hostname", "sandbox"]
        if site.user is None:
            words.append("--unshare-user")
        else:
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            if _TMP in Path(PYTHON).parents:
                # Only the spare user may enter this /tmp. The keeper drops all three as it starts.
                words += ["--cap-add", "CAP_DAC_OVERRIDE"]
        if self._has_own_tmp:
            words += ["--bind", str(site.temporary), str(_TMP)]
        frames = [str(path) for path in self._inside_tmp if path not in site.view.readable]
        for place in frames:
            words += ["--tmpfs", place]
        words += ["--dir", "/etc", *_mounts(site.view)]
        for name in ACCOUNT_FILES:
            words += ["--ro-bind", str(site.accounts / name), f"/etc/{name}"]
        words += ["--proc", "/proc", "--dev", "/dev", "--dir", "/sandbox"]
        # Our /dev/pts stays outside, with the instructor's terminals. ttyname then searches /dev.
        for stream in range(3):
            words += ["--symlink", f"/proc/self/fd/{stream}", f"/dev/tty{stream}"]
        words += ["--bind", str(site.work), self.seen_as(site.work)]
        masks = [str(path) for path in site.view.hidden if path.is_dir()]
        for place in (self.seen_as(site.temporary), "/dev/shm"):
            words += ["--bind", str(site.temporary), place]
            for path in self._inside_tmp:  # never emptied, so never to be written by these names
                words += [*_cover(path), f"{place}/{path.name}"]
                masks += [f"{place}/{path.name}"] * path.is_dir()
        for place in (*frames, *masks, "/dev", "/"):
            words += ["--remount-ro", place]
        return *words, "--chdir", "/", "--"


def _mounts(view: View) -> list[str]:
    words = []
    # Outermost first, so that the more exact entry wins; on a tie, hiding does.
    entries = [(p, False) for p in view.readable] + [(p, True) for p in view.hidden]
    for path, hide in sorted(entries):
        is_link = path.is_symlink()
        if is_link and _is_shown(path.parent, view):
            continue  # it came with its folder
        for parent in reversed(path.parents[:-1]):
            words += [] if hide else ["--dir", str(parent)]
        if hide:
            words += _cover(path)
        elif is_link and _is_shown(path.resolve(), view) and path.parent != _TMP:
            words += ["--symlink", str(path.resolve())]
        else:
            words += ["--ro-bind", str(path)]
        words.append(str(path))
    return words


def _cover(path: Path) -> list[str]:
    return ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]


def _is_shown(path: Path, view: View) -> bool:
    for place in (path, *path.parents):
        if place in view.hidden or place in view.readable:
            return place not in view.hidden
    return False
