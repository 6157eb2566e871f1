"""Measuring a suite by the share of planted bugs that it catches."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from letterproof.executor import all_cores
from letterproof.languages import ANY_LANGUAGE, is_leftover, names_in_play
from letterproof.languages.instrument import Edit, edits, instrumenter_for
from letterproof.languages.language import language_of, language_of_file
from letterproof.languages.subject import Prepared, Subject
from letterproof.model.assignment import Forgivable, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import File, Submission, shown
from letterproof.model.results import Outcome, Result
from letterproof.model.text import counted, decode, escape_controls, spell_raw_bytes
from letterproof.reports.document import Line, prose
from letterproof.runner.cases import require_one_program
from letterproof.runner.runner import Runner
from letterproof.sandbox.choice import SandboxSpec, choose
from letterproof.submission.checking import Job, check_all, check_submission
from letterproof.submission.intake import load_submission
from letterproof.submission.own_program import view_for
from letterproof.submission.preflight import graded_cases, require_pass


@dataclass(frozen=True)
class Mutant:
    """One file of a solution, with one small change."""

    file: str
    original: bytes
    edit: Edit

    @property
    def content(self) -> bytes:
        return self.original[: self.edit.start] + self.edit.text + self.original[self.edit.end :]

    @property
    def line(self) -> int:
        return len((self.original[: self.edit.start] + b".").splitlines())

    @property
    def lines(self) -> tuple[str, str]:
        """The whole lines that change, as they were and as they are."""
        start, end = self.edit.start, self.edit.end
        before = (self.original[:start] + b".").splitlines()[-1][:-1]
        after = (self.original[end:] + b"\n").splitlines()[0]
        old = self.original[start:end].replace(b"\r\n", b"\n")
        return decode(before + old + after), decode(before + self.edit.text + after)


def mutants_of(file: str, source: bytes) -> list[Mutant]:
    """Return a file's mutants in source order, with no two alike."""
    language = language_of_file(file)
    if not language or not (instrumenter := instrumenter_for(language.facts.name)):
        return []
    found = edits(instrumenter.grammar, instrumenter.grammar.parse(file, source))
    distinct: dict[bytes, Mutant] = {}
    for edit in sorted(found, key=lambda edit: (edit.start, edit.end, edit.text)):
        mutant = Mutant(file, source, edit)
        distinct.setdefault(mutant.content, mutant)
    return [mutant for content, mutant in distinct.items() if content != source]


@dataclass
class Strength:
    """What came of running the suite on each mutant, and the name of the sandbox that did it."""

    sandbox: str
    not_built: int
    caught: int = 0
    survivors: list[Mutant] = field(default_factory=list)
    errors: dict[Mutant, str] = field(default_factory=dict)  # with the reasons

    @property
    def total(self) -> int:
        return self.caught + len(self.survivors)


def measure(
    suite: Suite,
    source: Path,
    progress: Callable[[int, int], None],
    *,
    jobs: int | None = None,
    sandbox: bool = True,
) -> Strength:
    """Run the suite on every mutant of the solution, which must itself pass."""
    require_one_program(suite)
    solution = load_submission(source, suite.assignment)
    view = view_for(suite, [source])
    sandbox_spec = choose(view) if sandbox else SandboxSpec(view)
    suite = _graded_cases_only(suite)
    with sandbox_spec.open() as host:
        subject = Subject(host, suite.assignment, Prepared(None, run_command=suite.assignment.run))
        mutants = _all_mutants(subject, source, solution)
        require_pass(check_submission(Runner(host), suite, solution), suite, "solution")
        # In a language with no build, a syntax error would pass for a catch.
        valid = [each for each in mutants if _is_valid(subject, each.file, each.content)]
    results: dict[int, Result] = {}
    progress(0, len(valid))
    changed = ({m.file: replace(solution.files[m.file], content=m.content)} for m in valid)
    planted = enumerate(Job(Submission({**solution.files, **c}), fail_fast=True) for c in changed)
    for number, checked in check_all(suite, sandbox_spec, planted, jobs or all_cores()):
        results[number] = checked.result
        progress(len(results), len(valid))
    found = Strength(sandbox_spec.name, len(mutants) - len(valid))
    for number, mutant in enumerate(valid):
        if (result := results[number]).verdict is Outcome.ERROR:
            found.errors[mutant] = next((c.reason for c in result.cases if c.failed), result.reason)
        elif result.passed_all:
            found.survivors.append(mutant)
        elif result.cases:
            found.caught += 1
        else:
            found.not_built += 1
    return found


def _all_mutants(subject: Subject, source: Path, solution: Submission) -> list[Mutant]:
    remedy = f"Name the source of a right solution in {ANY_LANGUAGE}: a file or a folder."
    if solution.problem:
        raise InputError(f"{shown(source)}: {solution.problem}", remedy)
    # Only the files that a student would write, in the program's language.
    files, provided = solution.files, subject.assignment.provide
    names = [] if solution.executable else names_in_play(subject.assignment, {**files, **provided})
    language = language_of(names)
    names = [n for n in names if n not in provided and not is_leftover(n)]
    names = [n for n in names if language and language_of_file(n) is language]
    names = [n for n in names if _is_valid(subject, n, files[n].content)]
    mutants = [m for name in names for m in mutants_of(name, files[name].content)]
    if not mutants:
        raise InputError(f"{shown(source)} has no valid code to mutate", remedy)
    return mutants


def _graded_cases_only(suite: Suite) -> Suite:
    """Drop the ungraded cases, and the rules: a mutant's warning says nothing of the cases."""
    # A mutant is never mended, so the solution must not need to be.
    leniency = suite.assignment.leniency
    but_slips = tuple(each for each in leniency if each.kind is not Forgivable.SLIPS)
    assignment = replace(suite.assignment, rules=(), leniency=but_slips)
    suite = replace(suite, assignment=assignment, runs_commands=False)
    return replace(suite, transcripts=graded_cases(suite))


def _is_valid(subject: Subject, name: str, content: bytes) -> bool:
    language = language_of_file(name)
    return not language or bool(language.valid_among(subject, {name: File(content)}))


def strength_report(strength: Strength, width: int) -> list[Line]:
    """Return the survivors and the share that was caught, for a terminal."""
    lines: list[Line] = []
    for mutant in (*strength.survivors, *strength.errors):
        label = "ERROR" if mutant in strength.errors else "SURVIVED"
        place = f"  {escape_controls(mutant.file)}:{mutant.line}"
        kind = f" ({mutant.edit.kind.value})"
        lines.append([("warn", label), ("strong", place), ("faint", kind)])
        for sign, style, text in zip("-+", ("wanted", "found"), mutant.lines, strict=True):
            rows = text.replace("\t", "    ").split("\n")
            lines += ([("", f"  {sign} "), (style, escape_controls(row))] for row in rows)
        lines += [*prose(strength.errors.get(mutant, ""), width), []]
    if survivors := len(strength.survivors):
        lines += prose("Add a case for each survivor that some input can show.", width, "", "faint")
    left_out = {"did not build": strength.not_built, "could not be judged": len(strength.errors)}
    for what, number in left_out.items():
        if number:
            lines.append([("", f"Left out of the count: {counted(number, 'mutant')} that {what}.")])
    if not strength.total:
        return [*lines, [("warn", "No mutant was judged.")]]
    percent = 100 * strength.caught // strength.total  # rounded down, so that 100% means all
    share = f"Caught {strength.caught:,} of {counted(strength.total, 'mutant')} ({percent}%)"
    return [*lines, [("strong" if survivors else "good", f"{share}; {survivors:,} survived.")]]


def strength_object(strength: Strength) -> dict[str, Any]:
    """Return the object that `strength --json` prints."""
    return {
        "format": 1,
        "mutants": strength.total,
        "caught": strength.caught,
        "share": strength.caught / strength.total if strength.total else None,
        "not_built": strength.not_built,
        "sandbox": strength.sandbox,
        "survivors": list(map(_mutant_object, strength.survivors)),
        "errors": [_mutant_object(each) | {"reason": why} for each, why in strength.errors.items()],
    }


def _mutant_object(mutant: Mutant) -> dict[str, Any]:
    return {
        "file": spell_raw_bytes(mutant.file),
        "line": mutant.line,
        "kind": mutant.edit.kind.value,
        "original": spell_raw_bytes(mutant.lines[0]),
        "mutated": spell_raw_bytes(mutant.lines[1]),
    }
