"""`update`: re-recording a suite's outputs from its inputs."""

import os
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from letterproof.channels.play import play
from letterproof.judge.difference import first_difference
from letterproof.judge.heads import as_compared
from letterproof.judge.patterns import PatternTooSlow
from letterproof.judge.transcribing import Unrecordable, transcribe
from letterproof.judge.verdict import accepts
from letterproof.model.assignment import Command, Suite
from letterproof.model.files import encoded_like, read_text, write_whole
from letterproof.model.recording import Head
from letterproof.model.results import Difference
from letterproof.model.text import decode, shorten
from letterproof.model.transcript import Channel, End, Request, Step, Transcript
from letterproof.notation.nodes import LARGEST_FILE
from letterproof.notation.quoting import plain_or_quoted
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.suite.discovery import assignment_file
from letterproof.suite.editing import with_setting, with_transcripts


@dataclass(frozen=True)
class Change:
    old: Transcript
    new: Transcript  # the same as `old` if there is a problem
    problem: str = ""


def changes(suite: Suite, program: Program) -> Iterator[Change]:
    with Host() as host:
        for old in suite.transcripts:
            try:
                new = _rerecorded(host, program, old)
                if new != old:
                    yield Change(old, new)
            except Unrecordable as problem:
                yield Change(old, old, str(problem))


def _rerecorded(host: Host, program: Program, old: Transcript) -> Transcript:
    recording = play(host, program, old.script)
    played = transcribe(old.name, old.script, recording, program.limits)
    # Such as a mistyped command. Writing it down would drop every input of the case.
    if recording.ignored_input and (old.channel is Channel.TERMINAL or recording.status):
        printed = decode(recording.replies[0] + recording.stderr).strip()
        raise Unrecordable(f'It ended before reading any input, with: "{shorten(printed, 200)}"')
    steps = []
    for index, (step, reply) in enumerate(zip(old.exchanges, recording.replies, strict=False)):
        try:
            if not isinstance(step.output, bytes) and not accepts(step, reply):
                raise Unrecordable(f"The pattern on line {step.line} does not match; edit it.")
        except PatternTooSlow:
            raise Unrecordable(f"The pattern on line {step.line} is too slow.") from None
        if isinstance(step.input, Request):
            step = _with_head(step, recording.heads[index] if recording.heads else None)
        if index or reply or not old.opens_silently or len(recording.replies) == 1:
            steps.append(replace(step, output=reply) if isinstance(step.output, bytes) else step)
    status = None if old.status is None or played.end is End.WAITS else recording.status
    end = old.end if old.channel is Channel.HTTP else played.end
    return replace(old, steps=tuple(steps), end=end, status=status, creates=played.creates)


def _with_head(step: Step, head: Head | None) -> Step:
    if not head:
        raise Unrecordable(f"The request on line {step.line} got no whole answer.")
    headers = []
    for name, text in as_compared(step, head):
        if text is None:
            raise Unrecordable(f"The answer on line {step.line} has no {name} header; edit it.")
        headers.append((name, text))
    return replace(step, status=head.status, headers=tuple(headers))


def describe(change: Change) -> Iterator[tuple[str, Difference | None]]:
    """What changed and where, with the first difference if it is text."""
    from deepdiff import DeepDiff

    old, new = _outline(change.old), _outline(change.new)
    tree = DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0)
    found = {level.path(output_format="list")[0]: level for kind in tree for level in tree[kind]}
    for place in old:
        if place not in found:
            continue
        if place not in new:
            yield (
                f"the steps from {place.removeprefix('after ')} on go: the program has ended",
                None,
            )
            found = {key: level for key, level in found.items() if key in new}
        elif isinstance(old[place], bytes):
            yield place, first_difference(old[place], new[place])
        else:
            yield f"{place}: {old[place]} becomes {new[place]}", None


def _outline(transcript: Transcript) -> dict[str, Any]:
    outline: dict[str, Any] = {}
    for number, step in enumerate(transcript.exchanges):
        place = f"after input {number}" if number else "at the start"
        if isinstance(step.input, Request):
            place = f"answer {number + 1}"
            outline[f"{place}, status"] = step.status
            outline |= {f"{place}, {name}": text for name, text in step.headers}
        if isinstance(step.output, bytes):
            outline[place] = step.output
    outline |= {f'the file "{name}"': content for name, content in transcript.creates.items()}
    return outline | {
        "end": transcript.end.value,
        "status": "any" if transcript.status is None else transcript.status,
    }


def save(suite: Suite, accepted: Iterable[Change]) -> None:
    """Nothing is written unless every file can be."""
    contents = {}
    for file, group in groupby(accepted, key=lambda change: change.old.file):
        path = suite.folder / file
        changed = {change.old.name: change.new for change in group}
        text = with_transcripts(read_text(path, LARGEST_FILE), path, changed)
        contents[path] = encoded_like(path.read_bytes(), text)
    for path, content in contents.items():
        write_whole(path, content)


def as_written_in(folder: Path, command: Command) -> str:
    """A command typed here, as the `reference` of an assignment in that folder."""
    words = []
    for index, word in enumerate(command):
        is_file = os.path.isfile(word) and (index or "/" in word or os.access(word, os.X_OK))
        if is_file and not os.path.isabs(word):
            real = os.path.join(os.path.realpath(os.path.dirname(word)), os.path.basename(word))
            word = os.path.relpath(real, folder.resolve())
            word = word if index or "/" in word else f"./{word}"
        words.append(word)
    return plain_or_quoted(shlex.join(words))


def set_reference(folder: Path, command: Command) -> Path:
    path = assignment_file(folder) or folder / "assignment.yaml"
    old, text = (path.read_bytes(), read_text(path, LARGEST_FILE)) if path.exists() else (b"", "")
    text = with_setting(text, path, "reference", as_written_in(path.parent, command))
    write_whole(path, encoded_like(old, text))
    return path
