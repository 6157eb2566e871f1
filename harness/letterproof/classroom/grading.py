"""Grading a class: find it, check what has changed, and write the reports."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from letterproof.check import preflight
from letterproof.check.secrets import require_no_server
from letterproof.classroom import cautions, outputs, similarity
from letterproof.classroom.changes import Move, Standing, moved_since_last_run, standing
from letterproof.classroom.checking import ClassCheck, Progress
from letterproof.classroom.cluster import connected
from letterproof.classroom.decisions.effects import Decisions
from letterproof.classroom.decisions.log import Log
from letterproof.classroom.feedback_zip import write_feedback_zip
from letterproof.classroom.final_grade import final_grade
from letterproof.classroom.graders import Graders, Plan, ThisMachine
from letterproof.classroom.remembered import Flags, recall, remember
from letterproof.courses.adjustments import TEMPLATE, read_adjustments
from letterproof.courses.gradebook import Filled, fill, read_gradebook
from letterproof.courses.layouts import find_class
from letterproof.courses.marking_sheet import list_the_class
from letterproof.courses.systems import system_named
from letterproof.model.assignment import Suite
from letterproof.model.errors import InputError
from letterproof.model.files import write_whole
from letterproof.model.roster import Grade, Roster


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    sandbox: bool = True
    flags: Flags = field(default_factory=Flags)
    file_times: bool = False
    similarity: bool = False
    layout: str | None = None
    gradebook: Path | None = None
    column: str | None = None
    scheduler: str | None = None
    fresh: bool = False


@dataclass(frozen=True)
class Summary:
    roster: Roster
    sandbox: str
    checked: int  # the rest were unchanged
    standings: Mapping[str, Standing]
    moved: Sequence[Move]
    warnings: Sequence[str]
    gradebook: Filled | None
    not_in_feedback_zip: Sequence[str] | None  # None where there is no such zip


def grade_class(
    suite: Suite, source: Path, out: Path, options: Options, progress: Progress
) -> Summary:
    _require_sound_request(suite, source, out, options)
    in_force = recall(out / outputs.STATE, suite.assignment, options.flags)
    assignment = in_force.assignment
    suite = replace(suite, assignment=assignment)
    sheet = options.gradebook
    private = [out, sheet] if sheet else [out]
    roster = find_class(source, assignment, [*private, suite.folder], options.layout)
    gradebook = read_gradebook(sheet, roster, assignment, options.column) if sheet else None
    names = {name for handin in roster.handins for name in handin.entries}
    secret = tuple(path.absolute() for path in (source, *private))
    plan = Plan(suite, secret, preflight.trivial_programs(assignment, names), options.sandbox)
    with _graders(plan, options) as graders, outputs.naming_full_disk(out), outputs.claim(out):
        remember(out / outputs.STATE, in_force)
        adjustments = read_adjustments(in_force.sheets or [_usual_sheet(out)], roster, assignment)
        unlisted = list_the_class(adjustments.sheets, roster, assignment)
        log, run, checked_with = Log(out), None, None
        # Staff may decide more while the class runs.
        while (decisions := Decisions(log.read())).on_cases != checked_with or not run:
            fresh = options.fresh and not run
            run = ClassCheck(decisions.applied_to(suite), decisions, out, graders, fresh=fresh)
            run.check(roster.handins, progress)
            checked_with = decisions.on_cases
        pairs = []
        if options.similarity:
            provided = {
                f"{each.name}/{name}": file
                for each in assignment.programs
                for name, file in each.provide.items()
            }
            pairs = similarity.find_similar(out, run.file_names, provided)
        warnings = [
            *cautions.about_sandbox(graders.profile),
            *cautions.about_lateness(assignment, roster, options.file_times, out / outputs.STATE),
            *in_force.warnings,
            *adjustments.warnings,
            *unlisted,
            *decisions.unused(suite, roster.handins),
            *run.warnings,
            *cautions.about_unread_sheet(out / outputs.ADJUSTMENTS, in_force.sheets),
            *cautions.about_builds(run.builds),
        ]
        standings: dict[str, Standing] = {}

        def grades() -> Iterator[Grade]:
            for handin in roster.handins:
                in_sheets, result = adjustments.by_student.get(handin.key), run.result_of(handin)
                adjustment = decisions.adjustment(handin, assignment, in_sheets)
                adjustment = replace(adjustment, mending=run.mendings.get(handin.key))
                grade = final_grade(handin, result, assignment, adjustment, options.file_times)
                standings[handin.key] = standing(grade.student, grade.result)
                yield replace(grade, files=run.file_names[handin.key])

        outputs.write_reports(out, assignment, grades(), roster.unplaced, pairs, warnings)
        run.forget_the_rest()
        moved = moved_since_last_run(out / outputs.STATE / "grades.json", standings)
        scores = {key: found.score for key, found in standings.items()}
        unmarked = {key for key, found in standings.items() if found.unmarked}
        filled = fill(gradebook, scores, out / outputs.GRADEBOOK, unmarked) if gradebook else None
        left_out = None
        if (system := system_named(roster.layout)) and system.download.takes_feedback_zip:
            scored = [handin for handin in roster.handins if scores[handin.key] is not None]
            left_out = write_feedback_zip(out, scored, assignment)
    sandbox = graders.profile.sandbox
    return Summary(roster, sandbox, run.ran, standings, moved, warnings, filled, left_out)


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


def _usual_sheet(out: Path) -> Path:
    if not (path := out / outputs.ADJUSTMENTS).exists():
        write_whole(path, TEMPLATE)
    return path
