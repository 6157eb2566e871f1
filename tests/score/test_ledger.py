"""Whatever the rubric and the student, the items add up to a score within its bounds."""

import json
import random
import re
import shutil
from datetime import timedelta
from itertools import combinations
from pathlib import Path

import pytest

from letterproof.classroom.final_grade import final_grade
from letterproof.model.ledger import Adjustment, Item, ItemKind
from letterproof.model.results import CaseResult, Handin, ProgramResult, RuleResult, Verdict
from letterproof.reports.gradescope import gradescope_results
from letterproof.reports.serialize import result_object
from letterproof.score.ledger import scored
from letterproof.suite.discovery import load_suite
from support import ROOT, check_json, cli, dialogue, made_once, need, suite_of, write

POINTS = (0.1, 1, 2.5, 3.333, 7, 33)


def costs(dice):
    def deduct():
        return {"deduct": f"{dice.choice([0, 5, 33.3, 100])}%"}

    rules = dice.sample(["no-globals", "no-warnings"], dice.randint(0, 2))
    return {
        "rules": [dice.choice([rule, {rule: deduct()}, {rule: deduct()}]) for rule in rules],
        "leniency": [{"forgive": "spacing", **deduct()}] * dice.randint(0, 1),
        "misnamed": deduct(),
        "manual": [{"name": str(dice.random()), "points": dice.choice(POINTS)}]
        * dice.randint(0, 1),
    }


def random_suite(dice):
    parts = [f"p{number}" for number in range(dice.randint(0, 3))]
    late = {"due": "2027-01-01 12:00 UTC", "late": dice.choice(["zero", "7% per day"])}
    for part in parts or ["."]:
        groups = [
            {
                "name": name,
                "cases": [name],
                "points": dice.choice(POINTS),
                "scoring": dice.choice(["weighted", "all-or-nothing"]),
            }
            for name in "abc"[: dice.randint(1, 3)]
        ]
        for group in groups:
            cases = (json.dumps(dialogue("x", points=dice.randint(0, 3))) for _ in range(3))
            write(f"lab/{part}/{group['name']}.yaml", "\n---\n".join(cases))
        worth = dice.choice([{"groups": groups}, {"points": dice.choice(POINTS)}])
        worth["submit"] = ["main.c"]
        write(
            f"lab/{part}/assignment.yaml", json.dumps(worth | costs(dice) | ({} if parts else late))
        )
    if parts:
        write("lab/assignment.yaml", json.dumps({"parts": parts} | costs(dice) | late))
    return load_suite("lab")


def random_program(dice, part):
    settings = part.assignment
    name = settings.name * settings.is_part
    rules = tuple(RuleResult(rule.kind.value, dice.random() < 0.7) for rule in settings.rules)
    if dice.random() < 0.15:
        return ProgramResult(name, rules=rules, problem="missing")
    skill, cases = dice.choice([0.5, 0.9, 1]), []
    for case in part.transcripts:
        passes = dice.random() < skill
        forgiven = ("spacing",) * (passes and bool(settings.leniency) and dice.random() < 0.2)
        verdict = Verdict.PASS if passes else dice.choice([Verdict.CRASH, Verdict.SKIPPED])
        cases.append(
            CaseResult(case.name, "", verdict, "Why.", points=case.points, forgiven=forgiven)
        )
    misnamed = Item(ItemKind.DEDUCTION, "Misnamed", part=name, cost=round(settings.misnamed, 2))
    return ProgramResult(name, tuple(cases), rules=rules, charges=(misnamed,) * dice.randint(0, 1))


@pytest.mark.parametrize("seed", range(40))
def test_items_add_up_and_stay_within_bounds(seed):
    dice = random.Random(seed)
    suite = random_suite(dice)
    whole = suite.assignment
    for _ in range(15):
        result = scored(suite, [random_program(dice, part) for part in suite.programs])
        marks = {
            m.name: m.points * dice.choice([0, 0.5, 1]) for m in whole.manual[dice.randint(0, 1) :]
        }
        handin = Handin("ann", submitted=whole.due + timedelta(hours=dice.randint(-99, 99)))
        adjustment = Adjustment(marks=marks, points=-dice.choice([0, 0, 1.5, 500]))
        final = final_grade(handin, result, whole, adjustment, file_times=False).result
        shown = result_object(final)
        items = shown["items"]
        assert sum(item["points"] for item in items) == pytest.approx(shown["score"], abs=1e-6)
        assert sum(item["max_points"] for item in items) == pytest.approx(whole.max_score)
        assert 0 <= shown["score"] <= shown["max_score"] == whole.max_score
        for item in items:
            assert item["points"] <= item["max_points"]
            assert item["points"] >= 0 or not item["max_points"]
        for part in whole.parts:
            assert sum(item["points"] for item in items if item.get("part") == part.name) > -1e-6
        uploaded = gradescope_results(result)
        if len(whole.parts) > 1 or len(whole.groups) > 1:
            assert sum(test["score"] for test in uploaded["tests"]) == pytest.approx(result.score)


PROGRAMS = {path.suffix[1:]: path for path in (ROOT / "tests/solutions/tiles").glob("*.*")}
SCORINGS = ("by-mistake", "weighted", "all-or-nothing")

# A mistake is an edit that applies to the source in every language.
FORMATTING = {
    "period": ("Tile Shop.", "Tile Shop"),
    "rule": ("=========================", "===================="),
    "prompt": ("quit): ", "quit):"),
    "capital": ("How many", "how many"),
    "space": ("Cost: ", "Cost:  "),
    "comma": ("Goodbye,", "Goodbye"),
    "blankline": ("Unknown command.", "Unknown command.\\n"),
}
BEHAVIOUR = {
    "price": ("count * 2.5", "count * 3.5"),
    "boundary": ("count < 1", "count < 0"),
    "month": ("Jul", "Jun"),
    "sign": ("10 - tiles", "tiles - 10"),
    "point": ("1.5 inch", "15 inch"),
    "splitword": ("Welcome", "Wel come"),
    "message": ("Ready?", "Ready!"),
    "layout": ("(size - row)", "(0)"),
}
# Only the hidden case shows these two.
HIDDEN = {"truck": ("freight", "truck"), "colon": ("Large orders go", "Large orders: go")}
MISTAKES = FORMATTING | BEHAVIOUR | HIDDEN
IS_FORMATTING = {name: name in FORMATTING or name == "colon" for name in MISTAKES}

MENU = "Command (buy, draw, status, quit): "
OPENING = f"Welcome to the Tile Shop.\n{'=' * 25}\n{MENU}"
DELIVERY = "Delivery is in Jul, by noon.\n"


def buy(count, reply):
    return "buy", "How many tiles? ", str(count), reply + MENU


def draw(size, picture):
    return "draw", "Size: ", str(size), picture + MENU


def status(spare, ready):
    return "status", f"Spare tiles: {spare}\n{ready}\n{MENU}"


def visit(name, *turns, **keys):
    farewell = "quit", "Goodbye, and mind the 1.5 inch step.\n"
    return dialogue(OPENING, *turns, *farewell, name=name, **keys)


CASES = (
    visit("small drawing", *draw(2, " *\n**\n")),
    visit("large drawing", *draw(4, "   *\n  **\n ***\n****\n"), *status(10, "Ready?")),
    visit("one order", *buy(3, f"Cost: 7.50\n{DELIVERY}"), *status(7, "Ready!")),
    visit(
        "two orders",
        *buy(4, f"Cost: 10.00\n{DELIVERY}"),
        *buy(9, f"Cost: 22.50\n{DELIVERY}"),
        *status(-3, "Ready!"),
    ),
    visit("too few", *buy(0, "That is too few.\n"), *buy(-2, "That is too few.\n")),
    visit("unknown", "sell", f"Unknown command.\n{MENU}", *status(10, "Ready?")),
    visit("leaving"),
    visit(
        "secret",
        *buy(4217, f"Cost: 10542.50\nLarge orders go by freight.\n{DELIVERY}"),
        hidden=True,
    ),
)
NEW_CASE = visit("new", *buy(1, f"Cost: 2.50\n{DELIVERY}"), *draw(3, "  *\n **\n***\n"))


def dealt_triples():
    """Deal every visible mistake into hands of three."""
    names = [*FORMATTING, *BEHAVIOUR]
    random.Random(23).shuffle(names)
    return [names[start : start + 3] for start in range(0, len(names), 3)]


TRIPLES = dealt_triples()
# Each of these pairs shares a line, or else meets in one reply.
NEIGHBOURS = [
    ("space", "price"),
    ("comma", "point"),
    ("period", "splitword"),
    ("period", "rule"),
    ("prompt", "layout"),
    ("price", "month"),
    ("sign", "message"),
    ("space", "boundary"),
]
MIXED = [
    *TRIPLES,
    *(pair for triple in TRIPLES for pair in combinations(triple, 2)),
    *NEIGHBOURS,
    FORMATTING,
]
PLANTED = {
    "py": [(), *([name] for name in MISTAKES), *MIXED],
    "c": [(), *TRIPLES, ("space", "price"), ["period"]],
    "cpp": [TRIPLES[0], ("sign", "message"), ["layout"]],
    "java": [TRIPLES[1], ("space", "price"), ["prompt"]],
}


def student(mistakes, language="py"):
    return "-".join([language, *sorted(mistakes)])


STUDENTS = {
    student(mistakes, language): (language, frozenset(mistakes))
    for language, hands in PLANTED.items()
    for mistakes in hands
}
IDLE = {
    "nothing": "pass\n",
    "listener": "while input() != 'quit':\n    pass\n",
    "prompter": f"""\
        QUESTIONS = {{"buy": "How many tiles? ", "draw": "Size: "}}
        while (command := input({MENU!r})) != "quit":
            if command in QUESTIONS:
                input(QUESTIONS[command])
        """,
}


def planted(folder, language, edits):
    source = PROGRAMS[language].read_text()
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return write(Path(folder, PROGRAMS[language].name), source)


def lab(settings="scoring: by-mistake", cases=CASES, folder="lab"):
    return suite_of(*cases, settings=f"sample: {PROGRAMS['py']}\n{settings}\n", folder=folder)


def grade(folder, settings="scoring: by-mistake", cases=CASES, runs_nothing=True):
    """Grade the class in the folder, and return each student's result."""
    lab(settings, cases, folder / "lab")
    done = cli("grade", "lab", "class", "--out", "out", "--jobs", 1, "--no-explain", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert bool(re.search(r"\b0 run this time", done.stdout)) == runs_nothing, done.stdout
    return results_in(folder)


def results_in(folder):
    results = json.loads((folder / "out/results.json").read_text())["submissions"]
    return {result["student"]: result for result in results}


@pytest.fixture(scope="module")
def graded():
    need("gcc", "g++", "javac", "java")

    def make(folder):
        for name, (language, mistakes) in STUDENTS.items():
            planted(folder / "class" / name, language, [MISTAKES[m] for m in sorted(mistakes)])
        for name, source in IDLE.items():
            write(folder / "class" / name / "tiles.py", source)
        grade(folder, runs_nothing=False)

    return made_once("by-mistake", make)


@pytest.fixture(scope="module")
def results(graded):
    return results_in(graded)


@pytest.fixture(scope="module")
def by_scoring(graded, results):
    """The class's results under each way of scoring."""

    def make(folder):
        for scoring in SCORINGS[1:]:
            grade(shutil.copytree(graded, folder / scoring), f"scoring: {scoring}")

    folder = made_once("by-mistake-rescored", make)
    return {SCORINGS[0]: results} | {name: results_in(folder / name) for name in SCORINGS[1:]}


@pytest.fixture
def copy(graded, tmp_path):
    """The graded class, in a folder that the test may regrade."""
    return shutil.copytree(graded, tmp_path / "copy")


def scores(results):
    return {name: result["score"] for name, result in results.items()}


def ids(result):
    return {cause["id"] for cause in result["causes"]}


def sorts(result):
    return {cause["id"]: cause["formatting"] for cause in result["causes"]}


def first_differences(result):
    keys = ("verdict", "step", "line", "column")
    return {case["name"]: [case[key] for key in keys] for case in result["cases"]}


def deductions(result):
    return [item for item in result["items"] if item["kind"] == "deduction"]


def split(mistakes):
    """The formatting mistakes, and those of behaviour."""
    formatting = {name for name in mistakes if IS_FORMATTING[name]}
    return formatting, mistakes - formatting


def forgive(folder, results, mistake, deduct):
    with open(folder / "out/decisions.jsonl", "a") as decisions:
        for cause in sorted(ids(results[student([mistake])])):
            print(json.dumps({"kind": "forgive", "cause": cause, "deduct": deduct}), file=decisions)


def assert_adds_up(results):
    for name, result in results.items():
        total = sum(item["points"] for item in result["items"])
        assert total == pytest.approx(result["score"], abs=1e-6), name
        assert 0 <= result["score"] <= result["max_score"], name


def test_only_a_program_with_no_mistake_passes(results):
    for name, (_, mistakes) in STUDENTS.items():
        assert results[name]["verdict"] == ("fail" if mistakes else "pass"), name
        assert (results[name]["score"] == 100) == (not mistakes), name


@pytest.mark.parametrize("scoring", SCORINGS[1:])
def test_scoring_changes_no_verdict_and_no_cause(by_scoring, results, scoring):
    for name, result in by_scoring[scoring].items():
        assert result["verdict"] == results[name]["verdict"], name
        assert first_differences(result) == first_differences(results[name]), name
        assert ids(result) == ids(results[name]), name
        share = sum(case["verdict"] == "pass" for case in result["cases"]) / len(CASES)
        assert result["score"] == 100 * (share if scoring == "weighted" else share == 1), name


def test_a_case_is_placed_at_its_first_difference(results):
    for name, (_, mistakes) in STUDENTS.items():
        alone = [first_differences(results[student([mistake])]) for mistake in mistakes]
        for case, (verdict, step, *_) in first_differences(results[name]).items():
            steps = [found[case][1] for found in alone if found[case][0] != "pass"]
            assert verdict == ("wrong-output" if steps else "pass"), (name, case)
            assert not steps or step == min(steps), (name, case)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_one_mistake_is_one_cause_of_the_right_sort(results, mistake):
    causes = results[student([mistake])]["causes"]
    assert [cause["formatting"] for cause in causes] == [IS_FORMATTING[mistake]]


def test_different_mistakes_have_different_ids(results):
    for one, other in combinations(MISTAKES, 2):
        assert not ids(results[student([one])]) & ids(results[student([other])]), (one, other)


@pytest.mark.parametrize("name", [name for name, (_, made) in STUDENTS.items() if len(made) > 1])
def test_a_student_has_the_causes_of_each_mistake_alone(results, name):
    alone = [results[student([mistake])] for mistake in STUDENTS[name][1]]
    assert sorts(results[name]) == dict(pair for each in alone for pair in sorts(each).items())
    for case, *singles in zip(*(each["cases"] for each in [results[name], *alone]), strict=True):
        expected = {cause for single in singles for cause in single.get("causes", [])}
        assert sorted(case.get("causes", [])) == sorted(expected), case["name"]


def test_the_language_changes_no_id_and_no_score(results):
    for name, (_, mistakes) in STUDENTS.items():
        in_python = results[student(mistakes)]
        assert ids(results[name]) == ids(in_python), name
        assert results[name]["score"] == in_python["score"], name


def test_formatting_costs_two_percent_once_up_to_eight_and_hides_nothing(results):
    for name, (_, mistakes) in STUDENTS.items():
        formatting, behaviour = split(mistakes)
        without = results[student(behaviour)]["score"]
        assert results[name]["score"] == pytest.approx(without - min(2 * len(formatting), 8)), name


def test_each_mistake_of_behaviour_costs_at_least_ten_percent(results):
    for name, (_, mistakes) in STUDENTS.items():
        assert results[name]["score"] <= 100 - 10 * len(split(mistakes)[1]), name


def test_one_wrong_message_costs_under_half_though_every_case_shows_it(results):
    for mistake in ("splitword", "point"):
        result = results[student([mistake])]
        assert all(case["verdict"] != "pass" for case in result["cases"])
        assert result["score"] > 50, mistake


def test_mending_a_mistake_never_lowers_a_score(results):
    for (worse, (_, more)), (better, (_, fewer)) in (
        (one, other) for one in STUDENTS.items() for other in STUDENTS.items()
    ):
        assert not fewer < more or results[better]["score"] >= results[worse]["score"], worse


def test_doing_nothing_scores_zero_and_only_prompting_under_half(results):
    assert results["nothing"]["score"] == results["listener"]["score"] == 0
    assert results["prompter"]["score"] < 50


def test_the_ledger_has_a_line_for_each_mistake_with_its_cost(results):
    assert_adds_up(results)
    for name, (_, mistakes) in STUDENTS.items():
        formatting, behaviour = split(mistakes)
        costs = sorted(-item["points"] for item in deductions(results[name]))
        assert len(costs) == len(mistakes), name
        assert sum(costs[: len(formatting)]) == min(2 * len(formatting), 8), name
        assert sum(cost >= 10 for cost in costs) == len(behaviour), name


def test_the_ledger_tells_mistakes_apart_in_words_with_no_hash(graded, results):
    for name, result in results.items():
        lines = [f"{item['name']} {item.get('note', '')}" for item in deductions(result)]
        feedback = (graded / f"out/feedback/{name}.txt").read_text()
        assert name in IDLE or len(set(lines)) == len(lines), name
        assert not re.search(r"\b[0-9a-f]{8,}\b", " ".join(lines)), name
        assert not [cause for cause in ids(result) if cause in feedback], name


def test_no_feedback_shows_the_text_of_a_hidden_case(graded):
    secrets = ("4217", "10542", "14759", "freight", "Large orders go")
    for folder in (graded / "class").iterdir():
        [source] = folder.glob("*.*")
        # Feedback may quote a student's own source.
        unknown = [secret for secret in secrets if secret not in source.read_text()]
        for suffix in ("html", "txt"):
            feedback = (graded / f"out/feedback/{folder.name}.{suffix}").read_text()
            assert not [secret for secret in unknown if secret in feedback], folder.name


def test_copies_of_cases_move_no_score(copy, results):
    chosen = random.Random(1).choices(CASES, k=6)
    copies = [case | {"name": f"copy {number}"} for number, case in enumerate(chosen)]
    assert scores(grade(copy, cases=[*CASES, *copies])) == scores(results)


def test_renaming_and_reordering_cases_changes_no_id_and_no_score(copy, results):
    renamed = [case | {"name": f"case {number}"} for number, case in enumerate(reversed(CASES))]
    for name, result in grade(copy, cases=renamed).items():
        assert (ids(result), result["score"]) == (ids(results[name]), results[name]["score"]), name


def assert_same_causes_in_shared_cases(before, after):
    for name in STUDENTS:
        causes = {case["name"]: set(case.get("causes", [])) for case in before[name]["cases"]}
        for case in after[name]["cases"]:
            found = set(case.get("causes", []))
            assert found == causes.get(case["name"], found), (name, case["name"])


@pytest.mark.parametrize("kept", [CASES[::2], CASES[1::2]], ids=["even", "odd"])
def test_dropping_cases_changes_no_id(copy, results, kept):
    assert_same_causes_in_shared_cases(results, grade(copy, cases=kept))


def test_adding_a_case_changes_no_id_and_undoes_no_pardon(copy, results):
    forgive(copy, results, "price", 1)
    added = grade(copy, cases=[NEW_CASE, *CASES], runs_nothing=False)
    assert added[student(["price"])]["score"] == 99
    for name, (_, mistakes) in STUDENTS.items():
        assert "price" in mistakes or ids(added[name]) == ids(results[name]), name


@pytest.mark.parametrize("scoring", SCORINGS)
def test_each_pardon_runs_nothing_and_lowers_no_score(copy, results, by_scoring, scoring):
    # The later pardons are dearer than their mistakes, and some students have one of each round.
    before = scores(by_scoring[scoring])
    for pardons in ({"space": 1, "month": 5, "rule": 1}, {"price": 60, "period": 30}):
        for mistake, deduct in pardons.items():
            forgive(copy, results, mistake, deduct)
        regraded = grade(copy, f"scoring: {scoring}")
        assert_adds_up(regraded)
        after = scores(regraded)
        assert not [name for name in after if after[name] < before[name]]
        for name, (_, mistakes) in STUDENTS.items():
            assert mistakes & pardons.keys() or after[name] == before[name], name
        for mistake, deduct in pardons.items():
            alone = student([mistake])
            assert after[alone] == max(before[alone], 100 - deduct), mistake
        before = after


def test_a_free_pardon_is_as_good_as_mending_and_covers_no_other_mistake(copy, results):
    pardoned = {"space", "prompt", "month", "sign", "boundary"}
    for mistake in sorted(pardoned):
        forgive(copy, results, mistake, 0)
    after = grade(copy)
    for name, (_, mistakes) in STUDENTS.items():
        if mended := results.get(student(mistakes - pardoned)):
            assert after[name]["score"] == mended["score"], name
            assert after[name]["verdict"] == mended["verdict"], name
            assert ids(mended) <= ids(after[name]) <= ids(results[name]), name


def test_new_leniency_runs_nothing_and_lowers_no_score(copy, results):
    leniency = "[trailing-spaces, {forgive: letter-case, deduct: 50}]"
    after = grade(copy, f"scoring: by-mistake\nleniency: {leniency}")
    assert_adds_up(after)
    assert after[student(["prompt"])]["score"] == after[student(["prompt"], "java")]["score"] == 100
    for name in results:
        assert after[name]["score"] >= results[name]["score"], name


@pytest.mark.parametrize("scoring", SCORINGS[:2])
def test_a_failed_case_never_rounds_to_full_marks(copy, scoring):
    cases = [case | {"points": 9999 if case["name"] == "leaving" else 1} for case in CASES]
    settings = f"scoring: {scoring}\npoints: 1\nformatting: {{deduct: 0.1%}}"
    after = grade(copy, settings, cases)
    assert_adds_up(after)
    for name, result in after.items():
        assert (result["score"] == 1) == (result["verdict"] == "pass"), name


def test_a_group_is_scored_by_mistake_with_formatting_in_points(copy):
    settings = {
        "formatting": "{deduct: 1, at-most: 3}",
        "groups": "[{name: Drawings, cases: [drawings], points: 10},"
        " {name: Shop, cases: [cases], points: 40, scoring: by-mistake}]",
    }
    write(copy / "lab/drawings.yaml", "\n---\n".join(map(json.dumps, CASES[:2])))
    after = grade(copy, "\n".join(f"{k}: {v}" for k, v in settings.items()), CASES[2:])
    assert_adds_up(after)
    score = {name: after[student([name])]["score"] for name in MISTAKES}
    assert (score["space"], score["period"], score["layout"]) == (49, 39, 40)
    assert after[student(FORMATTING)]["score"] == 37
    assert 30 < score["month"] <= 46


@pytest.mark.parametrize("name", [student(TRIPLES[0], "c"), student(["space", "price"])])
def test_explaining_changes_no_score_and_no_cause(graded, results, name):
    [source] = (graded / "class" / name).glob("*.*")
    explained, plain = check_json(lab(), source), check_json(lab(), source, "--no-explain")
    assert any(case["hints"] for case in explained["cases"])
    assert not any(case["hints"] for case in plain["cases"])
    for key in ("verdict", "score", "items"):
        assert explained[key] == plain[key] == results[name][key], key
    assert sorts(explained) == sorts(plain) == sorts(results[name])
    assert first_differences(explained) == first_differences(plain)


@pytest.mark.parametrize("wild", ["for (;;);", "sleep(30);", 'for (;;) puts("tile");'])
def test_running_wild_after_a_difference_costs_no_other_case(wild):
    read = 'if (scanf("%d", &size) != 1) return 1;'
    edits = [
        ("Size: ", "Size? "),
        (read, read + wild),
        ("<string.h>", "<string.h>\n#include <unistd.h>"),
    ]
    settings = "scoring: by-mistake\nlimits: {cpu: 0.25, wall: 1, output: 0.01, timeouts: 1}"
    result = check_json(lab(settings, CASES[1:]), planted(".", "c", edits), "--no-explain")
    first, *others = first_differences(result).values()
    assert first == ["wrong-output", 2, 1, 5]
    assert [verdict for verdict, *_ in others] == ["pass"] * 6
    assert 0 < result["score"] <= 88


def test_a_mistake_after_the_dialogue_is_out_of_step_shows_in_other_cases(results):
    never_asks = ('int(input("Size: "))', "2")
    program = planted(".", "py", [never_asks, MISTAKES["comma"], MISTAKES["sign"]])
    result = check_json(lab(), program, "--no-explain")
    assert ids(result) > ids(results[student(["comma"])]) | ids(results[student(["sign"])])
    assert sorted(cause["formatting"] for cause in result["causes"]) == [False, False, True]
