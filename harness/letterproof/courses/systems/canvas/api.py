"""Canvas's API: pulling an assignment into a folder, and pushing its grades back.

What was posted is read from our own comments in Canvas, so no record here can fall behind it.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from letterproof.courses.listing import folder_tree
from letterproof.courses.systems.canvas import MANIFEST, pulled_name, read_manifest
from letterproof.model.assignment import Assignment, Attempts, parse_moment
from letterproof.model.digest import digest
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import CANVAS_TOKEN, is_litter, replacing, shown, write_whole
from letterproof.model.files import LARGEST_SUBMISSION as LARGEST
from letterproof.model.ledger import ItemKind, rounded
from letterproof.model.results import Grade, Handin
from letterproof.model.text import counted

try:
    import requests
    from canvasapi import exceptions
    from canvasapi.course import Course
    from canvasapi.group import Group, GroupCategory
    from canvasapi.requester import Requester
    from canvasapi.util import combine_kwargs
except ImportError:
    raise InputError(
        "talking to Canvas needs canvasapi, which is not installed",
        'Install the "canvas" extra: pip install ".[canvas]" in the source folder.',
    ) from None

_Row = dict[str, Any]  # a student's submission, as Canvas gives it
_ADDRESS = re.compile(
    r"(https://[a-z0-9.-]+(?::\d+)?|http://(?:127\.0\.0\.1|localhost)(?::\d+)?)"
    r"(?:/api/v1)?/courses/(\d+)/assignments/(\d+)(?:[/?#].*)?"
)
_INCLUDE = ["user", "group", "submission_history", "submission_comments"]
_PAUSES = (0.5, 1, 2, 4, 8, 16)  # seconds
_RECEIPT = re.compile(r"\[letterproof: (?P<score>[\d.]+), (?P<page>\w+)\]$")
_AGAIN = "Run it again. Nothing is fetched or posted twice."
_FAILURES = (exceptions.CanvasException, requests.RequestException)


class _Transport(requests.adapters.HTTPAdapter):
    """Every request passes here, and each redirect too. Only those to Canvas get the token."""

    def __init__(self, site: str, token: str) -> None:
        super().__init__()
        self._site, self._token = site, token

    def send(self, request: Any, *_: Any, **options: Any) -> requests.Response:
        request, options["timeout"] = request.copy(), 60
        request.headers.pop("Authorization", None)
        if request.url.startswith(f"{self._site}/"):
            request.headers["Authorization"] = f"Bearer {self._token}"
        for pause in _PAUSES:
            answer = super().send(request, **options)
            status = answer.status_code
            is_throttled = status == 429 or (status == 403 and "Rate Limit" in answer.text)
            # A write that failed may still have been carried out, so only a read is repeated.
            if not is_throttled and not (status >= 500 and request.method == "GET" and pause < 2):
                return answer
            answer.close()
            time.sleep(pause)
        raise HarnessError("Canvas throttles every request", _AGAIN)


class _Connection:
    """One assignment in Canvas, with every student's row."""

    def __init__(self, site: str, course: str, assignment: str, token: str) -> None:
        self.address = f"{site}/courses/{course}/assignments/{assignment}"
        self.path = f"courses/{course}/assignments/{assignment}/submissions"
        # canvasapi would log the token's end, and send it wherever a file is. So it has none.
        self.requester = Requester(site, "")
        self.session = self.requester._session
        self.session.trust_env = site.startswith("https:")  # a proxy can read plain HTTP
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, _Transport(site, token))
        self.course = Course(self.requester, self.ask("GET", f"courses/{course}"))
        self.assignment = vars(found := self.course.get_assignment(int(assignment)))
        rows = found.get_submissions(include=_INCLUDE)
        self.rows: dict[str, _Row] = {str(row.user_id): vars(row) for row in rows}
        self._groups: dict[int, list[str]] = {}
        self.read_groups()

    def ask(self, method: str, path: str, **fields: object) -> Any:
        return self.requester.request(method, path, _kwargs=combine_kwargs(**fields)).json()

    def read_groups(self, student: str = "") -> None:
        """Read who is in each group now, or only in a student's, if they are still in it."""
        category = self.assignment.get("group_category_id")
        if not category or self.assignment["grade_group_students_individually"]:
            return
        if own := next((id for id, members in self._groups.items() if student in members), None):
            self._groups[own] = self._members(own)
        if not own or student not in self._groups[own]:
            groups = GroupCategory(self.requester, {"id": category}).get_groups()
            self._groups = {group.id: self._members(group.id) for group in groups}

    def _members(self, group: int) -> list[str]:
        return [str(user.id) for user in Group(self.requester, {"id": group}).get_users()]

    def team(self, id: str) -> list[str]:
        """Return everyone whom Canvas would give this student's grade, whoever handed in."""
        return next((members for members in self._groups.values() if id in members), [id])

    def receipt(self, id: str) -> re.Match[str] | None:
        """Return the newest in a student's comments. A student could forge one."""
        comments = sorted(self.rows[id]["submission_comments"], key=lambda each: -each["id"])
        texts = (c["comment"] or "" for c in comments if str(c["author_id"]) not in self.rows)
        return next(filter(None, map(_RECEIPT.search, texts)), None)


def _why(error: Exception, token: str) -> str:
    return " ".join(str(error).replace(token, "...").split())[:200]


@contextmanager
def _connected(address: str, token: str) -> Iterator[_Connection]:
    if not (match := _ADDRESS.fullmatch(address.strip().lower())):
        example = "https://canvas.example.edu/courses/12/assignments/345"
        raise InputError(f'"{address}" is not an assignment\'s address', f"Write it as {example}")
    new_token = f'Set {CANVAS_TOKEN} to a token from "New Access Token" in your Canvas settings.'
    if not re.fullmatch("[!-~]+", token := token.strip()):
        raise InputError(f"{CANVAS_TOKEN} holds no token", new_token)
    try:
        yield _Connection(match[1], match[2], match[3], token)
    except exceptions.InvalidAccessToken:
        raise InputError("Canvas does not accept the token", new_token) from None
    except (exceptions.Unauthorized, exceptions.Forbidden, exceptions.ResourceDoesNotExist):
        remedy = "Check the address, and that the token's owner may grade in that course."
        raise InputError(f"Canvas does not show you {match[0]}", remedy) from None
    # canvasapi meets a link to a next page on another host with an AttributeError.
    except (*_FAILURES, AttributeError, KeyError) as error:
        raise HarnessError(f"Canvas gave no usable answer: {_why(error, token)}", _AGAIN) from None


def _moment(text: str) -> datetime:
    return parse_moment(text).replace(microsecond=0)


def _attempts(row: _Row) -> list[_Row]:
    found = {each["attempt"]: each for each in row["submission_history"] if each["submitted_at"]}
    return [found[number] for number in sorted(found, key=lambda number: number or 0)]


def _seconds_late(canvas: _Connection, row: _Row, attempt: _Row) -> int | None:
    """Return how late an attempt is, after any status that staff set. None if nothing is due."""
    due, time = row.get("cached_due_date"), attempt["submitted_at"]
    overdue = max(0, int((_moment(time) - _moment(due)).total_seconds())) if due else 0
    if row.get("late_policy_status") == "late":
        stated, is_latest = int(row["seconds_late"]), attempt["attempt"] == row["attempt"]
        return stated if is_latest else min(stated, overdue)
    if not due and not canvas.assignment.get("due_at"):
        return None
    return overdue if row["late"] else 0


def pull(
    address: str, token: str, folder: Path, progress: Callable[[int, int], None]
) -> tuple[int, int, list[str]]:
    """Update a folder. Count the students and the new files; list the failures."""
    with _connected(address, token) as canvas:
        students, fetched, failed = _claim(folder, canvas.address), 0, []
        zone = ZoneInfo(vars(canvas.course).get("time_zone") or "UTC")
        sections: dict[str, list[str]] = {}
        for section in canvas.course.get_sections(include=["students"]):
            for student in section.students or ():
                sections.setdefault(str(student["id"]), []).append(section.name)
        for done, (id, row) in enumerate(canvas.rows.items(), 1):
            user, attempts = row["user"], []
            try:
                for attempt in _attempts(row):
                    files = sorted(attempt.get("attachments") or (), key=lambda file: file["id"])
                    fetched += sum(_download(canvas, file, folder) for file in files)
                    attempts.append({
                        "submitted": _moment(attempt["submitted_at"]).astimezone(zone).isoformat(),
                        "seconds_late": _seconds_late(canvas, row, attempt),
                        "files": [[f["id"], f["display_name"], f["size"]] for f in files],
                    })  # fmt: skip
            except _FAILURES as error:  # with a file missing, they would be graded wrongly
                failed.append(f"{user['name']}: {_why(error, token)}")
                continue
            students[id] = {
                "name": user["name"],
                "other_ids": [user[key] for key in ("sis_user_id", "login_id") if user.get(key)],
                "section": ", ".join(sorted(set(sections.get(id, ())))),
                "group": (row.get("group") or {}).get("name"),
                "attempts": attempts,
            }
            progress(done, len(canvas.rows))
        kept = {id: each for id, each in students.items() if each["attempts"] and id in canvas.rows}
        _write(folder, canvas.address, kept)
        return len(kept), fetched, failed


def _write(folder: Path, address: str, students: Mapping[str, object]) -> None:
    content = {"format": 1, "assignment": address, "students": students}
    write_whole(folder / MANIFEST, json.dumps(content, indent=1).encode())


def _claim(folder: Path, address: str) -> dict[str, Any]:
    """Return the students of an earlier pull. Refuse a folder that holds anything else."""
    if not folder.exists() or (folder.is_dir() and not folder_tree(folder).children):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write(folder, address, {})
    if not (folder / MANIFEST).is_file() or (old := read_manifest(folder / MANIFEST))[0] != address:
        raise InputError(f"{shown(folder)} holds other files", "Name a new folder with --out.")
    return old[1]


def _download(canvas: _Connection, file: _Row, folder: Path) -> bool:
    """Fetch a file unless it is there already or could not be graded. Return whether it was."""
    path = folder / pulled_name(file["id"], file["display_name"])
    if path.exists() or is_litter(path.name) or file["size"] > LARGEST:
        return False
    with canvas.session.get(file["url"], stream=True) as answer, replacing(path) as copy:
        for chunk in answer.iter_content(1 << 16):
            if copy.write(chunk) and copy.tell() > file["size"]:
                break
        if not answer.ok or copy.tell() != file["size"]:
            raise requests.HTTPError(f"{path.name} did not arrive whole ({answer.status_code})")
    return True


class Held(Enum):
    """Why a student's grade is not posted."""

    UNCHANGED = "Already posted"
    NO_SCORE = "Not posted, since the grading itself failed"
    UNMARKED = "Not posted, since not fully marked"
    UNCONFIRMED = "Not posted, since marked on earlier files and not confirmed"
    NO_FILE = "Not posted, since no file was handed in"
    NO_ROW = "Not posted, since not in Canvas, or twice in the class"
    EXCUSED = "Not posted, since excused in Canvas"
    STALE = "Not posted, since the attempts or their lateness have changed; pull and grade again"
    EDITED = "Not posted, since someone set the grade in Canvas; to replace it, clear it there"
    LATENESS = (
        "Not posted, since Canvas would take the wrong late penalty; "
        "enter it by hand, grade with --late mark, or switch off Canvas's policy"
    )
    GROUP = "Not posted, since Canvas would give it to a member of the group who may not have it"


@dataclass(frozen=True)
class Graded:
    """A student's final grade, with the hand-in and the feedback page that belong to it."""

    grade: Grade
    handin: Handin
    page: Path
    has_extension: bool


@dataclass(frozen=True)
class Post:
    """What is to be sent for one student."""

    old: float | None
    score: float
    page: str  # its digest
    is_posted: bool  # both are in Canvas already
    is_seen_at_once: bool
    loses_more: bool  # to Canvas's late policy

    def __str__(self) -> str:
        old = "no grade" if self.old is None else f"{self.old:g}"
        return f"{old} -> {self.score:g}" + (", less Canvas's penalty" if self.loses_more else "")


@dataclass(frozen=True)
class Outcome:
    """What a push would do, or did."""

    title: str  # the assignment's, with its address
    is_done: bool
    names: Mapping[str, str]  # by key, like the rest
    posts: dict[str, Post] = field(default_factory=dict)
    held: dict[str, Held] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def topics(self) -> Iterator[tuple[str, Mapping[str, object]]]:
        """Yield each thing to say, with the students whom it concerns and any detail of theirs."""
        for why in Held:
            if keys := [key for key, reason in self.held.items() if reason is why]:
                is_listed = why is not Held.UNCHANGED
                yield f"{why.value} ({len(keys)})", dict.fromkeys(keys if is_listed else (), "")
        if self.failed:
            yield "Canvas refused these or failed; push again", self.failed
        count = counted(len(self.posts), "grade")
        yield (f"Posted {count}", {}) if self.is_done else (f"{count} to post", self.posts)
        if (seen := sum(post.is_seen_at_once for post in self.posts.values())) < len(self.posts):
            but = f", but for {seen} whose earlier grade is posted" if seen else ""
            yield f"Students see nothing until you post the grades in Canvas{but}", {}
        elif seen:
            yield "Students see their grades and feedback at once", {}


def push(
    folder: Path,
    token: str,
    assignment: Assignment,
    grades: Sequence[Graded],
    agreed: Outcome | None,
    progress: Callable[[int, int], None],
) -> Outcome:
    """Work out what would change. Given such an outcome, post what still holds of it."""
    with _connected(read_manifest(folder / MANIFEST)[0], token) as canvas:
        book = _Gradebook(canvas, assignment, grades)
        title = f"{canvas.assignment['name']} ({canvas.address})"
        outcome = Outcome(title, bool(agreed), {e.grade.key: e.grade.student for e in grades})
        for done, each in enumerate(grades, 1):
            key, post = each.grade.key, book.decide(each)
            try:
                if agreed and isinstance(post, Post):
                    post = book.post(each, agreed.posts.get(key))
            except exceptions.CanvasException as error:  # it may concern this student alone
                outcome.failed[key] = _why(error, token)
                continue
            if isinstance(post, Held):
                outcome.held[key] = post
            else:
                outcome.posts[key] = post
            progress(done, len(grades))
        return outcome


class _Gradebook:
    """An assignment's column in Canvas, and the rules for writing to it."""

    def __init__(self, canvas: _Connection, assignment: Assignment, grades: Sequence[Graded]):
        self._canvas, self._is_best = canvas, assignment.attempts is Attempts.BEST
        uses = Counter(each.grade.id for each in grades)
        self._grades = {each.grade.id: each for each in grades if uses[each.grade.id] == 1}
        most, ours = canvas.assignment["points_possible"] or 0, rounded(assignment.max_score)
        has_no_score = canvas.assignment["grading_type"] in ("pass_fail", "not_graded")
        if most not in (0, ours) or has_no_score:
            raise InputError(
                f"in Canvas the assignment does not take a score out of {ours:g}",
                f"Make it worth {ours:g} points there, or change the points in assignment.yaml.",
            )
        self._deducts = False
        with suppress(exceptions.ResourceDoesNotExist):  # the course has no late policy
            self._deducts = canvas.course.get_late_policy().late_submission_deduction_enabled

    def decide(self, graded: Graded) -> Post | Held:
        """Return what to send for a student, or why nothing is sent."""
        if isinstance(post := self._alone(graded.grade.id), Held):
            return post
        for other in map(self._alone, self._canvas.team(graded.grade.id)):
            if isinstance(other, Held) or other.score != post.score:
                return Held.GROUP
        return Held.UNCHANGED if post.is_posted else post

    def _alone(self, id: str) -> Post | Held:
        canvas, graded, row = self._canvas, self._grades.get(id), self._canvas.rows.get(id)
        if not graded or not row:
            return Held.NO_ROW
        grade, handin = graded.grade, graded.handin
        if row["excused"]:
            return Held.EXCUSED
        if grade.result.score is None:
            return Held.NO_SCORE
        if grade.unconfirmed or grade.result.unmarked:
            return Held.UNCONFIRMED if grade.unconfirmed else Held.UNMARKED
        if not (handin.entries or handin.problem or grade.result.score):
            return Held.NO_FILE
        now = [(_moment(a["submitted_at"]), _seconds_late(canvas, row, a)) for a in _attempts(row)]
        then = [(each.submitted, each.late_by) for each in handin.attempts]
        if then != [(time, None if late is None else timedelta(0, late)) for time, late in now]:
            return Held.STALE
        score, old = rounded(grade.result.score), row["entered_score"]
        old = None if old is None else rounded(old)
        last, page = canvas.receipt(id), digest(graded.page.read_bytes())[:8]
        # Canvas's own grade for missing work has no grader.
        was_missing = row.get("grade_matches_current_submission") is False and not row["grader_id"]
        if old not in (None, score, last and float(last["score"])) and not was_missing:
            return Held.EDITED
        is_charged = bool(self._deducts and row["late"] and row["seconds_late"])
        if is_charged and not self._leaves_lateness_to_canvas(graded):
            return Held.LATENESS
        is_posted = old == score and last is not None and last["page"] == page
        is_seen = not canvas.assignment.get("post_manually") or bool(row.get("posted_at"))
        return Post(old, score, page, is_posted, is_seen, is_charged)

    def _leaves_lateness_to_canvas(self, graded: Graded) -> bool:
        """Return whether the work is as late for us as for Canvas, and we took nothing for it."""
        grade, items = graded.grade, graded.grade.result.items
        is_set = any(item.kind is ItemKind.SET_SCORE for item in items)
        is_charged = any(item.kind is ItemKind.LATE and item.points for item in items)
        may_be_less_late = graded.has_extension or (self._is_best and grade.attempts > 1)
        return grade.late and not (is_set or is_charged or may_be_less_late)

    def post(self, graded: Graded, agreed: Post | None) -> Post | Held:
        """Send the grade and the feedback in one request, if they still hold."""
        canvas, id = self._canvas, graded.grade.id
        if not agreed:
            return Held.STALE
        file = self._upload(id, graded.page.read_bytes())
        # A large class takes many minutes, in which anything may have changed.
        canvas.read_groups(id)
        for member in canvas.rows.keys() & canvas.team(id):
            canvas.rows[member] = canvas.ask("GET", f"{canvas.path}/{member}", include=_INCLUDE)
        if isinstance(post := self.decide(graded), Held):
            return post
        if (post.score, post.page) != (agreed.score, agreed.page):
            return Held.STALE
        url, attempt = f"{canvas.requester.base_url}{canvas.path}/{id}", canvas.rows[id]["attempt"]
        text = f"Your feedback is attached, as a web page. [letterproof: {post.score}, {post.page}]"
        body = {
            "submission": {"posted_grade": str(post.score)},
            "comment": {"text_comment": text, "file_ids": [file], "attempt": attempt},
            "prefer_points_over_scheme": True,
        }
        if not (answer := canvas.session.put(url, json=body)).ok:
            raise exceptions.CanvasException(f"{answer.status_code} {answer.text}")
        return post

    def _upload(self, id: str, page: bytes) -> int:
        canvas, name = self._canvas, "feedback.html"
        about = {"name": name, "size": len(page), "content_type": "text/html"}
        ticket = canvas.ask("POST", f"{canvas.path}/{id}/comments/files", **about)
        form = {"data": ticket["upload_params"], "files": {"file": (name, page, "text/html")}}
        answer = canvas.session.post(ticket["upload_url"], **form)
        if answer.status_code == 201 and "Location" in answer.headers:
            answer = canvas.session.get(answer.headers["Location"])
        answer.raise_for_status()
        return int(answer.json()["id"])
