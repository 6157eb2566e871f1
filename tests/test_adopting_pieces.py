"""`init --from` a piece of a rubric, and `import` of files from Windows."""

import json
from pathlib import Path

import pytest

from letterproof.suite.discovery import load_suite
from support import check_json, cli, dialogue, write

GROUPED = """\
sample: own.py
points: 20
groups:
  - {name: Small, cases: ["small/*"], points: 2}
  - {name: Big, cases: ["big/*"], points: 18}
rules: [no-globals: {deduct: 5}]
"""


@pytest.mark.parametrize("piece", ["small", "small/a.yaml"])
def test_some_groups_keep_their_points_and_take_a_new_sample(piece):
    write("lab/assignment.yaml", GROUPED)
    write("lab/own.py", "print('old')\n")
    write("lab/small/a.yaml", json.dumps(dialogue("old\n")))
    write("lab/big/b.yaml", json.dumps(dialogue("old\n")))
    new = write("new.py", "print('new')\n")
    done = cli("init", "copy", "--from", f"lab/{piece}", "--sample", new)
    assert done.returncode == 0, done.stderr
    result = check_json("copy", new)
    assert (result["score"], result["max_score"]) == (2, 2)


def test_a_part_keeps_what_it_inherited():
    write("lab/assignment.yaml", "parts: [dice]\nseed: 3\nrules: [no-globals]\n")
    write("lab/dice/assignment.yaml", "sample: own.py\npoints: 7\n")
    write("lab/dice/own.py", "import random\nprint(random.random())\n")
    write("lab/dice/a.yaml", json.dumps(dialogue("0.23796462709189137\n")))
    assert cli("init", "copy", "--from", "lab/dice").returncode == 0
    assert check_json("copy")["score"] == 7
    assert [rule.name for rule in load_suite("copy").assignment.rules] == ["no-globals"]


def test_importing_again_from_windows_replaces_only_what_import_wrote():
    write("pairs/1.in", b"\xef\xbb\xbfabc\r\n")
    write("pairs/1.out", "3\r\n".encode("utf-16"))
    assert "--from-windows" in cli("import", "pairs", "--out", "lab").stderr
    done = cli("import", "pairs", "--out", "lab", "--from-windows")
    assert (done.returncode, done.stderr) == (0, "")
    [step] = load_suite("lab").transcripts[0].steps
    assert (step.input, step.output) == (b"abc\n", b"3\n")
    write("lab/1.yaml", "mine")
    assert cli("import", "pairs", "--out", "lab", "--from-windows").returncode == 2
    assert Path("lab/1.yaml").read_text() == "mine"
