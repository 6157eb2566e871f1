"""Reading and writing transcript files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from letterproof.model.errors import InputError
from letterproof.suite import transcripts
from letterproof.suite.discovery import load_suite
from support import suite_of, write

CLEAN = (
    'name: café\nsteps:\n  - output: |\n      one\n      two\n  - input: "3"\n    output: [a, b]\n'
)
STEPS = "steps: [{output: x}]\n"


def only(text, name="case.yaml"):
    [transcript] = load_suite(write(name, text)).transcripts
    return transcript


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        (CLEAN + "---\n").encode(),
        (CLEAN + "---\n# nothing yet\n").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert only(saved) == only(CLEAN)
    assert [step.output for step in only(saved).steps] == [b"one\ntwo\n", b"a\nb"]


@pytest.mark.parametrize("text", ["010", "no", "1.50", "null", "~", "0x1F", "1_000", "12:30", "-1"])
def test_every_scalar_is_text_as_typed(text):
    [step] = only(f"steps:\n- input: {text}\n  output: {text}\n").steps
    assert step.input == step.output == text.encode()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("steps:\n- ouput: x\n", 2, 'Did you mean "output"?'),
        ("steps:\n- output: x\n  output: y\n", 3, "repeated key"),
        ("steps:\n- input:\n", 2, "no value"),
        ("steps:\n- input: #5\n", 2, "quotes"),
        ('steps:\n- input: "a\\nb"\n', 2, "io: pipe"),
        (f"steps:\n- input: {'x' * 4096}\n", 2, "io: pipe"),
        ("steps:\n- output: Item #1\n", 2, "double quotes"),
        ("steps:\n- output: #1 wins\n", 2, "double quotes"),
        ("steps:\n- stderr: a\n", 2, "io: pipe"),
        ("```yaml\nsteps:\n- output: a\n```\n", 1, "Remove the ```"),
        ("name:\u00a0a\nsteps:\n- output: a\n", 2, "no-break spaces"),
        ("steps:\n- output: a\n- output: b\n", 3, "only the first step"),
        ("steps:\n- input: a\n  eof: true\n", 3, "own step"),
        ("steps:\n- output: a\n  pattern: b\n", 3, "Remove one"),
        ("steps:\n- pattern: (\n", 2, "regular expression"),
        ("steps:\n- output: Roll: \n", 2, "double quotes"),
        ('steps:\n- output: "open\n- input: a\n', 2, "double quotes"),
        ("steps:\n\t- output: a\n", 2, "tabs"),
        ("steps:\n- output: ! !\n", 2, "quotes"),
        ("steps:\n- output: *x\n", 2, "anchor"),
        ("steps: &x [*x]\n", 1, "anchor"),
        ("steps:\n- output: a\x1b\n", 2, "control character"),
        ("steps:\n- output: !!binary '*'\n", 2, "base64"),
        ("steps:\n- output: !!python/name:os.system x\n", 2, "unknown tag"),
        (b"steps:\n- output: caf\xe9\n", 2, "UTF-8"),
        ("steps: []\n", 1, "no steps"),
        ("name: x\n", 1, "no steps"),
        ("", 1, "no transcript"),
        ("just text\n", 1, "keys and values"),
        (STEPS + "format: 2\nnew_key: 1\n", 2, "Upgrade"),
        (STEPS + "end: wait\n", 2, 'Did you mean "waits"?'),
        (STEPS + "end: waits\nstatus: 0\n", 3, "no exit status"),
        (STEPS + "points: -1\n", 2, "number"),
        (STEPS + "points: nan\n", 2, "number"),
        (STEPS + "hidden: maybe\n", 2, "true or false"),
        (STEPS + "args: -n 5\n", 2, "list"),
        (STEPS + "files: {../x: y}\n", 2, "relative"),
        (STEPS + "creates: {/etc/x: y}\n", 2, "relative"),
        ("io: pipe\nsteps:\n- input: a\n- input: b\n", 4, "one step"),
        (f"name: a\n{STEPS}---\nname: a\n{STEPS}", 4, "taken"),
        ("steps: " + "[" * 100_000, 1, "deep"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20)),
            7,
            "aliases",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_place_and_remedy(text, line, words):
    with pytest.raises(InputError) as raised:
        only(text)
    assert str(raised.value).startswith(f"case.yaml:{line}: ")
    assert words in str(raised.value)
    assert raised.value.remedy


@given(st.text(alphabet="steps:input -\n[]{}\"'&*!|>#x,\\", max_size=40))
def test_any_text_loads_or_is_refused_clearly(text):
    try:
        assert only(("steps:\n- " + text).encode()).steps
    except InputError as error:
        assert str(error).startswith("case.yaml:")


def test_an_oversized_file_is_refused():
    with pytest.raises(InputError, match="larger than 16 MB"):
        only(b"#" * (17 << 20))


def steps_of(*steps):
    return load_suite(suite_of({"steps": steps})).transcripts[0].steps


@pytest.mark.parametrize(
    "keys", [{"input": b"a"}, {"keys": b"wasd"}, {"key": "enter"}, {"eof": True}]
)
def test_an_input_is_written_as_it_is_read(keys):
    spelled = {k: v.decode() if isinstance(v, bytes) else v for k, v in keys.items()}
    assert transcripts.input_fields(steps_of({"output": ""}, spelled)[-1].input) == keys


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"input": "a", "key": "up"}, '"input" or "key"'),
        ({"input": "a\nb"}, "holds a newline"),
        ({"output": "a"}, "only the first step"),
        ({"input": "a", "pattern": "("}, "not a regular expression"),
    ],
)
def test_a_step_that_makes_no_sense_is_refused(step, words):
    with pytest.raises(InputError, match=words):
        steps_of({"output": ""}, step)
