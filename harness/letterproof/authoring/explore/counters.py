"""Telling the numbers that count for ever from those that are a program's state."""

import re
from collections import defaultdict

# A place in the output that shows more different numbers than this is a counter.
MOST_VALUES = 50
# Padding and separators belong to the number, since they change as it grows.
_NUMBER = re.compile(rb"( *-?\d+(?:[.,]\d+)*)")

# The text around the numbers of a line, and which of those numbers is meant.
_Place = tuple[tuple[bytes, ...], int]


class Counters:
    def __init__(self) -> None:
        self.found: list[_Place] = []
        self.values_seen = 0  # stands still once every place has run out of values or is a counter
        self._values: defaultdict[_Place, set[bytes]] = defaultdict(set)
        self._noted: set[bytes] = set()
        self._blurred: dict[bytes, bytes] = {}

    def note(self, text: bytes) -> None:
        for line in text.split(b"\n"):
            if line not in self._noted:
                self._noted.add(line)
                parts = _NUMBER.split(line)
                around = tuple(parts[::2])
                for index, number in enumerate(parts[1::2]):
                    self._note_value((around, index), number)

    def _note_value(self, place: _Place, number: bytes) -> None:
        values = self._values[place]
        if len(values) <= MOST_VALUES and number not in values:
            values.add(number)
            self.values_seen += 1
            if len(values) > MOST_VALUES:
                self.found.append(place)
                self._blurred.clear()

    def blur(self, text: bytes) -> bytes:
        """The text with # for each counter."""
        if text not in self._blurred:
            self._blurred[text] = b"\n".join(map(self._blur_line, text.split(b"\n")))
        return self._blurred[text]

    def _blur_line(self, line: bytes) -> bytes:
        parts = _NUMBER.split(line)
        around = tuple(parts[::2])
        for counted_line, index in self.found:
            if counted_line == around:
                parts[2 * index + 1] = b"#"
        return b"".join(parts)

    def examples(self) -> list[bytes]:
        """One line for each kind that holds a counter."""
        lines = {around: b"" for around, _ in self.found}
        for line in sorted(self._noted, key=lambda line: (len(line), line)):
            around = tuple(_NUMBER.split(line)[::2])
            if lines.get(around) == b"":
                lines[around] = line
        return list(lines.values())
