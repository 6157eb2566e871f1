"""Transcripts as YAML. All text is double-quoted, so no editor's tidying can change it."""

from collections.abc import Iterable, Mapping

from letterproof.model.text import encode
from letterproof.model.transcript import Channel, End, Key, Request, Step, Transcript
from letterproof.notation.quoting import quoted, value


def step_fields(step: Step, indent: int | None) -> list[str]:
    """With no indent, each field fits on one line."""

    def field(key: str, text: bytes) -> str:
        return f"{key}: {quoted(text)}" if indent is None else f"{key}:{value(text, indent)}"

    fields = []
    if isinstance(step.input, Request):
        request = step.input
        fields.append(f"request: {quoted(f'{request.method} {request.path}')}")
        fields += _headers("request_headers", request.headers)
        fields += [] if request.body is None else [field("request_body", request.body)]
        fields += [f"status: {step.status}", *_headers("headers", step.headers)]
    elif step.input is not None:
        fields.append("eof: true" if step.input is Key.END_OF_INPUT else field("input", step.input))
    if not isinstance(step.output, bytes):
        fields.append(field("pattern", encode(step.output.pattern)))
    elif step.output or not fields:
        fields.append(field("output", step.output))
    return fields


def _headers(key: str, headers: Iterable[tuple[str, str]]) -> list[str]:
    entries = ", ".join(f"{name}: {quoted(text)}" for name, text in headers)
    return [f"{key}: {{{entries}}}"] if entries else []


def _files(key: str, files: Mapping[str, bytes]) -> list[str]:
    entries = [f"  {quoted(name)}:{value(content, 2)}" for name, content in files.items()]
    return [f"{key}:", *entries] if entries else []


def transcript_yaml(transcript: Transcript) -> str:
    lines = [f"name: {quoted(transcript.name)}"] * bool(transcript.name)
    lines += [f"io: {transcript.channel.value}"] * (transcript.channel is not Channel.TERMINAL)
    lines += ["hidden: true"] * transcript.hidden + ["graded: false"] * (not transcript.graded)
    lines += [f"points: {transcript.points}"] * (transcript.points != 1)
    lines += [f"args: [{', '.join(map(quoted, transcript.args))}]"] * bool(transcript.args)
    lines += [*_files("files", transcript.files), "steps:"]
    lines += ["  - " + "\n    ".join(step_fields(step, 4)) for step in transcript.steps]
    lines += ["end: waits"] * (
        transcript.end is End.WAITS and transcript.channel is not Channel.HTTP
    )
    lines += [f"status: {transcript.status}"] * (transcript.status is not None)
    return "\n".join([*lines, *_files("creates", transcript.creates), ""])


def file_yaml(transcripts: Iterable[Transcript], comment: str = "") -> bytes:
    header = "".join(f"# {line}\n" for line in comment.splitlines())
    return (header + "---\n".join(map(transcript_yaml, transcripts))).encode()
