"""A name for a case, from what it tries: `Take out 120: Not enough money`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from letterproof.authoring.explore.prompts import WORD, lines_of
from letterproof.authoring.explore.runs import Step
from letterproof.model.text import decode, shorten, spell_raw_bytes

_POLITE = re.compile(r"(?i)^\W*(please )?((enter|input|type)( in)? )?((your|the|an?) )?")
_MOST_STEPS_BACK = 6


def name_of(steps: Sequence[Step], point: int, usual: Collection[str]) -> str:
    """`usual` are lines, such as a menu's, that say nothing of what happened."""
    if not point:
        return "The start"
    # The name is of the whole command, from the menu's choice to the last value.
    if any(step.label for step in steps[max(0, point - _MOST_STEPS_BACK) : point + 1]):
        rest = (n for n in range(point, len(steps) - 1) if steps[n + 1].label)
        point = min(next(rest, len(steps) - 1), point + _MOST_STEPS_BACK)
    first = point
    while first > 1 and not steps[first].label and point - first < _MOST_STEPS_BACK:
        first -= 1
    if not steps[first].label:
        same = (
            n for n in range(point - 1, first - 1, -1) if steps[n].prompt == steps[point].prompt
        )
        first = next(same, first - 1) + 1
    step = steps[first]
    asked = re.sub(r"\s*[(\[].*?[)\]]", "", step.asked)
    asked = _POLITE.sub("", re.split(r"[.!] (?=\w)", re.split(r"[?:]", asked)[0])[-1]).strip(
        " >=$."
    )
    values = [each.label or each.text or "nothing" for each in steps[first : point + 1]]
    if step.label:
        asked, values = values[0], values[1:]
    tried = " ".join(filter(None, (shorten(asked, 30), shorten(", ".join(values), 36))))
    lines = [line.strip("=-*# ") for line in _said(steps[point]) if line not in usual]
    said = [" ".join(line.split()).rstrip(".!: ") for line in lines if re.search(r"\w", line)]
    news = said[-1:] if len(said) > 2 else said  # a table's first lines are always the same
    name = f"{tried}: {shorten(news[0], 50)}" if news else tried
    return "".join(c for c in spell_raw_bytes(name[:1].upper() + name[1:]) if c.isprintable())


def _said(step: Step) -> list[str]:
    text = decode(step.reply)
    lines = lines_of(text)
    if step.next_prompt is None:
        return lines
    lines = lines if text.endswith("\n") else lines[:-1]
    return [line for line in lines if "?" not in line]


def usual_lines(cases: Sequence[Sequence[Step]]) -> set[str]:
    """Those that come before a prompt nearly every time that it is shown."""
    shown: Counter[str | None] = Counter()
    counts: Counter[tuple[str | None, str]] = Counter()
    for step in (step for steps in cases for step in steps if step.next_prompt):
        shown[step.next_prompt] += 1
        counts.update((step.next_prompt, line) for line in set(lines_of(decode(step.reply))))
    return {
        line
        for (prompt, line), count in counts.items()
        if count >= 0.9 * shown[prompt] and (count > 2 or not WORD.search(line))
    }


def unique(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """With a number after any that would be used twice."""
    used, result = set(taken), []
    for name in names:
        number, free = 1, name
        while free in used:
            free = f"{name} ({(number := number + 1)})"
        used.add(free)
        result.append(free)
    return result
