"""The commands for a class: `grade`, `review` and `canvas`."""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from letterproof.classroom import outputs
from letterproof.classroom.grading import Summary, grade_class
from letterproof.classroom.state import Request
from letterproof.cli import console
from letterproof.cli.console import nonempty
from letterproof.courses.systems import LAYOUTS
from letterproof.model.errors import HarnessError
from letterproof.model.files import CANVAS_TOKEN, RESULTS_MARK, write_whole
from letterproof.model.ledger import ItemKind
from letterproof.model.text import columns, counted, escape_controls, shorten
from letterproof.reports.class_page import Row

_LAYOUTS = click.Choice(LAYOUTS, case_sensitive=False)


@click.command()
@click.argument("suite")
@click.argument("submissions", type=nonempty)
@click.option("--out", required=True, type=nonempty, metavar="DIR", help="Where the results go.")
@click.option("--layout", type=_LAYOUTS, help="The kind of download. Default: recognise it.")
@click.option("--gradebook", type=nonempty, metavar="FILE", help="Fill in a copy of this sheet.")
@click.option("--column", metavar="NAME", help="The gradebook's column, by title or by id.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Default: every core.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option("--due", metavar="TIME", help='Such as "2027-03-01 23:59 America/Chicago".')
@click.option("--late", metavar="POLICY", help='zero, mark, or such as "10% per day".')
@click.option("--file-times", is_flag=True, help="Take lateness from modification times.")
@click.option("--adjustments", metavar="FILE", multiple=True, help="Default: OUT/adjustments.csv.")
@click.option("--forget", is_flag=True, help="Drop the flags remembered from earlier runs.")
@click.option("--confirm", metavar="NAME", multiple=True, help="Keep marks of earlier files.")
@click.option("--clear", metavar="NAME", multiple=True, help="Undo marks of earlier files.")
@click.option("--similarity", is_flag=True, help="Also look for similar submissions.")
@click.option("--fresh", is_flag=True, help="Build and run everything again.")
@click.option("--no-explain", is_flag=True, help="Skip hints and fixes, which is quicker.")
@click.option("--no-sandbox", is_flag=True, help="Run submissions with all your own rights.")
def grade(suite: str, submissions: str, out: str, **flags: Any) -> None:
    """Grade SUBMISSIONS: a course system's download, or a folder or a file for each student.

    Run it again to resume, or to regrade only what changed.
    """
    if flags["column"] and not flags["gradebook"]:
        raise click.UsageError("--column needs --gradebook.")
    flags["adjustments"] = [Path(name) for name in flags["adjustments"] if name]
    flags["gradebook"] = flags["gradebook"] and Path(flags["gradebook"])
    flags["sandbox"], flags["explain"] = not flags.pop("no_sandbox"), not flags.pop("no_explain")
    try:
        with console.progress_bar("Grading") as progress:
            summary = grade_class(Request(suite, Path(submissions), Path(out), **flags), progress)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    _print_summary(summary, out)


_SCREEN = 23  # rows, which leaves one for the prompt
_MOST_WARNINGS = 3  # when not everything fits
# What the summary says: each a sentence, or a title with a line for each student.
_Topics = dict[str, Sequence[str]]


def _print_summary(summary: Summary, out: str) -> None:
    """Print the summary in full if it fits on one screen, and otherwise a line for each topic."""
    roster, verdicts = summary.roster, Counter(r.grade.result.verdict.value for r in summary.rows)
    head = [
        f"{counted(len(roster.handins), 'student')} ({roster.layout}; sandbox: {summary.sandbox})",
        f"{verdicts['pass']} passed, {verdicts['fail']} failed; {summary.checked} run this time",
    ]
    files = {"Grades": "grades.csv", "Report": "index.html"}
    if summary.gradebook:
        files["Gradebook"] = outputs.GRADEBOOK
    if summary.not_in_feedback_zip is not None:
        files["Feedback for Canvas"] = outputs.FEEDBACK_ZIP
    foot = [f"{label}: {os.path.join(out, name)}" for label, name in files.items()]
    foot.append(f"To forgive, mark or comment: letterproof review {shlex.quote(out)}")
    losses, topics, warnings = _losses(summary.rows), _topics(summary), summary.warnings
    head += _in_brief(losses)
    body, warned = list(_in_full(topics)), [f"warning: {warning}" for warning in warnings]
    whole = Path(out, RESULTS_MARK, "summary.txt")
    lines = (*_in_full(losses), *body, *warned)
    write_whole(whole, "".join(f"{escape_controls(line)}\n" for line in lines).encode())
    rows = sum(columns(line) // console.width() + 1 for line in (*head, *warned, *body, *foot))
    if rows > _SCREEN or any(s.endswith("…") for s in head):
        body = [*_in_brief(topics), f"In full, with every warning: {whole}"]
        warnings = warnings[:_MOST_WARNINGS]
    console.say(*head)
    console.warn(*warnings)
    console.say(*body, *foot)


def _in_full(topics: _Topics) -> Iterator[str]:
    for title, lines in topics.items():
        yield from [f"{title}:", *(f"  {line}" for line in lines)] if lines else [title]


def _in_brief(topics: _Topics) -> Iterator[str]:
    for title, lines in topics.items():
        head = f"{title} ({len(lines)})" if lines else title
        line = escape_controls(f"{head}: {'; '.join(lines)}") if lines else head
        yield shorten(line, console.width()) if len(head) + 9 < console.width() else head


def _losses(rows: Sequence[Row]) -> _Topics:
    """Sort those who scored 0 or were late by the reason."""
    reasons = sorted(set(map(_loss, rows)) - {""}, reverse=True)
    return {why: [row.grade.student for row in rows if _loss(row) == why] for why in reasons}


def _loss(row: Row) -> str:
    items = row.grade.result.items
    taken = {item.kind for item in items if item.points < 0 and not item.is_mistake}
    is_set = any(item.kind is ItemKind.SET_SCORE for item in items)
    if row.score == 0:
        reasons = {
            "an adjustment": is_set or ItemKind.ADJUSTMENT in taken,
            "lateness": ItemKind.LATE in taken,
            "a missing, misnamed or unreadable file": "submission" in row.kinds,
            "a failed build": "build" in row.kinds,
            "a broken rule or another deduction": ItemKind.DEDUCTION in taken,
        }
        return "Scored 0 for " + next(filter(reasons.get, reasons), "failed cases")
    if not row.score or not row.grade.late:
        return ""
    is_charged = ItemKind.LATE in taken and not is_set
    return "Lost points to lateness" if is_charged else "Late, at no cost"


def _topics(summary: Summary) -> _Topics:
    rows, filled = summary.rows, summary.gradebook
    unmarked = [row.grade for row in rows if "unmarked" in row.marks]
    lists: _Topics = {
        "No score, because the grading itself failed; the report says why": [
            row.grade.student for row in rows if row.score is None
        ],
        "Marked on earlier files; no gradebook until --confirm or --clear NAME": [
            f"{old.student}: {'; '.join(old.unconfirmed)}"
            for r in rows
            if (old := r.grade).unconfirmed
        ],
        "Only a draft, but graded": [h.student for h in summary.roster.handins if h.is_draft],
        "The attempt that counts": [
            f"{g.student}: {g.attempt} of {g.attempts}" for r in rows if (g := r.grade).attempts > 1
        ],
        "Not yet marked": [f"{g.student}: {', '.join(g.result.unmarked)}" for g in unmarked],
        "May get another result on another machine, for reading memory that was never set": [
            f"{r.grade.student} ({r.grade.result.verdict.value})" for r in rows if r.is_unsteady
        ],
        "Only slips away from full marks": [
            f"{row.grade.student}: {counted(row.slips, 'slip')}" for row in rows if row.slips
        ],
        "Moved since the last run": summary.moved,
        "Files that belong to no student": summary.roster.unplaced,
        "Not in the feedback zip, for want of a source file": summary.not_in_feedback_zip or (),
    }
    topics = {title: lines for title, lines in lists.items() if lines}
    if filled:
        topics[f'{counted(filled.count, "grade")} in the column "{filled.heading}"'] = ()
        topics |= {remark.value: lines for remark, lines in filled.remarks.items() if lines}
        if filled.converted:
            topics["The gradebook's copy is saved with commas, which the upload needs."] = ()
    return topics


@click.command()
@click.argument("folder", type=nonempty, metavar="DIR")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(folder: str, port: int, no_browser: bool) -> None:
    """Forgive, mark, comment and mend in DIR, which is the --out folder of `grade`.

    It prints an address that works only on this machine. Anyone who has it can change grades.
    """
    from letterproof.review.server import serve  # slow to import

    def announce(address: str) -> None:
        print(address, flush=True)
        print("Each decision is saved as you make it. Ctrl-C stops.", file=sys.stderr)

    serve(Path(folder), port, announce, browser=not no_browser)


@click.group()
def canvas() -> None:
    """Fetch an assignment from Canvas, and post its grades. The token is read from CANVAS_TOKEN."""


@canvas.command()
@click.argument("address", metavar="ASSIGNMENT_URL")
@click.option("--out", required=True, metavar="DIR", help="Where the submissions go.")
def pull(address: str, out: str) -> None:
    """Fetch the submissions that DIR does not hold yet."""
    from letterproof.courses.systems.canvas import api  # needs an extra

    with console.progress_bar("Fetching") as progress:
        token = os.getenv(CANVAS_TOKEN, "")
        students, files, failed = api.pull(address, token, Path(out), progress)
    console.say(f"{counted(students, 'student')}; {counted(files, 'new file')}")
    if failed:
        raise HarnessError("these were not fetched; run it again", "\n".join(failed))
    console.say(f"To grade them: letterproof grade SUITE {shlex.quote(out)} --out results")


@canvas.command()
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Post without asking.")
def push(results: Path, yes: bool) -> int:
    """Post the grades and feedback in RESULTS, the --out folder of `grade`."""
    from letterproof.review import publishing  # needs an extra

    plan = publishing.push(results, token := os.getenv(CANVAS_TOKEN, ""))
    console.say(plan.title, *_lines(plan))
    if not plan.posts:
        return 0
    if not yes and not console.confirm("Post them?"):
        console.say("Nothing was posted. To post without being asked, add --yes.")
        return 1
    with console.progress_bar("Posting") as progress:
        done = publishing.push(results, token, plan, progress)
    console.say(*_lines(replace(done, held=dict(done.held.items() - plan.held.items()))))
    return 3 if done.failed else 0


def _lines(outcome: Any) -> Iterator[str]:
    for title, students in outcome.topics():
        yield f"{title}:" if students else f"{title}."
        for key, detail in students.items():
            yield f"  {outcome.names[key]}" + (f": {detail}" if detail else "")
