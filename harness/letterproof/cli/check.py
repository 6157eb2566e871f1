"""`check` and `run`."""

import click


@click.command(short_help="Check one program against a suite.")
@click.argument("suite")
@click.argument("submission", required=False)
@click.option("--case", "cases", metavar="NAME", multiple=True, help="Run only this case.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--junit", metavar="FILE", help="Also write JUnit XML to this file.")
@click.option("--shrink", is_flag=True, help="Find a shortest input that shows a difference.")
@click.option("--no-sandbox", is_flag=True, help="Run the submission with all your own rights.")
@click.pass_obj
def check(
    command: tuple[str, ...],
    suite: str,
    submission: str | None,
    cases: tuple[str, ...],
    as_json: bool,
    junit: str | None,
    shrink: bool,
    no_sandbox: bool,
) -> int:
    """Check a SUBMISSION (a source file, a folder or an executable) against SUITE.

    To check a command of your own, end with: -- COMMAND [ARG...].
    With neither, the assignment's reference is checked.
    """
    import json
    from pathlib import Path

    from letterproof.cli import console
    from letterproof.grading import check as checking
    from letterproof.grading.scores import NO_GRADED_CASE
    from letterproof.model.files import write_whole
    from letterproof.model.results import Outcome
    from letterproof.reports.json_result import result_object
    from letterproof.reports.terminal import View, report
    from letterproof.suite.discovery import load_suite, select_cases

    loaded = select_cases(load_suite(suite, submissions=submission), cases)
    result = checking.check(loaded, submission, command, sandbox=not no_sandbox, shrink=shrink)
    if as_json:
        if checking.UNCONFINED in result.notes:
            console.warn(checking.UNCONFINED)
        print(json.dumps(result_object(result), indent=1))
    else:
        view = View(
            console.width(),
            folder=loaded.label,
            before_case=("letterproof", "check", suite, *filter(None, [submission])),
            after_case=("--", *command) if command else (),
        )
        console.show(report(result, view))
    if junit:
        from letterproof.reports.junit import junit_xml

        write_whole(Path(junit), junit_xml(result, loaded.assignment.name))
    if result.reason == NO_GRADED_CASE:
        return 2
    return {Outcome.PASS: 0, Outcome.FAIL: 1, Outcome.ERROR: 3}[result.verdict]


@click.command(short_help="Try the sample program by hand.")
@click.argument("suite")
@click.pass_obj
def run(arguments: tuple[str, ...], suite: str) -> int:
    """Run the reference of SUITE on your terminal. Its arguments follow --."""
    from letterproof.grading.cases import own_program
    from letterproof.programs.by_hand import run_by_hand
    from letterproof.suite.discovery import load_suite

    return run_by_hand(own_program(load_suite(suite, may_be_empty=True)), arguments)
