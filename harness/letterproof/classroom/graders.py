"""Where a class's submissions are run. Here it is this machine; `cluster` has the other kind."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from letterproof.check import preflight
from letterproof.check.jobs import Checked, Job, check_all
from letterproof.check.secrets import named_tools, view_for
from letterproof.classroom.store import harness_digest
from letterproof.languages.tools import tool_version
from letterproof.model.assignment import Suite
from letterproof.runner.workers import all_cores
from letterproof.sandbox.choice import Containment, choose
from letterproof.sandbox.fingerprint import machine_fingerprint


@dataclass(frozen=True)
class Plan:
    """What a machine must know to grade this class."""

    suite: Suite
    secret: tuple[Path, ...]
    languages: Collection[str]
    sandbox: bool


@dataclass(frozen=True)
class Profile:
    """All about a machine that can change a result."""

    harness: str
    versions: tuple[str | None, ...]
    sandbox: str
    guards: tuple[str, ...]
    portable: bool
    replaced_tools: tuple[Path, ...] = ()  # the user's own, which submissions cannot reach


class Graders(Protocol):
    profile: Profile
    installed: str  # a digest of the machines' tools and libraries

    def require_working_tools(self) -> None: ...

    def check(
        self, suite: Suite, jobs: Iterable[tuple[str, Job]], *, alone: bool = False
    ) -> Iterator[tuple[str, Checked]]: ...


class ThisMachine:
    def __init__(self, plan: Plan, workers: int | None = None) -> None:
        self._plan = plan
        self._workers = workers or all_cores()
        view = view_for(plan.suite, plan.secret)
        self.containment = choose(view) if plan.sandbox else Containment(view)
        self.installed = machine_fingerprint(view, named_tools(plan.suite.assignment))
        tools = [word for part in plan.suite.assignment.programs for word in part.build[:1]]
        tools += [preflight.TOOL_OF[language] for language in plan.languages]
        with self.containment.open() as host:
            versions = tuple(tool_version(host, tool) for tool in tools)
        portable = bool(os.environ.get("LETTERPROOF_PORTABLE"))
        name, guards = self.containment.name, self.containment.guards
        replaced = self.containment.replaced_tools
        self.profile = Profile(harness_digest(), versions, name, guards, portable, replaced)

    def require_working_tools(self) -> None:
        with self.containment.open() as host:
            for part in self._plan.suite.programs:
                preflight.require_working_tools(host, part, self._plan.languages)

    def check(
        self, suite: Suite, jobs: Iterable[tuple[str, Job]], *, alone: bool = False
    ) -> Iterator[tuple[str, Checked]]:
        return check_all(suite, self.containment, jobs, 1 if alone else self._workers)
