"""Telling a submission's files apart."""

import pytest

from letterproof.languages import Candidate, choose, is_test, paths_in, reached
from letterproof.model.files import File


@pytest.mark.parametrize(
    ("name", "expected"),
    [("test_dice.py", True), ("DiceTest.java", True), ("tests/a.c", True), ("contest.c", False)],
)
def test_a_test_is_known_by_a_whole_word(name, expected):
    assert is_test(name) is expected


def test_links_are_followed_round_a_cycle():
    assert reached("a", {"a": ["b"], "b": ["c", "a"], "d": ["e"]}) == {"a", "b", "c"}


def test_a_file_that_another_uses_is_not_the_program():
    dice = Candidate("dice.py", "dice.py", "dice", is_marked=True)
    game = Candidate("game.py", "game.py", "game", frozenset(["dice.py"]))
    assert choose([dice, game], (), "") is game


def test_a_path_that_is_only_overwritten_is_no_data():
    paths = paths_in({"a.py": File(b'open("in.txt")\nopen("out.txt", "w")')})
    assert paths == {"in.txt"}
