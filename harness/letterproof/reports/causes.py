"""Grouping failures that have one cause."""

import re
from collections.abc import Iterable

from letterproof.model.results import CaseResult, Verdict
from letterproof.reports.excerpt import differing_lines


def cause(case: CaseResult) -> tuple[str, ...]:
    difference = case.difference
    if case.verdict not in (Verdict.WRONG_OUTPUT, Verdict.WRONG_FILE) or not difference:
        return case.verdict.value, re.sub(r'".*"', "", case.reason, flags=re.DOTALL)
    if difference.is_pattern:
        return case.verdict.value, difference.expected
    # A count that is off by one is the same mistake in every case.
    lines = (re.sub(r"\d+", "0", line) for line in differing_lines(difference)[:2])
    return case.verdict.value, *lines


def by_cause(cases: Iterable[CaseResult]) -> list[list[CaseResult]]:
    groups: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in cases:
        if case.failed:
            groups.setdefault(cause(case), []).append(case)
    return list(groups.values())
