"""Following each input through a run: how the sample reads, splits, converts and compares it.

Probes log the operands of those operations. An operand that equals something typed, or its length,
its cents or one of its characters, is taken to come from it, and the other operand says what else
to type. Where that shows that an input had the wrong form, the run counts only up to that input.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from letterproof.authoring.explore.prompts import (
    LARGEST,
    NUMERIC,
    TEXTUAL,
    WORD,
    Field,
    Knowledge,
    Question,
    RunHistory,
    Use,
    fits_form,
    is_number,
    neighbours,
)
from letterproof.languages.events import Operand, Passed, Relation, Role, Site, Survey, Token

_LARGEST_BY_CHANCE = 3  # an operand this small may equal an input without being it
_MOST_FIELDS_BACK, _LARGEST_CHOICE = 8, 20
_STEPS_TO_CONVERT = 4  # a text that is not converted within so many stays a text
_PARSE_ERROR = re.compile(r"ValueError: (?!math)|Format|Parse|Mismatch|NoSuchElement")
_FIRST = re.compile(r"[(\[]0[)\]]")
_PRINTS = re.compile(r"f?printf|f?puts|(std::)?cout")
_MEASURES = re.compile(r"(?i)len|size|count")
_LOCATES = ("find", "index", "indexOf", "strchr", "strstr")
_SEARCHES = (*_LOCATES, "contains", "count", "endswith", "endsWith")

Sides = tuple[list[str], list[str]]  # the texts of a site's left and right operands


class Answer(NamedTuple):
    """One line that was typed."""

    step: int
    question: Question
    text: str
    fields: list[Field]
    is_given: bool  # by the user, or odd on purpose: it is never of the wrong form
    undecided: list[Field]  # numbers that were typed to see whether they are converted


class Follower:
    """Learns from the events of one run, and adds that to the knowledge."""

    def __init__(self, survey: Survey, knowledge: Knowledge) -> None:
        self.history = RunHistory()
        self.answers: list[Answer] = []
        self.mistyped: list[int] = []  # steps
        self._survey, self._knowledge = survey, knowledge
        self._texts: dict[int, Sides] = {}  # of the last step, by site
        self._used: set[Field] = set()  # converted, compared, counted or printed
        self._marks: set[str] = set()  # the sample's own, such as the blank in a hidden word

    def typed(self, question: Question, text: str, *, is_given: bool) -> None:
        """Note the next input."""
        fields, given = question.fields(text), (*question.facts.allowed, *question.tries)
        is_given = is_given or text in given
        numbers = (each for each in fields if is_number(each.text) and not each.is_choice)
        undecided = [each for each in numbers if question.is_undecided(each.key, each.token)]
        answer = Answer(len(self.answers) + 1, question, text, fields, is_given, undecided)
        self.answers.append(answer)
        self.history.typed += fields
        self.history.words.update(() if question.is_closed else WORD.findall(text.lower()))

    def follow(self, events: Sequence[Passed | Operand], reply: str, *, waits: bool) -> None:
        """Learn from all that the sample did after the last input."""
        texts: dict[int, Sides] = {}
        for event in (each for each in events if isinstance(each, Operand)):
            texts.setdefault(event.site, ([], []))[event.side].append(event.text)
        # A left operand comes before the read if that is in the right one.
        earlier, self._texts = self._texts, texts
        if not self.answers:
            return
        sites, answer = self._survey.sites, self.answers[-1]
        self._used.update(each for each in self.history.typed if each.text in reply.split())
        passed = [each for each in events if isinstance(each, Passed)]
        self._note_marks(passed, reply)
        self._follow_reads(answer, passed, reply, waits)
        self._follow_bounds(answer.text, passed)
        for number, (left, right) in texts.items():
            if sites[number].role is Role.READ:
                if len(answer.text) > 1:  # a right program may have a larger buffer
                    self._mistype(answer)
            elif sites[number].role in (Role.CONVERSION, Role.SPLIT):
                self._follow_parsing(sites[number], left, right)
            else:
                self._follow_texts(sites[number], (left or earlier.get(number, ([],))[0], right))
        for each in passed:
            if sites[each.site].labels:
                self._follow_switch(sites[each.site])
            elif each.relation != Relation.NONE:
                self._follow_numbers(sites[each.site], each)

    def ended(self, fault: tuple[int, str] | None, *, has_exited: bool) -> None:
        """Settle what only the whole run shows: what stayed a text, and where a line may end."""
        for answer in self.answers:
            step, question, last = answer.step, answer.question, answer.fields[-1]
            # It may come from a plan, or from before its form was known.
            now = replace(question)
            fits = all(now.takes(each.text, each.token) for each in now.fields(answer.text))
            texts = [each.text for each in answer.fields]
            if answer.text and not (fits and now.in_order(texts) == texts):
                self._mistype(answer)
            fails = fault is not None and 0 <= fault[0] - step < _STEPS_TO_CONVERT
            is_over = has_exited or fails or step + _STEPS_TO_CONVERT <= len(self.answers)
            for each in answer.undecided if question.prompt.site is not None else ():
                facts = self._knowledge[each.key]
                if facts.form[0] not in NUMERIC and each.text not in facts.hints:
                    self._mistype(answer)
                    if is_over:
                        self._note(each, Use.TEXT)
            head, count = answer.fields[0].text, len(answer.fields)
            # A line with a field of the wrong form would fail with any number of them.
            if question.separator and fits and not question.may_end(head, count):
                # A field that nothing needs could trip a right program, unless the line is prose.
                is_prose = question.may_end(head, 1) and head not in question.facts.hints
                is_prose = is_prose and (question.separator == " " or count == 2)
                is_prose = is_prose and all(each.token in TEXTUAL for each in answer.fields)
                shorter = self._knowledge[question.key_of(head, count - 1)]
                is_needed = count == 1 or shorter.seen(Use.FAILS)
                ends = not fails and bool(is_needed or is_prose or last in self._used)
                later = {each.question.prompt.key for each in self.answers[step:]}
                if not (fails and question.prompt.key in later):  # which may be the one at fault
                    facts = self._knowledge[question.key_of(head, count)]
                    facts.uses.add((Use.FAILS if fails else Use.LAST, ends))
                if not ends:
                    self._mistype(answer)
            is_text = question.form[0] in TEXTUAL and last.token in TEXTUAL
            if fault and fault[0] == step and is_text and _PARSE_ERROR.search(fault[1]):
                self._mistype(answer)

    def _note(self, field: Field, use: Use, value: Any = "") -> None:
        self._knowledge[field.key].uses.add((use, value))

    def _mistype(self, answer: Answer) -> None:
        if not answer.is_given:
            self.mistyped.append(answer.step)

    def _hint(self, field: Field, texts: Iterable[str], *, is_constant: bool) -> None:
        """Note what else to type: in every run if it is a constant, or else in this one."""
        self._used.add(field)
        for text in (each for each in texts if each.strip() and each not in self._marks):
            # A variable may hold a constant, as a PIN often does.
            if is_constant or (text in self._survey.literals and len(text) > 2):
                self._knowledge[field.key].hints[text] = None
            elif any(map(str.isalnum, text)):  # and so is no mark, as for a hidden letter
                self.history.compared.setdefault(field.key, []).append(text)

    def _note_marks(self, passed: list[Passed], reply: str) -> None:
        """Note the signs that the sample tests for, and shows on a line with the guess."""
        equal = {text for left, right in self._texts.values() for text in {*left} & {*right}}
        of_letters = (each for each in passed if "'" in self._survey.sites[each.site].code)
        equal |= {chr(int(e.left)) for e in of_letters if ord(" ") < e.left == e.right <= ord("~")}
        guess = self.answers[-1].text.lower()
        rows = "".join(row for row in reply.lower().split("\n") if guess.isalpha() and guess in row)
        self._marks.update(each for each in equal if not each.isalnum() and each in rows)

    def _recent(self) -> list[tuple[Answer, Field]]:
        latest = self.answers[: -_MOST_FIELDS_BACK - 1 : -1]
        return [(answer, field) for answer in latest for field in answer.fields][:_MOST_FIELDS_BACK]

    def _follow_reads(self, answer: Answer, passed: list[Passed], reply: str, waits: bool) -> None:
        """Notice that the read which took the input went on to take more of the same line."""
        question, sites = answer.question, self._survey.sites
        reads = [each.site for each in passed if sites[each.site].role is Role.READ]
        if (reads[:-1] if waits else reads)[:1] != [question.prompt.site]:
            return
        if question.form == question.read == (Token.LETTER,) and not question.is_closed:
            before = takewhile(lambda each: each.site != reads[0], passed)
            prints = any(_PRINTS.match(sites[each.site].code) for each in before)
            # Another prompt comes between two reads of a letter, and nothing after a refused one.
            if not waits or (reply and not (prints and question.prompt.line)):
                self._note(answer.fields[0], Use.LINE)
                self._mistype(answer)

    def _follow_bounds(self, text: str, passed: list[Passed]) -> None:
        """Note on which side of an earlier line's number the answer lay when the next was tried."""
        met = [{e.left, e.right} for e in passed if self._survey.sites[e.site].is_ordering]
        for line in self.answers[-2:-1] if is_number(text) else ():
            value, bounds = float(text), [float(f.text) for f in line.fields if is_number(f.text)]
            for left, right in pairwise(bounds if bounds[2:] and value not in bounds else ()):
                if {value, left} in met and {value, right} in met:
                    is_next = met.index({value, left}) < met.index({value, right})
                    descends = value < left if is_next else value > right
                    self._note(line.fields[0], Use.DESCENDS, descends)

    def _follow_parsing(self, site: Site, texts: list[str], separators: list[str]) -> None:
        """Note the fields of a line that is split or scanned, and those that become numbers."""
        tokens = site.form[::2] if site.role is Role.CONVERSION else ()
        separator = str((*separators, *site.form[bool(tokens) :], " ")[0])
        # It may be a pattern, or a set of characters.
        separator = re.sub(r"\\s\*|[\\\[]", "", re.sub(r"\\s(?!\*)", " ", separator))
        separator = separator if re.fullmatch(r" ?[^ +] ?", separator) else separator[:1]
        for text in {each.strip().lower(): None for each in texts}:
            whole = next((a for a, _ in self._recent() if a.text.lower() == text), None)
            if whole and (len(tokens) != 1 or site.operator == ">>") and text:
                if len(tokens) > 1 and tokens[0] is not Token.WORD:
                    self._knowledge[whole.fields[0].key].form = site.form
                    if len(whole.fields) != len(tokens):
                        self._mistype(whole)
                    continue
                is_number_of_menu = whole.question.is_closed and text.isdecimal()
                if separator and not whole.question.separator and not is_number_of_menu:
                    self._note(whole.fields[0], Use.SEPARATOR, separator)
                    self._mistype(whole)
            is_field = len(tokens) == 1 and any(f.text.lower() == text for _, f in self._recent())
            parts = [text] if is_field and not whole else text.split(separator or " ")
            for part, token in zip(parts, tokens, strict=False):
                for answer, field in [p for p in self._recent() if p[1].text.lower() == part][:1]:
                    self._used.add(field)
                    if token in NUMERIC and len(answer.question.form) == 1:
                        self._knowledge[field.key].form = (token,)

    def _follow_texts(self, site: Site, sides: Sides) -> None:
        """Note the texts that a field, its start or one of its characters is compared with."""
        is_named = bool(re.search(r"\b[A-Z][A-Z_]+\b", site.code))
        within = 1 if site.operator.endswith("in") else 0 if site.operator in _SEARCHES else None
        lowered = [{text.strip().lower() for text in side} for side in sides]
        quoted = set(re.split("[\"']", site.code)[1::2])
        quoted.update(each for each in self.history.numbers if each[3:])  # such as an account's
        for _, field in self._recent():
            mine = field.text.lower()
            for side, others in enumerate(sides[::-1]):
                stated = [text for text in others if is_named or text in quoted]
                if side == within and lowered[side] == {mine}:
                    for other in filter(None, stated if others else quoted):
                        self._note(field, Use.PART, other)
                        if site.operator in _LOCATES and re.fullmatch(r"[^\w\\]", other):
                            self._note(field, Use.SEPARATOR, other)  # as it may cut the line there
                elif lowered[side] == {mine} and within is not None and len({*others}) == 1:
                    # It is looked for in one text: a search if that was typed, or else a guess.
                    earlier = (each.text.lower() for each in self.history.typed if each.text[2:])
                    is_typed = any(text in others[0].lower() for text in earlier if text != mine)
                    if others[0] and not is_typed and " " not in others[0]:
                        self._note(field, Use.LETTER)
                    found = [others[0][:3], *others[0].lower()]
                    self._hint(field, found[not is_typed :], is_constant=bool(stated))
                elif mine in lowered[side] or (lowered[side] == {mine[:1]} and "[0]" in site.code):
                    self._hint(field, stated, is_constant=True)
                    self._hint(field, (t for t in others if t not in stated), is_constant=False)
                elif len(mine) > 1 and lowered[side] >= set(mine[:3].replace(" ", "")):
                    for other in "".join(stated):
                        self._note(field, Use.PART, other)
                else:
                    continue
                return

    def _follow_switch(self, site: Site) -> None:
        """Give a switch's labels to the last field that was one of them, or else could be."""
        labels = [label for label in site.labels if "_" not in label]  # the others are names
        fields = [field for _, field in self._recent()]
        found = [each for each in fields if each.text in labels]
        found += (f for f in fields if any(fits_form(label, (f.token,)) for label in labels))
        for field in found[:1]:
            self._hint(field, labels, is_constant=True)

    def _follow_numbers(self, site: Site, event: Passed) -> None:
        """Solve a comparison for the latest field that one of its operands comes from."""
        operands = (event.left, event.right)
        sides = [n for n in (0, 1) if n != site.constant and abs(operands[1 - n]) < LARGEST]
        for back, (answer, field) in enumerate(self._recent()):
            is_menu = field.is_choice and field.text.isdecimal() and "'" not in site.code
            if is_menu and (back or max(operands) > _LARGEST_CHOICE):
                continue  # a small number is too easily there by chance
            for mine, other in ((operands[n], operands[1 - n]) for n in sides):
                if self._as_number(site, field, mine, other, back):
                    return
                if field.token not in NUMERIC and self._as_text(site, answer, field, mine, other):
                    return

    def _as_number(self, site: Site, field: Field, mine: float, other: float, back: int) -> bool:
        if not is_number(field.text) or "'" in site.code:
            return False
        is_constant, is_telling = site.constant is not None, not 0 <= mine <= _LARGEST_BY_CHANCE
        if field.token is Token.DECIMAL and mine and round(float(field.text) * 100) == mine:
            self._note(field, Use.CENTS)
        # A remainder of 0 shows nothing about a year 0 or a sum of 0.
        if float(field.text) != mine or "%" in site.code:
            return False
        if site.counts:
            if is_telling and other <= 1:
                self._note(field, Use.COUNT)
        elif is_telling or not back or not site.is_ordering:
            if is_telling and is_constant and field.token in TEXTUAL:  # in a way that no probe saw
                facts = self._knowledge[field.key]
                facts.form = facts.form if facts.form[0] in NUMERIC else (Token.WHOLE,)
            near = neighbours(round(other, 2), field.token, is_constant=is_constant)
            near = [t for t in near if is_telling or t[0] != "-"][: None if site.is_ordering else 1]
            self._hint(field, near, is_constant=is_constant)
        return True

    def _as_text(self, site: Site, answer: Answer, field: Field, mine: float, other: float) -> bool:
        text, is_constant = field.text, site.constant is not None
        if is_constant and _MEASURES.search(site.code) and answer is self.answers[-1]:
            if answer.question.separator and mine == other == len(answer.fields):
                self._used.update(answer.fields)
            elif mine == len(text) and not answer.question.separator and other > site.is_ordering:
                for gap in (-1, 0, 1) if site.is_ordering else (0,):
                    self._note(field, Use.SIZE, int(other) + gap)
                return True
        if field.token is Token.LETTER and text.isalpha() and mine == ord(text[0]) - ord("0"):
            self._note(field, Use.DIGIT)
            self._mistype(answer)
            return True
        places = [n for n, c in enumerate(text) if mine in [*map(ord, c + c.swapcase())]]
        if not places or not ("'" in site.code or field.token is Token.LETTER or text.isalpha()):
            return False
        if ord(" ") <= other < ord("~") and ("'" in site.code or not is_constant):
            wanted = chr(int(other))
            is_first = places[0] == 0 and (len(text) == 1 or _FIRST.search(site.code))
            if field.token is Token.LETTER or (is_first and not site.is_ordering):
                self._hint(field, wanted, is_constant=is_constant)
            elif is_constant:
                self._note(field, Use.PART, wanted)
        return True
