"""The flags that outlive a run, so that leaving one out undoes no penalty and no extension."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from letterproof.model.assignment import Assignment
from letterproof.model.deadline import parse_late_policy, parse_moment
from letterproof.model.errors import InputError
from letterproof.model.files import shown, write_whole

# Each is both a flag and the setting that it overrules.
_PARSERS: Mapping[str, Callable[[str], Any]] = {"due": parse_moment, "late": parse_late_policy}
_OVERRULED, _SHEETS = "overruled.json", "adjustments"


@dataclass(frozen=True)
class Flags:
    due: str | None = None
    late: str | None = None
    adjustments: Sequence[Path] = ()
    forget: bool = False


@dataclass(frozen=True)
class InForce:
    assignment: Assignment
    sheets: Sequence[Path]  # none where the usual one applies
    overruled: Mapping[str, tuple[str, str]]  # by setting: the flag's text, and what it replaced
    warnings: Sequence[str]


def recall(state: Path, assignment: Assignment, flags: Flags) -> InForce:
    """This run's flags, and earlier ones. A later edit of assignment.yaml wins over a flag."""
    earlier = {} if flags.forget else _read_overruled(state / _OVERRULED)
    overruled, warnings = {}, []
    for name in _PARSERS:
        own = str(getattr(assignment, name))
        if text := getattr(flags, name):
            overruled[name] = text, own
        elif name in earlier:
            text, replaced = earlier[name]
            flag = f'--{name} "{text}" from an earlier run'
            if replaced == own:
                overruled[name] = text, own
                warnings.append(f"{flag} still applies. --forget drops it.")
            else:
                warnings.append(f'{flag} is dropped, since "{name}" in assignment.yaml changed.')
    settings = {name: _PARSERS[name](text) for name, (text, _) in overruled.items()}
    sheets = flags.adjustments or (() if flags.forget else _read_sheets(state / _SHEETS))
    once_each = {os.path.realpath(path): path for path in sheets}
    return InForce(replace(assignment, **settings), list(once_each.values()), overruled, warnings)


def remember(state: Path, in_force: InForce) -> None:
    """Keep them for the next run. A sheet whose name was mistyped is not kept."""
    write_whole(state / _OVERRULED, json.dumps(in_force.overruled).encode())
    if not in_force.sheets:
        (state / _SHEETS).unlink(missing_ok=True)
    elif all(path.is_file() for path in in_force.sheets):
        write_whole(state / _SHEETS, b"\0".join(bytes(p.absolute()) for p in in_force.sheets))


def _read_overruled(path: Path) -> dict[str, tuple[str, str]]:
    if not os.path.exists(path):
        return {}
    try:
        return {name: (str(a), str(b)) for name, (a, b) in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError):
        remedy = "Run again with --forget, and with any --due, --late and --adjustments."
        raise InputError(f"{shown(path)} is damaged", remedy) from None


def _read_sheets(path: Path) -> list[Path]:
    names = path.read_bytes().split(b"\0") if os.path.exists(path) else []
    sheets = [Path(os.fsdecode(name)) for name in names]
    for sheet in sheets:
        if not os.path.exists(sheet):
            raise InputError(
                f"{shown(sheet)}, which an earlier run's --adjustments named, is missing",
                "Put it back, name the sheets again with --adjustments, or add --forget.",
            )
    return sheets
