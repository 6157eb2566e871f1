"""Reading and writing transcript files, format 1."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from letterproof.channels import CHANNELS, cells, channel_of
from letterproof.channels.base import Channel
from letterproof.channels.calls import Call
from letterproof.channels.http import Headers, Request
from letterproof.model.errors import InputError
from letterproof.model.files import MB, read_text, shown, text_of
from letterproof.model.text import decode, encode, is_raw_byte, spell
from letterproof.model.transcript import (
    DEFAULT_CHANNEL,
    KEPT_STDERR,
    KEY_BYTES,
    LONGEST_TERMINAL_LINE,
    End,
    Input,
    Keys,
    NamedKey,
    Template,
    Transcript,
)
from letterproof.model.transcript import Key as InputKey
from letterproof.notation import LARGEST_FILE, MOST_VALUES, Node, block, parse_documents, quoted
from letterproof.suite import forms
from letterproof.suite.forms import BYTES, FLAG, LINES, TEXT, Key, mapping, number, record, word


def _typed(text: bytes) -> bytes:
    if len(text) > (most := LONGEST_TERMINAL_LINE):
        problem = f"input is {len(text):,} bytes, and a terminal line takes {most:,}"
        raise InputError(problem, 'Use "io: pipe" for long input.')
    return text


def _line(text: bytes) -> bytes:
    if b"\n" in text:
        remedy = 'Enter is implied. Give each line its own step, or use "io: pipe".'
        raise InputError("input holds a newline", remedy)
    return _typed(text)


def _keys(text: bytes) -> Keys:
    if not text:
        raise InputError("keys is empty", 'Name at least one; for Enter, write "key: enter".')
    return Keys(_typed(text))


def _pattern(text: bytes) -> re.Pattern[str]:
    try:
        return re.compile(decode(text))
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            f"pattern is not a regular expression: {error}",
            "Put a backslash before any of ( ) [ ] . * + ? that stands for itself.",
        ) from None


def _stderr(text: bytes) -> bytes:
    if len(text) >= KEPT_STDERR:
        problem = f"stderr is {len(text):,} bytes, and must be under {KEPT_STDERR:,}"
        raise InputError(problem, 'Shorten the case, or remove "stderr".')
    return text


def _rows(screen: bytes) -> bytes:
    text = cells.trimmed(decode(screen).replace("\xa0", " "))
    size = f"A screen has {cells.LINES} rows of {cells.COLUMNS} columns."
    if text.count("\n") >= cells.LINES:
        raise InputError("screen has too many rows", size)
    for line, row in enumerate(text.split("\n"), 1):
        if len(row) > 10 * cells.COLUMNS or len(cells.cells_of(row)) > cells.COLUMNS:
            raise InputError(f"row {line} of screen is too long", size)
        if odd := [c for c in row if cells.width(c) < 0 or c == "\0" or is_raw_byte(c)]:
            raise InputError(
                f"row {line} of screen holds {spell(odd[0])}, which no screen shows",
                "Write what a person sees: spaces for a tab, and no escape codes.",
            )
    return encode(unicodedata.normalize("NFC", text))


def _colours(text: bytes) -> bytes:
    cells.read_colours(text)
    return text


def _call(text: str) -> Call:
    if len(text.strip().splitlines()) != 1:
        raise InputError("a step needs a call of one line", 'Write it like "call: f(1, 2)".')
    return Call(text.strip())


def _request(text: str) -> Request:
    # Only a path: a transcript cannot name another host.
    if not (line := re.fullmatch(r"(?:([A-Z]+) +)?(/[!-~]*)", text.strip())):
        raise InputError(
            "request must be a method and a path",
            'Write it like "GET /page?a=1", with %20 for a space and %XX for other characters.',
        )
    return Request(line[1] or "GET", line[2])


def _headers(headers: dict[str, str]) -> Headers:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[ -~]*", value):
            raise InputError(f"the header {name} cannot be sent", "Use one line of plain ASCII.")
    return tuple((name, value.strip()) for name, value in headers.items())


_EOF = FLAG.then(lambda is_sent: InputKey.END_OF_INPUT if is_sent else None)
_NAMED_KEY = word(KEY_BYTES).then(NamedKey)
_TEMPLATE = LINES.then(decode).then(Template.parse)
_HEADERS = mapping(TEXT, TEXT).then(_headers)._replace(write=dict)
_VALUE = BYTES.then(decode)._replace(write=encode)
_TYPED = {
    "input": Key(BYTES.then(_line), "One line to type. Enter is implied."),
    "eof": Key(_EOF, "End the input, as Ctrl-D does.", "input"),
    "keys": Key(BYTES.then(_keys), "Characters to type one at a time, with no Enter.", "input"),
    "key": Key(_NAMED_KEY, "One named key to press, such as up or ctrl-c.", "input"),
}
_VARYING = {
    "pattern": Key(LINES.then(_pattern), "Output as a Python regular expression.", "output"),
    "template": Key(_TEMPLATE, "Output with blanks: {number}, {word}, {line}, {lines}.", "output"),
}
_PRINTED = {"output": Key(LINES, "All that is printed: a string, or a list of lines."), **_VARYING}
STEP_KEYS = {
    "terminal": _TYPED | _PRINTED,
    "screen": {
        **_TYPED,
        "screen": Key(LINES.then(_rows), "The rows that a person then sees.", "output"),
        **_VARYING,
        "colours": Key(LINES.then(_colours), 'Every coloured run, as in "3:5-8 bold red on blue".'),
    },
    "pipe": {
        "input": Key(LINES, "All of standard input, byte for byte."),
        "eof": _TYPED["eof"],
        **_PRINTED,
        "stderr": Key(LINES.then(_stderr), "All of standard error. Left out, it is not compared."),
    },
    "http": {
        "request": Key(TEXT.then(_request), 'A method and a path, such as "GET /page?a=1".'),
        "request_headers": Key(_HEADERS, "The headers to send."),
        "request_body": Key(LINES, "The body to send."),
        "status": Key(number(200, 599, whole=True), "The answer's HTTP status. Left out, 200."),
        "headers": Key(_HEADERS, "The answer's headers. Only those named are compared."),
        **_PRINTED,
    },
    "calls": {
        "call": Key(TEXT.then(_call), "One line in the submission's language.", "input"),
        **_PRINTED,
        "returns": Key(_VALUE, "The value, as its language shows it."),
        "raises": Key(TEXT.then(str.strip), "The class of the exception that it must raise."),
    },
}
_NEEDED = {"http": ["request"], "calls": ["call"]}
STEPS = {name: record(keys, _NEEDED.get(name, ())) for name, keys in STEP_KEYS.items()}


def _arguments(node: Node, what: str) -> tuple[str, ...]:
    if not node.is_list and not node.is_bare:
        raise node.error(f"{what} must be a list", 'Write args: [-n, "two words"].')
    arguments = tuple(decode(item.bytes("an argument")) for item in node.items())
    if any("\0" in argument for argument in arguments):
        raise node.error("an argument holds a NUL byte", 'Pass such data in "files".')
    return arguments


def _apart(files: dict[str, bytes]) -> dict[str, bytes]:
    for name in files:
        if any(str(parent) in files for parent in PurePosixPath(name).parents):
            raise InputError(f'the folder of "{name}" is also a file', "Rename one of them.")
    return files


_ARGUMENTS = forms.Form(_arguments, {"type": ["array", "null"], "items": forms.SCALAR})
_FILES = mapping(forms.FILE_NAME, LINES).then(_apart)
# They are read once the channel is known.
_STEPS = forms.Form(lambda node, _: node.items(), {"type": ["array", "object"], "minItems": 1})
# In the order in which they are written.
_KEYS = {
    "io": Key(word(CHANNELS), "How the program is talked to.", "channel"),
    "hidden": Key(FLAG, "Students see only whether it passes."),
    "graded": Key(FLAG, "If false, it holds for the reference only."),
    "points": Key(number(), "The case's weight. Left out, 1."),
    "seed": Key(forms.SEED, "The seed of the program's random numbers in this case."),
    "args": Key(_ARGUMENTS, "A list of command-line arguments."),
    "files": Key(_FILES, "Files to place in the working folder, as name: content."),
    "steps": Key(_STEPS, "What is typed, and what must be printed in answer."),
    "end": Key(forms.choice(End), "After the last step, the program exits or waits for input."),
    "status": Key(number(0, 255, whole=True), "The exit status. Left out, any will do."),
    "creates": Key(_FILES, "Files that the program must leave, as name: content."),
}
_NAME = Key(TEXT.then(str.strip), "Unique in the suite. Left out, the file's name.")
TRANSCRIPT = record({"name": _NAME, **_KEYS, "format": forms.FORMAT})
# In the first step, each of these keys makes `io` needless.
_TELLTALES = {"screen": "screen", "request": "http", "call": "calls"}
_ADD_STEPS = 'Add "steps:" with at least one "- output: ..." or "- input: ...".'


def read_transcripts(path: Path, file: str) -> list[Transcript]:
    """Return the transcripts in one file, whose name within the suite is `file`."""
    return to_transcripts(parse_documents(read_text(path, LARGEST_FILE), path), path, file)


def to_transcripts(documents: list[Node], path: Path, file: str) -> list[Transcript]:
    """Return a transcript for each of a file's documents."""
    if not documents:
        raise InputError(f"{shown(path)}:1: the file holds no transcript", _ADD_STEPS)
    return [
        _transcript(node, file, f"{path.stem}#{number}" if len(documents) > 1 else path.stem)
        for number, node in enumerate(documents, 1)
    ]


def _transcript(node: Node, file: str, default_name: str) -> Transcript:
    forms.require_known_format(node, "a transcript")
    stated = TRANSCRIPT.read(node, "a transcript")
    stated.pop("format", None)
    if not (nodes := stated.pop("steps", None)):
        raise stated.error("steps", "the transcript has no steps", _ADD_STEPS)
    told = (name for key, name in _TELLTALES.items() if key in nodes[0].fields("a step"))
    channel = CHANNELS[io := stated.setdefault("channel", next(told, DEFAULT_CHANNEL))]
    waits = stated.get("end") is End.WAITS
    if channel.is_stopped and (odd := stated.keys() & {"end", "status"}):
        problem = f"with io: {io}, the program is stopped, and has no ending or exit status"
        raise stated.error(min(odd), problem, "Remove this line. An HTTP status goes in its step.")
    if waits and not channel.is_dialogue:
        raise stated.error("end", "only a program on a terminal can wait", 'Remove "end".')
    if waits and "status" in stated:
        remedy = 'Remove "status" or "end: waits".'
        raise stated.error("status", "a program that waits has no exit status", remedy)
    stated.setdefault("end", End.WAITS if io == "http" else End.EXITS)
    steps = tuple(_step(channel, step, index) for index, step in enumerate(nodes))
    name = stated.pop("name", "") or default_name
    return Transcript(name, steps, file=file, line=node.line, **stated)


def _step(channel: Channel[Any], node: Node, index: int) -> Any:
    """Return the step at this index of a transcript."""
    if channel.name == "pipe" and index:
        raise node.error("io: pipe takes one step", "Join all the input and all the output.")
    own = STEP_KEYS[channel.name]
    for key, value in node.fields("a step").items():
        if key not in own and (others := [io for io, keys in STEP_KEYS.items() if key in keys]):
            remedy = f'Write "io: {others[0]}", or choose from: {", ".join(own)}.'
            raise value.error(f'with io: {channel.name}, a step has no "{key}"', remedy)
    stated = STEPS[channel.name].read(node, "a step")
    if "request" in stated:
        headers, body = stated.pop("request_headers", ()), stated.pop("request_body", None)
        stated["input"] = replace(stated.pop("request"), headers=headers, body=body)
    if "returns" in stated and "raises" in stated:
        raise stated.error("raises", 'a step has "returns" or "raises"', "Remove one of them.")
    if (given := stated.pop("input", None)) is None and index:
        raise node.error(
            "only the first step may have no input",
            'Add "input:", or join this output to the step before by removing its "- ".',
        )
    is_implied = channel.name == "pipe" and given is InputKey.END_OF_INPUT
    return channel.step_kind(None if is_implied else given, line=node.line, **stated)


def input_fields(given: Input | None) -> dict[str, Any]:
    """Return the keys that spell what a step sends."""
    match given:
        case bytes():
            return {"input": given}
        case Keys(text):
            return {"keys": text}
        case NamedKey(name):
            return {"key": name}
        case Call(line):
            return {"call": line}
        case Request(method, path, headers, body):
            fields = {"request": f"{method} {path}", "request_headers": dict(headers)}
            return fields if body is None else {**fields, "request_body": body}
    return {"eof": True} if given else {}


def as_document(case: Transcript) -> dict[str, Any]:
    """Return the value of every key but the name, in the order in which they are written."""
    channel = channel_of(case)
    keys = STEP_KEYS[channel.name]
    steps = (input_fields(step.input) | channel.expected_fields(step) for step in case.steps)
    return {name: getattr(case, key.field or name) for name, key in _KEYS.items()} | {
        "steps": [{k: keys[k].form.write(step[k]) for k in keys if k in step} for step in steps],
        "end": (End.EXITS if channel.is_stopped else case.end).value,
    }


_DEFAULTS = as_document(Transcript("", ()))


def written(case: Transcript) -> dict[str, Any]:
    """Return the keys of `as_document` that are not at their defaults."""
    fields = {key: item for key, item in as_document(case).items() if item != _DEFAULTS[key]}
    fields["steps"] = [
        {key: item for key, item in step.items() if item != {} and (key, item) != ("output", b"")}
        or step
        for step in fields["steps"]
    ]
    return fields


def file_yaml(transcripts: Iterable[Transcript], comment: str = "") -> bytes:
    """Return a whole file, with the comment at its top. Raise InputError if it is too large."""
    header = "".join(f"# {line}\n" for line in comment.splitlines())
    named = ((f"name: {quoted(c.name)}\n" * bool(c.name), written(c)) for c in transcripts)
    content = (header + "---\n".join(f"{name}{block(keys, 0)}\n" for name, keys in named)).encode()
    require_readable(content, "the transcript file")
    return content


def require_readable(content: bytes, what: str) -> None:
    """Raise InputError if the content is too large for us to read again."""
    remedy = "Nothing was written. Keep fewer cases in one file, or let them print less."
    if len(content) > LARGEST_FILE:
        raise InputError(f"{what} would be over {LARGEST_FILE // MB} MB", remedy)
    if len(content) > MOST_VALUES:  # no smaller file can hold that many
        try:
            parse_documents(text_of(content), Path(what))
        except InputError:
            raise InputError(f"{what} would hold over {MOST_VALUES:,} values", remedy) from None
