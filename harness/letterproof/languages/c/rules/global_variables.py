"""no-globals, for C and C++: the writable objects that a student defines at file scope."""

import re
from collections.abc import Iterator

from letterproof.languages.c.rules.authorship import Authorship
from letterproof.languages.c.rules.compiling import Unit
from letterproof.languages.findings import Finding, Place

# Nearly every C++ object holds these two, at these sizes, and they are not worth reading DWARF for.
_ALWAYS_THERE = {("_ZStL8__ioinit", 1), ("DW.ref.__gxx_personality_v0", 8)}
_COMPOUND_LITERAL = re.compile(r"__compound_literal\.\d+|\.compoundliteral(\.\d+)?")
_ORDINARY_NAME = re.compile(r"(?!_[_A-Z])\w+")
_DEEPEST_LITERAL = 20


def global_variables(unit: Unit, authorship: Authorship) -> Iterator[Finding]:
    code = unit.code
    writable = sum(section.size for section in code.sections if section.writable)
    if writable == sum(s.size for s in code.symbols if (s.name, s.size) in _ALWAYS_THERE):
        return
    for name, claimed, symbol in (*_described(unit), *_undescribed(unit)):
        if place := authorship.students_place(claimed, symbol, unit.source):
            yield Finding(place, name)


def _described(unit: Unit) -> Iterator[tuple[str, Place | None, str]]:
    """Matched by address, since an asm label can give a variable any symbol, or none."""
    for address in filter(unit.code.is_writable, unit.debug.file_scope):
        variable, symbol = unit.debug.variable_at(address), unit.code.symbol_at(address)
        symbol_name = symbol.name if symbol else ""
        if not variable or variable.is_constant:
            continue
        # _ZGR is the temporary behind a reference.
        is_temporary = symbol_name.startswith("_ZGR") and variable.name in ("", symbol_name)
        if not is_temporary and variable.name != "std::__ioinit":
            yield variable.name or "an unnamed object", variable.place, symbol_name


def _undescribed(unit: Unit) -> Iterator[tuple[str, Place | None, str]]:
    """What DWARF leaves out: compound literals, and data defined in assembly."""
    literals = []
    for symbol in unit.code.symbols:
        if not symbol.section or not symbol.section.writable:
            continue
        if _COMPOUND_LITERAL.fullmatch(symbol.name):
            literals.append(symbol)
        elif _ORDINARY_NAME.fullmatch(symbol.name) and not unit.debug.variable_at(symbol.address):
            yield symbol.name, None, symbol.name
    holders = _holders(unit) if literals else {}
    for literal in literals:
        address, variable = literal.address, None
        for _ in range(_DEEPEST_LITERAL):
            address = holders.get(address, 0)
            if not address or (variable := unit.debug.variable_at(address)):
                break
        if variable:
            yield f"the value that {variable.name} points to", variable.place, literal.name
        else:
            yield "a compound literal", None, literal.name


def _holders(unit: Unit) -> dict[int, int]:
    """By an object's address, that of an object which starts out pointing to it."""
    holders = {}
    for reference in unit.code.references:
        if not reference.in_code:
            target = unit.code.symbol_at(reference.target.address + reference.addend)
            if target and (holder := unit.code.symbol_at(reference.address)):
                holders[target.address] = holder.address
    return holders
