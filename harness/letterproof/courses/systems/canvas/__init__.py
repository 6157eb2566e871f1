"""Canvas: a zip of NAME[_LATE]_USERID_ATTACHMENTID_ORIGINAL, a pulled folder, and the gradebook."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from letterproof.courses.interface import (
    Candidates,
    Column,
    Export,
    System,
    Upload,
    gathered,
    is_work,
    students_in,
    with_attempts,
)
from letterproof.courses.listing import TOO_LARGE, Node, folder_tree
from letterproof.courses.sheets import Row, Sheet, tidy
from letterproof.languages import FOUND_BY_NAME
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import LARGEST_SUBMISSION, is_litter, shown
from letterproof.model.results import Handin, grouped

MANIFEST, _PULLED_FILES = "canvas-pull.json", "canvas-files"
_NUMBER = "[1-9][0-9]{0,18}"
_FILE = rf"_(?:(?P<attachment>{_NUMBER})_(?P<original>.+)|(?P<typed>(?:text|link)\.html))"
_AFTER_NAME = re.compile(rf"_(?P<late>LATE_)?(?P<id>{_NUMBER}){_FILE}")
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+){_FILE}")
_QUIZ = re.compile(rf"(?P<name>[-a-z0-9_]*?)(?P<id>{_NUMBER})_question_{_NUMBER}{_FILE}")
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_REUPLOADED = re.compile(rf"(.+?)-(?:{_UUID}|[0-9]+)((?:\.\w+)?)")
_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)")
# A grading period's title follows in brackets, and may be a year.
_TOTAL = re.compile(r"\b(current|final|override) (score|points|grade) \(\d+\)$", re.IGNORECASE)


@dataclass(frozen=True)
class _Upload(Upload):
    attachment: int = 0  # rises with time; 0 for a text or link entry
    late: bool = False
    is_from_quiz: bool = False


class Canvas(System):
    """Canvas names a file so loosely that the classmates' names must settle how to read it."""

    name = "Canvas"
    has_loose_names = True
    has_private_ids = True
    how_to_export = 'In Canvas, use "Export" on the Grades page.'
    takes_extra_credit = True
    delimiters = ",;"

    def owns(self, node: Node) -> bool:
        return node.name in (MANIFEST, _PULLED_FILES) or bool(node.entry and _readings(node))

    def count(self, nodes: Sequence[Node], assignment: Assignment) -> int:
        """Count the students whose ids are their own. Dates look like ids too, but repeat."""
        if any(node.name == MANIFEST for node in nodes):
            return sys.maxsize
        uploads = _uploads(nodes, assignment)
        users = Counter(id for _, id in {(u.student, u.id) for u in uploads})
        attachments = Counter(number for _, number in {(u.id, u.attachment) for u in uploads})
        own = (u for u in uploads if attachments[u.attachment] == 1)
        works = [u for u in own if any(is_work(n, assignment) for n in _earlier_names(u.name))]
        typed = [u for u in uploads if u.is_typed]
        return len({u.id for u in works + typed if users[u.id] == 1})

    def handins(self, nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
        in_order = sorted(_uploads(nodes, assignment), key=lambda u: u.attachment)
        students = grouped(in_order, lambda u: (u.student, u.id))
        manifests = (node.entry for node in nodes if node.name == MANIFEST and node.entry)
        pulled = [handin for each in manifests for handin in _pulled(each.path, assignment)]
        return [*pulled, *(_handin(uploads, assignment) for uploads in students.values())]

    def is_header(self, headings: Sequence[str]) -> bool:
        return "id" in headings and ("student" in headings or "lastname" in headings)

    def read(self, sheet: Sheet) -> Export:
        [id_at], names = sheet.columns("id"), sheet.columns("student", "lastname", "firstname")
        others = sheet.columns("sis user id", "sis login id", "integration id")
        if not (points := [r for r in sheet.rows if r.cell(names[0]).lower() == "points possible"]):
            raise sheet.error(
                sheet.header, 'no "Points Possible" row follows', "Export the gradebook again."
            )
        students = students_in(sheet, names, id_at, others)
        if odd := next((each for each in students if each.id and not each.id.isdecimal()), None):
            remedy = "A spreadsheet may have rewritten it. Use the file as Canvas exported it."
            raise sheet.error(odd.row, f'"{odd.id}" is not a Canvas ID', remedy)
        return Export(sheet, students, _columns(sheet, points[0]))

    def match(self, export: Export, handins: Sequence[Handin]) -> Candidates:
        joined = (handin.other_ids for handin in handins)
        by_both = export.find(joined, lambda student: [_name_and_id(student.name, student.id)])
        return [a or b for a, b in zip(by_both, super().match(export, handins), strict=True)]


def pulled_name(attachment: int, name: str) -> str:
    """Return where in a pulled folder a file lies."""
    safe = re.sub(r"[/\0]", "_", name).encode(errors="replace")[-250:].decode(errors="ignore")
    return f"{_PULLED_FILES}/{attachment:d}/{safe or '_'}"


def read_manifest(path: Path) -> tuple[str, dict[str, Any]]:
    """Return the address of the assignment that was pulled, and each student's record by id."""
    try:
        found = json.loads(path.read_bytes())
        return str(found["assignment"]), dict(found["students"])
    except (ValueError, TypeError, KeyError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    remedy = "Name the folder as canvas pull wrote it, not zipped; or pull into a new folder."
    return InputError(f"{shown(path)} is not a whole record of a pull", remedy)


def _pulled(manifest: Path, assignment: Assignment) -> Iterator[Handin]:
    try:
        for id, student in read_manifest(manifest)[1].items():
            attempts = [_attempt(manifest.parent, each, assignment) for each in student["attempts"]]
            group = [f"Handed in by the group {student['group']}."] if student["group"] else []
            handin = with_attempts([replace(a, notes=(*group, *a.notes)) for a in attempts])
            known = {"student": student["name"], "id": id, "section": student["section"]}
            yield replace(handin, **known, other_ids=tuple(student["other_ids"]))
    except (ValueError, TypeError, LookupError):
        raise _damaged(manifest) from None


def _attempt(folder: Path, record: dict[str, Any], assignment: Assignment) -> Handin:
    paths = [(folder / pulled_name(id, name), size) for id, name, size in record["files"]]
    kept = [path for path, size in paths if size <= LARGEST_SUBMISSION and not is_litter(path.name)]
    # A lost file must cost the student nothing, and a link could point at the answers.
    if lost := [path for path in kept if not path.is_file() or path.resolve() != path]:
        raise InputError(f"{shown(lost[0])} is missing", "Run letterproof canvas pull again.")
    uploads = [Upload(folder_tree(path), "", "", path.name) for path in kept]
    handin = gathered(_with_real_names(uploads, assignment), assignment)
    seconds = record["seconds_late"]
    return replace(
        handin,
        problem=TOO_LARGE if any(n > LARGEST_SUBMISSION for _, n in paths) else handin.problem,
        submitted=datetime.fromisoformat(record["submitted"]),
        marked_late=bool(seconds),
        late_by=None if seconds is None else timedelta(seconds=seconds),
    )


def _handin(uploads: Sequence[_Upload], assignment: Assignment) -> Handin:
    newest = uploads[-1]
    handin = gathered(_with_real_names(uploads, assignment), assignment)
    graded = (u for u in uploads if u.node.entry in handin.entries.values())
    return replace(
        handin,
        student=newest.student or newest.id,
        # Every file is dated when the zip was made.
        entries={name: replace(entry, modified=None) for name, entry in handin.entries.items()},
        marked_late=any(u.late for u in graded) or newest.late,
        other_ids=(_name_and_id(newest.student, newest.id),) if newest.is_from_quiz else (),
    )


def _readings(node: Node) -> list[_Upload]:
    """Return each way to read a name. A digit at the edge of either name gives several."""
    if match := _ANONYMOUS.fullmatch(node.name):
        return [_upload(node, f"anon_{match['id']}", match)]
    if match := _QUIZ.fullmatch(node.name):
        return [_upload(node, match["name"].strip("_"), match)]
    readings = []
    for at, character in enumerate(node.name):
        if match := _AFTER_NAME.fullmatch(node.name, at):
            readings.append(_upload(node, node.name[:at], match))
            if match["late"]:
                break  # or the mark would next be read as a part of the name
        if character in " .,":  # Canvas strips these from a student's name
            break
    return readings


def _upload(node: Node, student: str, match: re.Match[str]) -> _Upload:
    upload = node, student, match["id"], match["original"] or match["typed"], None
    attachment, late = int(match["attachment"] or 0), bool(match.groupdict().get("late"))
    return _Upload(*upload, not attachment, attachment, late, match.re is _QUIZ)


def _uploads(nodes: Sequence[Node], assignment: Assignment) -> list[_Upload]:
    """Choose for each name the reading whose ids are as long as the classmates'."""
    readings = list(filter(None, map(_readings, nodes)))
    sure = [found[0] for found in readings if len(found) == 1 and found[0].attachment]
    user = median([len(u.id) for u in sure] or [0])
    attachment = median([len(str(u.attachment)) for u in sure] or [0])
    known = _known_names(assignment)

    def oddness(u: _Upload) -> tuple[float, bool]:
        distance = abs(len(u.id) - user)
        distance += abs(len(str(u.attachment)) - attachment) if u.attachment else 0
        is_known = any(name.casefold() in known for name in _earlier_names(u.name))
        return distance if sure else 0, not is_known

    return [min(found, key=oddness) for found in readings]


def _known_names(assignment: Assignment) -> set[str]:
    names = (*assignment.submit, *assignment.provide, *assignment.build, *assignment.run)
    return {name.rpartition("/")[2].casefold() for name in names}


def _earlier_names(name: str) -> list[str]:
    """Return lab-1-2.c, lab-1.c and lab.c: Canvas adds a suffix to a name uploaded before."""
    names = [name]
    while match := _REUPLOADED.fullmatch(names[-1]):
        names.append(match[1] + match[2])
    return names


def _with_real_names(uploads: Sequence[Upload], assignment: Assignment) -> list[Upload]:
    """Take off Canvas's suffixes, but only on evidence, since lab-1.c may be the real name."""
    known = _known_names(assignment)
    bare = {each.name: _earlier_names(each.name)[-1] for each in uploads}
    uses = Counter(bare.values())
    real = {}
    for name, first in bare.items():
        is_version = first in bare and is_work(first, assignment)
        # The program finds these by name, and such a name hardly ever ends in -1.
        is_found_by_name = first.lower().endswith(FOUND_BY_NAME) or first.lower() == "makefile"
        is_needed = uses[first] == 1 and is_found_by_name
        asked = (earlier for earlier in _earlier_names(name) if earlier.casefold() in known)
        real[name] = next(asked, first if is_version or is_needed else name)
    return [replace(each, name=real[each.name]) for each in uploads]


def _columns(sheet: Sheet, points: Row) -> list[Column]:
    columns = []
    for at, heading in enumerate(map(tidy, sheet.header.cells)):
        maximum = points.cell(at)
        is_read_only = maximum and not re.search(r"\d", maximum)  # its words are translated
        is_total = _TOTAL.search(heading) and not maximum
        if (match := _ASSIGNMENT.fullmatch(heading)) and not is_read_only and not is_total:
            columns.append(Column(at, heading, match.groups(), points, maximum))
    return columns


def _name_and_id(name: str, id: str) -> str:
    """Join a name and an id as a quiz does. Only the gradebook can tell where the name ends."""
    return re.sub("[^A-Za-z0-9]", "", name) + id


SYSTEM = Canvas()
