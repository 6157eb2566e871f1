"""feedback/NAME.html: one student's page, which needs no other file and no script."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from letterproof.model.results import Result, Verdict
from letterproof.model.roster import Grade
from letterproof.reports import pages
from letterproof.reports.feedback import for_student, without_hidden
from letterproof.reports.findings import all_notes
from letterproof.reports.listings import Source, listing_of, listings, notes_of
from letterproof.reports.staff_remarks import mending_diff
from letterproof.reports.views import STUDENT, ledger_rows, sections, verdict_mark

_OUTCOMES = {Verdict.PASS: "passed", Verdict.ERROR: "could not be judged"}


def feedback_page(
    grade: Grade, assignment_name: str, sources: Callable[[], Sequence[Source]]
) -> str:
    """The source is costly, so it is asked for only if there is something to look for in it."""
    redacted = for_student(grade.result)
    result = without_hidden(redacted)
    notes = notes_of(result)
    listed = listings(sources(), notes) if notes or not result.passed else []
    pieces = pages.render(
        "feedback.html",
        name=assignment_name,
        grade=replace(grade, result=result),
        reader=STUDENT,
        verdict=verdict_mark(grade),
        ledger=ledger_rows(result),
        notes=all_notes(replace(result, staff_note="")),
        hidden=_hidden_outcomes(redacted),
        sections=sections(result, STUDENT, listed),
        mending=list(mending_diff(result.mending)) if result.mending else [],
        comments=[c for c in result.comments if not listing_of(listed, c.file, c.line)],
        listings=listed,
    )
    return "".join(pieces)


def _hidden_outcomes(result: Result) -> Counter[str]:
    hidden = (case for case in result.cases if case.hidden and case.verdict is not Verdict.SKIPPED)
    return Counter(_OUTCOMES.get(case.verdict, "failed") for case in hidden)
