"""The --out folder as `review` sees it: the last run, everyone's grade now, and the previews.

Every grade is worked out by the same steps that `grade` takes.
"""

import os
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from letterproof.classroom import decisions
from letterproof.classroom.checking import Course, TrialCheck, load_course, suite_files
from letterproof.classroom.decisions import Decision, Decisions, Log, require_not_overtaken
from letterproof.classroom.final_grade import best_attempt
from letterproof.classroom.grading import basis_of, grade_again, grade_of
from letterproof.classroom.outputs import SNAPSHOT, WRITTEN, Snapshot, Work, Written, store_of
from letterproof.classroom.resubmissions import Judgement, unconfirmed
from letterproof.classroom.state import last_request
from letterproof.executor import BackgroundJob
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import shown
from letterproof.model.ledger import Adjustment, exact
from letterproof.model.results import Evidence, Grade, Handin, Result
from letterproof.reports.class_page import ClassSummary, Row

_MOST_TRIALS = 20


def ref_of(key: str) -> str:
    """Return what stands for a student in addresses, which must not give a name away."""
    return digest(key)[:10]


@dataclass(frozen=True)
class Student(Row):
    """A student's row, with the result, the decisions and the adjustment that it comes from."""

    ref: str
    handin: Handin
    work: Work
    decided: Sequence[Decision] = ()  # all that the grade depends on
    adjustment: Adjustment = field(default_factory=Adjustment)
    unconfirmed: Sequence[Judgement] = ()
    conflict: InputError | None = None  # then `grade` refuses to run, and only the sheet counts
    has_better_attempt: bool = False  # by an extension that was given since the last run


class LastRun:
    """The results of the last run, before staff's marks and adjustments."""

    def __init__(self, out: Path) -> None:
        self.course = course = load_course(last_request(out))
        self.as_handed_in = _download_stamp(course)
        if not (snapshot := store_of(out).get(SNAPSHOT, Snapshot)):
            raise InputError(
                f"{shown(out)} has no results from this version of letterproof",
                "Grade the class again. No decision is lost.",
            )
        self.on_cases, self.in_sheets = snapshot.on_cases, course.in_sheets()
        self.is_outdated = course.digest != snapshot.course  # by a new suite or download
        self.summary = ClassSummary()
        # The ways to be wrong, by the id of the cause and then by a digest of the example.
        self.ways = defaultdict[str, dict[str, tuple[Evidence, Student]]](dict)
        self.paid: dict[str, dict[str, float]] = {}  # by the name of a pardon, and then by ref
        # By key: all that each student is called, and their section if it is known.
        self.known_as = {h.key: (h.student, h.id, *h.other_ids) for h in course.roster.handins}
        self.sections = {h.key: h.section for h in course.roster.handins if h.section}
        if book := course.gradebook:
            for listed in book.export.students:
                for handin in book.handins.get(listed.row.line, ()):
                    self.known_as[handin.key] += (listed.name, *listed.other_ids)
                    for column in book.export.sheet.columns("group", "section"):
                        self.sections[handin.key] = listed.row.cell(column)
        works, handins = snapshot.works, course.roster.handins
        self.students = [self._counted(each, works.get(each.key, Work())) for each in handins]

    def _counted(self, handin: Handin, work: Work) -> Student:
        result = self.course.result_of(work)
        row = self.summary.add(Grade(handin.student, handin.id, handin.key, result, result.score))
        student = Student(**vars(row), ref=ref_of(handin.key), handin=handin, work=work)
        in_cases = (name for program in result.programs for name in program.pardons)
        for name in {*in_cases, *(rule.pardon for rule in result.rules)}:
            own = (item for item in result.items if item.name.endswith(f"Forgiven: {name}"))
            self.paid.setdefault(name, {})[student.ref] = exact(-sum(item.points for item in own))
        for each in (each for program in result.programs for each in program.evidence):
            if each.example:
                self.ways[each.cause.id].setdefault(digest(each.example), (each, student))
        return student


class Grades:
    """Everyone's grade at one moment. It reuses each student of `known` who is unaffected."""

    def __init__(
        self, run: LastRun, logged: Sequence[Decision], known: Mapping[str, Student]
    ) -> None:
        self.last_run, self.course, self.summary = run, run.course, run.summary
        self.in_sheets, self.logged, self.decisions = run.in_sheets, logged, Decisions(logged)
        self.basis = self.course.digest, self.decisions.on_cases  # all that a preview rests on
        self.students = {each.ref: self._graded(each, known.get(each.ref)) for each in run.students}
        splits = self.decisions.of_class(decisions.Split)
        self.markers = splits[0].markers if splits else {}  # by the student's key
        # Whether a pardon, a drop, a mending or a better attempt is not in the results yet.
        is_better = any(each.has_better_attempt for each in self.students.values())
        self.needs_run = is_better or self.decisions.on_cases != run.on_cases

    def with_log(self, logged: Sequence[Decision]) -> "Grades":
        """Return the grades as they would be under another log of decisions."""
        return self if logged == self.logged else Grades(self.last_run, logged, self.students)

    def whole_grade(self, student: Student, result: Result | None = None) -> Grade:
        """Return a student's grade with its cases, or the one that another result would give."""
        result = result or self.course.result_of(student.work)
        decided = student.adjustment, student.unconfirmed
        return grade_of(self.course, student.handin, student.work, result, *decided)

    @cached_property
    def conflicts(self) -> dict[str, InputError]:
        """The errors that would stop `grade`, by the student's ref, or "" for the class."""
        found = {ref: each.conflict for ref, each in self.students.items() if each.conflict}
        try:
            self.decisions.applied_to(self.course.suite)
        except InputError as error:
            found[""] = error
        return found

    def allowed(self, decided: Sequence[Decision]) -> Sequence[Decision]:
        """Return the decisions, or raise the error that they would bring to one who has none."""
        for ref, error in self.with_log([*self.logged, *decided]).conflicts.items():
            if ref not in self.conflicts:
                raise error
        return decided

    def _graded(self, student: Student, known: Student | None) -> Student:
        handin = student.handin
        own = self.decisions.of(handin, decisions.ForStudent)
        decided = [*own, *self.decisions.reusables_in(own)]
        if known and known.decided == decided:
            return known
        in_sheet, conflict = self.in_sheets.get(handin.key), None
        try:
            assignment, mending = self.course.assignment, student.work.mending
            adjustment = self.decisions.adjustment(handin, assignment, in_sheet, mending)
        except InputError as error:
            adjustment, conflict = in_sheet or Adjustment(), error
        old = unconfirmed(self.decisions, handin, in_sheet, student.work.code)
        grade = grade_of(self.course, handin, student.work, student.grade.result, adjustment, old)
        student = replace(student, grade=grade, decided=decided, adjustment=adjustment)
        if rivals := student.work.rivals:
            best = best_attempt(handin, rivals, assignment, adjustment)
            student = replace(student, has_better_attempt=best != student.work.attempt)
        return replace(student, unconfirmed=old, conflict=conflict)


def _tried(out: Path, logged: Sequence[Decision], only: str) -> dict[str, tuple[Work, Result]]:
    """Return each student as they would be under these decisions, by key."""
    course = load_course(last_request(out))
    with course.graders() as graders:
        run = TrialCheck(course, Decisions(logged), graders)
        run.check([each for each in course.roster.handins if only in ("", each.key)])
    found = ((key, work, run.result_of(work)) for key, work in run.works.items())
    # Only the preview for one student shows the cases.
    return {key: (work, r if only else replace(r, programs=())) for key, work, r in found}


class Folder:
    """All that the server keeps between requests. Others may change the files at any time."""

    def __init__(self, out: Path) -> None:
        self.out, self._store, self._log = out, store_of(out), Log(out)
        self.jobs: dict[str, BackgroundJob[Any]] = {}  # "run", "canvas" and the name of each trial
        # By name: a pardon, a drop or a mending that is being tried, and the basis of the grades.
        self.trials: dict[str, tuple[Decision, object]] = {}
        # Each is read again when the stamp of its files has changed. That is taken before the
        # reading, so that a change during it is seen the next time.
        self._last_run = lru_cache(1)(lambda _stamp: LastRun(out))
        self._logged = lru_cache(1)(lambda _stamp: self._log.read())
        self._inputs: list[Path] = []
        self._grades: Grades | None = None
        self._tried: object = None

    def grades(self) -> Grades:
        """Return the grades that the files give now. Raise InputError if one is unreadable."""
        run, logged = self._last_run(self._run_stamp()), self._logged(_stamp([self._log.path]))
        if not self._grades or self._grades.last_run is not run:
            course, self._grades = run.course, Grades(run, logged, {})
            self._inputs = [course.request.source, course.suite.folder, *suite_files(course.suite)]
            self._inputs += filter(None, [*course.sheets, course.request.gradebook])
        self._grades = self._grades.with_log(logged)
        return self._grades

    def written(self) -> Written | None:
        """Return what the last run wrote, if a run now would write the same."""
        run = self.grades().last_run
        if _download_stamp(run.course) != run.as_handed_in:  # too slow for every request
            self._last_run.cache_clear()
        written, now = self._store.get(WRITTEN, Written), self.grades()
        basis = basis_of(now.course, now.decisions, now.in_sheets)
        return written if written and written.basis == basis else None

    def state(self) -> dict[str, object]:
        """Return what open pages poll for, to learn of changes and of the jobs in progress."""
        files, running = _stamp([self._log.path, self._store.folder / WRITTEN]), self.running()
        return {"version": digest(self._run_stamp(), files, running), "progress": running}

    def decide(self, decided: Sequence[Decision], who: str, seen: int | None) -> None:
        """Log the decisions, unless they would make `grade` fail."""
        current = self.grades()
        self._log.add_all(lambda logged: current.with_log(logged).allowed(decided), who, seen=seen)

    def running(self) -> list[str]:
        """Return the names of the jobs in progress."""
        return [name for name, job in self.jobs.items() if job.is_running]

    def start(self, name: str, work: Callable[..., object], *arguments: object) -> None:
        """Start work on this folder in the background, unless a job of that name is running."""
        if name not in self.running():
            self.jobs[name] = BackgroundJob(work, self.out, *arguments)

    def start_trial(self, decision: Decision, seen: int, only: str) -> str:
        """Start trying a decision on the student with this key, or else on all. Return its name."""
        grades, name = self.grades(), secrets.token_hex(4)
        require_not_overtaken(decision, grades.logged, seen)
        logged = [*grades.logged, *grades.allowed([decision])]
        if len(self.trials) >= _MOST_TRIALS:
            del self.trials[oldest := next(iter(self.trials))]
            self.jobs.pop(oldest).stop()
        self.start(name, _tried, logged, only)
        self.trials[name] = decision, grades.basis
        return name

    def regrade_if_needed(self, grades: Grades) -> None:
        """Apply decisions that need a run, even those of a session that was killed."""
        if grades.needs_run and "run" not in self.running() and "" not in grades.conflicts:
            attempt = grades.decisions.on_cases, self._run_stamp()
            if attempt != self._tried:  # one that fails is not repeated unasked
                self._tried = attempt
                self.start("run", grade_again)

    def _run_stamp(self) -> str:
        return _stamp([self._store.folder / SNAPSHOT, *self._inputs])


def _download_stamp(course: Course) -> str:
    paths = (entry.path for handin in course.roster.handins for entry in handin.entries.values())
    return _stamp(dict.fromkeys(each for path in paths for each in (path, path.parent)))


def _stamp(paths: Iterable[Path]) -> str:
    """Return a text that changes when any of the files does, even by being replaced."""
    stamps = []
    for number, path in enumerate(paths):
        with suppress(OSError):
            found = os.stat(path)
            stamps.append((number, found.st_ino, found.st_size, found.st_mtime_ns))
    return repr(stamps)
