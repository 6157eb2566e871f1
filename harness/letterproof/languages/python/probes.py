"""The runtime of an instrumented Python program. languages/events.py describes what it writes.

The student's interpreter reads it, so it imports nothing of letterproof.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing typing would slow every run
if TYPE_CHECKING:
    from typing import Any

_NONE, _RELATIONS, _MOST_LOGGED, _MOST_TEXTS, _SITES = 5, 6, 3, 24, 20_000
_NAN = float("nan")
_COLLECTIONS: Any = (list, tuple, dict, set, frozenset, type({}.keys()), type({}.values()))

_log: list[int] = []  # its descriptor, once it is open
_mutant, _cases, _fuel = map(int, os.environ.get("LETTERPROOF_PROBES", "-1 0 0").split())
_operands: dict[int, float] = {}
_logged: dict[object, int] = {}
_times: Any = None
_now = 0


def test(site: int, value: object) -> object:
    """Log a test's outcome and return its value, or the opposite if this is the mutant."""
    global _fuel
    _fuel -= 1
    if not _fuel:
        os.abort()
    try:
        outcome = bool(value)
    except ValueError:  # an array of answers
        return value
    left, right = _operands.get(2 * site, _NAN), _operands.get(2 * site + 1, _NAN)
    gap = left - right
    relation = _NONE if gap != gap else (gap >= -1) + (gap >= 0) + (gap > 0) + (gap > 1)
    case = _RELATIONS * outcome + relation
    if _is_logged((site, case), _MOST_LOGGED):
        _write(f"{site} {case} {left} {right}")
    return not outcome if site == _mutant and _cases >> case & 1 else value


def reach(site: int) -> object:
    """Log that a site is reached, and return whether its statement is to run."""
    return test(site, True)


def chosen(edit: int) -> bool:
    """Return whether the program is to act as this edit."""
    return _cases >> 2 * _RELATIONS == edit


def read(site: int, reader: object) -> object:
    """Log that a read starts, after which every site may be logged again."""
    _logged.clear()
    reach(site)
    return reader


def kept(site: int, value: Any) -> object:
    """Return the value that is about to be added to, or an empty one if this is the mutant."""
    return value if reach(site) or type(value) not in (int, float, str, list) else type(value)()


def nudged(value: Any) -> object:
    """Return a product or a quotient, moved a little if it is a fraction and that was asked for."""
    is_moved = _mutant < 0 and type(value) is float and value % 1
    return value * (1 + _cases * 1e-12) if is_moved else value


def operand(slot: int, value: Any) -> object:
    """Note one side of a comparison, log the texts in it, and return it."""
    is_number = type(value) in (int, float) and abs(value) < 1e300
    _operands[slot] = float(value) if is_number else _NAN
    if type(value) is range:
        members = [*value[:1], *value[-1:]]
    elif type(value) in _COLLECTIONS:
        members = sorted(value, key=str) if type(value) in (set, frozenset) else value
        operand(slot, "")
    else:
        members = [value]
    for member in members:
        if type(member) in (str, int):
            if not _is_logged(slot, _MOST_TEXTS):
                break
            if type(member) is str or not is_number:
                text = str(member)[:60].partition("\n")[0]
                _write(f'{slot} "{text}')
    return value


def _is_logged(key: object, most: int) -> bool:
    _logged[key] = count = _logged.get(key, 0) + 1
    return count <= most


def _write(line: str) -> None:
    if not _log:
        _log.append(os.open("../tmp/.probes", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644))
    os.write(_log[0], f"{line}\n".encode(errors="replace"))


def at(slot: int) -> None:
    """Note the time at which a statement starts, or a loop goes round."""
    global _times, _now
    if not _times:
        import mmap  # only a traced program pays for it

        os.ftruncate(file := os.open("../tmp/.times", os.O_RDWR | os.O_CREAT, 0o644), 8 * _SITES)
        _times = memoryview(mmap.mmap(file, 0)).cast("q")
    _now += 1
    _times[0], _times[slot] = _times[slot], _now


def printing(number: int, function: Any) -> Any:
    """Return the function, made to print between marks."""

    def marked(*arguments: Any, **keywords: Any) -> Any:
        _mark(number)
        try:
            return function(*arguments, **keywords)
        finally:
            _mark(0)

    return marked if os.environ["LETTERPROOF_TRACE"] else function


def _mark(number: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os.write(1, b"\x1e\x1f%d\x1f" % number)
