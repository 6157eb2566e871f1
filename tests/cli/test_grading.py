"""What `grade` and `review` say, and the arguments that they refuse."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import cli, dialogue, suite_of, write


def test_a_regrade_says_whose_score_moved():
    suite = suite_of(dialogue("a\n"))
    write("class/ada/main.py", "print('a')")
    write("class/bo/main.py", "print('b')")
    arguments = "grade", suite, "class", "--out", "out", "--no-explain"
    assert "1 passed, 1 failed" in cli(*arguments).stdout
    write("class/bo/main.py", "print('a')")
    assert "Moved since the last run:\n  bo: 0 (fail) -> 100 (pass)\n" in cli(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["grade", "cootie", "", "--out", "out"], "empty"),
        (["grade", "cootie", "class", "--out", ""], "empty"),
        (["grade", "cootie", "class", "--out", "out", "--column", "Lab"], "needs --gradebook"),
        (["review", ""], "empty"),
    ],
)
def test_a_wrong_argument_writes_nothing(arguments, said):
    done = cli(*arguments)
    assert (done.returncode, said in done.stderr, list(Path().iterdir())) == (2, True, [])


def test_the_summary_counts_each_loss_by_reason_and_fits_a_screen():
    suite = suite_of(dialogue("a\n"), settings="submit: [a.py]\nmanual: [{name: Style, points: 5}]")
    programs = ["print('a')"] * 60 + ["print('b')", "print('a'", ""]
    for n, source in enumerate(programs, 100):
        write(f"class/s{n}_{'LATE_' * (n < 130)}{n}_9{n}_a.py", source)
    write(
        "out/adjustments.csv", "student,score," + ",".join(f"x{n}" for n in range(30)) + "\ns159,0"
    )

    def said(*flags):
        done = cli("grade", suite, "class", "--out", "out", "--no-explain", *flags)
        lines = (done.stdout + done.stderr).splitlines()
        assert sum(len(line) // 81 + 1 for line in lines) < 24
        return {line.partition(":")[0] for line in lines}

    assert said() >= {
        "Late, at no cost (30)",
        "Scored 0 for an adjustment (1)",
        "Scored 0 for failed cases (1)",
        "Scored 0 for a failed build (1)",
        "Scored 0 for a missing, misnamed or unreadable file (1)",
        "Not yet marked (62)",
    }
    assert "Lost points to lateness (30)" in said("--late", "10%")
    assert said("--late", "zero") >= {"Scored 0 for lateness (30)", "Moved since the last run (30)"}
    whole = Path("out/.letterproof/summary.txt").read_text()
    assert "  s129: 89.5 (pass) -> 0 (pass)" in whole and '"x29" is not read' in whole


def test_a_hang_up_leaves_no_work_folder():
    write("class/ada/slow.py", "import time; time.sleep(9)")
    os.mkdir("tmp")
    arguments = "grade", suite_of(dialogue("a\n")), "class", "--out", "out"
    with subprocess.Popen(
        [sys.executable, "-m", "letterproof", *arguments],
        env=os.environ | {"TMPDIR": os.path.abspath("tmp")},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any("slow.py" in n for *_, n in os.walk("tmp")):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGHUP)
    assert (process.returncode, os.listdir("tmp")) == (130, [])
