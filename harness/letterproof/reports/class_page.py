"""The class summed up by student and by cause: index.html, and `review`'s first pages."""

import statistics
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from letterproof.model.results import CaseResult, Cause, Cluster, Grade, Result, Verdict, by_mistake
from letterproof.model.text import counted, decode, encode, shorten
from letterproof.reports import pages
from letterproof.reports.document import Line
from letterproof.reports.excerpt import comparison
from letterproof.score.verdict import first_difference

_NEARLY_ALL = 0.8
_FEWEST_SUSPICIOUS = 3
_EXCERPT_WIDTH = 64
_EXCERPT_LINES = 3  # expected, actual and the caret
_LONGEST_TEXT = 300
_UNBUILT = {"build": "The program does not build.", "submission": "There is nothing to build."}


@dataclass(frozen=True)
class Row:
    """What is kept of one student, so that a large class fits in memory whatever the suite."""

    grade: Grade  # without its cases
    causes: Mapping[str, str]  # each in this student's own terms, by its id
    slips: int  # from full marks
    is_unsteady: bool
    kinds: frozenset[str]  # of the causes
    mistakes: tuple[str, ...]  # the title of one cause for each

    @cached_property
    def score(self) -> float | None:
        return self.grade.result.score

    @cached_property
    def marks(self) -> Mapping[str, str]:
        """The labels beside the score, each by the name of its filter."""
        grade, result = self.grade, self.grade.result
        is_reduced = result.passed and (self.score or 0) < (grade.on_time_score or 0)
        marks = {
            result.verdict.value: "cases pass" if is_reduced else result.verdict.value,
            "late": grade.late and "late",
            "adjusted": grade.adjusted and ("mended" if result.mending else "adjusted"),
            "unmarked": result.unmarked and "unmarked",
            "unconfirmed": grade.unconfirmed and "unconfirmed",
            "slips": self.slips and f"{counted(self.slips, 'slip')} away",
            "unsteady": self.is_unsteady and "unsteady",
        }
        return {name: str(label) for name, label in marks.items() if label}


@dataclass
class CauseGroup:
    """One cause, described as one student has it, and the students who have it."""

    cause: Cause
    title: str
    detail: str
    case: str = ""
    excerpt: list[Line] = field(default_factory=list)
    students: list[str] = field(default_factory=list)
    key: str = ""  # of the student whose work it quotes

    @property
    def label(self) -> str:
        """Its name for students. It quotes nothing, since the case may be a hidden one."""
        kind = self.cause.kind
        return f"the rule {self.cause.expected}" if kind == "rule" else f"the {kind} mistake"

    @cached_property
    def text(self) -> str:
        """All that a page says of it, for a search."""
        rows = ("".join(text for style, text in line if style != "faint") for line in self.excerpt)
        places = self.cause.part, self.case, self.cause.typed or ""
        return " ".join([self.title, self.detail, *places, *rows])


class ClassSummary:
    """Takes grades one at a time, and keeps only counts and one example of each cause."""

    def __init__(self) -> None:
        self.groups: dict[str, CauseGroup] = {}  # by the cause's id
        self.judged = Counter[str]()  # students, by the name of the case
        self.failing = defaultdict[str, Counter[str]](Counter)  # likewise, by the cause's id

    def add(self, grade: Grade) -> Row:
        """Count one student, and return their row."""
        result, titles = grade.result, {}
        for own in _own_groups(result):
            group = self.groups.setdefault(own.cause.id, replace(own, key=grade.key))
            group.students.append(grade.student)
            titles[own.cause.id] = own.title
        for case in result.cases:
            self.judged[case.name] += case.verdict not in (Verdict.SKIPPED, Verdict.ERROR)
            for cause in case.causes if case.failed else ():
                self.failing[cause.id][case.name] += 1
        kept = replace(grade, result=replace(result, programs=(), own_rules=()))
        kinds = frozenset(cause.kind for cause in result.causes)
        mistakes = (own for each in result.programs for own in by_mistake(each.evidence))
        further = {each.cause.id for own in mistakes for each in own[1:]}
        leads = tuple(title for id, title in titles.items() if id not in further)
        return Row(kept, titles, result.slips_from_full_marks, result.is_unsteady, kinds, leads)

    def suspects(self, cause: str) -> list[tuple[str, int]]:
        """Return each case that nearly everyone fails by this cause, with how many do."""
        common = (each for each in self.failing[cause].items() if each[1] >= _FEWEST_SUSPICIOUS)
        return [(case, count) for case, count in common if count >= _NEARLY_ALL * self.judged[case]]

    def overview(
        self, rows: Sequence[Row], max_score: float, clusters: Sequence[Cluster]
    ) -> dict[str, object]:
        """Return the values that overview.html draws."""
        by_key = {row.grade.key: row for row in rows}
        scores = [row.score for row in rows if row.score is not None]
        tenths = Counter(min(max(int(score * 10 / (max_score or 1)), 0), 9) for score in scores)
        return {
            "tenths": [tenths[number] for number in range(10)],
            "summary": self,
            "groups": sorted(self.groups.values(), key=lambda group: -len(group.students)),
            "rows": rows,
            "by_key": by_key,
            "clusters": [each for each in clusters if by_key.keys() >= {*each.members}],
            "max_score": max_score,
            "marked": by_mark(rows),
            "mean": round(statistics.fmean(scores), 1) if scores else None,
            "median": round(statistics.median(scores), 2) if scores else None,
        }


def by_mark(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Return the students whom each filter lists, in the order that the filters are offered."""
    verdicts = "pass", "fail", "error"
    others = "late", "adjusted", "unmarked", "unconfirmed", "slips", "unsteady"
    return {name: [row for row in rows if name in row.marks] for name in (*verdicts, *others)}


def _own_groups(result: Result) -> Iterator[CauseGroup]:
    """Yield a group for each of one student's causes, described as that student has it."""
    cases = {e.cause: e.case for each in result.programs for e in reversed(each.evidence)}
    messages = {rule.name or rule.rule: rule.message for rule in result.rules if rule.is_broken}
    for cause in dict.fromkeys(result.causes):
        if cause in cases:
            yield _group_from_case(cause, cases[cause])
        elif cause.kind == "rule":
            title = f"The rule {cause.expected} is broken."
            yield CauseGroup(cause, title, _for_example(messages[cause.expected]))
        else:
            yield CauseGroup(cause, _UNBUILT[cause.kind], shorten(cause.actual, _LONGEST_TEXT))


def _group_from_case(cause: Cause, case: CaseResult) -> CauseGroup:
    # A hint that only names a line is true of one student alone.
    hint = next((hint.text for hint in case.hints if not hint.only_points), "")
    title, detail, excerpt = case.reason, _for_example(hint), []
    if case.verdict is Verdict.WRONG_OUTPUT:
        title, detail = hint or case.reason, ""
    if case.difference and any(each.kind == "other-message" for each in case.hints):
        title = "Wrong message: “{1}” where “{0}” is expected.".format(*case.difference.rows)
    is_about_text = case.verdict in (Verdict.WRONG_OUTPUT, Verdict.WRONG_FILE)
    if is_about_text and (difference := case.difference) and not difference.colours:
        if difference.is_screen:  # there is room for only the row that differs
            difference = first_difference(*map(encode, difference.rows))
        excerpt = comparison(difference, _EXCERPT_WIDTH, ("expected", "printed"))[:_EXCERPT_LINES]
    return CauseGroup(cause, shorten(title, _LONGEST_TEXT), detail, case.name, excerpt)


def _for_example(text: str) -> str:
    return text and f"For example: {shorten(text, _LONGEST_TEXT)}"


class ClassPage:
    """index.html, which also holds each student's report, since no server can give it later."""

    def __init__(self, assignment_name: str, max_score: float) -> None:
        self._name, self._max_score = assignment_name, max_score
        self.rows: list[Row] = []
        self._summary = ClassSummary()
        self._reports: list[bytes] = []  # compressed, to spare the memory

    def add(self, grade: Grade) -> None:
        """Add one student's row, and the report that unfolds under it."""
        self.rows.append(self._summary.add(grade))
        unfolded = vars(pages.environment().get_template("report.html").module)["unfolded"]
        self._reports.append(zlib.compress(encode(unfolded(grade))))

    def render(
        self, unplaced: Sequence[str], clusters: Sequence[Cluster], warnings: Sequence[str]
    ) -> Iterator[str]:
        """Yield the page in pieces. `unplaced` names the files that belong to no student."""
        return pages.render(
            "class.html",
            **self._summary.overview(self.rows, self._max_score, clusters),
            name=self._name,
            unplaced=unplaced,
            warnings=warnings,
            report_of=lambda number: decode(zlib.decompress(self._reports[number])),
        )
