"""Readying the adjustments sheet for marking: a row for each student, a column for each item."""

import os
from collections.abc import Iterator, Sequence

from letterproof.courses.names import StudentNames
from letterproof.courses.sheets import Sheet, as_heading, tidy
from letterproof.model.assignment import Assignment
from letterproof.model.files import shown, write_whole
from letterproof.model.roster import Handin, Roster


def list_the_class(sheets: Sequence[Sheet], roster: Roster, assignment: Assignment) -> list[str]:
    """Add to the first sheet the students and manual items that no sheet has. Returns warnings."""
    if not assignment.manual:
        return []
    sheet, names = sheets[0], StudentNames(roster)
    headings = {heading for each in sheets for heading in each.headings}
    items = [item.name for item in assignment.manual if as_heading(item.name) not in headings]
    cells = {row.cell(each.headings.index("student")) for each in sheets for row in each.body}
    listed = {key for keys in map(names.keys_of, cells) if len(keys) == 1 for key in keys}
    missing = [handin for handin in roster.handins if handin.key not in listed]
    if not items and not missing:
        return []
    if not (why := _add(sheet, items, [next(_spellings(h, names, sheet), "") for h in missing])):
        return []
    lacks = ", ".join([*items, *(handin.student for handin in missing)][:10])
    return [f"{shown(sheet.path)} was left as it is, since {why}. Add what it lacks: {lacks}"]


def _add(sheet: Sheet, items: Sequence[str], students: Sequence[str]) -> str:
    """Returns why it could not be done safely, if so."""
    if not all(students) or not all(map(sheet.can_hold, items)):
        return "its encoding cannot spell every name"
    if not os.access(sheet.path, os.W_OK) or not os.access(sheet.path.resolve().parent, os.W_OK):
        return "it cannot be written"
    if sheet.path.read_bytes() != sheet.filled(0, {}):
        return "it has just been changed"
    at = sheet.headings.index("student")
    write_whole(sheet.path, sheet.extended(items, [[""] * at + [name] for name in students]))
    return ""


def _spellings(handin: Handin, names: StudentNames, sheet: Sheet) -> Iterator[str]:
    """Those that will be read back as this student alone, the plainest first."""
    for name in filter(None, map(tidy, (handin.student, handin.id, handin.key))):
        # A spreadsheet would run it as a formula, or drop its leading zeros.
        cell = f"'{name}" if name[0] in "=+-@0" else name
        if cell.isprintable() and sheet.can_hold(cell) and names.keys_of(cell) == {handin.key}:
            yield cell
