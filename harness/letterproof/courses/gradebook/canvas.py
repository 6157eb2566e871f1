"""Canvas's gradebook export."""

import re
from collections.abc import Sequence

from letterproof.courses.gradebook.parts import Column, Export, Student
from letterproof.courses.sheets import Row, Sheet, tidy

_OTHER_IDS = ("sis user id", "sis login id", "integration id")
_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")
# A grading period's title follows in brackets, and may be a year.
_TOTAL = re.compile(r"\b(current|final|override) (score|points|grade) \(\d+\)$", re.IGNORECASE)


def is_header(headings: Sequence[str]) -> bool:
    return "id" in headings and ("student" in headings or "lastname" in headings)


def read(sheet: Sheet) -> Export:
    headings = sheet.headings
    id_at = headings.index("id")
    names = [at for at, name in enumerate(headings) if name in ("student", "lastname", "firstname")]
    others = [at for at, name in enumerate(headings) if name in _OTHER_IDS]
    points = next((row for row in sheet.rows if _is_points(row, names[0])), None)
    if not points:
        raise sheet.error(
            sheet.header, 'no "Points Possible" row follows', "Export the gradebook again."
        )
    students = []
    for row in sheet.rows:
        id_ = row.cell(id_at).removesuffix(".0")  # as pandas saves a column with a gap
        if not id_ or row.cells == sheet.header.cells:
            continue
        if not id_.isdecimal():
            raise sheet.error(
                row,
                f'"{id_}" is not a Canvas ID',
                "A spreadsheet may have rewritten it. Use the file as Canvas exported it.",
            )
        name = ", ".join(filter(None, map(row.cell, names)))
        students.append(Student(row, name, id_, tuple(map(row.cell, others))))
    return Export("Canvas", sheet, students, _columns(sheet, points), takes_extra_credit=True)


def _is_points(row: Row, name_at: int) -> bool:
    return row.cell(name_at).casefold() == "points possible"


def _columns(sheet: Sheet, points: Row) -> list[Column]:
    columns = []
    for at, heading in enumerate(map(tidy, sheet.header.cells)):
        maximum = points.cell(at)
        is_read_only = maximum and not re.search(r"\d", maximum)  # its words are translated
        is_total = _TOTAL.search(heading) and not maximum
        if (match := _ASSIGNMENT.fullmatch(heading)) and not is_read_only and not is_total:
            columns.append(Column(at, heading, match.groups(), points, maximum))
    return columns
