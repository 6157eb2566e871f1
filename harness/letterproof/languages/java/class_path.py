"""The class path in a user's own `java` command, which must hold from another folder."""

import os
from collections.abc import Callable
from pathlib import Path

from letterproof.model.assignment import Command

_OPTIONS = ("-cp", "-classpath", "--class-path")


def with_class_path(command: Command, base: Path, moved: Callable[[str], str]) -> Command:
    """With each entry moved. The default, `.`, is spelled out where it holds the main class."""
    words = list(command)
    for index, word in enumerate(words[:-1]):
        if word in _OPTIONS:
            entries = words[index + 1].split(os.pathsep)
            words[index + 1] = os.pathsep.join(moved(entry or ".") for entry in entries)
            return tuple(words)
    if any(os.path.isfile(base / f"{word.replace('.', '/')}.class") for word in words[1:]):
        return words[0], "-cp", moved("."), *words[1:]
    return command
