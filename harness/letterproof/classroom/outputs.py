"""The folder that `grade` writes. Every file is put in place whole."""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from letterproof.classroom.own_sources import highlighted_file, own_sources
from letterproof.model.assignment import Assignment
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import NO_ROOM, RESULTS_MARK, replacing, shown, write_whole
from letterproof.model.roster import Grade
from letterproof.model.similar import Cluster
from letterproof.model.text import spell_raw_bytes
from letterproof.reports.class_page import ClassPage
from letterproof.reports.feedback import feedback_text
from letterproof.reports.feedback_page import feedback_page
from letterproof.reports.grades_csv import HEADER, grade_row
from letterproof.reports.json_result import grade_object
from letterproof.sandbox.folder import remove_tree

STATE = RESULTS_MARK
ADJUSTMENTS = "adjustments.csv"
GRADEBOOK = "gradebook-filled.csv"
FEEDBACK_ZIP = "canvas-feedback.zip"
_OUR_NAMES = (
    *("grades.csv", "results.json", "index.html", "feedback", "submissions", "similarity"),
    *(GRADEBOOK, FEEDBACK_ZIP),
)


def require_not_ours(out: Path, original: Path) -> None:
    if any(original.resolve().is_relative_to((out / name).resolve()) for name in _OUR_NAMES):
        raise InputError(
            f"{shown(original)} would be overwritten by this run", "Move it out of --out."
        )


def feedback_file(out: Path, key: str, suffix: str = ".txt") -> Path:
    return out / "feedback" / f"{key}{suffix}"


@contextmanager
def naming_full_disk(out: Path) -> Iterator[None]:
    """Tell a full --out from any other failure, such as a full temporary folder."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in NO_ROOM and error.filename
        if not is_full or not Path(error.filename).resolve().is_relative_to(out.resolve()):
            raise
        raise HarnessError(
            f"there is no room left for --out {shown(out)}: {error.strerror}",
            "Free some space, or move the folder to another disk. The same command goes on from "
            "here.",
        ) from None


@contextmanager
def claim(out: Path, *, wait: bool = False) -> Iterator[None]:
    """Take the folder for this run, unless that would overwrite what is not ours."""
    taken = [name for name in _OUR_NAMES if os.path.lexists(out / name)]
    if taken and not (out / STATE).is_dir():
        raise InputError(
            f"{shown(out / taken[0])} is not from an earlier run, and would be overwritten",
            "Name a new folder with --out.",
        )
    # Results quote hidden cases, and a course server has other users.
    out.mkdir(parents=True, exist_ok=True)
    if not any(out.iterdir()) and out.stat().st_uid == os.geteuid():
        out.chmod(0o700)
    (out / STATE / "copies").mkdir(parents=True, exist_ok=True)
    with (out / STATE / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise InputError(
                f"another run is writing to {shown(out)}", "Wait for it, or name another folder."
            ) from None
        for unfinished in (*out.glob(".*.partial"), *out.glob(f"{STATE}/.*.partial")):
            unfinished.unlink()
        yield


def write_reports(
    out: Path,
    assignment: Assignment,
    grades: Iterable[Grade],
    unplaced: Sequence[str],
    clusters: Sequence[Cluster],
    warnings: Sequence[str],
) -> None:
    page = ClassPage(assignment.name, assignment.max_score)
    keys: set[str] = set()
    # Left from an earlier run, these could be uploaded with grades that have since changed.
    for name in (GRADEBOOK, FEEDBACK_ZIP):
        (out / name).unlink(missing_ok=True)
    with replacing(out / "grades.csv") as sheet, replacing(out / "results.json") as results:
        sheet.write(HEADER)
        results.write(b'{"format": 1, "submissions": [')
        for grade in grades:
            sheet.write(grade_row(grade))
            results.write((b",\n" if keys else b"\n") + json.dumps(grade_object(grade)).encode())
            write_feedback(out, assignment, grade)
            page.add(grade)
            keys.add(grade.key)
        results.write(b"\n]}\n")
        with replacing(out / "index.html") as index:
            for piece in page.render(unplaced=unplaced, clusters=clusters, warnings=warnings):
                index.write(spell_raw_bytes(piece).encode())
    _forget_all_but(out, keys)


def write_feedback(out: Path, assignment: Assignment, grade: Grade) -> None:
    """One student's text and page."""
    text = spell_raw_bytes(feedback_text(grade, assignment.name))
    # Only a byte-order mark tells a browser that a text is UTF-8, if the server does not.
    content = text.encode("ascii" if text.isascii() else "utf-8-sig")
    write_whole(feedback_file(out, grade.key), content)
    sources = partial(own_sources, out, assignment, grade)
    page = feedback_page(grade, assignment.name, sources)
    write_whole(feedback_file(out, grade.key, ".html"), page.encode())


def _forget_all_but(out: Path, keys: set[str]) -> None:
    for stamp in list((out / STATE / "copies").iterdir()):
        if stamp.name not in keys:
            feedback_file(out, stamp.name).unlink(missing_ok=True)
            feedback_file(out, stamp.name, ".html").unlink(missing_ok=True)
            highlighted_file(out, stamp.name).unlink(missing_ok=True)
            if (out / "submissions" / stamp.name).exists():
                remove_tree(out / "submissions" / stamp.name)
            stamp.unlink()
    for unfinished in out.glob("feedback/.*.partial"):
        unfinished.unlink()
