"""`init`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from letterproof.authoring.adopting import Adoption
    from letterproof.authoring.init import Start

_NEEDS = {
    "seed": "The sample draws random numbers, so the seed is pinned.",
    "clock": "The sample reads the time, so the clock is pinned.",
    "sleep": "The sample pauses, so pauses are skipped.",
}


@click.command(short_help="Make a suite around a sample program.")
@click.argument("folder", metavar="DIR")
@click.option("--sample", metavar="SOURCE", help="The sample's source: a file or a folder.")
@click.option("--from", "source", metavar="SUITE", help="Copy this suite and re-record it.")
@click.pass_obj
def init(command: tuple[str, ...], folder: str, sample: str | None, source: str | None) -> int:
    """Make a suite in DIR, around the --sample that you name.

    For a program that is already built, end with: -- COMMAND [ARG...].
    """
    from letterproof.authoring.adopting import adopt_suite
    from letterproof.authoring.init import start_from_command, start_from_sample
    from letterproof.cli.console import say
    from letterproof.suite.discovery import load_suite

    if sample == "" or (sample and command):
        raise click.UsageError("Name either the sample's source, with --sample, or -- COMMAND.")
    path, here = Path(folder), shlex.quote(folder)
    grading = f"  letterproof grade {here} SUBMISSIONS --out results"
    if source:
        adoption = adopt_suite(path, load_suite(source), command, Path(sample) if sample else None)
        _show_adoption(adoption, source, folder)
        say("Next:", f"  letterproof check {here}", grading)
        return 1 if adoption.unfinished else 0
    start = start_from_sample(path, Path(sample)) if sample else start_from_command(path, command)
    _show_start(start, path)
    if not sample and not command:
        say('Set "sample:" there to the source of your sample program.')
    say("Next, add cases by playing it, or by letting letterproof try inputs; then grade:")
    say(f"  letterproof record {shlex.quote(str(path / 'first.yaml'))}")
    say(f"  letterproof explore {here}", grading)
    return 0


def _show_start(start: "Start", folder: Path) -> None:
    from letterproof.cli.console import say

    say(f"Wrote {folder / 'assignment.yaml'}.")
    if layout := start.layout:
        say(f"The sample is {folder / start.sample}; make any change to it there.")
        say(f"Students hand in: {', '.join(layout.submit)}")
        if layout.provide:
            say(f"They are given: {', '.join(layout.provide)}")
    needed = {need.value for need in start.needs}
    say(*(sentence for key, sentence in _NEEDS.items() if key in needed))


def _show_adoption(adoption: "Adoption", source: str, folder: str) -> None:
    from letterproof.cli.console import say
    from letterproof.model.text import counted

    say(f"Copied {source} to {folder}; {counted(adoption.rerecorded, 'case')} changed.")
    for change in adoption.dropped:
        say(f'Dropped the ungraded case "{change.old.name}": the sample cannot finish it.')
    if adoption.handout_texts:
        say("The sample prints these texts differently. Change them in the handout:")
    for old, new in adoption.handout_texts:
        say(f'  "{old}"', f'    is now "{new}"' if new else "    is gone")
    for change in adoption.unfinished:
        say(f'Left as it was: "{change.old.name}". {change.problem}')
