"""From grades back to the course system: the filled sheet and the feedback zip."""

import io
import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from letterproof.courses.gradebook import fill, read_gradebook
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.results import Entry, Handin, Roster
from support import c_source, cli, dialogue, suite_of, write

LAB = Assignment("Lab", Path(), points=50)
# <old|new> is a cell before and after.
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Lab (8),Current Score (2027),Final Score
,,,,,,Manual Posting,,
    Points Possible,,,,,10.00,50.00,(read only),(read only)
"Núñez, Ada",101,0042,ada,A,9.00,<|37.5>,90.00,15.00
"Bo ""B"", Li",102,0043,bo,A,,<|50>,,0.00
"Cy, Kim",103,0044,cy,A,,,,0.00
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (grade)","Feedback comments"
"Participant 101","Ada Núñez",ada@example.org,Submitted,<|37.5>,50.00,Yes,-,"Two
lines, ""quoted"" too"
"Participant 102","Li Bo",bo@example.org,Submitted,<""|"50">,50.00,Yes,-,
"Participant 103","Kim Cy",cy@example.org,"No submission",,50.00,Yes,-,
"""
GERMAN = """\
ID,"Vollständiger Name",Matrikelnummer,Status,Bewertung,Bestwertung,"Zuletzt geändert"
Teilnehmer/in101,"Ada Núñez",42,Abgegeben,<|"37,5">,"50,00",-
Teilnehmer/in102,"Li Bo",43,Abgegeben,<|50>,"50,00",-
"""
NAMES = {"101": "Ada Núñez", "102": "Li Bo"}
SCORES = {"101": 37.5, "102": 50}


def before(sheet):
    return re.sub(r"<(.*?)\|(.*?)>", r"\1", sheet)


def after(sheet):
    return re.sub(r"<(.*?)\|(.*?)>", r"\2", sheet)


def filled(sheet, scores=SCORES, layout="Canvas", column=None, empty=()):
    """The copy, and the students under each remark."""
    path = write("sheet.csv", sheet if isinstance(sheet, bytes) else before(sheet).encode())
    files = {"lab.c": Entry(Path("lab.c"))}
    handins = tuple(
        Handin(
            NAMES[key] if layout == "Moodle" else key,
            "" if layout == "plain" else key,
            key,
            {} if key in empty else files,
        )
        for key in scores
    )
    book = read_gradebook(path, Roster(layout, handins), LAB, column)
    remarks = fill(book, scores, Path("copy.csv"), {}, {}).remarks
    return Path("copy.csv").read_bytes(), {r.name: lines for r, lines in remarks.items() if lines}


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        filled(*arguments, **options)
    return f"{caught.value.problem}\n{caught.value.remedy}"


@pytest.mark.parametrize(
    ("layout", "sheet"),
    [
        ("Canvas", CANVAS),
        ("Canvas", "sep=;\n" + CANVAS.replace(",", ";").replace(".", ",")),
        ("Moodle", "Spring term\n\n" + MOODLE.replace(",", "\t").rstrip()),
        ("Canvas", CANVAS.replace("50.00", "0.00")),
        ("Canvas", CANVAS.replace("A,,<|50>,,0.00", "A<|,,50>")),
        ("Canvas", CANVAS.replace(",101,", ",101.0,")),
        ("Moodle", MOODLE),
        ("Moodle", GERMAN),
    ],
    ids=["canvas", "semicolons", "tabs", "bonus", "short row", "pandas", "moodle", "translated"],
)
@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\r")],
)
def test_only_the_grades_change(layout, sheet, encoding, end):
    sheet = sheet.replace("\n", end)
    copy, _ = filled(before(sheet).encode(encoding), layout=layout)
    assert copy == after(sheet).encode(encoding)


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "Šťastný"), ("cp932", "佐々木")])
def test_other_code_pages_pass_through(encoding, name):
    sheet = CANVAS.replace("Núñez", name)
    assert filled(before(sheet).encode(encoding))[0] == after(sheet).encode(encoding)


def test_a_huge_cell_is_read():
    sheet = MOODLE.replace("Two", "x" * 200_000)
    assert filled(sheet, layout="Moodle")[0] == after(sheet).encode()


def test_who_is_left_alone_and_who_is_listed():
    sheet = """\
LastName,FirstName,ID,Section,Lab (8)
Points Possible,,,,50
Excused,E,1,A,EX
Absent,A,2,A,
Error,R,3,A,12
Empty,M,4,A,
Regraded,G,5,A,<20.00|55>
Same,S,6,A,50.00
Wrong,W,7,A,<|0>
Granted,P,8,A,<|5>
"""
    scores = {"1": 50, "3": None, "4": 0, "5": 55, "6": 50, "7": 0, "8": 5, "9": 50}
    copy, remarks = filled(sheet, scores, empty=("4", "8"))
    assert copy == after(sheet).encode()
    assert remarks == {
        "EXCUSED": ["Excused, E (1): EX"],
        "NOTHING": ["Absent, A (2)", "Empty, M (4)"],
        "NO_SCORE": ["Error, R (3)"],
        "REPLACED": ["Regraded, G (5): 20.00 -> 55"],
        "NO_ROW": ["9 (9)"],
    }


def test_moodle_gets_no_grade_above_its_maximum():
    copy, remarks = filled(MOODLE, SCORES | {"102": 55}, "Moodle")
    assert (copy, remarks["CAPPED"]) == (after(MOODLE).encode(), ["Li Bo (102): 55 -> 50"])


def test_a_moodle_group_is_not_the_participant_with_its_id():
    handins = (Handin("Ada Núñez", "101", "ada"), Handin("Group B", "102", "group"))
    path = write("sheet.csv", before(MOODLE).encode())
    book = read_gradebook(path, Roster("Moodle", handins), LAB, None)
    assert [(handin.key, rows) for handin, rows in book.unmatched] == [("group", [])]


def test_plain_folders_match_any_id_but_other_systems_only_the_institutions():
    assert filled(CANVAS, {"ada": 37.5, "102": 50}, "plain")[0] == after(CANVAS).encode()
    copy, remarks = filled(CANVAS, {"0042": 37.5, "bo": 50, "103": 1}, "Gradescope")
    assert (copy, remarks["NO_ROW"]) == (after(CANVAS).encode(), ["103 (103)"])
    copy, remarks = filled(CANVAS, {"ada": 1, "101": 2}, "plain")
    assert (copy, remarks["SEVERAL"]) == (before(CANVAS).encode(), ["Núñez, Ada (101)"])


def test_an_ambiguous_column_names_the_candidates_and_the_flag():
    sheet = CANVAS.replace("Lab (8)", "Lab 2 (8)")
    assert refusal(sheet).splitlines()[-3:] == [
        "Pick one:",
        '--column "Quiz (7)"',
        '--column "Lab 2 (8)"',
    ]
    for name in ("Lab 2 (8)", "lab 2", "8"):
        assert filled(sheet, column=name)[0] == after(sheet).encode()


@pytest.mark.parametrize(
    ("sheet", "options", "words"),
    [
        (CANVAS, {"column": "Quiz"}, "out of 10.00, and the assignment 50"),
        (CANVAS, {"column": "Current Score"}, "no column that takes grades"),
        (CANVAS, {"layout": "Moodle"}, "is from Canvas, but the class is from Moodle"),
        (CANVAS, {"scores": {"9": 1}}, "no student in the class"),
        (CANVAS.replace("103", "1.03E+14"), {}, "not a Canvas ID"),
        (CANVAS.replace("cy,A", "cy,A,B"), {}, ":6: this row has more cells"),
        (CANVAS.replace("Points Possible", ""), {}, "Points Possible"),
        (MOODLE.replace("50.00", "100.00"), {"layout": "Moodle"}, "out of 100.00, and"),
        (MOODLE.replace("Maximum Grade", "Scale").replace("50.00", "Fair"), {}, "in points"),
        ("a,b,c,d,e\n1,2,3,4,5\n", {}, "not a grade sheet from"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_sheet_that_could_give_a_wrong_grade_is_refused(sheet, options, words):
    assert words in refusal(sheet, **options)


DOUBLE = 'int n; printf("n? "); scanf("%d", &n); printf("%d\\n", 2 * n);'
RIGHT = c_source(DOUBLE).encode()
WRONG = c_source(DOUBLE + 'if (n == 3) puts("*/ /* \\\\");').encode()


def grade(download, *flags, status=0):
    cases = [dialogue("n? ", str(n), f"{2 * n}\n", name=f"Twice {n}") for n in (1, 2, 3)]
    cases.append(dialogue("n? ", "48613", "97226\n", name="Twice 48613", hidden=True))
    suite_of(*cases, settings="name: Lab\nsubmit: [lab.c]\npoints: 50")
    Path("class.zip").write_bytes(zipped(download))
    done = cli("grade", "suite", "class.zip", "--out", "out", *flags)
    assert done.returncode == status, done.stderr
    return done


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_from_a_canvas_download_to_both_uploads():
    download = {
        "núñezada_101_9001_lab-1.c": WRONG,
        "boli_102_9002_work.zip": zipped({"lab.c": RIGHT}),
        "doedi_104_9003_lab.pdf": b"%PDF",
    }
    sheet = write("sheet.csv", before(CANVAS).encode())
    said = grade(download, "--gradebook", sheet).stdout
    assert Path("out/gradebook-filled.csv").read_bytes() == after(CANVAS).encode()
    assert sheet.read_bytes() == before(CANVAS).encode()
    assert '2 grades in the column "Lab (8)"' in said
    assert "left as they were:\n  Cy, Kim (103)\n" in said
    assert "not in the gradebook:\n  doedi (104)\n" in said
    assert "source file:\n  doedi\n" in said
    with ZipFile("out/canvas-feedback.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert set(files) == set(list(download)[:2])
    source = files["núñezada_101_9001_lab-1.c"]
    assert source.endswith(b" */\n" + WRONG)
    assert b"Score: 37.5/50" in source and b"48613" not in source
    subprocess.run(["gcc", "-Werror=comment", write("back.c", source)], check=True)
    with ZipFile(io.BytesIO(files["boli_102_9002_work.zip"])) as archive:
        assert b"Score: 50/50" in archive.read("feedback.txt")
    refused = grade(download, "--gradebook", "out/gradebook-filled.csv", status=2)
    assert "overwritten" in refused.stderr
    grade(download)
    assert not Path("out/gradebook-filled.csv").exists()


def test_from_a_moodle_download_to_its_worksheet():
    download = {
        "Ada Núñez_101_assignsubmission_file/lab.c": WRONG,
        "Li Bo_102_assignsubmission_file/lab.c": RIGHT,
    }
    sheet = write("sheet.csv", before(MOODLE).encode())
    assert "no student" in grade(download, "--gradebook", sheet, "--layout=plain", status=2).stderr
    assert not Path("out").exists()
    grade(download, "--gradebook", sheet, "--layout", "moodle")
    assert Path("out/gradebook-filled.csv").read_bytes() == after(MOODLE).encode()
    assert not Path("out/canvas-feedback.zip").exists()
