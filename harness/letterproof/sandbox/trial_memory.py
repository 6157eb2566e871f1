"""Remembering that every guard held, so that a short `check` need not try them again.

Only a whole success is remembered, for an hour, and only while all that it rested on stays the
same. The memory never picks a weaker sandbox: one that has stopped working fails to start.
"""

import hashlib
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from letterproof.model.files import cache_folder, write_whole
from letterproof.sandbox.fingerprint import stamp
from letterproof.sandbox.interpreter import PYTHON
from letterproof.sandbox.tasks import read
from letterproof.sandbox.view import View

_LASTS = 3600
_KERNEL_FILES = (
    "sys/kernel/random/boot_id", "sys/kernel/unprivileged_userns_clone",
    "sys/kernel/apparmor_restrict_unprivileged_userns", "sys/user/max_user_namespaces",
    "self/attr/current", "self/uid_map", "self/limits", "self/mountinfo",
)  # fmt: skip
_OWN_RIGHTS = (b"Uid", b"Gid", b"Cap", b"NoNewPrivs", b"Seccomp")


def held_before(name: str, view: View) -> bool:
    """Whether every guard of this back end held lately, in just these conditions."""
    try:
        status = _file(name).lstat()
        only_ours = status.st_uid == os.geteuid() and not status.st_mode & 0o022
        fresh = 0 <= time.time() - status.st_mtime < _LASTS
        return only_ours and fresh and _file(name).read_bytes() == _conditions(view)
    except OSError:
        return False


def remember_success(name: str, view: View) -> None:
    """Note that every guard held. With nowhere to write, they are tried each time."""
    with suppress(OSError):
        _file(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(_file(name), _conditions(view))
        _file(name).chmod(0o600)


def _file(name: str) -> Path:
    return cache_folder() / f"guards-{name}"


def _conditions(view: View) -> bytes:
    code = [*sorted(Path(__file__).parent.glob("*.py")), PYTHON, shutil.which("bwrap")]
    facts = (
        view,
        tempfile.gettempdir(),
        [stamp(str(path)) for path in code],
        [read(f"/proc/{name}") for name in _KERNEL_FILES],
        [line for line in read("/proc/self/status").splitlines() if line.startswith(_OWN_RIGHTS)],
    )
    return hashlib.sha256(ascii(facts).encode()).hexdigest().encode()
