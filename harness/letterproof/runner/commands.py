"""Running a group's command on a built program, and reading its JUnit XML as cases."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from letterproof.channels.play import play
from letterproof.languages import FAILED_STARTS
from letterproof.languages.c.builds import with_tmpfile
from letterproof.languages.preparing import BUILD_LIMITS, plain_program
from letterproof.model.assignment import Group, Limits, names_file
from letterproof.model.files import File, Files
from letterproof.model.results import CaseResult, Verdict
from letterproof.model.text import decode, shorten
from letterproof.model.transcript import Script
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host
from letterproof.score.verdict import abnormal_ending

_CASES_OF_TIME = 5  # what one run gets, since it may compile and holds many tests
_LONGEST_LOG = 4000
# Our own plugin is hidden from the sandbox, and one bad import must not cost the other files.
_PYTEST = "-p no:letterproof --continue-on-collection-errors"
_SELECT = Path(__file__).with_name("letterproof_select.py")
_TIMED = "{0}.default={1:.0f}ms {0}.thread.mode.default=SEPARATE_THREAD"
_Run = tuple[CaseResult, dict[str, CaseResult] | None]  # the command, and the tests of any report


def run_command(runner: Runner, limits: Limits, group: Group, files: Files) -> _Run:
    """Run a group's command. If a crash or a timeout leaves no report, run one test at a time."""
    whole, tests = _run(runner, limits, group, files, None)
    if not tests and group.junit and group.tests and whole.verdict is not Verdict.ERROR:
        # With no report even when no test is chosen, as after a compiler's error, all fail alike.
        tests, timeouts = _run(runner, limits, group, files, "-")[1], 0
        for test in group.tests:
            if tests is not None and test not in tests and timeouts < limits.timeouts:
                alone, found = _run(runner, limits, group, files, test)
                tests = tests | (found or {test: alone})
                timeouts += alone.verdict is Verdict.TIMEOUT
    return whole, tests if group.junit else {"": whole}


def _run(runner: Runner, limits: Limits, group: Group, files: Files, only: str | None) -> _Run:
    roomy = replace(BUILD_LIMITS, cpu=limits.cpu, wall=limits.wall).briefer(_CASES_OF_TIME)
    # A report that was handed in, or that the build left, is not the command's.
    kept = {name: file for name, file in files.items() if not names_file(group.junit, name)}
    program = plain_program(group.command, roomy, {**kept, **group.provide})
    variables = {"PYTEST_ADDOPTS": _PYTEST}
    if only:  # JUnit 5 cannot be told from outside which test to run, but can time each one
        timed = _TIMED.format("-Djunit.jupiter.execution.timeout", limits.cpu * 1000)
        variables = {"PYTEST_ADDOPTS": f"{_PYTEST} -p {_SELECT.stem}", "JAVA_TOOL_OPTIONS": timed}
        variables |= {"GTEST_FILTER": "-*" if only == "-" else only, "LETTERPROOF_TEST": only}
        program = program.finding("PYTHONPATH", _SELECT.name, File(_SELECT.read_bytes()))
    program = with_tmpfile(program.with_variables(variables))

    def run(host: Host) -> _Run:
        ended = play(host, program, Script(channel="pipe"), alone=runner.alone)
        log = decode(ended.stderr + ended.replies[0])[:_LONGEST_LOG]
        if ended.status and any(re.search(pattern, log) for pattern in FAILED_STARTS):
            return _case(Verdict.ERROR, "The command could not start.", log), None
        why = f"There is no result in {group.junit}." if group.junit else "The command failed."
        usual = (Verdict.WRONG_STATUS, why) if ended.status or group.junit else (Verdict.PASS, "")
        reports = [f for name, f in host.work.snapshot().items() if names_file(group.junit, name)]
        # Where a test is listed twice, as after a failed teardown, the failure counts.
        tests = sorted((t for file in reports for t in _tests(file)), key=lambda t: t[1].failed)
        whole = _case(*(abnormal_ending(ended, roomy) or usual), log)
        return whole, dict(tests) if reports else None

    return runner.remember(("command", program, group.junit), run)


def _case(verdict: Verdict, reason: str = "", log: str = "") -> CaseResult:
    return CaseResult("", "", verdict, reason, log=log[:_LONGEST_LOG] if reason else "")


def _tests(report: File) -> Iterator[tuple[str, CaseResult]]:
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        for test in ElementTree.fromstring(report.content).iter("testcase"):
            name = ".".join(filter(None, (test.get("classname"), test.get("name"))))
            if said := [each for each in test if each.tag in ("failure", "error", "skipped")]:
                message = " ".join(said[0].get("message", "").split())
                reason = shorten(message, 300) or "The test did not pass."
                yield name, _case(Verdict.WRONG_OUTPUT, reason, said[0].text or "")
            elif test.get("status") != "notrun":
                yield name, _case(Verdict.PASS)
