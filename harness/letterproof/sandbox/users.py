"""The user that programs run as."""

import os
import threading
from pathlib import Path

from letterproof.sandbox.tasks import read

USER_NAME = "student"
ACCOUNT_FILES = ("passwd", "group")


def spare_user() -> int | None:
    """A user id that no account and no other sandbox has. A container may own only a few."""
    if os.geteuid() != 0:
        return None
    ranges = [list(map(int, line.split())) for line in read("/proc/self/uid_map").splitlines()]
    ranges = ranges or [[0, 0, 1 << 16]]  # a kernel without user namespaces
    thread = threading.get_native_id()
    for user in (2_000_000_000 + thread, 40_000 + thread % 20_000):
        if any(first <= user < first + count for first, _, count in ranges):
            return user
    return None


def write_accounts(folder: Path, user: int | None, home: str) -> None:
    """Write a `passwd` and a `group` that hold only the programs' user and root."""
    uid, gid = (os.getuid(), os.getgid()) if user is None else (user, user)
    passwd = f"{USER_NAME}:x:{uid}:{gid}:{USER_NAME}:{home}:/bin/sh\nroot:x:0:0:root:/:/bin/sh\n"
    group = f"{USER_NAME}:x:{gid}:\nroot:x:0:\n"
    for name, text in zip(ACCOUNT_FILES, (passwd, group), strict=True):
        (folder / name).write_bytes(os.fsencode(text))
        (folder / name).chmod(0o644)


def anyone_can_reach(path: Path) -> bool:
    """Whether a user who owns nothing can enter this folder, or run this program."""
    places = {place for end in (path, path.resolve()) for place in (end, *end.parents)}
    return all(os.path.exists(place) and place.stat().st_mode & 0o001 for place in places)
