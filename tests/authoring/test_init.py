"""`init`, and the `sample` key that it writes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import letterproof
from letterproof.languages import named_by, paths_in
from letterproof.model.files import File
from letterproof.suite.discovery import load_suite
from samples import GREETER, GREETING, JAVA_GREETER, lab_from, recorded
from support import RIGHT, check_json, cli, compiled, dialogue, need, suite_of, write


def test_a_sample_serves_wherever_a_reference_does():
    write("suite/sample/hi.py", GREETER)
    write("suite/sample/config.yaml", "not: a transcript")
    suite_of(GREETING, settings="sample: sample")
    result = letterproof.check("suite")
    assert (result.passed, result.sandbox != "none") == (True, True)
    assert "Hi Bo" in cli("run", "suite", input="Bo\n").stdout
    wrong = write("class/bo.py", GREETER.replace("Hi", "Ho"))
    assert check_json("suite", wrong, "--shrink")["shortest_input"] == ["Al"]
    assert cli("strength", "suite").returncode == 0
    assert "1 passed" in cli("suite", program=(sys.executable, "-m", "pytest")).stdout
    assert cli("init", "copy", "--from", "suite").returncode == 0
    assert cli("grade", "suite", "class", "--out", "out").returncode == 0
    write("suite/sample/hi.py", GREETER.replace("Hi", "Hello"))
    assert "sample fails its own suite" in cli("grade", "suite", "class", "--out", "out").stderr
    assert "1 case updated" in cli("update", "suite", "--yes").stdout
    shutil.rmtree("suite")
    assert letterproof.check("copy").passed


def test_each_part_has_its_own_sample():
    write("lab/assignment.yaml", "parts: [a, b]")
    for part in "ab":
        write(f"lab/{part}/{part}.py", GREETER)
        suite_of(GREETING, settings=f"sample: {part}.py\nsubmit: [{part}.py]", folder=f"lab/{part}")
    assert letterproof.check("lab").score == 200


def test_a_submission_cannot_read_a_sample_in_a_readable_folder():
    sample, canary = write("shared/hi.py", GREETER).resolve(), write("shared/canary", "x").resolve()
    case = dialogue("True False\n")
    suite_of(case, settings="sample: ../shared/hi.py\nreadable: [../shared]")
    source = f"""
        def reads(path):
            try:
                return bool(open(path).read())
            except OSError:
                return False
        print(reads({str(canary)!r}), reads({str(sample)!r}))
    """
    assert letterproof.check("suite", write("peek.py", source)).passed


def test_init_finds_the_data_and_the_world_and_stands_alone():
    for name in ("words.txt", "out.txt", "private.txt"):
        write(f"work/{name}", "a b c")
    source = """
        import os, random, sys, time
        time.sleep(30)
        print(sys.argv[0], sorted(os.listdir()), random.random(), open("words.txt").read())
        open("out.txt", "w").write(input())
    """
    assignment = lab_from("work/game.py", source)
    assert (assignment.submit, list(assignment.provide)) == (("game.py",), ["words.txt"])
    shutil.rmtree("work")
    case = recorded("x\n", "--seed", "7", "--points", "2.5")
    assert (case.seed, case.points, case.creates) == (7, 2.5, {"out.txt": b"x"})
    assert letterproof.check("lab", write("game.py", source)).score == 100


def test_only_what_is_built_is_asked_for():
    write("work/main.c", '#include "inc/a.h"\nint main(void) { return a(); }')
    write("work/a.c", '#include "a.inc"')
    write("work/a.inc", "int a(void) { return 0; }")
    write("work/test_a.c", "int main(void) { return 1; }")
    write("work/inc/a.h", "int a(void);")
    write("work/inc/old.h", "")
    cli("init", "lab", "--sample", "work")
    assignment = load_suite("lab", may_be_empty=True).assignment
    assert (assignment.submit, assignment.provide) == (("a.c", "a.inc", "inc/a.h", "main.c"), {})


def test_only_the_modules_in_use_are_asked_for():
    write("work/main.py", "from shapes import circle\nimport util")
    for name in ("shapes/__init__.py", "shapes/circle.py", "util.py", "old.py"):
        write(f"work/{name}", "pass")
    assert "also needs work/util.py" in cli("init", "lab", "--sample", "work/main.py").stderr
    cli("init", "lab", "--sample", "work")
    asked = load_suite("lab", may_be_empty=True).assignment.submit
    assert asked == ("main.py", "shapes/__init__.py", "shapes/circle.py", "util.py")


def test_data_is_found_by_name_by_pieces_and_by_folder():
    source = b"""open(os.path.join("data", "a.txt")); f("it's", './b.txt'); g(f"levels/{n}.txt")"""
    names = ["data/a.txt", "data/notes.txt", "b.txt", "levels/1.txt", "README"]
    found = named_by(paths_in({"m.py": File(source)}), names)
    assert found == ["b.txt", "data/a.txt", "levels/1.txt"]


@pytest.mark.slow_except("java Hi")
@pytest.mark.parametrize("command", ["java Hi", "java -cp . Hi"])
def test_a_class_path_holds_from_the_suites_folder(command):
    need("javac")
    subprocess.run(["javac", write("Hi.java", JAVA_GREETER)], check=True)
    cli("init", "lab", "--", *command.split())
    assert recorded("Al\n").steps[1].output == b"Hi Al\n"


@pytest.mark.slow
def test_init_adopts_the_built_in_suite_to_a_real_sample():
    sample = RIGHT.read_text().replace("Roll must be between 1 and 6.", "Bad roll!")
    sample = sample.replace("return 1;", 'for (;;) puts("what? what? what? what? what? what?");')
    done = cli("init", "mine", "--from", "cootie", "--", compiled(sample, "sample"))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Bring the handout up to date" in done.stdout and "Dropped the ungraded" in done.stdout
    assert letterproof.check("mine").passed
    assert not letterproof.check("mine", RIGHT).passed
    assert cli("init", "mine", "--from", "cootie").returncode == 2


def test_every_commented_setting_of_init_is_valid():
    cli("init", "lab", "--", sys.executable)
    write("lab/data.txt", "")
    lines = Path("lab/assignment.yaml").read_text().splitlines(keepends=True)[1:]
    write(
        "lab/assignment.yaml",
        "".join(s[2:] if s[2:3].islower() and s[0] == "#" else s for s in lines),
    )
    assert len(load_suite("lab", may_be_empty=True).assignment.rules) == 2


def schema_of(file):
    first = Path(file).read_text().splitlines()[0]
    path = first.removeprefix("# yaml-language-server: $schema=")
    return json.loads((Path(file).parent / path).read_bytes())["title"]


def test_editors_find_the_schemas_and_nothing_else_does():
    lab_from("hi.py", GREETER)
    write("pairs/1.in", b"Bo\n")
    write("pairs/1.out", b"Name? Hi Bo\n")
    assert cli("record", "lab/more/a.yaml", input="Al\n").returncode == 0
    assert [cli("import", "pairs", "--out", "lab").returncode for _ in range(2)] == [0, 0]
    assert cli("init", "copy", "--from", "lab").returncode == 0
    for suite in ("lab", "copy"):
        assert schema_of(f"{suite}/assignment.yaml") == "letterproof assignment.yaml"
        assert schema_of(f"{suite}/more/a.yaml") == schema_of(f"{suite}/1.yaml")
        assert schema_of(f"{suite}/1.yaml") == "letterproof transcript"
        assert [case.verdict for case in letterproof.check(suite).cases] == ["pass", "pass"]
    done = cli("export", "student", "lab", "--out", "course")
    assert (done.returncode, "schema.json" in done.stdout) == (0, False)


def test_a_part_keeps_what_it_inherited():
    write("lab/assignment.yaml", "parts: [dice]\nseed: 3\nrules: [no-globals]\n")
    write("lab/dice/assignment.yaml", "sample: own.py\npoints: 7\n")
    write("lab/dice/own.py", "import random\nprint(random.random())\n")
    write("lab/dice/a.yaml", json.dumps(dialogue("0.23796462709189137\n")))
    assert cli("init", "copy", "--from", "lab/dice").returncode == 0
    assert check_json("copy")["score"] == 7
    assert [rule.name for rule in load_suite("copy").assignment.rules] == ["no-globals"]


def test_a_copy_never_changes_the_assignment_above_it():
    write("cases/a.yaml", "steps: [{output: old}]")
    above = write("lab/assignment.yaml", "reference: cat\n")
    assert cli("init", "lab/copy", "--from", "cases", "--", "printf", "new").returncode == 0
    assert above.read_text() == "reference: cat\n"
    assert letterproof.check("lab/copy").passed


def test_a_copy_drops_only_the_ungraded_cases_that_end_early():
    early = dialogue("new", "a", "b", graded=False)
    suite_of(dialogue("old", name="kept"), early)
    write("suite/alone.yaml", json.dumps(early))
    done = cli("init", "copy", "--from", "suite", "--", "printf", "new")
    assert (done.returncode, done.stdout.count("Dropped")) == (0, 2)
    assert [case.name for case in load_suite("copy").transcripts] == ["kept"]
    assert letterproof.check("copy").passed


def test_each_part_of_a_copy_gets_its_own_program():
    write("lab/assignment.yaml", "parts: [a, b]")
    write("lab/a/hi.py", GREETER)
    suite_of(GREETING, settings="sample: hi.py", folder="lab/a")
    suite_of(dialogue("b"), settings="reference: printf b", folder="lab/b")
    assert cli("init", "copy", "--from", "lab").returncode == 0
    shutil.rmtree("lab")
    assert letterproof.check("copy").score == 200


def test_headers_beside_the_sample_are_found_however_they_are_included():
    write("work/a.h", '#include <b.h>\n#include "c.h"')
    write("work/b.h", '#pragma once\n#include "b.h"\n#define B 0')
    write("work/c.h", "#define C 0")
    source = "#include <a.h>\n#include <stdio.h>\nint main(void) { return B + C; }"
    assert sorted(lab_from("work/main.c", source).provide) == ["a.h", "b.h", "c.h"]
    assert cli("init", "whole", "--sample", "work").returncode == 0


def test_a_copy_holds_its_reference_and_all_that_it_needs():
    main = "import os, sys; from tools import text; print(text.read(), os.listdir('data'), end='')"
    write("old/code/ref.py", main)
    write("old/code/tools/text.py", "def read(): return open(__file__[:-7] + 'hi.txt').read()")
    write("old/code/tools/hi.txt", b"Hi")
    write("old/code/private.txt", "")
    write("old/data/a.txt", "")
    settings = "reference: python3 ../code/ref.py\nprovide: [../data]"
    suite_of(dialogue("Hi ['a.txt']"), settings=settings, folder="old/lab")
    assert cli("init", "copy", "--from", "old/lab").returncode == 0
    shutil.rmtree("old")
    assert letterproof.check("copy").passed
    assert not list(Path("copy").rglob("private.txt"))


@pytest.mark.parametrize(("data", "above"), [("../data", ""), ("data", "parts: [lab]")])
def test_a_copy_gives_students_no_more_than_its_original(data, above):
    for name in ("a.txt", "a.txt~"):
        write(f"old/lab/{data}/{name}", "")
    write("old/assignment.yaml", above)
    write("old/lab/task.md", "")
    suite_of(GREETING, settings=f"provide: [{data}]\nhandouts: [task.md]", folder="old/lab")
    assert cli("init", "copy", "--from", "old/lab").returncode == 0
    listed = cli("export", "student", "copy", "--out", "course").stdout.split()
    given = [name for name in listed if name.startswith(("provided/", "handouts/"))]
    assert given == ["handouts/task.md", "provided/data/a.txt"]


def test_a_copy_of_a_built_in_suite_names_no_path_of_ours():
    assert cli("init", "copy", "--from", "sum15").returncode == 0
    copy = load_suite("copy")
    assert copy.assignment.reference == ("python3", "sample/terminal.py")
    assert cli("check", "copy", "--case", copy.transcripts[0].name).returncode == 0


@pytest.mark.slow
def test_a_copy_holds_the_classes_of_its_reference():
    need("javac")
    subprocess.run(["javac", "-d", "old/classes", write("Hi.java", JAVA_GREETER)], check=True)
    suite_of(GREETING, settings="reference: java -cp classes Hi", folder="old")
    assert cli("init", "copy", "--from", "old").returncode == 0
    shutil.rmtree("old")
    assert letterproof.check("copy").passed
