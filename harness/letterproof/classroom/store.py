"""Results kept between runs, each under a digest of all that decides it."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import letterproof.model
from letterproof.model.assignment import Files, Suite
from letterproof.model.deadline import LatePolicy
from letterproof.model.files import write_whole
from letterproof.model.results import (
    Build,
    CaseResult,
    Difference,
    Hint,
    Outcome,
    Result,
    RuleResult,
    Turn,
    Verdict,
)
from letterproof.model.submission import Submission


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        digest.update(b"%d:" % len(data) + data)
    return digest.hexdigest()[:32]


def files_digest(files: Files) -> str:
    return _digest(
        part
        for name, file in sorted(files.items())
        for part in (name, file.executable, file.content)
    )


def harness_digest() -> str:
    package = Path(letterproof.model.__file__).parents[1]
    source = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".c"))
    return _digest(path.read_bytes() for path in source if package / "data" not in path.parents)


def suite_digest(suite: Suite, *surroundings: object) -> str:
    """Of the suite, and of the likes of the harness and the compiler's version."""
    # Lateness is applied afterwards, so moving the deadline runs nothing again.
    assignment = replace(suite.assignment, folder=Path(), due=None, late=LatePolicy())
    # A pattern's own repr is cut short.
    patterns = [getattr(s.output, "pattern", None) for t in suite.transcripts for s in t.steps]
    readable = [
        (path, path.stat().st_size, path.stat().st_mtime_ns)
        for root in assignment.readable
        for path in sorted([root, *root.rglob("*")])
        if path.is_file()
    ]
    return _digest([assignment, suite.transcripts, patterns, readable, *surroundings])


class Store:
    def __init__(self, folder: Path, suite: str) -> None:
        self._folder = folder
        self._suite = suite

    def key(self, submission: Submission) -> str:
        rest = replace(submission, files={})
        return _digest([self._suite, rest, files_digest(submission.files)])

    def has(self, key: str) -> bool:
        """An `error` is kept for this run's reports, but is tried again by the next."""
        result = self.load(key)
        return result is not None and result.verdict is not Outcome.ERROR

    def save(self, key: str, result: Result) -> None:
        write_whole(self._folder / key, json.dumps(result, default=_plain).encode())

    def load(self, key: str) -> Result | None:
        try:
            return _result(json.loads((self._folder / key).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return None

    def keep_only(self, keys: Collection[str]) -> None:
        for name in os.listdir(self._folder):
            if name not in keys:
                (self._folder / name).unlink()


def _plain(value: Any) -> dict[str, Any]:
    assert is_dataclass(value)
    pairs = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: item for field, item in pairs if item != field.default}


_READERS: dict[str, Any] = {
    "build": lambda build: Build(**build),
    "cases": lambda cases: tuple(map(_case, cases)),
    "dialogue": lambda turns: tuple(Turn(**turn) for turn in turns),
    "difference": lambda difference: Difference(**difference),
    "hints": lambda hints: tuple(Hint(**hint) for hint in hints),
    "rules": lambda rules: tuple(RuleResult(**rule) for rule in rules),
    "forgiven": tuple,
    "guards": tuple,
    "notes": tuple,
}


def _revived(stored: dict[str, Any], verdict: type[Verdict | Outcome]) -> dict[str, Any]:
    for key in stored.keys() & _READERS.keys():
        stored[key] = _READERS[key](stored[key])
    return stored | {"verdict": verdict(stored["verdict"])}


def _case(stored: dict[str, Any]) -> CaseResult:
    return CaseResult(**_revived(stored, Verdict))


def _result(stored: dict[str, Any]) -> Result:
    return Result(**_revived(stored, Outcome))
