"""Halts a student's Python in its start-up, where it serves as a warm supervisor.

It is copied there as sitecustomize.py, so it imports nothing of ours. Each fork undoes what the
supervisor did, and lets the start-up go on. So it is Python itself that runs the script.
"""

import os
import sys


def start_up(supervisor: str, variable: str, has_determinism: bool) -> None:
    """Serve until forked. With determinism, its sitecustomize.py will lie where this one does."""
    try:
        _serve_until_forked(supervisor, variable, has_determinism)
    except BaseException:
        os._exit(1)  # or else the supervisor itself would go on to run the script
    del sys.modules[__name__]
    __import__(__name__)


def _serve_until_forked(supervisor: str, variable: str, has_determinism: bool) -> None:
    folder = os.path.dirname(__file__)
    arguments = eval(os.environ.pop(variable))
    # Programs can write there, so the supervisor must never import from it.
    sys.path.remove(folder)
    del sys.path_importer_cache[folder]
    if not has_determinism:
        del os.environ["PYTHONPATH"]
    modules, finders = set(sys.modules), dict(sys.path_importer_cache)
    signal, gc = __import__("_signal"), __import__("gc")
    touched = signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD
    handlers = {number: signal.getsignal(number) for number in touched}
    ours = {"__name__": "supervisor"}
    exec(supervisor, ours)
    # Whatever a fork frees or collects, it first has to copy. So nothing of the supervisor's is.
    _kept.extend((ours, dict(sys.modules)))
    imported = sys.modules.keys() - modules
    gc.collect()
    gc.freeze()
    # A frozen one would never be collected, and so would never close the files that it holds.
    main = type(sys)("__main__")
    vars(main).update(vars(sys.modules["__main__"]), __annotations__={})
    if "__annotations__" not in vars(sys.modules["__main__"]):
        del main.__annotations__
    sys.modules["__main__"] = main

    ours["serve_until_forked"](*arguments)  # type: ignore[operator]

    signal.set_wakeup_fd(-1)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    for name in imported:
        del sys.modules[name]
    sys.path_importer_cache.clear()
    sys.path_importer_cache.update(finders)
    if has_determinism:
        sys.path.insert(0, folder)


_kept: "list[object]" = []
_kept.append(_kept)
