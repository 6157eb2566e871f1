"""What an instrumented program reports as it runs, and how to read that.

Each language has one runtime, which can write a log, a table of times, and marks.

A probed program appends lines to the file LOG in its temporary folder:

    SITE CASE LEFT RIGHT    A site is passed. CASE is 6 if it was true, plus its Relation.
    SLOT "TEXT              An operand is this text. SLOT is twice the site, plus 1 on the right.
                            A collection gives an empty text, and then one for each member.
                            A read gives a text only if that filled its buffer.

Between two reads, each case is logged MOST_LOGGED times at most. The variable SETTING holds
"SITE CASES FUEL": in those cases, a bit for each, the site gives the opposite answer, which makes a
mutant with no new build. After FUEL sites the program is stopped, unless that is 0. With SITE -1,
each product or quotient that is not whole moves by CASES parts in 10^12, as rounding could move it.
The higher bits of CASES choose among the edits of a switched build.

A traced program counts the statements that it starts, and keeps that time in the file TIMES: a
table of 64-bit numbers, in memory that outlives it. Slot 2N holds when statement N last started,
and slot 2N + 1 when it last went round. Slot 0 holds what the latest time has overwritten.

Unless the variable TRACING is empty, it also flushes its output and writes a mark, RS US N US, as
print N starts. The mark with 0 says that the innermost print is over.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from letterproof.languages.subject import Place
from letterproof.model.text import decode
from letterproof.sandbox.program import Program

LOG = ".probes"
TIMES = ".times"
SETTING = "LETTERPROOF_PROBES"
TRACING = "LETTERPROOF_TRACE"
MOST_LOGGED = 3
MOST_SITES = 20_000

_LINE = re.compile(r'(?m)^(\d{1,6}) (?:"(.*)|(\d\d?) (\S+) (\S+))$')


class Token(Enum):
    """What a read takes from the keyboard."""

    WHOLE = auto()
    DECIMAL = auto()
    LETTER = auto()
    WORD = auto()
    LINE = auto()
    ENTER = auto()  # what it takes is thrown away


# One line of input: tokens, and the text between them.
Form = tuple[Token | str, ...]


class Role(Enum):
    """What kind of code a site is."""

    STATEMENT = auto()
    MEMORY = auto()  # of the old value, in a statement that adds to it
    TEST = auto()  # one condition, with no "and" or "or" in it
    READ = auto()
    CONVERSION = auto()  # of a text to numbers
    SPLIT = auto()  # of a text, at its right operand or else at its form
    TEXTS = auto()  # a call that compares two, or looks for its right operand in its left


class Relation(IntEnum):
    """Where the left operand lies beside the right. "Just" means by 1 at most."""

    BELOW = 0
    JUST_BELOW = 1
    EQUAL = 2
    JUST_ABOVE = 3
    ABOVE = 4
    NONE = 5


@dataclass(frozen=True)
class Site:
    """A piece of the source that has a probe."""

    role: Role
    place: Place
    code: str
    operator: str = ""
    constant: int | None = None  # which operand is one: 0 for the left
    counts: bool = False  # it is the test of a counting loop
    is_arm: bool = False  # the first statement of a case, or of an exception's handler
    prints: bool = False
    form: Form = ()
    labels: tuple[str, ...] = ()  # of a switch, whose `code` is what it switches on

    @property
    def is_ordering(self) -> bool:
        """Whether the test has a boundary."""
        return self.operator in ("<", "<=", ">", ">=")


class Passed(NamedTuple):
    """The event of passing a site, with the numbers that it compared."""

    site: int
    outcome: bool
    relation: int
    left: float
    right: float


class Operand(NamedTuple):
    """The event of comparing or converting a text."""

    site: int
    side: int
    text: str


@dataclass(frozen=True)
class Survey:
    """The sites of a probed program, and what else its source shows about its input."""

    sites: tuple[Site, ...] = ()
    mutants: tuple[tuple[int, int], ...] = ()  # the SITE and CASES of each, the subtlest first
    printed: frozenset[str] = frozenset()  # the words of its strings, in lower case
    literals: frozenset[str] = frozenset()  # its numbers and strings
    ignores_case: bool = False


@dataclass(frozen=True)
class Probed:
    """A program that logs its events."""

    program: Program
    survey: Survey
    rivals: tuple[Program, ...] = ()  # it, with fractions that come out as a right program's might


def case_bit(outcome: bool, relation: int) -> int:
    """Return the bit for this outcome and relation in the CASES of a mutant."""
    return 1 << (len(Relation) * outcome + relation)


WHEN = {outcome: sum(case_bit(outcome, each) for each in Relation) for outcome in (False, True)}


def with_setting(program: Program, site: int = -1, cases: int = 0, fuel: int = 0) -> Program:
    """Return the probed program, made to log, and perhaps as a mutant or with a limit."""
    return program.with_variables({SETTING: f"{site} {cases} {fuel}"})


def read_log(log: bytes) -> Iterator[Passed | Operand]:
    """Yield the events in order. A line that a crash cut short is left out."""
    for number, text, case, left, right in _LINE.findall(decode(log[: log.rfind(b"\n") + 1])):
        if case:
            outcome, relation = divmod(int(case), len(Relation))
            yield Passed(int(number), bool(outcome), relation, float(left), float(right))
        else:
            yield Operand(*divmod(int(number), 2), text)


# Marks

_MARK = re.compile(rb"\x1e\x1f(\d{1,6})\x1f")


class Traced(NamedTuple):
    """A program that times its statements and marks its prints, and where each of those is."""

    program: Program
    places: Mapping[int, Place]


def read_marks(replies: Sequence[bytes]) -> tuple[list[bytes], list[int]]:
    """Return the replies without their marks, and the print that wrote each byte of the last."""
    texts, printers = list[bytes](), list[int]()
    started = [0]  # a prompt's print ends only after the input
    for reply in replies:
        pieces = _MARK.split(reply)
        printers = started[-1:] * len(pieces[0])
        for number, text in zip(map(int, pieces[1::2]), pieces[2::2], strict=True):
            if number:
                started.append(number)
            elif started[-1]:  # the program could print anything
                started.pop()
            printers += started[-1:] * len(text)
        texts.append(b"".join(pieces[::2]))
    return texts, printers
