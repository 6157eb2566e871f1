"""Marks, comments and scores that staff gave to other files than a student's present ones.

They are kept, and they count. But the grade goes to no gradebook until staff confirm or clear them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from letterproof.classroom.decisions import AboutCode, Confirm, Decisions, Undo
from letterproof.model.ledger import Adjustment
from letterproof.model.results import Handin


@dataclass(frozen=True)
class Judgement:
    """A decision about a student's code, or such a cell of a sheet."""

    name: str  # the decision's entry, or the cell's column and value
    text: str
    code: str  # the digest of the files that it holds for; empty until a run has noted that
    decision: AboutCode | None = None


def judgements(decided: Decisions, handin: Handin, row: Adjustment | None) -> Iterator[Judgement]:
    """Yield what the log and a student's row in the sheets say about their code."""
    confirmed = {name: each.code for each in decided.of(handin, Confirm) for name in each.confirms}
    for each in decided.of(handin, AboutCode):
        code = confirmed.get(each.entry, each.code)
        yield Judgement(each.entry, decided.described(each), code, each)
    cells = {"score": row.score, "points": row.points, **row.marks} if row else {}
    for name in (f"{column}: {value:g}" for column, value in cells.items() if value is not None):
        yield Judgement(
            name, f"The sheet has {name} (to clear it, empty that cell)", confirmed.get(name, "")
        )


def unconfirmed(
    decided: Decisions, handin: Handin, row: Adjustment | None, code: str
) -> list[Judgement]:
    """Return the judgements that were made for other files than those with this digest."""
    return [each for each in judgements(decided, handin, row) if each.code not in ("", code)]


def confirmation(handin: Handin, judged: Sequence[Judgement], code: str) -> list[Confirm]:
    """Return the decision, if one is needed, that these hold for the files with this digest."""
    names = [each.name for each in judged]
    made = Confirm(student=handin.student, id=handin.id, code=code, confirms=names)
    return [made] if names and code else []


def clearance(decided: Decisions, judged: Sequence[Judgement]) -> list[Undo]:
    """Return what undoes these. A cell of a sheet is left for staff to empty."""
    return [undo for each in judged if each.decision for undo in decided.withdrawal(each.decision)]
