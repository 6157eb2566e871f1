"""Choosing a few routes that cover what a search found."""

from types import SimpleNamespace

from letterproof.authoring.explore.runs import Goal, GoalKind, Route, Step
from letterproof.authoring.explore.search import covering_routes, shortened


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
