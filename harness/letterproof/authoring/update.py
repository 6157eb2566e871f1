"""`update`: re-recording a suite's outputs from its inputs."""

import os
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from letterproof.authoring.chance import for_recording
from letterproof.authoring.recorder import require_fair
from letterproof.channels import channel_of
from letterproof.channels.base import Unrecordable, expected_field
from letterproof.channels.play import play
from letterproof.languages.preparing import language_launching
from letterproof.model.assignment import Command, Suite
from letterproof.model.files import write_whole
from letterproof.model.results import Difference
from letterproof.model.text import decode, escape_controls, shorten
from letterproof.model.transcript import End, Step, Transcript
from letterproof.runner.cases import require_one_program
from letterproof.runner.transcribing import holds_error, printed_error, transcribe
from letterproof.score.matching import PatternTooSlow, accepts
from letterproof.score.verdict import first_difference
from letterproof.submission.own_program import OwnProgram, own_program
from letterproof.suite.discovery import assignment_file
from letterproof.suite.editing import with_cases, with_settings
from letterproof.suite.transcripts import as_document


@dataclass(frozen=True)
class Change:
    """A case as it is written, and as the program answers it now."""

    old: Transcript
    new: Transcript  # the same as `old` if there is a problem
    problem: str = ""


def changes(suite: Suite, command: Command) -> Iterator[Change]:
    """Yield each case that the command, or else the suite's own program, answers otherwise."""
    if command:
        require_one_program(suite)
    for part in suite.programs:
        with own_program(part, command) as own:
            for old in part.transcripts:
                try:
                    if (new := _rerecorded(for_recording(own, old.script), old)) != old:
                        yield Change(old, new)
                except Unrecordable as problem:
                    yield Change(old, old, str(problem))


def _rerecorded(own: OwnProgram, old: Transcript) -> Transcript:
    channel, program = channel_of(old), own.program
    recording = channel.as_judged(old, play(own.host, program, old.script))
    played = transcribe(
        old.name, old.script, recording, program.limits, keep_errors=holds_error(old)
    )
    # Such as a mistyped command. Writing it down would drop every input of the case.
    if recording.ignored_input and (channel.is_dialogue or recording.status):
        printed = decode(recording.replies[0] + recording.stderr).strip()
        raise Unrecordable(f'It ended before reading any input, with: "{shorten(printed, 200)}"')
    steps = [
        _with_output(channel.rerecorded(step, recording, index), reply)
        for index, (step, reply) in enumerate(zip(old.exchanges, recording.replies, strict=False))
    ]
    if old.opens_silently and not recording.replies[0] and len(steps) > 1:
        del steps[0]
    status = None if old.status is None or played.end is End.WAITS else recording.status
    end = old.end if channel.is_stopped else played.end
    new = replace(old, steps=tuple(steps), end=end, status=status, creates=played.creates)
    if new != old and not printed_error(recording):  # which the case expects, if we are here
        require_fair(own, new)
    return new


def _with_output(step: Step, reply: bytes) -> Step:
    """Put the reply in the step. A template or a pattern is kept, and must still match."""
    if isinstance(step.output, bytes):
        return replace(step, output=reply)
    what = f"The {expected_field(step.output)[0]} on line {step.line}"
    try:
        if accepts(step.output, reply):
            return step
    except PatternTooSlow:
        raise Unrecordable(f"{what} is too slow.") from None
    raise Unrecordable(
        f'{what} does not match "{shorten(escape_controls(decode(reply)), 200)}"; edit it.'
    )


def revisions(old: Transcript, new: Transcript) -> list[tuple[list[Any], Any, Any]]:
    """Return the keys that lead to each value that differs, with its old and new form or None.

    They come in the order in which they are written.
    """
    from deepdiff import DeepDiff  # slow to import
    from deepdiff.helper import notpresent

    before, after = as_document(old), as_document(new)
    if before == after:
        return []
    whole: dict[str, Any] = {"ignore_private_variables": False, "threshold_to_diff_deeper": 0}
    tree = DeepDiff(before, after, view="tree", zip_ordered_iterables=True, **whole)
    found = [
        (at.path(output_format="list"), at.t1, None if at.t2 is notpresent else at.t2)
        for kind in tree.values()
        for at in kind
    ]
    return sorted(found, key=lambda each: (list(before).index(each[0][0]), each[0][1:]))


def describe(change: Change) -> Iterator[tuple[str, Difference | None]]:
    """Yield each place that changed, with the first difference if it holds text."""
    old, new = (replace(case, steps=case.exchanges) for case in (change.old, change.new))
    for path, was, now in revisions(old, new):
        names = [channel_of(old).place(path[1]), *path[2:]] if path[0] == "steps" else path
        place = ", ".join(name for name in map(str, names) if name != "output")
        if isinstance(was, bytes):
            yield place, first_difference(was, now)
        elif not isinstance(was, dict):
            yield f"{place}: {was} becomes {'any' if now is None else now}", None
        elif path[1] == len(new.steps):
            yield f"{place}: the program has ended, so the steps from here on go", None


def save(suite: Suite, accepted: Iterable[Change]) -> None:
    """Write the changes into their files. Nothing is written unless every file can be."""
    contents = {}
    for file, group in groupby(accepted, key=lambda change: change.old.file):
        path = suite.folder / file
        contents[path] = with_cases(path.read_bytes(), path, {c.old.line: c.new for c in group})
    for path, content in contents.items():
        write_whole(path, content)


def as_written_in(folder: Path, command: Command) -> str:
    """Spell a command that was typed here as the `reference` of an assignment in that folder."""
    words = []
    for index, word in enumerate(command):
        is_file = os.path.isfile(word) and (index or "/" in word or os.access(word, os.X_OK))
        if is_file and not os.path.isabs(word):
            real = os.path.join(os.path.realpath(os.path.dirname(word)), os.path.basename(word))
            word = os.path.relpath(real, folder.resolve())
            word = word if index or "/" in word else f"./{word}"
        words.append(word)

    def moved(entry: str) -> str:
        return entry if os.path.isabs(entry) else os.path.relpath(entry, folder.resolve())

    return shlex.join(language_launching(command).with_search_paths(tuple(words), Path(), moved))


def set_reference(folder: Path, command: Command) -> Path:
    """Make the command the folder's reference. Return the path of its assignment.yaml."""
    path = assignment_file(folder) or folder / "assignment.yaml"
    old = path.read_bytes() if path.exists() else b""
    write_whole(path, with_settings(old, path, {"reference": as_written_in(path.parent, command)}))
    return path
