"""From what the cases earned to the grade: lateness first, then the instructor's adjustment."""

import math
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from letterproof.check.ledger import rounded
from letterproof.model.adjustment import Adjustment, Extension
from letterproof.model.assignment import Assignment
from letterproof.model.results import Result
from letterproof.model.roster import Grade, Handin
from letterproof.model.text import counted

_DAY = timedelta(days=1)


def final_grade(
    handin: Handin,
    result: Result,
    assignment: Assignment,
    adjustment: Adjustment | None,
    file_times: bool,
) -> Grade:
    granted = adjustment or Adjustment()
    extension = granted.extension
    time = _time_of(handin, file_times)
    deadline = _deadline(assignment.due, extension)
    overdue = (time, deadline) if time and deadline and time > deadline else None
    late = bool(overdue) or (handin.marked_late and not extension)
    final = result
    if extension == "waived":
        final = _told(final, "lateness waived", "Lateness was waived.")
    elif extension:
        until = f" until {_spelled(deadline, deadline)}" if deadline else ""
        final = _told(final, "extension", f"An extension was given{until}.")
    if late:
        final = _penalised(final, assignment, overdue, by_file=not handin.submitted)
    return Grade(
        handin.student,
        handin.id,
        handin.key,
        _adjusted(final, granted),
        on_time_score=result.score,
        late=late,
        submitted=time,
        adjusted=granted != Adjustment(),
    )


def _time_of(handin: Handin, file_times: bool) -> datetime | None:
    if handin.submitted:
        return handin.submitted if handin.submitted.tzinfo else handin.submitted.astimezone()
    times = [entry.modified for entry in handin.entries.values() if file_times]
    return max((time.astimezone(timezone.utc) for time in times if time), default=None)


def _deadline(due: datetime | None, extension: Extension | None) -> datetime | None:
    if isinstance(extension, timedelta):
        return due + extension if due else None
    return None if isinstance(extension, str) else extension or due


def _penalised(
    result: Result, assignment: Assignment, overdue: tuple[datetime, datetime] | None, by_file: bool
) -> Result:
    policy = assignment.late
    periods, brief = 1, "late"
    if overdue:
        time, deadline = overdue
        event = "the newest file is dated" if by_file else "handed in at"
        note = f"Late: {event} {_spelled(time, deadline)}, due {_spelled(deadline, deadline)}."
    else:
        note = "Late, as marked by the course system."
    if policy.period:
        unit = "day" if policy.period == _DAY else "hour"
        if overdue:
            periods = _periods_begun(*overdue, policy.period)
            brief = f"{counted(periods, unit)} late"
            note += f" That counts as {counted(periods, unit)}."
        else:
            note += f" How late is not known, so it counts as one {unit}."
    if result.score is None:
        return _told(result, brief, note)
    penalty = periods * policy.amount * (result.max_score / 100 if policy.is_percent else 1)
    score = rounded(max(0, result.score - penalty))
    if lost := rounded(result.score - score):
        brief += f" (-{lost})"
        note += f" It cost {_points(lost)}; on time, the score would be {rounded(result.score)}."
    return _told(replace(result, score=score), brief, note)


def _periods_begun(time: datetime, deadline: datetime, period: timedelta) -> int:
    # A day ends at the deadline's time on the clock, even when the clocks have changed.
    zone = deadline.tzinfo if period == _DAY else timezone.utc
    return max(1, math.ceil((time.astimezone(zone) - deadline.astimezone(zone)) / period))


def _adjusted(result: Result, adjustment: Adjustment) -> Result:
    if adjustment.score is not None:
        score = rounded(adjustment.score)
        note = f"The instructor set the score to {score}."
        result = _told(replace(result, score=score), f"score set to {score}", note)
    if adjustment.points:
        change = rounded(adjustment.points)
        note = f"The instructor {'added' if change > 0 else 'took off'} {_points(abs(change))}"
        if result.score is None:
            result = _told(result, "", f"{note}, which will count once there is a score.")
        else:
            score = rounded(max(0, result.score + change))
            result = _told(replace(result, score=score), f"adjusted by {change:+}", f"{note}.")
    if adjustment.note:
        result = _told(result, "", f"From the instructor: {adjustment.note}")
    return result


def _told(result: Result, brief: str, note: str) -> Result:
    reason = "; ".join(filter(None, (result.reason, brief)))
    return replace(result, reason=reason, notes=(*result.notes, note))


def _points(number: float) -> str:
    return f"{number} point{'' if number == 1 else 's'}"


def _spelled(moment: datetime, deadline: datetime) -> str:
    return f"{moment.astimezone(deadline.tzinfo):%Y-%m-%d %H:%M:%S %Z}"
