"""Builds and recordings kept between runs, and the results last worked out from them."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import letterproof.model
from letterproof.model.assignment import Assignment
from letterproof.model.digest import digest
from letterproof.model.files import write_whole
from letterproof.model.results import Result
from letterproof.runner.memo import Entries, packed, unpacked

_SHELVES = ("runs", "results")


@cache
def harness_digest() -> str:
    """Of letterproof's own source."""
    package = Path(letterproof.model.__file__).parents[1]
    files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    aside = {package / "data", package / "review"}  # no result depends on these
    return digest([path.read_bytes() for path in sorted(files) if aside.isdisjoint(path.parents)])


def readable_digest(assignment: Assignment) -> str:
    """Changes with any file in the folders that the assignment opens to submissions."""
    roots = {root for program in assignment.programs for root in program.readable}
    paths = sorted(path for root in roots for path in (root, *root.rglob("*")) if path.is_file())
    return digest([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths])


class Store:
    """Everything in it can be made again, so a damaged file only costs a run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def runs(self, key: str) -> Entries:
        entries = self._read("runs", key)
        return entries if isinstance(entries, dict) else {}

    def save_runs(self, key: str, entries: Entries) -> None:
        write_whole(self._folder / "runs" / key, packed(dict(entries)))

    def result(self, key: str) -> Result | None:
        """Only for the reports of the run that saved it: the next run judges afresh."""
        result = self._read("results", key)
        return result if isinstance(result, Result) else None

    def save_result(self, key: str, result: Result) -> None:
        write_whole(self._folder / "results" / key, packed(result))

    def keep_only(self, keys: Collection[str]) -> None:
        for shelf in _SHELVES:
            for name in os.listdir(self._folder / shelf) if (self._folder / shelf).is_dir() else ():
                if name not in keys:
                    (self._folder / shelf / name).unlink()

    def _read(self, shelf: str, key: str) -> Any:
        try:
            return unpacked((self._folder / shelf / key).read_bytes())
        except FileNotFoundError:
            return None
