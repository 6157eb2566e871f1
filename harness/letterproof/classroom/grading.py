"""Grading a class: check what has changed, work out each grade, and write the outputs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from letterproof.classroom import outputs, similarity
from letterproof.classroom.checking import ClassCheck, Course, Progress, load_course
from letterproof.classroom.decisions import Decision, Decisions, Log, login_name
from letterproof.classroom.final_grade import final_grade
from letterproof.classroom.graders import Graders, Profile
from letterproof.classroom.migration import migrate
from letterproof.classroom.outputs import SNAPSHOT, WRITTEN, Snapshot, Work, Written, store_of
from letterproof.classroom.resubmissions import (
    Judgement,
    clearance,
    confirmation,
    judgements,
    unconfirmed,
)
from letterproof.classroom.state import (
    Request,
    Standing,
    last_request,
    read_settings,
    to_repeat,
    update_settings,
)
from letterproof.courses.adjustments import StudentNames, blank_sheet, read_adjustments
from letterproof.courses.gradebook import Filled, Remark, fill
from letterproof.courses.systems import canvas, system_named
from letterproof.languages.rules import misspelt_bans
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import shown, write_whole
from letterproof.model.ledger import Adjustment
from letterproof.model.results import Cluster, Grade, Handin, Result, Roster
from letterproof.reports.class_page import Row
from letterproof.sandbox.choice import GUARDS

_NOT_FINAL = "This score is not final: staff marked files that were handed in earlier."


def _about_set_up(course: Course, profile: Profile) -> Iterator[str]:
    """Warn of what the sandbox, the download or the flags leave out of the grades."""
    assignment, request, roster = course.assignment, course.request, course.roster
    if not any(handin.submitted or handin.late_by is not None for handin in roster.handins):
        system = system_named(roster.layout)
        needs_times = assignment.due or assignment.grace or assignment.late_limit
        if system and system.gradebook_marks_late and (needs_times or assignment.late):
            yield (
                f"{system.name} may date every file when it makes the zip, so only its worksheet"
                " can say who is late. Give it with --gradebook."
            )
        elif system and (needs_times or request.file_times):
            yield f"{system.name}'s download has no times, but only its own marks of who is late."
        elif assignment.due and not request.file_times:
            yield "There is a due date, but no times. Add --file-times to use the files' own."
    usual = request.out / outputs.ADJUSTMENTS
    is_unread = usual.is_file() and not any(map(usual.samefile, course.sheets))
    if is_unread and usual.read_bytes() != blank_sheet(roster, assignment):
        yield f"{shown(usual)} is not read. Name it too with --adjustments, or delete it."
    if profile.sandbox == "none":
        yield "Submissions ran with no sandbox, so they could read the answers."
    elif missing := [guard for guard in GUARDS if guard not in profile.guards]:
        yield f"Guards that do not hold here: {', '.join(missing)}."


def _moves(out: Path, grades: Iterable[Grade]) -> Iterator[str]:
    """Record the grades, and describe each verdict or score that has changed."""
    now = {g.key: Standing(g.student, g.result.verdict.value, g.result.score) for g in grades}
    before = update_settings(out, grades=now).grades
    for key, each in {**before, **now}.items() if before else ():
        old, new = (str(side.get(key, "not in the class")) for side in (before, now))
        if old != new:
            yield f"{each.student}: {old} -> {new}"


@dataclass(frozen=True)
class Summary:
    """What `grade` tells the instructor at the end."""

    roster: Roster
    sandbox: str
    checked: int  # the rest were unchanged
    rows: Sequence[Row]
    moved: Sequence[str]
    warnings: Sequence[str]
    gradebook: Filled | None
    not_in_feedback_zip: Sequence[str] | None  # None where there is no such zip


def grade_class(request: Request, progress: Progress) -> Summary:
    """Do what `letterproof grade` does."""
    course = load_course(request)
    with course.graders() as graders, outputs.claim(request.out):
        return _graded(course, graders, progress)


def grade_again(out: Path, request: Request | None = None) -> None:
    """Repeat the folder's last run, or make this one, after any that is under way."""
    with outputs.claim(out, wait=True):
        course = load_course(request or last_request(out))
        with course.graders() as graders:
            _graded(course, graders, None)


def grade_of(
    course: Course,
    handin: Handin,
    work: Work,
    result: Result,
    adjustment: Adjustment,
    old: Sequence[Judgement],
) -> Grade:
    """Work out a grade, for `grade` and `review` alike. `old` was decided on other files."""
    if entries := {each.name for each in old}:
        result = replace(result, remarks=(_NOT_FINAL, *result.remarks))
    comments = (
        replace(each, file=f"{each.file} as handed in earlier") if each.entry in entries else each
        for each in adjustment.comments
    )
    adjustment = replace(adjustment, mending=work.mending, comments=tuple(comments))
    attempts, file_times = handin.attempts, course.request.file_times
    number = work.attempt % len(attempts) + 1
    if handin.earlier:
        which = f"attempt {number}, the best" if work.rivals else "the latest"
        remark = f"This is {which} of {len(attempts)} attempts."
        result = replace(result, remarks=(*result.remarks, remark))
    grade = final_grade(attempts[work.attempt], result, course.assignment, adjustment, file_times)
    grade = replace(grade, attempt=number, attempts=len(attempts))
    return replace(grade, files=work.files, unconfirmed=tuple(each.text for each in old))


def basis_of(course: Course, decisions: Decisions, in_sheets: Mapping[str, Adjustment]) -> str:
    """Return a digest that changes whenever a written file would."""
    export = course.gradebook and course.gradebook.export.sheet
    cells = export and [row.cells for row in (export.header, *export.rows)]
    return digest(course.digest, decisions.digest, repr((in_sheets, cells)))


def _graded(course: Course, graders: Graders, progress: Progress | None) -> Summary:
    request, assignment, roster = course.request, course.assignment, course.roster
    out, store = request.out, store_of(request.out)
    marks_late = bool((system := system_named(roster.layout)) and system.gradebook_marks_late)
    kept = to_repeat(request, is_built_in=course.suite.built_in)
    update_settings(out, request=kept, overruled=course.overruled, gradebook_marks_late=marks_late)
    if not request.adjustments and not course.sheets[0].exists():
        write_whole(course.sheets[0], blank_sheet(roster, assignment))
    adjustments = read_adjustments(course.sheets, roster, assignment)
    in_sheets = adjustments.by_student
    _confirm_and_clear(course, in_sheets)
    run, decisions = _checked(course, in_sheets, graders, progress)
    store.put(SNAPSHOT, Snapshot(course.digest, decisions.on_cases, run.works))
    clusters = _similar(course, run.works)
    warnings = [  # the summary has room for the first few
        *misspelt_bans(assignment),
        *Log(out).warnings(),
        *decisions.unused(course.suite, roster.handins, run.pardons),
        *_about_set_up(course, graders.profile),
        *course.warnings,
        *adjustments.warnings,
        *dict.fromkeys(run.warnings),
    ]
    # A contradiction must stop the run before it replaces any file.
    students = []
    for handin in roster.handins:
        work, row = run.works[handin.key], in_sheets.get(handin.key)
        old = unconfirmed(decisions, handin, row, work.code)
        adjustment = decisions.adjustment(handin, assignment, row, work.mending)
        students.append((handin, work, adjustment, old))
    grades = (
        grade_of(course, handin, work, course.result_of(work), adjustment, old)
        for handin, work, adjustment, old in students
    )
    store.put(WRITTEN, None)
    with outputs.rewriting(out, run.works) as about_edits:
        warnings += about_edits
        rows = outputs.write_reports(out, assignment, grades, roster.unplaced, clusters, warnings)
        filled, left_out = _for_course_system(course, rows)
    run.forget_the_rest()
    moved = list(_moves(out, (row.grade for row in rows)))
    store.put(WRITTEN, Written(basis_of(course, decisions, in_sheets), warnings, filled))
    sandbox = graders.profile.sandbox
    return Summary(roster, sandbox, run.ran, rows, moved, warnings, filled, left_out)


def _anchored(course: Course, in_sheets: Mapping[str, Adjustment]) -> Decisions:
    """Log which case each drop now means, and whose code is meant where nothing says so yet."""
    out = course.request.out
    decisions = Decisions(Log(out).read())
    drops = decisions.drops(course.suite).values()
    new: list[Decision] = [drop for drop in drops if drop not in decisions.for_class]
    for handin in course.roster.handins:
        judged = judgements(decisions, handin, in_sheets.get(handin.key))
        if loose := [each for each in judged if not each.code]:
            new += confirmation(handin, loose, outputs.code_shown(out, handin.key))
    if new:
        Log(out).add_all(lambda _: new, who=None)
    return Decisions(Log(out).read()) if new else decisions


def _confirm_and_clear(course: Course, in_sheets: Mapping[str, Adjustment]) -> None:
    """Obey --confirm and --clear, for the files that the last run showed and no newer ones."""
    request, names, log = course.request, StudentNames(course.roster), Log(course.request.out)
    for name in (*request.clear, *request.confirm):
        if len(keys := names.keys_of(name)) != 1:
            raise InputError(f'"{name}" is not one student', "Write a name or id from grades.csv.")
        [handin] = (each for each in course.roster.handins if each.key in keys)
        decisions, code = Decisions(log.read()), outputs.code_shown(request.out, handin.key)
        old = unconfirmed(decisions, handin, in_sheets.get(handin.key), code)
        cleared = clearance(decisions, old) if code else []
        for each in cleared if name in request.clear else confirmation(handin, old, code):
            log.add(each, login_name())


def _checked(
    course: Course, in_sheets: Mapping[str, Adjustment], graders: Graders, progress: Progress | None
) -> tuple[ClassCheck, Decisions]:
    """Check the class, and again for as long as staff decide more while it runs."""
    decisions, fresh = _anchored(course, in_sheets), course.request.fresh
    while True:
        run = ClassCheck(course, decisions, graders, fresh=fresh)
        run.check(course.roster.handins, progress)
        migrate(course, graders, decisions, run.pardons)
        applied, decisions, fresh = decisions.on_cases, _anchored(course, in_sheets), False
        if decisions.on_cases == applied:
            return run, decisions


def _similar(course: Course, works: Mapping[str, Work]) -> list[Cluster]:
    out, request = course.request.out, course.request
    if not request.similarity and (request.forget or not similarity.was_asked_for(out)):
        similarity.forget(out)
        return []
    programs = course.assignment.programs
    provided = {f"{p.name}/{name}": file for p in programs for name, file in p.provide.items()}
    students = {handin.key: handin.student for handin in course.roster.handins}
    return similarity.find_similar(out, works, provided, students)


def _for_course_system(
    course: Course, rows: Sequence[Row]
) -> tuple[Filled | None, Sequence[str] | None]:
    """Write the gradebook and the zip of feedback, and return what was left out of each."""
    out, roster, gradebook = course.request.out, course.roster, course.gradebook
    scores = {row.grade.key: row.score for row in rows}
    old = {row.grade.key: Remark.UNCONFIRMED for row in rows if row.grade.unconfirmed}
    held = {row.grade.key: Remark.UNMARKED for row in rows if "unmarked" in row.marks} | old
    filled, known = None, read_settings(out).in_gradebook
    if gradebook:
        filled = fill(gradebook, scores, out / outputs.GRADEBOOK, held, known)
        update_settings(out, in_gradebook=filled.known)
    if roster.layout != canvas.SYSTEM.name or course.is_pulled:
        return filled, None
    scored = [h for h in roster.handins if scores[h.key] is not None and h.key not in old]
    return filled, outputs.write_feedback_zip(out, scored, course.assignment)
