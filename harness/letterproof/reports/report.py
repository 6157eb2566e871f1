"""The report on one submission: each mistake once, and where the points went.

`sections` and `case_finding` choose what is said, for a terminal and for a page alike.
"""

import math
import os
import shlex
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from letterproof.model.ledger import Item, ItemKind
from letterproof.model.results import CaseResult, ProgramResult, Result, Turn, Verdict, marked
from letterproof.model.text import columns, counted, escape_controls, shorten
from letterproof.reports import excerpt
from letterproof.reports.document import GAP, Block, Finding, Line, Paragraph, Preformatted, lay_out

_CAUSES_IN_FULL = 5
_LONGEST_ITEM_NAME = 40
_SCREENS_WIDTH_ON_A_PAGE = 100  # their rows cannot wrap
_STOPPED = (
    Verdict.CRASH, Verdict.TIMEOUT, Verdict.OUTPUT_LIMIT, Verdict.MEMORY_LIMIT,
    Verdict.EXITED_EARLY, Verdict.ERROR,
)  # fmt: skip


@dataclass(frozen=True)
class ReportOptions:
    """Where a report is shown."""

    width: int = 80
    folder: str = ""  # of the suite, to put before each case's file
    before_case: tuple[str, ...] = ()  # the command that runs one case again, around --case NAME
    after_case: tuple[str, ...] = ()
    label: str = "you"  # of the row that the program printed
    is_page: bool = False  # a browser wraps the rows, so a caret would point at the wrong place


PLAIN = ReportOptions()
STUDENT_PAGE = ReportOptions(160, is_page=True)
STAFF_PAGE = ReportOptions(160, label="printed", is_page=True)


def report(result: Result, options: ReportOptions = PLAIN) -> list[Line]:
    """Return the whole report, as lines for a terminal."""
    notes = [Paragraph(f"Note: {note}", "faint", 0) for note in all_notes(result)]
    score = "no score" if result.score is None else f"score {result.score:g}/{result.max_score:g}"
    verdict = Finding(result.verdict.value.capitalize(), f"{result.reason}; {score}")
    ending = lay_out([*notes, verdict], options.width)
    return mistakes(result, options) + ledger_lines(result, options.width) + ending


def mistakes(result: Result, options: ReportOptions = PLAIN) -> list[Line]:
    """Return the report's lines without its notes and all that tells of the score."""
    blocks: list[Block] = []
    for part, findings in sections(result, options):
        if part:
            blocks += [Finding("", f"== {part} =="), GAP]
        blocks += [block for finding in findings for block in (finding, GAP)]
    return lay_out(blocks, options.width)


def failure(case: CaseResult, options: ReportOptions = PLAIN) -> list[Line]:
    """Return `case_finding` as lines for a terminal."""
    return lay_out([case_finding(case, options)], options.width)


def sections(result: Result, options: ReportOptions) -> list[tuple[str, list[Finding]]]:
    """Return the name of each part that has findings, with them. The whole has the name ""."""
    parts = (ProgramResult(rules=result.own_rules), *result.programs)
    return [(p.part, found) for p in parts if (found := list(_findings(p, result, options)))]


def _findings(program: ProgramResult, result: Result, options: ReportOptions) -> Iterator[Finding]:
    if program.problem and options.is_page:  # a terminal has it in the last line
        advice = "Nothing could be run. Check that you saved your work, and which file you sent."
        yield Finding("Fail", program.problem, [Paragraph(advice)])
    if (build := program.build) and not build.ok:
        hints = [Paragraph(hint.text, about=hint) for hint in build.hints]
        command = [("faint", f"    $ {escape_controls(shorten(build.command, 400))}")]
        log = Preformatted([command, *excerpt.log(build.log)], "log")
        body: list[Block] = [GAP, *hints, GAP, log] if hints else [GAP, log]
        yield Finding("Fail", "The program does not build", body)
    yield from _by_cost(program, result, options)
    for case, others in program.forgiven()[:_CAUSES_IN_FULL]:
        yield case_finding(case, options, others)
    yield from _edit_findings(program)
    if program.shortest_case and (typed := program.shortest_input) is not None:
        body = [_typed(typed), *_explanation(program.shortest_case, options, excerpt.LOG_LINES)]
        title = f"The shortest failing input found has {counted(len(typed), 'line')}:"
        yield Finding("", title, body)
    if build and build.ok and "warning" in build.log.lower():
        yield Finding("", "The compiler warns:", [GAP, Preformatted(excerpt.log(build.log), "log")])


def _by_cost(program: ProgramResult, result: Result, options: ReportOptions) -> Iterator[Finding]:
    """Yield the broken rules and the mistakes in cases, with the costliest first."""
    charged = {item.cause: -item.points for item in result.items if item.cause}
    costs = {e.mistake: charged[e.cause.id] for e in program.evidence if e.cause.id in charged}
    charged |= {e.cause.id: costs[e.mistake] for e in program.evidence if e.mistake in costs}

    def cost(case: CaseResult, others: int) -> float:
        share = result.max_score * (others + 1) / len(result.cases)
        return charged.get(case.causes[0].id, share) if case.causes else share

    found = []
    for rule in (rule for rule in program.rules if not rule.ok):
        label = "Forgiven" if rule.pardon else "Fail" if rule.checked else "Error"
        message = Paragraph(rule.message, about=next(iter(rule.hints), None))
        finding = Finding(label, f"The rule {rule.rule}", [GAP, message])
        found.append((charged.get(rule.cause(program.part).id, math.inf), finding))
    failures = sorted(program.failures(), key=lambda failure: -cost(*failure))
    found += [(cost(c, n), case_finding(c, options, n)) for c, n in failures[:_CAUSES_IN_FULL]]
    yield from (finding for _, finding in sorted(found, key=lambda each: -each[0]))
    if rest := failures[_CAUSES_IN_FULL:]:
        names = Paragraph(shorten("; ".join(case.name for case, _ in rest), 600))
        yield Finding("", f"{counted(len(rest), 'other difference')}, in these cases:", [names])


def _edit_findings(program: ProgramResult) -> Iterator[Finding]:
    """Yield each slip that was forgiven, and then the fix, if it has more edits to offer."""
    for slip in program.slips:
        what = "A slip that only a hidden case shows" if slip.hidden else "A slip"
        diff = Preformatted(excerpt.edits_diff(slip.edits), "diff")
        if slip.is_refuted:
            yield Finding("Fail", "This edit suits the visible cases, but not all", [GAP, diff])
        else:
            yield Finding("Forgiven", f"{what}, mended in the graded copy", [GAP, diff])
    fix, forgiven = program.fix, {edit for slip in program.slips for edit in slip.edits}
    if fix and not fix.is_forgiven and (edits := [e for e in fix.edits if e not in forgiven]):
        diff = Preformatted(excerpt.edits_diff(edits), "diff")
        changes = "that change" if len(edits) == 1 else "those changes"
        share = f"{fix.passed:,} of " if not fix.passes else "all " if fix.total > 1 else ""
        cases = counted(fix.total, "visible case" if fix.leaves_hidden else "case")
        outcome = f"With {changes}, {share}{cases} {'pass' if fix.passed > 1 else 'passes'}."
        yield Finding("Fix", "Tried on a copy of the program", [GAP, diff, GAP, Paragraph(outcome)])


def case_finding(case: CaseResult, options: ReportOptions, others: int = 0) -> Finding:
    """Describe a case that failed or was forgiven, and that stands for `others` more."""
    body = [*_explanation(case, options, excerpt.LINES_BEFORE), *_how_to_see(case)]
    if case.forgiven:
        body.append(Paragraph(f"This assignment forgives {' and '.join(case.forgiven)}."))
    if others:
        verb = "is in" if case.forgiven else "fails"
        body.append(Paragraph(f"The same difference {verb} {counted(others, 'more case')}."))
    if options.before_case and case.file:
        again = shlex.join((*options.before_case, "--case", case.name, *options.after_case))
        body.append(Preformatted([[("faint", f"  Try it: {escape_controls(again)}")]]))
    label = "Forgiven" if case.forgiven else "Error" if case.verdict is Verdict.ERROR else "Fail"
    place = case.file and f"{os.path.join(options.folder, case.file)}:{case.file_line}"
    return Finding(label, shorten(case.name, 200), body, place)


def _explanation(case: CaseResult, options: ReportOptions, dialogue_lines: int) -> Iterator[Block]:
    evidence = _evidence(case, options, dialogue_lines)
    if lines := [line for block in evidence for line in block.lines]:
        yield from (GAP, *evidence)
    yield GAP
    # A hint about the text says more than the reason does.
    if not case.only_text_differs or all(hint.only_points for hint in case.hints):
        yield Paragraph(case.reason)
    reason_names_unread_line = case.verdict is Verdict.EXITED_EARLY or (
        case.verdict is Verdict.WRONG_OUTPUT and not case.only_text_differs
    )
    for hint in case.hints:
        if not (reason_names_unread_line and hint.kind == "unread-input"):
            about = hint if hint in marked(case.hints) else replace(hint, code=())
            yield Paragraph(hint.text, about=about)
    if legend := excerpt.legend(lines):
        yield Paragraph(f"({legend}.)", "faint")
    if case.stderr:
        yield Paragraph("It wrote this to standard error:")
    if case.stderr or case.log:
        yield Preformatted(excerpt.log(case.stderr or case.log), "log")


def _evidence(case: CaseResult, options: ReportOptions, most_lines: int) -> list[Preformatted]:
    """Return what was printed and typed, and then the first difference if that is what failed."""
    difference, width, labels = case.difference, options.width, ("expected", options.label)
    has_no_text = case.verdict is Verdict.WRONG_FILE and not (case.expected or case.actual)
    if not difference or has_no_text:
        return []
    was_cut_short = case.verdict in _STOPPED and difference.offset >= len(difference.actual)
    is_compared = not case.output_matches and not was_cut_short
    if difference.is_screen:
        width = _SCREENS_WIDTH_ON_A_PAGE if options.is_page else width
        screens = excerpt.compared_screens(difference, width, labels if is_compared else None)
        return [Preformatted(screens, "screens")]
    turns, compared = [Turn(difference.actual)], []
    if is_compared:
        agreed = difference.actual[: difference.actual.rfind("\n", 0, difference.offset) + 1]
        turns = [Turn(agreed)]
        if difference.line > agreed.count("\n") + 1:  # the start of the output was cut
            turns = [Turn("", "gap"), Turn(agreed.partition("\n")[2])]
        compared = excerpt.comparison(difference, width, labels, caret=not options.is_page)
    dialogue = excerpt.dialogue([*case.dialogue, *turns], width, most_lines)
    return [Preformatted(dialogue, "dialogue"), Preformatted(compared, "comparison")]


def _how_to_see(case: CaseResult) -> list[Block]:
    """Say how to make the failure happen, unless just running the program does it."""
    if (typed := case.typed) is None or not (typed or case.args):
        return []
    run = f"run it with the arguments {shorten(shlex.join(case.args), 400)}"
    if not typed:
        return [Paragraph(f"To see it, {run}.")]
    action = "type this line" if len(typed) == 1 else f"type these {len(typed):,} lines"
    if case.typed_are_keys:
        action = "press these keys"
    elif any(turn.kind == "piped" for turn in case.dialogue):
        action += " and then Ctrl-D"
    action = f"{run} and {action}" if case.args else action
    keys = Paragraph(" ".join(typed), "typed", 4)
    return [Paragraph(f"To see it, {action}:"), keys if case.typed_are_keys else _typed(typed)]


def _typed(lines: Sequence[str]) -> Block:
    rows = [[("typed", f"    {escape_controls(line) or '(just Enter)'}")] for line in lines]
    return Preformatted(rows, "dialogue")


def path_of(name: str, part: str, files: Collection[str]) -> str:
    """Find a file that may lie in its part's folder or an outer one, in any letter case."""
    for ending in (f"/{part}/{name}", f"/{name}"):
        if found := [path for path in files if f"/{path}".casefold().endswith(ending.casefold())]:
            return min(found, key=len)
    return ""


def all_notes(result: Result) -> list[str]:
    """Return the result's notes, and those on cases that were not run or not judged for sure."""
    notes = list(result.notes)
    for program in result.programs:
        if unrun := [c for c in program.cases if c.graded and c.verdict is Verdict.SKIPPED]:
            part = f" in {program.part}" if program.part else ""
            notes.append(f'{unrun[0].reason[:-1]}: "{unrun[0].name}" and the cases after it{part}.')
    if lucky := next((case for case in result.cases if case.is_unsteady and not case.failed), None):
        notes.append(f'"{lucky.name}" may pass only by luck. {lucky.hints[-1].text}')
    if guessed := sum(case.guessed for case in result.cases):
        notes.append(
            f"In {counted(guessed, 'case')}, the system could not tell when the program waited"
            " for input, so the expected prompt and a short pause decided it."
        )
    return notes


def decimal(number: float | None) -> str:
    """Format a score with no exponent and no trailing zeros. No score gives ""."""
    if number is None:
        return ""
    digits = f"{number:.6f}".rstrip("0").removesuffix(".")
    return "0" if digits == "-0" else digits


def shown_items(result: Result) -> tuple[Item, ...]:
    """Return the items of the score, or none if there is no score for them to add up to."""
    return () if result.score is None else result.items


def amount(item: Item) -> str:
    """Format an item's points, as in 8/10, -2 or +1."""
    if item.kind in (ItemKind.CASES, ItemKind.MANUAL) and item.points <= item.max_points:
        return f"{decimal(item.points)}/{decimal(item.max_points)}"
    return f"+{decimal(item.points)}" if item.points > 0 else decimal(item.points)


def amount_style(item: Item) -> str:
    """Return the style that marks an item as unmarked, or as short of its points."""
    return "warn" if item.is_unmarked else "bad" if item.points < item.max_points else ""


def item_note(item: Item) -> str:
    """Return the item's note, with the reason if it counts for less than one would think."""
    if item.is_unmarked:
        return "Not marked yet."
    if item.cost is not None and -item.points < item.cost < float("inf"):
        return " ".join(filter(None, (item.note, "Deductions stop at 0.")))
    return item.note


def ledger_lines(result: Result, width: int = PLAIN.width) -> list[Line]:
    """Return the table of points, or nothing if the last line of the report says it all."""
    items = shown_items(result)
    if len(items) < 2:
        return []
    names = [shorten(escape_controls(item.name), _LONGEST_ITEM_NAME) for item in items]
    name_width, amount_width = max(map(columns, names)), max(len(amount(item)) for item in items)
    margin = 2 + name_width + 2 + amount_width + 2
    lines: list[Line] = [[("strong", "Points")]]
    for name, item in zip(names, items, strict=True):
        # What staff did is told in the notes, below.
        note = "" if item.brief else escape_controls(item_note(item))
        first, *rest = textwrap.wrap(note, max(width - margin, 20)) or [""]
        padded = "", f"  {name}{' ' * (name_width - columns(name))}  "
        points = amount_style(item), amount(item).rjust(amount_width)
        lines.append([padded, points, ("faint", first and f"  {first}")])
        lines += [[("faint", " " * margin + more)] for more in rest]
    return [*lines, []]
