"""YAML as nodes: every scalar is the text that was typed, and knows its line."""

import base64
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

import yaml

from letterproof.model.assignment import MB
from letterproof.model.errors import InputError, suggest
from letterproof.model.files import read_text, shown
from letterproof.model.text import shorten

LARGEST_FILE = 16 * MB
DEEPEST_NESTING = 20
# Counted with every alias written out, so that a small file cannot stand for a huge one.
MOST_VALUES = 1_000_000
MOST_TEXT = 64 * MB

_BINARY = "tag:yaml.org,2002:binary"
_KNOWN_TAGS = (None, _BINARY, "tag:yaml.org,2002:str")
_QUOTE_IT = 'Put text in double quotes, as in "Roll: ", and indent with spaces, not tabs.'
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Choice = TypeVar("_Choice", bound=Enum)


@dataclass(slots=True)
class Node:
    path: Path
    event: Any
    # A mapping's children are key, value, key, value. A scalar has none.
    children: list["Node"]
    end: Any  # the mark just past the node's last character
    values: int = 1
    size: int = 0
    alias: Any = None  # the event, where this node is a use of an anchor

    @property
    def line(self) -> int:
        return int((self.alias or self.event).start_mark.line) + 1

    @property
    def is_scalar(self) -> bool:
        return isinstance(self.event, yaml.ScalarEvent)

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def is_bare(self) -> bool:
        """Nothing was written, not even quotes."""
        return self.is_scalar and not (self.event.value or self.event.style or self.event.tag)

    def error(self, problem: str, remedy: str) -> InputError:
        return InputError(f"{shown(self.path)}:{self.line}: {problem}", remedy)

    def text(self, what: str) -> str:
        if not self.is_scalar:
            raise self.error(f"{what} must be text", _QUOTE_IT)
        if self.is_bare:
            raise self.error(
                f"{what} has no value",
                'Write "" for empty text, and put quotes around text that starts with #.',
            )
        return str(self.event.value)

    def bytes(self, what: str) -> bytes:
        text = self.text(what)
        try:
            if self.event.tag == _BINARY:
                return base64.b64decode("".join(text.split()), validate=True)
            return text.encode()
        except ValueError:
            raise self.error(
                f"{what} is neither text nor base64", "Spell other bytes as !!binary BASE64."
            ) from None

    def flag(self, what: str) -> bool:
        word = self.text(what).lower()
        if word not in ("true", "yes", "on", "false", "no", "off"):
            raise self.error(f'{what} cannot be "{shorten(word, 40)}"', "Write true or false.")
        return word in ("true", "yes", "on")

    def number(self, what: str, least: float = 0, most: float = 1e9) -> float:
        text = self.text(what).strip()
        value = float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e-?\d+)?", text) else math.nan
        if not least <= value <= most:
            raise self.error(
                f'{what} cannot be "{shorten(text, 40)}"',
                f"Write a plain number from {least:g} to {most:,.0f}, with a point for decimals.",
            )
        return int(value) if value.is_integer() else value

    def integer(self, what: str, least: int = 0, most: int = 10**9) -> int:
        value = self.number(what, least, most)
        if not isinstance(value, int):
            raise self.error(f"{what} cannot be {value}", "Write a whole number.")
        return value

    def choice(self, what: str, kind: type[_Choice]) -> _Choice:
        word = self.text(what)
        try:
            return kind(word.strip().lower())
        except ValueError:
            remedy = suggest(word, (member.value for member in kind))
            raise self.error(f'{what} cannot be "{shorten(word, 40)}"', remedy) from None

    def items(self) -> list["Node"]:
        """A list's items. One value stands for a list of one."""
        if self.is_list:
            return self.children
        return [] if self.is_bare else [self]

    def fields(self, what: str, known: Collection[str] | None = None) -> dict[str, "Node"]:
        if not isinstance(self.event, yaml.MappingStartEvent):
            raise self.error(
                f"{what} must be made of keys and values",
                'Write "key: value", with a space after the colon.',
            )
        fields: dict[str, Node] = {}
        for key, value in zip(self.children[::2], self.children[1::2], strict=True):
            name = key.text("a key")
            if known is not None and name not in known:
                raise key.error(f'unknown key "{shorten(name, 40)}"', suggest(name, known))
            if name in fields:
                raise key.error(
                    f'repeated key "{name}"',
                    'Keep one. A new step starts with "- ", and a new transcript with "---".',
                )
            fields[name] = value
        return fields


def check_format(fields: dict[str, Node]) -> None:
    if (node := fields.get("format")) and node.integer("format") != 1:
        raise node.error(
            f"format {node.text('format')} is unknown",
            "This version reads format 1. Upgrade letterproof, or write format: 1.",
        )


def read_documents(path: Path) -> list[Node]:
    return parse_documents(read_text(path, LARGEST_FILE), path)


def parse_documents(text: str, path: Path) -> list[Node]:
    """The documents that are not empty."""
    try:
        return [node for node in _compose(text, path) if not node.is_bare]
    except yaml.MarkedYAMLError as error:
        # An unclosed quote is noticed far from where it was opened.
        opened = error.context_mark if "quoted" in (error.context or "") else None
        mark = opened or error.problem_mark
        line = mark.line + 1 if mark else 1
        problem = " ".join(filter(None, (error.problem, error.context)))
        raise InputError(f"{shown(path)}:{line}: {problem}", _QUOTE_IT) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise InputError(
            f"{shown(path)}:{line}: control character 0x{error.character:02x}",
            f'Remove it, or write it inside double quotes as "\\x{error.character:02x}".',
        ) from None


def _compose(text: str, path: Path) -> list[Node]:
    # PyYAML's own composer recurses in C, so deep nesting would crash it before we could refuse.
    stream = Node(path, None, [], None)
    open_nodes = [stream]
    anchors: dict[str, Node] = {}
    values = size = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
            in_flow = node.event.flow_style or not node.children
            node.end = event.end_mark if in_flow else node.children[-1].end
            node.values, node.size = values - node.values + 1, size - node.size
            anchors[node.event.anchor] = node
            continue
        if not isinstance(event, yaml.NodeEvent):
            anchors.clear()
            continue
        node = _node(event, path, anchors)
        open_nodes[-1].children.append(node)
        values += node.values
        size += node.size
        if isinstance(event, yaml.CollectionStartEvent):
            node.values, node.size = values, size  # until it closes: the totals at its start
            open_nodes.append(node)
            if len(open_nodes) > DEEPEST_NESTING:
                raise node.error(f"nested more than {DEEPEST_NESTING} deep", "Flatten it.")
        if values > MOST_VALUES or size > MOST_TEXT:
            raise node.error(
                f"more than {MOST_VALUES:,} values or {MOST_TEXT // MB} MB, aliases included",
                "Split the file, or use fewer aliases.",
            )
    return stream.children


def _node(event: Any, path: Path, anchors: dict[str, Node]) -> Node:
    node = Node(path, event, [], event.end_mark)
    if isinstance(event, yaml.AliasEvent):
        if not (target := anchors.get(str(event.anchor))):
            raise node.error(f"*{event.anchor} names no earlier anchor", _QUOTE_IT)
        return Node(
            path, target.event, target.children, node.end, target.values, target.size, event
        )
    if event.tag not in _KNOWN_TAGS:
        raise node.error(f"unknown tag {shorten(event.tag, 40)}", _QUOTE_IT)
    if isinstance(event, yaml.ScalarEvent):
        node.size = len(event.value)
        anchors[event.anchor or ""] = node
    return node
