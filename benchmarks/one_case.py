"""One more 20-input case, sandbox and loading included, on one core"""

import os
from functools import partial

import peers
from common import LETTERPROOF, RIGHT, build, seconds, write_suite
from letterproof.suite.discovery import load_suite

FEW, MANY, ROUNDS = 10, 310, 7
PEERS = {
    "Tcl expect": peers.tcl_expect,
    "Tcl expect, as shipped": partial(peers.tcl_expect, options=""),
    "pexpect, delays off": peers.pexpect_without_delays,
    "check50": peers.check50,
    "a bare pipe": peers.pipes,
}


def main() -> None:
    os.mkdir("work")
    program = build(RIGHT, "work/cooties")
    suites = [os.path.abspath(write_suite(f"suite{size}", size)) for size in (FEW, MANY)]
    game = peers.as_game(load_suite(suites[0]).transcripts[0])
    sizes = {name: (16, 48) if name == "check50" else (FEW, MANY) for name in PEERS}
    commands = {
        "letterproof": [[LETTERPROOF, "check", s, os.path.abspath(program)] for s in suites],
        **{name: [peer([game] * n) for n in sizes[name]] for name, peer in PEERS.items()},
    }
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    # The tools take turns, and each keeps its best time, so that a noisy moment favours none.
    best = {name: [float("inf")] * 2 for name in commands}
    for round_number in range(ROUNDS):
        for name, pair in commands.items():
            if round_number == 0 or name not in ("check50", "pexpect, delays off"):
                times = [seconds(*command, folder="work") for command in pair]
                best[name] = list(map(min, best[name], times))
    os.sched_setaffinity(0, cores)
    costs = {}
    for name, (few, many) in best.items():
        smaller, larger = sizes.get(name, (FEW, MANY))
        costs[name] = (many - few) / (larger - smaller)
    for name, cost in costs.items():
        print(f"  {name:24} {cost * 1000:8.2f} ms {cost / costs['Tcl expect']:7.2f} x Tcl expect")
