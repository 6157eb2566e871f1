"""From cases to a verdict and a score."""

from collections.abc import Sequence
from dataclasses import replace

from letterproof.model.assignment import Assignment, Scoring
from letterproof.model.results import CaseResult, Outcome, Result, RuleResult, Verdict
from letterproof.model.text import counted

NO_GRADED_CASE = "no graded case was run"


def rounded(score: float) -> float:
    score = round(float(score), 2)
    return int(score) if score.is_integer() else score


def zero(assignment: Assignment, reason: str) -> Result:
    return Result(Outcome.FAIL, reason, 0, assignment.points)


def unscored(assignment: Assignment, reason: str) -> Result:
    return Result(Outcome.ERROR, reason, None, assignment.points)


def score_cases(assignment: Assignment, cases: Sequence[CaseResult]) -> Result:
    result = _before_deductions(assignment, cases)
    names = {name for case in cases for name in case.forgiven}
    forgiven = [allowance for allowance in assignment.leniency if allowance.name in names]
    if not forgiven or not result.score:
        return result
    # Forgiveness never leaves a student worse off than exactness would.
    exact = [replace(c, verdict=Verdict.WRONG_OUTPUT) if c.forgiven else c for c in cases]
    least = _before_deductions(assignment, exact).score or 0
    score = rounded(max(result.score - sum(each.deduction for each in forgiven), least))
    cost = f", at a cost of {rounded(result.score - score):g}" if score < result.score else ""
    return replace(result, score=score, reason=f"{result.reason}, some by leniency{cost}")


def _before_deductions(assignment: Assignment, cases: Sequence[CaseResult]) -> Result:
    most = assignment.points

    def result(verdict: Outcome, reason: str, score: float | None) -> Result:
        return Result(verdict, reason, score, most, tuple(cases))

    total = [case for case in cases if case.graded or case.verdict is not Verdict.SKIPPED]
    if errors := [case for case in total if case.verdict is Verdict.ERROR]:
        return result(Outcome.ERROR, f"{counted(len(errors), 'case')} could not be judged", None)
    if not total:
        return result(Outcome.ERROR, NO_GRADED_CASE, None)
    passed = [case for case in total if case.verdict is Verdict.PASS]
    if len(passed) == len(total):
        return result(Outcome.PASS, f"{len(total)} of {counted(len(total), 'case')} passed", most)
    failed = sum(case.failed for case in total)
    reason = f"{failed} of {counted(len(total), 'case')} failed"
    if skipped := len(total) - len(passed) - failed:
        reason += f", and {skipped} more not run"
    weight = sum(case.points for case in total)
    if assignment.scoring is Scoring.ALL_OR_NOTHING or not weight:
        return result(Outcome.FAIL, reason, 0)
    return result(Outcome.FAIL, reason, rounded(most * sum(c.points for c in passed) / weight))


def under_rules(result: Result, rules: Sequence[RuleResult]) -> Result:
    """A broken rule costs the grade. One that cannot be checked leaves it to the instructor."""
    if result.verdict is Outcome.ERROR:
        return result
    if broken := [rule.rule for rule in rules if rule.checked and not rule.ok]:
        reason = f"breaks {' and '.join(broken)}; {result.reason}"
        return replace(result, verdict=Outcome.FAIL, reason=reason, score=0)
    unchecked = [rule.rule for rule in rules if not rule.checked]
    if unchecked and (result.passed or result.score):
        reason = f"{' and '.join(unchecked)} could not be checked; {result.reason}"
        return replace(result, verdict=Outcome.ERROR, reason=reason, score=None)
    return result
