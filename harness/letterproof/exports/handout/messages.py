"""The distinct lines that a program prints, and a few short cases that show them all."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from letterproof.channels.registry import channel_of
from letterproof.model.results import Turn
from letterproof.model.transcript import Transcript

MOST_RUNS = 8
_RUNS_WITHOUT_MESSAGES = 3
_COST_OF_A_RUN = 10  # in lines; without it, many tiny runs would beat a few whole ones
_PRINTED = ("output", "blank", "stderr")
_TYPED = ("input", "piped")
_NUMBER_OR_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+")

Line = tuple[Turn, ...]
Shape = tuple[str, ...]  # a line, less its numbers and the words that were typed


@dataclass(frozen=True)
class Message:
    example: Line
    varies: bool


def messages_of(cases: Iterable[Transcript]) -> list[Message]:
    """In the order in which they first appear, but with drawings and bare numbers last."""
    examples: dict[Shape, dict[Line, None]] = {}
    for line, shape in _shapes(cases).items():
        examples.setdefault(shape, {})[line] = None
    ordered = (examples[shape] for shape in sorted(examples, key=_has_words, reverse=True))
    return [Message(next(iter(lines)), len(lines) > 1) for lines in ordered]


def count_unshown(cases: Sequence[Transcript], runs: Sequence[Transcript]) -> int:
    """How many of the cases' messages are in none of the runs."""
    shapes = _shapes(cases)
    return len({*shapes.values()} - {shapes[line] for case in runs for line in _lines(case)})


def covering(cases: Sequence[Transcript]) -> list[Transcript]:
    """Short cases that between them print every message, if a few can."""
    if not (shapes := _shapes(cases)):
        return sorted(cases, key=_length)[:_RUNS_WITHOUT_MESSAGES]
    shown = {case.name: {shapes[line] for line in _lines(case)} for case in cases}
    cost = {case.name: _COST_OF_A_RUN + _length(case) for case in cases}
    chosen: list[str] = []
    unseen = set(shapes.values())
    while not chosen or (unseen and len(chosen) < MOST_RUNS):
        # A board has so many different rows that they would crowd out the sentences.
        wanted = set(filter(_has_words, unseen)) or unseen
        chosen.append(max(shown, key=lambda name: len(shown[name] & wanted) / cost[name]))
        unseen -= shown[chosen[-1]]
    for name in tuple(chosen):  # a later choice may show all that an earlier one does
        others = [shown[other] for other in chosen if other != name]
        if others and shown[name] <= set().union(*others):
            chosen.remove(name)
    return [case for case in cases if case.name in chosen]


def _has_words(shape: Shape) -> bool:
    return bool(re.search(r"[^\W\d]{2}", "".join(shape)))


def _length(case: Transcript) -> int:
    turns = channel_of(case).sample_run(case)
    return sum(
        turn.text.count("\n") + (turn.kind == "input") + len(turn.text) // 80 for turn in turns
    )


def _shapes(cases: Iterable[Transcript]) -> dict[Line, Shape]:
    """A word varies only if it was typed in every case that prints the line."""
    typed_before: dict[Line, set[str]] = {}
    for case in cases:
        turns = channel_of(case).sample_run(case)
        given = " ".join([*case.args, *(turn.text for turn in turns if turn.kind in _TYPED)])
        words = set(_NUMBER_OR_WORD.findall(given))
        for line in _lines(case):
            typed_before[line] = typed_before.get(line, words) & words
    return {line: _shape(line, words) for line, words in typed_before.items()}


def _shape(line: Line, typed: set[str]) -> Shape:
    def general(found: re.Match[str]) -> str:
        return "\0" if found[0][0].isdigit() or found[0] in typed else found[0]

    texts = (_NUMBER_OR_WORD.sub(general, turn.text) for turn in line)
    return tuple(re.sub(r"(?<!\0)-?\0(?: -?\0)*", "\0", text) for text in texts)


def _lines(case: Transcript) -> list[Line]:
    """Each with its newline. A prompt ends where the input begins."""
    if channel_of(case).shows_screens:  # its rows are not printed as they stand
        return []
    lines: list[Line] = [()]
    for turn in channel_of(case).sample_run(case):
        if turn.kind not in _PRINTED:
            lines.append(())
            continue
        for piece in re.findall(r"[^\n]*\n|[^\n]+", turn.text):
            lines[-1] += (Turn(piece, "blank" if turn.kind == "blank" else "output"),)
            lines += [()] * piece.endswith("\n")
    return [line for line in lines if any(turn.text != "\n" for turn in line)]
