"""`grade`."""

from typing import Any

import click

_LAYOUTS = click.Choice(
    ("canvas", "moodle", "blackboard", "gradescope", "plain"), case_sensitive=False
)


@click.command(short_help="Grade a whole class.")
@click.argument("suite")
@click.argument("submissions")
@click.option("--out", required=True, metavar="DIR", help="Where grades and reports go.")
@click.option("--layout", type=_LAYOUTS, help="The kind of download. Default: recognise it.")
@click.option("--gradebook", metavar="FILE", help="Fill in a copy of this Canvas or Moodle sheet.")
@click.option("--column", metavar="NAME", help="The gradebook's column, by title or by id.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Default: every core.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option("--due", metavar="TIME", help='Such as "2027-03-01 23:59 America/Chicago".')
@click.option("--late", metavar="POLICY", help='zero, mark, or such as "10% per day".')
@click.option("--file-times", is_flag=True, help="Take lateness from modification times.")
@click.option("--adjustments", metavar="FILE", help="Default: adjustments.csv in --out.")
@click.option("--similarity", is_flag=True, help="Also look for similar submissions.")
@click.option("--fresh", is_flag=True, help="Build and run everything again.")
@click.option("--no-sandbox", is_flag=True, help="Run submissions with all your own rights.")
def grade(suite: str, submissions: str, out: str, **flags: Any) -> int:
    """Grade SUBMISSIONS: a course system's download, or a folder or a file for each student.

    Run it again to resume, or to regrade only what changed.
    """
    import sys
    from dataclasses import replace
    from pathlib import Path

    from letterproof.classroom.grading import Options, grade_class
    from letterproof.cli import console
    from letterproof.cli.grade_summary import tell
    from letterproof.model.deadline import parse_late_policy, parse_moment
    from letterproof.suite.discovery import load_suite

    if not submissions or not out:
        raise click.UsageError("A folder's name is empty.")
    if flags["gradebook"] == "":
        raise click.UsageError("The gradebook's name is empty.")
    if flags["column"] and not flags["gradebook"]:
        raise click.UsageError("--column needs --gradebook.")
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
        layout=flags["layout"],
        gradebook=flags["gradebook"] and Path(flags["gradebook"]),
        column=flags["column"],
        scheduler=flags["scheduler"],
        fresh=flags["fresh"],
    )
    try:
        with console.progress_bar("Grading") as progress:
            summary = grade_class(loaded, Path(submissions), Path(out), options, progress)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    tell(summary, out)
    return 0
