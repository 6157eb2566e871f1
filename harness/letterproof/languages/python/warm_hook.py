"""Halts a student's Python in its start-up, where it forks for each order. See sandbox/host.py.

It is copied there as sitecustomize.py, so it imports nothing of ours. Each fork lets the start-up
go on. So it is Python itself that runs the script.
"""

import os
import sys


def _order_for_this_fork(folder: str, most_memory: int) -> list[list[str]]:
    """Serve, and return only in a fork: its command and its environment."""
    stopped, status = -__import__("_signal").SIGUSR1, 0
    with open(f"{folder}/orders", "rb") as orders, open(f"{folder}/reports", "wb", 0) as reports:
        while True:
            reports.write(bytes([status % 256]))
            texts = [orders.read(int.from_bytes(orders.read(4), "big")) for _ in range(2)]
            if texts[0] and not os.fork():
                return [os.fsdecode(text).split("\0")[:-1] for text in texts]
            _, ending, usage = os.wait4(-1, 0)
            status = os.waitstatus_to_exitcode(ending)
            if stopped != status < 0 or usage.ru_maxrss * 1024 > most_memory:
                raise ChildProcessError


def start_up(most_memory: int) -> None:
    """Serve until forked. With determinism, its sitecustomize.py will lie where this one does."""
    folder = os.environ.pop("PYTHONPATH")
    sys.path.remove(folder)
    del sys.path_importer_cache[folder]
    try:
        command, environment = _order_for_this_fork(folder, most_memory)
    except BaseException:
        os._exit(1)  # or else the runtime itself would go on to run the script
    sys.argv[:] = command[1:]
    os.environ.update(entry.partition("=")[::2] for entry in environment)
    if "PYTHONPATH" in os.environ:
        sys.path.insert(0, folder)
    sys.modules.pop("resource", None)  # which wait4 imports
    del sys.modules[__name__]
    __import__(__name__)
