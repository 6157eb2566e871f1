"""Blackboard: a download of ASSIGNMENT_USERNAME_attempt_TIME_ORIGINAL, and the Grade Center."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from letterproof.courses.interface import Column, Export, System, by_student, students_in
from letterproof.courses.listing import Node, read_start
from letterproof.courses.sheets import Sheet, tidy
from letterproof.model.assignment import Assignment
from letterproof.model.files import stays_inside, text_of
from letterproof.model.results import Handin

# The word "attempt" is translated, as are a receipt's labels and the gradebook's headers.
_NAMED = re.compile(
    r"(?P<student>.+?_.+?)_[^_0-9]+_(?P<time>20[0-9]{2}(?:-[0-9]{2}){5})"
    r"(?:\.txt|_(?P<file>.+))"  # a receipt, or an upload
)
_LABEL = r"[^:\uff1a\n]{1,40}[:\uff1a] *"
_WHO = re.compile(rf"{_LABEL}(.*)\(([^()\n]+)\)")
_RENAMED = re.compile(rf"^{_LABEL}(.+)\n(?={_LABEL}(.+))", re.MULTILINE)
# A calculated column is out of "up to 100", and so does not match.
_COLUMN = re.compile(r"(.+) \[[^][:]+: ?([0-9][0-9.,]*) ?([^][]*)\] ?\|([0-9]+)")
# A number uploaded to a column that is shown in one of these ways is not taken as points.
_NOT_POINTS = re.compile(r"p[eo]u?rcent|pro[cz]ent|letter|text|complete", re.IGNORECASE)
_MOST_OF_A_RECEIPT = 65_536  # bytes


class Blackboard(System):
    """Blackboard adds a receipt to each attempt, which gives the real names."""

    name = "Blackboard"
    pattern = _NAMED  # its `student` is ASSIGNMENT_USERNAME
    how_to_export = (
        'In Blackboard, use "Download" under Work Offline, with the column shown as a Score.'
    )
    takes_extra_credit = True
    no_grade = re.compile(
        r"-?|(needs (grading|marking)|in progress|ready to post) ?(\(.*\))?", re.IGNORECASE
    )

    def owns(self, node: Node) -> bool:
        return bool(node.entry and (match := _NAMED.fullmatch(node.name)) and _time(match))

    def count(self, nodes: Sequence[Node], assignment: Assignment) -> int:
        """Count the students. With another word for an attempt, most must share one title."""
        prefixes = {each.student: each.node.name for each in self.uploads(nodes, assignment)}
        titles = Counter(prefix.partition("_")[0] for prefix in prefixes)
        return sum(
            "_attempt_" in name or 2 * titles[prefix.partition("_")[0]] > len(prefixes)
            for prefix, name in prefixes.items()
        )

    def time_of(self, match: re.Match[str], assignment: Assignment) -> datetime | None:
        return _time(match, assignment.due.tzinfo if assignment.due else None)

    def handins(self, nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
        uploads, receipts = self.uploads(nodes, assignment), defaultdict[str, list[str]](list)
        for each in uploads:
            content = b"" if each.name else read_start(each.node.entry, _MOST_OF_A_RECEIPT)
            receipts[each.student].append(text_of(content, "replace").replace("\r\n", "\n"))
        # Blackboard escapes some characters in a file's name, and the receipt has it as it was.
        real = {
            (prefix, downloaded.strip()): name.strip()
            for prefix, texts in receipts.items()
            for name, downloaded in _RENAMED.findall("\n\n".join(texts))
            if "/" not in name and stays_inside(name.strip())
        }
        renamed = (replace(u, name=real.get((u.student, u.node.name), u.name)) for u in uploads)
        names, handins = _names(receipts), by_student(renamed, assignment)
        return [replace(h, student=names[h.student][0], id=names[h.student][1]) for h in handins]

    def is_header(self, headings: Sequence[str]) -> bool:
        return any(map(_COLUMN.fullmatch, headings))

    def read(self, sheet: Sheet) -> Export:
        # Under translated headers, the first columns are still these, in this order.
        is_english = "username" in sheet.headings
        names = sheet.columns("last name", "first name") if is_english else [0, 1]
        ids = sheet.columns("username", "student id") if is_english else [2, 3]
        columns = [
            Column(at, match[0], (match[1], match[4]), sheet.header, match[2])
            for at, heading in enumerate(sheet.header.cells)
            if (match := _COLUMN.fullmatch(tidy(heading))) and not _NOT_POINTS.match(match[3])
        ]
        others = [at for at in ids if not any(map(_COLUMN.fullmatch, sheet.headings[at : at + 1]))]
        return Export(sheet, students_in(sheet, names, ids[0], others), columns)


def _time(match: re.Match[str], zone: tzinfo | None = None) -> datetime | None:
    try:
        return datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S").replace(tzinfo=zone)
    except ValueError:
        return None


def _names(students: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, str]]:
    """Return each student's full name and username, given the receipts by their files' prefix."""
    names, titles = {}, set()
    for prefix, receipts in students.items():
        # Only the first line: the student writes some of the others.
        for match in filter(None, map(_WHO.match, receipts)):
            if prefix.endswith(f"_{match[2]}"):
                names[prefix] = match[1].strip() or match[2], match[2]
                titles.add(prefix.removesuffix(match[2]))
    last_fields = Counter(prefix.rpartition("_")[2] for prefix in students)
    shared = os.path.commonprefix(list(students))  # noqa: RUF071 (these are not paths)
    for prefix in students.keys() - names.keys():
        username = prefix.rpartition("_")[2]
        if title := max(filter(prefix.startswith, titles), key=len, default=""):
            username = prefix.removeprefix(title)
        elif last_fields[username] > 1:  # a_lee and b_lee
            username = prefix[shared.rfind("_") + 1 :]
        names[prefix] = username, username
    return names


SYSTEM = Blackboard()
