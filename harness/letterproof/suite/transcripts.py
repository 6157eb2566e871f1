"""Transcript format 1, read from YAML nodes."""

import re
from pathlib import Path, PurePosixPath

from letterproof.model.errors import InputError
from letterproof.model.files import shown, stays_inside
from letterproof.model.text import decode
from letterproof.model.transcript import (
    LONGEST_TERMINAL_LINE,
    Channel,
    End,
    Input,
    Key,
    Step,
    Transcript,
)
from letterproof.notation.nodes import Node, check_format, read_documents, without_collection
from letterproof.suite.requests import REQUEST_KEYS, with_request

KEYS = (
    "format", "name", "steps", "end", "status", "args", "files", "creates",
    "points", "hidden", "graded", "io",
)  # fmt: skip
STEP_KEYS = ("input", "eof", "output", "pattern")
_HTTP_STEP_KEYS = (*REQUEST_KEYS, "output", "pattern")
_ADD_STEPS = 'Add "steps:" with at least one "- output: ..." or "- input: ...".'


def read_transcripts(path: Path, file: str) -> list[Transcript]:
    """The transcripts in one file; `file` is its name within the suite."""
    with without_collection():
        return to_transcripts(read_documents(path), path, file)


def to_transcripts(documents: list[Node], path: Path, file: str) -> list[Transcript]:
    if not documents:
        raise InputError(f"{shown(path)}:1: the file holds no transcript", _ADD_STEPS)
    return [
        _transcript(node, file, f"{path.stem}#{number}" if len(documents) > 1 else path.stem)
        for number, node in enumerate(documents, 1)
    ]


def _transcript(node: Node, file: str, default_name: str) -> Transcript:
    check_format(node.fields("a transcript"))
    fields = node.fields("a transcript", KEYS)
    steps = fields["steps"].items() if "steps" in fields else []
    if not steps:
        raise fields.get("steps", node).error("the transcript has no steps", _ADD_STEPS)
    channel = Channel.HTTP if "request" in steps[0].fields("a step") else Channel.TERMINAL
    channel = fields["io"].choice("io", Channel) if "io" in fields else channel
    if channel is Channel.PIPE and len(steps) > 1:
        raise steps[1].error("io: pipe takes one step", "Join all the input and all the output.")
    return Transcript(
        name=(fields["name"].text("name").strip() if "name" in fields else "") or default_name,
        steps=tuple(_step(step, channel, index == 0) for index, step in enumerate(steps)),
        end=_end(fields, channel),
        channel=channel,
        status=fields["status"].integer("status", 0, 255) if "status" in fields else None,
        args=_arguments(fields["args"]) if "args" in fields else (),
        files=_files(fields["files"], "files") if "files" in fields else {},
        creates=_files(fields["creates"], "creates") if "creates" in fields else {},
        points=fields["points"].number("points") if "points" in fields else 1,
        hidden="hidden" in fields and fields["hidden"].flag("hidden"),
        graded="graded" not in fields or fields["graded"].flag("graded"),
        file=file,
        line=node.line,
    )


def _end(fields: dict[str, Node], channel: Channel) -> End:
    if channel is Channel.HTTP:
        if node := fields.get("end") or fields.get("status"):
            raise node.error("a server is stopped, and does not end", 'Put "status" in a step.')
        return End.WAITS
    end = fields["end"].choice("end", End) if "end" in fields else End.EXITS
    if end is End.WAITS and channel is Channel.PIPE:
        raise fields["end"].error("only a program on a terminal can wait", 'Remove "end".')
    if end is End.WAITS and "status" in fields:
        raise fields["status"].error(
            "a program that waits has no exit status", 'Remove "status" or "end: waits".'
        )
    return end


def _step(node: Node, channel: Channel, is_first: bool) -> Step:
    is_http = channel is Channel.HTTP
    fields = node.fields("a step", _HTTP_STEP_KEYS if is_http else STEP_KEYS)
    output: bytes | re.Pattern[str] = b""
    if "output" in fields and "pattern" in fields:
        raise fields["pattern"].error('a step has "output" or "pattern"', "Remove one of them.")
    if "output" in fields:
        output = joined_lines(fields["output"], "output")
    elif "pattern" in fields:
        output = _pattern(fields["pattern"])
    if is_http:
        if "request" not in fields:
            raise node.error("this step has no request", 'Add one, like "request: GET /".')
        body = joined_lines(sent, "request_body") if (sent := fields.get("request_body")) else None
        return with_request(Step(None, output, node.line), fields, body)
    typed = _input(fields, channel)
    if typed is None and not is_first:
        raise node.error(
            "only the first step may have no input",
            'Add "input:", or join this output to the step before by removing its "- ".',
        )
    return Step(typed, output, node.line)


def _input(fields: dict[str, Node], channel: Channel) -> Input | None:
    if "eof" in fields and fields["eof"].flag("eof"):
        if "input" in fields:
            raise fields["eof"].error('a step has "input" or "eof"', "Give each its own step.")
        return Key.END_OF_INPUT if channel is Channel.TERMINAL else None
    if not (node := fields.get("input")):
        return None
    if channel is Channel.PIPE:
        return joined_lines(node, "input")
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


def joined_lines(node: Node, what: str) -> bytes:
    if node.is_list:
        what = f"a line of {what}"
        return b"\n".join([line.bytes(what) for line in node.children])
    if node.is_bare and what != "input":
        node.refuse_swallowed_text(what)
        return b""
    return node.bytes(what)


def _pattern(node: Node) -> re.Pattern[str]:
    try:
        return re.compile(decode(joined_lines(node, "pattern")))
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise node.error(
            f"pattern is not a regular expression: {error}",
            "Put a backslash before any of ( ) [ ] . * + ? that stands for itself.",
        ) from None


def _arguments(node: Node) -> tuple[str, ...]:
    if not node.is_list and not node.is_bare:
        raise node.error("args must be a list", 'Write args: [-n, "two words"].')
    arguments = tuple(decode(item.bytes("an argument")) for item in node.items())
    if any("\0" in argument for argument in arguments):
        raise node.error("an argument holds a NUL byte", 'Pass such data in "files".')
    return arguments


def _files(node: Node, what: str) -> dict[str, bytes]:
    files = {}
    for name, content in ({} if node.is_bare else node.fields(what)).items():
        if not stays_inside(name):
            raise content.error(
                f'"{name}" is not a file in the working folder',
                "Use a relative name, without .. in it.",
            )
        files[str(PurePosixPath(name))] = joined_lines(content, f'"{name}"')
    for name in files:
        if any(str(parent) in files for parent in PurePosixPath(name).parents):
            raise node.error(f'the folder of "{name}" is also a file', "Rename one of them.")
    return files
