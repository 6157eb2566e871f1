"""Program output as text, with no byte lost."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from os.path import commonprefix
from typing import Any, AnyStr, TypeVar, cast

NUMBER = r"\d+(?:\.\d+)?"  # with no sign; a piece for larger patterns
NUMBER_OR_WORD = re.compile(rf"[-+]?{NUMBER}|\w+")
_NUMBER = re.compile(rf"(?<![\w.])-?{NUMBER}|\d+")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_LONGEST_CACHED = 5000  # characters
_Function = TypeVar("_Function", bound=Callable[..., Any])


def decode(data: bytes) -> str:
    """Decode UTF-8. Each invalid byte becomes one character, which `encode` turns back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """Return the bytes that `decode` made this text from."""
    return text.encode("utf-8", "surrogateescape")


def is_raw_byte(character: str) -> bool:
    """Return whether the character stands for a byte that is not UTF-8."""
    return "\udc80" <= character <= "\udcff"


def spell_raw_bytes(text: str) -> str:
    r"""Return valid Unicode, with each byte that is not UTF-8 written as \xNN."""
    return _RAW_BYTE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def spell(character: str) -> str:
    """Return the escape that a programmer would write for a character."""
    code = ord(character)
    if character in "\n\r\t":
        return repr(character)[1:-1]
    if code < 0x80 or is_raw_byte(character):
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def escape_controls(text: str, keep: str = "") -> str:
    """Spell out control characters, so that text cannot steer a terminal or break a document."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else spell(c) for c in text)


def columns(text: str) -> int:
    """Return how many terminal cells the text fills."""
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def shorten(text: str, most: int) -> str:
    """Cut the text to `most` characters, the last of them an ellipsis."""
    return text if len(text) <= most else text[: most - 1] + "…"


def common_length(first: str, second: str) -> int:
    """Return how many characters the two texts share at their start."""
    return len(commonprefix((first, second)))  # noqa: RUF071 (these are not paths)


def spliced(text: AnyStr, changes: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Return the text with a new piece in place of each range. They come in order."""
    pieces: list[AnyStr] = []
    done = 0
    for start, end, new in changes:
        pieces += text[done:start], new
        done = max(done, end)
    return text[:0].join(pieces) + text[done:]


def first_line(text: str) -> str:
    """Return the text up to its first newline."""
    return text.partition("\n")[0]


def squeezed(text: str) -> str:
    """Return the text with no white space."""
    return "".join(text.split())


def looks_like_prompt(line: str) -> bool:
    """Return whether the line ends as a request for input does."""
    return line.rstrip().endswith((":", "?", ">"))


def without_numbers(text: str) -> str:
    """Return the text with # in place of each number."""
    return _NUMBER.sub("#", text)


def counted(number: float, noun: str) -> str:
    """Return a number with its noun, as in "1 case" or "2 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def natural_key(text: str) -> tuple[list[str | int], str]:
    """Return a key that sorts case2 before case10."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def cached_if_short(function: _Function) -> _Function:
    """Remember a pure function's results, except for texts that would fill the memory."""
    cached = lru_cache(maxsize=4096)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        is_short = sum(map(len, arguments)) < _LONGEST_CACHED
        return (cached if is_short else function)(*arguments)

    return cast(_Function, call)
