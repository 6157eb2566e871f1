"""The rules for C and C++, checked on what the compiler made.

Code is told to be the student's, the instructor's or a library's despite any `#line`.
"""

import math
import os
import re
import secrets
import struct
from bisect import bisect_right
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

from letterproof.languages import included_by, reached
from letterproof.languages.c.builds import require_all_seen, single_compilations
from letterproof.languages.language import Inspector
from letterproof.languages.preparing import run_tool, succeeded
from letterproof.languages.source import read_all
from letterproof.languages.subject import CannotCheck, Compilation, Finding, Place, Subject
from letterproof.model.files import MB, File, Files
from letterproof.model.text import decode, encode
from letterproof.sandbox.host import Host

if TYPE_CHECKING:
    from elftools.dwarf.die import DIE

# Reading an ELF object: its symbols and relocations, and its DWARF variables and lines.
#
# In an object every section starts at address 0. Here an address also holds the number of its
# section, so that one number names one place.

OBJECT = ".letterproof"  # no submission holds a dot-file
_UNREADABLE = "the compiled form of {} cannot be read"
_WRITE, _ALLOC, _EXECUTE = 1, 2, 4  # a section's flags
_SPAN = 2**44  # the addresses that each section has
_COMMON = (0xFFF2, 0xFF02)  # tentative definitions, small and large, which have no section
_MOST_SECTIONS, _LARGEST_TABLES, _LONGEST_NAME = 30_000, 24 * MB, 1000
_DEBUG = (".debug", ".eh_frame", ".gnu_debug")

_ADDRESS_OPERATIONS = (0x03, 0x0E)  # DW_OP_addr, and DW_OP_const8u for a thread-local
_SCOPES = ("DW_TAG_namespace", "DW_TAG_subprogram", "DW_TAG_lexical_block")
_CONSTANT = ("DW_TAG_const_type", "DW_TAG_reference_type")  # a reference cannot be reseated
_SEE_THROUGH = (
    "DW_TAG_variable", "DW_TAG_typedef", "DW_TAG_array_type", "DW_TAG_volatile_type",
    "DW_TAG_restrict_type", "DW_TAG_atomic_type", "DW_TAG_rvalue_reference_type",
)  # fmt: skip


@dataclass(frozen=True)
class Symbol:
    """A name that an object file defines or needs."""

    name: str = ""
    address: int = 0
    size: int = 0
    is_defined: bool = False
    is_local: bool = False


@dataclass(frozen=True)
class Variable:
    """A variable, as DWARF describes it."""

    name: str  # empty for an anonymous union
    place: Place | None
    is_global: bool  # it is defined outside every function, and can be changed


class ObjectCode:
    """One object file. Its DWARF is slow to read, and so is read on demand."""

    def __init__(self, content: bytes, folder: str = ".") -> None:
        # pyelftools takes 80 ms to import, which most submissions need not pay.
        from elftools.elf.elffile import ELFFile

        elf = ELFFile(BytesIO(content)) if content.startswith(b"\x7fELF\2\1") else None
        if not elf or elf["e_machine"] not in ("EM_X86_64", "EM_AARCH64"):
            raise CannotCheck("it needs a compiler that makes ELF files for x86-64 or ARM64")
        self._content, self._folder = content, folder  # where the compiler ran
        self._sections = list(elf.iter_sections()) if elf.num_sections() < _MOST_SECTIONS else []
        if not self._sections or sum(map(_size_to_read, self._sections)) > _LARGEST_TABLES:
            raise CannotCheck("the compiled program is too large")
        flags = dict(enumerate(section["sh_flags"] for section in self._sections))
        self._loaded = {n for n in flags if flags[n] & _ALLOC}
        self._code = {n for n in flags if flags[n] & _EXECUTE}
        # The size of each section that the program can change, by its number.
        self.writable = {n: s["sh_size"] for n, s in enumerate(self._sections) if _is_writable(s)}
        self.symbols = list(self._read_symbols())
        sized = (s for s in self.symbols if s.name and s.size and s.address >= _SPAN)
        self._by_address = [Symbol(), *sorted(sized, key=lambda symbol: symbol.address)]

    def _read_symbols(self) -> Iterator[Symbol]:
        # pyelftools takes 30 times as long over these tables, and C++ makes them long.
        (table,) = (section for section in self._sections if section["sh_type"] == "SHT_SYMTAB")
        names = self._bytes(self._sections[table["sh_link"]])
        for at, info, _, index, value, size in struct.iter_unpack("<IBBHQQ", self._bytes(table)):
            address = value + index * _SPAN if index in self._loaded else value
            if index in _COMMON:  # it gets a section of its own
                number = _MOST_SECTIONS + len(self.writable)
                address, self.writable[number] = number * _SPAN, size
            name = decode(names[at : at + _LONGEST_NAME].partition(b"\0")[0])
            yield Symbol(name, address, size, is_defined=index != 0, is_local=info >> 4 == 0)

    def _bytes(self, section: Any) -> bytes:
        return self._content[section["sh_offset"] : section["sh_offset"] + section["sh_size"]]

    def _relocations(self, patched: Collection[int]) -> Iterator[tuple[int, int, Symbol, int]]:
        """Yield each patch to these sections: its section and offset, a symbol and an addend."""
        for table in self._sections:
            if table["sh_type"] == "SHT_RELA" and table["sh_info"] in patched:
                for offset, _, symbol, addend in struct.iter_unpack("<QIIq", self._bytes(table)):
                    yield table["sh_info"], offset, self.symbols[symbol], addend

    def is_writable(self, address: int) -> bool:
        """Return whether the program can change what is at an address."""
        return address // _SPAN in self.writable

    def symbol_at(self, address: int) -> Symbol:
        """Return the function or object that holds an address, or else a symbol with no name."""
        index = bisect_right(self._by_address, address, key=lambda symbol: symbol.address)
        symbol = self._by_address[index - 1]
        return symbol if address < symbol.address + symbol.size else Symbol()

    def references(self) -> Iterator[tuple[int, Symbol]]:
        """Yield each address at which the program's code or data names a symbol, and that one."""
        used = {n for n in self._loaded if not self._sections[n].name.startswith(_DEBUG)}
        for section, offset, symbol, addend in self._relocations(used):
            # Data names local data by its section and an offset.
            if not symbol.name and self._code.isdisjoint((section, symbol.address // _SPAN)):
                symbol = self.symbol_at(symbol.address + addend)
            yield section * _SPAN + offset, symbol

    def place_at(self, address: int) -> Place | None:
        """Return the source line of the code or the variable at an address, if DWARF has it."""
        if address // _SPAN not in self._code:
            variable = self.variables.get(self.symbol_at(address).address)
            return variable.place if variable else None
        index = bisect_right(self._lines, address, key=lambda row: row[0])
        _, end, file, line = self._lines[index - 1]
        return self._place(file, line) if index and address < end else None

    @cached_property
    def variables(self) -> dict[int, Variable]:
        """The variables that have an address, by it. Where two share one, a global counts."""
        found = self._defined_in(self._unit.get_top_DIE(), is_top=True)
        return dict(sorted(found, key=lambda pair: pair[1].is_global))

    @cached_property
    def _unit(self) -> Any:
        """The DWARF, relocated by us, since pyelftools cannot do thread-locals."""
        from elftools.elf.elffile import ELFFile

        content, names = bytearray(self._content), (".debug_info", ".debug_line")
        starts = {n: s["sh_offset"] for n, s in enumerate(self._sections) if s.name in names}
        for section, offset, symbol, addend in self._relocations(starts):
            layout = "<Q" if symbol.address >= _SPAN else "<I"
            struct.pack_into(layout, content, starts[section] + offset, symbol.address + addend)
        elf = ELFFile(BytesIO(content))
        (unit,) = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs()
        return unit

    @cached_property
    def _lines(self) -> list[tuple[int, int, int, int]]:
        entries = self._unit.dwarfinfo.line_program_for_CU(self._unit).get_entries()
        return sorted(
            (state.address, following.address, state.file, state.line)
            for state, following in pairwise(entry.state for entry in entries if entry.state)
            if not state.end_sequence and state.address < following.address
        )

    def _place(self, file: int, line: int) -> Place:
        header = self._unit.dwarfinfo.line_program_for_CU(self._unit).header
        first = 0 if header.version >= 5 else 1  # the assembler may not keep to the version asked
        entry = header.file_entry[file - first]
        folder = header.include_directory[entry.dir_index - first] if entry.dir_index else b""
        return Place(os.path.join(self._folder, decode(os.path.join(folder, entry.name))), line)

    def _defined_in(self, scope: "DIE", is_top: bool) -> Iterator[tuple[int, Variable]]:
        for before, entry in pairwise(chain([scope], scope.iter_children())):
            if entry.offset <= before.offset:
                raise ValueError("the entries form a loop")
            if entry.tag in _SCOPES:
                yield from self._defined_in(entry, is_top and entry.tag == "DW_TAG_namespace")
            steps = entry.tag == "DW_TAG_variable" and _value(entry, "DW_AT_location")
            if isinstance(steps, list) and len(steps) >= 9 and steps[0] in _ADDRESS_OPERATIONS:
                address = int.from_bytes(bytes(steps[1:9]), "little")
                file, line = _value(entry, "DW_AT_decl_file"), _value(entry, "DW_AT_decl_line")
                place = self._place(file, line or 0) if file else None
                is_global = is_top and self.is_writable(address) and not _is_constant(entry)
                name = _full_name(entry) if _value(entry, "DW_AT_name") else ""
                yield address, Variable(name, place, is_global)


def _size_to_read(section: Any) -> float:
    if section.compressed or section.name.startswith(".zdebug"):
        return math.inf
    is_table = not section["sh_flags"] & _ALLOC or section.name.startswith(_DEBUG)
    return int(section["sh_size"]) if is_table else 0


def _is_writable(section: Any) -> bool:
    return (
        bool(section["sh_flags"] & _WRITE)
        and section["sh_type"] in ("SHT_PROGBITS", "SHT_NOBITS")
        and not f"{section.name}.".startswith(".data.rel.ro.")  # only the loader writes these
    )


# In a malformed object, each of these ends in a RecursionError rather than in an endless loop.


def _declaration(entry: "DIE", attribute: str = "") -> "DIE":
    """Return the entry that has an attribute, which a definition may leave to its declaration."""
    if attribute in entry.attributes or "DW_AT_specification" not in entry.attributes:
        return entry
    return _declaration(entry.get_DIE_from_attribute("DW_AT_specification"), attribute)


def _value(entry: "DIE", attribute: str) -> Any:
    found = _declaration(entry, attribute).attributes.get(attribute)
    return found.value if found else None


def _full_name(entry: "DIE") -> str:
    if not (scope := _declaration(entry).get_parent()):  # it is the whole file
        return ""
    return "::".join(filter(None, (_full_name(scope), decode(_value(entry, "DW_AT_name") or b""))))


def _is_constant(entry: "DIE") -> bool:
    """Return whether a variable's type is constant. With a constructor, its memory is writable."""
    typed = _declaration(entry, "DW_AT_type")
    if entry.tag in _SEE_THROUGH and "DW_AT_type" in typed.attributes:
        return _is_constant(typed.get_DIE_from_attribute("DW_AT_type"))
    return entry.tag in _CONSTANT


def object_code(host: Host, job: Compilation, files: Files, source: str) -> ObjectCode:
    """Compile one source to an object. Raise CannotCheck if that fails."""
    if not succeeded(run_tool(host, (*job.command, "-c", "-o", f"{OBJECT}.o"), files, job.folder)):
        raise CannotCheck(f"{Place(source)} does not compile on its own")
    try:
        return ObjectCode(host.work.read(job.file(f"{OBJECT}.o"), 64 * MB) or b"", job.folder)
    except CannotCheck:
        raise
    except Exception:  # pyelftools raises many kinds
        raise CannotCheck(_UNREADABLE.format(Place(source))) from None


# The rules

_SPLICE = re.compile(rb"(?:\\|\?\?/)[ \t\f\v\0]*(?:\r\n?|\n)")
# Generous: any spelling of the # sign, and any directive whose name hides behind a comment.
_RENUMBERING = re.compile(
    rb"(?m)(?:^|\r|\*/|\xef\xbb\xbf)[ \t\f\v\0]*(?:#|%:|\?\?=)[ \t\f\v\0]*(?:line\b|\d|/\*)"
)
_PLAIN_RENUMBERING = re.compile(rb'(?m)^([ \t]*#[ \t]*(?:line)?[ \t]*\d+[ \t]+)".*"')
_LIBRARY_SYMBOL = re.compile(r"_ZZ?N?[KVRO]*(?:S[tabsiod]|9__gnu_cxx)|_ZL\d+__")

# Without builtins or glibc's ctype macros, a call keeps the name that the student wrote.
_OURS = ("-g", "-gdwarf-4", "-gz=none", "-O0", "-w", "-fno-builtin", "-D__NO_CTYPE")
_MOST_SOURCES = 100

# What glibc's headers turn a call into. Nothing more general: _exit is not exit.
_RENAMED = {"_setjmp": "setjmp", "__sigsetjmp": "sigsetjmp", "__assert_fail": "assert"}
_DECORATED = re.compile(r"(?:__isoc\d\d_|__xpg_|__sysv_|_IO_)(\w+)|__(\w+?)(?:_chk|_2)")
# A function of the top level or of std, the latter perhaps in an inline namespace such as __cxx11.
_MANGLED = re.compile(r"_Z(St|NSt(?:7__cxx11|3_V2|3__1)|)([1-9]\d{0,2})(.*)")
_IN_STD = ("_ZSt", "_ZNSt")

_NEW = "letterproof_renamed"
_POISON = ".poison.h"
# In C, a call of an unknown name may be only a warning. Other warnings say nothing of the name.
_UNKNOWN = re.compile(
    rf"(?m)^(\S.*?):(\d+):\d+: (?=.*(?:{_NEW}|a poisoned identifier))"
    r"(?:error: (?!.*\[-W)|.*-function-declaration\])"
)
_DIRECTIVE = r"^[ \t]*#[ \t]*"
_OWNER = r"(\.|->|(?<!\bstd)(?<!\branges)(?<=[\w>])::)\s*"
_IN_LIBRARY = "#include <bits/stdc++.h>\n#include <unistd.h>\nusing namespace std;\nusing ::%s;\n"
_AS_LABEL = "void f(void) { %s:; }\n"

# The compiler calls these by itself, to copy a struct or to clear an array.
_IMPLICIT = ("memcpy", "memmove", "memset", "memcmp")

# Nearly every C++ object holds these two, at these sizes, and they are not worth reading DWARF for.
_ALWAYS_THERE = {("_ZStL8__ioinit", 1), ("DW.ref.__gxx_personality_v0", 8)}
_COMPOUND_LITERAL = re.compile(r"__compound_literal\.\d+|\.compoundliteral(\.\d+)?")
_ORDINARY_NAME = re.compile(r"(?!_[_A-Z])\w+")

# Something that breaks a rule, if it is the student's: its name, its alleged place and its symbol.
Claim = tuple[str, Place | None, str]


@dataclass(frozen=True)
class Unit:
    """One source, compiled alone: a linked program would hold the C library's globals too."""

    source: str
    job: Compilation
    code: ObjectCode


def written_names(symbol: str) -> set[str]:
    """Return what a programmer may have written for a symbol of a plain or `std::` function."""
    if mangled := _MANGLED.fullmatch(symbol):
        scope, length, rest = mangled[1], int(mangled[2]), mangled[3]
        name, after = rest[:length], rest[length:]
        is_class = name == "list" or name.startswith("basic_") or after[:1] not in ("E", "I", "B")
        return set() if scope.startswith("N") and is_class else {name}
    name = _RENAMED.get(symbol, symbol)
    if decorated := _DECORATED.fullmatch(name):
        name = decorated[1] or decorated[2]
    return {symbol, name, re.sub(r"64(_r)?$", r"\1", name)}


def _uses(unit: Unit, wanted: dict[str, str], own: set[str]) -> Iterator[Claim]:
    """Yield each reference to a library's function that has one of the wanted names."""
    # A template such as std::sort is defined in the object that uses it.
    suspects = {
        symbol.name: wanted[name]
        for symbol in unit.code.symbols
        if symbol.name not in own and (not symbol.is_defined or symbol.name.startswith(_IN_STD))
        for name in sorted(written_names(symbol.name) & wanted.keys())
    }
    for address, target in unit.code.references() if suspects else ():
        if name := suspects.get(target.name):
            yield name, unit.code.place_at(address), unit.code.symbol_at(address).name


def _global_variables(unit: Unit) -> Iterator[Claim]:
    """Yield the writable objects that are defined at file scope."""
    code = unit.code
    harmless = sum(s.size for s in code.symbols if (s.name, s.size) in _ALWAYS_THERE)
    if sum(code.writable.values()) == harmless:
        return
    # They are matched by address, since an asm label can change any symbol.
    for address, variable in code.variables.items():
        symbol = code.symbol_at(address).name
        # _ZGR is the temporary behind a reference.
        is_temporary = symbol.startswith("_ZGR") and variable.name in ("", symbol)
        if variable.is_global and not is_temporary and variable.name != "std::__ioinit":
            yield variable.name or "an unnamed object", variable.place, symbol
    # DWARF leaves out compound literals, and data that is defined in assembly.
    holders = defaultdict(list)
    for address, target in code.references():
        if _COMPOUND_LITERAL.fullmatch(target.name):
            holders[target.address].append(code.symbol_at(address).address)
    for each in (each for each in code.symbols if code.is_writable(each.address)):
        if _COMPOUND_LITERAL.fullmatch(each.name):
            owners = reached(each.address, holders) & code.variables.keys()
            owner = code.variables[min(owners)] if owners else None
            name = f"the value that {owner.name} points to" if owner else "a compound literal"
            yield name, owner.place if owner else None, each.name
        elif _ORDINARY_NAME.fullmatch(each.name) and each.address not in code.variables:
            yield each.name, None, each.name


class CInspector(Inspector):
    """Checks the rules on object code, which is compiled once for all of them."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._mark = f"provided-{secrets.token_hex(12)}"  # a file name that no student can guess
        self._probed: dict[tuple[str, str], bool] = {}

    def global_variables(self) -> list[Finding]:
        return self._search(lambda unit: self._students(unit, _global_variables(unit)))

    def forbidden_uses(self, names: Sequence[str]) -> list[Finding]:
        wanted = {name.removeprefix("std::").lstrip(".:"): name for name in names}
        called = {bare: name for bare, name in wanted.items() if bare not in _IMPLICIT}
        own = {
            symbol.name
            for unit in self._compiled[0]
            if unit.source in self.subject.own
            for symbol in unit.code.symbols
            if symbol.is_defined and not symbol.is_local and not symbol.name.startswith(_IN_STD)
        }

        def uses(unit: Unit) -> Iterator[Finding]:
            yield from (calls := list(self._students(unit, _uses(unit, called, own))))
            for bare, name in wanted.items():
                if bare not in own and all(call.name != name for call in calls):
                    yield from self._includes(unit, name)
                    yield from self._mentions(unit, bare, name)

        return self._search(uses)

    def _students(self, unit: Unit, claims: Iterable[Claim]) -> Iterator[Finding]:
        for name, claimed, symbol in claims:
            if place := self._students_place(claimed, symbol, unit.source):
                yield Finding(place, name)

    def _includes(self, unit: Unit, name: str) -> Iterator[Finding]:
        """Yield the `#include` lines of a header, unless a function or a class has its name."""
        header = rf'(?m){_DIRECTIVE}include[ \t]*[<"]{re.escape(name.strip("<>"))}[>"]'
        links = {os.path.basename(path): included_by(file) for path, file in self._files.items()}
        included = reached(os.path.basename(unit.source), links)
        for source in () if name in self._files else read_all(self.subject.own):
            is_used = source.name == unit.source or os.path.basename(source.name) in included
            found = is_used and re.search(header, source.code)
            if found and not self._is_declared(unit, name):
                yield Finding(source.place(found.start()), name)

    def _mentions(self, unit: Unit, bare: str, name: str) -> Iterator[Finding]:
        """Yield the uses that leave no symbol: those of a class, member, macro or keyword."""
        job = unit.job
        codes = {source.name: source.code for source in read_all(self.subject.own)}
        word = rf"\b(?:__builtin_)?{re.escape(bare)}\b"
        if not bare.isidentifier() or not any(re.search(word, code) for code in codes.values()):
            return
        # A name of the program's own can be changed throughout, and it still compiles.
        in_code = re.compile(rf"(?m)({_DIRECTIVE}(?:include.*|\w+))|{word}")
        renamed = {
            path: File(encode(in_code.sub(lambda m: m[1] or _NEW, decode(file.content))))
            for path, file in self._files.items()
        }
        # Where a keyword is renamed, the error need not name it.
        is_keyword = self._refuses(unit, _AS_LABEL % bare, os.path.splitext(unit.source)[1])
        poison = f"#pragma GCC poison {_NEW}\n" if is_keyword else "\n"
        renamed[job.file(_POISON)] = File(encode(poison))
        command = (*job.command, "-fsyntax-only", "-Wall", "-fno-builtin", "-include", _POISON)
        log = decode(run_tool(self.subject.host, command, renamed, job.folder).replies[0])
        for path, number in _UNKNOWN.findall(log):
            place = self._students_place(Place(job.file(path), int(number)), "", unit.source)
            if place and place.line:
                line = "".join(codes.get(place.file, "").split("\n")[place.line - 1 : place.line])
                is_member = re.search(_OWNER + word, line)  # s.find is not std::find
                if re.search(word, line) and not (is_member and self._is_declared(unit, name)):
                    yield Finding(place, name)
            elif place and self._renumbered:
                yield Finding(place, name)

    def _is_declared(self, unit: Unit, name: str) -> bool:
        """Return whether the standard library has this name, outside any class."""
        if not name.isidentifier():
            return "::" in name
        return not self._refuses(unit, _IN_LIBRARY % name, ".cpp", "-std=gnu++17")

    def _refuses(self, unit: Unit, source: str, suffix: str, *options: str) -> bool:
        """Return whether the unit's compiler finds fault with the last line of this source."""
        if (source, suffix) not in self._probed:
            name, last = f"probe{suffix}", len(source.splitlines())
            command = (unit.job.command[0], *options, "-w", "-fsyntax-only", name)
            log = run_tool(self.subject.host, command, {name: File(encode(source))}).replies[0]
            self._probed[source, suffix] = f"{name}:{last}:" in decode(log)
        return self._probed[source, suffix]

    def _search(self, find: Callable[[Unit], Iterable[Finding]]) -> list[Finding]:
        """Return what is found. Raise CannotCheck if that is nothing and a source is unread."""
        found: set[Finding] = set()
        units, problem = self._compiled
        for unit in units:
            try:
                found.update(find(unit))
            except Exception:  # pyelftools raises many kinds, and `asm` can write any bytes
                problem = problem or _UNREADABLE.format(Place(unit.source))
        if problem and not found:
            raise CannotCheck(problem)
        return sorted(found)

    @cached_property
    def _files(self) -> Files:
        """The sources, and any headers that the build wrote. The provided ones bear our mark."""
        program, mark = self.subject.prepared.program, f'"{self._mark}"'.encode()
        files = {n: f for n, f in program.files.items() if not f.executable} if program else {}
        for path, file in self.subject.assignment.provide.items():
            if b"\0" not in file.content and not file.content.startswith(b"#!"):
                text = _PLAIN_RENUMBERING.sub(rb"\1" + mark, file.content.removeprefix(BOM_UTF8))
                file = File(b"#line 1 " + mark + b"\n" + text, file.executable)
            files[path] = file
        return {**files, **self.subject.own}

    @cached_property
    def _renumbered(self) -> set[str]:
        """The student's files that may hold a `#line`."""
        joined = {name: _SPLICE.sub(b"", file.content) for name, file in self.subject.own.items()}
        return {name for name in joined if _RENUMBERING.search(joined[name])}

    def _students_place(self, claimed: Place | None, symbol: str, source: str) -> Place | None:
        """Return where the student wrote a part of `source`'s object, or None if another did."""
        if claimed is None:
            is_others = source in self.subject.assignment.provide or _LIBRARY_SYMBOL.match(symbol)
            return None if is_others else Place(source)
        host = self.subject.host
        file = os.path.normpath(claimed.file).removeprefix(f"{host.seen_as(host.work)}/")
        if os.path.basename(file) == self._mark:
            return None
        if file in self.subject.own:
            return Place(file, 0 if file in self._renumbered else claimed.line)
        # /proc/self/cwd and /dev/fd lead back to the student's own folder.
        is_system = file.startswith("/") and not file.lstrip("/").startswith(("proc/", "dev/"))
        if is_system and (not self._renumbered or _LIBRARY_SYMBOL.match(symbol)):
            return None
        return Place(source)

    @cached_property
    def _compiled(self) -> tuple[list[Unit], str]:
        """The student's sources, each compiled again to an object, and why any are missing."""
        own, provided = self.subject.own, self.subject.assignment.provide
        # A student's header may be compiled only as a part of the instructor's source.
        included = {name for file in provided.values() for name in included_by(file)}
        with_provided = any(os.path.basename(name) in included for name in own)
        every = sorted(single_compilations(self.subject), key=lambda j: (j[1] in provided, j[1]))
        jobs = {job: source for job, source in every if source in own or with_provided}
        units: list[Unit] = []
        try:
            if not jobs:
                raise CannotCheck("the build was not seen to compile your C or C++ source")
            if len(jobs) > _MOST_SOURCES:
                raise CannotCheck(f"there are more than {_MOST_SOURCES} source files")
            for job, source in jobs.items():
                ours = Compilation((*job.command, *_OURS), job.folder)
                code = object_code(self.subject.host, ours, self._files, source)
                units.append(Unit(source, job, code))
            require_all_seen(self.subject)
        except CannotCheck as reason:
            return units, str(reason)
        return units, ""
