"""A program that is ready to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from letterproof.model.assignment import Command, Files, Limits


@dataclass(frozen=True)
class Program:
    command: Command
    limits: Limits
    files: Files = field(default_factory=dict)  # its working folder
    environment: Mapping[str, str] = field(default_factory=dict)
    preload: bytes = field(default=b"", repr=False)  # a library
    unset: tuple[str, ...] = ()  # variables of the user's that it must not inherit
    waits_for_children: bool = False  # when it ends they get no SIGHUP, and time to finish
