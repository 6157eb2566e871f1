"""`export`."""

import click


@click.command(short_help="Pack a suite for Gradescope or for students.")
@click.argument("kind", type=click.Choice(["gradescope", "student"]))
@click.argument("suite")
@click.option("--out", required=True, metavar="PATH", help="The zip, or the students' folder.")
@click.option(
    "--sample",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    help="Give students the sample program: the reference, or this compiled FILE.",
)
@click.option(
    "--install",
    "packages",
    metavar="PACKAGE",
    multiple=True,
    help="Have the autograder install this Ubuntu package too. Repeat it.",
)
def export(kind: str, suite: str, out: str, sample: str | None, packages: tuple[str, ...]) -> int:
    """Write an autograder zip for Gradescope, or a folder that students can check against."""
    import os
    from pathlib import Path

    from letterproof.check.reference import require_passing_reference
    from letterproof.check.secrets import require_no_server
    from letterproof.cli import console
    from letterproof.exports.bundle import libraries_too_new
    from letterproof.exports.gradescope import export_gradescope
    from letterproof.exports.student import export_student
    from letterproof.model.text import counted
    from letterproof.suite.discovery import load_suite

    if not out or (sample is not None and kind != "student"):
        raise click.UsageError("--out needs a name, and --sample goes with export student.")
    if packages and kind != "gradescope":
        raise click.UsageError("--install goes with export gradescope.")
    loaded = load_suite(suite)
    require_no_server(loaded)
    require_passing_reference(loaded)
    if kind == "gradescope":
        export_gradescope(loaded, Path(out), packages)
        points = f"{loaded.assignment.points:g}"
        console.say(f"Wrote {out}. Upload it as the autograder, worth {points} points.")
        if loaded.assignment.manual:
            console.warn('Add the "manual" items in Gradescope, as questions marked by hand.')
        if loaded.assignment.due:
            console.warn("The due date is not exported. Set it in Gradescope.")
        if any(program.readable for program in loaded.assignment.programs):
            console.warn('The "readable" folders are not exported. Install them in setup.sh.')
    else:
        cases = export_student(loaded, Path(out), sample)
        console.say(f"Wrote {out}, with {counted(cases, 'visible case')}. Students run:")
        console.say(f"  {os.path.abspath(os.path.join(out, 'check'))} FILE")
    if too_new := libraries_too_new():
        console.warn(f"The copies of {', '.join(too_new)} need a Python newer than 3.10.")
    return 0
