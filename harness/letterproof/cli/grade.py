"""`grade`."""

from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from letterproof.grading.whole_class import Summary

_MOST_LISTED = 50


@click.command(short_help="Grade a whole class.")
@click.argument("suite")
@click.argument("submissions")
@click.option("--out", required=True, metavar="DIR", help="Where grades and reports go.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Default: every core.")
@click.option("--due", metavar="TIME", help='Such as "2027-03-01 23:59 America/Chicago".')
@click.option("--late", metavar="POLICY", help='zero, mark, or such as "10% per day".')
@click.option("--file-times", is_flag=True, help="Take lateness from modification times.")
@click.option("--adjustments", metavar="FILE", help="Default: adjustments.csv in --out.")
@click.option("--similarity", is_flag=True, help="Also look for similar submissions.")
@click.option("--no-sandbox", is_flag=True, help="Run submissions with all your own rights.")
def grade(suite: str, submissions: str, out: str, **flags: Any) -> int:
    """Grade SUBMISSIONS: a folder or a zip, with a folder or a file for each student.

    Run it again to resume, or to regrade only what changed.
    """
    import sys
    from dataclasses import replace
    from pathlib import Path

    from letterproof.cli import console
    from letterproof.grading.whole_class import Options, grade_class
    from letterproof.model.deadline import parse_late_policy, parse_moment
    from letterproof.suite.discovery import load_suite

    if not submissions or not out:
        raise click.UsageError("A folder's name is empty.")
    loaded = load_suite(suite, submissions=submissions)
    assignment = loaded.assignment
    due = parse_moment(flags["due"]) if flags["due"] else assignment.due
    late = parse_late_policy(flags["late"]) if flags["late"] else assignment.late
    loaded = replace(loaded, assignment=replace(assignment, due=due, late=late))
    options = Options(
        jobs=flags["jobs"],
        sandbox=not flags["no_sandbox"],
        adjustments=flags["adjustments"] and Path(flags["adjustments"]),
        file_times=flags["file_times"],
        similarity=flags["similarity"],
    )
    try:
        with console.progress_bar("Grading") as progress:
            summary = grade_class(loaded, Path(submissions), Path(out), options, progress)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    _tell(summary, out)
    return 0


def _tell(summary: "Summary", out: str) -> None:
    import os
    from collections import Counter

    from letterproof.cli import console
    from letterproof.model.text import counted

    def listing(title: str, lines: list[str]) -> None:
        if lines:
            more = [f"and {len(lines) - _MOST_LISTED} more"] * (len(lines) > _MOST_LISTED)
            console.say(title, *(f"  {line}" for line in lines[:_MOST_LISTED] + more))

    roster, standings = summary.roster, summary.standings.values()
    verdicts = Counter(standing["verdict"] for standing in standings)
    print(
        f"{counted(len(roster.handins), 'student')} ({roster.layout}; sandbox: {summary.sandbox})"
    )
    print(f"{verdicts['pass']} passed, {verdicts['fail']} failed; {summary.checked} run this time")
    listing(
        "No score, because the grading itself failed; the report says why:",
        [standing["student"] for standing in standings if standing["score"] is None],
    )
    listing("Moved since the last run:", list(summary.moved))
    listing("Files that belong to no student:", list(roster.unplaced))
    for warning in summary.warnings:
        console.warn(warning)
    print(f"Grades: {os.path.join(out, 'grades.csv')}\nReport: {os.path.join(out, 'index.html')}")
