"""Where a class's submissions are run: on this machine, or on a Dask cluster."""

import os
import pickle
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from letterproof.executor import all_cores, as_finished
from letterproof.languages import TRIALS
from letterproof.languages.preparing import tool_version
from letterproof.model.assignment import Suite
from letterproof.model.digest import digest
from letterproof.model.errors import HarnessError, InputError
from letterproof.sandbox.choice import SandboxSpec, choose
from letterproof.sandbox.paths import machine_fingerprint
from letterproof.store import harness_digest
from letterproof.submission import preflight
from letterproof.submission.checking import Checked, Job, check_all, check_job, confirmed
from letterproof.submission.own_program import named_tools, view_for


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


class ThisMachine:
    """Checks submissions on this machine's cores."""

    def __init__(self, plan: Plan, workers: int | None = None) -> None:
        self._plan = plan
        self._workers = workers or all_cores()
        view = view_for(plan.suite, plan.secret)
        self.sandbox_spec = choose(view) if plan.sandbox else SandboxSpec(view)
        # A digest of its tools and libraries.
        self.installed = machine_fingerprint(view, named_tools(plan.suite.assignment))
        tools = [word for part in plan.suite.assignment.programs for word in part.build[:1]]
        tools += [TRIALS[language].tool for language in plan.languages]
        with self.sandbox_spec.open() as host:
            versions = tuple(tool_version(host, tool) for tool in tools)
        portable = bool(os.environ.get("LETTERPROOF_PORTABLE"))
        name, guards = self.sandbox_spec.name, self.sandbox_spec.guards
        self.profile = Profile(harness_digest(), versions, name, guards, portable)

    def require_working_tools(self) -> None:
        with self.sandbox_spec.open() as host:
            for part in self._plan.suite.programs:
                preflight.require_working_tools(host, part, self._plan.languages)

    def check(self, suite: Suite, jobs: Iterable[tuple[str, Job]]) -> Iterator[tuple[str, Checked]]:
        return check_all(suite, self.sandbox_spec, jobs, self._workers)


_PATIENCE = 30  # seconds, for the scheduler and for its first worker
_JOBS_FOR_A_THREAD = 2
_SAME_EVERYWHERE = "Give every worker the same letterproof, compiler and sandbox."


@contextmanager
def connected(address: str, plan: Plan) -> Iterator["DaskCluster"]:
    """Connect to a Dask scheduler, and wait for its first worker."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask", "Install letterproof with its extra: '.[cluster]'"
        ) from None
    dask: Any = distributed
    try:
        dask.comm.resolve_address(address)  # the client would log a traceback
        client = dask.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a scheduler at {address}: {error}", "Give the address that it printed."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (TimeoutError, dask.TimeoutError):
            raise HarnessError(
                "the scheduler has no workers", "Start some with dask worker."
            ) from None
        yield DaskCluster(client, plan)


class DaskCluster:
    """The workers of a Dask scheduler. Suites and submissions travel to them by value."""

    def __init__(self, client: Any, plan: Plan) -> None:
        self._client, self._plan = client, plan
        try:
            # As bytes, so that Dask does not search the suite for tasks of its own.
            answers = client.run(_profile, pickle.dumps(plan))
        except ImportError:
            raise InputError("a worker has no letterproof", _SAME_EVERYWHERE) from None
        profiles = {worker: profile for worker, (profile, _) in answers.items()}
        self.installed = digest(sorted({installed for _, installed in answers.values()}))
        self.profile: Profile = next(iter(profiles.values()))
        if len(set(profiles.values())) > 1:
            listing = [f"{worker}: {profile}" for worker, profile in profiles.items()]
            raise InputError("the workers differ", "\n".join([*listing[:10], _SAME_EVERYWHERE]))

    def require_working_tools(self) -> None:
        """Do nothing, since each worker tried its tools when it was asked for its profile."""

    def check(self, suite: Suite, jobs: Iterable[tuple[str, Job]]) -> Iterator[tuple[str, Checked]]:
        # A task and not scattered data, so that it outlives the worker that held it.
        shared = self._client.submit(bytes, pickle.dumps((self._plan, self.profile, suite)))
        executor: Executor = self._client.get_executor(pure=False)

        def submit(job: Job) -> Future[Checked]:
            return executor.submit(_check, shared, pickle.dumps(job))

        def at_once(alone: bool) -> int:
            threads = sum(self._client.nthreads().values())  # workers may come and go
            return 1 if alone else _JOBS_FOR_A_THREAD * max(threads, 1)

        return confirmed(
            suite, lambda some, alone: as_finished(submit, some, partial(at_once, alone)), jobs
        )


Graders = ThisMachine | DaskCluster


def _profile(plan: bytes) -> tuple[Profile, str]:
    machine = ThisMachine(pickle.loads(plan))
    machine.require_working_tools()
    return machine.profile, machine.installed


@lru_cache(maxsize=2)
def _unpacked(shared: bytes) -> tuple[SandboxSpec, Suite]:
    plan, profile, suite = pickle.loads(shared)
    if (machine := ThisMachine(plan)).profile != profile:
        raise HarnessError("a worker that joined later differs from the rest", _SAME_EVERYWHERE)
    return machine.sandbox_spec, suite


def _check(shared: bytes, job: bytes) -> Checked:
    sandbox_spec, suite = _unpacked(shared)
    with sandbox_spec.open() as host:
        return check_job(suite, host, pickle.loads(job))
