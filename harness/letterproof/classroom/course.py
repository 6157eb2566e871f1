"""A class and its suite, read from the user's files: where `grade` and `review` both start."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from letterproof.check import preflight
from letterproof.check.secrets import require_no_server
from letterproof.classroom import outputs, similarity
from letterproof.classroom.cluster import connected
from letterproof.classroom.graders import Graders, Plan, ThisMachine
from letterproof.classroom.remembered import InForce, recall
from letterproof.classroom.request import Request
from letterproof.courses.layouts import find_class
from letterproof.model.assignment import Assignment, Suite
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.roster import Roster
from letterproof.suite.discovery import assignment_file, load_suite


@dataclass(frozen=True)
class Course:
    request: Request
    suite: Suite  # with the flags in force, and before any decision
    in_force: InForce
    roster: Roster
    digest: str  # changes with the suite or the download, but not with their place

    @property
    def assignment(self) -> Assignment:
        return self.suite.assignment

    @cached_property
    def sheets(self) -> list[Path]:
        """The adjustments."""
        return list(self.in_force.sheets or [self.request.out / outputs.ADJUSTMENTS])

    def graders(self) -> AbstractContextManager[Graders]:
        """This machine, or the cluster."""
        request, options = self.request, self.request.options
        names = {name for handin in self.roster.handins for name in handin.entries}
        secret = tuple(path.absolute() for path in (request.source, *_private(request)))
        languages = preflight.trivial_programs(self.assignment, names)
        plan = Plan(self.suite, secret, languages, options.sandbox)
        if options.scheduler:
            return connected(options.scheduler, plan)
        return nullcontext(ThisMachine(plan, options.jobs))


def load_course(request: Request) -> Course:
    """Runs nothing and writes nothing."""
    suite = load_suite(request.suite, submissions=request.source)
    _require_sound(request, suite)
    in_force = recall(request.out / outputs.STATE, suite.assignment, request.options.flags)
    suite = replace(suite, assignment=in_force.assignment)
    ignored = [*_private(request), suite.folder]
    roster = find_class(request.source, suite.assignment, ignored, request.options.layout)
    handed_in = [
        (handin.key, [(name, each.size, each.modified) for name, each in handin.entries.items()])
        for handin in roster.handins
    ]
    stated = [path.read_bytes() for path in suite_files(suite)]
    provided = [program.provide for program in suite.assignment.programs]
    contents = digest(stated, provided, in_force.overruled, handed_in)
    return Course(request, suite, in_force, roster, contents)


def suite_files(suite: Suite) -> list[Path]:
    """Those that hold its cases and its settings."""
    settings = (
        assignment_file(each.folder) for each in (suite.assignment, *suite.assignment.parts)
    )
    cases = dict.fromkeys(case.file for case in suite.transcripts)
    return [*filter(None, settings), *(suite.folder / file for file in cases)]


def _private(request: Request) -> list[Path]:
    sheet = request.options.gradebook
    return [request.out, sheet] if sheet else [request.out]


def _require_sound(request: Request, suite: Suite) -> None:
    source, options = request.source.resolve(), request.options
    if source.is_relative_to(request.out.resolve()):
        raise InputError("the submissions lie inside --out", "Name a new folder with --out.")
    if source == suite.folder.resolve():
        raise InputError("the suite and the submissions share a folder", "Give each its own.")
    if options.gradebook:
        outputs.require_not_ours(request.out, options.gradebook)
    if options.similarity:
        similarity.require_detector()
    if options.sandbox:
        require_no_server(suite)
