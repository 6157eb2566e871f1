"""Reading a class and checking every submission, running only what is not stored."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import starmap
from pathlib import Path

from letterproof.classroom import outputs, similarity
from letterproof.classroom.decisions import Decisions, Mend, apply_staff_patch
from letterproof.classroom.final_grade import best_attempt
from letterproof.classroom.graders import Graders, Plan, ThisMachine, connected
from letterproof.classroom.outputs import Work, store_of
from letterproof.classroom.state import PARSERS, Overruled, Request, with_remembered
from letterproof.courses.adjustments import read_adjustments
from letterproof.courses.gradebook import Gradebook, read_gradebook
from letterproof.courses.layouts import find_class
from letterproof.courses.systems.canvas import MANIFEST
from letterproof.executor import all_cores
from letterproof.languages import UnclearSubmission
from letterproof.model.assignment import Assignment, Attempts, Suite
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import Files, code_digest, shown
from letterproof.model.ledger import Adjustment
from letterproof.model.results import Handin, Result, Roster
from letterproof.runner.cases import play_cases
from letterproof.runner.runner import Entries, Memo, NotStored, Runner
from letterproof.score.causes import compared
from letterproof.score.discrepancies import Play
from letterproof.score.ledger import unscored
from letterproof.submission import preflight
from letterproof.submission.checking import Checked, Job, recall_all
from letterproof.submission.intake import arrange, read_handin, share_of
from letterproof.submission.own_program import require_no_server, with_tests
from letterproof.submission.preflight import reference_passed, require_passing_reference
from letterproof.suite.discovery import assignment_file, load_suite


@dataclass(frozen=True)
class Course:
    """A class and its suite, as read from the user's files."""

    request: Request  # with the remembered flags
    suite: Suite  # with the flags in force, and before any decision
    overruled: Overruled
    warnings: Sequence[str]  # of the remembered flags
    roster: Roster
    gradebook: Gradebook | None
    digest: str  # changes with the suite or the download, but not with their place

    @property
    def assignment(self) -> Assignment:
        return self.suite.assignment

    @property
    def is_pulled(self) -> bool:
        """Whether `canvas pull` made the download. One deeper inside could be a student's file."""
        return os.path.isfile(self.request.source / MANIFEST)

    @cached_property
    def sheets(self) -> list[Path]:
        """The sheets of adjustments that apply."""
        return list(self.request.adjustments or [self.request.out / outputs.ADJUSTMENTS])

    def in_sheets(self) -> Mapping[str, Adjustment]:
        """Read what those sheets say, by the student's key."""
        sheets = [sheet for sheet in self.sheets if sheet.exists() or self.request.adjustments]
        return read_adjustments(sheets, self.roster, self.assignment).by_student

    def result_of(self, work: Work) -> Result:
        """Read a student's result from the store, as it is before marks and lateness."""
        found = store_of(self.request.out).get(f"results/{work.stored_as}", Result)
        why_not = "the files changed while they were graded" if work.stored_as else "not graded yet"
        return found or unscored(self.assignment, why_not)

    def graders(self) -> AbstractContextManager[Graders]:
        """Open what runs the submissions: this machine, or the cluster."""
        request = self.request
        names = {name for h in self.roster.handins for each in h.attempts for name in each.entries}
        secret = tuple(p.absolute() for p in (request.source, request.out, request.gradebook) if p)
        languages = preflight.trivial_programs(self.assignment, names)
        plan = Plan(self.suite, secret, languages, request.sandbox)
        if request.scheduler:
            return connected(request.scheduler, plan)
        return nullcontext(ThisMachine(plan, request.jobs))


def load_course(request: Request) -> Course:
    """Read the suite and list the class. This runs nothing and writes nothing."""
    suite = load_suite(request.suite, submissions=request.source)
    request, overruled, warnings = with_remembered(request, suite.assignment)
    settings = {name: PARSERS[name](text) for name, (text, _) in overruled.items()}
    suite = replace(suite, assignment=replace(suite.assignment, **settings))
    _require_sound(request, suite)
    ignored = [path for path in (request.out, request.gradebook, suite.folder) if path]
    roster = find_class(request.source, suite.assignment, ignored, request.layout)
    gradebook = None
    if request.gradebook:
        gradebook = read_gradebook(request.gradebook, roster, suite.assignment, request.column)
        roster = gradebook.roster
    attempts = [attempt for handin in roster.handins for attempt in handin.attempts]
    lateness = [repr((h.submitted, h.marked_late, h.late_by)) for h in attempts]
    handed_in = [
        (handin.key, [(name, each.size, each.modified) for name, each in handin.entries.items()])
        for handin in attempts
    ]
    stated = [path.read_bytes() for path in suite_files(suite)]
    provided = [program.provide for program in suite.assignment.programs]
    provided += [group.provide for group in suite.commands]
    contents = digest(stated, provided, overruled, request.file_times, handed_in, lateness)
    return Course(request, suite, overruled, warnings, roster, gradebook, contents)


def suite_files(suite: Suite) -> list[Path]:
    """Return the files that hold a suite's cases and settings."""
    settings = [assignment_file(a.folder) for a in (suite.assignment, *suite.assignment.parts)]
    cases = dict.fromkeys(case.file for case in suite.transcripts)
    return [*filter(None, settings), *(suite.folder / file for file in cases)]


def _require_sound(request: Request, suite: Suite) -> None:
    source = request.source.resolve()
    if source.is_relative_to(request.out.resolve()):
        raise InputError("the submissions lie inside --out", "Name a new folder with --out.")
    if source == suite.folder.resolve():
        raise InputError("the suite and the submissions share a folder", "Give each its own.")
    for sheet in filter(None, (request.gradebook, *request.adjustments)):
        outputs.require_not_ours(request.out, sheet)
        if not os.path.isfile(sheet):  # found now, so that it is not remembered
            raise InputError(f"{shown(sheet)}: no such file", "Check the name.")
    if request.similarity:
        similarity.require_detector()
    if request.sandbox:
        require_no_server(suite)


# Told how many submissions are done, and how many there are.
Progress = Callable[[int, int], None]

_REFERENCE = "reference"  # its key in the store
_RECALLS_FOR_A_WORKER = 40  # fewer would not pay for its start


class ClassCheck:
    """One pass over a class. It holds few submissions at a time, so that any size fits."""

    def __init__(
        self, course: Course, decisions: Decisions, graders: Graders, *, fresh: bool = False
    ) -> None:
        self._suite, self._decisions = decisions.applied_to(course.suite), decisions
        self._course, self._graders, self._fresh = course, graders, fresh
        self._store, self._in_sheets = store_of(course.request.out), cache(course.in_sheets)
        # It starts the names of this run's results, so that none that `review` shows is changed.
        self._prefix = f"{secrets.token_hex(4)}-"
        roots = {root for program in course.assignment.programs for root in program.readable}
        paths = sorted(p for root in roots for p in (root, *root.rglob("*")) if p.is_file())
        readable = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
        self._machine = digest(graders.profile, graders.installed, readable)
        self._memo = Memo(self._runs(self._machine))  # of the commands' tests
        self._suite = with_tests(self._suite, self._memo, sandbox=course.request.sandbox)
        self.works: dict[str, Work] = {}  # by student
        self._tried: dict[tuple[str, int], Work] = {}  # by student and attempt
        self.warnings: list[str] = []
        self.ran = 0
        self.pardons: set[str] = set()  # the names of those that forgive something

    def check(self, handins: Sequence[Handin], progress: Progress | None = None) -> None:
        """Check each attempt that could count, from the store if possible."""
        pending: dict[str, tuple[Handin, int]] = {}
        seen = set()

        def distinct() -> Iterator[tuple[str, Job]]:
            for attempt in ((handin, at) for handin in handins for at in self._in_play(handin)):
                key, job = self._job(*attempt)
                if key not in seen:  # identical ones are checked once
                    seen.add(key)
                    pending[key] = attempt
                    yield key, job

        stored = 0 if self._fresh else len(list(self._store.folder.glob("runs/*")))
        workers = min(self._course.request.jobs or all_cores(), stored // _RECALLS_FOR_A_WORKER)
        for key, result in recall_all(self._suite, distinct(), workers):
            if result:
                self._save(key, Checked(result))
                del pending[key]
        if pending:
            self._graders.require_working_tools()
        self._require_passing_reference(replay=bool(pending))
        for key, checked in self._graders.check(self._suite, starmap(self._job, pending.values())):
            self._save(key, checked)
            self.ran += 1
            if progress:
                progress(self.ran, len(pending))
        for handin in handins:
            self.works[handin.key] = work = self._counted(handin)
            if not work.mending and self._decisions.of(handin, Mend):
                stale = f"{handin.student} handed in other files, so your mending does not apply."
                self.warnings.append(stale)

    def result_of(self, work: Work) -> Result:
        """Return the result of a submission that has been checked."""
        return self._course.result_of(work)

    def plays(self, handins: Iterable[Handin]) -> Iterator[tuple[Suite, Sequence[Play]]]:
        """Recall each program's cases. One that has not been checked is left out."""
        for _, job in map(self._job, handins):
            runner = Runner(None, Memo(job.stored))
            for part in self._suite.programs:
                name = part.assignment.name if self._suite.assignment.parts else ""
                share = share_of(job.submission, part.assignment) if name else job.submission
                with suppress(NotStored, UnclearSubmission):
                    if program := runner.prepare(part.assignment, share).program:
                        yield part, compared(part, play_cases(runner, program, part), name)

    def forget_the_rest(self) -> None:
        """Remove from the store all that belongs to earlier runs and submissions."""
        names = {work.stored_as for work in self._tried.values()}
        runs = (name.removeprefix(self._prefix) for name in names)
        self._store.keep_only("runs", {_REFERENCE, self._machine, *runs})
        self._store.keep_only("results", names)

    def _in_play(self, handin: Handin) -> range:
        """Return the indexes of the attempts that could count."""
        is_best = self._suite.assignment.attempts is Attempts.BEST
        return range(-len(handin.attempts) if is_best else -1, 0)

    def _counted(self, handin: Handin) -> Work:
        """Return the attempt that counts. Where there was a choice, lay it out only now."""
        works = [self._tried[handin.key, at] for at in self._in_play(handin)]
        if len(works) == 1:
            return works[0]
        rivals = tuple(replace(self.result_of(w), programs=(), mending=w.mending) for w in works)
        assignment = self._course.assignment
        granted = self._decisions.adjustment(handin, assignment, self._in_sheets().get(handin.key))
        at = best_attempt(handin, rivals, assignment, granted)
        self._lay_out(handin, read_handin(handin.attempts[at], assignment).files)
        return replace(works[at], attempt=at, rivals=rivals)

    def _job(self, handin: Handin, at: int = -1) -> tuple[str, Job]:
        submission, mending = read_handin(handin.attempts[at], self._suite.assignment), None
        names, code = tuple(submission.files), code_digest(submission.files)
        if len(self._in_play(handin)) == 1:
            self._lay_out(handin, submission.files)
        if mend := self._decisions.mend_of(handin, submission.files):
            files, mending = apply_staff_patch(submission.files, mend)
            copy = arrange(files, self._suite.assignment)
            submission = replace(submission, files=copy.files, problem=copy.problem)
        key = digest(self._machine, submission)
        self._tried[handin.key, at] = Work(self._prefix + key, names, mending, code)
        return key, Job(submission, self._runs(key), explain=self._course.request.explain)

    def _lay_out(self, handin: Handin, files: Files) -> None:
        if kept := outputs.lay_out(self._course.request.out, handin.key, files):
            self.warnings.append(
                f"The copy of {handin.student}'s files was edited, which changes no grade. The edit"
                f" is kept in {shown(kept)}. To grade it, mend the files in letterproof review."
            )

    def _runs(self, key: str) -> Entries:
        return {} if self._fresh else self._store.get(f"runs/{key}", dict) or {}

    def _save(self, key: str, checked: Checked) -> None:
        if checked.to_store:
            self._store.put(f"runs/{key}", checked.to_store)
        profile = self._graders.profile
        result = replace(checked.result, sandbox=profile.sandbox, guards=profile.guards)
        self._store.put(f"results/{self._prefix}{key}", result)
        self.pardons.update(name for program in result.programs for name in program.pardons)
        self.pardons.update(rule.pardon for rule in result.rules)

    def _require_passing_reference(self, *, replay: bool) -> None:
        """Judge the reference even in a run that plays nothing, since a case may be edited."""
        if self._memo.used:
            self._store.put(f"runs/{self._machine}", self._memo.used)
        if replay or not reference_passed(self._suite, Memo(self._runs(_REFERENCE))):
            require_passing_reference(self._suite, memo := Memo())
            self._store.put(f"runs/{_REFERENCE}", memo.used)


class TrialCheck(ClassCheck):
    """A pass under decisions that are only being considered. It writes nothing."""

    def __init__(self, course: Course, decisions: Decisions, graders: Graders) -> None:
        super().__init__(course, decisions, graders)
        self._results: dict[str, Result] = {}  # by `Work.stored_as`

    def result_of(self, work: Work) -> Result:
        return self._results.get(work.stored_as) or super().result_of(work)

    def _save(self, key: str, checked: Checked) -> None:
        self._results[self._prefix + key] = checked.result

    def _lay_out(self, handin: Handin, files: Files) -> None:
        """Leave the last run's copy as it is."""

    def _require_passing_reference(self, *, replay: bool) -> None:
        """Check nothing, since no decision can make the reference fail."""
