"""The `check` script of `export student`."""

import os
from pathlib import Path
from typing import Any

import click

from letterproof import cli
from letterproof.cli.check import check_and_show, check_options
from letterproof.suite.discovery import load_suite


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("submission", required=False)
@check_options
def check(submission: str | None, **flags: Any) -> int:
    """Check your SUBMISSION, a source file or a folder, against the visible cases.

    The grader may also run cases that are hidden.
    """
    suite = load_suite(Path(__file__).parents[3] / "suite")
    if submission is None:
        names = suite.assignment.submit
        submission = names[0] if len(names) == 1 else "."
    again = os.environ.get("LETTERPROOF_SCRIPT", "check"), submission
    return check_and_show(suite, submission, (), again, flags)


def main() -> None:
    cli.main(check, "check")
