"""From what came of each program to a verdict, and a score whose items add up.

Under `scoring: by-mistake`, each distinct message of the suite has a share of the points, which is
spread over the distinct inputs and values that it is expected for. So no copy of a case moves a
score, and a message that every case passes through weighs no more than a rare one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations

from letterproof.channels import channel_of
from letterproof.channels.calls import CallStep
from letterproof.model.assignment import (
    Assignment,
    Forgivable,
    Group,
    Rule,
    Scoring,
    Suite,
    allowance_for_slips,
)
from letterproof.model.ledger import EVERYTHING, Item, ItemKind, exact, rounded, settled, total
from letterproof.model.results import (
    CaseResult,
    Cause,
    Outcome,
    ProgramResult,
    Result,
    RuleResult,
    Verdict,
)
from letterproof.model.text import counted, decode, escape_controls, looks_like_prompt, shorten
from letterproof.score.alignment import LONGEST_ALIGNED, Change, tokens_of
from letterproof.score.causes import mistakes_of
from letterproof.score.discrepancies import ENDING, OTHER, REPLY, Discrepancy, Play
from letterproof.score.free_wording import FreeCase, told
from letterproof.score.tokens import DRAWING, VALUE, Line, lines_of
from letterproof.score.wording import Exchange, exchanges_by_case

LEAST_FOR_BEHAVIOUR = 0.1  # of the points
_MOST_FOR_ASKING = 0.3  # of the points, for all prompts, menus and banners together
_LONGEST_QUOTE = 40
_OF_LINES = ("other-message", "missing-line", "extra-line")

_Demand = tuple[str, str, str]  # a message, the input before it, and its exact text
_Place = tuple[int, str]  # an exchange and a stream
_Sightings = Sequence[tuple[Play, Discrepancy]]  # of one mistake


@dataclass(frozen=True)
class _Demands:
    """All that the cases of one group ask for."""

    by_case: Mapping[str, Mapping[_Place, Sequence[_Demand]]]
    shares: Mapping[str, float]  # of each thing; they add up to 1
    asking: Collection[str]  # the things that are no answer


def charges(
    suite: Suite,
    plays: Mapping[str, Play],
    mistakes: Mapping[Cause, int],
    withheld: Mapping[str, Collection[str]],
) -> Iterator[Item]:
    """Price each mistake, dearest first. `withheld` names, by case, what is not to be forgiven."""
    groups = suite.derived(_demands_by_group)
    seen: defaultdict[int, list[tuple[Play, Discrepancy]]] = defaultdict(list)
    for _, demands in groups:
        for play in (plays[name] for name in demands.by_case if name in plays):
            for each in play.unforgiven(withheld.get(play.case.name, ())):
                seen[mistakes[each.cause]].append((play, each))
    formatting = [n for n, found in seen.items() if all(d.cause.formatting for _, d in found)]
    costs, left = dict.fromkeys(seen, 0.0), 0.0
    for group, demands in groups:
        here = {n: [s for s in seen[n] if s[0].case.name in demands.by_case] for n in seen}
        own = {n: found for n, found in here.items() if found and n not in formatting}
        room = group.points
        played = [plays[name] for name in demands.by_case if name in plays]
        for number, share in _losses(demands, played, own, withheld) if own else ():
            cost = min(_in_cents(share * group.points), room)
            costs[number] += cost
            room -= cost
        left += room if any(here[number] for number in formatting) else 0
    prices, points = suite.assignment.formatting, sum(g.points for g, _ in groups if not g.extra)
    points = points or sum(group.points for group, _ in groups)
    left = min(left, _in_cents(prices.at_most.of(points)))
    # The visible ones first, so that what a student is shown does not depend on the others.
    for number in sorted(formatting, key=lambda n: all(play.case.hidden for play, _ in seen[n])):
        costs[number] = min(_in_cents(prices.deduct.of(points)), left)
        left -= costs[number]
    for number in sorted(seen, key=lambda number: -costs[number]):
        play, first = min(seen[number], key=lambda s: (s[0].case.hidden, s[1].exchange))
        name, note = _described(play, first)
        note += " This is formatting, and is charged once." if number in formatting else ""
        cases = tuple(dict.fromkeys(play.case.name for play, _ in seen[number]))
        item = Item(ItemKind.DEDUCTION, name, note=note, cost=exact(costs[number]), cases=cases)
        yield replace(item, is_mistake=True, cause=first.cause.id)


def _in_cents(points: float) -> float:
    """Round up, so that no mistake is free."""
    return math.ceil(round(points * 100, 6)) / 100


def _losses(
    demands: _Demands,
    plays: Sequence[Play],
    mistakes: Mapping[int, _Sightings],
    withheld: Mapping[str, Collection[str]],
) -> list[tuple[int, float]]:
    """Return the share of the points that each mistake of behaviour takes, largest first."""
    spoiled = {number: set(_spoiled(demands, found)) for number, found in mistakes.items()}
    # What a case would have shown once it is out of step is no evidence, for or against.
    known = set[_Demand]().union(*spoiled.values())
    for play in plays:
        replies = play.replies_in_step(withheld.get(play.case.name, ()))
        is_whole = replies == len(play.transcript.exchanges) and not play.stop
        for (exchange, stream), asked in demands.by_case[play.case.name].items():
            if exchange < replies and (stream == REPLY or is_whole):
                known.update(asked)
    sizes = Counter(thing for thing, _, _ in known)
    unreached, losses = demands.shares.keys() - sizes.keys(), {}
    for number, found in mistakes.items():
        wrong = spoiled[number] & known if (gravity := _gravity(found)) else set()
        stopped = (demands.by_case[name] for name in {p.case.name for p, d in found if d.derails})
        lost = unreached & {d[0] for places in stopped for asked in places.values() for d in asked}
        known -= wrong
        unreached -= lost
        unseen = math.fsum(demands.shares[thing] for thing in lost)
        share = math.fsum(demands.shares[thing] / sizes[thing] for thing, _, _ in wrong)
        losses[number] = max(gravity * share, LEAST_FOR_BEHAVIOUR) + unseen
    # What is left lies in cases that were given up after many timeouts.
    worst = max(losses, key=lambda number: losses[number])
    losses[worst] += math.fsum(demands.shares[thing] for thing in unreached)
    is_silent = all(play.recording.is_silent for play in plays if play.recording)
    if is_silent and any(text for asked in spoiled.values() for _, _, text in asked):
        losses[worst] = 1
    return sorted(losses.items(), key=lambda loss: -loss[1])


def _gravity(found: _Sightings) -> float:
    """Return how much of a message is lost where a mistake shows in it."""
    if all(_is_printed_instead(*each) for each in found):
        return 0.5
    changes = [each.change for _, each in found if each.change and not each.derails]
    if len(changes) < len(found) or any(d.cause.kind == "other-message" for _, d in found):
        return 1
    if all(change.cause.family == "digits" for change in changes):
        return 0
    if all(change.cause.formatting for change in changes):  # all is there, but not in its place
        return 0.5
    # Fixed text that is misspelt or put in other words is one cause, and keeps its values.
    [cause, *others] = {each.cause for _, each in found}
    is_reworded = cause.family in ("words", "lines") and all(map(_keeps_values, changes))
    return 0 if is_reworded and not others else 1


def _is_printed_instead(play: Play, each: Discrepancy) -> bool:
    """Whether a call prints the very value that it should return."""
    if each.cause.family != "call" or not play.recording:
        return False
    step, reply = play.transcript.exchanges[each.exchange], play.recording.replies[each.exchange]
    printed = decode(reply).strip()
    is_due = step.demand is not None and step.demand[1] in (printed, repr(printed))
    return is_due and bool(printed) and not step.output


def _keeps_values(change: Change) -> bool:
    """Whether other text stands in for the expected lines, with all their values in order."""
    sides = change.lines, change.printed
    wanted, printed = ([t.text for t in tokens_of(side) if t.mask == VALUE] for side in sides)
    is_text = bool(wanted) or all(line.has_words for side in sides for line in side)
    rest = iter(printed)
    return all(sides) and is_text and all(value in rest for value in wanted)


def _spoiled(demands: _Demands, found: _Sightings) -> Iterator[_Demand]:
    for play, each in found:
        stream = REPLY if each.stream in (ENDING, OTHER) else each.stream
        asked = demands.by_case[play.case.name].get((each.exchange, stream), ())
        step = play.transcript.exchanges[each.exchange]
        is_exact = stream != REPLY or isinstance(step.output, bytes)
        if each.spoils is None or (each.spoils and not is_exact) or not any(d[2] for d in asked):
            yield from asked
        else:
            yield from (asked[number] for number in each.spoils if number < len(asked))
        if each.derails:
            yield from _next_answers(demands, play, each.exchange)


def _next_answers(demands: _Demands, play: Play, exchange: int) -> Iterator[_Demand]:
    """Yield the answer that a program fails by going astray between two prompts."""
    places = demands.by_case[play.case.name]
    before, now = places.get((exchange - 1, REPLY), ())[-1:], places[exchange, REPLY]
    # Where it should only ask again, it is wrong for that one input, whatever is typed next.
    asks_again = now and [d[0] for d in before] == [d[0] for d in now]
    for (later, stream), asked in places.items():
        answers = [demand for demand in asked if demand[0] not in demands.asking]
        if later >= exchange and answers:
            answers = [(d[0], *now[0][1:]) for d in answers] if asks_again else answers
            yield from answers if (later, stream) != (exchange, REPLY) else ()
            return


def _demands_by_group(suite: Suite) -> list[tuple[Group, _Demands]]:
    groups = (pair for pair in suite.groups if pair[0].scoring is Scoring.BY_MISTAKE)
    return [(group, _demands(suite, names)) for group, names in groups]


def _demands(suite: Suite, names: Collection[str]) -> _Demands:
    """Share out the points among all that these cases ask for."""
    own = [case for case in suite.transcripts if case.graded and case.name in names]
    own = [case for case in own if case.points] or own
    cases = [(case, suite.derived(exchanges_by_case)[case.name]) for case in own]
    # Free prompts cannot be wrong, so they earn nothing.
    free = {t.strip() for case in own for t in FreeCase(case, suite.assignment.leniency).asked()}
    by_case = {}
    for case, exchanges in cases:
        places: dict[_Place, list[_Demand]] = {}
        after = ""  # the last call that answers nothing. The answers after it are its test
        for index, (step, each) in enumerate(zip(case.exchanges, exchanges, strict=True)):
            asked = [(after + _thing(line), each.typed, line.text) for line in each.lines]
            if pattern := getattr(step.output, "pattern", ""):
                asked = [(pattern, each.typed, pattern)]
            if step.demand:
                asked.append((after + step.demand[0], each.typed, step.demand[1] + "\n"))
            if isinstance(step, CallStep) and not asked:
                after = step.input.function
            places[index, REPLY] = asked
        last, typed = len(exchanges) - 1, exchanges[-1].typed
        for name, content in case.creates.items():
            lines = lines_of(decode(content[:LONGEST_ALIGNED]), exchanges[-1].values)
            places[last, name] = [(_thing(x), typed, x.text) for x in lines] or [(name, typed, "")]
        if not any(places.values()):  # it asks only for an ending
            places[last, REPLY] = [(f"status {case.status}", typed, "")]
        by_case[case.name] = places
    every = [d for places in by_case.values() for asked in places.values() for d in asked]
    shares = {thing: 0.0 for thing, _, _ in every}
    things = {thing for thing, _, text in every if text.strip() not in free} or set(shares)
    asking = _asking([exchanges for _, exchanges in cases])
    answers = things - asking
    for_asking = min(len(things & asking) / len(things), _MOST_FOR_ASKING) if answers else 1
    for part, share in (things & asking, for_asking), (answers, 1 - for_asking):
        shares |= {thing: share / len(part) for thing in part}
    return _Demands(by_case, shares, asking)


def _thing(line: Line) -> str:
    """Name the thing that a line is. Rows of a drawing are one if they have the same marks."""
    return "".join(sorted(set(line.masked) - {" "})) if line.is_drawn else line.message


def _asking(cases: Sequence[Sequence[Exchange]]) -> set[str]:
    """Return the things that a program could print without working anything out."""
    found: set[str] = set()
    before: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
    for each in (each for exchanges in cases for each in exchanges):
        found.update(_thing(line) for line in each.lines if looks_like_prompt(line.text))
        if each.prompt:
            found.update(map(_thing, [each.prompt] if each.history else each.lines))
            before[each.prompt.message].add(frozenset(line.text for line in each.lines))
    # A menu comes with its prompt every time, and a banner or a farewell in every case.
    whole = {frozenset(line.text for each in case for line in each.lines) for case in cases}
    varied = (sets for sets in (*before.values(), whole) if len(sets) > 1)
    fixed = {text for sets in varied for text in frozenset.intersection(*sets)}
    lines = (line for exchanges in cases for each in exchanges for line in each.lines)
    return found | {_thing(line) for line in lines if line.text in fixed}


# In a student's words, where the kind's own would not do.
_NAMES = {"number": "Wrong number", "keyword": "Wrong keyword", "other-message": "Wrong message"}


def _described(play: Play, discrepancy: Discrepancy) -> tuple[str, str]:
    """Return a name for what is wrong, and a sentence about it."""
    cause, change, index = discrepancy.cause, discrepancy.change, discrepancy.exchange
    name = _NAMES.get(cause.kind) or cause.kind.replace("-", " ").capitalize()
    if not change:
        assert play.recording
        step, channel = play.transcript.exchanges[index], channel_of(play.transcript)
        wrong = cause.family == "call" and channel.mismatch(step, play.recording, index, True)
        if wrong:
            return f"Mistake in {cause.place}", wrong.reason
        asked = decode(play.recording.replies[index - 1]).strip() if index else ""
        place = f" after {_quoted(asked.splitlines()[-1])}" if asked else ""
        return name, f"It happens{place} in the case {_quoted(play.case.name)}."
    if cause.kind == "order":
        return name, told(change)
    want, got = (side[0].text if side else "" for side in (change.lines, change.printed))
    if cause.family == "blank":
        return "Blank lines", "There is an extra one." if cause.actual else "One is missing."
    if cause.family == DRAWING and want == got:
        return "Wrong output", "Its rows are not in place."
    if cause.family in (DRAWING, "lines", "silence") or cause.kind == "other-message":
        lines = (want, got) if cause.family == DRAWING else (want.strip(), got.strip())
        return name if cause.kind in _OF_LINES else "Wrong output", _instead(*lines)
    texts = cause.expected, cause.actual
    pieces = [text.strip() for text in texts] if "".join(texts).strip() else texts
    return f"{name} in {_quoted(want.strip())}" if want else name, _instead(*pieces)


def _instead(want: str, got: str) -> str:
    if want and got:
        return f"It prints {_quoted(got)} where {_quoted(want)} is expected."
    return f"It leaves out {_quoted(want)}." if want else f"It adds {_quoted(got)}."


def _quoted(text: str) -> str:
    if not text.strip():
        return {" ": "a space", "\n": "a line break", "\t": "a tab"}.get(text, "some spacing")
    return f'"{shorten(escape_controls(text), _LONGEST_QUOTE)}"'


_MOST_TRIED_TOGETHER = 7  # concessions of which every subset is tried
_SPACING = Forgivable.SPACING.value
_NARROWER = Forgivable.TRAILING_SPACES.value, Forgivable.FINAL_NEWLINES.value


class _Part:
    """One program with its suite. Each rule's result gets its name, and any pardon."""

    def __init__(self, suite: Suite, program: ProgramResult, plays: Sequence[Play]) -> None:
        self.suite, self.settings, self.name = suite, suite.assignment, program.part
        by_name = {play.case.name: play for play in plays}
        self.plays = {c.name: by_name[c.name] for c in program.cases if c.name in by_name}
        groups = (names for group, names in suite.groups if group.scoring is Scoring.BY_MISTAKE)
        self.by_mistake = {name for names in groups for name in names}  # the cases scored so
        self.rules: list[tuple[Rule | None, RuleResult]] = []
        stated = list(self.settings.rules)
        for result in program.rules:
            if rule := next((each for each in stated if each.kind.value == result.rule), None):
                stated.remove(rule)
            named = replace(result, name=rule.name if rule else result.rule)
            names = (p.name for p in self.settings.pardons if named.cause(self.name).id in p.causes)
            pardon = next(names, "") if named.is_broken else named.pardon
            self.rules.append((rule, replace(named, pardon=pardon)))
        self.program = replace(program, rules=tuple(result for _, result in self.rules))

    @property
    def required(self) -> ProgramResult:
        """The program, less the cases and rules that are extra credit."""
        extra = [(group, names) for group, names in self.suite.groups if group.extra]
        cases = (c for c in self.program.cases if not any(c.name in names for _, names in extra))
        optional = {group.rule.name for group, _ in extra if group.rule}
        rules = (rule for rule in self.program.rules if rule.name not in optional)
        return replace(self.program, cases=tuple(cases), rules=tuple(rules))

    @cached_property
    def mistakes(self) -> dict[Cause, int]:
        return mistakes_of(self.suite, list(self.plays.values()))


@dataclass(frozen=True)
class _Concession:
    """Something that is forgiven, at a price: an allowance, a slip, or a pardon."""

    item: Item  # its cases are those that need it
    name: str  # by which cases, discrepancies and rules know it
    parts: frozenset[str]


_Refused = Collection[_Concession]  # those that are turned down


def unscored(assignment: Assignment, reason: str) -> Result:
    """Return the result for a failure of ours, which has no score."""
    return Result(Outcome.ERROR, reason, assignment.max_score)


def scored(
    suite: Suite,
    programs: Sequence[ProgramResult],
    own_rules: Sequence[RuleResult] = (),
    plays: Sequence[Play] = (),
) -> Result:
    """Score one program for each of the suite's. Manual items are left unmarked."""
    whole = suite.assignment
    parts = [_Part(*pair, plays) for pair in zip(suite.programs, programs, strict=True)]
    above = _Part(suite, ProgramResult(rules=tuple(own_rules)), ())  # what no one part can break
    programs, own_rules = tuple(part.program for part in parts), above.program.rules
    concessions = _concessions(whole, [*parts, above])

    def ledger(prices: Sequence[Item], refused: _Refused = ()) -> list[Item]:
        # What `spacing` forgives is not lost by turning down a narrower allowance.
        taken = (each for each in concessions if each.name == _SPACING and each not in refused)
        spaced = {part for each in taken for part in each.parts}
        refused = [c for c in refused if c.name not in _NARROWER or not c.parts <= spaced]
        earned = [item for part in parts for item in _group_items(part, refused)]
        earned += [
            Item(ItemKind.MANUAL, each.name, 0, each.points, part=each.part, is_unmarked=True)
            for each in whole.manual
        ]
        deductions = [item for part in parts for item in _mistake_items(part, refused)]
        deductions += [*prices, *(item for program in programs for item in program.charges)]
        deductions += _rule_items(whole, [above, *parts], refused)
        # A part's own deductions come first, so that one for the whole takes only what is left.
        return [*earned, *sorted(deductions, key=lambda item: not item.part)]

    prices = _prices(concessions, ledger)
    items = settled(ledger(prices))
    max_score = exact(sum(item.max_points for item in items))
    earned = total(item for item in items if item.kind is ItemKind.CASES)
    for_cases = [item for item in prices if item.cases]
    verdict, summary = _outcome(programs, own_rules, for_cases, earned, total(items))
    required = [p.required for p in parts if not all(group.extra for group, _ in p.suite.groups)]
    lesser, tally = _outcome(required, own_rules, for_cases, earned, total(items))
    if (verdict, lesser) == (Outcome.FAIL, Outcome.PASS):
        verdict, summary = lesser, f"{tally}; some extra credit is not earned"
    names = ", ".join(withheld(whole))
    remarks = (f"These points are left out, since their cases are all hidden: {names}.",)
    return Result(verdict, summary, max_score, items, programs, own_rules, remarks if names else ())


def _prices(
    concessions: Sequence[_Concession], ledger: Callable[[Sequence[Item], _Refused], list[Item]]
) -> list[Item]:
    """Charge no more than the student would lose by turning down any of the concessions.

    The score is then the best over all their subsets, so one more can never lower it.
    """

    @cache
    def score(refused: frozenset[_Concession], free: frozenset[_Concession] = frozenset()) -> float:
        items = ledger([each.item for each in concessions if each not in refused | free], refused)
        marked = (replace(i, points=i.max_points) if i.is_unmarked else i for i in items)
        return total(settled(marked))

    if not concessions:
        return []
    count = len(concessions)
    sizes = range(count + 1) if count <= _MOST_TRIED_TOGETHER else (0, count)
    refused = max((frozenset(s) for n in sizes for s in combinations(concessions, n)), key=score)
    while score(better := max((refused ^ {c} for c in concessions), key=score)) > score(refused):
        refused = better
    owed, prices = exact(score(frozenset(), refused) - score(refused)), []
    for each in concessions:
        cost = min(owed, each.item.cost or 0) if each in refused else each.item.cost or 0
        owed = exact(owed - cost) if each in refused else owed
        prices.append(replace(each.item, cost=cost))
    return prices


def withheld(assignment: Assignment) -> list[str]:
    """Return the groups and parts of which an export has no case, each with its points."""
    return [
        f"{_item_name(part.name * bool(assignment.parts), part, group)} ({group.points:g})"
        for part in assignment.programs
        for group in part.groups
        if group.is_withheld
    ]


def _item_name(part: str, assignment: Assignment, group: Group) -> str:
    is_all_of_it = not assignment.groups or group.name == part
    return part if part and is_all_of_it else _within(part, group.name)


def _counted(cases: Sequence[CaseResult]) -> list[CaseResult]:
    return [case for case in cases if case.graded or case.verdict is not Verdict.SKIPPED]


def _group_items(part: _Part, refused: _Refused) -> Iterator[Item]:
    """Yield each group's points. A program that earns none by its cases earns none by a rule."""
    items, program = list(_case_items(part, refused)), part.program
    broken = _breaches(part, refused)
    for (group, _), item in zip(part.suite.groups, items, strict=True):
        if group.rule and program.cases:
            left = total(settled([*items, *_mistake_items(part, refused)]))
            works = left or any(case.verdict is Verdict.PASS for case in program.cases)
            result = broken.get(group.rule)
            paid, note = _paid(part, result) if result else (group.points, "")
            note = f"{'Breaks' if result else 'Keeps'} {group.rule.name}. {note}"
            points, note = (paid, note) if works else (0, "No case earns any points.")
            item = replace(item, points=min(points, group.points), note=note.strip())
        extra = f"Extra credit, up to {group.points:g}. {item.note}"
        yield replace(item, max_points=0, note=extra) if group.extra else item


def _paid(part: _Part, broken: RuleResult) -> tuple[float, str]:
    """Return what the mistake that breaks a rule costs by failing cases, and a note on that."""
    failed, ran = broken.failed_cases, _counted(part.program.cases)
    paid = sum(item.cost or 0 for item in _mistake_items(part, ()) if failed >= {*item.cases})
    for group, names in part.suite.groups if failed else ():
        cases = [replace(c, verdict=Verdict.PASS) for c in ran if c.name in names]
        paid += _earned(group, cases, ()) - _earned(group, cases, failed)
    return rounded(paid), f"The same mistake costs {paid:g} in the cases." if paid else ""


def _case_items(part: _Part, refused: _Refused) -> Iterator[Item]:
    program, lost = part.program, {name for each in refused for name in each.item.cases}
    for group, names in part.suite.groups:
        cases = [case for case in _counted(program.cases) if case.name in names]
        name = _item_name(part.name, part.settings, group)
        note = _tally(cases) if cases else _why_none_ran(program)
        if group.scoring is not Scoring.WEIGHTED and any(case.failed for case in cases):
            is_strict = group.scoring is Scoring.ALL_OR_NOTHING
            note = f"{note}; all must pass" if is_strict else f"Before the mistakes below ({note})"
        points, held = _earned(group, cases, lost), tuple(case.name for case in cases)
        yield Item(ItemKind.CASES, name, points, group.points, note, part=program.part, cases=held)


def _earned(group: Group, cases: Sequence[CaseResult], lost: Container[str]) -> float:
    passed = [case for case in cases if case.verdict is Verdict.PASS and case.name not in lost]
    if cases and (len(passed) == len(cases) or group.scoring is Scoring.BY_MISTAKE):
        return group.points
    weight, earned = (sum(case.points for case in each) for each in (cases, passed))
    if group.scoring is Scoring.ALL_OR_NOTHING or not weight:
        return 0
    share = rounded(group.points * earned / weight)
    # A failure is never rounded away.
    return share if earned == weight or share < group.points else max(exact(share - 0.01), 0)


def _mistake_items(part: _Part, refused: _Refused) -> Iterator[Item]:
    if not part.by_mistake or not any(play.discrepancies for play in part.plays.values()):
        return
    names: dict[str, set[str]] = {}
    for each in refused:
        for case in each.item.cases:
            names.setdefault(case, set()).add(each.name)
    for item in charges(part.suite, part.plays, part.mistakes, names):
        yield replace(item, name=_within(part.name, item.name), part=part.name)


def _concessions(whole: Assignment, parts: Sequence[_Part]) -> list[_Concession]:
    """List what is forgiven: once for each part, or once in all if it is stated above them."""
    users: dict[tuple[str, float, str], tuple[set[str], list[str]]] = {}
    slips: list[_Concession] = []
    for part in parts:
        settings, program = part.settings, part.program
        needs = {case.name: set(case.forgiven) for case in program.cases}
        for name in part.by_mistake & part.plays.keys():
            found, replies = part.plays[name].discrepancies, part.plays[name].replies_in_step()
            needs[name].update(n for d in found if d.exchange < replies for n in d.forgiven_by)
        for each in settings.leniency + settings.pardons:
            cases = [name for name, needed in needs.items() if each.name in needed]
            is_used = cases or any(rule.pardon == each.name for rule in program.rules)
            if is_used and each.name != Forgivable.SLIPS.value:
                scope = "" if each in whole.leniency else program.part
                owners, names = users.setdefault((each.name, each.deduction, scope), (set(), []))
                owners.add(program.part)
                names += cases
        slips += _slips(settings, program)
    return [
        _Concession(_deduction(f"Forgiven: {name}", scope, cost, cases), name, frozenset(owners))
        for (name, cost, scope), (owners, cases) in users.items()
    ] + slips


def _slips(settings: Assignment, program: ProgramResult) -> Iterator[_Concession]:
    price = allowance.deduction if (allowance := allowance_for_slips(settings.leniency)) else 0
    for slip in program.slips:
        place = "a hidden case" if slip.hidden else f"{slip.edits[0].file}:{slip.edits[0].line}"
        cases = [case.name for case in program.cases if case.name in slip.cases]
        item = _deduction(f"Forgiven: a slip in {place}", program.part, price, cases)
        if slip.is_refuted:  # at this price it is always turned down, and costs what failing would
            name = _within(program.part, f"Not forgiven: the text in {place}")
            item = replace(item, name=name, cost=settings.max_score)
        yield _Concession(item, Forgivable.SLIPS.value, frozenset([program.part]))


def _deduction(name: str, part: str, cost: float = 0, cases: Sequence[str] = ()) -> Item:
    name = _within(part, name)
    return Item(ItemKind.DEDUCTION, name, part=part, cost=rounded(cost), cases=tuple(cases))


def _breaches(part: _Part, refused: _Refused) -> dict[Rule, RuleResult]:
    unforgiven = {each.name for each in refused if part.name in each.parts}
    return {rule: r for rule, r in part.rules if rule and (r.is_broken or r.pardon in unforgiven)}


def _rule_items(whole: Assignment, parts: Sequence[_Part], refused: _Refused) -> Iterator[Item]:
    """Charge each broken rule. One for all parts is charged once, unless it has no deduction."""
    broken = {}
    for part in parts:
        for rule, result in _breaches(part, refused).items():
            is_shared = rule in whole.rules and rule.deduction is not None
            # A part that never ran has lost all its points, and must not cost the others any.
            scope = "" if is_shared and part.program.cases else part.name
            broken[rule, scope] = _paid(part, result)
    for (rule, scope), (paid, note) in broken.items():
        name, cause = f"Broken rule: {rule.name}", Cause.of("rule", rule.name, part=scope).id
        cost = EVERYTHING if rule.deduction is None else rounded(max(rule.deduction - paid, 0))
        note = "Breaking this rule scores 0." if rule.deduction is None else note
        if not rule.is_group:
            yield replace(_deduction(name, scope), cost=cost, note=note, cause=cause)


def _within(part: str, text: str) -> str:
    return f"{part}: {text}" if part else text


def _outcome(
    programs: Sequence[ProgramResult],
    own_rules: Sequence[RuleResult],
    forgiven: Sequence[Item],
    earned: float,
    score: float,
) -> tuple[Outcome, str]:
    cases = _counted([case for program in programs for case in program.cases])
    if errors := [_within(program.part, program.error) for program in programs if program.error]:
        return Outcome.ERROR, errors[0]
    if unjudged := sum(case.verdict is Verdict.ERROR for case in cases):
        return Outcome.ERROR, f"{counted(unjudged, 'case')} could not be judged"
    faults = [_within(p.part, _why_none_ran(p)) for p in programs if not p.cases]
    if len(problems := {program.problem for program in programs}) == 1 and all(problems):
        faults = list(problems)  # such as an empty submission, which no one part is to blame for
    if not cases and faults:
        return Outcome.FAIL, "; ".join(faults)
    if not cases:
        return Outcome.ERROR, "no graded case was run"
    tally = _tally(cases)
    if forgiven and earned:
        cost = exact(sum(item.cost or 0 for item in forgiven))
        tally += ", some by leniency" + f", at a cost of {cost:g}" * bool(cost)
    rules = [*own_rules, *(rule for program in programs if program.cases for rule in program.rules)]
    broken = dict.fromkeys(rule.rule for rule in rules if rule.is_broken)
    unchecked = dict.fromkeys(rule.rule for rule in rules if not rule.checked)
    if any(slip.is_refuted for program in programs for slip in program.slips):
        faults.append("a case that is not shown rules out a slip")
    passed = not faults and not broken and all(case.verdict is Verdict.PASS for case in cases)
    summary = "; ".join([*[f"breaks {' and '.join(broken)}"] * bool(broken), *faults, tally])
    if unchecked and (passed or score):  # then it is the instructor's to settle
        return Outcome.ERROR, f"{' and '.join(unchecked)} could not be checked; {summary}"
    return Outcome.PASS if passed else Outcome.FAIL, summary


def _why_none_ran(program: ProgramResult) -> str:
    has_failed = program.build and not program.build.ok
    return program.error or program.problem or ("the build failed" if has_failed else "not run")


def _tally(cases: Sequence[CaseResult]) -> str:
    passed = sum(case.verdict is Verdict.PASS for case in cases)
    if passed == len(cases):
        return f"{passed} of {counted(len(cases), 'case')} passed"
    failed = sum(case.failed for case in cases)
    skipped = len(cases) - passed - failed
    rest = f", and {skipped} more not run" if skipped else ""
    return f"{failed} of {counted(len(cases), 'case')} failed{rest}"
