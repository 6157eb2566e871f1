"""The ways to keep a program from the rest of the machine. A `Host` holds one of them."""

import ctypes
import errno
import os
import platform
import re
import shutil
import stat
import struct
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from letterproof.model.assignment import Command
from letterproof.model.errors import HarnessError
from letterproof.sandbox.paths import OWN_PACKAGE, PYTHON, VisiblePaths
from letterproof.sandbox.proc import read
from letterproof.sandbox.program import Program
from letterproof.sandbox.supervisor import OWN_PID

USER_NAME = "student"
ACCOUNT_FILES = ("passwd", "group")
_SUPERVISORS, _SPARE_TASKS = 4, 1024


def spare_user() -> int | None:
    """Return a user id that no account and no other sandbox has, if we are root."""
    if os.geteuid() != 0:
        return None
    ranges = [list(map(int, line.split())) for line in read("/proc/self/uid_map").splitlines()]
    ranges = ranges or [[0, 0, 1 << 16]]  # a kernel without user namespaces
    thread = threading.get_native_id()
    for user in (2_000_000_000 + thread, 40_000 + thread % 20_000):  # a container owns few ids
        if any(first <= user < first + count for first, _, count in ranges):
            return user
    return None


def confinement(user: int | None, processes: int) -> tuple[object, ...]:
    """Return the arguments of the supervisor's `confine`."""
    others = int(read("/proc/loadavg").partition(b"/")[2].split()[0]) + _SPARE_TASKS
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    return user, processes + _SUPERVISORS, others, kernel >= (5, 14), _common_filter()


class Isolation:
    """The isolation `none`, where programs have all the user's rights. The others extend it."""

    def __init__(self, visible: VisiblePaths, root: Path, user: int | None) -> None:
        self._visible = visible
        self._root = root  # holds `work`, `tmp` and the account files
        self._user = user  # the user id that programs run as, if not ours
        self.seen_root = str(root)  # the path by which programs know it
        self.settings: dict[str, Any] = {}  # what the supervisor must do to complete the isolation
        self.mount_points: list[str] = []  # names that must stay in `tmp` when it is emptied
        self.held = ExitStack()

    def write_accounts(self) -> None:
        """Write a `passwd` and a `group` that hold only the programs' user and root."""
        uid, gid = (os.getuid(), os.getgid()) if self._user is None else (self._user, self._user)
        account = f"{USER_NAME}:x:{uid}:{gid}:{USER_NAME}:{self.seen_root}/work:/bin/sh"
        texts = f"{account}\nroot:x:0:0:root:/:/bin/sh\n", f"{USER_NAME}:x:{gid}:\nroot:x:0:\n"
        for name, text in zip(ACCOUNT_FILES, texts, strict=True):
            (self._root / name).write_bytes(os.fsencode(text))
            (self._root / name).chmod(0o644)

    def wrapper(self) -> Command:
        """Return the words that go before the supervisor's command."""
        return ()

    def rulesets(self, program: Program, stdin: int) -> tuple[int, ...]:
        """Return the Landlock rulesets for the program that reads from this descriptor."""
        return ()


class Filtered(Isolation):
    """Without namespaces, a system-call filter for each program refuses what Landlock does not."""

    def __init__(self, visible: VisiblePaths, root: Path, user: int | None, abi: int = 0) -> None:
        super().__init__(visible, root, user)
        code, accounts = _program_filter(user, abi), None if user is None else str(root)
        self.settings = {"program_filter": code, "accounts": accounts}


_TMP, _PROC = Path("/tmp"), Path("/proc")


class Bubblewrap(Isolation):
    """Makes the supervisor process 1 of namespaces of its own."""

    def __init__(self, visible: VisiblePaths, root: Path, user: int | None) -> None:
        super().__init__(visible, root, user)
        self.seen_root = "/sandbox"
        # /tmp is the temporary folder, so what is shown from the real one is mounted in it.
        if _TMP not in visible.readable:
            self.mount_points = sorted({p.parts[2] for p in visible.readable if _TMP in p.parents})

    def wrapper(self) -> Command:
        visible, temporary = self._visible, str(self._root / "tmp")
        if not (bwrap := shutil.which("bwrap")):
            raise HarnessError("bwrap is not installed")
        words = [bwrap, "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"]
        words += ["--as-pid-1", "--new-session", "--hostname", "sandbox"]
        if self._user is None:
            words.append("--unshare-user")
        else:
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
            if _TMP in Path(PYTHON).parents:
                # Only the spare user may enter this /tmp. The supervisor soon drops all three.
                words += ["--cap-add", "CAP_DAC_OVERRIDE"]
        if _TMP not in visible.readable:
            words += ["--bind", temporary, str(_TMP)]
        inside_tmp = [_TMP / name for name in self.mount_points]
        frames = [str(path) for path in inside_tmp if path not in visible.readable]
        for place in frames:
            words += ["--tmpfs", place]
        words += ["--dir", "/etc", *_mounts(visible)]
        for name in ACCOUNT_FILES:
            words += ["--ro-bind", str(self._root / name), f"/etc/{name}"]
        words += ["--proc", "/proc", "--dev", "/dev", "--dir", "/sandbox"]
        # Our /dev/pts stays outside, with the instructor's terminals. ttyname then searches /dev.
        for stream in range(3):
            words += ["--symlink", f"/proc/self/fd/{stream}", f"/dev/tty{stream}"]
        words += ["--bind", str(self._root / "work"), "/sandbox/work"]
        masks = [str(path) for path in visible.hidden if path.is_dir()]
        for place in ("/sandbox/tmp", "/dev/shm"):
            words += ["--bind", temporary, place]
            for path in inside_tmp:  # never emptied, so never to be written by these names
                words += [*_cover(path), f"{place}/{path.name}"]
                masks += [f"{place}/{path.name}"] if path.is_dir() else []
        for place in (*frames, *masks, "/dev", "/"):
            words += ["--remount-ro", place]
        return *words, "--chdir", "/", "--"


def _mounts(visible: VisiblePaths) -> list[str]:
    words = []
    # Outermost first, so that the more exact entry wins; on a tie, hiding does.
    entries = [(p, False) for p in visible.readable] + [(p, True) for p in visible.hidden]
    for path, hide in sorted(entries):
        is_link = path.is_symlink()
        if is_link and _is_shown(path.parent, visible):
            continue  # it came with its folder
        for parent in () if hide else reversed(path.parents[:-1]):
            words += ["--dir", str(parent)]
        if hide:
            words += _cover(path)
        elif is_link and _is_shown(path.resolve(), visible) and path.parent != _TMP:
            words += ["--symlink", str(path.resolve())]
        else:
            words += ["--ro-bind", str(path)]
        words.append(str(path))
    return words


def _cover(path: Path) -> list[str]:
    return ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]


def _is_shown(path: Path, visible: VisiblePaths) -> bool:
    for place in (path, *path.parents):
        if place in visible.hidden or place in visible.readable:
            return place not in visible.hidden
    return False


_CREATE_RULESET, _ADD_RULE, _PATH_BENEATH = 444, 445, 1
_EXECUTE, _WRITE, _READ, _LIST = 1, 2, 4, 8
_MAKE_DEVICES, _REFER, _TRUNCATE = 1 << 6 | 1 << 11, 1 << 13, 1 << 14
_OF_FILES = _EXECUTE | _WRITE | _READ | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
# A rule cannot be taken back, and each start copies them all. That of an ended program is dead.
_MOST_STARTS = 64
_STATIC = re.compile(rb"(?<![\w-])-static(-pie)?(?![\w-])")  # in a command or a script
# Not the folders of processes, where a command line may hold a hidden case's arguments.
_ABOUT_THE_MACHINE = ("cpuinfo", "meminfo", "stat", "loadavg", "uptime", "version", "sys")
_OUT_OF_REACH = FileNotFoundError, NotADirectoryError, PermissionError
_libc = ctypes.CDLL(None, use_errno=True)


def abi_version() -> int:
    """Return the version of this kernel's Landlock, or less than 1 if it has none."""
    return int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))


class Landlock(Filtered):
    """Confines each program, but not the supervisor, and needs nothing installed."""

    def __init__(self, visible: VisiblePaths, root: Path, user: int | None) -> None:
        if (abi := abi_version()) < 1:
            raise HarnessError("this kernel has no Landlock (Linux 5.13 or later), or it is off")
        super().__init__(visible, root, user, abi)
        self._handled = _REFER - 1 | _REFER * (abi >= 2) | _TRUNCATE * (abi >= 3)
        self._scope = _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0
        self._ruleset = self._starts = 0
        self._granted = [(str(path), access) for path, access in _grants(visible, root, user)]

    def rulesets(self, program: Program, stdin: int) -> tuple[int, ...]:
        started = program.files.get(os.path.normpath(program.command[0]))
        is_direct = started and not started.content.startswith(b"#!")
        if program.limits.sanitized and not is_direct and _PROC not in self._visible.readable:
            raise HarnessError(  # a sanitizer gets its options from /proc
                "under Landlock, a sanitizer, which no-memory-errors uses too, cannot work in a"
                " program that another one starts",
                'Install bubblewrap, or have "run" name the built program, as in ./a.out.',
            )
        static = [
            f
            for f in program.files.values()
            if f.executable and f.content.find(b"/ld-", 0, 4096) < 0
        ]
        unserved = [*static, started] if started and "tmpfile.so" not in program.hidden else static
        texts = (*map(os.fsencode, program.command), *(f.content for f in program.files.values()))
        builds_static = "tmpfile.so" in program.hidden and any(map(_STATIC.search, texts))
        if builds_static or any(b"tmpfile\0" in file.content for file in unserved):
            problem = "under Landlock, tmpfile() needs a dynamically linked program and a compiler"
            raise HarnessError(problem, "Install bubblewrap, or build without -static.")
        if not self._starts % _MOST_STARTS:
            self.held.close()
            self._ruleset = self._new_ruleset()
        self._starts += 1
        if os.isatty(stdin):  # of all terminals, only its own: the others are the instructor's
            self._allow(self._ruleset, stdin, _OF_FILES)
        return (self._ruleset,)

    def _new_ruleset(self) -> int:
        attributes = struct.pack("QQQ", self._handled, 0, self._scope)
        ruleset = _call(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0)
        self.held.callback(os.close, ruleset)
        for path, access in self._granted:
            with suppress(*_OUT_OF_REACH), ExitStack() as briefly:
                descriptor = os.open(path, os.O_PATH)
                # Unless a file of /proc is held, the kernel may forget it, and so its rule.
                (self.held if path.startswith("/proc/") else briefly).callback(os.close, descriptor)
                self._allow(ruleset, descriptor, access)
        return ruleset

    def _allow(self, ruleset: int, descriptor: int, access: int) -> None:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            access &= _OF_FILES
        rule = struct.pack("=Qi", access & self._handled, descriptor)
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)


def _grants(visible: VisiblePaths, root: Path, user: int | None) -> Iterator[tuple[Path, int]]:
    machine = (*(_PROC / name for name in _ABOUT_THE_MACHINE), Path("/sys/devices/system/cpu"))
    yield _PROC, _LIST
    for path in _around((*visible.readable, *machine), visible.hidden):
        yield path, _EXECUTE | _READ | _LIST
    for folder in visible.packages:
        # An import lists its folder. That shows the names of our own files, which are no secret.
        secrets = (path for path in visible.hidden if path.is_relative_to(folder))
        if all(path.is_relative_to(folder / OWN_PACKAGE) for path in secrets):
            yield folder, _LIST
    for name in ACCOUNT_FILES:  # a spare user is in our own copies only
        yield (Path("/etc") if user is None else root) / name, _READ
    for name in _DEVICES:
        yield Path("/dev", name), _READ | _WRITE | _TRUNCATE
    for folder in (root / "work", root / "tmp"):
        yield folder, ~_MAKE_DEVICES


def _call(number: int, *arguments: object) -> int:
    if (answer := int(_libc.syscall(number, *arguments))) < 0:
        raise HarnessError(f"Landlock: {os.strerror(ctypes.get_errno())}")
    return answer


def _around(roots: Sequence[Path], hidden: Sequence[Path]) -> Iterator[Path]:
    """Yield paths that cover the roots but nothing hidden, since Landlock can only allow."""
    for root in dict.fromkeys(path.resolve() for path in roots):
        if not any(secret.is_relative_to(root) for secret in hidden):
            yield root
        elif root not in hidden:
            yield from _around([path for path in root.iterdir() if not path.is_symlink()], hidden)


ISOLATIONS = {
    "bubblewrap": Bubblewrap,
    "landlock": Landlock,
    "other-user": Filtered,
    "none": Isolation,
}


# System-call filters, for what neither namespaces nor Landlock cover. They are a few dozen BPF
# instructions. libseccomp would have to be installed, and Landlock is for where nothing can be.

# Each call's number on x86-64 and on AArch64, which lacks the old calls.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "add_key": (248, 217), "bpf": (321, 280), "chmod": (90, None), "chown": (92, None),
    "clone": (56, 220), "clone3": (435, 435), "connect": (42, 203), "fallocate": (285, 47),
    "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452), "fchown": (93, 55),
    "fchownat": (260, 54), "fcntl": (72, 25), "file_setattr": (469, 469),
    "fremovexattr": (199, 16), "fsetxattr": (190, 7), "futimesat": (261, None),
    "io_uring_setup": (425, 425), "ioctl": (16, 29), "ioprio_set": (251, 30),
    "keyctl": (250, 219), "kill": (62, 129), "lchown": (94, None), "lremovexattr": (198, 15),
    "lsetxattr": (189, 6), "memfd_create": (319, 279), "memfd_secret": (447, 447),
    "mq_open": (240, 180), "mq_unlink": (241, 181), "msgctl": (71, 187), "msgget": (68, 186),
    "msgrcv": (70, 188), "msgsnd": (69, 189), "open": (2, None), "openat": (257, 56),
    "openat2": (437, 437), "perf_event_open": (298, 241), "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424), "prlimit64": (302, 261), "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271), "ptrace": (101, 117), "removexattr": (197, 14),
    "removexattrat": (466, 466), "request_key": (249, 218), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "sched_setaffinity": (203, 122), "sched_setattr": (314, 274),
    "sched_setparam": (142, 118), "sched_setscheduler": (144, 119), "semctl": (66, 191),
    "semget": (64, 190), "semop": (65, 193), "semtimedop": (220, 192), "setns": (308, 268),
    "setpgid": (109, 154), "setpriority": (141, 140), "setsid": (112, 157), "setxattr": (188, 5),
    "setxattrat": (463, 463), "shmat": (30, 196), "shmctl": (31, 195), "shmget": (29, 194),
    "socket": (41, 198), "socketpair": (53, 199), "tgkill": (234, 131), "tkill": (200, 130),
    "truncate": (76, 45), "unshare": (272, 97), "userfaultfd": (323, 282), "utime": (132, None),
    "utimensat": (280, 88), "utimes": (235, None),
}  # fmt: skip
_MACHINE = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}.get(platform.machine())

_NETWORK = "socket connect io_uring_setup"
_OTHER_PROCESSES = (
    "ptrace process_vm_readv process_vm_writev pidfd_getfd pidfd_send_signal setpriority"
    " ioprio_set sched_setaffinity sched_setattr sched_setparam sched_setscheduler"
)
# These would outlast a case, or hold memory that no limit counts.
_LASTING_STATE = (
    "add_key request_key keyctl shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd"
    " msgrcv msgctl mq_open mq_unlink memfd_create memfd_secret file_setattr"
)
_KERNEL = "unshare setns bpf perf_event_open userfaultfd"
_OPTIONAL = (
    "fallocate setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr"
    " removexattrat"
)
_FILE_TIMES = "utime utimes futimesat utimensat"
_OWNERS_RIGHTS = "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_X32_CALLS = 0x40000000
_CLONE_NEWUSER, _SOCK_STREAM = 0x10000000, 1
_F_SETOWN, _F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 8, 15, 0x8901, 0x8902

_Code = list[tuple[int, int, int, int]]


def _common_filter() -> bytes:
    """Return the filter for the supervisor, and so for all that it starts."""
    return _assemble(
        _refuse(f"{_NETWORK} {_OTHER_PROCESSES} {_LASTING_STATE} {_KERNEL}")
        + _refuse(_OPTIONAL, errno.EOPNOTSUPP)
        + _refuse("clone3", errno.ENOSYS)  # its flags cannot be seen; libc then uses clone
        + _by_argument("clone", 0, [0], _ALLOW, mask=_CLONE_NEWUSER)
        + _by_argument("prlimit64", 0, [0], _ALLOW)
        # A datagram socket can send to any path, even if it was made as one of a pair.
        + _by_argument("socketpair", 1, [_SOCK_STREAM], _ALLOW, mask=0xF)
    )


def _program_filter(user: int | None, abi: int) -> bytes:
    """Return the filter for a program with no namespaces, which refuses what Landlock allows."""
    code = _refuse("setsid setpgid")  # so that one signal to the group ends them all
    refusal = _FAIL | errno.EPERM
    # These do nothing, but seem to work, since linkers insist.
    code += _refuse(_FILE_TIMES if user is not None else f"{_FILE_TIMES} {_OWNERS_RIGHTS}", 0)
    if abi < 3:  # Landlock does not yet cover truncation
        truncating = os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE
        code += _refuse("truncate") + _refuse("openat2", errno.ENOSYS)
        code += _by_argument("open", 1, truncating, refusal, mask=truncating[1])
        code += _by_argument("openat", 2, truncating, refusal, mask=truncating[1])
    if abi < 6:  # nor signals
        code += _by_argument(_SIGNALS, 0, [0, OWN_PID], _ALLOW)
        code += _by_argument("fcntl", 1, [_F_SETOWN, _F_SETOWN_EX], refusal)
        code += _by_argument("ioctl", 1, [_FIOSETOWN, _SIOCSPGRP], refusal)
    return _assemble(code)


def _for_each(calls: str, body: _Code) -> _Code:
    numbers = [_NUMBERS[call][_MACHINE[0]] for call in calls.split()] if _MACHINE else []
    tests = [(_IF_EQUAL, 0, len(body), number) for number in numbers if number is not None]
    return [instruction for test in tests for instruction in (test, *body)]


def _refuse(calls: str, error: int = errno.EPERM) -> _Code:
    return _for_each(calls, [(_RETURN, 0, 0, _FAIL | error)])


def _by_argument(
    calls: str, argument: int, values: Iterable[int], action: int, mask: int = 0xFFFFFFFF
) -> _Code:
    """Take the action if the argument is one of the values, and otherwise its opposite."""
    body = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask)]
    for value in values:
        body += [(_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, action)]
    opposite = _FAIL | errno.EPERM if action == _ALLOW else _ALLOW
    return _for_each(calls, [*body, (_RETURN, 0, 0, opposite)])


def _assemble(rules: _Code) -> bytes:
    if not _MACHINE:
        return b""
    unknown = _RETURN, 0, 0, _FAIL | errno.ENOSYS
    # Another ABI numbers its calls differently, and would slip past every rule.
    start = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, _MACHINE[1]), unknown]
    start += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), unknown]
    code = [*start, *rules, (_RETURN, 0, 0, _ALLOW)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)
