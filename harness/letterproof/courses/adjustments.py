"""The sheet in which an instructor gives extensions and changes scores."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from letterproof.courses.extensions import parse_extension
from letterproof.courses.sheets import Row, Sheet, read_sheet, tidy
from letterproof.model.adjustment import Adjustment
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError, suggest
from letterproof.model.roster import Roster
from letterproof.model.text import inert

_COLUMNS = ("student", "extension", "score", "points", "note")
_HEADER = ",".join(_COLUMNS)
TEMPLATE = f"{_HEADER}\n".encode()


def read_adjustments(path: Path, roster: Roster, assignment: Assignment) -> dict[str, Adjustment]:
    """By each student's key. Several rows for one student are merged."""
    sheet = read_sheet(path, _is_header, _HEADER)
    _check_header(sheet)
    students = _Students(roster)
    adjustments: dict[str, Adjustment] = {}
    for row in sheet.rows:
        try:
            cells = _cells(sheet, row)
            if any(cells.values()):
                key = students.key_of(cells["student"])
                new = _adjustment(sheet, cells, assignment)
                adjustments[key] = _merged(adjustments.get(key, Adjustment()), new)
        except InputError as error:
            raise sheet.error(row, inert(error.problem), error.remedy) from None
    return {key: found for key, found in adjustments.items() if found != Adjustment()}


def _is_header(headings: Sequence[str]) -> bool:
    return "student" in headings


def _check_header(sheet: Sheet) -> None:
    """A misspelt column would otherwise be left out of the grades in silence."""
    for heading in sheet.headings:
        if heading in _COLUMNS and sheet.headings.count(heading) > 1:
            raise sheet.error(sheet.header, f'two columns are named "{heading}"', "Keep one.")
        if heading and heading not in _COLUMNS and not heading.startswith("#"):
            raise sheet.error(
                sheet.header,
                f'unknown column "{inert(heading)}"',
                f"{suggest(heading, _COLUMNS)}\nA column whose name starts with # is not read.",
            )


def _cells(sheet: Sheet, row: Row) -> dict[str, str]:
    cells = dict.fromkeys(_COLUMNS, "")
    headings = sheet.headings
    for index, cell in enumerate(row.cells):
        heading = headings[index] if index < len(headings) else ""
        if heading == "note":
            cells[heading] = "\n".join(cell.strip().splitlines())
        elif heading in cells:
            cells[heading] = tidy(cell)
        elif not heading and tidy(cell):
            raise InputError(
                f'"{tidy(cell)}" is under no heading',
                f"Move it, or put quotes around a cell that holds {sheet.delimiter!r}.",
            )
    return cells


def _adjustment(sheet: Sheet, cells: dict[str, str], assignment: Assignment) -> Adjustment:
    score, points = (sheet.number(cells[n]) if cells[n] else None for n in ("score", "points"))
    if score is not None and not 0 <= score <= assignment.points:
        raise InputError(
            f"the score {cells['score']} is not between 0 and {assignment.points:g}",
            'Give the whole new score. Extra credit and deductions go under "points".',
        )
    extension = parse_extension(cells["extension"], assignment.due)
    return Adjustment(extension, score, points or None, cells["note"])


def _merged(old: Adjustment, new: Adjustment) -> Adjustment:
    for column, first, second in (
        ("extension", old.extension, new.extension),
        ("score", old.score, new.score),
        ("points", old.points, new.points),
    ):
        # Equal points may be a repeated row, or may be meant to add up.
        if None not in (first, second) and (first != second or column == "points"):
            raise InputError(
                f'an earlier row also fills in "{column}" for this student', "Keep one of the two."
            )
    merged = Adjustment(
        new.extension or old.extension,
        old.score if new.score is None else new.score,
        new.points or old.points,
        "\n".join(dict.fromkeys(filter(None, (old.note, new.note)))),
    )
    if merged.score is not None and merged.points:
        raise InputError(
            'this student has both "score" and "points"',
            'Keep one: "score" replaces the score, and "points" changes it.',
        )
    return merged


class _Students:
    def __init__(self, roster: Roster) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._folded: dict[str, set[str]] = defaultdict(set)
        for handin in roster.handins:
            for name in filter(None, (handin.student, handin.id)):
                self._exact[name].add(handin.key)
                self._folded[_fold(name)].add(handin.key)
        self._spelling = {_fold(name): name for name in self._exact}
        self._for_the_absent = (
            "add an empty folder or remove the row"
            if roster.layout == "plain"
            else f"remove the row and enter the grade in {roster.layout}"
        )
        self._keys = {handin.key for handin in roster.handins}

    def key_of(self, name: str) -> str:
        if not name:
            raise InputError("this row names no student", "Fill in a name or an id.")
        # grades.csv puts ' before a name that looks like a formula, and names are copied from it.
        names = (name, name.removeprefix("'"))
        found = [self._exact.get(n) for n in names] + [self._folded.get(_fold(n)) for n in names]
        keys = next(filter(None, found), {name} & self._keys)
        if len(keys) > 1:
            raise InputError(
                f'"{name}" could be any of {len(keys)} students',
                f"Write the student's id, or one of: {', '.join(sorted(keys))}",
            )
        if not keys:
            close = get_close_matches(_fold(name), self._spelling, n=1)
            guess = f'Did you mean "{inert(self._spelling[close[0]])}"?\n' if close else ""
            raise InputError(
                f'no student "{name}" is among the submissions',
                f"{guess}Write a name or an id as grades.csv has it. For a student who has handed "
                f"in nothing, {self._for_the_absent}.",
            )
        return min(keys)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("\u2019", "'")
