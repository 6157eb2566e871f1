"""A program that is ready to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from letterproof.model.assignment import Calls, Command, Determinism, Limits
from letterproof.model.files import File, Files

if TYPE_CHECKING:
    from letterproof.sandbox.host import Host

HIDDEN = ".letterproof"  # within the program's temporary folder
NOTES = "LETTERPROOF_NOTES"  # names that folder, to which a hook adds the file "notes"


@dataclass(frozen=True)
class Staging:
    """What is pinned for a program, and the way to pin it."""

    determinism: Determinism

    def staged(self, program: "Program", determinism: Determinism) -> "Program":
        """Return the program with the hooks that pin these settings."""
        raise NotImplementedError


@dataclass(frozen=True)
class Caller:
    """The way to call a program's functions, in place of running it."""

    def driver(self, host: "Host", program: "Program", calls: Calls) -> "Program":
        """Return the program that makes these calls."""
        raise NotImplementedError


@dataclass(frozen=True)
class WarmStart:
    """The way to start a language's runtime once, for many programs. See host.py."""

    def suits(self, program: "Program") -> bool:
        """Return whether the program is known to do there what it does in a new process."""
        raise NotImplementedError

    def serving(self, program: "Program") -> "Program":
        """Return the runtime. It serves every program for which it is the same."""
        raise NotImplementedError


@dataclass(frozen=True)
class Program:
    """A command with its files, its environment and its limits."""

    command: Command
    limits: Limits
    files: Files = field(default_factory=dict)  # its working folder
    environment: Mapping[str, str] = field(default_factory=dict)
    unset: tuple[str, ...] = ()  # variables of the user's that it must not inherit
    housekeeping_threads: tuple[bytes, ...] = ()  # by name; they wake on timers, but never print
    waits_for_children: bool = False  # when it ends they get no SIGHUP, and time to finish
    may_be_hurried: bool = False  # where waiting is guessed; see `Dialogue._type_in_haste`
    hidden: Files = field(default_factory=dict, repr=False)  # ours, kept out of its working folder
    searches: tuple[str, ...] = ()  # variables such as PATH, which name the hidden folder first
    staging: Staging | None = None
    caller: Caller | None = field(default=None, repr=False)
    warm_start: WarmStart | None = None  # it may run in a runtime that is already up

    def with_determinism(self, seed: int | None = None) -> "Program":
        """Pin its random numbers, clock and pauses. A case's seed replaces the assignment's."""
        if not self.staging:
            return self
        determinism = self.staging.determinism
        if seed is not None:
            determinism = replace(determinism, seed=seed)
        bare = replace(self, staging=None)
        return bare if determinism == Determinism() else self.staging.staged(bare, determinism)

    def pinned(self, **settings: Any) -> "Program":
        """Return the program with these fields of its `Determinism` changed."""
        if not (staging := self.staging):
            return self
        changed = replace(staging.determinism, **settings)
        if changed == staging.determinism:
            return self
        return replace(self, staging=replace(staging, determinism=changed))

    def with_variables(self, variables: Mapping[str, str]) -> "Program":
        """Return the program with these environment variables too."""
        return replace(self, environment={**self.environment, **variables})

    def hiding(self, files: Files) -> "Program":
        """Return the program with these hidden files too."""
        return replace(self, hidden={**self.hidden, **files})

    def finding(self, variable: str, name: str, file: File) -> "Program":
        """Return the program with a hidden file that it finds through a search path."""
        return replace(self.hiding({name: file}), searches=(*self.searches, variable))

    @property
    def libraries(self) -> list[str]:
        """The hidden files that are preloaded."""
        return [name for name in self.hidden if name.endswith(".so")]

    @property
    def temporary_files(self) -> Files:
        """The files that its temporary folder starts with."""
        return {f"{HIDDEN}/{name}": file for name, file in self.hidden.items()}

    def variables(self, temporary: str, inherited: Mapping[str, str]) -> dict[str, str]:
        """Return the environment variables that it sets, given where its temporary folder is."""
        firsts = dict.fromkeys(self.searches, f"{temporary}/{HIDDEN}")
        if self.libraries:
            firsts["LD_PRELOAD"] = ":".join(f"{temporary}/{HIDDEN}/{n}" for n in self.libraries)
        variables = dict(self.environment)
        for name, first in firsts.items():
            rest = variables.get(name, inherited.get(name))
            variables[name] = f"{first}:{rest}" if rest else first
        return variables
