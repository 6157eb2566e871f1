"""A program that logs the way it takes, and can be told to take a wrong one.

Each language's runtime appends lines to the file LOG in its temporary folder:

    SITE CASE LEFT RIGHT    A site is passed. CASE is 6 if it was true, plus its Relation.
    SLOT "TEXT              An operand is this text. SLOT is twice the site, plus 1 on the right.

Between two reads, each case is logged MOST_LOGGED times at most. The variable SETTING holds
"SITE CASES FUEL": in those cases, a bit for each, the site gives the opposite answer, which makes a
mutant with no new build. After FUEL sites the program is stopped, unless that is 0.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import NamedTuple

from letterproof.languages.findings import Place
from letterproof.model.text import decode
from letterproof.sandbox.program import Program

LOG = ".probes"
SETTING = "LETTERPROOF_PROBES"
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


# One line of input: tokens, and the text between them.
Form = tuple[Token | str, ...]


class Role(Enum):
    STATEMENT = auto()
    MEMORY = auto()  # of the old value, in a statement that adds to it
    TEST = auto()  # one condition, with no "and" or "or" in it
    READ = auto()
    CONVERSION = auto()  # of a text to numbers
    TEXTS = auto()  # a call that compares two


class Relation(IntEnum):
    """Of the left operand to the right. "Just" is by 1 at most."""

    BELOW = 0
    JUST_BELOW = 1
    EQUAL = 2
    JUST_ABOVE = 3
    ABOVE = 4
    NONE = 5


@dataclass(frozen=True)
class Site:
    role: Role
    place: Place
    code: str
    operator: str = ""
    constant: int | None = None  # which operand is one: 0 for the left
    counts: bool = False  # it is the test of a counting loop
    is_arm: bool = False  # the first statement of a case, or of an exception's handler
    can_be_skipped: bool = False
    form: Form = ()
    labels: tuple[str, ...] = ()  # of a switch, whose `code` is what it switches on

    @property
    def is_ordering(self) -> bool:
        return self.operator in ("<", "<=", ">", ">=")


class Passed(NamedTuple):
    site: int
    outcome: bool
    relation: int
    left: float
    right: float


class Operand(NamedTuple):
    site: int
    side: int
    text: str


@dataclass(frozen=True)
class Survey:
    """What the source shows."""

    sites: tuple[Site, ...] = ()
    printed: frozenset[str] = frozenset()  # the words of its strings, in lower case
    stored: tuple[str, ...] = ()  # short strings that it neither prints nor tests on the spot
    literals: frozenset[str] = frozenset()  # its numbers and strings
    ignores_case: bool = False
    splits_lines: bool = False

    @cached_property
    def converts(self) -> bool:
        """Whether a line that it reads may be meant for a number."""
        return any(site.role is Role.CONVERSION for site in self.sites)


@dataclass(frozen=True)
class Probed:
    program: Program
    survey: Survey
    wider: Program | None = (
        None  # with no probes, and more precise numbers than the source asks for
    )


def case_bit(outcome: bool, relation: int) -> int:
    """For the CASES of a mutant."""
    return 1 << (len(Relation) * outcome + relation)


def with_setting(program: Program, site: int, cases: int, fuel: int) -> Program:
    """The same probed program, as a mutant or with a limit."""
    return replace(program, environment={**program.environment, SETTING: f"{site} {cases} {fuel}"})


def read_log(log: bytes) -> Iterator[Passed | Operand]:
    """In order. A line that a crash cut short is left out."""
    for number, text, case, left, right in _LINE.findall(decode(log[: log.rfind(b"\n") + 1])):
        if case:
            outcome, relation = divmod(int(case), len(Relation))
            yield Passed(int(number), bool(outcome), relation, float(left), float(right))
        else:
            yield Operand(*divmod(int(number), 2), text)
