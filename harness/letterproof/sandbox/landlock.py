"""The Landlock back end, which needs nothing installed. The keeper stays outside it."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from letterproof.model.errors import HarnessError
from letterproof.sandbox.base import OtherUser
from letterproof.sandbox.link import KeeperLink
from letterproof.sandbox.view import View

_CREATE_RULESET, _ADD_RULE, _PATH_BENEATH = 444, 445, 1
_EXECUTE, _WRITE, _READ, _LIST = 1, 2, 4, 8
_MAKE_DEVICES, _REFER, _TRUNCATE = 1 << 6 | 1 << 11, 1 << 13, 1 << 14
_OF_FILES = _EXECUTE | _WRITE | _READ | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_libc = ctypes.CDLL(None, use_errno=True)


def abi_version() -> int:
    return int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))


class Landlock(OtherUser):
    name = "landlock"

    def __init__(self, view: View) -> None:
        self._abi = abi_version()
        if self._abi < 1:
            raise HarnessError("this kernel has no Landlock (Linux 5.13 or later), or it is off")
        super().__init__(view)
        self._handled = _REFER - 1 | _REFER * (self._abi >= 2) | _TRUNCATE * (self._abi >= 3)
        readable = (*view.readable, Path("/proc"), Path("/sys/devices/system/cpu"))
        grants = [
            *((path, _EXECUTE | _READ | _LIST) for path in _around(readable, view.hidden)),
            *((Path("/dev", name), _READ | _WRITE | _TRUNCATE) for name in _DEVICES),
            *((folder.path, ~_MAKE_DEVICES) for folder in (self.work, self.temporary)),
        ]
        self._grants = [(str(path), access) for path, access in grants if os.path.exists(path)]

    def _launch(self, link: KeeperLink, launch: dict[str, Any], streams: tuple[int, ...]) -> None:
        scope = _SCOPE_SOCKETS_AND_SIGNALS * (self._abi >= 6)
        attributes = struct.pack("QQQ", self._handled, 0, scope)
        ruleset = _call(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0)
        try:
            # Of all terminals, only its own: the others are the instructor's.
            terminal = [(os.ttyname(streams[0]), _OF_FILES)] if os.isatty(streams[0]) else []
            for path, access in (*self._grants, *terminal):
                self._grant(ruleset, path, access)
            super()._launch(link, launch, (*streams, ruleset))
        finally:
            os.close(ruleset)

    def _grant(self, ruleset: int, path: str, access: int) -> None:
        descriptor = os.open(path, os.O_PATH)
        try:
            if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                access &= _OF_FILES
            rule = struct.pack("=Qi", access & self._handled, descriptor)
            _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        finally:
            os.close(descriptor)


def _call(number: int, *arguments: object) -> int:
    if (answer := int(_libc.syscall(number, *arguments))) < 0:
        raise HarnessError(f"Landlock: {os.strerror(ctypes.get_errno())}")
    return answer


def _around(roots: Sequence[Path], hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a secret in it is allowed child by child."""
    for root in dict.fromkeys(path.resolve() for path in roots):
        if not any(secret.is_relative_to(root) for secret in hidden):
            yield root
        elif root not in hidden:
            yield from _around(
                [child for child in root.iterdir() if not child.is_symlink()], hidden
            )
