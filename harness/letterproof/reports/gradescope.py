"""Gradescope's results.json. All of it is shown to the student."""

from typing import Any

from letterproof.model.results import CaseResult, Result, Verdict, by_cause
from letterproof.model.text import inert
from letterproof.reports.feedback import for_student, without_hidden
from letterproof.reports.styled import as_text
from letterproof.reports.terminal import View, failure, report

_NOT_A_GRADE = (
    "The autograder itself failed, so this 0 is not your grade."
    " Submit again, and tell your instructor if it happens twice.\n\n"
)


def gradescope_results(full: Result) -> dict[str, Any]:
    result = for_student(full)
    visible = [case for case in result.cases if not case.hidden]
    outputs = {case.name: case.reason for case in visible}
    for first, *others in (*by_cause(visible), *by_cause(visible, forgiven=True)):
        outputs[first.name] = as_text(failure(first, View(), len(others)))
        outputs |= {case.name: f'The same difference as in "{first.name}".' for case in others}
    weight = sum(case.points for case in full.cases)

    def test(case: CaseResult, points: float) -> dict[str, Any]:
        worth = round(result.max_score * points / weight, 4) if weight else 0
        passed = case.verdict is Verdict.PASS
        return {
            "name": inert(case.name),
            "name_format": "text",
            "score": worth * passed,
            "max_score": worth,
            "status": "passed" if passed else "failed",
            "output": "" if case.hidden else inert(outputs[case.name], keep="\n"),
            "output_format": "text",
            "visibility": "visible",
        }

    summary = as_text(report(without_hidden(result), View()))
    return {
        # Gradescope has no way to say "no score".
        "score": result.score or 0,
        "output": _NOT_A_GRADE * (result.score is None) + summary,
        "output_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"verdict": result.verdict.value, "sandbox": result.sandbox},
        "tests": [test(c, whole.points) for c, whole in zip(result.cases, full.cases, strict=True)],
    }
