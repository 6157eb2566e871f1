"""What a report says of a failure, apart from how the terminal or a page lays it out."""

import shlex

from letterproof.model.results import CaseResult, Hint, Result, Turn, Verdict
from letterproof.model.text import counted, shorten
from letterproof.reports.excerpt import screen
from letterproof.reports.screens import one_screen
from letterproof.reports.styled import Line, verbatim

CAUSES_IN_FULL = 5
LOG_LINES = 40
_STOPPED = (
    Verdict.CRASH, Verdict.TIMEOUT, Verdict.OUTPUT_LIMIT, Verdict.MEMORY_LIMIT,
    Verdict.EXITED_EARLY, Verdict.ERROR,
)  # fmt: skip


def _has_evidence(case: CaseResult) -> bool:
    is_empty_file = case.verdict is Verdict.WRONG_FILE and not (case.expected or case.actual)
    return bool(case.difference) and not is_empty_file


def is_compared(case: CaseResult) -> bool:
    """Whether the output is set against what was expected, or only shown."""
    if not case.difference or not _has_evidence(case) or case.output_matches:
        return False
    return case.verdict not in _STOPPED or case.difference.offset < len(case.difference.actual)


def dialogue(case: CaseResult, width: int, most: int) -> list[Line]:
    """What was printed and typed, as far as the line that is compared."""
    if not (difference := case.difference) or not _has_evidence(case):
        return []
    if difference.is_screen:
        return [] if is_compared(case) else one_screen(difference.actual, width)
    if not is_compared(case):
        return screen((*case.dialogue, Turn(difference.actual)), width, most)
    agreed = difference.actual[: difference.actual.rfind("\n", 0, difference.offset) + 1]
    turns = (*case.dialogue, Turn(agreed))
    if difference.line > agreed.count("\n") + 1:  # the start of the output was cut
        turns = (*case.dialogue, Turn("", "gap"), Turn(agreed.partition("\n")[2]))
    return screen(turns, width, most)


def reason_worth_saying(case: CaseResult) -> str:
    """Nothing, where a hint about the text says more."""
    is_explained = any(not hint.only_points for hint in case.hints)
    return "" if case.only_text_differs and is_explained else case.reason


def hints_worth_saying(case: CaseResult) -> list[Hint]:
    """Where the reason names the line that was not read, no hint need say so again."""
    ended_early = case.verdict is Verdict.EXITED_EARLY or (
        case.verdict is Verdict.WRONG_OUTPUT and not case.only_text_differs
    )
    return [hint for hint in case.hints if not (ended_early and hint.kind == "unread-input")]


def how_to_see(case: CaseResult) -> str:
    """What to do with `case.typed`. Nothing, where just running the program shows the failure."""
    if case.typed is None or not (case.typed or case.args):
        return ""
    run = f"run it with the arguments {shorten(shlex.join(case.args), 400)}"
    lines = "this line" if len(case.typed) == 1 else f"these {len(case.typed):,} lines"
    is_piped = any(turn.kind == "piped" for turn in case.dialogue)
    typing = f"type {lines}{' and then Ctrl-D' * is_piped}:"
    typing = "press these keys:" if case.typed_are_keys else typing
    steps = [run] * bool(case.args) + [typing] * bool(case.typed)
    return f"To see it, {' and '.join(steps)}" + "." * (not case.typed)


def closing_sentences(case: CaseResult, others: int) -> list[str]:
    """What was forgiven, and how many more cases have this difference."""
    verb = "is in" if case.forgiven else "fails"
    return [
        *[f"This assignment forgives {' and '.join(case.forgiven)}."] * bool(case.forgiven),
        *[f"The same difference {verb} {counted(others, 'more case')}."] * bool(others),
    ]


def log(text: str) -> list[Line]:
    """A tool's messages: their start, or if that holds no error, from the first error on."""
    lines = [[(style, shorten(line, 400))] for [(style, line)] in verbatim(text)]
    if len(lines) <= LOG_LINES:
        return lines
    errors = [number for number, [(_, line)] in enumerate(lines) if "error" in line]
    start = errors[0] if errors and errors[0] >= LOG_LINES - 4 else 0
    cut: list[Line] = [[("faint", "    …")]]
    return cut * bool(start) + lines[start : start + LOG_LINES] + cut


def all_notes(result: Result) -> list[str]:
    """The result's own, and those on cases that were not run or not judged for sure."""
    notes = list(result.notes)
    for program in result.programs:
        if unrun := [c for c in program.cases if c.graded and c.verdict is Verdict.SKIPPED]:
            after = "the cases after it" + f" in {program.part}" * bool(program.part)
            notes.append(f'{unrun[0].reason[:-1]}: "{unrun[0].name}" and {after}.')
    if lucky := next((case for case in result.cases if case.is_unsteady and not case.failed), None):
        notes.append(f'"{lucky.name}" may pass only by luck. {lucky.hints[-1].text}')
    if guessed := sum(case.guessed for case in result.cases):
        notes.append(
            f"In {counted(guessed, 'case')}, the system could not tell when the program waited"
            " for input, so the expected prompt and a short pause decided it."
        )
    return notes
