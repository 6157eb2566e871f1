"""`assignment.yaml`, format 1."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from datetime import timezone
from pathlib import Path, PurePosixPath
from typing import Any

from letterproof.model.assignment import (
    MB,
    Assignment,
    Command,
    File,
    Files,
    Limits,
    Rule,
    RuleKind,
    Scoring,
)
from letterproof.model.deadline import parse_late_policy, parse_moment
from letterproof.model.errors import InputError
from letterproof.model.files import read_bytes, stays_inside
from letterproof.notation.nodes import Node, check_format, read_documents
from letterproof.suite.leniency import read_leniency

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
    fields = documents[0].fields("an assignment", ("format", *_READERS, "leniency"))
    settings = {
        key: _READERS[key](node, key)
        for key, node in fields.items()
        if key in _READERS and not node.is_bare
    }
    assignment = replace(assignment, **settings)
    if "leniency" in fields:  # its deductions may be shares of the points
        leniency = read_leniency(fields["leniency"], assignment.points)
        assignment = replace(assignment, leniency=leniency)
    if Rule(RuleKind.ONLY_LISTED_FILES) in assignment.rules and not assignment.submit:
        raise fields["rules"].error("only-listed-files has no list", 'Name the files in "submit".')
    return assignment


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


def _rules(node: Node, key: str) -> tuple[Rule, ...]:
    forbidden = RuleKind.FORBIDDEN_FUNCTIONS
    rules = []
    for item in node.items():
        if not item.is_scalar:
            names = item.fields("a rule", [forbidden.value]).get(forbidden.value, item).items()
            words = " ".join(name.text("a function") for name in names).replace(",", " ").split()
            rule = Rule(forbidden, tuple(word.removesuffix("()") for word in words))
        else:
            rule = Rule(item.choice("a rule", RuleKind))
        if rule.kind is forbidden and not rule.names:
            raise item.error("no function is named", "Write forbidden-functions: [gets, system].")
        rules.append(rule)
    return tuple(rules)


def _readable(node: Node, key: str) -> tuple[Path, ...]:
    folders = []
    for item in node.items():
        folder = (node.source.path.parent / os.path.expanduser(item.text("a folder"))).absolute()
        if not os.path.exists(folder):
            raise item.error(f"{folder} does not exist", "Name a folder on this machine.")
        folders.append(folder)
    return tuple(folders)


def _clock(text: str) -> int:
    if text.isascii() and text.isdigit() and len(text) < 12:
        return int(text)
    return int(parse_moment(text, timezone.utc).timestamp())


def _parsed(parse: Callable[[str], Any]) -> Callable[[Node, str], Any]:
    def read(node: Node, key: str) -> Any:
        text = node.text(key)
        try:
            return parse(text)
        except InputError as error:
            raise node.error(error.problem, error.remedy) from None

    return read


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
    "rules": _rules,
    "due": _parsed(parse_moment),
    "late": _parsed(parse_late_policy),
    "readable": _readable,
    "clock": _parsed(_clock),
}
