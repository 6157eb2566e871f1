"""When a program with threads, children or a polling loop is taken to wait."""

import os
import select
import sys

import pytest

import letterproof
from channels.test_terminal import ASK, ASKED, case_of, python
from letterproof.channels import waiting
from letterproof.channels.terminal import Dialogue
from letterproof.channels.waiting import Terminal
from letterproof.model.errors import HarnessError
from letterproof.sandbox.run import SupervisorLink
from support import c_source, compiled, dialogue, suite_of

THREADED = """
import sys, threading, time
def prompt():
    print(">", end="", flush=True); time.sleep(0.3); print(" ", end="", flush=True)
threading.Thread(target=prompt).start()
print("got", sys.stdin.readline().strip())
"""
POLLER = """
char s[99] = ""; printf("> "); fflush(stdout); fcntl(0, F_SETFL, O_NONBLOCK);
while (read(0, s, 98) < 0) usleep(5000);
printf("got %s", s);
"""


@pytest.mark.parametrize("program", [python(THREADED), POLLER], ids=["thread", "poller"])
def test_what_the_kernel_cannot_settle_still_passes(program):
    assert case_of(ASKED, program).verdict == "pass"


LATECOMER = """
import os, threading, time
def work():
    until = time.thread_time() + 0.05
    while time.thread_time() < until: pass
    os.write(1, b"late")
threading.Thread(target=threading.Event().wait, daemon=True).start()
while os.read(0, 9):
    START
"""


@pytest.mark.parametrize(
    "start", ["threading.Thread(target=work).start()", "os.fork() or work() or os._exit(0)"]
)
@pytest.mark.parametrize(("last", "verdict"), [("late", "pass"), ("", "wrong-output")])
def test_a_task_that_is_new_since_the_last_step_is_waited_for(start, last, verdict):
    transcript = dialogue("", "1", "late", "2", "late", "3", last, end="waits")
    program = [sys.executable, "-Wignore", "-c", LATECOMER.replace("START", start)]
    assert case_of(transcript, program).verdict == verdict


def test_a_guess_is_reported():
    assert case_of(ASKED, POLLER).guessed
    assert case_of(dialogue("? ", "hi", "got hi\n"), POLLER).verdict == "wrong-output"


@pytest.mark.parametrize(
    "wait",
    [
        "struct pollfd p = {0, POLLIN}; poll(&p, 1, -1);",
        "fd_set f; FD_ZERO(&f); FD_SET(0, &f); select(1, &f, 0, 0, 0);",
    ],
)
def test_polling_the_terminal_is_waiting(wait):
    case = case_of(ASKED, ASK.replace("fgets", f"fflush(stdout); {wait} fgets"))
    assert (case.verdict, case.guessed) == ("pass", False)


@pytest.mark.parametrize(
    ("rest", "verdict"),
    [
        ("input()", "wrong-output"),
        ("time.sleep(0.15); input(' ')", "pass"),
        ("time.sleep(0.6); input(' ')", "pass"),
        ("time.sleep(0.15); termios.tcflush(0, termios.TCIFLUSH); input(' ')", "pass"),
    ],
)
def test_a_short_prompt_is_told_from_a_slow_one_with_no_kernel(rest, verdict, monkeypatch):
    monkeypatch.setenv("LETTERPROOF_PORTABLE", "1")
    source = f"import termios, time\nprint(end='Name:', flush=True)\n{rest}\nprint('Hi')"
    hurried, in_haste = [], Dialogue._type_in_haste
    monkeypatch.setattr(Dialogue, "_type_in_haste", lambda *a: hurried.append(a) or in_haste(*a))
    assert case_of(dialogue("Name: ", "Al", "Hi\n"), python(source)).verdict == verdict
    assert hurried or verdict == "pass"


DOUBLES = dialogue("N: ", "3", "6\n")


def verdicts(body, case=DOUBLES, times=1, settings="", sandbox=False):
    suite = suite_of(*[case] * times, settings=settings)
    result = letterproof.check(suite, compiled(c_source(body)), sandbox=sandbox, explain=False)
    return {case.verdict for case in result.cases}


@pytest.fixture
def like_macos(monkeypatch):
    """It cannot poll a terminal, and a line there is short."""
    real_poll = select.poll

    class Poll:
        def __init__(self):
            self.real, self.terminals = real_poll(), []

        def register(self, descriptor, events):
            self.terminals += [descriptor] * os.isatty(descriptor)
            self.real.register(descriptor, events)

        def poll(self, timeout):
            return [(each, select.POLLNVAL) for each in self.terminals] or self.real.poll(timeout)

    monkeypatch.setenv("LETTERPROOF_PORTABLE", "1")
    monkeypatch.setattr(select, "poll", Poll)
    monkeypatch.setattr(waiting, "LONGEST_LINE", 1023)


def test_the_program_is_a_foreground_job_and_not_the_leader(like_macos):
    body = 'printf("%d %d", getsid(0) == getpid(), tcgetpgrp(0) == getpid()); getchar();'
    assert verdicts(body, dialogue("0 1", "", "")) == {"pass"}


def test_a_program_is_stopped_with_its_output_unread(like_macos):
    assert verdicts('for (int n = 0; n < 1e7; n++) puts("y");') == {"output-limit"}


def test_a_leader_that_cannot_end_until_it_is_heard_is_drained():
    wrapper = "sh", "-c", "exec <&-; head -c 200000 /dev/zero; echo last words >&2"
    with Terminal() as terminal, pytest.raises(HarnessError, match="last words"):
        SupervisorLink(wrapper, {}, (terminal.master, terminal.slave))


@pytest.mark.parametrize(("length", "verdict"), [(1023, "pass"), (1024, "error")])
def test_a_line_too_long_for_the_terminal_is_no_fault_of_the_program(like_macos, length, verdict):
    body = 'static char s[2000]; printf("?"); fgets(s, 2000, stdin); printf("%d", (int)strlen(s));'
    assert verdicts(body, dialogue("?", "x" * length, str(length + 1))) == {verdict}
