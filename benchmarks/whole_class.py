"""A class of 300 on the whole Cootie suite, on every core"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import peers
from common import LETTERPROOF, seconds, write_class
from letterproof.suite.discovery import load_suite

SIZE = 300
GCC = ("gcc", "-Wall", "-ansi", "-pedantic", "cooties.c", "-o", "cooties")


def whole_class(command: list[str], folders: list[Path], at_once: int) -> float:
    """Seconds, scaled from these students to the whole class."""

    def grade(folder: Path) -> None:
        seconds(*GCC, folder=folder)
        seconds(*command, folder=folder)

    start = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(grade, folders))
    return (time.perf_counter() - start) * SIZE / len(folders)


def main() -> None:
    games = [peers.as_game(case) for case in load_suite("cootie").transcripts if case.graded]
    cores = len(os.sched_getaffinity(0))
    # All right, so that every tool plays every step.
    seconds(LETTERPROOF, "init", "lab", "--from", "cootie")
    grade = LETTERPROOF, "grade", "lab", write_class("class", SIZE, wrong=False), "--out", "out"
    times = {"letterproof": seconds(*grade)}
    for path in Path("lab").glob("*.yaml"):
        text = path.read_text().replace("points: 50", "points: 60").replace("Explored", "Case")
        path.write_text(f"# A comment\n{text}")
    times["letterproof, new points"] = seconds(*grade)
    folders = sorted(Path("class").iterdir())
    times["gcc and pipes, the floor"] = floor = whole_class(peers.pipes(games), folders, cores)
    times["Tcl expect (60 timed)"] = whole_class(peers.tcl_expect(games), folders[:60], cores)
    slower = peers.pexpect_without_delays(games)
    times["pexpect (20 timed)"] = whole_class(slower, folders[:20], cores)
    times["check50 (2 timed)"] = whole_class(peers.check50(games), folders[:2], 1)
    ours = times["letterproof"]
    for name, elapsed in times.items():
        ratios = f"{elapsed / floor:7.2f} x floor {elapsed / ours:7.3f} x letterproof"
        print(f"  {name:26} {elapsed:7.1f} s {ratios}")
