"""What /proc says of a program's tasks."""

import sys
import time

import pytest

from letterproof.channels.waiting import Terminal
from letterproof.model.assignment import Limits
from letterproof.model.files import MB
from letterproof.sandbox.host import Host
from letterproof.sandbox.proc import stat_fields
from letterproof.sandbox.program import Program
from support import require


@pytest.mark.parametrize(
    ("script", "state", "processes"), [("read x", b"S", 1), ("sleep 20 & read x", None, 2)]
)
def test_only_a_childless_task_is_alone(script, state, processes):
    require(sys.platform == "linux", "/proc")
    program = Program(("sh", "-c", script), Limits())
    with Host() as host, Terminal() as terminal, host.start(program, (terminal.slave,) * 3) as run:
        for _ in range(2000):
            if terminal.is_being_read() and not run.descendants.measure(512 * MB).is_held_up:
                break
            time.sleep(0.01)
        assert [run.descendants.lone_state() for _ in range(2)] == [state, state]
        assert len(run.descendants.processes()) == processes


def test_a_name_cannot_pass_for_the_fields_after_it():
    assert stat_fields(b"7 (a) R 1 (b) S 2 3") == [b"S", b"2", b"3"]
