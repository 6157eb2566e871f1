"""The suite's own program, and the sandbox that hides it from submissions."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which

from letterproof.channels import channel_of
from letterproof.languages import READABLE, TOOLS, UnclearSubmission
from letterproof.languages.calls import is_library
from letterproof.languages.subject import Prepared
from letterproof.model.assignment import Assignment, Command, Group, Suite
from letterproof.model.errors import InputError
from letterproof.model.files import Submission, shown
from letterproof.runner.cases import command_program, require_one_program
from letterproof.runner.commands import run_command
from letterproof.runner.runner import Memo, Runner
from letterproof.sandbox.choice import NoSandbox, SandboxSpec, choose
from letterproof.sandbox.host import Host
from letterproof.sandbox.paths import VisiblePaths, visible_paths
from letterproof.sandbox.program import Program
from letterproof.store import user_cache
from letterproof.submission.intake import load_submission
from letterproof.suite.discovery import data_folder


def require_no_server(suite: Suite) -> None:
    """Raise InputError if a graded case needs the network, which no sandbox has."""
    if any(channel_of(case).needs_network and case.graded for case in suite.transcripts):
        raise InputError(
            "this suite talks to a server, and the sandbox has no network",
            "Name a server that you trust, as in: -- php -S 127.0.0.1:{port} api.php",
        )


def named_tools(assignment: Assignment) -> list[str]:
    """Return the programs that `build`, `run` and the groups' commands start."""
    parts = assignment.programs
    commands = (c for p in parts for c in (p.build, p.run, *(g.command for g in p.groups)))
    return [command[0] for command in commands if command and not command[0].startswith(".")]


def view_for(suite: Suite, secret: Iterable[Path] = ()) -> VisiblePaths:
    """Return all of the machine that a submission needs, less the suite and its own program."""
    assignment = suite.assignment
    tools = [*named_tools(assignment), *TOOLS]
    secrets = [*secret, data_folder(), user_cache().folder, assignment.folder, suite.folder]
    secrets += {suite.folder / transcript.file for transcript in suite.transcripts}
    secrets += [part.sample for part in assignment.programs if part.sample]
    for part in suite.programs:
        with suppress(InputError):  # a reference that is not here cannot be read either
            program, *arguments = command_program(part).command
            scripts = [Path(word) for word in arguments if os.path.isfile(word)]
            is_tool = os.path.basename(program) in tools
            secrets += scripts or ([] if is_tool else [Path(which(program) or program)])
    readable = [folder for part in assignment.programs for folder in part.readable]
    return visible_paths(tools, readable, secrets, READABLE)


_SAMPLE_REMEDY = "Mend the sample or its settings. If it has several files, name their folder."
_LINES_OF_LOG = 20


@dataclass(frozen=True)
class OwnProgram:
    """The user's command, the `reference` or the `sample`, ready to be played."""

    runner: Runner
    suite: Suite
    prepared: Prepared
    program: Program
    is_reference: bool  # it is the assignment's own, and not a command that was typed
    guards: tuple[str, ...] = ()  # of the sandbox that it runs in

    @property
    def host(self) -> Host:
        return self.runner.host


@contextmanager
def own_program(
    suite: Suite, command: Command = (), *, sandbox: bool = True, memo: Memo | None = None
) -> Iterator[OwnProgram]:
    """Open the user's command, or else the assignment's sample or reference, ready to be played."""
    spec = None if command or not suite.assignment.sample else sandbox_if_any(suite, sandbox)
    with spec.open() if spec else Host() as host:  # a command runs as from a shell
        own = own_program_on(Runner(host, memo), suite, command)
        yield replace(own, guards=spec.guards if spec else ())


def with_tests(suite: Suite, memo: Memo | None = None, *, sandbox: bool = True) -> Suite:
    """Try each command on the sample, and return the suite with the tests that it passes."""

    def tried(settings: Assignment, group: Group) -> Group:
        needs_tests = group.junit and not group.tests
        if group not in suite.commands or not (settings.sample or needs_tests):
            return group
        if not settings.sample:
            raise InputError(f"{group.place}: junit needs a sample", 'Name one under "sample".')
        part = next(part for part in suite.programs if part.assignment == settings)
        with own_program(part, sandbox=sandbox, memo=memo) as own:
            whole, tests = run_command(own.runner, settings.limits, group, own.program.files)
        passed = tuple(name for name, case in (tests or {}).items() if not case.failed)
        if passed and {*group.tests} <= {*passed}:
            return replace(group, tests=group.tests or passed)
        said = [whole.reason, *whole.log.splitlines()[:_LINES_OF_LOG], "Mend it or the sample."]
        raise InputError(f"{group.place}: the sample fails this command", "\n".join(said))

    whole = suite.assignment
    each = tuple(replace(p, groups=tuple(tried(p, g) for g in p.groups)) for p in whole.programs)
    return replace(suite, assignment=replace(whole, parts=each) if whole.parts else each[0])


def sandbox_if_any(suite: Suite, sandbox: bool = True) -> SandboxSpec:
    """Return the best sandbox, or none, for a program that is the user's own."""
    view = view_for(suite)
    if sandbox and not any(channel_of(case).needs_network for case in suite.transcripts):
        with suppress(NoSandbox):
            return choose(view)
    return SandboxSpec(view)


def own_program_on(runner: Runner, suite: Suite, command: Command = ()) -> OwnProgram:
    """Prepare the program, as a runner that only recalls can too. It must build."""
    require_one_program(suite)
    path = suite.assignment.sample
    if command or not path:
        program = command_program(suite, command)
        return OwnProgram(runner, suite, Prepared(program), program, is_reference=not command)
    sample = load_sample(path, suite.assignment)
    is_new = not any(case.steps for case in suite.transcripts)
    if is_new and not (suite.commands and suite.assignment.run) and is_library(sample.files):
        suite = suite.with_calls(())
    try:
        prepared = runner.prepare(suite.assignment, sample)
    except UnclearSubmission as problem:
        raise InputError(f"the sample {shown(path)}: {problem}", _SAMPLE_REMEDY) from None
    if not prepared.program:
        log = prepared.build.log.splitlines()[:_LINES_OF_LOG] if prepared.build else []
        raise InputError(
            f"the sample {shown(path)} does not build", "\n".join([*log, _SAMPLE_REMEDY])
        )
    return OwnProgram(runner, suite, prepared, prepared.program, is_reference=True)


def load_sample(path: Path, assignment: Assignment) -> Submission:
    """Read the sample as if a student had handed it in."""
    sample = load_submission(path, assignment)
    if sample.executable:
        raise InputError(
            f"the sample {shown(path)} is a program, not source",
            'Name its source. A program goes after "--", or under "reference".',
        )
    if sample.problem:
        raise InputError(f"the sample {shown(path)}: {sample.problem}", _SAMPLE_REMEDY)
    return sample
