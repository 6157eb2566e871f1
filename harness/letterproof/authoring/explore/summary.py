"""What an exploration covered, and what it did not."""

from collections.abc import Iterator

from letterproof.authoring.explore.counters import MOST_VALUES
from letterproof.authoring.explore.exploring import Exploration
from letterproof.authoring.explore.machine import After
from letterproof.authoring.explore.reference import after
from letterproof.model.text import counted, decode, shorten

_MOST_LISTED = 5


def summary(found: Exploration, file: str) -> Iterator[str]:
    waiting = len(found.machine.routes)
    if found.machine.transitions(After.EXITS):
        yield f"Found {counted(waiting + 1, 'state')}: {waiting:,} waiting for input, and the end."
    else:
        yield f"Found {counted(waiting, 'state')}. No input was seen to end the program."
    steps = sum(len(case.steps) - 1 for case in found.cases)
    yield f"Wrote {counted(len(found.cases), 'case')} with {counted(steps, 'input')} to {file}."
    pairs = waiting * len(found.inputs)
    yield f"They try {found.covered:,} of the {pairs:,} pairs of a waiting state and an input."
    if found.finished:
        yield f"The search finished in {counted(found.runs, 'run')}, of {found.budget:,} allowed."
    else:
        yield f"The budget of {counted(found.budget, 'run')} ran out, so there may be more states."
        yield "Raise --budget, or try fewer inputs."
    if found.counters:
        yield f"Taken for counters and not for states, having shown over {MOST_VALUES} values:"
        yield from _listed([shorten(decode(line), 76) for line in found.counters])
    yield "Other inputs, and states that answered alike in every run, are not covered."
    if found.crashes:
        yield "The reference crashes, which no case expects:"
        yield from _listed([after(found.inputs, word) for word in found.crashes])


def _listed(lines: list[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if len(lines) > _MOST_LISTED:
        yield f"  and {len(lines) - _MOST_LISTED:,} more"
