"""Work on every core. Each worker process keeps one sandbox open.

No worker is tied to a core: its programs would see a smaller machine than under `check`.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from letterproof.sandbox.choice import Containment
from letterproof.sandbox.host import Host

_Key = TypeVar("_Key")
_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")


def all_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _serve(line: Connection, work: Callable[[Host, Any], object], containment: Containment) -> None:
    # Ctrl-C is the main process's to answer; it then ends us, and we clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with containment.open() as host:
            while True:
                line.send(work(host, line.recv()))
    except (EOFError, OSError, KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def run_all(
    work: Callable[[Host, _Task], _Answer],
    containment: Containment,
    jobs: Iterable[tuple[_Key, _Task]],
    workers: int,
) -> Iterator[tuple[_Key, _Answer | None]]:
    """Answers as they come. Unlike in a standard pool, a worker's death costs only its own job,
    whose answer is None.
    """
    context = multiprocessing.get_context("spawn")
    processes: dict[Any, Any] = {}
    busy: dict[Any, _Key] = {}
    idle: list[Any] = []

    def finished() -> Iterator[tuple[_Key, _Answer | None]]:
        line: Any
        for line in wait(list(busy)):
            try:
                answer = line.recv()
                idle.append(line)
            except (EOFError, OSError):
                answer = None
            yield busy.pop(line), answer

    try:
        for key, task in jobs:
            if len(busy) >= workers:
                yield from finished()
            if not idle:
                ours, theirs = context.Pipe()
                arguments = (theirs, work, containment)
                processes[ours] = context.Process(target=_serve, args=arguments)
                processes[ours].start()
                theirs.close()
                idle.append(ours)
            busy[line := idle.pop()] = key
            try:
                line.send(task)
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
