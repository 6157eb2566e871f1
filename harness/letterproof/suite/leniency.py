"""The `leniency` key of `assignment.yaml`."""

import re
from decimal import Decimal

from letterproof.model.leniency import Allowance, Forgivable, Leniency
from letterproof.notation.nodes import Node

_NEEDED = {Forgivable.NUMBERS: ("within",), Forgivable.WORDING: ("expected", "accept")}


def read_leniency(node: Node, full_score: float) -> Leniency:
    return tuple(_allowance(item, full_score) for item in node.items())


def _allowance(node: Node, full_score: float) -> Allowance:
    fields = {"forgive": node} if node.is_scalar else node.fields("an allowance")
    if "forgive" not in fields:
        raise node.error("nothing is named to forgive", 'Start it like "- forgive: spacing".')
    kind = fields["forgive"].choice("forgive", Forgivable)
    needed = _NEEDED.get(kind, ())
    if not node.is_scalar:
        node.fields("an allowance", ("forgive", "deduct", *needed))
    if any(key not in fields for key in needed):
        keys = "".join(f", {key}: ..." for key in needed)
        raise node.error(f"{kind.value} needs more", f"Write {{forgive: {kind.value}{keys}}}.")
    wording = tuple(fields[key].text(key) for key in needed if kind is Forgivable.WORDING)
    if not all(text.strip() for text in wording):
        raise node.error("a wording is empty", "Give both texts.")
    return Allowance(
        kind,
        deduction=_points(fields["deduct"], full_score) if "deduct" in fields else 0,
        tolerance=Decimal(str(fields["within"].number("within") if "within" in fields else 0)),
        wording=wording,
    )


def _points(node: Node, full_score: float) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *(%|points?)?", node.text("deduct").strip())):
        raise node.error("deduct is not an amount", 'Write it like "5%" or "2 points".')
    points = float(match[1]) * full_score / 100 if match[2] == "%" else float(match[1])
    if points > full_score:
        raise node.error("deduct is more than the full score", "Write a smaller amount.")
    return points
