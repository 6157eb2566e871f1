"""The Landlock isolation, which needs nothing installed. The keeper stays outside it."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from letterproof.model.errors import HarnessError
from letterproof.sandbox.isolation import Isolation, Site, settings_without_namespaces
from letterproof.sandbox.seccomp import tmpfile_trap
from letterproof.sandbox.users import ACCOUNT_FILES
from letterproof.sandbox.view import OWN_PACKAGE

_CREATE_RULESET, _ADD_RULE, _PATH_BENEATH = 444, 445, 1
_EXECUTE, _WRITE, _READ, _LIST = 1, 2, 4, 8
_MAKE_DEVICES, _REFER, _TRUNCATE = 1 << 6 | 1 << 11, 1 << 13, 1 << 14
_OF_FILES = _EXECUTE | _WRITE | _READ | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
# A rule cannot be taken back, and each start copies them all. That of a closed terminal is dead.
_MOST_TERMINALS = 64
_libc = ctypes.CDLL(None, use_errno=True)


def abi_version() -> int:
    """Which Landlock this kernel has; below 1, none."""
    return int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))


class Landlock(Isolation):
    def __init__(self, site: Site) -> None:
        self._site = site
        self._abi = abi_version()
        if self._abi < 1:
            raise HarnessError("this kernel has no Landlock (Linux 5.13 or later), or it is off")
        self._handled = _REFER - 1 | _REFER * (self._abi >= 2) | _TRUNCATE * (self._abi >= 3)
        self._ruleset: int | None = None
        self._terminals = 0

    def keeper_settings(self) -> dict[str, Any]:
        return settings_without_namespaces(self._site, self._abi) | {"tmpfile_trap": tmpfile_trap()}

    def rulesets(self, stdin: int) -> tuple[int, ...]:
        if self._ruleset is None or self._terminals >= _MOST_TERMINALS:
            self.close()
            self._ruleset, self._terminals = self._new_ruleset(), 0
        if os.isatty(stdin):  # of all terminals, only its own: the others are the instructor's
            self._allow(self._ruleset, stdin, _OF_FILES)
            self._terminals += 1
        return (self._ruleset,)

    def close(self) -> None:
        if self._ruleset is not None:
            os.close(self._ruleset)
        self._ruleset = None

    def _new_ruleset(self) -> int:
        scope = _SCOPE_SOCKETS_AND_SIGNALS * (self._abi >= 6)
        attributes = struct.pack("QQQ", self._handled, 0, scope)
        ruleset = _call(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0)
        for path, access in _grants(self._site):
            if os.path.exists(path):
                descriptor = os.open(path, os.O_PATH)
                try:
                    self._allow(ruleset, descriptor, access)
                finally:
                    os.close(descriptor)
        return ruleset

    def _allow(self, ruleset: int, descriptor: int, access: int) -> None:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            access &= _OF_FILES
        rule = struct.pack("=Qi", access & self._handled, descriptor)
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)


def _grants(site: Site) -> Iterator[tuple[Path, int]]:
    readable = (*site.view.readable, Path("/proc"), Path("/sys/devices/system/cpu"))
    for path in _around(readable, site.view.hidden):
        yield path, _EXECUTE | _READ | _LIST
    for folder in site.view.packages:
        # An import lists its folder. That shows the names of our own files, which are no secret.
        secrets = (path for path in site.view.hidden if path.is_relative_to(folder))
        if all(path.is_relative_to(folder / OWN_PACKAGE) for path in secrets):
            yield folder, _LIST
    for name in ACCOUNT_FILES:  # a spare user is in our own copies only
        yield (Path("/etc") if site.user is None else site.accounts) / name, _READ
    for name in _DEVICES:
        yield Path("/dev", name), _READ | _WRITE | _TRUNCATE
    for folder in (site.work, site.temporary):
        yield folder, ~_MAKE_DEVICES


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
