"""The default channel: each step types one line, or ends the input."""

from collections.abc import Mapping
from dataclasses import replace

from letterproof.channels.base import Channel, Expectation, Fields, Typist
from letterproof.channels.expected import EXPECTED_KEYS, read_expected
from letterproof.channels.terminal.dialogue import play_on_terminal
from letterproof.model.recording import Ending, Recording
from letterproof.model.transcript import DEFAULT_CHANNEL, LONGEST_TERMINAL_LINE, Key, Script, Step
from letterproof.notation.nodes import Node
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program

_KEYS = ("input", "eof", *EXPECTED_KEYS, "stderr")


class TerminalChannel(Channel[Step]):
    name = DEFAULT_CHANNEL
    step_kind = Step

    def read_step(self, node: Node, index: int) -> Step:
        fields = node.fields("a step", _KEYS)
        if "stderr" in fields:
            raise fields["stderr"].error(
                "on a terminal, standard error is part of the output",
                'Put that text in "output", or use "io: pipe".',
            )
        expected = read_expected(fields)
        if asks_for_eof(fields):
            return Step(Key.END_OF_INPUT, expected, node.line)
        if index and "input" not in fields:
            raise node.error(
                "only the first step may have no input",
                'Add "input:", or join this output to the step before by removing its "- ".',
            )
        return Step(_line(fields["input"]) if "input" in fields else None, expected, node.line)

    def input_fields(self, step: Step) -> Fields:
        if isinstance(step.input, bytes):
            return {"input": step.input}
        return {"eof": True} if step.input is Key.END_OF_INPUT else {}

    def play(
        self, host: Host, program: Program, script: Script, expect: Expectation, typist: Typist
    ) -> Recording:
        recording = play_on_terminal(host, program, typist, expect)
        if script.inputs and len(recording.replies) == 1:
            return replace(recording, ignored_input=recording.ending is Ending.EXITED)
        return recording


def asks_for_eof(fields: Mapping[str, Node]) -> bool:
    """Whether a step holds `eof: true`."""
    asks = "eof" in fields and fields["eof"].flag("eof")
    if asks and "input" in fields:
        raise fields["eof"].error('a step has "input" or "eof"', "Give each its own step.")
    return asks


def _line(node: Node) -> bytes:
    line = node.bytes("input")
    if b"\n" in line:
        raise node.error(
            "input holds a newline",
            'Enter is implied. Give each line its own step, or use "io: pipe".',
        )
    if len(line) > LONGEST_TERMINAL_LINE:
        raise node.error(
            f"input is {len(line):,} bytes, and a terminal line takes {LONGEST_TERMINAL_LINE:,}",
            'Use "io: pipe" for long input.',
        )
    return line


TERMINAL = TerminalChannel()
