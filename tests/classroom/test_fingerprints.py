"""Which code counts as a match."""

import re

from copying import ORIGINAL, OUT, invented, keys, similar
from letterproof.classroom.outputs import Work
from letterproof.classroom.similarity import find_similar
from support import ROOT

DISGUISED = "/* All my own work */\n" + re.sub(r"\broll\b", "die", ORIGINAL).replace("    ", "\t")


def test_a_disguised_copy_is_found_among_independent_solutions():
    others = {path.stem: path.read_text() for path in ROOT.glob("tests/solutions/right/*.c")}
    [pair] = similar({"ann": ORIGINAL, **others, "bob": {"src/x.c": DISGUISED.encode("utf-16")}})
    assert (pair.first, pair.second) == ("ann", "bob")
    assert 0.95 < pair.share <= 1
    assert (OUT / pair.page).is_file()


def test_a_student_is_not_paired_with_themself():
    assert similar({"ann": {"a.c": ORIGINAL, "b.c": ORIGINAL}, "bob": invented(1)}) == []


def test_code_that_the_whole_class_shares_is_not_a_match():
    students = {f"s{n}": ORIGINAL + invented(n, 3) for n in range(12)}
    assert keys(similar(students | {"copy": students["s3"]})) == [("s3", "copy")]


def test_odd_files_are_passed_over_in_silence(capfd, caplog, recwarn):
    odd = {"empty.c": "", "tiny.c": "x", "notes.txt": ORIGINAL, "a.out": b"\x7fELF\0\xff" * 99}
    odd["huge.c"] = ORIGINAL * 200
    assert similar({"ann": odd, "bob": odd, "cy": {}}) == []
    gone = {"gone": Work(files=("main.c",))}
    assert find_similar(OUT, gone, {}, {"gone": "Gone"}) == similar({}) == []
    assert (capfd.readouterr(), caplog.text, len(recwarn)) == (("", ""), "", 0)
