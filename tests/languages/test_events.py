"""Reading the log and the marks of an instrumented program."""

from letterproof.languages.events import Operand, Passed, Relation, read_log, read_marks


def mark(text):
    return b"\x1e\x1f" + text + b"\x1f"


def test_a_line_that_a_crash_cut_short_is_left_out():
    events = list(read_log(b'4 7 2 3\n9 "a b\n4 7 2 3'))
    assert events == [Passed(4, True, Relation.JUST_BELOW, 2, 3), Operand(4, 1, "a b")]


def test_each_byte_has_its_own_print():
    reply = mark(b"2") + mark(b"1") + b"one" + mark(b"0") + b"two" + mark(b"0")
    assert read_marks([reply + b"!"]) == ([b"onetwo!"], [1, 1, 1, 2, 2, 2, 0])
