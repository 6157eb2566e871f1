"""What a runner recalls, and what it has to play."""

import pytest

from letterproof.model.assignment import Limits
from letterproof.runner.runner import Memo, NotStored, Runner
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.suite.discovery import load_suite
from support import dialogue, suite_of

TWICE = Program(("sh", "-c", 'read x; echo "$x"; read x; echo "$x"'), Limits())


def case(*turns):
    return load_suite(suite_of(dialogue("", *turns))).transcripts[0]


def test_a_recording_depends_on_the_inputs_and_not_on_the_answers():
    with Host() as host:
        played = Runner(host, memo := Memo()).record(TWICE, case("a", "a\n", "b", "b\n"))
    recalling = Runner(None, Memo(memo.used))
    assert played.replies == (b"", b"a\n", b"b\n")
    assert recalling.record(TWICE, case("a", "other", "b", "")) == played
    with pytest.raises(NotStored):
        recalling.record(TWICE, case("a", "a\n", "c", "c\n"))


def test_a_play_that_stopped_at_a_difference_goes_on_once_that_is_none():
    with Host() as host:
        runner = Runner(host, Memo())
        assert len(runner.record(TWICE, case("a", "other", "b", "b\n")).replies) == 2
        assert len(runner.record(TWICE, case("a", "a\n", "b", "b\n")).replies) == 3
