"""`explore` on the Cootie reference with the inputs 0 to 7, and on the bank with none"""

from common import LETTERPROOF, ROOT, seconds
from letterproof.suite.discovery import load_suite


def main() -> None:
    tries = [f"--try={roll}" for roll in range(8)]
    elapsed = seconds(LETTERPROOF, "explore", "cootie", *tries, "--out", "explored.yaml")
    print(f"  Cootie: {len(load_suite('explored.yaml').transcripts)} cases in {elapsed:.1f} s")
    seconds(LETTERPROOF, "init", "bank", "--sample", str(ROOT / "examples/bank/bank.c"))
    elapsed = seconds(LETTERPROOF, "explore", "bank", "--budget=3000")
    print(f"  The bank: {len(load_suite('bank').transcripts)} cases in {elapsed:.1f} s")
