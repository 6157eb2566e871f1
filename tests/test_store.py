"""A regrade runs only what no stored build or recording answers."""

import json
from pathlib import Path

import pytest

from letterproof.store import Store, packed, unpacked, user_cache
from support import cli, dialogue, suite_of, write

# Its exit status is free, and the clock in its file shows whether it ran again.
PROGRAM = """
import os, sys, time
word = input("Word: ")
print(word, end={end!r})
input("More: ")
open("ran", "w").write(str(time.time_ns()))
print({last})
"""
CASES = [dialogue("Word: ", word, f"{word}\nMore: ", "", "bye\n", name=word) for word in ("a", "b")]


def student(name, end="\n", last="'bye'"):
    write(f"class/{name}/main.py", PROGRAM.format(end=end, last=last))


def grade(*flags, env=None):
    done = cli("grade", "suite", "class", "--out", "out", "--jobs", 1, *flags, env=env)
    assert done.returncode == 0, done.stderr
    found = json.loads(Path("out/results.json").read_text())["submissions"]
    ran = int(done.stdout.partition(" run this time")[0].split()[-1])
    return ran, {each["student"]: each["score"] for each in found}


def stored_entries():
    runs = Store(Path("out/.letterproof/runs"))
    return {k: v for path in runs.folder.iterdir() for k, v in runs.get(path.name, dict).items()}


def test_points_names_comments_and_deductions_run_nothing():
    suite_of(*CASES, settings="rules: [forbidden-functions: {names: [gets], deduct: 1}]")
    student("right")
    student("spaced", end=" \n")
    student("aborts", last="os.abort()")
    write("class/unbuilt/main.c", "int main( {")
    assert grade() == (4, {"right": 100, "spaced": 0, "aborts": 0, "unbuilt": 0})
    renamed = [case | {"name": f"New {n}", "points": n + 1} for n, case in enumerate(CASES)]
    suite_of(
        *renamed,
        settings="# A comment\nname: Lab\npoints: 40\nrules: [forbidden-functions: [gets]]",
    )
    assert grade() == (0, {"right": 40, "spaced": 0, "aborts": 0, "unbuilt": 0})
    assert "New 0" in Path("out/feedback/spaced.txt").read_text()
    assert grade("--fresh")[0] == 4


def test_new_leniency_runs_nothing():
    suite_of(*CASES)
    student("right")
    student("spaced in a", end=" \n")
    write(
        "class/spaced in a/main.py",
        PROGRAM.replace("{end!r}", "' \\n' if word == 'a' else '\\n'").format(last="'bye'"),
    )
    student("wrong at the end", last="'ciao'")
    student("wrong behind it", end=" \n", last="'ciao'")
    assert grade()[1]["spaced in a"] == 50
    before = stored_entries()
    suite_of(*CASES, settings="leniency: [trailing-spaces]")
    scores = {"right": 100, "spaced in a": 100, "wrong at the end": 0, "wrong behind it": 0}
    assert grade() == (0, scores)
    assert stored_entries() == before
    suite_of(*CASES)
    assert grade()[1] == scores | {"spaced in a": 50}


def test_an_edited_answer_is_judged_afresh():
    suite_of(*CASES)
    student("bye")
    student("ciao", last="'ciao'")
    grade()
    suite_of(*(json.dumps(case).replace("bye", "ciao") for case in CASES))
    assert grade()[1] == {"bye": 0, "ciao": 100}


def test_an_edit_that_the_reference_fails_is_refused_though_nothing_need_run():
    student("right")
    settings = "reference: python3 ../class/right/main.py"
    suite_of(*CASES, settings=settings)
    grade()
    suite_of(*(json.dumps(case).replace("bye", "ciao") for case in CASES), settings=settings)
    done = cli("grade", "suite", "class", "--out", "out")
    assert (done.returncode, "the reference fails its own suite" in done.stderr) == (2, True)


@pytest.mark.parametrize("setting", ["limits: {cpu: 3}", "run: python3 -u main.py"])
def test_a_setting_that_could_change_a_recording_runs_again(setting):
    suite_of(*CASES)
    student("right")
    grade()
    suite_of(*CASES, settings=setting)
    assert grade() == (1, {"right": 100})


def test_a_guessed_recording_serves_only_the_answers_that_it_was_guessed_from():
    portable = {"LETTERPROOF_PORTABLE": "1"}
    suite_of(CASES[0])
    student("right")
    assert [grade(env=portable)[0] for _ in range(2)] == [1, 0]
    suite_of(json.dumps(CASES[0]).replace("bye", "ciao"))
    assert grade(env=portable) == (1, {"right": 0})


def test_a_damaged_store_costs_only_a_run():
    suite_of(*CASES)
    student("right")
    grade()
    for path in Path("out/.letterproof").glob("r*s/*"):
        path.write_bytes(path.read_bytes()[:40])
    assert grade() == (1, {"right": 100})


def test_a_stored_entry_can_call_no_code():
    class Touches:
        def __reduce__(self):
            return open, ("canary", "w")

    assert unpacked(packed(Touches())) is None
    assert not Path("canary").exists()
    assert unpacked(packed({"a": (b"x" * 99_999, 1)})) == {"a": (b"x" * 99_999, 1)}


def test_the_cache_gives_only_what_nobody_else_could_have_written(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    user_cache().put("hook-a", b"code", "gcc 12")
    assert [user_cache().get("hook-a", bytes, compiler) for compiler in ("gcc 12", "gcc 13")] == [
        b"code",
        None,
    ]
    entry = tmp_path / "letterproof/hook-a"
    assert entry.stat().st_mode & 0o777 == 0o600
    entry.chmod(0o666)
    assert user_cache().get("hook-a", bytes, "gcc 12") is None
