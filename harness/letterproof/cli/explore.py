"""`explore`."""

import click


@click.command(short_help="Write cases that try every input in every state.")
@click.argument("suite")
@click.option(
    "--try",
    "texts",
    metavar="INPUT",
    multiple=True,
    required=True,
    help="A line to type. Repeat it.",
)
@click.option(
    "--budget",
    metavar="RUNS",
    type=click.IntRange(min=1),
    default=3000,
    show_default=True,
    help="How many times the search may start the program.",
)
@click.option("--out", metavar="FILE", help="Where to write.  [default: SUITE/explored.yaml]")
@click.pass_obj
def explore(
    command: tuple[str, ...], suite: str, texts: tuple[str, ...], budget: int, out: str | None
) -> int:
    """Find the states of the sample of SUITE, and write cases that try each INPUT in each.

    To explore another program, end with: -- COMMAND [ARG...]. Exits 1 if the program crashes.
    """
    from letterproof.authoring.explore import exploring
    from letterproof.authoring.explore.destination import destination, free_names, save
    from letterproof.authoring.explore.summary import summary
    from letterproof.check.own import own_program
    from letterproof.cli import console
    from letterproof.model.files import shown
    from letterproof.suite.discovery import load_suite

    inputs = exploring.lines_to_try(texts)
    loaded = load_suite(suite, may_be_empty=True)
    path = destination(loaded, out)
    names = free_names(loaded, path)
    with own_program(loaded, command) as own, console.progress_bar("Runs") as progress:
        found = exploring.explore(own, inputs, budget, names, progress)
    save(path, found.cases, inputs)
    for warning in found.warnings:
        console.warn(warning)
    console.say(*summary(found, shown(path)))
    return 1 if found.crashes else 0
