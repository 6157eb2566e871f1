"""Collects a suite's transcripts as tests, one each.

pytest loads this in every project where letterproof is installed, so it imports the harness
only once it meets a YAML file.
"""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from letterproof.model.assignment import Suite
    from letterproof.model.transcript import Transcript
    from letterproof.sandbox.host import Host

_HOST: "pytest.StashKey[Host]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("letterproof").addoption(
        "--letterproof-command",
        metavar="COMMAND",
        help="play the transcripts against this command, not the assignment's reference",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() in (".yaml", ".yml") and _is_ours(file_path, parent.config):
        return TranscriptFile.from_parent(parent, path=file_path)
    return None


def _is_ours(path: Path, config: pytest.Config) -> bool:
    from letterproof.suite.discovery import assignment_file, is_transcript_name

    if not is_transcript_name(path.name):
        return False
    if config.getoption("letterproof_command") and config.args_source.name == "ARGS":
        return True
    settings = assignment_file(path.parent)
    if not settings or any(p.startswith(".") for p in path.relative_to(settings.parent).parts):
        return False
    # Not parsed, so that a mistake in our file is reported and does not drop the tests.
    text = settings.read_bytes().replace(b"\0", b"")
    return bool(re.search(rb"(?m)^\W*reference\W*:", text)) and any(
        re.search(rb"(?m)^\W*steps\W*:", other.read_bytes().replace(b"\0", b""))
        for other in (path, *path.parent.glob("*.y*ml"))
    )


class TranscriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from letterproof.model.errors import InputError
        from letterproof.suite.discovery import is_provided, load_assignment, load_suite

        try:
            if is_provided(self.path, load_assignment(self.path.parent)):
                return
            suite = load_suite(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for case in suite.transcripts:
            yield TranscriptTest.from_parent(self, name=case.name, suite=suite, transcript=case)


class TranscriptTest(pytest.Item):
    def __init__(self, *, suite: "Suite", transcript: "Transcript", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.suite = suite
        self.transcript = transcript

    def runtest(self) -> None:
        from letterproof.model.errors import InputError
        from letterproof.model.results import Verdict
        from letterproof.reports.styled import as_text
        from letterproof.reports.terminal import View, failure
        from letterproof.runner.cases import own_program, run_cases
        from letterproof.sandbox.host import Host

        command = tuple(shlex.split(self.config.getoption("letterproof_command") or ""))
        try:
            program = own_program(self.suite, command)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if _HOST not in self.config.stash:
            self.config.stash[_HOST] = Host()
            self.config.add_cleanup(self.config.stash[_HOST].close)
        host = self.config.stash[_HOST]
        alone = replace(self.suite, transcripts=(self.transcript,))
        [case] = run_cases(host, program, alone, is_reference=not command)
        if case.verdict is Verdict.SKIPPED:
            pytest.skip(case.reason)
        if case.failed:
            view = View(folder=os.path.relpath(self.suite.folder))
            pytest.fail(as_text(failure(case, view)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.transcript.line - 1, self.name
