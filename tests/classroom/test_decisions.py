"""Staff's decisions: kept safely, and read by `grade`."""

import json
import multiprocessing
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

import letterproof
from letterproof.classroom import decisions as kinds
from letterproof.classroom.decisions import Decisions, Log, Overtaken
from letterproof.model.digest import digest
from letterproof.model.errors import InputError
from letterproof.model.files import File, code_digest
from letterproof.suite.discovery import load_suite
from support import cli, dialogue, suite_of, write

PROGRAM = """#include <stdio.h>
int main(void) {
    int n, total = 0;
    while (printf("Add: "), scanf("%d", &n) == 1 && n) printf("The total is %d.\\n", total += n);
    puts("Goodbye for today");
    return 0;
}
"""
CASES = [
    dialogue("Add: ", "0", "Goodbye for today\n", name="Ends"),
    dialogue(
        *("Add: ", "2", "The total is 2.\nAdd: ", "3", "The total is 5.\nAdd: "),
        *("0", "Goodbye for today\n"),
        name="Adds",
    ),
]
NO_SPACE, FORGETS = ('"Add: "', '"Add:"'), ("total += n", "n")


def student(name, *edits):
    source = PROGRAM
    for edit in edits:
        source = source.replace(*edit)
    return write(f"class/{name}/add.c", source)


def grade(explain=False):
    flags = [] if explain else ["--no-explain"]
    done = cli("grade", "suite", "class", "--out", "out", "--jobs", 1, *flags)
    assert done.returncode == 0, done.stderr
    found = json.loads(Path("out/results.json").read_text())["submissions"]
    return {each["student"]: each | {"said": done.stdout + done.stderr} for each in found}


def scores():
    return {name: result["score"] for name, result in grade().items()}


def decide(decision):
    return Log(Path("out")).add(decision, "ta")


def forgive(result, deduct=0):
    return decide(kinds.Forgive(cause=result["causes"][0]["id"], deduct=deduct))


def forgive_as_seen(name):
    """As review does, with what this student prints."""
    [program] = letterproof.check("suite", f"class/{name}", explain=False).programs
    evidence = program.evidence[0]
    held = {"differences": [kinds.as_difference(evidence.cause)]}
    held["examples"] = [evidence.example] if evidence.example else []
    return decide(kinds.Forgive(cause=evidence.cause.id, **held))


def test_forgiving_passes_only_those_with_no_other_mistake_and_can_be_undone():
    suite_of(*CASES)
    student("right")
    student("slips", NO_SPACE)
    student("also forgets", NO_SPACE, FORGETS)
    student("another slip", ('"Add: "', '"add: "'))
    first = grade(explain=True)
    pardon = forgive(first["slips"], deduct=5)
    after = grade(explain=True)
    assert {name: result["score"] for name, result in after.items()} == {
        "right": 100, "slips": 95, "also forgets": 45, "another slip": 0,
    }  # fmt: skip
    assert "0 run this time" in after["slips"]["said"]
    assert [cause["kind"] for cause in after["also forgets"]["causes"]] == ["number"]
    assert "FORGIVEN" in Path("out/feedback/slips.txt").read_text()
    second = forgive(after["also forgets"])
    assert scores()["also forgets"] == 95
    decide(kinds.Undo(undoes=second.entry))
    decide(kinds.Undo(undoes=pardon.entry))
    assert scores() == {name: result["score"] for name, result in first.items()}


@pytest.mark.slow_except("forgiven0-*")
@pytest.mark.parametrize(
    ("forgiven", "worse", "score"),
    [
        (("The total is %d.", "Sum: %d"), FORGETS, 50),
        (("The total is %d.", "The total now is %d."), FORGETS, 50),
        (("total += n", "(total += n) + 1"), ("(total += n) + 1", "total += n + 1"), 50),
        (("int n,", 'puts("Welcome to my adder"); int n,'), ("adder", "adder\\nBy me, today"), 0),
        (("return 0", "return getchar() + getchar()"), FORGETS, 50),
        (("return 0", "return *(volatile int *)0"), ("total += n", "*(volatile int *)0"), 50),
    ],
)
def test_a_pardon_covers_its_own_mistake_and_no_more(forgiven, worse, score):
    suite_of(*CASES)
    student("only", forgiven)
    student("worse", forgiven, worse)
    grade()
    forgive_as_seen("only")
    assert scores() == {"only": 100, "worse": score}


def test_forgiven_numbers_outlive_other_cases_and_cover_no_other_numbers():
    def adding(*pairs):
        turns = [text for n, total in pairs for text in (str(n), f"The total is {total}.\nAdd: ")]
        return dialogue("Add: ", *turns, end="waits")

    suite_of(adding((2, 2)), adding((3, 3)))
    student("doubles", ("total += n", "total += 2 * n"))
    grade()
    forgive_as_seen("doubles")
    student("triples", ("total += n", "total += 3 * n"))
    suite_of(adding((3, 3), (4, 7)), adding((9, 9)))
    assert scores() == {"doubles": 100, "triples": 0}


def test_two_crashes_after_one_prompt_each_get_their_line_and_are_shown_once():
    suite_of(*CASES)
    crash = "return *(volatile int *)0"
    student("twice", ("return 0", f"if (!total) {crash};\n{crash}"))
    assert len({case["hints"][0]["line"] for case in grade(explain=True)["twice"]["cases"]}) == 2
    feedback = Path("out/feedback/twice.txt").read_text()
    assert sum(f"> {line} |" in feedback for line in (6, 7)) == 1


def test_a_pardon_that_matches_nothing_is_reported():
    suite_of(*CASES)
    student("fay", NO_SPACE)
    grade()
    forgive_as_seen("fay")
    assert "nobody has" not in grade()["fay"]["said"]
    student("fay")
    assert "forgives a difference (cause " in grade()["fay"]["said"]


def test_a_forgiven_rule_is_no_failure_and_forgives_no_other_rule():
    priced = {"names": ["getchar"], "deduct": 5}
    rules = [{"forbidden-functions": ["puts"]}, {"forbidden-functions": priced}]
    suite_of(*CASES, settings=json.dumps({"rules": rules}))
    student("puts")
    student("both", ("return 0", "if (n) getchar(); return 0"))
    forgive(grade()["puts"], deduct=1)
    after = grade()
    assert [(r["verdict"], r["score"]) for r in after.values()] == [("fail", 94), ("pass", 99)]
    assert "FAIL" not in Path("out/feedback/puts.txt").read_text()


def test_a_broken_rule_can_be_forgiven_for_a_deduction():
    suite_of(*CASES, settings="rules: [no-globals]")
    student("global", ("int main", "int unused;\nint main"))
    forgive(grade()["global"], deduct=10)
    assert scores() == {"global": 90}


def test_a_dropped_case_stays_dropped_when_renamed_and_the_last_cannot_go():
    suite_of(*CASES)
    student("forgets", FORGETS)
    grade()
    decide(kinds.Drop(case="Adds", script=load_suite("suite").transcripts[1].script.digest))
    suite_of(CASES[0], CASES[1] | {"name": "Sums"})
    assert scores() == {"forgets": 100}
    decide(kinds.Drop(case="Ends"))
    done = cli("grade", "suite", "class", "--out", "out")
    assert (done.returncode, "drops every case" in done.stderr) == (2, True)


def numbered(*numbers, answer="ok"):
    """Cases that are named by their place in the file."""
    suite_of(*(dialogue("n? ", str(n), f"{answer}\n") for n in numbers))
    return load_suite("suite")


def left(suite, *drops):
    drops = [replace(drop, entry=str(number)) for number, drop in enumerate(drops)]
    return [int(c.script.inputs[0]) for c in Decisions(drops).applied_to(suite).transcripts]


def dropping(suite, at):
    return kinds.Drop(case="").following(suite.transcripts[at], suite)


def test_a_drop_follows_its_case_and_never_passes_to_another():
    drop = dropping(numbered(1, 2, 3), 1)
    assert left(numbered(0, 1, 2, 3), drop) == [0, 1, 3]
    assert left(numbered(0, 1, 2, 3, answer="fine"), drop) == [0, 1, 3]
    assert left(suite := numbered(1, 3), drop) == [1, 3]
    assert "has changed or is gone" in next(Decisions([drop]).unused(suite, [], ()))
    suite = numbered(0, 1, 2, 3)
    assert left(suite, drop, dropping(suite, 1)) == [0, 3]
    suite = numbered(1, 2, 2, 3)
    copies = dropping(suite, 1), dropping(suite, 2)
    assert left(numbered(0, 1, 2, 2, 3), copies[0]) == [0, 1, 2, 3]
    assert left(numbered(0, 1, 2, 2, 3), *copies) == [0, 1, 3]


def test_a_drop_does_not_pass_to_the_case_that_takes_its_files_name():
    for n in (1, 2, 3):
        write(f"suite/{n}.yaml", json.dumps(dialogue("n? ", str(n), "ok\n")))
    drop = dropping(load_suite("suite"), 1)
    Path("suite/3.yaml").replace("suite/2.yaml")
    assert left(load_suite("suite"), drop) == [1, 3]


def test_a_drop_that_gives_only_a_name_follows_its_case_from_then_on():
    numbered(1, 2, 3)
    write("class/bo/main.py", 'print("no" if input("n? ") == "2" else "ok")')
    line = write("out/decisions.jsonl", '{"kind": "drop", "case": "cases#2"}').read_text()
    assert scores() == {"bo": 100}
    numbered(0, 1, 2, 3)
    assert scores() == {"bo": 100}
    assert Path("out/decisions.jsonl").read_text().startswith(f"{line}\n")
    decide(kinds.Undo(undoes=Log(Path("out")).read()[0].entry))
    assert scores() == {"bo": 75}


@pytest.mark.parametrize("modes", list(product((False, True), repeat=2)))
def test_a_mend_fits_the_same_bytes_in_any_mode(modes):
    then = {"a.c": File(b"a"), "b.sh": File(b"b", executable=True)}
    now = {name: File(then[name].content, mode) for name, mode in zip(then, modes, strict=True)}
    as_released = kinds.Mend(student="fay", original=digest(then))
    mend = kinds.Mend(student="fay", original=code_digest(then), code=code_digest(then))
    assert as_released.fits(now) and mend.fits(now | {"empty/": File(b"")})
    assert not any(each.fits(now | {"a.c": File(b"A")}) for each in (as_released, mend))


def test_a_mended_copy_is_graded_and_charged_until_other_files_come():
    suite_of(*CASES)
    broken = student("fay", ("return 0;", "return 0")).read_bytes()
    assert scores() == {"fay": 0}
    original = digest({"add.c": File(broken)})
    decide(kinds.Mend(student="fay", original=original, files={"add.c": PROGRAM}, deduct=3))
    Path("class/fay/add.c").chmod(0o755)
    assert scores() == {"fay": 97}
    assert Path("out/submissions/fay/add.c").read_bytes() == broken
    assert "+    return 0;" in Path("out/feedback/fay.txt").read_text()
    student("fay", FORGETS)
    again = grade()["fay"]
    assert (again["score"], "your mending does not apply" in again["said"]) == (50, True)
    assert again["unconfirmed"] == ["Mended add.c, at a cost of 3"]


def test_an_edit_of_the_laid_out_copy_is_kept_apart_and_mentioned():
    suite_of(*CASES)
    source = student("fay", FORGETS).read_text()
    grade()
    write("out/submissions/fay/add.c", PROGRAM)
    result = grade()["fay"]
    assert (result["score"], "fay's files was edited" in result["said"]) == (50, True)
    assert Path("out/submissions/fay/add.c").read_text() == source
    assert [path.read_text() for path in Path("out/edited-copies").glob("*/add.c")] == [PROGRAM]
    assert "edited" not in grade()["fay"]["said"]


def test_a_reusable_comment_changes_everyone_who_has_it_and_joins_the_sheet():
    suite_of(*CASES, settings="manual: [{name: Style, points: 5}]")
    for name in ("ada", "bo", "cy"):
        student(name)
    grade()
    decide(kinds.Reusable(name="c1", item="Style", text="No comments.", points=-2))
    for name in ("ada", "bo"):
        decide(kinds.Give(student=name, reusable="c1"))
    decide(kinds.Mark(student="bo", item="Style", points=4))
    decide(kinds.AddPoints(student="ada", points=1))
    decide(kinds.Note(student="ada", text="Well done."))
    decide(kinds.CommentOnLine(student="ada", file="add.c", line=3, text="Name this better."))
    write("out/adjustments.csv", "student,points\nada,0.5\n")
    assert scores() == {"ada": 104.5, "bo": 102, "cy": 100}
    decide(kinds.Reusable(name="c1", item="Style", text="Few comments.", points=-5))
    results = grade()
    assert [(r["score"], r["unmarked"]) for r in results.values()] == [
        (101.5, []), (100, []), (100, ["Style"]),
    ]  # fmt: skip
    feedback = Path("out/feedback/ada.txt").read_text()
    assert all(
        text in feedback for text in ("Few comments. (-5)", "Well done.", "Name this better.")
    )
    write("out/adjustments.csv", "student,Style\nbo,3\n")
    done = cli("grade", "suite", "class", "--out", "out")
    assert (done.returncode, 'disagree on "Style" for bo' in done.stderr) == (2, True)


def add_many(folder, who):
    log = Log(folder)
    for number in range(30):
        log.add(kinds.Note(student=f"{who} {number}", text="x" * 9000), who)


def test_writers_at_once_lose_nothing(tmp_path):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.starmap(add_many, [(tmp_path, "one"), (tmp_path, "two")])
    assert len(Decisions(Log(tmp_path).read()).in_force) == 60


def test_a_kill_at_any_byte_loses_only_the_unconfirmed_decision(tmp_path):
    log = Log(tmp_path)
    first = log.add(kinds.Note(student="a", text="é\n\udcff"), "ta")
    start = log.path.stat().st_size
    log.add(kinds.Note(student="b", text="torn"), "ta")
    whole = log.path.read_bytes()
    for cut in range(start, len(whole) - 1, 7):
        log.path.write_bytes(whole[:cut])
        last = log.add(kinds.Note(student="c", text=""), "ta")
        assert Log(tmp_path).read() == [first, last]
        assert log.path.read_bytes().startswith(whole[:cut])
        assert len(list(log.warnings())) == (cut > start)


def test_nobody_overwrites_a_decision_that_they_never_saw(tmp_path):
    log = Log(tmp_path)
    log.add(kinds.Note(student="a", text="mine"), "one", seen=0)
    log.add(kinds.Note(student="b", text="other"), "two", seen=0)
    with pytest.raises(Overtaken, match="one has just changed this"):
        log.add(kinds.Note(student="a", text="theirs"), "two", seen=0)
    log.add(kinds.Note(student="a", text="theirs"), "two", seen=1)
    assert [decision.text for decision in Decisions(log.read()).in_force] == ["theirs", "other"]


@pytest.mark.parametrize(
    "line", ['{"kind": "nap"}', '{"kind": "points", "student": "a", "points": "2"}', "[", "1"]
)
def test_a_damaged_line_is_named(tmp_path, line):
    write(
        "decisions.jsonl", b'\xef\xbb\xbf{"kind": "drop", "case": "a"}\r\n\r\n%b\n' % line.encode()
    )
    with pytest.raises(InputError, match=r"decisions\.jsonl:3: "):
        Log(tmp_path).read()


@pytest.mark.parametrize("end", [' "points": 2}', ', "points": 2', ', "points": 2} # kind', ', "p'])
def test_a_mistyped_last_line_is_refused_and_kept(end):
    log, line = Log(Path()), '{"kind": "points", "student": "ann"' + end
    log.path.write_text(line)
    with pytest.raises(InputError, match="1: this is no decision"):
        log.add(kinds.Note(student="bob", text="Hello"), "ta")
    assert log.path.read_text() == line


def test_a_line_cut_at_any_byte_is_left_out():
    log = Log(Path())
    log.add(kinds.Mend(student="a}", original="0", files={"b}.c": 'f() {"é"}\n'}, note="}"), "ta")
    line = log.path.read_bytes()
    for length in range(len(line) - 1):
        log.path.write_bytes(line + line[:length])
        assert len(log.read()) == 1


@pytest.mark.parametrize("points", ['"-5"', "-5,,"])
def test_a_mistyped_last_line_is_refused_and_not_taken_for_half_a_line(points):
    line = f'{{"kind": "points", "entry": "a", "student": "ann", "points": {points}}}'
    write("out/decisions.jsonl", line)
    with pytest.raises(InputError, match=r"decisions\.jsonl:1"):
        Log(Path("out")).read()
