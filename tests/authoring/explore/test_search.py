"""Where a search starts, and which odd inputs and seeds it keeps."""

from types import SimpleNamespace

import pytest

from letterproof.authoring.explore.runs import Goal, GoalKind, Route, Step
from letterproof.authoring.explore.search import covering_routes, shortened
from samples import answers, explored
from support import c_source, check_json, cli, need


@pytest.mark.parametrize(("message", "is_typed"), [('"Not a number."', True), ("error", False)])
def test_a_word_for_a_number_needs_a_message_of_the_samples_own(message, is_typed):
    source = f"""
        try:
            print(int(input("Age: ")) + 1)
        except ValueError as error:
            print({message})
    """
    explored("age.py", source)
    assert any(text.isalpha() for text in answers("Age: ")) is is_typed


def test_a_word_that_only_passes_for_zero_is_not_typed():
    need("gcc")
    body = """int n = 0; printf("Count: "); scanf("%d", &n);
              if (!n) puts("Invalid count."); if (argc > 9) puts("Never.");"""
    explored("count.c", c_source(body), "--budget", 5)
    assert all(text.isdecimal() for text in answers("Count: "))


@pytest.mark.slow
def test_it_shows_what_it_never_reached_and_goes_on_from_a_recording():
    source = """
        import zlib
        if zlib.crc32(input("Word: ").encode()) in {zlib.crc32(b"x" + b"yzzy")}:
            print("Big" if int(input("Size: ")) > 77 else "Small")
    """
    assert 'print("Big"' in explored("cave.py", source).stdout.split("Never reached")[1]
    assert cli("record", "lab/way.yaml", input="xyzzy\n1\n").returncode == 0
    assert "Never reached" not in cli("explore", "lab", "--budget", 40).stdout
    assert {"77", "78"} <= answers("Size: ")


@pytest.mark.slow
def test_dice_get_a_seed_for_each_case():
    source = """
        import random
        input("Press Enter to roll")
        if random.randint(1, 6) == 6:
            print("Six!")
        else:
            print("No.")
    """
    assert "Branches taken: 2 of 2" in explored("die.py", source).stdout
    assert answers("roll") == {""} and check_json("lab")["verdict"] == "pass"


def routes_chosen_from(runs, kind_of=lambda text: GoalKind.BRANCH):
    """Each input reaches a goal of its own. The runs are given shortest first."""
    best = {}
    for run in runs:
        goals = [Goal(kind_of(text), text) for text in run]
        steps = [Step("", g.where, "", None, b"", "", frozenset([g]), {}) for g in goals]
        for index, goal in enumerate(goals):
            best.setdefault(goal, Route(None, tuple(steps)).until(index))
    chosen = covering_routes(SimpleNamespace(best=best))
    return ["".join(step.text for step in route.steps) for route in chosen]


def test_a_route_is_left_out_if_a_longer_one_passes_its_goals():
    assert routes_chosen_from([">a", ">b", ">cbd"]) == [">a", ">cbd"]


def test_with_too_many_routes_a_branch_comes_before_any_message():
    runs = [[">", "branch"], *([">", f"say {n}", f"more {n}"] for n in range(60))]
    chosen = routes_chosen_from(runs, lambda t: GoalKind.MESSAGE if " " in t else GoalKind.BRANCH)
    assert len(chosen) == 50 and ">branch" in chosen


def test_whole_round_trips_are_left_out_and_the_most_first():
    typed = [("", ""), ("menu", "1"), ("title", "a"), ("menu", "2"), ("menu", "q")]
    route = Route(None, tuple(Step(p, text, "", None, text.encode(), "") for p, text in typed))
    found = ["".join(move.text for move in moves) for moves in shortened(route)]
    assert found[0] == "q"
    assert set(found) == {"q", "2q", "1aq"}
