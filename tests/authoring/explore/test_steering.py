"""Goals that chance does not reach: a win, a far state, a success between crashes, a top roll."""

from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from letterproof.authoring.explore.runs import Route, Step
from letterproof.authoring.explore.search import Steering, ends_of_draws, shortened, with_secret
from letterproof.authoring.explore.walk import Pathfinder, RunResult
from letterproof.languages.events import Role, Site, Survey
from letterproof.languages.subject import Place
from samples import explored
from support import check_json, write


def step(text, reply, waits=True):
    return Step("ask", text, "", None, reply.encode(), "ask" if waits else None)


@pytest.mark.parametrize(
    ("typed", "loss", "winning"),
    [
        ("z", "Bad luck: Banana", ["b", "a", "n"]),
        ("50", "It was 731.", ["731"]),
    ],
)
def test_a_secret_that_a_loss_shows_is_typed_in_the_same_form_with_the_same_seed(
    typed, loss, winning
):
    run = Route(7, (step("", "Guess: "), step(typed, "No.\nGuess: "), step(typed, loss, False)))
    plans = [with_secret(run, Random(seed)) for seed in range(10)]
    assert winning in [[move.text for move in plan.moves] for plan in plans]
    assert {plan.seed for plan in plans} == {7}


def test_a_long_corridor_is_crossed_and_the_way_has_no_loops():
    random, pathfinder, room, steps = Random(0), Pathfinder(), 0, [step("", "Room 0")]
    while room < 80 and len(steps) < 600:  # a random walk takes 6,400 steps
        pathfinder.follow(steps[-1])
        weights = pathfinder.weighed({"on": 1, "back": 1}, lambda _: False)
        (text,) = random.choices(list(weights), list(weights.values()))
        room = max(0, room + (1 if text == "on" else -1))
        steps.append(step(text, f"Room {room}"))
    assert [move.text for move in next(shortened(Route(None, tuple(steps))))] == ["on"] * 80


@pytest.mark.parametrize(
    ("gap", "numbers"),
    [(lambda n: n - 40, {"39", "40", "41"}), (lambda n: 2 * n + 6 - 40, {"16", "17", "18"})],
)
def test_a_typed_number_is_moved_onto_a_boundary_and_to_each_side(gap, numbers):
    def run(text):
        return Route(None, (step("", ""), replace(step(text, ""), gaps={0: gap(int(text))})))

    site = Site(Role.TEST, Place("a.py", 1), "x < 40", operator="<", constant=1)
    steering = Steering(Survey((site,)), Random(0))
    steering.note(run("5"))
    plans = steering.onto_boundaries(
        1, lambda ps: [RunResult(run(p.moves[0].text), {}) for p in ps]
    )
    assert {plan.moves[0].text for plan in plans} == numbers


def test_both_ends_of_a_draw_are_found_and_a_constant_costs_one_batch():
    def ends(low, high):
        seeds = []

        def play(plans, until):
            seeds.extend(plan.seed for plan in plans)
            rolls = ((plan.seed, Random(plan.seed).randint(low, high)) for plan in plans)
            return [Route(seed, (step("", f"Roll 1: {roll}"),)) for seed, roll in rolls]

        search = SimpleNamespace(routes=[Route(None, (step("", ""),))], routes_of=play)
        return [route.steps[0].reply for route in ends_of_draws(search)], len(seeds)

    assert ends(1, 100)[0] == [b"Roll 1: 1", b"Roll 1: 100"]
    assert ends(3, 3) == ([], 16)


@pytest.mark.slow
def test_a_word_game_is_won():
    source = """
        import random
        word, guessed = random.choice("hippopotamus flamingo porcupine".split()), set()
        while len(guessed - set(word)) < 3 and not set(word) <= guessed:
            guessed.add(input("Letter: "))
        print("Won!" if set(word) <= guessed else "Lost. It was " + word)
    """
    explored("word.py", source, "--budget", 200)
    assert "Won!" in Path("lab/explored.yaml").read_text()


@pytest.mark.slow
def test_a_limit_that_crashes_is_met_exactly():
    source = """
        left = int(input("Litres: ")) * 3 - int(input("Taken: "))
        if left < 500:
            raise RuntimeError
        print(left, "left")
    """
    explored("tank.py", source, "--budget", 100)
    wrong = write("wrong/tank.py", Path("tank.py").read_text().replace("<", "<="))
    assert check_json("lab", wrong)["verdict"] == "fail"


@pytest.mark.slow
def test_a_program_that_never_draws_the_top_number_fails():
    source = """
        import random
        secret = random.randint(1, 30)
        while (guess := int(input("Guess: "))) != secret:
            print("Higher" if guess < secret else "Lower")
    """
    explored("game.py", source, "--budget", 400)
    wrong = write("wrong/game.py", Path("game.py").read_text().replace("randint", "randrange"))
    assert check_json("lab", wrong)["verdict"] == "fail"
