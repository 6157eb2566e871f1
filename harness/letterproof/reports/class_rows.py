"""One student in index.html: a row of the table, and the report that unfolds under it."""

import base64
import json
import zlib
from dataclasses import dataclass, replace

from letterproof.model.ledger import ItemKind
from letterproof.model.roster import Grade
from letterproof.model.text import counted, shorten
from letterproof.reports import pages
from letterproof.reports.findings import all_notes
from letterproof.reports.ledger import decimal
from letterproof.reports.readers import STAFF
from letterproof.reports.staff_remarks import mending_diff
from letterproof.reports.views import Mark, ledger_rows, sections, verdict_mark

_LONGEST_MISTAKES = 40_000  # characters of HTML; with 3,000 students this bounds the page
_MOST_FILES = 30
_MOST_CAUSES = 3
_CHANGED_BY = {
    ItemKind.LATE: "lateness",
    ItemKind.SET_SCORE: "adjustment",
    ItemKind.ADJUSTMENT: "adjustment",
}


@dataclass(frozen=True, slots=True)
class Row:
    student: str
    id: str
    key: str
    score: float | None
    earlier_score: str
    verdict: str
    marks: tuple[Mark, ...]
    reason: str
    causes: tuple[str, ...]  # the first few, in this student's own terms
    groups: tuple[int, ...]
    failed_cases: int  # a bit for each case, by its number
    slips: int
    unmarked: tuple[str, ...]

    def has(self, mark: str) -> bool:
        return any(each.name == mark for each in self.marks)


def row_of(grade: Grade, causes: dict[int, str], failed_cases: int) -> Row:
    """`causes` gives a title for the number of each group that the student is in."""
    result, slips = grade.result, grade.result.slips_from_full_marks
    marks = (
        (True, verdict_mark(grade)),
        (grade.late, Mark("late", "late", "late")),
        (grade.adjusted, Mark("adjusted", "adjusted", "adjusted")),
        (result.unmarked, Mark("unmarked", "unmarked", "warn")),
        (slips, Mark("slips", f"{counted(slips, 'slip')} away", "typed")),
        (result.is_unsteady, Mark("unsteady", "unsteady", "warn")),
    )
    return Row(
        student=grade.student,
        id=grade.id,
        key=grade.key,
        score=result.score,
        earlier_score=_earlier_score(grade),
        verdict=result.verdict.value,
        marks=tuple(mark for applies, mark in marks if applies),
        reason=shorten(result.reason, 300),
        causes=tuple(causes.values())[:_MOST_CAUSES],
        groups=tuple(causes),
        failed_cases=failed_cases,
        slips=slips,
        unmarked=result.unmarked,
    )


def _earlier_score(grade: Grade) -> str:
    """Nothing, unless lateness or an adjustment moved the score."""
    moved = (item.kind for item in grade.result.items if item.points)
    why = dict.fromkeys(_CHANGED_BY[kind] for kind in moved if kind in _CHANGED_BY)
    if not why or grade.on_time_score in (None, grade.result.score):
        return ""
    return f"{decimal(grade.on_time_score)} before {' and '.join(why)}"


class Reports:
    """Every student's, as HTML in one compressed stream, since they have most of it in common."""

    def __init__(self) -> None:
        self._stream = zlib.compressobj()
        self._packed = bytearray()

    def add(self, grade: Grade) -> None:
        self._packed += self._stream.compress(json.dumps(_report(grade)).encode() + b"\n")

    def packed(self) -> str:
        """Base 64 of zlib of one JSON string for each row, on a line of its own."""
        return base64.b64encode(self._packed + self._stream.copy().flush()).decode()


def _report(grade: Grade) -> str:
    result = grade.result
    macros = pages.environment().get_template("class_report.html").module.__dict__
    found = sections(result, STAFF)
    failures = [(section.part, failure) for section in found for failure in section.failures]
    shown: list[str] = []
    room = _LONGEST_MISTAKES
    for part, failure in failures:
        html = macros["mistake"](part, failure)
        room -= len(html)
        if room >= 0 or not shown:
            shown.append(html)
    ledger = ledger_rows(result, STAFF)
    told = {row.note for row in ledger}
    report = macros["report"](
        grade=grade,
        files=grade.files[:_MOST_FILES],
        ledger=ledger,
        notes=[STAFF.told(n) for n in all_notes(replace(result, staff_note="")) if n not in told],
        mending=list(mending_diff(result.mending)) if result.mending else [],
        mistakes=shown,
        more=len(failures) - len(shown) + sum(len(section.more) for section in found),
    )
    return str(report)
