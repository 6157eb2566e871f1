"""Copies of a solution, each with one small change."""

from dataclasses import dataclass, replace
from hashlib import sha256

from letterproof.languages.c.mutation import c_edits
from letterproof.languages.edits import Edit
from letterproof.languages.python.mutation import compiles, python_edits
from letterproof.model.assignment import Assignment, Files
from letterproof.model.submission import Submission
from letterproof.model.text import decode


@dataclass(frozen=True)
class Mutant:
    file: str
    original: bytes
    edit: Edit

    @property
    def content(self) -> bytes:
        return self.original[: self.edit.start] + self.edit.text + self.original[self.edit.end :]

    @property
    def line(self) -> int:
        return len((self.original[: self.edit.start] + b".").splitlines())

    @property
    def parts(self) -> tuple[str, str, str, str]:
        """The lines that change: the text before, the old text, the new, and the text after."""
        start, end = self.edit.start, self.edit.end
        before = (self.original[:start] + b".").splitlines()[-1][:-1]
        after = (self.original[end:] + b"\n").splitlines()[0]
        old = self.original[start:end].replace(b"\r\n", b"\n")
        return decode(before), decode(old), decode(self.edit.text), decode(after)

    @property
    def has_syntax_error(self) -> bool:
        """Python has no build, so such a mutant would fail a case and pass for caught."""
        return self.file.endswith(".py") and not compiles(self.content)

    def planted_in(self, solution: Submission) -> Submission:
        file = replace(solution.files[self.file], content=self.content)
        return Submission({**solution.files, self.file: file})


def files_to_mutate(files: Files, assignment: Assignment) -> list[str]:
    """What a student would write. Beside C, a Python file is a tool and not the program."""
    names = sorted(set(assignment.submit or files) - set(assignment.provide))
    if any(name.endswith(".c") for name in (*names, *assignment.provide)) and (
        c_files := [name for name in names if name.endswith((".c", ".h"))]
    ):
        return c_files
    return [name for name in names if name.endswith(".py") and compiles(files[name].content)]


def mutants_of(file: str, source: bytes) -> list[Mutant]:
    """In source order, and no two alike."""
    edits = python_edits(source) if file.endswith(".py") else c_edits(source)
    distinct: dict[bytes, Mutant] = {}
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end, edit.text)):
        mutant = Mutant(file, source, edit)
        if (content := mutant.content) != source:
            distinct.setdefault(sha256(content).digest(), mutant)
    return list(distinct.values())
