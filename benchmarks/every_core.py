"""`check` of the whole Cootie suite on two cores against one, the build included"""

from pathlib import Path

from common import LETTERPROOF, SOLUTIONS, on_cores, seconds

ROUNDS = {"C": 3, "Python": 2, "Java": 1}


def timed(language: str, cores: int) -> float:
    with on_cores(cores):
        return seconds(LETTERPROOF, "check", "lab", SOLUTIONS[language].source)


def main() -> None:
    seconds(LETTERPROOF, "init", "lab", "--from", "cootie")
    Path("lab/assignment.yaml").write_text("points: 50\n")
    for language, rounds in ROUNDS.items():
        pairs = [(timed(language, 1), timed(language, 2)) for _ in range(rounds)]
        one, two = map(min, zip(*pairs, strict=True))
        print(f"  {language:7}{one:6.2f} s and {two:6.2f} s: {one / two:.2f} x as fast")
