"""`assignment.yaml`, format 1."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from letterproof.model.assignment import MB, Assignment, Command, File, Files, Limits, Scoring
from letterproof.model.errors import InputError
from letterproof.model.files import read_bytes, stays_inside
from letterproof.suite.nodes import Node, check_format, read_documents

FILE_NAMES = ("assignment.yaml", "assignment.yml")
_LARGEST_PROVIDED = 64 * MB
_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1", "&"}


def read_assignment(path: Path) -> Assignment:
    folder = path.absolute().parent
    assignment = Assignment(name=folder.name, folder=folder)
    documents = read_documents(path)
    if len(documents) > 1:
        raise documents[1].error("the settings go on after ---", "Remove that line.")
    if not documents:
        return assignment
    check_format(documents[0].fields("an assignment"))
    fields = documents[0].fields("an assignment", ("format", *_READERS))
    settings = {
        key: _READERS[key](node, key)
        for key, node in fields.items()
        if key != "format" and not node.is_bare
    }
    return replace(assignment, **settings)


def _command(node: Node, key: str) -> Command:
    if node.is_list:
        words = [item.text(f"a word of {key}") for item in node.children]
    else:
        try:
            words = shlex.split(node.text(key))
        except ValueError as error:
            raise node.error(f"{key}: {str(error).lower()}", "Close every quote.") from None
        if operators := _SHELL_WORDS.intersection(node.text(key).split()).intersection(words):
            raise node.error(
                f"{key} holds {min(operators)}, but no shell runs it",
                f"Write {key}: sh -c '...' around the whole command.",
            )
    if any("\0" in word for word in words):
        raise node.error(f"{key} holds a NUL byte", "Remove it.")
    return tuple(words)


def _names(node: Node, key: str) -> tuple[str, ...]:
    names = []
    for item in node.items():
        name = item.text(f"a name in {key}")
        if not stays_inside(name):
            raise item.error(f'"{name}" is outside the submission', "Use a relative name.")
        names.append(str(PurePosixPath(name)))
    return tuple(names)


def _provided(node: Node, key: str) -> Files:
    folder = node.source.path.parent
    files = {}
    for item in node.items():
        name = item.text(f"a name in {key}")
        source = folder / name
        # A file from outside the suite's folder keeps only its last name.
        target = PurePosixPath(name if stays_inside(name) else source.name)
        inside = [path for path in sorted(source.rglob("*")) if path.is_file()]
        for path in inside if source.is_dir() else [source]:
            try:
                content = read_bytes(path, _LARGEST_PROVIDED)
            except InputError as error:
                raise item.error(error.problem, "Paths are relative to this file.") from None
            files[str(target / path.relative_to(source))] = File(content, os.access(path, os.X_OK))
    return files


def _limits(node: Node, key: str) -> Limits:
    fields = node.fields(key, _LIMIT_READERS)
    limits = Limits(**{name: _LIMIT_READERS[name](value, name) for name, value in fields.items()})
    return limits if "wall" in fields else replace(limits, wall=max(limits.wall, 5 * limits.cpu))


def _megabytes(least: float, most: float) -> Callable[[Node, str], int]:
    return lambda node, key: int(node.number(f"{key} (in MB)", least, most) * MB)


_LIMIT_READERS: dict[str, Callable[[Node, str], Any]] = {
    "cpu": lambda node, key: node.number("cpu (in seconds)", 0.1, 3600),
    "wall": lambda node, key: node.number("wall (in seconds)", 0.1, 36000),
    "memory": _megabytes(32, 1 << 20),
    "output": _megabytes(0.001, 64),
    "file_size": _megabytes(0.001, 1024),
    "processes": lambda node, key: node.integer(key, 1, 4096),
    "timeouts": lambda node, key: node.integer(key, 1),
}

_READERS: dict[str, Callable[[Node, str], Any]] = {
    "name": Node.text,
    "reference": _command,
    "submit": _names,
    "provide": _provided,
    "build": _command,
    "run": _command,
    "scoring": lambda node, key: node.choice(key, Scoring),
    "points": Node.number,
    "limits": _limits,
}
