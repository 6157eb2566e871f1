"""Comparing two outputs under what an assignment forgives."""

import re
from decimal import Decimal

from letterproof.model.leniency import Forgivable, Leniency
from letterproof.model.text import decode

_NUMBER = re.compile(r"(-?(?:[0-9]+\.[0-9]+|\.[0-9]+|[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)")
# Words and numbers stay whole, so "1 2" is not "12", and "1 -2" is not "1-2".
_TOKEN = re.compile(r"(?:(?<![\w)])-)?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|\w+|[^ \t\r\n]")
_EDGE = r"(?:(?<!\w)|(?!\w))"
# A lone surrogate that no output can hold stands for each pair of wordings.
_FIRST_STAND_IN = 0xD800


def plain_form(output: bytes, leniency: Leniency) -> str:
    """Without all that is forgiven, but for numbers."""
    kinds = {allowance.kind for allowance in leniency}

    def fold(text: str) -> str:
        text = text.lower() if Forgivable.LETTER_CASE in kinds else text
        return " ".join(_TOKEN.findall(text)) if Forgivable.SPACING in kinds else text

    text = fold(decode(output))
    for number, allowance in enumerate(leniency):
        if wordings := sorted(map(fold, allowance.wording), key=len, reverse=True):
            # Not within a word: "valid" is no part of "invalid".
            either = f"{_EDGE}(?:{'|'.join(map(re.escape, wordings))}){_EDGE}"
            text = re.sub(either, chr(_FIRST_STAND_IN + number), text)
    if Forgivable.TRAILING_SPACES in kinds:
        text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    return text.rstrip("\n") if Forgivable.FINAL_NEWLINES in kinds else text


def alike(expected: bytes, actual: bytes, leniency: Leniency) -> bool:
    if expected == actual or not leniency:
        return expected == actual
    wanted, found = plain_form(expected, leniency), plain_form(actual, leniency)
    tolerances = [each.tolerance for each in leniency if each.kind is Forgivable.NUMBERS]
    if wanted == found or not tolerances:
        return wanted == found
    first, second = _NUMBER.split(wanted), _NUMBER.split(found)
    return first[::2] == second[::2] and all(
        # Whole numbers stay exact.
        a == b or (not a.lstrip("-").isdigit() and _near(a, b, max(tolerances)))
        for a, b in zip(first[1::2], second[1::2], strict=True)
    )


def _near(first: str, second: str, tolerance: Decimal) -> bool:
    return len(first + second) < 1000 and abs(Decimal(first) - Decimal(second)) <= tolerance


def needed(pairs: list[tuple[bytes, bytes]], leniency: Leniency) -> Leniency:
    """The allowances that make each pair alike. The dearest are done without first."""
    for allowance in sorted(leniency, key=lambda allowance: -allowance.deduction):
        rest = tuple(other for other in leniency if other is not allowance)
        if all(alike(*pair, rest) for pair in pairs):
            leniency = rest
    return leniency


def past_forgiven_lines(expected: bytes, actual: bytes, leniency: Leniency) -> bytes:
    """The output with its leading forgiven lines mended, so that the real difference is first."""
    lines = actual.split(b"\n")
    for number, wanted in enumerate(expected.split(b"\n")[: len(lines)]):
        if not alike(wanted, lines[number], leniency):
            break
        lines[number] = wanted
    return b"\n".join(lines)
