"""Building and playing one submission's programs, and doing neither twice."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from letterproof.channels.http import PORT_MARK, on_port
from letterproof.channels.play import play
from letterproof.languages import UnclearSubmission
from letterproof.languages.language import language_run_by
from letterproof.languages.preparing import prepare, with_files_found
from letterproof.languages.subject import Prepared
from letterproof.model.assignment import Assignment, Command, Leniency
from letterproof.model.digest import digest
from letterproof.model.errors import HarnessError
from letterproof.model.files import Submission
from letterproof.model.transcript import Ending, Recording, Transcript
from letterproof.sandbox.folder import Folder
from letterproof.sandbox.host import Host
from letterproof.sandbox.program import Program
from letterproof.score.verdict import DIFFERS, expecting, match_so_far
from letterproof.store import packed, unpacked

Entries = Mapping[str, bytes]
_Value = TypeVar("_Value")


class Memo:
    """What one submission's builds and plays came to, by a digest of all that each depends on."""

    def __init__(self, earlier: Entries | None = None) -> None:
        self._earlier = earlier or {}
        self.used: dict[str, bytes] = {}  # all that is worth storing for the next run

    def get(self, key: str) -> Any:
        """Return an entry, or None if there is none or it cannot be read."""
        if (entry := self.used.get(key) or self._earlier.get(key)) is None:
            return None
        self.used[key] = entry
        return unpacked(entry)

    def put(self, key: str, value: object) -> None:
        self.used[key] = packed(value)


class NotStored(Exception):
    """Something has to be run, and this runner has no host."""


@dataclass
class Trust:
    """What cold starts have shown of one submission's warm ones."""

    is_earned: bool = False  # a warm pass was the same cold
    is_lost: bool = False  # a warm play was not, so every start is cold
    expects_a_pass: bool = False  # or else starting a runtime is likely to be wasted


class Runner:
    """The one way to build and play, so that nothing costly is done twice.

    With no memo it runs everything, and with no host it only recalls. What it cannot recall raises
    NotStored, or HarnessError if `misses_are_errors`. Unless it is `alone` on the machine, a
    timeout in doubt raises Crowded.
    """

    def __init__(
        self,
        host: Host | None,
        memo: Memo | None = None,
        *,
        misses_are_errors: bool = False,
        alone: bool = True,
    ) -> None:
        self._misses_are_errors = misses_are_errors
        self.alone = alone
        self._host = host
        self._memo = memo
        self._last_program: tuple[Program | None, str] = None, ""
        self.has_run = False
        self.trust = Trust()
        self._was_compared = False  # the latest play was both warm and cold

    @property
    def host(self) -> Host:
        return self._host_for(is_hidden=False)

    def _host_for(self, *, is_hidden: bool) -> Host:
        if not self._host:
            raise HarnessError("it is not stored") if self._misses_are_errors else NotStored
        self.has_run = True
        self._host.serve(self.trust, in_secret=is_hidden)
        return self._host

    def note_verdict(self, *, is_pass: bool) -> None:
        """Learn how the latest recording was judged."""
        self.trust.is_earned |= is_pass and self._was_compared
        self.trust.expects_a_pass, self._was_compared = is_pass, False

    def remember(self, key: tuple[object, ...], compute: Callable[[Host], _Value]) -> _Value:
        """Recall a value or compute it. The key holds all but the machine and our own source."""
        if not self._memo:
            return compute(self.host)
        if not (boxed := self._memo.get(name := digest(*key))):
            self._memo.put(name, boxed := (compute(self.host),))
        return cast(_Value, boxed[0])

    def recalling(self, key: tuple[object, ...], cases: Iterable[Transcript]) -> "Runner":
        """Note that the cases are worked on. If they were before, return one that only recalls."""
        if not self._memo:
            return self
        name, wanted = digest(*key), frozenset(case.digest for case in cases)
        if wanted <= (self._memo.get(name) or frozenset()):
            return Runner(None, self._memo, misses_are_errors=True)
        if self._host:
            self._memo.put(name, wanted)
        return self

    def prepare(self, assignment: Assignment, submission: Submission) -> Prepared:
        """Build a submission. Raises UnclearSubmission if its files do not show how."""

        def build(host: Host) -> Prepared | str:
            try:
                return prepare(host, assignment, submission)
            except UnclearSubmission as problem:
                return str(problem)

        key = "build", assignment.run_settings, submission.files, submission.executable
        if isinstance(prepared := self.remember(key, build), str):
            raise UnclearSubmission(prepared)
        return prepared

    def record(
        self,
        program: Program,
        transcript: Transcript,
        leniency: Leniency = (),
        *,
        to_the_end: bool = False,
        warm: bool = False,
    ) -> Recording:
        """Play a case as far as its first difference, or else past every difference.

        Only with `warm`, and once trust is earned, can the recording be one that `is_warm`.
        """
        script = transcript.script
        expectation = expecting(transcript, leniency, to_the_end=to_the_end)

        def played() -> Recording:
            host, trust = self._host_for(is_hidden=transcript.hidden), self.trust
            started = partial(play, host, to_the_end=to_the_end, alone=self.alone)
            is_warm = warm and (trust.expects_a_pass or host.has_resident) and not trust.is_lost
            language = language_run_by(program.command) if is_warm else None
            way = language.warm_start if language else None
            recording = started(replace(program, warm_start=way), script, expectation)
            self._was_compared = host.was_warm and not trust.is_earned
            if self._was_compared:
                cold = started(replace(program, warm_start=None), script, expectation)
                trust.is_lost |= cold != recording
                return cold
            return replace(recording, is_warm=host.was_warm)

        if not self._memo:
            return played()
        key = self.program_key(program) + script.digest

        def usable(stored: Recording | None) -> Recording | None:
            return stored if stored and (warm or not stored.is_warm) else None

        recording = usable(self._memo.get(key))
        if recording and not _stopped_too_soon(recording, transcript, leniency, to_the_end):
            return recording
        # Where waiting was guessed from the expected output, that is part of the recording.
        answers = [step.output for step in transcript.exchanges]
        key_with_answers = digest(key, answers, transcript.end, leniency, to_the_end)
        if guessed := usable(self._memo.get(key_with_answers)):
            return guessed
        recording = played()
        self._memo.put(key_with_answers if recording.guessed else key, recording)
        return recording

    def program_key(self, program: Program) -> str:
        """Return the digest that stands for the program in a key."""
        if self._last_program[0] is not program:
            self._last_program = program, digest(program)
        return self._last_program[1]


def _stopped_too_soon(
    recording: Recording, transcript: Transcript, leniency: Leniency, to_the_end: bool
) -> bool:
    """Return whether the play was stopped at a difference that is no longer one."""
    replies = recording.replies
    if recording.ending is not Ending.WAITING or len(replies) >= len(transcript.exchanges):
        return False
    matches = (match_so_far(transcript, leniency, *reply) for reply in enumerate(replies))
    return to_the_end or not any(match in DIFFERS for match in matches)


def run_by_hand(program: Program, arguments: Command) -> int:
    """Run a program on the user's own terminal, and return its status as a shell would."""
    has_clock = program.staging and program.staging.determinism.clock is not None
    zone = {"TZ": "UTC"} if has_clock else {}
    program = program.with_determinism()
    if any(PORT_MARK in word for word in program.command):
        program = on_port(program)[0]
    command = program.command + with_files_found(arguments, Path(), ())
    with tempfile.TemporaryDirectory(prefix="letterproof-") as root:
        folder = Folder(Path(root, "work"))
        folder.fill(program.files)
        Folder(Path(root, "tmp")).fill(program.temporary_files)
        environment = os.environ | zone | program.variables(f"{root}/tmp", os.environ)
        with subprocess.Popen(command, cwd=folder.path, env=environment) as process:
            # Ctrl-C reaches the program from the terminal; a kill reaches only us.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda number, _: process.send_signal(number))
            status = process.wait()
    return status if status >= 0 else 128 - status
