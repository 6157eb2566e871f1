"""Grading a class: find it, check what has changed, and write the reports."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from letterproof.check import preflight
from letterproof.check.intake import read_handin
from letterproof.check.ledger import unscored
from letterproof.check.secrets import require_no_server
from letterproof.classroom import cautions, outputs, similarity
from letterproof.classroom.changes import Standing, moved_since_last_run, standing
from letterproof.classroom.cluster import connected
from letterproof.classroom.feedback_zip import write_feedback_zip
from letterproof.classroom.final_grade import final_grade
from letterproof.classroom.graders import Graders, Plan, ThisMachine
from letterproof.classroom.store import Store, suite_digest
from letterproof.classroom.workers import Job
from letterproof.courses.adjustments import TEMPLATE, read_adjustments
from letterproof.courses.gradebook import Filled, fill, read_gradebook
from letterproof.courses.layouts import find_class
from letterproof.model.adjustment import Adjustment
from letterproof.model.assignment import Suite
from letterproof.model.errors import InputError
from letterproof.model.files import write_whole
from letterproof.model.results import Outcome
from letterproof.model.roster import Grade, Handin, Roster

# Told how many submissions are done, and how many there are.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    sandbox: bool = True
    adjustments: Path | None = None
    file_times: bool = False
    similarity: bool = False
    layout: str | None = None
    gradebook: Path | None = None
    column: str | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class Summary:
    roster: Roster
    sandbox: str
    checked: int  # the rest were unchanged
    standings: Mapping[str, Standing]
    moved: Sequence[str]
    warnings: Sequence[str]
    gradebook: Filled | None
    not_in_feedback_zip: Sequence[str] | None  # None where there is no such zip


def grade_class(
    suite: Suite, source: Path, out: Path, options: Options, progress: Progress
) -> Summary:
    assignment = suite.assignment
    _require_sound_request(suite, source, out, options)
    sheet = options.gradebook
    private = [out, sheet] if sheet else [out]
    roster = find_class(source, assignment, [*private, suite.folder], options.layout)
    gradebook = read_gradebook(sheet, roster, assignment, options.column) if sheet else None
    names = {name for handin in roster.handins for name in handin.entries}
    secret = tuple(path.absolute() for path in (source, *private))
    plan = Plan(suite, secret, preflight.trivial_programs(assignment, names), options.sandbox)
    with _graders(plan, options) as graders, outputs.claim(out):
        adjustments = read_adjustments(_adjustments_sheet(out, options), roster, assignment)
        run = _Run(suite, roster, out, graders)
        run.check_what_changed(progress)
        pairs = []
        if options.similarity:
            pairs = similarity.find_similar(out, run.file_names, assignment.provide)
        warnings = [
            *cautions.about_sandbox(graders.profile),
            *cautions.about_lateness(assignment, roster, options.file_times, out / outputs.STATE),
            *cautions.about_builds(map(run.store.load, set(run.digests.values()))),
        ]
        grades = run.grades(adjustments, options.file_times)
        outputs.write_reports(out, assignment, grades, roster.unplaced, pairs, warnings)
        run.store.keep_only(set(run.digests.values()))
        moved = moved_since_last_run(out / outputs.STATE / "grades.json", run.standings)
        scores = {key: found["score"] for key, found in run.standings.items()}
        filled = fill(gradebook, scores, out / outputs.GRADEBOOK) if gradebook else None
        left_out = None
        if roster.layout == "Canvas":
            scored = [handin for handin in roster.handins if scores[handin.key] is not None]
            left_out = write_feedback_zip(out, scored, assignment)
    sandbox = graders.profile.sandbox
    return Summary(roster, sandbox, run.checked, run.standings, moved, warnings, filled, left_out)


def _graders(plan: Plan, options: Options) -> AbstractContextManager[Graders]:
    if options.scheduler:
        return connected(options.scheduler, plan)
    return nullcontext(ThisMachine(plan, options.jobs))


def _require_sound_request(suite: Suite, source: Path, out: Path, options: Options) -> None:
    if source.resolve().is_relative_to(out.resolve()):
        raise InputError("the submissions lie inside --out", "Name a new folder with --out.")
    if source.resolve() == suite.folder.resolve():
        raise InputError("the suite and the submissions share a folder", "Give each its own.")
    if options.gradebook:
        outputs.require_not_ours(out, options.gradebook)
    if options.similarity:
        similarity.require_detector()
    if options.sandbox:
        require_no_server(suite)


def _adjustments_sheet(out: Path, options: Options) -> Path:
    """A sheet once named is remembered, so that forgetting the flag undoes no extension."""
    memory, usual = out / outputs.STATE / "adjustments", out / "adjustments.csv"
    if options.adjustments:
        if options.adjustments.is_file():
            write_whole(memory, os.fsencode(options.adjustments.absolute()))
        return options.adjustments
    if memory.exists():
        return Path(os.fsdecode(memory.read_bytes()))
    if not usual.exists():
        write_whole(usual, TEMPLATE)
    return usual


class _Run:
    """Holds one submission and one result at a time, so that a class of any size fits."""

    def __init__(self, suite: Suite, roster: Roster, out: Path, graders: Graders) -> None:
        self._suite, self._roster, self._out, self._graders = suite, roster, out, graders
        self.store = Store(out / outputs.STATE / "results", suite_digest(suite, graders.profile))
        self.digests: dict[str, str] = {}  # by student key
        self.file_names: dict[str, tuple[str, ...]] = {}
        self.standings: dict[str, Standing] = {}
        self.checked = 0

    def check_what_changed(self, progress: Progress) -> None:
        handins = self._roster.handins
        # Identical submissions are checked once.
        pending = {digest: h for h in handins if not self.store.has(digest := self._read(h)[0])}
        if not pending:
            return
        self._graders.require_working_tools()
        preflight.require_passing_reference(self._suite)
        again = []
        progress(0, len(pending))
        jobs = map(self._read, pending.values())
        for digest, result in self._graders.check(jobs):
            self.store.save(digest, result)
            self.checked += 1
            progress(self.checked, len(pending))
            # The others may have starved it of CPU, or of disk.
            if result.verdict is Outcome.ERROR and digest in pending:
                again.append(pending[digest])
        for digest, result in self._graders.check(map(self._read, again), alone=True):
            self.store.save(digest, result)

    def _read(self, handin: Handin) -> Job:
        submission = read_handin(handin, self._suite.assignment)
        outputs.lay_out(self._out, handin.key, submission.files)
        self.file_names[handin.key] = tuple(submission.files)
        self.digests[handin.key] = self.store.key(submission)
        return self.digests[handin.key], submission

    def grades(self, adjustments: Mapping[str, Adjustment], file_times: bool) -> Iterator[Grade]:
        assignment = self._suite.assignment
        for handin in self._roster.handins:
            result = self.store.load(self.digests[handin.key])
            result = result or unscored(assignment, "the files changed while they were graded")
            grade = final_grade(handin, result, assignment, adjustments.get(handin.key), file_times)
            self.standings[handin.key] = standing(grade.student, grade.result)
            yield replace(grade, files=self.file_names[handin.key])
