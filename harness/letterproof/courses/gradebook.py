"""Filling in the sheet that an instructor exported from a course system."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from letterproof.courses.interface import Candidates, Column, Export, Student, System
from letterproof.courses.sheets import Sheet, read_sheet, tidy
from letterproof.courses.systems import all_systems, system_named
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import shown, write_whole
from letterproof.model.results import Handin, Roster
from letterproof.model.text import escape_controls


class Remark(Enum):
    """Why a student's cell needs the instructor's attention."""

    NOTHING = "In the gradebook but handed nothing in; left as they were"
    NO_ROW = "Handed in but not in the gradebook"
    AMBIGUOUS = "Could be more than one row; enter these grades by hand"
    NO_SCORE = "No score; left as they were"
    UNMARKED = "Not fully marked; left as they were"
    UNCONFIRMED = "Marked on earlier files, and not confirmed; left as they were"
    SEVERAL = "More than one submission for one row; left as they were"
    EXCUSED = "Excused, or holding something other than a number; left as they were"
    LOCKED = "The course system will not change these grades; left as they were"
    EDITED = "Changed in the gradebook since an earlier run filled it; left as they were"
    CAPPED = "Cut to the maximum, since the course system takes no higher grade"
    REPLACED = "Another grade was replaced"


@dataclass(frozen=True)
class Gradebook:
    """An export, checked against the class and the assignment."""

    system: System
    export: Export
    column: Column
    maximum: float
    handins: Mapping[int, Sequence[Handin]]  # by the line of the student's row
    unmatched: Sequence[tuple[Handin, Sequence[Student]]]  # with the rows that each could have
    roster: Roster  # with what the sheet says of each submission, such as lateness


def read_gradebook(
    path: Path, roster: Roster, assignment: Assignment, column_name: str | None
) -> Gradebook:
    """Read an export. Refuse it if a grade could land in the wrong column, or nobody has a row."""
    system, export = _read_export(path)
    sheet = export.sheet
    for row in (student.row for student in export.students):
        if any(map(tidy, row.cells[len(sheet.header.cells) :])):
            remedy = f"Put quotes around a cell that holds {sheet.delimiter!r}."
            raise sheet.error(row, "this row has more cells than the header", remedy)
    column = _choose_column(export, column_name, assignment.name)
    maximum = _number(sheet, column.maximum or "0")
    # Scaling would hide a wrong column, and contradict the score in each student's feedback.
    points = assignment.max_score
    is_bonus = maximum == 0 and system.takes_extra_credit
    if maximum is None or (maximum != round(points, 2) and not is_bonus):
        raise sheet.error(
            column.row,
            f'"{column.heading}" is out of {column.maximum or 0}, and the assignment {points:g}',
            f"If that is the right column, change the points in assignment.yaml or {system.name}.",
        )
    handins: dict[int, list[Handin]] = defaultdict(list)
    unmatched, everyone, candidates = [], [], _match(system, export, roster)
    for handin, teams in zip(roster.handins, candidates, strict=True):
        if len(teams) != 1:
            unmatched.append((handin, [student for team in teams for student in team]))
        else:
            if roster.layout == system.name:
                handin = system.with_status(handin, teams[0], sheet, assignment)
            for student in teams[0]:
                handins[student.row.line].append(handin)
        everyone.append(handin)
    if not any(candidates):
        raise InputError(
            f"no student in the class has an id that is in {shown(path)}",
            "Use the sheet of this course and this assignment. Plain folders must be named by id, "
            f"and an anonymous download may have no ids.\n{system.how_to_export}",
        )
    roster = replace(roster, handins=tuple(everyone))
    return Gradebook(system, export, column, maximum, dict(handins), unmatched, roster)


def _read_export(path: Path) -> tuple[System, Export]:
    systems = [system for system in all_systems() if system.how_to_export]
    sheet = read_sheet(
        path,
        lambda headings: any(system.is_header(headings) for system in systems),
        "the header that the course system exported",
        any_code_page=True,
    )
    fitting = (system for system in systems if system.is_header(sheet.headings))
    system = min(fitting, key=lambda system: system.has_loose_header)
    if not (export := system.read(sheet)).columns:
        raise InputError(
            f"{shown(path)} is not a grade sheet from a course system, or no column takes points",
            "\n".join(system.how_to_export for system in systems),
        )
    return system, export


def _choose_column(export: Export, name: str | None, assignment_name: str) -> Column:
    wanted, columns = tidy(name or assignment_name).casefold(), export.columns
    found = [column for column in columns if column.heading.casefold() == wanted]
    found = found or [column for column in columns if wanted in map(str.casefold, column.names)]
    if not found and not name:
        found = list(columns)
    if len(found) == 1:
        return found[0]
    several = f"{len(found)} columns could take the grades"
    problem = several if found else f'no column that takes grades is named "{name}"'
    choices = "".join(f'\n--column "{escape_controls(c.heading)}"' for c in found or columns)
    raise export.sheet.error(export.sheet.header, problem, f"Pick one:{choices}")


def _match(system: System, export: Export, roster: Roster) -> Candidates:
    source, path = system_named(roster.layout), export.sheet.path
    if not source:
        names = ([handin.student] for handin in roster.handins)
        return export.find(names, lambda student: (student.id, *student.other_ids))
    if source is system:
        return system.match(export, roster.handins)
    if source.has_private_ids:
        raise InputError(
            f"{shown(path)} is from {system.name}, but the class is from {source.name}",
            source.how_to_export,
        )
    # Another system's id may equal one of this system's own by chance.
    ids = ((handin.id, *handin.other_ids) for handin in roster.handins)
    return export.find(ids, lambda student: student.other_ids)


@dataclass(frozen=True)
class Filled:
    """What was written into the copy of a gradebook."""

    heading: str
    count: int
    remarks: Mapping[Remark, Sequence[str]]  # a line for each student
    converted: bool  # to commas, which the upload needs
    known: Mapping[str, Sequence[float]]  # by cell: each grade that we have put there or replaced


def fill(
    book: Gradebook,
    scores: Mapping[str, float | None],
    copy: Path,
    held: Mapping[str, Remark],
    known: Mapping[str, Sequence[float]],
) -> Filled:
    """Write the copy. `held` says why a score may not go there yet. Both go by student's key."""
    sheet, students, at = book.export.sheet, book.export.students, book.column.index
    remarks: dict[Remark, list[str]] = {remark: [] for remark in Remark}
    for handin, rivals in book.unmatched:
        who = f"{handin.student} ({handin.id})" if handin.id else handin.student
        rows = ", ".join(f"{student.label} on line {student.row.line}" for student in rivals)
        remarks[Remark.AMBIGUOUS if rows else Remark.NO_ROW] += [f"{who}: {rows}" if rows else who]
    contested = {student.row.line for _, rivals in book.unmatched for student in rivals}
    converted = sheet.delimiter not in book.system.delimiters
    numbers = (book.column.maximum, *(student.row.cell(at) for student in students))
    # A point is always understood; a comma, only where the sheet already has one.
    has_comma = any("," in text and _number(sheet, text) is not None for text in numbers)
    point = "," if has_comma and not converted else "."
    texts, count, known = {}, 0, dict(known)
    for student in students:
        handins, old = book.handins.get(student.row.line, ()), student.row.cell(at)
        if student.row.line in contested and not handins:
            continue
        was, score = _number(sheet, old), _score(handins, scores, held)
        if was is None and not book.system.no_grade.fullmatch(old):
            remarks[Remark.EXCUSED].append(f"{student.label}: {old}")
            continue
        if isinstance(score, Remark):
            remarks[score].append(student.label)
            continue
        if student.is_locked and score != was:
            remarks[Remark.LOCKED].append(f"{student.label}: earned {score:g}")
            continue
        if score > book.maximum and not book.system.takes_extra_credit:
            remarks[Remark.CAPPED].append(f"{student.label}: {score:g} -> {book.maximum:g}")
            score = book.maximum
        cell = f"{book.column.heading}: {student.label}"
        if cell in known and was not in (None, score, *known[cell]):
            remarks[Remark.EDITED].append(f"{student.label}: {old}, and not {score:g}")
            continue
        known[cell] = sorted({*known.get(cell, ()), round(score, 2), score if was is None else was})
        count += 1
        if score != was:
            text = f"{score:.2f}".rstrip("0").removesuffix(".").replace(".", point)
            texts[student.row.line] = text
            if was is not None:
                remarks[Remark.REPLACED].append(f"{student.label}: {old} -> {text}")
    write_whole(copy, sheet.filled(at, texts, commas=converted))
    return Filled(book.column.heading, count, remarks, converted, known)


def _number(sheet: Sheet, text: str) -> float | None:
    try:
        return sheet.number(text)
    except InputError:
        return None


def _score(
    handins: Sequence[Handin], scores: Mapping[str, float | None], held: Mapping[str, Remark]
) -> float | Remark:
    """Return a row's score, or why it has none. An adjustment may score an empty folder."""
    keys = [h.key for h in handins if h.entries or h.problem or scores[h.key]]
    if len(keys) != 1:
        return Remark.SEVERAL if keys else Remark.NOTHING
    if (score := scores[keys[0]]) is None:
        return Remark.NO_SCORE
    return held.get(keys[0], score)
