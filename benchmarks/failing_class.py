"""A class in which two thirds fail against one in which all pass, on the whole Cootie suite"""

import os
from pathlib import Path

from common import LETTERPROOF, RIGHT, seconds

SIZE = int(os.environ.get("STUDENTS", "48"))
# Two slips of the pen, and two of logic.
MISTAKES = (
    ("\" Can't add", "\"Can't add"),
    ("Congratulations", "Congratulation"),
    ("roll == 6 && body && !tail", "roll == 6 && !tail"),
    ("int turns = 0", "int turns = 1"),
)


def write_class(folder: str, failing: int) -> str:
    """So many in three fail. No two are the same, since those would be graded once."""
    for number in range(SIZE):
        source = RIGHT.read_text()
        if number % 3 < failing:
            source = source.replace(*MISTAKES[(number - number // 3) % len(MISTAKES)])
        Path(folder, f"s{number}").mkdir(parents=True)
        Path(folder, f"s{number}", "cooties.c").write_text(f"/* {number} */\n{source}")
    return folder


def main() -> None:
    seconds(LETTERPROOF, "grade", "cootie", RIGHT.parents[1], "--out", "warm")
    passing, failing = (
        seconds(LETTERPROOF, "grade", "cootie", write_class(name, share), "--out", f"{name}-out")
        for name, share in (("passing", 0), ("failing", 2))
    )
    print(f"  {SIZE} students who all pass {passing:7.1f} s")
    print(f"  two thirds of them fail   {failing:7.1f} s {failing / passing:5.2f} x (target: 2)")
