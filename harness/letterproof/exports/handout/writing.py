"""From a suite to the handout's file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from letterproof.exports.handout.document import ORIGIN, handout, runs_of
from letterproof.exports.handout.formats import FORMATS
from letterproof.exports.handout.messages import count_unshown, messages_of
from letterproof.model.assignment import Suite
from letterproof.model.errors import InputError
from letterproof.model.files import shown, write_whole
from letterproof.suite.discovery import select_cases


@dataclass(frozen=True)
class Written:
    runs: int
    messages: int
    unshown: int  # messages that are listed, but are in no run


def export_handout(suite: Suite, out: Path, named: Sequence[str] = ()) -> Written:
    """With no case named, a few are chosen. Nothing of a hidden case goes in."""
    if not (form := FORMATS.get(out.suffix.lower())):
        raise InputError(f"{shown(out)} names no format", "End it with .md, .html or .txt.")
    _require_no_loss(out, suite)
    for case in select_cases(suite, named).transcripts if named else ():
        if case.hidden:
            raise InputError(f'the case "{case.name}" is hidden', "Name only visible cases.")
    cases = [c for c in suite.transcripts if not c.hidden and (c.graded or c.name in named)]
    if not cases:
        raise InputError("every graded case is hidden", 'Remove "hidden: true" from some.')
    visible = replace(suite, transcripts=tuple(cases))
    write_whole(out, form.write(list(handout(visible, named, form.typed_is))).encode())
    parts = [(part.transcripts, runs_of(part, named)) for part in visible.programs]
    return Written(
        sum(len(runs) for _, runs in parts),
        sum(len(messages_of(all_cases)) for all_cases, _ in parts),
        sum(count_unshown(*part) for part in parts),
    )


def _require_no_loss(out: Path, suite: Suite) -> None:
    """The instructor's own handout.md lies in the suite's folder, under the likeliest name."""
    is_inside = out.resolve().is_relative_to(suite.assignment.folder.resolve())
    old = out.read_bytes() if is_inside and out.is_file() else b""
    if old and ORIGIN.encode() not in old:
        raise InputError(
            f"{shown(out)} is not from an earlier export, and would be lost",
            f"Name another file, such as handout-runs{out.suffix}.",
        )
