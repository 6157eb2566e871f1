"""Playing and judging a program's cases."""

from collections import Counter
from collections.abc import Collection, Iterator

from letterproof.judge.causes import with_causes
from letterproof.judge.verdict import case_result, judge
from letterproof.languages.commands import own_command, program_for
from letterproof.languages.exceptions import uncaught_in
from letterproof.model.assignment import Command, Suite
from letterproof.model.errors import HarnessError, InputError
from letterproof.model.files import shown
from letterproof.model.leniency import Leniency
from letterproof.model.results import CaseResult, Verdict
from letterproof.model.text import counted
from letterproof.model.transcript import Transcript
from letterproof.runner.runner import Runner
from letterproof.sandbox.program import Program


def require_one_program(suite: Suite) -> None:
    """For whatever cannot be done to several parts at once."""
    if parts := suite.assignment.parts:
        raise InputError(
            f'"{suite.assignment.name}" has parts, and this takes one program',
            f"Name a part: {', '.join(shown(part.folder) for part in parts)}.",
        )


def command_program(suite: Suite, command: Command = ()) -> Program:
    """The user's command, or else the `reference`. See `check.own` for what covers a `sample`."""
    assignment = suite.assignment
    require_one_program(suite)
    if not command and not assignment.reference:
        raise InputError(
            "no program is named, and the assignment has no sample or reference",
            'Name a submission, add "-- COMMAND", or set "sample:" in assignment.yaml.',
        )
    base = None if command else assignment.folder
    supplied = {name for case in suite.transcripts for name in (*case.files, *case.creates)}
    words = own_command(command or assignment.reference, base, supplied)
    return program_for(words, assignment, assignment.provide)


def is_the_reference(suite: Suite, command: Command) -> bool:
    try:
        return command_program(suite, command).command == command_program(suite).command
    except InputError:
        return False


def run_case(
    runner: Runner,
    program: Program,
    transcript: Transcript,
    leniency: Leniency = (),
    provided: Collection[str] = (),
) -> CaseResult:
    """Play one case, or recall it, and judge it."""
    try:
        recording = runner.record(program, transcript, leniency)
    except HarnessError as error:
        return case_result(transcript, Verdict.ERROR, f"{error.problem}. {error.remedy}".strip())
    uncaught = uncaught_in(recording, program, provided)
    result = judge(transcript, recording, program.limits, leniency, uncaught)
    return with_causes(result, transcript, recording)


def run_cases(
    runner: Runner, program: Program, suite: Suite, *, is_reference: bool
) -> Iterator[CaseResult]:
    """The reference is held to every case, and is forgiven nothing."""
    leniency = () if is_reference else suite.assignment.leniency
    group_of = {name: group for group, names in suite.groups for name in names}
    timeouts: Counter[object] = Counter()
    for transcript in suite.transcripts:
        # Slow cases must not cost another group's points. And exports leave out the hidden
        # cases or play them last, which must change no verdict.
        batch = group_of.get(transcript.name), transcript.hidden
        if not transcript.graded and not is_reference:
            yield case_result(transcript, Verdict.SKIPPED, "Holds for the reference only.")
        elif timeouts[batch] >= program.limits.timeouts:
            reason = f"Not run after {counted(timeouts[batch], 'timeout')}."
            yield case_result(transcript, Verdict.SKIPPED, reason)
        else:
            result = run_case(runner, program, transcript, leniency, suite.assignment.provide)
            timeouts[batch] += result.verdict is Verdict.TIMEOUT
            yield result
