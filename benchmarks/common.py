"""The programs, the case and the stopwatch that the benchmarks share."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
RIGHT = ROOT / "examples/cootie/right/cooties.c"
MISSING_SPACE = ROOT / "examples/cootie/missing-space/cooties.c"
LETTERPROOF = str(Path(sys.executable).with_name("letterproof"))
PROMPT = "Input dice roll: "
ROLLS = list("34170255534443333326")


class Solution(NamedTuple):
    """A right Cootie, and the way to build and run it by hand."""

    source: Path
    comment: str
    build: tuple[str, ...]
    run: list[str]


GCC = "gcc", "-Wall", "-ansi", "-pedantic"
SOLUTIONS = {
    "C": Solution(RIGHT, "/* {} */", (*GCC, RIGHT.name, "-o", "cooties"), ["./cooties"]),
    "Python": Solution(ROOT / "reference/cootie.py", "# {}", (), ["python3", "cootie.py"]),
    "Java": Solution(
        ROOT / "tests/solutions/right/Cootie.java",
        "// {}",
        ("javac", "Cootie.java"),
        ["java", "Cootie"],
    ),
}


def built(language: str) -> str:
    """A new folder that holds that solution, ready to run."""
    solution = SOLUTIONS[language]
    os.mkdir(language)
    shutil.copy(solution.source, language)
    if solution.build:
        seconds(*solution.build, folder=language)
    return language


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def build(source: Path, name: str = "cooties") -> str:
    subprocess.run([*GCC, source, "-o", name], check=True)
    return f"./{name}"


def game() -> list[str]:
    """What the reference prints before the first of the 20 rolls, and after each."""
    reference = [sys.executable, ROOT / "reference/cootie.py"]
    printed = subprocess.check_output(reference, input="\n".join(ROLLS) + "\n", text=True)
    *replies, last = printed.split(PROMPT)
    return [reply + PROMPT for reply in replies] + [last]


def write_suite(folder: str, cases: int) -> str:
    """The same game, so many times over, laid out as people write it."""
    opening, *replies = game()
    lines = ["steps:", f"  - output: {json.dumps(opening)}"]
    for roll, reply in zip(ROLLS, replies, strict=True):
        lines += [f'  - input: "{roll}"', "    output:"]
        lines += [f"      - {json.dumps(line)}" for line in reply.split("\n")]
    Path(folder).mkdir()
    Path(folder, "game.yaml").write_text("\n---\n".join(["\n".join(lines)] * cases))
    return folder


def seconds(*command: object, folder: str | Path = ".") -> float:
    """Of a command that must succeed: a tool that fails a right program is not timed."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, cwd=folder, check=False)
    elapsed = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} exited {done.returncode}:\n{(done.stdout + done.stderr)[-2000:]!r}")
    return elapsed


def write_class(folder: str, size: int, wrong: bool = True, language: str = "C") -> str:
    """One in five may be wrong. No two are the same, since those would be graded once."""
    right, comment, *_ = SOLUTIONS[language]
    for number in range(size):
        source = (MISSING_SPACE if wrong and number % 5 == 0 else right).read_text()
        Path(folder, f"s{number}").mkdir(parents=True)
        Path(folder, f"s{number}", right.name).write_text(f"{comment.format(number)}\n{source}")
    return folder
