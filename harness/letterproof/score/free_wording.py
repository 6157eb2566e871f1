"""`prompts` and `phrasing`: what a step expects, restated in the program's own words.

As with a filled template, the result is plain text that differs from the output only where the
output is wrong. So verdicts, differences and pardons treat it as any `output`.

A prompt is known by its place: it ends a reply, or on pipes it opens a line. The sample's is left
out, and the program is right if it is right without any one text that could be its own.

Under `phrasing`, two texts are compared by their numbers and keywords alone.
What was typed may be repeated or left out. But an answer can be a typed value too, as a median
is, and no choice among the typed values may pass for a repetition. The suite's cases together
show which a number is; where they are too few, its own line decides.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import groupby, islice, pairwise, zip_longest
from typing import NamedTuple

from letterproof.channels import channel_of
from letterproof.channels.base import expected_field
from letterproof.model.assignment import Assignment, Forgivable, Leniency, Suite, free_wording
from letterproof.model.errors import InputError
from letterproof.model.files import shown
from letterproof.model.results import Cause
from letterproof.model.text import (
    decode,
    encode,
    looks_like_prompt,
    shorten,
    spliced,
    without_numbers,
)
from letterproof.model.transcript import End, Expected, Template, Transcript
from letterproof.score.alignment import Change, Span, is_same_number, quote, shared_places
from letterproof.score.matching import accepts
from letterproof.score.tokens import WORD, Line, lines_of

Value = Decimal | str

# All up to a mark, though not the colon of a time.
_LABEL = re.compile(r"[^\n:?>]{0,200}(?!(?<=\d):\d)[:?>]+[ \t]*\n?")
_SENTENCE_END, _CLAUSE_END = re.compile(r"[.!]\s+(?=\S)"), re.compile(r"[.!?,;]\s+(?=\S)")
_NUMBER = (
    r"(?:(?<![\w)-])-\$?)?(?:\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d{1,3})?"
)
_MOST_CHANGES = 200
_MOST_READINGS = 20
_VALUES_OF_AN_ECHO = 3  # with fewer, a minimum may come from the same place by chance


class Item(NamedTuple):
    """A number or a keyword in a text."""

    start: int
    text: str
    value: Value
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def _places(items: Sequence[Item], text: str) -> dict[Item, str]:
    """Name each item's place in a way that holds in every case: its message, and its rank there."""
    lines = text.split("\n")
    return {
        item: f"{rank} {message}"
        for line, own in groupby(items, lambda item: item.line)
        for message in [quote(without_numbers(lines[line]).strip())]
        for rank, item in enumerate(own)
    }


@dataclass(frozen=True)
class Typed:
    """The numbers and keywords that a program has been given."""

    every: Mapping[Value, set[int]]  # where each came, counted from either end
    data: Sequence[Item]  # those since its last answer, less a first line that counts the others
    is_last: bool  # nothing more will be typed

    def answers(
        self, items: Sequence[Item], text: str, echoes: set[Item], results: set[Item]
    ) -> Sequence[Item]:
        """Return the items of the expected text that are more than a repetition."""
        own = {item for item in items if item.value not in self.every}
        # A count of turns may equal an earlier guess by chance.
        own |= {item for item in results if all(item.value != i.value for i in self.data)}
        # In a list of numbers that are worked out, as in 1 2 3, a typed one is worked out too.
        for pair in pairwise(items):
            gap, before = text[pair[0].end : pair[1].start], text[pair[0].start - 1 : pair[0].start]
            is_list = not gap.strip(" ,\t") or (gap == "\n" and before in "\n")
            are_numbers = not any(isinstance(item.value, str) for item in pair)
            if is_list and are_numbers and any(i.value not in self.every for i in pair):
                own.update(pair)
        rest = _less([item for item in items if item not in own], self.data)
        # A line with only some of the data chooses among them, as a minimum does.
        lines, data = {item.line for item in own}, {item.value for item in self.data}
        for item in (item for item in rest if item.value in data and item not in echoes):
            if item in results or (item.line not in lines and len(data) > 1):
                own.add(item)
        return sorted(own) or rest or (items if self.is_last else ())

    def is_repeated(
        self, extra: Sequence[Item], answers: Sequence[Item], *sides: Sequence[Item]
    ) -> bool:
        """Whether the values that are printed beside the answers only repeat what was typed."""
        rivals, shown = (Counter(item.value for item in each) for each in (self.data, extra))
        due = {item.value for item in answers}
        # To print some rivals of a typed answer is to give several answers.
        is_choice = rivals.keys() & due and (rivals & shown).keys() - due
        if shown.keys() - self.every.keys() or (is_choice and rivals - shown):
            return False
        # Nor may one typed value take the place of another, as a wrong minimum does.
        typed = ([item for item in side if item.value in self.every] for side in sides)
        fewer, more = sorted((_less(items, self.data) for items in typed), key=len)
        return len(_less(more, fewer)) == len(more) - len(fewer)


def _less(
    items: Sequence[Item], part: Sequence[Item], is_met: Callable[[Item, Item], bool] | None = None
) -> Sequence[Item]:
    """Return the items less the part, or all of them unless they hold all of it in order."""
    rest, met = [], 0
    for item in items:
        due = part[met] if met < len(part) else None
        if due and (due.value == item.value or (is_met and is_met(due, item))):
            met += 1
        else:
            rest.append(item)
    return rest if met == len(part) else items


@dataclass(frozen=True)
class Phrasing:
    """What counts in a text."""

    keywords: tuple[str, ...]
    tolerance: Decimal = Decimal(0)
    echoes: tuple[str, ...] = ()  # as in Allowance
    results: tuple[str, ...] = ()

    def items(self, text: str) -> list[Item]:
        """Return the numbers and the keywords, of which the longest wins."""
        longest_first = sorted(self.keywords, key=len, reverse=True)
        words = "|".join(r"\s+".join(map(re.escape, each.split())) for each in longest_first)
        items, line, done = [], 0, 0
        for found in re.finditer(rf"(?i)(?<!\w)({words or '(?!)'})(?!\w)|{_NUMBER}", text):
            line, done = line + text.count("\n", done, found.start()), found.start()
            word = " ".join(found[0].casefold().split())
            value = word if found[1] else Decimal(re.sub("[$,]", "", word))
            items.append(Item(done, found[0], value, line))
        return items

    def keywords_in(self, text: str) -> list[Item]:
        """Return the items that are keywords."""
        return [item for item in self.items(text) if isinstance(item.value, str)]

    def compare(
        self, expected: str, wanted: str, actual: str, printed: str, typed: Typed
    ) -> tuple[str, tuple[Change, ...]]:
        """Return the output as it should have been, and the changes that lead back to it.

        `wanted` and `printed` are the two texts, with spaces in place of their prompts.
        """
        stated, given = self.items(wanted), self.items(printed)
        named = _places(stated, wanted)
        echoes = {item for item in stated if named[item] in self.echoes}
        results = {item for item in stated if named[item] in self.results}
        answers = typed.answers(stated, wanted, echoes, results)
        extra = _less(given, answers, self._is_met)
        # Where every repetition is known for one, any other may take its place.
        unsure = () if echoes.union(answers).issuperset(stated) and echoes else stated
        has_answers = len(extra) + len(answers) == len(given)
        if has_answers and typed.is_repeated(extra, answers, unsure, given):
            return actual, ()
        # A missing answer goes before the next prompt, if there is to be one.
        end = len((actual if typed.is_last else printed).rstrip())
        both = answers, _less(given, typed.data)
        faults = [*self._faults(*both, typed.every, end)]
        shown = faults or [*self._faults(stated, given, (), end)]
        mended, changes = _mended(expected, actual, shown)
        # With the numbers in order, and the keywords too, nothing is missing and nothing extra.
        sides = (sorted(side, key=lambda item: isinstance(item.value, str)) for side in both)
        if faults and all(w and g and self._is_met(w, g) for w, g in zip_longest(*sides)):
            due = quote(", ".join(item.text for item in answers))
            changes = tuple(replace(c, cause=Cause(("order",), "order", due)) for c in changes)
        return mended, changes

    def _is_met(self, wanted: Item, given: Item) -> bool:
        if isinstance(wanted.value, str) or isinstance(given.value, str):
            return wanted.value == given.value
        is_inexact = re.search("[.eE]", wanted.text) and len(given.text) < 1000
        is_near = is_inexact and abs(wanted.value - given.value) <= self.tolerance
        return wanted.value == given.value or bool(is_near)

    def _faults(
        self, wanted: Sequence[Item], given: Sequence[Item], typed: Collection[Value], end: int
    ) -> Iterator[tuple[Item | None, Item]]:
        """Pair each wrong item with the right one. For a missing item, the given one is empty."""
        same = shared_places(*([item.value for item in side] for side in (wanted, given)))
        for (one, other), ends in pairwise([(-1, -1), *same, (len(wanted), len(given))]):
            due, found = wanted[one + 1 : ends[0]], given[other + 1 : ends[1]]
            wrong = [item for item in found if item.value not in typed]
            kinds = {type(item.value) for item in due}
            if len(wrong) < len(due):  # then a typed value was meant for an answer
                picks = [i for i in found if i.value in typed and type(i.value) in kinds]
                wrong = sorted(wrong + picks[len(wrong) - len(due) :])
            nothing = Item(given[ends[1]].start if ends[1] < len(given) else end, "", "", 0)
            for want, got in zip_longest(due, wrong):
                if not (want and got and self._is_met(want, got)):
                    yield want, got or nothing


def _mended(
    expected: str, actual: str, faults: Sequence[tuple[Item | None, Item]]
) -> tuple[str, tuple[Change, ...]]:
    """Put the faults right. A change's lines are the transcript's, so all students share causes."""
    text, done, changes = "", 0, []
    sides = lines_of(expected), lines_of(actual)
    for want, got in islice(faults, _MOST_CHANGES):
        text, done = text + actual[done : got.start], got.end
        piece = want.text if want else ""
        if not got.text:
            is_before = actual[done : done + 1].strip()
            piece = f"{piece} " if is_before else f" {piece}" if text else piece
        lines = _line_at(sides[0], want.start) if want else ()
        spans = (len(text), len(text + piece)), (got.start, got.end)
        printed = _line_at(sides[1], got.start) if got.text else ()
        changes.append(Change(_cause(want, got, lines), *spans, lines, printed))
        text += piece
    return text + actual[done:], tuple(changes)


def _line_at(lines: Sequence[Line], at: int) -> tuple[Line, ...]:
    return (lines[bisect_right(lines, at, key=lambda line: line.start) - 1],)


def _cause(want: Item | None, got: Item, lines: Sequence[Line]) -> Cause:
    kind = "keyword" if isinstance((want or got).value, str) else "number"
    texts = quote(want.text if want else ""), quote(got.text)
    if not want:
        return Cause(("extra", kind), f"extra-{kind}", *texts)
    family = "digits" if is_same_number(*texts) else "value"
    key = family, lines[0].message, kind, "" if got.text else "missing"
    return Cause(key, kind if got.text else f"missing-{kind}", *texts, quote(lines[0].masked))


def told(change: Change) -> str:
    """Say in a sentence which number or keyword is wrong."""
    cause, noun = change.cause, change.cause.kind.rpartition("-")[2]
    if cause.kind == "order":
        return f"These must come in this order: {cause.expected}."
    if not change.lines:
        return f'The {noun} "{cause.actual}" is not expected here.'
    fault = f'is expected in place of "{cause.actual}"' if cause.actual else "is missing"
    line = shorten(change.lines[0].text.strip(), 100)
    return f'The {noun} "{cause.expected}" {fault}, as in "{line}".'


@dataclass(frozen=True)
class Restated:
    """What one reply should have been."""

    expected: Expected
    changes: tuple[Change, ...] | None = None  # under `phrasing`: each wrong number and keyword


def restated(transcript: Transcript, index: int, reply: bytes, leniency: Leniency) -> Restated:
    """Return what the exchange expects, with all that is free taken from the reply."""
    stated = transcript.exchanges[index].output
    if stated == reply or isinstance(stated, re.Pattern) or not free_wording(leniency, transcript):
        return Restated(stated)
    case, printed = FreeCase(transcript, leniency), decode(reply)
    text, readings = case.text(index), case.readings(index, printed)
    if not case.is_rephrased or isinstance(stated, Template):
        answers = _without(text, case.prompts(index))
        options = [_with_prompts(stated, answers, printed, spans) for spans in readings]
        right = (each for each in options if accepts(each, reply, leniency))
        return Restated(next(right, None) or max(options, key=lambda o: _agreement(o, printed)))
    wanted, typed, said = case.answers(index), case.typed(index), case.said(index, printed)
    blanked = (_blanked(said, spans) for spans in readings)
    found = (case.phrasing.compare(text, wanted, printed, each, typed) for each in blanked)
    mended, changes = min(found, key=lambda each: len(each[1]))
    return Restated(encode(mended), changes)


class FreeCase:
    """A case, with what its assignment leaves free."""

    def __init__(self, case: Transcript, leniency: Leniency) -> None:
        self.case, self.is_dialogue = case, channel_of(case).is_dialogue
        self._starts_afresh = not (case.args or case.files)  # so its first reply answers nothing
        own = free_wording(leniency, case)
        self.kinds = {each.kind for each in own}
        self.is_rephrased = Forgivable.PHRASING in self.kinds
        keywords = tuple(word for each in own for word in each.keywords)
        tolerance = max((each.tolerance for each in leniency), default=Decimal(0))
        learnt = (own[0].echoes, own[0].results) if own else ()
        self.phrasing = Phrasing(keywords, tolerance, *learnt)

    def text(self, index: int) -> str:
        """Return the expected text of a reply. A pattern has none."""
        output = self.case.exchanges[index].output
        return "" if isinstance(output, re.Pattern) else decode(expected_field(output)[1])

    def answers(self, index: int) -> str:
        """Return that text, with spaces in place of its prompts."""
        return _blanked(self.text(index), self.prompts(index))

    def said(self, index: int, printed: str) -> str:
        """Return the output, with spaces for the keywords that opening instructions name."""
        is_opening = not index and self._starts_afresh and self.is_dialogue and self.reads_next(0)
        if not is_opening or self.phrasing.keywords_in(self.answers(0)):
            return printed
        return _blanked(printed, [(k.start, k.end) for k in self.phrasing.keywords_in(printed)])

    def asked(self) -> Iterator[str]:
        """Yield each text with which the case asks for input, if that is free."""
        for index in range(len(self.case.exchanges)):
            yield from (self.text(index)[start:end] for start, end in self.prompts(index))

    def prompts(self, index: int) -> list[Span]:
        """Return where the expected text of a reply asks for input."""
        if not self._may_ask(index):
            return []
        text = self.text(index)
        if not self.is_dialogue:
            labels = self._labels(text, len(self._input(0).splitlines()))
            # The first label is no prompt if it holds the only keyword, as in "Even: 4".
            has, keeps = map(self.phrasing.keywords_in, (text, _without(text, labels)))
            return labels if keeps or not has else labels[1:]
        line = _last_line(text)
        words, first = _words(line), _words(_last_line(self.text(0))) if self._starts_afresh else ()
        if words and words == first:
            return [(len(text) - len(line), len(text))]
        is_open = not line.endswith("\n") and not re.search(r"\d\W*$", line)
        if looks_like_prompt(line) or (words and (is_open or words[:1] == first[:1])):
            return [self._after_answer(text, len(text) - len(line), len(text))]
        return []

    def readings(self, index: int, printed: str) -> Iterator[list[Span]]:
        """Yield each way in which a part of the output could be the program's prompts."""
        size = len(printed)
        if not self._may_ask(index):
            yield []
        elif not self.is_dialogue:
            first = "".join(printed.partition("\n")[:2])
            starts = [0, len(first)] if self._is_own_line(first, printed) else [0]
            # A line that opens as the sample's prompt does, above an answer, is no answer itself.
            due, given = map(self.phrasing.items, (self.answers(0), printed[len(first) :]))
            is_asked = _words(first)[:1] == _words(next(self.asked(), ""))[:1]
            for start in starts[-1:] if is_asked and len(given) > len(due) else starts:
                # Nor is a question, or a label with nothing after it.
                label = _LABEL.match(printed, start)
                least = bool(label and ("?" in label[0] or not printed[label.end() :].strip()))
                most = min(len(self._input(0).split()) or 1, _MOST_READINGS)
                for count in range(least, most + 1):
                    yield [(0, start), *self._labels(printed, count, start)]
        else:
            if not index and self._starts_afresh and not self._counted(self.answers(0)):
                yield [(0, size)]
            start = size - len(line := _last_line(printed))
            if line[-1:] != "\n" or looks_like_prompt(line) or self._is_own_line(line, printed):
                cuts = [end.end() for end in _CLAUSE_END.finditer(printed, start)]
                yield from ([(cut, size)] for cut in [*cuts[:_MOST_READINGS], start])
                above = _last_line(printed[:start])  # the question may stand above a bare mark
                is_bare = not _words(line) and self._is_own_line(above, printed)
                if is_bare or looks_like_prompt(above):
                    yield [(start - len(above), size)]
            yield [(size, size)]

    def typed(self, index: int) -> Typed:
        """Return the numbers and keywords that the program has been given before a reply."""
        texts = [self._input(number) for number in range(index + 1)]
        texts[0] = " ".join([*self.case.args, texts[0]])
        answered = (n + 1 for n in reversed(range(index)) if self.phrasing.items(self.answers(n)))
        parts = texts, texts[next(answered, 0) :]
        every, data = (self.phrasing.items("\n".join(part)) for part in parts)
        if len(data) > 2 and data[0].line < data[1].line and data[0].value == len(data) - 1:
            data = data[1:]
        where = defaultdict[Value, set[int]](set)
        for rank, item in enumerate(every):
            where[item.value] |= {rank, rank - len(every)}
        return Typed(dict(where), data, not self.reads_next(index))

    def outcomes(self) -> Iterator[tuple[int, object, tuple[str, ...], bool]]:
        """Yield each reply's index, place and free words, and whether it has a mark of its own."""
        before, given = tuple[str, ...](), set(_words(" ".join(self.case.args)))
        for index, step in enumerate(self.case.exchanges):
            asked = "".join(self.text(index)[slice(*span)] for span in self.prompts(index))
            *heads, last = _CLAUSE_END.split(asked if self.is_dialogue else "")
            answers, typed = self.answers(index), self.typed(index)
            is_free = self.is_rephrased and isinstance(step.output, bytes)
            given.update(_words(self._input(index)))
            words = [w for w in _words(" ".join([answers * is_free, *heads])) if w not in given]
            own = (i.value for i in self.phrasing.items(answers))
            is_marked = any(isinstance(value, str) or value not in typed.every for value in own)
            place, before = (before, _words(last), typed.is_last), _words(last)
            if words and (index or not self.reads_next(0)):
                yield index, place, tuple(words), is_marked

    @cached_property
    def has_answer(self) -> bool:
        """Whether it expects anything that is not free."""
        steps = enumerate(self.case.exchanges)
        return any(type(s.output) is not bytes or self._counted(self.answers(n)) for n, s in steps)

    def _input(self, index: int) -> str:
        typed = self.case.exchanges[index].input
        return decode(typed) if isinstance(typed, bytes) else ""

    def reads_next(self, index: int) -> bool:
        """Return whether the program waits for input after a reply."""
        return index + 1 < len(self.case.exchanges) or self.case.end is End.WAITS

    def _may_ask(self, index: int) -> bool:
        reads = self.reads_next(index) if self.is_dialogue else bool(self._input(0))
        return reads and Forgivable.PROMPTS in self.kinds

    def _counted(self, text: str) -> bool:
        return bool(self.phrasing.items(text) if self.is_rephrased else text.strip())

    def _is_own_line(self, line: str, printed: str) -> bool:
        """Whether a whole line may ask: it is a phrase, with no keyword, that is said but once."""
        words = _words(line)
        is_once = sum(_words(each) == words for each in printed.split("\n")) == 1
        return len(words) > 1 and is_once and not self.phrasing.keywords_in(line)

    def _after_answer(self, text: str, start: int, end: int) -> Span:
        """Leave out of a prompt the sentence or the keyword that answers the last input."""
        start = max((cut.end() for cut in _SENTENCE_END.finditer(text, start, end)), default=start)
        said = self.phrasing.keywords_in(text[start:end])
        return start + (said[0].end if len(said) == 1 else 0), end  # several are a choice

    def _labels(self, text: str, count: int, at: int = 0) -> list[Span]:
        """Find the prompts in piped output: its first few labels, and those that repeat them."""
        spans, seen = list[Span](), list[tuple[str, ...]]()
        while at < len(text):
            if not (found := _LABEL.match(text, at)):
                at = text.find("\n", at) + 1 or len(text)
                continue
            words, at = _words(found[0]), found.end()
            if (len(spans) < count or words in seen) and (words or found[0].startswith(">")):
                is_first = not seen or words == seen[0]  # which answers nothing
                spans.append(found.span() if is_first else self._after_answer(text, *found.span()))
                seen.append(words)
        return spans


def with_echoes(suite: Suite) -> Assignment:
    """Return the settings, with the numbers that always repeat one input, and those that do not.

    Hidden cases have no say, so that a student's checker gives the same verdicts.
    """
    whole = suite.assignment
    if whole.parts:
        own = {part.assignment.folder: with_echoes(part) for part in suite.programs}
        return replace(whole, parts=tuple(own.get(part.folder, part) for part in whole.parts))
    if not any(each.kind is Forgivable.PHRASING for each in whole.leniency):
        return whole
    sources, values = dict[str, set[int]](), defaultdict[str, set[Value]](set)
    for case in (FreeCase(each, whole.leniency) for each in suite.transcripts if not each.hidden):
        for index in range(len(case.case.exchanges) if case.kinds else 0):
            text, typed = case.answers(index), case.typed(index)
            for item, place in _places(case.phrasing.items(text), text).items():
                found = typed.every.get(item.value, set())
                sources[place] = sources.get(place, found) & found
                values[place].add(item.value)
    echoes = tuple(p for p in sources if sources[p] and len(values[p]) >= _VALUES_OF_AN_ECHO)
    results = tuple(place for place in sources if not sources[place])
    learnt = (replace(each, echoes=echoes, results=results) for each in whole.leniency)
    return replace(whole, leniency=tuple(learnt))


def require_told_apart(suite: Suite) -> None:
    """Raise InputError if free wording would let one outcome, or silence, pass for another."""
    cases = [FreeCase(case, suite.assignment.leniency) for case in suite.transcripts if case.graded]
    outcomes = [(case, *each) for case in cases if case.kinds for each in case.outcomes()]
    marked = {words for _, _, _, words, is_marked in outcomes if is_marked}
    beside = {words for case, _, _, words, _ in outcomes if case.has_answer}  # as a farewell is
    seen: dict[object, tuple[str, ...]] = {}
    for case, index, place, words, _ in (each for each in outcomes if each[3] not in marked):
        is_silent = not case.has_answer and words not in beside and not case.reads_next(index)
        if is_silent or seen.setdefault(place, words) != words:
            line, text = case.case.exchanges[index].line, shorten(case.text(index).strip(), 60)
            raise InputError(
                f"{shown(suite.folder / case.case.file)}:{line}: no number or keyword tells"
                f" {text!r} from a wrong answer",
                'Add one of its words to "keywords" under phrasing, or write it as a template,'
                ' or limit free wording with "cases".',
            )


def _words(line: str) -> tuple[str, ...]:
    return tuple(WORD.findall(line.casefold()))


def _last_line(text: str) -> str:
    return text[text.rstrip().rfind("\n") + 1 :]


def _without(text: str, spans: Sequence[Span]) -> str:
    return spliced(text, ((*span, "") for span in spans))


def _blanked(text: str, spans: Sequence[Span]) -> str:
    """Return the text with spaces for the spans, so that the rest keeps its place."""
    return spliced(text, ((start, end, " " * (end - start)) for start, end in spans))


def _with_prompts(stated: Expected, answers: str, printed: str, spans: list[Span]) -> Expected:
    """Return the answers, with each of the program's prompts before the line that it opens."""
    lines, number, done = answers.split("\n"), 0, 0
    prompts = [""] * (len(lines) + 1)
    for start, end in spans:
        number, done, place = number + printed.count("\n", done, start), end, -1
        if end == len(printed):  # the spacing before the last prompt is a part of it
            start = len(printed[:start].rstrip()) if answers.strip() or len(spans) == 1 else start
            lines = answers.rstrip().split("\n")
        else:
            place = min(number, len(lines) - 1)
        prompts[place] += printed[start:end]
    if isinstance(stated, Template):
        prompts = [prompt.replace("{", "{{").replace("}", "}}") for prompt in prompts]
    text = "\n".join(map(str.__add__, prompts, lines)) + prompts[-1]
    return Template.parse(text) if isinstance(stated, Template) else encode(text)


def _agreement(expected: Expected, printed: str) -> tuple[bool, int]:
    """Sort last the text that ends as the output does, and is the nearest to it in length."""
    text = decode(expected_field(expected)[1])
    return text[-1:] == printed[-1:], -abs(len(text) - len(printed))
