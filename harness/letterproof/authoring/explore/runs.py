"""The runs of a search: their plans and results, the sample that is played, and their time."""

import re
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from letterproof.channels.play import play
from letterproof.languages.events import LOG, Passed, Probed, Survey, read_log
from letterproof.languages.instrument import instrumenter_for
from letterproof.languages.language import language_of_file, languages
from letterproof.languages.subject import Prepared, Subject
from letterproof.model.assignment import Suite
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB
from letterproof.model.text import encode
from letterproof.model.transcript import Input, Key, Script, Transcript, presses_written_as
from letterproof.runner.runner import Runner
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.submission.own_program import OwnProgram

_FLOAT_DIGITS = 6


class GoalKind(IntEnum):
    """The kinds of goal, with the ones that matter most first."""

    BRANCH = 0  # a test's outcome, or a statement
    CHOICE = 1  # an input that a menu offers, or that the user gave
    EDGE = 2  # a comparison at its boundary, or just beside it
    MESSAGE = 3
    TRAIT = 4  # a kind of input at a prompt, such as a decimal
    REPEAT = 5  # a test has one outcome twice or three times between two inputs


class Goal(NamedTuple):
    """Something that a case should make the sample do."""

    kind: GoalKind
    where: int | str  # a site, a prompt or a line
    what: int | str = 0


END = "\x04"  # the text of a move that ends the input
KEY = "key"  # the prompt of a program that waits for a single key


class Move(NamedTuple):
    """An input, which is typed only at its own prompt."""

    prompt: str | None  # None for any
    text: str

    @property
    def input(self) -> Input:
        """The line, or the key that the text spells."""
        if (typed := encode(self.text)) == encode(END):
            return Key.END_OF_INPUT
        return next(presses_written_as(typed), typed) if self.prompt == KEY else typed


@dataclass(frozen=True)
class Step:
    """One input of a run, with its reply. The first step of a run has no input."""

    prompt: str
    text: str
    asked: str  # the prompt's own words
    label: str | None  # of the choice, if the prompt offered it
    reply: bytes
    next_prompt: str | None  # None if the program ended
    goals: frozenset[Goal] = frozenset()
    # For each site passed, a bit for each way in which it was; and how far apart its numbers were.
    cases: dict[int, int] = field(default_factory=dict)
    gaps: dict[int, float] = field(default_factory=dict)
    strays: bool = False  # it is a number of our own making, outside the range on offer


@dataclass(frozen=True)
class Plan:
    """What to type in one run."""

    moves: tuple[Move, ...] = ()
    seed: int | None = None
    more: int = 0  # inputs chosen at random, after the moves
    finishes: bool = False  # then it looks at the program's state, and leaves
    input_seed: int = 0
    fuel: int = 0  # how many probes it may pass, if there is a limit
    seeks_states: bool = False  # it heads for the inputs that are untried in each
    ends_input: bool = False  # with the key for that, once it is long enough


class TypedNumber(NamedTuple):
    """A number in one of a route's inputs."""

    step: int
    span: tuple[int, int]
    text: str
    field: tuple[str, int]  # its prompt, and how many numbers come before it in the line


@dataclass(frozen=True)
class Route:
    """The steps of a run, or of its start."""

    seed: int | None
    steps: tuple[Step, ...]
    point: int = -1  # the step that a case is there for
    is_twin: bool = False  # of another case, with other values

    def __len__(self) -> int:
        return len(self.steps)

    def until(self, step: int) -> "Route":
        """Return the route up to and including this step."""
        return Route(self.seed, self.steps[: step + 1], min(self.point, step), self.is_twin)

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        return tuple(Move(step.prompt, step.text) for step in self.steps[1:])

    @cached_property
    def key(self) -> tuple[int, tuple[str, ...], int]:
        """A value that tells routes apart, and sorts the short ones first."""
        return len(self), tuple(step.text for step in self.steps[1:]), self.seed or 0

    @cached_property
    def goals(self) -> frozenset[Goal]:
        return frozenset().union(*(step.goals for step in self.steps))

    @cached_property
    def strays(self) -> list[int]:
        return [index for index, step in enumerate(self.steps) if step.strays]

    @property
    def script(self) -> Script:
        return Script(tuple(move.input for move in self.moves), seed=self.seed)

    @cached_property
    def numbers(self) -> list[TypedNumber]:
        """The numbers that are typed, other than a menu's."""
        return [
            TypedNumber(index, found.span(), found[0], (step.prompt, place))
            for index, step in enumerate(self.steps)
            if step.label is None
            for place, found in enumerate(re.finditer(r"(?<![\w.])-?\d{1,9}(\.\d+)?\b", step.text))
        ]

    @cached_property
    def has_long_number(self) -> bool:
        """Whether an answer has more digits than a float holds, other than in a sum of money."""
        printed = (n for step in self.steps[1:] for n in re.findall(rb"\d+\.\d{3,}", step.reply))
        return any(len(each.replace(b".", b"").strip(b"0")) > _FLOAT_DIGITS for each in printed)

    def with_numbers(self, changes: Mapping[TypedNumber, str]) -> Plan:
        """Return the plan of this route, with other texts for those numbers."""
        moves = list(self.moves)
        for (step, (start, end), *_), new in sorted(changes.items(), reverse=True):
            prompt, text = moves[step - 1]
            moves[step - 1] = Move(prompt, text[:start] + new + text[end:])
        return Plan(tuple(moves), self.seed)


Recorded = list[tuple[Route, Transcript]]


def starts_of(routes: Iterable[Route]) -> set[object]:
    """Return the key of each route, and of each of its starts."""
    return {route.until(step).key for route in routes for step in range(len(route))}


@dataclass(frozen=True)
class Bug:
    """A fault of the sample, with the inputs that show it."""

    what: str
    where: str  # empty without source
    inputs: tuple[str, ...]

    def size(self) -> tuple[int, tuple[str, ...]]:
        """Return a value that sorts the bugs with few inputs first."""
        return len(self.inputs), self.inputs


class Timer:
    """The time that a search has, which Ctrl-C cuts short. Stages are given shares of it."""

    def __init__(self, seconds: float, show_status: Callable[[str], None] = lambda _: None) -> None:
        self.seconds = seconds
        self.show_status = show_status  # what is going on
        self.ran_out = False  # so the result depends on the machine's speed
        self.is_interrupted = False
        self.restart()

    def restart(self) -> None:
        """Count the time from now."""
        self._start = time.monotonic()

    def is_past(self, share: float) -> bool:
        """Tell whether that share is over. Ask only with work left, since a yes is remembered."""
        is_late = time.monotonic() - self._start > share * self.seconds
        self.ran_out |= is_late
        return is_late or self.is_interrupted

    @contextmanager
    def taking_ctrl_c(self) -> Iterator[None]:
        """Let the first Ctrl-C end the search, and a later one the command."""
        times: list[float] = []

        def interrupt(*_: object) -> None:
            times.append(time.monotonic())
            self.is_interrupted = True
            if times[-1] - times[0] > 0.5:  # one key may reach us twice, as through `timeout`
                raise KeyboardInterrupt

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)


@dataclass(frozen=True)
class Sample:
    """The sample program, made ready for a search."""

    suite: Suite
    prepared: Prepared
    program: Program  # with probes, if there is source
    tries: tuple[str, ...]
    survey: Survey = field(default_factory=Survey)
    keys: tuple[str, ...] = ()  # those to press, if the sample reads single keys
    zeroed: Program | None = None  # with zeros in unset variables, which must not show
    rivals: tuple[Program, ...] = ()  # with other rounding errors, which must not show

    def on(self, host: Host) -> OwnProgram:
        """Return the real program, without probes, on a worker's host."""
        assert self.prepared.program
        return OwnProgram(Runner(host), self.suite, self.prepared, self.prepared.program, True)


def with_probes(own: OwnProgram, tries: tuple[str, ...]) -> Sample:
    """Prepare a sample that reads lines, by building it with probes if there is source."""
    subject = Subject(own.host, own.suite.assignment, own.prepared)
    probed = fillings = None
    if language := languages().get(own.prepared.language):
        instrumenter = instrumenter_for(language.facts.name)
        probed = instrumenter.probed(subject) if instrumenter else None
        with suppress(HarnessError):
            fillings = language.fillings(subject, rebuilds=False)
    # Probes need time for their work, and a loop that prints should be over soon.
    cpu = own.program.limits.cpu * (2 if probed else 1)
    probed = probed or Probed(own.program, Survey())
    limits = replace(probed.program.limits, output=min(own.program.limits.output, 300_000), cpu=cpu)
    program, zeroed = replace(probed.program, limits=limits), fillings[0] if fillings else None
    return Sample(own.suite, own.prepared, program, tries, probed.survey, (), zeroed, probed.rivals)


def branches_in(script: Script, sample: Sample, host: Host) -> frozenset[Goal]:
    """Return the branches and statements that the script makes the sample reach."""
    play(host, sample.program, script)
    events = read_log(host.temporary.read(LOG, 4 * MB) or b"")
    passed = (each for each in events if isinstance(each, Passed))
    return frozenset(Goal(GoalKind.BRANCH, each.site, each.outcome) for each in passed)


def with_keys(own: OwnProgram, tries: tuple[str, ...]) -> Sample:
    """Prepare a sample that reads keys, with the usual ones, its source's and the user's."""
    keys = ["<up>", "<down>", "<left>", "<right>", "<enter>", "<space>"]
    for name, file in sorted(own.prepared.sources.items()):
        language = language_of_file(name)
        literals = language.literals(name, file.content) if language else ()
        keys += (each.text for each in literals if re.fullmatch("[A-Za-z0-9]", each.text))
    keys += (str(press) for text in tries for press in presses_written_as(encode(text)))
    return Sample(own.suite, own.prepared, own.program, tries, keys=tuple(keys))
