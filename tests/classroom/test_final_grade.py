"""Lateness and adjustments, which come after the cases."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from deadlines import DUE, GAME, at
from letterproof.classroom.final_grade import final_grade
from letterproof.model.assignment import parse_late_policy
from letterproof.model.ledger import Adjustment, Item, ItemKind
from letterproof.model.results import Entry, Handin, Outcome, Result

EARNED = Result(Outcome.FAIL, "1 of 5 cases failed", 50, (Item(ItemKind.CASES, "Cases", 40, 50),))


def graded(time=None, policy="zero", adjustment=None, result=EARNED, due=DUE, **handin):
    assignment = replace(GAME, due=due, late=policy and parse_late_policy(policy))
    student = Handin("alice", submitted=at(time) if time else None, **handin)
    return final_grade(student, result, assignment, adjustment or Adjustment(), file_times=False)


@pytest.mark.parametrize("time", [None, "2027-03-01 23:59:59"])
def test_work_on_time_is_untouched(time):
    grade = graded(time)
    assert (grade.result, grade.late, grade.adjusted) == (EARNED, False, False)


@pytest.mark.parametrize(
    ("policy", "time", "score", "brief"),
    [
        ("zero", "2027-03-02 00:00:00", 0, "late (-40)"),
        ("mark", "2027-03-09", 40, "late"),
        ("25%", "2027-03-09", 27.5, "late (-12.5)"),
        ("5 points", "2027-03-09", 35, "late (-5)"),
        ("10% per day", "2027-03-02 23:59:59", 35, "1 day late (-5)"),
        ("10% per day", "2027-03-03 00:00:00", 30, "2 days late (-10)"),
        ("1 point an hour", "2027-03-04", 0, "72 hours late (-40)"),
    ],
)
def test_late_policies(policy, time, score, brief):
    grade = graded(time, policy)
    assert (grade.result.score, grade.on_time_score, grade.late) == (score, 40, True)
    assert grade.result.reason == f"1 of 5 cases failed; {brief}"
    assert "due 2027-03-01 23:59:59 PST" in grade.result.notes[0]


def test_the_day_on_which_the_clocks_go_back_is_one_day():
    assert graded("2027-11-07 23:30", "10% per day", due=at("2027-11-06")).result.score == 35


def test_file_times_count_only_when_asked_and_never_over_a_recorded_time():
    times = {"a.c": at("2027-02-01"), "b.c": datetime(2027, 3, 9), "link": None}
    handin = Handin("alice", entries={n: Entry(Path(n), modified=t) for n, t in times.items()})
    assert not final_grade(handin, EARNED, GAME, Adjustment(), False).late
    assert "newest file" in final_grade(handin, EARNED, GAME, Adjustment(), True).result.notes[0]
    assert not final_grade(replace(handin, submitted=DUE), EARNED, GAME, Adjustment(), True).late


@pytest.mark.parametrize("marked", [False, True])
@pytest.mark.parametrize(
    ("extension", "score"),
    [("waived", 40), (timedelta(days=3), 40), (at("2027-03-04"), 40), (timedelta(days=2), 35)],
)
def test_lateness_is_counted_from_the_extension(extension, score, marked):
    grade = graded("2027-03-04 12:00", "10% per day", Adjustment(extension), marked_late=marked)
    assert (grade.result.score, grade.late, grade.adjusted) == (score, score < 40, True)


@pytest.mark.parametrize("due", [DUE, None])
def test_work_marked_late_at_an_unknown_time(due):
    grade = graded(policy="10% per day", due=due, marked_late=True)
    assert (grade.result.score, grade.late) == (35, True)
    assert "counts as one day" in grade.result.notes[0]
    assert not graded(adjustment=Adjustment(timedelta(hours=1)), due=due, marked_late=True).late


@pytest.mark.parametrize(
    ("change", "score"),
    [({"score": 45}, 45), ({"score": 0}, 0), ({"points": 20}, 55), ({"points": -99}, 0)],
)
def test_the_adjustment_comes_after_the_penalty(change, score):
    grade = graded("2027-03-02", "10%", Adjustment(**change, note="See me"))
    assert (grade.result.score, grade.on_time_score, grade.adjusted) == (score, 40, True)
    assert grade.result.notes[-1] == "From the instructor: See me"


@pytest.mark.parametrize(
    ("adjustment", "score"), [(None, None), (Adjustment(points=5), None), (Adjustment(score=9), 9)]
)
def test_our_failure_has_no_score_unless_the_sheet_gives_one(adjustment, score):
    grade = graded("2027-03-02", "zero", adjustment, Result(Outcome.ERROR, "disk full", 50))
    assert (grade.result.score, grade.on_time_score) == (score, None)


@pytest.mark.parametrize(
    ("due", "policy", "score"), [(None, None, 40), (DUE, None, 0), (None, "zero", 0)]
)
def test_lateness_costs_nothing_unless_a_policy_or_a_due_date_is_stated(due, policy, score):
    grade = graded(None, policy, due=due, marked_late=True)
    assert (grade.result.score, grade.late) == (score, True)


@pytest.mark.parametrize(
    ("hours", "time", "due", "extension", "days"),
    [
        (50, None, None, None, 3),
        (50, None, None, timedelta(days=1), 2),
        (50, None, None, timedelta(days=3), 0),
        (50, None, DUE, "waived", 0),
        (50, None, DUE, at("2027-03-03"), 1),
        (50, "2027-03-02 12:00", DUE, None, 1),  # our deadline is the later
        (50, "2027-03-01 12:00", DUE, None, 0),
        (2, "2027-03-09", DUE, None, 1),  # the system gave an extension
        (0, "2027-03-09", DUE, None, 0),
    ],
)
def test_a_course_systems_own_lateness_is_the_most_that_counts(hours, time, due, extension, days):
    stated = {"late_by": timedelta(hours=hours), "marked_late": hours > 0}
    grade = graded(time, "1 point a day", Adjustment(extension), due=due, **stated)
    assert (grade.result.score, grade.late) == (40 - days, days > 0)


def with_limits(time=None, policy="10% per day", extension=None, **handin):
    settings = {"grace": timedelta(minutes=15), "late_limit": timedelta(days=3)}
    assignment = replace(GAME, due=DUE, late=policy and parse_late_policy(policy), **settings)
    student = Handin("alice", submitted=time and at(time), **handin)
    grade = final_grade(student, EARNED, assignment, Adjustment(extension), file_times=False)
    return grade.result.score, grade.late


@pytest.mark.parametrize(
    ("time", "score", "late"),
    [
        ("2027-03-02 00:14:59", 40, False),
        ("2027-03-02 00:15:00", 35, True),
        ("2027-03-03 00:14:59", 35, True),
        ("2027-03-05 00:14:59", 25, True),
        ("2027-03-05 00:15:00", 0, True),
    ],
)
def test_grace_and_the_limit_by_our_deadline_and_by_a_course_systems(time, score, late):
    assert with_limits(time) == with_limits(late_by=at(time) - DUE) == (score, late)


def test_an_extension_moves_the_grace_and_the_limit():
    assert with_limits("2027-03-07 00:10", extension=timedelta(days=5)) == (40, False)
    assert with_limits("2027-03-07 00:10", extension=timedelta(days=2)) == (25, True)


def test_with_a_limit_and_no_policy_only_work_past_it_is_charged():
    assert with_limits("2027-03-04", None) == (40, True)
    assert with_limits("2027-03-06", None) == (0, True)


def test_a_bare_mark_is_not_past_the_limit():
    assert with_limits(marked_late=True) == (35, True)
