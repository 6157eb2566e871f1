"""Excerpts in a fixed width, with nothing invisible: dialogues, differences, logs and edits."""

import re
from collections.abc import Sequence
from difflib import unified_diff
from itertools import groupby

from letterproof.channels.cells import cells_of
from letterproof.model.ledger import Mending
from letterproof.model.results import Difference, Edit, Turn
from letterproof.model.text import columns, common_length, escape_controls, shorten, spell
from letterproof.reports.document import Line, Span

_SCREEN_GUTTER = len("  >24 ")
_BETWEEN = "  "
_BORDERS = 2
_NARROWEST = 12
MARKS = {" ": "·", "\t": "→", "\n": "↵"}
CUT = "…"
_OPEN, _CLOSE = "\u2039", "\u203a"
_MEANINGS = {
    "·": "· is a space", "→": "→ is a tab", "↵": "↵ is a newline",
    _OPEN: f"{_OPEN} {_CLOSE} is one character", CUT: f"{CUT} is a cut",
}  # fmt: skip
_GUTTER = len("  expected | ")
LINES_BEFORE = 10
LOG_LINES = 40
_EDIT_CONTEXT = 60  # characters on each side of a change, in a very long line


def compared_screens(
    difference: Difference, width: int, labels: tuple[str, str] | None
) -> list[Line]:
    """Frame both screens, cut around the differing cell. With no labels, frame the actual one."""
    texts, line, column = {"screen": difference.actual}, 0, 0
    if labels:
        texts = {labels[0]: difference.expected, labels[1]: difference.actual}
        line, column = difference.line, difference.column
    grids = [[cells_of(row) for row in text.split("\n")] for text in texts.values()]
    numbers = range(1, max(line, *map(len, grids)) + 1)
    widest = max(column, _NARROWEST, *(len(row) for grid in grids for row in grid))
    room = min(widest, max(width - _SCREEN_GUTTER - _BORDERS, _NARROWEST))
    start = max(0, min(column - 1 - room // 2, widest - room)) if column >= room else 0
    at, frames = column - 1 - start, []
    bottom = [("faint", f"└{'─' * room}┘")]
    if line:
        bottom = [("faint", f"└{'─' * at}"), ("bad", "^"), ("faint", f"{'─' * (room - at - 1)}┘")]
    for label, grid, style in zip(texts, grids, ("wanted", "found"), strict=False):
        rows = [_screen_row((grid[n - 1 :] or [[]])[0], start, start + room) for n in numbers]
        if line:
            rows[line - 1][1 + at] = style, rows[line - 1][1 + at][1].replace(" ", "·")
        frames.append([[("faint", f"┌{f' {label} ':─<{room}}┐")], *map(_joined, rows), bottom])
    if len(frames) == 2 and _SCREEN_GUTTER + 2 * (room + _BORDERS) + len(_BETWEEN) <= width:
        frames = [[[*one, ("", _BETWEEN), *other] for one, other in zip(*frames, strict=True)]]
    edge = ("", " " * _SCREEN_GUTTER)
    gutter = [("bad", f"  >{n:>2} ") if n == line else ("faint", f"{n:>5} ") for n in numbers]
    numbered = (zip([edge, *gutter, edge], frame, strict=True) for frame in frames)
    return [[number, *row] for frame in numbered for number, row in frame]


def _screen_row(cells: list[str], start: int, end: int) -> Line:
    """Return a span for each of these cells, between two borders."""
    shown = [  # without what could steer a terminal
        cell if cell.isprintable() else "".join(filter(str.isprintable, cell)) or "?"
        for cell in (cells + [" "] * end)[start:end]
    ]
    shown[0] = shown[0] or " "  # an edge may cut a wide character in half
    shown[-1] = " " if cells[end : end + 1] == [""] else shown[-1]
    left, right = ("…" if "".join(cut).strip() else "│" for cut in (cells[:start], cells[end:]))
    return [("faint", left), *(("screen", cell) for cell in shown), ("faint", right)]


def _joined(line: Line) -> Line:
    runs = groupby(line, key=lambda span: span[0])
    return [(style, "".join(text for _, text in run)) for style, run in runs]


def _cell(character: str, marked: bool) -> str:
    if character in MARKS:
        return " " if character == " " and not marked else MARKS[character]
    # Our own marks are spelled out too, so that none can be mistaken for output.
    if character.isprintable() and character not in _MEANINGS and columns(character):
        return character
    return f"{_OPEN}{spell(character)}{_CLOSE}"


def with_spaces_shown(text: str) -> str:
    """Return the text with a mark for each space, tab and newline."""
    return "".join(_cell(character, True) for character in text)


def _cells(line: str, at: int = -1) -> list[str]:
    """Return a cell for each character. Spaces show at both ends, and around the difference."""
    first = len(line) - len(line.lstrip(" "))
    last = len(line.rstrip(" \n"))
    low, high = len(line[:at].rstrip(" ")), len(line) - len(line[at:].lstrip(" "))
    return [
        _cell(character, not first <= index < last or (at >= 0 and low <= index < high))
        for index, character in enumerate(line)
    ]


def _fit(cells: Sequence[str], room: int) -> list[str]:
    kept: list[str] = []
    for cell in cells:
        room -= columns(cell)
        if room < 1:
            return [*kept, CUT]
        kept.append(cell)
    return kept


def _row(label: str, spans: list[Span]) -> Line:
    if not any(text for _, text in spans):
        return [("faint", f"  {label:<8}   (no more output)")]
    return [("faint", f"  {label:<8} | "), *spans]


def comparison(
    difference: Difference, width: int, labels: tuple[str, str], *, caret: bool = True
) -> list[Line]:
    """Draw the expected line above the actual one, with the first difference marked."""
    if difference.is_screen:
        return compared_screens(difference, width, labels)
    room = width - _GUTTER
    if difference.is_pattern:
        pattern = [[("faint", "  pattern  | "), ("", escape_controls(difference.expected))]]
        return pattern + _block(labels[1], difference.actual, room)
    start = difference.expected.rfind("\n", 0, difference.offset) + 1
    texts, at = (difference.expected[start:], difference.actual[start:]), difference.offset - start
    expected, actual = ("".join(text.partition("\n")[:2]) for text in texts)
    differing = expected[at : at + 1] + actual[at : at + 1]
    if expected.endswith("\n") == actual.endswith("\n") and "\n" not in differing:
        expected, actual = expected.removesuffix("\n"), actual.removesuffix("\n")
    rows = [_cells(line, at if " " in differing else -1) for line in (expected, actual)]
    fits = max(columns("".join(row)) for row in rows) < room
    kept = at if fits else len(_fit(rows[0][:at][::-1], room // 2))
    lead = [CUT] if kept < at or at < difference.column - 1 else []
    lines = []
    for name, style, row in zip(labels, ("wanted", "found"), rows, strict=True):
        before = "".join(lead + row[at - kept : at])
        rest = _fit(row[at:], room - columns(before))
        spans = [("", before), (style, "".join(rest[:1])), ("", "".join(rest[1:]))]
        lines.append(_row(name, spans))
    if caret:
        margin = " " * (_GUTTER + columns(before))
        lines.append([("", margin), ("bad", f"^ column {difference.column}")])
    return lines


def _block(label: str, text: str, room: int) -> list[Line]:
    texts = re.findall(r".*\n|.+", text)
    rows = [
        _row(label if not number else "", [("", "".join(_fit(_cells(line[:room]), room)))])
        for number, line in enumerate(texts[:LINES_BEFORE] or [""])
    ]
    return [*rows, [("faint", " " * _GUTTER + CUT)]] if len(texts) > LINES_BEFORE else rows


def dialogue(turns: Sequence[Turn], width: int, most: int) -> list[Line]:
    """Draw the last `most` lines of a dialogue as a student sees it, with the input in place."""
    lines: list[Line] = [[]]
    for turn in turns:
        if turn.kind == "gap":
            lines += [[("faint", CUT)], []]
            continue
        text = {"input": f"{turn.text}\n", "eof": "(Ctrl-D)\n"}.get(turn.kind, turn.text)
        if turn.kind == "piped":  # with no prompt before it, it would look like output
            text = "".join(f"input  | {line}\n" for line in text.split("\n"))
        style = "" if turn.kind == "output" else "typed"
        for number, piece in enumerate(text.split("\n")):
            lines += [[]] if number else []
            room = width - 4 - sum(columns(shown) for _, shown in lines[-1])
            cells = [_cell(character, False) for character in piece.expandtabs()[:width]]
            lines[-1] = [*lines[-1], (style, "".join(_fit(cells, max(room, 20))))]
    if not any(text for _, text in lines[-1]):
        lines.pop()
    lines = [line for line in lines if line]
    if len(lines) > most:
        lines = [[("faint", CUT)], *lines[-most:]]
    return [[("", "    "), *line] for line in lines]


def legend(lines: Sequence[Line]) -> str:
    """Explain the marks that these lines use, as in "· is a space"."""
    spans = (span for line in lines for span in line)
    text = "".join(text for style, text in spans if style not in ("faint", "screen"))
    return ", ".join(meaning for mark, meaning in _MEANINGS.items() if mark in text)


def log(text: str) -> list[Line]:
    """Return the start of a tool's messages."""
    rows = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    lines = [[("", shorten(f"    {escape_controls(row.expandtabs())}", 400))] for row in rows]
    return [*lines[:LOG_LINES], [("faint", f"    {CUT}")]] if len(lines) > LOG_LINES else lines


def edits_diff(edits: Sequence[Edit]) -> list[Line]:
    """Return each file's name, and then each line before and after, with the change marked."""
    lines: list[Line] = []
    digits = len(str(max(edit.line for edit in edits)))
    for file, of_file in groupby(edits, key=lambda edit: edit.file):
        lines.append([("", f"  In {escape_controls(file)}:")])
        for edit in of_file:
            old, new = edit.before.strip(), edit.after.strip()
            if old == new:  # within a literal of several lines
                old, new = edit.before, edit.after
            start = common_length(old, new)
            kept = common_length(old[start:][::-1], new[start:][::-1])
            head, tail = old[:start], old[len(old) - kept :]
            head = head if start < 2 * _EDIT_CONTEXT else CUT + head[-_EDIT_CONTEXT:]
            tail = tail if kept < 2 * _EDIT_CONTEXT else tail[:_EDIT_CONTEXT] + CUT
            for sign, style, text in (("-", "found", old), ("+", "wanted", new)):
                gutter = "faint", f"    {edit.line:>{digits}} {sign} "
                changed = text[start : len(text) - kept][:1000]
                spans = gutter, ("", head), (style, changed), ("", tail)
                lines.append([(each, escape_controls(piece)) for each, piece in spans])
    return lines


def mending_diff(mending: Mending) -> list[Line]:
    """Return a unified diff of each file that staff changed."""
    styles = {"-": "bad", "+": "good", "@": "faint"}
    lines: list[Line] = []
    for name, before, after in mending.changes:
        lines.append([("strong", escape_controls(name))])
        diff = list(unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))
        for sign, text in ((line[0], line[1:].expandtabs(4)) for line in diff[2:]):
            lines.append([(styles.get(sign, ""), sign + escape_controls(text))])
    return lines
