"""What one submission's builds and plays came to, by a digest of all that decides each."""

import io
import pickle
import zlib
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from typing import Any

Entries = Mapping[str, bytes]

_COMPRESS_FROM = 8192
_PLAIN_CLASSES = {("decimal", "Decimal"), ("builtins", "frozenset"), ("builtins", "set")}


class Memo:
    def __init__(self, earlier: Entries | None = None) -> None:
        self._earlier = earlier or {}
        self.used: dict[str, bytes] = {}  # all that is worth storing for the next run

    def get(self, key: str) -> Any:
        """None if there is no such entry, or it cannot be read."""
        if (entry := self.used.get(key) or self._earlier.get(key)) is None:
            return None
        self.used[key] = entry
        return unpacked(entry)

    def put(self, key: str, value: object) -> None:
        self.used[key] = packed(value)


def packed(value: object) -> bytes:
    """Built-in values, and our own dataclasses and enums."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return zlib.compress(data, 1) if len(data) > _COMPRESS_FROM else data


def unpacked(data: bytes) -> Any:
    """None if it is damaged."""
    try:
        is_plain = data.startswith(pickle.PROTO)
        return _DataOnly(io.BytesIO(data if is_plain else zlib.decompress(data))).load()
    except Exception:  # a damaged pickle can raise nearly anything
        return None


class _DataOnly(pickle.Unpickler):
    """A results folder may come from someone else, so reading it must call no code of theirs."""

    def find_class(self, module: str, name: str) -> Any:
        return _data_class(module, name)


@cache
def _data_class(module: str, name: str) -> Any:
    if (module, name) in _PLAIN_CLASSES:
        return getattr(import_module(module), name)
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
