"""`init`, `record` and `import`."""

from typing import Any

import click


@click.command(short_help="Make a suite around a sample program.")
@click.argument("folder", metavar="DIR")
@click.option("--from", "source", metavar="SUITE", help="Copy this suite and re-record it.")
@click.pass_obj
def init(command: tuple[str, ...], folder: str, source: str | None) -> int:
    """Make a suite in DIR. End with the sample program: -- COMMAND [ARG...]."""
    import shlex
    from pathlib import Path

    from letterproof.authoring.init import adopt_suite, start_suite
    from letterproof.cli.console import say
    from letterproof.model.text import counted
    from letterproof.suite.discovery import load_suite

    here = shlex.quote(folder)
    grading = f"  letterproof grade {here} SUBMISSIONS --out results"
    if not source:
        pinned = start_suite(Path(folder), command)
        say(f"Wrote {Path(folder, 'assignment.yaml')}.")
        if pinned:
            say("The sample seeds its random numbers from the time, so the clock is pinned.")
        if not command:
            say('Set "reference:" there to your sample program.')
        say("Next, add cases by playing it, or by letting letterproof try inputs; then grade:")
        say(f"  letterproof record {shlex.quote(str(Path(folder, 'first.yaml')))}")
        say(f"  letterproof explore {here} --try INPUT --try INPUT", grading)
        return 0
    adoption = adopt_suite(Path(folder), load_suite(source), command)
    say(f"Copied {source} to {folder}; {counted(adoption.rerecorded, 'case')} changed.")
    for change in adoption.dropped:
        say(f'Dropped the ungraded case "{change.old.name}": the sample cannot finish it.')
    if adoption.handout_texts:
        say("The sample prints these texts differently. Change them in the handout:")
    for old, new in adoption.handout_texts:
        say(f'  "{old}"', f'    is now "{new}"' if new else "    is gone")
    for change in adoption.unfinished:
        say(f'Left as it was: "{change.old.name}". {change.problem}')
    say("Next:", f"  letterproof check {here}", grading)
    return 1 if adoption.unfinished else 0


@click.command(short_help="Play a program and write down the dialogue.")
@click.argument("file")
@click.option("--inputs", metavar="FILE", help="Type this file's lines.")
@click.option("--eof", is_flag=True, help="After those lines, send end of input.")
@click.option("--name", default="", help="The case's name. Default: the file's.")
@click.option("--arg", "args", multiple=True, help="A command-line argument of this case.")
@click.option("--creates", metavar="NAME", multiple=True, help="A file that the program writes.")
@click.option("--hidden", is_flag=True, help="Show students only pass or fail.")
@click.option("--force", is_flag=True, help="Overwrite FILE.")
@click.pass_obj
def record(command: tuple[str, ...], /, file: str, **flags: Any) -> int:
    """Play the reference, or -- COMMAND, and write the transcript to FILE.

    Ctrl-D sends end of input. Ctrl-C at a prompt ends the case there.
    """
    import sys
    from dataclasses import replace
    from pathlib import Path

    from letterproof.authoring import record as recording
    from letterproof.cli import console
    from letterproof.judge.transcribing import Unrecordable
    from letterproof.model.files import write_whole
    from letterproof.model.text import counted
    from letterproof.model.transcript import Key, Script
    from letterproof.reports.terminal import View, failure
    from letterproof.runner.cases import run_case
    from letterproof.runner.runner import Runner
    from letterproof.sandbox.host import Host
    from letterproof.suite.transcripts import read_transcripts
    from letterproof.suite.writing import file_yaml

    path = Path(file)
    name = flags["name"] or recording.default_name(path)
    script = Script(args=flags["args"], collects=flags["creates"])
    program = recording.program_for_file(path, command, script)
    if path.exists() and not flags["force"] and not console.confirm(f"Overwrite {file}?"):
        raise click.UsageError(f"{file} exists. Name another file, or add --force.")
    with Host() as host:
        try:
            if sys.stdin.isatty() and not flags["inputs"]:
                console.say("Recording. Ctrl-C at a prompt ends the case there.")
                case = recording.record_live(host, program, script, name, console.relay)
                print()
            else:
                lines = recording.read_inputs(flags["inputs"] and Path(flags["inputs"]))
                script = replace(script, inputs=lines + (Key.END_OF_INPUT,) * flags["eof"])
                case = recording.record(host, program, script, name)
                if (unread := len(lines) + 1 - len(case.steps)) > 0:
                    console.warn(f"the program ended with {counted(unread, 'line')} unread")
        except Unrecordable as problem:
            console.say("", f"{problem} Nothing was written.")
            return 1
        if case.status and len(case.steps) == 1:
            console.warn(
                f"the program exited {case.status} before any input, so {file} may hold an error"
                ' message. It runs in a fresh folder; list the files it needs under "provide".'
            )
        write_whole(path, file_yaml([replace(case, hidden=flags["hidden"], status=None)]))
        if not program.preload:
            recording.wait_for_the_next_second()
        replay = run_case(Runner(host), program, read_transcripts(path, file)[0])
    console.say(f"Wrote {file}: {counted(len(case.steps), 'step')}; the program {case.end.value}.")
    if replay.failed:
        console.say("But it answered differently when the case was replayed:", "")
        console.show(failure(replay, View(console.width(), label="replay")))
        console.say("", *recording.UNSTEADY_ADVICE)
    return int(replay.failed)


@click.command("import", short_help="Turn .in and .out files into transcripts.")
@click.argument("path")
@click.option("--out", required=True, metavar="DIR", help="Where the transcripts go.")
def import_(path: str, out: str) -> int:
    """Turn each NAME.in with a NAME.out or NAME.ans, under PATH, into an io: pipe case."""
    import shlex
    from pathlib import Path

    from letterproof.authoring.importing import import_pairs
    from letterproof.cli import console
    from letterproof.model.text import counted

    imported = import_pairs(Path(path), Path(out))
    console.say(f"Wrote {counted(imported.cases, 'case')} to {out}.")
    console.say(*(f"Left out: {why}" for why in imported.left_out))
    for advice in imported.advice:
        console.warn(advice)
    console.say("Next:", f"  letterproof grade {shlex.quote(out)} SUBMISSIONS --out results")
    return 0
