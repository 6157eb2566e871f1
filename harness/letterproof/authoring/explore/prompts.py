"""What a prompt offers, what runs have shown of it, and the inputs that fit it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from letterproof.languages.events import Form, Survey, Token

WORD = re.compile(r"[^\W\d_]+")
NUMBER = re.compile(r"(?<![\w.])-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|(?<![\d.])-?\d{1,18}(?:\.\d+)?")
_ESCAPES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_ITEM = re.compile(
    r"(?im)(?:^[^\w\n]*|[ \t]{2}|\t|, |\| ?|(?<=[:?]) |(?= ?[(\[]))(?:(?:press|enter|type) )?[(\[]?"
    r"(\d{1,2}|[a-z])(?:\.(?!\d)|\.?[)\]]| ?(?:[-=]+>|[-:=](?!\d))| (?=to |for ))[ \t]*"
    r"(?=((?:[^\s(\[,|]| (?! ))+))"
)
_LIST = re.compile(r"(\w+(?: ?[/|] ?\w+)+)|[(\[:] ?(\w+(?:(?:, or |, ?| or )\w+)+)[)\]:?]")
_SIGNS = re.compile(r"[(\[]((?:[-+*/%^x][ ,]*(?:or )?){2,})[)\]]")
_NAMED = re.compile(r"""(?<!\w)['"](\w{1,12})['"]|[(\[]([A-Za-z])[)\]](?=[a-z])""")
_RANGE = re.compile(r"(?<![\d.-])(\d+)(?:\.0)? ?(?:-|to|and|\.\.) ?\$?(\d+)(?!,?\d|\.0*[1-9])")
_CHOOSES = re.compile(r"(?i)choi[cs]e|choose|select|option|menu|pick|command|op[cç]|escolh")
_PAUSES = re.compile(r"(?i)^(?!.*\b(or|and|then)\b).*\b(press|hit) \W?(enter|return|any key)")
_ASKS_FOR_WHOLE = re.compile(r"(?i)^(?!.*(decimal|float|real)).*\b(integer|whole number)")

# A number of our own making stays below the first, and one that the program knows below the second.
MODERATE, LARGEST = 100_000, 2_000_000_000
NUMERIC = (Token.WHOLE, Token.DECIMAL)
TEXTUAL = (Token.WORD, Token.LINE)
_SMALL = ("4", "5", "6", "7", "8", "9", "3", "2", "1")
_LARGER = ("10", "12", "17", "25", "36", "48", "63", "85", "100", "142", "400", "2024")
_WORDS = ("Maria", "river", "Tom", "level", "apple", "Zoe", "Garden", "blue", "noon", "Ben")
_PHRASES = ("Ada Lovelace", "buy milk", "The old red fox", "top spot", "New York")
_SENTENCES = ("Is it 42? Yes, it is.", "Go on, 7 more!")
_LETTERS = "eatosrnilcbdhupmgwyfkvzq"
_LONGEST_TEXT, _MOST_FIELDS, _SHORT_RANGE = 30, 6, 12
_MOST_HINTS = 60


@dataclass(frozen=True)
class Prompt:
    """One occasion on which the program waits."""

    key: str  # the same whenever it asks the same thing
    site: int | None  # the read that waits, if there is source to tell
    line: str
    options: dict[str, str]  # each choice that it offers, and its label
    is_closed: bool  # it asks for one of those, and for nothing else


def lines_of(text: str) -> list[str]:
    """Return the lines that have something on them, without colours or margins."""
    return [line for raw in _ESCAPES.sub("", text).splitlines() if (line := raw.strip())]


def numbers_in(text: str) -> list[str]:
    return [number.replace(",", "") for number in NUMBER.findall(text)]


def own_words(line: str, printed: Collection[str], typed: Collection[str]) -> str:
    """Return the words of a line that are the program's own, and not its data."""
    words = (word for word in WORD.findall(line.lower()) if len(word) > 1)
    return " ".join(w for w in words if (w in printed if printed else w not in typed))


def prompt_in(reply: str, site: int | None, printed: Collection[str], typed: set[str]) -> Prompt:
    """Work out what the question at the end of a reply asks for."""
    *earlier, line = (each[-200:] for each in lines_of(reply)[-2:] or [""])
    if not WORD.search(line) and earlier and re.search(r"[?:)]$", earlier[0]):
        line = f"{earlier[0]} {line}"  # a question, and then a bare ">"
    if site is None and reply.endswith("\n") and not line.endswith((":", "?", ">")):
        line = line if _CHOOSES.search(line) or re.match("(?i)(please )?enter", line) else ""
    inline = _items(line) or _listed(line)
    options = inline or _items(_ESCAPES.sub("", reply[-3000:]))
    is_closed = len(options) > 1 and bool(inline or _CHOOSES.search(line) or not WORD.search(line))
    named = {a or b: "" for a, b in _NAMED.findall(line)}
    key = f"{site} {own_words(line, printed, typed)}"
    return Prompt(key, site, line, named | options, is_closed or len(named) > 1)


def _items(text: str) -> dict[str, str]:
    """Return the labels of the last menu in the text, by their keys."""
    items: dict[str, str] = {}
    for key, label in _ITEM.findall(text):
        if label[0].islower() and re.search(rf"[(\[]{key}[)\]]{re.escape(label)}", text):
            label = key + label if key.isalpha() else label  # as in (R)ock
        if key in items:
            items = {}
        items[key] = re.sub(r"(?i)^(to|for) | or$", "", label.strip(" .:?"))
    return items if len(items) > 1 else {}


def _listed(line: str) -> dict[str, str]:
    """Return the choices in a list such as (y/n) or (rock, paper or scissors)."""
    if signs := _SIGNS.search(line):
        return dict.fromkeys(re.findall(r"[-+*/%^x]", signs[1]), "")
    if (found := _LIST.search(line)) and not re.search(r"(?i)\b(dd|mm|km|m/s)\b", found[0]):
        is_bracketed = found[2] or re.search(rf"[(\[] ?{re.escape(found[0])}", line)
        if is_bracketed or found[0].lower() in ("y/n", "yes/no"):
            return dict.fromkeys(re.split(r", or | or | ?[/|,] ?", found[1] or found[2]), "")
    return {}


class Use(Enum):
    """Something that the sample was seen to do with an answer. Most have a value."""

    TEXT = auto()  # it was given a number, and made none of it
    LINE = auto()  # it reads all the characters up to Enter
    LETTER = auto()  # it looks for the answer in a word
    DIGIT = auto()  # it takes '0' from the character
    CENTS = auto()  # it multiplies by 100
    COUNT = auto()  # it goes round a loop so many times
    DESCENDS = auto()  # whether the line's numbers do, if it takes them for a ladder of bounds
    SEPARATOR = auto()  # it splits the line there
    LAST = auto()  # whether the line may end with this field
    FAILS = auto()  # it does, on a line that ends with this field
    SIZE = auto()  # it compares the length with this
    PART = auto()  # it looks for this within the text


@dataclass
class PromptFacts:
    """What the runs so far have shown of one prompt, or of one field of its line."""

    form: Form = (Token.LINE,)
    uses: set[tuple[Use, Any]] = field(default_factory=set)
    is_closed: bool = False
    options: dict[str, str] = field(default_factory=dict)
    hints: dict[str, None] = field(default_factory=dict)  # constants that answers are compared with
    allowed: dict[str, None] = field(default_factory=dict)  # recorded, or odd and plainly handled
    tried: Counter[str] = field(default_factory=Counter)
    ended: Counter[str] = field(default_factory=Counter)  # the program, in any way
    failed: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)  # the reply was the last one again
    shows_state: dict[str, None] = field(default_factory=dict)  # commands that need no more

    def learn(self, other: "PromptFacts") -> None:
        """Take in what one run found."""
        if other.form != (Token.LINE,):
            self.form = other.form
        self.uses |= other.uses
        self.is_closed |= other.is_closed
        self.options = self.options or other.options
        self.hints = dict.fromkeys([*(self.hints | other.hints)][:_MOST_HINTS])

    def seen(self, use: Use) -> list[Any]:
        """Return the values with which that use was seen."""
        return sorted(value for kind, value in self.uses if kind is use)

    def odd_inputs(self) -> list[str]:
        """Return inputs that the prompt does not ask for: a word for a number, or an empty line.

        The first is the one to try. The others are what a failed read of it may leave.
        """
        if len(self.form) > 1 or not self.tried:
            return []
        if self.form[0] in NUMERIC or self.is_closed or all(map(is_number, self.tried)):
            wrong = ["0", "-1", "9999"] if any(map(is_number, self.tried)) else []
            return ["x" if self.form[0] is Token.LETTER else "abc", *wrong]
        return [""] if self.form[0] is Token.LINE else []

    def takes_try(self, text: str) -> bool:
        """Tell whether a line that the user gave belongs at this prompt."""
        if self.form[0] in TEXTUAL or (self.seen(Use.LINE) and self.form[0] not in NUMERIC):
            return self.is_closed or not (is_number(text) and self.seen(Use.TEXT))
        return fits_form(text, self.form)

    def ends(self, text: str) -> bool:
        """Tell whether this text has always been the program's last input."""
        return 0 < self.tried[text] == self.ended[text]


Knowledge = defaultdict[str, PromptFacts]  # by the key of each prompt and field
Weighted = Iterator[tuple[str, float]]


class Field(NamedTuple):
    """One value that was typed: a whole line, or a part of one."""

    key: str  # of its facts
    text: str
    token: Token | str
    is_choice: bool  # it was an answer to a menu


@dataclass
class RunHistory:
    """What was typed, printed and compared in one run, with the latest last."""

    typed: list[Field] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)  # printed
    compared: dict[str, list[str]] = field(default_factory=dict)  # with the answers to each prompt
    words: set[str] = field(default_factory=set)  # typed, other than to a menu


def format_number(number: float) -> str:
    """Spell a number with at most two decimals, and no trailing zeros."""
    return f"{number:.2f}".rstrip("0").rstrip(".")


def is_number(text: str) -> bool:
    return "," not in text and NUMBER.fullmatch(text) is not None


def fits_form(text: str, form: Form) -> bool:
    """Tell whether every way of reading such an input would take all of this text, and alike."""
    if form[0] is Token.ENTER:
        return not text
    if len(form) > 1:
        return len(re.findall(r"-?[\w.]+|\S", text)) >= len(form) // 2 + 1
    if form[0] in NUMERIC:
        is_whole = form[0] is Token.DECIMAL or "." not in text
        return is_number(text) and is_whole and abs(float(text)) < LARGEST
    if form[0] is Token.LETTER:
        return len(text) == 1 and text != " " and text.isprintable()
    is_plain = 0 < len(text) <= _LONGEST_TEXT and text.isprintable() and text == text.strip()
    return is_plain and (form[0] is Token.LINE or " " not in text)


def neighbours(number: float, token: Token | str, *, is_constant: bool) -> list[str]:
    """Return a number and those beside it. Only a constant of the sample gives negative ones."""
    if not is_constant and (number * 4 % 1 or number < 0):
        return []  # it may round another way in a right program
    gaps = (0, -1, 1, -0.5, 0.5) if token is Token.DECIMAL else (0, -1, 1)
    near = [number + gap for gap in gaps]
    if token is not Token.DECIMAL and number % 1:
        near = [number // 1, number // 1 + 1]
    return [format_number(each) for each in near if is_constant or each > 0]


@dataclass(frozen=True)
class Question:
    """A prompt, and all that bears on its answer. Nothing else is typed, so fairness is here."""

    prompt: Prompt
    knowledge: Knowledge
    history: RunHistory
    survey: Survey
    given: tuple[str, ...]  # by the user, for any prompt
    random: Random

    @cached_property
    def facts(self) -> PromptFacts:
        """What was known of the prompt when it came."""
        known = self.knowledge[self.prompt.key]
        return replace(known, hints=dict(known.hints), uses=set(known.uses))

    @property
    def read(self) -> Form:
        """What the read itself takes, whatever becomes of that."""
        site = self.prompt.site
        return (Token.LINE,) if site is None else self.survey.sites[site].form

    @property
    def form(self) -> Form:
        """What the read takes, or what the sample was seen to make of that."""
        is_line = self.read == (Token.LETTER,) and self.facts.seen(Use.LINE)
        read, learned = (Token.LINE,) if is_line else self.read, self.facts.form
        is_text = len(read) == 1 and read[0] in TEXTUAL
        if self.facts.seen(Use.LETTER) and not self.facts.seen(Use.SIZE):
            learned = (Token.LETTER,) if learned[0] in TEXTUAL else learned
        form = learned if is_text and learned not in ((Token.LINE,), self.read) else read
        # A right program may take the prompt at its word, though the sample would read more.
        is_whole = _ASKS_FOR_WHOLE.match(self.prompt.line)
        return tuple(Token.WHOLE if is_whole and each is Token.DECIMAL else each for each in form)

    @property
    def separator(self) -> str:
        """What the sample splits the line at, if it does."""
        every = self.facts.seen(Use.SEPARATOR) if len(self.form) == 1 else []
        return next((each for each in every if " " not in each or self.read[0] != Token.WORD), "")

    @property
    def options(self) -> dict[str, str]:
        """The choices on offer, which may be from a menu that was printed only once."""
        return self.prompt.options or (self.facts.options if self.facts.is_closed else {})

    @cached_property
    def is_closed(self) -> bool:
        """Whether only the choices on offer will do."""
        is_menu = self.prompt.is_closed or self.facts.is_closed
        is_menu |= len(self.prompt.options.keys() & self.facts.hints.keys()) > 1
        is_menu &= len(self.form) == 1 and not self.separator
        return is_menu and any(fits_form(option, self.form) for option in self.options)

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """The range of numbers that the prompt offers."""
        ranges = ((int(low), int(high)) for low, high in _RANGE.findall(self.prompt.line))
        return next(((low, high) for low, high in ranges if low < high), None)

    @property
    def offered(self) -> list[str]:
        """Each number of a short range that is offered, or the ends of a long one."""
        is_text = self.form[0] in TEXTUAL and self.facts.seen(Use.TEXT)  # so the range is of sizes
        if not (span := self.span) or self.is_closed or is_text:
            return []
        numbers = range(span[0], span[1] + 1)
        return list(map(str, numbers if span[1] - span[0] <= _SHORT_RANGE else span))

    @cached_property
    def tries(self) -> list[str]:
        """The user's lines that belong here, or else at no prompt so far."""
        here, known = replace(self.facts, form=self.form), self.knowledge.values()
        strays = [t for t in self.given if not any(f.takes_try(t) for f in known if f.tried)]
        return [
            t for t in self.given if here.takes_try(t) or (here.tried.total() > 3 and t in strays)
        ]

    def traits(self, text: str) -> Iterator[str]:
        """Yield what is special about an answer, so that some case should have one like it."""
        if is_number(text) and "." in text:
            yield "decimal"
        if " " in text:
            yield "several words"
        if text not in self.known and text.swapcase() in self.known:
            yield "other case"

    @property
    def known(self) -> list[str]:
        """The words that the sample may recognise here."""
        return [text for text in (*self.options, *self.facts.hints) if text.isalpha()]

    def learn(self) -> None:
        """Add what the prompt and its read show to what is known."""
        is_learned = self.read[0] in TEXTUAL or self.form != self.read
        form = (Token.LINE,) if is_learned else self.read
        finding = PromptFacts(form, set(), self.is_closed, self.prompt.options)
        self.knowledge[self.prompt.key].learn(finding)

    def key_of(self, head: str, index: int) -> str:
        """Return the key of a field's facts. Each command word has fields of its own."""
        is_command = head.isalpha() and head.lower() in map(str.lower, self.facts.hints)
        return f"{self.prompt.key} {index} {head.lower() if is_command else ''}"

    def may_end(self, head: str, count: int) -> bool | None:
        """Tell whether a line may have so many fields, or return None if that is not known."""
        facts = self.knowledge[self.key_of(head, count)]
        return max((*facts.seen(Use.LAST), *facts.seen(Use.FAILS)), default=None)

    def fields(self, text: str) -> list[Field]:
        """Return the values in an answer, as the sample parts them."""
        pattern = "".join("(.+?)" if isinstance(p, Token) else re.escape(p) for p in self.form)
        scanned = re.fullmatch(pattern, text)
        parts = [*scanned.groups()] if scanned else [text]
        if self.separator:
            parts = re.split(f" *{re.escape(self.separator)} *", text)
        return [
            Field(key, part, token, self.is_closed)
            for index, part in enumerate(parts)
            for key, token in [self._field(parts[0], index)]
        ]

    def _field(self, head: str, index: int) -> tuple[str, Token | str]:
        key = self.key_of(head, index) if index else self.prompt.key
        tokens = self.form[::2]
        token = tokens[index] if index < len(tokens) else self.knowledge[key].form[0]
        return key, Token.WORD if token is Token.LINE and self.separator == " " else token

    def is_undecided(self, key: str, token: Token | str) -> bool:
        """Tell whether a text may yet turn out to be converted. It gets numbers until then."""
        return token in TEXTUAL and not self.knowledge[key].seen(Use.TEXT)

    def answers(self) -> dict[str, float]:
        """Return at least one input that fits the prompt, each with its weight."""
        weights = dict.fromkeys(self.facts.allowed, 0.4)
        weights |= dict.fromkeys(self.tries, 0.1 if self.survey.sites or self.is_closed else 1)
        if _PAUSES.match(self.prompt.line) or self.form == (Token.ENTER,):
            return {"": 1}
        if len(self.form) > 1 or self.separator:
            lines = sorted((self._line() for _ in range(4)), key=lambda t: len(t) > _LONGEST_TEXT)
            return weights | {t: 1 for t in lines if len(t) <= _LONGEST_TEXT or t == lines[0]}
        for text, weight in self._candidates(self.prompt.key, self.form[0]):
            weights[text] = max(weight, weights.get(text, 0))
        return weights or {"1": 1}

    def _line(self) -> str:
        """Return a line of several fields: those that are scanned, or as many as may end it."""
        parts: list[str] = []
        while len(parts) < (len(self.form[::2]) if len(self.form) > 1 else _MOST_FIELDS):
            found = dict(self._candidates(*self._field("".join(parts[:1]), len(parts))))
            fresh = {text: weight for text, weight in found.items() if text not in parts}
            parts += self.random.choices(*zip(*(fresh or {"1": 1}).items(), strict=True))
            ends, more = (self.may_end(parts[0], len(parts) + n) for n in (0, 1))
            chance = 0.01 if ends is False else 0.9 if more is False else 0.4 if ends else 0.8
            if len(self.form) == 1 and self.random.random() < chance:
                return self.separator.join(self.in_order(parts))
        parts = self.in_order(parts)
        between = [*map(str, self.form[1::2]), ""] if len(self.form) > 1 else []
        return "".join(map(str.__add__, parts, between)) or self.separator.join(parts[:2])

    def in_order(self, parts: list[str]) -> list[str]:
        """Sort a line's numbers if the sample relies on that, as right programs then may."""
        is_ladder = len(ways := self.facts.seen(Use.DESCENDS)) == 1 and all(map(is_number, parts))
        return sorted(parts, key=float, reverse=ways[0]) if is_ladder else parts

    def _candidates(self, key: str, token: Token | str) -> Weighted:
        facts, is_first = self.knowledge[key], key == self.prompt.key
        found = [*self._values(key, token, facts)] if not self.is_closed else []
        options = self.options if is_first else {}
        found += ((option, 1 if self.is_closed else 0.6) for option in options)
        found += _shared(self.offered, 4)
        if self.survey.ignores_case and is_first:
            found += _shared([text.swapcase() for text in self.known], 0.5)
        if digits := [int(each) for each in options if self.is_closed and each.isdecimal()]:
            found.append((str(max(digits) + 1), 0.1))
        for hint in facts.hints if self.is_closed else ():
            if hint.isdecimal() if digits else not is_number(hint):
                found.append((hint, 0.1 if digits else 0.4))
        return ((text, weight) for text, weight in found if self.takes(text, token))

    def takes(self, text: str, token: Token | str) -> bool:
        """Tell whether a field fits its token, or is a command such as "quit" in a line."""
        is_command = text.isalpha() and text.lower() in map(str.lower, self.facts.hints)
        # A number that stays a text is an account's or a phone's, and so is whole.
        is_odd = token not in NUMERIC and "." in text and is_number(text)
        return (is_command and self.read[0] in TEXTUAL) or (
            fits_form(text, (token,)) and not is_odd
        )

    def _values(self, key: str, token: Token | str, facts: PromptFacts) -> Weighted:
        """Yield what the field is compared with, earlier values, and ordinary ones that are new."""
        history = self.history
        used = {each.text for each in history.typed if not each.is_choice}
        compared = list(dict.fromkeys(history.compared.get(key, [])[::-1]))[:10]
        yield from _shared(facts.hints, 2.5)
        yield from _shared([t for t in compared if t not in used or len(t) > 1 or is_number(t)], 3)
        is_digits = bool(facts.hints) and all(map(is_number, facts.hints)) and token is Token.LETTER
        if token in NUMERIC or is_digits or facts.seen(Use.DIGIT) or self.offered:
            ordinary = [*self._numbers(token, facts)]
        elif self.is_undecided(key, token) or all(map(is_number, facts.hints or ["word"])):
            ordinary = [*_shared(_SMALL[:6], 3), *self._numbers(token, facts, 0.5)]
        else:
            ordinary = [*self._texts(token, facts)]
        yield from ((text, weight / 200 if text in used else weight) for text, weight in ordinary)
        # No probe sees every look-up, so one command is also given the values of those before it.
        menus = [index for index, each in enumerate(history.typed) if each.is_choice]
        earlier = [e.text for e in history.typed[: max(menus, default=0)] if not e.is_choice]
        alike = [text for text in earlier if is_number(text) == is_number(ordinary[0][0])]
        yield from _shared(alike[-6:], 1.5)

    def _texts(self, token: Token | str, facts: PromptFacts) -> Weighted:
        random, sizes = self.random, facts.seen(Use.SIZE)
        parts = [each for each in facts.seen(Use.PART) if each != self.separator]
        if token is Token.LETTER or 1 in sizes:
            yield from _shared(_LETTERS, 1 if facts.hints else 4)
        weight = 0.3 if 1 in sizes else 0.7 if facts.hints and not parts else 2
        yield from (*_shared(_WORDS, weight), *_shared(_PHRASES, weight * 0.7))
        yield from _shared(_SENTENCES if parts else (), weight / 2)
        yield from _shared(_LARGER if "0" in parts else (), weight)
        for size in sizes:
            letters, digits = random.sample(_WORDS, 9), random.sample("1234567890", 10) * 3
            yield from _shared(["".join(letters).lower()[:size], "".join(digits)[:size]], 1)
        for count in (1, 2, 3) if parts else ():
            between = (*random.choices(parts, k=count), "")
            yield "".join(map(str.__add__, random.sample(_WORDS, 4), between)), 1

    def _numbers(self, token: Token | str, facts: PromptFacts, share: float = 1) -> Weighted:
        """Yield small numbers, ones between the bounds that are known, and ones that were shown."""
        random, span = self.random, self.span
        bounds = sorted(int(float(each)) for each in facts.hints if is_number(each))
        span = span or (bounds[1:] and (max(bounds[0], 1), max(bounds[-1], 1))) or None
        if facts.seen(Use.COUNT):
            yield from _shared(_SMALL[-3:] + _SMALL[:2], 6)
        yield from _shared(_SMALL, share * (0.3 if self.span else 2))
        yield from _shared(_LARGER, share * (0.1 if self.span else 1.5))
        yield from _shared([str(random.randint(*span)) for _ in range(6)] if span else (), 2)
        if token is Token.DECIMAL:
            yield from _shared([f"{random.choice(_SMALL + _LARGER)}.{n}" for n in (5, 25)], 0.8)
        if facts.seen(Use.CENTS):
            yield from _shared([f"{random.randint(1, 499) / 100:.2f}" for _ in range(4)], 5)
        shown = map(float, self.history.numbers[-8:])
        printed = [n for n in shown if 0 < n < MODERATE and not n * 4 % 1]
        yield from _shared(list(map(format_number, printed)), share)


def _shared(texts: Collection[str], weight: float) -> Weighted:
    return ((text, weight / len(texts)) for text in texts)
