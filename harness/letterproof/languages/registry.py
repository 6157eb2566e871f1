"""Finding the language of a file, a submission or a command."""

from collections.abc import Collection
from functools import cache
from importlib import import_module

from letterproof.languages.language import Language
from letterproof.languages.machine import FACTS


@cache
def languages() -> dict[str, Language]:
    """By name, in order of rank."""
    return {f.name: import_module(f"{__package__}.{f.name}.language").LANGUAGE for f in FACTS}


def language_of(names: Collection[str]) -> Language | None:
    """The language of the program that these files make up. Beside C, Python is a mere tool."""
    having = (f.name for f in FACTS if any(name.endswith(f.suffixes) for name in names))
    return languages().get(next(having, ""))


def language_of_file(name: str) -> Language | None:
    """The language of one source or header."""
    having = (f.name for f in FACTS if name.endswith(f.suffixes + f.headers))
    return languages().get(next(having, ""))


def language_compiled_by(word: str) -> Language | None:
    """The language whose compiler this word names."""
    return next((each for each in languages().values() if each.is_compiler(word)), None)


def language_run_by(command: tuple[str, ...]) -> Language | None:
    """The language whose runtime this command starts."""
    return next((each for each in languages().values() if each.runs(command)), None)
