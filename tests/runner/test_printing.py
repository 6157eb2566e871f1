"""The line at which a program made its first difference."""

import pytest

from letterproof.model.files import File, Submission
from letterproof.model.transcript import Ending
from letterproof.runner.cases import play_case
from letterproof.runner.printing import printing_at
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host
from letterproof.suite.discovery import load_suite
from support import dialogue, suite_of


@pytest.mark.parametrize(
    ("expected", "line", "ending"), [("a\nB\n", 2, None), ("a\nb\nc\n", 2, Ending.WAITING)]
)
def test_it_is_the_line_that_printed_it_or_else_the_last_text_before(expected, line, ending):
    suite = load_suite(suite_of(dialogue(expected, end="waits")))
    [transcript] = suite.transcripts
    submission = Submission({"main.py": File(b'print("a")\nprint("b")\ninput()\n')})
    with Host() as host:
        runner = Runner(host)
        prepared = runner.prepare(suite.assignment, submission)
        case = play_case(runner, prepared.program, transcript).case
        printing = printing_at(runner, suite.assignment, prepared, transcript, case)
    assert (printing.printed.line, printing.ending) == (line, ending)
