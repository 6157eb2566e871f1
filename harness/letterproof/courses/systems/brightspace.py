"""Brightspace: a download of `NUMBER-NUMBER - NAME - TIME - ORIGINAL`, and the grades export."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

from letterproof.courses.interface import Candidates, Column, Export, Student, System, students_in
from letterproof.courses.listing import Node
from letterproof.courses.sheets import Sheet, recorded_time, tidy
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.results import Handin
from letterproof.model.text import escape_controls

# A folder is named up to the time, whose form follows the language of whoever downloads it.
_NAMED = re.compile(
    r"(?P<id>[0-9]+-[0-9]+) - (?P<student>.+?) ?- (?P<date>(?:(?! - ).){0,20}20[0-9]{2}\S{0,6})"
    r"\s(?P<hour>[0-9]{1,2})[:_]?(?P<minute>[0-9]{2})\s?(?P<half>[AP]\.?M\.?)?"
    r"(?: ?- (?P<file>.+))?",
    re.IGNORECASE,
)
_IDS = ("orgdefinedid", "username")
_ITEM = re.compile(r"(.+) Points Grade <Numeric MaxPoints:([0-9.,]+).*>", re.IGNORECASE)


class Brightspace(System):
    """Brightspace puts every attempt into its download, with its time."""

    name = "Brightspace"
    pattern = _NAMED
    has_private_ids = True
    how_to_export = (
        'In Brightspace, use "Export" under Enter Grades, with Points grade, Last Name and '
        "First Name ticked."
    )

    def owns(self, node: Node) -> bool:
        return node.name == "index.html" or super().owns(node)

    def time_of(self, match: re.Match[str], assignment: Assignment) -> datetime:
        clock = f"{match['hour']}:{match['minute']}:00 {(match['half'] or '').replace('.', '')}"
        try:
            return recorded_time(f"{match['date']} {clock}", assignment.due)
        except InputError:  # the latest attempt, and who is late, would be a guess
            raise InputError(
                f'the time in "{escape_controls(match[0])}" cannot be read',
                "Set your Brightspace account's language to English, and download again.\n"
                "Or grade each attempt by itself, with no times: --layout plain",
            ) from None

    def is_header(self, headings: Sequence[str]) -> bool:
        is_ours = "end-of-line indicator" in headings or any(map(_ITEM.fullmatch, headings))
        return is_ours and any(name in headings for name in _IDS)

    def read(self, sheet: Sheet) -> Export:
        ids, names = sheet.columns(*_IDS, "email"), sheet.columns("last name", "first name")
        columns = [
            Column(at, match[0], (match[1],), sheet.header, match[2])
            for at, heading in enumerate(sheet.header.cells)
            if (match := _ITEM.fullmatch(tidy(heading)))
        ]
        return Export(sheet, students_in(sheet, names, ids[0], ids), columns)

    def match(self, export: Export, handins: Sequence[Handin]) -> Candidates:
        """Match students by their whole name, since the download's numbers are in no gradebook."""

        def spellings(student: Student) -> list[str]:
            # Some sites put the username or the student's number beside the name.
            names, ids = export.sheet.readings(student.name), ("", *student.other_ids)
            return [_unordered(f"{id} {name}") for name in names for id in ids]

        return export.find(([_unordered(handin.student)] for handin in handins), spellings)


def _unordered(name: str) -> str:
    """Sort a name's words, since a site may put either first. Lee Kim is then also Kim Lee."""
    return " ".join(sorted(re.split(r"[\s,]+", tidy(unicodedata.normalize("NFC", name)).lower())))


SYSTEM = Brightspace()
