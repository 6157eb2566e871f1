"""Writing the scores into a copy of the sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from letterproof.courses.gradebook.parts import Gradebook
from letterproof.model.errors import InputError
from letterproof.model.files import write_whole
from letterproof.model.roster import Handin

_EMPTY = ("", "-")


class Remark(Enum):
    NOTHING = "In the gradebook but handed nothing in; left as they were"
    NO_ROW = "Handed in but not in the gradebook"
    NO_SCORE = "No score; left as they were"
    SEVERAL = "More than one submission for one row; left as they were"
    EXCUSED = "Excused, or holding something other than a number; left as they were"
    CAPPED = "Cut to the maximum, since a higher grade would be skipped"
    REPLACED = "Another grade was replaced"


@dataclass(frozen=True)
class Filled:
    heading: str
    count: int
    remarks: Mapping[Remark, Sequence[str]]  # a line for each student


def fill(book: Gradebook, scores: Mapping[str, float | None], copy: Path) -> Filled:
    """`scores` are by each student's key."""
    export, at = book.export, book.column.index
    remarks: dict[Remark, list[str]] = {remark: [] for remark in Remark}
    remarks[Remark.NO_ROW] = [h.student + f" ({h.id})" * bool(h.id) for h in book.strangers]
    numbers = (book.column.maximum, *(student.row.cell(at) for student in export.students))
    # A point is always understood; a comma, only where the sheet already has one.
    point = "," if any("," in text and _number(book, text) is not None for text in numbers) else "."
    texts, count = {}, 0
    for student in export.students:
        old = student.row.cell(at)
        was = _number(book, old)
        if was is None and old not in _EMPTY:
            remarks[Remark.EXCUSED].append(f"{student.label}: {old}")
            continue
        score = _score(book.handins.get(student.row.line, ()), scores)
        if isinstance(score, Remark):
            remarks[score].append(student.label)
            continue
        if score > book.maximum and not export.takes_extra_credit:
            remarks[Remark.CAPPED].append(f"{student.label}: {score:g} -> {book.maximum:g}")
            score = book.maximum
        count += 1
        if score != was:
            text = f"{score:.2f}".rstrip("0").removesuffix(".").replace(".", point)
            texts[student.row.line] = text
            if was is not None:
                remarks[Remark.REPLACED].append(f"{student.label}: {old} -> {text}")
    write_whole(copy, export.sheet.filled(at, texts))
    return Filled(book.column.heading, count, remarks)


def _number(book: Gradebook, text: str) -> float | None:
    try:
        return book.export.sheet.number(text)
    except InputError:
        return None


def _score(handins: Sequence[Handin], scores: Mapping[str, float | None]) -> float | Remark:
    """Or why there is none to write. An adjustment may give points for an empty folder."""
    found = [scores[h.key] for h in handins if h.entries or h.problem or scores[h.key]]
    if len(found) != 1:
        return Remark.SEVERAL if found else Remark.NOTHING
    return Remark.NO_SCORE if found[0] is None else found[0]
