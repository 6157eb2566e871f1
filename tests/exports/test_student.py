"""`export student` gives out only what is named."""

import json
import zipfile
from pathlib import Path

import pytest

import letterproof
from exports.labs import HIDDEN, REFERENCE, SOLUTION, VISIBLE, export
from letterproof.model.errors import InputError
from letterproof.suite.discovery import load_suite
from samples import GREETER, GREETING, JAVA_GREETER
from support import c_source, cli, dialogue, need, suite_of, write


def test_only_what_is_named_leaves_and_all_of_it_is_listed():
    strays = ("handout-key.pdf", "handout.md~", "handout.tex", "data/words.txt~", "data/.git/HEAD")
    for name in (*strays, "handout.md", "data/words.txt", "data/.profile", "data/big.txt"):
        write(f"suite/{name}", "text")
    settings = "provide: [data, data/.profile]"
    suite_of(VISIBLE, HIDDEN | {"args": ["data/big.txt"]}, settings=settings)
    done = cli("export", "student", "suite", "--out", "course")
    files = {str(p.relative_to("course")) for p in Path("course").rglob("*") if p.is_file()}
    provided = {
        f"{top}/data/{n}" for top in ("provided", "suite") for n in ("words.txt", ".profile")
    }
    listed = {"check", "handout.md", "suite/assignment.yaml", "suite/cases.yaml", *provided}
    assert {name for name in files if not name.startswith(("tool/", ".letterproof/"))} == listed
    assert listed <= set(done.stdout.split())
    assert "data/.git/HEAD, data/big.txt, data/words.txt~" in done.stderr


def test_named_handouts_take_the_place_of_the_usual_ones():
    names, *_ = export("handouts: [check]", {"check": "A list", "handout.md": "For staff"})
    assert (Path("course/handouts/check").read_text(), "handout.md" in names) == ("A list", False)


def test_code_in_a_provided_folder_has_to_be_named():
    files = {"data/rates.py": "RATE = 2"}
    with pytest.raises(InputError, match=r"data/rates\.py is code"):
        export("provide: [data]", files)
    assert "provided/data/rates.py" in export("provide: [data, data/rates.py]", files)[0]


def test_a_file_that_is_kept_back_must_not_be_needed():
    files = {"ref.py": f"open('data/.rc')\n{SOLUTION}", "data/.rc": ""}
    with pytest.raises(InputError, match=r"need one of: data/\.rc"):
        export(REFERENCE + "provide: [data]", files)


REFUSES = dialogue("Number: ", "x", "That is no number, sir\n", hidden=True)


def test_leniency_tells_of_no_hidden_message():
    wordings = [("no  NUMBER", "not one"), ("Twice", "sir"), ("Twice", "Double"), ("Bye", "Ciao")]
    leniency = [{"forgive": "wording", "expected": a, "accept": b} for a, b in wordings]
    export(f"leniency: {json.dumps(['spacing', *leniency])}", {}, REFUSES)
    kept = load_suite("course/suite").assignment.leniency
    assert [each.name for each in kept] == ["spacing", '"Double" for "Twice"']


@pytest.mark.parametrize(
    "settings",
    ["manual: [{name: 'That is no number, sir', points: 1}]", "run: ./a 'That is no number, sir'"],
)
def test_no_other_setting_does_unless_the_handout_has_told_it(settings):
    with pytest.raises(InputError, match='holds "That is no number, sir"'):
        export(settings, {}, REFUSES)
    assert export(settings, {"handout.md": "Say: That is no number, sir"}, REFUSES)


def test_a_refusal_leaves_the_last_export_as_it_was():
    export(REFERENCE, {"handout.md": "Double it."})
    write("suite/handout.md", SOLUTION)
    done = cli("export", "student", "suite", "--out", "course")
    assert (done.returncode, "handout.md holds the solution" in done.stderr) == (2, True)
    assert Path("course/handout.md").read_text() == "Double it."


C_GREETER = c_source('char n[9]; printf("Name? "); scanf("%8s", n); printf("Hi %s\\n", n);')


@pytest.mark.slow_except("hi.*")
@pytest.mark.parametrize(
    ("name", "source"), [("hi.c", C_GREETER), ("hi.py", GREETER), ("Hi.java", JAVA_GREETER)]
)
def test_students_get_the_sample_without_its_source(name, source):
    need("javac")
    write(f"suite/{name}", source)
    suite_of(GREETING, settings=f"sample: {name}")
    done = cli("export", "student", "suite", "--out", "pack", "--sample")
    assert ("bytecode" in done.stderr) == (name != "hi.c")
    assert "Hi Bo" in cli(program=["pack/sample"], input="Bo\n").stdout
    assert letterproof.check("pack/suite").passed
    assert not list(Path("pack").rglob(name))
    if zipfile.is_zipfile("pack/sample"):
        with zipfile.ZipFile("pack/sample") as archive:
            assert not any(b"secret" in archive.read(member) for member in archive.namelist())
