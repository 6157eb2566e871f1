"""Keys that are pressed with no Enter after them, and the bytes that an xterm sends for each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_lowercase

from letterproof.model.text import decode, encode
from letterproof.model.transcript import Action

_CURSOR_KEYS = {
    "up": b"A", "down": b"B", "right": b"C", "left": b"D", "home": b"H", "end": b"F",
}  # fmt: skip
_NUMBERED_KEYS = {
    "insert": 2, "delete": 3, "page-up": 5, "page-down": 6,
    "f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
}  # fmt: skip
KEY_BYTES = {
    **{name: b"\x1b[" + letter for name, letter in _CURSOR_KEYS.items()},
    "enter": b"\r", "escape": b"\x1b", "tab": b"\t", "backspace": b"\x7f", "space": b" ",
    "shift-tab": b"\x1b[Z", "f1": b"\x1bOP", "f2": b"\x1bOQ", "f3": b"\x1bOR", "f4": b"\x1bOS",
    **{name: b"\x1b[%d~" % number for name, number in _NUMBERED_KEYS.items()},
    **{f"ctrl-{letter}": bytes([code]) for code, letter in enumerate(ascii_lowercase, 1)},
}  # fmt: skip
_NAMES = {
    **{sent: name for name, sent in reversed(KEY_BYTES.items())},
    **{b"\x1bO" + letter: name for name, letter in _CURSOR_KEYS.items()},
    b"\x1b[1~": "home",
    b"\x1b[4~": "end",
    b"\n": "enter",  # as other terminals send them
}
_STROKE = re.compile(r"\x1b(?:\[[0-9;]*[@-~]|O[A-Z])|.", re.DOTALL)
_IN_BRACKETS = re.compile(f"<({'|'.join(KEY_BYTES)})>".encode(), re.IGNORECASE)


@dataclass(frozen=True)
class Keys(Action):
    """Characters, typed one at a time."""

    text: bytes

    def __str__(self) -> str:
        return decode(self.text) if self.text.strip() else "<space>" * len(self.text)

    def strokes(self, application_mode: bool = False) -> list[bytes]:
        """What is sent for each key. An escape sequence is one key."""
        return [encode(stroke) for stroke in _STROKE.findall(decode(self.text))]


@dataclass(frozen=True)
class NamedKey(Action):
    name: str  # one of KEY_BYTES

    def __str__(self) -> str:
        return f"<{self.name}>"

    def strokes(self, application_mode: bool = False) -> list[bytes]:
        """A program may ask for the cursor keys in a second form, as curses does."""
        if application_mode and self.name in _CURSOR_KEYS:
            return [b"\x1bO" + _CURSOR_KEYS[self.name]]
        return [KEY_BYTES[self.name]]


Press = Keys | NamedKey
ENTER = NamedKey("enter")


def presses_sent_as(sent: bytes) -> list[Press]:
    """One for each key, from the bytes that a person's terminal sent."""
    return [NamedKey(_NAMES[key]) if key in _NAMES else Keys(key) for key in Keys(sent).strokes()]


def presses_written_as(text: bytes) -> Iterator[Press]:
    """From text such as `ab<left><enter>`, which is also how a press is shown."""
    for number, piece in enumerate(_IN_BRACKETS.split(text)):
        if piece:
            yield NamedKey(piece.decode().lower()) if number % 2 else Keys(piece)
