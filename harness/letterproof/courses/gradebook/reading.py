"""Finding the column and each student's row, before anyone is graded."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from letterproof.courses.gradebook import canvas, moodle
from letterproof.courses.gradebook.parts import Column, Export, Gradebook, Student
from letterproof.courses.sheets import read_sheet, tidy
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import shown
from letterproof.model.roster import Handin, Roster
from letterproof.model.text import inert

_HEADERS = "the header of a Canvas gradebook (Student,ID,...) or a Moodle grading worksheet"
_EXPORT = (
    'In Canvas, use "Export" on the Grades page. In Moodle, use "Download grading worksheet" '
    "on this assignment, which must be graded in points."
)


def read_gradebook(
    path: Path, roster: Roster, assignment: Assignment, column_name: str | None
) -> Gradebook:
    export = _read_export(path)
    column = _choose_column(export, column_name, assignment.name)
    maximum = _maximum(export, column, assignment.points)
    return Gradebook(export, column, maximum, *_match(export, roster))


def _read_export(path: Path) -> Export:
    def is_header(headings: Sequence[str]) -> bool:
        return canvas.is_header(headings) or moodle.is_header(headings)

    sheet = read_sheet(path, is_header, _HEADERS, any_code_page=True)
    export = canvas.read(sheet) if canvas.is_header(sheet.headings) else moodle.read(sheet)
    if not export:
        raise InputError(f"{shown(path)} is not a Canvas or a Moodle grade sheet", _EXPORT)
    if not export.columns:
        raise sheet.error(sheet.header, "no column takes an assignment's points", _EXPORT)
    for student in export.students:
        # The grade would land in another column.
        if any(map(tidy, student.row.cells[len(sheet.header.cells) :])):
            raise sheet.error(
                student.row,
                "this row has more cells than the header",
                f"Put quotes around a cell that holds {sheet.delimiter!r}.",
            )
    return export


def _choose_column(export: Export, name: str | None, assignment_name: str) -> Column:
    wanted, columns = tidy(name or assignment_name).casefold(), export.columns
    found = [column for column in columns if column.heading.casefold() == wanted]
    found = found or [column for column in columns if wanted in map(str.casefold, column.names)]
    if not found and not name:
        found = list(columns)
    if len(found) == 1:
        return found[0]
    problem = f"{len(found)} columns could take the grades"
    raise export.sheet.error(
        export.sheet.header,
        problem if found else f'no column that takes grades is named "{inert(name or "")}"',
        "Pick one:" + "".join(f'\n--column "{inert(c.heading)}"' for c in found or columns),
    )


def _maximum(export: Export, column: Column, points: float) -> float:
    """Scaling would hide a wrong column, and contradict the score in each student's feedback."""
    try:
        maximum = export.sheet.number(column.maximum or "0")
    except InputError as error:
        raise export.sheet.error(column.row, inert(error.problem), error.remedy) from None
    if maximum != round(points, 2) and (maximum or not export.takes_extra_credit):
        raise export.sheet.error(
            column.row,
            f'"{inert(column.heading)}" is out of {maximum:g}, but the assignment is out of '
            f"{points:g}",
            f'If that is the right column, set "points: {maximum:g}" in assignment.yaml, or make '
            f"it {points:g} in {export.system} and export the sheet again.",
        )
    return maximum


def _match(export: Export, roster: Roster) -> tuple[dict[int, list[Handin]], list[Handin]]:
    sheet, is_own = export.sheet, roster.layout == export.system
    if not is_own and roster.layout in ("Canvas", "Moodle"):
        raise InputError(
            f"{shown(sheet.path)} is from {export.system}, but the class is from {roster.layout}",
            _EXPORT,
        )
    by_id: dict[str, list[Student]] = defaultdict(list)
    by_folder: dict[str, list[Student]] = defaultdict(list)
    for student in export.students:
        # Another system's id may equal one of this system's by chance.
        for id_ in {student.id} if is_own else set(student.other_ids) - {""}:
            by_id[id_].append(student)
        for id_ in {student.id, *student.other_ids} - {""}:
            by_folder[id_].append(student)
    is_plain = roster.layout == "plain"
    handins: dict[int, list[Handin]] = defaultdict(list)
    strangers: list[Handin] = []
    for handin in roster.handins:
        id_ = handin.student if is_plain else handin.id
        students = (by_folder if is_plain else by_id)[id_]
        if is_own and roster.layout == "Moodle":
            students = [student for student in students if moodle.may_be(student, handin.student)]
        if len(students) > 1:
            raise sheet.error(
                students[1].row,
                f'"{inert(id_)}" is also an id on line {students[0].row.line}',
                "Remove one of the rows, or name the student's folder by another id.",
            )
        (handins[students[0].row.line] if students else strangers).append(handin)
    if not handins:
        raise InputError(
            f"no student in the class has an id that is in {shown(sheet.path)}",
            "Use the sheet of this course and this assignment. Plain folders must be named by id, "
            "and an anonymous Canvas download has no ids.",
        )
    return dict(handins), strangers
