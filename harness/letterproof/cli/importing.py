"""`import`."""

import click


@click.command("import", short_help="Turn .in and .out files into transcripts.")
@click.argument("path")
@click.option("--out", required=True, metavar="DIR", help="Where the transcripts go.")
@click.option(
    "--from-windows", is_flag=True, help="Turn CRLF into newlines, and drop byte-order marks."
)
def import_(path: str, out: str, from_windows: bool) -> int:
    """Turn each NAME.in with a NAME.out or NAME.ans, under PATH, into an io: pipe case."""
    import shlex
    from pathlib import Path

    from letterproof.authoring.importing import import_pairs
    from letterproof.cli import console
    from letterproof.model.text import counted

    imported = import_pairs(Path(path), Path(out), from_windows=from_windows)
    console.say(f"Wrote {counted(imported.cases, 'case')} to {out}.")
    console.say(*(f"Left out: {why}" for why in imported.left_out))
    for advice in imported.advice:
        console.warn(advice)
    console.say("Next:", f"  letterproof grade {shlex.quote(out)} SUBMISSIONS --out results")
    return 0
