"""`seed`, `clock` and `sleep: skip` in Python."""

import random
import sys
import venv
from pathlib import Path

import pytest

from letterproof.channels.play import play
from letterproof.languages.c import builds as c_builds
from letterproof.languages.preparing import program_for
from letterproof.model.assignment import Assignment, Sleep
from letterproof.model.files import File
from letterproof.model.transcript import Script
from letterproof.sandbox.host import Host

NOON = 1798804800  # 2027-01-01 12:00:00 UTC
SKIP = Sleep.SKIP
PYTHON = sys.executable


@pytest.fixture(scope="module")
def host():
    with Host() as host:
        yield host


def python(host, source, **settings):
    """In this environment's Python, which has imported nothing when the hook starts."""
    files = {"main.py": File(source.encode())}
    program = program_for((PYTHON, "main.py"), Assignment("", Path(), **settings), files)
    return play(host, program, Script(())).replies[0].decode().strip()


@pytest.mark.parametrize(
    "dice",
    [
        "random",
        "random.Random()",
        "random.SystemRandom()",
        "secrets.SystemRandom()",
        "random; random.seed()",
        "random; random.seed(time.time())",
        "random; random.seed(int(time.time() * 997) % 1000 + os.getpid())",
        "random; now = int(time.time())\nrandom.seed(now)",
        "random; random.seed(datetime.datetime.now().timestamp())",
        "random; mixed = os.getpid() ^ int(time.time())\nrandom.seed(mixed)",
        "random.Random(os.urandom(8))",
        "random.Random(time.perf_counter_ns())",
        "random; uuid.uuid4(); tempfile.mkstemp()",
        "random.Random(); random.seed(5); random.random()",
    ],
)
def test_python_draws_as_after_random_seed(host, dice):
    imports = "import datetime, os, random, secrets, tempfile, time, uuid"
    source = f"{imports}\ndice = {dice}\nprint(dice.randint(1, 10**6), dice.random())"
    right = random.Random(7)
    assert python(host, source, seed=7) == f"{right.randint(1, 10**6)} {right.random()}"


def test_python_keeps_a_stated_seed(host):
    source = """import random, time
random.seed(42); random.Random().random()
print(random.random(), random.Random(6 * 7).random(), random.Random(int("42")).random())"""
    assert python(host, source, seed=7).split() == [str(random.Random(42).random())] * 3


@pytest.mark.parametrize("has_compiler", [True, False])
def test_python_dates_and_pauses(host, monkeypatch, has_compiler):
    if not has_compiler:
        monkeypatch.setattr(c_builds, "_compiler", lambda: "")
    source = """import os, time
from datetime import date, datetime
time.sleep(100); os.system("sleep 100")
print(repr(datetime.now()), date.today(), time.strftime("%H:%M"), time.ctime(), time.time())
time.sleep(60)
print(datetime.today().minute, time.localtime().tm_min)"""
    assert python(host, source, clock=NOON, sleep=SKIP).splitlines() == [
        f"datetime.datetime(2027, 1, 1, 12, 0) 2027-01-01 12:00 Fri Jan  1 12:00:00 2027 {NOON}.0",
        "1 1",
    ]


@pytest.mark.parametrize(
    "fault",
    ["time.sleep('1')", "time.sleep()", "random.seed(1, 2, 3)", "datetime.now(5)", "time.time(0)"],
)
def test_the_hook_changes_no_surroundings_and_no_kind_of_error(host, fault):
    source = f"""import os, random, sys, time
from datetime import datetime
print(sys.argv, sys.path, os.listdir(), sorted(globals()))
try: {fault}
except Exception as error: print(type(error))"""
    assert python(host, source, seed=1, clock=NOON, sleep=SKIP) == python(host, source)


def test_a_students_file_with_a_librarys_name_is_left_alone(host):
    files = {"main.py": File(b"import datetime"), "datetime.py": File(b"print('mine')")}
    program = program_for(("python3", "main.py"), Assignment("", Path(), seed=1), files)
    assert play(host, program, Script(())).replies == (b"mine\n",)


@pytest.mark.parametrize("settings", [{"seed": 1}, {"sleep": SKIP}, {"seed": 1, "clock": 5}])
def test_a_busy_wait_ends(host, settings):
    source = "import time\nend = time.time() + 30\nwhile time.time() < end: pass\nprint('done')"
    assert python(host, source, **settings) == "done"


def test_a_start_up_file_that_imports_random_shows_no_need_of_a_seed(host):
    venv.create("env")
    [packages] = Path("env").glob("lib/*/site-packages")
    (packages / "early.pth").write_text("import secrets\n")

    def played(source):
        command = str(Path("env/bin/python").absolute()), "-c", source
        return play(host, program_for(command, Assignment("", Path(), seed=7), {}), Script(()))

    assert "seed" not in played("print()").notes
    rolls = played(
        "import random, secrets\nprint(random.random(), secrets.SystemRandom().random())"
    )
    right = random.Random(7)
    assert rolls.replies == (f"{right.random()} {right.random()}\n".encode(),)
    assert "seed" in rolls.notes
