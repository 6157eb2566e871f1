"""The keyed store, for whatever can be made again. It backs --out and the user's cache.

An entry is one file, put in place whole, so the store needs no lock and works on NFS. Its first
line is a digest of its content and of the conditions that it holds under, so an entry that is
damaged or out of date reads as missing.
"""

import io
import os
import pickle
import zlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from letterproof.model.digest import digest
from letterproof.model.files import replacing

_PLAIN_CLASSES = {("decimal", "Decimal"), ("builtins", "frozenset"), ("builtins", "set")}
_PACKAGE = Path(__file__).parent

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Store:
    """A folder of entries. A name may start with a subfolder, as in `runs/KEY`."""

    folder: Path
    is_private: bool = False  # only we may read its entries, or have written them

    def get(self, name: str, kind: type[_Value], conditions: object = ()) -> _Value | None:
        """Return the value that this version of letterproof put there under these conditions."""
        with suppress(OSError), (self.folder / name).open("rb") as file:
            status = os.fstat(file.fileno())
            is_ours = status.st_uid == os.geteuid() and not status.st_mode & 0o22
            seal, _, content = file.read().partition(b"\n")
            is_sound = seal == digest(harness_digest(), conditions, content).encode()
            if is_sound and (is_ours or not self.is_private):
                return value if isinstance(value := unpacked(content), kind) else None
        return None

    def put(self, name: str, value: object, conditions: object = ()) -> None:
        """Replace the entry of that name with a value that `packed` takes."""
        content = packed(value)
        with replacing(self.folder / name) as file:
            if self.is_private:
                os.fchmod(file.fileno(), 0o600)
            file.write(digest(harness_digest(), conditions, content).encode() + b"\n" + content)

    def keep_only(self, subfolder: str, names: Container[str]) -> None:
        """Remove the other entries of one subfolder."""
        for path in list((self.folder / subfolder).glob("*")):
            if path.name not in names:
                path.unlink()


def user_cache() -> Store:
    """Return the user's cache, whose folder may not exist yet."""
    home = os.environ.get("XDG_CACHE_HOME", "")
    folder = home if os.path.isabs(home) else os.path.expanduser("~/.cache")
    return Store(Path(folder, "letterproof"), is_private=True)


def stamp(path: str | Path) -> str:
    """Return a text that changes when the file does."""
    with suppress(OSError):
        status = os.stat(path)
        return f"{path} {status.st_mode} {status.st_size} {status.st_mtime_ns}"
    return str(path)


@cache
def harness_digest() -> str:
    """Return a digest of letterproof's source, which is the same on every machine."""
    left_out = {"__pycache__", "data", "review"}  # nothing that is stored depends on these
    paths = (p for p in _PACKAGE.rglob("*") if left_out.isdisjoint(p.relative_to(_PACKAGE).parts))
    return digest([path.read_bytes() for path in sorted(paths, key=str) if path.is_file()])


def packed(value: object) -> bytes:
    """Serialise built-in values, and our own dataclasses and enums."""
    return zlib.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)


def unpacked(data: bytes) -> Any:
    """Return the value that was packed, or None if the data is damaged."""
    try:
        return _DataOnly(io.BytesIO(zlib.decompress(data))).load()
    except Exception:  # a damaged pickle can raise nearly anything
        return None


class _DataOnly(pickle.Unpickler):
    """A results folder may come from someone else, so reading it must call no code of theirs."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _PLAIN_CLASSES:
            return super().find_class(module, name)
        if (module, name) == ("builtins", "getattr"):
            return _enum_member
        is_importable = module.startswith("letterproof.") and "__" not in module
        found = getattr(import_module(module), name, None) if is_importable else None
        is_data = isinstance(found, type) and (is_dataclass(found) or issubclass(found, Enum))
        if is_data and found.__module__ == module:
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def _enum_member(kind: type[Enum], name: str) -> Enum:
    """Some releases of Python 3.11 pickle a member as a call of getattr."""
    return kind.__members__[name]
