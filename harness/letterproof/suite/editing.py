"""Changing a user's YAML file: a changed key is written anew, and every other byte stays.

The comments within what is written anew move to just above it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from letterproof.model.errors import InputError
from letterproof.model.files import encoded_like, shown, text_of
from letterproof.model.text import spliced
from letterproof.model.transcript import Transcript
from letterproof.notation import Node, block, one_line, parse_documents
from letterproof.suite.transcripts import require_readable, to_transcripts, written

Edit = tuple[int, int, str]  # a stretch of the text, and what takes its place


def with_cases(content: bytes, path: Path, changed: Mapping[int, Transcript | None]) -> bytes:
    """Return the file with new cases, by the lines of the old. None removes a case."""
    text, edits = text_of(content), []
    for node in parse_documents(text, path):
        start, end = _span(node)
        start = text.rfind("\n", 0, start) + 1
        end = max(_line_end(text, end), node.last.end_mark.index)  # a block has its last newline
        if new := changed.get(node.line):
            edits.append((start, end, _with_case(text[start:end], path, new)))
        elif node.line in changed:
            edits.append((max(text.rfind("\n---", 0, start), 0), end, ""))
    require_readable(content := encoded_like(content, _edited(text, edits)), shown(path))
    return content


def with_settings(content: bytes, path: Path, changed: Mapping[str, Sequence[str] | None]) -> bytes:
    """Return the settings file with these keys set. None removes a key."""
    text = text_of(content)
    if not (documents := parse_documents(text, path)):
        added = "".join(f"{block({key: item}, 0)}\n" for key, item in changed.items() if item)
        return encoded_like(content, _edited(text, [(0, 0, added)]))
    text = _edited(text, _key_edits(documents[0], changed))
    parse_documents(text, path)  # which refuses an alias whose anchor has gone
    return encoded_like(content, text)


def _with_case(text: str, path: Path, new: Transcript) -> str:
    """Return one document, changed in parts or else whole, as brackets and aliases may need."""
    [node] = documents = parse_documents(text, path)
    [old] = to_transcripts(documents, path, "")
    was, now, fields = written(old), written(new), node.fields("a transcript")
    opening = old.opens_silently and not new.opens_silently
    edits = [*_step_edits(fields["steps"], was["steps"], now["steps"], 1 + opening)]
    edits += _key_edits(node, _changed(was | {"steps": now["steps"]}, now))
    name = {"name": old.name} if "name" in fields else {}
    whole = _replacement([node], block(name | now, _column(node)))
    for attempt in (edits, [whole]):
        edited = _edited(text, attempt)
        with suppress(InputError):
            [case] = to_transcripts(parse_documents(edited, path), path, "")
            if written(case) == now:
                return edited
    problem = f"{shown(path)}:{new.line}: cannot be changed in place, and was left as it is"
    raise InputError(problem, 'Start the case on the line after its "---", and try again.')


def _changed(was: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    return {key: now.get(key) for key in {**was, **now} if was.get(key) != now.get(key)}


def _step_edits(steps: Node, was: list[Any], now: list[Any], first: int) -> Iterator[Edit]:
    """Put so many steps in place of the first, and the last in place of all that are left."""
    groups = [now[:first], *([step] for step in now[first:])]
    for index, (group, node) in enumerate(zip(groups, steps.items(), strict=False)):
        nodes = [node] if groups[index + 1 :] else steps.items()[index:]
        if len(group) == len(nodes) == 1:
            yield from _key_edits(node, _changed(was[index], group[0]))
        else:
            dash = "\n" + f"{' ' * _column(steps)}-".ljust(_column(node))
            yield _replacement(nodes, dash.join(block(step, _column(node)) for step in group))


def _key_edits(mapping: Node, changed: Mapping[str, Any]) -> Iterator[Edit]:
    text, children, in_braces = mapping.source.text, mapping.children, mapping.event.flow_style
    places = {node.event.value: 2 * index for index, node in enumerate(children[::2])}
    for key, item in changed.items():
        column = _column(children[0]) if children else 0
        spelled = one_line({key: item})[1:-1] if in_braces else block({key: item}, column)
        if key in places:
            pair = children[places[key] : places[key] + 2]
            start, end, new = _replacement(pair, "" if item is None else spelled)
            if not new and pair[1] is children[-1]:
                start = len(text[:start].rstrip())
            elif item is None and (gap := re.compile(r" *,?\s*").match(text, end)):
                end = gap.end()
            yield start, end, new
        elif item is not None and in_braces:
            yield (start := mapping.event.end_mark.index), start, f"{spelled}, "
        elif item is not None:
            yield (end := _line_end(text, _span(mapping)[1])), end, f"\n{' ' * column}{spelled}"


def _replacement(nodes: Sequence[Node], spelled: str) -> Edit:
    text, start, end = nodes[0].source.text, _span(nodes[0])[0], _span(nodes[-1])[1]
    edges = [start]
    for leaf in _leaves(nodes):
        first, last = _span(leaf)
        has_header = not leaf.alias and leaf.event.style in ("|", ">")  # which may hold a comment
        edges += _line_end(text, first) if has_header else first, last
    gaps = "\n".join(text[a:b] for a, b in zip(edges[::2], [*edges[1::2], end], strict=True))
    comments = re.findall(r"#[^\r\n]*", gaps)
    return start, end, f"\n{' ' * _column(nodes[0])}".join([*comments, spelled])


def _leaves(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield from [node] if node.is_scalar or node.alias else _leaves(node.children)


def _edited(text: str, edits: Iterable[Edit]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    in_order = sorted(dict.fromkeys(edits), key=lambda edit: edit[:2])  # an alias repeats some
    return spliced(text, ((a, z, re.sub(r"\r?\n", newline, new)) for a, z, new in in_order))


def _span(node: Node) -> tuple[int, int]:
    start, end = (node.alias or node.event).start_mark.index, node.last.end_mark.index
    # A block scalar's span takes in the line ends after it.
    return start, start + len(node.source.text[start:end].rstrip(" \r\n"))


def _column(node: Node) -> int:
    return int((node.alias or node.event).start_mark.column)


def _line_end(text: str, index: int) -> int:
    found = re.compile(r"[\r\n]").search(text, index)
    return found.start() if found else len(text)
