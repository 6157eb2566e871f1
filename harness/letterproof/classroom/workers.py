"""Checking submissions on every core. Each worker process keeps one sandbox open."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Any

from letterproof.check.ledger import unscored
from letterproof.check.submission import check_submission
from letterproof.model.assignment import Suite
from letterproof.model.results import Result
from letterproof.model.submission import Submission
from letterproof.sandbox.choice import Containment

Job = tuple[str, Submission]


def all_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _core_for(worker: int, workers: int) -> int | None:
    """A dialogue is strictly turn by turn, so on a full machine it is quickest on one core."""
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    return cores[worker % len(cores)] if cores and workers % len(cores) == 0 else None


def _serve(
    line: Connection, suite: Suite, containment: Containment, fail_fast: bool, core: int | None
) -> None:
    if sys.platform == "linux" and core is not None:
        os.sched_setaffinity(0, {core})
    # Ctrl-C is the main process's to answer; it then ends us, and we clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with containment.open() as host:
            while True:
                result = check_submission(host, suite, line.recv(), fail_fast=fail_fast)
                line.send(replace(result, guards=containment.guards))
    except (EOFError, OSError, KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def check_all(
    suite: Suite,
    containment: Containment,
    jobs: Iterable[Job],
    workers: int,
    *,
    fail_fast: bool = False,
) -> Iterator[tuple[str, Result]]:
    """Results as they come. Unlike a standard pool, a worker's death costs only its own job."""
    context = multiprocessing.get_context("spawn")
    processes: dict[Any, Any] = {}
    busy: dict[Any, str] = {}
    idle: list[Any] = []

    def finished() -> Iterator[tuple[str, Result]]:
        line: Any
        for line in wait(list(busy)):
            try:
                result = line.recv()
                idle.append(line)
            except (EOFError, OSError):
                result = unscored(suite.assignment, "the process that graded it died")
            yield busy.pop(line), result

    try:
        for key, submission in jobs:
            if len(busy) >= workers:
                yield from finished()
            if not idle:
                ours, theirs = context.Pipe()
                core = _core_for(len(processes), workers)
                arguments = (theirs, suite, containment, fail_fast, core)
                processes[ours] = context.Process(target=_serve, args=arguments)
                processes[ours].start()
                theirs.close()
                idle.append(ours)
            busy[line := idle.pop()] = key
            try:
                line.send(submission)
            except OSError:
                continue  # it has died, which `finished` will find
        while busy:
            yield from finished()
    finally:
        for line, process in processes.items():
            line.close()
            if line in busy:
                process.terminate()
        for process in processes.values():
            process.join()
