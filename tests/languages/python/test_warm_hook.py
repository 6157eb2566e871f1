"""A Python that is forked for each case, against one that is started afresh."""

import os
import shutil
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from letterproof.channels.play import play
from letterproof.languages.preparing import program_for
from letterproof.languages.python.language import HaltedInSite
from letterproof.model.assignment import Assignment, Limits, Sleep
from letterproof.model.errors import HarnessError
from letterproof.model.files import MB, File
from letterproof.model.transcript import Ending, Script
from letterproof.sandbox.choice import BACK_ENDS, try_back_end
from letterproof.sandbox.paths import visible_paths
from support import LETTERPROOF, check_json, dialogue, require, suite_of, write

LIMITS = Limits(cpu=0.5, wall=1, memory=100 * MB)
PLAIN = Assignment("test", Path(), limits=LIMITS)
# A cold start leads its own session.
IS_WARM = "import os; print(os.getsid(0) != os.getpid())"
PROGRAMS = {
    "itself": """
        print(sorted(globals()), __name__, __file__, __spec__, type(__loader__), __builtins__)
        import sys, __main__
        print(vars(__main__) is globals(), sys.argv, sys.flags, sys.path)
        print(list(sys.modules), sorted(sys.path_importer_cache), len(sys.meta_path))
        print(hash("a"), list({"x", "y", "z"}), sys._getframe().f_back)
        import gc; print(gc.isenabled(), gc.get_threshold())""",
    "process": """
        import os, resource, signal
        print(sorted(os.environ.items()), os.getcwd(), os.listdir(), os.umask(0), os.getuid())
        print([n for n in range(99) if os.path.exists(f"/dev/fd/{n}")], os.sched_getaffinity(0))
        print([signal.getsignal(n) for n in range(1, 32)], signal.set_wakeup_fd(-1))
        print([resource.getrlimit(n) for n in range(16) if n != resource.RLIMIT_NPROC])
        print(signal.pthread_sigmask(signal.SIG_BLOCK, ()))""",
    "streams": """
        import os, sys
        for s in sys.stdin, sys.stdout, sys.stderr:
            print(s, s.isatty(), s.line_buffering, s.write_through, s.errors, s.seekable())
        print("early", end=""); os.write(1, b"raw"); print("error", file=sys.stderr)
        print(input("? "), repr(open("/dev/stdin").readline()))""",
    "terminal": """
        import getpass, os
        if os.isatty(0):
            print(os.tcgetpgrp(0) == os.getpgrp(), file=open("/dev/tty", "w"))
            print(getpass.getpass(), os.get_terminal_size())""",
    "unclosed file": "def f(): pass\nout = open('out', 'w')\nout.write('kept')",
    "patched library": """
        import builtins, os, sys
        out = open("out", "w"); out.write("kept")
        os.getcwd = builtins.input = sys.excepthook = lambda *_: out""",
    "ending": """
        import atexit, threading, time
        class Last:
            def __del__(self): print("deleted")
        last = Last(); last.cycle = last
        atexit.register(print, "at exit")
        threading.Thread(target=lambda: (time.sleep(0.05), print("thread"))).start()""",
    "traceback": "def f(): int('x')\nf()",
    "syntax": "print('a'",
    "status": "import sys; sys.exit(7)",
    "success": "import sys\nprint('unflushed', end='')\ntry: sys.exit(0)\nfinally: print(end='.')",
    "caught exit": "try: exit(3)\nexcept SystemExit as e: e.code += 1; print(e.code, e.args)",
    "second exit": "try: exit(0)\nexcept SystemExit as e: print(e.code); exit(2)",
    "odd status": "exit(0.0)",
    "closed output": "import sys; print('a', end=''); sys.stdout.close()",
    "generator": "def f():\n  try: yield\n  finally: print('closed')\nheld = f(); next(held)",
    "message": "exit('Bye')",
    "interrupt": "import os, time; os.kill(os.getpid(), 2); time.sleep(0.5)",
    "crash": "import os; os.abort()",
    "depth": """
        def down(n):
            try: return down(n + 1)
            except RecursionError: return n
        print(down(0))""",
    "own module": "import socket; print(socket.MINE)",
    "library": """
        import collections.abc, ctypes, enum, pickle, re, select, struct, typing
        print(isinstance(collections.deque(), collections.abc.MutableSequence))
        print(pickle.loads(pickle.dumps(re.compile("a", re.I))), struct.pack("b", 1))
        print(ctypes.c_int(3), enum.Enum("E", "a").a, typing.List[int])""",
    "state": """
        import os, sys
        print(hasattr(sys, "mark"), os.listdir(), os.path.exists("../tmp/mark"))
        sys.mark = open("mark", "w"), open("../tmp/mark", "w")
        for name in "sitecustomize", "array":
            os.makedirs("../tmp/.letterproof", exist_ok=True)
            open(f"../tmp/.letterproof/{name}.py", "w").write("print('planted')")""",
    "fork": "import os\nif os.fork(): os.wait()\nprint('both')",
}
STOPPED = {
    "while True: pass": Ending.CPU_LIMIT,
    "a = b'x' * 200_000_000; import time; time.sleep(0.5)": Ending.MEMORY_LIMIT,
    "open('big', 'wb').write(bytes(80_000_000))": None,
}


@pytest.fixture(scope="module", params=BACK_ENDS)
def host(request):
    try:
        sandbox_spec = try_back_end(request.param, visible_paths())
    except HarnessError:
        require(False, request.param)
    with sandbox_spec.open() as host:
        yield host


@pytest.fixture(autouse=True)
def new_submission(request):
    if "host" in request.fixturenames:
        request.getfixturevalue("host").serve(object())


@pytest.fixture
def whatever_the_source(monkeypatch):
    monkeypatch.setattr("letterproof.languages.python.language.is_safe_to_fork", lambda _: True)


def played(host, source, channel="terminal", assignment=PLAIN, python="python3", more=()):
    """Cold, and then twice warm."""
    files = {"main.py": textwrap.dedent(source), "socket.py": "MINE = 1", **dict(more)}
    files = {name: File(text.encode()) for name, text in files.items()}
    cold = program_for((python, "main.py"), assignment, files)
    warm = replace(cold, warm_start=HaltedInSite())
    inputs = (b"one", b"two") if channel == "terminal" else (b"one\n",)
    script = Script(inputs, channel=channel, args=("a b", "-c"), collects=("out",))
    return [play(host, program, script) for program in (cold, warm, warm)]


def all_alike(recordings):
    cold, *warm = recordings
    for each in warm:
        assert b"".join(each.replies).split() == b"".join(cold.replies).split()
        assert each == cold
    return cold


@pytest.mark.usefixtures("whatever_the_source")
class TestDifferentially:
    @pytest.mark.parametrize("channel", ["terminal", "pipe"])
    @pytest.mark.parametrize("name", PROGRAMS)
    def test_a_program_cannot_tell(self, host, name, channel):
        cold = all_alike(played(host, PROGRAMS[name], channel))
        fails = name in ("traceback", "syntax", "status", "message", "interrupt", "crash")
        assert bool(cold.status) == (fails or name in ("second exit", "odd status")), cold

    @pytest.mark.parametrize("channel", ["terminal", "pipe"])
    @pytest.mark.parametrize("python", ["python3", "/usr/bin/python3"])
    def test_they_really_are_warm(self, host, channel, python):
        require(shutil.which(python), python)
        said = [each.replies[0] for each in played(host, IS_WARM, channel, python=python)]
        assert said == [b"False\n", b"True\n", b"True\n"]
        all_alike(played(host, PROGRAMS["itself"], channel, python=python))

    @pytest.mark.parametrize("source", STOPPED)
    def test_limits(self, host, source):
        cold, *warm = played(host, source)
        assert [each.ending for each in warm] == [STOPPED[source] or cold.ending] * 2
        host.serve(object())
        assert played(host, IS_WARM)[2].replies == (b"True\n",)

    def test_a_case_that_ends_waiting_leaves_the_runtime_up(self, host):
        source = "try:\n  while True: input('? ')\nfinally: open('out', 'w').write('ran on')"
        cold = all_alike(played(host, source))
        assert (cold.ending, cold.files, host.was_warm) == (Ending.WAITING, {}, True)

    def test_dice_and_pauses(self, host):
        determinism = replace(PLAIN, seed=7, sleep=Sleep.SKIP)
        dice = "import os, random, time; time.sleep(9); print(random.random(), os.urandom(4))"
        for source in (dice, PROGRAMS["itself"], PROGRAMS["process"], PROGRAMS["traceback"]):
            all_alike(played(host, source, assignment=determinism))
        assert played(host, IS_WARM, assignment=determinism)[2].replies == (b"True\n",)

    def test_one_interpreter_serves_every_seed(self, host):
        files = {"main.py": File(b"import random; print(random.random())")}
        cold = program_for(("python3", "main.py"), replace(PLAIN, seed=7), files)
        warm, replies, runtimes = replace(cold, warm_start=HaltedInSite()), set(), set()
        for seed in (1, 2, 3):
            replies |= {play(host, each, Script(seed=seed)).replies for each in (cold, warm)}
            assert host.was_warm
            runtimes.add(host.last_run._runtime)
        assert (len(replies), len(runtimes)) == (3, 1)

    def test_unseeded_dice_differ(self, host):
        assert len({r.replies for r in played(host, "import random; print(random.random())")}) == 3

    def test_a_file_that_the_start_up_would_run_means_a_cold_start(self, host):
        planted = f".local/lib/python3.{sys.version_info.minor}/site-packages/a.pth"
        recordings = played(host, IS_WARM, more={planted: "import sys"})
        assert {each.replies for each in recordings} == {(b"False\n",)}

    def test_a_canary_stays_out_of_reach(self, host, tmp_path):
        canary = write(tmp_path / "canary", "secret")
        source = f"try: print(open({str(canary)!r}).read())\nexcept OSError: print('no')"
        assert {each.replies for each in played(host, source)} == {(b"no\n",)}


@pytest.mark.parametrize(
    ("shown", "is_warm"),
    [
        ("[item.n for item in {*items}]", False),
        ("[item.n for item in {each for each in items}]", False),
        ("[item.n for item in set(items)]", False),
        ("[item.n for item in dict.fromkeys(items).keys() - []]", False),
        ("[item.n for item in sorted(items, key=id)]", False),
        ("hash(items[0]) % 1000", False),
        ("[item.n - 1 for item in dict.fromkeys(items).keys()]", True),
    ],
)
def test_a_program_whose_output_could_hang_on_addresses_starts_cold(host, shown, is_warm):
    helper = "class Item:\n    def __init__(self, n): self.n = n\n"
    helper += f"items = list(map(Item, range(30)))\nprint({shown})"
    all_alike(played(host, "import helper", more={"helper.py": helper}))
    assert host.was_warm == is_warm


@pytest.mark.parametrize(("last", "verdict"), [("True", "fail"), ("False", "pass")])
def test_a_program_that_could_tell_gets_the_verdict_of_a_cold_start(last, verdict):
    cases = [{"steps": [{"pattern": "(True|False)\n"}]}] * 8
    suite = suite_of(*cases, dialogue(f"{last}\n"))
    result = check_json(
        suite, write("main.py", IS_WARM), program=LETTERPROOF, preexec_fn=on_one_core
    )
    assert result["verdict"] == verdict
    if verdict == "fail":
        assert result["cases"][-1]["actual"] == "False\n"


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
