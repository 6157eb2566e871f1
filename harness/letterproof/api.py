"""The public functions, which the package exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from letterproof.model.errors import HarnessError, InputError
from letterproof.model.results import CaseResult, Result
from letterproof.reports.document import as_text
from letterproof.reports.report import report as report_lines
from letterproof.reports.serialize import result_object
from letterproof.submission import checking
from letterproof.suite.discovery import load_suite, select_cases

__all__ = ["CaseResult", "HarnessError", "InputError", "Result", "as_json", "check", "report"]


def check(
    suite: str | Path,
    submission: str | Path | None = None,
    *,
    command: Sequence[str | Path] = (),
    cases: Sequence[str] = (),
    sandbox: bool = True,
    shrink: bool = False,
    explain: bool = True,
) -> Result:
    """Do what `letterproof check` does. With no submission and no command, check the reference."""
    if isinstance(command, str):
        raise InputError("command is a string", 'Pass a list of words: ["python3", "game.py"].')
    loaded = load_suite(suite, submissions=submission)
    chosen = select_cases(loaded, [cases] if isinstance(cases, str) else cases)
    words = tuple(map(str, command))
    return checking.check(
        chosen, submission, words, sandbox=sandbox, shrink=shrink, explain=explain
    )


def report(result: Result) -> str:
    """Return the text that `letterproof check` prints, without colour."""
    return as_text(report_lines(result))


def as_json(result: Result) -> dict[str, Any]:
    """Return the object that `letterproof check --json` prints."""
    return result_object(result)
