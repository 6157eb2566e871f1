"""Excerpts, in which nothing is invisible."""

from letterproof.reports import excerpt
from letterproof.reports.document import as_text
from letterproof.score.verdict import first_difference


def compared(expected, actual, width=80):
    return excerpt.comparison(first_difference(expected, actual), width, ("expected", "you"))


def test_a_missing_space_is_shown_and_explained():
    lines = compared(b"Roll: ", b"Roll:")
    assert as_text(lines).splitlines() == [
        "  expected | Roll:·",
        "  you      | Roll:",
        "                  ^ column 6",
    ]
    assert excerpt.legend(lines) == "· is a space"


def test_a_long_line_is_cut_around_its_difference():
    expected, actual, caret = as_text(
        compared(b"x" * 300 + b"a", b"x" * 300 + b"b", 40)
    ).splitlines()
    assert (expected[caret.index("^")], actual[caret.index("^")]) == ("a", "b")
    assert len(expected) <= 40 and excerpt.CUT in expected


def test_a_long_log_is_cut():
    assert as_text(excerpt.log("note\n" * 100)).split() == [*["note"] * 40, excerpt.CUT]
