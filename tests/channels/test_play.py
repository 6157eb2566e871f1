"""A case's files, and what a program's children print after it ends."""

import pytest

from channels.test_terminal import case_of
from channels.test_waiting import DOUBLES, verdicts
from support import dialogue, write

ASKS = 'int n; printf("N: "); fflush(stdout); scanf("%d", &n); '


def test_arguments_files_and_created_files():
    transcript = dialogue("", args=["in/a.txt", "b.txt"], files={"in/a.txt": "text\n"})
    assert case_of(transcript | {"creates": {"b.txt": "text\n"}}, ["cp"]).verdict == "pass"
    case = case_of(transcript | {"creates": {"b.txt": "text"}}, ["cp"])
    assert (case.verdict, case.column) == ("wrong-file", 5)
    assert case_of(transcript | {"creates": {"c.txt": ""}}, ["cp"]).verdict == "wrong-file"
    assert case_of(transcript | {"creates": {"b.txt": "text\n"}}, ["ln", "-s"]).failed


def test_a_file_that_the_case_supplies_is_not_taken_from_here():
    write("data.txt", "mine")
    assert case_of(dialogue("mine"), ["cat", "data.txt"]).verdict == "pass"
    assert (
        case_of(dialogue("its", files={"data.txt": "its"}), ["cat", "data.txt"]).verdict == "pass"
    )


@pytest.mark.parametrize(
    ("rest", "verdict"),
    [
        ('if (!fork()) printf("%d\\n", 2 * n);', "pass"),
        ('if (!fork()) { setsid(); usleep(20000); printf("%d\\n", 2 * n); }', "pass"),
        ('fork(); printf("%d\\n", 2 * n);', "wrong-output"),
        ('printf("%d\\n", 2 * n); if (!fork()) { usleep(20000); puts("extra"); }', "wrong-output"),
    ],
)
def test_what_a_child_prints_after_its_parent_counts(any_driver, rest, verdict):
    assert verdicts(ASKS + rest, times=3) == {verdict}


@pytest.mark.parametrize(
    "case", [DOUBLES, {"io": "pipe", "steps": [{"input": "3", "output": "N: 6\n"}]}]
)
def test_it_counts_in_the_sandbox_too(any_driver, case):
    body = ASKS + 'if (!fork()) { usleep(20000); printf("%d\\n", 2 * n); return 9; }'
    assert verdicts(body, case | {"status": 0}, sandbox=True) == {"pass"}


def test_a_child_that_only_sleeps_is_stopped_without_blame():
    body = ASKS + 'printf("%d\\n", 2 * n); if (!fork()) sleep(30);'
    assert verdicts(body) == {"pass"}


def test_nothing_is_typed_once_the_program_has_ended():
    body = "if (fork()) return 0;" + ASKS + 'printf("%d\\n", 2 * n);'
    assert verdicts(body, times=3, settings="limits: {wall: 0.3}") == {"exited-early"}


def test_a_program_that_leaves_no_child_keeps_its_hangup_signal(any_driver):
    assert verdicts(ASKS + 'raise(SIGHUP); puts("6");') == {"crash"}
