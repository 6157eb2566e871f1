"""An assignment's settings as YAML, for a copy of the suite that stands alone."""

from typing import Any

import yaml

from letterproof.model.assignment import MB, Assignment, Command
from letterproof.model.leniency import Allowance, Forgivable


def settings_yaml(assignment: Assignment, reference: Command) -> bytes:
    """All that decides a verdict and a score. Lateness is left to whoever holds the class."""
    limits = assignment.limits
    settings = {
        "format": 1,
        "name": assignment.name,
        "reference": list(reference),
        "submit": list(assignment.submit),
        "provide": list(assignment.provide),
        "build": list(assignment.build),
        "run": list(assignment.run),
        "rules": [
            {rule.kind.value: list(rule.names)} if rule.names else rule.kind.value
            for rule in assignment.rules
        ],
        "leniency": [_allowance(allowance) for allowance in assignment.leniency],
        "scoring": assignment.scoring.value,
        "points": assignment.points,
        "limits": {
            **{name: getattr(limits, name) for name in ("cpu", "wall", "processes", "timeouts")},
            # Half a byte more, so that the whole number of bytes comes back.
            **{
                name: size // MB if size % MB == 0 else (size + 0.5) / MB
                for name in ("memory", "output", "file_size")
                for size in [getattr(limits, name)]
            },
        },
        "clock": assignment.clock,
        "readable": [str(path.resolve()) for path in assignment.readable],
    }
    stated = {key: value for key, value in settings.items() if value not in ([], None)}
    return yaml.safe_dump(stated, sort_keys=False, default_flow_style=None, encoding="utf-8")


def _allowance(allowance: Allowance) -> dict[str, Any]:
    fields = {"forgive": allowance.kind.value, "deduct": f"{allowance.deduction:f}"}
    if allowance.kind is Forgivable.NUMBERS:
        fields["within"] = f"{allowance.tolerance:f}"
    return fields | dict(zip(("expected", "accept"), allowance.wording, strict=False))
