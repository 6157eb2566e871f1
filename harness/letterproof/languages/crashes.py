"""Finding where a program crashed, by playing the case again."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from letterproof.channels.play import play
from letterproof.channels.registry import channel_of
from letterproof.languages.preparing import Prepared
from letterproof.languages.registry import languages
from letterproof.languages.signals import meaning
from letterproof.languages.subject import Subject
from letterproof.model.assignment import Assignment
from letterproof.model.errors import HarnessError
from letterproof.model.results import Hint
from letterproof.model.text import spell_raw_bytes
from letterproof.model.transcript import Transcript
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program


class CrashFinder:
    """For one submission, which it rebuilds at most once."""

    def __init__(self, host: Host, assignment: Assignment, prepared: Prepared | None) -> None:
        self._subject = Subject(host, assignment, prepared or Prepared(None))
        self._language = languages().get(self._subject.prepared.language)

    def hint(self, transcript: Transcript, signal_name: str) -> Hint:
        """The line and the cause if they can be found, and else what the signal means."""
        text = None
        with suppress(HarnessError, OSError):  # a hint must not cost a student the verdict
            text = self._site(transcript, signal_name)
        return Hint("crash-site", spell_raw_bytes(text or meaning(signal_name)))

    @cached_property
    def _telling(self) -> Program | None:
        if self._language:
            with suppress(HarnessError, OSError):
                return self._language.for_crashes(self._subject)
        return None

    def _site(self, transcript: Transcript, signal_name: str) -> str | None:
        host, program = self._subject.host, self._subject.prepared.program
        script = transcript.script
        if not program or not self._language or not self._telling:
            return None
        if channel_of(script).is_dialogue:
            # The rebuilt program may outlive the crash, and what it does then is not the cause.
            first = play(host, program, script)
            script = replace(script, inputs=script.inputs[: len(first.replies) - 1])
        replay = play(host, self._telling, script)
        return self._language.crash_site(self._subject, replay, signal_name)
