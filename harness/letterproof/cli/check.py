"""The commands for one program: `check`, the students' `check`, `run` and `doctor`."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from letterproof import cli
from letterproof.channels.waiting import kernel_answers
from letterproof.cli import console
from letterproof.courses.interface import is_work
from letterproof.courses.listing import folder_tree, handin_of
from letterproof.languages import READABLE, TOOLS, is_code
from letterproof.languages.source import NO_PARSER, parser_loads
from letterproof.model.assignment import Command, Suite
from letterproof.model.errors import HarnessError
from letterproof.model.files import write_whole
from letterproof.model.results import Outcome, Verdict
from letterproof.model.text import escape_controls
from letterproof.reports.report import ReportOptions, report
from letterproof.reports.serialize import junit_xml, result_object
from letterproof.runner.runner import run_by_hand
from letterproof.sandbox.choice import BACK_ENDS, GUARDS, choose, try_back_end
from letterproof.sandbox.paths import visible_paths
from letterproof.submission import checking
from letterproof.submission.own_program import own_program
from letterproof.suite.discovery import load_suite, select_cases

# The staff's and the students' `check` share these.
_OPTIONS = (
    click.Option(["--case", "cases"], metavar="NAME", multiple=True, help="Run only this case."),
    click.Option(["--watch"], is_flag=True, help="Check again at each save, until Ctrl-C."),
    click.Option(["--json"], is_flag=True, help="Print the result as JSON."),
    click.Option(["--junit"], metavar="FILE", help="Also write JUnit XML to this file."),
    click.Option(["--shrink"], is_flag=True, help="Find a shortest input that shows a difference."),
    click.Option(["--no-explain"], is_flag=True, help="Skip hints and fixes, which is quicker."),
    click.Option(["--no-sandbox"], is_flag=True, help="Run the submission with all your rights."),
)


@click.command(params=[*_OPTIONS])
@click.argument("suite")
@click.argument("submission", required=False)
@click.pass_obj
def check(command: Command, /, suite: str, submission: str | None, **flags: Any) -> int:
    """Check a SUBMISSION (a source file, a folder or an executable) against SUITE.

    To check a command of your own, end with: -- COMMAND [ARG...].
    With neither, the assignment's sample or reference is checked.
    """
    again = "letterproof", "check", suite, *filter(None, [submission])
    loaded = load_suite(suite, submissions=submission)
    return _check_or_watch(loaded, submission, command, again, flags)


def _check_or_watch(
    suite: Suite, submission: str | None, command: Command, again: Command, flags: Any
) -> int:
    """Check once, or under --watch again after each save. `again` repeats this check."""
    if not flags["watch"]:
        return _check_and_show(suite, submission, command, again, flags)
    if not submission:
        raise click.UsageError("--watch needs a SUBMISSION: a file or a folder.")
    checked = before = None
    while True:  # polling also works on a network's disks, where inotify does not
        work = handin_of("", folder_tree(Path(submission)))
        # Only source, since each check may write to a log there.
        sources = {n for n in work.entries if is_code(n) or is_work(n, suite.assignment)}
        saved = [entry for n, entry in work.entries.items() if work.is_lone_file or n in sources]
        if before == saved != checked:  # an editor saves in several steps
            click.clear()
            _check_and_show(suite, submission, command, again, flags)
            sys.stdout.flush()
            click.echo("Waiting for a save. Ctrl-C stops.", err=True)
            checked = saved
        before = saved
        time.sleep(0.2)


def _check_and_show(
    suite: Suite, submission: str | None, command: Command, again: Command, flags: Any
) -> int:
    """Check, print the result and return the exit status."""
    suite = select_cases(suite, flags["cases"])
    sandbox, shrink = not flags["no_sandbox"], flags["shrink"]
    result = checking.check(
        suite, submission, command, sandbox=sandbox, shrink=shrink, explain=not flags["no_explain"]
    )
    if flags["json"]:
        if submission and sandbox and result.sandbox == "none":
            console.warn(checking.UNCONFINED)
        print(json.dumps(result_object(result), indent=1))
    else:
        after = ("--", *command) if command else ()
        console.show(report(result, ReportOptions(console.width(), suite.label, again, after)))
    if flags["junit"]:
        write_whole(Path(flags["junit"]), junit_xml(result, suite.assignment.name))
    if result.cases and all(case.verdict is Verdict.SKIPPED for case in result.cases):
        return 2
    return {Outcome.PASS: 0, Outcome.FAIL: 1, Outcome.ERROR: 3}[result.verdict]


@click.command()
@click.argument("suite")
@click.pass_obj
def run(arguments: tuple[str, ...], suite: str) -> int:
    """Run the sample of SUITE on your terminal. Its arguments follow --."""
    from letterproof.authoring.chance import for_recording

    with own_program(load_suite(suite, may_be_empty=True)) as own:
        program = for_recording(own).program
    return run_by_hand(program, arguments)


@click.command(params=[*_OPTIONS], context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("submission", required=False)
@click.option("--on-github", is_flag=True, hidden=True)
def student_check(submission: str | None, on_github: bool, **flags: Any) -> int:
    """Check your SUBMISSION, a source file or a folder, against the visible cases.

    The grader may also run cases that are hidden.
    """
    suite = load_suite(Path(__file__).parents[3] / "suite")
    if on_github:
        from letterproof.exports.autograder import check_repository

        return check_repository(suite)
    if submission is None:
        names = suite.assignment.submit
        submission = names[0] if len(names) == 1 else "."
    if not parser_loads():  # it was compiled for another machine
        console.warn(
            f"{NO_PARSER}. The cases are judged, but hints and fixes are missing, and a misnamed"
            " Java class is not renamed. Slips could not be checked, if the grader forgives any."
        )
    again = os.environ.get("LETTERPROOF_SCRIPT", "check"), submission
    return _check_or_watch(suite, submission, (), again, flags)


def main() -> None:
    """Run the `check` script of `export student` and `export github`."""
    cli.main(student_check, "check")


@click.command()
def doctor() -> int:
    """Say which sandbox, guards and tools work on this machine. Exits 3 if no sandbox does."""

    def row(holds: object, text: str) -> None:
        mark = ("good", "  yes  ") if holds else ("bad", "  NO   ")
        console.show([[mark, ("", escape_controls(text))]])

    view = visible_paths(TOOLS, system_files=READABLE)
    console.show([[("strong", "This machine")]])
    row(kernel_answers(), "the kernel says when a program waits for input")
    found = {tool.name: str(tool) for tool in view.tools}
    for tool in TOOLS:
        row(tool in found, found.get(tool, tool))
    for name in BACK_ENDS:
        console.show([[], [("strong", f"Under {name}, a submission")]])
        try:
            sandbox_spec = try_back_end(name, view)
        except HarnessError as error:
            row(False, f"cannot run: {error.problem}")
            continue
        for guard, meaning in GUARDS.items():
            row(guard in sandbox_spec.guards, meaning)
        for path in sandbox_spec.replaced_tools:
            row(False, f"can run {path}, which only root can reach")
    print(f"\ncheck and grade use {choose(view).name}.")
    return 0
