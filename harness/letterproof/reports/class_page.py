"""index.html: the whole class on one page, for staff."""

import json
import statistics
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from letterproof.model.results import Result
from letterproof.model.roster import Grade
from letterproof.model.similar import Cluster
from letterproof.model.text import inert, shorten
from letterproof.reports import pages
from letterproof.reports.class_groups import ClassGroups
from letterproof.reports.excerpt import legend
from letterproof.reports.styled import Line
from letterproof.reports.terminal import View, report

_LONGEST_REPORT = 24_000  # characters; with 3,000 students this bounds the page and our memory
_LAST_LINES = 10  # the verdict and the notes survive a cut
_MOST_FILES = 30
_MOST_GROUPS = 60
_BANDS = 10


@dataclass(frozen=True, slots=True)
class _Row:
    student: str
    id: str
    key: str
    score: float | None
    on_time_score: float | None
    verdict: str
    reason: str
    late: bool
    adjusted: bool
    is_unsteady: bool
    submitted: str
    files: tuple[str, ...]
    more_files: int
    failed_cases: int  # a bit for each case, by its number
    groups: tuple[int, ...]
    report: int
    slips: int


class ClassPage:
    """Takes grades one at a time, and keeps only what the page shows of each."""

    def __init__(self, assignment_name: str, max_score: float) -> None:
        self._name = assignment_name
        self._max_score = max_score
        self._rows: list[_Row] = []
        self._groups = ClassGroups()
        self._reports: dict[bytes, int] = {}  # compressed; students with one mistake share one
        self._sandboxes: Counter[tuple[str, tuple[str, ...]]] = Counter()
        self._compilers: Counter[str] = Counter()

    def add(self, grade: Grade) -> None:
        result = grade.result
        if result.cases or result.build:  # a missing submission met no sandbox
            self._sandboxes[result.sandbox, result.guards] += 1
        if result.compiler:
            self._compilers[result.compiler] += 1
        self._rows.append(
            _Row(
                student=grade.student,
                id=grade.id,
                key=grade.key,
                score=result.score,
                on_time_score=grade.on_time_score,
                verdict=result.verdict.value,
                reason=shorten(result.reason, 300),
                late=grade.late,
                adjusted=grade.adjusted,
                is_unsteady=result.is_unsteady,
                submitted=grade.submitted.isoformat(" ", "seconds") if grade.submitted else "",
                files=grade.files[:_MOST_FILES],
                more_files=len(grade.files[_MOST_FILES:]),
                failed_cases=self._groups.count_cases(result),
                groups=self._groups.join_groups(result),
                report=self._reports.setdefault(_packed_report(result), len(self._reports)),
                slips=result.slips_from_full_marks,
            )
        )

    def render(
        self,
        unplaced: Sequence[str] = (),
        clusters: Sequence[Cluster] = (),
        warnings: Sequence[str] = (),
    ) -> Iterator[str]:
        scores = [row.score for row in self._rows if row.score is not None]
        groups = self._groups.largest_first()
        return pages.render(
            "class.html",
            name=self._name,
            max_score=self._max_score,
            rows=self._rows,
            verdicts=Counter(row.verdict for row in self._rows),
            late=sum(row.late for row in self._rows),
            unsteady=[f"{row.student} ({row.verdict})" for row in self._rows if row.is_unsteady],
            mean=round(statistics.fmean(scores), 1) if scores else None,
            median=round(statistics.median(scores), 2) if scores else None,
            bands=_bands(scores, self._max_score),
            nearly=[row for row in self._rows if row.slips],
            cases=self._groups.failing_cases(),
            suspects=self._groups.suspects(),
            groups=groups[:_MOST_GROUPS],
            smaller_groups=len(groups[_MOST_GROUPS:]),
            legend=legend([line for group in groups[:_MOST_GROUPS] for line in group.excerpt]),
            sandboxes=self._sandboxes.most_common(),
            compilers=self._compilers.most_common(),
            reports=(Markup(zlib.decompress(packed).decode()) for packed in self._reports),
            unplaced=unplaced,
            pairs=[pair for cluster in clusters for pair in cluster.pairs if pair.page],
            paired={key for cluster in clusters for key in cluster.members},
            students={row.key: row.student for row in self._rows},
            warnings=warnings,
        )


def _bands(scores: Sequence[float], max_score: float) -> list[int]:
    """How many scores fall in each tenth of the range, and then how many are full marks."""
    counts = [0] * (_BANDS + 1)
    for score in scores:
        if score >= max_score:
            counts[_BANDS] += 1
        else:
            counts[int(round(score * _BANDS / max_score, 9)) if score > 0 else 0] += 1
    return counts


def _packed_report(result: Result) -> bytes:
    """JSON that is safe inside a script element, which the page draws when it is unfolded."""
    spans = [
        [(style, inert(text)) for style, text in line if text]
        for line in _within_bounds(report(result, View()))
    ]
    text = json.dumps(spans, ensure_ascii=False, separators=(",", ":"))
    return zlib.compress(text.replace("<", "\\u003c").encode(), 1)


def _within_bounds(lines: list[Line]) -> list[Line]:
    room = _LONGEST_REPORT
    for number, line in enumerate(lines[:-_LAST_LINES]):
        room -= sum(len(text) for _, text in line)
        if room < 0:
            cut = [("faint", "… (cut here; results.json has the rest)")]
            return [*lines[:number], cut, *lines[-_LAST_LINES:]]
    return lines
