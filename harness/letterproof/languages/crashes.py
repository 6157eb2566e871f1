"""Finding where a program crashed, by playing the case again."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from letterproof.channels.play import play
from letterproof.languages.preparing import Prepared
from letterproof.languages.registry import languages
from letterproof.languages.signals import meaning
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Assignment
from letterproof.model.errors import HarnessError
from letterproof.model.results import Hint
from letterproof.model.text import spell_raw_bytes
from letterproof.model.transcript import Script
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program


def signal_hint(signal_name: str) -> Hint:
    """For when nothing more is known."""
    return Hint("crash-site", meaning(signal_name))


class CrashFinder:
    """For one submission, which it rebuilds at most once."""

    def __init__(self, host: Host, assignment: Assignment, prepared: Prepared) -> None:
        self._subject = Subject(host, assignment, prepared)
        self._language = languages().get(prepared.language)

    def hint(self, script: Script, signal_name: str) -> Hint:
        """The line and the cause if they can be found. The script ends where the program did."""
        if self._language and self._telling:
            with suppress(HarnessError, OSError):  # a hint must not cost a student the verdict
                replay = play(self._subject.host, self._telling, script)
                if replay.errors != replay.stderr:  # a screen holds only the end of a report
                    replay = replace(replay, replies=(), stderr=replay.errors)
                if site := self._language.crash_site(self._subject, replay, signal_name):
                    place, text = site
                    return Hint("crash-site", spell_raw_bytes(text), place.file, place.line)
        return signal_hint(signal_name)

    @cached_property
    def _telling(self) -> Program | None:
        if self._language:
            with suppress(HarnessError, OSError):
                return self._language.for_crashes(self._subject)
        return None
