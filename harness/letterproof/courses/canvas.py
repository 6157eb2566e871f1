"""Canvas's download: a flat zip of NAME[_LATE]_USERID_ATTACHMENTID_ORIGINAL."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from letterproof.courses.gathering import gathered, in_its_folder
from letterproof.courses.listing import Node
from letterproof.courses.plain import is_work
from letterproof.model.assignment import Assignment
from letterproof.model.roster import Handin

NAME = "Canvas"

_NUMBER = "[1-9][0-9]{0,18}"
_FILE = rf"_(?:(?P<attachment>{_NUMBER})_(?P<original>.+)|(?P<typed>(?:text|link)\.html))"
_AFTER_NAME = re.compile(rf"_(?P<late>LATE_)?(?P<id>{_NUMBER}){_FILE}")
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]+){_FILE}")
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_REUPLOADED = re.compile(rf"(.+?)-(?:{_UUID}|[0-9]+)((?:\.\w+)?)")
# The program finds these by name, and such a name hardly ever ends in -1.
_FOUND_BY_NAME = re.compile(r".*\.(h|hh|hpp|py|java)|makefile", re.IGNORECASE)


@dataclass(frozen=True)
class _Upload:
    node: Node
    student: str
    id: str
    late: bool
    attachment: int  # rises with time; 0 for a text or link entry
    original: str


def owns(node: Node) -> bool:
    return bool(node.entry and _readings(node))


def count(nodes: Sequence[Node], assignment: Assignment) -> int:
    """Dates and version numbers also look like ids, but students would share them."""
    uploads = _uploads(nodes, assignment)
    users = Counter(id for _, id in {(u.student, u.id) for u in uploads})
    attachments = Counter(number for _, number in {(u.id, u.attachment) for u in uploads})
    return len(
        {
            u.id
            for u in uploads
            if users[u.id] == 1
            and (not u.attachment or (attachments[u.attachment] == 1 and _is_work(u, assignment)))
        }
    )


def handins(nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
    students = defaultdict(list)
    for upload in sorted(_uploads(nodes, assignment), key=lambda u: u.attachment):
        students[upload.student, upload.id].append(upload)
    return [_handin(uploads, assignment) for uploads in students.values()]


def _handin(uploads: Sequence[_Upload], assignment: Assignment) -> Handin:
    newest = uploads[-1]
    real = _real_names([u.original for u in uploads if u.attachment], assignment)
    files = [(in_its_folder(real[u.original], assignment), u.node) for u in uploads if u.attachment]
    typed = [(u.original, u.node) for u in uploads if not u.attachment]
    handin = gathered(newest.student or newest.id, newest.id, files, typed)
    graded = (u for u in uploads if u.node.entry in handin.entries.values())
    return replace(handin, marked_late=any(u.late for u in graded) or newest.late)


def _readings(node: Node) -> list[_Upload]:
    """Several, where the student's name ends in a number or the file's starts with one."""
    if match := _ANONYMOUS.fullmatch(node.name):
        return [_upload(node, f"anon_{match['id']}", match)]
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
    attachment, original = int(match["attachment"] or 0), match["original"] or match["typed"]
    return _Upload(node, student, match["id"], bool(match["late"]), attachment, original)


def _uploads(nodes: Sequence[Node], assignment: Assignment) -> list[_Upload]:
    """A name with several readings gets the one whose ids are as long as the classmates'."""
    readings = [_readings(node) for node in nodes]
    sure = [found[0] for found in readings if len(found) == 1 and found[0].attachment]
    user = median([len(u.id) for u in sure] or [0])
    attachment = median([len(str(u.attachment)) for u in sure] or [0])
    known = _known_names(assignment)

    def oddness(u: _Upload) -> tuple[float, bool]:
        distance = abs(len(u.id) - user)
        distance += abs(len(str(u.attachment)) - attachment) if u.attachment else 0
        is_known = any(name.casefold() in known for name in _earlier_names(u.original))
        return distance if sure else 0, not is_known

    return [min(found, key=oddness) for found in readings]


def _is_work(upload: _Upload, assignment: Assignment) -> bool:
    return any(is_work(name, assignment) for name in _earlier_names(upload.original))


def _known_names(assignment: Assignment) -> set[str]:
    names = (*assignment.submit, *assignment.provide, *assignment.build, *assignment.run)
    return {name.rpartition("/")[2].casefold() for name in names}


def _earlier_names(name: str) -> list[str]:
    """lab-1-2.c, lab-1.c and lab.c: Canvas adds a suffix to a name that was uploaded before."""
    names = [name]
    while match := _REUPLOADED.fullmatch(names[-1]):
        names.append(match[1] + match[2])
    return names


def _real_names(names: Sequence[str], assignment: Assignment) -> dict[str, str]:
    """A suffix goes only on evidence, since lab-1.c may be the real name."""
    known = _known_names(assignment)
    bare = {name: _earlier_names(name)[-1] for name in names}
    uses = Counter(bare.values())
    real = {}
    for name, first in bare.items():
        is_version = first in bare and is_work(first, assignment)
        is_needed = uses[first] == 1 and _FOUND_BY_NAME.fullmatch(first)
        asked = (earlier for earlier in _earlier_names(name) if earlier.casefold() in known)
        real[name] = next(asked, first if is_version or is_needed else name)
    return real
