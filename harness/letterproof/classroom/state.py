"""The settings record of an output folder: what the user told us, and what the last run showed.

Every later release must read it.
"""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from letterproof.model.assignment import Assignment, LatePolicy, parse_late_policy, parse_moment
from letterproof.model.errors import InputError
from letterproof.model.files import RESULTS_MARK, shown, write_whole

_SETTINGS = f"{RESULTS_MARK}/settings.json"
# Each is both a flag and the setting that it overrules.
PARSERS: Mapping[str, Callable[[str], Any]] = {"due": parse_moment, "late": parse_late_policy}
# These fields of a request are not repeated. The first two are kept as `overruled`.
_FOR_ONE_RUN = (*PARSERS, "fresh", "explain", "confirm", "clear", "similarity", "forget")
Overruled = Mapping[str, tuple[str, str]]  # by setting: the flag's text, and the value it replaced


@dataclass(frozen=True)
class Request:
    """The arguments and options of `letterproof grade`."""

    suite: str
    source: Path
    out: Path
    jobs: int | None = None
    sandbox: bool = True
    layout: str | None = None
    scheduler: str | None = None
    fresh: bool = False
    explain: bool = True
    confirm: Sequence[str] = ()  # students; see resubmissions.py
    clear: Sequence[str] = ()
    # These outlive a run unless it is told to forget, so that leaving one out undoes no penalty.
    due: str | None = None
    late: str | None = None
    file_times: bool = False
    gradebook: Path | None = None  # only where it says who is late
    column: str | None = None
    adjustments: Sequence[Path] = ()
    similarity: bool = False
    forget: bool = False


@dataclass(frozen=True)
class Standing:
    """As much of a student's grade as is compared between two runs."""

    student: str
    verdict: str
    score: float | None

    def __str__(self) -> str:
        return "error" if self.score is None else f"{self.score:g} ({self.verdict})"


@dataclass(frozen=True)
class Settings:
    """The settings record, as its JSON holds it."""

    overruled: Overruled = field(default_factory=dict)
    request: Mapping[str, Any] = field(default_factory=dict)  # the last run's, with whole paths
    gradebook_marks_late: bool = False
    grades: Mapping[str, Standing] = field(default_factory=dict)  # of the last run, by student
    in_gradebook: Mapping[str, Sequence[float]] = field(default_factory=dict)  # see Filled.known


def read_settings(out: Path) -> Settings:
    """Return the folder's settings record, or raise InputError if it is damaged."""
    path = out / _SETTINGS if os.path.exists(out / _SETTINGS) else out / RESULTS_MARK
    try:
        kept = json.loads(path.read_bytes()) if path.is_file() else _loose_settings(out)
        kept["overruled"] = {name: (str(a), str(b)) for name, (a, b) in kept["overruled"].items()}
        _request(**kept.get("request", {}))
        kept["grades"] = {key: _standing(**each) for key, each in kept.get("grades", {}).items()}
        cells = kept.get("in_gradebook", {}).items()
        return Settings(**kept | {"in_gradebook": {at: [*map(float, each)] for at, each in cells}})
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(
            f"{shown(path)}: the flags that were remembered from earlier runs are damaged",
            "Run letterproof grade with --forget, and with every flag that should apply."
            " No decision is lost.",
        ) from None


def _request(
    suite: str = "", source: str = "", out: str = "", adjustments: Any = (), **options: Any
) -> Request:
    options["gradebook"] = options.get("gradebook") and Path(options["gradebook"])
    sheets = [*map(Path, adjustments)]
    return Request(os.fspath(suite), Path(source), Path(out), adjustments=sheets, **options)


def _standing(student: str, verdict: str, score: Any, **_: object) -> Standing:
    """Earlier releases kept more fields, which are passed over."""
    return Standing(student, verdict, None if score is None else float(score))


def _loose_settings(out: Path) -> dict[str, Any]:
    """Read the settings of releases up to 98488ca, which gave each a file of its own."""

    def text(name: str, missing: str = "") -> str:
        path = out / RESULTS_MARK / name
        return os.fsdecode(path.read_bytes()) if os.path.exists(path) else missing

    sheets = [*filter(None, text("adjustments").split("\0"))]
    by_file = text("lateness").endswith("True")
    return {
        "overruled": json.loads(text("overruled.json", "{}")),
        "request": {"out": str(out), "adjustments": sheets, "file_times": by_file},
        "grades": json.loads(text("grades.json", "{}")),
    }


def update_settings(out: Path, **changes: Any) -> Settings:
    """Change some fields of the record, and return it as it was. The caller holds the folder."""
    before = Settings()
    with suppress(InputError):  # only --forget gets this far with a damaged record
        before = read_settings(out)
    record = json.dumps(asdict(replace(before, **changes)), default=os.path.abspath)  # of each Path
    write_whole(out / _SETTINGS, record.encode())
    return before


def with_remembered(request: Request, stated: Assignment) -> tuple[Request, Overruled, list[str]]:
    """Join this run's flags with earlier ones, and warn of each. A later edit of a setting wins."""
    earlier = Settings() if request.forget else read_settings(request.out)
    last, overruled, warnings, kept = _request(**earlier.request), {}, [], []
    for name in PARSERS:
        own = str(getattr(stated, name))
        if text := getattr(request, name):
            overruled[name] = text, own
        elif name in earlier.overruled:
            text, replaced = earlier.overruled[name]
            kept.append(f'--{name} "{text}"')
            # Up to 98488ca, a policy that was not stated was recorded as `zero`.
            if replaced == own or (replaced, own) == (str(LatePolicy()), "None"):
                overruled[name] = text, own
            else:
                why = f'"{name}" in assignment.yaml changed'
                warnings.append(f"{kept.pop()} from an earlier run is dropped, since {why}.")
    if last.file_times and not request.file_times:
        request = replace(request, file_times=True)
        kept.append("--file-times")
    if earlier.gradebook_marks_late and last.gradebook and not request.gradebook:
        worksheet = _found("gradebook", last.gradebook, last.out, request.out)
        request = replace(request, gradebook=worksheet, column=last.column)
        kept.append(f"--gradebook {shown(worksheet)}, which says who is late,")
    warnings += (f"{flag} from an earlier run still applies. --forget drops it." for flag in kept)
    remembered = (_found("adjustments", path, last.out, request.out) for path in last.adjustments)
    once_each = {os.path.realpath(path): path for path in request.adjustments or remembered}
    return replace(request, adjustments=list(once_each.values())), overruled, warnings


def to_repeat(request: Request, *, is_built_in: bool) -> dict[str, Any]:
    """Return a request as the settings keep it. A built-in suite's name outlasts an upgrade."""
    kept = {name: value for name, value in vars(request).items() if name not in _FOR_ONE_RUN}
    is_named = is_built_in and os.sep not in request.suite
    return kept | {"suite": request.suite if is_named else Path(request.suite)}


def last_request(out: Path) -> Request:
    """Return the request that repeats the folder's last run."""
    if not (last := _request(**read_settings(out).request)).suite:
        raise InputError(
            f"{shown(out)} is not the --out folder of a class, or an older letterproof wrote it",
            "Check the name. Run the same command again to renew the folder, which keeps your"
            f" adjustments: letterproof grade SUITE SUBMISSIONS --out {shown(out)}",
        )
    found, suite = partial(_found, old_out=last.out, out=out), Path(last.suite)
    return replace(
        last,
        suite=str(found("suite", suite)) if suite.is_absolute() else last.suite,
        source=found("download", last.source),
        out=out,
        adjustments=(),  # they are remembered
        gradebook=last.gradebook and found("gradebook", last.gradebook),
    )


def _found(what: str, then: Path, old_out: Path, out: Path) -> Path:
    """Return a path of the last run, or the new one if it has moved together with --out."""
    beside = Path(os.path.normpath(out.absolute() / os.path.relpath(then, old_out)))
    for path in (beside, then) if then.is_relative_to(old_out) else (then, beside):
        if os.path.exists(path):
            return path
    raise InputError(
        f"{then}, the {what} of the last run, is no longer there",
        "Put it back, or give letterproof grade its new place. No decision is lost. To do"
        " without a remembered flag, add --forget.",
    )
