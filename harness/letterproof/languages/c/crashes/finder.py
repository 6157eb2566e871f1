"""Replaying a crashed case under the sanitizers."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from letterproof.channels.play import play
from letterproof.channels.registry import channel_of
from letterproof.languages.c.crashes.blame import explain
from letterproof.languages.c.crashes.rebuilding import sanitized
from letterproof.languages.c.crashes.sanitizer_reports import reports_in
from letterproof.languages.c.crashes.signals import meaning
from letterproof.languages.preparing import Prepared
from letterproof.model.assignment import Assignment
from letterproof.model.errors import HarnessError
from letterproof.model.recording import Ending
from letterproof.model.results import Hint
from letterproof.model.text import decode, spell_raw_bytes
from letterproof.model.transcript import Transcript
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program


class CrashFinder:
    """For one submission, which it rebuilds at most once."""

    def __init__(self, host: Host, assignment: Assignment, prepared: Prepared | None) -> None:
        self._host = host
        self._assignment = assignment
        self._prepared = prepared

    def hint(self, transcript: Transcript, signal_name: str) -> Hint:
        text = None
        with suppress(HarnessError, OSError):  # a hint must not cost a student the verdict
            text = self._site(transcript, signal_name)
        return Hint("crash-site", spell_raw_bytes(text or meaning(signal_name)))

    @cached_property
    def _sanitized(self) -> Program | None:
        if self._prepared:
            with suppress(HarnessError, OSError):
                return sanitized(self._host, self._assignment, self._prepared)
        return None

    def _site(self, transcript: Transcript, signal_name: str) -> str | None:
        host, prepared, script = self._host, self._prepared, transcript.script
        if not prepared or not prepared.program or not self._sanitized:
            return None
        if channel_of(script).is_dialogue:
            # The rebuilt program may outlive the crash, and what it does then is not the cause.
            first = play(host, prepared.program, script)
            script = replace(script, inputs=script.inputs[: len(first.replies) - 1])
        replay = play(host, self._sanitized, script)
        output = decode(b"".join((*replay.replies, replay.stderr)))
        own_files = prepared.sources.keys() - self._assignment.provide.keys()
        reports = reports_in(output, host.seen_as(host.work), own_files)
        crashed = replay.ending is Ending.SIGNALLED
        return explain(reports, output, signal_name, prepared.sources, crashed=crashed)
