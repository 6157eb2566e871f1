"""Results for other programs to read: JSON (format 1), grades.csv and JUnit XML."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from letterproof.model.ledger import Item
from letterproof.model.results import (
    SUSPECT,
    Build,
    CaseResult,
    Cause,
    Grade,
    Outcome,
    ProgramResult,
    Result,
    RuleResult,
    Verdict,
)
from letterproof.model.text import escape_controls, spell_raw_bytes
from letterproof.reports.document import as_text
from letterproof.reports.report import (
    amount,
    decimal,
    failure,
    item_note,
    ledger_lines,
    report,
    shown_items,
)

HEADER = (
    b"student,id,score,max_score,verdict,reason,on_time_score,late,submitted,notes,"
    b"items,unmarked,unconfirmed\r\n"
)
# Some spreadsheets also start a formula at the full-width form of each sign.
_FORMULA_SIGNS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_TAGS = {Verdict.PASS: "", Verdict.SKIPPED: "skipped", Verdict.ERROR: "error"}  # JUnit's


def result_object(result: Result) -> dict[str, Any]:
    """Return the result as the JSON object that docs/results.md describes."""
    return dict(json.loads(_as_json(_result(result))))


def _result(result: Result) -> dict[str, Any]:
    build, programs = result.build, result.programs
    evidence = {e.cause: e.case for each in programs for e in reversed(each.evidence)}
    shrunk = [each.shortest_input for each in programs if each.shortest_input is not None]
    return {
        "format": 1,
        **_fields(result, "verdict", "reason", "score", "max_score"),
        "items": [_item(item) for item in shown_items(result)],
        "unmarked": result.unmarked,
        "unsteady": result.is_unsteady,
        "causes": [_cause(cause, evidence.get(cause)) for cause in result.causes],
        "build": build and _fields(build, "ok", "log") | _present(hints=_hints(build)),
        **_fields(result, "compiler", "sandbox", "guards", "notes"),
        "rules": [_rule(rule) for rule in result.rules],
        "cases": [_case(case, each.part) for each in programs for case in each.cases],
        **_present(fix=_fix(programs), slips_from_full_marks=result.slips_from_full_marks),
        **({"shortest_input": shrunk[0]} if shrunk else {}),
    }


def grade_json(grade: Grade) -> str:
    """Return one student's entry in results.json."""
    submitted = grade.submitted and grade.submitted.isoformat(timespec="seconds")
    found = _fields(grade, "student", "id", "unconfirmed") | _result(grade.result)
    return _as_json(found | _fields(grade, "on_time_score", "late") | {"submitted": submitted})


def _as_json(value: object) -> str:
    """Return JSON in ASCII, with only valid Unicode in its texts."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[^ -~]+", lambda found: json.dumps(spell_raw_bytes(found[0]))[1:-1], text)


def _present(**values: object) -> dict[str, Any]:
    """Keep the keys that apply."""
    return {key: value for key, value in values.items() if value}


def _fields(of: object, *names: str) -> dict[str, Any]:
    return {name: getattr(of, name) for name in names}


def _fix(programs: Sequence[ProgramResult]) -> dict[str, Any] | None:
    if not (fixes := [program.fix for program in programs if program.fix]):
        return None
    edits = [_fields(e, "file", "line", "before", "after") for fix in fixes for e in fix.edits]
    rest = (program.cases for program in programs if not program.fix)
    rest_pass = all(cases and not any(c.failed and not c.hidden for c in cases) for cases in rest)
    return {"edits": edits, "passes": rest_pass and all(fix.passes for fix in fixes)}


def _item(item: Item) -> dict[str, Any]:
    found = _fields(item, "name", "points", "max_points")
    return found | {"note": item_note(item), "kind": item.kind.value} | _present(part=item.part)


def _rule(rule: RuleResult) -> dict[str, Any]:
    forgiven = {"ok": True, "forgiven": [rule.pardon]} if rule.pardon else {}
    return _fields(rule, "rule", "ok", "checked", "message") | forgiven


def _cause(cause: Cause, case: CaseResult | None) -> dict[str, Any]:
    found = _fields(cause, "id", "kind", "expected", "actual", "place")
    found |= _present(typed=cause.typed, part=cause.part) | {"formatting": cause.formatting}
    return found | ({"case": case.name, "step": case.step, "hints": _hints(case)} if case else {})


def _hints(of: Build | CaseResult) -> list[dict[str, Any]]:
    return [
        _fields(hint, "kind", "text")
        | (_fields(hint, "file", "line") if hint.line else {})
        | (_fields(hint, "confirmed") if hint.kind == SUSPECT else {})
        for hint in of.hints
    ]


def _case(case: CaseResult, part: str) -> dict[str, Any]:
    found = _fields(case, "name", "file", "verdict", "step", "line", "column", "expected", "actual")
    found["hints"] = _hints(case)
    return found | _present(
        **_fields(case, "reason", "signal"),
        truncated=case.difference and case.difference.truncated,
        **_fields(case, "stderr", "log", "forgiven", "hidden", "guessed"),
        unsteady=case.is_unsteady,
        causes=[cause.id for cause in case.causes],
        part=part,
    )


def grade_row(grade: Grade) -> bytes:
    """Return one student's line of grades.csv."""
    result, row = grade.result, io.StringIO()
    cells = (
        _csv_text(grade.student),
        _csv_text(grade.id),
        decimal(result.score),
        decimal(result.max_score),
        result.verdict.value,
        _csv_text(result.reason),
        decimal(grade.on_time_score),
        "yes" if grade.late else "no",
        grade.submitted.isoformat(timespec="seconds") if grade.submitted else "",
        _csv_text(" ".join(result.notes)),
        _csv_text("; ".join(f"{item.name} {amount(item)}" for item in shown_items(result))),
        _csv_text("; ".join(result.unmarked)),
        _csv_text("; ".join(grade.unconfirmed)),
    )
    csv.writer(row).writerow(cells)
    return row.getvalue().encode()


def _csv_text(text: str) -> str:
    text = escape_controls(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text


def junit_xml(result: Result, name: str) -> bytes:
    """Return a test for each rule and each case, with the points as properties and output."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=escape_controls(name))
    properties = SubElement(suite, "properties")
    points = [("score", decimal(result.score)), ("max_score", decimal(result.max_score))]
    for key, value in points + [(f"item: {i.name}", amount(i)) for i in shown_items(result)]:
        SubElement(properties, "property", name=escape_controls(key), value=value)
    for part, title, tag, message, text in _tests(result):
        owner = escape_controls(f"{name}.{part}" if part else name)
        test = SubElement(suite, "testcase", classname=owner, name=escape_controls(title))
        if tag:
            SubElement(test, tag, message=escape_controls(message)).text = text
    suite.set("tests", str(len(suite.findall("testcase"))))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    if ledger := ledger_lines(result):
        SubElement(suite, "system-out").text = as_text(ledger)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _tests(result: Result) -> list[tuple[str, str, str, str, str]]:
    """Return each test's part, its name, and the tag, message and text of what went wrong."""
    tests, whole = [], as_text(report(result))
    for program in (ProgramResult(rules=result.own_rules), *result.programs):
        for rule in program.rules:
            tag = "" if rule.ok or rule.pardon else "failure" if rule.checked else "error"
            tests.append((program.part, rule.rule, tag, rule.message, ""))
        for case in program.cases:
            later = (e.case for e in program.evidence if not e.is_first)
            shown = (failure(c) for c in (case, *later) if case.failed and c.name == case.name)
            tag, text = _TAGS.get(case.verdict, "failure"), "\n".join(map(as_text, shown))
            message = case.verdict.value if case.failed else case.reason
            tests.append((program.part, case.name, tag, message, text))
        if program.part and not program.cases:
            title = "build" if program.build else "submission"
            tag = "error" if program.error else "failure"
            message = program.error or program.problem or "the build failed"
            tests.append((program.part, title, tag, message, whole))
    if not result.passed and all(test[2] in ("", "skipped") for test in tests):
        tag = "error" if result.verdict is Outcome.ERROR else "failure"
        tests.append(("", "build" if result.build else "submission", tag, result.reason, whole))
    return tests
