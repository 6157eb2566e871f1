"""A failing input, cut down."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from letterproof.explain.shrinking import shrink
from support import ROOT, check_json, cli, dialogue, suite_of, write


def test_a_seventh_leg_shrinks_to_a_body_and_seven_legs():
    arguments = "cootie", ROOT / "examples/cootie/seventh-leg", "--shrink"
    assert check_json(*arguments)["shortest_input"] == list("13333333")
    assert "8 lines:\n    1\n" + "    3\n" * 7 in cli("check", *arguments).stdout


COUNTS = """n = 0
while True:
    n += input("Word: ") == "a"
    print("Full." if n >= 3 else "Room.")
"""


def test_what_to_type_is_short_by_default_though_another_mistake_comes_first():
    words = "bbabbbbabbbba"
    steps = (text for word in words[:-1] for text in (word, "Room.\nWord: "))
    case = dialogue("Word: ", *steps, "a", "Full.\nWord: ", end="waits")
    write("class/ann/a.py", COUNTS.replace(">=", ">").replace("Word: ", "Word:"))
    report = cli("check", suite_of(case), "class/ann").stdout
    assert "13 lines:\n    b\n    b\n    a" in report  # with no sample, nothing says what is right
    suite = suite_of(case, settings=f"sample: {write('a.py', COUNTS).resolve()}")
    short = "these 3 lines:\n    a\n    a\n    a\n"
    assert short in cli("check", suite, "class/ann").stdout
    for _ in ("run", "recalled"):
        cli("grade", suite, "class", "--out", "out")
        assert short in Path("out/feedback/ann.txt").read_text()


def test_shrinking_takes_piped_lines_and_never_a_hidden_case():
    case = {"io": "pipe", "steps": [{"input": "a\nb\nc\n", "output": "a\nb\nc\n"}]}
    arguments = "--shrink", "--", "tr", "b", "B"
    visible = check_json(suite_of(case, settings="reference: cat"), *arguments)
    assert visible["shortest_input"] == ["b"]
    hidden = check_json(suite_of(case | {"hidden": True}, settings="reference: cat"), *arguments)
    assert "shortest_input" not in hidden
    assert cli("check", suite_of(case), *arguments).returncode == 2


@given(st.lists(st.integers(0, 9), max_size=30).map(tuple), st.integers(2, 7))
def test_no_line_can_be_dropped_from_a_shrunk_input(lines, modulus):
    def differs(candidate):
        return sum(candidate) % modulus == sum(lines) % modulus

    shortest = shrink(lines, differs)
    assert differs(shortest)
    assert not any(differs(shortest[:n] + shortest[n + 1 :]) for n in range(len(shortest)))


def test_shrinking_tries_nothing_more_once_its_budget_is_spent():
    tried = []
    kept = shrink(range(1000), lambda rest: tried.append(rest), lambda: len(tried) == 3)
    assert (len(tried), len(kept)) == (3, 1000)
