"""An object's DWARF: its variables and its line table. It is slow, so it is read on demand."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from typing import Any

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from elftools.dwarf.lineprogram import LineProgram
from elftools.elf.elffile import ELFFile

from letterproof.languages.c.rules.object_code import ObjectCode
from letterproof.languages.findings import Place
from letterproof.model.text import decode

_ADDRESS_OPERATIONS = (0x03, 0x0E)  # DW_OP_addr, and DW_OP_const8u for a thread-local
_BLOCKS = ("DW_TAG_subprogram", "DW_TAG_lexical_block")
_CONSTANT = ("DW_TAG_const_type", "DW_TAG_reference_type")  # a reference cannot be reseated
_SEE_THROUGH = (
    "DW_TAG_typedef", "DW_TAG_array_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type",
    "DW_TAG_atomic_type", "DW_TAG_rvalue_reference_type",
)  # fmt: skip
_DEEPEST = 100  # bounds every chain of references, which a malformed object could make a loop


@dataclass(frozen=True)
class Variable:
    name: str  # empty for an anonymous union
    place: Place | None
    is_constant: bool


class DebugInfo:
    def __init__(self, code: ObjectCode, folder: str) -> None:
        self._folder = folder  # where the compiler ran
        self._code = code

    @cached_property
    def file_scope(self) -> dict[int, DIE]:
        """By address, the variables that are defined outside every function."""
        return dict(self._defined_in(self._unit.get_top_DIE(), ("DW_TAG_namespace",)))

    @cached_property
    def _any_scope(self) -> dict[int, DIE]:
        return dict(self._defined_in(self._unit.get_top_DIE(), ("DW_TAG_namespace", *_BLOCKS)))

    def variable_at(self, address: int) -> Variable | None:
        entry = self.file_scope.get(address) or self._any_scope.get(address)
        if entry is None:
            return None
        file, line = _value(entry, "DW_AT_decl_file"), _value(entry, "DW_AT_decl_line")
        place = Place(self._file(file), line or 0) if file else None
        return Variable(_full_name(entry), place, _is_constant(entry))

    def line_at(self, address: int) -> Place | None:
        index = bisect_right(self._lines, address, key=lambda row: row[0])
        if not index:
            return None
        _, end, file, line = self._lines[index - 1]
        return Place(self._file(file), line) if address < end else None

    @cached_property
    def _unit(self) -> CompileUnit:
        elf = ELFFile(BytesIO(self._code.with_debug_addresses()))
        dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        (unit,) = dwarf.iter_CUs()
        return unit

    @cached_property
    def _line_program(self) -> LineProgram:
        program = self._unit.dwarfinfo.line_program_for_CU(self._unit)
        if program is None:
            raise ValueError("there is no line table")
        return program

    @cached_property
    def _lines(self) -> list[tuple[int, int, int, int]]:
        states = [entry.state for entry in self._line_program.get_entries() if entry.state]
        return sorted(
            (state.address, following.address, state.file, state.line)
            for state, following in pairwise(states)
            if not state.end_sequence and state.address < following.address
        )

    def _file(self, number: int) -> str:
        header: Any = self._line_program.header
        first = 0 if header.version >= 5 else 1  # the assembler may not keep to the version asked
        entry = header.file_entry[number - first]
        folder = header.include_directory[entry.dir_index - first] if entry.dir_index else b""
        return os.path.join(self._folder, decode(os.path.join(folder, entry.name)))

    def _defined_in(self, scope: DIE, entered: tuple[str, ...]) -> Iterator[tuple[int, DIE]]:
        offset = scope.offset
        for entry in scope.iter_children():
            if entry.offset <= offset:
                raise ValueError("the entries form a loop")
            offset = entry.offset
            if entry.tag in entered:
                yield from self._defined_in(entry, entered)
            elif entry.tag == "DW_TAG_variable" and (address := self._address(entry)):
                yield address, entry

    def _address(self, entry: DIE) -> int | None:
        if location := entry.attributes.get("DW_AT_location"):
            steps = location.value
            if isinstance(steps, list) and len(steps) >= 9 and steps[0] in _ADDRESS_OPERATIONS:
                return int.from_bytes(bytes(steps[1:9]), "little")
        return None


def _declarations(entry: DIE) -> list[DIE]:
    """A definition records only how it differs from an earlier declaration."""
    chain = [entry]
    while "DW_AT_specification" in chain[-1].attributes and len(chain) < _DEEPEST:
        chain.append(chain[-1].get_DIE_from_attribute("DW_AT_specification"))
    return chain


def _value(entry: DIE, attribute: str) -> Any:
    having = (each for each in _declarations(entry) if attribute in each.attributes)
    return next((each.attributes[attribute].value for each in having), None)


def _full_name(entry: DIE) -> str:
    parts = [_value(entry, "DW_AT_name")]
    if not parts[0]:
        return ""
    scope = _declarations(entry)[-1].get_parent()
    while scope is not None and scope.tag != "DW_TAG_compile_unit" and len(parts) < _DEEPEST:
        parts.append(_value(scope, "DW_AT_name"))
        scope = scope.get_parent()
    return "::".join(decode(part) for part in reversed(parts) if part)


def _is_constant(entry: DIE) -> bool:
    """By its type: a C++ constant with a constructor lies in writable memory."""
    typed = next((each for each in _declarations(entry) if "DW_AT_type" in each.attributes), entry)
    for _ in range(_DEEPEST):
        if "DW_AT_type" not in typed.attributes:
            break
        typed = typed.get_DIE_from_attribute("DW_AT_type")
        if typed.tag not in _SEE_THROUGH:
            break
    return typed.tag in _CONSTANT
