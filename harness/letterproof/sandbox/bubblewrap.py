"""The bubblewrap back end: the keeper is process 1 of namespaces of its own."""

import os
import shutil

from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.sandbox.base import Sandbox
from letterproof.sandbox.folder import Folder


class Bubblewrap(Sandbox):
    name = "bubblewrap"

    def seen_as(self, folder: Folder) -> str:
        return f"/sandbox/{folder.path.name}"

    def _wrapper(self) -> Command:
        if not (bwrap := shutil.which("bwrap")):
            raise HarnessError("bwrap is not installed")
        words = [bwrap, "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
        words += ["--as-pid-1", "--new-session", "--hostname", "sandbox"]
        if self.user is None:
            words.append("--unshare-user")
        else:
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        words += self._mounts()
        words += ["--proc", "/proc", "--dev", "/dev", "--dir", "/sandbox"]
        words += ["--bind", str(self.work.path), self.seen_as(self.work)]
        # A tool that lies under /tmp must not be mounted inside a folder that we empty.
        taken = any(path.is_relative_to("/tmp") for path in self.view.readable)
        for place in (self.seen_as(self.temporary), "/dev/shm", *["/tmp"] * (not taken)):
            words += ["--bind", str(self.temporary.path), place]
        masks = [str(path) for path in self.view.hidden if path.is_dir()]
        for place in (*masks, "/dev", "/"):
            words += ["--remount-ro", place]
        return *words, "--chdir", "/", "--"

    def _mounts(self) -> list[str]:
        words = []
        # Outermost first, so that the more exact entry wins; on a tie, hiding does.
        entries = [(p, False) for p in self.view.readable] + [(p, True) for p in self.view.hidden]
        for path, hide in sorted(entries):
            for parent in reversed(path.parents[:-1]):
                words += [] if hide else ["--dir", str(parent)]
            if hide:
                words += ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
            elif path.is_symlink() and path.resolve() in self.view.readable:
                words += ["--symlink", str(path.resolve())]
            else:
                words += ["--ro-bind", str(path)]
            words.append(str(path))
        return words
