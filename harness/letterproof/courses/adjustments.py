"""The sheets in which staff give extensions, mark manual items and change scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from letterproof.courses.extensions import parse_extension
from letterproof.courses.names import StudentNames
from letterproof.courses.sheets import Row, Sheet, as_heading, read_sheet, tidy
from letterproof.model.adjustment import Adjustment
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.roster import Roster
from letterproof.model.text import inert

_COLUMNS = ("student", "extension", "score", "points", "note")
_HEADER = ",".join(_COLUMNS)
TEMPLATE = f"{_HEADER}\n".encode()
_TO_IGNORE = "A column whose name starts with # is not read."


@dataclass(frozen=True)
class Adjustments:
    by_student: Mapping[str, Adjustment]  # by key
    sheets: Sequence[Sheet]
    warnings: Sequence[str]


@dataclass
class _Entries:
    """All that the rows say of one student."""

    values: dict[str, Any] = field(default_factory=dict)  # by column
    places: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_adjustments(paths: Sequence[Path], roster: Roster, assignment: Assignment) -> Adjustments:
    """Rows for one student combine, in one sheet or several, unless they contradict each other."""
    columns = _columns(assignment)
    sheets = [read_sheet(path, lambda row: "student" in row, _HEADER) for path in paths]
    warnings = [warning for sheet in sheets for warning in _check_header(sheet, columns)]
    names = StudentNames(roster)
    students: dict[str, _Entries] = defaultdict(_Entries)
    for sheet in sheets:
        for row in sheet.body:
            try:
                cells = _filled_cells(sheet, row, columns)
                name = cells.pop("student", "")
                # A row that only lists a student may outlive their submission.
                if cells:
                    _add(students[names.key_of(name)], sheet, row, cells, assignment)
            except InputError as error:
                raise sheet.error(row, inert(error.problem), error.remedy) from None
    found = {key: _adjustment(entries, assignment) for key, entries in students.items()}
    return Adjustments({k: a for k, a in found.items() if a != Adjustment()}, sheets, warnings)


def _columns(assignment: Assignment) -> dict[str, str]:
    """Each column's name, by its heading."""
    columns = {name: name for name in _COLUMNS}
    for item in assignment.manual:
        if (heading := as_heading(item.name)) in columns:
            raise InputError(
                f'the manual item "{inert(item.name)}" would share a column of adjustments.csv',
                "Give it another name in assignment.yaml.",
            )
        columns[heading] = item.name
    return columns


def _check_header(sheet: Sheet, columns: Mapping[str, str]) -> Iterator[str]:
    """Yields warnings. A misspelt column would be left out of the grades, so it is an error."""
    optional = [heading for heading in columns if heading != "student"]
    for at, heading in enumerate(sheet.headings):
        name = inert(sheet.header.cell(at))
        if heading in columns:
            if sheet.headings.count(heading) > 1:
                raise sheet.error(sheet.header, f'two columns are named "{name}"', "Keep one.")
        elif heading and not heading.startswith("#"):
            annotated = [ours for ours in optional if heading.startswith(f"{ours} ")]  # Style (5)
            if close := annotated or get_close_matches(heading, optional, n=1, cutoff=0.75):
                remedy = f'Did you mean "{inert(columns[close[0]])}"?\n{_TO_IGNORE}'
                raise sheet.error(sheet.header, f'unknown column "{name}"', remedy)
            yield (
                f'{sheet.place(sheet.header)}: the column "{name}" is not read.'
                " Start its name with # if that is what you want."
            )


def _filled_cells(sheet: Sheet, row: Row, columns: Mapping[str, str]) -> dict[str, str]:
    cells = {}
    for at, cell in enumerate(row.cells):
        heading = sheet.headings[at] if at < len(sheet.headings) else ""
        if not (text := tidy(cell)):
            continue
        if not heading:
            raise InputError(
                f'"{text}" is under no heading',
                f"Move it, or put quotes around a cell that holds {sheet.delimiter!r}.",
            )
        if heading in columns:
            is_note = heading == "note"
            cells[columns[heading]] = "\n".join(cell.strip().splitlines()) if is_note else text
    return cells


def _add(
    entries: _Entries, sheet: Sheet, row: Row, cells: Mapping[str, str], assignment: Assignment
) -> None:
    for column, text in cells.items():
        if column == "note":
            entries.notes.append(text)
        elif (value := _value(sheet, column, text, assignment)) is not None:
            # Equal points may be a repeated row, or may be meant to add up.
            if column in entries.values and (entries.values[column] != value or column == "points"):
                raise InputError(
                    f'an earlier row, {entries.places[column]}, also fills in "{column}" for '
                    "this student",
                    "Keep one of the two.",
                )
            entries.values[column] = value
            entries.places.setdefault(column, sheet.place(row))
    if {"score", "points"} <= entries.values.keys():
        raise InputError(
            'this student has both "score" and "points"',
            f'Keep one: "score" ({entries.places["score"]}) replaces the score, and "points" '
            f"({entries.places['points']}) changes it.",
        )


def _value(sheet: Sheet, column: str, text: str, assignment: Assignment) -> object:
    """None where the cell asks for no change."""
    if column == "extension":
        return parse_extension(text, assignment.due)
    number = sheet.number(text)
    if column == "points":
        return number or None
    most = next((i.points for i in assignment.manual if i.name == column), assignment.max_score)
    if not 0 <= number <= most:
        raise InputError(
            f'{text} under "{column}" is not between 0 and {most:g}',
            'Give the points that were earned. Extra credit and deductions go under "points".',
        )
    return number


def _adjustment(entries: _Entries, assignment: Assignment) -> Adjustment:
    values = entries.values
    return Adjustment(
        values.get("extension"),
        values.get("score"),
        values.get("points"),
        "\n".join(dict.fromkeys(entries.notes)),
        {item.name: values[item.name] for item in assignment.manual if item.name in values},
    )
