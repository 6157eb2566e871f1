"""Whatever the rubric and the student, the items add up to a score within its bounds."""

import json
import random
from datetime import timedelta

import pytest

from letterproof.classroom.final_grade import final_grade
from letterproof.model.ledger import Adjustment, Item, ItemKind
from letterproof.model.results import CaseResult, Handin, ProgramResult, RuleResult, Verdict
from letterproof.reports.gradescope import gradescope_results
from letterproof.reports.serialize import result_object
from letterproof.score.ledger import scored
from letterproof.suite.discovery import load_suite
from support import dialogue, write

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
