"""forbidden-functions: where a student's code calls a library function, or takes its address."""

import re
from collections.abc import Iterator, Sequence

from letterproof.languages.c.rules.authorship import Authorship
from letterproof.languages.c.rules.compiling import Compiled, Unit
from letterproof.languages.c.rules.symbol_names import is_standard_cpp, written_names
from letterproof.languages.comments import without_comments
from letterproof.languages.findings import CannotCheck, Finding
from letterproof.model.text import decode

# The compiler calls these by itself, to copy a struct or to clear an array.
_IMPLICIT = ("memcpy", "memmove", "memset", "memcmp")


def forbidden_uses(
    names: Sequence[str], compiled: Compiled, authorship: Authorship
) -> list[Finding]:
    """Each use, in the student's code, of one of these functions."""
    wanted = {name.removeprefix("std::").removeprefix("::"): name for name in names}
    unsupported = [name for bare, name in wanted.items() if not bare.isidentifier()]
    for name in _IMPLICIT:
        if name in wanted and not _is_written(name, authorship):
            del wanted[name]
    own = {
        symbol.name
        for unit in compiled.units
        if unit.source in authorship.own
        for symbol in unit.code.symbols
        if symbol.section and not symbol.is_local and not is_standard_cpp(symbol.name)
    }
    found = compiled.search(lambda unit: _uses(unit, wanted, own, authorship))
    if unsupported and not found:
        raise CannotCheck(f"{unsupported[0]} is not the name of a plain or std:: function")
    return found


def _is_written(name: str, authorship: Authorship) -> bool:
    word = re.compile(rf"\b(?:__builtin_)?{name}\b")
    texts = (decode(file.content) for file in authorship.own.values())
    return any(word.search(without_comments(text, keep_literals=False)) for text in texts)


def _uses(
    unit: Unit, wanted: dict[str, str], own: set[str], authorship: Authorship
) -> Iterator[Finding]:
    # A template such as std::sort is defined in the object that uses it.
    suspects = {
        symbol.name: wanted[name]
        for symbol in unit.code.symbols
        if symbol.name not in own and (not symbol.section or is_standard_cpp(symbol.name))
        for name in sorted(written_names(symbol.name) & wanted.keys())
    }
    for reference in unit.code.references if suspects else ():
        if reference.target.name not in suspects:
            continue
        user = unit.code.symbol_at(reference.address)
        if reference.in_code:
            claimed = unit.debug.line_at(reference.address)
        else:
            variable = unit.debug.variable_at(user.address) if user else None
            claimed = variable.place if variable else None
        if place := authorship.students_place(claimed, user.name if user else "", unit.source):
            yield Finding(place, suspects[reference.target.name])
