"""Moodle's grading worksheet. Its words are translated, so it is also known by its shape."""

import re
import unicodedata
from collections.abc import Sequence

from letterproof.courses.gradebook.parts import Column, Export, Student
from letterproof.courses.sheets import Sheet

_OTHER_IDS = ("username", "id number", "email address")
_PARTICIPANT = re.compile(r"\D+(\d+)")
_NUMBER = re.compile(r"\d+([.,]\d+)?")


def is_header(headings: Sequence[str]) -> bool:
    is_wide = sum(map(bool, headings)) >= 5 and not any(map(_NUMBER.fullmatch, headings))
    return is_wide or {"identifier", "grade"} <= set(headings)


def read(sheet: Sheet) -> Export | None:
    headings = sheet.headings
    first = next(at for at, heading in enumerate(headings) if heading)
    id_at = headings.index("identifier") if "identifier" in headings else first
    name_at = headings.index("full name") if "full name" in headings else id_at + 1
    others = [at for at, heading in enumerate(headings) if heading in _OTHER_IDS]
    students = [
        Student(row, row.cell(name_at), match[1], (match[0], *map(row.cell, others)))
        for row in sheet.rows
        if (match := _PARTICIPANT.fullmatch(row.cell(id_at)))
    ]
    if not students:
        return None
    columns = []
    for at, maximum_at in _grade_columns(headings, students):
        if row := next((each.row for each in students if each.row.cell(maximum_at)), None):
            columns.append(Column(at, sheet.header.cell(at), (), row, row.cell(maximum_at)))
    if not columns and "identifier" not in headings:
        return None
    return Export("Moodle", sheet, students, columns, takes_extra_credit=False)


def may_be(student: Student, name: str) -> bool:
    """A group's folder carries the group's id, which may also be some participant's."""

    def words(text: str) -> set[str]:
        # Only ASCII survives every encoding that a sheet is saved in.
        return set(re.findall(r"[a-z]+|[0-9]+", unicodedata.normalize("NFC", text).lower()))

    return any(words(name) <= words(cell) for cell in student.row.cells)


def _grade_columns(headings: list[str], students: list[Student]) -> list[tuple[int, int]]:
    """Each with the column of its maximum."""
    if "grade" in headings and "maximum grade" in headings:
        return [(headings.index("grade"), headings.index("maximum grade"))]
    # The maximum is one number all the way down, and follows the grade.
    values = [{student.row.cell(at) for student in students} for at in range(len(headings))]
    return [
        (at - 1, at)
        for at in range(1, len(headings))
        if len(values[at]) == 1 and all(map(_NUMBER.fullmatch, values[at] | values[at - 1] - {""}))
    ]
