"""Gradescope's export: submission_ID folders beside submission_metadata.yml."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import Any

import yaml

from letterproof.courses.interface import System, with_attempts
from letterproof.courses.listing import Node, handin_of, read_start
from letterproof.courses.sheets import recorded_time
from letterproof.model.assignment import Assignment
from letterproof.model.errors import InputError
from letterproof.model.files import MB
from letterproof.model.results import Handin
from letterproof.model.text import escape_controls, natural_key, shorten
from letterproof.notation import Loader

_DEEPEST = 150  # an autograder's results, which may nest 100 deep, are in it too
_UNWANTED = ("history", "results")
_METADATA = "submission_metadata.yml"
_FOLDER = re.compile(r"submission_[0-9]+")
_LARGEST_METADATA = 128 * MB  # it holds the autograder's output for every attempt
_LARGEST_GROUP = 100


class Gradescope(System):
    """Gradescope names the students only in its metadata, and has no gradebook to fill in."""

    name = "Gradescope"

    def owns(self, node: Node) -> bool:
        return bool(_FOLDER.fullmatch(node.name) if node.is_folder else node.name == _METADATA)

    def count(self, nodes: Sequence[Node], assignment: Assignment) -> int:
        """Count the folders, or return 0 without the metadata, since they are then plain ones."""
        folders = sum(node.is_folder for node in nodes)
        return folders if folders < len(nodes) else 0

    def handins(self, nodes: Sequence[Node], assignment: Assignment) -> list[Handin]:
        folders = {node.name: node for node in nodes if node.is_folder}
        if not folders:
            return []
        records = next((_records(node) for node in nodes if not node.is_folder), {})
        attempts: dict[object, list[Handin]] = defaultdict(list)
        for name in sorted(folders.keys() | records.keys(), key=natural_key):
            record = records.get(name, {})
            work = handin_of(name, folders.get(name, Node(name, listed=tuple)))
            work = replace(work, submitted=_time(name, record, assignment))
            for index, person in enumerate(_submitters(name, record)):
                student, sid, email = (_text(person, key) for key in ("name", "sid", "email"))
                who = (sid, email.lower()) if sid or email else (name, index)  # never by name alone
                handin = replace(work, student=student or email or name, id=sid or email)
                attempts[who].append(replace(handin, other_ids=(email,)))
        for found in attempts.values():  # where times are missing or equal, the ids' order stays
            found.sort(key=lambda h: h.submitted.timestamp() if h.submitted else 0)
        return [with_attempts(found) for found in attempts.values()]


def _records(node: Node) -> dict[str, dict[str, Any]]:
    if node.entry and node.entry.size > _LARGEST_METADATA:
        raise _unusable(f"is over {_LARGEST_METADATA // MB} MB")
    content = read_start(node.entry, _LARGEST_METADATA)
    try:
        records = next(_values(yaml.parse(content, Loader), {}), "")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise _unusable(f"is not valid YAML{f' at line {mark.line + 1}' if mark else ''}") from None
    if not isinstance(records, dict):
        raise _unusable("cannot be read, or lists no submissions")
    return {n: r for n, r in records.items() if _FOLDER.fullmatch(n) and isinstance(r, dict)}


def _values(events: Iterator[Any], anchors: dict[str, Any], depth: int = 0) -> Iterator[Any]:
    """Yield the values of Ruby's YAML up to a collection's end. Keys lose their colon.

    yaml.load would keep the unwanted values, and overflow on deep ones.
    """
    if depth > _DEEPEST:
        raise _unusable(f"is nested more than {_DEEPEST} deep")
    for event in takewhile(lambda each: not isinstance(each, yaml.CollectionEndEvent), events):
        if isinstance(event, yaml.AliasEvent):  # shared, so that it cannot multiply
            value = anchors.get(event.anchor or "", "")
        elif isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in ("~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(_values(events, anchors, depth + 1))
        elif isinstance(event, yaml.MappingStartEvent):
            items = _values(events, anchors, depth + 1)
            pairs = zip(items, items, strict=True)
            named = ((key.removeprefix(":"), v) for key, v in pairs if isinstance(key, str))
            value = {key: v for key, v in named if key not in _UNWANTED}
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = value
        yield value


def _submitters(name: str, record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return who handed a submission in. With nobody, it still gets a row, by its folder."""
    if not isinstance(people := record.get("submitters"), list):
        return [{}]
    if len(people) > _LARGEST_GROUP:
        raise _unusable(f"gives {name} more than {_LARGEST_GROUP} submitters")
    return [person for person in people if isinstance(person, dict)] or [{}]


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    return shorten(value, 200).strip() if isinstance(value, str) else ""


def _time(name: str, record: dict[str, Any], assignment: Assignment) -> datetime | None:
    if not (created := record.get("created_at")):
        return None
    # Rails may write a time as an object, with the moment under `utc`.
    text = _text(created, "utc") if isinstance(created, dict) else _text(record, "created_at")
    try:
        return recorded_time(text, assignment.due)
    except InputError:  # passing over it would make late work count as on time
        why = f'gives {name} the time "{escape_controls(text)}", which cannot be read'
        raise _unusable(why) from None


def _unusable(why: str) -> InputError:
    return InputError(
        f"{_METADATA} {why}",
        "Export the submissions again, or grade the folders without names: --layout plain",
    )


SYSTEM = Gradescope()
