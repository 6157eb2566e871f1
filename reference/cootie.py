#!/usr/bin/env python3
"""Cootie Player: type die rolls until the drawing is complete.

A cootie is a tuple of six counts in the order of the die: body, head, legs, antennae, eyes, tail.
"""

import sys


def empty() -> tuple[int, ...]:
    return (0, 0, 0, 0, 0, 0)


def complete() -> tuple[int, ...]:
    return (1, 1, 6, 2, 2, 1)


def can_add(cootie: tuple[int, ...], roll: int) -> bool:
    body, head = cootie[:2]
    if (roll != 1 and not body) or (roll in (4, 5) and not head):
        return False
    return cootie[roll - 1] < complete()[roll - 1]


def add(cootie: tuple[int, ...], roll: int) -> tuple[int, ...]:
    return (*cootie[: roll - 1], cootie[roll - 1] + 1, *cootie[roll:])


def draw(cootie: tuple[int, ...]) -> str:
    body, head, legs, antennae, eyes, tail = cootie
    rows = []
    if antennae:
        rows.append(" " + " !" * antennae)
    if head:
        rows.append(f" ({' '.join('o' * eyes):3})")
    if body:
        for above in (0, 2, 4):
            left = "-" if legs > above else " "
            right = " -" if legs > above + 1 else ""
            rows.append(f"{left} [ ]{right}")
    if tail:
        rows.append("   T")
    return "".join(row + "\n" for row in rows)


def parse_roll(line: bytes) -> int | None:
    """The roll on this line, or None for anything but an integer from 1 to 6."""
    # int() alone would accept "0_3" and raise on thousands of digits.
    digits = line.strip().removeprefix(b"+").lstrip(b"0")
    return int(digits) if len(digits) == 1 and digits in b"123456" else None


def main() -> int:
    cootie = empty()
    turns = 0
    while cootie != complete():
        print("Input dice roll: ", end="", flush=True)
        line = sys.stdin.buffer.readline()  # bytes, so that no input can fail to decode
        if not line:
            print()
            return 1
        roll = parse_roll(line)
        if roll is None:
            print("Roll must be between 1 and 6.")
            continue
        turns += 1
        if can_add(cootie, roll):
            cootie = add(cootie, roll)
            print(draw(cootie), end="")
        else:
            print(" Can't add a part.")
    print("Congratulations you have completed your cootie!")
    print(f"It took you {turns} turns to finish your cootie.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print()
        sys.exit(130)
