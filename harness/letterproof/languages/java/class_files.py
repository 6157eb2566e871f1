"""Java's class files, and the rules that are checked on them."""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

from letterproof.languages import stem
from letterproof.languages.java import FACTS
from letterproof.languages.language import Inspector
from letterproof.languages.preparing import run_tool, succeeded
from letterproof.languages.source import Source, read
from letterproof.languages.subject import CannotCheck, Finding, Place
from letterproof.model.files import File, Files
from letterproof.model.text import decode

PUBLIC, STATIC, FINAL, SYNTHETIC = 0x1, 0x8, 0x10, 0x1000
_MAGIC = b"\xca\xfe\xba\xbe"
_TEXT, _CLASS = 1, 7
_MEMBERS = (9, 10, 11)
_WIDE = (5, 6)  # a long or a double takes two places in the pool
_LAYOUTS = {
    3: "i", 4: "i", 5: "q", 6: "q", 7: "H", 8: "H", 9: "HH", 10: "HH", 11: "HH", 12: "HH",
    15: "BH", 16: "H", 17: "HH", 18: "HH", 19: "H", 20: "H",
}  # fmt: skip
Members = dict[tuple[str, str], int]  # the flags of each, by its name and descriptor

_IMPORTS = "import java.util.*; import java.util.stream.*; import java.io.*;"
_ESCAPE = re.compile(r"\\u+(?!000[aAdD])([0-9a-fA-F]{4})")


@dataclass(frozen=True)
class Class:
    """What entry points and rules need of a class file (JVM specification, chapter 4)."""

    path: str  # of its class file
    name: str  # as in shop.Cart$Item
    parent: str
    source: str  # its file among the sources; empty if the build generated it
    fields: Members
    methods: Members
    classes_used: frozenset[str]
    members_used: frozenset[tuple[str, ...]]  # as in ("java.lang.Math", "abs", "(I)I")

    @property
    def title(self) -> str:
        """The name without its package."""
        return self.name.rpartition(".")[2]

    def has_main(self, flags: int, descriptor: str = "([Ljava/lang/String;)V") -> bool:
        """Return whether it has a main with all these flags."""
        own = self.methods.get(("main", descriptor))
        return own is not None and own & flags == flags


def classes_made(sources: Files, built: Files) -> list[Class]:
    """Return the classes that a build left."""
    found = []
    for path, file in sorted(built.items()):
        if path.endswith(".class") and path not in sources and file.content.startswith(_MAGIC):
            with suppress(struct.error, LookupError):  # the JVM would refuse it too
                found.append(_read_class(BytesIO(file.content[8:]), path, sources))
    return found


def _read_class(stream: BytesIO, path: str, sources: Files) -> Class:
    def numbers(layout: str) -> tuple[int, ...]:
        return struct.unpack(f">{layout}", stream.read(struct.calcsize(f">{layout}")))

    def class_at(index: int) -> str:
        return texts[pool[index][1]].replace("/", ".")

    def attributes() -> dict[str, bytes]:
        headings = (numbers("HI") for _ in range(*numbers("H")))
        return {texts[name]: stream.read(length) for name, length in headings}

    def members() -> Iterator[tuple[tuple[str, str], int]]:
        for _ in range(*numbers("H")):
            flags, name, descriptor = numbers("HHH")
            attributes()
            yield (texts[name], texts[descriptor]), flags

    texts: dict[int, str] = {}
    pool: dict[int, tuple[int, ...]] = {}  # a tag, and its values
    index, (count,) = 1, numbers("H")
    while index < count:
        (tag,) = numbers("B")
        if tag == _TEXT:
            texts[index] = stream.read(*numbers("H")).decode(errors="replace")
        else:
            pool[index] = (tag, *numbers(_LAYOUTS[tag]))
        index += 2 if tag in _WIDE else 1
    _, this, parent, interfaces = numbers("HHHH")
    numbers("H" * interfaces)
    fields, methods = dict(members()), dict(members())
    file = texts.get(int.from_bytes(attributes().get("SourceFile", b""), "big"))
    package, dot, title = (name := class_at(this)).rpartition(".")
    source = source_named(package + dot, file or title.partition("$")[0], sources)
    classes = frozenset(class_at(index) for index in pool if pool[index][0] == _CLASS)
    pairs = (entry[1:] for entry in pool.values() if entry[0] in _MEMBERS)
    used = frozenset((class_at(owner), *(texts[n] for n in pool[at][1:])) for owner, at in pairs)
    return Class(path, name, class_at(parent), source, fields, methods, classes, used)


def source_named(package: str, file: str, sources: Files) -> str:
    """Return a class's source, if any. Java gives no folder, but the package suggests one."""
    alike = [path for path in sorted(sources) if f"/{path}".endswith(f"/{stem(file)}.java")]
    folder = package.replace(".", "/")
    in_package = [path for path in alike if f"/{path}".endswith(f"/{folder}{stem(file)}.java")]
    return min(in_package or alike, key=len, default="")


class JavaInspector(Inspector):
    """Checks the rules. Class files say what is there, and the source says on which line."""

    def global_variables(self) -> list[Finding]:
        found = []
        for each in self._own_classes:
            source = self._source(each.source)
            places = {t.text: source.place(t.start) for t in source.captured("static_field")[::-1]}
            # javac makes a class for a file whose members stand outside any.
            declaration = rf"\b(class|enum|interface|record)\s+{re.escape(each.title)}(?![\w$])"
            is_made = each.title == stem(each.source) and not re.search(declaration, source.code)
            for (field, _), flags in each.fields.items():
                if (flags & STATIC or is_made) and not flags & (FINAL | SYNTHETIC):
                    name = f"{each.title.replace('$', '.')}.{field}"
                    found.append(Finding(places.get(field, Place(each.source)), name))
        return sorted(found)

    def forbidden_uses(self, names: Sequence[str]) -> list[Finding]:
        found = []
        for each in self._own_classes:
            source = self._source(each.source).readable()
            used = {f".{dotted.replace('$', '.')}." for dotted in self._library_uses(each)}
            identifiers = set(source.captured("identifier"))  # any other word is a keyword
            for name in names:
                dotted = name.removesuffix(".*").removeprefix(".")
                # The compiler makes calls of its own, such as valueOf, so the name must be written.
                # A package may go unnamed, as in a compact source file, but not its class.
                inside = re.findall(rf"\.{re.escape(dotted)}\.([A-Z][a-z]\w*)", " ".join(used))
                words = {dotted.rpartition(".")[2], *inside}
                written = next((token for token in source.tokens if token.text in words), None)
                if written and (written not in identifiers or self._is_among(dotted, used)):
                    found.append(Finding(source.place(written.start), name))
        return found

    @cached_property
    def _classes(self) -> dict[str, Class]:
        prepared = self.subject.prepared
        built = prepared.program.files if prepared.program else {}
        return {each.name: each for each in classes_made(prepared.sources, built)}

    @cached_property
    def _own_classes(self) -> list[Class]:
        provided = self.subject.assignment.provide
        if not (own := [each for each in self._classes.values() if each.source not in provided]):
            raise CannotCheck("the build left no class file of yours")
        return own

    def _is_among(self, dotted: str, used: set[str]) -> bool:
        """Return whether a name is used, if only through a subtype, as List.sort on a Vector."""
        if any(f".{dotted}." in use for use in used):
            return True
        listed, _, member = dotted.rpartition(".")
        for use in sorted(used) if listed else ():
            if (owner := use.removesuffix(f".{member}.")) != use:
                probe = f"{_IMPORTS} class P {{ {listed} p = ({owner[1:]}) null; }}"
                files = {"P.java": File(probe.encode())}
                if succeeded(run_tool(self.subject.host, ("javac", "P.java"), files)):
                    return True
        return False

    def _library_uses(self, user: Class) -> Iterator[str]:
        yield from (name for name in user.classes_used if name not in self._classes)
        for owner, member, _ in user.members_used:
            for _ in self._classes:  # up to the class that declares it
                mine = self._classes.get(owner)
                if not mine or any(name == member for name, _ in mine.fields | mine.methods):
                    break
                owner = mine.parent
            if owner not in self._classes:
                yield f"{owner}.{member}"
        # An import that is never used leaves no trace in a class file.
        source = self._source(user.source)
        for imported in source.captured("import"):
            statement = source.code[imported.start : imported.end]
            dotted = re.sub(r"^import(\s+static\b)?|[\s;]", "", statement)
            if not any(f"{dotted}.".startswith(f"{name}.") for name in self._classes):
                yield dotted

    def _source(self, name: str) -> Source:
        """Return a file of the student's with its Unicode escapes undone, as javac reads it."""
        file = self.subject.own.get(name)
        text = _ESCAPE.sub(lambda e: chr(int(e[1], 16)), decode(file.content) if file else "")
        return read(name, text.encode(errors="replace"), FACTS)
