"""The plain facts of Python."""

from letterproof.languages.facts import Facts, Trial

_TRIAL = 'import sys\nprint("?", end="", flush=True)\nsys.stdin.readline()\n'

FACTS = Facts(
    name="python",
    titles=("Python",),
    rank=30,
    suffixes=(".py",),
    trials=(Trial("main.py", _TRIAL, "python3", (".py",)),),
    packages={"python3": "python3"},
    found_by_name=(".py",),
    marker_files=("__init__.py",),
    readable=("etc/python3*",),
    pinned_environment={"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"},
    dropped_environment=("PYTHONUNBUFFERED", "PYTHONIOENCODING"),
)
