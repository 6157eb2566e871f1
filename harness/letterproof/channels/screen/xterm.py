"""pyte's screen, with what it lacks of an xterm. No operation costs more than a screenful."""

import copy
import unicodedata
from collections.abc import Mapping
from itertools import islice
from typing import Any

import pyte
from pyte import charsets, modes
from pyte.screens import Char, StaticDefaultDict

from letterproof.channels.screen.cells import COLUMNS, LINES, width

Row = StaticDefaultDict[int, Char]
Rows = Mapping[int, Row]

_APPLICATION_KEYS = 1
_ALTERNATE_SCREENS = {47, 1047, 1049}
_PYTE_MODES = {modes.DECOM >> 5, modes.DECAWM >> 5}
_CONCEALS = {8: True, 28: False, 0: False}
_MIXED_COLOURS, _PARTS_OF_A_COLOUR = (38, 48), {5: 1, 2: 3}
_LONGEST_CELL = 8  # characters: a letter and its accents
# pyte's table is the Linux console's, which also turns + , - . 0 into arrows and a block.
_LINE_DRAWING = {code: charsets.VT100_MAP[code] for code in range(ord("`"), ord("~") + 1)}


class Xterm(pyte.Screen):
    def __init__(self) -> None:
        self.answers = ""  # to the program's questions, not yet sent
        self.draws = False  # it has cleared the screen, or placed the cursor on a line
        self.before_wipe: Rows | None = None  # if nothing has been written since
        self._before_last_row: Rows | None = None
        super().__init__(COLUMNS, LINES)

    def reset(self) -> None:
        if hasattr(self, "cursor"):  # pyte also resets a screen to make it
            self._note_wipe()
        draws = self.draws
        super().reset()
        self.draws = draws
        self.application_keys = False
        self._main: Rows | None = None  # while the alternate screen shows
        self._saved = copy.copy(self.cursor)
        self._draws_lines = [False, False]
        self._last_character = " "
        self._conceals = False

    def select_graphic_rendition(self, *numbers: int) -> None:
        super().select_graphic_rendition(*numbers)
        rest = iter(numbers)
        for number in rest:
            if number in _MIXED_COLOURS:
                list(islice(rest, _PARTS_OF_A_COLOUR.get(next(rest, 0), 0)))
            self._conceals = _CONCEALS.get(number, self._conceals)

    def draw(self, data: str) -> None:
        if self._draws_lines[self.charset]:
            data = data.translate(_LINE_DRAWING)
        if data.strip():
            self.before_wipe = self._before_last_row = None
        for character in data:
            if (cells := 1 if " " < character < "\x7f" else width(character)) > 0:
                self._put(" " if character == "\xa0" else character, cells)
            elif not cells and not self._conceals:
                self._combine(character)

    def _put(self, character: str, cells: int) -> None:
        cursor = self.cursor
        if cursor.x + cells > COLUMNS:
            if modes.DECAWM in self.mode:
                self.next_line()
            else:
                cursor.x = COLUMNS - cells
        if modes.IRM in self.mode:
            self.insert_characters(cells)
        row = self.buffer[cursor.y]
        shown = (" ", " ") if self._conceals else (character, "")
        for offset in range(cells):
            row[cursor.x + offset] = Char(shown[offset], *cursor.attrs[1:])
        cursor.x += cells
        self._last_character = character

    def _combine(self, accent: str) -> None:
        row, x = self.buffer[self.cursor.y], self.cursor.x - 1
        x -= not row[x].data
        if x >= 0 and len(row[x].data) < _LONGEST_CELL:
            row[x] = row[x]._replace(data=unicodedata.normalize("NFC", row[x].data + accent))

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last_character * (count or 1))

    def next_line(self) -> None:
        self.carriage_return()
        self.index()

    def back_tab(self, count: int = 1) -> None:
        stops = [0, *sorted(stop for stop in self.tabstops if stop < self.cursor.x)]
        self.cursor.x = stops[max(len(stops) - (count or 1), 0)]

    def define_charset(self, code: str, mode: str) -> None:
        self._draws_lines[mode == ")"] = code == "0"

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        self.draws = True
        super().cursor_position(line, column)

    def cursor_up(self, count: int | None = None) -> None:
        self.draws = True
        top = self.margins.top if self.margins and self.cursor.y >= self.margins.top else 0
        self.cursor.y = max(self.cursor.y - (count or 1), top)

    def cursor_down(self, count: int | None = None) -> None:
        margins = self.margins
        bottom = margins.bottom if margins and self.cursor.y <= margins.bottom else LINES - 1
        self.cursor.y = min(self.cursor.y + (count or 1), bottom)

    def save_cursor(self) -> None:
        self._saved = copy.copy(self.cursor)

    def restore_cursor(self) -> None:
        self.cursor = copy.copy(self._saved)

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        super().set_margins(top or 1, bottom or LINES)

    def scroll_up(self, count: int = 1) -> None:
        self._shift(self.margins.top if self.margins else 0, count or 1)

    def scroll_down(self, count: int = 1) -> None:
        self._shift(self.margins.top if self.margins else 0, -(count or 1))

    def delete_lines(self, count: int | None = None) -> None:
        self._shift(self.cursor.y, count or 1)
        self.carriage_return()

    def insert_lines(self, count: int | None = None) -> None:
        self._shift(self.cursor.y, -(count or 1))
        self.carriage_return()

    def _shift(self, first: int, up: int) -> None:
        top, bottom = self.margins or (0, LINES - 1)
        rows = {y: self.buffer[y] for y in range(first, bottom + 1) if first >= top}
        self.buffer.update({y: rows[y + up] if y + up in rows else self._blank() for y in rows})

    def _blank(self) -> Row:
        return Row(Char(" ", bg=self.cursor.attrs.bg))

    def erase_characters(self, count: int | None = None) -> None:
        self._erase(self.cursor.x, self.cursor.x + (count or 1))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        x = self.cursor.x
        # With colours on, curses erases the last row on its way out.
        if (x, self.cursor.y) == (0, LINES - 1) and self._before_last_row is None:
            self._before_last_row = self._copy()
        self._erase(0 if how else x, x + 1 if how == 1 else COLUMNS)

    def _erase(self, start: int, end: int) -> None:
        blanks = dict.fromkeys(range(start, min(end, COLUMNS)), self._blank().default)
        self.buffer[self.cursor.y].update(blanks)

    def erase_in_display(self, how: int = 0, *_: Any, **__: Any) -> None:
        x, y = self.cursor.x, self.cursor.y
        if how == 2 or ((how, x, y) == (0, 0, 0) and self.draws):
            self._note_wipe()
            self.buffer.update({line: self._blank() for line in range(LINES)})
        elif how < 2:  # 3 is for the lines that have scrolled away
            lines = range(y) if how else range(y + 1, LINES)
            self.buffer.update({line: self._blank() for line in lines})
            self.erase_in_line(how)

    def _note_wipe(self) -> None:
        self.draws = True
        if self.before_wipe is None:
            self.before_wipe = self._before_last_row or self._copy()

    def _copy(self) -> Rows:
        rows = {y: Row(row.default) for y, row in self.buffer.items()}
        for y, row in rows.items():
            row.update(self.buffer[y])
        return rows

    def set_private_modes(self, numbers: list[int], is_on: bool) -> None:
        """Those that resize or flash the screen are passed over."""
        change = self.set_mode if is_on else self.reset_mode
        change(*_PYTE_MODES.intersection(numbers), private=True)
        if _APPLICATION_KEYS in numbers:
            self.application_keys = is_on
        if _ALTERNATE_SCREENS.intersection(numbers) and is_on == (self._main is None):
            self._note_wipe()
            shown, self._main = self._main or {}, dict(self.buffer) if is_on else None
            self.buffer.clear()
            self.buffer.update(shown)
            if is_on:
                self._main_cursor = copy.copy(self.cursor)
            else:
                self.cursor = self._main_cursor

    def write_process_input(self, data: str) -> None:
        self.answers += data
