"""Results, format 1."""

from typing import Any

from letterproof.model.results import CaseResult, Result
from letterproof.model.roster import Grade
from letterproof.model.text import spell_raw_bytes as valid


def result_object(result: Result) -> dict[str, Any]:
    build, shortest = result.build, result.shortest_input
    return {
        "format": 1,
        "verdict": result.verdict.value,
        "reason": valid(result.reason),
        "score": result.score,
        "max_score": result.max_score,
        "build": {"ok": build.ok, "log": valid(build.log)} if build else None,
        "compiler": result.compiler and valid(result.compiler),
        "sandbox": result.sandbox,
        "guards": list(result.guards),
        "notes": [valid(note) for note in result.notes],
        "rules": [
            {"rule": r.rule, "ok": r.ok, "checked": r.checked, "message": valid(r.message)}
            for r in result.rules
        ],
        "cases": [_case(case) for case in result.cases],
    } | ({} if shortest is None else {"shortest_input": [valid(line) for line in shortest]})


def _case(case: CaseResult) -> dict[str, Any]:
    difference = case.difference
    extras = {
        "reason": valid(case.reason),
        "signal": case.signal,
        "truncated": difference and difference.truncated,
        "stderr": valid(case.stderr),
        "forgiven": [valid(name) for name in case.forgiven],
        "hidden": case.hidden,
        "guessed": case.guessed,
    }
    return {
        "name": valid(case.name),
        "file": valid(case.file),
        "verdict": case.verdict.value,
        "step": case.step,
        "line": case.line,
        "column": case.column,
        "expected": case.expected,
        "actual": case.actual,
        "hints": [{"kind": hint.kind, "text": valid(hint.text)} for hint in case.hints],
    } | {key: value for key, value in extras.items() if value}


def grade_object(grade: Grade) -> dict[str, Any]:
    return {
        "student": valid(grade.student),
        "id": valid(grade.id),
        **result_object(grade.result),
        "on_time_score": grade.on_time_score,
        "late": grade.late,
        "submitted": grade.submitted and grade.submitted.isoformat(timespec="seconds"),
    }
