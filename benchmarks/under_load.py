"""Replays of right and wrong programs, beside busy loops (REPLAYS and LOOPS say how many)"""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import letterproof
from common import SOLUTIONS, write_suite
from letterproof.runner.workers import all_cores
from letterproof.sandbox.choice import BACK_ENDS

REPLAYS = int(os.environ.get("REPLAYS", "1000"))
LOOPS = int(os.environ.get("LOOPS", 2 * all_cores()))
SHARES = {"C": 0.9, "Python": 0.088, "Java": 0.012}
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
# What is done to the source, and the verdict, step and column that must come of it.
VARIANTS = {"\" Can't add": ("pass", None, None), "\"Can't add": ("wrong-output", 2, 1)}


def changed(language: str, suite: str) -> list[bool]:
    source, found = SOLUTIONS[language].source, []
    for sandbox in BACK_ENDS:
        for text, outcome in VARIANTS.items():
            Path(source.name).write_text(source.read_text().replace("\" Can't add", text))
            with patch.dict(os.environ, LETTERPROOF_SANDBOX=sandbox):
                result = letterproof.check(suite, source.name)
            assert result.sandbox == sandbox
            found += [(case.verdict, case.step, case.column) != outcome for case in result.cases]
    return found


def main() -> None:
    loops = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(LOOPS)]
    try:
        for language, share in SHARES.items():
            size = round(REPLAYS * share / len(BACK_ENDS) / len(VARIANTS)) or 1
            found = changed(language, write_suite(language, size))
            print(f"  {language:7}{sum(found)} of {len(found):,} verdicts changed", flush=True)
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
