"""The outcome of checking one program."""

from dataclasses import dataclass
from enum import Enum

from letterproof.model.text import spell_raw_bytes

OUTPUT_DIFFERS = "The output is not what is expected here."


class Verdict(str, Enum):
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
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"


@dataclass(frozen=True)
class Hint:
    kind: str
    text: str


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


@dataclass(frozen=True)
class Turn:
    """A piece of dialogue: what was printed, or what was typed."""

    text: str
    kind: str = "output"  # or "input", "piped", "eof" or "gap"


@dataclass(frozen=True)
class CaseResult:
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
    dialogue: tuple[Turn, ...] = ()  # leads up to the output in `difference`
    hints: tuple[Hint, ...] = ()
    signal: str | None = None
    stderr: str = ""
    guessed: bool = False
    starved: bool = False
    forgiven: tuple[str, ...] = ()  # the allowances without which it would have failed

    @property
    def failed(self) -> bool:
        return self.verdict not in (Verdict.PASS, Verdict.SKIPPED)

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
class Build:
    ok: bool
    log: str
    command: str = ""


@dataclass(frozen=True)
class RuleResult:
    rule: str
    ok: bool
    message: str = ""
    checked: bool = True


@dataclass(frozen=True)
class Result:
    verdict: Outcome
    reason: str
    score: float | None
    max_score: float
    cases: tuple[CaseResult, ...] = ()
    build: Build | None = None
    rules: tuple[RuleResult, ...] = ()
    compiler: str | None = None
    sandbox: str = "none"
    guards: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    shortest_input: tuple[str, ...] | None = None
    shortest_case: CaseResult | None = None

    @property
    def passed(self) -> bool:
        return self.verdict is Outcome.PASS
