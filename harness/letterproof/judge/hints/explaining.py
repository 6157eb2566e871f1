"""Try each explanation in turn; then mend what it found, and look once more."""

from dataclasses import replace
from functools import lru_cache

from letterproof.judge.hints import lines, look_alikes, marks, spacing, words
from letterproof.judge.hints.phrases import quoted
from letterproof.judge.hints.place import Finding, Place, is_prose
from letterproof.model.results import Hint

_LONGEST_REMEMBERED = 5000
# Whole lines come first: a line that has slipped also differs from its neighbour in some detail.
_RULES = (
    spacing.final_newlines,
    lines.order,
    lines.missing_or_extra,
    look_alikes.escape,
    look_alikes.twin,
    marks.moved,
    spacing.within_a_line,
    spacing.blank_lines,
    spacing.line_break,
    words.number,
    words.letter_case,
    marks.invisible,
    marks.punctuation,
    words.spelling,
    words.wording,
    words.lead,
    marks.character,
    words.unfinished,
)


def text_hints(expected: str, actual: str) -> tuple[Hint, ...]:
    """A hint for the first difference, if one is sure, and then perhaps one for the next."""
    found = [finding for _, finding in text_findings(expected, actual) if finding]
    first = [Hint(f.kind, f"{f.clause[0].upper()}{f.clause[1:]}.") for f in found[:1]]
    return *first, *(Hint(f.kind, f"Also, {f.clause}.") for f in found[1:])


def text_findings(expected: str, actual: str) -> tuple[tuple[Place, Finding | None], ...]:
    """The first difference, explained or not; and the next, if both can be explained."""
    is_short = len(expected) + len(actual) < _LONGEST_REMEMBERED
    return (_remembered if is_short else _findings)(expected, actual)


def _findings(expected: str, actual: str) -> tuple[tuple[Place, Finding | None], ...]:
    here = Place.find(expected, actual)
    if not (first := _explain(here)):
        return ((here, None),)
    there = Place.find(expected, here.mended(first))
    if there.above != here.above or "\n" in first.got:  # no caret points at this line
        line = there.expected_line.strip()
        there = replace(
            there, name=f"the line {quoted(line)}" if is_prose(line) else "a later line"
        )
    second = _explain(there)
    if not second or second.clause == first.clause:
        return ((here, first),)
    return (here, first), (there, second)


# A class makes the same few mistakes in case after case.
_remembered = lru_cache(maxsize=512)(_findings)


def _explain(place: Place) -> Finding | None:
    if place.expected == place.actual:
        return None
    return next(filter(None, (rule(place) for rule in _RULES)), None)
