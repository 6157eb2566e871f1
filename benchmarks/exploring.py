"""`explore` on the Cootie reference, with the inputs 0 to 7"""

from common import LETTERPROOF, seconds
from letterproof.suite.discovery import load_suite


def main() -> None:
    tries = [f"--try={roll}" for roll in range(8)]
    elapsed = seconds(LETTERPROOF, "explore", "cootie", *tries, "--out", "explored.yaml")
    print(f"  {len(load_suite('explored.yaml').transcripts)} cases in {elapsed:.1f} s")
