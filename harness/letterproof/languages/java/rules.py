"""The rules for Java. Class files say what is there, and the source says on which line."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from letterproof.languages.comments import without_comments
from letterproof.languages.findings import CannotCheck, Finding, Place
from letterproof.languages.java.class_files import FINAL, STATIC, SYNTHETIC, Class, classes_made
from letterproof.languages.language import Inspector
from letterproof.model.text import decode

_ESCAPE = re.compile(r"\\u+(?!000[aAdD])([0-9a-fA-F]{4})")
_IMPORT = re.compile(r"\bimport\s+(?:static\s+)?([\w$.*\s]{1,500});")


class JavaInspector(Inspector):
    def global_variables(self) -> list[Finding]:
        return sorted(
            Finding(
                self._declared(each, field.name), f"{each.title.replace('$', '.')}.{field.name}"
            )
            for each in self._own_classes
            for field in each.fields
            if field.flags & (STATIC | FINAL | SYNTHETIC) == STATIC
        )

    def forbidden_uses(self, names: Sequence[str]) -> list[Finding]:
        found = []
        for each in self._own_classes:
            code = self._code(each.source)
            used = {f".{dotted.replace('$', '.')}." for dotted in self._library_uses(each)}
            for name in names:
                dotted = name.removesuffix(".*")
                # The compiler makes calls of its own, such as valueOf, so the name must be written.
                written = _word(dotted.rpartition(".")[2]).search(code)
                if written and any(f".{dotted}." in use for use in used):
                    found.append(Finding(_place(each.source, code, written.start()), name))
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

    def _library_uses(self, user: Class) -> Iterator[str]:
        yield from (name for name in user.classes_used if name not in self._classes)
        for owner, member in user.members_used:
            for _ in self._classes:  # up to the class that declares it
                mine = self._classes.get(owner)
                if not mine or any(each.name == member for each in mine.fields + mine.methods):
                    break
                owner = mine.parent
            if owner not in self._classes:
                yield f"{owner}.{member}"
        # An import that is never used leaves no trace in a class file.
        for imported in _IMPORT.findall(self._code(user.source)):
            dotted = "".join(imported.split())
            if not any(f"{dotted}.".startswith(f"{name}.") for name in self._classes):
                yield dotted

    def _code(self, source: str) -> str:
        file = self.subject.own.get(source)
        text = _ESCAPE.sub(lambda e: chr(int(e[1], 16)), decode(file.content) if file else "")
        return without_comments(text, keep_literals=False)

    def _declared(self, owner: Class, field: str) -> Place:
        code = self._code(owner.source)
        found = re.search(rf"\bstatic\b[^;{{}}]{{0,500}}?({_word(field).pattern})\s*[=;,\[]", code)
        return _place(owner.source, code, found.start(1)) if found else Place(owner.source)


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")


def _place(file: str, code: str, offset: int) -> Place:
    return Place(file, code.count("\n", 0, offset) + 1)
