"""Hints about a failed case that are drawn from its text alone. Silence beats a guess.

The alignment says which pieces of the outputs were meant for each other. This module only
chooses the words for its first change.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from letterproof.languages.subject import Place
from letterproof.model.results import CaseResult, Difference, Hint, Verdict
from letterproof.model.text import (
    common_length,
    decode,
    escape_controls,
    first_line,
    looks_like_prompt,
    shorten,
    squeezed,
    without_numbers,
)
from letterproof.score.alignment import align
from letterproof.score.tokens import WORD

_LONGEST_QUOTE = 48
_BEFORE = 300  # characters that are looked at before a difference
_ALIGNED = 2000  # characters, which caps the cost
_MOST_LINES = 50  # that can be out of order
_LONGEST_UNIT, _FEWEST_TIMES = 2000, 3  # for output that repeats
_KEYBOARD_TWINS = ("0O", "0o", "1l", "1I", "lI", "'`")
_NAMES = {"\t": "tab", "\n": "newline", "\r": "carriage return", ".": "period", "-": "hyphen"}
_OF_LINES = ("missing-line", "extra-line")
_OF_LAYOUT = (*_OF_LINES, "line-order", "whitespace", "final-newline")
_OF_WORDS = ("letter-case", "spelling", "number")
# A colon alone is no sign of a prompt, since "Total:" has one too.
_PROMPT = re.compile(r"(?i).{3,}[?>]|(please )?(enter|input|type|give|choose|select)\b.*:")
ENDLESS = (Verdict.TIMEOUT, Verdict.OUTPUT_LIMIT)


_NEVER_READ = Hint("unread-input", "The program ended without reading any of its input.")


def with_hints(case: CaseResult, *, of_text: bool = True) -> CaseResult:
    """Add what the text shows of the first difference, and whether any input was read."""
    hints = _from_text(case) if of_text else None, _NEVER_READ if case.ignored_input else None
    every = (*case.hints, *filter(None, hints))
    return replace(case, hints=every, compared=None, ignored_input=False)


def _from_text(case: CaseResult) -> Hint | None:
    if not case.compared or not (difference := case.difference):
        return None
    expected, actual = map(decode, case.compared)
    if case.verdict in (Verdict.OUTPUT_LIMIT, Verdict.TIMEOUT):
        return repeats(actual)
    if difference.is_screen:  # which shows no newlines, and no order of printing
        slip = text_hint(*difference.rows)
        return slip if slip and slip.kind in _OF_WORDS else None
    slip = text_hint(expected, actual)
    return (case.verdict is Verdict.WRONG_OUTPUT and _of_logic(case, difference, slip)) or slip


def _of_logic(case: CaseResult, difference: Difference, slip: Hint | None) -> Hint | None:
    """Explain a wrong decision, which the text alone would take for a slip."""
    start = difference.expected.rfind("\n", 0, difference.offset) + 1
    expected, actual = difference.expected[start:], difference.actual[start:]
    rest, printed = expected.strip(), first_line(actual).strip()
    due = f"where {_quoted(first_line(rest)) if rest else 'nothing more'} is expected"
    # Nothing follows it in this reply, so a colon is sign enough.
    is_prompt = "\n" not in rest and (looks_like_prompt(rest) or expected.endswith(" "))
    if rest and is_prompt and not actual.strip():
        return _hint("missing-prompt", f"the prompt {_quoted(rest)} is missing")
    if rest and not slip and not difference.actual.strip():
        return _hint("missing-line", f"you printed no text here, {due}")
    turns = case.dialogue[-2:]
    is_reply = [turn.kind for turn in turns] == ["output", "input"]
    if is_reply and printed and printed == turns[0].text.rstrip().rpartition("\n")[2].strip():
        is_due = without_numbers(printed) in without_numbers(rest)
        clause = f"you printed the prompt {_quoted(printed)} again, {due}"
        return _hint("asks-again", clause) if printed == actual.strip() and not is_due else None
    is_decision = case.causes and case.causes[0].kind == "other-message"
    want, got = first_line(expected).strip(), printed
    is_message = want and got and (is_prose(want) or is_prose(got))
    if not is_decision or not is_message or (slip and slip.kind in _OF_LAYOUT):
        return None
    if (start := common_length(want, got) - _LONGEST_QUOTE // 2) > 0:
        want, got = (f"…{line[start:]}" for line in (want, got))
    return Hint(
        "other-message",
        f"You printed {_quoted(got)} where {_quoted(want)} is expected. The assignment has that"
        " output too: the wording is fine, but not the decision to print it here.",
    )


def repeats(actual: str) -> Hint | None:
    """Name the line, block or piece of a line that the output ends by repeating."""
    text = re.sub(r"(?<=[^\udc80-\udcff])[\udc80-\udcff]{1,3}\Z", "", actual)  # a cut character
    backwards = text[::-1]
    probe = backwards[: min(_LONGEST_UNIT, len(text) // _FEWEST_TIMES)]
    if not probe or (period := backwards.find(probe, 1, _LONGEST_UNIT + len(probe))) < 0:
        return None
    start = len(text) - period - common_length(backwards, backwards[period:])
    if start and (newline := text.find("\n", start - 1, start - 1 + period)) >= 0:
        start = newline + 1
    unit, times = text[start : start + period], (len(text) - start) // period
    is_line = unit.strip() and unit.find("\n") == len(unit) - 1
    what = f"the line {_quoted(unit[:-1])}" if is_line else _quoted(unit)
    clause = f"you printed {what} {times:,} times in a row"
    return _hint("repeats", clause) if times >= _FEWEST_TIMES else None


class _Change(NamedTuple):
    """A stretch that differs, with the expected text on each side of it in its line."""

    before: str
    want: str
    got: str
    after: str = ""

    @property
    def rows(self) -> tuple[str, str]:
        """The expected and the printed line, up to the end of the change."""
        return self.before + first_line(self.want), self.before + first_line(self.got)

    def part(self, want: slice, got: slice) -> "_Change":
        """Return a stretch within this one. The two sides must agree up to it."""
        before = (self.before + self.want[: want.start]).rpartition("\n")[2]
        after = first_line(self.want[want.start + len(self.want[want]) :] + self.after)
        return _Change(before, self.want[want], self.got[got], after)

    def narrowed(self) -> "_Change":
        """Return the change without the start and the end that its two sides share."""
        head = common_length(self.want, self.got)
        tail = common_length(self.want[head:][::-1], self.got[head:][::-1])
        return self.part(slice(head, len(self.want) - tail), slice(head, len(self.got) - tail))

    def told(self, where: str = "") -> str:
        """Say what is missing, extra or in the place of something else, and where."""
        want, got, words = self.want, self.got, self.before.split()
        if not where and not words:
            where = "at the start of the line" if self.after.strip() else "on an empty line"
        where = where or (f"after {_quoted(words[-1])}" if self.after else "at the end of the line")
        if not got:
            return f"{_named(want)} {'are' if _named(want)[0].isdigit() else 'is'} missing {where}"
        if not want:
            return f"you printed {_named(got, 'extra')} {where}"
        return f"you printed {_named(got)} instead of {_named(want)} {where}"


@lru_cache(maxsize=32)  # one mistake shows alike in case after case; the texts may be large
def text_hint(expected: str, actual: str) -> Hint | None:
    """Explain the first difference, if one explanation is sure."""
    if expected == actual or (expected.strip() and not actual.strip()):
        return None
    at = common_length(expected, actual)
    shared = expected[max(0, at - _BEFORE) : at]
    rest = _Change(shared.rpartition("\n")[2], expected[at:], actual[at:])
    # The alignment may split each of these into several changes, or take it for another kind.
    if found := _order(rest) or _look_alike(rest):
        return found
    kind, change = _first_change(_Change("", shared + rest.want, shared + rest.got))
    row = _Change("", *rest.rows).narrowed()
    in_words = any(map(is_prose, rest.rows))
    # A part of a drawing in the wrong column only looks like spacing.
    has_moved = not in_words and len(row.want) == len(row.got) and row.want.strip()
    stretches = [] if kind in _OF_LINES else [row]
    if rest.want.count("\n") != rest.got.count("\n"):
        stretches.append(rest)
    if in_words or "\n" in change.want + change.got:  # in a drawing, the whole row must agree
        stretches.append(change)
    if not has_moved and any(squeezed(each.want) == squeezed(each.got) for each in stretches):
        return _spacing(rest)
    if kind in _OF_LINES and (not change.before or len(set(change.rows)) == 1):
        return _whole_lines(kind, change, rest)
    if change.want.casefold() == change.got.casefold():
        clause = f"{_quoted(change.got)} should be {_quoted(change.want)}"
        return _hint("letter-case", f"{clause}, since capital and small letters differ")
    # In a longer or shorter list, a number that has slipped is no try at its neighbour.
    if kind == "number" and (in_words or len({len(each.split()) for each in rest.rows}) == 1):
        return _number(change.want, change.got)
    if not in_words:
        is_small = len(set(row.want + row.got) - {" "}) == 1 or len(row.want) == len(row.got) == 1
        is_placed = (row.before + row.after).strip()
        return _hint("character", row.told()) if is_small and is_placed else None
    return _wrapped(rest) if kind == "unpaired" else _within_words(kind, change)


def _first_change(whole: _Change) -> tuple[str, _Change]:
    """Return the first change and its kind: "unpaired" if the lines were not meant alike."""
    changes = align(whole.want[:_ALIGNED], whole.got[:_ALIGNED])
    first = changes[0]
    causes = (change.cause for change in changes if change.lines == first.lines)
    is_unpaired = any((cause.family, cause.kind) == ("lines", "wording") for cause in causes)
    # A change that reaches the cut goes on to the end.
    spans = (slice(a, z if z < _ALIGNED else None) for a, z in (first.expected, first.actual))
    return "unpaired" if is_unpaired else first.cause.kind, whole.part(*spans)


def _order(rest: _Change) -> Hint | None:
    expected = (rest.before + rest.want).split("\n", _MOST_LINES)[:_MOST_LINES]
    actual = (rest.before + rest.got).split("\n", _MOST_LINES)[:_MOST_LINES]
    first, second = expected[0].strip(), actual[0].strip()
    # Among short lines, such as digits, two can trade places by chance: all must agree.
    if first == second or not (first and second) or sorted(expected) != sorted(actual):
        return None
    clause = f"{_quoted(first)} should come before {_quoted(second)}"
    return _hint("line-order", f"the lines are out of order: {clause}")


def _look_alike(rest: _Change) -> Hint | None:
    want, got = rest.want[:1], rest.got[:1]
    if not (want and got) or "\n" in want + got or rest.want[1:2] != rest.got[1:2]:
        return None
    if want.isascii() == got.isascii() and {want, got} not in map(set, _KEYBOARD_TWINS):
        return None
    want, got = (f"the {_name(c) or 'character'} ({escape_controls(c)})" for c in (want, got))
    return _hint("look-alike", f"you printed {got} instead of {want}")


def _spacing(rest: _Change) -> Hint:
    """Explain a gap that differs within a line, by a line break or by blank lines."""
    want, got = (text.removesuffix(text.lstrip()) for text in (rest.want, rest.got))
    follows = first_line(rest.want.lstrip())
    is_final = not (rest.want + rest.got).strip("\n")
    where = f"before {_quoted(follows.strip())}" if follows else "at the end of the output"
    if "\n" in want and "\n" in got:
        clause = _Change(rest.before, first_line(want), first_line(got)).told()
    elif (count := want.count("\n") - got.count("\n")) and not rest.before.strip():
        clause = f"{_amount(count, 'blank line')} {'is' if count == 1 else 'are'} missing {where}"
        if count < 0:
            clause = f"you printed {_amount(-count, 'blank line', 'extra')} {where}"
    else:
        clause = _Change(rest.before, want, got, follows).narrowed().told(where if is_final else "")
    return _hint("final-newline" if is_final else "whitespace", clause)


def _whole_lines(kind: str, change: _Change, rest: _Change) -> Hint | None:
    is_missing = kind == "missing-line"
    longer, shorter = (rest.want, rest.got) if is_missing else (rest.got, rest.want)
    # A changed line can pass for a slipped one among rows that are alike, so the count must agree.
    if _line_count(rest.before + longer) <= _line_count(rest.before + shorter):
        return None
    block = (change.want if is_missing else change.got).strip()
    count, which = _line_count(block), _quoted(first_line(block).strip())
    if count > 1:
        lines = "{:,} lines are missing" if is_missing else "you printed {:,} extra lines"
        return _hint(kind, f"{lines.format(count)}, starting with {which}")
    clause = "the line {} is missing" if is_missing else "you printed an extra line, {}"
    return _hint(kind, clause.format(which))


def _line_count(text: str) -> int:
    return text.strip().count("\n") + 1 if text.strip() else 0


def _number(want: str, got: str) -> Hint | None:
    clause = f"you printed the number {got} where {want} is expected"
    with suppress(InvalidOperation):
        if Decimal(want.replace(",", "")) == Decimal(got.replace(",", "")):
            clause = f"the number {got} has the right value, but should be written as {want}"
        return _hint("number", clause) if max(len(want), len(got)) <= _LONGEST_QUOTE else None
    return None


def _within_words(kind: str, change: _Change) -> Hint | None:
    """Explain a change in a line of words that is otherwise much the same."""
    if kind == "punctuation":
        return _hint(kind, change.narrowed().told())
    is_swap = all(any(map(str.isalnum, text)) for text in (change.want, change.got))
    change = change if is_swap else change.narrowed()
    want, got = (first_line(text.strip(" \n")) for text in (change.want, change.got))
    if want == got:
        return None
    if kind == "spelling":
        return _hint(kind, f"you printed {_quoted(got)}, but the expected word is {_quoted(want)}")
    if is_swap:
        # With hardly a word in common, as in "You win" for "You lose", it is another answer.
        is_alike = len(WORD.findall(f"{change.before} {change.after}")) >= 2
        clause = f"you printed {_quoted(got)} where {_quoted(want)} is expected"
        return _hint("wording", clause) if is_alike else None
    if not change.before and not got and _PROMPT.fullmatch(want):
        return _hint("missing-prompt", f"the prompt {_quoted(want)} is missing")
    kind = "wording" if any(map(str.isalnum, want + got)) else "character"
    return _hint(kind, change._replace(want=want, got=got).told())


def _wrapped(rest: _Change) -> Hint | None:
    """Explain a right answer that stands among words that nobody asked for."""
    answer, got = (row.strip() for row in rest.rows)
    if not any(map(str.isalnum, answer)) or max(len(answer), len(got)) > _BEFORE:
        return None
    # Beside a sign, a digit or a "not", the same text is another answer.
    pieces = re.split(rf"(?<![\w.,+-]){re.escape(answer)}(?![\w%]|[.,]\d)", got)
    added = " ".join(pieces)
    if len(pieces) != 2 or not is_prose(added) or re.search(r"(?i)\bno\b|\bnot\b|n't", added):
        return None
    clause = f"print only {_quoted(answer)}, without the other words of {_quoted(got)}"
    return _hint("extra-words", clause)


def line_of(place: Place) -> str:
    """Name a line of a file, as part of a sentence."""
    return f"line {place.line} of {shorten(place.file, 60)}"


def is_prose(line: str) -> bool:
    """Whether the line is words, and not a drawing or a board of X and O."""
    visible = squeezed(line[:_BEFORE]).casefold()
    return (
        len({c for c in visible if c.isalpha()}) >= 3
        and 2 * sum(map(str.isalnum, visible)) >= len(visible)
        and any(a != b and (a + b).isalpha() for a, b in pairwise(line[:_BEFORE]))
    )


def _hint(kind: str, clause: str) -> Hint:
    return Hint(kind, f"{clause[0].upper()}{clause[1:]}.")


def _quoted(text: str) -> str:
    return f'"{shorten(escape_controls(text[: _LONGEST_QUOTE + 1]), _LONGEST_QUOTE)}"'


def _amount(count: int, noun: str, adjective: str = "") -> str:
    """Count something in words, as in "a space" or "2 extra spaces"."""
    phrase = f"{adjective} {noun}".strip()
    if count != 1:
        return f"{count:,} {phrase}s"
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def _name(character: str) -> str:
    return _NAMES.get(character) or unicodedata.name(character, "").lower().removeprefix("latin ")


def _named(text: str, adjective: str = "") -> str:
    """Name and count spaces and the marks that are easily missed. Put anything else in quotes."""
    if len(set(text)) == 1 and (mark := text[0]) in " \t\n\r.,:;!?'\"-":
        symbol = "" if mark in " \t" else f" ({escape_controls(mark)})"
        return _amount(len(text), _name(mark), adjective) + symbol
    return f"an {adjective} {_quoted(text)}" if adjective else _quoted(text)
