"""What each address of `review` shows, and what each of its forms decides."""

import re
import secrets
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle
from urllib.parse import quote

from flask import Blueprint, Response, abort, current_app, request, send_file, send_from_directory
from werkzeug.wrappers import Response as Answer

from letterproof.classroom import decisions, outputs, similarity
from letterproof.classroom.decisions import Decision, Decisions, not_undone
from letterproof.classroom.grading import grade_again
from letterproof.classroom.resubmissions import clearance, confirmation
from letterproof.classroom.state import last_request
from letterproof.courses.gradebook import read_gradebook
from letterproof.model.assignment import ManualItem
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import RESULTS_MARK, code_digest, shown, stays_inside, write_whole
from letterproof.model.ledger import exact
from letterproof.model.results import Edit, Grade, Result, grouped
from letterproof.model.text import decode, escape_controls
from letterproof.reports.class_page import by_mark
from letterproof.reports.pages import Source, listings
from letterproof.reports.report import STAFF_PAGE, case_finding
from letterproof.review import visit
from letterproof.review.folder import ref_of
from letterproof.review.visit import folder, grades, page, replaced, selected, student_at
from letterproof.submission.intake import read_handin
from letterproof.suite.transcripts import file_yaml

routes = Blueprint("pages", __name__)
_YEAR = 365 * 24 * 3600
_MOST_FILES = 30
_LARGEST_FILE = 100_000
_BOM = "\ufeff"
_ON_A_PAGE = 100
# Nothing else is ever served from the folder.
_FILES = {
    "grades.csv": "Every score, with its reason",
    outputs.GRADEBOOK: "The gradebook, to upload",
    outputs.FEEDBACK_ZIP: "The feedback, to upload to Canvas",
    "results.json": "Everything, for a script",
}


@routes.get("/assets/page.css", defaults={"name": "page.css", "package": "reports"})
@routes.get("/assets/<any('review.css', 'review.js', 'icon.svg'):name>")
def asset(name: str, package: str = "review") -> Response:
    # A browser may keep it, since each start has a new address.
    return send_from_directory(f"../{package}/templates", name, max_age=_YEAR)


@routes.get("/state")
def state() -> dict[str, object]:
    return folder.state()


@routes.post("/marker")
def marker() -> Answer:
    """Keep in this browser's cookies who is marking, and whether they see names."""
    answer = visit.back()
    for name in {"who", "names"}.intersection(request.form):
        value = quote(visit.text(name)[:80])
        answer.set_cookie(f"letterproof-{name}", value, _YEAR, httponly=True, samesite="Lax")
    return answer


@routes.get("/")
def overview() -> str:
    clusters = similarity.read_clusters(folder.out)
    values = grades.summary.overview(selected({}), grades.course.assignment.max_score, clusters)
    return page("causes.html", **values)


@routes.get("/causes/<cause>")
def one_cause(cause: str) -> str:
    group, rows = grades.summary.groups.get(cause), selected({"cause": cause})
    pardons = [d for d in grades.decisions.of_class(decisions.Forgive) if cause in d.causes]
    if not group and not pardons:
        abort(404)
    programs = grades.course.result_of(rows[0].work).programs if rows else ()
    cases = [e.case for each in programs for e in each.evidence if e.cause.id == cause]
    found = [case_finding(case, STAFF_PAGE) for case in cases[:1]]
    return page("cause.html", cause=cause, group=group, pardons=pardons, rows=rows, shown=found)


@routes.post("/causes/<cause>/forgive")
def forgive(cause: str) -> Answer:
    group, ways = grades.summary.groups.get(cause) or abort(404), grades.last_run.ways[cause]
    chosen = request.form.getlist("way") if visit.text("ways") else ways
    examples = [evidence.example for name, (evidence, _) in ways.items() if name in chosen]
    if ways and not examples:
        raise InputError("nothing is chosen to forgive", "Tick at least one of the answers.")
    earlier = (d for d in grades.decisions.of_class(decisions.Forgive) if d.cause == cause)
    examples += [each for pardon in earlier for each in pardon.examples if each not in examples]
    decision = decisions.Forgive(
        cause=cause,
        deduct=visit.number("deduct", 0, grades.course.assignment.max_score),
        label=" ".join(visit.text("label").split()) or group.label,
        differences=[decisions.as_difference(group.cause)],
        examples=examples,
    )
    return visit.preview(decision)


@routes.post("/drop")
def drop() -> Answer:
    name, suite = visit.text("case"), grades.course.suite
    if not (case := next((c for c in suite.transcripts if c.name.strip() == name), None)):
        raise InputError(f'the suite has no case "{name}"', "Only transcripts can be dropped.")
    if grades.last_run.is_outdated:  # the name may have passed to another case
        raise InputError("the suite or the download has changed", "Regrade first.")
    return visit.preview(decisions.Drop(case=name).following(case, suite))


@routes.get("/previews/<name>")
def preview(name: str) -> str:
    decision, basis = folder.trials.get(name) or abort(404)
    cause, case = (getattr(decision, field, None) for field in ("cause", "case"))
    answer, changes = folder.jobs[name].answer or {}, []
    for student in (each for each in selected({}) if each.handin.key in answer):
        work, result = answer[student.handin.key]
        after = grades.whole_grade(replace(student, work=work), result).result
        by = exact((after.score or 0) - (student.score or 0))
        if by or not cause or cause in student.causes:
            changes.append((student, after, by))
    changes.sort(key=lambda change: -abs(change[2]))
    cases = [each for each in grades.course.suite.transcripts if each.name == case]
    text = file_yaml(cases).decode(errors="replace") if cases else ""
    return page("preview.html", name=name, decision=decision, basis=basis, moves=changes, case=text)


@routes.post("/previews/<name>/apply")
def apply(name: str) -> Answer:
    decision, basis = folder.trials.get(name) or abort(404)
    if not any(each.says_the_same_as(decision) for each in grades.decisions.in_force):
        if folder.jobs[name].answer is None or basis != grades.basis:
            raise InputError("this preview is out of date", "Preview it again.")
        folder.decide([decision], visit.who(), None)
    return visit.back()


@routes.get("/similar/<first>/<second>")
def pair(first: str, second: str) -> str:
    one, other = student_at(first), student_at(second)
    both = similarity.compared(folder.out, one.handin.key, other.handin.key) or abort(404)
    return page("pair.html", one=one, other=other, both=both)


@routes.get("/history")
def history() -> str:
    owners = {each.handin.student: each for each in grades.students.values()}
    owners |= {each.handin.id: each for each in grades.students.values() if each.handin.id}
    once = {each.entry: each for each in grades.logged}  # a migrated line repeats its entry
    decided = [each for each in reversed(once.values()) if not isinstance(each, decisions.Undo)]
    # `grade` signs none of those in which it only notes the files that were marked.
    decided = [each for each in decided if each.who or not isinstance(each, decisions.Confirm)]
    start = max(request.args.get("from", 0, type=int), 0)
    return page(
        "history.html",
        decided=decided[start : start + _ON_A_PAGE],
        older=start + _ON_A_PAGE if decided[start + _ON_A_PAGE :] else 0,
        owners=owners,
        in_force={each.entry for each in grades.decisions.in_force},
        standing={each.entry for each in not_undone(grades.logged)},
        undoings={each.undoes: each for each in grades.logged if isinstance(each, decisions.Undo)},
    )


@routes.post("/undo")
def undo() -> Answer:
    """Undo a decision. What it had replaced, if anything, is in force again."""
    entries = {each.entry for each in not_undone(grades.logged)} & {visit.text("entry")}
    return visit.decide(*(decisions.Undo(undoes=entry) for entry in entries))


@routes.post("/restore")
def restore() -> Answer:
    """Make an old decision anew, so that it outranks whatever has been decided since."""
    lines = (each for each in grades.logged if each.entry == visit.text("entry"))
    return visit.decide(*Decisions(lines).in_force or abort(404))


@routes.get("/finish")
def finish() -> str:
    files = {name: what for name, what in _FILES.items() if (folder.out / name).is_file()}
    values = {"written": folder.written(), "marked": by_mark(selected({})), "files": files}
    return page("finish.html", **values, ref_of=ref_of, digest=digest)


@routes.post("/canvas")
def canvas() -> Answer:
    """Start working out what would change in Canvas, or posting what the page has shown."""
    from letterproof.review.publishing import push  # needs an extra

    if "canvas" not in folder.running():
        last, shown = folder.jobs.get("canvas"), visit.text("shown")
        agreed = last.answer if last and shown else None
        if shown and (not agreed or shown != digest(str(agreed))):
            raise InputError("this preview is out of date", "Preview it again.")
        folder.start("canvas", push, current_app.extensions["token"], agreed)
    return visit.back()


@routes.post("/finish")
def write() -> Answer:
    """Write the files. A gradebook that comes with the form is kept for later runs too."""
    course, changed = grades.course, None
    if upload := request.files.get("export"):
        if "run" in folder.running():
            raise InputError("the class is being regraded", "Try again when that has ended.")
        content, column = upload.read(), visit.text("column") or None
        write_whole(path := folder.out / RESULTS_MARK / f"{digest(content)[:12]}.csv", content)
        try:
            read_gradebook(path, course.roster, course.assignment, column)
        except InputError as error:
            problem = error.problem.replace(shown(path), upload.filename or "")
            raise InputError(problem, error.remedy.replace("--column ", "Column: ")) from None
        changed = replace(last_request(folder.out), gradebook=path, column=column)
    folder.start("run", grade_again, changed)
    return visit.back()


@routes.get("/files/<name>")
def download(name: str) -> Response:
    path = folder.out / name
    if name not in _FILES or path.is_symlink() or not path.is_file():
        abort(404)
    if not folder.written():
        raise InputError(f"{name} is out of date", "Write the files again, under Finish.")
    return send_file(path.absolute(), as_attachment=True, conditional=False)


@routes.get("/marking")
def marking() -> str:
    students, markers = selected({}), grades.markers
    queues = grouped(students, lambda each: markers.get(each.handin.key, "")) if markers else {}
    own = next((name for name in queues if name.casefold() == visit.who().casefold()), "")
    gives = (d for each in students for d in each.decided if isinstance(d, decisions.Give))
    uses = Counter(each.reusable for each in gives)
    left = Counter(name for each in students for name in each.grade.result.unmarked)
    return page("marking.html", students=students, queues=queues, own=own, uses=uses, unmarked=left)


@routes.post("/marking/split")
def split() -> Answer:
    """Deal out the class, or else each section, among the markers who are named for it."""
    # The unmarked come first, so that what is left to do is shared evenly.
    students = sorted(grades.students.values(), key=lambda s: ("unmarked" not in s.marks, s.ref))
    keys, sections = [each.handin.key for each in students], grades.last_run.sections
    markers: dict[str, str] = {}
    for field in ("markers", *(name for name in request.form if name.startswith("of "))):
        own = (key for key in keys if field in ("markers", f"of {sections.get(key)}"))
        markers |= zip(own, cycle(filter(None, map(str.strip, visit.text(field).split(",")))))
    if not markers:
        raise InputError("no marker is named", "Write their names, with commas between them.")
    return visit.decide(decisions.Split(markers=markers))


def _whose(ref: str, *, code: bool = True) -> dict[str, str]:
    """Return the fields by which a decision names this student, and perhaps their files."""
    student = student_at(ref)
    named = {"student": student.handin.student, "id": student.handin.id}
    return {**named, "code": student.work.code} if code else named


def _set_or_clear(decision: Decision, is_set: object) -> Answer:
    """Save the decision; or, if its field was emptied, take back what the field held."""
    return visit.decide(*[decision] if is_set else grades.decisions.withdrawal(decision))


@routes.post("/students/<ref>/marks/<int:item>")
def mark(ref: str, item: int) -> Answer:
    manual, is_full = _item(item), "full" in request.form
    points = manual.points if is_full else visit.number("value", 0, manual.points)
    decision = decisions.Mark(**_whose(ref), item=manual.name, points=points)
    return _set_or_clear(decision, is_full or visit.text("value"))


@routes.post("/students/<ref>/give")
def give(ref: str) -> Answer:
    decision = decisions.Give(**_whose(ref), reusable=_reusable().name)
    return _set_or_clear(decision, visit.text("given") == "yes")


@routes.post("/marking/<int:item>/new")
def new_reusable(item: int) -> Answer:
    """Add a reusable comment. If it was written on a student's page, give it to them."""
    made = _worded(secrets.token_hex(4), _item(item).name)
    if ref := visit.text("student"):
        return visit.decide(made, decisions.Give(**_whose(ref), reusable=made.name))
    return visit.decide(made)


@routes.post("/marking/change")
def change_reusable() -> Answer:
    old, is_kept = _reusable(), "delete" not in request.form
    return _set_or_clear(_worded(old.name, old.item) if is_kept else old, is_kept)


def _item(number: int) -> ManualItem:
    """Return a manual item by its number, if the form's name for it still agrees."""
    items = grades.course.assignment.manual[number:][:1]
    return items[0] if items and items[0].name.strip() == visit.text("item") else abort(404)


def _reusable() -> decisions.Reusable:
    for each in grades.decisions.reusables:
        if each.name == visit.text("reusable"):
            return each
    raise InputError("that comment has just been deleted", "History can bring it back.")


def _worded(name: str, item: str) -> decisions.Reusable:
    text = " ".join(_comment().split())
    return decisions.Reusable(name=name, item=item, text=text, points=visit.number("points"))


def _comment() -> str:
    if not (text := visit.text("text")):
        raise InputError("the comment is empty", "Write what students should read.")
    return text


@routes.get("/students")
def everyone() -> str:
    found = selected(request.args.to_dict() | {"show": ""})
    return page("students.html", filters={"": found, **by_mark(found)})


@routes.get("/students/<ref>")
def one(ref: str) -> str:
    student = student_at(ref)
    grade = grades.whole_grade(student)
    listed = selected(request.args, including=student)  # one who has just left keeps their place
    at = [each.ref for each in listed].index(ref)
    return page(
        "student.html",
        student=student,
        result=grade.result,
        before=listed[:at],
        after=listed[at + 1 :],
        listings=_listings(grade),
        edits=_edits(grade.result),
    )


def _listings(grade: Grade) -> list[Source]:
    """Return a student's files as they were graded, with hints. The page adds the comments."""
    sources = outputs.own_sources(folder.out, grades.course.assignment, grade)
    return listings(sources, replace(grade.result, comments=()))


@routes.post("/students/<ref>/<any(extension, points, note):field>")
def adjust(ref: str, field: str) -> Answer:
    if field == "points":
        added = decisions.AddPoints(**_whose(ref), points=visit.number("value"))
        return _set_or_clear(added, added.points)
    text, whose = visit.text("value"), _whose(ref, code=False)
    extension, note = decisions.Extend(**whose, extension=text), decisions.Note(**whose, text=text)
    return _set_or_clear(note if field == "note" else extension, text)


@routes.post("/students/<ref>/comment")
def comment(ref: str) -> Answer:
    sources = _listings(grades.whole_grade(student_at(ref)))
    file, line = request.form.get("file", -1, type=int), request.form.get("line", 0, type=int)
    if not 0 <= file < len(sources) or not 0 < line <= len(sources[file].lines):
        raise InputError("that file has no such line", "Click a line's number to choose it.")
    name, whose = sources[file].name, _whose(ref) | {"text": _comment()}
    first = decisions.same_line(line, name, student_at(ref).work.mending, back=True)
    return visit.decide(decisions.CommentOnLine(**whose, file=name, line=line, original_line=first))


@routes.post("/students/<ref>/confirm")
def confirm(ref: str) -> Answer:
    """Confirm or clear what was decided on a student's earlier files."""
    student = student_at(ref)
    if visit.text("code") != student.work.code:
        raise InputError("the student has handed in other files again", "Look at those first.")
    if "clear" in request.form:
        return visit.decide(*clearance(grades.decisions, student.unconfirmed))
    return visit.decide(*confirmation(student.handin, student.unconfirmed, student.work.code))


class _Copy:
    """A student's files as the editor has them."""

    def __init__(self, ref: str) -> None:
        self.student, programs = student_at(ref), grades.course.assignment.programs
        graded = self.student.handin.attempts[self.student.work.attempt]
        self.files = files = read_handin(graded, grades.course.assignment).files
        self.code = code_digest(files)
        self.mend = grades.decisions.mend_of(self.student.handin, files)
        provided = {name for program in programs for name in program.provide}
        own = [
            (name, decode(file.content))
            for name, file in files.items()
            if not name.endswith("/") and name not in provided
            if len(file.content) <= _LARGEST_FILE and b"\0" not in file.content
        ]
        present = {name.rpartition("/")[2].casefold() for name in files}
        asked = [name for program in programs for name in program.submit]
        self.missing = [name for name in asked if name.rpartition("/")[2].casefold() not in present]
        self.texts = dict(own[:_MOST_FILES]) | dict.fromkeys(self.missing, "")
        # Each spelling of the name has a number, so that an edited line can get it back.
        self.known_as, blanks = grades.last_run.known_as[self.student.handin.key], dict[str, str]()
        for text in self.texts.values():
            replaced(text, self.known_as, lambda word: blanks.setdefault(word, f"▒{len(blanks)}▒"))
        self.blanks = blanks

    def mended(self, files: Mapping[str, str], renames: Mapping[str, str], note: str) -> Decision:
        """Return the decision to grade a copy with these changes, at the form's charge."""
        deduct = visit.number("deduct", 0, grades.course.assignment.max_score)
        whose = _whose(self.student.ref) | {"code": self.code, "original": self.code, "note": note}
        return decisions.Mend(**whose, files=files, renames=renames, deduct=deduct)


@routes.get("/students/<ref>/mend")
def editor(ref: str) -> str:
    """Show the editor, with the mended copy or else the original."""
    copy = _Copy(ref)
    grade, files = grades.whole_grade(copy.student), []
    for name, text in {**copy.texts, **(copy.mend.files if copy.mend else {})}.items():
        if visit.Names().hidden:
            text = replaced(text, copy.known_as, lambda word: copy.blanks.get(word, word))
        files.append((name, digest(name), _for_editing(text)))
    noted = {each.name: each.notes for each in _listings(grade)}
    return page("mend.html", copy=copy, files=files, result=grade.result, noted=noted)


@routes.post("/students/<ref>/mend")
def try_it(ref: str) -> Answer:
    copy, changed, renames = _Copy(ref), {}, dict[str, str]()
    if visit.text("original") != copy.code:
        raise InputError("the student has handed in other files", "Open the editor again.")
    words = {blank: word for word, blank in copy.blanks.items()}
    for name, text in copy.texts.items():
        typed = request.form.get(digest(name), _for_editing(text))
        typed = re.sub(r"▒\d+▒", lambda blank: words.get(blank[0], blank[0]), typed)
        if (edited := _as_edited(text, typed)) != text:
            changed[name] = edited
        if (new := visit.text(f"rename-{digest(name)}")) not in ("", name):
            renames[name] = new
    after = [renames.get(name, name) for name in {**copy.files, **changed}]
    for new in renames.values():
        if after.count(new) > 1 or new.endswith("/") or not stays_inside(new):
            raise InputError(f'a file cannot be renamed "{new}"', "Choose a name that is free.")
    if not changed and not renames:
        raise InputError("nothing was changed", "Edit the copy first.")
    return visit.preview(copy.mended(changed, renames, visit.text("note")), copy.student)


@routes.post("/students/<ref>/suspect")
def mend_suspect(ref: str) -> Answer:
    """Make the edit that confirmed a suspect line, on top of any mending."""
    copy = _Copy(ref)
    edit = _edits(grades.whole_grade(copy.student).result).get(visit.text("edit"))
    earlier = copy.mend or decisions.Mend(student="", original="")
    # The build may know the file by another name, so it is found by its line.
    texts = {**copy.texts, **earlier.files}
    mended = {name: new for name, text in texts.items() if edit and (new := edit.made_in(text))}
    if len(mended) != 1:
        raise InputError("that edit does not fit the student's files", 'Use "Mend a copy".')
    return visit.decide(copy.mended({**earlier.files, **mended}, earlier.renames, earlier.note))


def _edits(result: Result) -> dict[str, Edit]:
    """Return the edits that confirm a suspect line, each by its digest."""
    shown = (each.case for program in result.programs for each in program.evidence)
    return {digest(hint.edit): hint.edit for case in shown for hint in case.hints if hint.edit}


def _shown(line: str) -> str:
    return escape_controls(line.removesuffix("\r"), keep="\t")


def _for_editing(text: str) -> str:
    """Spell out the bytes that cannot be seen, since a form cannot carry them all."""
    return "\n".join(map(_shown, text.removeprefix(_BOM).split("\n")))


def _as_edited(original: str, typed: str) -> str:
    """Return the edited file. A line that was left alone keeps its own bytes."""
    if (typed := typed.replace("\r\n", "\n")) == _for_editing(original):
        return original
    *whole, last = original.removeprefix(_BOM).split("\n")
    *lines, end = typed.split("\n")
    kept = {_shown(line): line for line in whole}
    ending = "\r" if "\r\n" in original else ""
    edited = [kept.get(line, line + ending) for line in lines]
    edited.append(last if end == _shown(last) else end)
    return (_BOM if original.startswith(_BOM) else "") + "\n".join(edited)
