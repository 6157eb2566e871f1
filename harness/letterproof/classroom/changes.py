"""Whose grade moved since the last run, and by which items."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from letterproof.model.files import write_whole
from letterproof.model.results import Result


@dataclass(frozen=True)
class Standing:
    student: str
    verdict: str
    score: float | None
    items: Mapping[str, float] = field(default_factory=dict)  # points, by name
    unmarked: tuple[str, ...] = ()
    is_unsteady: bool = False
    slips: int = 0  # if they are all that keeps the programs from full marks


@dataclass(frozen=True)
class Move:
    before: Standing | None  # None if the student was not in the class
    now: Standing | None
    items: tuple[str, ...] = ()  # the names of those that changed


def standing(student: str, result: Result) -> Standing:
    """The little of a result that is compared between runs."""
    items: dict[str, float] = {}
    for item in result.items if result.score is not None else ():
        items[item.name] = items.get(item.name, 0) + item.points
    verdict = result.verdict.value
    slips = result.slips_from_full_marks
    return Standing(
        student, verdict, result.score, items, result.unmarked, result.is_unsteady, slips=slips
    )


def moves(before: Mapping[str, Standing], now: Mapping[str, Standing]) -> list[Move]:
    """The students, by key, whose verdict or score differs."""
    old, new = (
        {key: _compared(side[key]) for key in side if before.get(key) != now.get(key)}
        for side in (before, now)
    )
    if old == new:
        return []
    from deepdiff import DeepDiff  # slow to import

    tree = DeepDiff(
        old, new, ignore_numeric_type_changes=True, threshold_to_diff_deeper=0, view="tree"
    )
    changed: dict[str, list[list[str]]] = {}
    for kind in tree:
        for level in tree[kind]:
            key, *path = level.path(output_format="list")
            changed.setdefault(key, []).append(path)
    return [
        Move(before.get(key), now.get(key), tuple(path[1] for path in changed[key] if path[1:]))
        for key in {**now, **before}
        if any(path[:1] != ["items"] for path in changed.get(key, ()))
    ]


def _compared(standing: Standing) -> dict[str, Any]:
    return {"verdict": standing.verdict, "score": standing.score, "items": dict(standing.items)}


def moved_since_last_run(record: Path, now: Mapping[str, Standing]) -> list[Move]:
    """The record is then brought up to date."""
    try:
        before = {key: Standing(**kept) for key, kept in json.loads(record.read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError):
        before = dict(now)
    found = moves(before, now)
    write_whole(record, json.dumps(now, default=vars).encode())
    return found
