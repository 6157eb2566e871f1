"""Changing a user's YAML file in place."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from letterproof.authoring.update import revisions
from letterproof.model.transcript import Step, Transcript
from letterproof.suite.discovery import load_suite
from letterproof.suite.editing import with_cases, with_settings
from support import write

AWKWARD = [b"\n", b" ", b"\t", b"\r", b"\0", b"\xff", b"\\", b'"', b"#", b"\xc2\x85", b"\x04", b"a"]
AWKWARD += ["\u2028".encode(), "\ufeff".encode(), "\U0001f41b".encode(), b"---", b"\x7f", b"\x03"]
TEXTS = st.binary(max_size=20) | st.lists(st.sampled_from(AWKWARD), max_size=9).map(b"".join)


def steps_of(path):
    return [(step.input, step.output) for step in load_suite(path).transcripts[0].steps]


LAYOUTS = [
    "steps:\n- output: |  # c\n    a\n- input: x\n  output: [a, # d\n    b]\n- input: y\n",
    "steps:\n- # one - the first\n  input: x\n- # two - the last\n  input: y\n",
    "steps:\n- output: |\n    a\n    b\n\n- input: x\n  output: >-\n    c\n- input: y\n",
    "steps: [{output: [a, b]}, {input: x, output: }, {input: y}]",
    "steps:\n  - output:\n    - &a a\n    - b # c\n  - input: x\n    output: *a\n  - input: y # d",
    "steps:\n  - output:\n  - &s\n    input: x\n    output: # why\n      c\n  - *s\n",
    "steps:\n  - input: x\n    output: &o [c]\n  - input: y\n    output: *o\n",
]


def with_outputs(text, outputs):
    """Return the edited text, and the steps that it should hold."""
    path = write("a.yaml", text)
    [old] = load_suite(path).transcripts
    if "&a" in text:  # the anchored line must stay
        outputs = [b"a\n" + outputs[0], *outputs[1:]]
    steps = tuple(map(Step, [step.input for step in old.exchanges], outputs))
    return with_cases(text.encode(), path, {old.line: Transcript("a", steps)}).decode(), steps


@given(st.sampled_from(LAYOUTS), st.lists(TEXTS, min_size=1, max_size=3))
def test_any_layout_takes_any_new_output(text, outputs):
    edited, steps = with_outputs(text, outputs)
    assert steps_of(write("a.yaml", edited.encode())) == [(s.input, s.output) for s in steps]


@pytest.mark.parametrize("text", [text for text in LAYOUTS if "#" in text])
@given(st.lists(TEXTS, min_size=3, max_size=3))
def test_new_outputs_for_every_step_keep_every_comment(text, outputs):
    edited, _ = with_outputs(text, outputs)
    assert [comment for comment in re.findall("# .*", text) if comment not in edited] == []


def test_a_block_that_ends_a_case_keeps_its_last_newline():
    text = "steps:\n- output: |\n    hello\n"
    assert with_outputs(text, [b"hello"])[0] != text
    assert with_outputs(text, [b"hello\n"])[0] == text


def test_only_the_changed_key_is_written_anew_below_its_comments():
    text = "steps:\n- output: a # one\n- input: x  # two\n  output:\n  - b # three\n  - c # four\n"
    edited, _ = with_outputs(text, [b"a", b"z"])
    assert edited == text[: text.rindex("output")] + '# three\n  output: "z" # four\n'


def test_revisions_come_in_the_order_of_the_file_whatever_a_file_is_called():
    old = Transcript("a", (Step(None, b"a"), Step(b"x", b"b")), status=0, creates={"__it's": b""})
    new = replace(old, steps=(Step(None, b"\xff"),), status=None, creates={"__it's": b"1"})
    assert [(path, now) for path, _, now in revisions(old, new)] == [
        (["steps", 0, "output"], b"\xff"),
        (["steps", 1], None),
        (["status"], None),
        (["creates", "__it's"], b"1"),
    ]


def test_an_alias_is_written_out_if_it_must_differ_from_its_anchor():
    text = b"files: &f {a: old}\nsteps: [{output: x}]\ncreates: *f\n"
    [old] = load_suite(write("a.yaml", text)).transcripts
    edited = with_cases(text, Path("a.yaml"), {1: replace(old, creates={"a": b"new"})})
    assert edited == text.replace(b"*f", b'\n  a: "new"').replace(b"creates: ", b"creates:")


def test_a_case_is_removed_while_another_changes():
    text = b"steps: [{output: a}]\n---\nsteps: [{output: b}]\n---\nsteps: [{output: c}] # last\n"
    new = Transcript("", (Step(None, b"z"),))
    edited = with_cases(text, Path("a.yaml"), {3: None, 5: new})
    assert edited == b'steps: [{output: a}]\n---\nsteps: [{output: "z"}] # last\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "sample: new\n"),
        ("# mine\r\n", "sample: new\r\n# mine\r\n"),
        ("reference: cat\nseed: 1 # mine\n", "seed: 1 # mine\nsample: new\n"),
        ("seed: 1\nreference:\n  - cat\n", "seed: 1\nsample: new\n"),
        ("{sample: old, seed: 1}", "{sample: new, seed: 1}"),
    ],
)
def test_a_setting_takes_the_place_of_another(before, after):
    changed = {"sample": "new", "reference": None}
    assert with_settings(before.encode(), Path("a.yaml"), changed) == after.encode()
