"""The files in the --out folder."""

import json
import os
import shutil
import tracemalloc
from pathlib import Path
from unittest.mock import ANY

import pytest

from grading import CASES, DOUBLE, SETTINGS, grade, hand_in, rows, scores
from letterproof.classroom.outputs import write_feedback_zip
from letterproof.model.assignment import Assignment
from letterproof.model.results import Entry, Handin
from support import MISSING_SPACE, RIGHT, ROOT, dialogue, suite_of, write


@pytest.mark.slow
def test_the_outputs_of_a_small_cootie_class():
    write("class/ada/cooties.c", RIGHT.read_bytes())
    write("class/=1+1/cooties.c", MISSING_SPACE.read_bytes())
    write("class/bo.c", b"int turns;\n" + RIGHT.read_bytes())
    write("class/cy/cootie.c", RIGHT.read_bytes())
    write("class/di/cooties.c", "")
    Path("class/ed").mkdir()
    assert "out/index.html" in grade(suite="cootie").stdout
    assert scores() == {"'=1+1": "0", "ada": "50", "bo": "0", "cy": "0", "di": "0", "ed": "0"}
    reasons = {student: row["reason"] for student, row in rows().items()}
    assert "no-globals" in reasons["bo"]
    assert "cooties.c is missing" in reasons["cy"]
    assert "empty" in reasons["di"]
    results = json.loads(Path("out/results.json").read_text())
    bo = next(entry for entry in results["submissions"] if entry["student"] == "bo")
    assert (results["format"], bo["id"], bo["sandbox"] != "none") == (1, "", True)
    assert {case["verdict"] for case in bo["cases"]} == {"pass", "skipped"}
    assert "turns" in Path("out/feedback/bo.txt").read_text()
    assert Path("out/submissions/bo/cooties.c").read_bytes().startswith(b"int turns;")


def test_a_hidden_case_leaks_into_no_feedback(tmp_path):
    secret = dialogue("n? ", "48613", "97226\n", name="Twice 48613", hidden=True)
    suite_of(CASES[0], secret, CASES[1], settings=SETTINGS)
    hand_in("echo", DOUBLE + 'fprintf(stderr, "%d", n); if (n > 99) abort();')
    note = 'FILE *f = fopen("note", "a+"); fprintf(f, "%d", n); fclose(f); system("cat note");'
    hand_in("hoarder", DOUBLE + note)
    hand_in("includer", "", f'#include "{tmp_path}/suite/cases.yaml"\n')
    grade(explain=True)
    feedback = "".join(path.read_text() for path in Path("out/feedback").iterdir())
    assert "Hidden case" in feedback
    assert not any(word in feedback for word in ("48613", "97226", "SIGABRT"))
    assert "48613" in Path("out/results.json").read_text()


def test_a_folder_that_is_not_ours_is_not_overwritten():
    suite_of(*CASES)
    hand_in("ada", DOUBLE)
    write("out/grades.csv", "mine")
    assert "--out" in grade(status=2).stderr
    assert Path("out/grades.csv").read_text() == "mine"


def set_aside():
    found = (path for path in Path("out/edited-copies").rglob("*") if path.is_file())
    return {path.name: path.read_text() for path in found}


def test_no_edit_in_the_folder_is_erased():
    suite_of(CASES[0])
    for name in ("ada", "left", "again"):
        hand_in(name, DOUBLE)
    grade()
    edited = ("grades.csv", "gradebook-filled.csv", "feedback/ada.txt", "feedback/left.txt")
    edited += ("submissions/left/twice.c", "submissions/again/.notes")
    for name in edited:
        write(f"out/{name}", name)
    shutil.rmtree("class/left")
    hand_in("again", DOUBLE + "return 0;")
    said = grade().stderr
    assert "The edits to grades.csv and 3 other files" in said and "left is not in" in said
    assert set_aside() == {Path(name).name: name for name in edited} | {"twice.c": ANY}
    assert next(Path("out/edited-copies").glob("left-*/twice.c")).read_text() in edited
    assert scores() == {"ada": "100", "again": "100"}
    shutil.rmtree("out/edited-copies")
    shutil.rmtree("class/again")
    hand_in("ada", "")
    assert ("edit" in grade().stderr, set_aside()) == (False, {})
    assert "overwritten" in grade("--adjustments", "out/grades.csv", status=2).stderr


def test_an_edit_in_the_folder_of_an_earlier_release_is_kept():
    shutil.copytree(ROOT / "tests/released/0.1.0/strict-c", ".", dirs_exist_ok=True)
    write("out/submissions/right/days.c", "mine")
    write("out/feedback/right.txt", "mine")
    grade()
    assert [name for name, text in sorted(set_aside().items()) if text == "mine"] == [
        "days.c",
        "right.txt",
    ]


@pytest.mark.slow
def test_the_feedback_zip_of_3000_students_is_written_in_little_memory():
    source = write("lab.c", os.urandom(10_000).hex())
    handins = []
    for number in range(3000):
        path = Path.cwd() / f"s_{number}_{number}_lab.c"
        os.link(source, path)
        write(f"out/feedback/{number}.txt", b"Score: 50/50\n")
        handins.append(Handin("s", str(number), str(number), {"lab.c": Entry(path, size=20_000)}))
    tracemalloc.start()
    try:
        left_out = write_feedback_zip(Path("out"), handins, Assignment("Lab", Path()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert left_out == []
    assert peak < 10_000_000 < Path("out/canvas-feedback.zip").stat().st_size / 3
