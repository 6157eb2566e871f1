"""What may be handed to a student."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from letterproof.model.ledger import Item, ItemKind
from letterproof.model.results import CaseResult, Grade, ProgramResult, Result, Verdict
from letterproof.model.text import escape_controls
from letterproof.reports.document import Paragraph, as_text, lay_out
from letterproof.reports.excerpt import mending_diff
from letterproof.reports.report import PLAIN, decimal, report

_FAIL = Verdict.WRONG_OUTPUT  # stands for every way in which a hidden case can fail
_OUTCOMES = {Verdict.PASS: "passed", _FAIL: "failed", Verdict.ERROR: "could not be judged"}


def for_student(result: Result) -> Result:
    """Return the result with nothing left of each hidden case but whether it passed."""
    hidden = [case.name for case in result.cases if case.hidden]
    if not hidden:
        return result
    names = {name: f"Hidden case {number}" for number, name in enumerate(hidden, 1)}
    programs = (_without_hidden_findings(each, names) for each in result.programs)
    items = (_without_hidden_text(item, names) for item in result.items)
    return replace(result, programs=tuple(programs), items=tuple(items))


def _without_hidden_text(item: Item, new_names: Mapping[str, str]) -> Item:
    if item.kind is ItemKind.DEDUCTION and item.cases and new_names.keys() >= set(item.cases):
        name = "A mistake in a hidden case" if item.is_mistake else "Forgiven in a hidden case"
        item = replace(item, name=name, note="", cause="")
    return replace(item, cases=tuple(new_names.get(name, name) for name in item.cases))


def _without_hidden_findings(program: ProgramResult, new_names: Mapping[str, str]) -> ProgramResult:
    cases = tuple(_redacted(c, new_names[c.name]) if c.hidden else c for c in program.cases)
    evidence = tuple(replace(e, example={}) for e in program.evidence if not e.case.hidden)
    slips = (replace(s, cases=s.cases.difference(new_names)) for s in program.slips if not s.hidden)
    shown = replace(program, cases=cases, evidence=evidence, slips=tuple(slips))
    return replace(shown, slips_from_passing=0, pardons=frozenset())


def without_hidden(result: Result) -> Result:
    """Drop the hidden cases, since a report would take redacted ones for one difference."""
    programs = (
        replace(program, cases=tuple(case for case in program.cases if not case.hidden))
        for program in result.programs
    )
    return replace(result, programs=tuple(programs))


def _redacted(case: CaseResult, name: str) -> CaseResult:
    # Neither our own error nor a case outside the total is the student's failure.
    outside_total = case.verdict is Verdict.SKIPPED and not case.graded
    kept = outside_total or case.verdict in (Verdict.PASS, Verdict.ERROR)
    verdict = case.verdict if kept else _FAIL
    # Built afresh, not with replace(), so that a field added later stays out.
    return CaseResult(name, file="", verdict=verdict, hidden=True, graded=case.graded)


def feedback_text(grade: Grade, assignment_name: str) -> str:
    """Return the text of feedback/NAME.txt."""
    result, sections = for_student(grade.result), [_heading(grade, assignment_name)]
    if result.mending:
        diff = as_text([("", "  "), *line] for line in mending_diff(result.mending))
        sections.append(f"Staff graded a copy with this change:\n{diff}")
    if comments := sorted(result.comments, key=lambda each: (each.file, each.line)):
        said = (Paragraph(f"{each.file}, line {each.line}: {each.text}") for each in comments)
        sections.append(f"Comments on your code:\n{as_text(lay_out(said, PLAIN.width))}")
    sections += hidden_outcomes(result), as_text(report(without_hidden(result)))
    return "\n".join(filter(None, sections))


def _heading(grade: Grade, assignment_name: str) -> str:
    score, most = grade.result.score, decimal(grade.result.max_score)
    lines = [assignment_name] if assignment_name else []
    lines.append(f"Student: {grade.student}" + (f" ({grade.id})" if grade.id else ""))
    if grade.submitted:
        lines.append(f"Submitted: {grade.submitted.isoformat(' ', 'seconds')}")
    out_of = "none yet" if score is None else f"{decimal(score)}/{most}"
    lines.append(f"Score: {out_of}" + (" (late)" if grade.late else ""))
    if grade.result.unmarked:
        lines.append(f"Not marked yet: {', '.join(grade.result.unmarked)}")
    if grade.late and grade.on_time_score is not None:
        lines.append(f"On-time score: {decimal(grade.on_time_score)}/{most}")
    return "".join(f"{escape_controls(line)}\n" for line in lines)


def hidden_outcomes(redacted: Result) -> str:
    """Return a sentence that counts the hidden cases by how they came out, if there are any."""
    found = Counter(case.verdict for case in redacted.cases if case.hidden)
    counts = [f"{found[verdict]} {word}" for verdict, word in _OUTCOMES.items() if found[verdict]]
    return f"Hidden cases: {', '.join(counts)}.\n" if counts else ""
