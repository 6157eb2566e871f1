"""`update`: what it changes in a suite, and what it leaves alone."""

import shlex
import sys
from pathlib import Path

import pexpect
import pytest

import letterproof
from letterproof.suite.discovery import load_suite
from support import LETTERPROOF, c_source, cli, compiled, dialogue, suite_of, write

ECHO = c_source('char s[99]; while (printf("> "), fgets(s, 99, stdin)) printf("<%s", s); puts("");')


def at_terminal(*arguments):
    return pexpect.spawn(shlex.join([*LETTERPROOF, *arguments]), encoding="utf-8", timeout=60)


def finish(session):
    session.expect(pexpect.EOF)
    session.close()
    return session.exitstatus


BEFORE = """\
# Greets.
name: greeting   # keep me
steps:
  - pattern: '.+'
  - input: 010
    output:
      - <010   # the echo
      # the prompt
      - "? "
  - &again {input: a, output: "<a\\n? "}
  - *again
  - input: b
---
name:    untouched
steps: [{pattern: "> "}]
end: waits
"""
AFTER = (
    BEFORE.replace(
        'output:\n      - <010   # the echo\n      # the prompt\n      - "? "',
        '# the echo\n    # the prompt\n    output:\n      - "<010"\n      - "> "',
    )
    .replace('output: "<a\\n? "', 'output: "<a\\n> "')
    .replace("b\n---", 'b\n    output:\n      - "<b"\n      - "> "\nend: waits\n---')
)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_update_changes_only_the_outputs(encoding, newline):
    path = write("suite/a.yaml", BEFORE.replace("\n", newline).encode(encoding))
    before = path.read_bytes()
    done = cli("update", "suite", "--", compiled(ECHO))
    assert (done.returncode, path.read_bytes()) == (1, before)
    assert "  old      | ?·\n  new      | >·\n" in done.stdout
    assert "end: exits becomes waits" in done.stdout
    assert cli("update", "suite", "--yes", "--", "./program").returncode == 0
    assert path.read_bytes() == AFTER.replace("\n", newline).encode(encoding)
    assert Path("suite/assignment.yaml").read_text() == "reference: ../program\n"
    assert cli("update", "suite").returncode == 0


def test_update_asks_case_by_case():
    suite_of(dialogue("a"), dialogue("b"), settings="reference: printf c")
    session = at_terminal("update", "suite")
    for answer in "ny":
        session.expect_exact("Accept?")
        session.sendline(answer)
    assert finish(session) == 1
    assert [case.verdict for case in letterproof.check("suite").cases] == ["wrong-output", "pass"]


def test_update_fills_in_files_and_status_but_never_records_a_crash():
    first = "steps:\n- output: ''\nstatus: 0\ncreates:\n  out.txt:\n"
    suite_of(first, dialogue("", args=["crash"]), "steps: [{pattern: x}]")
    program = compiled(
        c_source('fputs("hi", fopen("out.txt", "w")); if (argc > 1) abort(); exit(3);')
    )
    done = cli("update", "suite", "--yes", "--", program)
    filled, crashed, pattern = load_suite("suite").transcripts
    assert (done.returncode, filled.status, filled.creates) == (1, 3, {"out.txt": b"hi"})
    assert "SIGABRT" in done.stdout
    assert (crashed.steps[0].output, pattern.steps[0].output.pattern) == (b"", "x")


def test_a_mistyped_command_changes_nothing():
    suite_of(dialogue("> ", "a", "b"), settings="reference: cat")
    before = [path.read_bytes() for path in sorted(Path("suite").iterdir())]
    done = cli("update", "suite", "--yes", "--", sys.executable, "typo.py")
    assert (done.returncode, "could not start" in done.stdout) == (1, True)
    assert [path.read_bytes() for path in sorted(Path("suite").iterdir())] == before
    assert cli("init", "new", "--from", "suite", "--", sys.executable, "typo.py").returncode == 2
    assert not Path("new").exists()


def test_update_writes_no_file_that_it_would_refuse():
    suite = suite_of(*["io: pipe\nsteps:\n  - output: old"] * 17)
    before = Path(suite, "cases.yaml").read_bytes()
    done = cli("update", suite, "--yes", "--", sys.executable, "-S", "-c", "print('x' * 10**6)")
    assert (done.returncode, Path(suite, "cases.yaml").read_bytes()) == (2, before)
    assert "over 16 MB" in done.stderr


def test_cases_of_one_name_in_two_parts_get_their_own_answers():
    write("lab/assignment.yaml", "parts: [a, b]")
    for part in "ab":
        suite_of(dialogue("old"), settings=f"reference: printf {part}", folder=f"lab/{part}")
    assert "2 cases updated" in cli("update", "lab", "--yes").stdout
    assert [case.steps[0].output for case in load_suite("lab").transcripts] == [b"a", b"b"]
