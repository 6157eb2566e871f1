"""Time that the machine or letterproof takes is never the program's."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from letterproof.channels.play import play
from letterproof.channels.waiting import Terminal
from letterproof.model.assignment import Limits
from letterproof.model.errors import HarnessError
from letterproof.model.transcript import Ending, Script
from letterproof.sandbox import proc, run
from letterproof.sandbox.host import Host, play_on_pipes
from letterproof.sandbox.proc import Usage, read, stat_fields
from letterproof.sandbox.program import Program
from support import c_source, check_json, cli, compiled, dialogue, need, require, suite_of, write

SHORT = Limits(wall=0.4)
SPIN = "import time\nwhile time.process_time() < {}: pass"


@pytest.fixture
def host():
    require(sys.platform == "linux", "/proc")
    with Host() as host:
        yield host


def piped(host, *command):
    return play_on_pipes(host, Program(command, SHORT), b"")


@pytest.mark.parametrize("slow_to", ["start it", "report"])
def test_a_slow_supervisor_is_no_timeout(host, slow_to):
    supervisor = int(piped(host, "sh", "-c", "echo $PPID").replies[0])

    def wake_it_late():
        for _ in range(6000):
            if stat_fields(read(f"/proc/{supervisor}/stat"))[:1] == [b"T"]:
                break
            time.sleep(0.01)
        time.sleep(3 * SHORT.wall)
        os.kill(supervisor, signal.SIGCONT)

    waking = threading.Thread(target=wake_it_late)
    if slow_to == "start it":
        os.kill(supervisor, signal.SIGSTOP)
    waking.start()
    recording = piped(host, "sh", "-c", "kill -STOP $PPID" if slow_to == "report" else "true")
    waking.join()
    assert (recording.ending, recording.status) == (Ending.EXITED, 0)


def test_a_wait_inside_the_kernel_is_no_timeout(host):
    # The parent is held as a disk would hold it, for a child with memory of its own.
    held = (
        "if (!syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0))"
        " sbrk(1 << 20), usleep(1200000), _exit(0);"
    )
    headers = "#include <linux/sched.h>\n#include <sys/syscall.h>\n"
    assert piped(host, os.path.abspath(compiled(c_source(held, headers)))).ending is Ending.EXITED


@pytest.mark.parametrize(
    "body",
    [
        "if (!vfork()) sleep(20), _exit(0);",
        "raise(SIGSTOP);",
        "if (fork()) sleep(20);",  # beside a child that has ended
    ],
)
def test_a_wait_of_its_own_making_is_one(host, body):
    assert piped(host, os.path.abspath(compiled(c_source(body)))).ending is Ending.WALL_LIMIT


def test_slow_reading_is_no_timeout(host, monkeypatch):
    def read_slowly(terminal, read_now=Terminal.read):
        time.sleep(0.03)
        return read_now(terminal)

    monkeypatch.setattr(Terminal, "read", read_slowly)
    program = Program(("head", "-c", "200000", "/dev/zero"), SHORT)
    recording = play(host, program, Script(()))
    assert (recording.ending, recording.replies) == (Ending.EXITED, (bytes(200000),))


@pytest.mark.parametrize("io", ["terminal", "pipe"])
@pytest.mark.parametrize(
    ("limits", "trouble", "times", "verdict", "plays"),
    [
        ("cpu: 0.2", "while time.process_time() < 0.3: pass", 1, "pass", 2),
        ("wall: 0.2", "time.sleep(0.5)", 1, "pass", 2),
        ("cpu: 0.2", "while time.process_time() < 0.3: pass", 9, "timeout", 2),
        ("cpu: 0.2", "while time.process_time() < 30: pass", 9, "timeout", 1),
        ("wall: 0.2", "time.sleep(30)", 9, "timeout", 1),
    ],
)
def test_only_a_timeout_in_doubt_is_played_again(io, limits, trouble, times, verdict, plays):
    source = in_trouble(trouble, times)
    suite = suite_of(dialogue("", io=io), settings=f"limits: {{{limits}}}")
    result = check_json(suite, "--no-explain", "--", sys.executable, "-IS", "-c", source)
    assert (result["cases"][0]["verdict"], len(Path("tally").read_text())) == (verdict, plays)


def in_trouble(trouble, times):
    """Python that counts its plays in the file `tally`, and has trouble in the first few."""
    return (
        f"import time\nwith open({os.path.abspath('tally')!r}, 'a') as f:\n"
        f"    f.write('x'); plays = f.tell()\nif plays <= {times}:\n    {trouble}"
    )


@pytest.mark.parametrize("command", ["check", "grade"])
@pytest.mark.parametrize(("times", "verdict"), [(2, "pass"), (3, "fail")])
def test_a_submission_in_doubt_is_checked_again_alone(command, times, verdict):
    write("class/ada/main.py", in_trouble("time.sleep(0.6)", times))
    suite = suite_of(dialogue(""), settings="limits: {wall: 0.3}")
    what = ["class/ada", "--json"] if command == "check" else ["class", "--out", "out"]
    done = cli(command, suite, *what, "--no-sandbox", "--no-explain")
    if command == "check":
        result = json.loads(done.stdout)
    else:
        [result] = json.loads(Path("out/results.json").read_text())["submissions"]
    assert (result["verdict"], Path("tally").read_text()) == (verdict, "xxx")


def test_a_timeout_belongs_to_the_step_that_was_too_slow():
    suite = suite_of(dialogue("", "a", "", "b", "", "c", ""), settings="limits: {wall: 0.3}")
    command = "sh", "-c", "read x; sleep 0.6; read x; read x"
    [case] = check_json(suite, "--no-explain", "--", *command)["cases"]
    assert (case["verdict"], case["step"]) == ("timeout", 2)


def test_a_leap_in_cpu_time_puts_a_longer_limit_in_doubt(host, monkeypatch):
    monkeypatch.setattr(proc.Descendants, "measure", lambda *_: Usage(cpu=2.1, is_held_up=True))
    recording = play_on_pipes(host, Program(("sleep", "0.5"), Limits()), b"")
    assert (recording.ending, host.last_run.timeout_is_in_doubt) == (Ending.CPU_LIMIT, True)


def test_starving_after_the_limit_is_a_timeout_in_doubt_and_no_error(host, monkeypatch):
    monkeypatch.setattr(proc.Descendants, "measure", lambda *_: Usage(cpu=0.2, is_held_up=True))
    monkeypatch.setattr(run, "_MOST_QUEUEING", 0)
    recording = play_on_pipes(host, Program(("sleep", "20"), Limits(cpu=0.1, wall=0.3)), b"")
    assert (recording.ending, host.last_run.timeout_is_in_doubt) == (Ending.CPU_LIMIT, True)


@pytest.fixture
def on_busy_core():
    need("taskset")
    python = ("taskset", "-c", str(min(os.sched_getaffinity(0))), sys.executable, "-IS", "-c")
    # A session each, since the kernel may share a core among sessions first.
    loops = [subprocess.Popen([*python, SPIN.format(5)], start_new_session=True) for _ in range(4)]
    yield python
    for loop in loops:
        loop.kill()
        loop.wait()


def test_cpu_time_decides_on_a_busy_core(on_busy_core, monkeypatch):
    def ending(source, limits=Limits(cpu=0.3, wall=0.6)):  # noqa: B008
        return play_on_pipes(host, Program((*on_busy_core, source), limits), b"").ending

    with Host() as host:
        assert ending(SPIN.format(0.2)) is Ending.EXITED
        assert ending(SPIN.format(5)) is Ending.CPU_LIMIT
        assert ending("import time; time.sleep(20)", Limits(wall=0.3)) is Ending.WALL_LIMIT
        monkeypatch.setattr(run, "_MOST_QUEUEING", 0)
        with pytest.raises(HarnessError, match="too busy"):
            ending(SPIN.format(5), Limits(wall=0.3))


def test_waiting_for_a_cpu_does_not_add_up_over_steps(on_busy_core):
    # Each step is within the wall limit, and so is the whole, but for the waiting.
    source = (
        "import time\nfor step in range(1, 4):\n    input(); time.sleep(1.1)\n"
        "    while time.process_time() < step * 0.12: pass"
    )
    suite = suite_of(dialogue("", *["x", ""] * 3), settings="limits: {wall: 1.6}")
    result = check_json(suite, "--", *on_busy_core, source)
    assert result["verdict"] == "pass", json.dumps(result)
