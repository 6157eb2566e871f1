"""2,000 replays beside four busy loops a core"""

import os
import subprocess
import sys
from collections import Counter

import letterproof
from common import MISSING_SPACE, RIGHT, build, write_suite

REPLAYS = 1000


def main() -> None:
    suite = write_suite("suite", REPLAYS)
    expected = {
        build(RIGHT, "right"): ("pass", None, None),
        build(MISSING_SPACE, "wrong"): ("wrong-output", 2, 1),
    }
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
    loops = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(4 * os.cpu_count())]
    try:
        changed = Counter(
            (case.verdict, case.step, case.column) != outcome
            for program, outcome in expected.items()
            for case in letterproof.check(suite, program).cases
        )
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
    print(f"  {changed[True]} of {changed.total():,} verdicts changed")
