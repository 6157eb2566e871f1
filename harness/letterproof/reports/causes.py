"""Grouping failures that have one cause."""

import re
from collections.abc import Iterable

from letterproof.model.results import CaseResult, Verdict
from letterproof.reports.excerpt import differing_lines

_SAME_WHATEVER_THE_LINE = ("waits-for-more", "unread-rest")
# One slip in a prompt, where each case's own answer goes on in the same line.
_SAME_WHATEVER_FOLLOWS = ("whitespace", "final-newline", "spelling")


def cause(case: CaseResult) -> tuple[str, ...]:
    difference = case.difference
    if case.forgiven:
        return "forgiven", *case.forgiven
    if case.verdict is Verdict.CRASH and case.hints:
        return case.verdict.value, re.sub(r"(?<!line )\b\d+", "0", case.hints[0].text)
    if case.verdict not in (Verdict.WRONG_OUTPUT, Verdict.WRONG_FILE) or not difference:
        return case.verdict.value, re.sub(r'".*"', "", case.reason, flags=re.DOTALL)
    if difference.is_pattern:
        return case.verdict.value, difference.expected
    if case.hints and case.hints[0].kind in _SAME_WHATEVER_THE_LINE:
        return case.verdict.value, re.sub(r'".*"', "", case.hints[0].text)
    # A count that is off by one is the same mistake in every case.
    lines = [re.sub(r"\d+", "0", line) for line in differing_lines(difference)[:2]]
    if case.hints and case.hints[0].kind in _SAME_WHATEVER_FOLLOWS:
        return case.verdict.value, case.hints[0].text, lines[0][:20]
    return case.verdict.value, *lines


def by_cause(cases: Iterable[CaseResult], *, forgiven: bool = False) -> list[list[CaseResult]]:
    groups: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in cases:
        if case.forgiven if forgiven else case.failed:
            groups.setdefault(cause(case), []).append(case)
    return list(groups.values())
