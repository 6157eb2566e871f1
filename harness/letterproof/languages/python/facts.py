"""The plain facts of Python."""

from letterproof.languages.facts import Facts, Signs, Trial
from letterproof.languages.python.build_advice import BUILD_ADVICE
from letterproof.languages.python.warm import HaltedInSite

_TRIAL = 'import sys\nprint("?", end="", flush=True)\nsys.stdin.readline()\n'

FACTS = Facts(
    name="python",
    titles=("Python",),
    rank=30,
    suffixes=(".py",),
    trials=(Trial("main.py", _TRIAL, "python3", (".py",)),),
    packages={"python3": "python3"},
    signs=Signs(
        seed=r"\b(import|from)\s[\w, .]{0,200}\b(random|secrets|uuid)\b|\burandom\b",
        clock=r"\.(now|utcnow|today)\b|(?<![\w.])(time\.)?time(_ns)?\(\)"
        r"|\b(localtime|gmtime|ctime|asctime)\(\)|(?<![\w.])(time\.)?strftime\(",
        sleep=r"\bsleep\b",
        seeding=r"\b(seed|Random)\(.*",
        comment=r"(?m)#[^'\"\n]*$|^\s*#.*",
    ),
    build_advice=BUILD_ADVICE,
    stack_traces=(r"Traceback \(most recent call last\):\n +(?:\| +)?File \".*\n(?: .*\n)*(.*)",),
    failed_starts=(
        r"\A\S*(?:python|pypy)[\d.]*: ((?:can't open|can't find|No module named|Error while) .*)",
        r"\A +File \".*\n(?: .*\n)*((?:Syntax|Indentation|Tab)Error: .*)\n\Z",
    ),
    found_by_name=(".py",),
    marker_files=("__init__.py",),
    readable=("etc/python3*",),
    pinned_environment={"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"},
    dropped_environment=("PYTHONUNBUFFERED", "PYTHONIOENCODING"),
    warm_start=HaltedInSite(),
)
