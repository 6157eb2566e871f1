"""Whose grade moved since the last run."""

import json
from pathlib import Path
from typing import Any

from letterproof.model.files import write_whole
from letterproof.model.results import Result

Standing = dict[str, Any]


def standing(student: str, result: Result) -> Standing:
    return {"student": student, "verdict": result.verdict.value, "score": result.score}


def moved_since_last_run(record: Path, now: dict[str, Standing]) -> list[str]:
    """One line for each student, by key. The record is then brought up to date."""
    try:
        before = json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        before = now
    keys = []
    if before != now:
        from deepdiff import DeepDiff

        difference = DeepDiff(
            before, now, ignore_numeric_type_changes=True, threshold_to_diff_deeper=0, view="tree"
        )
        affected = difference.affected_root_keys
        keys = [key for key in {**now, **before} if key in affected]
    write_whole(record, json.dumps(now).encode())
    return [
        f"{(now | before)[key]['student']}: {_shown(before.get(key))} -> {_shown(now.get(key))}"
        for key in keys
    ]


def _shown(standing: Standing | None) -> str:
    if not standing:
        return "not in the class"
    return (
        "error" if standing["score"] is None else f"{standing['score']:g} ({standing['verdict']})"
    )
