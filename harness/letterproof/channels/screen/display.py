"""From the bytes that a program prints to the picture that a person sees.

pyte's own parser raises on broken codes and prints parts of unknown ones, so they are split here.
"""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

import pyte
from pyte.graphics import FG_BG_256
from pyte.screens import Char

from letterproof.channels.screen.cells import (
    COLOUR_NAMES,
    COLUMNS,
    LINES,
    Cell,
    Look,
    spelled_colours,
    trimmed,
    width,
)
from letterproof.channels.screen.recording import Picture
from letterproof.channels.screen.xterm import Rows, Xterm

_CONTROL_START = r"\x1b\[(?P<numbers>[0-?]{0,200})(?P<between>[ -/]{0,4})"
_STRING_START = r"\x1b[\]PX^_][^\x07\x1b]{0,4096}"
_TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f\x7f]+)"
    rf"|{_CONTROL_START}(?P<control>[@-~])"
    rf"|{_STRING_START}(?:\x07|\x1b\\)"
    r"|(?P<unfinished>\x1b(?:\[[0-?]{0,200}[ -/]{0,4}|[ -/]{0,4})\Z"
    rf"|{_STRING_START}\x1b?\Z)"
    r"|\x1b(?P<escape>[ -/]{0,4}[0-~])"
    r"|(?P<basic>.)",
    re.DOTALL,
)
_ESCAPES = {**pyte.Stream.escape, "E": "next_line"}
_CONTROLS = {
    **pyte.Stream.csi, "S": "scroll_up", "T": "scroll_down", "Z": "back_tab",
    "`": "cursor_to_column", "b": "repeat",
}  # fmt: skip
_LARGEST_NUMBER = 9999
_PALETTE = (*COLOUR_NAMES, *(f"bright-{name}" for name in COLOUR_NAMES))
_COLOURS = {
    **dict(zip(FG_BG_256, _PALETTE, strict=False)),
    **{name.replace("-", "").replace("yellow", "brown"): name for name in _PALETTE},
    "bfightmagenta": "bright-magenta",  # as pyte 0.8.2 spells one of them
}


class Display:
    def __init__(self) -> None:
        self.xterm = Xterm()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._picture: Picture | None = None

    def feed(self, printed: bytes, most_repeats: int) -> int:
        """Returns how many characters repeat codes added. It stops once that is too many."""
        xterm, repeats = self.xterm, 0
        text, self._unfinished = self._unfinished + self._decoder.decode(printed), ""
        for token in _TOKEN.finditer(text):
            self._picture = None
            if token["text"]:
                xterm.draw(token["text"])
            elif token["control"] and not token["between"]:
                numbers = _numbers(token["numbers"].removeprefix("?"))
                repeats += numbers[0] if token["control"] == "b" and numbers else 0
                if repeats > most_repeats:
                    break
                self._control(token["control"], numbers, token["numbers"].startswith("?"))
            elif (escape := token["escape"]) and escape[0] in "()":
                xterm.define_charset(escape[1:], escape[0])
            elif name := _ESCAPES.get(escape) or pyte.Stream.basic.get(token["basic"]):
                getattr(xterm, name)()
            self._unfinished = token["unfinished"] or ""
        return repeats

    def _control(self, letter: str, numbers: list[int], is_private: bool) -> None:
        xterm = self.xterm
        if not numbers:
            return
        if is_private:
            if letter in "hl":
                xterm.set_private_modes(numbers, letter == "h")
        elif letter in "su":
            xterm.save_cursor() if letter == "s" else xterm.restore_cursor()
        elif letter in "hl":  # pyte would take a large number for a private mode
            getattr(xterm, _CONTROLS[letter])(*{4, 20}.intersection(numbers))
        elif letter in _CONTROLS:
            taken = numbers if letter == "m" else numbers[: 2 if letter in "Hfr" else 1]
            with suppress(AssertionError):  # pyte's, for a move within margins that are not set
                getattr(xterm, _CONTROLS[letter])(*taken)

    def picture(self) -> Picture:
        """The screen as it stands."""
        self._picture = self._picture or _picture(self.xterm.buffer)
        return self._picture

    def last_picture(self) -> Picture:
        """Of a program that has ended: the screen before it was wiped on the way out."""
        rows = self.xterm.before_wipe
        return self.picture() if rows is None else _picture(rows)


def plain_text(printed: bytes) -> bytes:
    """Without its codes. A move of the cursor starts a line."""
    tokens = _TOKEN.finditer(printed.decode(errors="replace"))
    return "".join(
        "\n" if token["control"] in ("H", "d") else token[0]
        for token in tokens
        if token["text"] or token["basic"] in ("\n", "\t") or token["control"] in ("H", "d")
    ).encode()


def _numbers(text: str) -> list[int]:
    """None at all, for a code that is not understood."""
    parts = re.split("[;:]", re.sub(r"([34]8:2):\d*(:\d+:\d+:\d+)", r"\1\2", text))
    if not all(part.isdecimal() or not part for part in parts):
        return []
    return [min(int(part or 0), _LARGEST_NUMBER) for part in parts]


def _picture(rows: Rows) -> Picture:
    lines: list[str] = []
    colours: dict[Cell, Look] = {}
    for y in range(LINES):
        cells = [rows[y][x] for x in range(COLUMNS)] if y in rows else []
        texts = _whole_characters([cell.data for cell in cells])
        lines.append("".join(texts))
        for x, cell in enumerate(cells):
            if look := _look(cell, texts[x] == " "):
                colours[y + 1, x + 1] = look
    return Picture(trimmed("\n".join(lines)).encode(), spelled_colours(colours))


def _whole_characters(texts: list[str]) -> list[str]:
    """Half of a wide character is a blank."""
    is_wide = [text > "\x7f" and width(text[0]) == 2 for text in texts]
    is_whole = [wide and not after for wide, after in zip(is_wide, [*texts[1:], " "], strict=False)]
    return [
        text if is_whole[x] or (text and not is_wide[x]) or (x and is_whole[x - 1]) else " "
        for x, text in enumerate(texts)
    ]


@lru_cache(maxsize=4096)
def _look(cell: Char, is_blank: bool) -> Look | None:
    look = Look(_colour(cell.fg, "white"), _colour(cell.bg, "black"), cell.bold, cell.underscore)
    look = look.reversed() if cell.reverse else look
    look = look.of_a_blank() if is_blank else look
    return None if look == Look() else look


def _colour(name: str, default: str) -> str:
    return _COLOURS.get(name) or (f"#{name}" if re.fullmatch("[0-9a-f]{6}", name) else default)
