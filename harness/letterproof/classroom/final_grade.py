"""The rest of a ledger: staff's marks, then lateness, then the instructor's adjustment."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from letterproof.model.assignment import Assignment, LatePolicy
from letterproof.model.ledger import (
    Adjustment,
    Extension,
    Item,
    ItemKind,
    exact,
    rounded,
    settled,
    total,
)
from letterproof.model.results import Grade, Handin, Result
from letterproof.model.text import counted

_DAY = timedelta(days=1)
_Span = timedelta | None  # None if it is not known


def final_grade(
    handin: Handin, result: Result, assignment: Assignment, granted: Adjustment, file_times: bool
) -> Grade:
    """Add staff's marks to a result, then lateness, and then the instructor's adjustment."""
    extension, time = granted.extension, _time_of(handin, file_times)
    deadline = _deadline(assignment.due, extension)
    late, note = handin.marked_late and not extension, "Late, as marked by the course system."
    span = elapsed = None  # they differ when the clocks have changed, and `span` follows them
    if handin.late_by is not None:
        span = _span_left(handin, handin.late_by, assignment.due, extension) - assignment.grace
        late, elapsed = span > timedelta(0), span
    elif time and deadline and time > (end := deadline + assignment.grace):
        event = "handed in at" if handin.submitted else "the newest file is dated"
        note = f"Late: {event} {_spelled(time, deadline)}, due {_spelled(deadline, deadline)}."
        late, span = True, time.astimezone(end.tzinfo) - end
        elapsed = time.astimezone(timezone.utc) - end.astimezone(timezone.utc)
    if mending := granted.mending:
        why, cost = mending.note, rounded(mending.deduction)
        result = _with(result, Item(ItemKind.DEDUCTION, "Mended by staff", note=why, cost=cost))
    on_time = _marked(result, granted)
    final = _with(on_time, _extension_item(extension, deadline)) if extension else on_time
    if late:
        final = _with(final, _late_item(final, assignment, note, span, elapsed))
    if granted.score is not None:
        final = _with(final, _score_item(final, rounded(granted.score)))
    if granted.points:
        final = _with(final, _points_item(final, rounded(granted.points)))
    return Grade(
        handin.student,
        handin.id,
        handin.key,
        replace(final, staff_note=granted.note, comments=granted.comments, mending=granted.mending),
        on_time_score=on_time.score,
        late=late,
        submitted=time,
        adjusted=replace(granted, marks={}, mark_notes={}, comments=()) != Adjustment(),
    )


def best_attempt(
    handin: Handin, results: Sequence[Result], assignment: Assignment, granted: Adjustment
) -> int:
    """Return the index of the attempt that scores most after lateness, given each one's result."""
    # With full marks, so that marking an attempt cannot make another one the best.
    marks = {item.name: item.points for item in assignment.manual}
    assumed = Adjustment(granted.extension, marks=marks)

    def rank(at: int) -> tuple[float, bool, int]:
        mended = replace(assumed, mending=results[at].mending)
        grade = final_grade(handin.attempts[at], results[at], assignment, mended, file_times=False)
        # One that we failed to grade may be the best, so the student has no score yet.
        return math.inf if grade.result.score is None else grade.result.score, not grade.late, at

    return max(range(len(results)), key=rank)


def _with(result: Result, item: Item) -> Result:
    return replace(result, items=(*result.items, item))


def _marked(result: Result, granted: Adjustment) -> Result:
    items = []
    for item in result.items:
        if item.kind is ItemKind.MANUAL and item.name in granted.marks:
            points, note = exact(granted.marks[item.name]), granted.mark_notes.get(item.name, "")
            item = replace(item, points=points, note=note, is_unmarked=False)
        items.append(item)
    return replace(result, items=settled(items))


def _time_of(handin: Handin, file_times: bool) -> datetime | None:
    if handin.submitted:
        return handin.submitted if handin.submitted.tzinfo else handin.submitted.astimezone()
    times = [entry.modified for entry in handin.entries.values() if file_times]
    return max((time.astimezone(timezone.utc) for time in times if time), default=None)


def _deadline(due: datetime | None, extension: Extension | None) -> datetime | None:
    if isinstance(extension, timedelta):
        return due + extension if due else None
    return None if isinstance(extension, str) else extension or due


def _span_left(
    handin: Handin, late_by: timedelta, due: datetime | None, extension: Extension | None
) -> timedelta:
    """Return how much of a course system's lateness counts. A later deadline of ours cuts it."""
    time, deadline = handin.submitted or (due and due + late_by), _deadline(due, extension)
    if isinstance(extension, timedelta):
        late_by -= extension
    elif extension and not (time and deadline):
        return timedelta(0)
    return min(late_by, time - deadline) if time and deadline else late_by


def _extension_item(extension: Extension, deadline: datetime | None) -> Item:
    if extension == "waived":
        note = "Lateness was waived."
        return Item(ItemKind.LATE, "Extension", note=note, brief="lateness waived")
    until = f" until {_spelled(deadline, deadline)}" if deadline else ""
    note = f"An extension was given{until}."
    return Item(ItemKind.LATE, "Extension", note=note, brief="extension")


def _late_item(
    result: Result, assignment: Assignment, note: str, span: _Span, elapsed: _Span
) -> Item:
    policy, limit = assignment.late_policy, assignment.late_limit
    periods, brief = 1, "late"
    if limit is not None and span and span > limit:
        policy, brief = LatePolicy(100), "past the late limit"
        note += " That is past the limit for late work."
    elif policy.period:
        # A day ends at the deadline's time on the clock, even when the clocks have changed.
        unit, span = ("day", span) if policy.period == _DAY else ("hour", elapsed)
        if span is None:
            note += f" How late is not known, so it counts as one {unit}."
        else:
            periods = max(1, math.ceil(span / policy.period))
            brief = f"{counted(periods, unit)} late"
            note += f" That counts as {counted(periods, unit)}."
    if result.score is None:
        return Item(ItemKind.LATE, "Late", note=note, brief=brief)
    penalty = periods * policy.amount * (result.max_score / 100 if policy.is_percent else 1)
    is_all = penalty and rounded(penalty) >= result.max_score  # then extra credit goes too
    score = 0 if is_all else max(0, exact(result.score - rounded(penalty)))
    if lost := rounded(result.score - score):
        brief += f" (-{lost})"
        cost = counted(lost, "point")
        note += f" It cost {cost}; on time, the score would be {rounded(result.score)}."
    return Item(ItemKind.LATE, "Late", exact(score - result.score), note=note, brief=brief)


def _score_item(result: Result, score: float) -> Item:
    change, note = exact(score - total(result.items)), f"The instructor set the score to {score}."
    return Item(ItemKind.SET_SCORE, "Score set", change, note=note, brief=f"score set to {score}")


def _points_item(result: Result, change: float) -> Item:
    verb = "added" if change > 0 else "took off"
    note = f"The instructor {verb} {counted(abs(change), 'point')}"
    if result.score is None:
        note += ", which will count once there is a score."
        return Item(ItemKind.ADJUSTMENT, "Adjustment", note=note)
    points, brief = exact(max(change, -result.score)), f"adjusted by {change:+}"
    return Item(ItemKind.ADJUSTMENT, "Adjustment", points, note=f"{note}.", brief=brief)


def _spelled(moment: datetime, deadline: datetime) -> str:
    return f"{moment.astimezone(deadline.tzinfo):%Y-%m-%d %H:%M:%S %Z}"
