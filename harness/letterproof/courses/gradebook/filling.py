"""Writing the scores into a copy of a gradebook."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from letterproof.courses.gradebook.reading import Gradebook
from letterproof.courses.sheets import Sheet
from letterproof.model.errors import InputError
from letterproof.model.files import write_whole
from letterproof.model.roster import Handin


class Remark(Enum):
    NOTHING = "In the gradebook but handed nothing in; left as they were"
    NO_ROW = "Handed in but not in the gradebook"
    AMBIGUOUS = "Could be more than one row; enter these grades by hand"
    NO_SCORE = "No score; left as they were"
    UNMARKED = "Not fully marked; left as they were"
    SEVERAL = "More than one submission for one row; left as they were"
    EXCUSED = "Excused, or holding something other than a number; left as they were"
    CAPPED = "Cut to the maximum, since the course system takes no higher grade"
    REPLACED = "Another grade was replaced"


@dataclass(frozen=True)
class Filled:
    heading: str
    count: int
    remarks: Mapping[Remark, Sequence[str]]  # a line for each student
    converted: bool  # to commas, which the upload needs


def fill(
    book: Gradebook, scores: Mapping[str, float | None], copy: Path, unmarked: Collection[str] = ()
) -> Filled:
    """Write the copy. `scores` and `unmarked` hold each student's key."""
    sheet, students, at = book.export.sheet, book.export.students, book.column.index
    remarks: dict[Remark, list[str]] = {remark: [] for remark in Remark}
    remarks[Remark.NO_ROW] = [_label(handin) for handin in book.strangers]
    contested: set[int] = set()
    for handin, rivals in book.ambiguous:
        contested.update(student.row.line for student in rivals)
        rows = ", ".join(f"{student.label} on line {student.row.line}" for student in rivals)
        remarks[Remark.AMBIGUOUS].append(f"{_label(handin)}: {rows}")
    converted = sheet.delimiter not in book.format.delimiters
    numbers = (book.column.maximum, *(student.row.cell(at) for student in students))
    # A point is always understood; a comma, only where the sheet already has one.
    has_comma = any("," in text and _number(sheet, text) is not None for text in numbers)
    point = "," if has_comma and not converted else "."
    texts, count = {}, 0
    for student in students:
        handins, old = book.handins.get(student.row.line, ()), student.row.cell(at)
        if student.row.line in contested and not handins:
            continue
        was = _number(sheet, old)
        if was is None and not book.format.no_grade.fullmatch(old):
            remarks[Remark.EXCUSED].append(f"{student.label}: {old}")
            continue
        score = _score(handins, scores, unmarked)
        if isinstance(score, Remark):
            remarks[score].append(student.label)
            continue
        if score > book.maximum and not book.format.takes_extra_credit:
            remarks[Remark.CAPPED].append(f"{student.label}: {score:g} -> {book.maximum:g}")
            score = book.maximum
        count += 1
        if score != was:
            text = f"{score:.2f}".rstrip("0").removesuffix(".").replace(".", point)
            texts[student.row.line] = text
            if was is not None:
                remarks[Remark.REPLACED].append(f"{student.label}: {old} -> {text}")
    write_whole(copy, sheet.filled_with_commas(at, texts) if converted else sheet.filled(at, texts))
    return Filled(book.column.heading, count, remarks, converted)


def _label(handin: Handin) -> str:
    return f"{handin.student} ({handin.id})" if handin.id else handin.student


def _number(sheet: Sheet, text: str) -> float | None:
    try:
        return sheet.number(text)
    except InputError:
        return None


def _score(
    handins: Sequence[Handin], scores: Mapping[str, float | None], unmarked: Collection[str]
) -> float | Remark:
    """Or why there is none to write. An adjustment may give points for an empty folder."""
    keys = [h.key for h in handins if h.entries or h.problem or scores[h.key]]
    if len(keys) != 1:
        return Remark.SEVERAL if keys else Remark.NOTHING
    if (score := scores[keys[0]]) is None:
        return Remark.NO_SCORE
    return Remark.UNMARKED if keys[0] in unmarked else score
