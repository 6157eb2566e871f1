"""The commands that make, update, measure and export a suite."""

import json
import os
import re
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any

import click

from letterproof.authoring import update as updating
from letterproof.authoring.explore import exploration
from letterproof.authoring.explore.calls import explore_calls
from letterproof.authoring.explore.exploration import ClassTrial
from letterproof.authoring.explore.runs import Timer
from letterproof.authoring.explore.summary import of_class, refusal, summary
from letterproof.authoring.importing import import_pairs
from letterproof.authoring.init import copy_suite, is_dropped, start_suite
from letterproof.authoring.recorder import RecordOptions, record_case, suite_for
from letterproof.authoring.strength import measure, strength_object, strength_report
from letterproof.authoring.suggestions import for_sample, suggestions
from letterproof.authoring.update import Change, describe
from letterproof.channels.base import Unrecordable
from letterproof.channels.calls import Call
from letterproof.cli import console
from letterproof.cli.console import nonempty
from letterproof.exports import bundle
from letterproof.exports.autograder import OVERHEAD
from letterproof.exports.handout import export_handout
from letterproof.languages.calls import is_library
from letterproof.languages.rules import misspelt_bans
from letterproof.model.assignment import LARGEST_SEED, Calls, Command, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import MB, Files, read_bytes, read_text, shown, text_of
from letterproof.model.text import counted
from letterproof.model.transcript import LONGEST_TERMINAL_LINE, Input, Key
from letterproof.reports.excerpt import comparison
from letterproof.reports.gradescope import Reveal
from letterproof.reports.report import ReportOptions, failure
from letterproof.runner.cases import is_the_reference, require_one_program
from letterproof.submission.own_program import load_sample, own_program, require_no_server
from letterproof.submission.preflight import require_passing_reference
from letterproof.suite.discovery import handout_files, load_suite, require_writable


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--sample", type=nonempty, metavar="SOURCE", help="Its source: a file or a folder.")
@click.option("--from", "source", metavar="SUITE", help="Copy this suite and re-record it.")
@click.pass_obj
def init(command: Command, folder: str, sample: str | None, source: str | None) -> int:
    """Make a suite in DIR, around the --sample that you name.

    For a program that is already built, end with: -- COMMAND [ARG...].
    """
    if sample and command:
        raise click.UsageError("Name either the sample's source, with --sample, or -- COMMAND.")
    path, here = Path(folder), shlex.quote(folder)
    if source:
        return _copy(load_suite(source), path, command, Path(sample) if sample else None)
    own = start_suite(path, Path(sample) if sample else None, command)
    console.say(f"Wrote {path / 'assignment.yaml'}.")
    files = load_sample(own.sample, own).files if own.sample else {}
    if own.sample:
        console.say(f"The sample is {shown(own.sample)}; make any change to it there.")
        console.say(f"Students hand in: {', '.join(own.submit)}", *for_sample(files))
    remarks = {
        f"They are given: {', '.join(own.provide)}": own.provide,
        "The sample draws random numbers, so the seed is pinned.": own.seed,
        "The sample reads the time, so the clock is pinned.": own.clock,
        'Set "sample:" there to the source of your sample program.': not own.has_own_program,
    }
    calls = " --calls calls.txt" if files and is_library(files) else ""
    console.say(
        *filter(remarks.get, remarks),
        "Next, add cases by playing it, or by letting letterproof try inputs; then grade:",
        f"  letterproof record {shlex.quote(str(path / 'first.yaml'))}{calls}",
        f"  letterproof explore {here}",
        f"  letterproof grade {here} SUBMISSIONS --out results",
    )
    return 0


def _copy(source: Suite, folder: Path, command: Command, sample: Path | None) -> int:
    """Copy the suite and say what changed. Return 1 if the sample cannot finish a graded case."""
    found = copy_suite(folder, source, command, sample)
    changed = sum(not change.problem and not is_dropped(change) for change in found)
    console.say(f"Copied the suite to {folder}; {counted(changed, 'case')} changed.")
    for change in filter(is_dropped, found):
        console.say(f'Dropped the ungraded case "{change.old.name}": the sample cannot finish it.')
    if changed and handout_files(source.assignment):
        console.say("Bring the handout up to date, where it quotes the old output.")
    unfinished = [change for change in found if change.problem and change.old.graded]
    console.say(*(f'Left as it was: "{each.old.name}". {each.problem}' for each in unfinished))
    return 1 if unfinished else 0


def _read_inputs(path: Path | None, *, is_piped: bool = False) -> tuple[bytes, ...]:
    """Return the lines of a file, or of standard input if there is no path. A pipe's are one."""
    source = shown(path) if path else "standard input"
    content = (
        read_bytes(path, _LONGEST_INPUT) if path else sys.stdin.buffer.read(_LONGEST_INPUT + 1)
    )
    if len(content) > _LONGEST_INPUT:
        raise InputError(f"{source}: larger than {_LONGEST_INPUT // MB} MB", "Shorten it.")
    with suppress(UnicodeDecodeError):  # bytes that are not Unicode are typed as they are
        content = text_of(content).encode()
    if is_piped:
        return (content.replace(b"\r\n", b"\n"),) if content else ()
    lines = tuple(content.splitlines())
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_TERMINAL_LINE:
            problem = f"{source}:{number}: a terminal line takes {LONGEST_TERMINAL_LINE:,} bytes"
            raise InputError(problem, "For long input, add --io pipe.")
    return lines


def _read_calls(path: Path) -> Calls:
    """Return a file's calls, without blank lines and comments."""
    lines = map(str.strip, read_text(path, _LONGEST_INPUT).splitlines())
    if not (calls := tuple(line for line in lines if line and not line.startswith(("#", "//")))):
        raise InputError(f"{shown(path)} holds no call", "Write one on each line.")
    return calls


_CHANNELS = click.Choice(["terminal", "screen", "pipe"])
_LONGEST_INPUT = 4 * MB


@click.command()
@click.argument("file")
@click.option("--inputs", metavar="FILE", help="Type this file's lines, or keys: w<up>.")
@click.option("--calls", metavar="FILE", help="Make this file's calls, one on each line.")
@click.option("--eof", is_flag=True, help="After those lines, send end of input.")
@click.option("--name", default="", help="The case's name. Default: the file's.")
@click.option("--arg", "args", multiple=True, help="A command-line argument of this case.")
@click.option("--file", "files", metavar="[NAME=]FILE", multiple=True, help="Supply this file.")
@click.option("--creates", metavar="NAME", multiple=True, help="A file that must be checked.")
@click.option("--points", metavar="N", default="1", help="The case's weight. Default: 1.")
@click.option("--seed", type=click.IntRange(0, LARGEST_SEED), metavar="N", help="This case's own.")
@click.option("--hidden", is_flag=True, help="Show students only pass or fail.")
@click.option("--io", type=_CHANNELS, help="Default: terminal, or screen if it draws on one.")
@click.option("--colours", is_flag=True, help="Record the screen, and check its colours too.")
@click.option("--expect-error", is_flag=True, help="Record an error or a path as the right answer.")
@click.option("--force", is_flag=True, help="Overwrite FILE.")
@click.pass_obj
def record(
    command: Command, /, file: str, inputs: str | None, eof: bool, force: bool, **flags: Any
) -> int:
    """Play the sample, or -- COMMAND, and write the transcript to FILE.

    Ctrl-D sends end of input. Ctrl-C at a prompt ends the case there.
    """
    if flags["colours"] and flags["io"] not in (None, "screen"):
        raise click.UsageError(f"--colours is for a screen. Remove --io {flags['io']}.")
    if not re.fullmatch(r"\d{1,9}(\.\d{0,4})?|\.\d{1,4}", flags["points"], re.ASCII):
        raise click.UsageError("--points takes a number, like 2 or 0.5.")
    calls = _read_calls(Path(path)) if (path := flags.pop("calls")) is not None else ()
    if calls and (inputs or eof or flags["io"] or flags["colours"] or flags["args"] or command):
        raise click.UsageError("--calls is for the sample, and takes no input, --io or arguments.")
    flags |= {"points": float(flags["points"]), "io": "calls" if calls else flags["io"]}
    suite = suite_for(options := RecordOptions(Path(file), **flags))
    if options.path.exists() and not force and not console.confirm(f"Overwrite {file}?"):
        raise click.UsageError(f"{file} exists. Name another file, or add --force.")
    try:
        with own_program(suite.with_calls((calls,)) if calls else suite, command) as own:
            typed = tuple(map(Call, calls)) or _inputs(inputs, options.io == "pipe", eof)
            case, replay, warnings = record_case(own, options, typed)
    except Unrecordable as problem:
        console.say("", *f"{problem} Nothing was written.".splitlines())
        return 1
    console.warn(*warnings)
    ending = case.end.value + (f" with status {case.status}" if case.status else "")
    console.say(f"Wrote {file}: {counted(len(case.steps), 'step')}; the program {ending}.")
    if case.creates:
        console.say(f"The case also checks what it writes: {', '.join(case.creates)}")
    if replay.failed:
        console.say("But it answered differently when the case was replayed:", "")
        console.show(failure(replay, ReportOptions(console.width(), label="replay")))
        console.say('For random numbers or the time, set "seed:" or "clock:" and record again.')
        console.say('If the text may vary, change its "output" to a "template" or a "pattern".')
    return int(replay.failed)


def _inputs(file: str | None, is_piped: bool, eof: bool) -> tuple[Input, ...] | None:
    """Return all of the input, or None if the user will type it at the program's prompts."""
    if sys.stdin.isatty() and not file:
        console.say("Recording. Ctrl-D ends the input.")
        if not is_piped:
            return None
    lines = _read_inputs(Path(file) if file else None, is_piped=is_piped)
    return (*lines, Key.END_OF_INPUT) if eof and not is_piped else lines


_PLACES_SHOWN = 5


@click.command()
@click.argument("suite")
@click.option("--yes", is_flag=True, help="Accept every change.")
@click.pass_obj
def update(command: Command, suite: str, yes: bool) -> int:
    """Replay the inputs of SUITE on the sample, or on -- COMMAND, and review what changes.

    With no terminal and no --yes, nothing is written. Exits 1 if a difference remains.
    """
    loaded = load_suite(suite)
    if yes or sys.stdin.isatty():
        require_writable(loaded)
    found, accepted = list(updating.changes(loaded, command)), []
    for change in found:
        _show_change(change, loaded.label)
        if not change.problem and (yes or console.confirm("Accept?")):
            accepted.append(change)
    updating.save(loaded, accepted)
    remaining = len(found) - len(accepted)
    console.say(f"{counted(len(accepted), 'case')} updated, {remaining} left differing.")
    if remaining and not yes:
        console.say("To accept every change, add --yes.")
    if remaining or not command or loaded.built_in or loaded.assignment.sample:
        return 1 if remaining else 0
    if not is_the_reference(loaded, command) and (yes or console.confirm("Make it the reference?")):
        path = updating.set_reference(loaded.folder, command)
        console.say(f"The command is now the reference in {shown(path)}.")
    return 0


def _show_change(change: Change, folder: str) -> None:
    old, places = change.old, list(describe(change))
    console.say("", f"{old.name} ({os.path.join(folder, old.file)}:{old.line})")
    if change.problem:
        console.say(f"  Not recorded. {change.problem}")
    for where, difference in places[:_PLACES_SHOWN]:
        console.say(f"  {where}")
        console.show(comparison(difference, console.width(), ("old", "new")) if difference else ())
    if rest := places[_PLACES_SHOWN:]:
        console.say(f"  and {counted(len(rest), 'more change')}")


@click.command("import")
@click.argument("path")
@click.option("--out", required=True, metavar="DIR", help="Where the transcripts go.")
@click.option(
    "--from-windows/--byte-for-byte",
    default=True,
    help="Turn CRLF into newlines and drop byte-order marks (the default), or keep them.",
)
def import_(path: str, out: str, from_windows: bool) -> None:
    """Turn each NAME.in with a NAME.out or NAME.ans, under PATH, into an io: pipe case."""
    cases, notes = import_pairs(Path(path), Path(out), from_windows=from_windows)
    console.say(f"Wrote {counted(cases, 'case')} to {out}.", *notes)


_SECONDS, _BUDGET = 60, 3000
_COUNT, _PERCENT = click.IntRange(min=1), click.IntRange(0, 100)


@click.command()
@click.argument("suite")
@click.option("--try", "texts", metavar="INPUT", multiple=True, help="One more line to type.")
@click.option("--seconds", metavar="N", type=_COUNT, help=f"How long to take. Default: {_SECONDS}.")
@click.option("--budget", metavar="RUNS", type=_COUNT, help="Limit the runs, and not the time.")
@click.option("--hide", metavar="PERCENT", type=_PERCENT, help="Default: a hidden twin for each.")
@click.option("--class", metavar="SUBMISSIONS", type=nonempty, help="Also expose the wrong ones.")
@click.option("--calls", is_flag=True, help="Call its functions, as for a sample with no main.")
@click.option("--out", metavar="FILE", help="Where to write. Default: SUITE/explored.yaml.")
@click.pass_obj
def explore(command: Command, /, suite: str, calls: bool, out: str | None, **flags: Any) -> int:
    """Play the sample of SUITE, and write few, short cases that cover it.

    To explore another program, end with: -- COMMAND [ARG...]. Exits 1 if the cases are too thin to
    grade with, or if the sample seems wrong. Ctrl-C keeps what was found.
    """
    seconds, budget, hide = flags["seconds"], flags["budget"], flags["hide"]
    tries = exploration.lines_to_try(flags["texts"])
    loaded = load_suite(suite, may_be_empty=True)
    sample = None if command else loaded.assignment.sample
    if calls and not sample:
        raise click.UsageError('--calls needs the source. Set "sample:" in assignment.yaml.')
    has_no_main = sample and is_library(load_sample(sample, loaded.assignment).files)
    out = out or (str(loaded.folder / "explored-calls.yaml") if calls and not has_no_main else out)
    path, runs = exploration.destination(loaded, out), budget or _BUDGET
    others = exploration.other_cases(loaded, path)
    if calls or has_no_main:
        with own_program(loaded.with_calls(())) as own:
            cases, told = explore_calls(own, hide, others[1], Timer(seconds or _SECONDS))
        exploration.save(path, cases, ())
        console.say(f"Wrote {counted(len(cases), 'case')} to {shown(path)}.", *told)
        console.say("Remove the cases of any function or value that the assignment leaves out.")
        return 0
    trial = ClassTrial(loaded, Path(flags["class"]), path) if flags["class"] else None
    options = exploration.ExploreOptions(tries, runs, bool(seconds), hide, *others, trial)
    limit = seconds or (inf if budget else _SECONDS)
    with console.progress("Building the sample") as update:
        timer = Timer(limit, lambda text: update(description=text))
        with own_program(loaded, command) as own:
            found = exploration.explore(own, options, timer)
    exploration.save(path, found.cases, tries)
    thin = refusal(found, path)
    console.say(*thin, *summary(found, shown(path)))
    console.say(*(of_class(trial) if trial and trial.after else ()))
    console.say(*suggestions(found.cases, loaded.assignment.leniency))
    sys.stdout.flush()  # so that a refusal is the first line of a log too
    console.warn(*found.warnings)
    if timer.is_interrupted:
        return 128 + signal.SIGINT
    return 1 if thin or found.search.bugs or (trial and trial.disputes) else 0


@click.command()
@click.argument("suite")
@click.argument("source", type=nonempty, required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Default: every core.")
@click.option("--no-sandbox", is_flag=True, help="Run the mutants with all your own rights.")
def strength(
    suite: str, source: str | None, as_json: bool, jobs: int | None, no_sandbox: bool
) -> int:
    """Plant one small bug at a time in SOURCE, and show those that SUITE lets through.

    SOURCE is a right solution: a file or a folder. The default is the sample.
    """
    loaded = load_suite(suite)
    require_one_program(loaded)
    if not (path := Path(source) if source else loaded.assignment.sample):
        raise click.UsageError('Name the SOURCE, or set "sample:" in assignment.yaml.')
    with console.progress_bar("Mutants") as progress:
        measured = measure(loaded, path, progress, jobs=jobs, sandbox=not no_sandbox)
    if as_json:
        print(json.dumps(strength_object(measured), indent=1))
    else:
        console.show(strength_report(measured, console.width()))
    return 3 if measured.errors else 0


_GRADESCOPE_MB = 768
_HOLDS = {"due": Reveal.AFTER_DUE_DATE, "published": Reveal.AFTER_PUBLISHED}
_MINUTES = click.FloatRange(0, 1440, min_open=True)
# The flags that go with each kind of export.
_EXPORTS = {
    "gradescope": ("install", "minutes", "hold_hidden"),
    "student": ("sample",),
    "github": ("install",),
    "handout": ("case",),
}


@click.command()
@click.argument("kind", type=click.Choice([*_EXPORTS]))
@click.argument("suite")
@click.option("--out", required=True, type=nonempty, metavar="PATH", help="The file or folder.")
@click.option("--sample", metavar="[FILE]", is_flag=False, flag_value="", help="Add the sample.")
@click.option("--install", metavar="PACKAGE", multiple=True, help="Ubuntu's, or NAME==VERSION.")
@click.option("--minutes", type=_MINUTES, metavar="N", help="Gradescope's timeout. Default: 10.")
@click.option("--hold-hidden", type=click.Choice([*_HOLDS]), help="Hide the score until then.")
@click.option("--case", metavar="NAME", multiple=True, help="Show this case in the handout.")
def export(kind: str, suite: str, out: str, **flags: Any) -> None:
    """Write an autograder zip for Gradescope, a folder that students can check against,
    a check of each push to a GitHub repository, or a .md, .html or .txt handout of sample runs.

    With --sample, students get the sample program without its source, or else that compiled FILE.
    """
    for flag, value in flags.items():
        if value not in (None, ()) and flag not in _EXPORTS[kind]:
            owners = " or ".join(other for other in _EXPORTS if flag in _EXPORTS[other])
            raise click.UsageError(f"--{flag.replace('_', '-')} goes with export {owners}.")
    loaded, path = load_suite(suite), Path(out)
    if kind == "handout":
        export_handout(loaded, path, flags["case"])
        console.say(f"Wrote {out}.")
        return
    require_no_server(loaded)
    require_passing_reference(loaded)
    console.warn(*misspelt_bans(assignment := loaded.assignment))
    if kind == "student":
        _list(*bundle.export_student(loaded, path, flags["sample"]))
        console.say("Students run:", f"  {path.absolute() / 'check'} SUBMISSION")
        return
    if kind == "github":
        _list(*bundle.export_github(loaded, path, flags["install"]))
        console.say(f"In {out}, commit {bundle.CHECKER} and {bundle.WORKFLOW}.")
        console.say("Or, for Classroom 50, copy the first to CLASSROOM/autograders/ASSIGNMENT.")
        return
    reveal = _HOLDS.get(flags["hold_hidden"], Reveal.AT_ONCE)
    _list(bundle.export_gradescope(loaded, path, flags["install"], reveal, flags["minutes"] or 10))
    console.say(f"Wrote {out}. Upload it as the autograder, worth {assignment.points:g} points.")
    console.say("Set any due date in Gradescope, since ours is not exported.")
    memory = (max(program.limits.memory for program in assignment.programs) + OVERHEAD) // MB
    if memory > _GRADESCOPE_MB:
        console.warn(f"In Gradescope's settings, give the container at least {memory} MB.")
    if items := ", ".join(f"{item.name} ({item.points:g})" for item in assignment.manual):
        console.warn(f'Add the "manual" items in Gradescope, as questions marked by hand: {items}.')


def _list(files: Files, warnings: Sequence[str] = (), left_out: Sequence[str] = ()) -> None:
    own = sorted(name for name in files if not name.startswith("tool/"))
    tool = f"tool/ ({len(files) - len(own)} files of letterproof and its libraries)"
    console.say("The export holds:", *(f"  {name}" for name in (*own, tool)))
    if left_out:
        console.say(f"Left out, since their cases are all hidden: {', '.join(left_out)}.")
    console.warn(*warnings)
