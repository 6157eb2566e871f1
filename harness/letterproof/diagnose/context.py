"""What every diagnoser is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from letterproof.channels.play import play
from letterproof.languages.language import Language
from letterproof.languages.registry import languages
from letterproof.languages.subject import Subject
from letterproof.model.recording import Recording
from letterproof.model.results import CaseResult
from letterproof.model.transcript import Script, Transcript
from letterproof.sandbox.program import Program

_Made = TypeVar("_Made")


@dataclass(frozen=True)
class Failure:
    """One failed case of one program."""

    subject: Subject
    program: Program
    transcript: Transcript
    case: CaseResult
    made: dict[object, Any] = field(default_factory=dict)  # for all failures of the program

    @property
    def language(self) -> Language | None:
        """None where there is no source to point at."""
        return languages().get(self.subject.prepared.language)

    def shared(self, make: Callable[[Subject], _Made]) -> _Made:
        """Something costly, such as a rebuild, made once for all cases and all diagnosers."""
        if make not in self.made:
            self.made[make] = make(self.subject)
        value: _Made = self.made[make]
        return value

    def play(self, program: Program, script: Script) -> Recording:
        """In the same sandbox as the case."""
        return play(self.subject.host, program, script)
