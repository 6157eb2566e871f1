"""What comes of grading: a case's result, a submission's, and a class's grades."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from letterproof.model.digest import digest
from letterproof.model.ledger import Item, ItemKind, LineComment, Mending, total
from letterproof.model.text import spell_raw_bytes

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Cause:
    """One mistake, which is equal for everybody who makes it.

    Only `key` and `part` say which mistake it is. Stored decisions hold them, so the way that a
    key is made must not change without a migration. The other fields are for people, and come
    from one place where it showed.
    """

    key: tuple[str, ...]
    kind: str = field(compare=False)
    expected: str = field(default="", compare=False)
    actual: str = field(default="", compare=False)
    place: str = field(default="", compare=False)  # the message that differs, or else its prompt
    typed: str | None = field(default=None, compare=False)  # the last input before wrong behaviour
    formatting: bool = field(default=False, compare=False)
    part: str = ""

    @staticmethod
    def of(kind: str, expected: str = "", actual: str = "", part: str = "") -> "Cause":
        """Return a cause that lies in no dialogue, such as a broken rule."""
        return Cause((kind, expected, actual), kind, expected, actual, part=part)

    @property
    def family(self) -> str:
        """The first piece of the key, which says how the rest is made."""
        return self.key[0]

    @cached_property
    def id(self) -> str:
        return digest(self.key, self.part)[:12]


@dataclass(frozen=True)
class Edit:
    """A change to one whole line of source, without its line ending."""

    file: str
    line: int
    before: str
    after: str

    def made_in(self, text: str) -> str | None:
        """Return a file's text with the change, or None if its line is not as it was."""
        lines = text.split("\n")
        if self.before not in "".join(lines[self.line - 1 : self.line]):
            return None
        lines[self.line - 1] = lines[self.line - 1].replace(self.before, self.after, 1)
        return "\n".join(lines)


@dataclass(frozen=True)
class Fix:
    """Edits to string literals. They come from visible cases alone, so a student may see them."""

    edits: tuple[Edit, ...]
    passed: int  # of the visible cases, with the edits
    total: int
    leaves_hidden: bool = False  # there are hidden cases too
    is_forgiven: bool = False  # the copy that was graded has every one of these edits

    @property
    def passes(self) -> bool:
        return self.passed == self.total


@dataclass(frozen=True)
class Slip:
    """A small mistake in one literal, which may stand in several places."""

    edits: tuple[Edit, ...]
    cases: frozenset[str]  # the names of those that cannot pass while it is there
    hidden: bool = False  # only a hidden case shows it
    # Another case shows it to be a wrong decision. Its visible cases pass, as in the students'
    # checker, but earn nothing by that, and the submission fails.
    is_refuted: bool = False


_A_FEW_KEYS = 20  # not worth leaving the order of the suite for
UNINITIALISED = "uninitialised"  # the kind of hint that makes a verdict unsteady
SUSPECT = "suspect"  # the kind of hint that names the line of a mistake


class Verdict(str, Enum):
    """How one case ended."""

    PASS = "pass"
    WRONG_OUTPUT = "wrong-output"
    EXITED_EARLY = "exited-early"
    STILL_WAITING = "still-waiting"
    WRONG_STATUS = "wrong-status"
    WRONG_FILE = "wrong-file"
    CRASH = "crash"
    TIMEOUT = "timeout"
    OUTPUT_LIMIT = "output-limit"
    MEMORY_LIMIT = "memory-limit"
    SKIPPED = "skipped"
    ERROR = "error"


class Outcome(str, Enum):
    """How a whole submission ended."""

    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"


@dataclass(frozen=True)
class Hint:
    """A sentence that explains a failure, with the place in the source if it is known."""

    kind: str
    text: str
    file: str = ""  # in the student's source
    line: int = 0
    code: tuple[tuple[int, str], ...] = ()  # the lines around it, each with its number
    confirmed: bool = False  # a small edit to the line made every visible case pass
    edit: Edit | None = field(default=None, repr=False)  # that edit, which only staff may see

    @property
    def only_points(self) -> bool:
        """Whether the hint says where, and nothing of what is wrong."""
        return self.kind in ("printed-at", "stuck-at", "defined-at", SUSPECT)


def marked(hints: Sequence[Hint]) -> list[Hint]:
    """Return the hints whose lines are marked in the source. A suspect outdoes what printed."""
    has_suspect = any(hint.kind == SUSPECT for hint in hints)
    return [hint for hint in hints if hint.line and not (has_suspect and hint.kind == "printed-at")]


@dataclass(frozen=True)
class Difference:
    """The first character at which two texts part. Long texts are cut around it."""

    line: int
    column: int
    expected: str
    actual: str
    offset: int  # of that character, in both texts as they were cut
    truncated: bool = False
    is_pattern: bool = False
    is_screen: bool = False  # then both texts are whole, and the line and column are a cell
    colours: tuple[str, str] | None = None  # expected and actual, where only they differ

    @property
    def rows(self) -> tuple[str, str]:
        """The expected and the printed line that hold the character."""
        row = self.line - 1 if self.is_screen else self.expected.count("\n", 0, self.offset)
        rest = (text.split("\n")[row:] or [""] for text in (self.expected, self.actual))
        return next(rest)[0], next(rest)[0]


@dataclass(frozen=True)
class Turn:
    """A piece of dialogue: what was printed, or what was typed."""

    text: str
    kind: str = "output"  # or "input", "keys", "piped", "eof" or "gap"; a sample run has a few more


@dataclass(frozen=True)
class CaseResult:
    """The verdict on one case, with all that a report shows of it."""

    name: str
    file: str
    verdict: Verdict
    reason: str = ""
    file_line: int = 0
    points: float = 1
    hidden: bool = False
    graded: bool = True
    step: int | None = None
    exchange: int = 0  # the index of that step's reply in the recording
    difference: Difference | None = None
    output_matches: bool = False  # the case failed for how the step ended, not for its text
    only_text_differs: bool = False  # so a hint says more than the reason does
    dialogue: tuple[Turn, ...] = ()  # leads up to the output in `difference`
    typed: tuple[str, ...] | None = None  # every line up to the failure, if one could type them
    typed_are_keys: bool = False  # so no Enter is implied, and each is written as <enter>
    args: tuple[str, ...] = ()  # of a failed case
    hints: tuple[Hint, ...] = ()
    causes: tuple[Cause, ...] = ()  # of all that is wrong while the dialogue stays in step
    # The whole of both texts, for hints. It is dropped from a finished result.
    compared: tuple[bytes, bytes] | None = field(default=None, repr=False)
    ignored_input: bool = False
    signal: str | None = None
    stderr: str = ""
    log: str = ""  # what a group's command said of the failure
    guessed: bool = False
    forgiven: tuple[str, ...] = ()  # the allowances without which it would have failed

    @property
    def failed(self) -> bool:
        return self.verdict not in (Verdict.PASS, Verdict.SKIPPED)

    @property
    def is_unsteady(self) -> bool:
        """Whether the verdict depends on memory that the program never set."""
        return any(hint.kind == UNINITIALISED for hint in self.hints)

    @property
    def line(self) -> int | None:
        return self.difference.line if self.difference and not self.output_matches else None

    @property
    def column(self) -> int | None:
        return self.difference.column if self.difference and not self.output_matches else None

    @property
    def expected(self) -> str | None:
        return spell_raw_bytes(self.difference.expected) if self.difference else None

    @property
    def actual(self) -> str | None:
        return spell_raw_bytes(self.difference.actual) if self.difference else None


@dataclass(frozen=True)
class Evidence:
    """The place where one cause shows most simply."""

    case: CaseResult  # as it would be with nothing wrong before that place
    mistake: int  # equal for the causes that come of one mistake
    is_first: bool = True  # nothing is wrong before that place
    example: Mapping[str, str] = field(default_factory=dict)  # for a pardon of the cause

    @property
    def cause(self) -> Cause:
        return self.case.causes[0]


def easiest_first(cases: Iterable[CaseResult]) -> list[CaseResult]:
    """Sort cases with the visible before the hidden, and then by how much there is to type."""

    def effort(case: CaseResult) -> tuple[bool, bool, int, int]:
        lines = case.typed or ()
        return case.hidden, case.typed is None, len(lines), sum(map(len, lines)) // _A_FEW_KEYS

    return sorted(cases, key=effort)


@dataclass(frozen=True)
class Build:
    """The result of building a program."""

    ok: bool
    log: str
    command: str = ""
    error: str = ""  # the first error's message, with no file or line
    hints: tuple[Hint, ...] = ()  # about that error


@dataclass(frozen=True)
class RuleResult:
    """Whether a submission keeps one rule."""

    rule: str
    ok: bool
    message: str = ""
    checked: bool = True
    by_hidden_case: bool = False  # nothing else showed that it is broken
    failed_cases: frozenset[str] = frozenset()  # those that the same mistake fails
    name: str = ""  # tells it from other rules of its kind
    pardon: str = ""  # the name of the one that forgives it
    hints: tuple[Hint, ...] = ()  # the lines that break it

    @property
    def is_broken(self) -> bool:
        return self.checked and not self.ok and not self.pardon

    def cause(self, part: str) -> Cause:
        return Cause.of("rule", self.name or self.rule, part=part)


@dataclass(frozen=True)
class ProgramResult:
    """What came of one program, before any scoring."""

    part: str = ""  # its name, where the assignment has several programs
    cases: tuple[CaseResult, ...] = ()
    evidence: tuple[Evidence, ...] = ()  # for each cause in the cases
    pardons: frozenset[str] = frozenset()  # the names of those that forgive something in the cases
    build: Build | None = None
    compiler: str | None = None
    rules: tuple[RuleResult, ...] = ()
    problem: str = ""  # why there was nothing to build
    error: str = ""  # how we failed, which is never the student's fault
    charges: tuple[Item, ...] = ()  # for what it took to grade it, such as another file name
    misnamed: tuple[tuple[str, str], ...] = ()  # files, as handed in and as built
    remarks: tuple[str, ...] = ()
    fix: Fix | None = None
    slips: tuple[Slip, ...] = ()  # those that were forgiven
    slips_from_passing: int = 0  # how many, if nothing else fails any case, hidden or not
    shortest_input: tuple[str, ...] | None = None
    shortest_case: CaseResult | None = None

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Each of the student's mistakes, once."""
        found = [Cause.of("submission", "", self.problem, self.part)] if self.problem else []
        if self.build and not self.build.ok:
            found.append(Cause.of("build", actual=self.build.error, part=self.part))
        found += [rule.cause(self.part) for rule in self.rules if rule.is_broken]
        return tuple(dict.fromkeys([*found, *(each.cause for each in self.evidence)]))

    def failures(self) -> list[tuple[CaseResult, int]]:
        """Return each mistake once, and each error of ours, with how many more cases show it."""
        found = []
        for own in by_mistake(self.evidence):
            causes = {each.cause for each in own}
            cases = sum(case.failed and not causes.isdisjoint(case.causes) for case in self.cases)
            found.append((own[0].case, max(cases - 1, 0)))
        return found + _one_for_each_reason(c for c in self.cases if c.failed and not c.causes)

    def forgiven(self) -> list[tuple[CaseResult, int]]:
        """Return a case for each thing that is forgiven, with how many more cases need that."""
        return _one_for_each_reason(case for case in self.cases if case.forgiven)


def by_mistake(evidence: Iterable[Evidence]) -> list[list[Evidence]]:
    """Group the evidence by mistake. Each group starts with that by which it is shown."""
    groups = grouped(evidence, lambda each: each.mistake)
    return [sorted(own, key=lambda e: (e.case.hidden, e.case.exchange)) for own in groups.values()]


def _one_for_each_reason(cases: Iterable[CaseResult]) -> list[tuple[CaseResult, int]]:
    groups = grouped(cases, lambda case: (case.forgiven, case.reason, case.log))
    return [(easiest_first(group)[0], len(group) - 1) for group in groups.values()]


@dataclass(frozen=True)
class Result:
    """The result of checking a submission: its programs, and the items of its score."""

    verdict: Outcome
    summary: str  # of the cases and rules
    max_score: float
    items: tuple[Item, ...] = ()
    programs: tuple[ProgramResult, ...] = ()
    own_rules: tuple[RuleResult, ...] = ()  # those that hold for all parts together
    remarks: tuple[str, ...] = ()
    staff_note: str = ""
    comments: tuple[LineComment, ...] = ()
    mending: Mending | None = None
    sandbox: str = "none"
    guards: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.verdict is Outcome.PASS

    @property
    def passed_all(self) -> bool:
        """Whether it passed, and so did every case for extra credit."""
        return self.passed and not any(case.failed for case in self.cases)

    @property
    def score(self) -> float | None:
        is_set = any(item.kind is ItemKind.SET_SCORE for item in self.items)
        return None if self.verdict is Outcome.ERROR and not is_set else total(self.items)

    @property
    def reason(self) -> str:
        return "; ".join(filter(None, (self.summary, *(item.brief for item in self.items))))

    @property
    def notes(self) -> tuple[str, ...]:
        by_staff = ItemKind.LATE, ItemKind.SET_SCORE, ItemKind.ADJUSTMENT
        return (
            *self.remarks,
            *(remark for program in self.programs for remark in program.remarks),
            *(item.note for item in self.items if item.kind in by_staff and item.note),
            *([f"From the instructor: {self.staff_note}"] if self.staff_note else []),
        )

    @property
    def unmarked(self) -> tuple[str, ...]:
        """The manual items that could still change the score."""
        if any(item.kind is ItemKind.SET_SCORE for item in self.items):
            return ()
        return tuple(item.name for item in self.items if item.is_unmarked)

    @property
    def is_unsteady(self) -> bool:
        """Whether some case may end otherwise on another machine."""
        return any(case.is_unsteady for case in self.cases)

    @property
    def slips_from_full_marks(self) -> int:
        """The number of slips if nothing else is wrong with the programs, and otherwise 0."""
        short = (p for p in self.programs if not p.cases or any(case.failed for case in p.cases))
        keeps_rules = all(rule.ok or rule.pardon for rule in self.rules)
        is_all = keeps_rules and all(program.slips_from_passing for program in short)
        return sum(program.slips_from_passing for program in self.programs) if is_all else 0

    @property
    def cases(self) -> tuple[CaseResult, ...]:
        return tuple(case for program in self.programs for case in program.cases)

    @property
    def rules(self) -> tuple[RuleResult, ...]:
        return *self.own_rules, *(rule for program in self.programs for rule in program.rules)

    @property
    def causes(self) -> tuple[Cause, ...]:
        whole = ProgramResult(rules=self.own_rules)
        return tuple(cause for program in (whole, *self.programs) for cause in program.causes)

    @property
    def build(self) -> Build | None:
        """The builds of all parts, joined into one."""
        builds = [program.build for program in self.programs if program.build]
        if len(builds) < 2:
            return builds[0] if builds else None
        return Build(
            all(build.ok for build in builds),
            "".join(build.log for build in builds),
            hints=tuple(hint for build in builds for hint in build.hints),
        )

    @property
    def compiler(self) -> str | None:
        compilers = dict.fromkeys(program.compiler for program in self.programs)
        return "; ".join(filter(None, compilers)) or None


@dataclass(frozen=True)
class Uncaught:
    kind: str  # the exception's type
    heading: bytes  # the first line of its trace
    start: int | None  # of the trace in the last reply; None if it went to standard error alone
    hint: Hint
    is_out_of_memory: bool = False
    is_certain: bool = True  # without the source, the program may have printed the trace itself


@dataclass(frozen=True)
class Entry:
    """A file on disk, or a member of the zip at `path`."""

    path: Path
    member: str | None = None
    size: int = 0
    modified: datetime | None = None  # naive, in local time, where a zip stores no zone


@dataclass(frozen=True)
class Handin:
    """One student's files in a download, listed but not yet read."""

    student: str
    id: str = ""
    key: str = ""  # a file name that no other student has, in any letter case
    entries: Mapping[str, Entry] = field(default_factory=dict)  # by real relative name
    is_lone_file: bool = False  # named for the student, such as alice.c
    problem: str = ""  # why the files could not be listed
    submitted: datetime | None = None  # as a course system recorded it
    marked_late: bool = False
    late_by: timedelta | None = None  # by the course system's own deadline and extensions
    is_draft: bool = False  # uploaded, but never submitted
    notes: tuple[str, ...] = ()  # on attempts and files of this student that were passed over
    other_ids: tuple[str, ...] = ()  # by which a gradebook may know the student, such as an email
    section: str = ""  # of the course, where the download says
    empty_folders: tuple[str, ...] = ()  # a build or a program may write into one
    earlier: tuple["Handin", ...] = ()  # attempts, oldest first

    @property
    def attempts(self) -> tuple["Handin", ...]:
        """Every attempt in the download, oldest first. This one is the last."""
        own = (replace(e, student=self.student, id=self.id, key=self.key) for e in self.earlier)
        return (*own, self)


@dataclass(frozen=True)
class Roster:
    """The students of a download."""

    layout: str  # "plain", or a course system's name, such as "Canvas"
    handins: tuple[Handin, ...]
    unplaced: tuple[str, ...] = ()  # files that belong to no student


@dataclass(frozen=True)
class Grade:
    """One student's final result."""

    student: str
    id: str
    key: str
    result: Result  # its score is the final one; its notes tell of lateness and adjustments
    on_time_score: float | None  # before any late penalty or adjustment
    late: bool = False
    submitted: datetime | None = None
    adjusted: bool = False
    attempt: int = 1  # the one that counts
    attempts: int = 1
    files: tuple[str, ...] = ()  # laid out for staff under submissions/KEY/
    unconfirmed: tuple[str, ...] = ()  # decided on other files; no gradebook takes such a grade


@dataclass(frozen=True)
class SimilarPair:
    """Two students whose code is similar."""

    first: str  # keys
    second: str
    share: float  # from 0 to 1
    page: str = ""  # relative to the output folder; only the closest pairs have one


@dataclass(frozen=True)
class Cluster:
    """Students who are joined by pairs, directly or through each other."""

    pairs: tuple[SimilarPair, ...]  # closest first

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for p in self.pairs for key in (p.first, p.second)))


@dataclass(frozen=True)
class Fingerprinted:
    """One of a student's files, with the passages that others share."""

    name: str
    text: str
    passages: Sequence[tuple[int, int, int]]  # a hash, with its first and last line


def clusters_of(pairs: Iterable[SimilarPair]) -> list[Cluster]:
    """Join the pairs into clusters. The cluster with the closest pair comes first."""
    closest_first = sorted(pairs, key=lambda pair: -pair.share)
    leaders = connected((pair.first, pair.second) for pair in closest_first)
    joined = grouped(closest_first, lambda pair: leaders[pair.first])
    return [Cluster(tuple(each)) for each in joined.values()]


def grouped(items: Iterable[_Item], key: Callable[[_Item], object]) -> dict[Any, list[_Item]]:
    """Return the items by their key. Both keep the order in which they came."""
    groups: dict[object, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def connected(links: Iterable[tuple[object, object]]) -> dict[object, object]:
    """Map each linked thing to one that stands for all that it is joined to, however indirectly."""
    leaders: dict[object, object] = {}

    def leader(key: object) -> object:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key] = leaders[above]  # shortens the next walk
            key = above
        return key

    for one, other in links:
        first, second = leader(one), leader(other)
        leaders[second] = first
    return {key: leader(key) for key in leaders}
