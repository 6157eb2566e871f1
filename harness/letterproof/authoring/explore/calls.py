"""Cases that call each of a sample's functions, with a few values that tell right from wrong."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice, product
from random import Random
from typing import Any

from letterproof.authoring.chance import for_recording
from letterproof.authoring.explore.runs import Timer
from letterproof.channels.base import Unrecordable
from letterproof.channels.calls import CALLS, Call, CallStep
from letterproof.channels.play import play
from letterproof.languages.calls import Function, Parameter, callable_as, functions_in
from letterproof.languages.source import read_all
from letterproof.model.errors import InputError
from letterproof.model.text import counted, shorten
from letterproof.model.transcript import Script, Transcript
from letterproof.runner.transcribing import transcribe
from letterproof.submission.own_program import OwnProgram

_TRIED, _FEWEST_KEPT = 24, 8  # for each function
_MOST_GUESSES = 16  # at the types of one function's parameters
# Their lengths differ, so that no tie is settled in the sample's own way.
_WORDS = ("Go", "sky", "noon", "level", "banana", "racecar", "Education", "one two three")
_UNSTEADY = re.compile(r"\b(input|scanf|fgets|getline|getchar|cin|Scanner|s?rand|[Rr]andom|time)\b")
_NEEDS_ORDER = re.compile(r"(?i)binary|merge|\bmid|sorted_|_sorted")
_TEXTUAL = re.compile(r"(?i)^(s|t)\d?$|text|word|name|str|sentence|line|phrase|char|letter")
_COMPARED = re.compile(r"""(?:==|equals\(|case) *["']([\w +*/-]{1,12})["']""")
_TESTED = re.compile(r"([<>]=?|(?<![\d)] )==|%|\bcase) *(-?\d{1,6})\b")


def explore_calls(
    own: OwnProgram, hidden: int | None, taken: Collection[str], timer: Timer
) -> tuple[list[Transcript], list[str]]:
    """Return the cases, of which `hidden` percent are hidden, and what to tell of each function."""
    assignment, sources = own.suite.assignment, own.prepared.sources
    names = [name for name in assignment.submit or sources if name not in assignment.provide]
    read = [each for each in read_all(sources) if each.name in names]
    functions = [f for each in read for f in functions_in(each) if not _UNSTEADY.search(f.body)]
    batch = tuple(f.calls(values) for f in functions for values in _values(next(_guesses(f))))
    program = callable_as(own.prepared, replace(assignment, calls=(batch,))).program or own.program
    if batch:
        own = for_recording(replace(own, program=program), _script(batch[0]))
    cases, told, used = list[Transcript](), [], set(taken)
    for done, function in enumerate(functions, 1):
        ranked: list[tuple[int, Transcript]] = []
        for guess in _guesses(function):
            found = _recorded(own, guess, timer, share := done / len(functions))
            is_apt = sum(repeats == 1 for repeats, _ in found) > 1  # it has several answers
            ranked = found if is_apt or not ranked else ranked
            if is_apt or timer.is_past(share):
                break
        kept = [case for _, case in ranked[: max(_FEWEST_KEPT, 4 * len(_edges(function)) // 3 + 2)]]
        secret = len(kept) * (50 if hidden is None else hidden) // 100
        for number, case in enumerate(kept):
            is_hidden = number >= len(kept) - secret
            # Students see the name of a hidden case, so it must not tell the values.
            name = f"{function.name}(), hidden" if is_hidden else case.name
            numbered = (f"{name} {n}" if is_hidden or n > 1 else name for n in count(1))
            used.add(name := next(each for each in numbered if each not in used))
            cases.append(replace(case, name=name, hidden=is_hidden))
        told.append(f"  {function.name}: {counted(len(kept), 'case')}")
    called = {"main", *(function.name.rpartition(".")[2] for function in functions)}
    if rest := sorted({name.text for each in read for name in each.captured("defined")} - called):
        told.append(f"No case calls {', '.join(rest)}. To test them, use record --calls.")
    told += ["Time ran out. For more cases, give more --seconds."] if timer.ran_out else []
    if not cases:
        raise InputError(
            "the sample has no function that answers for numbers, strings or lists of them",
            "Write the calls yourself: letterproof record FILE --calls CALLS",
        )
    return cases, told


def _script(calls: tuple[str, ...]) -> Script:
    return Script(tuple(map(Call, calls)), CALLS.name)


def _guesses(function: Function) -> Iterator[Function]:
    """Yield the function with types for its untyped parameters, the likeliest first."""

    def kinds(each: Parameter) -> list[Parameter]:
        is_plural = each.is_list or (len(each.name) > 1 and each.name.endswith("s"))
        elements = (str, int) if _TEXTUAL.search(each.name) else (int, str)
        pairs = product(elements, (True,) if each.is_list else (is_plural, not is_plural))
        return [each] if each.element else [replace(each, element=e, is_list=n) for e, n in pairs]

    for each in islice(product(*map(kinds, function.parameters)), _MOST_GUESSES):
        yield replace(function, parameters=each)


def _edges(function: Function) -> list[int]:
    """Return the numbers that the function tests for outside its loops' heads, and those beside."""
    tests = _TESTED.findall(re.sub(r"\b(for|while)\b.*", "", function.body))
    beside = [int(n) + step for _, n in tests for step in (0, -1, 1)]
    beside += [int(n) * times for sign, n in tests if sign == "%" for times in (3, 19)]
    beside += [153, 2024, 121] if re.search(r"[%/] *10\b", function.body) else []  # its digits
    return [n for n in dict.fromkeys(beside) if n > 0 or n in (int(m) for _, m in tests)]


def _values(function: Function) -> list[list[object]]:
    """Return plain values, since right programs may differ on those that a handout rules out."""
    random, edges = Random(function.name), _edges(function)
    listed = [int(n) for sign, n in _TESTED.findall(function.body) if sign in ("==", "case")]
    usual = range(1, 13)
    if len(set(listed)) > 2:  # a code, such as a day of the week, has no value beyond these
        usual = range(min(listed), max(listed) + 1)
        edges = [n for n in edges if n in usual]
    texts = list(dict.fromkeys([*_COMPARED.findall(function.body), *_WORDS]))
    found: dict[str, list[object]] = {}
    for turn in range(4 * _TRIED):
        values: list[object] = []
        edge, whose = divmod(turn, len(function.parameters) or 1)
        for index, each in enumerate(function.parameters):
            value: object = random.choice(usual[: 7 if index else None])
            if each.is_length and isinstance(values[-1], list):
                value = len(values[-1])
            elif each.is_list:  # with no ties
                pool: list[Any] = texts if each.element is str else sorted({*edges, *range(1, 13)})
                pool = list(map(float, pool)) if each.element is float else pool
                value = items = random.sample(pool, random.choice((1, 2, 4, 4, 5)))
                if _NEEDS_ORDER.search(function.name + function.body):
                    items.sort()
            elif each.element is str:
                value = random.choice(texts)
            elif whose == index and edge < len(edges):
                value = (each.element or int)(edges[edge])
            elif each.element is float:
                value = random.randint(2, 24) / 2
            values.append(value)
        found.setdefault(json.dumps(values), values)
    return list(found.values())[:_TRIED]


def _recorded(
    own: OwnProgram, function: Function, timer: Timer, share: float
) -> list[tuple[int, Transcript]]:
    """Return the calls that the sample means to answer, ranked by how often that answer came."""
    program = replace(own.program, limits=own.program.limits.briefer(0.25))
    seen, ranked = Counter[str](), list[tuple[int, Transcript]]()
    for tried, values in enumerate(_values(function)):
        if (tried and timer.is_past(share)) or (tried == _FEWEST_KEPT and not ranked):
            break
        script = _script(function.calls(values))
        name = f"{function.name}({shorten(json.dumps(values)[1:-1], 50)})"
        with suppress(Unrecordable):
            case = transcribe(name, script, play(own.host, program, script), program.limits)
            steps = [each for each in case.steps if isinstance(each, CallStep)]
            is_meant = all((s.raises or "").rpartition(":")[2] in function.body for s in steps)
            answers = [(s.output, s.returns, s.raises) for s in steps if s.output or s.demand]
            if is_meant and answers and len(answer := repr(answers)) < 500:
                seen[answer] += 1
                ranked.append((seen[answer], case))
    return sorted(ranked, key=lambda each: each[0])
