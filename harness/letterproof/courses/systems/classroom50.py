"""Classroom 50's download: a clone named CLASSROOM-ASSIGNMENT-USERNAME each, beside scores.csv."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from letterproof.courses.interface import System, is_asked_for
from letterproof.courses.listing import Node, handin_of, opened, read_start
from letterproof.courses.sheets import recorded_time
from letterproof.model.assignment import Assignment, RuleKind
from letterproof.model.errors import InputError
from letterproof.model.files import LARGEST_SUBMISSION, text_of
from letterproof.model.results import Entry, Handin, grouped

_SCORES = "scores.csv"
_COLUMNS = {"username", "first_name", "last_name", "email", "section", "datetime"}
_REPOSITORY = re.compile(r"https://[^/]+/[^/]+/([^/]+)/")
_COMMIT = re.compile(r"[0-9a-f]{7,}$", re.MULTILINE)  # ends a submission's tag and its link
_UNRECORDED = (
    "Classroom 50 recorded no submission of this commit, so it has no time and may be late."
)
_Attempts = list[dict[str, str]]


class Classroom50(System):
    """Classroom 50 has no gradebook to fill in. Another system's knows a student by email."""

    name = "Classroom 50"

    def owns(self, node: Node) -> bool:
        return node.name.count("-") > 1 if node.is_folder else node.name == _SCORES

    def count(self, nodes: Sequence[Node], assignment: Assignment) -> int:
        """Count the clones, or return 0 without the scores, since they are then plain folders."""
        return len(nodes) - 1 if _students(nodes) else 0

    def handins(self, nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
        clones = {n.name.lower(): work_in(n, assignment) for n in nodes if n.is_folder}
        students, scores = _students(nodes), next((n.entry for n in nodes if n.entry), None)
        # A username may hold hyphens too, and end as another does.
        starts = Counter(c.removesuffix(u) for c in clones for u in students if c.endswith(f"-{u}"))
        prefix = min(starts, key=lambda start: (-starts[start], len(start)), default="")
        handins, unclaimed = [], dict(clones)
        for username, attempts in students.items():
            # A teammate has no clone, only a link to the team's. Students can forge a link.
            linked = _REPOSITORY.match(attempts[0].get("review_url", "").lower())
            names = (prefix + username, linked[1] if linked else "")
            if scores and (name := next(filter(clones.get, names), None)):
                head = _head(scores, clones[name].student)
                handins.append(_as_listed(clones[name], head, attempts, assignment))
                unclaimed.pop(name, None)
        return handins + [replace(h, student=n.removeprefix(prefix)) for n, h in unclaimed.items()]


def work_in(clone: Node, assignment: Assignment) -> Handin:
    """List a repository, less the files that are there without the student's doing."""
    others = {"result.json", "results.json"}  # the download adds them
    if any(r.kind is RuleKind.ONLY_LISTED_FILES for p in assignment.programs for r in p.rules):
        others.add("readme.md")  # it comes with the template
    others -= {name for name in others if any(is_asked_for(name, p) for p in assignment.programs)}
    own = [node for node in clone.children if node.name.lower() not in others]
    return handin_of(clone.name, replace(clone, listed=lambda: own))


def _students(nodes: Sequence[Node]) -> dict[str, _Attempts]:
    """Return the rows of scores.csv by username, or none if it is some other sheet."""
    content = next((read_start(n.entry, LARGEST_SUBMISSION) for n in nodes if n.entry), b"")
    csv.field_size_limit(LARGEST_SUBMISSION)
    text = text_of(content, "replace").replace("\0", "")
    rows = csv.DictReader(io.StringIO(text, newline=""), restval="")
    is_ours = _COLUMNS.issubset(rows.fieldnames or ())
    return grouped(rows, lambda row: row["username"].lower()) if is_ours else {}


def _head(scores: Entry, clone: str) -> str:
    """Return a clone's commit, or "". Running git there would obey the clone's own settings."""

    def read(name: str) -> str:
        name = f"{clone}/.git/{name}"
        member = scores.member and scores.member.removesuffix(_SCORES) + name
        if member and member not in opened(scores.path).NameToInfo:
            return ""
        entry = Entry(scores.path, member) if member else Entry(scores.path.parent / name)
        return text_of(read_start(entry, LARGEST_SUBMISSION), "replace").strip()

    branch = re.fullmatch(r"ref: (refs/[^\0\s]+)", head := read("HEAD"))
    return read(branch[1]) if branch else head  # a new clone's branch is never packed


def _as_listed(work: Handin, head: str, attempts: _Attempts, assignment: Assignment) -> Handin:
    who = attempts[0]
    try:
        times = [recorded_time(r["datetime"], assignment.due) for r in attempts if r["datetime"]]
    except InputError as error:  # passing over it would make late work count as on time
        remedy = "Download the class again, or write it as 2027-03-01T23:59:00Z."
        raise InputError(f"{_SCORES}, for {who['username']}: {error.problem}", remedy) from None
    links = (row.get(key, "") for row in attempts for key in ("submission_tag", "review_url"))
    is_draft = not times or not head.startswith(tuple(_COMMIT.findall("\n".join(links))))
    if is_draft:  # a push after a late one is late too, but one after an early one may be either
        times = [time for time in times if assignment.due and time > assignment.due]
    return replace(
        work,
        student=f"{who['first_name']} {who['last_name']}".strip() or who["username"],
        id=who["username"],
        other_ids=(who["email"],),
        section=who["section"],
        # The last attempt may be of an old commit, but the clone holds the newest.
        submitted=max(times, default=None),
        marked_late=not assignment.due and any(row.get("late") == "true" for row in attempts),
        is_draft=is_draft,
        notes=(_UNRECORDED,) if is_draft else (),
    )


SYSTEM = Classroom50()
