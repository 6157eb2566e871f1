"""The keeper's calls to Linux. This runs inside the sandbox, so it imports nothing of ours."""

from __future__ import annotations

import ctypes
import fcntl
import os
import resource
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OWN_PID = 0x7FEDCBA9  # in a program's filter, stands for its process id
_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 4, 22, 36, 38
_SECCOMP_MODE_FILTER, _CAPABILITY_VERSION = 2, 0x20080522
_SECCOMP_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_NOTIF_RECV, _NOTIF_SEND, _NOTIF_ADDFD = 0xC0502100, 0xC0182101, 0x40182103
_LANDLOCK_RESTRICT_SELF = 446
_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_SLAVE = 1 << 12, 1 << 14, 1 << 19
_ADDR_NO_RANDOMIZE = 0x40000
_libc = ctypes.CDLL(None, use_errno=True)


class suppress:
    """As in contextlib, which takes longer to import than all else that a keeper needs."""

    def __init__(self, *kinds: type[Exception]) -> None:
        self._kinds = kinds

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, trace: object) -> bool:
        return isinstance(error, self._kinds)


def is_init() -> bool:
    """Whether we are process 1 of a namespace."""
    return os.getpid() == 1


def adopt_orphans_and_fix_addresses() -> None:
    """With fixed addresses, an uninitialised variable holds the same rubbish in every run."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _libc.personality(_ADDR_NO_RANDOMIZE)


def mount_accounts(folder: str) -> None:
    """Give the spare user an account, for our programs alone. A container may not allow it."""
    if _libc.unshare(_CLONE_NEWNS):
        return
    if _libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC | _MS_SLAVE), None):
        return  # a mount could spread to the whole machine
    for name in (b"/passwd", b"/group"):
        _libc.mount(
            os.fsencode(folder) + name, b"/etc" + name, None, ctypes.c_ulong(_MS_BIND), None
        )


def confine(confinement: dict[str, Any]) -> None:
    """Give up what no program may inherit, and put ourselves out of their reach."""
    _write_if_allowed("/proc/self/oom_score_adj", "1000")
    tasks, user = confinement["tasks"], confinement["user"]
    if user is not None:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    elif not (confinement["namespaces_count_tasks"] and (is_init() or _enter_user_namespace())):
        tasks += confinement["other_tasks"]
    with suppress(ValueError):  # the user's own limit is lower still
        resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))
    _require(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)))
    _require(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    set_dumpable(False)
    _install_filter(confinement["filter"])


def set_dumpable(is_dumpable: bool) -> None:
    """Whether other processes of our user may look into this one. An exec allows it again."""
    _require(_libc.prctl(_PR_SET_DUMPABLE, int(is_dumpable), 0, 0, 0))


def confine_program(rulesets: list[int], code: bytes) -> None:
    """In the program's own process, just before it starts."""
    for ruleset in rulesets:
        _require(_libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0))
    _install_filter(code.replace(struct.pack("I", OWN_PID), struct.pack("I", os.getpid())))


def trap_tmpfile(seccomp_call: int, code: bytes) -> list[int]:
    """The descriptor on which the trapped calls arrive, if the kernel can do this."""
    listener = _libc.syscall(seccomp_call, _SECCOMP_SET_MODE_FILTER, _NEW_LISTENER, _program(code))
    return [listener] if listener >= 0 else []


def answer_tmpfile(listener: int, folder: str) -> None:
    """Complete one trapped call, with a new file in the program's temporary folder."""
    request = bytearray(80)
    with suppress(OSError):  # the caller has been interrupted, or has ended
        fcntl.ioctl(listener, _NOTIF_RECV, request)
        call = struct.unpack_from("Q", request)[0]
        try:
            theirs, error = _give_unnamed_file(listener, call, folder), 0
        except OSError as refusal:
            theirs, error = 0, -(refusal.errno or 1)
        fcntl.ioctl(listener, _NOTIF_SEND, bytearray(struct.pack("QqiI", call, theirs, error, 0)))


def _give_unnamed_file(listener: int, call: int, folder: str) -> int:
    # Not O_TMPFILE, which some file systems lack.
    path = f"{folder}/{os.urandom(8).hex()}"
    ours = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        os.unlink(path)
        message = bytearray(struct.pack("QIIII", call, 0, ours, 0, 0))
        return int(fcntl.ioctl(listener, _NOTIF_ADDFD, message))
    finally:
        os.close(ours)


def _require(answer: int) -> None:
    if answer:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))


def _program(code: bytes) -> object:
    return ctypes.byref(_Program(len(code) // 8, code))


def _install_filter(code: bytes) -> None:
    """Where the kernel takes no filter, the trial of the guards shows what is missing."""
    if code:
        _libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, _program(code), 0, 0)


def _write_if_allowed(path: str, text: str) -> None:
    with suppress(OSError), open(path, "wb", buffering=0) as file:
        file.write(text.encode())


def _enter_user_namespace() -> bool:
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_CLONE_NEWUSER):
        return False
    _write_if_allowed("/proc/self/setgroups", "deny")
    _write_if_allowed("/proc/self/uid_map", f"{user} {user} 1")
    _write_if_allowed("/proc/self/gid_map", f"{group} {group} 1")
    return True
