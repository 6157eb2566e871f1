"""`seed`, `clock` and `sleep: skip`, in each language."""

import json
import pickle
import random
import shutil
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from letterproof.channels.play import play
from letterproof.languages.determinism import pauses
from letterproof.languages.preparing import prepare, program_for
from letterproof.model.assignment import Assignment, Pinning, Sleep
from letterproof.model.files import File
from letterproof.model.transcript import Script
from letterproof.sandbox.host import Host
from letterproof.submission.intake import arrange
from support import check_json, cli, dialogue, need, suite_of, write

NOON = 1798804800  # 2027-01-01 12:00:00 UTC
SKIP = Sleep.SKIP
C = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#define IF(name) if (!strcmp(argv[1], name))
int main(int argc, char **argv) {
    struct timeval day; struct timespec fine; time_t began;
    IF("time") srand(time(NULL));
    IF("pid") srand(getpid());
    IF("mixed") srand(time(NULL) ^ getpid());
    IF("product") srandom(time(NULL) * getpid());
    IF("clock") srand(clock());
    IF("micro") { gettimeofday(&day, NULL); srand(day.tv_usec); }
    IF("nano") { clock_gettime(CLOCK_MONOTONIC, &fine); srand(fine.tv_nsec); }
    IF("file") { unsigned n; fread(&n, 4, 1, fopen("/dev/urandom", "rb")); srand(n); }
    IF("device") { unsigned n; read(open("/dev/random", O_RDONLY), &n, 4); srand(n); }
    IF("stated") srand(42);
    IF("48") { srand48(time(NULL)); return !printf("%ld", lrand48()); }
    IF("48-bare") return !printf("%ld", lrand48());
    IF("again") {
        for (int i = 0; i < 2; i++) {
            getchar(); getchar();
            for (int j = 0; j < 2; j++) { srand(time(NULL)); printf("%d ", rand()); }
        }
        return 0;
    }
    IF("pauses") {
        sleep(100); began = time(NULL);
        sleep(100); usleep(500000); nanosleep(&(struct timespec){99, 500000000}, NULL);
        system("sleep 100");
        return !printf("%ld %ld", (long)began, (long)(time(NULL) - began));
    }
    IF("still") { began = time(NULL); usleep(1100000); return !printf("%d", time(0) == began); }
    IF("busy") {
        clock_t end = clock() + 30 * CLOCKS_PER_SEC;
        while (clock() < end);
        for (began = time(NULL); time(NULL) < began + 30;);
        return !printf("done");
    }
    printf("%d ", rand());
    printf("%d", rand());
}
"""
CPP = r"""
#include <chrono>
#include <ctime>
#include <iostream>
#include <random>
#include <thread>
using namespace std; using namespace chrono;
int main(int, char **argv) {
    string way = argv[1]; random_device device;
    if (way == "pauses") {
        auto began = steady_clock::now();
        this_thread::sleep_for(100s); this_thread::sleep_until(system_clock::now() + 50s);
        cout << duration_cast<seconds>(steady_clock::now() - began).count();
        return 0;
    }
    mt19937 dice(way == "device" ? device() : way == "time" ? time(0) : way == "stated" ? 42
        : way == "steady" ? steady_clock::now().time_since_epoch().count()
        : system_clock::now().time_since_epoch().count());
    cout << dice();
}
"""
JAVA = """
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
public class Main extends Thread {
    static Random kept = new Random();
    static class Loaded extends Random {}
    static Random make(String way) {
        Random dice = new Random(5);
        switch (way) {
            case "bare": dice = kept; break;
            case "millis": return new Random(System.currentTimeMillis());
            case "nano": return new Random(System.nanoTime());
            case "pid": return new Random(ProcessHandle.current().pid());
            case "date": dice.setSeed(new Date().getTime()); break;
            case "local": return ThreadLocalRandom.current();
            case "secure": return new java.security.SecureRandom();
            case "child": return new Loaded();
            case "reference": return ((Supplier<Random>) Random::new).get();
            default: return new Random(Long.parseLong(way));
        }
        return dice;
    }
    static void say(Object text) { System.out.print(text + " "); }
    public static void main(String[] words) throws Exception {
        List<Integer> cards = new ArrayList<>(List.of(1, 2, 3, 4, 5, 6, 7));
        if (words[0].equals("dates")) {
            say(LocalDateTime.now()); say(new Date()); say(Instant.now()); say(Year.now());
            say(Calendar.getInstance().getTimeInMillis()); say(new GregorianCalendar().get(1));
            say(LocalTime.now(ZoneId.of("Asia/Tokyo"))); say(LocalDate.now(Clock.systemUTC()));
        } else if (words[0].equals("pauses")) {
            long began = System.nanoTime();
            Thread.sleep(100000); TimeUnit.MINUTES.sleep(1); sleep(40000);
            say((System.nanoTime() - began) / 10000000000L);
            for (began = System.currentTimeMillis(); System.currentTimeMillis() < began + 30000;);
        } else if (words[0].equals("fault")) {
            Thread.sleep(-1);
        } else if (words[0].equals("static")) {
            DoubleSupplier next = Math::random;
            say(Math.random()); say(next.getAsDouble()); say(new Random().nextInt(1000));
            say(ThreadLocalRandom.current().nextInt(5, 1000));
            Collections.shuffle(cards); say(cards);
        } else {
            Random dice = make(words[0]);
            say(dice.nextDouble()); say(dice.nextDouble()); say(dice.nextInt(1000));
            say(dice.ints(1, 5, 1000).sum());
            Collections.shuffle(cards, dice); say(cards);
        }
    }
}
"""


@pytest.fixture(scope="module")
def host():
    with Host() as host:
        yield host


def built(host, name, source):
    """A function from a program's arguments and the settings to what it prints."""
    plain = Assignment("test", Path())
    prepared = prepare(host, plain, arrange({name: File(source.encode())}, plain))
    assert prepared.program, prepared.build.log

    def prints(*args, typed=(), case_seed=None, **settings):
        assignment = Assignment("test", Path(), **settings)
        program = program_for(prepared.run_command, assignment, prepared.program.files)
        program = pickle.loads(pickle.dumps(program))  # as on its way to a worker
        recording = play(host, program, Script(tuple(typed), args=args, seed=case_seed))
        return b"".join(recording.replies).decode().strip()

    return prints


@pytest.fixture(scope="module")
def c(host):
    return built(host, "main.c", C)


@pytest.fixture(scope="module")
def cpp(host):
    return built(host, "main.cpp", CPP)


@pytest.fixture(scope="module")
def java(host):
    need("javac")
    return built(host, "Main.java", JAVA)


@pytest.mark.parametrize("clock", [None, NOON])
def test_every_way_of_seeding_rand_gives_one_game(c, clock):
    ways = "bare", "time", "pid", "mixed", "product", "clock", "micro", "nano", "file", "device"
    assert {way: c(way, seed=42, clock=clock) for way in ways} == dict.fromkeys(ways, c("stated"))
    assert c("time", seed=7, clock=clock) != c("stated")
    assert c("stated", seed=7, clock=clock) == c("stated")
    assert c("48", seed=7, clock=clock) == c("48-bare", seed=7) != c("48", seed=8, clock=clock)


def test_a_case_has_its_own_seed_whether_or_not_the_assignment_has_one(c):
    assert c("time", seed=1, case_seed=42) == c("time", case_seed=42) == c("stated")


def test_seeding_again_repeats_only_what_it_really_would(c):
    first, same, later, again = c("again", seed=42, typed=[b"y", b"y"]).split()
    assert (first, later) == (same, again) == tuple(c("stated").split())


def test_c_pauses_are_skipped_and_counted_from_the_first_look(c):
    assert c("pauses", clock=NOON, sleep=SKIP) == f"{NOON} 200"


@pytest.mark.parametrize("settings", [{"seed": 1}, {"sleep": SKIP}, {"seed": 1, "clock": 5}])
def test_a_busy_wait_ends(c, settings):
    assert c("busy", **settings) == "done"


def test_a_wait_with_a_deadline_still_ends(host):
    source = """#include <semaphore.h>\n#include <stdio.h>\n#include <time.h>
    int main(void) { sem_t never; struct timespec end; sem_init(&never, 0, 0);
      clock_gettime(CLOCK_REALTIME, &end); printf("%d", sem_timedwait(&never, &end)); }"""
    assert built(host, "main.c", source)(seed=1) == "-1"


def test_a_pause_moves_the_clock_unless_it_is_held_still(c):
    assert c("still", clock=NOON) == "0"
    assert c("still", clock=NOON, pinning=Pinning(is_still=True)) == "1"


def test_every_way_of_seeding_an_engine_gives_one_game(cpp):
    ways = "device", "time", "steady", "system"
    assert len({cpp(way, seed=3, clock=clock) for way in ways for clock in (None, NOON)}) == 1
    assert cpp("device", seed=3, clock=NOON) == cpp("device", seed=3) != cpp("device", seed=4)
    assert cpp("stated", seed=3) == "1608637542"
    assert cpp("pauses", seed=3, sleep=SKIP) == cpp("pauses", sleep=SKIP) == "150"


def test_java_draws_as_from_new_random(java):
    ways = "bare", "millis", "nano", "pid", "date", "local", "secure", "child", "reference"
    ways = (*ways, "static")
    assert {way: java(way, seed=7) for way in ways} == dict.fromkeys(ways, java("7"))
    assert java("42", seed=7) == java("42") == java("bare", case_seed=42, clock=NOON)


def test_java_dates_and_pauses(java):
    assert java("dates", clock=NOON) == (
        "2027-01-01T12:00 Fri Jan 01 12:00:00 UTC 2027 2027-01-01T12:00:00Z 2027"
        f" {NOON}000 2027 21:00 2027-01-01"
    )
    assert java("pauses", sleep=SKIP) == java("pauses", sleep=SKIP, seed=1) == "20"
    assert java("fault", sleep=SKIP).splitlines()[0] == java("fault").splitlines()[0]


ROLLS = "import random, time\ntime.sleep(100)\na, b = (random.randint(1, 99) for _ in 'ab')\n"
SAYS = 'print(f"You rolled {a} and {b}, which makes {a + b}.")\n'


def rolls(seed):
    dice = random.Random(seed)
    a, b = dice.randint(1, 99), dice.randint(1, 99)
    return f"You rolled {a} and {b}, which makes {a + b}.\n"


def dice_suite(more=""):
    cases = dialogue(rolls(3)), dialogue(rolls(4), seed=4)
    return suite_of(*cases, settings=f"seed: 3\nsleep: skip\n{more}")


@pytest.mark.slow_except("landlock")
@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_each_language_in_each_sandbox(sandbox, c, java):
    env = {"LETTERPROOF_SANDBOX": sandbox}
    if sandbox == "bubblewrap":
        need("bwrap")
    assert check_json(dice_suite(), write("a.py", ROLLS + SAYS), env=env)["verdict"] == "pass"
    for name, source, output in (("a.c", C, c("stated")), ("Main.java", JAVA, java("42") + " ")):
        suite = suite_of(dialogue(output, args=["bare"]), settings="seed: 42")
        assert check_json(suite, write(name, source), env=env)["verdict"] == "pass"


def test_the_users_own_commands(java):
    write("dice.py", f"#!{sys.executable}\n{ROLLS}{SAYS}").chmod(0o755)
    write("dice.sh", "exec python3 $1")
    suite = dice_suite("reference: python3 ../dice.py")
    for command in (["python3", "dice.py"], ["./dice.py"], ["sh", "dice.sh", "dice.py"]):
        assert check_json(suite, "--", *command)["verdict"] == "pass"
    assert cli("run", suite).stdout == rolls(3)
    suite = suite_of(dialogue(java("42") + " ", args=["bare"]), settings="seed: 42")
    assert check_json(suite, "--", "java", write("Main.java", JAVA))["verdict"] == "pass"


@pytest.mark.slow_except("a.c")
@pytest.mark.parametrize("name", ["a.py", "a.c", "Main.java"])
def test_both_exports_roll_the_same_dice(name, c, java, public_folder):
    source, output = {
        "a.py": (ROLLS + SAYS, rolls(42)),
        "a.c": (C, c("stated")),
        "Main.java": (JAVA, java("42") + " "),
    }[name]
    suite = suite_of(dialogue(output, args=["bare"], seed=42), settings="seed: 0\nsleep: skip")
    work = write(f"autograder/submission/{name}", source)
    cli("export", "student", suite, "--out", "course")
    assert cli(work, program=["course/check"]).returncode == 0
    cli("export", "gradescope", suite, "--out", "grader.zip")
    ZipFile("grader.zip").extractall("autograder/source")
    script = shutil.copy("autograder/source/run_autograder", "autograder")
    assert cli(program=["bash", script]).returncode == 0
    assert json.loads(Path("autograder/results/results.json").read_text())["score"] == 100


@pytest.mark.slow_except("*True")
@pytest.mark.parametrize(
    ("source", "is_the_dice"),
    [
        (ROLLS + "a, b = b, a\n" + SAYS, True),
        (ROLLS.replace("random.randint(1, 99)", "int(random.random() * 99) + 1") + SAYS, True),
        (ROLLS + SAYS.replace("a + b", "a + b + 1"), False),
        (ROLLS + SAYS.replace("rolled", "threw"), False),
        (ROLLS + SAYS.replace("{a}", "{a:.1f}"), False),
    ],
)
def test_other_draws_are_told_from_other_mistakes(source, is_the_dice):
    hints = check_json(dice_suite(), write("a.py", source))["cases"][0]["hints"]
    assert any(hint["kind"] == "dice" for hint in hints) == is_the_dice


def test_one_die_may_be_right_by_luck():
    suite = suite_of(dialogue("2 5\n"), settings="seed: 3")
    rolled = "from random import *\na = int(random() * 6) + 1\nprint(a, {})"
    for second, is_the_dice in (("int(random() * 6) + 1", True), ("2 * a", False)):
        hints = check_json(suite, write("a.py", rolled.format(second)))["cases"][0]["hints"]
        assert any(hint["kind"] == "dice" for hint in hints) == is_the_dice


@pytest.mark.parametrize("line", ["seed: -1", "seed: soon", "seed: 1.5", "sleep: never"])
def test_a_bad_setting_is_refused(line):
    done = cli("check", suite_of(dialogue(""), settings=line), "--", "true")
    assert done.returncode == 2
    assert "assignment.yaml:1" in done.stderr


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.c", "srand(time(0)); /* sleep(1); */", False),
        ("a.cpp", "this_thread::sleep_for(1s);", True),
        ("a.py", "import time  # sleep", False),
        ("A.java", "Thread.sleep(1);", True),
    ],
)
def test_whether_a_source_pauses(name, source, expected):
    assert pauses({name: File(source.encode())}) == expected
