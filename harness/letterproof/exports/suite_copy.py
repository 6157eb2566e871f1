"""A suite with only some of its cases, as files that stand alone."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from letterproof.model.assignment import Assignment, Command, File, Suite
from letterproof.model.ledger import exact
from letterproof.model.rubric import ManualItem, names_file
from letterproof.model.transcript import Transcript
from letterproof.suite.assignments import settings_yaml
from letterproof.suite.writing import file_yaml


def suite_files(
    suite: Suite, transcripts: Sequence[Transcript], reference: Command = ()
) -> dict[str, File]:
    """Written afresh, since a comment in the original may speak of a hidden case."""
    whole = settings_for(suite, transcripts)
    files = provided_files(whole)
    files["assignment.yaml"] = File(settings_yaml(replace(whole, reference=reference)))
    for part in whole.parts:
        settings = settings_yaml(replace(part, reference=()), whole)
        files[name_in(whole, part, "assignment.yaml")] = File(settings)
    for name, group in groupby(transcripts, key=suite.file_of):
        files[name] = File(file_yaml(group))
    return {f"suite/{name}": file for name, file in files.items()}


def name_in(whole: Assignment, part: Assignment, name: str) -> str:
    """The name of a part's file, from the folder of the whole."""
    return os.path.relpath(part.folder / name, whole.folder)


def provided_files(whole: Assignment) -> dict[str, File]:
    """Those of every part."""
    return {
        name_in(whole, part, name): file
        for part in whole.programs
        for name, file in part.provide.items()
    }


def settings_for(suite: Suite, transcripts: Sequence[Transcript]) -> Assignment:
    """A group or part with none of these cases is left to staff, so the full score stays."""
    whole = suite.assignment
    kept = [
        _with_groups_of(program.assignment, {program.file_of(c) for c in program.transcripts})
        for program in replace(suite, transcripts=tuple(transcripts)).programs
    ]
    if not whole.parts:
        return kept[0]
    gone = [part for part in whole.parts if all(part.folder != each.folder for each in kept)]
    manual = (*whole.manual, *(_left_to_staff(part.name, part.max_score) for part in gone))
    points = exact(sum(part.points for part in kept))
    return replace(whole, parts=tuple(kept), points=points, manual=manual)


def _with_groups_of(program: Assignment, files: Collection[str]) -> Assignment:
    if not program.groups:
        return program
    kept, manual = [], list(program.manual)
    for group in program.groups:
        if patterns := [p for p in group.patterns if any(names_file(p, file) for file in files)]:
            kept.append(replace(group, patterns=tuple(patterns)))
        else:
            name = f"{program.name}: {group.name}" if program.is_part else group.name
            manual.append(_left_to_staff(name, group.points))
    points = exact(sum(group.points for group in kept))
    return replace(program, groups=tuple(kept), points=points, manual=tuple(manual))


def _left_to_staff(name: str, points: float) -> ManualItem:
    return ManualItem(f"{name} (hidden cases)", points)
