"""Manual marks in adjustments.csv, several sheets, and the flags that `grade` remembers."""

import csv
import errno
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from letterproof.courses.adjustments import blank_sheet, read_adjustments
from letterproof.model.assignment import Assignment, ManualItem
from letterproof.model.errors import InputError
from letterproof.model.files import replacing
from letterproof.model.ledger import Adjustment
from letterproof.model.results import Handin, Roster
from support import cli, dialogue, suite_of, write

LAB = Assignment("Lab", Path(), points=50, manual=(ManualItem("Style", 5), ManualItem("A, B", 2)))
CLASS = Roster(
    "plain",
    (
        Handin("José", "18", "jose"),
        Handin("Sam Lee", "19", "sam-1"),
        Handin("Sam Lee", "020", "sam-2"),
        Handin("=1+1", "", "1_1"),
    ),
)


def read(*contents, roster=CLASS, assignment=LAB):
    encoded = (text.encode() if isinstance(text, str) else text for text in contents)
    paths = [write(f"{number}.csv", content) for number, content in enumerate(encoded, 1)]
    return read_adjustments(paths, roster, assignment)


def test_rows_and_sheets_combine():
    first = "student,style,note\nJosé,4.5,Tidy\n19,0\nleft the course,,\n"
    second = 'student;"A, B";Style;note;extension\n18;2;4,5;Tidy\njose;;;Ill;yes\n'
    assert read(first, second).by_student == {
        "jose": Adjustment("waived", note="Tidy\nIll", marks={"Style": 4.5, "A, B": 2}),
        "sam-1": Adjustment(marks={"Style": 0}),
    }


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("student,Style\n\n18,3", '2.csv:3: an earlier row, 1.csv:2, also fills in "Style"'),
        ("student,score\n18,57", r'(?s)"score" \(2.csv:2\).*"points" \(1.csv:2\)'),
        ("student,Style\n19,5.5", '2.csv:2: 5.5 under "Style" is not between 0 and 5'),
        ("student,Style\n19,-1", "2.csv:2: .* between 0 and 5"),
        ("student,score\n19,58", "between 0 and 57"),
        ("student,Stlye", '(?s)2.csv:1: .*Did you mean "Style"'),
        ("student,Style (5)", 'Did you mean "Style"'),
        ("student,notes", 'Did you mean "note"'),
    ],
)
def test_an_error_names_the_places(second, message):
    with pytest.raises(InputError, match=message):
        read("student,Style,points\nJosé,4,1", second)


@pytest.mark.parametrize("heading", ["Email", "Student ID", "Section", "Name"])
def test_an_extra_column_gets_a_warning(heading):
    found = read(f"student,{heading},# by,score\n18,x,me,3")
    assert found.by_student == {"jose": Adjustment(score=3)}
    assert [w.partition(" is not")[0] for w in found.warnings] == [
        f'1.csv:1: the column "{heading}"'
    ]


def test_a_manual_item_cannot_take_one_of_our_columns():
    with pytest.raises(InputError, match="another name"):
        read("student\n", assignment=replace(LAB, manual=(ManualItem("Note", 1),)))


def test_a_new_sheet_lists_the_class():
    content = blank_sheet(CLASS, LAB)
    assert content.decode("utf-8-sig").splitlines() == [
        'student,extension,score,points,note,Style,"A, B"',
        *(f"{name},,,,,," for name in ("José", "19", "'020", "'=1+1")),
    ]
    assert read(content).by_student == {}


def test_with_no_manual_items_a_new_sheet_has_only_its_header():
    assert blank_sheet(CLASS, replace(LAB, manual=())) == b"student,extension,score,points,note\n"


@given(st.lists(st.text("aA0 ,;\"'=\n\t\u200bé", min_size=1, max_size=4), max_size=4))
def test_every_listed_student_is_read_back_as_themselves(names):
    roster = Roster("plain", tuple(Handin(n, key=f"key{i}") for i, n in enumerate(names)))
    header, *rows = blank_sheet(roster, LAB).decode("utf-8-sig").splitlines()
    marked = [header, *(f"{row[:-1]}{mark}," for mark, row in enumerate(rows))]
    found = read("\n".join(marked), roster=roster).by_student
    assert {k: a.marks["Style"] for k, a in found.items()} == {
        f"key{i}": i for i in range(len(names))
    }


def grade(*flags, settings="", status=0):
    """What was said, and the scores."""
    suite_of(dialogue("hi\n"), settings=f"name: Lab\npoints: 10\n{settings}")
    done = cli("grade", "suite", "class", "--out", "out", "--jobs", 1, *flags)
    assert done.returncode == status, done.stderr
    with open("out/grades.csv", encoding="utf-8-sig") as file:
        return done.stdout + done.stderr, [row["score"] for row in csv.DictReader(file)]


def hand_in(*names):
    for name in names:
        write(f"class/{name}", "print('hi')\n")


def test_a_half_marked_grade_stays_out_of_the_gradebook():
    hand_in("ann_101_9001_lab.py", "bo_102_9002_lab.py")
    write("book.csv", b"Student,ID,Lab (8)\nPoints Possible,,15\nAnn,101,\nBo,102,\n")
    settings = "manual: [{name: Style, points: 5}]"
    grade(settings=settings)
    sheet = Path("out/adjustments.csv")
    sheet.write_text(sheet.read_text().replace("ann,,,,,", "ann,,,,,4"))
    said, scores = grade("--gradebook", "book.csv", settings=settings)
    assert scores == ["14", "10"]
    assert "Not fully marked; left as they were:\n  Bo (102)" in said
    assert Path("out/gradebook-filled.csv").read_text().endswith("Ann,101,14\nBo,102,\n")


def test_several_sheets_are_remembered_until_forgotten():
    hand_in("ann.py", "bo.py")
    write("a.csv", "student,score,email\nann,1,x\n")
    write("b.csv", "student,points\nbo,-2\n")
    write("out/adjustments.csv", "student,note\nann,Hello\n")
    said, scores = grade(*(f"--adjustments={name}" for name in ("a.csv", "b.csv", "./b.csv")))
    assert "out/adjustments.csv is not read" in said
    assert scores == grade()[1] == ["1", "8"]
    assert 'the column "email" is not read' in said
    os.remove("b.csv")
    assert "--forget" in grade(status=2)[0]
    assert grade("--forget")[1] == grade()[1] == ["10", "10"]


def test_due_and_late_are_remembered_until_the_assignment_changes():
    hand_in("Lab_ann_attempt_2027-03-02-10-00-00_lab.py")
    assert grade("--due", "2027-03-01 UTC", "--late", "20%")[1] == ["8"]
    said, scores = grade()
    assert scores == ["8"] and '--late "20%" from an earlier run still applies' in said
    said, scores = grade(settings="late: 50%")
    assert scores == ["5"] and '"late" in assignment.yaml changed' in said
    assert grade()[1] == ["0"]
    assert grade("--forget")[1] == ["10"]


def test_a_canvas_download_is_late_by_its_marks_alone():
    hand_in("ann_101_9001_lab.py", "bo_LATE_102_9002_lab.py")
    assert "--file-times" not in grade("--due", "2020-03-01 UTC")[0]
    said, scores = grade("--file-times")
    assert scores == ["10", "0"] and "own marks" in said


def test_a_full_disk_is_named():
    with (
        pytest.raises(OSError, match=r"out/grades\.csv"),
        replacing(Path("out/grades.csv")),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
