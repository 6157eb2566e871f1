"""Deadlines, the adjustments sheet, and the grade that comes of them."""

from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from deadlines import GAME, at
from letterproof.courses.adjustments import read_adjustments
from letterproof.courses.sheets import read_sheet
from letterproof.model.assignment import parse_late_policy, parse_moment
from letterproof.model.errors import InputError
from letterproof.model.ledger import Adjustment
from letterproof.model.results import Handin, Roster
from support import write

STUDENTS = (
    Handin("alice", "17", "alice"),
    Handin("José Ruiz", "18", "jose"),
    Handin("Sam Lee", "19", "sam-1"),
    Handin("Sam Lee", "20", "sam-2"),
    Handin("=1+1", "", "1_1"),
)
HEADER = "student,extension,score,points,note\n"


def read(content, assignment=GAME):
    path = write("sheet.csv", content.encode() if isinstance(content, str) else content)
    return read_adjustments([path], Roster("plain", STUDENTS), assignment).by_student


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2027-03-01 UTC", "2027-03-01T23:59:59+00:00"),
        ("2027/7/1 17:00 America/New_York", "2027-07-01T17:00:59-04:00"),
        ("2027-03-01T00:00:00Z", "2027-03-01T00:00:00+00:00"),
        ("2027-03-01 12:30 AM -0800", "2027-03-01T00:30:59-08:00"),
        ("2027-03-01 5pm UTC+5:30", "2027-03-01T17:00:59+05:30"),
    ],
)
def test_a_deadline_lasts_to_the_end_of_its_last_unit(text, moment):
    assert parse_moment(text) == datetime.fromisoformat(moment).replace(microsecond=999_999)


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-01 23:59",
        "2027-03-01 23:59 PST",
        "2027-02-30 UTC",
        "03/01/2027 UTC",
        "2027-03-01 15:00 AM UTC",
        "2027-03-01 11.30 UTC",
        "2027-03-01 23:59 +05:99",
        "2027-03-01 23:59 America/Nowhere",
    ],
)
def test_an_unclear_deadline_is_refused(text):
    with pytest.raises(InputError, match="Write it as"):
        parse_moment(text)


def test_an_unknown_late_policy_is_refused():
    with pytest.raises(InputError, match="10% per day"):
        parse_late_policy("10 per day")


def test_the_template_adjusts_nobody():
    assert read(HEADER) == {}


CLEAN = f'{HEADER}alice,2 days,,-2.5,"Late, ""again"""\nJosé Ruiz,,45,,\n'
SEMICOLONS = (
    'student;extension;score;points;note\nalice;2 days;;-2,5;"Late, ""again"""\nJosé Ruiz;;45;;'
)
SAVED_AS = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "utf-16 with tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "utf-16-be": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "sep line": f"sep=|\n{SEMICOLONS.replace(';', '|')}".encode(),
    "title and blank rows": f"Homework 1, spring;;\n\n{SEMICOLONS}\n;;;;\n \n".encode(),
    "padded and reordered": (
        ' Note ,STUDENT\xa0,Points,Score,Extension,# by,\n "Late, ""again""" , ALICE ,\u22122.5,,'
        "2 Days,me\n,jose\u0301  ruiz,,45\n"
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_means_the_same_however_it_was_saved(form):
    assert read(SAVED_AS[form]) == {
        "alice": Adjustment(timedelta(days=2), None, -2.5, 'Late, "again"'),
        "jose": Adjustment(score=45),
    }


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_keeps_enough_to_be_saved_again(form):
    sheet = read_sheet(write("sheet.csv", SAVED_AS[form]), lambda row: "student" in row, "")
    assert sheet.filled(0, {}) == SAVED_AS[form]


@pytest.mark.parametrize(
    ("text", "extension"),
    [
        ("YES", "waived"),
        ("+36h", timedelta(hours=36)),
        ("1 week, 1.5 days", timedelta(days=8.5)),
        ("2027-03-04", at("2027-03-04 23:59")),
        ("2027-03-04 12:00 UTC", at("2027-03-04 04:00")),
        ("3/15/2027 5:00 PM", at("2027-03-15 17:00")),
        ("15/03/2027", at("2027-03-15")),
        ("04.03.2027", at("2027-03-04")),
        ("March 4, 2027", at("2027-03-04")),
        ("4-Mar-2027", at("2027-03-04")),
    ],
)
def test_forms_of_extension(text, extension):
    assert read(f'{HEADER}alice,"{text}"') == {"alice": Adjustment(extension)}


def test_students_by_id_or_key_or_as_the_grades_spell_them():
    found = read(f"{HEADER}19,,1\nsam-2,,2\n'=1+1,,0\nalice,no\n")
    assert {key: found[key].score for key in found} == {"sam-1": 1, "sam-2": 2, "1_1": 0}


def test_rows_for_one_student_are_merged():
    found = read(f"{HEADER}alice,yes,,,Ill\n17,yes,,3,Found a typo\n")
    assert found == {"alice": Adjustment("waived", None, 3, "Ill\nFound a typo")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("alcie,yes", 'Did you mean "alice"'),
        ("Sam Lee,yes", "sam-1, sam-2"),
        (",yes", 'no student ""'),
        ("alice,3/4/2027", "2027-03-04 or 2027-04-03"),
        ("alice,2", "not a full date"),
        ("alice,3/15/27", "not a full date"),
        ("alice,2026-03-04", "before the due date"),
        ('alice,,,"1,250"', "could be 1250"),
        ("alice,,nan", "not a number"),
        ("alice,,80%", "not a number"),
        ("alice,,85", "between 0 and 50"),
        ("alice,,-5", "between 0 and 50"),
        ("alice,,47,5", 'both "score" and "points"'),
        ("alice,,40\n17,,41", "an earlier row"),
        ("alice,,,2\nalice,,,2", "an earlier row"),
        ('alice,,,,"two\nlines"\nalice,,,,one, two', "under no heading"),
    ],
)
def test_nothing_is_guessed(rows, message):
    with pytest.raises(InputError, match=message) as caught:
        read(HEADER + rows)
    assert caught.value.problem.startswith(f"sheet.csv:{len(rows.splitlines()) + 1}: ")
    assert caught.value.remedy


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("alice,yes\n", "1: no header row"),
        ("student,extention\nalice,yes\n", 'Did you mean "extension"'),
        ("student,score,Score\n", "two columns"),
        (f'{HEADER}alice,,,,"oops\n18,yes\n', "2: a quotation mark is not closed"),
        (b"PK\x03\x04\x14\0\0\0", "is a workbook"),
        (b"student\n\x81\x00", "is not text"),
    ],
)
def test_a_broken_sheet_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_new_deadline_needs_a_zone_when_there_is_no_due_date():
    with pytest.raises(InputError, match=r"sheet\.csv:2: .* has no time zone"):
        read(f"{HEADER}alice,2027-03-04", replace(GAME, due=None))


def test_an_unknown_student_is_refused_without_a_list_of_the_class():
    with pytest.raises(InputError, match="no student") as refusal:
        read(f"{HEADER}nobody,yes")
    assert "alice" not in str(refusal.value)
