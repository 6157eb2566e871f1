"""One more 20-input case, loading included, on one core"""

import json
import os
from functools import partial
from pathlib import Path

from common import LETTERPROOF, RIGHT, ROLLS, build, game, seconds, write_suite

FEW, MANY, ROUNDS = 10, 210, 5
EXPECT_PREAMBLE = """log_user 0
proc exactly {text} {
    expect -ex $text {} default {exit 1}
    if {$expect_out(buffer) ne $text} {exit 1}
}
"""


def letterproof(program: str, cases: int) -> list[str]:
    return [LETTERPROOF, "check", write_suite(f"suite{cases}", cases), program]


def tcl_expect(program: str, cases: int, options: str = "-nottyinit -nottycopy") -> list[str]:
    """The default options keep `spawn` from running /bin/stty for every case."""

    def exactly(text: str) -> str:
        return "exactly " + json.dumps(text.replace("\n", "\r\n")).replace("[", r"\[")

    opening, *replies = game()
    lines = [f"spawn -noecho {options} {program}", exactly(opening)]
    for roll, reply in zip(ROLLS, replies, strict=True):
        lines += [f'send "{roll}\\n"', exactly(f"{roll}\n{reply}")]
    lines += ["expect eof", "wait"]
    script = Path(f"game{cases}{bool(options)}.exp")
    script.write_text(EXPECT_PREAMBLE + "\n".join(lines * cases))
    return ["expect", str(script)]


def main() -> None:
    program = build(RIGHT)
    tools = {
        "letterproof": letterproof,
        "Tcl expect": tcl_expect,
        "Tcl expect, as shipped": partial(tcl_expect, options=""),
    }
    commands = {name: [tool(program, n) for n in (FEW, MANY)] for name, tool in tools.items()}
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    rounds = [
        {name: [seconds(*command) for command in pair] for name, pair in commands.items()}
        for _ in range(ROUNDS)
    ]
    os.sched_setaffinity(0, cores)
    costs = {}
    for name in tools:
        few, many = (min(times[name][size] for times in rounds) for size in (0, 1))
        costs[name] = (many - few) / (MANY - FEW)
    for name, cost in costs.items():
        print(f"  {name:24} {cost * 1000:8.2f} ms  {cost / costs['Tcl expect']:6.2f} x expect")
