"""One program's causes: those that staff pardon, those that come of one mistake, and the evidence.

A cause's key holds only what one reply shows. So a wrong index is as many causes as it has wrong
answers, and a wrong decision may spoil later replies. They are shown and charged together.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice

from letterproof.channels import channel_of
from letterproof.channels.base import Unrecordable
from letterproof.channels.screen import without_wrong_colour
from letterproof.model.assignment import Leniency, Pardon, Suite
from letterproof.model.results import CaseResult, Cause, Evidence, Verdict, connected, easiest_first
from letterproof.model.text import decode, encode, spliced
from letterproof.model.transcript import End, Ending
from letterproof.score.alignment import align
from letterproof.score.discrepancies import ENDING, OTHER, REPLY, STDERR, Discrepancy, Finder, Play
from letterproof.score.matching import PatternTooSlow
from letterproof.score.tokens import DRAWING
from letterproof.score.verdict import first_difference, judge, pattern_error
from letterproof.score.wording import Wording, exchanges_by_case, wordings

_MOST_ROUNDS = 20  # of pardons; a screen shows its wrong colours one at a time
_MOST_EXAMPLES = 8
_LABEL = re.compile(r"\w+:(?=.*\S)")
_ENDING = 2  # tokens by which the end of a line is known
_Sighting = tuple[Play, Discrepancy]


def compared(
    suite: Suite, plays: Iterable[Play], part: str = "", *, is_reference: bool = False
) -> list[Play]:
    """Give each play its discrepancies and causes. A reference is forgiven nothing."""
    leniency = () if is_reference else suite.assignment.leniency
    plays = [replace(play, leniency=leniency) for play in plays]
    finder = Finder(suite, plays, part)
    plays = [_with_discrepancies(play, finder) for play in plays]
    if suite.assignment.pardons and not is_reference:
        plays = _pardoned(suite, plays, finder)
    # A cause is told as it shows most simply, and is formatting only if it always is.
    told = {cause: each.cause for cause, (_, each) in _simplest(plays).items()}
    for cause in {d.cause for play in plays for d in play.unforgiven() if not d.cause.formatting}:
        told[cause] = replace(told[cause], formatting=False)
    for number, play in enumerate(plays):
        if causes := tuple(dict.fromkeys(told[each.cause] for each in play.unforgiven())):
            plays[number] = replace(play, case=replace(play.case, causes=causes))
    return plays


def _simplest(plays: Iterable[Play]) -> dict[Cause, _Sighting]:
    """Return the simplest of the places where each cause first counts in a case."""
    seen: defaultdict[Cause, list[_Sighting]] = defaultdict(list)
    for play in plays:
        firsts = {each.cause: each for each in reversed(play.unforgiven())}
        for each in reversed(firsts.values()):
            seen[each.cause].append((play, each))
    return {cause: min(own, key=_simplicity) for cause, own in seen.items()}


def _simplicity(sighting: _Sighting) -> tuple[bool, bool, int, int]:
    """Sort what a student may see first, and then what takes least typing."""
    play, discrepancy = sighting
    steps = play.transcript.exchanges[: discrepancy.exchange + 1]
    keys = sum(len(step.input) for step in steps if isinstance(step.input, bytes))
    return play.case.hidden, not play.case.failed, discrepancy.exchange, keys // 20


def _with_discrepancies(play: Play, finder: Finder) -> Play:
    case = play.case
    is_exact = case.verdict is Verdict.PASS and not case.forgiven
    if not play.recording or is_exact or case.verdict is Verdict.ERROR:
        return play
    try:
        return replace(play, discrepancies=finder.find(play))
    except PatternTooSlow:
        return replace(play, case=pattern_error(play.transcript))


def consequences(suite: Suite, plays: Sequence[Play]) -> dict[Cause, Cause]:
    """Map each cause that follows from a wrong decision to that decision.

    Such a cause shows only ever after the decision, in a message that is right elsewhere.
    """
    after: dict[Cause, set[Cause]] = {}
    messages: dict[Cause, str] = {}
    for play in plays:
        decisions: set[Cause] = set()
        for each in play.in_step:
            cause, is_drawn = each.cause, DRAWING in each.cause.key
            is_decision = cause.kind == "other-message" or (cause.family == "lines" and is_drawn)
            shows_state = is_decision or cause.family in (DRAWING, "value")
            if each.change and shows_state and not cause.formatting:
                after[cause] = after.get(cause, decisions) & decisions
                messages[cause] = "".join(line.message for line in each.change.lines[:1])
            if each.exchange and is_decision:
                decisions = decisions | {cause}
    right = _right_messages(suite, plays) if any(after.values()) else set()
    return {
        cause: min(decisions, key=lambda decision: (bool(after[decision]), decision.key))
        for cause, decisions in after.items()
        if decisions and messages[cause] in right
    }


def _right_messages(suite: Suite, plays: Sequence[Play]) -> set[str]:
    """Return the messages that the program gets right somewhere, but for their formatting."""
    right = {""}
    for play in plays:
        wrong = {each.exchange for each in play.in_step if not each.cause.formatting}
        reached = suite.derived(exchanges_by_case)[play.case.name][: play.replies_in_step()]
        right |= {x.message for n, each in enumerate(reached) if n not in wrong for x in each.lines}
    return right


def _pardoned(suite: Suite, plays: list[Play], finder: Finder) -> list[Play]:
    pardons = sorted(suite.assignment.pardons, key=lambda each: -each.deduction)

    def covering(found: Iterable[_Sighting]) -> dict[Cause, str]:
        seen: defaultdict[Cause, dict[str, str]] = defaultdict(dict)
        for play, each in found:
            if any(each.cause.id in pardon.causes for pardon in pardons):
                seen[each.cause].update([play.example(each)])
        return {
            cause: pardon.name
            for cause, printed in seen.items()
            for pardon in pardons  # the cheapest holds
            if cause.id in pardon.causes and _fits(pardon, printed, plays)
        }

    names = covering((play, each) for play in plays for each in play.discrepancies)
    names = {c: names[d] for c, d in consequences(suite, plays).items() if d in names} | names
    done = []
    for play in plays:
        marked, accepted, found = list[Discrepancy](), play, play.discrepancies
        for _ in range(_MOST_ROUNDS):
            own = [_marked(each, names) for each in found]
            marked += own
            if not (due := [new for new, old in zip(own, found, strict=True) if new is not old]):
                break
            accepted = _accepting(accepted, due)
            if not accepted.case.failed or not all(each.forgiven_by for each in own):
                break
            found = finder.find(accepted)
            names |= covering((play, each) for each in found if each.cause not in names)
        done.append(_as_pardoned(play, accepted.case, marked) if accepted is not play else play)
    return done


def _fits(pardon: Pardon, printed: dict[str, str], plays: Sequence[Play]) -> bool:
    """Whether the program prints what staff saw, in those cases that are still in the suite."""
    inputs = {history for play in plays for history in play.transcript.histories}
    return not pardon.examples or any(
        all(printed.get(place, text) == text for place, text in example.items())
        and (printed.keys() & example or not any(p.split(":")[0] in inputs for p in example))
        for example in pardon.examples
    )


def _marked(each: Discrepancy, names: dict[Cause, str]) -> Discrepancy:
    is_due = each.cause in names and each.is_forgivable and not each.forgiven_by
    return replace(each, forgiven_by=(names[each.cause],)) if is_due else each


def _as_pardoned(play: Play, judged: CaseResult, marked: list[Discrepancy]) -> Play:
    """Give the play its verdict after the pardons. A pass still shows its first difference."""
    case = play.case if play.case.verdict is Verdict.SKIPPED else judged
    if case.verdict is Verdict.PASS:
        names = tuple(dict.fromkeys(name for each in marked for name in each.forgiven_by))
        passed = replace(play.case, verdict=Verdict.PASS, reason="", forgiven=names)
        # Or else a template's blank has taken in what is not forgiven.
        case = passed if all(each.forgiven_by for each in marked) else play.case
    return replace(play, case=case, discrepancies=tuple(marked))


def _accepting(play: Play, accepted: Iterable[Discrepancy]) -> Play:
    """Judge the play again, as if its transcript had expected these discrepancies."""
    assert play.recording
    transcript, recording, uncaught = play.transcript, play.recording, play.uncaught
    steps, creates = list(transcript.exchanges), dict(transcript.creates)
    for (index, stream), group in groupby(accepted, lambda each: (each.exchange, each.stream)):
        own = list(group)
        if stream == ENDING:
            ending = Ending.WAITING if transcript.end is End.WAITS else Ending.EXITED
            replies = *recording.replies[:-1], (play.texts(index, REPLY) or recording.replies)[-1]
            recording = replace(recording, replies=replies, ending=ending, status=transcript.status)
            uncaught = None
        elif stream == OTHER and own[0].cause.kind == "colour":
            recording = without_wrong_colour(steps[index], recording, index) or recording
        elif stream == OTHER:
            with suppress(Unrecordable):
                steps[index] = channel_of(transcript).rerecorded(steps[index], recording, index)
        elif not (texts := play.texts(index, stream)):
            creates.pop(stream, None)
            if stream == REPLY:
                steps[index] = replace(steps[index], output=recording.replies[index])
        elif stream in (REPLY, STDERR):
            field = {REPLY: "output", STDERR: "stderr"}[stream]
            steps[index] = replace(steps[index], **{field: _spliced(*texts, own)})
        else:
            creates[stream] = _spliced(*texts, own)
    expecting = replace(transcript, steps=tuple(steps), creates=creates)
    case = judge(expecting, recording, play.limits, play.leniency, uncaught)
    if case.step:
        case = replace(case, step=transcript.step_number(case.exchange))
    return Play(expecting, case, recording, play.limits, uncaught, leniency=play.leniency)


def _spliced(base: bytes, other: bytes, found: list[Discrepancy], *, mends: bool = False) -> bytes:
    """Return the expected text with these changes made; or, if it `mends`, the reverse."""
    source, changes = decode(other), (each.change for each in found if each.change)
    spans = ((c.actual, c.expected) if mends else (c.expected, c.actual) for c in changes)
    return encode(spliced(decode(base), ((*old, source[slice(*new)]) for old, new in spans)))


def mistakes_of(suite: Suite, plays: Sequence[Play]) -> dict[Cause, int]:
    """Number each cause by its mistake. What is forgiven has no bearing on that."""
    links: list[tuple[object, object]] = list(consequences(suite, plays).items())
    at_prompts: defaultdict[object, dict[str, Cause]] = defaultdict(dict)
    places: defaultdict[Cause, set[object]] = defaultdict(set)
    messages: dict[Cause, str] = {}
    for play in plays:
        wording = suite.derived(wordings)[play.case.hidden]
        for cause, each in {each.cause: each for each in reversed(play.in_step)}.items():
            links += [(cause, sign) for sign in _signs(each, wording)]
            asked = play.transcript.exchanges[each.exchange].demand
            if cause.family == "call" and asked:
                links.append((cause, ("call", asked[0], cause.formatting)))
            lines = each.change.lines if each.change else ()
            prompt = suite.derived(exchanges_by_case)[play.case.name][each.exchange].prompt
            if prompt and cause.formatting and lines == (prompt,):
                at_prompts[cause.key[2:]][prompt.message] = cause
            if cause.family == "value" and lines:
                places[cause].add((play.transcript.histories[each.exchange], each.stream))
                messages[cause] = lines[0].message
    # Values that are right for some inputs, and all wrong for the same others, go wrong together.
    right = _right_messages(suite, plays) if len(places) > 1 else set()
    links += [(c, frozenset(where)) for c, where in places.items() if messages[c] in right]
    # The same slip in every prompt is in the one function that asks.
    for edit, causes in at_prompts.items():
        if causes.keys() >= suite.derived(wordings)[False].prompts:
            links += [(cause, edit) for cause in causes.values()]
    every = dict.fromkeys(each.cause for play in plays for each in play.discrepancies)
    leaders, numbers = connected(links), dict[object, int]()
    return {c: numbers.setdefault(leaders.get(c, c), len(numbers)) for c in every}


def _signs(discrepancy: Discrepancy, wording: Wording) -> Iterator[tuple[object, ...]]:
    """Yield what a cause shares with the others of its mistake."""
    cause, change, family = discrepancy.cause, discrepancy.change, discrepancy.cause.family
    if not change:
        yield *cause.key[:2], cause.formatting
        return
    wanted, printed = (side[0].message if side else "" for side in (change.lines, change.printed))
    line = change.lines[0] if change.lines else None
    if line and wording.is_computed(line):
        yield "computed", *(cause.key[2:] if cause.formatting else ())
    if line and not cause.formatting and (label := _LABEL.match(line.text)):
        yield "label", label[0]
    if cause.formatting:
        if family == "letter-case":
            yield cause.key[:2]
        if family == "marks" and cause.key[2] == "\n" and cause.key[3]:  # a list, all on one line
            yield "joined", cause.key[3]
        # One literal may start with a value, as in "Monday is a weekday."
        words = wanted.split()
        if cause.family == "marks" and cause.key[1].endswith("(end)") and len(words) > _ENDING:
            yield "literal", *cause.key[2:], *words[-_ENDING:]
    elif not any(line.has_words for line in (*change.lines, *change.printed)):
        yield ("picture",)
    elif change.cause.formatting:
        yield "layout", family
    elif family in ("value", "digits"):
        yield family, wanted if family == "value" else ""
    elif family == "words" and cause.kind != "other-message":
        yield "slot", cause.key[1]
    else:
        choice = cause.key[3:] if family == "lines" and any(cause.key[3:]) else ()
        yield "swap", frozenset((wanted, printed)), choice
        yield from (("instead of", wanted, choice),) if wanted else ()
        yield from (("instead", printed, choice),) if printed else ()
        if family == "words" or len(wanted.split()) == len(printed.split()) == 1:
            yield "slot", cause.key[1] if family == "words" else "(0)"


def evidence_of(
    suite: Suite, plays: Sequence[Play], leniency: Leniency
) -> list[tuple[Evidence, Play]]:
    """Return the simplest sighting of each cause, with a play that fails first just there."""
    numbers, shown = mistakes_of(suite, plays), []
    for cause, (play, first) in _simplest(plays).items():
        told = next((each for each in play.case.causes if each == cause), cause)
        case, isolated = _isolated(replace(play, leniency=leniency), first)
        # Two programs with such a cause may be wrong for other inputs, or by other values.
        is_open = told.family in ("value", "pattern", DRAWING) or told.kind == "other-message"
        seen = ((p, d) for p in plays for d in [d for d in p.unforgiven() if d.cause == cause][:2])
        example = dict(p.example(d) for p, d in islice(seen, _MOST_EXAMPLES)) if is_open else {}
        is_first = first is play.unforgiven()[0] and play.case.failed
        evidence = Evidence(replace(case, causes=(told,)), numbers[cause], is_first, example)
        shown.append((evidence, isolated))
    return shown


def _isolated(play: Play, target: Discrepancy) -> tuple[CaseResult, Play]:
    """Return the case as it is shown for one discrepancy, and a play that first fails there."""
    place = play.discrepancies.index(target)
    earlier, later = play.discrepancies[:place], play.discrepancies[place + 1 :]
    isolated = _accepting(play, earlier) if earlier or not play.case.failed else play
    case = isolated.case if isolated.case.failed else play.case
    lines = target.change.lines if target.change else ()
    apart = (d for d in later if d.cause != target.cause and d.change and d.change.lines != lines)
    where = target.exchange, target.stream
    others = [each for each in (*earlier, *apart) if (each.exchange, each.stream) == where]
    texts = play.texts(*where) if others else None
    if texts and case.difference and not case.difference.is_screen:
        # The student's other mistakes are shown in their own place.
        texts = texts[0], _spliced(texts[1], texts[0], others, mends=True)
        case = replace(case, difference=first_difference(*texts), compared=texts)
    return case, isolated


def group_by_cause(cases: Iterable[CaseResult]) -> list[list[CaseResult]]:
    """Group the failed cases by the cause of the first difference, from the cases alone."""
    groups: dict[object, list[CaseResult]] = {}
    for case in cases:
        if case.failed and (difference := case.difference):
            changes = () if difference.is_pattern else align(difference.expected, difference.actual)
            key = changes[0].cause if changes else case.reason
            groups.setdefault((case.verdict, key), []).append(case)
    return [easiest_first(group) for group in groups.values()]
