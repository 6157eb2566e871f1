"""Posting a folder's grades to Canvas, for `canvas push` and for the button on Finish."""

from collections.abc import Callable
from pathlib import Path

from letterproof.classroom import outputs
from letterproof.courses.systems.canvas import api
from letterproof.model.errors import InputError
from letterproof.model.files import shown
from letterproof.review.folder import Folder


def push(
    out: Path,
    token: str,
    agreed: api.Outcome | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> api.Outcome:
    """Work out what would change in Canvas. Given such an outcome, post it."""
    folder = Folder(out)
    if not (course := folder.grades().course).is_pulled:
        raise InputError(
            f"{shown(out)} was not graded from a pulled folder",
            "Grade the folder of letterproof canvas pull, or upload a sheet made with --gradebook.",
        )
    with outputs.claim(out):  # so that no page changes, and no second push runs
        if not folder.written():
            remedy = "Run letterproof grade again, or write the files under Finish in review."
            raise InputError(f"the grades in {shown(out)} are out of date", remedy)
        grades = []
        for each in folder.grades().students.values():
            page = outputs.feedback_file(out, each.grade.key, ".html")
            is_extended = bool(each.adjustment.extension)
            grades.append(api.Graded(each.grade, each.handin, page, is_extended))
        return api.push(course.request.source, token, course.assignment, grades, agreed, progress)
