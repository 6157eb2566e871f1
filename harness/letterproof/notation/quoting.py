"""Text as YAML. It is double-quoted, so no editor's tidying can change it."""

import base64
import re
from collections.abc import Mapping

from letterproof.model.text import encode, spell

# Past this, a line for each would be unreadable anyway, and slow to load.
_MOST_LINES = 10_000


def quoted(text: bytes | str) -> str:
    data = encode(text) if isinstance(text, str) else text
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return f'!!binary "{base64.b64encode(data).decode()}"'
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    if not text.isprintable():
        text = "".join(c if c.isprintable() else spell(c) for c in text)
    return f'"{text}"'


def value(text: bytes, indent: int) -> str:
    """What follows the colon of a key that stands at this indent."""
    if not 0 < text.count(b"\n") < _MOST_LINES:
        return f" {quoted(text)}"
    return "".join(f"\n{' ' * indent}  - {quoted(line)}" for line in text.split(b"\n"))


def one_line(item: bytes | str | float | tuple[str, ...] | Mapping[str, str]) -> str:
    """Any value, on the line of its key."""
    if isinstance(item, bytes | str):
        return quoted(item)
    if isinstance(item, tuple):
        return f"[{', '.join(map(quoted, item))}]"
    if isinstance(item, Mapping):
        return f"{{{', '.join(f'{name}: {quoted(text)}' for name, text in item.items())}}}"
    return str(item).lower()


def plain_or_quoted(text: str) -> str:
    return text if re.fullmatch(r"[\w./](?:[\w./ =-]*[\w./=-])?", text) else quoted(text)
