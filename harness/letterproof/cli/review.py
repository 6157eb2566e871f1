"""`review`."""

import click


@click.command(short_help="Finish a class's grading in the browser.")
@click.argument("folder", metavar="DIR")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: 0, a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(folder: str, port: int, no_browser: bool) -> int:
    """Forgive, mark, comment and mend in DIR, which is the --out folder of `grade`.

    It prints an address that works only on this machine. Anyone who has it can change grades.
    """
    import sys
    from pathlib import Path

    from letterproof.review.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        print("Each decision is saved as you make it. Ctrl-C stops.", file=sys.stderr)

    if not folder:
        raise click.UsageError("The folder's name is empty.")
    serve(Path(folder), port, announce, browser=not no_browser)
    return 0
