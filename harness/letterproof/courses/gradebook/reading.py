"""Finding a gradebook's column and each student's row, before anyone is graded."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from letterproof.courses.interface import (
    Candidates,
    Column,
    Export,
    GradebookFormat,
    Student,
    StudentIndex,
)
from letterproof.courses.sheets import read_sheet, tidy
from letterproof.courses.systems import all_systems, system_named
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import shown
from letterproof.model.roster import Handin, Roster
from letterproof.model.text import inert


@dataclass(frozen=True)
class Gradebook:
    """An export, checked against the class and the assignment."""

    format: GradebookFormat
    export: Export
    column: Column
    maximum: float
    handins: Mapping[int, Sequence[Handin]]  # by the line of the student's row
    strangers: Sequence[Handin]  # with no row
    ambiguous: Sequence[tuple[Handin, Sequence[Student]]]  # with the rows that each could have


def read_gradebook(
    path: Path, roster: Roster, assignment: Assignment, column_name: str | None
) -> Gradebook:
    """Refuses a sheet in which a grade could land in the wrong column, or nobody has a row."""
    system, form, export = _read_export(path)
    _require_sound_table(export, form)
    column = _choose_column(export, column_name, assignment.name)
    maximum = _maximum(export, column)
    # Scaling would hide a wrong column, and contradict the score in each student's feedback.
    points = assignment.max_score
    if maximum != round(points, 2) and (maximum or not form.takes_extra_credit):
        is_simple = not (assignment.manual or assignment.parts or assignment.groups)
        change = f'set "points: {maximum:g}"' if is_simple else "change the rubric"
        raise export.sheet.error(
            column.row,
            f'"{inert(column.heading)}" is out of {maximum:g}, but the assignment is out of '
            f"{points:g}",
            f"If that is the right column, {change} in assignment.yaml, or make "
            f"it {points:g} in {system} and export the sheet again.",
        )
    handins: dict[int, list[Handin]] = defaultdict(list)
    strangers, ambiguous = [], []
    for handin, teams in zip(roster.handins, _match(system, form, export, roster), strict=True):
        if not teams:
            strangers.append(handin)
        elif len(teams) > 1:
            ambiguous.append((handin, [student for team in teams for student in team]))
        else:
            for student in teams[0]:
                handins[student.row.line].append(handin)
    if not handins and not ambiguous:
        raise InputError(
            f"no student in the class has an id that is in {shown(path)}",
            "Use the sheet of this course and this assignment. Plain folders must be named by id, "
            f"and an anonymous download may have no ids.\n{form.how_to_export}",
        )
    return Gradebook(form, export, column, maximum, dict(handins), strangers, ambiguous)


def _read_export(path: Path) -> tuple[str, GradebookFormat, Export]:
    forms = {system.name: system.gradebook for system in all_systems() if system.gradebook}
    names = " or ".join(", ".join(forms).rsplit(", ", 1))
    sheet = read_sheet(
        path,
        lambda headings: any(form.is_header(headings) for form in forms.values()),
        f"the header that {names} exported",
        any_code_page=True,
    )
    for name, form in sorted(forms.items(), key=lambda item: item[1].tried_last):
        if form.is_header(sheet.headings) and (export := form.read(sheet)):
            return name, form, export
    raise InputError(
        f"{shown(path)} is not a grade sheet from {names}",
        "\n".join(form.how_to_export for form in forms.values()),
    )


def _require_sound_table(export: Export, form: GradebookFormat) -> None:
    sheet = export.sheet
    if not export.columns:
        raise sheet.error(
            sheet.header, "no column takes an assignment's points", form.how_to_export
        )
    for student in export.students:
        # The grade would land in another column.
        if any(map(tidy, student.row.cells[len(sheet.header.cells) :])):
            raise sheet.error(
                student.row,
                "this row has more cells than the header",
                f"Put quotes around a cell that holds {sheet.delimiter!r}.",
            )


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


def _maximum(export: Export, column: Column) -> float:
    try:
        return export.sheet.number(column.maximum or "0")
    except InputError as error:
        raise export.sheet.error(column.row, inert(error.problem), error.remedy) from None


def _match(system: str, form: GradebookFormat, export: Export, roster: Roster) -> Candidates:
    source = system_named(roster.layout)
    if not source:
        by_any_id = StudentIndex(export, lambda student: (student.id, *student.other_ids))
        return [by_any_id.find(handin.student) for handin in roster.handins]
    if source.name == system:
        return form.match(export, roster.handins)
    if source.download.has_private_ids:
        raise InputError(
            f"{shown(export.sheet.path)} is from {system}, but the class is from {source.name}",
            source.gradebook.how_to_export if source.gradebook else "Leave out --gradebook.",
        )
    # Another system's id may equal one of this system's own by chance.
    by_other_id = StudentIndex(export, lambda student: student.other_ids)
    return [by_other_id.find(handin.id, *handin.other_ids) for handin in roster.handins]
