"""The sheets in which staff give extensions, mark manual items and change scores."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import zip_longest
from pathlib import Path
from typing import Any

from letterproof.courses.sheets import Row, Sheet, as_heading, parse_extension, read_sheet, tidy
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.ledger import Adjustment
from letterproof.model.results import Handin, Roster
from letterproof.model.text import escape_controls


class StudentNames:
    """Finds the student whom staff mean by a name, an id or a key."""

    def __init__(self, roster: Roster) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._folded: dict[str, set[str]] = defaultdict(set)
        for handin in roster.handins:
            for name in filter(None, (handin.student, handin.id)):
                self._exact[name].add(handin.key)
                self._folded[_fold(name)].add(handin.key)
        self._keys = {handin.key for handin in roster.handins}

    def keys_of(self, name: str) -> set[str]:
        """Return the keys of everyone whom the name could mean."""
        # grades.csv puts ' before a name that looks like a formula, and names are copied from it.
        names = (name, name.removeprefix("'"))
        found = [self._exact.get(n) for n in names] + [self._folded.get(_fold(n)) for n in names]
        return next(filter(None, found), {name} & self._keys)

    def key_of(self, name: str) -> str:
        """Return the key of the one student whom the name means, or raise InputError."""
        if len(keys := self.keys_of(name)) > 1:
            remedy = f"Write the student's id, or one of: {', '.join(sorted(keys))}"
            raise InputError(f'"{name}" could be any of {len(keys)} students', remedy)
        if not keys:  # no list of the class, since `review` shows this while names are hidden
            close = get_close_matches(name, list(self._exact), n=1)
            guess = f'Did you mean "{escape_controls(close[0])}"?\n' if close else ""
            raise InputError(
                f'no student "{name}" is among the submissions',
                f"{guess}Write a name or an id as grades.csv has it. For a student who has handed "
                "in nothing, remove the row, or in a plain class add an empty folder.",
            )
        return min(keys)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("\u2019", "'")


_COLUMNS = ("student", "extension", "score", "points", "note")
_HEADER = ",".join(_COLUMNS)
_TO_IGNORE = "A column whose name starts with # is not read."


@dataclass(frozen=True)
class Adjustments:
    """What the sheets of adjustments say."""

    by_student: Mapping[str, Adjustment]  # by key
    warnings: Sequence[str]


# What the rows say of one student: by column, the value and the place of its first row.
_Entries = dict[str, tuple[Any, str]]


def read_adjustments(paths: Sequence[Path], roster: Roster, assignment: Assignment) -> Adjustments:
    """Read the sheets. A student's rows combine, in any sheets, unless they contradict."""
    columns = _columns(assignment)
    sheets = [read_sheet(path, lambda row: "student" in row, _HEADER) for path in paths]
    warnings = [warning for sheet in sheets for warning in _check_header(sheet, columns)]
    names = StudentNames(roster)
    students, notes = defaultdict[str, _Entries](dict), defaultdict[str, list[str]](list)
    for sheet in sheets:
        for row in sheet.body:
            try:
                cells = _filled_cells(sheet, row, columns)
                name = cells.pop("student", "")
                if cells:  # a row that only lists a student may outlive their submission
                    key = names.key_of(name)
                    notes[key] += filter(None, [cells.pop("note", "")])
                    _add(students[key], sheet, row, cells, assignment)
            except InputError as error:
                raise sheet.error(row, error.problem, error.remedy) from None
    found = {}
    for key, entries in students.items():
        marks = {column: value for column, (value, _) in entries.items()}
        extension, score, points = (marks.pop(c, None) for c in ("extension", "score", "points"))
        note = "\n".join(dict.fromkeys(notes[key]))
        found[key] = Adjustment(extension, score, points, note, marks)
    return Adjustments({k: a for k, a in found.items() if a != Adjustment()}, warnings)


def _columns(assignment: Assignment) -> dict[str, str]:
    """Return each column's name, by its heading."""
    columns = {name: name for name in _COLUMNS}
    for item in assignment.manual:
        if (heading := as_heading(item.name)) in columns:
            name = escape_controls(item.name)
            raise InputError(
                f'the manual item "{name}" would share a column of adjustments.csv',
                "Give it another name in assignment.yaml.",
            )
        columns[heading] = item.name
    return columns


def _check_header(sheet: Sheet, columns: Mapping[str, str]) -> Iterator[str]:
    """Yield warnings. A misspelt column would be left out of the grades, so it is an error."""
    optional = [heading for heading in columns if heading != "student"]
    for at, heading in enumerate(sheet.headings):
        name = escape_controls(sheet.header.cell(at))
        if heading in columns:
            if sheet.headings.count(heading) > 1:
                raise sheet.error(sheet.header, f'two columns are named "{name}"', "Keep one.")
        elif heading and not heading.startswith("#"):
            annotated = [ours for ours in optional if heading.startswith(f"{ours} ")]  # Style (5)
            if close := annotated or get_close_matches(heading, optional, n=1, cutoff=0.75):
                remedy = f'Did you mean "{escape_controls(columns[close[0]])}"?\n{_TO_IGNORE}'
                raise sheet.error(sheet.header, f'unknown column "{name}"', remedy)
            yield (
                f'{sheet.place(sheet.header)}: the column "{name}" is not read.'
                " Start its name with # if that is what you want."
            )


def _filled_cells(sheet: Sheet, row: Row, columns: Mapping[str, str]) -> dict[str, str]:
    cells = {}
    for heading, cell in zip_longest(sheet.headings, row.cells, fillvalue=""):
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
        if (value := _value(sheet, column, text, assignment)) is None:
            continue
        # Equal points may be a repeated row, or may be meant to add up.
        if column in entries and (entries[column][0] != value or column == "points"):
            raise InputError(
                f'an earlier row, {entries[column][1]}, also fills in "{column}" for this student',
                "Keep one of the two.",
            )
        entries.setdefault(column, (value, sheet.place(row)))
    if {"score", "points"} <= entries.keys():
        raise InputError(
            'this student has both "score" and "points"',
            f'Keep one: "score" ({entries["score"][1]}) replaces the score, and "points" '
            f"({entries['points'][1]}) changes it.",
        )


def _value(sheet: Sheet, column: str, text: str, assignment: Assignment) -> object:
    """Parse a cell, and return None if it asks for no change."""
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


def blank_sheet(roster: Roster, assignment: Assignment) -> bytes:
    """Return a new sheet. If there are manual items, it has their columns, and lists the class."""
    names, text, items = StudentNames(roster), io.StringIO(), [i.name for i in assignment.manual]
    gaps = [""] * (len(_COLUMNS) - 1 + len(items))
    rows = ([next(_spellings(handin, names), ""), *gaps] for handin in roster.handins if items)
    csv.writer(text, lineterminator="\n").writerows([[*_COLUMNS, *items], *rows])
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _spellings(handin: Handin, names: StudentNames) -> Iterator[str]:
    """Yield the names that will be read back as this student alone, the plainest first."""
    for name in filter(None, map(tidy, (handin.student, handin.id, handin.key))):
        # A spreadsheet would run it as a formula, or drop its leading zeros.
        cell = f"'{name}" if name[0] in "=+-@0" else name
        if cell.isprintable() and names.keys_of(cell) == {handin.key}:
            yield cell
