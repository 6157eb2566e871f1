"""`letterproof --help` against a bare Python start"""

import sys

from common import LETTERPROOF, seconds


def main() -> None:
    pairs = [
        (seconds(sys.executable, "-c", "pass"), seconds(LETTERPROOF, "--help")) for _ in range(15)
    ]
    bare, ours = map(min, zip(*pairs, strict=True))
    print(f"  {bare * 1000:.1f} ms and {ours * 1000:.1f} ms: {ours / bare:.2f} x")
